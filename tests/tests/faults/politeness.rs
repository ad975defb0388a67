//! Politeness when many sites share an address or a host.

use std::collections::HashMap;
use std::time::Duration;

use wmrw_tests::{Host, Product, Reply, Request, Web};

use crate::{BRIEF_ROBOTS, BRIEF_VISIT, assert_none_blamed, brief, names, sized};

/// The most hosts that were between their first request and their last at one moment.
fn most_at_once(requests: &[Request]) -> usize {
    let mut spans = HashMap::new();
    for request in requests {
        spans.entry(&request.host).or_insert((request.at, request.at)).1 = request.at;
    }
    let open_at = |time| spans.values().filter(|span| (span.0..=span.1).contains(&time)).count();
    spans.values().map(|span| open_at(span.0)).max().unwrap_or(0)
}

#[test]
fn the_cap_holds_when_all_domains_share_one_address() {
    let names = names(sized(100, 1_000));
    let hosts = names.iter().map(|name| brief(name).latency(Duration::from_millis(30)));
    let (web, product) = (Web::start(hosts), Product::new());
    product.fetch(&web, &names).flag("--sites-per-address", "32").ok();
    let most = most_at_once(&web.all_requests());
    assert!((2..=32).contains(&most), "{most} sites at once");
    assert_none_blamed(&product.build(), &names);
}

#[test]
#[cfg(target_os = "linux")]
fn sites_that_wait_for_their_address_hold_no_slot() {
    use wmrw_tests::{Address, Gate};
    let (names, gate) = (names(20), Gate::closed());
    let (elsewhere, crowded) = names.split_last().unwrap();
    let web = Web::start(crowded.iter().map(|name| crate::held(name, &gate)));
    web.put(brief(elsewhere).at([Address::Numbered(1)]));
    let product = Product::new();
    let run = product.fetch(&web, &names).flag("--concurrency", "3");
    let mut running = run.flag("--sites-per-address", "2").spawn();
    running.until("the last site is done", |_| web.requests(elsewhere).len() == BRIEF_VISIT);
    assert_eq!(web.request_count(), 2 + BRIEF_VISIT);
    gate.open();
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &names);
}

#[test]
fn the_gap_holds_at_a_host_that_several_domains_redirect_to() {
    let mut names = names(5);
    let web = Web::start(names.iter().map(|name| Host::redirecting(name, "https://hub.test")));
    web.put(brief("hub.test"));
    names.push("hub.test".to_owned());
    Product::new().fetch(&web, &names).flag("--gap", "100ms").ok();
    let requests = web.requests("hub.test");
    assert_eq!(requests.len(), 5 * 2 + BRIEF_VISIT);
    for pair in requests.windows(2) {
        assert!(pair[1].at - pair[0].at >= Duration::from_millis(100), "{pair:#?}");
    }
}

#[test]
fn a_sudden_rise_in_refusals_is_a_warning_and_a_steady_share_is_not() {
    let warns = |refuses: fn(usize) -> bool| {
        let names = names(80);
        let hosts = names.iter().enumerate().map(|(n, name)| match refuses(n) {
            true => Host::new(name).fallback(Reply::status(403)),
            false => Host::new(name).robots(BRIEF_ROBOTS),
        });
        let (web, product) = (Web::start(hosts), Product::new());
        let outcome = product.fetch(&web, &names).flag("--concurrency", "4").ok();
        outcome.stderr.contains("refusals have risen")
    };
    assert!(warns(|n| n >= 45));
    assert!(!warns(|n| n % 5 == 0));
}

#[test]
fn sites_that_ask_us_to_wait_hold_neither_a_seat_nor_their_address() {
    let names = names(8);
    let (slow, quick) = names.split_at(4);
    let waiting = |name| Host::new(name).robots(format!("{BRIEF_ROBOTS}Crawl-delay: 60\n"));
    let web = Web::start(slow.iter().map(waiting).chain(quick.iter().map(brief)));
    let product = Product::new();
    let run =
        product.fetch(&web, &names).flag("--concurrency", "2").flag("--sites-per-address", "2");
    run.spawn().until("the quick sites are done", |_| web.requests(&names[7]).len() == BRIEF_VISIT);
    assert!(slow.iter().all(|name| (1..=2).contains(&web.requests(name).len())));
}

#[test]
fn a_site_that_waits_gets_its_address_back_though_no_new_site_may_start() {
    let names = names(6);
    let waiting = |name| Host::new(name).robots(format!("{BRIEF_ROBOTS}Crawl-delay: 0.7\n"));
    let (web, product) = (Web::start(names.iter().map(waiting)), Product::new());
    product.fetch(&web, &names).flag("--profile", "scan").flag("--sites-per-address", "1").ok();
    crate::status(&product).expect(wmrw_tests::json!({"done": 6}));
}
