//! The robots.txt parser and matcher. It works on bytes, so no file is unreadable.
//!
//! ```
//! use wmrw_shared::robots::{Reading, Robots};
//!
//! let body = b"User-agent: GPTBot/1.1\nDisallow: /news/\n";
//! assert!(Robots::parse(body, Reading::Rfc9309).evaluate("GPTBot", "/news/1").allowed);
//!
//! let google = Robots::parse(body, Reading::Google);
//! let verdict = google.evaluate("GPTBot", "/news/1");
//! assert!(!verdict.allowed);
//! assert_eq!(verdict.rule.map(|rule| rule.line), Some(2));
//! ```

mod group;
mod line;
mod own;
mod pattern;
mod rule;
mod sitemaps;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::visit::RuleSource;
pub use group::{AgentMatch, Group, Grouping, crawl_delay, leading_run};
pub use line::{BOM, Content, Field, Line, Record, SIZE_LIMIT, joined_lines, lines, parsed_part};
pub use own::{Judgement, OwnRules};
pub use pattern::{Path, Pattern, raw_path};
pub use rule::{Rule, deciding_rule};
pub use sitemaps::{NamedSitemap, sitemaps};

/// Whose rules of interpretation apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// RFC 9309, the standard.
    Rfc9309,
    /// Google's open-source parser, which forgives typos and cuts agent names short.
    Google,
}

impl Reading {
    /// How this reading compares a `User-agent` value with a token.
    pub fn agent_match(self) -> AgentMatch {
        match self {
            Self::Rfc9309 => AgentMatch::Whole,
            Self::Google => AgentMatch::LeadingRun,
        }
    }
}

/// Whether a body that is not HTML reads as a robots.txt: it has a known record, or only comments.
pub fn is_robots_txt(body: &[u8]) -> bool {
    let said = || lines(body, Reading::Rfc9309).map(|line| line.content);
    said().any(|it| matches!(it, Content::Record(record) if record.field != Field::Unknown))
        || said().all(|it| matches!(it, Content::Blank | Content::Comment(_)))
}

/// A parsed robots.txt, which borrows from its body.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Robots<'a> {
    /// The reading that it was parsed under.
    pub reading: Reading,
    /// The groups, in the file's order.
    pub groups: Vec<Group<'a>>,
    /// Records of known fields before the first group. Rules there bind nobody and are dropped.
    pub before_first_group: Vec<Record<'a>>,
}

impl<'a> Robots<'a> {
    /// Parses a body. Lines that make no sense are skipped, so this cannot fail.
    pub fn parse(body: &'a [u8], reading: Reading) -> Self {
        Self::from_lines(lines(body, reading), reading, Grouping::RulesClose)
    }

    /// Groups lines that [`lines`] gave under the same reading. Some may have been left out.
    pub fn from_lines(
        lines: impl IntoIterator<Item = Line<'a>>,
        reading: Reading,
        grouping: Grouping,
    ) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        let mut before_first_group = Vec::new();
        let mut in_run = false;
        for line in lines {
            let Content::Record(record) = line.content else {
                continue;
            };
            if record.field == Field::UserAgent && !in_run {
                groups.push(Group::default());
                in_run = true;
            }
            in_run &= !grouping.ends_run(record.field);
            match (record.field, groups.last_mut()) {
                (Field::Unknown, _) | (Field::Allow | Field::Disallow, None) => {}
                (Field::UserAgent, Some(group)) => group.agents.push(record),
                (Field::Allow | Field::Disallow, Some(group)) => {
                    group.rules.push(Rule::new(&record, reading));
                }
                (_, Some(group)) => group.extensions.push(record),
                (_, None) => before_first_group.push(record),
            }
        }
        Self { reading, groups, before_first_group }
    }

    /// The groups that `token` obeys: those that name it, or else the `*` groups.
    pub fn select(&self, token: &str) -> Selection<'_, 'a> {
        self.select_with(token, self.reading.agent_match())
    }

    /// As [`Self::select`], but comparing agents in another way than the reading does.
    pub fn select_with(&self, token: &str, agent_match: AgentMatch) -> Selection<'_, 'a> {
        self.select_by(|group| group.naming(token, agent_match))
    }

    /// Whether `token` may fetch `path`, which is a URL's path with its query.
    pub fn evaluate(&self, token: &str, path: impl AsRef<[u8]>) -> Verdict<'_, 'a> {
        self.select(token).evaluate(path)
    }

    fn select_by<'r>(
        &'r self,
        naming: impl Fn(&'r Group<'a>) -> Option<&'r Record<'a>>,
    ) -> Selection<'r, 'a> {
        let named = |group| Some((naming(group)?, group));
        let star = |group: &'r Group<'a>| Some((group.star(self.reading)?, group));
        let mut source = RuleSource::Named;
        let mut groups: Vec<_> = self.groups.iter().filter_map(named).collect();
        if groups.is_empty() {
            groups.extend(self.groups.iter().filter_map(star));
            source = if groups.is_empty() { RuleSource::None } else { RuleSource::Star };
        }
        Selection { reading: self.reading, source, groups }
    }
}

/// The groups that one crawler obeys, merged.
#[derive(Debug, Clone)]
pub struct Selection<'r, 'a> {
    reading: Reading,
    /// Why these groups apply.
    pub source: RuleSource,
    /// Each group, after its `User-agent` line that addresses the crawler.
    pub groups: Vec<(&'r Record<'a>, &'r Group<'a>)>,
}

impl<'r, 'a> Selection<'r, 'a> {
    /// The selection of a token that never falls back to the `*` groups.
    pub fn without_star(mut self) -> Self {
        if self.source == RuleSource::Star {
            self.source = RuleSource::None;
            self.groups.clear();
        }
        self
    }

    /// The rules of all the groups, in the file's order.
    pub fn rules(&self) -> impl Iterator<Item = &'r Rule<'a>> {
        self.groups.iter().flat_map(|(_, group)| &group.rules)
    }

    /// The groups' records of one field, such as `Content-Signal`.
    pub fn records(&self, field: Field) -> impl Iterator<Item = &'r Record<'a>> {
        self.groups.iter().flat_map(move |(_, group)| group.records(field))
    }

    /// Whether the crawler may fetch `path`, which is a URL's path with its query.
    pub fn evaluate(&self, path: impl AsRef<[u8]>) -> Verdict<'r, 'a> {
        let path = Path::new(path, self.reading);
        let rule = deciding_rule(self.rules(), &path, self.reading);
        let mut agents = self.groups.iter().map(|&(agent, _)| agent);
        Verdict {
            allowed: rule.is_none_or(|rule| rule.allow),
            source: self.source,
            agent: match rule {
                Some(rule) => agents.rfind(|agent| agent.line < rule.line),
                None => agents.next(),
            },
            rule,
        }
    }
}

/// Whether a crawler may fetch a path, with the lines that decide it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict<'r, 'a> {
    /// Whether it may.
    pub allowed: bool,
    /// Which groups applied.
    pub source: RuleSource,
    /// The `User-agent` line of the deciding rule's group or, without a rule, of the first group.
    pub agent: Option<&'r Record<'a>>,
    /// The deciding rule. `None` when no rule is about the path.
    pub rule: Option<&'r Rule<'a>>,
}

/// Text from a robots.txt as it may go into a record: valid UTF-8 of bounded length.
pub fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 512;
    match text.get(..LONGEST) {
        Some(head) if text.len() > LONGEST => format!("{}[cut]", String::from_utf8_lossy(head)),
        _ => String::from_utf8_lossy(text).into_owned(),
    }
}
