//! Reads a saved body again, for any token and path, and quotes the lines that decide.

use std::collections::BTreeMap;

use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::visit::RuleSource;
use wmrw_shared::robots::{AgentMatch, Content, Field, Grouping, Line, Path, Pattern, Reading};
use wmrw_shared::robots::{Record, Robots, Selection, excerpt, joined_lines, lines};

use super::fingerprints::Blocks;
use super::{ContentSignal, ContentUsage, LONGEST_LIST, ManagedBlock, Preference, SignalKey};
use super::{UsageCategory, Variant};

/// A saved robots.txt, parsed under one [`Variant`], that can be asked about any token and path.
pub struct SavedRobots<'a> {
    robots: Robots<'a>,
    agent_match: AgentMatch,
    blocks: Blocks,
    codebook: &'a Codebook,
}

/// What a robots.txt says to one token about one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    /// Whether the token may fetch the path.
    pub allowed: bool,
    /// Which groups apply.
    pub source: RuleSource,
    /// The `User-agent` line of the deciding rule's group or, without a rule, of the first group.
    pub agent: Option<Quote>,
    /// The deciding rule; `None` when no rule is about the path.
    pub rule: Option<Quote>,
    /// The content signals of those groups. For each key the longest path wins, then the last.
    pub content_signals: BTreeMap<SignalKey, String>,
    /// The usage preferences of the longest matching path. A disallowed path has none.
    pub content_usage: BTreeMap<UsageCategory, Preference>,
}

/// A line of the file, and who wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    /// Its number in the served file, from 1.
    pub line: u32,
    /// Its text without any comment. A site wrote it, so escape it before showing it.
    pub text: String,
    /// It is inside an intermediary's block.
    pub intermediary: bool,
    /// The block that holds it, an intermediary's or a plugin's.
    pub block: Option<ManagedBlock>,
}

impl<'a> SavedRobots<'a> {
    /// Parses `body`. The codebook gives the blocks' markers and the tokens that ignore `*`.
    pub fn parse(body: &'a [u8], codebook: &'a Codebook, variant: Variant) -> Self {
        let comment = |line: Line<'a>| match line.content {
            Content::Comment(text) => Some((line.number, text)),
            _ => None,
        };
        let comments: Vec<_> = lines(body, Reading::Rfc9309).filter_map(comment).collect();
        let blocks = Blocks::find(&comments, &codebook.fingerprints.robots);
        let (reading, agent_match) = match variant {
            Variant::GoogleProfile => (Reading::Google, AgentMatch::LeadingRun),
            Variant::GoogleAgentMatch => (Reading::Rfc9309, AgentMatch::LeadingRun),
            Variant::CommaAgentMatch => (Reading::Rfc9309, AgentMatch::CommaSeparated),
            _ => (Reading::Rfc9309, AgentMatch::Whole),
        };
        let grouping = match variant {
            Variant::ExtensionsCloseGroups => Grouping::ExtensionsClose,
            _ => Grouping::RulesClose,
        };
        let robots = if variant == Variant::WithoutIntermediary && blocks.has_intermediary() {
            let by_origin = |line: &Line| !blocks.by_intermediary(line.number);
            Robots::from_lines(joined_lines(body, reading).filter(by_origin), reading, grouping)
        } else {
            Robots::from_lines(lines(body, reading), reading, grouping)
        };
        Self { robots, agent_match, blocks, codebook }
    }

    /// What the file says to `token` about `path`, which is a URL's path with its query.
    pub fn decide(&self, token: &str, path: &str) -> Decision {
        let selection = self.select(token);
        let verdict = selection.evaluate(path);
        let path = Path::new(path, self.robots.reading);
        Decision {
            allowed: verdict.allowed,
            source: verdict.source,
            agent: verdict.agent.map(|agent| self.quote(agent.line, agent.text)),
            rule: verdict.rule.map(|rule| self.quote(rule.line, rule.text)),
            content_signals: self.content_signals(&selection, &path),
            content_usage: match verdict.allowed {
                true => self.content_usage(&selection, &path),
                false => BTreeMap::new(),
            },
        }
    }

    /// The first 100 lines that speak to `token`, in the file's order: the `User-agent` line of
    /// each of its groups, their rules, and their other records but sitemaps.
    pub fn lines_for(&self, token: &str) -> Vec<Quote> {
        let mut found: Vec<(u32, &[u8])> = Vec::new();
        for (agent, group) in self.select(token).groups {
            let extensions = group.extensions.iter().filter(|it| it.field != Field::Sitemap);
            found.extend(extensions.chain([agent]).map(|record| (record.line, record.text)));
            found.extend(group.rules.iter().map(|rule| (rule.line, rule.text)));
        }
        found.sort_unstable();
        found.into_iter().take(LONGEST_LIST).map(|(line, text)| self.quote(line, text)).collect()
    }

    fn select(&self, token: &str) -> Selection<'_, 'a> {
        let selection = self.robots.select_with(token, self.agent_match);
        match self.codebook.token(token) {
            Some(listed) if listed.ignores_star => selection.without_star(),
            _ => selection,
        }
    }

    fn quote(&self, line: u32, text: &[u8]) -> Quote {
        Quote {
            line,
            text: excerpt(text),
            intermediary: self.blocks.by_intermediary(line),
            block: self.blocks.around(line).cloned(),
        }
    }

    fn content_signals(&self, selection: &Selection, path: &Path) -> BTreeMap<SignalKey, String> {
        let records = selection.records(Field::ContentSignal);
        let mut signals = BTreeMap::new();
        for (_, pairs) in self.statements(records, ContentSignal::split_path, path) {
            signals.extend(ContentSignal::from_header(pairs).signals);
        }
        signals
    }

    fn content_usage(
        &self,
        selection: &Selection,
        path: &Path,
    ) -> BTreeMap<UsageCategory, Preference> {
        let records = selection.records(Field::ContentUsage);
        let statements = self.statements(records, ContentUsage::split_path, path);
        let longest = statements.last().map(|&(length, _)| length);
        let mut combined = BTreeMap::new();
        for (_, dictionary) in statements.iter().filter(|(length, _)| Some(*length) == longest) {
            for (category, preference) in ContentUsage::from_header(dictionary).preferences {
                let strictest = combined.entry(category).or_insert(preference);
                *strictest = preference.max(*strictest);
            }
        }
        combined
    }

    /// The statements that cover `path`, each after its path's length, from the least specific.
    fn statements<'r>(
        &self,
        records: impl Iterator<Item = &'r Record<'r>>,
        split_path: impl Fn(&'r [u8]) -> (Option<&'r [u8]>, &'r [u8]),
        path: &Path,
    ) -> Vec<(usize, &'r [u8])> {
        let covering = |record: &Record<'r>| match split_path(record.value) {
            (None, statement) => Some((0, statement)),
            (Some(pattern), statement) => {
                let pattern = Pattern::new(pattern, self.robots.reading);
                pattern.matches(path).then_some((pattern.as_bytes().len(), statement))
            }
        };
        let mut statements: Vec<_> = records.filter_map(covering).collect();
        statements.sort_by_key(|&(length, _)| length);
        statements
    }
}
