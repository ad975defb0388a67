//! When a site is left before its plan ends, in every profile.

use wmrw_shared::model::probe_id::HOME_HTML;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::{Reachability, RefusalCheck, Stop, Visit};
use wmrw_shared::robots::OwnRules;

use super::{Crawler, Decision, Findings, ROBOTS_PATH, at_origin};

/// The stop, or the refusal check that may lead to one, that the answers so far call for.
pub(super) fn due(visit: &Visit, findings: &Findings, crawler: &Crawler) -> Option<Decision> {
    if visit.stop.is_some() {
        return None;
    }
    if let (Some(robots), None) = (findings.refusal(), visit.refusal_check)
        && visit.request(HOME_HTML).is_some()
    {
        let home = findings.home.unwrap_or(Reachability::NotFetched);
        return Some(Decision::Check(RefusalCheck { robots, home }));
    }
    stop(visit, findings, crawler).map(Decision::Stop)
}

fn stop(visit: &Visit, findings: &Findings, crawler: &Crawler) -> Option<Stop> {
    let policy = &findings.robots.as_ref()?.policy;
    let Some(robots_txt) = at_origin(visit, ROBOTS_PATH) else {
        return Some(Stop::OriginUnreachable);
    };
    let declines = || policy.rules().is_some_and(OwnRules::disallows_everything);
    if crawler.profile == Profile::Scan && declines() {
        return Some(Stop::Declined);
    }
    if visit
        .refusal_check
        .is_some_and(|check| check.home != Reachability::Ok || findings.is_home_walled)
    {
        return Some(Stop::EdgeRefused);
    }
    // The two differ once a visit that was cut off has read robots.txt again.
    let latest = || findings.policy_at(&robots_txt)?.stop(crawler);
    (policy.stop(crawler).or_else(latest))
        .or(findings.is_rate_limited.then_some(Stop::RateLimitedStop))
}

/// The probe of `order` that is decided next. After a refused robots.txt the home page comes at
/// once, since the site is left alone unless that is served.
pub(super) fn next_probe<'a, P>(
    order: &'a [P],
    id: impl Fn(&P) -> &str,
    visit: &Visit,
    findings: &Findings,
) -> Option<&'a P> {
    let decided = visit.requests.len();
    if findings.refusal().is_none() {
        return order.get(decided);
    }
    let is_home = |probe: &&P| id(probe) == HOME_HTML;
    let home = order.iter().find(is_home).filter(|_| visit.stop.is_none());
    home.into_iter().chain(order).find(|probe| visit.request(id(probe)).is_none())
}
