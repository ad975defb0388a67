//! Waves that are made of other crawlers' captures: `fetcher import` and `fetcher history`.

mod captured;
mod choosing;
mod common_crawl;
mod files;
mod keeping;
mod stand_in;
mod wayback;

use std::path::Path;

use wmrw_tests::harness::CONTACT;
use wmrw_tests::{Call, Product, Record, Records, Web};

const BLOCKS: &str = "User-agent: GPTBot\nDisallow: /\n";
const OPEN: &str = "User-agent: *\nDisallow: /admin/\n";

fn import(product: &Product, file: &Path) -> Call {
    product.fetcher(&["import"]).arg(file)
}

/// For the first three quarters of 2024, from the archive at `archive.test`.
fn history(product: &Product, web: &Web, from: &str, sites: &[&str]) -> Call {
    let call = product.fetcher(&["history"]).arg(product.sample(sites));
    let call = (call.flag("--contact", CONTACT).flag("--gap", "0ms").flag("--from", from))
        .flag("--archive-url", "https://archive.test")
        .flag("--waves", "2024-01..2024-09")
        .flag("--every", "quarter");
    call.on(web)
}

fn wave(product: &Product, name: &str) -> Records {
    let dir = product.data().join(name);
    Call::analyzer(&["build"]).flag("--data-dir", &dir).ok();
    Records::read(&dir.join("records"))
}

/// What a record says of robots.txt, in a word.
fn outcome(record: &Record) -> String {
    match record.get("robots-txt.reachability").map(|_| record.text("robots-txt.reachability")) {
        None => record.text("status"),
        Some(ok) if ok == "ok" && record.get("robots-txt.robots.named.GPTBot").is_some() => {
            "blocks".into()
        }
        Some(ok) if ok == "ok" => "open".into(),
        Some(other) => other,
    }
}

/// Each site is named after its case, and stands with its outcome.
#[track_caller]
fn assert_outcomes(records: &Records, expected: &[(&str, &str)]) {
    let found: Vec<_> = records.iter().map(|it| (it.text("domain"), outcome(it))).collect();
    let expected: Vec<_> =
        expected.iter().map(|(site, it)| (site.to_string(), it.to_string())).collect();
    assert_eq!(found, expected);
}

fn sites<'a>(cases: &[(&'a str, &str)]) -> Vec<&'a str> {
    cases.iter().map(|(site, _)| *site).collect()
}
