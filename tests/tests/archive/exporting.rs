//! `analyzer archive export`. `make interop` hands these exports to the replay tools.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::read::GzDecoder;
use serde_json::Value;
use warc_like::{Digest, Reader};
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::store::archive::Compression;
use wmrw_tests::{Call, Host, Product, Reply, Web, noise};

use crate::fixture::{COMPRESSIONS, Fixture, ok};

const PROFILES: &str = "http://netpreserve.org/warc/1.1/revisit/";

/// A response or a revisit.
#[derive(Debug, PartialEq)]
struct Answer {
    url: String,
    /// `response`, or the name of the revisit's profile.
    kind: String,
    body: Vec<u8>,
    offset: u64,
    length: u64,
}

/// The answers in an exported WARC file, once each record is found to be as the standard says.
fn answers(warc: &[u8]) -> Vec<Answer> {
    assert!(warc.starts_with(b"\x1f\x8b"));
    let mut reader = Reader::new(Cursor::new(warc), "export.warc.gz".as_ref()).unwrap();
    let (mut answers, mut responses) = (Vec::new(), HashMap::new());
    while let Some(record) = reader.next_record().transpose().unwrap() {
        record.verify().unwrap();
        let field = |name| record.field(name).unwrap_or_else(|| panic!("no {name}")).to_owned();
        let (kind, body) = match record.kind() {
            "warcinfo" | "request" => continue,
            "response" => {
                assert_eq!(record.field("WARC-Profile").or(record.field("WARC-Refers-To")), None);
                let body = record.http().body().to_vec();
                let place = (field("WARC-Target-URI"), field("WARC-Date"));
                responses.insert(field("WARC-Record-ID"), (place, body.clone()));
                ("response".to_owned(), body)
            }
            "revisit" => {
                let (place, body) = responses[&field("WARC-Refers-To")].clone();
                assert_eq!(
                    place,
                    (field("WARC-Refers-To-Target-URI"), field("WARC-Refers-To-Date"))
                );
                assert!(Digest::parse(&field("WARC-Payload-Digest")).unwrap().matches(&body));
                let cut = (!record.block().is_empty()).then_some("length");
                assert_eq!(record.field("WARC-Truncated"), cut);
                (field("WARC-Profile").strip_prefix(PROFILES).unwrap().to_owned(), body)
            }
            other => panic!("a {other} record"),
        };
        let (offset, length) = (record.offset(), record.end() - record.offset());
        answers.push(Answer { url: field("WARC-Target-URI"), kind, body, offset, length });
    }
    answers
}

struct Wacz {
    answers: Vec<Answer>,
    pages: Vec<String>,
    index: Vec<String>,
    blocks: usize,
}

impl Wacz {
    /// Opens the file, and verifies its hashes and its index.
    fn read(path: &Path) -> Self {
        let mut zip = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
        let mut member = |name: &str| {
            let (mut file, mut bytes) = (zip.by_name(name).unwrap(), Vec::new());
            assert_eq!(file.compression(), zip::CompressionMethod::Stored);
            file.read_to_end(&mut bytes).unwrap();
            bytes
        };
        let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap();
        let mut resources =
            json(&member("datapackage.json"))["resources"].as_array().unwrap().clone();
        resources.push(json(&member("datapackage-digest.json")));
        assert_eq!(resources.len(), 5);
        for resource in resources {
            let content = member(resource["path"].as_str().unwrap());
            assert_eq!(resource["hash"], format!("sha256:{}", sha256_hex(&content)));
        }

        let fields = |line: &str| json(line.splitn(3, ' ').nth(2).unwrap().as_bytes());
        let (packed, summary) = (member("indexes/index.cdx.gz"), member("indexes/index.idx"));
        let summary: Vec<_> = str::from_utf8(&summary).unwrap().lines().skip(1).collect();
        let mut index = Vec::new();
        for line in &summary {
            let [at, length] = ["offset", "length"].map(|it| fields(line)[it].as_u64().unwrap());
            let block = GzDecoder::new(&packed[at as usize..][..length as usize]);
            let block = std::io::read_to_string(block).unwrap();
            assert!(block.starts_with(line.split('{').next().unwrap()));
            index.extend(block.lines().map(String::from));
        }
        assert!(index.is_sorted());

        let answers = answers(&member("archive/data.warc.gz"));
        let place = |line: &String| {
            let [url, offset, length] =
                ["url", "offset", "length"].map(|it| fields(line)[it].as_str().unwrap().to_owned());
            (offset.parse().unwrap(), length.parse().unwrap(), url)
        };
        let mut places: Vec<(u64, u64, _)> = index.iter().map(place).collect();
        places.sort();
        assert!(places.into_iter().eq(answers.iter().map(|it| (
            it.offset,
            it.length,
            it.url.clone()
        ))));

        let pages = String::from_utf8(member("pages/pages.jsonl")).unwrap();
        let url = |line: &str| json(line.as_bytes())["url"].as_str().unwrap().to_owned();
        let mut pages: Vec<_> = pages.lines().skip(1).map(url).collect();
        pages.sort();
        assert!(pages.iter().all(|page| answers.iter().any(|it| it.url == *page)));
        Self { answers, pages, index, blocks: summary.len() }
    }

    fn count(&self, kind: &str) -> usize {
        self.answers.iter().filter(|it| it.kind == kind).count()
    }
}

fn export(data: &Path, out: &Path) -> Call {
    Call::analyzer(&["archive", "export"]).flag("--data-dir", data).flag("--out", out)
}

/// Exports in both forms, which must agree, and returns what was printed too.
fn export_both(product: &Product, name: &str) -> (Wacz, String) {
    let [wacz, warc] = ["wacz", "warc.gz"].map(|form| product.path(format!("{name}.{form}")));
    let [printed, _] = [&wacz, &warc].map(|out| {
        let printed = export(&product.data(), out).ok().stdout;
        assert_eq!(out.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        if let Some(directory) = std::env::var_os("WMRW_INTEROP_DIR") {
            let directory = Path::new(&directory).join("exports");
            fs::create_dir_all(&directory).unwrap();
            fs::copy(out, directory.join(out.file_name().unwrap())).unwrap();
        }
        printed
    });
    let (wacz, alone) = (Wacz::read(&wacz), answers(&fs::read(warc).unwrap()));
    let content = |it: &Answer| (it.url.clone(), it.kind.clone(), it.body.clone());
    assert!(wacz.answers.iter().map(content).eq(alone.iter().map(content)));
    (wacz, printed)
}

fn thawed(name: &str) -> Product {
    let (product, frozen) = (Product::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("frozen"));
    let copy = Command::new("cp").arg("-R").arg(frozen.join(name)).arg(product.data()).status();
    assert!(copy.unwrap().success());
    product
}

fn names(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into()).collect()
}

#[test]
fn opted_out_hosts_are_left_out_and_every_revisit_still_has_its_body() {
    const RULES: &str = "User-agent: GPTBot\nDisallow: /\n";
    const HOME: &str = "<!doctype html><title>Shop</title><p>Welcome";
    let web = Web::start([
        Host::new("shop.test").robots(RULES).fallback(Reply::html(HOME)),
        Host::new("moved.test")
            .route("/robots.txt", Reply::redirect("https://cdn.shy.test/robots.txt"))
            .route("/llms.txt", Reply::text(RULES))
            .route("/ai.txt", Reply::text(RULES)),
        Host::new("cdn.shy.test").robots(RULES),
        Host::new("shy.test").fallback(Reply::text("shy words")),
    ]);
    let product = Product::new();
    product.fetch(&web, ["shop.test", "moved.test", "shy.test", "gone.test"]).ok();
    product.write("data/opt-out.txt", "shy.test\n");
    let (wacz, printed) = export_both(&product, "fresh");
    let left_out =
        ["of 2 visits", "1 visit to opted-out sites", "2 responses from opted-out hosts"];
    wmrw_tests::assert_has(&printed, &left_out);

    let sent = web.requests("shop.test").len() + web.requests("moved.test").len();
    assert_eq!(wacz.answers.len(), sent);
    assert!(wacz.answers.iter().all(|it| !it.url.contains("shy") && it.body != b"shy words"));
    let rules = wacz.answers.iter().filter(|it| it.body == RULES.as_bytes());
    let moved = rules.filter(|it| it.url.starts_with("https://moved.test/")).map(|it| &it.kind);
    assert!(moved.eq(["response", "identical-payload-digest"]));
    assert_eq!(wacz.pages, ["https://moved.test/llms.txt", "https://shop.test/"]);
    assert!(wacz.index.iter().any(|line| line.starts_with("test,shop)/llms.txt 2")));
}

#[test]
fn the_first_releases_study_gets_standard_revisits() {
    let product = thawed("study");
    assert!(product.archive_files().iter().any(|file| file.extension().unwrap() == "open"));
    let (wacz, _) = export_both(&product, "frozen-study");
    assert!(wacz.count("identical-payload-digest") > 0 && !wacz.pages.is_empty());
}

#[test]
fn a_ledgers_304_becomes_a_revisit_of_the_document() {
    let (wacz, _) = export_both(&thawed("ledger"), "frozen-ledger");
    assert!(wacz.count("server-not-modified") > 0);
    assert!(wacz.index.iter().all(|line| !line.contains(r#""status":"304""#)));
}

#[test]
fn a_purged_scan_is_left_out() {
    let (wacz, printed) = export_both(&thawed("scan"), "frozen-scan");
    wmrw_tests::assert_has(&printed, &["of 3 visits", "1 visit whose responses were purged"]);
    assert_eq!(wacz.pages.len(), 3);
}

#[test]
fn an_archive_of_which_nothing_is_left_gives_an_empty_export() {
    let product = thawed("ledger");
    fs::copy(product.data().join("sample.csv"), product.data().join("opt-out.txt")).unwrap();
    assert_eq!(export_both(&product, "empty").0.answers, []);
}

#[test]
fn an_open_file_gives_its_whole_sites_and_a_long_index_has_blocks() {
    let (fixture, product) = (Fixture::new(Compression::Zstd), Product::new());
    let mut writer = fixture.writer();
    for number in 1..=101 {
        writer.append(fixture.site(number, &vec![ok("same"); 25])).unwrap();
    }
    let open = File::options().write(true).open(fixture.first_file()).unwrap();
    open.set_len(open.metadata().unwrap().len() - 9).unwrap();
    export(fixture.dir.root(), &product.path("a.wacz"))
        .ok()
        .prints("2,500 responses of 100 visits");
    let wacz = Wacz::read(&product.path("a.wacz"));
    assert!(wacz.blocks > 1 && wacz.count("response") == 100);
}

#[test]
fn damage_is_named_and_costs_only_its_site() {
    for compression in COMPRESSIONS {
        let (fixture, product) = (Fixture::new(compression), Product::new());
        fixture.write((1..=3).map(|n| fixture.site(n, &[ok("first"), ok(noise(9_000, n))])));
        let mut bytes = fs::read(fixture.first_file()).unwrap();
        bytes[fixture.entries().0[1].location.offset as usize + 6_000] ^= 1;
        fs::write(fixture.first_file(), bytes).unwrap();
        for _ in ["with the index", "without"] {
            let out = product.path("a.wacz");
            export(fixture.dir.root(), &out).exits(1).says("offset").says("site-2.test");
            let urls = Wacz::read(&out).answers.into_iter().map(|it| it.url);
            let expected = ["1.test/1", "1.test/2", "3.test/1", "3.test/2"];
            assert!(urls.eq(expected.map(|it| format!("https://site-{it}"))));
            let _ = fs::remove_file(fixture.index().files()[0].cache_path());
        }
    }
}

#[test]
fn only_an_earlier_export_is_replaced() {
    let (fixture, product) = (Fixture::with_sites(Compression::Gzip, 2), Product::new());
    let export = |out: &Path| export(fixture.dir.root(), out);
    let archived = fs::read(fixture.first_file()).unwrap();
    for name in ["own.warc.gz", "own.wacz"] {
        let own = product.write(name, &archived);
        export(&own).exits(2).says("will not replace");
        assert_eq!(fs::read(own).unwrap(), archived);
    }
    symlink(fixture.dir.archive(), product.path("link")).unwrap();
    for out in [fixture.first_file(), product.path("link/new.warc.gz")] {
        export(&out).exits(2).says("only the fetcher writes");
    }
    export(&product.path("a.zip")).exits(2).says(".wacz or .warc.gz");
    export(&product.path("none/a.wacz")).exits(2).says("cannot write");

    let outs = [product.path("a.wacz"), product.path("a.warc.gz")];
    outs.iter().for_each(|out| drop(export(out).ok().prints("of 2 visits")));
    fs::write(fixture.dir.opt_out(), "site-1.test\n").unwrap();
    outs.iter().for_each(|out| drop(export(out).ok()));
    assert_eq!(Wacz::read(&outs[0]).answers.len(), 1);
    assert_eq!(answers(&fs::read(&outs[1]).unwrap()).len(), 1);
    assert_eq!(names(&product.path("")).len(), 5);
}

#[cfg(target_os = "linux")]
#[test]
fn an_export_that_is_killed_leaves_the_earlier_one_and_no_draft() {
    let (fixture, product) = (Fixture::with_sites(Compression::Zstd, 1), Product::new());
    let call = export(fixture.dir.root(), &product.path("a.wacz"));
    call.ok();
    fixture.write([fixture.site(2, &[ok(noise(900_000, 0))])]);
    // The write that passes this size gets a fatal signal.
    assert_eq!(call.ulimit("-f 100").output().code, None);
    assert_eq!(names(&product.path("")), [Path::new("a.wacz")]);
    assert_eq!(Wacz::read(&product.path("a.wacz")).answers.len(), 1);
}
