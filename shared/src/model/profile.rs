//! The three kinds of visit, and the one table of their limits.

use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The crawler's robots.txt token, unless `--token` names another.
pub const DEFAULT_TOKEN: &str = "WhoMayReadTheWeb-Research";

/// No body is decoded beyond this, whatever cap a data directory states.
pub(crate) const MAX_BODY_CAP: usize = 4 << 20;

/// What a run asks of each site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// The codebook's probes, once.
    #[default]
    Study,
    /// robots.txt, llms.txt and linked licences, on every run.
    Ledger,
    /// A small check of readiness for AI agents, at most once a day.
    Scan,
}

/// What a profile may do to a site.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Limits {
    /// The most sites in flight.
    pub sites_at_once: usize,
    /// The most sites beside those, which wait because they have asked us to or for our network.
    pub sites_waiting: usize,
    /// The most sites in flight on one address.
    pub sites_per_address: usize,
    /// From the end of one hop to the start of the next.
    pub gap: Duration,
    /// The longest `Crawl-delay` that is honoured.
    pub max_crawl_delay: Duration,
    /// For one hop with its body.
    pub timeout: Duration,
    /// Bytes of a body on the wire, and again after decoding.
    pub body_cap: usize,
    /// Redirects followed for one request.
    pub max_redirects: u32,
    /// The longest wait that a `Retry-After` gets before the one retry; `None` if there is none.
    pub max_retry_after: Option<Duration>,
    /// Whether every hop must use HTTPS.
    pub https_only: bool,
    /// Linked licence documents that are requested.
    pub max_licenses: usize,
    /// The most domains in a list.
    pub max_domains: Option<usize>,
    /// GETs on the wire, redirects and retries included.
    pub get_budget: Option<u32>,
    /// When a site is due again; `None` if it is visited once only.
    pub revisit_after: Option<Duration>,
}

impl Profile {
    /// The analyzer's command that reads what the profile collected.
    pub fn analyzer_command(self) -> &'static str {
        match self {
            Self::Study => "build",
            Self::Ledger => "ledger append",
            Self::Scan => "scorecard",
        }
    }

    /// The profile's limits, before any option changes them.
    pub fn limits(self) -> Limits {
        let study = Limits {
            sites_at_once: 2000,
            sites_waiting: 2000,
            sites_per_address: 32,
            gap: Duration::from_secs(1),
            max_crawl_delay: Duration::from_secs(60),
            timeout: Duration::from_secs(15),
            body_cap: 1_000_000,
            max_redirects: 5,
            max_retry_after: Some(Duration::from_secs(30)),
            https_only: false,
            max_licenses: 1,
            max_domains: None,
            get_budget: None,
            revisit_after: None,
        };
        match self {
            Self::Study => study,
            Self::Ledger => Limits {
                sites_at_once: 4,
                max_crawl_delay: Duration::from_secs(30),
                body_cap: 512 * 1024,
                https_only: true,
                max_licenses: 5,
                max_domains: Some(20),
                revisit_after: Some(Duration::ZERO),
                ..study
            },
            Self::Scan => Limits {
                sites_at_once: 5,
                sites_waiting: 0,
                gap: Duration::from_secs(2),
                max_crawl_delay: Duration::from_secs(3),
                max_retry_after: None,
                max_licenses: 0,
                get_budget: Some(8),
                revisit_after: Some(Duration::from_secs(24 * 60 * 60)),
                ..study
            },
        }
    }
}

crate::display_as_stored!(Profile);

impl FromStr for Profile {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Study, Self::Ledger, Self::Scan]
            .into_iter()
            .find(|profile| profile.to_string() == name)
            .ok_or("the profiles are study, ledger and scan")
    }
}
