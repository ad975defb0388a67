//! The crawler names that robots.txt files are read for.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A name that a robots.txt may give in `User-agent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Token {
    /// The name, as records spell it. It matches in any case.
    pub token: String,
    /// Who runs the crawler.
    pub operator: String,
    /// What it crawls for. The built-in purposes are model-labelled.
    pub purpose: Purpose,
    /// The group that it is counted in. A token with one is in no figure for any AI crawler, for a
    /// purpose or for an operator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Where the name comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<TokenEvidence>,
    /// A page about the crawler.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
    /// The `*` group never applies to it.
    #[serde(default, skip_serializing_if = "super::is_false")]
    pub ignores_star: bool,
    /// What a reader of its figures should know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// When the name became public. A trend marks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub announced: Option<Announcement>,
}

impl Token {
    /// Whether it is one of "any AI crawler".
    pub fn counts_as_ai(&self) -> bool {
        self.group.is_none() && self.purpose.is_ai()
    }
}

/// When a token became public, and who says so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Announcement {
    /// `YYYY-MM-DD`, or `YYYY-MM` where the source gives no day.
    #[schemars(pattern(r"^[0-9]{4}-[0-9]{2}(-[0-9]{2})?$"))]
    pub date: String,
    /// A page that gives the date.
    pub source_url: String,
}

impl Announcement {
    /// The day, or the middle of the month. `None` if `date` is neither.
    pub fn day(&self) -> Option<Date> {
        let is_month = self.date.len() == "YYYY-MM".len();
        let text = format!("{}{}", self.date, if is_month { "-15" } else { "" });
        // The parser takes other forms too, such as a date with a time.
        text.parse().ok().filter(|day: &Date| day.year() >= 0 && day.to_string() == text)
    }
}

/// What a crawler crawls for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Gathers training data.
    AiTraining,
    /// Indexes for an AI product's answers.
    AiSearch,
    /// Fetches a page when a user asks.
    AiUserFetch,
    /// Sends no requests; governs a use of what another crawler fetched.
    AiControlToken,
    /// An AI crawler's former name.
    AiLegacy,
    /// Archives the web.
    Archive,
    /// Indexes for a search engine.
    Search,
    /// None of these.
    Other,
}

crate::display_as_stored!(Purpose);

impl Purpose {
    /// Whether it is one of the AI purposes.
    pub fn is_ai(self) -> bool {
        !matches!(self, Self::Archive | Self::Search | Self::Other)
    }
}

/// Where a token's name comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TokenEvidence {
    /// The operator's own page.
    VendorDocumented,
    /// A list that others keep.
    CommunityList,
}
