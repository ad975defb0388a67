//! The codebook: the probes, crawler tokens, signatures and fingerprints, as data.
//!
//! One is built in. A researcher edits a copy and passes it with `--codebook`.

mod adding;
mod check;
mod condition;
mod edge;
mod fingerprint;
mod load;
mod parking;
mod pattern;
mod probe;
mod scan;
mod sketch;
#[cfg(test)]
mod tests;
mod token;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use adding::{Added, LONGEST_NAME, list_line};
pub use check::Mistake;
pub(crate) use check::mistakes_in_requests;
pub use condition::{Condition, HeaderTest, StatusRange};
pub use edge::{CookieHint, EdgeKind, EdgeSignature, Evidence, HandCheck, HeaderHint};
pub use fingerprint::{LlmsTxtGenerator, RobotsFingerprint, RobotsMarker};
pub use parking::{ParkingFingerprint, ParkingPlace};
pub use pattern::{Marker, Pattern};
pub use probe::{Probe, Tier, Validator, ValidatorRules};
pub use scan::{Criterion, CriterionId, Grade, Hint, HintPlace, ScanCheck, ScanMethod};
pub use sketch::Sketch;
pub use token::{Announcement, Purpose, Token, TokenEvidence};

use crate::base::hash::sha256_hex;
use crate::model::response::Headers;
use crate::model::visit::OwnProbe;

/// The format of a codebook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum CodebookSchema {
    /// The only one so far.
    #[serde(rename = "wmrw-codebook/1")]
    V1,
}

/// What is asked of a site, and how its answers are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Codebook {
    /// The format.
    pub schema: CodebookSchema,
    /// The request headers that do not depend on the probe.
    pub request: RequestHeaders,
    /// The study's probes, in the order of their numbers.
    pub probes: Vec<Probe>,
    /// The crawler tokens that every robots.txt is read for.
    pub tokens: Vec<Token>,
    /// The response headers that a record keeps, in lower case. The archive keeps all.
    pub recorded_headers: Vec<String>,
    /// What shows who wrote or served a response.
    pub fingerprints: Fingerprints,
    /// How a scan is scored.
    pub scan: ScanMethod,
}

/// The request headers that do not depend on the probe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RequestHeaders {
    /// `User-Agent` of the browser identity.
    pub browser_user_agent: String,
    /// `Accept-Language`.
    pub accept_language: String,
    /// `Accept-Encoding`.
    pub accept_encoding: String,
}

/// What shows who wrote or served a response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Fingerprints {
    /// At a 2xx, 404 or 410 status, only a body under this size is searched for edge signatures,
    /// and at 2xx only HTML, so that a page that quotes one is not taken for an edge page.
    pub edge_page_under_bytes: usize,
    /// Block and challenge pages. The first match counts.
    pub edge_signatures: Vec<EdgeSignature>,
    /// Headers that hint at a CDN or host.
    pub edge_header_hints: Vec<HeaderHint>,
    /// Cookie names that hint at a bot manager.
    pub bot_manager_cookies: Vec<CookieHint>,
    /// Marks of who wrote a robots.txt. A line begins only the first block that it matches.
    pub robots: Vec<RobotsFingerprint>,
    /// Marks of the programs that write llms.txt files. The first banner counts, and failing that
    /// the first template.
    pub llms_txt_generators: Vec<LlmsTxtGenerator>,
    /// Marks of parked and for-sale domains. The first match counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parking: Vec<ParkingFingerprint>,
}

static BUILT_IN: LazyLock<Codebook> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../codebook.json"))
        .expect("shared/codebook.json is broken; `analyzer codebook --check` on it says where")
});

impl Codebook {
    /// The codebook that the binaries were built with.
    pub fn built_in() -> Self {
        BUILT_IN.clone()
    }

    /// The built-in codebook, and probes for more files that other checkers ask for.
    pub fn with_more_probes() -> Self {
        let mut more: Vec<Probe> = serde_json::from_str(include_str!("../../more-probes.json"))
            .expect("shared/more-probes.json is a list of probes");
        more.iter_mut().for_each(Probe::derive_tier);
        Self { probes: [&BUILT_IN.probes[..], &more].concat(), ..Self::built_in() }
    }

    /// What a visit keeps of the probes that the built-in codebook lacks or has otherwise.
    pub fn own_probes(&self) -> Vec<OwnProbe> {
        let own = self.probes.iter().filter(|&probe| BUILT_IN.probe(&probe.id) != Some(probe));
        own.map(Probe::to_own).collect()
    }

    /// The codebook as `analyzer codebook` prints it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a codebook has only string keys") + "\n"
    }

    /// The hex SHA-256 of [`Self::to_json`], so that the way a file was saved does not change it.
    pub fn sha256(&self) -> String {
        sha256_hex(self.to_json().as_bytes())
    }

    /// The probe with this id.
    pub fn probe(&self, id: &str) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.id == id)
    }

    /// The listed token with this name, in any case.
    pub fn token(&self, name: &str) -> Option<&Token> {
        self.tokens.iter().find(|token| token.token.eq_ignore_ascii_case(name))
    }

    /// The edge signature with this id.
    pub fn edge_signature(&self, id: &str) -> Option<&EdgeSignature> {
        self.fingerprints.edge_signatures.iter().find(|signature| signature.id == id)
    }

    /// Whether records keep the response header of this name, in any case.
    pub fn records_header(&self, name: &str) -> bool {
        self.recorded_headers.iter().any(|recorded| recorded.eq_ignore_ascii_case(name))
    }

    /// The bot managers that these cookie names hint at, in the codebook's order.
    pub fn bot_managers(&self, cookie_names: &[&str]) -> Vec<String> {
        let hints = self.fingerprints.bot_manager_cookies.iter();
        hints
            .filter(|hint| cookie_names.iter().any(|name| hint.name.is_match(name.as_bytes())))
            .map(|hint| hint.vendor.clone())
            .collect()
    }

    /// The CDNs and hosts that these headers hint at, in the codebook's order.
    pub fn vendors(&self, headers: &Headers) -> Vec<String> {
        let hints = self.fingerprints.edge_header_hints.iter();
        hints.filter(|hint| hint.matches(headers)).map(|hint| hint.vendor.clone()).collect()
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}
