//! What a scan requests.

use wmrw_tests::sites::scan::{page, ready};
use wmrw_tests::{Gate, Host, Product, Reply, Web};

use crate::fetch;

fn requests(web: &Web, host: &str) -> Vec<String> {
    web.requests(host).iter().map(|it| format!("{} {}", it.method, it.path)).collect()
}

#[test]
fn the_probes_come_in_order_and_once_a_day() {
    let (web, product) = (Web::start(ready("kite.test")), Product::new());
    fetch(&product, &web, &["kite.test"]).ok();
    fetch(&product, &web, &["WWW.Kite.test"]).ok().says("next due");
    assert_eq!(
        requests(&web, "kite.test"),
        [
            "GET /robots.txt",
            "GET /llms.txt",
            "HEAD /llms-full.txt",
            "GET /",
            "GET /sitemap.xml",
            "GET /agents.md",
            "HEAD /.well-known/openapi.json",
            "HEAD /.well-known/openapi.yaml",
        ]
    );
    assert_eq!(requests(&web, "docs.kite.test"), ["GET /robots.txt", "GET /"]);
}

#[test]
fn the_documentation_host_is_asked_only_when_named_and_allowed() {
    let linking = |name: &str| page("", &format!("<a href=https://docs.{name}/>Docs</a>"));
    let web = Web::start([
        Host::site("closed.test").route("/", linking("closed.test")),
        Host::site("docs.closed.test").robots("User-agent: *\nDisallow: /\n"),
        Host::site("back.test").route("/", linking("back.test")),
        Host::new("docs.back.test").route("/", Reply::redirect("https://back.test/admin/docs")),
        Host::site("error.test").fallback(linking("error.test").with_status(404)),
        Host::site("longer.test").route("/", linking("longer.test.other.test")),
    ]);
    fetch(&Product::new(), &web, &["closed.test", "back.test", "error.test", "longer.test"]).ok();
    assert_eq!(web.paths("docs.closed.test"), ["/robots.txt"]);
    assert_eq!(web.paths("docs.back.test"), ["/robots.txt", "/"]);
    assert!(!web.paths("back.test").contains(&"/admin/docs".to_owned()));
    assert!(!web.heard_of("docs.error.test") && !web.heard_of("docs.longer.test"));
}

#[test]
fn a_site_that_declines_gets_nothing_after_robots_txt() {
    let named = "User-agent: WhoMayReadTheWeb-Research\nDisallow: /\n";
    let web = Web::start([
        Host::site("all.test").robots("User-agent: *\nDisallow: /\n"),
        Host::site("us.test").robots(named),
    ]);
    fetch(&Product::new(), &web, &["all.test", "us.test"]).ok();
    assert_eq!([web.paths("all.test"), web.paths("us.test")], [["/robots.txt"]; 2]);
}

#[test]
fn later_probes_go_where_a_redirect_has_moved_the_site() {
    let web = Web::start([
        Host::redirecting("kite.test", "https://www.kite.test"),
        Host::site("www.kite.test").route("/llms.txt", Reply::hang_up()),
    ]);
    fetch(&Product::new(), &web, &["kite.test"]).ok();
    assert_eq!(web.paths("kite.test"), ["/robots.txt"]);
    assert_eq!(web.paths("www.kite.test")[..3], ["/robots.txt", "/llms.txt", "/llms.txt"]);
    assert_eq!(web.paths("www.kite.test").len(), 9);
}

#[test]
fn a_host_that_only_serves_the_sites_files_is_not_taken_for_the_site() {
    let to_files = |host: Host, path: &str| {
        let target = format!("https://static.{}{path}", host.name());
        host.route(path, Reply::redirect(target))
    };
    let web = Web::start([
        to_files(Host::site("one.test"), "/robots.txt"),
        to_files(to_files(Host::site("two.test"), "/robots.txt"), "/llms.txt"),
        Host::site("static.one.test"),
        Host::site("static.two.test"),
    ]);
    fetch(&Product::new(), &web, &["one.test", "two.test"]).ok();
    assert_eq!(web.paths("static.one.test"), ["/robots.txt"]);
    assert_eq!(web.paths("static.two.test"), ["/robots.txt", "/llms.txt", "/llms-full.txt"]);
    assert_eq!(web.paths("two.test")[2..5], ["/", "/sitemap.xml", "/agents.md"]);
}

#[test]
fn a_site_that_moved_to_a_subdomain_gets_every_probe_within_the_budget() {
    let web = Web::start([
        Host::redirecting("kite.test", "https://en.kite.test"),
        Host::site("en.kite.test"),
    ]);
    fetch(&Product::new(), &web, &["kite.test"]).ok();
    assert_eq!(web.paths("kite.test"), ["/robots.txt", "/llms.txt", "/"]);
    assert_eq!(web.paths("en.kite.test").len(), 8);
}

#[test]
fn only_a_site_that_will_be_scanned_again_is_told_when() {
    let (web, product) = (Web::start([Host::site("kite.test")]), Product::new());
    product.write("data/opt-out.txt", "out.test\n");
    let run = || fetch(&product, &web, &["kite.test", "out.test", "broken-.test"]).ok();
    run();
    let again = run().says("kite.test was scanned less than 24 h ago");
    assert_eq!(again.stderr.matches("next due").count(), 1, "{}", again.stderr);
}

#[test]
fn a_scan_that_was_cut_off_goes_on_where_it_was() {
    let (gate, product) = (Gate::closed(), Product::new());
    let web =
        Web::start([Host::site("kite.test").route("/agents.md", Reply::text("").held(&gate))]);
    let scan = fetch(&product, &web, &["kite.test"]);
    let mut running = scan.spawn();
    running.until("the sixth probe is in flight", |_| web.request_count() == 6);
    running.kill();
    gate.open();
    scan.ok();
    assert_eq!(web.paths("kite.test")[5..7], ["/agents.md"; 2]);
    scan.ok().says("next due");
    assert_eq!(web.request_count(), 8 + 1);
}
