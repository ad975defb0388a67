//! Licences that move, come and cost.

use wmrw_shared::base::time::Time;
use wmrw_tests::{Host, Product, Reply, Web, assert_has, json};

use crate::{OPEN, RSL, chain, export, ledger, pass};

fn linking(licences: &[(&str, &str)]) -> Host {
    let links: String = licences.iter().map(|(path, _)| format!("License: {path}\n")).collect();
    let host = Host::new("a.test").robots(links + OPEN);
    licences.iter().fold(host, |host, (path, body)| host.route(path, Reply::text(body)))
}

/// What `changes` prints after each of `hosts` but the first.
fn changes<const N: usize>(hosts: [Host; N]) -> (Product, Vec<String>) {
    let (web, product) = (Web::start([]), Product::new());
    let printed = hosts.map(|host| {
        let since = Time::now().to_string();
        web.put(host);
        pass(&product, &web, &["a.test"]);
        ledger(&product, &["changes", "--since", &since]).output().stdout
    });
    assert_eq!(printed[0], "");
    (product, printed[1..].into())
}

#[test]
fn a_licence_that_moves_is_compared_with_the_one_that_it_replaces() {
    let closed = RSL.replace("permits", "prohibits");
    let (product, said) = changes([
        linking(&[("/a.xml", RSL)]),
        linking(&[("/b.xml", &closed)]),
        linking(&[]),
        linking(&[("/a.xml", RSL)]),
        linking(&[("/a.xml", RSL), ("/c.xml", &closed)]),
        linking(&[("/d.xml", &closed), ("/e.xml", RSL)]),
    ]);
    let moved =
        |from, to| format!("  address: https://a.test/{from}.xml → https://a.test/{to}.xml\n");
    let flipped = "  permits usage: search → none\n  prohibits usage: none → search\n";
    assert_has(&said[0], &[&(moved("a", "b") + flipped)]);
    assert!(!said[1].contains("address"), "{}", said[1]);
    assert_has(&said[2], &[&moved("b", "a"), "permits usage: none → search"]);
    assert_has(&said[3], &["the file: not linked → published\n  prohibits usage: none → search"]);
    assert_has(&said[4], &[&moved("c", "d"), &moved("a", "e")]);
    assert!(!said[4].contains("usage:"), "{}", said[4]);
    ledger(&product, &["history", "a.test"]).ok().prints("prohibits usage: none → search");
}

#[test]
fn a_price_is_named() {
    let licence = |amount| {
        let payment =
            format!("<payment type='crawl'><amount currency='EUR'>{amount}</amount></payment>");
        linking(&[("/l.xml", &RSL.replace("</license>", &(payment + "</license>")))])
    };
    let asking = |price| Reply::status(402).header("crawler-price", price);
    let (product, said) = changes([
        licence("0.01"),
        licence("0.05"),
        licence("0.05").route("/llms.txt", asking("USD 0.10")),
        licence("0.05").route("/llms.txt", Reply::status(503)),
        licence("0.05").route("/llms.txt", asking("USD 0.20")),
        licence("0.05").route("/llms.txt", asking("USD 0.20")),
        licence("0.05"),
    ]);
    assert_has(&said[0], &["price: 0.01 EUR (crawl) → 0.05 EUR (crawl)"]);
    assert_has(&said[1], &["a.test llms.txt", "crawler-price: none → USD 0.10"]);
    assert_has(&said[3], &["crawler-price: USD 0.10 → USD 0.20"]);
    assert_has(&said[5], &["crawler-price: USD 0.20 → none"]);
    assert_eq!([&said[2], &said[4]], ["", ""]);
    let events = export(&product);
    chain(&events, "a.test", "llms-txt")
        .expect(json!({"2.crawlerPrice": "USD 0.10", "2.state": "unverified"}));
    let price = json!({"content": "/", "element": "amount", "type": "crawl", "text": "0.01", "currency": "EUR"});
    chain(&events, "a.test", "rsl").expect(json!({"0.parsed.clauses.1": price}));
}

#[test]
fn the_price_of_a_licence_follows_it_and_may_go() {
    let behind = |path, reply| linking(&[(path, RSL)]).route(path, reply);
    let asking = |price| Reply::status(402).header("crawler-price", price);
    let (_, said) = changes([
        linking(&[]),
        behind("/a.xml", asking("USD 1")),
        behind("/b.xml", asking("USD 9")),
        behind("/b.xml", Reply::status(402)),
    ]);
    for (said, change) in said.iter().zip(["none → USD 1", "USD 1 → USD 9", "USD 9 → none"]) {
        assert_has(said, &[&format!("crawler-price: {change}")]);
    }
}

#[test]
fn a_licence_whose_host_shuts_us_out_is_a_change() {
    let terms = Host::new("terms.test").route("/l.xml", Reply::text(RSL));
    let site = Host::new("a.test").robots("License: https://terms.test/l.xml\n");
    let (web, product) = (Web::start([site, terms.clone()]), Product::new());
    let before = pass(&product, &web, &["a.test"]);
    web.put(terms.robots("User-agent: *\nDisallow: /\n"));
    let [barred, _] = [(); 2].map(|()| pass(&product, &web, &["a.test"]));
    ledger(&product, &["changes", "--after", &before]).exits(1).prints("our access: open → barred");
    ledger(&product, &["changes", "--after", &barred]).ok();
}

#[test]
fn no_licence_line_is_chained_as_none() {
    let web = Web::start([
        Host::redirecting("a.test", "https://www.a.test"),
        Host::new("www.a.test").robots("License: /l.xml\n").route("/l.xml", Reply::text(RSL)),
        Host::new("b.test").robots("License: CC-BY-4.0\n"),
    ]);
    let product = Product::new();
    pass(&product, &web, &["a.test", "b.test"]);
    let rsl = |domain| chain(&export(&product), domain, "rsl");
    rsl("a.test").expect(json!({"*.url": ["https://www.a.test/l.xml"], "0.state": "observed"}));
    rsl("b.test").expect(json!({"*.state": ["unverified"], "0.error.code": "unusable-link"}));
    assert_eq!(web.paths("b.test"), ["/robots.txt", "/llms.txt"]);
}
