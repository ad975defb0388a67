//! What the archive holds, seen as plain bytes and not through our own reader.

use std::fs;
use std::io::{Read, Write};

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::web::Coding;
use wmrw_tests::{Host, Product, Record, Reply, Tls, Web, json};

use crate::scenario::{LLMS, SITE, collect, only, site};

/// The zstd archive, decompressed.
pub fn bytes(product: &Product) -> Vec<u8> {
    let unpack = |path| zstd::decode_all(fs::File::open(path).unwrap()).unwrap();
    product.archive_files().into_iter().flat_map(unpack).collect()
}

pub fn text(product: &Product) -> String {
    String::from_utf8_lossy(&bytes(product)).into_owned()
}

/// A message with a head of `Name: value` lines: a WARC record, or the HTTP inside one.
struct Message {
    head: String,
    rest: Vec<u8>,
}

impl Message {
    fn split(bytes: &[u8]) -> Self {
        let end = bytes.windows(4).position(|w| w == b"\r\n\r\n").unwrap();
        Self {
            head: String::from_utf8_lossy(&bytes[..end]).into_owned(),
            rest: bytes[end + 4..].to_vec(),
        }
    }

    fn field(&self, name: &str) -> Option<&str> {
        let mut fields = self.head.lines().filter_map(|line| line.split_once(": "));
        Some(fields.find(|field| field.0.eq_ignore_ascii_case(name))?.1)
    }

    fn is(&self, kind: &str) -> bool {
        self.field("WARC-Type") == Some(kind)
    }
}

fn records(product: &Product) -> Vec<Message> {
    let (mut rest, mut records) = (bytes(product), Vec::new());
    while !rest.is_empty() {
        let mut record = Message::split(&rest);
        let length: usize = record.field("Content-Length").unwrap().parse().unwrap();
        rest = record.rest[length + 4..].to_vec();
        record.rest.truncate(length);
        records.push(record);
    }
    records
}

fn answer_to<'a>(records: &'a [Message], path: &str) -> &'a Message {
    let url = format!("https://{SITE}{path}");
    let mut answers = records.iter().filter(|r| r.is("response") || r.is("revisit"));
    answers.find(|r| r.field("WARC-Target-URI") == Some(&url)).unwrap()
}

/// Whether a digest field holds the SHA-256 of `bytes`, in hex or base 32.
fn is_digest_of(field: Option<&str>, bytes: &[u8]) -> bool {
    let hex = sha256_hex(bytes);
    let raw = data_encoding::HEXLOWER.decode(hex.as_bytes()).unwrap();
    let digest = field.and_then(|field| field.strip_prefix("sha256:"));
    digest == Some(&hex) || digest == Some(&data_encoding::BASE32.encode(&raw))
}

#[test]
fn pitfall_33_chunk_boundaries_do_not_change_the_payload_digest() {
    let host = site()
        .route("/llms.txt", Reply::text(LLMS).chunked(3))
        .route("/llms-full.txt", Reply::text(LLMS).chunked(20));
    let scenario = collect(&[SITE], Web::start([host]), |call| call);
    let records = records(&scenario.product);
    let answers = ["/llms.txt", "/llms-full.txt"].map(|path| answer_to(&records, path));
    for answer in answers {
        assert!(is_digest_of(answer.field("WARC-Payload-Digest"), LLMS.as_bytes()));
        assert!(is_digest_of(answer.field("WARC-Block-Digest"), &answer.rest));
        assert_eq!(Message::split(&answer.rest).field("Transfer-Encoding"), None);
    }
    assert_eq!(answers.iter().filter(|a| a.is("revisit")).count(), 1);
    scenario.expect(json!({
        "llms-txt.body.text": LLMS,
        "llms-full-txt.body.text": LLMS,
        "llms-txt.headers.transfer-encoding": "chunked",
    }));
}

#[test]
fn pitfall_34_stored_headers_and_bodies_agree() {
    let host = site()
        .route("/llms.txt", Reply::text(LLMS).encoded(Coding::Gzip))
        .route("/ai.txt", Reply::text("x".repeat(1_000_001)));
    let scenario = collect(&[SITE], Web::start([host]), |call| call);
    let records = records(&scenario.product);

    let http = Message::split(&answer_to(&records, "/llms.txt").rest);
    assert_eq!(http.field("Content-Encoding"), Some("gzip"));
    let mut decoded = String::new();
    let mut decoder = flate2::read::GzDecoder::new(&http.rest[..]);
    decoder.read_to_string(&mut decoded).unwrap();
    assert_eq!(decoded, LLMS);

    let cut = answer_to(&records, "/ai.txt");
    assert_eq!(cut.field("WARC-Truncated"), Some("length"));
    let http = Message::split(&cut.rest);
    assert_eq!((http.field("Content-Length"), http.rest.len()), (None, 1_000_000));
}

#[test]
fn pitfall_35_a_gzip_archive_cut_in_its_last_record_gives_the_earlier_sites_and_fails() {
    let domains = [SITE, "b.test"];
    let scenario = collect(&domains, Web::start(domains.map(Host::site)), |call| {
        call.flag("--compress", "gzip").flag("--concurrency", "1")
    });
    let product = &scenario.product;
    let file = product.archive_files().pop().unwrap();
    let whole = fs::read(&file).unwrap();
    fs::remove_file(&file).unwrap();
    fs::write(&file, &whole[..whole.len() - 100]).unwrap();

    let name = file.file_name().unwrap().to_str().unwrap();
    let check = product.analyzer(&["archive", "check"]).exits(1);
    let said = check.stdout + &check.stderr;
    assert!(said.contains(name), "{said}");
    assert!(said.contains("offset") || said.contains("byte"), "{said}");
    product.analyzer(&["build"]).exits(1).says(name);
    assert_eq!(product.records()[SITE], *scenario);
}

#[test]
fn pitfall_36_a_resume_never_appends_after_a_torn_record() {
    let domains = [SITE, "b.test", "c.test"];
    let gate = wmrw_tests::Gate::closed();
    let web = Web::start(domains.map(Host::site));
    web.put(Host::new("b.test").fallback(Reply::status(404).held(&gate)));
    let product = Product::new();
    let run = product.fetch(&web, domains).flag("--concurrency", "1");
    let mut running = run.spawn();
    running.until("the first site is on disk and the second has begun", |_| {
        web.heard_of("b.test")
            && product.archive_files().iter().any(|file| {
                let unpacked = zstd::decode_all(fs::File::open(file).unwrap());
                String::from_utf8_lossy(&unpacked.unwrap_or_default()).contains("wmrw-visit")
            })
    });
    running.kill();
    gate.open();

    let open = product.archive_files().pop().unwrap();
    assert_eq!(open.extension().unwrap(), "open");
    let frame = Coding::Zstd.encode(b"WARC/1.1\r\nWARC-Type: response\r\nContent-Length: 900\r\n");
    let mut file = fs::OpenOptions::new().append(true).open(open).unwrap();
    file.write_all(&frame[..frame.len() - 9]).unwrap();

    run.arg("--retry-interrupted").ok();
    product.analyzer(&["archive", "check"]).ok();
    assert_eq!(product.build().domains(), domains);
    assert_eq!(records(&product).iter().filter(|r| r.is("metadata")).count(), 3);
    assert_eq!(web.requests(SITE).len(), 25);
}

#[test]
fn pitfall_37_the_archive_alone_tells_failed_from_never_tried() {
    let web = Web::start([Host::new("b.test").robots(only(&[])).tls(Tls::Refused)]);
    let scenario = collect(&[SITE, "b.test"], web, |call| call);
    let records = records(&scenario.product);
    let visits = records.iter().filter(|record| record.is("metadata"));
    let visits: Vec<_> = visits.map(|record| Record::parse(&record.rest)).collect();
    for (domain, phase) in [(SITE, "dns"), ("b.test", "tls")] {
        let visit = visits.iter().find(|v| v.at("site.domain") == domain).unwrap();
        let failure = "requests.0.outcome.fetched.hops.0.error";
        assert_eq!(visit.at(&format!("{failure}.phase")), phase);
        assert!(!visit.text(&format!("{failure}.code")).is_empty());
        assert!(visit.get("llms-txt.outcome.notFetched").is_some());
    }
}

#[test]
fn each_site_s_records_are_contiguous_and_end_with_its_commit_mark() {
    let domains = [SITE, "b.test", "c.test"];
    let scenario = collect(&domains, Web::start(domains.map(Host::site)), |call| call);
    let mut records = records(&scenario.product);
    records.retain(|record| !record.is("warcinfo"));
    let sites: Vec<_> = records.split_inclusive(|r| r.is("metadata")).collect();
    assert_eq!(sites.len(), 3);
    for site in sites {
        let (mark, exchanges) = site.split_last().unwrap();
        let origin = Record::parse(&mark.rest).text("origin.chosen");
        assert_eq!(exchanges.iter().filter(|r| r.is("request")).count(), 25);
        assert_eq!(exchanges.len(), 50);
        for record in exchanges {
            assert!(record.head.starts_with("WARC/1.1\r\n"));
            assert!(record.field("WARC-Target-URI").unwrap().starts_with(&origin));
            assert_eq!(record.field("WARC-IP-Address"), Some("127.0.0.1"));
        }
    }
}
