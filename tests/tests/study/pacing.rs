//! The gap and `Crawl-delay`. Only lower bounds are asserted: a slow machine cannot break them.

use std::time::Duration;

use wmrw_tests::{Host, Reply, Request, Web, json};

use crate::scenario::{SITE, collect, only, site};

fn gaps(requests: &[Request]) -> Vec<Duration> {
    requests.windows(2).map(|two| two[1].at - two[0].at).collect()
}

#[test]
fn the_gap_runs_from_the_end_of_a_hop_through_redirects_and_retries() {
    let latency = Duration::from_millis(150);
    let target = Host::new("www.a.test").fallback_fn(|request| match request.nth {
        1 => Reply::hang_up(),
        _ => Reply::status(404),
    });
    let apex = Host::redirecting(SITE, "https://www.a.test").robots(only(&["/llms.txt"]));
    let web = Web::start([apex, target].map(|host| host.latency(latency)));
    let scenario = collect(&[SITE], web, |call| call.flag("--gap", "200ms"));
    let gaps = gaps(&scenario.web.all_requests());
    assert_eq!(gaps.len(), 6);
    let least = latency + Duration::from_millis(200);
    assert!(gaps.iter().all(|&gap| gap >= least), "{gaps:?}");
    let llms = |path: &str| scenario.number(&format!("llms-txt.{path}"));
    assert!(llms("elapsedMs") >= 3 * 150 + 2 * 200);
    assert!(llms("ttfbMs") >= 150 && llms("hops.-1.elapsedMs") >= 150);
}

#[test]
fn crawl_delay_may_be_a_fraction_and_never_shortens_the_gap() {
    let delayed = |name, delay: &str| {
        Host::site(name).robots(format!("{}Crawl-delay: {delay}\n", only(&["/llms"])))
    };
    let web = Web::start([delayed(SITE, "0.6"), delayed("b.test", "0.01")]);
    let scenario = collect(&[SITE, "b.test"], web, |call| call.flag("--gap", "200ms"));
    for (domain, least) in [(SITE, 600), ("b.test", 200)] {
        let gaps = gaps(&scenario.web.requests(domain)[1..]);
        let least = Duration::from_millis(least);
        assert!(gaps.len() == 2 && gaps.iter().all(|&gap| gap >= least), "{gaps:?}");
    }
}

#[test]
fn a_crawl_delay_above_ten_seconds_is_honoured_in_full() {
    let host = site().robots(format!("{}Crawl-delay: 11\n", only(&["/llms.txt"])));
    let scenario = collect(&[SITE], Web::start([host]), |call| call);
    scenario.expect(json!({"llms-txt.status": 404}));
    assert!(gaps(&scenario.web.requests(SITE))[1] >= Duration::from_secs(11));
}
