//! Finding the origin: DNS, addresses, TLS and the guard.

use wmrw_tests::{Dns, Host, Reply, Tls, Web, json};

use crate::scenario::{SITE, collect, only, site, visit, visit_all};

/// A site that takes only the robots pair, to keep the snapshots to the point.
fn closed(name: &str) -> Host {
    Host::new(name).robots(only(&[]))
}

#[test]
fn pitfall_26_a_failed_handshake_is_a_tls_error_with_its_cause() {
    let kinds = [
        ("refused.test", Tls::Refused),
        ("incomplete.test", Tls::MissingIntermediate),
        ("expired.test", Tls::Expired),
        ("misnamed.test", Tls::WrongName),
    ];
    let hosts = kinds.map(|(name, tls)| closed(name).tls(tls));
    let scenario = visit_all(&kinds.map(|(name, _)| name), hosts);
    let mut codes = std::collections::BTreeSet::new();
    for record in scenario.records.iter() {
        record.expect(json!({
            "origin.candidates.*.outcome": ["tls-error", "dns-error", "connected"],
            "robots-txt.tlsProtocol": null,
        }));
        codes.insert(record.text("origin.candidates.0.code"));
    }
    assert_eq!(codes.len(), kinds.len(), "each has its own code: {codes:?}");
    assert!(scenario.web.all_requests().iter().all(|r| !r.https));
}

#[test]
fn the_last_candidate_is_plain_http_at_www() {
    let scenario = visit([closed("www.a.test").tls(Tls::Untrusted)]);
    let first = scenario.text("robotsOrder.0");
    scenario.expect(json!({
        "origin.chosen": "http://www.a.test",
        "origin.candidates.*.origin":
            ["https://a.test", "https://www.a.test", "http://a.test", "http://www.a.test"],
        "origin.candidates.*.by": [first, first, first, first],
        "origin.candidates.3.reason": "http-www-fallback",
        "robots-txt.url": "http://www.a.test/robots.txt",
        "robots-txt-browser.url": "http://www.a.test/robots.txt",
        "robots-txt.retries": 0,
        "robots-txt-browser.retries": 0,
    }));
}

#[test]
fn a_host_that_connects_is_the_origin_however_badly_it_answers() {
    let scenario = visit([Host::new(SITE).fallback(Reply::hang_up()), closed("www.a.test")]);
    scenario.expect(json!({
        "origin.chosen": "https://a.test",
        "origin.candidates.*.outcome": ["connected"],
        "stop": "robots-unreachable",
        "robots-txt.status": null,
        "robots-txt.retries": 1,
        "robots-txt.error.phase": "headers",
        "robotsPair.sameBody": null,
        "counts.wireRequests": 4,
    }));
    assert!(!scenario.web.heard_of("www.a.test"));
}

#[test]
fn a_name_without_an_address_and_a_broken_zone_are_dns_errors() {
    let scenario =
        visit_all(&[SITE, "b.test"], [site().at([]), Host::site("b.test").dns(Dns::ServFail)]);
    for record in scenario.records.iter() {
        record.expect(json!({
            "stop": "origin-unreachable",
            "origin.candidates.#": 8,
            "origin.candidates.0.outcome": "dns-error",
            "robots-txt.error.phase": "dns",
            "robots-txt.remoteIp": null,
        }));
    }
    let code = |domain| scenario.records[domain].text("origin.candidates.0.code");
    assert_ne!(code(SITE), code("b.test"));
}

#[test]
fn a_truncated_dns_answer_is_asked_again_over_tcp() {
    let scenario = visit([closed(SITE).dns(Dns::TcpOnly)]);
    scenario.expect(json!({"origin.chosen": "https://a.test"}));
    assert!(scenario.web.lookups().iter().any(|l| l.tcp && l.name == SITE));
}

#[test]
fn a_host_is_looked_up_once_and_for_ipv4_only() {
    let closing = site().behind(|_, reply| reply.header("Connection", "close").then_close());
    let scenario = collect(&[SITE], Web::start([closing]), |call| call);
    let lookups = scenario.web.lookups();
    let ours = lookups.iter().filter(|lookup| lookup.name.contains(SITE));
    let ours: Vec<_> = ours.map(|l| (l.name.as_str(), l.kind.as_str())).collect();
    assert_eq!(ours, [(SITE, "A")]);
    let connections = scenario.web.connections();
    assert_eq!(connections.iter().filter(|it| it.server_name.as_deref() == Some(SITE)).count(), 25);
}

/// These need more loopback addresses than 127.0.0.1.
#[cfg(target_os = "linux")]
mod addresses {
    use wmrw_tests::Address;

    use super::*;
    use crate::scenario::{SHORT_TIMEOUT, visit_with};

    #[test]
    fn addresses_are_tried_in_order_and_the_one_that_works_is_kept() {
        let addresses = [Address::Refusing, Address::HttpOnly, Address::Numbered(1), Address::Main];
        let scenario = visit([closed(SITE).at(addresses)]);
        let first = scenario.text("robotsOrder.0");
        assert_eq!(
            scenario.texts(&format!("{first}.hops.0.addressFallbacks.*.remoteIp")),
            ["127.2.0.3", "127.2.0.1"]
        );
        scenario.expect(json!({
            "requests.*.remoteIp": ["127.1.0.2", "127.1.0.2"],
            "origin.candidates.#": 1,
            "counts.wireRequests": 4,
        }));
    }

    #[test]
    fn at_most_two_further_addresses_are_tried() {
        // Only the fourth takes HTTPS.
        let addresses = [Address::Refusing, Address::HttpOnly, Address::Silent, Address::Main];
        let web = Web::start([closed(SITE).at(addresses)]);
        let scenario = collect(&[SITE], web, |c| c.flag("--timeout", SHORT_TIMEOUT));
        assert_ne!(scenario.at("origin.candidates.0.outcome"), "connected");
    }

    #[test]
    fn a_silent_first_address_gives_way_to_the_second() {
        let web = Web::start([closed(SITE).at([Address::Silent, Address::Main])]);
        let scenario = visit_with(&[SITE], web, |c| c.flag("--timeout", SHORT_TIMEOUT));
        scenario.expect(json!({
            "origin.chosen": "https://a.test",
            "robots-txt.remoteIp": "127.0.0.1",
        }));
    }

    #[test]
    fn a_stalled_handshake_is_a_timeout_in_its_phase() {
        let web = Web::start([closed(SITE).tls(Tls::Stalled)]);
        let scenario = visit_with(&[SITE], web, |c| c.flag("--timeout", SHORT_TIMEOUT));
        let first = scenario.text("robotsOrder.0");
        assert_eq!(scenario.at(&format!("{first}.hops.0.error.phase")), "tls");
        scenario.expect(json!({
            "origin.candidates.*.outcome": ["timeout", "dns-error", "connected"],
        }));
    }

    #[test]
    fn a_licence_or_a_redirect_does_not_lead_to_a_guarded_address() {
        let web = Web::start([Host::site("inside.a.test").at([Address::Guarded])]);
        let inside = format!("https://inside.a.test:{}", web.https_port());
        let robots = format!("License: {inside}/rsl.xml\n{}", only(&["/llms.txt", "/rsl.xml"]));
        let redirect = Reply::redirect(format!("{inside}/llms.txt"));
        web.put(site().robots(robots).route("/llms.txt", redirect));
        let scenario = collect(&[SITE], web, |call| call);
        scenario.expect(json!({
            "rsl-license.reachability": "blocked-address",
            "llms-txt.reachability": "blocked-address",
            "llms-txt.retries": 0,
        }));
        let guarded = Address::Guarded.ip();
        assert!(scenario.web.connections().iter().all(|c| c.address != guarded));
    }

    #[test]
    fn ipv6_is_used_only_when_no_ipv4_address_can_be_connected_to() {
        let web = Web::start([
            closed(SITE).at([Address::MainV6, Address::Main]),
            closed("b.test").at([Address::MainV6]),
            closed("c.test").at([Address::Refusing, Address::MainV6]),
        ]);
        let scenario = collect(&[SITE, "b.test", "c.test"], web, |call| call);
        let ipv6 = "::ffff:127.0.0.1";
        scenario.expect(json!({"robots-txt.remoteIp": "127.0.0.1"}));
        assert!(!scenario.web.lookups().iter().any(|it| it.name == SITE && it.kind == "AAAA"));
        scenario.records["b.test"].expect(json!({
            "robots-txt.remoteIp": ipv6,
            "robots-txt.status": 200,
        }));
        scenario.records["c.test"].expect(json!({
            "origin.candidates.*.outcome": ["connected"],
            "requests.*.remoteIp": [ipv6, ipv6],
        }));
    }

    #[test]
    fn proxy_variables_are_ignored() {
        let web = Web::start([closed(SITE)]);
        web.listen_on(Address::Numbered(7)).unwrap();
        let proxy_ip = Address::Numbered(7).ip();
        let proxy = format!("http://{proxy_ip}:{}", web.http_port());
        let names = ["https_proxy", "HTTPS_PROXY", "http_proxy", "ALL_PROXY"];
        let scenario = collect(&[SITE], web, |call| {
            names.iter().fold(call, |call, name| call.env(name, &proxy))
        });
        scenario.expect(json!({"robots-txt.reachability": "ok"}));
        assert!(scenario.web.connections().iter().all(|c| c.address != proxy_ip));
    }
}
