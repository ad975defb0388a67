//! The scan: a short fixed list of probes, within a budget of GETs.

use url::Url;
use wmrw_shared::model::probe_id::{DOCS_ROBOTS_TXT, HOME_HTML, ROBOTS_TXT, SITEMAP};
use wmrw_shared::model::scan::{PROBES, Probe};
use wmrw_shared::model::visit::{Method, NotFetchedReason, RedirectStop, Request, Visit};

use super::scan_origin::ScanOrigin;
use super::{Ask, Crawler, Decision, Findings, Planner, at_origin, host_of, stop};

pub(super) struct Scan<'a> {
    pub(super) crawler: &'a Crawler,
}

impl Scan<'_> {
    fn ask(&self, probe: &Probe, visit: &Visit, findings: &Findings) -> Ask {
        let at_docs =
            |(_, host): &(_, String)| Url::parse(&format!("https://{host}{}", probe.path)).ok();
        let origin = ScanOrigin::shown_by(visit);
        let named = findings.sitemap.as_ref().filter(|_| probe.id == SITEMAP);
        let url = match (named, origin.of(probe)) {
            _ if probe.is_for_docs() => findings.docs.as_ref().and_then(at_docs),
            (Some(named), _) => Some(origin.moved(named, visit)),
            (None, Some(origin)) => origin.join(probe.path).ok(),
            (None, None) => at_origin(visit, probe.path),
        };
        // Most checks rest on the home page, and the docs' robots.txt is of no use alone.
        let home_is_to_come =
            !matches!(probe.id, ROBOTS_TXT | HOME_HTML) && visit.request(HOME_HTML).is_none();
        // The docs come last and earn most, so what the small files cost must not decide on them.
        let docs_are_to_come =
            findings.docs.is_some() && probe.id != HOME_HTML && !probe.is_for_docs();
        let held_back = u32::from(home_is_to_come || probe.id == DOCS_ROBOTS_TXT)
            + 2 * u32::from(docs_are_to_come);
        Ask {
            method: probe.method,
            is_for_rules: matches!(probe.id, ROBOTS_TXT | DOCS_ROBOTS_TXT),
            spare_gets: held_back + self.forfeited(probe, held_back, visit),
            ..Ask::get(probe.id, url, self.crawler)
        }
    }

    /// The GETs that unsent requests cost `probe`. Those that were planned after the docs had been
    /// named cannot take what was held back for them, any more than their 404s could.
    fn forfeited(&self, probe: &Probe, held_back: u32, visit: &Visit) -> u32 {
        let cost = |requests: &[Request]| -> u32 {
            let unsent = requests.iter().filter(|request| forfeits_a_get(request));
            unsent.map(|request| 1 + u32::from(is_at_a_new_host(request, visit))).sum()
        };
        let (all, home) =
            (cost(&visit.requests), visit.requests.iter().position(|it| it.id == HOME_HTML));
        let (Some(home), Some(budget), true) =
            (home, self.crawler.limits.get_budget, probe.is_for_docs())
        else {
            return all;
        };
        let slack = budget.saturating_sub(gets_spent(visit) + held_back + 1);
        all.min(slack).max(cost(&visit.requests[..=home]))
    }
}

/// Whether the site kept a request from being sent. That costs the budget what a 404 would have, or
/// hiding one file would buy a look at another.
fn forfeits_a_get(request: &Request) -> bool {
    let is_get = request.method == Method::Get;
    match request.fetch() {
        Some(fetch) => {
            let is_unsent = fetch.hops.last().is_some_and(|hop| !hop.has_reached_the_site());
            fetch.redirect_stop == Some(RedirectStop::Disallowed)
                || (is_unsent && (is_get || fetch.redirects > 0))
        }
        None => is_get && request.not_fetched() != Some(NotFetchedReason::BudgetSpent),
    }
}

/// The first request of a HEAD probe is beside the budget.
fn gets_spent(visit: &Visit) -> u32 {
    let spent = visit.all_requests().filter_map(|request| {
        let sent = request.fetch()?.hops.iter().filter(|hop| hop.has_reached_the_site()).count();
        Some(sent.saturating_sub(usize::from(request.method == Method::Head)))
    });
    spent.sum::<usize>() as u32
}

/// Whether no answer has come from the request's host, so that its robots.txt was not paid for.
fn is_at_a_new_host(request: &Request, visit: &Visit) -> bool {
    let host = |url: &str| Some(host_of(&Url::parse(url).ok()?).to_owned());
    let Some(asked) = request.url.as_deref().and_then(host) else { return false };
    let mut hops = visit.all_requests().filter_map(Request::fetch).flat_map(|fetch| &fetch.hops);
    !hops.any(|hop| hop.has_reached_the_site() && host(&hop.url).as_ref() == Some(&asked))
}

/// The documentation host is another origin, which goes by its own rules.
fn admit_docs(ask: Ask, visit: &Visit) -> Decision {
    let robots = visit.request(DOCS_ROBOTS_TXT);
    let has_failed = robots.and_then(|robots| robots.fetch()?.error()).is_some();
    let reason = (visit.stop.map(Into::into))
        .or(ask.url.is_none().then_some(NotFetchedReason::NoDocsHint))
        .or(robots.and_then(|robots| robots.not_fetched()))
        .or(has_failed.then_some(NotFetchedReason::RobotsUnreachable));
    match reason {
        Some(reason) => Decision::skip(ask, reason),
        None => Decision::Send(ask),
    }
}

impl Planner for Scan<'_> {
    fn plan(&self) -> Vec<String> {
        super::probe_ids(self.crawler)
    }

    fn decide(&self, visit: &Visit, findings: &Findings) -> Decision {
        if let Some(decision) = stop::due(visit, findings, self.crawler) {
            return decision;
        }
        let Some(probe) = stop::next_probe(&PROBES, |probe| probe.id, visit, findings) else {
            return Decision::End;
        };
        let ask = self.ask(probe, visit, findings);
        match probe.id {
            ROBOTS_TXT => Decision::Send(ask),
            _ if probe.is_for_docs() => admit_docs(ask, visit),
            _ => Decision::admit(ask, visit, findings),
        }
    }
}
