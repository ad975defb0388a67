//! What a robots.txt answer lets the crawler do.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use url::Url;
use wmrw_shared::decode::{Body, is_html};
use wmrw_shared::robots::OwnRules;
use wmrw_shared::visit::{
    Basis, DisallowedProbe, NotFetchedReason, OwnPolicy, Reachability, ReadingBasis, RedirectStop,
    Stop, Visit,
};

use super::{Answer, Ask, requestable};
use crate::plan::Conduct;

#[derive(Clone, Default)]
pub(crate) enum Policy {
    Rules(Arc<OwnRules>),
    AllowAll,
    DisallowAll,
    /// robots.txt has not been read, or was answered 429.
    #[default]
    Undecided,
}

impl Policy {
    /// As RFC 9309 has it: a file that is unavailable allows all, one that is unreachable nothing.
    pub(super) fn of(answer: &Answer, conduct: &Conduct) -> Self {
        match answer.readings.basis {
            ReadingBasis::Success => Self::of_body(answer.body(conduct), conduct),
            ReadingBasis::ServerError | ReadingBasis::NetworkFailure => Self::DisallowAll,
            ReadingBasis::RateLimited => match answer.reachability(conduct) {
                Reachability::EdgeChallenge if !answer.rate_limited => Self::AllowAll,
                _ => Self::Undecided,
            },
            // The rules exist, and it is we who did not go to read them.
            _ if matches!(
                answer.redirect_stop,
                Some(RedirectStop::Disallowed | RedirectStop::BudgetSpent)
            ) =>
            {
                Self::DisallowAll
            }
            _ => Self::AllowAll,
        }
    }

    /// Failing closed: only 404 and 410 mean that there is no policy.
    pub(super) fn strictly_of(answer: &Answer, conduct: &Conduct) -> Self {
        match answer.reachability(conduct) {
            Reachability::Absent => Self::AllowAll,
            Reachability::RateLimited => Self::Undecided,
            Reachability::Ok if answer.response.as_ref().is_some_and(|r| r.status == 200) => {
                let body = answer.body(conduct);
                Self::of_body(body.filter(|body| !body.truncated && !is_html(&body.bytes)), conduct)
            }
            _ => Self::DisallowAll,
        }
    }

    /// Rules that cannot be read may forbid anything.
    fn of_body(body: Option<Body<'_>>, conduct: &Conduct) -> Self {
        match body.filter(is_legible) {
            Some(body) => Self::Rules(Arc::new(OwnRules::new(&body.bytes, &conduct.token))),
            None => Self::DisallowAll,
        }
    }

    pub(super) fn rules(&self) -> Option<&OwnRules> {
        match self {
            Self::Rules(rules) => Some(rules),
            _ => None,
        }
    }

    pub(crate) fn allows(&self, url: &Url) -> bool {
        match self {
            Self::Rules(rules) => rules.judge(url).allowed(),
            Self::AllowAll => true,
            Self::DisallowAll | Self::Undecided => false,
        }
    }

    /// The `Crawl-delay` as the site wrote it.
    pub(super) fn crawl_delay(&self) -> Duration {
        self.rules().and_then(OwnRules::crawl_delay).unwrap_or_default()
    }

    /// The `Crawl-delay`, up to the longest that the profile waits.
    pub(super) fn honoured_delay(&self, conduct: &Conduct) -> Duration {
        self.crawl_delay().min(conduct.limits.max_crawl_delay)
    }

    /// The absolute URLs of the `License:` lines.
    pub(super) fn licenses(&self) -> impl Iterator<Item = Url> {
        let values = self.rules().map(OwnRules::licenses).unwrap_or_default();
        values.iter().filter_map(|value| requestable(Url::parse(value).ok()?))
    }

    /// Why nothing may follow robots.txt, if that is so.
    pub(super) fn stop(&self) -> Option<Stop> {
        match self {
            Self::Rules(_) | Self::AllowAll => None,
            Self::DisallowAll => Some(Stop::RobotsUnreachable),
            Self::Undecided => Some(Stop::RateLimitedStop),
        }
    }

    /// Makes this the visit's own policy, and stops the visit if it must.
    pub(super) fn adopt(&self, answer: &Answer, visit: &mut Visit) {
        visit.own_policy = Some(OwnPolicy {
            basis: match self {
                Self::Rules(_) => Basis::Rules,
                Self::AllowAll => Basis::AllowAll,
                Self::DisallowAll => Basis::DisallowAll,
                Self::Undecided => Basis::None,
            },
            rfc9309_reading: answer.readings.rfc9309,
            google_reading: answer.readings.google,
            reading_basis: answer.readings.basis,
            addressed_to_us: self.rules().is_some_and(OwnRules::addressed_to_us),
            star_present: self.rules().is_some_and(OwnRules::star_present),
            disallowed_probes: Vec::new(),
        });
        visit.stop = match visit.origin.chosen {
            None => Some(Stop::OriginUnreachable),
            Some(_) => self.stop().or(visit.stop),
        };
    }

    /// `ask` under this policy, or `None` with the reason noted in the visit.
    pub(super) fn admit(&self, ask: Ask, conduct: &Conduct, visit: &mut Visit) -> Option<Ask> {
        let stop = visit.stop.or(self.stop());
        let (None, Some(url)) = (stop, &ask.url) else {
            ask.skip(stop.unwrap_or(Stop::OriginUnreachable).into(), visit);
            return None;
        };
        if let Some(judgement) = self.rules().map(|rules| rules.judge(url))
            && !judgement.allowed()
        {
            if let Some(own) = &mut visit.own_policy {
                let (rfc, lenient) = (judgement.rfc, judgement.lenient);
                own.disallowed_probes.push(DisallowedProbe { id: ask.id.clone(), rfc, lenient });
            }
            ask.skip(NotFetchedReason::Disallowed, visit);
            return None;
        }
        let crawl_delay = self.honoured_delay(conduct);
        Some(Ask { policy: Some(self.clone()), crawl_delay, ..ask })
    }
}

/// Whether the body was decoded in full, or is a plain robots.txt that only claims an encoding.
fn is_legible(body: &Body<'_>) -> bool {
    let is_as_sent = matches!(body.bytes, Cow::Borrowed(_));
    let has_rules = |text: &str| text.to_ascii_lowercase().contains("user-agent");
    !body.is_undecodable() || (is_as_sent && str::from_utf8(&body.bytes).is_ok_and(has_rules))
}

/// Stops the visit if the site has asked for that and nothing else has stopped it.
pub(super) fn heed_rate_limit(answer: &Answer, visit: &mut Visit) {
    if answer.rate_limited {
        visit.stop.get_or_insert(Stop::RateLimitedStop);
    }
}
