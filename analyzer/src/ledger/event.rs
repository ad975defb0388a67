//! An event: one observation of one signal, and its link in a chain.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use wmrw_shared::base::hash::sha256_hex;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::probe_id::{LLMS_TXT, ROBOTS_TXT, RSL_LICENSE};

/// A kind of document that is watched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Signal {
    RobotsTxt,
    LlmsTxt,
    Rsl,
}

impl Signal {
    /// The signal that a request is for. Another host's robots.txt is none.
    pub(super) fn of_probe(id: &str) -> Option<Self> {
        match id {
            ROBOTS_TXT => Some(Self::RobotsTxt),
            LLMS_TXT => Some(Self::LlmsTxt),
            RSL_LICENSE => Some(Self::Rsl),
            _ => None,
        }
    }

    pub(super) fn expects(self, media_type: &str) -> bool {
        match self {
            Self::RobotsTxt => media_type == "text/plain",
            Self::LlmsTxt => {
                matches!(media_type, "text/plain" | "text/markdown" | "text/x-markdown")
            }
            Self::Rsl => media_type == "application/rsl+xml",
        }
    }
}

/// What came of looking for a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum State {
    Observed,
    NotObserved,
    Unverified,
    NotRequested,
}

impl State {
    /// Whether the site told us what it publishes. The other states say nothing of that.
    pub(super) fn is_clear(self) -> bool {
        matches!(self, Self::Observed | Self::NotObserved)
    }
}

wmrw_shared::display_as_stored!(Signal, State);

/// Why an event is `unverified` or `not-requested`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Cause {
    pub(super) code: String,
    pub(super) message: String,
}

impl Cause {
    pub(super) fn new(code: impl ToString, message: impl Into<String>) -> Self {
        Self { code: code.to_string(), message: message.into() }
    }
}

/// What is hashed and published. `docs/ledger.md` describes each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Payload {
    pub(super) domain: String,
    pub(super) signal: Signal,
    pub(super) url: Option<String>,
    pub(super) final_url: Option<String>,
    pub(super) observed_at: Time,
    pub(super) state: State,
    pub(super) http_status: Option<u16>,
    pub(super) content_type: Option<String>,
    pub(super) content_type_differs: bool,
    pub(super) artifact_sha256: Option<String>,
    pub(super) parser_version: String,
    pub(super) parse_error: Option<String>,
    /// Its shape is that of `parser_version`, so it is carried and never interpreted.
    pub(super) parsed: Option<serde_json::Value>,
    pub(super) error: Option<Cause>,
    pub(super) remote_ip: Option<IpAddr>,
    pub(super) certificate_sha256: Option<String>,
    pub(super) warc_record_id: Option<String>,
    /// The hash of its visit's WARC records. Release 1.0.0 wrote neither this nor the price.
    pub(super) records_sha256: Option<String>,
    pub(super) crawler_price: Option<String>,
}

/// A row of the table `events`, as it is stored.
#[derive(Clone, Debug)]
pub(super) struct Event {
    /// From 1, without gaps.
    pub(super) id: i64,
    /// The `append` that added it, from 1.
    pub(super) batch: i64,
    /// When its visit began.
    pub(super) visit: String,
    pub(super) domain: String,
    pub(super) signal: String,
    /// In RFC 8785 form. Empty once the domain has opted out.
    pub(super) payload: String,
    pub(super) prev_hash: String,
    pub(super) chain_hash: String,
    /// See [`Event::due_seal`].
    pub(super) seal: String,
}

impl Event {
    pub(super) fn is_erased(&self) -> bool {
        self.payload.is_empty()
    }

    pub(super) fn due_chain_hash(&self) -> String {
        sha256_hex(format!("{}\n{}", self.prev_hash, self.payload).as_bytes())
    }

    /// A hash of the columns that the chain does not cover.
    pub(super) fn due_seal(&self) -> String {
        let Self { id, batch, visit, domain, signal, chain_hash, .. } = self;
        sha256_hex(format!("{id}\n{batch}\n{visit}\n{domain}\n{signal}\n{chain_hash}").as_bytes())
    }

    /// The public form. The payload is in it byte for byte as it was hashed.
    pub(super) fn line(&self) -> String {
        let Self { payload, prev_hash, chain_hash, .. } = self;
        format!(r#"{{"payload":{payload},"prevHash":"{prev_hash}","chainHash":"{chain_hash}"}}"#)
    }
}
