//! The ledger: robots.txt, then llms.txt and the linked licences if the rules allow.

use std::sync::Arc;

use url::Url;
use wmrw_shared::input::domain;
use wmrw_shared::model::probe_id::{LLMS_TXT, ROBOTS_TXT, RSL_LICENSE};
use wmrw_shared::model::visit::NotFetchedReason::{BudgetSpent, UnusableLink};
use wmrw_shared::model::visit::{NotFetchedReason, Visit};

use super::own_policy::Policy;
use super::{
    Ask, Crawler, Decision, Earlier, Findings, Planner, ROBOTS_PATH, at_origin, host_of,
    requestable, stop,
};

/// The robots.txt of another host that a licence is on.
const RSL_ROBOTS_TXT: &str = "rsl-robots-txt";
pub(super) const PROBES: [&str; 4] = [ROBOTS_TXT, LLMS_TXT, RSL_ROBOTS_TXT, RSL_LICENSE];
/// The licence links that get an entry each. One entry stands for all further ones.
const MOST_NAMED: usize = 50;

pub(super) struct Ledger<'a> {
    pub(super) crawler: &'a Crawler,
    pub(super) earlier: Option<Arc<Earlier>>,
}

impl Ledger<'_> {
    fn ask(&self, id: &str, url: Option<Url>) -> Ask {
        let is_for_rules = matches!(id, ROBOTS_TXT | RSL_ROBOTS_TXT);
        Ask { is_for_rules, earlier: self.earlier.clone(), ..Ask::get(id, url, self.crawler) }
    }

    /// What stops the visit later does not make robots.txt unread.
    fn no_license(&self, policy: &Policy, visit: &Visit) -> Decision {
        let reason = match (policy, visit.stop) {
            (Policy::DisallowAll | Policy::Undecided, Some(stop)) => stop.into(),
            _ => NotFetchedReason::NoLicensePointer,
        };
        Decision::skip(self.ask(RSL_LICENSE, None), reason)
    }

    fn license(&self, url: Url, visit: &Visit, findings: &Findings) -> Decision {
        let ask = self.ask(RSL_LICENSE, Some(url.clone()));
        if url.scheme() != "https" {
            return Decision::skip(ask, NotFetchedReason::NotHttps);
        }
        if let Some(stop) = visit.stop {
            return Decision::skip(ask, stop);
        }
        let is_within_the_site = domain::same_site(host_of(&url), &visit.site.domain);
        if is_within_the_site && findings.origin_forbids(&url).is_some() {
            return Decision::admit(ask, visit, findings);
        }
        let robots = url.join(ROBOTS_PATH).ok();
        let wanted = robots.as_ref().map(Url::as_str);
        let was_asked = visit.requests.iter().any(|request| request.url.as_deref() == wanted);
        if was_asked || findings.policy_at(&url).is_some() {
            Decision::Send(ask)
        } else {
            Decision::Send(self.ask(RSL_ROBOTS_TXT, robots))
        }
    }
}

impl Planner for Ledger<'_> {
    fn plan(&self) -> Vec<String> {
        [ROBOTS_TXT, LLMS_TXT, RSL_LICENSE].map(String::from).into()
    }

    fn decide(&self, visit: &Visit, findings: &Findings) -> Decision {
        if visit.requests.is_empty() {
            return Decision::Send(self.ask(ROBOTS_TXT, None));
        }
        if let Some(decision) = stop::due(visit, findings, self.crawler) {
            return decision;
        }
        if visit.request(LLMS_TXT).is_none() {
            return Decision::admit(
                self.ask(LLMS_TXT, at_origin(visit, "/llms.txt")),
                visit,
                findings,
            );
        }
        let robots = findings.robots.as_ref();
        let policy = robots.map_or(&Policy::DisallowAll, |robots| &robots.policy);
        let decided = visit.requests.iter().filter(|request| request.id == RSL_LICENSE).count();
        match links(policy.licenses(), robots.and_then(|it| it.final_url.as_ref())).nth(decided) {
            Some(Ok(url)) if decided < self.crawler.limits.max_licenses => {
                self.license(url, visit, findings)
            }
            Some(Ok(url)) => Decision::skip(self.ask(RSL_LICENSE, Some(url)), BudgetSpent),
            Some(Err(reason)) => Decision::skip(self.ask(RSL_LICENSE, None), reason),
            None if decided == 0 => self.no_license(policy, visit),
            None => Decision::End,
        }
    }
}

/// The distinct URLs of the `License:` lines, and then why any lines are left without one.
fn links(
    values: &[String],
    base: Option<&Url>,
) -> impl Iterator<Item = Result<Url, NotFetchedReason>> {
    let mut named = Vec::new();
    let urls = move || values.iter().map(move |value| link(value, base));
    let distinct = urls().flatten().filter(move |url| {
        let is_new = !named.contains(url);
        named.extend(is_new.then(|| url.clone()));
        is_new
    });
    let listed = distinct.take(MOST_NAMED + 1).enumerate();
    let listed = listed.map(|(nth, url)| if nth < MOST_NAMED { Ok(url) } else { Err(BudgetSpent) });
    listed.chain(urls().filter(Option::is_none).take(1).map(|_| Err(UnusableLink)))
}

/// RSL asks for an absolute URL. What is plainly a path is meant as one too, but `CC-BY-4.0` is not.
fn link(value: &str, base: Option<&Url>) -> Option<Url> {
    let starts_with_a_host = value.split_once('/').is_some_and(|(first, _)| first.contains('.'));
    let is_file_name = value.ends_with(".xml") && !value.contains(' ') && !starts_with_a_host;
    let is_path = is_file_name || ["/", "./", "../"].iter().any(|it| value.starts_with(it));
    requestable(Url::options().base_url(base.filter(|_| is_path)).parse(value).ok()?)
}

#[test]
fn every_licence_line_is_accounted_for() {
    let base = Url::parse("https://www.a.test/r/robots.txt").unwrap();
    let found = |values: &[String]| {
        Vec::from_iter(links(values, Some(&base)).map(|link| link.map(String::from)))
    };
    let values = [
        "CC-BY-4.0",
        "/l.xml",
        "x/l.xml",
        "https://www.a.test/l.xml#x",
        "//b.test/l",
        "b.test/l.xml",
    ];
    let urls = ["https://www.a.test/l.xml", "https://www.a.test/r/x/l.xml", "https://b.test/l"];
    let expected = urls.into_iter().map(|url| Ok(url.to_owned())).chain([Err(UnusableLink)]);
    assert_eq!(found(&values.map(String::from)), Vec::from_iter(expected));
    let many = found(&Vec::from_iter((0..1000).map(|n| format!("/{n}"))));
    assert_eq!(many[MOST_NAMED - 1..], [Ok("https://www.a.test/49".into()), Err(BudgetSpent)]);
}
