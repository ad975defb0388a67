//! The records that are no part of the Robots Exclusion Protocol, and where they stand.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;
use wmrw_shared::base::text::head;
use wmrw_shared::robots::{Field, Group, Record, Robots, excerpt};

use super::fingerprints::Blocks;
use super::{ContentSignal, ContentUsage, LONGEST_LIST};

/// The agent names that the entries of one list may hold between them. Without a limit, many
/// records in a group of many agents would give a record of quadratic size.
const AGENTS_PER_LIST: usize = 500;
const LONGEST_AGENT: usize = 100;

/// A record with its place in the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Placed{T}")]
pub struct Placed<T> {
    /// Its line, from 1.
    pub line: u32,
    /// Whether it is in a group. The end of the file is inside the last group.
    pub position: Position,
    /// The `User-agent` values of its group, as written. A list's entries hold 500 between them.
    pub agents: Vec<String>,
    /// How many `User-agent` lines its group has.
    pub agent_count: usize,
    /// Its group is a `*` group.
    pub star: bool,
    /// It is inside an intermediary's block.
    pub in_managed_block: bool,
    /// What it says.
    #[serde(flatten)]
    pub value: T,
}

/// Where a record stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "RecordPosition")]
pub enum Position {
    /// Above the first `User-agent` line.
    BeforeFirstGroup,
    /// Below it.
    InGroup,
}

/// A `License` line's pointer to an RSL document, or an `Agentmap` line's to an entry source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pointer {
    /// The value as written.
    pub url: String,
    /// It is an absolute URL with a host.
    pub absolute: bool,
}

/// A `DisallowAITraining` or `AllowAITraining` line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AiTrainingRule {
    /// `true` for `AllowAITraining`.
    pub allow: bool,
    /// The pattern as written.
    pub path: String,
}

/// Lists the extension records of one parsed file.
pub(super) struct Extensions<'r> {
    pub robots: &'r Robots<'r>,
    pub blocks: &'r Blocks,
}

impl Extensions<'_> {
    pub(super) fn content_signals(&self) -> Vec<Placed<ContentSignal>> {
        self.list(&[Field::ContentSignal], |record| ContentSignal::from_robots_txt(record.value))
    }

    pub(super) fn content_usage(&self) -> Vec<Placed<ContentUsage>> {
        self.list(&[Field::ContentUsage], |record| ContentUsage::from_robots_txt(record.value))
    }

    pub(super) fn pointers(&self, field: Field) -> Vec<Placed<Pointer>> {
        self.list(&[field], |record| Pointer {
            url: excerpt(record.value),
            absolute: Url::parse(&String::from_utf8_lossy(record.value))
                .is_ok_and(|url| url.has_host()),
        })
    }

    pub(super) fn ai_training_rules(&self) -> Vec<Placed<AiTrainingRule>> {
        self.list(&[Field::AllowAiTraining, Field::DisallowAiTraining], |record| AiTrainingRule {
            allow: record.field == Field::AllowAiTraining,
            path: excerpt(record.value),
        })
    }

    fn list<T>(&self, fields: &[Field], read: impl Fn(&Record) -> T) -> Vec<Placed<T>> {
        let global = self.robots.before_first_group.iter().map(|record| (record, None));
        let grouped = (self.robots.groups.iter())
            .flat_map(|group| group.extensions.iter().map(move |record| (record, Some(group))));
        let mut agents_left = AGENTS_PER_LIST;
        let place = |(record, group): (&Record, Option<&Group>)| {
            let agents = group.map_or(&[][..], |group| &group.agents);
            let listed = &agents[..agents.len().min(agents_left)];
            agents_left -= listed.len();
            Placed {
                line: record.line,
                position: group.map_or(Position::BeforeFirstGroup, |_| Position::InGroup),
                agents: listed.iter().map(agent_name).collect(),
                agent_count: agents.len(),
                star: group.is_some_and(|group| group.star(self.robots.reading).is_some()),
                in_managed_block: self.blocks.by_intermediary(record.line),
                value: read(record),
            }
        };
        let wanted = global.chain(grouped).filter(|(record, _)| fields.contains(&record.field));
        wanted.take(LONGEST_LIST).map(place).collect()
    }
}

fn agent_name(agent: &Record) -> String {
    head(&excerpt(agent.value), LONGEST_AGENT).to_owned()
}
