//! Redirects, hop by hop.

use wmrw_tests::{Host, Product, Reply, Web, json};

use crate::scenario::{LLMS, SITE, only, site, visit, visit_all, visit_with};

#[test]
fn pitfall_17_a_location_is_resolved_against_the_latest_hop() {
    let scenario = visit([
        site().route("/robots.txt", Reply::redirect("https://b.test/robots.txt")),
        Host::new("b.test")
            .route("/robots.txt", Reply::redirect("/r.txt"))
            .route("/r.txt", Reply::text(only(&[]))),
    ]);
    scenario.expect(json!({
        "robots-txt.finalUrl": "https://b.test/r.txt",
        "robots-txt.redirects": 2,
        "robots-txt.hops.*.location": ["https://b.test/robots.txt", "/r.txt", null],
        "ownPolicy.basis": "rules",
    }));
    assert_eq!(scenario.web.paths(SITE), ["/robots.txt"; 2]);
}

#[test]
fn pitfall_18_each_hop_is_checked_before_it_is_sent() {
    let scenario = visit([
        site()
            .robots("User-agent: *\nDisallow: /private/\n")
            .route("/llms.txt", Reply::redirect("/moved"))
            .route("/moved", Reply::redirect("https://www.a.test/private/llms.txt")),
        Host::site("www.a.test"),
    ]);
    scenario.expect(json!({
        "llms-txt.redirects": 1,
        "llms-txt.status": 301,
        "llms-txt.redirectStop": "disallowed",
        "llms-txt.notFollowed": "https://www.a.test/private/llms.txt",
        "llms-txt.reachability": "redirect-not-followed",
    }));
    assert!(!scenario.web.heard_of("www.a.test"));
}

#[test]
fn pitfall_19_a_bounce_between_schemes_is_a_loop() {
    let scenario = visit([site().route_fn("/robots.txt", |request| match request.https {
        true => Reply::redirect("http://a.test/robots.txt"),
        false => Reply::redirect("https://a.test/robots.txt"),
    })]);
    scenario.expect(json!({
        "robots-txt.redirectStop": "loop",
        "robots-txt.reachability": "redirect-loop",
        "robots-txt.hops.#": 2,
        "robots-txt.readings.rfc9309": "allow-all",
        "ownPolicy.basis": "allow-all",
        "stop": null,
    }));
}

#[test]
fn pitfall_20_a_raw_utf8_location_is_followed_and_archived_as_received() {
    let scenario = visit([site()
        .route("/llms.txt", Reply::redirect("/menü"))
        .route("/men%C3%BC", Reply::text(LLMS))]);
    scenario.expect(json!({
        "llms-txt.finalUrl": "https://a.test/men%C3%BC",
        "llms-txt.status": 200,
    }));
    assert!(crate::archive::text(&scenario.product).contains("ocation: /menü\r\n"));
}

#[test]
fn five_redirects_of_any_kind_are_followed() {
    let mut host = site().route("/5", Reply::text(LLMS));
    let chain = ["/llms.txt", "/1", "/2", "/3", "/4", "/5"];
    for (step, status) in chain.windows(2).zip([301, 302, 303, 307, 308]) {
        host = host.route(step[0], Reply::redirect(step[1]).with_status(status));
    }
    visit([host]).expect(json!({
        "llms-txt.hops.*.status": [301, 302, 303, 307, 308, 200],
        "llms-txt.redirects": 5,
        "llms-txt.redirectStop": null,
        "counts.wireRequests": 30,
    }));
}

#[test]
fn where_a_redirect_leads_is_described() {
    let scenario = visit([
        site()
            .route("/llms.txt", Reply::redirect("/docs/llms.txt#top"))
            .route("/docs/llms.txt", Reply::text(LLMS))
            .route("/ai.txt", Reply::redirect("/"))
            .route("/llms-full.txt", Reply::redirect("http://cdn.a.test/llms-full.txt")),
        Host::new("cdn.a.test").route("/llms-full.txt", Reply::text("# All\n")),
    ]);
    scenario.expect(json!({
        "llms-txt.redirect": {
            "crossHost": false, "schemeChanged": false, "pathChanged": true,
            "elsewhere": true, "sameBaseName": true, "toRoot": false,
        },
        "llms-txt.validation.rejections": ["redirected-elsewhere"],
        "ai-txt.redirect.toRoot": true,
        "ai-txt.soft404.against": "home-html",
        "llms-full-txt.redirect.crossHost": true,
        "llms-full-txt.redirect.schemeChanged": true,
        "llms-full-txt.tlsProtocol": null,
        "llms-full-txt.validation.valid": true,
    }));
}

#[test]
fn a_location_with_credentials_or_no_host_is_unusable() {
    let scenario = visit([site()
        .route("/llms.txt", Reply::redirect("https://user:word@a.test/x"))
        .route("/ai.txt", Reply::redirect("https://"))
        .route("/llms-full.txt", Reply::status(304))]);
    scenario.expect(json!({
        "llms-txt.redirectStop": "bad-location",
        "ai-txt.redirectStop": "bad-location",
        "llms-full-txt.redirectStop": null,
        "llms-full-txt.reachability": "unexpected-status",
    }));
    assert_eq!(scenario.times_asked("/x"), 0);
}

#[test]
fn neighbours_under_a_private_suffix_are_different_sites() {
    // Both names exist only in the local resolver.
    let neighbour = "made-up-b.github.io";
    let redirect = Reply::redirect(format!("https://{neighbour}/llms.txt"));
    let scenario = visit_all(
        &["made-up-a.github.io"],
        [Host::site("made-up-a.github.io").route("/llms.txt", redirect), Host::site(neighbour)],
    );
    scenario.expect(json!({"llms-txt.redirectStop": "cross-site"}));
    assert!(!scenario.web.heard_of(neighbour));
}

#[test]
fn a_redirect_to_an_opted_out_host_is_disallowed() {
    let web = Web::start([
        site().route("/llms.txt", Reply::redirect("https://cdn.shop.a.test/llms.txt")),
        Host::redirecting("b.test", "https://cdn.shop.a.test"),
        Host::site("cdn.shop.a.test"),
    ]);
    let files = Product::new();
    let opt_outs = files.write("opt-out.txt", "shop.a.test\n");
    let scenario = visit_with(&[SITE, "b.test"], web, |c| c.flag("--opt-out", opt_outs));
    scenario.expect(json!({"llms-txt.redirectStop": "disallowed", "stop": null}));
    scenario.records["b.test"].expect(json!({
        "robots-txt.redirectStop": "disallowed",
        "ownPolicy.basis": "disallow-all",
        "counts.urlsRequested": 2,
    }));
    assert!(!scenario.web.heard_of("cdn.shop.a.test"));
}

#[test]
fn a_robots_txt_that_redirects_to_a_dead_host_is_unreachable() {
    let scenario = visit([Host::redirecting(SITE, "https://gone.test")]);
    scenario.expect(json!({
        "origin.chosen": "https://a.test",
        "origin.candidates.#": 1,
        "stop": "robots-unreachable",
        "robots-txt.reachability": "dns-error",
        "robots-txt.finalUrl": "https://gone.test/robots.txt",
    }));
}
