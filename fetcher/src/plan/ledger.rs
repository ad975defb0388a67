//! The ledger: robots.txt, then llms.txt and the linked licences if the rules allow.

use std::sync::Arc;

use url::Url;
use wmrw_shared::input::domain;
use wmrw_shared::model::probe_id::{LLMS_TXT, ROBOTS_TXT, RSL_LICENSE};
use wmrw_shared::model::visit::{NotFetchedReason, Visit};

use super::own_policy::Policy;
use super::{
    Ask, Crawler, Decision, Earlier, Findings, Planner, ROBOTS_PATH, at_origin, host_of, stop,
};

/// The robots.txt of another host that a licence is on.
const RSL_ROBOTS_TXT: &str = "rsl-robots-txt";
pub(super) const PROBES: [&str; 4] = [ROBOTS_TXT, LLMS_TXT, RSL_ROBOTS_TXT, RSL_LICENSE];

pub(super) struct Ledger<'a> {
    pub(super) crawler: &'a Crawler,
    pub(super) earlier: Option<Arc<Earlier>>,
}

impl Ledger<'_> {
    fn ask(&self, id: &str, url: Option<Url>) -> Ask {
        let is_for_rules = matches!(id, ROBOTS_TXT | RSL_ROBOTS_TXT);
        Ask { is_for_rules, earlier: self.earlier.clone(), ..Ask::get(id, url, self.crawler) }
    }

    fn licenses(&self, policy: &Policy) -> Vec<Url> {
        let mut licenses = Vec::new();
        for url in policy.licenses() {
            if licenses.len() == self.crawler.limits.max_licenses {
                break;
            }
            if !licenses.contains(&url) {
                licenses.push(url);
            }
        }
        licenses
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
        let policy = findings.robots.as_ref().map_or(&Policy::DisallowAll, |robots| &robots.policy);
        let decided = visit.requests.iter().filter(|request| request.id == RSL_LICENSE).count();
        match self.licenses(policy).into_iter().nth(decided) {
            Some(url) => self.license(url, visit, findings),
            None if decided == 0 => self.no_license(policy, visit),
            None => Decision::End,
        }
    }
}
