//! Takes one request to its end: origin discovery, redirects, the one retry, and 429s.

use std::time::Duration;

use url::{Position, Url};
use wmrw_shared::response::{Headers, Response};
use wmrw_shared::visit::{
    Candidate, CandidateOutcome, CandidateReason, FailureClass, Fetch, Hop, Method,
    NotFetchedReason, Outcome, Phase, RateLimit, Reachability, Readings, RedirectStop, Visit,
};

use super::redirect::{self, Chain};
use super::{Abandoned, Sent, Transport, rate_limit};
use crate::plan::Conduct;
use crate::plan::{self, Answer, Ask, EarlierResponse, host_of};
use crate::source::live::Message;

const CANDIDATES: [(CandidateReason, &str); 4] = [
    (CandidateReason::HttpsApex, "https://"),
    (CandidateReason::HttpsWwwFallback, "https://www."),
    (CandidateReason::HttpApexFallback, "http://"),
    (CandidateReason::HttpWwwFallback, "http://www."),
];

/// A long shortage voids the same hop again and again, and the first few show it well enough.
const MAX_VOIDED: usize = 50;

pub(super) struct Follower<'a, T> {
    transport: &'a mut T,
    conduct: &'a Conduct,
    /// Requests that may have reached the site, less the first of each HEAD probe.
    spent: u32,
    /// The wait that a 429 has asked for before the next hop.
    hold: Duration,
}

/// A request under way.
#[derive(Default)]
struct Course {
    /// The requested URL, then each redirect that was followed.
    urls: Vec<Url>,
    hops: Vec<Hop>,
    response: Option<Response>,
    retries: u32,
    redirect_stop: Option<RedirectStop>,
    not_followed: Option<Url>,
    rate_limit: Option<RateLimit>,
    must_stop: bool,
    host_opted_out: bool,
    has_reached_the_site: bool,
}

impl<'a, T: Transport> Follower<'a, T> {
    pub(super) fn new(transport: &'a mut T, conduct: &'a Conduct) -> Self {
        Self { transport, conduct, spent: 0, hold: Duration::ZERO }
    }

    /// Sends the request and notes it in the visit. `None` if it could not be sent.
    pub(super) async fn fetch(
        &mut self,
        ask: &Ask,
        visit: &mut Visit,
    ) -> Result<Option<Answer>, Abandoned> {
        let mut course = Course::default();
        let mut next = match &ask.url {
            Some(url) if self.is_others_opt_out(url, visit) => {
                ask.skip(NotFetchedReason::Disallowed, visit);
                return Ok(None);
            }
            Some(url) => {
                course.urls.push(url.clone());
                Some(url.clone())
            }
            None => self.discover(ask, &mut course, visit).await?,
        };
        while let Some(url) = next {
            if !self.hop(&url, ask, &mut course, visit).await? {
                break;
            }
            next = self.after_hop(url, ask, &mut course, visit);
        }
        self.transport.forget_failed_names();
        Ok(conclude(ask, course, visit))
    }

    /// The visited site's own opt-out ends the whole visit, in the transport.
    fn is_others_opt_out(&self, url: &Url, visit: &Visit) -> bool {
        self.transport.is_opted_out(host_of(url))
            && !self.transport.is_opted_out(&visit.site.domain)
    }

    /// Tries robots.txt at each candidate until one connects. Returns the URL to send next.
    async fn discover(
        &mut self,
        ask: &Ask,
        course: &mut Course,
        visit: &mut Visit,
    ) -> Result<Option<Url>, Abandoned> {
        for (reason, prefix) in CANDIDATES {
            let origin = format!("{prefix}{}", visit.site.domain);
            let Ok(url) = Url::parse(&format!("{origin}/robots.txt")) else { continue };
            if self.conduct.limits.https_only && url.scheme() != "https" {
                continue;
            }
            if !self.hop(&url, ask, course, visit).await? {
                break;
            }
            let failure = course.hops.last().and_then(|hop| hop.error.as_ref());
            let failure = failure.filter(|failure| failure.phase < Phase::Headers);
            visit.origin.candidates.push(Candidate {
                origin: origin.clone(),
                reason,
                by: ask.id.clone(),
                outcome: failure.map_or(CandidateOutcome::Connected, |f| outcome_of(f.class)),
                code: failure.map(|failure| failure.code.clone()),
            });
            if failure.is_none() {
                visit.origin.chosen = Some(origin);
                course.urls = vec![url.clone()];
                return Ok(self.after_hop(url, ask, course, visit));
            }
            if course.urls.is_empty() {
                course.urls.push(url);
            }
        }
        Ok(None)
    }

    /// Adds a hop to the course, unless the budget has no room for it or its host opts out.
    async fn hop(
        &mut self,
        url: &Url,
        ask: &Ask,
        course: &mut Course,
        visit: &mut Visit,
    ) -> Result<bool, Abandoned> {
        let headers = self.headers(url, ask);
        let message = Message { url, method: ask.method, headers: &headers };
        while self.can_afford(ask, course) {
            if !self.hold.is_zero() {
                self.transport.hold(std::mem::take(&mut self.hold)).await;
            }
            let (hop, result) = match self.transport.send(&message, ask.crawl_delay).await? {
                Sent::Done(hop, response) => (hop, Some(response)),
                Sent::Voided(hop) => (hop, None),
                Sent::OptedOut => {
                    course.host_opted_out = true;
                    break;
                }
            };
            let phase = hop.error.as_ref().map_or(Phase::Body, |failure| failure.phase);
            if phase >= Phase::Headers {
                self.spent += u32::from(is_charged(ask, course));
                course.has_reached_the_site = true;
            }
            match result {
                None if visit.voided.len() < MAX_VOIDED => visit.voided.push(hop),
                None => {}
                Some(response) => {
                    let attempts = u32::from(phase > Phase::Dns);
                    visit.counts.wire_requests += attempts + hop.address_fallbacks.len() as u32;
                    course.hops.push(hop);
                    course.response = response;
                    return Ok(true);
                }
            }
        }
        if course.response.as_ref().is_some_and(redirect::is_redirect) {
            course.redirect_stop = Some(match course.host_opted_out {
                true => RedirectStop::Disallowed,
                false => RedirectStop::BudgetSpent,
            });
            course.not_followed = course.urls.pop();
        }
        Ok(false)
    }

    fn can_afford(&self, ask: &Ask, course: &Course) -> bool {
        let has_room = |budget| self.spent + ask.spare_gets < budget;
        !is_charged(ask, course) || self.conduct.limits.get_budget.is_none_or(has_room)
    }

    fn headers(&self, url: &Url, ask: &Ask) -> Headers {
        let request = &self.conduct.codebook.request;
        let mut headers = Headers::default();
        headers.push("Host", &url[Position::BeforeHost..Position::AfterPort]);
        headers.push("User-Agent", self.conduct.user_agent(ask.identity));
        headers.push("Accept", ask.accept.as_str());
        headers.push("Accept-Language", request.accept_language.as_str());
        headers.push("Accept-Encoding", request.accept_encoding.as_str());
        for (name, value) in earlier(ask, url).into_iter().flat_map(EarlierResponse::conditions) {
            headers.push(name, value);
        }
        headers
    }

    /// The URL to send next after the hop to `url`: the same one for a retry, or a redirect's.
    fn after_hop(
        &mut self,
        url: Url,
        ask: &Ask,
        course: &mut Course,
        visit: &mut Visit,
    ) -> Option<Url> {
        let may_retry = course.retries == 0 && self.can_afford(ask, course);
        let retry = match &course.response {
            Some(response) if redirect::is_redirect(response) => {
                let target = redirect::target(&url, response);
                return self.redirect(target, ask, course, visit);
            }
            Some(response) if response.status == 429 => {
                self.slow_down(may_retry, ask, course, visit)
            }
            Some(_) => false,
            None => {
                let failure = course.hops.last()?.error.as_ref()?;
                may_retry && failure.class != FailureClass::BlockedAddress
            }
        };
        if !retry {
            return None;
        }
        course.retries += 1;
        course.hops.last_mut()?.retried = true;
        self.transport.forget_failed_names();
        Some(url)
    }

    fn redirect(
        &self,
        target: Option<Url>,
        ask: &Ask,
        course: &mut Course,
        visit: &Visit,
    ) -> Option<Url> {
        let Some(target) = target else {
            course.redirect_stop = Some(RedirectStop::BadLocation);
            return None;
        };
        let chain = Chain {
            urls: &course.urls,
            policy: ask.policy.as_ref(),
            site_policy: ask.site_policy.as_ref(),
            limits: &self.conduct.limits,
        };
        course.redirect_stop = chain.refuses(&target, self.is_others_opt_out(&target, visit));
        match course.redirect_stop {
            None => {
                course.urls.push(target.clone());
                return Some(target);
            }
            Some(RedirectStop::Loop | RedirectStop::Limit) => {}
            Some(_) => course.not_followed = Some(target),
        }
        None
    }

    /// Takes in a 429, and says whether the request is sent once more.
    fn slow_down(
        &mut self,
        may_retry: bool,
        ask: &Ask,
        course: &mut Course,
        visit: &mut Visit,
    ) -> bool {
        let (Some(response), Some(hop)) = (&course.response, course.hops.last()) else {
            return false;
        };
        visit.counts.rate_limit_episodes += 1;
        let asked = rate_limit::retry_after(response, hop.started_at);
        // A challenge does not pass with time. At robots.txt it leads to the refusal check.
        let is_challenge =
            plan::reachability(response, self.conduct) == Reachability::EdgeChallenge;
        let wait = asked.or((!is_challenge).then_some(rate_limit::DEFAULT_WAIT));
        let is_too_long = wait > self.conduct.limits.max_retry_after;
        let is_too_often =
            visit.counts.rate_limit_episodes > 1 && !(is_challenge && ask.policy.is_none());
        if !is_too_long {
            self.hold = wait.unwrap_or_default();
        }
        course.must_stop = is_too_long || is_too_often;
        let retried = may_retry && !is_challenge && !course.must_stop;
        match &mut course.rate_limit {
            Some(first) => first.still_limited_after_retry = true,
            None => {
                course.rate_limit = Some(RateLimit {
                    retry_after_ms: asked.map(crate::millis),
                    waited_ms: if retried { crate::millis(self.hold) } else { 0 },
                    retried,
                    still_limited_after_retry: false,
                });
            }
        }
        retried
    }
}

/// A HEAD probe is beside the budget, but its redirects and its retry are not.
fn is_charged(ask: &Ask, course: &Course) -> bool {
    ask.method == Method::Get || course.has_reached_the_site
}

fn earlier<'a>(ask: &'a Ask, url: &Url) -> Option<&'a EarlierResponse> {
    ask.earlier.as_ref()?.get(url)
}

fn outcome_of(class: FailureClass) -> CandidateOutcome {
    match class {
        FailureClass::Timeout => CandidateOutcome::Timeout,
        FailureClass::TlsError => CandidateOutcome::TlsError,
        FailureClass::DnsError => CandidateOutcome::DnsError,
        FailureClass::BlockedAddress => CandidateOutcome::BlockedAddress,
        FailureClass::ConnectError | FailureClass::ProtocolError => CandidateOutcome::ConnectError,
    }
}

/// Notes the request in the visit, and gives the planner its answer.
fn conclude(ask: &Ask, course: Course, visit: &mut Visit) -> Option<Answer> {
    let (Some(first), Some(last), Some(final_url)) =
        (course.hops.first(), course.hops.last(), course.urls.last())
    else {
        let reason = match course.host_opted_out {
            true => NotFetchedReason::Disallowed,
            false => NotFetchedReason::BudgetSpent,
        };
        ask.skip(reason, visit);
        return None;
    };
    let confirmed = earlier(ask, final_url).filter(|_| last.status == Some(304));
    let until_last = last.started_at.timestamp().duration_since(first.started_at.timestamp());
    visit.counts.urls_requested += 1;
    let fetch = Fetch {
        seq: visit.counts.urls_requested,
        started_at: first.started_at,
        elapsed_ms: u64::try_from(until_last.as_millis()).unwrap_or(0) + last.elapsed_ms,
        redirects: course.urls.len() as u32 - 1,
        redirect_stop: course.redirect_stop,
        not_followed: course.not_followed.map(String::from),
        retries: course.retries,
        rate_limit: course.rate_limit,
        revalidates: confirmed.map(|earlier| earlier.record_id.clone()),
        hops: course.hops,
    };
    let answer = Answer {
        final_url: final_url.clone(),
        readings: confirmed.map_or(Readings::of_fetch(&fetch), |_| Readings::of_status(200)),
        response: confirmed.map(|earlier| earlier.response.clone()).or(course.response),
        redirect_stop: fetch.redirect_stop,
        cut_short: fetch.cut_short(),
        rate_limited: course.must_stop,
    };
    visit.requests.push(ask.request(course.urls.first(), Outcome::Fetched(fetch)));
    Some(answer)
}
