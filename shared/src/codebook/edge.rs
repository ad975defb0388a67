//! Signatures of block and challenge pages, and hints at who serves a site.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, HeaderTest, Pattern};
use crate::model::response::Headers;

/// A page that an edge service sends in place of the site's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct EdgeSignature {
    /// Its name in records.
    pub id: String,
    /// Whose page it is.
    pub vendor: String,
    /// Whether it blocks or challenges.
    pub kind: EdgeKind,
    /// The responses that are this page.
    pub when: Condition,
    /// What the condition rests on.
    pub evidence: Evidence,
    /// Where it is documented.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    /// A person's check of drawn matches, whatever its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hand_check: Option<HandCheck>,
    /// The day it was verified, as YYYY-MM-DD. Needs a source and a check that passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified_on: Option<String>,
    /// What a reader of its figures should know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// What an edge page does.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    /// It lets in a client that passes a test.
    EdgeChallenge,
    /// It refuses.
    EdgeBlock,
}

/// What a signature or fingerprint rests on.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// The vendor's documentation or source code.
    VendorDocumented,
    /// Others' reports, captures or detectors.
    ThirdPartyDocumented,
    /// Nothing that can be cited. Check its matches before reporting a count.
    ImplementerRecall,
}

crate::display_as_stored!(Evidence);

/// A person's check of the responses that `analyzer draw` drew for a signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HandCheck {
    /// How many responses were looked at.
    pub drawn: u32,
    /// How many of them were this page.
    pub agreed: u32,
    /// Who looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// On which day, as YYYY-MM-DD.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<String>,
    /// The seed of the draw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<String>,
    /// What the others were.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl HandCheck {
    /// How many responses a check needs.
    pub(crate) const DRAWN: u32 = 20;
    /// How many of every [`Self::DRAWN`] must agree.
    pub(crate) const AGREED: u32 = 19;

    /// Whether it is enough to verify a signature.
    pub fn passed(&self) -> bool {
        self.drawn >= Self::DRAWN
            && u64::from(self.agreed) * u64::from(Self::DRAWN)
                >= u64::from(self.drawn) * u64::from(Self::AGREED)
    }
}

/// Headers that hint at a CDN or host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HeaderHint {
    /// Its name in `servedBy.vendors`.
    pub vendor: String,
    /// Lists of tests. All tests of any one list must hold.
    pub any_of: Vec<Vec<HeaderTest>>,
}

impl HeaderHint {
    pub(super) fn matches(&self, headers: &Headers) -> bool {
        self.any_of.iter().any(|tests| tests.iter().all(|test| test.holds(headers)))
    }
}

/// Cookie names that hint at a bot manager.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CookieHint {
    /// Its name in `servedBy.botManagers`.
    pub vendor: String,
    /// Matches the names of its cookies.
    pub name: Pattern,
}
