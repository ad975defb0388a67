//! What the merged groups of one token, or of `*`, amount to.

use std::borrow::Cow;
use std::collections::HashSet;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use wmrw_shared::robots::{AgentMatch, Path, Robots, Rule, deciding_rule};

use super::fingerprints::Blocks;
use super::{Named, NamedChanges};

/// The merged groups that address one token, or `*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "GroupSummary")]
pub struct Summary {
    present: Constant<true>,
    /// How many groups were merged.
    pub groups: usize,
    /// How many of them an intermediary wrote.
    pub managed: Managed,
    /// How much they disallow.
    pub level: Level,
    /// Whether the path `/` is allowed.
    pub root_allowed: bool,
    /// A `Disallow` matches every path, and no `Allow` has a pattern.
    pub full_disallow_strict: bool,
    /// The `Allow` rules that have a pattern.
    pub allow_rules: usize,
    /// The `Disallow` rules that have a pattern.
    pub disallow_rules: usize,
}

/// How many of a summary's groups sit in an intermediary's block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Managed {
    /// Every one.
    All,
    /// Some, but not all.
    Some,
    /// Not one.
    None,
}

/// How much a crawler's groups disallow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Level {
    /// The path `/` is disallowed.
    FullDisallow,
    /// `/` is allowed, and some `Disallow` has a pattern that no identical `Allow` cancels.
    PartialDisallow,
    /// Neither.
    NoRestriction,
}

wmrw_shared::display_as_stored!(Level);

/// The merged `*` groups, if the file has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Star {
    /// Written as the summary, with `present: true`.
    Present(Summary),
    /// Written as `{"present": false}`.
    Absent(NoStar),
}

/// The file has no `*` group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NoStar {
    present: Constant<false>,
}

impl Star {
    /// The summary, if there is a `*` group.
    pub fn summary(&self) -> Option<&Summary> {
        match self {
            Self::Present(summary) => Some(summary),
            Self::Absent(_) => None,
        }
    }
}

/// A JSON boolean that may have only one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "bool", into = "bool")]
struct Constant<const VALUE: bool>;

impl<const VALUE: bool> From<Constant<VALUE>> for bool {
    fn from(_: Constant<VALUE>) -> Self {
        VALUE
    }
}

impl<const VALUE: bool> TryFrom<bool> for Constant<VALUE> {
    type Error = &'static str;

    fn try_from(value: bool) -> Result<Self, Self::Error> {
        (value == VALUE).then_some(Self).ok_or("`present` contradicts the other fields")
    }
}

impl<const VALUE: bool> JsonSchema for Constant<VALUE> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        VALUE.to_string().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "boolean", "const": VALUE })
    }
}

/// The groups that address one token.
#[derive(Clone, Default)]
struct Members {
    /// Indices into the file's groups, ascending.
    groups: Vec<usize>,
    /// How many of them address it from inside an intermediary's block.
    managed: usize,
}

/// Summarises one parsed file for many tokens.
pub(super) struct Summariser<'r> {
    robots: &'r Robots<'r>,
    blocks: &'r Blocks,
    tokens: &'r [&'r str],
    /// Files stack many tokens over one set of rules, which is then read only once.
    known: Vec<(Vec<usize>, Summary)>,
}

impl<'r> Summariser<'r> {
    pub(super) fn new(robots: &'r Robots<'r>, blocks: &'r Blocks, tokens: &'r [&'r str]) -> Self {
        Self { robots, blocks, tokens, known: Vec::new() }
    }

    pub(super) fn star(&mut self) -> Star {
        let mut members = Members::default();
        for (index, group) in self.robots.groups.iter().enumerate() {
            if let Some(agent) = group.star(self.robots.reading) {
                self.join(&mut members, index, agent.line);
            }
        }
        self.summary(members).map_or(Star::Absent(NoStar::default()), Star::Present)
    }

    pub(super) fn named(&mut self, agent_match: AgentMatch) -> Named {
        let mut by_token = Vec::new();
        for (index, group) in self.robots.groups.iter().enumerate() {
            for agent in &group.agents {
                for name in agent_match.tokens(agent.value) {
                    let spelt = |token: &&str| name.eq_ignore_ascii_case(token.as_bytes());
                    if let Some(token) = self.tokens.iter().position(spelt) {
                        by_token.resize_with(self.tokens.len(), Members::default);
                        self.join(&mut by_token[token], index, agent.line);
                    }
                }
            }
        }
        let tokens = self.tokens.iter().zip(by_token);
        tokens
            .filter_map(|(&token, members)| self.summary(members).map(|it| (token.into(), it)))
            .collect()
    }

    /// The entries of [`Self::named`] that differ from those of `primary`.
    pub(super) fn changes(&mut self, agent_match: AgentMatch, primary: &Named) -> NamedChanges {
        let named = self.named(agent_match);
        if named.iter().eq(primary) {
            return NamedChanges::new();
        }
        let differs = |token: &&&str| named.get(**token) != primary.get(**token);
        let tokens = self.tokens.iter().filter(differs);
        tokens.map(|&token| (token.to_owned(), named.get(token).copied())).collect()
    }

    fn join(&self, members: &mut Members, group: usize, line: u32) {
        if members.groups.last() != Some(&group) {
            members.groups.push(group);
            members.managed += usize::from(self.blocks.by_intermediary(line));
        }
    }

    fn summary(&mut self, Members { groups, managed }: Members) -> Option<Summary> {
        let managed = match managed {
            _ if groups.is_empty() => return None,
            0 => Managed::None,
            _ if managed == groups.len() => Managed::All,
            _ => Managed::Some,
        };
        if let Some((_, summary)) = self.known.iter().find(|(known, _)| *known == groups) {
            return Some(Summary { managed, ..*summary });
        }
        let summary = summarise(self.robots, &groups, managed);
        self.known.push((groups, summary));
        Some(summary)
    }
}

fn summarise(robots: &Robots, groups: &[usize], managed: Managed) -> Summary {
    let rules = || groups.iter().flat_map(|&index| &robots.groups[index].rules);
    let patterns = |allow: bool| {
        let wanted = move |rule: &&Rule| rule.allow == allow && !rule.pattern.is_empty();
        rules().filter(wanted).map(|rule| &rule.pattern)
    };
    let (allow_rules, disallow_rules) = (patterns(true).count(), patterns(false).count());
    let root = Path::new("/", robots.reading);
    let root_allowed = deciding_rule(rules(), &root, robots.reading).is_none_or(|rule| rule.allow);
    let all_cancelled = || {
        let allowed: HashSet<&[u8]> = patterns(true).map(|it| it.as_bytes()).collect();
        patterns(false).all(|pattern| allowed.contains(pattern.as_bytes()))
    };
    let level = if !root_allowed {
        Level::FullDisallow
    } else if disallow_rules == 0 || all_cancelled() {
        Level::NoRestriction
    } else {
        Level::PartialDisallow
    };
    Summary {
        present: Constant,
        groups: groups.len(),
        managed,
        level,
        root_allowed,
        full_disallow_strict: !root_allowed
            && allow_rules == 0
            && patterns(false).any(|pattern| pattern.matches_every_path()),
        allow_rules,
        disallow_rules,
    }
}
