//! The `robots` object of a site record.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AiTrainingRule, ContentSignal, ContentUsage, Placed, Pointer};
use super::{FingerprintDetail, Flags, LineCounts, ManagedBlock, Star, Summary, Syntax};

/// A summary for each token that some group names, in the codebook's order and spelling.
pub(crate) type Named = IndexMap<String, Summary>;

/// The tokens whose summary differs from the primary reading's. `None`: no longer named.
pub(crate) type NamedChanges = IndexMap<String, Option<Summary>>;

/// What a robots.txt says, under RFC 9309, to the codebook's tokens and to our own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RobotsAnalysis {
    /// The length of the body.
    pub total_bytes: usize,
    /// The part of it that was parsed: the complete lines within 512,000 bytes.
    pub parsed_bytes: usize,
    /// How the body is encoded.
    pub flags: Flags,
    /// What kind of file it is.
    pub file_class: FileClass,
    /// The lines that hold a recognised record.
    pub directive_lines: usize,
    /// The lines, by kind.
    pub lines: LineCounts,
    /// The lines that parsers disagree on.
    pub syntax: Syntax,
    /// How many groups and agents there are.
    pub groups: GroupCounts,
    /// The merged `*` groups.
    pub star: Star,
    /// The merged groups of each listed token that is named.
    pub named: Named,
    /// The listed tokens to which the `*` groups never apply.
    pub star_exempt: Vec<String>,
    /// The `Content-Signal` lines.
    pub content_signals: Vec<Placed<ContentSignal>>,
    /// The `Content-Usage` lines.
    pub content_usage: Vec<Placed<ContentUsage>>,
    /// The `License` lines.
    pub licenses: Vec<Placed<Pointer>>,
    /// The `Agentmap` lines.
    pub agentmaps: Vec<Placed<Pointer>>,
    /// The `DisallowAITraining` and `AllowAITraining` lines.
    pub ai_training_legacy: Vec<Placed<AiTrainingRule>>,
    /// The number of `Sitemap` lines.
    pub sitemaps: usize,
    /// The number of `Crawl-delay` lines.
    pub crawl_delay: usize,
    /// Lines by unrecognised field name, in lower case: at most 40 names, then `(other)`.
    pub unknown_fields: IndexMap<String, usize>,
    /// The ids of the fingerprints found, in the codebook's order.
    pub fingerprints: Vec<String>,
    /// Whose those fingerprints are, and where they were found.
    pub fingerprint_details: Vec<FingerprintDetail>,
    /// The blocks between the markers of an intermediary or a plugin.
    pub managed_blocks: Vec<ManagedBlock>,
    /// The file without its intermediary's blocks; `null` when it has none.
    pub without_intermediary: Option<Box<WithoutIntermediary>>,
    /// What other readings would change.
    pub sensitivity: Sensitivity,
    /// The lists that hold only their first 100 entries.
    pub truncated_lists: Vec<RobotsList>,
}

/// What kind of file a robots.txt is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileClass {
    /// At least one line is a recognised record.
    HasDirectives,
    /// It has text, but no recognised record.
    NoDirectives,
    /// Cloudflare's policy comment without any record, which states no preference.
    CfPolicyCommentOnly,
    /// White space at most.
    Empty,
}

wmrw_shared::display_as_stored!(FileClass);

/// How many groups and agents a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupCounts {
    /// The groups, before any are merged.
    pub count: usize,
    /// The distinct `User-agent` values, ignoring case.
    pub distinct_agents: usize,
}

/// The file as its origin wrote it. Line numbers are still those of the served file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WithoutIntermediary {
    /// What kind of file is left.
    pub file_class: FileClass,
    /// How many groups and agents are left.
    pub groups: GroupCounts,
    /// The merged `*` groups.
    pub star: Star,
    /// The merged groups of each listed token that is named.
    pub named: Named,
    /// The `Content-Signal` lines.
    pub content_signals: Vec<Placed<ContentSignal>>,
    /// The `Content-Usage` lines.
    pub content_usage: Vec<Placed<ContentUsage>>,
    /// The `License` lines.
    pub licenses: Vec<Placed<Pointer>>,
}

/// What differs from the primary reading under four others. `{}` and `null` mean nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sensitivity {
    /// Tokens are compared with the leading `[A-Za-z_-]` run of each `User-agent` value.
    pub google_agent_match: AgentMatchChanges,
    /// `User-agent` values are split at commas.
    pub comma_agent_match: AgentMatchChanges,
    /// The whole file is read as Google's parser reads it.
    pub google_profile: GoogleProfileChanges,
    /// `Crawl-delay` and the records about AI use end a run of `User-agent` lines.
    pub extensions_close_groups: GroupingChanges,
}

/// What another way to compare agents changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentMatchChanges {
    /// The summaries that differ; `null` for a token that is no longer named.
    pub named: NamedChanges,
}

/// What Google's parser changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GoogleProfileChanges {
    /// The summaries that differ; `null` for a token that is no longer named.
    pub named: NamedChanges,
    /// The `*` groups, if they differ.
    pub star: Option<Star>,
    /// The lines accepted although their field's name is misspelt or too long.
    pub typo_lines: usize,
    /// The lines accepted although they have no colon.
    pub missing_colon_lines: usize,
}

/// What another end of groups changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GroupingChanges {
    /// The summaries that differ.
    pub named: NamedChanges,
    /// The `*` groups, if they differ.
    pub star: Option<Star>,
}

/// A list in the analysis whose length a site controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RobotsList {
    /// `contentSignals`
    ContentSignals,
    /// `contentUsage`
    ContentUsage,
    /// `licenses`
    Licenses,
    /// `agentmaps`
    Agentmaps,
    /// `aiTrainingLegacy`
    AiTrainingLegacy,
    /// `managedBlocks`
    ManagedBlocks,
}
