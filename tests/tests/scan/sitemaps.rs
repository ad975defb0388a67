//! Which sitemap is requested, and what it earns.

use wmrw_tests::sites::scan::sitemap;
use wmrw_tests::web::Coding;
use wmrw_tests::{Address, Host, Product, Reply, Web, json};

use crate::checks::{Case, check, site};
use crate::{fetch, snapshot};

fn naming(name: &str, urls: &[&str]) -> Host {
    site(name).robots(urls.iter().map(|url| format!("Sitemap: {url}\n")).collect::<String>())
}

#[test]
fn the_first_one_named_on_the_site_is_requested_within_the_rules() {
    let moved = "Sitemap: http://moved.test/map.xml?p=1\n";
    let web = Web::start([
        naming("own", &["https://cdn.test/a.xml", "https://own.test/b.xml", "https://own.test/c"]),
        naming("foreign", &["https://cdn.test/a.xml"]),
        naming("sub", &["https://maps.sub.test/a.xml"]),
        naming("twin", &["https://www.twin.test/a.xml"]),
        site("www.twin"),
        naming("closed", &["https://maps.closed.test/a.xml"]),
        naming("out", &["https://maps.out.test/a.xml"]),
        naming("inner", &["https://maps.inner.test/a.xml"]),
        site("hidden").robots("User-agent: *\nDisallow: /a\nSitemap: https://hidden.test/a.xml\n"),
        site("error").route("/robots.txt", Reply::text("Sitemap: /a.xml\n").with_status(404)),
        Host::redirecting("moved.test", "https://www.moved.test"),
        site("www.moved").robots(moved),
        site("maps.sub").route("/a.xml", sitemap("sub.test")),
        site("maps.closed").robots("User-agent: *\nDisallow: /\n"),
        site("maps.out"),
        site("maps.inner").at([Address::Guarded]),
        site("cdn"),
    ]);
    let product = Product::new();
    product.write("data/opt-out.txt", "maps.out.test\n");
    let names =
        ["own", "foreign", "sub", "twin", "closed", "out", "inner", "hidden", "error", "moved"];
    let domains = names.map(|name| format!("{name}.test"));
    fetch(&product, &web, &domains.each_ref().map(String::as_str)).ok();
    let sitemaps =
        |host| Vec::from_iter(web.paths(host).into_iter().filter(|it| it.contains(".xml")));
    assert_eq!(sitemaps("own.test"), ["/b.xml"]);
    assert_eq!([sitemaps("foreign.test"), sitemaps("error.test")], [["/sitemap.xml"]; 2]);
    assert_eq!(web.paths("maps.sub.test"), ["/robots.txt", "/a.xml"]);
    assert_eq!(web.paths("www.twin.test"), ["/robots.txt", "/a.xml"]);
    assert_eq!(web.paths("maps.closed.test"), ["/robots.txt"]);
    assert_eq!(web.paths("moved.test"), ["/robots.txt"]);
    assert_eq!(sitemaps("www.moved.test"), ["/map.xml?p=1"]);
    assert!(!web.heard_of("cdn.test") && !web.heard_of("maps.out.test"));
    assert!(web.paths("maps.inner.test").is_empty());

    product.analyzer(&["scorecard"]).ok();
    snapshot(&product, "sub.test").expect(json!({"checks.B4.points": 4}));
    for domain in ["closed.test", "out.test", "inner.test", "hidden.test", "foreign.test"] {
        assert!(domain == "foreign.test" || sitemaps(domain).is_empty(), "{domain}");
        let results = ["unknown", "pass", "unknown"];
        snapshot(&product, domain).expect(json!({"checks.B4.evidence.*.result": results}));
    }
}

#[test]
fn it_may_be_packed_escaped_or_a_plain_list() {
    let xml = |location: &str, padding| {
        let namespace = "http://www.sitemaps.org/schemas/sitemap/0.9";
        format!(
            "<urlset xmlns='{namespace}'>{}<url><loc>{location}</loc></url>",
            " ".repeat(padding)
        )
    };
    let packed =
        |text: String| Reply::typed("application/gzip", Coding::Gzip.encode(text.as_bytes()));
    let serving = |name: &str, path: &str, reply| {
        naming(name, &[&format!("https://{name}.test{path}")]).route(path, reply)
    };
    let twice = packed(xml("https://twice.test/", 0)).encoded(Coding::Gzip);
    let guide = Reply::text("# Kites\n");
    let cases = vec![
        Case(serving("gz", "/a.xml.gz", packed(xml("https://gz.test/", 0))), "B4 pass 4"),
        Case(serving("twice", "/a.gz", twice), "B4 pass 4"),
        Case(serving("refs", "/a", Reply::text(xml("https:&#47;&#x2f;refs.test", 0))), "B4 pass 4"),
        Case(serving("list", "/a.txt", Reply::text("https://list.test/\n")), "B4 pass 4"),
        Case(
            serving("bomb", "/a.gz", packed(xml("https://bomb.test/", 1_000_000))),
            "B4 partial 1",
        ),
        Case(serving("torn", "/a.gz", Reply::text(b"\x1f\x8b\x08\0 and no more")), "B4 partial 1"),
        Case(serving("guide", "/llms.txt", guide), "B1 partial 9, B4 partial 1"),
        Case(naming("path", &["/a.xml"]).route("/a.xml", sitemap("path.test")), "B4 partial 3"),
    ];
    let snapshots = check(cases, Vec::new());
    assert!(snapshots[0].text("responses.4.excerpt").starts_with("<urlset"));
}

#[test]
fn a_named_sitemap_stays_where_it_is_when_only_the_pages_have_moved() {
    let apex =
        naming("split", &["https://split.test/s.xml"]).route("/s.xml", sitemap("split.test"));
    let web = Web::start([
        apex.route("/", Reply::redirect("https://www.split.test/")),
        site("www.split"),
    ]);
    let product = crate::scan(&web, &["split.test"]);
    snapshot(&product, "split.test").expect(json!({"checks.B4.result": "pass"}));
}
