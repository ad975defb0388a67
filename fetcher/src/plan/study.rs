//! The study: the robots.txt pair, 23 probes in a shuffled order, and the linked licence.

use std::collections::VecDeque;

use url::Url;
use wmrw_shared::codebook::Probe;
use wmrw_shared::domain;
use wmrw_shared::hash::{sha256, sha256_hex};
use wmrw_shared::probe_id::ROBOTS_TXT_BROWSER;
use wmrw_shared::visit::{Identity, NotFetchedReason, Visit};

use super::policy::heed_rate_limit;
use super::refusal::Refusal;
use super::{Answer, Ask, HOME_HTML, Planner, Policy, ROBOTS_TXT, RSL_LICENSE, at_origin, host_of};
use crate::plan::Conduct;

pub(super) struct Study<'a> {
    conduct: &'a Conduct,
    queue: VecDeque<&'a Probe>,
    control_name: String,
    policy: Policy,
    license: Option<Url>,
    refusal: Refusal,
}

impl<'a> Study<'a> {
    pub(super) fn new(conduct: &'a Conduct, salt: &str, visit: &mut Visit) -> Self {
        let domain = &visit.site.domain;
        let queue = order(&conduct.codebook.probes, salt, domain);
        visit.plan = queue.iter().map(|probe| probe.id.clone()).collect();
        Self {
            conduct,
            queue: queue.into(),
            control_name: control_name(salt, domain),
            policy: Policy::default(),
            license: None,
            refusal: Refusal::default(),
        }
    }

    fn take_next(&mut self, visit: &Visit) -> Option<&'a Probe> {
        let pair_is_done = visit.requests.len() >= 2;
        let home = || self.queue.iter().position(|probe| probe.id == HOME_HTML);
        let next = if pair_is_done && self.refusal.awaits_home() { home() } else { None };
        self.queue.remove(next.unwrap_or(0))
    }

    fn ask(&self, probe: &Probe, visit: &Visit) -> Ask {
        let url = match &probe.path {
            Some(path) => at_origin(visit, &path.replace(Probe::RANDOM, &self.control_name)),
            None => self.license.clone(),
        };
        Ask::get(&probe.id, url, self.conduct)
    }

    fn read_robots(&mut self, answer: &Answer, visit: &mut Visit) {
        self.policy = Policy::of(answer, self.conduct);
        self.policy.adopt(answer, visit);
        self.refusal = Refusal::of(answer, self.conduct);
        self.license = self.policy.licenses().find(|url| {
            domain::is_within(host_of(url), &visit.site.domain)
                || host_of(url) == host_of(&answer.final_url)
        });
    }
}

impl Planner for Study<'_> {
    fn next(&mut self, visit: &mut Visit) -> Option<Ask> {
        loop {
            if visit.stop.is_some() {
                self.refusal = Refusal::default();
            }
            let ask = self.take_next(visit).map(|probe| self.ask(probe, visit))?;
            match ask.id.as_str() {
                // Whatever stops a site, both requests of the pair are made.
                ROBOTS_TXT => return Some(ask),
                ROBOTS_TXT_BROWSER => {
                    let crawl_delay = self.policy.honoured_delay(self.conduct);
                    return Some(Ask { identity: Identity::Browser, crawl_delay, ..ask });
                }
                RSL_LICENSE if ask.url.is_none() && visit.stop.is_none() => {
                    ask.skip(NotFetchedReason::NoLicensePointer, visit);
                    continue;
                }
                _ => {}
            }
            if let Some(ask) = self.policy.admit(ask, self.conduct, visit) {
                return Some(ask);
            }
            self.refusal.settle(None, self.conduct, visit);
        }
    }

    fn answered(&mut self, ask: &Ask, answer: &Answer, visit: &mut Visit) {
        match ask.id.as_str() {
            ROBOTS_TXT => self.read_robots(answer, visit),
            // The browser may find the origin that the research identity did not.
            ROBOTS_TXT_BROWSER if visit.own_policy.is_some() && visit.origin.chosen.is_some() => {
                visit.stop = self.policy.stop().or(visit.stop);
            }
            HOME_HTML => self.refusal.settle(Some(answer), self.conduct, visit),
            _ => {}
        }
        heed_rate_limit(answer, visit);
    }
}

/// The pair first and the licence last. Sorting by hash shuffles alike on every machine.
fn order<'a>(probes: &'a [Probe], salt: &str, domain: &str) -> Vec<&'a Probe> {
    let browser_first = sha256(format!("{salt}:robots-order:{domain}").as_bytes())[0] & 1 == 1;
    let mut order: Vec<_> = probes.iter().collect();
    order.sort_by_cached_key(|probe| {
        let place = match probe.id.as_str() {
            ROBOTS_TXT => u8::from(browser_first),
            ROBOTS_TXT_BROWSER => u8::from(!browser_first),
            RSL_LICENSE => 3,
            _ => 2,
        };
        (place, sha256(format!("{salt}:probe-order:{domain}:{}", probe.id).as_bytes()))
    });
    order
}

/// A name that no site has, always with a digit in it.
fn control_name(salt: &str, domain: &str) -> String {
    format!("w7{}", &sha256_hex(format!("{salt}:control:{domain}").as_bytes())[..18])
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use wmrw_shared::codebook::Codebook;

    use super::*;

    #[test]
    fn the_order_varies_by_site_between_the_pair_and_the_licence() {
        let codebook = Codebook::built_in();
        let ids = |domain: &str| -> Vec<_> {
            order(&codebook.probes, "salt", domain).iter().map(|probe| probe.id.clone()).collect()
        };
        let plans: HashSet<_> = (0..200).map(|n| ids(&format!("site-{n}.test"))).collect();
        assert_eq!(plans.len(), 200);
        assert!(plans.contains(&ids("site-0.test")));
        for plan in &plans {
            assert!(plan[..2].iter().all(|id| id.starts_with(ROBOTS_TXT)));
            assert_eq!(plan[25], RSL_LICENSE);
        }
        let research_first = plans.iter().filter(|plan| plan[0] == ROBOTS_TXT).count();
        assert!((75..125).contains(&research_first), "{research_first}");
    }
}
