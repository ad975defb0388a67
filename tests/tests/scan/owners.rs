//! What a site's owner runs: `--site`, the printed scorecard, and a threshold for CI.

use std::fs;

use wmrw_tests::sites::scan::{challenge, ready};
use wmrw_tests::{Call, Host, Product, Reply, Request, Web, json};

use crate::{fetch, scan, snapshot};

fn run(product: &Product, web: &Web, profile: &str, sites: &[&str]) -> Call {
    let call = product.run(web).flag("--profile", profile);
    sites.iter().fold(call, |call, site| call.arg("--site").arg(site))
}

fn sample(product: &Product) -> String {
    fs::read_to_string(product.data().join("sample.csv")).unwrap()
}

#[test]
fn a_site_needs_no_list_in_any_profile() {
    for profile in ["study", "ledger", "scan"] {
        let (web, product) = (Web::start(["a.test", "b.test"].map(Host::site)), Product::new());
        let typed = ["https://me:secret@WWW.A.test/x?key=secret", " a.test. ", "b.test"];
        let call = run(&product, &web, profile, &typed);
        assert_eq!(
            call.clone().arg("--dry-run").ok().stdout,
            "a.test\t-\tvisit\nb.test\t-\tvisit\n"
        );
        assert!(!product.data().exists());
        call.ok().says("Archived 2 sites");
        call.ok();
        product.run(&web).flag("--profile", profile).ok();
        assert_eq!(sample(&product), "domain,rank,stratum,sampleOrder\na.test,,,1\nb.test,,,2\n");
        assert!(!product.manifest().0.to_string().contains("secret"));
        for wrong in ["a.test,b.test", "127.0.0.1", ""] {
            run(&product, &web, profile, &[wrong]).exits(2).says("give one domain");
        }
    }
}

#[test]
fn a_named_site_joins_the_list_or_the_directorys_sample() {
    let web = Web::start(["a.test", "b.test", "c.test", "d.test"].map(Host::site));
    let product = Product::new();
    let list = product.write("list.csv", "domain,rank,category,owner\na.test,7,Toys,Ann\n");
    run(&product, &web, "ledger", &["b.test", "a.test"]).arg(list).ok().says("Archived 2 sites");
    run(&product, &web, "ledger", &["c.test"]).ok().says("Archived 1 site ");
    run(&product, &web, "ledger", &["a.test"]).ok().says("Archived 1 site ");
    let rows = "a.test,7,,1,Toys,Ann\nb.test,,,2,,\nc.test,,,3,,\n";
    assert_eq!(sample(&product), format!("domain,rank,stratum,sampleOrder,category,owner\n{rows}"));
    run(&product, &web, "ledger", &["d.test"]).flag("--max-domains", "3").exits(2).says("bounded");
    assert!(!web.heard_of("d.test"));
}

#[test]
fn a_study_keeps_its_sample_and_a_user_their_file() {
    let (web, study) = (Web::start(["a.test", "b.test"].map(Host::site)), Product::new());
    run(&study, &web, "study", &["a.test"]).ok();
    run(&study, &web, "study", &["b.test"]).exits(2).says("1 domain added (b.test)");

    let drawn = Product::new();
    let list = drawn.write("s.csv", "domain,rank,stratum,sampleOrder\na.test,1,S1,1\n");
    run(&drawn, &web, "study", &["b.test"]).arg(list).exits(2).says("drawn by strata");

    let own = Product::new();
    own.write("data/sample.csv", "# Mine\na.test\n");
    run(&own, &web, "scan", &["b.test"]).exits(2).says("will not replace");
    assert!(!web.heard_of("b.test"));
}

#[test]
fn the_grade_and_three_fixes_are_printed() {
    let product = scan(&Web::start([Host::site("kite.test")]), &["kite.test"]);
    let (snapshot, text) = (snapshot(&product, "kite.test"), product.analyzer(&["scorecard"]).ok());
    let text = text.prints(&format!("grade D, {} of 100", snapshot.at("score"))).stdout;
    let advice = snapshot.texts("fixes.*.advice");
    assert_eq!(
        advice.iter().map(|it| text.contains(it)).take(4).collect::<Vec<_>>(),
        [true, true, true, false]
    );
    product.analyzer(&["scorecard", "--json"]).ok().json().expect(json!({
        "schema": "wmrw-scorecard/1", "passed": true, "minScore": null,
        "sites.0.grade": "D", "sites.0.place": 1, "sites.0.method": "current",
        "sites.0.fixes.*.advice": advice[..3], "sites.0.previous": null,
    }));
}

#[test]
fn min_score_passes_only_sites_with_a_grade_and_the_score() {
    let others = [Host::site("bare.test"), Host::site("walled.test").route("/", challenge())];
    let web = Web::start(ready("kite.test").into_iter().chain(others));
    let at_least =
        |product: &Product, score| product.analyzer(&["scorecard", "--min-score", score]);

    let product = scan(&web, &["kite.test"]);
    at_least(&product, "100").ok();
    for wrong in ["101", "NaN", "B"] {
        at_least(&product, wrong).exits(2).says("from 0 to 100");
    }
    run(&product, &web, "scan", &["bare.test"]).ok();
    at_least(&product, "25").ok();
    let failed = at_least(&product, "60.5").arg("--json").exits(1).says("which is under 60.5");
    failed.json().expect(json!({"passed": false, "minScore": 60.5}));
    run(&product, &web, "scan", &["walled.test"]).ok();
    at_least(&product, "0").exits(1).says("walled.test has no grade: it turned the scan away");

    let unfinished = Product::new();
    fetch(&unfinished, &web, &["kite.test", "bare.test"]).flag("--limit", "1").ok();
    at_least(&unfinished, "0").exits(1).says("bare.test has no snapshot");
    unfinished.write("data/opt-out.txt", "kite.test\nbare.test\n");
    at_least(&unfinished, "0").exits(1).says("no site has been scanned");
}

#[test]
fn a_study_of_the_same_site_is_shown_and_not_scored() {
    let markdown = |request: &Request| match request.header("accept") {
        Some(accept) if accept.contains("markdown") => Reply::typed("text/markdown", "# Kites\n"),
        _ => Reply::html("<html><title>Kites</title>"),
    };
    let host = Host::new("kite.test")
        .robots("User-agent: *\nContent-Signal: ai-train=no\nAllow: /\n")
        .route_fn("/", markdown)
        .route("/.well-known/agent-skills/index.json", Reply::status(403));
    let web = Web::start([host, Host::site("other.test")]);
    let (product, study) = (scan(&web, &["kite.test", "other.test"]), Product::new());
    let before = snapshot(&product, "kite.test").0;
    run(&study, &web, "study", &["kite.test"]).ok();

    let both = |first: &Product, second: &Product| {
        first.analyzer(&["scorecard"]).arg("--data-dir").arg(second.data())
    };
    both(&study, &product).ok().prints("Markdown negotiation present, Content-Signal present");
    let sites = both(&product, &study).arg("--json").ok().json().at("sites");
    let of = |domain| {
        &sites.as_array().unwrap().iter().find(|it| it["domain"] == domain).unwrap()["unscored"]
    };
    let states = of("kite.test")["signals"].as_array().unwrap().iter().map(|it| &it["state"]);
    assert_eq!(states.collect::<Vec<_>>(), ["present", "present", "absent", "absent", "unknown"]);
    assert!(of("other.test").is_null());
    let page = fs::read_to_string(product.data().join("scorecard/sites/kite.test.html")).unwrap();
    assert!(page.contains("Markdown negotiation"));
    assert_eq!(snapshot(&product, "kite.test").0, before);

    both(&product, &product).exits(2).says("a second --data-dir is for a study");
    study.write("data/opt-out.txt", "kite.test\n");
    both(&product, &study).ok().says("the study has visited none of these sites");
}
