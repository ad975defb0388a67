//! The directories in `tests/frozen` open, whole. They are never made anew: when one of these
//! tests fails, the code has broken a promise. No test here may depend on today's date.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::process::Command;

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::{Call, Product, Record, Records, Web};

use crate::{files, frozen, read, resume, thawed};

/// The members of a site record that the fetcher fixed. A build copies them.
const SITE_FACTS: &str = "schema status domain rank stratum sampleOrder error collector startedAt \
    finishedAt origin plan robotsOrder stop refusalCheck ownPolicy counts complete";
/// The same of a request's entry, and what only the archived bytes decide.
const REQUEST_FACTS: &str = "id n seq url method ua fetched notFetchedReason startedAt elapsedMs \
    finalUrl remoteIp status redirects redirectStop notFollowed retries rateLimit hops error \
    httpVersion tlsProtocol ttfbMs setCookieCount servedBy.botManagers headers body.wireBytes \
    body.bytes body.sha256 body.truncated";

#[test]
fn the_frozen_files_are_as_they_were_written() {
    let hash = |name| {
        let line = |(file, bytes): (String, Vec<u8>)| format!("{}  {file}\n", sha256_hex(&bytes));
        sha256_hex(files(&frozen(name)).into_iter().map(line).collect::<String>().as_bytes())
    };
    let codebook = sha256_hex(read(frozen("codebook.json")).as_bytes());
    assert_eq!(
        [hash("study"), hash("ledger"), hash("scan"), hash("printed"), codebook],
        [
            "fda55767e09e998397b126a162bf27236aa3744b2d1a1f3244367127034519c8",
            "ac275d237a695067affca83165f44ff36f79f2d6ac34c9ced7e32a9f66fcd106",
            "0a13b114b2afe921b0d92dfde44252097d4dc91e449b4eb691d384da0d52cf5c",
            "f6c6aa5cac841f017c5672d4a12f83bd37b830fb001d00ee73a572d3ea4b206a",
            "368b00816a9e94d4a020c30cd7d00345d89bb49ca3386cf368e0856f7a5f0659",
        ],
        "restore tests/frozen from git: neither its files nor these hashes ever change"
    );
}

/// Adds each member's path and type. `null` shows only that the member is there.
fn add_shape(value: &Value, path: &str, shape: &mut BTreeSet<String>) {
    shape.insert(path.to_owned());
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| add_shape(item, &format!("{path}[]"), shape));
            "array"
        }
        // Its names are the causes that occurred, which a correction may change.
        Value::Object(causes) if path.ends_with("probes[].unknown") => {
            causes.values().for_each(|sites| add_shape(sites, &format!("{path}.*"), shape));
            "object"
        }
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| add_shape(it, &format!("{path}.{name}"), shape));
            "object"
        }
    };
    shape.insert(format!("{path}: {kind}"));
}

/// Readings may be corrected and members added, but none may go or change its type.
#[track_caller]
fn keeps_the_fields(then: &[Record], now: &[Record]) {
    let [then, now] = [then, now].map(|documents| {
        let mut shape = BTreeSet::new();
        documents.iter().for_each(|document| add_shape(&document.0, "", &mut shape));
        shape
    });
    let lost: Vec<_> = then.difference(&now).collect();
    assert!(then.len() > 10 && lost.is_empty(), "these are gone: {lost:#?}");
}

#[track_caller]
fn file_keeps_the_fields(profile: &str, product: &Product, name: &str) -> [Record; 2] {
    let both = [frozen(profile), product.data()].map(|dir| Record::read(&dir.join(name)));
    keeps_the_fields(&both[..1], &both[1..]);
    both
}

/// Whether `now` has all that `then` has, with the same values. It may have more members.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| includes(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

#[track_caller]
fn keeps_the_values(then: &Record, now: &Record, paths: &str) {
    for path in paths.split_whitespace() {
        let Some(then) = then.get(path) else { continue };
        let now = now.at(path);
        assert!(includes(&now, &then), "{path} was {then}, and is {now}");
    }
}

/// Opens the archive by its indexes and without them, and asks how far the run had got.
fn opens(profile: &str, visits: &str) -> Product {
    let (product, web) = (thawed(profile), Web::start([]));
    let printed = Record::read(&frozen(&format!("printed/{profile}-status.json")));
    for _ in ["with the indexes", "without"] {
        let checked = product.analyzer(&["archive", "check"]).ok().stdout;
        assert!(checked.contains(&format!("sound: {visits} ")), "{checked}");
        let status = product.fetcher(&["status", "--json"]).ok().json();
        assert!(includes(&status.0, &printed.0), "{status:?}");
        let archive = product.data().join("archive");
        let indexes = files(&archive).into_keys().filter(|name| name.ends_with(".idx"));
        indexes.for_each(|name| fs::remove_file(archive.join(name)).unwrap());
    }
    // Whether a scan is due again depends on the day, so its actions are not compared.
    let columns = if profile == "scan" { 2 } else { 3 };
    let plan = |text: &str| -> Vec<Vec<String>> {
        text.lines().map(|row| row.split('\t').take(columns).map(From::from).collect()).collect()
    };
    let dry_run = resume(&product, &web, profile).arg("--dry-run").ok().stdout;
    assert_eq!(plan(&dry_run), plan(&read(frozen(&format!("printed/{profile}-dry-run.tsv")))));
    assert!(web.is_untouched());
    product
}

#[test]
fn the_study_builds_to_the_same_facts_and_fields() {
    let product = opens("study", "11 visits");
    let then = Records::read(&frozen("study/records"));
    let with_its_codebook =
        product.analyzer(&["build"]).flag("--codebook", frozen("codebook.json"));
    product.analyzer(&["build"]).ok();
    let by_default = product.validated_records();
    with_its_codebook.ok();
    let now = product.validated_records();
    assert_eq!((now.domains(), by_default.domains()), (then.domains(), then.domains()));
    keeps_the_fields(&then, &now);
    // Which headers a record keeps is the codebook's choice.
    let under_any_codebook = REQUEST_FACTS.replace(" headers ", " ");
    for (now, request_facts) in [(now, REQUEST_FACTS), (by_default, &under_any_codebook)] {
        for (then, now) in then.iter().zip(now.iter()) {
            keeps_the_values(then, now, SITE_FACTS);
            for (n, entry) in then.0["requests"].as_array().into_iter().flatten().enumerate() {
                let now = Record(now.0["requests"][n].clone());
                keeps_the_values(&Record(entry.clone()), &now, request_facts);
            }
        }
    }
    let [then, now] = file_keeps_the_fields("study", &product, "records/build.json");
    keeps_the_values(&then, &now, "records damagedPlaces sample archive codebook");
}

#[test]
fn the_frozen_records_give_a_report_and_an_export() {
    let product = thawed("study");
    product.analyzer(&["report"]).ok();
    let packed = File::open(frozen("printed/report.json.gz")).unwrap();
    let then = Record::parse(io::read_to_string(GzDecoder::new(packed)).unwrap().as_bytes());
    let now = Record::read(&product.data().join("report/report.json"));
    keeps_the_values(&then, &now, "design");
    keeps_the_fields(&[then], &[now]);

    product.analyzer(&["export"]).ok();
    product.analyzer(&["export", "--format", "csv"]).ok();
    let exported = |name: &str| read(product.data().join("export").join(name));
    let dictionary = exported("dictionary.csv");
    for row in read(frozen("printed/dictionary.csv")).lines().skip(1) {
        let cells: Vec<_> = row.split(',').take(4).collect();
        assert!(dictionary.contains(&(cells.join(",") + ",")), "{cells:?} is gone");
        let table = exported(&format!("{}.csv", cells[1]));
        let mut header = table.lines().next().unwrap().split(',');
        assert!(cells[2].is_empty() || header.any(|column| column == cells[2]), "{cells:?}");
    }
    Call::analyzer(&["compare"]).arg(product.data()).arg(product.data()).ok();
    Call::analyzer(&["diff"]).arg(frozen("study/records")).arg(product.data().join("records")).ok();
}

#[test]
fn the_study_is_resumed_after_its_crash() {
    let (product, web) = (thawed("study"), Web::start([]));
    let before = Records::read(&frozen("study/records"));
    resume(&product, &web, "study").ok().says("--retry-interrupted");
    resume(&product, &web, "study").arg("--retry-interrupted").ok();
    assert!(before.domains().iter().all(|domain| !web.heard_of(domain)));
    product.analyzer(&["archive", "check"]).ok();
    let after = product.build_and_validate();
    assert_eq!(after.len(), read(frozen("study/sample.csv")).lines().count() - 1);
    before.iter().for_each(|then| keeps_the_values(then, &after[&then.text("domain")], SITE_FACTS));
}

#[test]
fn the_ledger_holds_to_its_checkpoints_and_grows() {
    let product = opens("ledger", "9 visits");
    let ledger = |words: &[&str]| product.analyzer(&[&["ledger"], words].concat());
    let checkpoints = read(frozen("printed/checkpoints.txt"));
    let verify = (checkpoints.lines())
        .fold(ledger(&["verify"]), |call, checkpoint| call.arg("--checkpoint").arg(checkpoint));
    let latest = checkpoints.lines().last().unwrap();
    verify.ok();
    assert_eq!(ledger(&["append"]).ok().stdout.trim(), latest);
    assert_eq!(ledger(&["export"]).ok().stdout, read(frozen("printed/events.jsonl")));
    assert!(ledger(&["history", "news.example"]).ok().stdout.contains("robots.txt"));
    let changes = ledger(&["changes", "--since", "2000-01-01", "--json"]).exits(1).stdout;
    let lines = |text: &str| -> Vec<_> {
        serde_json::Deserializer::from_str(text).into_iter().map(|it| Record(it.unwrap())).collect()
    };
    keeps_the_fields(&lines(&read(frozen("printed/changes.json"))), &lines(&changes));

    ledger(&["at", "news.example", "2100-01-01", "--token", "CCBot"])
        .ok()
        .prints("CCBot: disallowed");

    let proof = product.path("proof");
    ledger(&["prove", "news.example", "--at", "2100-01-01"]).flag("--out", &proof).ok();
    let old_proof = frozen("printed/proof");
    for (script, bundle) in [(&proof, &old_proof), (&old_proof, &proof)] {
        let mut check = Command::new("sh");
        check.arg(script.join("check.sh")).arg(latest).current_dir(bundle);
        assert!(check.output().unwrap().status.success(), "{check:?}");
    }

    resume(&product, &Web::start([]), "ledger").ok();
    assert_ne!(ledger(&["append"]).ok().stdout.trim(), latest);
    verify.ok().prints("Kept: 4 checkpoints");
}

#[test]
fn the_scan_keeps_its_final_snapshot_and_scores_the_others_again() {
    let product = opens("scan", "4 visits");
    let snapshots = files(&frozen("scan/snapshots"));
    let purged = "kestrel-api.example.json";
    let scorecard = product.analyzer(&["scorecard"]);
    for scorecard in [scorecard.clone(), scorecard.flag("--codebook", frozen("codebook.json"))] {
        scorecard
            .ok()
            .says("Scored 3 scans")
            .says("1 site whose final snapshot was scored by the old method");
        assert!(files(&product.data().join("snapshots"))[purged] == snapshots[purged]);
    }
    for name in snapshots.keys() {
        let [then, now] = file_keeps_the_fields("scan", &product, &format!("snapshots/{name}"));
        let facts = "domain rank category scannedAt scannerVersion declined stop responses";
        keeps_the_values(&then, &now, facts);
    }
    product.fetcher(&["purge", "--bodies"]).ok();
    product.analyzer(&["archive", "check"]).ok();
}

#[test]
fn the_comparisons_notice_a_loss() {
    assert!(includes(&json!({"a": [{"b": 1, "new": 2}]}), &json!({"a": [{"b": 1}]})));
    assert!(!includes(&json!({"a": [{}]}), &json!({"a": [{"b": null}]})));
    let [number, text] = [json!({"a": [1]}), json!({"a": ["1"]})].map(|value| {
        let mut shape = BTreeSet::new();
        add_shape(&value, "", &mut shape);
        shape
    });
    assert!(number.difference(&text).eq([".a[]: number"]));
}
