//! The scan: a short fixed list of probes, within a budget of GETs.

use std::collections::VecDeque;

use url::Url;
use wmrw_shared::probe_id::{DOCS, DOCS_ROBOTS_TXT, HOME_HTML, LLMS_TXT, ROBOTS_TXT};
use wmrw_shared::robots::OwnRules;
use wmrw_shared::scan::{PROBES, Probe};
use wmrw_shared::visit::{NotFetchedReason, Reachability, Stop, Visit};

use super::place::Place;
use super::policy::heed_rate_limit;
use super::refusal::Refusal;
use super::{Answer, Ask, Planner, Policy, at_origin};
use crate::plan::Conduct;

pub(super) struct Scan<'a> {
    conduct: &'a Conduct,
    queue: VecDeque<&'static Probe>,
    policy: Policy,
    refusal: Refusal,
    place: Place,
    /// The documentation host, once the site has named it, after its place in the codebook's list.
    docs: Option<(usize, String)>,
    docs_policy: Option<Policy>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(conduct: &'a Conduct, visit: &mut Visit) -> Self {
        visit.plan = PROBES.iter().map(|probe| probe.id.to_owned()).collect();
        Self {
            conduct,
            queue: PROBES.iter().collect(),
            policy: Policy::default(),
            refusal: Refusal::default(),
            place: Place::default(),
            docs: None,
            docs_policy: None,
        }
    }

    fn ask(&self, probe: &Probe, visit: &Visit) -> Ask {
        let at_docs =
            |(_, host): &(_, String)| Url::parse(&format!("https://{host}{}", probe.path));
        let url = match self.place.of(probe) {
            _ if probe.is_for_docs() => self.docs.as_ref().and_then(|docs| at_docs(docs).ok()),
            Some(origin) => origin.join(probe.path).ok(),
            None => at_origin(visit, probe.path),
        };
        // Most checks rest on the home page, and the docs' robots.txt is of no use alone.
        let home_is_to_come = self.queue.iter().any(|later| later.id == HOME_HTML);
        let spare = probe.id == DOCS_ROBOTS_TXT || (home_is_to_come && probe.id != ROBOTS_TXT);
        let (method, spare_gets) = (probe.method, u32::from(spare));
        let site_policy = probe.is_for_docs().then(|| self.policy.clone());
        Ask { method, spare_gets, site_policy, ..Ask::get(probe.id, url, self.conduct) }
    }

    fn admit_docs(&self, ask: Ask, visit: &mut Visit) -> Option<Ask> {
        let unsent = visit.request(DOCS_ROBOTS_TXT).and_then(|request| request.not_fetched());
        // Both hosts are often one server, so the site's own delay holds here too.
        let site_delay = self.policy.honoured_delay(self.conduct);
        let paced = |ask: Ask| Ask { crawl_delay: ask.crawl_delay.max(site_delay), ..ask };
        let reason = match (visit.stop, &self.docs, &self.docs_policy) {
            (Some(stop), ..) => stop.into(),
            (_, None, _) => NotFetchedReason::NoDocsHint,
            (_, _, Some(policy)) => return policy.admit(ask, self.conduct, visit).map(paced),
            _ => match unsent {
                Some(reason) => reason,
                None => return Some(paced(ask)),
            },
        };
        ask.skip(reason, visit);
        None
    }

    fn read_robots(&mut self, answer: &Answer, visit: &mut Visit) {
        self.policy = Policy::of(answer, self.conduct);
        self.policy.adopt(answer, visit);
        heed_rate_limit(answer, visit);
        if self.policy.rules().is_some_and(OwnRules::disallows_everything) {
            visit.stop = Some(Stop::Declined);
        }
        if visit.stop.is_none() {
            self.refusal = Refusal::of(answer, self.conduct);
        }
        if self.refusal.awaits_home() {
            self.queue.make_contiguous().sort_by_key(|probe| probe.id != HOME_HTML);
        }
    }

    /// Only the site's own content counts: an error page may name any host.
    fn notice_docs(&mut self, answer: &Answer, domain: &str) {
        let is_served = answer.reachability(self.conduct) == Reachability::Ok;
        let Some(body) = answer.body(self.conduct).filter(|_| is_served) else { return };
        let named = self.conduct.codebook.scan.docs_host(&body.bytes, domain);
        self.docs = self.docs.take().into_iter().chain(named).min();
    }
}

impl Planner for Scan<'_> {
    fn next(&mut self, visit: &mut Visit) -> Option<Ask> {
        loop {
            // The home page was the last request, and was not sent.
            if visit.request(HOME_HTML).is_some() {
                self.refusal.settle(None, self.conduct, visit);
            }
            let probe = self.queue.pop_front()?;
            let ask = self.ask(probe, visit);
            let ask = match probe.id {
                ROBOTS_TXT => Some(ask),
                DOCS_ROBOTS_TXT | DOCS => self.admit_docs(ask, visit),
                _ => self.policy.admit(ask, self.conduct, visit),
            };
            if ask.is_some() {
                return ask;
            }
        }
    }

    fn answered(&mut self, ask: &Ask, answer: &Answer, visit: &mut Visit) {
        let id = ask.id.as_str();
        if !matches!(id, DOCS_ROBOTS_TXT | DOCS) {
            self.place.notice(id, visit);
        }
        if matches!(id, LLMS_TXT | HOME_HTML) {
            self.notice_docs(answer, &visit.site.domain);
        }
        match id {
            ROBOTS_TXT => self.read_robots(answer, visit),
            DOCS_ROBOTS_TXT => self.docs_policy = Some(Policy::of(answer, self.conduct)),
            HOME_HTML => self.refusal.settle(Some(answer), self.conduct, visit),
            _ => {}
        }
        heed_rate_limit(answer, visit);
    }
}
