//! Holds what this release makes of frozen data against what its own release made of it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::Command;

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::{Product, Record, Records, Web};

use crate::{files, frozen, read, resume, thawed};

/// The members of a site record that the fetcher fixed. A build copies them.
pub const SITE_FACTS: &str = "schema status domain rank stratum sampleOrder error collector startedAt \
    finishedAt origin plan robotsOrder stop refusalCheck ownPolicy counts complete";
/// The same of a request's entry, and what only the archived bytes decide.
const REQUEST_FACTS: &str = "id n seq url method ua fetched notFetchedReason startedAt elapsedMs \
    finalUrl remoteIp status redirects redirectStop notFollowed retries rateLimit hops error \
    httpVersion tlsProtocol ttfbMs setCookieCount servedBy.botManagers headers body.wireBytes \
    body.bytes body.sha256 body.truncated";

/// Of a frozen file, or of a frozen folder's names and contents.
pub fn hash(name: &str) -> String {
    let path = frozen(name);
    if path.is_file() {
        return sha256_hex(&fs::read(path).unwrap());
    }
    let line = |(file, bytes): (String, Vec<u8>)| format!("{}  {file}\n", sha256_hex(&bytes));
    sha256_hex(files(&path).into_iter().map(line).collect::<String>().as_bytes())
}

/// The text of a frozen gzip file.
pub fn unpacked(name: &str) -> String {
    io::read_to_string(GzDecoder::new(File::open(frozen(name)).unwrap())).unwrap()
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
pub fn keeps_the_fields(then: &[Record], now: &[Record]) {
    let [then, now] = [then, now].map(|documents| {
        let mut shape = BTreeSet::new();
        documents.iter().for_each(|document| add_shape(&document.0, "", &mut shape));
        shape
    });
    let lost: Vec<_> = then.difference(&now).collect();
    assert!(then.len() > 10 && lost.is_empty(), "these are gone: {lost:#?}");
}

#[track_caller]
pub fn file_keeps_the_fields(folder: &str, product: &Product, name: &str) -> [Record; 2] {
    let both = [frozen(folder), product.data()].map(|dir| Record::read(&dir.join(name)));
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
pub fn keeps_the_values(then: &Record, now: &Record, paths: &str) {
    for path in paths.split_whitespace() {
        let Some(then) = then.get(path) else { continue };
        let now = now.at(path);
        assert!(includes(&now, &then), "{path} was {then}, and is {now}");
    }
}

/// What a command printed of `folder`, as its release kept it.
fn printed_of(folder: &str, what: &str) -> PathBuf {
    let folder = frozen(folder);
    folder
        .with_file_name("printed")
        .join(format!("{}-{what}", folder.file_name().unwrap().display()))
}

/// Opens the archive by its indexes and without them, and asks how far the run had got.
pub fn archive_opens(folder: &str, visits: &str) -> Product {
    let (product, printed) = (thawed(folder), Record::read(&printed_of(folder, "status.json")));
    for _ in ["with the indexes", "without"] {
        let checked = product.analyzer(&["archive", "check"]).ok().stdout;
        assert!(checked.contains(&format!("sound: {visits} ")), "{checked}");
        let status = product.fetcher(&["status", "--json"]).ok().json();
        assert!(includes(&status.0, &printed.0), "{status:?}");
        let archive = product.data().join("archive");
        let indexes = files(&archive).into_keys().filter(|name| name.ends_with(".idx"));
        indexes.for_each(|name| fs::remove_file(archive.join(name)).unwrap());
    }
    product
}

/// [`archive_opens`] for a folder that is named after its profile, and a dry run of its resume.
pub fn opens(folder: &str, visits: &str) -> Product {
    let (product, web) = (archive_opens(folder, visits), Web::start([]));
    let profile = folder.rsplit('/').next().unwrap();
    // Whether a scan is due again depends on the day, so its actions are not compared.
    let columns = if profile == "scan" { 2 } else { 3 };
    let plan = |text: &str| -> Vec<Vec<String>> {
        text.lines().map(|row| row.split('\t').take(columns).map(From::from).collect()).collect()
    };
    let dry_run = resume(&product, &web, profile).arg("--dry-run").ok().stdout;
    assert_eq!(plan(&dry_run), plan(&read(printed_of(folder, "dry-run.tsv"))));
    assert!(web.is_untouched());
    product
}

/// Builds with the built-in codebook, and then with the frozen one that gave the records `then`.
pub fn builds_to_the_same(product: &Product, then: &Records, codebook: &str) {
    let with_its_codebook = product.analyzer(&["build"]).flag("--codebook", frozen(codebook));
    product.analyzer(&["build"]).ok();
    let by_default = product.validated_records();
    with_its_codebook.ok();
    let now = product.validated_records();
    assert_eq!((now.domains(), by_default.domains()), (then.domains(), then.domains()));
    keeps_the_fields(then, &now);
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
}

/// A new proof of news.example and the frozen one each pass the other's script.
pub fn proves_alike(product: &Product, old_proof: &str, checkpoint: &str) {
    let proof = product.path("proof");
    product
        .analyzer(&["ledger", "prove", "news.example", "--at", "2100-01-01"])
        .flag("--out", &proof)
        .ok();
    let old_proof = frozen(old_proof);
    for (script, bundle) in [(&proof, &old_proof), (&old_proof, &proof)] {
        let mut check = Command::new("sh");
        check.arg(script.join("check.sh")).arg(checkpoint).current_dir(bundle);
        assert!(check.output().unwrap().status.success(), "{check:?}");
    }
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
