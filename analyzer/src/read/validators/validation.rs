//! The `validation` object of a site record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::Tier;

use super::Checks;

/// Whether an answer is the file that was asked for. A verdict that a tier lacks is `null`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Validation {
    /// Which verdicts the probe has.
    pub tier: Tier,
    /// The lenient verdict.
    pub present: Option<bool>,
    /// The strict verdict, for headline figures. It implies `present`.
    pub valid: Option<bool>,
    /// The third verdict, which `checks.strictPlusMeans` names. It implies `valid`.
    pub strict_plus: Option<bool>,
    /// The generic rules that fired.
    pub rejections: Vec<Rejection>,
    /// The response said `text/html`, but the file is present.
    pub mislabelled: bool,
    /// The verdicts before the redirect and soft-404 rules.
    pub structural: Structural,
    /// What the validator found.
    pub checks: Box<Checks>,
}

/// The verdicts on the body alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Structural {
    /// The lenient verdict.
    pub present: Option<bool>,
    /// The strict verdict.
    pub valid: Option<bool>,
}

/// A rule that holds for every file.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rejection {
    /// The status is not 200.
    #[serde(rename = "not-200")]
    Not200,
    /// An edge service sent a challenge.
    EdgeChallenge,
    /// An edge service sent a block page.
    EdgeBlock,
    /// The status is 429.
    RateLimited,
    /// The body is blank.
    Empty,
    /// The body is HTML.
    HtmlBody,
    /// The final path is not the requested one.
    RedirectedElsewhere,
    /// A JSON or XML body was cut at the cap, or any body's decoding broke off.
    Truncated,
    /// The body is what the site serves for any path.
    #[serde(rename = "soft-404")]
    Soft404,
}

wmrw_shared::display_as_stored!(Rejection);

impl Rejection {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Not200 => "the status is not 200",
            Self::EdgeChallenge => "an edge service sent a challenge",
            Self::EdgeBlock => "an edge service sent a block page",
            Self::RateLimited => "the site limited our rate",
            Self::Empty => "the body is blank",
            Self::HtmlBody => "the body is an HTML page",
            Self::RedirectedElsewhere => "it redirects to another path",
            Self::Truncated => "the body lacks its end",
            Self::Soft404 => "the site answers any path with this body",
        }
    }
}

impl Validation {
    /// Why a verdict is `false`, as phrases. They may quote the site.
    pub(crate) fn reasons(&self) -> Vec<String> {
        let rejections = self.rejections.iter().map(|rejection| rejection.in_words().to_owned());
        rejections.chain(self.checks.reasons()).collect()
    }

    /// Whether the body holds a private key, so that no part of it may go into a record.
    pub(crate) fn withholds_body(&self) -> bool {
        self.checks.private_material == Some(true)
    }
}
