//! A narrow link or a slow resolver slows the run, and changes no record.

use std::time::{Duration, Instant};

use wmrw_tests::{Dns, Host, Product, Reply, Resolver, Web, json, noise};

use crate::{assert_none_blamed, brief, is_long, names, sized, status};

#[test]
fn a_narrow_link_blames_no_site() {
    // The long form is 2,000 whole visits with the default gap and time-out, behind 20 Mbit/s.
    let (names, bits_per_second) = (names(sized(60, 2_000)), sized(8, 20) as u64 * 1_000_000);
    let (home, missing) = (noise(sized(60_000, 100_000), 1), noise(3_000, 2));
    let (home, missing) = (Reply::html(home), Reply::html(missing).with_status(404));
    let site = |name| Host::site(name).route("/", home.clone()).fallback(missing.clone());
    let (web, product) = (Web::unlogged(names.iter().map(site)), Product::new());
    web.narrow_the_link(bits_per_second);
    let run = product.fetch(&web, &names);
    let run = if is_long() { run.without("--gap") } else { run.flag("--timeout", "1500ms") };
    let (started, mut running) = (Instant::now(), run.spawn());
    while running.is_running() {
        std::thread::sleep(Duration::from_millis(100));
    }
    let took = started.elapsed();
    running.wait().exited(0);

    let records = product.build();
    assert_eq!(records.domains(), names);
    for record in records.iter() {
        record.expect(json!({
            "origin.candidates.*.outcome": ["connected"],
            "counts": {"urlsRequested": 25, "wireRequests": 25, "rateLimitEpisodes": 0},
        }));
    }
    let repeats = web.request_count() - 25 * names.len();
    println!("The link was in use for {:.0?} of {took:.0?}; {repeats} repeats.", web.link_time());
}

#[test]
fn a_resolver_with_a_limit_blames_no_site_however_it_turns_questions_away() {
    let names = names(sized(70, 400));
    std::thread::scope(|scope| {
        for excess in [Dns::ServFail, Dns::Refused, Dns::Silent, Dns::NoSuchName] {
            let names = &names;
            scope.spawn(move || {
                let twins = names.iter().map(|name| format!("www.{name}"));
                let web = Web::start(names.iter().cloned().chain(twins).map(brief));
                web.set_resolver(Resolver::Busy { per_second: 20.0, excess });
                web.set_dns_latency(Duration::from_millis(40));
                let product = Product::new();
                let run = product.fetch(&web, names);
                let run = if is_long() { run.without("--gap") } else { run };
                // A false denial is only found out if a second look meets one too.
                let sign_of_excess = match excess {
                    Dns::NoSuchName => "ENOTFOUND",
                    _ => "the resolver is overloaded",
                };
                run.arg("-v").ok().says(sign_of_excess);
                assert_none_blamed(&product.build(), names);
            });
        }
    });
}

#[test]
fn an_answer_that_takes_most_of_the_time_out_is_accepted() {
    let (names, product) = (names(3), Product::new());
    let web = Web::start(names.iter().map(brief));
    web.set_dns_latency(Duration::from_secs(4));
    product.fetch(&web, &names).flag("--timeout", "6s").ok();
    assert_none_blamed(&product.build(), &names);
}

#[test]
fn status_and_the_log_say_what_limits_the_run() {
    let (names, gate) = (names(3), wmrw_tests::Gate::closed());
    let (web, product) = (Web::start(names.iter().map(|n| crate::held(n, &gate))), Product::new());
    let run = product.fetch(&web, &names).flag("--concurrency", "1");
    let mut running = run.env("RUST_LOG", "wmrw_fetcher=debug").spawn();
    running.until("status knows", |_| {
        product.data().join("run-manifest.json").exists()
            && status(&product).at("bottleneck") == "concurrency"
    });
    product.fetcher(&["status"]).ok().prints("limited by --concurrency");
    gate.open();
    running.wait().exited(0).says("https://site-2.test/llms.txt");
    status(&product).expect(json!({"bottleneck": null}));
    assert!(!product.analyzer(&["build"]).ok().stderr.contains("INFO"));
    product.analyzer(&["build", "-v"]).ok().says("INFO");
}
