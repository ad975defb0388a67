//! The study: the robots.txt pair, the other probes in a shuffled order, and the linked licence.

use url::Url;
use wmrw_shared::base::hash::{sha256, sha256_hex};
use wmrw_shared::codebook::Probe;
use wmrw_shared::input::domain;
use wmrw_shared::model::probe_id::{
    CONTROL_ROOT, CONTROL_WELL_KNOWN, HOME_HTML, ROBOTS_TXT, ROBOTS_TXT_BROWSER, RSL_LICENSE,
};
use wmrw_shared::model::visit::{Identity, NotFetchedReason, Visit};

use super::{
    Ask, Crawler, Decision, Findings, Planner, ROBOTS_PATH, at_origin, host_of, requestable, stop,
};

pub(super) struct Study<'a> {
    crawler: &'a Crawler,
    order: Vec<&'a Probe>,
    control_name: String,
}

impl<'a> Study<'a> {
    pub(super) fn new(crawler: &'a Crawler, salt: &str, domain: &str) -> Self {
        let order = order(&crawler.codebook.probes, salt, domain);
        Self { crawler, order, control_name: control_name(salt, domain) }
    }

    fn half_of_the_pair(&self, probe: &Probe, visit: &Visit) -> Ask {
        let is_browser = probe.id == ROBOTS_TXT_BROWSER;
        Ask {
            identity: if is_browser { Identity::Browser } else { Identity::Research },
            ..Ask::rules(&probe.id, at_origin(visit, ROBOTS_PATH), self.crawler)
        }
    }
}

/// The first licence on a host of the domain, or on the one that served robots.txt.
pub(super) fn license(visit: &Visit, findings: &Findings) -> Option<Url> {
    let robots = findings.robots.as_ref()?;
    let served_by = robots.final_url.as_ref().map(host_of);
    let links = robots.policy.licenses().iter();
    links.filter_map(|value| requestable(Url::parse(value).ok()?)).find(|url| {
        domain::is_within(host_of(url), &visit.site.domain) || Some(host_of(url)) == served_by
    })
}

impl Planner for Study<'_> {
    fn plan(&self) -> Vec<String> {
        self.order.iter().map(|probe| probe.id.clone()).collect()
    }

    fn decide(&self, visit: &Visit, findings: &Findings) -> Decision {
        // Whatever stops a site, both requests of the pair are made.
        if let Some(probe) = self.order[..2].get(visit.requests.len()) {
            return Decision::Send(self.half_of_the_pair(probe, visit));
        }
        if let Some(decision) = stop::due(visit, findings, self.crawler) {
            return decision;
        }
        let Some(probe) = stop::next_probe(&self.order, |probe| &probe.id, visit, findings) else {
            return Decision::End;
        };
        let url = match &probe.path {
            Some(path) => at_origin(visit, &path.replace(Probe::RANDOM, &self.control_name)),
            None => license(visit, findings),
        };
        let ask = Ask::get(&probe.id, url, self.crawler);
        let is_refusal_check =
            probe.id == HOME_HTML && findings.refusal().is_some() && visit.stop.is_none();
        if !self.crawler.selected.contains(&probe.id) && !is_refusal_check {
            return Decision::skip(ask, NotFetchedReason::NotSelected);
        }
        if probe.id == RSL_LICENSE && ask.url.is_none() && visit.stop.is_none() {
            return Decision::skip(ask, NotFetchedReason::NoLicensePointer);
        }
        Decision::admit(ask, visit, findings)
    }
}

/// The ids of the `chosen` probes and of those that they need. Only the pair shows a wall that no
/// signature knows, and only its folder's control tells a file from a catch-all.
pub(crate) fn select(probes: &[Probe], chosen: &[String]) -> Vec<String> {
    let files = probes.iter().filter(|probe| chosen.contains(&probe.id) && !probe.has_role());
    let controls = files.filter_map(|file| file.path.as_deref()).map(|path| {
        if path.starts_with("/.well-known/") { CONTROL_WELL_KNOWN } else { CONTROL_ROOT }
    });
    let needed: Vec<_> = controls.chain([ROBOTS_TXT, ROBOTS_TXT_BROWSER]).collect();
    let ids = probes.iter().map(|probe| probe.id.clone());
    ids.filter(|id| chosen.contains(id) || needed.contains(&id.as_str())).collect()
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
