//! What is requested, and which event each answer becomes.

use wmrw_shared::base::hash::sha256_hex;
use wmrw_tests::web::Coding;
use wmrw_tests::{Address, Host, Product, Reply, Web, json};

use crate::{OPEN, RSL, chain, export, pass, tagged};

const PAGE: &str = "<!doctype html><html><body>Welcome</body></html>";

#[test]
fn only_404_and_410_mean_no_policy() {
    let challenge = Reply::html(PAGE).with_status(403).header("cf-mitigated", "challenge");
    let wait = Reply::status(429).header("Retry-After", "3600");
    let cases = [
        ("missing.test", Reply::status(404), None),
        ("gone.test", Reply::status(410), None),
        ("refuses.test", Reply::status(403), Some("forbidden-origin")),
        ("broken.test", Reply::status(500), Some("server-error")),
        ("no-content.test", Reply::status(204), Some("unexpected-status")),
        ("unasked.test", Reply::status(304), Some("unexpected-status")),
        ("limits.test", wait, Some("rate-limited")),
        ("edge.test", challenge, Some("edge-challenge")),
        ("catch-all.test", Reply::html(PAGE), Some("html-body")),
        ("large.test", Reply::text("#".repeat(600_000)).encoded(Coding::Gzip), Some("too-large")),
        ("coded.test", Reply::text(OPEN).header("Content-Encoding", "gzip"), Some("undecodable")),
        (
            "down.test",
            Reply::redirect("http://down.test/robots.txt"),
            Some("redirect-not-followed"),
        ),
    ];
    let host =
        |(name, reply, _): &(&str, Reply, _)| Host::new(*name).route("/robots.txt", reply.clone());
    let (web, product) = (Web::start(cases.iter().map(host)), Product::new());
    pass(&product, &web, &cases.each_ref().map(|case| case.0));
    let events = export(&product);
    for (name, _, code) in cases {
        let [robots, llms] = ["robots-txt", "llms-txt"].map(|signal| chain(&events, name, signal));
        if let Some(code) = code {
            let expected =
                json!({"*.state": ["unverified"], "0.error.code": code, "0.artifactSha256": null});
            robots.expect(expected);
            llms.expect(json!({"*.state": ["not-requested"]}));
            assert_eq!(web.paths(name), ["/robots.txt"], "{name}");
        } else {
            robots.expect(json!({"*.state": ["not-observed"], "0.error": null}));
            llms.expect(json!({"*.state": ["not-observed"], "0.httpStatus": 404}));
        }
        chain(&events, name, "rsl").expect(json!({"*.state": ["not-requested"], "0.url": null}));
    }
    assert!(web.all_requests().iter().all(|request| request.https && !request.is_browser()));
}

#[test]
fn bytes_parsing_and_status_are_separate_facts() {
    let links = ["good", "cut", "page", "none"].map(|n| format!("License: https://a.test/{n}\n"));
    let robots = links.concat() + "User-agent: GPTBot\nContent-Signal: ai-train=no\nDisallow: /\n";
    let host = Host::new("a.test")
        .route("/robots.txt", Reply::text(&robots).encoded(Coding::Brotli))
        .route("/llms.txt", Reply::html("# Café 日本 📰\n"))
        .route("/good", Reply::typed("application/rsl+xml", RSL))
        .route("/cut", Reply::typed("application/rsl+xml", &RSL[..RSL.len() - 6]))
        .route("/page", Reply::html(PAGE));
    let (web, product) = (Web::start([host]), Product::new());
    pass(&product, &web, &["a.test"]);
    let events = export(&product);
    chain(&events, "a.test", "robots-txt").expect(json!({
        "0.#": 19,
        "0.artifactSha256": sha256_hex(robots.as_bytes()),
        "0.remoteIp": "127.0.0.1",
        "0.parsed.verdicts.GPTBot": "disallowed",
        "0.parsed.verdicts.CCBot": "allowed",
        "0.parsed.contentSignals.0.signals": {"ai-train": "no"},
        "0.parsed.licenses.#": 4,
    }));
    chain(&events, "a.test", "llms-txt").expect(json!({
        "0.state": "observed",
        "0.contentTypeDiffers": true,
        "0.parseError": null,
        "0.parsed.title": "Café 日本 📰",
    }));
    let licences = chain(&events, "a.test", "rsl");
    licences.expect(json!({
        "*.state": ["observed", "observed", "unverified", "not-observed"],
        "0.parsed.permits.usage": ["search"],
        "1.contentTypeDiffers": false,
        "1.parsed": null,
    }));
    assert!(licences.text("1.parseError").starts_with("not well-formed XML"));
}

#[test]
fn a_licence_is_requested_only_where_its_host_allows() {
    let links = [
        "https://terms.test/a",
        "https://shut.test/a",
        "https://out.test/a",
        "http://terms.test/b",
        "https://private.test/a",
        "https://terms.test/sixth",
    ];
    let web = Web::start([
        Host::new("a.test").robots(links.map(|link| format!("License: {link}\n")).concat()),
        Host::new("terms.test").route("/a", Reply::text(RSL)),
        Host::new("shut.test").robots("User-agent: *\nDisallow: /\n"),
        Host::new("out.test"),
        Host::new("private.test").at([Address::Guarded]),
    ]);
    let product = Product::new();
    product.write("data/opt-out.txt", "out.test\n");
    pass(&product, &web, &["a.test"]);
    chain(&export(&product), "a.test", "rsl").expect(json!({
        "*.url": links,
        "*.state": ["observed", "not-requested", "not-requested", "unverified", "not-requested", "unverified"],
        "*.error.code": ["disallowed", "disallowed", "not-https", "robots-unreachable", "budget-spent"],
    }));
    assert_eq!(web.paths("terms.test"), ["/robots.txt", "/a"]);
    assert_eq!(web.paths("shut.test"), ["/robots.txt"]);
    assert!(!web.heard_of("out.test") && web.requests("private.test").is_empty());
}

#[test]
fn a_limit_of_ours_leaves_a_signal_unverified() {
    let wait = Reply::status(429).header("Retry-After", "3600");
    let web = Web::start([
        Host::new("slow.test").robots("User-agent: *\nCrawl-delay: 31\n"),
        Host::new("busy.test").robots(OPEN).route("/llms.txt", wait),
    ]);
    let product = Product::new();
    pass(&product, &web, &["slow.test", "busy.test"]);
    let events = export(&product);
    assert_eq!(web.paths("slow.test"), ["/robots.txt"]);
    for domain in ["slow.test", "busy.test"] {
        chain(&events, domain, "llms-txt").expect(json!({"*.state": ["unverified"]}));
        chain(&events, domain, "rsl").expect(json!({"*.error.code": ["no-license-pointer"]}));
    }
}

#[test]
fn a_304_is_the_earlier_document_and_never_an_earlier_page() {
    const RULES: &str = "User-agent: *\nDisallow: /llms.txt\n";
    let dated = |name, reply: Reply| {
        Host::new(name).route_fn("/llms.txt", move |request| {
            match request.header("if-modified-since") {
                Some(_) => Reply::status(304),
                None => reply.clone().header("Last-Modified", "Thu, 01 Oct 2026 00:00:00 GMT"),
            }
        })
    };
    let web = Web::start([
        tagged("tag.test", RULES),
        dated("date.test", Reply::text("# Notes\n")),
        dated("page.test", Reply::html(PAGE)),
    ]);
    let product = Product::new();
    for _ in 0..3 {
        pass(&product, &web, &["tag.test", "date.test", "page.test"]);
    }
    let events = export(&product);
    chain(&events, "tag.test", "robots-txt").expect(json!({
        "*.httpStatus": [200, 304, 304],
        "*.artifactSha256": vec![sha256_hex(RULES.as_bytes()); 3],
        "2.state": "observed",
        "2.contentType": "text/plain",
    }));
    assert_eq!(web.paths("tag.test"), ["/robots.txt"; 3]);
    chain(&events, "date.test", "llms-txt").expect(json!({"*.httpStatus": [200, 304, 304]}));
    chain(&events, "page.test", "llms-txt").expect(json!({"*.httpStatus": [200, 200, 200]}));
}

#[test]
fn the_watched_set_is_bounded() {
    let (web, product) = (Web::start([]), Product::new());
    let domains = (0..21).map(|n| format!("site-{n}.test"));
    product.fetch(&web, domains).flag("--profile", "ledger").exits(2).says("--max-domains");
    assert!(web.is_untouched());
}
