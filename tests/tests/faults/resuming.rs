//! What becomes of a visit that was cut off.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use wmrw_tests::{Call, Gate, Host, Product, Reply, Web, json};

use crate::status;

const SITE: &str = "a.test";

/// A site whose llms.txt is answered only once `gate` is open.
fn site(gate: &Gate) -> Host {
    Host::site(SITE).route("/llms.txt", Reply::text("# Shop\n").held(gate))
}

/// Kills `run` while it waits for llms.txt, and returns the requests so far.
fn cut_off(run: &Call, web: &Web) -> usize {
    let mut running = run.spawn();
    running.until("llms.txt is in flight", |_| web.paths(SITE).contains(&"/llms.txt".to_owned()));
    running.kill();
    web.request_count()
}

/// With this salt, llms.txt comes in the middle of the plan.
fn study(product: &Product, web: &Web) -> Call {
    product.fetch(web, [SITE]).flag("--salt", "resume")
}

fn spool(product: &Product) -> PathBuf {
    product.data().join("spool/a.test.hops")
}

#[test]
fn a_visit_goes_on_at_its_next_probe_and_has_the_record_of_an_unbroken_one() {
    let (gate, product, unbroken) = (Gate::closed(), Product::new(), Product::new());
    let web = Web::start([site(&gate)]);
    let sent = cut_off(&study(&product, &web), &web);
    assert!((4..24).contains(&sent), "{sent}");
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(product.data().join("spool")), mode(spool(&product))], [0o700, 0o600]);
    gate.open();
    product.run(&web).ok();
    assert_eq!(web.request_count(), 25 + 1);
    assert_eq!(web.paths(SITE)[sent], "/llms.txt");

    study(&unbroken, &web).ok();
    let [record, expected] = [product, unbroken].map(|it| it.build_and_validate()[SITE].clone());
    for path in ["counts", "plan", "requests.*.seq", "requests.*.body", "requests.*.validation"] {
        assert_eq!(record.at(path), expected.at(path), "{path}");
    }
}

#[test]
fn after_a_day_robots_txt_is_read_again_and_obeyed() {
    let (gate, product) = (Gate::closed(), Product::new());
    let web = Web::start([site(&gate)]);
    let sent = cut_off(&study(&product, &web), &web);
    let mut bytes = fs::read(spool(&product)).unwrap();
    let mark = br#""startedAt":""#;
    for at in 0..bytes.len() - mark.len() {
        if bytes[at..].starts_with(mark) {
            bytes[at + mark.len()..][..4].copy_from_slice(b"2021");
        }
    }
    fs::write(spool(&product), bytes).unwrap();
    web.put(Host::site(SITE).robots("User-agent: *\nDisallow: /\n"));
    product.run(&web).ok();
    assert_eq!(web.paths(SITE)[sent..], ["/robots.txt"]);
    product.build_and_validate()[SITE].expect(json!({
        "llms-txt.notFetchedReason": "disallowed",
        "robots-txt.robots.star.rootAllowed": true,
    }));
}

#[test]
fn an_opt_out_clears_the_spool_in_a_run_and_in_a_purge() {
    for by_purge in [false, true] {
        let (web, product) = (Web::start([site(&Gate::closed())]), Product::new());
        let sent = cut_off(&study(&product, &web), &web);
        product.write("data/opt-out.txt", SITE);
        match by_purge {
            true => product.fetcher(&["purge", "--opted-out"]).ok().prints("1 unfinished visit"),
            false => product.run(&web).ok(),
        };
        assert!(!product.data().join("spool").exists());
        assert_eq!(web.request_count(), sent);
    }
}

#[test]
fn a_spool_whose_visit_is_in_the_archive_is_not_taken_up() {
    let (gate, product) = (Gate::closed(), Product::new());
    let web = Web::start([site(&gate)]);
    cut_off(&study(&product, &web), &web);
    let left_by_a_crash = fs::read(spool(&product)).unwrap();
    gate.open();
    product.run(&web).ok();
    product.write("data/spool/a.test.hops", left_by_a_crash);
    product.run(&web).ok();
    assert_eq!(web.request_count(), 25 + 1);
    assert!(!spool(&product).exists());
}

#[test]
fn a_merged_directory_goes_on_with_a_shards_visit() {
    let (gate, product) = (Gate::closed(), Product::new());
    let (web, shard) = (Web::start([site(&gate)]), product.path("shard"));
    cut_off(&study(&product, &web).flag("--data-dir", &shard).flag("--shard", "0/1"), &web);
    product.fetcher(&["merge"]).arg(shard).ok();
    status(&product).expect(json!({"interrupted": 1}));
    gate.open();
    product.run(&web).ok();
    assert_eq!(web.request_count(), 25 + 1);
}

#[test]
fn a_ledger_finishes_the_cut_visit_and_then_makes_this_runs() {
    let (gate, product) = (Gate::closed(), Product::new());
    let web = Web::start([site(&gate)]);
    let pass = product.fetch(&web, [SITE]).flag("--profile", "ledger");
    cut_off(&pass, &web);
    gate.open();
    pass.ok();
    assert_eq!(
        web.paths(SITE),
        ["/robots.txt", "/llms.txt", "/llms.txt", "/robots.txt", "/llms.txt"]
    );
    product.analyzer(&["archive", "check"]).ok().prints("sound: 2 visits");
}

#[test]
fn a_ledger_makes_no_second_visit_to_a_site_that_has_just_asked_it_to_wait() {
    let (web, product) = (Web::start([site(&Gate::closed())]), Product::new());
    let pass = product.fetch(&web, [SITE]).flag("--profile", "ledger");
    cut_off(&pass, &web);
    web.put(Host::new(SITE).fallback(Reply::status(429).header("Retry-After", "3600")));
    pass.ok();
    assert_eq!(web.paths(SITE), ["/robots.txt", "/llms.txt", "/llms.txt"]);
}

#[test]
fn a_ledgers_second_visit_waits_out_the_crawl_delay() {
    let (gate, product) = (Gate::closed(), Product::new());
    let web = Web::start([site(&gate).robots("User-agent: *\nCrawl-delay: 0.4\n")]);
    let pass = product.fetch(&web, [SITE]).flag("--profile", "ledger");
    cut_off(&pass, &web);
    gate.open();
    pass.ok();
    let requests = web.requests(SITE);
    assert_eq!(requests.len(), 5);
    assert!(requests[3].at - requests[2].at >= std::time::Duration::from_millis(400));
}
