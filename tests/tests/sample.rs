//! `fetcher sample`.

use std::fs;

use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_tests::{Call, Host, Product, Record, Web, json};

fn ranking(size: u32) -> String {
    (1..=size).map(|rank| format!("{rank},site-{rank}.test\r\n")).collect()
}

fn sample(product: &Product, list: &str) -> Call {
    product.fetcher(&["sample"]).arg(product.write("ranking.csv", list))
}

fn sample_csv(product: &Product) -> String {
    fs::read_to_string(product.data().join("sample.csv")).unwrap()
}

fn frame(product: &Product) -> Record {
    Record::read(&product.data().join("sampling-frame.json"))
}

/// The expected rows come from `printf 'kite\nsite-N.test' | sha256sum`, not from our code.
#[test]
fn a_list_and_a_seed_give_one_sample() {
    let product = Product::new();
    sample(&product, &ranking(30))
        .flag("--strata", "top:1-2:all,rest:3-30:4")
        .flag("--seed", "kite")
        .ok();
    let rows = [
        "domain,rank,stratum,sampleOrder",
        "site-2.test,2,top,1",
        "site-4.test,4,rest,2",
        "site-30.test,30,rest,3",
        "site-1.test,1,top,4",
        "site-20.test,20,rest,5",
        "site-27.test,27,rest,6",
    ];
    assert_eq!(sample_csv(&product), rows.join("\n") + "\n");
    frame(&product).expect(json!({
        "schema": "wmrw-sampling-frame/1",
        "seed": "kite",
        "list.sha256": sha256_hex(ranking(30).as_bytes()),
        "strata.*.population": [2, 28],
        "strata.*.sampled": [2, 4],
        "sampleSha256": sha256_hex(sample_csv(&product).as_bytes()),
    }));
}

#[test]
fn hosts_become_registrable_domains_with_their_best_rank() {
    let product = Product::new();
    let hosts =
        "cdn.shop.co.uk\nwww.shop.co.uk\none.github.io\nshop.co.uk\nbroken-.example\nwww.gov.uk\n";
    sample(&product, hosts).ok().says("position is its rank").says("stratum S2 is left out");
    let csv = sample_csv(&product);
    let mut rows: Vec<&str> =
        csv.lines().skip(1).filter_map(|row| Some(row.split_once(",S1,")?.0)).collect();
    rows.sort_unstable();
    assert_eq!(rows, ["broken-.example,5", "one.github.io,3", "shop.co.uk,1", "www.gov.uk,6"]);
}

#[test]
fn a_begun_study_keeps_its_sample() {
    let product = Product::new();
    let draw = sample(&product, &ranking(30)).flag("--strata", "S1:1-30:3");
    draw.clone().flag("--seed", "first thoughts").ok();
    draw.ok();
    let drawn = sample_csv(&product);
    product.run(&Web::start([Host::site("site-1.test")])).ok();

    draw.clone().flag("--seed", "another").exits(2).says("a collection has begun");
    assert_eq!(sample_csv(&product), drawn);
    fs::remove_file(product.data().join("sampling-frame.json")).unwrap();
    draw.ok();
    frame(&product).expect(json!({"sampleSha256": sha256_hex(drawn.as_bytes())}));

    let _lock = DataDir::new(product.data()).lock().unwrap();
    draw.exits(2).says("another fetcher");
}

#[test]
fn a_list_of_the_users_is_never_replaced() {
    let product = Product::new();
    fs::create_dir_all(product.data()).unwrap();
    let own = product.write("data/sample.csv", ranking(3));
    product.fetcher(&["sample"]).arg(&own).exits(2).says("its own ranking");
    sample(&product, &ranking(5)).exits(2).says("did not draw it");
    assert_eq!(sample_csv(&product), ranking(3));

    fs::remove_file(&own).unwrap();
    sample(&product, &ranking(5)).ok();
    product.fetcher(&["sample"]).arg(&own).exits(2).says("its own ranking");
    product.write("data/sample.csv", sample_csv(&product) + "mine.test,6,S1,6\n");
    sample(&product, &ranking(5)).exits(2).says("edited since");
}

#[test]
fn strata_that_miss_the_list_are_an_error() {
    let product = Product::new();
    sample(&product, &ranking(5)).flag("--strata", "S1:6-9:all").exits(2).says("the ranks 1 to 5");
    assert!(!product.data().join("sample.csv").exists());
}
