//! Visits over a scripted source: what must hold whatever a site answers.

use std::collections::HashMap;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::profile::{DEFAULT_TOKEN, Profile};
use wmrw_shared::model::response::Response;
use wmrw_shared::model::visit::{Failure, FailureClass, Hop, Method, Phase, Status};

use super::*;
use crate::plan;
use crate::source::{Message, Sent};

/// Every 200 is this text, which serves as robots.txt and points to licences and docs.
const BODY: &str = "License: https://site.test/rsl.xml\nLicense: https://other.test/rsl.xml\n\
    License: https://opted-out.test/rsl.xml\nLicense: http://site.test/plain.xml\n\
    User-agent: *\nDisallow: /private\n# [Docs](https://docs.site.test/)\n";

#[derive(Clone, Debug)]
enum Reply {
    Status(u16),
    /// `{}` stands for a number, so that a chain need not loop.
    Redirect(&'static str),
    Fail(Phase),
    Void(Phase),
    Stale,
}

struct Script {
    replies: std::iter::Cycle<std::vec::IntoIter<Reply>>,
    /// The requests that may have arrived.
    sent: Vec<(Method, Url)>,
}

impl Source for Script {
    type Abandoned = ();

    async fn send(&mut self, message: &Message<'_>) -> Result<Sent, ()> {
        let reply = self.replies.next().unwrap();
        if matches!(reply, Reply::Stale) {
            return Ok(Sent::Stale);
        }
        let failed_in = match reply {
            Reply::Fail(phase) | Reply::Void(phase) => Some(phase),
            _ => None,
        };
        if failed_in.is_none_or(|phase| phase >= Phase::Headers) {
            self.sent.push((message.method, message.url.clone()));
        }
        let error = failed_in.map(|phase| Failure {
            class: FailureClass::Timeout,
            code: "ETIMEDOUT".to_owned(),
            phase,
            message: String::new(),
            status_seen: None,
        });
        let mut hop = Hop { error, ..Hop::new(message.url.as_str(), Time::now()) };
        let mut response = Response { status: 302, body: BODY.into(), ..Response::default() };
        match reply {
            Reply::Fail(_) => return Ok(Sent::Done(hop, None)),
            Reply::Void(_) => return Ok(Sent::Voided(hop)),
            Reply::Stale => unreachable!(),
            Reply::Status(status) => response.status = status,
            Reply::Redirect(to) => {
                response.headers.push("location", to.replace("{}", &self.sent.len().to_string()));
            }
        }
        hop.status = Some(response.status);
        Ok(Sent::Done(hop, Some(response)))
    }

    fn is_opted_out(&self, host: &str) -> bool {
        host == "opted-out.test"
    }

    fn forget_failed_names(&mut self) {}
}

fn crawler(profile: Profile) -> Crawler {
    let (token, contact) = (DEFAULT_TOKEN.to_owned(), "https://lab.test/".to_owned());
    let codebook = Codebook::built_in();
    let selected = codebook.probes.iter().map(|probe| probe.id.clone()).collect();
    Crawler { profile, limits: profile.limits(), codebook, selected, token, contact }
}

/// Visits a site that gives `replies` in turn, again and again.
fn visit(crawler: &Crawler, mut replies: Vec<Reply>) -> (Visit, Vec<(Method, Url)>) {
    // Our own failures must pass at some point.
    replies.push(Reply::Status(200));
    let domain = "site.test".to_owned();
    let site = Site {
        domain,
        rank: None,
        stratum: None,
        sample_order: 1,
        category: None,
        columns: <_>::default(),
    };
    let visit = Visit::new(crawler.profile, site, Status::Collected, DEFAULT_TOKEN, Time::now());
    let planner = plan::planner(crawler, "salt", &HashMap::new(), "site.test");
    let mut script = Script { replies: replies.into_iter().cycle(), sent: Vec::new() };
    let outcome = pin!(make_visit(&*planner, &mut script, crawler, visit, |_| {}))
        .poll(&mut Context::from_waker(Waker::noop()));
    let Poll::Ready(Ok(visit)) = outcome else { panic!("a script never waits") };
    (visit, script.sent)
}

fn replies() -> impl Strategy<Value = Vec<Reply>> {
    use prop::sample::select;
    let phase = || select(&[Phase::Dns, Phase::Connect, Phase::Headers, Phase::Body][..]);
    let targets = &[
        "/{}",
        "/{}",
        "/",
        "https://www.site.test/robots.txt",
        "http://site.test/{}",
        "https://shop.site.test/{}",
        "https://host-{}.site.test/",
        "https://other.test/{}",
        "https://opted-out.test/",
        "mailto:x",
    ];
    let reply = prop_oneof![
        6 => Just(Reply::Status(200)),
        2 => select(&[304, 403, 404, 404, 429, 503][..]).prop_map(Reply::Status),
        5 => select(&targets[..]).prop_map(Reply::Redirect),
        1 => phase().prop_map(Reply::Fail),
        1 => phase().prop_map(Reply::Void),
    ];
    prop::collection::vec(reply, 0..40)
}

fn check(profile: Profile, property: impl Fn(Visit, Vec<(Method, Url)>)) {
    let config = ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(9309),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let crawler = crawler(profile);
    proptest!(config, |(replies in replies())| {
        let (visit, sent) = visit(&crawler, replies);
        assert!(sent.iter().all(|(_, url)| url.host_str() != Some("opted-out.test")));
        for fetch in visit.requests.iter().filter_map(|request| request.fetch()) {
            assert!(fetch.redirects <= 5 && fetch.retries <= 1 && !fetch.hops.is_empty());
        }
        property(visit, sent);
    });
}

#[test]
fn no_answers_take_a_scan_past_its_budget() {
    check(Profile::Scan, |visit, sent| {
        let gets = sent.iter().filter(|(method, _)| *method == Method::Get).count();
        assert!(gets <= 8 && sent.len() <= 8 + 3, "{sent:?}");
        assert_eq!(visit.requests.len(), visit.plan.len());
    });
}

#[test]
fn a_study_accounts_for_every_probe_and_always_sends_the_pair() {
    check(Profile::Study, |visit, _| {
        let mut ids: Vec<_> = visit.requests.iter().map(|request| request.id.clone()).collect();
        let mut planned = visit.plan.clone();
        ids.sort();
        planned.sort();
        assert_eq!(ids, planned);
        assert!(visit.requests[..2].iter().all(|request| request.fetch().is_some()));
        assert!(visit.own_policy.is_some());
    });
}

#[test]
fn the_ledger_never_leaves_https_and_reads_a_hosts_robots_txt_before_its_licence() {
    check(Profile::Ledger, |_, sent| {
        assert!(sent.iter().all(|(_, url)| url.scheme() == "https"));
        let place = |path| {
            let url = format!("https://other.test{path}");
            sent.iter().position(|(_, sent)| sent.as_str() == url)
        };
        if let Some(license) = place("/rsl.xml") {
            assert!(place("/robots.txt").is_some_and(|robots| robots < license));
        }
    });
}

#[test]
fn a_redirect_into_a_disallowed_path_is_not_sent() {
    let mut replies = vec![Reply::Status(200); 2];
    replies.extend(vec![Reply::Redirect("/private/{}"); 30]);
    let (visit, sent) = visit(&crawler(Profile::Study), replies);
    assert_eq!((visit.counts.urls_requested, sent.len()), (26, 26));
    assert!(sent.iter().all(|(_, url)| !url.path().starts_with("/private")));
}

#[test]
fn in_every_profile_a_hosts_robots_txt_comes_before_anything_else_there() {
    for profile in [Profile::Study, Profile::Ledger, Profile::Scan] {
        check(profile, |visit, _| {
            let urls = |for_rules: bool| {
                let wanted = visit
                    .all_requests()
                    .filter(move |it| it.id.contains("robots-txt") == for_rules);
                let hops = wanted.filter_map(|it| it.fetch()).flat_map(|fetch| &fetch.hops);
                hops.map(|hop| Url::parse(&hop.url).unwrap())
            };
            for url in urls(false) {
                let is_read = |it: Url| it.host() == url.host() && it.path() == "/robots.txt";
                assert!(urls(true).any(is_read), "{url}");
            }
            assert!(visit.consulted.len() <= plan::MAX_HOSTS);
        });
    }
}

#[test]
fn after_a_long_break_robots_txt_is_read_again_and_obeyed() {
    let break_then = |status| {
        let mut replies = vec![Reply::Status(200); 5];
        replies.extend([Reply::Stale, Reply::Status(status)]);
        replies.extend(vec![Reply::Status(200); 30]);
        let (visit, sent) = visit(&crawler(Profile::Study), replies);
        assert_eq!(sent[5].1.path(), "/robots.txt");
        (visit.counts.urls_requested, sent.len(), visit.stop)
    };
    assert_eq!(break_then(200), (26, 27, None));
    assert_eq!(break_then(503), (5, 6, Some(wmrw_shared::model::visit::Stop::RobotsUnreachable)));
}
