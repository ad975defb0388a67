//! A probe is a data edit, and what was asked is a fact of the collection.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use wmrw_tests::{Call, Host, Product, Reply, Web, json};

use crate::{LLMS, report};

/// The second codebook, with `ai-txt` moved to `/trust.txt`.
fn codebook(product: &Product) -> PathBuf {
    let printed = Call::analyzer(&["codebook", "--more-probes"]).ok().stdout;
    product.write("mine.json", printed.replace("\"/ai.txt\"", "\"/trust.txt\""))
}

fn web() -> Web {
    let sells = Host::site("a.test")
        .route("/llms.txt", Reply::text(LLMS))
        .route("/trust.txt", Reply::text("member=b.test\n"))
        .route("/ads.txt", Reply::text("ads.test, 1, DIRECT\n"))
        .route("/.well-known/openid-configuration", Reply::json(json!({"issuer": "a"})))
        .route("/sitemap.xml", Reply::typed("text/xml", "<urlset><url/>"));
    let missing = Reply::html("<h1>Page not found</h1>");
    Web::start([
        sells,
        Host::site("b.test").route("/ads.txt", missing.clone()).route("/sitemap.xml", missing),
    ])
}

#[test]
fn a_collection_keeps_its_probes_through_a_resume_and_a_build() {
    let (product, web) = (Product::new(), web());
    let fetch = || product.fetch(&web, ["a.test", "b.test"]);
    fetch().flag("--codebook", codebook(&product)).flag("--limit", "1").ok();
    let built_in = product.write("other.json", Call::analyzer(&["codebook"]).ok().stdout);
    fetch().flag("--codebook", built_in).exits(2).says("/trust.txt");
    assert!(web.paths("b.test").is_empty());
    fetch().ok();
    let asked = web.paths("b.test");
    assert!(asked.contains(&"/trust.txt".into()) && !asked.contains(&"/ai.txt".into()));

    let records = product.build_and_validate();
    records["a.test"].expect(json!({
        "ai-txt.validation.present": true,
        "ads-txt.validation.present": true,
        "auth-md.reachability": "absent",
        "openid-configuration.validation.valid": true,
        "sitemap-xml.validation.present": true,
        "sitemap-xml.validation.valid": false,
    }));
    records["b.test"].expect(
        json!({"ads-txt.validation.present": false, "sitemap-xml.validation.present": false}),
    );
    let paths = report(&product).at("files.probes.*.path").to_string();
    assert!(
        paths.contains("/trust.txt") && paths.contains("/ads.txt") && !paths.contains("/ai.txt")
    );
    let page = fs::read_to_string(product.data().join("report/index.html")).unwrap();
    assert!(page.contains("/trust.txt") && !page.contains("/ai.txt"));

    // The archive alone shows what was asked.
    fs::remove_file(product.data().join("run-manifest.json")).unwrap();
    product.build()["a.test"].expect(json!({"ads-txt.validation.present": true}));
    assert_eq!(report(&product).at("files.probes.*.path").to_string(), paths);
}

#[test]
fn two_waves_are_compared_on_the_probes_that_both_sent() {
    let ([old, new], web) = ([Product::new(), Product::new()], web());
    old.fetch(&web, ["a.test"]).ok();
    new.fetch(&web, ["a.test"]).flag("--codebook", codebook(&new)).ok();
    let _ = (old.build(), new.build());
    let compared =
        Call::analyzer(&["compare", "--json"]).arg(old.data()).arg(new.data()).ok().json();
    let probes = compared.texts("files.*.probe");
    assert_eq!(
        ["llms-txt", "ai-txt", "ads-txt"].map(|id| probes.contains(&id.into())),
        [true, false, false]
    );
}

#[test]
fn a_chosen_file_brings_robots_txt_and_its_control() {
    let (product, web) = (Product::new(), web());
    product.fetch(&web, ["a.test"]).flag("--probes", "lms-txt").exits(2).says("llms-txt");
    product.fetch(&web, ["a.test"]).flag("--probes", "llms-txt").ok();
    assert_eq!(web.paths("a.test").len(), 4, "{:?}", web.paths("a.test"));
    product.build_and_validate()["a.test"].expect(json!({
        "llms-txt.validation.valid": true,
        "control-root.status": 404,
        "tdmrep.notFetchedReason": "not-selected",
    }));
    report(&product).expect(json!({"files.probes.*.id": ["robots-txt", "llms-txt"]}));
}

#[test]
fn a_build_takes_the_body_cap_from_the_collection() {
    let host = Host::site("a.test")
        .route("/llms.txt", Reply::text(LLMS.repeat(100)).encoded(wmrw_tests::web::Coding::Gzip));
    let product = Product::new();
    product.fetch(&Web::start([host]), ["a.test"]).flag("--probes", "llms-txt").ok();
    let path = product.data().join("run-manifest.json");
    let mut manifest: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    manifest["sessions"][0]["config"]["bodyCapBytes"] = 1000.into();
    fs::write(&path, manifest.to_string()).unwrap();
    product.build()["a.test"].expect(json!({"llms-txt.body.bytes": 1000}));
}
