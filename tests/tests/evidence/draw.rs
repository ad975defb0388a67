use std::collections::BTreeSet;
use std::fs;

use wmrw_tests::{Host, Product, Web, assert_has};

use crate::challenge;

#[test]
fn a_draw_is_seeded_spread_over_sites_and_safe_to_open() {
    let names: Vec<_> = (0..30).map(|n| format!("walled-{n}.test")).collect();
    let hosts = names.iter().map(|name| Host::new(name).fallback(challenge()));
    let product = Product::new();
    product.fetch(&Web::start(hosts), &names).ok();
    product.write("data/opt-out.txt", "walled-0.test\n");
    let draw = |seed: &str, out: &str| {
        let words = ["draw", "cloudflare-mitigated", "--seed", seed];
        product.analyzer(&words).flag("--out", product.path(out))
    };
    let sheet = |out: &str| fs::read_to_string(product.path(out).join("sheet.csv")).unwrap();

    assert_has(&draw("a", "one").ok().stdout, &["87 responses of 29 sites", "Drew 20"]);
    draw("a", "same").ok();
    draw("b", "other").ok();
    let first = sheet("one");
    assert!(first == sheet("same") && first != sheet("other"));
    let domains: BTreeSet<_> =
        first.lines().skip(1).filter_map(|row| row.split(',').nth(1)).collect();
    assert!(domains.len() == 20 && !domains.contains("walled-0.test"));
    let page = fs::read_to_string(product.path("one/20.txt")).unwrap();
    assert!(page.starts_with("Archived from https://walled-") && !page.contains('\x1b'));

    product.write("one/sheet.csv", first.replacen(",,", ",yes,", 1));
    draw("a", "one").exits(2).says("holds verdicts");
    product.analyzer(&["draw", "no-such"]).exits(2).says("no edge signature");
}

#[test]
fn a_site_that_was_visited_twice_is_one_site() {
    let web = Web::start([Host::new("walled.test").fallback(challenge())]);
    let product = Product::new();
    for _ in 0..2 {
        product.fetch(&web, ["walled.test"]).flag("--profile", "ledger").ok();
    }
    let drawn = product.analyzer(&["draw", "cloudflare-mitigated"]).ok();
    assert_has(&drawn.stdout, &["2 responses of 1 site."]);
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_costs_the_draw_one_site() {
    let (names, product) = (["a.test", "b.test"], Product::new());
    product.fetch(&Web::start(names.map(|name| Host::new(name).fallback(challenge()))), names).ok();
    let draw = product.analyzer(&["draw", "cloudflare-mitigated"]).env("WMRW_PANIC_ON", "a.test");
    assert_has(&draw.exits(1).says("failed on a.test").stdout, &["3 responses of 1 site."]);
}
