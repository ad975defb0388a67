//! Runs as a whole: the plan, the manifest, `--dry-run`, `--limit` and resuming.

use std::collections::BTreeSet;
use std::fs;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::harness::bin_dir;
use wmrw_tests::{Host, Product, Web, json};

use crate::scenario::{SITE, collect, visit_with};

const DOMAINS: [&str; 4] = [SITE, "b.test", "c.test", "d.test"];

fn web() -> Web {
    Web::start(DOMAINS.map(Host::site))
}

#[test]
fn requests_follow_a_plan_drawn_from_the_salt_and_the_domain() {
    let [first, second] = [(); 2].map(|()| collect(&DOMAINS, web(), |call| call));
    let (mut plans, mut controls) = (BTreeSet::new(), BTreeSet::new());
    for record in first.records.iter() {
        let (domain, plan) = (record.text("domain"), record.texts("plan"));
        assert_eq!(record.texts("robotsOrder"), plan[..2]);
        let requests = first.web.requests(&domain);
        assert_eq!(requests.len(), 25);
        for ((id, request), seq) in plan.iter().zip(requests).zip(1..) {
            record.expect(json!({
                format!("{id}.seq"): seq,
                format!("{id}.url"): format!("https://{domain}{}", request.path),
                format!("{id}.ua"): if request.is_browser() { "browser" } else { "research" },
            }));
        }
        assert_eq!(first.web.paths(&domain), second.web.paths(&domain));
        let control = record.text("control-root.url");
        let name = control.rsplit('/').next().unwrap().strip_suffix(".txt").unwrap();
        assert!(name.len() >= 16 && name.contains(|c: char| c.is_ascii_digit()));
        controls.insert(name.to_owned());
        plans.insert(plan);
    }
    assert_eq!((plans.len(), controls.len()), (4, 4));
}

#[test]
fn each_collection_has_its_own_salt() {
    let web = web();
    let salts = [(); 2].map(|()| {
        let product = Product::new();
        product.fetch(&web, [SITE]).ok();
        product.manifest().text("orderSalt")
    });
    assert_ne!(salts[0], salts[1]);
}

#[test]
fn the_manifest_says_what_ran_and_what_it_left() {
    let scenario = collect(&DOMAINS, web(), |c| c.flag("--vantage-note", "A lab in Ghent"));
    let (product, data) = (&scenario.product, scenario.product.data());
    let hash_of = |path| sha256_hex(&fs::read(path).unwrap());
    let archive = product.archive_files().pop().unwrap();
    product.manifest().expect(json!({
        "sessions.*.outcome": ["completed"],
        "sessions.0.vantageNote": "A lab in Ghent",
        "sessions.0.sample.selected": 4,
        "sessions.0.sample.sha256": hash_of(data.join("sample.csv")),
        "sessions.0.codeSha256.fetcher": hash_of(bin_dir().join("fetcher")),
        "sessions.0.counts.collected": 4,
        "sessions.0.remaining": 0,
        "sessions.0.interruptedDomains": [],
        "sessions.0.pauses": [],
        "archiveFiles.*.bytes": [archive.metadata().unwrap().len()],
        "archiveFiles.*.sha256": [hash_of(archive)],
    }));
    let mut journal = product.journal();
    journal.sort();
    assert_eq!(journal, DOMAINS);
}

#[test]
fn the_defaults_are_the_study_s_limits() {
    let (web, product) = (Web::start([]), Product::new());
    product.fetch(&web, ["-invalid-.test"]).without("--gap").ok();
    product.manifest().expect(json!({
        "profile": "study",
        "sessions.0.options.gapMs": 1000,
        "sessions.0.options.timeoutMs": 15_000,
        "sessions.0.options.sitesPerAddress": 32,
        "sessions.0.options.token": "WhoMayReadTheWeb-Research",
        "sessions.0.options.compress": "zstd",
    }));
}

#[test]
fn no_option_raises_the_study_s_limit_on_sites_at_once() {
    let (web, product) = (web(), Product::new());
    product.fetch(&web, [SITE]).flag("--concurrency", "5000").ok().says("at most 2000");
    assert!(product.manifest().number("sessions.0.options.concurrency") <= 2000);
}

#[test]
fn excluded_and_invalid_domains_get_bare_records_and_count_as_done() {
    let files = Product::new();
    let opt_outs = files.write("opt-out.txt", "https://WWW.b.test/about\n");
    let domains = ["b.test", "shop.b.test", "broken-.test", "ab.test"];
    let web = Web::start(["b.test", "shop.b.test", "ab.test"].map(Host::site));
    let scenario = visit_with(&domains, web, |call| call.flag("--opt-out", opt_outs));
    let statuses: Vec<_> = scenario.records.iter().map(|r| r.text("status")).collect();
    assert_eq!(statuses, ["excluded", "excluded", "invalid-domain", "collected"]);
    for domain in &domains[..3] {
        assert_eq!(scenario.records[domain].get("requests"), None);
        assert!(!scenario.web.heard_of(domain));
    }
    scenario.product.run(&scenario.web).ok();
    scenario.product.manifest().expect(json!({
        "sessions.*.counts.excluded": [2, 0],
        "sessions.*.counts.invalidDomain": [1, 0],
        "sessions.*.counts.alreadyDone": [0, 4],
    }));
}

#[test]
fn a_dry_run_contacts_nobody_and_writes_nothing() {
    let (web, product) = (web(), Product::new());
    let outcome = product.fetch(&web, DOMAINS).arg("--dry-run").ok();
    let listed: Vec<_> = outcome.stdout.lines().flat_map(|line| line.split('\t').next()).collect();
    assert_eq!(listed, DOMAINS);
    outcome.says("4 sites").says("disk");
    assert!(web.is_untouched());
    assert!(!product.data().exists());
}

#[test]
fn a_limit_takes_a_prefix_and_a_resume_takes_the_rest() {
    let (web, product) = (web(), Product::new());
    let shuffled = "domain,rank,stratum,sampleOrder\n\
                    d.test,9,S1,4\nb.test,2000,S2,2\nc.test,1,S1,3\na.test,7,S1,1\n";
    let first = product.run(&web).arg(product.write("list.csv", shuffled));
    first.flag("--limit", "2").ok();
    assert_eq!(product.build().domains(), DOMAINS[..2]);
    assert!(!web.heard_of("c.test") && !web.heard_of("d.test"));
    let salt = product.manifest().text("orderSalt");

    // The list defaults to the data directory's.
    product.run(&web).flag("--compress", "gzip").ok();
    let records = product.build_and_validate();
    assert_eq!(records.domains(), DOMAINS);
    records["b.test"].expect(json!({"rank": 2000, "stratum": "S2", "sampleOrder": 2}));
    assert_eq!(web.request_count(), 100);
    product.manifest().expect(json!({
        "sessions.*.config.orderSalt": [salt, salt],
        "sessions.*.sample.selected": [2, 4],
        "sessions.*.counts.alreadyDone": [0, 2],
    }));
}

#[test]
fn a_resume_with_another_sample_or_profile_is_refused() {
    let (web, product) = (web(), Product::new());
    product.fetch(&web, [SITE, "b.test"]).ok();
    let changed = product.fetch(&web, [SITE, "c.test"]);
    changed.exits(2).says("b.test").says("c.test");
    product.run(&web).flag("--profile", "scan").exits(2).says("study");
    assert_eq!(web.request_count(), 50);
    assert_eq!(product.build().domains(), [SITE, "b.test"]);
    product.manifest().expect(json!({"sessions.#": 1}));
}

#[test]
fn a_subdomain_is_visited_as_listed_with_a_warning() {
    let (web, product) = (Web::start([Host::site("shop.a.test")]), Product::new());
    product.fetch(&web, ["shop.a.test"]).ok().says("subdomain").says("analyzer build");
    product.build()["shop.a.test"].expect(json!({"origin.chosen": "https://shop.a.test"}));
}
