//! Faults injected into the real binaries: crashes, outages, limits and hostile sites.
//!
//! `make faults` sets `WMRW_LONG`, for the long form of the tests that have one.

mod analyzer_memory;
mod crashes;
mod false_networks;
mod fetcher_memory;
mod hostile;
mod limits;
mod narrow_networks;
mod opt_outs;
mod outages;
mod politeness;
mod resuming;
mod signals;

use wmrw_tests::{Gate, Host, Product, Record, Records, Reply, Web};

/// A robots.txt under which a visit is [`BRIEF_VISIT`] requests.
const BRIEF_ROBOTS: &str = "User-agent: *\nDisallow: /\nAllow: /llms\n";
const BRIEF_VISIT: usize = 4;

/// The size for `make test`, or the one for `make faults`.
fn sized(short: usize, long: usize) -> usize {
    if is_long() { long } else { short }
}

fn is_long() -> bool {
    std::env::var_os("WMRW_LONG").is_some()
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("site-{n}.test")).collect()
}

fn brief(name: impl Into<String>) -> Host {
    Host::new(name).robots(BRIEF_ROBOTS)
}

/// A brief site that answers nothing until `gate` is open.
fn held(name: impl Into<String>, gate: &Gate) -> Host {
    Host::new(name).route("/robots.txt", Reply::text(BRIEF_ROBOTS).held(gate))
}

fn status(product: &Product) -> Record {
    product.fetcher(&["status", "--json"]).ok().json()
}

fn statuses(records: &Records) -> Vec<String> {
    records.iter().map(|record| record.text("status")).collect()
}

/// Asserts one record for each of `names`, with no trace of a failure.
#[track_caller]
fn assert_none_blamed(records: &Records, names: &[String]) {
    assert_eq!(records.domains(), names);
    for record in records.iter() {
        record.expect(wmrw_tests::json!({
            "origin.candidates.*.outcome": ["connected"],
            "stop": null,
            "requests.*.error": [null, null, null, null],
        }));
    }
}

/// Asserts that each of `names` has a whole record in one visit. Returns how many requests were
/// repeated.
#[track_caller]
fn assert_each_whole(product: &Product, web: &Web, names: &[String]) -> usize {
    let checked = product.analyzer(&["archive", "check"]).ok();
    checked.prints(&format!("sound: {} visit", names.len()));
    assert_none_blamed(&product.build_and_validate(), names);
    assert!(!product.data().join("spool").exists());
    web.request_count() - names.len() * BRIEF_VISIT
}
