//! A site's group from wave to wave.

use wmrw_tests::harness::{assert_has, select};
use wmrw_tests::{Host, Product, Reply, Web};

use crate::{BLOCKS, OPEN, blocking, import, read, trend};

#[test]
fn a_wave_has_its_own_groups_and_a_change_the_latest() {
    let product = Product::new();
    let early = product
        .write("early.csv", "rank,domain,Kind\n1,a.test,news\n2,b.test,news\n3,c.test,shop\n");
    let late =
        product.write("late.csv", "rank,domain,kind\n3,a.test,shop\n2,b.test,\n1,c.test,shop\n");
    import(&product, "2023-07", Some(&early), &[("a", OPEN), ("b", OPEN), ("c", OPEN)]);
    import(&product, "2023-10", Some(&late), &[("a", BLOCKS), ("b", OPEN), ("c", OPEN)]);
    trend(&product, &["past"]).flag("--by", "sort").exits(2).says("kind");
    trend(&product, &["past"]).flag("--by", "kind").flag("--top", "1").ok();

    let rows = |table, conditions: &str, columns| {
        blocking(&product, table, &format!("denominator=robots-known {conditions}"), columns)
    };
    let counts = "group count of";
    assert_eq!(
        rows("figures", "by=kind panel=all", counts),
        ["news 0 2", "shop 0 1", "news 0 1", "shop 1 2"]
    );
    assert_eq!(
        rows("figures", "by=kind panel=balanced", counts),
        ["news 0 1", "shop 0 2", "news 0 1", "shop 1 2"]
    );
    assert_eq!(rows("paired", "by=kind", "group of began"), ["news 1 0", "shop 2 1"]);
    assert_eq!(rows("paired", "by=top", "group of began"), ["1 1 0"]);
    assert_eq!(
        rows("differences", "panel=all", "group versus difference"),
        ["shop news 0.0", "shop news 0.5"]
    );
    assert_eq!(select(&product, "trend/coverage.csv", "by=kind", "sites"), ["2", "1", "1", "2"]);
    assert_has(
        &read(&product, "trend/index.html"),
        &["changes-by-kind", "coverage-by-kind", "tokens-by-kind"],
    );

    let figures = read(&product, "trend/figures.csv");
    trend(&product, &["past"]).flag("--by", "kind").flag("--versus", "blog").exits(2).says("blog");
    assert!(figures == read(&product, "trend/figures.csv"));
}

#[test]
fn a_live_wave_lends_its_language_and_its_cdn_to_an_imported_one() {
    let product = Product::new();
    import(&product, "2023-07", None, &[("a", BLOCKS), ("gone", OPEN)]);
    let web = Web::start([Host::site("a.test")
        .route("/", Reply::html("<html lang=nb-NO><title>A").header("cf-ray", "1"))]);
    product.fetch(&web, ["a.test"]).ok();
    trend(&product, &["past", "data"]).arg("--by=language").arg("--by=cdn").ok();
    let conditions = "wave=2023-07 panel=all by=language denominator=robots-obtained";
    assert_eq!(blocking(&product, "figures", conditions, "group count of"), ["nb 1 1", " 0 1"]);
    // A capture without headers does not show that a site has no CDN.
    let conditions = conditions.replace("language", "cdn");
    assert_eq!(
        blocking(&product, "figures", &conditions, "group count of"),
        ["cloudflare 1 1", " 0 1"]
    );
}
