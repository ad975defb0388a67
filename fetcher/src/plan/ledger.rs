//! The ledger: robots.txt, then llms.txt and the linked licences if the rules allow.

use std::collections::VecDeque;
use std::sync::Arc;

use url::{Origin, Url};
use wmrw_shared::visit::{NotFetchedReason, Stop, Visit};

use super::earlier::is_document;
use super::policy::heed_rate_limit;
use super::{
    Answer, Ask, Earlier, LLMS_TXT, Planner, Policy, ROBOTS_PATH, ROBOTS_TXT, RSL_LICENSE,
    at_origin,
};
use crate::plan::Conduct;

/// The robots.txt of another host that a licence is on.
const RSL_ROBOTS_TXT: &str = "rsl-robots-txt";
pub(super) const PROBES: [&str; 4] = [ROBOTS_TXT, LLMS_TXT, RSL_ROBOTS_TXT, RSL_LICENSE];

enum Step {
    Robots,
    Llms,
    License(Url),
    /// There is no link to follow, for this reason.
    NoLicense(NotFetchedReason),
}

pub(super) struct Ledger<'a> {
    conduct: &'a Conduct,
    earlier: Option<Arc<Earlier>>,
    steps: VecDeque<Step>,
    /// The policy of each origin whose robots.txt has been requested.
    policies: Vec<(Origin, Policy)>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(
        conduct: &'a Conduct,
        earlier: Option<Arc<Earlier>>,
        visit: &mut Visit,
    ) -> Self {
        visit.plan = [ROBOTS_TXT, LLMS_TXT, RSL_LICENSE].map(String::from).into();
        Self { conduct, earlier, steps: [Step::Robots, Step::Llms].into(), policies: Vec::new() }
    }

    fn ask(&self, id: &str, url: Option<Url>) -> Ask {
        Ask { earlier: self.earlier.clone(), ..Ask::get(id, url, self.conduct) }
    }

    fn policy_at(&self, url: &Url) -> Option<&Policy> {
        let origin = url.origin();
        self.policies.iter().find(|(known, _)| *known == origin).map(|(_, policy)| policy)
    }

    fn waits_too_long(&self, policy: &Policy) -> bool {
        policy.crawl_delay() > self.conduct.limits.max_crawl_delay
    }

    fn admit(&self, ask: Ask, visit: &mut Visit) -> Option<Ask> {
        let policy = ask.url.as_ref().and_then(|url| self.policy_at(url));
        let policy = policy.cloned().unwrap_or(Policy::DisallowAll);
        if visit.stop.is_none() && self.waits_too_long(&policy) {
            ask.skip(NotFetchedReason::CrawlDelayTooLong, visit);
            return None;
        }
        policy.admit(ask, self.conduct, visit)
    }

    fn license(&mut self, url: Url, visit: &mut Visit) -> Option<Ask> {
        let ask = self.ask(RSL_LICENSE, Some(url.clone()));
        if url.scheme() != "https" {
            ask.skip(NotFetchedReason::NotHttps, visit);
            return None;
        }
        let robots = url.join(ROBOTS_PATH).ok()?;
        if has_opted_out(&robots, visit) {
            ask.skip(NotFetchedReason::Disallowed, visit);
            return None;
        }
        if visit.stop.is_some() || self.policy_at(&url).is_some() {
            return self.admit(ask, visit);
        }
        // It stays so unless an answer says otherwise.
        self.policies.push((url.origin(), Policy::DisallowAll));
        self.steps.push_front(Step::License(url));
        Some(self.ask(RSL_ROBOTS_TXT, Some(robots)))
    }

    fn read_robots(&mut self, answer: &Answer, visit: &mut Visit) {
        let policy = policy_of(answer, self.conduct);
        policy.adopt(answer, visit);
        // Decided now: what stops the visit later does not make robots.txt unread.
        let no_license = visit.stop.map_or(NotFetchedReason::NoLicensePointer, Into::into);
        if self.waits_too_long(&policy) {
            visit.stop.get_or_insert(Stop::CrawlDelayTooLong);
        }
        let mut licenses = Vec::new();
        for url in policy.licenses() {
            if licenses.len() < self.conduct.limits.max_licenses && !licenses.contains(&url) {
                licenses.push(url);
            }
        }
        if licenses.is_empty() {
            self.steps.push_back(Step::NoLicense(no_license));
        }
        self.steps.extend(licenses.into_iter().map(Step::License));
        // After a redirect to another host's robots.txt, we hold that host's policy as well.
        for url in at_origin(visit, ROBOTS_PATH).iter().chain([&answer.final_url]) {
            if url.path() == ROBOTS_PATH && url.query().is_none() {
                self.policies.push((url.origin(), policy.clone()));
            }
        }
    }
}

/// Rules count only if the ledger will record their file as observed.
fn policy_of(answer: &Answer, conduct: &Conduct) -> Policy {
    match Policy::strictly_of(answer, conduct) {
        Policy::Rules(_) if !answer.response.as_ref().is_some_and(is_document) => {
            Policy::DisallowAll
        }
        policy => policy,
    }
}

/// Only an opt-out of its host keeps a robots.txt from being requested.
fn has_opted_out(robots: &Url, visit: &Visit) -> bool {
    visit.requests.iter().any(|request| {
        request.url.as_deref() == Some(robots.as_str())
            && request.not_fetched() == Some(NotFetchedReason::Disallowed)
    })
}

impl Planner for Ledger<'_> {
    fn next(&mut self, visit: &mut Visit) -> Option<Ask> {
        loop {
            let ask = match self.steps.pop_front()? {
                Step::Robots => Some(self.ask(ROBOTS_TXT, None)),
                Step::Llms => self.admit(self.ask(LLMS_TXT, at_origin(visit, "/llms.txt")), visit),
                Step::License(url) => self.license(url, visit),
                Step::NoLicense(reason) => {
                    self.ask(RSL_LICENSE, None).skip(reason, visit);
                    None
                }
            };
            if ask.is_some() {
                return ask;
            }
        }
    }

    fn answered(&mut self, ask: &Ask, answer: &Answer, visit: &mut Visit) {
        match (ask.id.as_str(), self.policies.last_mut()) {
            (ROBOTS_TXT, _) => self.read_robots(answer, visit),
            (RSL_ROBOTS_TXT, Some((_, policy))) => {
                *policy = policy_of(answer, self.conduct);
            }
            _ => {}
        }
        heed_rate_limit(answer, visit);
    }
}
