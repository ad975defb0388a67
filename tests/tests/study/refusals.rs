//! Refusals, challenges and rate limits.

use std::time::Duration;

use wmrw_tests::{Host, Reply, Web, json};

use crate::scenario::{LLMS, SITE, challenge, collect, only, site, visit, visit_all};

fn busy(retry_after: &str) -> Reply {
    Reply::status(429).header("Retry-After", retry_after)
}

/// Answers `first` to the first request for `/llms.txt`, and the file afterwards.
fn at_first(name: &str, first: Reply) -> Host {
    let host = Host::site(name).robots(only(&["/llms.txt"]));
    host.route_fn("/llms.txt", move |request| match request.nth {
        1 => first.clone(),
        _ => Reply::text(LLMS),
    })
}

#[test]
fn pitfall_31_a_challenge_leaves_the_files_unknown() {
    let scenario = visit_all(
        &[SITE, "b.test"],
        [
            Host::new(SITE).fallback(challenge(403)),
            Host::new("b.test").fallback(challenge(429).header("Retry-After", "0")),
        ],
    );
    for record in scenario.records.iter() {
        record.expect(json!({
            "robotsPair.research": "edge-challenge",
            "robotsPair.browser": "edge-challenge",
            "robots-txt.validation.present": false,
            "llms-txt.fetched": false,
            "llms-txt.reachability": "not-fetched",
        }));
        assert_eq!(record.get("robots-txt.robots"), None);
    }
    scenario.expect(json!({"stop": "edge-refused"}));
}

#[test]
fn a_refused_robots_txt_ends_the_visit_unless_the_home_page_is_ok() {
    let refusing = |name| Host::new(name).route("/robots.txt", Reply::status(401));
    let scenario = visit_all(
        &[SITE, "b.test"],
        [refusing(SITE), refusing("b.test").route("/", challenge(200))],
    );
    scenario.expect(json!({
        "stop": "edge-refused",
        "refusalCheck": {"robots": "forbidden-origin", "home": "absent"},
    }));
    assert_eq!(scenario.web.paths(SITE), ["/robots.txt", "/robots.txt", "/"]);
    scenario.records["b.test"].expect(json!({
        "stop": "edge-refused",
        "refusalCheck.home": "edge-challenge",
    }));
}

#[test]
fn what_only_our_crawler_gets_in_place_of_robots_txt_leads_to_the_refusal_check() {
    let wall = |path: &str, nth| Reply::html(format!("<title>Checking {path} {nth}</title>"));
    let statuses = [(402, "client-error-other"), (404, "absent"), (451, "client-error-other")];
    let walled = |status: u16| {
        Host::site(format!("all-{status}.test")).behind(move |request, reply| {
            let wall = wall(&request.path, request.path.len()).with_status(status);
            if request.is_browser() { reply } else { wall }
        })
    };
    let only_robots_txt = |status: u16| {
        Host::site(format!("one-{status}.test")).behind(move |request, reply| {
            let is_walled = !request.is_browser() && request.path == "/robots.txt";
            if is_walled { wall("", 0).with_status(status) } else { reply }
        })
    };
    let cases = statuses.into_iter().chain([(200, "ok")]);
    let names = |status| [format!("all-{status}.test"), format!("one-{status}.test")];
    let domains: Vec<_> = cases.clone().flat_map(|(status, _)| names(status)).collect();
    let domains: Vec<_> = domains.iter().map(String::as_str).collect();
    let hosts = cases.clone().flat_map(|(status, _)| [walled(status), only_robots_txt(status)]);
    let scenario = collect(&domains, Web::start(hosts), |call| call);

    for (status, code) in cases {
        let [all, one] = names(status);
        let check = |home| json!({"robots": code, "home": home});
        scenario.records[&*all]
            .expect(json!({"stop": "edge-refused", "refusalCheck": check(code)}));
        assert_eq!(scenario.web.paths(&all), ["/robots.txt", "/robots.txt", "/"]);
        scenario.records[&*one].expect(json!({
            "stop": null, "refusalCheck": check("ok"), "home-html.seq": 3, "counts.urlsRequested": 25,
        }));
    }
    let first: Vec<_> =
        scenario.records.iter().map(|record| record.number("robots-txt.seq")).collect();
    assert!(first.contains(&1) && first.contains(&2), "either identity goes first: {first:?}");
}

#[test]
fn a_refusal_of_the_browser_or_of_one_file_stops_nothing() {
    let scenario = visit([site().behind(|request, reply| {
        match request.is_browser() || request.path == "/llms.txt" {
            true => challenge(403),
            false => reply,
        }
    })]);
    scenario.expect(json!({
        "stop": null,
        "refusalCheck": null,
        "robotsPair.browser": "edge-challenge",
        "llms-txt.reachability": "edge-challenge",
        "counts.urlsRequested": 25,
    }));
}

#[test]
fn each_status_has_its_reachability() {
    let scenario = visit([site()
        .route("/llms.txt", Reply::status(410))
        .route("/llms-full.txt", Reply::status(451))
        .route("/ai.txt", Reply::status(500))
        .route("/.well-known/ucp", Reply::status(403).header("Server", "cloudflare"))
        .route("/.well-known/mcp.json", Reply::status(204))]);
    scenario.expect(json!({
        "llms-txt.reachability": "absent",
        "llms-full-txt.reachability": "client-error-other",
        "ai-txt.reachability": "server-error",
        "ucp.reachability": "forbidden-origin",
        "ucp.servedBy.vendors": ["cloudflare"],
        "mcp-json.reachability": "ok",
        "mcp-json.validation.present": false,
        "counts.wireRequests": 25,
    }));
}

#[test]
fn a_429_without_a_usable_retry_after_waits_five_seconds() {
    let scenario = visit_all(
        &[SITE, "b.test"],
        [at_first(SITE, Reply::status(429)), at_first("b.test", busy("soon"))],
    );
    for record in scenario.records.iter() {
        record.expect(json!({
            "llms-txt.rateLimit.retryAfterMs": null,
            "llms-txt.rateLimit.stillLimitedAfterRetry": false,
            "llms-txt.hops.*.status": [429, 200],
        }));
        assert!(record.number("llms-txt.rateLimit.waitedMs") >= 5000);
        let requests = scenario.web.requests(&record.text("domain"));
        assert!(requests[3].at - requests[2].at >= Duration::from_secs(5));
    }
}

#[test]
fn retry_after_may_be_a_date() {
    let hosts = [
        at_first(SITE, busy("Fri, 01 Jan 2100 00:00:00 GMT")),
        at_first("b.test", busy("Sat, 01 Jan 2000 00:00:00 GMT")),
    ];
    let scenario = collect(&[SITE, "b.test"], Web::start(hosts), |call| call);
    scenario.expect(json!({"stop": "rate-limited-stop", "llms-txt.rateLimit.retried": false}));
    scenario.records["b.test"].expect(json!({
        "llms-txt.rateLimit.retryAfterMs": 0,
        "llms-txt.validation.valid": true,
    }));
}

#[test]
fn a_wait_above_thirty_seconds_stops_the_site() {
    let scenario = visit([at_first(SITE, busy("31"))]);
    scenario.expect(json!({
        "stop": "rate-limited-stop",
        "llms-txt.reachability": "rate-limited",
        "llms-txt.rateLimit.retryAfterMs": 31_000,
        "llms-txt.retries": 0,
    }));
}

#[test]
fn a_second_episode_stops_the_site_without_a_retry() {
    let host = site().fallback_fn(|request| match request.nth {
        1 => busy("0"),
        _ => Reply::status(404),
    });
    let scenario = visit([host.robots(only(&["/llms.txt", "/ai.txt", "/llms-full.txt"]))]);
    scenario.expect(json!({
        "stop": "rate-limited-stop",
        "counts": {"urlsRequested": 4, "wireRequests": 5, "rateLimitEpisodes": 2},
    }));
}

#[test]
fn both_robots_requests_are_made_whatever_the_first_one_meets() {
    let scenario = visit([Host::new(SITE).fallback(busy("0"))]);
    scenario.expect(json!({
        "stop": "rate-limited-stop",
        "ownPolicy.basis": "none",
        "robotsPair.research": "rate-limited",
        "robotsPair.browser": "rate-limited",
    }));
    assert!(scenario.web.paths(SITE).iter().all(|p| p == "/robots.txt"));
}

#[test]
fn a_request_has_one_retry_for_failures_and_rate_limits_together() {
    let host = site().robots(only(&["/llms.txt"]));
    let scenario = visit([host.route_fn("/llms.txt", |request| match request.nth {
        1 => Reply::hang_up(),
        _ => busy("0"),
    })]);
    scenario.expect(json!({"llms-txt.retries": 1, "llms-txt.reachability": "rate-limited"}));
    assert_eq!(scenario.times_asked("/llms.txt"), 2);
}
