//! One request of a visit, and how far it got.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, FailureClass, Hop, Stop};
use crate::base::time::Time;

/// A planned request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// The probe's id.
    pub id: String,
    /// The requested URL; `None` when it was never determined.
    pub url: Option<String>,
    pub method: Method,
    pub ua: Identity,
    pub outcome: Outcome,
}

impl Request {
    /// What happened on the wire, if the request was attempted.
    pub fn fetch(&self) -> Option<&Fetch> {
        match &self.outcome {
            Outcome::Fetched(fetch) => Some(fetch),
            Outcome::NotFetched(_) => None,
        }
    }

    /// Why the request was not sent, if it was not.
    pub fn not_fetched(&self) -> Option<NotFetchedReason> {
        match self.outcome {
            Outcome::Fetched(_) => None,
            Outcome::NotFetched(reason) => Some(reason),
        }
    }
}

/// Keeps "never tried" apart from "failed".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    NotFetched(NotFetchedReason),
    Fetched(Fetch),
}

/// The HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    #[schemars(skip)]
    Head,
}

/// Which `User-Agent` was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Identity {
    Research,
    Browser,
}

/// Why a request was not sent.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum NotFetchedReason {
    /// By robots.txt, or by an opt-out of the URL's host.
    Disallowed,
    RobotsUnreachable,
    EdgeRefused,
    RateLimitedStop,
    OriginUnreachable,
    /// robots.txt links no licence that may be requested.
    NoLicensePointer,
    /// `--probes` left it out.
    NotSelected,
    /// An imported wave has no capture of it.
    NotCaptured,
    /// Scan: see [`Stop::Declined`].
    #[schemars(skip)]
    Declined,
    /// Scan: the budget of GETs is spent. Ledger: the first few licences are all that it requests.
    #[schemars(skip)]
    BudgetSpent,
    /// Scan: nothing points to a documentation host.
    #[schemars(skip)]
    NoDocsHint,
    /// Ledger: see [`Stop::CrawlDelayTooLong`].
    #[schemars(skip)]
    CrawlDelayTooLong,
    /// Ledger: the licence link is not an HTTPS URL.
    #[schemars(skip)]
    NotHttps,
    /// Ledger: a `License:` line holds neither a URL that can be requested nor a path.
    #[schemars(skip)]
    UnusableLink,
}

impl From<Stop> for NotFetchedReason {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::OriginUnreachable => Self::OriginUnreachable,
            Stop::RobotsUnreachable => Self::RobotsUnreachable,
            Stop::EdgeRefused => Self::EdgeRefused,
            Stop::RateLimitedStop => Self::RateLimitedStop,
            Stop::Declined => Self::Declined,
            Stop::CrawlDelayTooLong => Self::CrawlDelayTooLong,
        }
    }
}

/// A request that was attempted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fetch {
    /// The position among the site's attempted requests, from 1.
    pub seq: u32,
    pub started_at: Time,
    /// The whole duration, with waits, redirects and the retry.
    pub elapsed_ms: u64,
    /// Redirects that were followed.
    pub redirects: u32,
    /// Why the chain ended on a redirect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirect_stop: Option<RedirectStop>,
    /// The refused target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_followed: Option<String>,
    /// Extra requests after a network failure or a 429: 0 or 1, and one more if the client changed.
    pub retries: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate_limit: Option<RateLimit>,
    /// Ledger: the record of the earlier response that a 304 confirmed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revalidates: Option<String>,
    /// Every attempt in order, those of origin discovery included. The fetcher writes at least one.
    pub hops: Vec<Hop>,
}

impl Fetch {
    /// The failure of the last hop.
    pub fn error(&self) -> Option<&Failure> {
        self.hops.last()?.error.as_ref()
    }

    /// The final status; `None` when the last hop failed, even in its body.
    pub fn status(&self) -> Option<u16> {
        self.hops.last()?.status
    }

    /// The reachability, where the way the request ended decides it whatever the response says.
    pub fn cut_short(&self) -> Option<Reachability> {
        if let Some(failure) = self.error() {
            return Some(failure.class.into());
        }
        Some(match self.redirect_stop? {
            RedirectStop::Loop | RedirectStop::Limit => Reachability::RedirectLoop,
            _ => Reachability::RedirectNotFollowed,
        })
    }
}

/// Why a redirect was not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RedirectStop {
    Limit,
    Loop,
    CrossSite,
    /// By robots.txt, or by an opt-out of the target's host.
    Disallowed,
    BadLocation,
    /// An imported wave has no capture of the target.
    NotCaptured,
    /// Ledger: the target is plain HTTP.
    #[schemars(skip)]
    NotHttps,
    /// Scan: the budget of GETs is spent.
    #[schemars(skip)]
    BudgetSpent,
}

/// What was done about a 429, or a 503 with a `Retry-After`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    /// The wait that the server asked for; `null` without a usable `Retry-After`.
    pub retry_after_ms: Option<u64>,
    pub waited_ms: u64,
    pub retried: bool,
    pub still_limited_after_retry: bool,
}

/// How far a request got. The first that applies is the one.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reachability {
    NotFetched,
    Timeout,
    TlsError,
    DnsError,
    ConnectError,
    ProtocolError,
    BlockedAddress,
    RedirectLoop,
    RedirectNotFollowed,
    EdgeChallenge,
    RateLimited,
    EdgeBlock,
    ForbiddenOrigin,
    Absent,
    ClientErrorOther,
    ServerError,
    #[serde(rename = "soft-404")]
    Soft404,
    Ok,
    UnexpectedStatus,
}

impl Reachability {
    /// Whether the site, or an edge service in front of it, turned us away.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::EdgeChallenge | Self::EdgeBlock | Self::ForbiddenOrigin)
    }
}

impl From<FailureClass> for Reachability {
    fn from(class: FailureClass) -> Self {
        match class {
            FailureClass::Timeout => Self::Timeout,
            FailureClass::TlsError => Self::TlsError,
            FailureClass::DnsError => Self::DnsError,
            FailureClass::ConnectError => Self::ConnectError,
            FailureClass::ProtocolError => Self::ProtocolError,
            FailureClass::BlockedAddress => Self::BlockedAddress,
        }
    }
}
