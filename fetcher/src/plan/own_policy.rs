//! What a site's robots.txt lets the crawler do.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use url::Url;
use wmrw_shared::http::decode::{Body, is_html};
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::{
    Basis, OwnPolicy, Reachability, ReadingBasis, Readings, RedirectStop, Stop,
};
use wmrw_shared::robots::{Judgement, OwnRules, is_robots_txt};

use super::earlier::is_document;
use super::{Crawler, FetchResult};

#[derive(Clone)]
pub(super) enum Policy {
    Rules(Arc<OwnRules>),
    AllowAll,
    DisallowAll,
    /// robots.txt was answered 429.
    Undecided,
}

impl Policy {
    pub(super) fn of(result: &FetchResult, crawler: &Crawler) -> Self {
        match crawler.profile {
            Profile::Study | Profile::Scan => Self::by_rfc_9309(result, crawler),
            Profile::Ledger => Self::failing_closed(result, crawler),
        }
    }

    /// A file that is unavailable allows all, and one that is unreachable nothing.
    fn by_rfc_9309(result: &FetchResult, crawler: &Crawler) -> Self {
        match result.readings.basis {
            ReadingBasis::Success => Self::of_body(result.body(crawler), crawler),
            ReadingBasis::ServerError | ReadingBasis::NetworkFailure => Self::DisallowAll,
            ReadingBasis::RateLimited => match result.reachability(crawler) {
                Reachability::EdgeChallenge if !result.rate_limited => Self::AllowAll,
                _ => Self::Undecided,
            },
            // The rules exist, and it is we who did not go to read them.
            _ if matches!(
                result.redirect_stop,
                Some(RedirectStop::Disallowed | RedirectStop::BudgetSpent)
            ) =>
            {
                Self::DisallowAll
            }
            _ => Self::AllowAll,
        }
    }

    /// Only 404 and 410 mean that there is no policy, and rules count only if the ledger will
    /// record their file as observed.
    fn failing_closed(result: &FetchResult, crawler: &Crawler) -> Self {
        match result.reachability(crawler) {
            Reachability::Absent => Self::AllowAll,
            Reachability::RateLimited => Self::Undecided,
            Reachability::Ok if result.response.as_ref().is_some_and(is_document) => {
                Self::of_body(result.body(crawler), crawler)
            }
            _ => Self::DisallowAll,
        }
    }

    /// Rules that cannot be read may forbid anything.
    fn of_body(body: Option<Body<'_>>, crawler: &Crawler) -> Self {
        match body.filter(is_legible) {
            Some(body) => {
                // Parsing takes up to fifty times the file, which must not add up over the threads.
                static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
                let _turn = (body.bytes.len() > 100_000).then(|| crate::locked(&ONE_AT_A_TIME));
                Self::Rules(Arc::new(OwnRules::new(&body.bytes, &crawler.token)))
            }
            None => Self::DisallowAll,
        }
    }

    pub(super) fn rules(&self) -> Option<&OwnRules> {
        match self {
            Self::Rules(rules) => Some(rules),
            _ => None,
        }
    }

    /// The rule against `url`, if there is one.
    pub(super) fn forbids(&self, url: &Url) -> Option<Judgement> {
        self.rules().map(|rules| rules.judge(url)).filter(|judgement| !judgement.allowed())
    }

    fn crawl_delay(&self) -> Duration {
        self.rules().and_then(OwnRules::crawl_delay).unwrap_or_default()
    }

    /// The `Crawl-delay` that is waited. There is none at a host that is left for its length.
    pub(super) fn honoured_delay(&self, crawler: &Crawler) -> Duration {
        match self.stop(crawler) {
            None => self.crawl_delay().min(crawler.limits.max_crawl_delay),
            Some(_) => Duration::ZERO,
        }
    }

    /// The values of the `License:` lines.
    pub(super) fn licenses(&self) -> &[String] {
        self.rules().map(OwnRules::licenses).unwrap_or_default()
    }

    /// Why nothing may follow robots.txt, if that is so.
    pub(super) fn stop(&self, crawler: &Crawler) -> Option<Stop> {
        let waits_too_long = self.crawl_delay() > crawler.limits.max_crawl_delay;
        match (self, crawler.profile) {
            (Self::DisallowAll, _) => Some(Stop::RobotsUnreachable),
            (Self::Undecided, _) => Some(Stop::RateLimitedStop),
            (_, Profile::Study) => waits_too_long.then_some(Stop::RateLimitedStop),
            (_, Profile::Ledger) => waits_too_long.then_some(Stop::CrawlDelayTooLong),
            (_, Profile::Scan) => None,
        }
    }

    pub(super) fn as_recorded(&self, readings: Readings) -> OwnPolicy {
        OwnPolicy {
            basis: match self {
                Self::Rules(_) => Basis::Rules,
                Self::AllowAll => Basis::AllowAll,
                Self::DisallowAll => Basis::DisallowAll,
                Self::Undecided => Basis::None,
            },
            rfc9309_reading: readings.rfc9309,
            google_reading: readings.google,
            reading_basis: readings.basis,
            addressed_to_us: self.rules().is_some_and(OwnRules::addressed_to_us),
            star_present: self.rules().is_some_and(OwnRules::star_present),
            disallowed_probes: Vec::new(),
        }
    }
}

/// Whether the body was decoded in full, or is a plain robots.txt that only claims an encoding.
fn is_legible(body: &Body<'_>) -> bool {
    let is_as_sent = matches!(body.bytes, Cow::Borrowed(_));
    let has_rules = |text: &str| text.to_ascii_lowercase().contains("user-agent");
    if body.is_undecodable() {
        return is_as_sent && str::from_utf8(&body.bytes).is_ok_and(has_rules);
    }
    // Text that is neither may be in a coding after all.
    !body.encoding_ignored || is_robots_txt(&body.bytes) || is_html(&body.bytes)
}
