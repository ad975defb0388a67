//! Archives made without a network, so that a test decides every byte.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::profile::{DEFAULT_TOKEN, Profile};
use wmrw_shared::model::response::{Headers, Response};
use wmrw_shared::model::visit::{
    Fetch, Hop, Identity, Method, Outcome, Request, Status, Visit, Wire,
};
use wmrw_shared::store::archive::{
    self, ArchiveWriter, Compression, Damage, Entry, Exchange, Index, Obtained, Spool, SpooledSite,
};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::{ArchiveFile, Manifest};

pub const COMPRESSIONS: [Compression; 2] = [Compression::Zstd, Compression::Gzip];

/// A data directory that lasts as long as the value.
pub struct Fixture {
    pub dir: DataDir,
    pub compression: Compression,
    _scratch: TempDir,
}

pub fn ok(body: impl Into<Vec<u8>>) -> Response {
    Response {
        version: "1.1".into(),
        status: 200,
        reason: "OK".into(),
        body: body.into().into(),
        ..Response::default()
    }
}

pub fn domain(number: u64) -> String {
    format!("site-{number}.test")
}

impl Fixture {
    pub fn new(compression: Compression) -> Self {
        let scratch = TempDir::new().unwrap();
        let dir = DataDir::new(scratch.path());
        Manifest::new(Profile::Study, "salt".into()).write(&dir).unwrap();
        Self { dir, compression, _scratch: scratch }
    }

    /// One closed file with sites 1 to `count`.
    pub fn with_sites(compression: Compression, count: u64) -> Self {
        let fixture = Self::new(compression);
        fixture.write((1..=count).map(|number| fixture.small_site(number)));
        fixture
    }

    pub fn small_site(&self, number: u64) -> SpooledSite {
        self.site(number, &[ok(format!("# {number}\n"))])
    }

    /// A visit with one request for each of `responses`.
    pub fn site(&self, number: u64, responses: &[Response]) -> SpooledSite {
        let (spool, visit) = self.visit(number, responses);
        spool.commit(&visit).unwrap()
    }

    pub fn visit(&self, number: u64, responses: &[Response]) -> (Spool, Visit) {
        let site = Site {
            domain: domain(number),
            rank: Some(number),
            stratum: None,
            sample_order: number,
            category: None,
            columns: <_>::default(),
        };
        let at = Time::now();
        let mut visit = Visit::new(Profile::Study, site, Status::Collected, DEFAULT_TOKEN, at);
        let mut spool = Spool::in_memory(self.compression);
        for (seq, response) in (1..).zip(responses) {
            let url = Url::parse(&format!("https://{}/{seq}", domain(number))).unwrap();
            let exchange = Exchange {
                url: &url,
                started_at: at,
                remote_ip: Some([127, 0, 0, 1].into()),
                obtained: Obtained::Asked(
                    Method::Get,
                    &Headers::from_iter([("Host", domain(number))]),
                ),
                response,
            };
            let record_id = spool.add(&exchange).unwrap();
            visit.requests.push(request(seq, &exchange, record_id));
        }
        (spool, visit)
    }

    pub fn writer(&self) -> ArchiveWriter {
        ArchiveWriter::new(&self.dir, self.compression)
    }

    /// Writes a closed file and lists it in the manifest.
    pub fn write(&self, sites: impl IntoIterator<Item = SpooledSite>) {
        let mut writer = self.writer();
        for site in sites {
            assert_eq!(writer.append(site).unwrap(), None);
        }
        self.list(writer.close().unwrap());
    }

    pub fn list(&self, files: impl IntoIterator<Item = ArchiveFile>) {
        let mut manifest = self.manifest();
        manifest.archive_files.extend(files);
        manifest.write(&self.dir).unwrap();
    }

    pub fn manifest(&self) -> Manifest {
        Manifest::read(&self.dir).unwrap().unwrap()
    }

    pub fn index(&self) -> Index {
        Index::open(&self.dir).unwrap()
    }

    pub fn first_file(&self) -> PathBuf {
        self.index().files()[0].path().to_owned()
    }

    pub fn entries(&self) -> (Vec<Entry>, Vec<Damage>) {
        let mut entries = Vec::new();
        let damage = archive::for_each_entry(&self.dir, |entry| entries.push(entry)).unwrap();
        (entries, damage)
    }

    pub fn domains(&self) -> Vec<String> {
        self.entries().0.into_iter().map(|entry| entry.domain).collect()
    }

    pub fn check(&self) -> Vec<Damage> {
        self.index().files().iter().flat_map(|file| file.check().unwrap().damage).collect()
    }

    /// What is in `archive/`, in the order of the names.
    pub fn paths(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.dir.archive()).unwrap();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    }

    pub fn remove_caches(&self) {
        for file in self.index().files() {
            fs::remove_file(file.cache_path()).unwrap();
        }
    }
}

fn request(seq: u32, exchange: &Exchange<'_>, record_id: String) -> Request {
    let hop = Hop {
        elapsed_ms: 1,
        status: Some(exchange.response.status),
        remote_ip: exchange.remote_ip,
        wire: Some(Wire { record_id, ..Wire::default() }),
        ..Hop::new(exchange.url.as_str(), exchange.started_at)
    };
    let fetch = Fetch {
        seq,
        started_at: exchange.started_at,
        elapsed_ms: 1,
        redirects: 0,
        redirect_stop: None,
        not_followed: None,
        retries: 0,
        rate_limit: None,
        revalidates: None,
        hops: vec![hop],
    };
    Request {
        id: format!("probe-{seq}"),
        url: Some(exchange.url.to_string()),
        method: Method::Get,
        ua: Identity::Research,
        outcome: Outcome::Fetched(fetch),
    }
}
