//! Each stored format, as a later release might write it, against each command that reads it.

use std::fs;
use std::process::Command;

use warc_like::{Codec, NewRecord, RecordId, Writer};
use wmrw_shared::base::time::Time;
use wmrw_tests::{Call, Product, Web};

use crate::{copy, files, frozen, read, resume, thawed};

/// The commands that list a study's archive.
const STUDY_ARCHIVE: &[&str] = &[
    "run",
    "run --dry-run",
    "fetcher purge --opted-out",
    "fetcher merge @crashed @data --data-dir @merged",
    "fetcher status",
    "analyzer build",
    "analyzer archive check",
    "analyzer explain news.example",
    "analyzer show news.example robots-txt",
    "analyzer draw akamai-access-denied",
];
const LEDGER_ARCHIVE: &[&str] = &[
    "run",
    "analyzer ledger append",
    "analyzer ledger prove news.example --at 2100-01-01 --out @proof",
];
const SCAN_ARCHIVE: &[&str] = &["run", "analyzer scorecard", "fetcher purge --bodies"];
const SAMPLE: &[&str] = &["fetcher sample @crashed/sample.csv"];
/// The commands that keep a data directory.
const KEEPERS: &[&str] = STUDY_ARCHIVE.split_at(4).0;
const PUBLISHERS: &[&str] = &["analyzer report", "analyzer export"];
const RECORDS: &[&str] = &[
    "analyzer build",
    "analyzer diff @crashed/records @data/records",
    "analyzer diff @data/records @crashed/records",
    "analyzer compare @crashed @data",
];

/// `@` stands for the scratch folder. `run` is a resume, and `--data-dir` is added where needed.
fn call(line: &str, product: &Product, web: &Web, profile: &str) -> Call {
    let mut words = line.split(' ');
    let needs_dir = !["--data-dir", " diff ", " compare ", " codebook ", " census ", " policy "]
        .iter()
        .any(|word| line.contains(word));
    let call = match (words.next().unwrap(), needs_dir) {
        ("run", _) => resume(product, web, profile),
        ("fetcher", true) => product.fetcher(&[]),
        ("fetcher", false) => Call::fetcher(&[]),
        (_, true) => product.analyzer(&[]),
        (_, false) => Call::analyzer(&[]),
    };
    words.fold(call, |call, word| match word.strip_prefix('@') {
        Some(name) => call.arg(product.path(name)),
        None => call.arg(word),
    })
}

/// The newest version of `family` that this release reads.
fn newest(family: &str) -> u32 {
    if matches!(
        family,
        "wmrw-visit" | "wmrw-run-manifest" | "wmrw-journal" | "wmrw-ledger" | "wmrw-scan"
    ) {
        2
    } else {
        1
    }
}

/// Each command must refuse `file`, which `make` gives the next version of `family`, and touch
/// nothing.
#[track_caller]
fn refused(profile: &str, file: &str, family: &str, make: impl Fn(&Product), by: &[&[&str]]) {
    let (product, web) = (thawed(profile), Web::start([]));
    // A directory that a merge would put in order, and an opt-out that a purge would act on.
    copy("study", &product, "crashed");
    product.write("data/opt-out.txt", "cafe.example\n");
    make(&product);
    let before = files(&product.path(""));
    for line in by.concat() {
        let outcome = call(line, &product, &web, profile).exits(2).says(file).says("upgrade");
        let (known, next) = (newest(family), newest(family) + 1);
        let outcome = outcome.says(&format!("\"{family}/{next}\""));
        outcome.says(&format!("reads is \"{family}/{known}\""));
        assert!(files(&product.path("")) == before, "`{line}` changed a file");
    }
    assert!(web.is_untouched());
}

/// [`refused`] for a JSON file: with only its version raised, and with a shape that is all new.
#[track_caller]
fn json_refused(profile: &str, file: &str, family: &str, by: &[&[&str]]) {
    let path = format!("data/{file}");
    let next = format!("{family}/{}", newest(family) + 1);
    let raised = read(frozen(profile).join(file)).replace(&format!("{family}/1"), &next);
    for content in [raised, format!("{{\"parts\": [1], \"schema\": \"{next}\"}}\n")] {
        refused(profile, file, family, |product| drop(product.write(&path, &content)), by);
    }
}

/// A WARC file whose one commit mark has none of our fields, and no JSON.
fn warc(opening_format: &str) -> Vec<u8> {
    let (id, mut bytes) = (RecordId::random(), Vec::new());
    let mut writer = Writer::new(&mut bytes, Codec::Zstd);
    let opening = NewRecord::new("warcinfo", &id, Time::now()).field("WMRW-Format", opening_format);
    writer.write(&opening, &[b"software: wmrw-fetcher/9.0.0\r\n"]).unwrap();
    let mark = NewRecord::new("metadata", &id, Time::now());
    writer.write(&mark, &[b"wmrw-visit/3\x00\x01"]).unwrap();
    bytes
}

#[test]
fn an_archive_file_open_or_closed() {
    for file in ["archive/000009-ab.warc.zst", "archive/000009-ab.warc.zst.open"] {
        let make = |it: &Product| drop(it.write(&format!("data/{file}"), warc("wmrw-visit/3")));
        refused("study", file, "wmrw-visit", make, &[STUDY_ARCHIVE, SAMPLE]);
        refused("ledger", file, "wmrw-visit", make, &[LEDGER_ARCHIVE]);
        refused("scan", file, "wmrw-visit", make, &[SCAN_ARCHIVE]);
    }
}

#[test]
fn a_commit_mark_in_a_file_that_opens_as_ours() {
    for file in ["archive/000009-ab.warc.zst", "archive/000009-ab.warc.zst.open"] {
        let make = |it: &Product| drop(it.write(&format!("data/{file}"), warc("wmrw-visit/1")));
        refused("study", file, "wmrw-visit", make, &[STUDY_ARCHIVE, SAMPLE]);
        refused("ledger", file, "wmrw-visit", make, &[LEDGER_ARCHIVE]);
        refused("scan", file, "wmrw-visit", make, &[SCAN_ARCHIVE]);
    }
}

#[test]
fn an_open_file_in_an_unknown_compression_is_not_taken_for_a_crash() {
    let (product, web) = (thawed("ledger"), Web::start([]));
    let name = "data/archive/000009-0123456789ab.warc.zst.open";
    let path = product.write(name, "unknown ".repeat(4096));
    resume(&product, &web, "ledger").exits(2).says(name).says("upgrade");
    assert_eq!(read(&path), "unknown ".repeat(4096));
    product.write(name, vec![0; 1 << 16]);
    resume(&product, &web, "ledger").ok();
    assert!(!path.exists());
}

#[test]
fn an_index_is_passed_over_and_kept() {
    let product = thawed("study");
    let archive = product.data().join("archive");
    let newer = zstd::encode_all(&b"wmrw-archive-index/2 in another shape\n"[..], 1).unwrap();
    for name in files(&archive).keys().filter(|name| name.ends_with(".idx")) {
        fs::write(archive.join(name), &newer).unwrap();
    }
    let before = files(&archive);
    let records = product.records().domains();
    assert_eq!(product.build().domains(), records);
    product.analyzer(&["archive", "check"]).ok();
    assert!(files(&archive) == before);
}

#[test]
fn a_manifest() {
    let (file, family) = ("run-manifest.json", "wmrw-run-manifest");
    json_refused("study", file, family, &[STUDY_ARCHIVE, SAMPLE, PUBLISHERS]);
    json_refused("ledger", file, family, &[LEDGER_ARCHIVE]);
    json_refused("scan", file, family, &[SCAN_ARCHIVE]);
}

#[test]
fn a_journal() {
    let lines = read(frozen("study/journal.jsonl")) + "{\"schema\":\"wmrw-journal/3\",\"at\":1}\n";
    let make = |product: &Product| drop(product.write("data/journal.jsonl", &lines));
    refused(
        "study",
        "journal.jsonl",
        "wmrw-journal",
        make,
        &[KEEPERS, SAMPLE, &["fetcher status"]],
    );
}

#[test]
fn a_spool() {
    let file = "spool/cafe.example.hops";
    let make =
        |it: &Product| drop(it.write(&format!("data/{file}"), "{\"format\":\"wmrw-spool/2\"}\n"));
    refused("study", file, "wmrw-spool", make, &[KEEPERS, SAMPLE, &["fetcher status"]]);
}

#[test]
fn a_sampling_frame() {
    let shard =
        &["fetcher run @data/sample.csv --dry-run --contact https://lab.test --data-dir @s"];
    let by = [KEEPERS, SAMPLE, PUBLISHERS, shard];
    json_refused("study", "sampling-frame.json", "wmrw-sampling-frame", &by);
}

#[test]
fn a_build_and_its_records() {
    let explainers = &["analyzer explain news.example", "analyzer draw akamai-access-denied"];
    json_refused("study", "records/build.json", "wmrw-build", &[RECORDS, PUBLISHERS, explainers]);
    json_refused("study", "records/part-000001.jsonl", "wmrw-site-record", &[RECORDS, PUBLISHERS]);
    let built = read(frozen("study/records/build.json")).replace("codebook/1", "codebook/2");
    let make = |product: &Product| drop(product.write("data/records/build.json", &built));
    refused("study", "build.json", "wmrw-codebook", make, &[RECORDS, PUBLISHERS, explainers]);
}

#[test]
fn a_codebook() {
    let make = |it: &Product| drop(it.write("mine.json", r#"{"schema": "wmrw-codebook/2"}"#));
    let study: &[&str] = &[
        "run --codebook @mine.json",
        "fetcher policy --contact https://lab.test --codebook @mine.json",
        "analyzer codebook --check @mine.json",
        "analyzer build --codebook @mine.json",
        "analyzer explain news.example --codebook @mine.json",
        "analyzer draw akamai-access-denied --codebook @mine.json",
        "analyzer census @mine.json --codebook @mine.json",
    ];
    refused("study", "mine.json", "wmrw-codebook", make, &[study]);
    for (profile, line) in [
        ("ledger", "analyzer ledger append --codebook @mine.json"),
        ("scan", "analyzer scorecard --codebook @mine.json"),
    ] {
        refused(profile, "mine.json", "wmrw-codebook", make, &[&[line]]);
    }
}

#[test]
fn a_ledger() {
    let make = |product: &Product| {
        let database = rusqlite::Connection::open(product.data().join("ledger.sqlite")).unwrap();
        database.execute_batch("PRAGMA user_version = 3; ALTER TABLE events RENAME TO e").unwrap();
    };
    let published = format!("analyzer ledger verify --checkpoint {}", "0".repeat(64));
    let readers: &[&str] = &[
        &published,
        "analyzer ledger verify",
        "analyzer ledger export",
        "analyzer ledger history news.example",
        "analyzer ledger changes --since 2000-01-01",
    ];
    refused("ledger", "ledger.sqlite", "wmrw-ledger", make, &[&LEDGER_ARCHIVE[1..], readers]);
}

#[test]
fn a_snapshot() {
    json_refused("scan", "snapshots/nimbus-app.example.json", "wmrw-scan", &[&SCAN_ARCHIVE[1..]]);
    let earlier = "snapshots/earlier/nimbus-app.example/2020-03-01T120000.000Z.json";
    let make = |product: &Product| {
        product.write(&format!("data/{earlier}"), r#"{"format": "wmrw-scan/3"}"#);
    };
    refused("scan", earlier, "wmrw-scan", make, &[&SCAN_ARCHIVE[1..]]);
}

#[test]
fn a_proof() {
    let product = thawed("ledger");
    call(LEDGER_ARCHIVE[2], &product, &Web::start([]), "ledger").ok();
    product.write("proof/format.txt", "wmrw-proof/2\n");
    let mut check = Command::new("sh");
    let output = check.args(["check.sh", "0"]).current_dir(product.path("proof")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains("wmrw-proof/2"), "{said}");
}
