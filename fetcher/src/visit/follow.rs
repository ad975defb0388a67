//! Takes one request to its end: origin discovery, each host's rules, redirects and the one retry.

use std::time::Duration;

use url::{Position, Url};
use wmrw_shared::input::domain;
use wmrw_shared::model::response::Headers;
use wmrw_shared::model::visit::{
    Candidate, CandidateOutcome, CandidateReason, FailureClass, Identity, Method, NotFetchedReason,
    RateLimit, Reachability, RedirectStop,
};

use super::course::{Course, earlier};
use super::log::Log;
use super::redirect::{self, Chain};
use crate::plan::{
    self, Access, Ask, Bar, Conduct, EarlierResponse, MAX_HOSTS, ROBOTS_PATH, host_of,
};
use crate::source::{Message, Sent, Source};

const CANDIDATES: [(CandidateReason, &str); 4] = [
    (CandidateReason::HttpsApex, "https://"),
    (CandidateReason::HttpsWwwFallback, "https://www."),
    (CandidateReason::HttpApexFallback, "http://"),
    (CandidateReason::HttpWwwFallback, "http://www."),
];

pub(super) struct Follower<'a, S> {
    source: &'a mut S,
    conduct: &'a Conduct,
    /// Requests that may have reached the site, less the first of each HEAD probe.
    spent: u32,
    /// The wait that the site has asked for before the next hop.
    retry_after: Duration,
}

impl<'a, S: Source> Follower<'a, S> {
    pub(super) fn new(source: &'a mut S, conduct: &'a Conduct) -> Self {
        Self { source, conduct, spent: 0, retry_after: Duration::ZERO }
    }

    /// Sends the request, and notes in the log what came of it.
    pub(super) async fn fetch(&mut self, ask: &Ask, log: &mut Log<'_>) -> Result<(), S::Abandoned> {
        if ask.is_for_rules && ask.identity == Identity::Research && log.reuse(ask) {
            return Ok(());
        }
        let mut course = Course::to(ask.url.clone());
        match &ask.url {
            None => self.discover(ask, &mut course, log).await?,
            Some(url) if self.is_others_opt_out(url, log) => {
                course.bar(Bar::Reason(NotFetchedReason::Disallowed));
            }
            Some(_) => {}
        }
        while let Some(url) = course.next() {
            let access = match ask.is_for_rules {
                true => Access::Open,
                false => log.findings().access(&url, self.conduct, log.domain()),
            };
            match access {
                Access::Open => self.step(&url, ask, &mut course, log).await?,
                Access::Barred(bar) => course.bar(bar),
                Access::Unconnected(hop) => course.fail_like(&url, hop),
                Access::Unread => {
                    if let Some(bar) = self.consult(&ask.rules_at(&url, self.conduct), log).await? {
                        course.bar(bar);
                    }
                }
            }
        }
        self.source.forget_failed_names();
        match course.conclude(ask) {
            Ok((fetch, answer)) => log.fetched(ask, fetch, answer),
            Err(bar) => log.skip(ask, bar),
        }
        Ok(())
    }

    /// Reads a host's robots.txt, or says why the host must be left alone without it.
    async fn consult(&mut self, ask: &Ask, log: &mut Log<'_>) -> Result<Option<Bar>, S::Abandoned> {
        if log.visit().consulted.len() >= MAX_HOSTS {
            return Ok(Some(Bar::Reason(NotFetchedReason::RobotsUnreachable)));
        }
        let mut course = Course::to(ask.url.clone());
        while let Some(url) = course.next() {
            self.step(&url, ask, &mut course, log).await?;
        }
        let (fetch, answer) = match course.conclude(ask) {
            Ok(concluded) => concluded,
            Err(bar) => return Ok(Some(bar)),
        };
        let reason = match answer.redirect_stop {
            Some(RedirectStop::BudgetSpent) => Some(NotFetchedReason::BudgetSpent),
            _ => answer.rate_limited.then_some(NotFetchedReason::RateLimitedStop),
        };
        log.consulted(ask, fetch, answer);
        Ok(reason.map(Bar::Reason))
    }

    /// The visited site's own opt-out ends the whole visit, in the source.
    fn is_others_opt_out(&self, url: &Url, log: &Log<'_>) -> bool {
        self.source.is_opted_out(host_of(url)) && !self.source.is_opted_out(log.domain())
    }

    /// Tries robots.txt at each candidate until one connects.
    async fn discover(
        &mut self,
        ask: &Ask,
        course: &mut Course,
        log: &mut Log<'_>,
    ) -> Result<(), S::Abandoned> {
        for (reason, prefix) in CANDIDATES {
            let origin = format!("{prefix}{}", log.domain());
            let Ok(url) = Url::parse(&format!("{origin}{ROBOTS_PATH}")) else { continue };
            if self.conduct.limits.https_only && url.scheme() != "https" {
                continue;
            }
            course.goes_on = true;
            while !self.hop(&url, ask, course, log).await? {
                if !course.goes_on {
                    return Ok(());
                }
            }
            let unconnected = course.hops.last().filter(|hop| !hop.has_reached_the_site());
            let failure = unconnected.and_then(|hop| hop.error.as_ref());
            log.candidate(Candidate {
                origin,
                reason,
                by: ask.id.clone(),
                outcome: failure.map_or(CandidateOutcome::Connected, |f| outcome_of(f.class)),
                code: failure.map(|failure| failure.code.clone()),
            });
            if failure.is_none() {
                course.urls = vec![url.clone()];
                course.goes_on = self.after_hop(&url, ask, course, log);
                return Ok(());
            }
            if course.urls.is_empty() {
                course.urls.push(url);
            }
        }
        course.goes_on = false;
        Ok(())
    }

    async fn step(
        &mut self,
        url: &Url,
        ask: &Ask,
        course: &mut Course,
        log: &mut Log<'_>,
    ) -> Result<(), S::Abandoned> {
        if self.hop(url, ask, course, log).await? {
            course.goes_on = self.after_hop(url, ask, course, log);
        }
        Ok(())
    }

    /// Says whether a hop was added. If not, the course has ended or `url` is to be tried again.
    async fn hop(
        &mut self,
        url: &Url,
        ask: &Ask,
        course: &mut Course,
        log: &mut Log<'_>,
    ) -> Result<bool, S::Abandoned> {
        if !self.can_afford(ask, course) {
            course.bar(Bar::Reason(NotFetchedReason::BudgetSpent));
            return Ok(false);
        }
        let message = Message {
            probe: &ask.id,
            url,
            // A candidate origin is no redirect of the one before.
            asked: course.urls.first().filter(|_| course.urls.len() > 1).unwrap_or(url),
            method: ask.method,
            headers: &self.headers(url, ask),
            crawl_delay: log.findings().crawl_delay(url, self.conduct, log.domain()),
            retry_after: self.retry_after,
        };
        let sent = self.source.send(&message).await?;
        if let Sent::Done(hop, _) | Sent::Voided(hop) = &sent
            && hop.has_reached_the_site()
        {
            self.spent += u32::from(is_charged(ask, course));
            course.has_reached_the_site = true;
        }
        match sent {
            Sent::Done(hop, response) => {
                self.retry_after = Duration::ZERO;
                log.attempt(&hop);
                (course.response, course.broken) =
                    if hop.error.is_none() { (response, None) } else { (None, response) };
                course.hops.push(hop);
                return Ok(true);
            }
            Sent::Voided(hop) => log.void(hop),
            Sent::Stale => log.forget_rules(),
            Sent::Forgotten => course.start_over().for_each(|hop| log.void(hop)),
            Sent::OptedOut => course.bar(Bar::Reason(NotFetchedReason::Disallowed)),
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

    /// Whether the request goes on after the hop to `url`, by a retry or a redirect.
    fn after_hop(&mut self, url: &Url, ask: &Ask, course: &mut Course, log: &mut Log<'_>) -> bool {
        let may_retry = course.retries == 0 && self.can_afford(ask, course);
        let retry = match &course.response {
            Some(response) if redirect::is_redirect(response) => {
                let target = redirect::target(url, response);
                return self.redirect(target, ask, course, log);
            }
            Some(_) => self.slow_down(may_retry, ask, course, log).unwrap_or(false),
            None => self.slow_down(may_retry, ask, course, log).unwrap_or_else(|| {
                let failure = course.hops.last().and_then(|hop| hop.error.as_ref());
                may_retry && failure.is_some_and(|it| it.class != FailureClass::BlockedAddress)
            }),
        };
        if let Some(hop) = course.hops.last_mut().filter(|_| retry) {
            hop.retried = true;
            course.retries += 1;
            self.source.forget_failed_names();
        }
        retry
    }

    fn redirect(&self, target: Option<Url>, ask: &Ask, course: &mut Course, log: &Log<'_>) -> bool {
        let Some(target) = target else {
            course.redirect_stop = Some(RedirectStop::BadLocation);
            return false;
        };
        let chain = Chain {
            urls: &course.urls,
            is_for_rules: ask.is_for_rules,
            limits: &self.conduct.limits,
        };
        let is_forbidden = || {
            !ask.is_for_rules
                && domain::same_site(host_of(&target), log.domain())
                && log.findings().origin_forbids(&target).is_some()
        };
        course.redirect_stop = (chain.refuses(&target, self.is_others_opt_out(&target, log)))
            .or_else(|| is_forbidden().then_some(RedirectStop::Disallowed));
        match course.redirect_stop {
            None => course.urls.push(target),
            Some(RedirectStop::Loop | RedirectStop::Limit) => {}
            Some(_) => course.not_followed = Some(target),
        }
        course.redirect_stop.is_none()
    }

    /// If the response asks us to slow down, even with a broken body, says whether it is retried.
    fn slow_down(
        &mut self,
        may_retry: bool,
        ask: &Ask,
        course: &mut Course,
        log: &mut Log<'_>,
    ) -> Option<bool> {
        let response = course.response.as_ref().or(course.broken.as_ref())?;
        let sent_at = course.hops.last()?.started_at;
        let wait = plan::wait_asked_by(response, sent_at)?;
        if response.status == 503 && ask.is_for_rules {
            // At robots.txt it is a server error and no rate limit, but we still wait.
            if Some(wait) <= self.conduct.limits.max_retry_after {
                self.retry_after = wait;
            }
            return None;
        }
        // A challenge does not pass with time. At robots.txt it leads to the refusal check.
        let is_challenge =
            plan::reachability(response, self.conduct) == Reachability::EdgeChallenge;
        let asked = plan::retry_after(response, sent_at);
        let wait = if is_challenge { asked } else { Some(wait) };
        let is_too_long = wait > self.conduct.limits.max_retry_after;
        let is_too_often = log.rate_limit_episode() > 1 && !(is_challenge && ask.is_for_rules);
        if !is_too_long {
            self.retry_after = wait.unwrap_or_default();
        }
        course.must_stop = is_too_long || is_too_often;
        let retried = may_retry && !is_challenge && !course.must_stop;
        match &mut course.rate_limit {
            Some(first) => first.still_limited_after_retry = true,
            None => {
                course.rate_limit = Some(RateLimit {
                    retry_after_ms: asked.map(crate::millis),
                    waited_ms: if retried { crate::millis(self.retry_after) } else { 0 },
                    retried,
                    still_limited_after_retry: false,
                });
            }
        }
        Some(retried)
    }
}

/// A HEAD probe is beside the budget, but its redirects and its retry are not.
fn is_charged(ask: &Ask, course: &Course) -> bool {
    ask.method == Method::Get || course.has_reached_the_site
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
