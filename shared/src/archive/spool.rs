//! A visit's records, gathered while it lasts so that they enter the archive in one piece.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use tempfile::TempPath;
use url::{Position, Url};
use warc_like::{Digest, NewRecord, RecordId, Writer, http};

use super::file::DRAFT;
use super::format::{self, Compression, RECORDS_FIELD, SITE_FIELD};
use super::index::Entry;
use crate::files;
use crate::response::{Headers, Response, Truncation};
use crate::time::Time;
use crate::visit::{Method, Visit};

/// Compressed bytes that a visit may hold in memory. Thousands are spooled at once.
const SPILL_AT: usize = 128 << 10;
const IDENTICAL_PAYLOAD: &str = "http://netpreserve.org/warc/1.1/revisits/identical-payload-digest";

/// One hop that got an answer.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    /// The requested URL.
    pub url: &'a Url,
    /// When the hop began.
    pub started_at: Time,
    /// The address that answered.
    pub remote_ip: Option<IpAddr>,
    /// The request's method.
    pub method: Method,
    /// The request's headers, as sent.
    pub request_headers: &'a Headers,
    /// The answer, with its cookies already replaced.
    pub response: &'a Response,
}

/// The records of a visit in progress, compressed.
#[derive(Debug)]
pub struct Spool {
    compression: Compression,
    spill_dir: PathBuf,
    /// The earlier records, once there are many. The file is open only while it is written.
    spilled: Option<TempPath>,
    recent: Vec<u8>,
    records: u64,
    originals: Vec<Original>,
}

/// A stored body that a later response may repeat.
#[derive(Debug)]
struct Original {
    payload: Digest,
    id: RecordId,
    uri: String,
    date: Time,
}

/// A finished visit, ready for [`ArchiveWriter::append`](super::ArchiveWriter::append).
#[derive(Debug)]
pub struct SpooledSite {
    pub(super) compression: Compression,
    spilled: Option<TempPath>,
    pub(super) recent: Vec<u8>,
    pub(super) entry: Entry,
}

impl Spool {
    /// An empty spool. A large visit spills into `spill_dir`; give it the archive's directory,
    /// from which [`recover`](super::recover) removes what a crash leaves.
    pub fn new(compression: Compression, spill_dir: &Path) -> Self {
        Self {
            compression,
            spill_dir: spill_dir.to_owned(),
            spilled: None,
            recent: Vec::new(),
            records: 0,
            originals: Vec::new(),
        }
    }

    /// Adds a hop's request and response, and returns the response's `WARC-Record-ID`.
    /// After an error the spool must be given up.
    pub fn add(&mut self, exchange: &Exchange<'_>) -> io::Result<String> {
        let id = RecordId::random();
        self.add_request(exchange, &id)?;
        self.add_response(exchange, id)?;
        if self.recent.len() >= SPILL_AT {
            self.spill()?;
        }
        Ok(id.to_string())
    }

    /// Ends the visit with its commit mark.
    pub fn commit(mut self, visit: &Visit) -> io::Result<SpooledSite> {
        let mark = NewRecord::new("metadata", &RecordId::random(), visit.finished_at)
            .field(SITE_FIELD, &visit.site.domain)
            .field(RECORDS_FIELD, self.records)
            .field("Content-Type", "application/json");
        self.write(&mark, &[&serde_json::to_vec(visit)?])?;
        Ok(SpooledSite {
            compression: self.compression,
            spilled: self.spilled,
            recent: self.recent,
            entry: Entry::unplaced(visit),
        })
    }

    fn add_request(&mut self, exchange: &Exchange<'_>, response: &RecordId) -> io::Result<()> {
        let target = &exchange.url[Position::BeforePath..Position::AfterQuery];
        let line = format!("{} {target} HTTP/1.1", exchange.method);
        let record = capture("request", &RecordId::random(), exchange)
            .field("WARC-Concurrent-To", response)
            .field("Content-Type", "application/http;msgtype=request");
        let head = http::head(&line, exchange.request_headers.iter());
        self.write(&record, &[&head])
    }

    fn add_response(&mut self, exchange: &Exchange<'_>, id: RecordId) -> io::Result<()> {
        let response = exchange.response;
        let head = format::stored_head(response);
        let payload = Digest::sha256(&[&response.body]);
        let start = |kind| {
            capture(kind, &id, exchange)
                .field("Content-Type", "application/http;msgtype=response")
                .field("WARC-Payload-Digest", payload)
        };
        if response.truncation.is_none() && !response.body.is_empty() {
            if let Some(original) = self.originals.iter().find(|it| it.payload == payload) {
                let record = start("revisit")
                    .field("WARC-Profile", IDENTICAL_PAYLOAD)
                    .field("WARC-Refers-To", original.id)
                    .field("WARC-Refers-To-Target-URI", &original.uri)
                    .field("WARC-Refers-To-Date", original.date);
                return self.write(&record, &[&head]);
            }
            self.originals.push(Original {
                payload,
                id,
                uri: target_uri(exchange).to_owned(),
                date: exchange.started_at,
            });
        }
        let truncation = response.truncation.map(Truncation::warc_name);
        let record = start("response").optional_field("WARC-Truncated", truncation);
        self.write(&record, &[&head, &response.body])
    }

    fn write(&mut self, record: &NewRecord, block: &[&[u8]]) -> io::Result<()> {
        Writer::new(&mut self.recent, self.compression.codec()).write(record, block)?;
        self.records += 1;
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        // When descriptors have run out, memory holds the records until the next try.
        let Ok(mut file) = self.open_spill() else {
            return Ok(());
        };
        file.write_all(&std::mem::take(&mut self.recent))
            .map_err(|error| files::at(&self.spill_dir, error))
    }

    fn open_spill(&mut self) -> io::Result<File> {
        if let Some(path) = &self.spilled {
            return OpenOptions::new().append(true).open(path);
        }
        fs::create_dir_all(&self.spill_dir)?;
        let (file, path) = (tempfile::Builder::new().prefix(".spool-").suffix(DRAFT))
            .tempfile_in(&self.spill_dir)?
            .into_parts();
        self.spilled = Some(path);
        Ok(file)
    }
}

impl SpooledSite {
    /// The records that come before `recent`, if there are any.
    pub(super) fn open_spilled(&self) -> io::Result<Option<File>> {
        let open = |path: &TempPath| File::open(path).map_err(|error| files::at(path, error));
        self.spilled.as_ref().map(open).transpose()
    }
}

fn target_uri<'a>(exchange: &Exchange<'a>) -> &'a str {
    &exchange.url[..Position::AfterQuery]
}

fn capture(kind: &str, id: &RecordId, exchange: &Exchange<'_>) -> NewRecord {
    NewRecord::new(kind, id, exchange.started_at)
        .field("WARC-Target-URI", target_uri(exchange))
        .optional_field("WARC-IP-Address", exchange.remote_ip)
}
