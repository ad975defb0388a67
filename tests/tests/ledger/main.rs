//! The ledger, from the wire to a proof.

mod asking;
mod daily;
mod evidence;
mod fetching;
mod licences;
mod proving;
mod reading;
mod stamping;

use std::fs;
use std::path::Path;
use std::process::Command;

use wmrw_tests::{Call, Host, Product, Record, Reply, Web};

const OPEN: &str = "User-agent: *\nAllow: /\n";
const NO_GPTBOT: &str = "User-agent: *\nAllow: /\n\nUser-agent: GPTBot\nDisallow: /\n";
const RSL: &str = "<rsl xmlns='https://rslstandard.org/rsl'><content url='/'><license>\
                   <permits type='usage'>search</permits></license></content></rsl>";

fn ledger(product: &Product, words: &[&str]) -> Call {
    product.analyzer(&[&["ledger"], words].concat())
}

fn visit(product: &Product, web: &Web, domains: &[&str]) {
    product.fetch(web, domains).flag("--profile", "ledger").ok();
}

/// Visits and appends, and returns the checkpoint.
fn pass(product: &Product, web: &Web, domains: &[&str]) -> String {
    visit(product, web, domains);
    ledger(product, &["append"]).ok().stdout.trim().to_owned()
}

/// The exported payloads of one chain, as an array.
fn chain(export: &str, domain: &str, signal: &str) -> Record {
    let payloads = export.lines().map(|line| Record::parse(line.as_bytes()).at("payload"));
    Record(payloads.filter(|it| it["domain"] == domain && it["signal"] == signal).collect())
}

fn export(product: &Product) -> String {
    ledger(product, &["export"]).ok().stdout
}

/// A host whose robots.txt has an `ETag`, and is answered 304 to it.
fn tagged(name: &str, robots: &'static str) -> Host {
    let etag = format!("\"{}\"", robots.len());
    Host::new(name).route_fn("/robots.txt", move |request| {
        match request.header("if-none-match") == Some(etag.as_str()) {
            true => Reply::status(304),
            false => Reply::text(robots).header("ETag", &etag),
        }
    })
}

fn down(name: &str) -> Host {
    Host::new(name).fallback(Reply::status(503))
}

/// What a bundle's `check.sh` prints, or why it fails.
fn check(bundle: &Path, words: &[&str]) -> Result<String, String> {
    let output =
        Command::new("sh").arg("check.sh").args(words).current_dir(bundle).output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8([output.stdout, output.stderr].concat()).unwrap()),
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &target),
            false => drop(fs::copy(entry.path(), target).unwrap()),
        }
    }
}
