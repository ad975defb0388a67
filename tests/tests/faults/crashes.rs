//! Kills, torn journals, a second fetcher, and a defect on one site.

use std::fs;
use std::time::{Duration, Instant};

use wmrw_tests::{Gate, Product, Web, json};

use crate::{BRIEF_VISIT, assert_each_whole, brief, held, names, sized, status, statuses};

#[test]
fn after_kills_at_seeded_moments_every_site_has_a_whole_record() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut kills = 0;
    // In collections of 20 kills at most, so that early and late moments both come up often.
    while kills < sized(8, 200) {
        let names = names(sized(60, 120));
        let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
        let run = product.fetch(&web, &names).flag("--concurrency", "4").flag("--gap", "3ms");
        let kills_before = kills;
        let mut start_up = Duration::from_millis(100);
        for _ in 0..sized(8, 20) {
            let (started, before) = (Instant::now(), web.request_count());
            let mut running =
                run.clone().flag("--compress", ["zstd", "gzip"][random.usize(..2)]).spawn();
            if random.u32(..4) == 0 {
                // While it recovers from the last kill.
                std::thread::sleep(start_up.mul_f64(random.f64()));
            } else {
                let mut until = |requests: usize| {
                    wmrw_tests::wait_until("the run is under way", || {
                        web.request_count() > before + requests || !running.is_running()
                    });
                };
                until(0);
                start_up = started.elapsed();
                until(random.usize(..30));
                std::thread::sleep(Duration::from_micros(random.u64(..5_000)));
            }
            let outcome = running.kill();
            assert!(matches!(outcome.code, None | Some(0)), "{outcome:?}");
            kills += usize::from(outcome.code.is_none());
        }
        run.ok();
        let repeats = assert_each_whole(&product, &web, &names);
        assert!(repeats <= 4 * (kills - kills_before), "only those in flight: {repeats}");
    }
}

#[test]
fn pitfall_28_fifty_sites_in_flight_are_listed_and_go_on() {
    let (names, gate) = (names(70), Gate::closed());
    let web = Web::start(names.iter().map(brief));
    names[10..60].iter().for_each(|name| web.put(held(name, &gate)));
    let product = Product::new();
    let run = product.fetch(&web, &names).flag("--concurrency", "50");
    let mut running = run.spawn();
    running.until("ten sites are done and fifty in flight", |_| {
        web.request_count() == 10 * BRIEF_VISIT + 50 && status(&product).at("done") == 10
    });
    running.kill();
    gate.open();
    status(&product).expect(json!({"running": false, "done": 10, "interrupted": 50, "left": 10}));

    run.ok();
    assert_eq!(assert_each_whole(&product, &web, &names), 50);
    assert_eq!(product.manifest().texts("sessions.1.interruptedDomains"), names[10..60]);
    product.manifest().expect(json!({
        "sessions.*.outcome": ["running", "completed"],
        "sessions.1.counts.alreadyDone": 10,
        "sessions.1.counts.interrupted": 50,
        "sessions.1.counts.collected": 60,
    }));
}

#[test]
fn a_journal_cut_at_any_byte_keeps_the_whole_lines_before_the_cut() {
    let (names, gate) = (names(3), Gate::closed());
    let web = Web::start(names.iter().map(|name| held(name, &gate)));
    let product = Product::new();
    let mut running = product.fetch(&web, &names).spawn();
    running.until("all are in flight", |_| web.request_count() == 3);
    running.kill();
    gate.open();
    let path = product.data().join("journal.jsonl");
    let (journal, started) = (fs::read(&path).unwrap(), product.journal());

    let cut_at = |length: usize| {
        fs::write(&path, &journal[..length]).unwrap();
        journal[..length].iter().filter(|&&byte| byte == b'\n').count()
    };
    // The short form takes every byte of one line, for a fraction of the processes.
    for length in sized(journal.len() / 3, 0)..=sized(2 * journal.len() / 3, journal.len()) {
        let whole_lines = cut_at(length);
        status(&product).expect(json!({"interrupted": whole_lines, "left": 3 - whole_lines}));
    }

    // A resume writes on after the last whole line, not after the torn one.
    cut_at(journal.len() / 2);
    product.run(&web).ok();
    assert_eq!(product.manifest().texts("sessions.1.interruptedDomains"), started[..1]);
    assert_eq!(product.journal().len(), fs::read_to_string(&path).unwrap().lines().count());
    assert_eq!(product.build().len(), 3);
}

#[test]
fn a_second_fetcher_is_refused_while_status_and_build_work() {
    let (names, gate) = (names(4), Gate::closed());
    let web = Web::start([brief(&names[0]), brief(&names[2]), brief(&names[3])]);
    web.put(held(&names[1], &gate));
    let product = Product::new();
    let run = product.fetch(&web, &names).flag("--concurrency", "1");
    let mut first = run.spawn();
    first.until("one site is done and one in flight", |_| {
        !web.requests(&names[1]).is_empty() && status(&product).at("done") == 1
    });

    run.exits(2).says("another fetcher");
    status(&product).expect(json!({"running": true, "inFlight": 1, "interrupted": 0, "left": 2}));
    assert!(product.fetcher(&["status"]).ok().stdout.contains("in flight"));
    assert_eq!(product.build().domains(), names[..1]);

    gate.open();
    first.wait().exited(0);
    assert_eq!(assert_each_whole(&product, &web, &names), 0);
    product.manifest().expect(json!({"sessions.#": 1}));
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_the_fetcher_costs_its_site_only() {
    let names = names(3);
    let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
    let run = product.fetch(&web, &names);
    run.clone().env("WMRW_PANIC_ON", &names[1]).ok();
    let records = product.build_and_validate();
    assert!(records[&names[1]].text("error").contains("injected"));
    assert_eq!(statuses(&records), ["collected", "collector-error", "collected"]);

    run.ok();
    assert!(web.requests(&names[1]).is_empty(), "the site is not tried again");
    product.manifest().expect(json!({"sessions.*.counts.failed": [1, 0]}));
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_the_analyzer_costs_its_site_only() {
    let names = names(3);
    let (web, product) = (Web::start(names.iter().map(brief)), Product::new());
    product.fetch(&web, &names).ok();
    product.analyzer(&["build"]).env("WMRW_PANIC_ON", &names[1]).exits(1).says(&names[1]);
    let records = product.validated_records();
    assert_eq!(statuses(&records), ["collected", "collector-error", "collected"]);
}
