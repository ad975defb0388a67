//! A resolver, firewall or portal that answers in the sites' place leaves no trace in their records.

use std::net::Ipv4Addr;

use wmrw_tests::web::{CONTACT_HOSTS, PORTAL};
use wmrw_tests::{Address, Call, Dns, Gate, Host, Product, Resolver, Tls, Web, json};

use crate::{BRIEF_VISIT, assert_none_blamed, brief, held, names, status};

const NULL: Dns = Dns::Forged(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED));

/// Every site also answers at `www`, where a false failure would silently lead.
fn web_of(hosts: impl IntoIterator<Item = Host>) -> Web {
    let with_twin = |host: Host| [brief(format!("www.{}", host.name())), host];
    let web = Web::start(hosts.into_iter().flat_map(with_twin));
    // The sites are then the only witnesses.
    CONTACT_HOSTS.iter().for_each(|host| web.remove(host));
    web
}

fn lies(web: &Web) -> Vec<Dns> {
    let mut lies = vec![Dns::NoSuchName, Dns::Referral, Dns::Refused, NULL];
    for address in [Address::Refusing, Address::Portal] {
        // Only Linux has these addresses.
        lies.extend(web.listen_on(address).ok().map(|()| Dns::Forged(address.ip())));
    }
    lies
}

/// Runs `trial` for each way to lie, side by side, since each waits for a pause.
fn for_each_lie(
    hosts: impl Fn() -> (Vec<Host>, Gate) + Sync,
    trial: impl Fn(&Web, Gate, Dns) + Sync,
) {
    std::thread::scope(|scope| {
        for lie in lies(&Web::start([])) {
            let (hosts, trial) = (&hosts, &trial);
            scope.spawn(move || {
                let (hosts, gate) = hosts();
                let web = web_of(hosts);
                lies(&web);
                trial(&web, gate, lie);
            });
        }
    });
}

fn impatient(call: Call) -> Call {
    call.flag("--max-pause", "0s")
}

#[test]
fn a_false_network_at_the_start_ends_the_run_with_every_site_still_to_do() {
    let names = names(12);
    let hosts = || (names.iter().map(brief).collect(), Gate::opened());
    for_each_lie(hosts, |web, _, lie| {
        let product = Product::new();
        web.set_resolver(Resolver::Every(lie));
        impatient(product.fetch(web, &names)).exits(1).says("paused").says("after a pause");
        status(&product).expect(json!({"done": 0, "interrupted": 0, "left": names.len()}));
        assert_eq!(web.request_count(), 0, "no request goes out over plain HTTP");

        web.set_resolver(Resolver::Answering);
        product.run(web).ok();
        assert_none_blamed(&product.build_and_validate(), &names);
    });
}

#[test]
fn a_false_network_in_the_middle_pauses_the_run_until_it_is_mended() {
    let names = names(12);
    let hosts = || {
        let gate = Gate::closed();
        (names.iter().map(|name| held(name, &gate)).collect(), gate)
    };
    for_each_lie(hosts, |web, gate, lie| {
        let product = Product::new();
        let mut running = product.fetch(web, &names).flag("--concurrency", "4").spawn();
        running.until("four sites are in flight", |_| web.request_count() == 4);
        web.set_resolver(Resolver::Every(lie));
        gate.open();
        running.until_it_says("paused");
        web.set_resolver(Resolver::Answering);
        running.wait().exited(0).says("resumed");
        assert_none_blamed(&product.build(), &names);
        assert_eq!(web.request_count(), names.len() * BRIEF_VISIT);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_login_page_that_takes_a_plain_http_site_over_is_not_archived() {
    let (gate, product) = (Gate::closed(), Product::new());
    let moved = wmrw_tests::Reply::redirect("http://www.a.test/robots.txt").held(&gate);
    let apex = brief("a.test").route("/robots.txt", moved);
    let web = Web::start([apex, brief("www.a.test")]);
    web.listen_on(Address::Portal).unwrap();
    let mut running = product.fetch(&web, ["a.test"]).spawn();
    running.until("the site is in flight", |_| web.request_count() == 1);
    web.set_resolver(Resolver::Every(Dns::Forged(Address::Portal.ip())));
    gate.open();
    running.until_it_says("paused");
    assert!(web.requests(PORTAL).len() <= 1);
    web.set_resolver(Resolver::Answering);
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &["a.test".to_owned()]);
    let archive = zstd::decode_all(std::fs::File::open(&product.archive_files()[0]).unwrap());
    assert!(!String::from_utf8_lossy(&archive.unwrap()).contains("Sign in"));
}

#[test]
fn a_ledgers_second_run_chains_nothing_false_and_its_earlier_sites_are_witnesses() {
    let (names, product) = (names(3), Product::new());
    let web = web_of(names.iter().map(brief));
    let pass = |names: &[String]| product.fetch(&web, names).flag("--profile", "ledger");
    pass(&names).ok();
    web.set_resolver(Resolver::Every(Dns::NoSuchName));
    let outcome = impatient(pass(&names)).exits(1).says("paused");
    assert!(!outcome.stderr.contains("resumed"));
    status(&product).expect(json!({"outcomes.stops": {}}));

    web.set_resolver(Resolver::Answering);
    let requests = web.request_count();
    pass(&["gone.test".to_owned()]).ok();
    assert_eq!(web.request_count(), requests, "a witness gets no request");
    status(&product).expect(json!({"outcomes.stops": {"origin-unreachable": 1}}));
}

#[test]
fn a_list_of_dead_sites_needs_a_witness_from_elsewhere() {
    let (web, product) = (web_of([Host::site("alive.test")]), Product::new());
    let run = product.fetch(&web, names(3));
    impatient(run.clone()).exits(1).says("--witness");
    run.flag("--witness", "alive.test").ok();
    status(&product).expect(json!({"done": 3, "outcomes.stops": {"origin-unreachable": 3}}));
    assert_eq!(web.request_count(), 0);
    let network = |name: &str| product.manifest().at(&format!("sessions.1.network.{name}"));
    assert_eq!(network("witnesses"), json!(["alive.test", "lab.test"]));
    assert_eq!(network("resolvers"), json!([web.flags()[0].1]));
    assert!(network("roots").as_str().unwrap().starts_with("webpki-roots 1."));
}

#[test]
fn a_witness_that_has_opted_out_is_left_alone() {
    let (web, product) = (Web::start([Host::site("out.test")]), Product::new());
    product.write("data/opt-out.txt", "out.test\n");
    product.fetch(&web, ["dead.test"]).flag("--witness", "out.test").ok();
    assert!(!web.heard_of("out.test"));
}

#[test]
fn bad_certificates_everywhere_pause_the_run_unless_the_alarm_is_off() {
    let names = names(2);
    let hosts = names.iter().map(|name| brief(name).tls(Tls::Expired));
    let (web, product) = (Web::start(hosts), Product::new());
    CONTACT_HOSTS.iter().for_each(|host| web.remove(host));
    let run = product.fetch(&web, &names);
    impatient(run.clone()).exits(1).says("certificates").says("clock");
    assert_eq!(web.request_count(), 0, "no site is asked over plain HTTP instead");
    run.arg("--no-certificate-alarm").ok();
    product.build()[&names[1]].expect(json!({"origin.chosen": "http://site-1.test"}));
}

#[test]
fn a_proxy_that_spares_only_the_witness_blames_no_site() {
    let names = names(12);
    let web = Web::start(names.iter().map(|name| brief(name).tls(Tls::Untrusted)));
    let product = Product::new();
    product.fetch(&web, &names).exits(1).says("proxy");
    status(&product).expect(json!({"left": 12, "withheld": {"intercepted": 12}}));
    assert_eq!(web.request_count(), 0);
}

#[test]
fn filtered_sites_stay_to_do_while_the_others_finish() {
    for (filter, count) in [(NULL, 3), (Dns::Filtered(15), 1), (Dns::Filtered(17), 1)] {
        let (names, product) = (names(8), Product::new());
        let web = web_of(names.iter().map(brief));
        names[..count].iter().for_each(|name| web.put(brief(name).dns(filter)));
        product.fetch(&web, &names).exits(1).says("filtered by the resolver");
        status(&product).expect(json!({"left": count, "withheld": {"filtered": count}}));
        assert_none_blamed(&product.build(), &names[count..]);

        names.iter().for_each(|name| web.put(brief(name)));
        product.run(&web).ok();
        assert_none_blamed(&product.build(), &names);
    }
}

#[test]
fn one_null_address_or_another_extended_error_is_the_sites_own() {
    let web = Web::start([brief("a.test").dns(NULL), brief("b.test").dns(Dns::Filtered(22))]);
    let product = Product::new();
    product.fetch(&web, ["a.test", "b.test"]).ok();
    let records = product.build();
    records["a.test"].expect(json!({"origin.candidates.0.outcome": "blocked-address"}));
    records["b.test"].expect(json!({"origin.candidates.0.code": "ENOTFOUND"}));
}

#[test]
fn a_site_that_no_request_reached_gets_a_second_look_which_replaces_the_first() {
    let (gate, product) = (Gate::closed(), Product::new());
    let web = Web::start([held("slow.test", &gate), brief("www.late.test")]);
    let mut running = product.fetch(&web, ["slow.test", "late.test"]).arg("-v").spawn();
    running.until_it_says("second look");
    web.put(brief("late.test"));
    gate.open();
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &["slow.test", "late.test"].map(String::from));
}

#[test]
fn retry_unreachable_visits_only_the_sites_that_no_request_reached() {
    let (names, product) = (names(3), Product::new());
    let web = Web::start([brief(&names[1])]);
    product.fetch(&web, &names).ok();
    names.iter().for_each(|name| web.put(brief(name)));
    product.run(&web).ok();
    assert_eq!(web.request_count(), BRIEF_VISIT);
    product.run(&web).arg("--retry-unreachable").ok();
    assert_none_blamed(&product.build_and_validate(), &names);
    assert_eq!(web.request_count(), 3 * BRIEF_VISIT);
    status(&product).expect(json!({"done": 3, "outcomes.stops": {}}));
}

#[test]
fn a_site_that_only_our_lack_of_ipv6_keeps_from_us_stays_to_do() {
    let only_ipv6 = brief("b.test").dns(Dns::Forged(Address::SilentV6.ip()));
    let (web, product) = (Web::start([brief("a.test"), only_ipv6]), Product::new());
    // A system that cannot even listen there lacks IPv6 all the more.
    let _ = web.listen_on(Address::SilentV6);
    let run = product.fetch(&web, ["a.test", "b.test"]).arg("--allow-net=::1/128");
    run.flag("--timeout", "1s").ok().says("without IPv6");
    status(&product).expect(json!({"done": 1, "left": 1, "withheld": {"no-ipv6": 1}}));
}

#[test]
#[cfg(target_os = "linux")]
fn a_firewall_that_spares_the_contact_page_pauses_a_run_whose_sites_had_answered() {
    let (names, gate, product) = (names(24), Gate::closed(), Product::new());
    let web = Web::start(names.iter().map(|name| held(name, &gate)));
    let mut running = product.fetch(&web, &names).flag("--concurrency", "12").spawn();
    running.until("twelve sites are in flight", |_| web.request_count() == 12);
    names.iter().for_each(|name| web.put(brief(name).at([Address::Refusing])));
    gate.open();
    running.until_it_says("paused");
    names.iter().for_each(|name| web.put(brief(name)));
    running.wait().exited(0);
    assert_none_blamed(&product.build(), &names);
}

#[test]
fn the_bad_certificates_that_are_left_for_a_later_run_are_no_proxy_unless_the_others_fail_too() {
    let (names, product) = (names(14), Product::new());
    let self_made = |name| brief(name).tls(Tls::Untrusted);
    let web = Web::start(names[..2].iter().map(brief).chain(names[2..].iter().map(self_made)));
    let run = product.fetch(&web, &names);
    run.clone().flag("--limit", "2").ok();
    names[..2].iter().for_each(|name| web.put(self_made(name)));
    run.exits(1).says("proxy");
    names[..2].iter().for_each(|name| web.put(brief(name)));
    run.ok();
    status(&product).expect(json!({"done": 14}));
}

#[test]
fn a_name_that_is_denied_and_fails_by_turns_is_not_asked_for_ever() {
    let (web, product) = (Web::start([brief("a.test").dns(Dns::Wavering)]), Product::new());
    product.fetch(&web, ["a.test"]).ok();
    product.build()["a.test"].expect(json!({"origin.candidates.0.outcome": "dns-error"}));
}

#[test]
#[cfg(target_os = "linux")]
fn a_voided_answer_that_asks_for_a_long_wait_is_not_asked_for_again() {
    let (gate, product) = (Gate::closed(), Product::new());
    let later = wmrw_tests::Reply::status(429).header("Retry-After", "3600").held(&gate);
    let web = Web::start([Host::new("a.test").fallback(later).at([Address::HttpOnly])]);
    let mut running = product.fetch(&web, ["a.test"]).spawn();
    running.until("the site is in flight", |_| web.request_count() == 1);
    web.set_resolver(Resolver::Every(Dns::NoSuchName));
    gate.open();
    running.wait().exited(1);
    status(&product).expect(json!({"left": 1, "withheld": {"unsteady": 1}}));
    assert_eq!(web.request_count(), 1);
}
