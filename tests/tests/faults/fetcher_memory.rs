//! Whatever the sites answer, the fetcher keeps to its memory and loses nothing.
//!
//! The long form has the default limit and a cap at 1 GB. The short one has a lower limit.

use std::fs;
use std::time::{Duration, Instant};

use wmrw_tests::web::Coding;
use wmrw_tests::{Gate, Host, Product, Reply, Web, noise};

use crate::{BRIEF_ROBOTS, BRIEF_VISIT, is_long, names, sized};

/// A site that waits gives up its seat, so the visits pile up however few the run takes at once.
fn robots() -> String {
    format!("{BRIEF_ROBOTS}Crawl-delay: {}\n", delay())
}

fn delay() -> usize {
    sized(2, 20)
}

/// Runs under the limit, and opens `gate` once no more requests arrive. Every site must get a
/// visit without a failure. Returns the requests that were repeated.
#[track_caller]
fn repeats(case: &str, web: &Web, names: &[String], requests: usize, gate: &Gate) -> usize {
    let (product, megabytes) = (Product::new(), sized(200, 1000));
    let run = product.fetch(web, names).flag("--gap", "100ms").flag("--timeout", "120s");
    let run = match is_long() {
        true => run.ulimit(&format!("-d {}", 1_000_000_000 / 1024)),
        false => run.flag("--max-memory", megabytes.to_string()),
    };
    let (mut running, mut peak, mut last) = (run.spawn(), 0, (0, Instant::now()));
    while running.is_running() {
        peak = peak.max(peak_megabytes(running.id()));
        if web.request_count() != last.0 {
            last = (web.request_count(), Instant::now());
        } else if last.0 > 0 && last.1.elapsed() > Duration::from_secs(delay() as u64 + 2) {
            gate.open();
        }
        assert!(last.1.elapsed() < Duration::from_secs(150), "the run has stalled");
        std::thread::sleep(Duration::from_millis(10));
    }
    running.wait().exited(0);
    let repeated = web.request_count() - names.len() * requests;
    println!("{case}: {} sites, {peak} MB, {repeated} requests repeated", names.len());
    assert!(peak < megabytes, "{peak} MB");
    let index = wmrw_shared::store::archive::Index::open(
        &wmrw_shared::store::data_dir::DataDir::new(product.data()),
    )
    .unwrap();
    let mut visits = 0;
    let check = |entry| {
        let visit = index.read(&entry).unwrap().visit;
        let hops = visit.all_requests().filter_map(|it| it.fetch()).flat_map(|it| &it.hops);
        assert_eq!(hops.filter(|hop| hop.error.is_none()).count(), requests, "{visit:?}");
        visits += 1;
    };
    assert_eq!(index.for_each(check).unwrap(), []);
    assert_eq!(visits, names.len());
    repeated
}

/// 0 where the system has no such file.
fn peak_megabytes(process: u32) -> usize {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kb = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    kb.map_or(0, |kb| kb.trim().parse::<usize>().unwrap() * 1024 / 1_000_000)
}

fn with_rules(case: &str, rule: &str, sites: usize) {
    let robots = robots() + &rule.repeat(999_000 / rule.len());
    let (robots, gate) = (Reply::text(robots).encoded(Coding::Gzip), Gate::closed());
    let host = |name| {
        let host = Host::new(name).route("/robots.txt", robots.clone());
        host.fallback(Reply::status(404).held(&gate))
    };
    let names = names(sites);
    let repeated = repeats(case, &Web::start(names.iter().map(host)), &names, BRIEF_VISIT, &gate);
    // Under the low limit, parsing one file can fill the margin, which voids what is in flight.
    assert!(repeated <= sized(sites, 0));
}

#[test]
fn robots_files_of_110_000_rules() {
    with_rules("110,000 rules", "Allow:/z\n", sized(4, 100));
}

#[test]
fn robots_files_whose_rules_triple_when_they_are_escaped() {
    with_rules("escaped rules", &format!("Allow:/{}\n", "ü".repeat(4000)), sized(50, 300));
}

/// Each site's third answer stops short of its end until all have come that far.
fn with_hanging(case: &str, start: Vec<u8>, end: &'static [u8], sites: usize) {
    let (names, gate) = (names(sites), Gate::closed());
    let reply = Reply::raw(start).then_held(end, &gate);
    let hosts =
        names.iter().map(|name| Host::new(name).robots(robots()).route("/llms.txt", reply.clone()));
    assert!(repeats(case, &Web::start(hosts), &names, BRIEF_VISIT, &gate) <= 2 * sites);
}

#[test]
fn bodies_at_the_cap_that_are_all_in_flight_at_once() {
    let head = b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n";
    with_hanging("bodies", [&head[..], &noise(999_999, 1)].concat(), b".", sized(200, 2000));
}

#[test]
fn huge_headers_that_are_all_in_flight_at_once() {
    let filler = format!("X-Filler: {}\r\n", "x".repeat(1000)).repeat(380);
    let start = format!("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n{filler}");
    with_hanging("headers", start.into(), b"\r\n", sized(400, 2000));
}
