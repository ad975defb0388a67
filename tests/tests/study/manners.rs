//! Each host's own robots.txt counts, and a site that asks for a long wait is left alone.

use wmrw_tests::web::Coding;
use wmrw_tests::{Host, Reply, Web, json};

use crate::scenario::{LLMS, SITE, Scenario, collect, only, site};

fn visit(hosts: impl IntoIterator<Item = Host>) -> Scenario {
    collect(&[SITE], Web::start(hosts), |call| call)
}

/// A site without rules of its own, whose every other path leads to `shop.a.test`.
fn leading_to_the_shop() -> Host {
    Host::redirecting(SITE, "https://shop.a.test").route("/robots.txt", Reply::status(404))
}

#[test]
fn a_redirect_to_another_host_is_judged_by_that_hosts_rules_which_are_read_once() {
    let shop = Host::new("shop.a.test").robots(only(&["/llms.txt"]));
    let scenario = visit([leading_to_the_shop(), shop.route("/llms.txt", Reply::text(LLMS))]);
    assert_eq!(scenario.web.paths("shop.a.test"), ["/robots.txt", "/llms.txt"]);
    scenario.expect(json!({
        "llms-txt.validation.valid": true,
        "ai-txt.redirectStop": "disallowed",
        "ai-txt.notFollowed": "https://shop.a.test/ai.txt",
        "ai-txt.redirects": 0,
        "counts.urlsRequested": 25,
        "counts.wireRequests": 27,
    }));
    scenario.product.analyzer(&["show", SITE, "host-robots-txt"]).ok().prints("Allow: /llms.txt");
    scenario.product.analyzer(&["explain", SITE]).ok().prints("shop.a.test/robots.txt");
}

#[test]
fn a_host_whose_rules_cannot_be_had_or_ask_for_too_long_a_wait_gets_nothing_else() {
    let wait = Reply::status(429).header("Retry-After", "3600");
    for robots in [Reply::status(503), wait, Reply::text("User-agent: *\nCrawl-delay: 61\n")] {
        let shop = Host::new("shop.a.test").route("/robots.txt", robots);
        let scenario = visit([leading_to_the_shop(), shop]);
        assert_eq!(scenario.web.paths("shop.a.test"), ["/robots.txt"]);
    }
}

#[test]
fn a_probe_takes_the_failure_of_a_host_that_cannot_be_connected_to() {
    visit([leading_to_the_shop()]).expect(json!({
        "llms-txt.reachability": "dns-error",
        "llms-txt.finalUrl": "https://shop.a.test/llms.txt",
        "ucp.error.code": "ENOTFOUND",
        "counts.wireRequests": 25,
    }));
}

#[test]
fn a_licence_on_another_host_needs_the_leave_of_both() {
    let link = "License: https://terms.a.test/l.xml\n";
    let terms = |robots: &str| Host::new("terms.a.test").robots(robots);
    let scenario = visit([site().robots(link), terms(&only(&[]))]);
    scenario.expect(json!({"rsl-license.notFetchedReason": "disallowed"}));
    assert_eq!(scenario.web.paths("terms.a.test"), ["/robots.txt"]);

    let scenario = visit([site().robots(link.to_owned() + &only(&[])), terms("")]);
    scenario.expect(json!({"rsl-license.notFetchedReason": "disallowed"}));
    assert!(!scenario.web.heard_of("terms.a.test"));
}

#[test]
fn a_503_with_a_retry_after_is_treated_as_a_429_is() {
    let busy = |reply: Reply| visit([Host::new(SITE).robots("").fallback(reply)]);
    let later = |seconds: &str| Reply::status(503).header("Retry-After", seconds);
    let left =
        |requests: u32| json!({"stop": "rate-limited-stop", "counts.wireRequests": requests});
    busy(later("3600")).expect(left(3));
    busy(later("0")).expect(left(4));
    busy(Reply::status(503)).expect(json!({"stop": null, "counts.rateLimitEpisodes": 0}));
    visit([Host::new(SITE).fallback(later("1"))])
        .expect(json!({"stop": "robots-unreachable", "counts.wireRequests": 2}));
}

#[test]
fn a_crawl_delay_above_a_minute_leaves_the_site_after_the_pair() {
    let scenario = visit([site().robots("User-agent: *\nCrawl-delay: 600\n")]);
    scenario.expect(json!({
        "stop": "rate-limited-stop",
        "ownPolicy.basis": "rules",
        "llms-txt.notFetchedReason": "rate-limited-stop",
    }));
    assert_eq!(scenario.web.paths(SITE), ["/robots.txt"; 2]);
}

#[test]
fn rules_under_a_transfer_coding_are_obeyed_and_reported() {
    let packed = Coding::Gzip.encode(only(&[]).as_bytes());
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: gzip, chunked\r\n\r\n";
    let size = format!("{:x}\r\n", packed.len());
    let raw = [head.as_bytes(), size.as_bytes(), &packed, b"\r\n0\r\n\r\n"].concat();
    let scenario = visit([site().route("/robots.txt", Reply::raw(raw))]);
    assert_eq!(scenario.web.paths(SITE), ["/robots.txt"; 2]);
    scenario.expect(json!({"robots-txt.robots.star.level": "full-disallow"}));
    let census = wmrw_tests::Call::analyzer(&["census"]).arg(&scenario.product.archive_files()[0]);
    census.ok().prints("full-disallow");
}

#[test]
fn a_request_to_wait_counts_though_its_body_breaks_off() {
    for status in [429, 503] {
        let head =
            format!("HTTP/1.1 {status} Later\r\nRetry-After: 3600\r\nContent-Length: 9\r\n\r\n");
        visit([Host::new(SITE).robots("").fallback(Reply::raw(head).then_close())])
            .expect(json!({"stop": "rate-limited-stop", "counts.wireRequests": 3}));
    }
}

#[test]
fn a_503_at_robots_txt_is_no_rate_limit_but_its_wait_is_kept() {
    let later = Reply::status(503).header("Retry-After", "0.4");
    let scenario = visit([Host::new(SITE).fallback(later)]);
    scenario.expect(json!({"counts.wireRequests": 2, "counts.rateLimitEpisodes": 0}));
    let requests = scenario.web.requests(SITE);
    assert!(requests[1].at - requests[0].at >= std::time::Duration::from_millis(400));
}

#[test]
#[cfg(target_os = "linux")]
fn a_hosts_closed_port_says_nothing_of_its_other_port() {
    let shop = Host::new("shop.a.test").at([wmrw_tests::Address::HttpsOnly]);
    // The licence comes last in every order.
    let apex =
        Host::redirecting(SITE, "http://shop.a.test").robots("License: https://shop.a.test/l\n");
    visit([apex, shop]).expect(json!({
        "llms-txt.error.code": "ECONNREFUSED",
        "rsl-license.status": 404,
    }));
}
