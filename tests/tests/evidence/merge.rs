use std::fs;

use wmrw_tests::{Call, Host, Product, Web, json};

fn names() -> Vec<String> {
    (0..7).map(|n| format!("site-{n}.test")).collect()
}

fn shard(web: &Web, names: &[String], share: &str) -> Product {
    let product = Product::new();
    product.fetch(web, names).flag("--shard", share).flag("--vantage-note", share).ok();
    product
}

fn merge(into: &Product, shards: &[&Product]) -> Call {
    shards.iter().fold(into.fetcher(&["merge"]), |call, shard| call.arg(shard.data()))
}

#[test]
fn merged_shards_are_one_collection_that_can_be_resumed() {
    let web = Web::start(names().iter().map(Host::site));
    let (a, b) = (shard(&web, &names(), "0/3"), shard(&web, &names(), "1/3"));
    a.manifest().expect(json!({"sessions.0.options.sitesPerAddress": 10}));
    a.fetch(&web, names()).exits(2).says("--shard 0/3");
    b.write("data/opt-out.txt", "site-3.test\n");

    let whole = Product::new();
    merge(&whole, &[&a, &b]).ok().says("shard 2/3 is missing").says("5 of 7 sites");
    whole.manifest().expect(json!({"sessions.*.vantageNote": ["0/3", "1/3"]}));
    let bytes = |product: &Product| -> Vec<_> {
        product.archive_files().iter().map(|path| fs::read(path).unwrap()).collect()
    };
    // The other shard had the site that has opted out.
    assert!(bytes(&b).iter().all(|file| bytes(&whole).contains(file)));

    whole.run(&web).ok();
    whole.analyzer(&["archive", "check"]).ok();
    let records = whole.build();
    assert_eq!(records.domains(), names());
    records["site-3.test"].expect(json!({"status": "excluded"}));
    assert!(names().iter().all(|name| web.requests(name).len() == 25));
}

#[test]
fn overlaps_and_differing_samples_are_refused() {
    let web = Web::start([]);
    let (a, again) = (shard(&web, &names(), "0/2"), shard(&web, &names(), "0/2"));
    let other = shard(&web, &names()[..6], "1/2");
    let whole = Product::new();
    merge(&whole, &[&a, &again]).exits(2).says("overlap");
    merge(&whole, &[&a, &a]).exits(2).says("overlap");
    merge(&whole, &[&a, &other]).exits(2).says("1 domain removed (site-6.test)");
    merge(&a, &[&other]).exits(2).says("holds a run already");
    assert!(!whole.data().exists());

    merge(&whole, &[&a]).ok();
    whole.run(&web).ok().says("Archived 3 sites");
}
