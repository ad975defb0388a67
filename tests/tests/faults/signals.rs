//! SIGINT, SIGTERM and SIGHUP let the sites in flight finish; a second signal does not.

use rustix::process::Signal;
use wmrw_tests::{Gate, Product, Resolver, Running, Web, json};

use crate::{assert_each_whole, assert_none_blamed, brief, held, names};

/// Ten sites, of which three are in flight and the run has been told to stop.
fn stopping(signal: Signal, gate: &Gate) -> (Web, Product, Running) {
    let web = Web::start(names(10).iter().map(|name| held(name, gate)));
    let product = Product::new();
    let mut running = product.fetch(&web, names(10)).flag("--concurrency", "3").spawn();
    running.until("three sites are in flight", |_| web.request_count() == 3);
    running.signal(signal);
    running.until_it_says("stopping");
    (web, product, running)
}

#[test]
fn a_signal_drains_the_run() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let gate = Gate::closed();
        let (web, product, running) = stopping(signal, &gate);
        gate.open();
        running.wait().exited(0);
        assert_none_blamed(&product.build_and_validate(), &names(3));
        product.manifest().expect(json!({
            "sessions.0.outcome": "stopped-early",
            "sessions.0.remaining": 7,
            "sessions.0.interruptedDomains": [],
            "archiveFiles.#": 1,
        }));

        product.run(&web).ok();
        assert_eq!(assert_each_whole(&product, &web, &names(10)), 0);
    }
}

#[test]
fn a_second_signal_stops_at_once_and_lists_the_sites_in_flight() {
    let gate = Gate::closed();
    let (web, product, mut running) = stopping(Signal::INT, &gate);
    running.signal(Signal::INT);
    running.wait().exited(130);
    assert_eq!(product.manifest().texts("sessions.0.interruptedDomains"), names(3));

    gate.open();
    product.run(&web).ok();
    assert_eq!(assert_each_whole(&product, &web, &names(10)), 3);
}

#[test]
fn a_signal_ends_a_paused_run_without_blaming_a_site() {
    let names = names(5);
    let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
    web.set_resolver(Resolver::ServFail);
    let run = product.fetch(&web, &names);
    let mut running = run.spawn();
    running.until_it_says("paused");
    running.signal(Signal::TERM);
    running.wait().exited(0);

    web.set_resolver(Resolver::Answering);
    run.ok();
    assert_none_blamed(&product.build(), &names);
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let (names, gate) = (names(3), Gate::closed());
    let (web, product) = (Web::start(names.iter().map(|name| held(name, &gate))), Product::new());
    let mut running =
        product.fetch(&web, &names).flag("--concurrency", "1").under(["nohup"]).spawn();
    running.until("a site is in flight", |_| web.request_count() == 1);
    running.signal(Signal::HUP);
    gate.open();
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &names);
}

#[test]
fn a_signal_does_not_wait_out_a_long_crawl_delay() {
    let host = wmrw_tests::Host::new("a.test").robots("User-agent: *\nCrawl-delay: 60\n");
    let (web, product) = (Web::start([host]), Product::new());
    let mut running = product.fetch(&web, ["a.test"]).arg("--fail-if-stopped").spawn();
    running
        .until("its rules are read", |_| web.requests("a.test").iter().any(|it| !it.is_browser()));
    running.signal(Signal::TERM);
    running.wait().exited(75).says("the next run goes on");
    assert!(web.request_count() <= 2);
    assert_eq!(product.manifest().texts("sessions.0.interruptedDomains"), ["a.test"]);
}
