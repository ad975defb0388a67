//! Lists and opt-out files as people have them, through the real fetcher.

use wmrw_tests::{Host, Product, Web, json};

const BOOKS: &str = "xn--bcher-kva.example";

#[test]
fn spellings_of_one_name_are_one_visit_and_a_broken_name_stays_counted() {
    let web = Web::start([Host::site(BOOKS), Host::site("after.example")]);
    let product = Product::new();
    let text = format!(
        "\u{feff}Our sites\r\nRank\tDomain\r\n5\tBücher.example\r\n3\t{BOOKS}\r\n9\t{BOOKS}.\r\n\
         812\tbroken-.example\r\n813\thttps://www.After.example/about\r\n"
    );
    let list = product
        .write("list.txt", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    product.run(&web).arg(list).ok().says("line 6: \"broken-.example\" is not a usable host name");

    let records = product.build();
    assert_eq!(records.domains(), [BOOKS, "broken-.example", "after.example"]);
    records[BOOKS].expect(json!({"status": "collected", "rank": 3}));
    records["broken-.example"].expect(json!({"status": "invalid-domain", "rank": 812}));
    assert_eq!(web.requests(BOOKS).len(), 25);
    assert!(!web.heard_of("broken-.example"));
}

#[test]
fn an_opt_out_holds_in_any_spelling() {
    let web = Web::start([Host::site(BOOKS), Host::site("blog.shy.example")]);
    let product = Product::new();
    let opt_out = product.write(
        "asked.csv",
        "Asked on;Domain\n2026-10-01;Bücher.example.\n2026-10-02;*.shy.example\n",
    );
    product.fetch(&web, [BOOKS, "blog.shy.example"]).flag("--opt-out", opt_out).ok();

    assert!(!web.heard_of(BOOKS) && !web.heard_of("blog.shy.example"));
    product.build()[BOOKS].expect(json!({"status": "excluded"}));
}

#[test]
fn an_opt_out_that_is_not_understood_stops_the_run_before_it_starts() {
    let web = Web::start([Host::site("shop.test")]);
    let product = Product::new();
    let opt_out = product.write("asked.txt", "# by mail\nwebmaster@shop.test\n");
    let run = product.fetch(&web, ["shop.test"]).flag("--opt-out", opt_out);
    run.exits(2).says("asked.txt, line 2: \"webmaster@shop.test\" is an e-mail address");
    assert!(web.is_untouched());
}
