//! Our own failures are never a site's result, and a site's own are never waited out.

use std::time::Duration;

use wmrw_tests::{Call, Dns, Gate, Host, Product, Reply, Resolver, Web, json};

use crate::{BRIEF_VISIT, assert_none_blamed, brief, held, names, status};

const SITES: usize = 24;
const AT_ONCE: usize = 6;

fn impatient(call: Call) -> Call {
    call.flag("--timeout", "2s")
}

/// Starts `outage` when half of the sites are done and the next are in flight, and ends it once
/// the run has paused for `reason`.
fn survives(reason: &str, outage: impl FnOnce(&Web)) {
    let (names, gate) = (names(SITES), Gate::closed());
    let (early, late) = names.split_at(SITES / 2);
    let web = Web::start(early.iter().map(brief).chain(late.iter().map(|n| held(n, &gate))));
    let product = Product::new();
    let run = product.fetch(&web, &names).flag("--concurrency", AT_ONCE.to_string());
    let mut running = impatient(run).spawn();
    running.until("the later sites are in flight", |_| {
        web.request_count() >= early.len() * BRIEF_VISIT + AT_ONCE
    });
    outage(&web);
    gate.open();

    running.until_it_says("paused");
    running.until("status shows the pause", |_| !status(&product).at("paused").is_null());
    web.set_resolver(Resolver::Answering);
    web.restore_network();
    running.wait().exited(0).says(reason).says("resumed");

    assert_none_blamed(&product.build_and_validate(), &names);
    assert!(product.manifest().at("sessions.0.pauses.0.endedAt").is_string());
}

fn cache_of_every_site(others: Dns) -> Resolver {
    Resolver::Cached { names: names(SITES).into_iter().collect(), others }
}

#[test]
fn a_silent_resolver_pauses_the_run() {
    survives("resolver", |web| web.set_resolver(Resolver::Silent));
}

#[test]
fn a_resolver_that_fails_every_name_pauses_the_run() {
    survives("resolver", |web| web.set_resolver(Resolver::ServFail));
}

#[test]
fn a_resolver_that_only_knows_the_names_it_has_seen_pauses_the_run() {
    survives("resolver", |web| {
        let names = web.lookups().into_iter().map(|lookup| lookup.name).collect();
        web.set_resolver(Resolver::Cached { names, others: Dns::ServFail });
    });
}

#[test]
fn a_lost_network_pauses_the_run() {
    survives("network", |web| {
        web.set_resolver(Resolver::Silent);
        web.cut_network();
    });
}

#[test]
fn a_lost_network_pauses_the_run_though_a_cache_answers_for_every_site() {
    survives("network", |web| {
        web.set_resolver(cache_of_every_site(Dns::ServFail));
        web.cut_network();
    });
}

#[test]
fn a_lost_network_pauses_the_run_though_the_resolver_is_well() {
    survives("network", Web::cut_network);
}

#[test]
fn an_outage_shorter_than_two_time_outs_blames_no_site() {
    let (names, gate) = (names(AT_ONCE), Gate::closed());
    let (web, product) = (Web::start(names.iter().map(|n| held(n, &gate))), Product::new());
    let mut running = impatient(product.fetch(&web, &names)).spawn();
    running.until("all are in flight", |_| web.request_count() == AT_ONCE);
    web.cut_network();
    gate.open();
    // Past the retries' second SYN, and short of their time-out.
    std::thread::sleep(Duration::from_millis(3_500));
    web.restore_network();
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &names);
}

#[test]
fn a_process_that_was_suspended_blames_no_site() {
    use rustix::process::Signal;
    let (names, gate) = (names(AT_ONCE), Gate::closed());
    let (web, product) = (Web::start(names.iter().map(|n| held(n, &gate))), Product::new());
    let mut running = impatient(product.fetch(&web, &names)).spawn();
    running.until("all are in flight", |_| web.request_count() == AT_ONCE);
    running.signal(Signal::STOP);
    std::thread::sleep(Duration::from_millis(2_500));
    running.signal(Signal::CONT);
    gate.open();
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &names);
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_of_sites_that_are_really_dead_finishes() {
    use wmrw_tests::Address;
    type Death = fn(Host) -> Host;
    let deaths: [(&str, Death); 6] = [
        ("dns-error", |host| host.at([])),
        ("dns-error", |host| host.dns(Dns::ServFail)),
        ("timeout", |host| host.dns(Dns::Silent)),
        ("connect-error", |host| host.at([Address::Refusing])),
        ("timeout", |host| host.at([Address::Silent])),
        ("connected", |host| host.fallback(Reply::stall())),
    ];
    let names = names(3 * deaths.len());
    let hosts = names.iter().zip(deaths.iter().cycle()).map(|(n, d)| d.1(Host::new(n)));
    let (web, product) = (Web::start(hosts), Product::new());
    product.fetch(&web, &names).flag("--timeout", "1s").ok();

    let records = product.build_and_validate();
    assert_eq!(records.domains(), names);
    for (record, (outcome, _)) in records.iter().zip(deaths.iter().cycle()) {
        let stop =
            if *outcome == "connected" { "robots-unreachable" } else { "origin-unreachable" };
        record.expect(json!({"origin.candidates.0.outcome": outcome, "stop": stop}));
    }
    product.manifest().expect(json!({"sessions.0.pauses": []}));
}

#[test]
fn a_network_that_is_gone_from_the_start_pauses_the_run_though_the_resolver_is_well() {
    let names = names(AT_ONCE);
    let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
    web.cut_network();
    let mut running = impatient(product.fetch(&web, &names)).spawn();
    running.until_it_says("paused");
    web.restore_network();
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &names);
}
