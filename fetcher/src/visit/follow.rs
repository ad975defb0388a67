//! Takes one request to its end: origin discovery, each host's rules, redirects and the one retry.

use std::time::Duration;

use url::{Position, Url};
use wmrw_shared::input::domain;
use wmrw_shared::model::response::Headers;
use wmrw_shared::model::visit::{
    Candidate, CandidateOutcome, CandidateReason, FailureClass, Fetch, Identity, Method,
    NotFetchedReason, RateLimit, Reachability, RedirectStop,
};

use super::log::Log;
use super::pending::{PendingRequest, earlier};
use super::redirect;
use crate::plan::{
    self, Access, Ask, Crawler, EarlierResponse, FetchResult, MAX_HOSTS, ROBOTS_PATH, SkipCause,
    host_of,
};
use crate::source::{Message, Sent, Source};

pub(super) const CANDIDATES: [(CandidateReason, &str); 4] = [
    (CandidateReason::HttpsApex, "https://"),
    (CandidateReason::HttpsWwwFallback, "https://www."),
    (CandidateReason::HttpApexFallback, "http://"),
    (CandidateReason::HttpWwwFallback, "http://www."),
];

pub(super) struct Follower<'a, S> {
    source: &'a mut S,
    crawler: &'a Crawler,
    /// Requests that may have reached the site, less the first of each HEAD probe.
    spent: u32,
    /// The wait that the site has asked for before the next hop.
    retry_after: Duration,
}

impl<'a, S: Source> Follower<'a, S> {
    pub(super) fn new(source: &'a mut S, crawler: &'a Crawler) -> Self {
        Self { source, crawler, spent: 0, retry_after: Duration::ZERO }
    }

    /// Sends the request, and notes in the log what came of it.
    pub(super) async fn fetch(&mut self, ask: &Ask, log: &mut Log<'_>) -> Result<(), S::Abandoned> {
        if ask.is_for_rules && ask.identity == Identity::Research && log.reuse(ask) {
            return Ok(());
        }
        let mut pending = PendingRequest::to(ask.url.clone());
        match &ask.url {
            None => self.discover(ask, &mut pending, log).await?,
            Some(url) if self.is_others_opt_out(url, log) => {
                pending.bar(SkipCause::Reason(NotFetchedReason::Disallowed));
            }
            Some(_) => {}
        }
        while let Some(url) = pending.next() {
            let access = match ask.is_for_rules {
                true => Access::Open,
                false => log.findings().access(&url, self.crawler, log.domain()),
            };
            match access {
                Access::Open => self.step(&url, ask, &mut pending, log).await?,
                Access::Barred(bar) => pending.bar(bar),
                Access::Unconnected(hop) => pending.fail_like(&url, hop),
                Access::Unread => {
                    if let Some(bar) = self.consult(&ask.rules_at(&url, self.crawler), log).await? {
                        pending.bar(bar);
                    }
                }
            }
        }
        self.source.forget_failed_names();
        match pending.conclude(ask) {
            Ok((fetch, result)) => log.fetched(ask, fetch, result),
            Err(bar) => log.skip(ask, bar),
        }
        Ok(())
    }

    /// Takes the request through its redirects, without reading any host's rules on the way.
    pub(super) async fn follow(
        &mut self,
        ask: &Ask,
        log: &mut Log<'_>,
    ) -> Result<Result<(Fetch, FetchResult), SkipCause>, S::Abandoned> {
        let mut pending = PendingRequest::to(ask.url.clone());
        while let Some(url) = pending.next() {
            self.step(&url, ask, &mut pending, log).await?;
        }
        Ok(pending.conclude(ask))
    }

    /// Reads a host's robots.txt, or says why the host must be left alone without it.
    async fn consult(
        &mut self,
        ask: &Ask,
        log: &mut Log<'_>,
    ) -> Result<Option<SkipCause>, S::Abandoned> {
        if log.visit().consulted.len() >= MAX_HOSTS {
            return Ok(Some(SkipCause::Reason(NotFetchedReason::RobotsUnreachable)));
        }
        let (fetch, result) = match self.follow(ask, log).await? {
            Ok(concluded) => concluded,
            Err(bar) => return Ok(Some(bar)),
        };
        let reason = match result.redirect_stop {
            Some(RedirectStop::BudgetSpent) => Some(NotFetchedReason::BudgetSpent),
            _ => result.rate_limited.then_some(NotFetchedReason::RateLimitedStop),
        };
        log.consulted(ask, fetch, result);
        Ok(reason.map(SkipCause::Reason))
    }

    /// The visited site's own opt-out ends the whole visit, in the source.
    fn is_others_opt_out(&self, url: &Url, log: &Log<'_>) -> bool {
        self.source.is_opted_out(host_of(url)) && !self.source.is_opted_out(log.domain())
    }

    /// Tries robots.txt at each candidate until one connects.
    async fn discover(
        &mut self,
        ask: &Ask,
        pending: &mut PendingRequest,
        log: &mut Log<'_>,
    ) -> Result<(), S::Abandoned> {
        for (reason, prefix) in CANDIDATES {
            let origin = format!("{prefix}{}", log.domain());
            let Ok(url) = Url::parse(&format!("{origin}{ROBOTS_PATH}")) else { continue };
            if self.crawler.limits.https_only && url.scheme() != "https" {
                continue;
            }
            pending.goes_on = true;
            while !self.hop(&url, ask, pending, log).await? {
                if !pending.goes_on {
                    return Ok(());
                }
            }
            let unconnected = pending.hops.last().filter(|hop| !hop.has_reached_the_site());
            let failure = unconnected.and_then(|hop| hop.error.as_ref());
            log.candidate(Candidate {
                origin,
                reason,
                by: ask.id.clone(),
                outcome: failure.map_or(CandidateOutcome::Connected, |f| outcome_of(f.class)),
                code: failure.map(|failure| failure.code.clone()),
            });
            if failure.is_none() {
                pending.urls = vec![url.clone()];
                pending.goes_on = self.after_hop(&url, ask, pending, log);
                return Ok(());
            }
            if pending.urls.is_empty() {
                pending.urls.push(url);
            }
        }
        pending.goes_on = false;
        Ok(())
    }

    async fn step(
        &mut self,
        url: &Url,
        ask: &Ask,
        pending: &mut PendingRequest,
        log: &mut Log<'_>,
    ) -> Result<(), S::Abandoned> {
        if self.hop(url, ask, pending, log).await? {
            pending.goes_on = self.after_hop(url, ask, pending, log);
        }
        Ok(())
    }

    /// Says whether a hop was added. If not, the request has ended or `url` is to be tried again.
    async fn hop(
        &mut self,
        url: &Url,
        ask: &Ask,
        pending: &mut PendingRequest,
        log: &mut Log<'_>,
    ) -> Result<bool, S::Abandoned> {
        if !self.can_afford(ask, pending) {
            pending.bar(SkipCause::Reason(NotFetchedReason::BudgetSpent));
            return Ok(false);
        }
        let message = Message {
            probe: &ask.id,
            url,
            // A candidate origin is no redirect of the one before.
            asked: pending.urls.first().filter(|_| pending.urls.len() > 1).unwrap_or(url),
            method: ask.method,
            headers: &self.headers(url, ask),
            posted: None,
            crawl_delay: log.findings().crawl_delay(url, self.crawler, log.domain()),
            retry_after: self.retry_after,
        };
        let sent = self.source.send(&message).await?;
        if let Sent::Done(hop, _) | Sent::Voided(hop) = &sent
            && hop.has_reached_the_site()
        {
            self.spent += u32::from(is_charged(ask, pending));
            pending.has_reached_the_site = true;
        }
        match sent {
            Sent::Done(hop, response) => {
                self.retry_after = Duration::ZERO;
                log.attempt(&hop);
                (pending.response, pending.broken) =
                    if hop.error.is_none() { (response, None) } else { (None, response) };
                pending.hops.push(hop);
                return Ok(true);
            }
            Sent::Voided(hop) => log.void(hop),
            Sent::Stale => log.forget_rules(),
            Sent::Forgotten => pending.start_over().for_each(|hop| log.void(hop)),
            Sent::OptedOut => pending.bar(SkipCause::Reason(NotFetchedReason::Disallowed)),
            Sent::NotCaptured => pending.bar(SkipCause::Reason(NotFetchedReason::NotCaptured)),
        }
        Ok(false)
    }

    fn can_afford(&self, ask: &Ask, pending: &PendingRequest) -> bool {
        let has_room = |budget| self.spent + ask.spare_gets < budget;
        !is_charged(ask, pending) || self.crawler.limits.get_budget.is_none_or(has_room)
    }

    fn headers(&self, url: &Url, ask: &Ask) -> Headers {
        let request = &self.crawler.codebook.request;
        let mut headers = Headers::default();
        headers.push("Host", &url[Position::BeforeHost..Position::AfterPort]);
        headers.push("User-Agent", self.crawler.user_agent(ask.identity));
        headers.push("Accept", ask.accept.as_str());
        headers.push("Accept-Language", request.accept_language.as_str());
        headers.push("Accept-Encoding", request.accept_encoding.as_str());
        for (name, value) in earlier(ask, url).into_iter().flat_map(EarlierResponse::conditions) {
            headers.push(name, value);
        }
        headers
    }

    /// Whether the request goes on after the hop to `url`, by a retry or a redirect.
    fn after_hop(
        &mut self,
        url: &Url,
        ask: &Ask,
        pending: &mut PendingRequest,
        log: &mut Log<'_>,
    ) -> bool {
        // A limit of our client is no failure of the site's, so an earlier retry does not count.
        let has_a_try =
            pending.retries == 0 || (pending.retries == 1 && self.source.has_another_client());
        let may_retry = has_a_try && self.can_afford(ask, pending);
        let retry = match &pending.response {
            Some(response) if response.is_redirect() => {
                let target = plan::redirect_target(url, response);
                return self.redirect(target, ask, pending, log);
            }
            Some(_) => (self.slow_down(may_retry, ask, pending, log))
                .unwrap_or(may_retry && self.source.has_another_client()),
            None => self.slow_down(may_retry, ask, pending, log).unwrap_or_else(|| {
                let failure = pending.hops.last().and_then(|hop| hop.error.as_ref());
                may_retry && failure.is_some_and(|it| it.class != FailureClass::BlockedAddress)
            }),
        };
        if let Some(hop) = pending.hops.last_mut().filter(|_| retry) {
            hop.retried = true;
            pending.retries += 1;
            self.source.forget_failed_names();
        }
        retry
    }

    fn redirect(
        &self,
        target: Option<Url>,
        ask: &Ask,
        pending: &mut PendingRequest,
        log: &Log<'_>,
    ) -> bool {
        let Some(target) = target else {
            pending.redirect_stop = Some(RedirectStop::BadLocation);
            return false;
        };
        let (is_opted_out, limits) = (self.is_others_opt_out(&target, log), &self.crawler.limits);
        let is_forbidden = || {
            !ask.is_for_rules
                && domain::same_site(host_of(&target), log.domain())
                && log.findings().origin_forbids(&target).is_some()
        };
        pending.redirect_stop = redirect::stop(ask, &pending.urls, &target, is_opted_out, limits)
            .or_else(|| is_forbidden().then_some(RedirectStop::Disallowed));
        match pending.redirect_stop {
            None => pending.urls.push(target),
            Some(RedirectStop::Loop | RedirectStop::Limit) => {}
            Some(_) => pending.not_followed = Some(target),
        }
        pending.redirect_stop.is_none()
    }

    /// If the response asks us to slow down, even with a broken body, says whether it is retried.
    fn slow_down(
        &mut self,
        may_retry: bool,
        ask: &Ask,
        pending: &mut PendingRequest,
        log: &mut Log<'_>,
    ) -> Option<bool> {
        let response = pending.response.as_ref().or(pending.broken.as_ref())?;
        let sent_at = pending.hops.last()?.started_at;
        let wait = plan::wait_asked_by(response, sent_at)?;
        if response.status == 503 && ask.is_for_rules {
            // At robots.txt it is a server error and no rate limit, but we still wait.
            if Some(wait) <= self.crawler.limits.max_retry_after {
                self.retry_after = wait;
            }
            return None;
        }
        // A challenge does not pass with time. At robots.txt it leads to the refusal check.
        let is_challenge =
            plan::class(response, self.crawler).reachability == Reachability::EdgeChallenge;
        let asked = plan::retry_after(response, sent_at);
        let wait = if is_challenge { asked } else { Some(wait) };
        let is_too_long = wait > self.crawler.limits.max_retry_after;
        let is_too_often = log.rate_limit_episode() > 1 && !(is_challenge && ask.is_for_rules);
        if !is_too_long {
            self.retry_after = wait.unwrap_or_default();
        }
        pending.must_stop = is_too_long || is_too_often;
        let retried = may_retry && !is_challenge && !pending.must_stop;
        match &mut pending.rate_limit {
            Some(first) => first.still_limited_after_retry = true,
            None => {
                pending.rate_limit = Some(RateLimit {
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
fn is_charged(ask: &Ask, pending: &PendingRequest) -> bool {
    ask.method == Method::Get || pending.has_reached_the_site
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
