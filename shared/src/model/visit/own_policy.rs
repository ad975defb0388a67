//! What the outcome of a robots.txt request means, and what the crawler made of it for itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Fetch, RedirectStop};

/// How the crawler read the site's robots.txt for itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnPolicy {
    pub basis: Basis,
    pub rfc9309_reading: Rfc9309Reading,
    pub google_reading: GoogleReading,
    pub reading_basis: ReadingBasis,
    /// Some group's `User-agent` value contains our token.
    pub addressed_to_us: bool,
    /// The applicable rules came from the `*` group.
    pub star_present: bool,
    /// The probes that a rule kept us from.
    pub disallowed_probes: Vec<DisallowedProbe>,
}

/// What the crawler went by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Rules,
    AllowAll,
    DisallowAll,
    /// A 429 stopped the site before any decision.
    None,
}

/// A probe that was not requested, with the verdict of each reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DisallowedProbe {
    pub id: String,
    pub rfc: RuleVerdict,
    pub lenient: RuleVerdict,
}

/// What one reading says of one path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleVerdict {
    pub allowed: bool,
    pub source: RuleSource,
    /// The deciding rule; `null` when none matches.
    pub rule: Option<DecidingRule>,
}

/// Which groups apply to a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RuleSource {
    Named,
    Star,
    None,
}

/// The `Allow` or `Disallow` line behind a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DecidingRule {
    pub allow: bool,
    pub pattern: String,
    pub line: u32,
}

/// What the outcome of a robots.txt request means to a crawler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Readings {
    pub rfc9309: Rfc9309Reading,
    pub google: GoogleReading,
    pub basis: ReadingBasis,
}

/// What RFC 9309 asks of a crawler after a robots.txt request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rfc9309Reading {
    FollowRules,
    AllowAll,
    DisallowAll,
    Unspecified,
}

/// What Google's crawler does after a robots.txt request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GoogleReading {
    FollowRules,
    AllowAll,
    NotTreatedAsMissing,
    StagedServerError,
}

/// The outcome of a robots.txt request, as far as the readings tell outcomes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReadingBasis {
    #[serde(rename = "2xx")]
    Success,
    #[serde(rename = "4xx")]
    ClientError,
    #[serde(rename = "429")]
    RateLimited,
    #[serde(rename = "5xx")]
    ServerError,
    NetworkFailure,
    RedirectsExhausted,
    OtherStatus,
}

impl Readings {
    /// The readings of a robots.txt request.
    pub fn of_fetch(fetch: &Fetch) -> Self {
        match (fetch.status(), fetch.redirect_stop) {
            (None, _) => ReadingBasis::NetworkFailure.into(),
            (_, Some(RedirectStop::Limit | RedirectStop::Loop)) => {
                ReadingBasis::RedirectsExhausted.into()
            }
            (Some(status), _) => Self::of_status(status),
        }
    }

    /// The readings of a robots.txt response with this status.
    pub fn of_status(status: u16) -> Self {
        Self::from(match status {
            200..300 => ReadingBasis::Success,
            429 => ReadingBasis::RateLimited,
            400..500 => ReadingBasis::ClientError,
            500..600 => ReadingBasis::ServerError,
            _ => ReadingBasis::OtherStatus,
        })
    }
}

impl From<ReadingBasis> for Readings {
    fn from(basis: ReadingBasis) -> Self {
        use {GoogleReading as Google, ReadingBasis::*, Rfc9309Reading as Rfc};
        let (rfc9309, google) = match basis {
            Success => (Rfc::FollowRules, Google::FollowRules),
            ClientError | RedirectsExhausted => (Rfc::AllowAll, Google::AllowAll),
            RateLimited => (Rfc::AllowAll, Google::NotTreatedAsMissing),
            ServerError | NetworkFailure => (Rfc::DisallowAll, Google::StagedServerError),
            OtherStatus => (Rfc::Unspecified, Google::AllowAll),
        };
        Self { rfc9309, google, basis }
    }
}
