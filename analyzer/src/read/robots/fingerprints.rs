//! Finds the codebook's marks of who wrote a robots.txt, and the blocks that they enclose.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::{Evidence, Pattern, RobotsFingerprint, RobotsMarker};
use wmrw_shared::robots::{AgentMatch, Group, Robots, Rule, excerpt};

use super::tally::Tally;

/// How far from the start of a comment the opening words of a passage are looked for.
const PASSAGE_OPENING_BYTES: usize = 512;

/// A fingerprint that a file has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FingerprintDetail {
    /// Its id in the codebook.
    pub id: String,
    /// Whose mark it is.
    pub vendor: Option<String>,
    /// It is the mark of a party in front of the origin.
    pub intermediary: bool,
    /// What the mark rests on.
    pub evidence: Evidence,
    /// The first line that shows it.
    pub line: u32,
}

/// The lines between the two markers of an intermediary or a plugin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManagedBlock {
    /// The id of its fingerprint.
    pub id: String,
    /// Who wrote it, if the codebook knows.
    pub vendor: Option<String>,
    /// A party in front of the origin wrote it.
    pub intermediary: bool,
    /// The name that the begin marker gives, or else that marker's text.
    pub label: String,
    /// The begin marker's line.
    pub begin_line: u32,
    /// The end marker's line; `null` when there is none.
    pub end_line: Option<u32>,
    /// Whether it has an end marker. If not, it runs to the next block or the end of the file.
    pub closed: bool,
}

/// The managed blocks of one file.
#[derive(Default)]
pub(super) struct Blocks {
    /// In the order of their begin markers.
    pub all: Vec<ManagedBlock>,
    /// The first and last lines of the intermediaries' blocks: ascending, without overlap.
    intermediary: Vec<(u32, u32)>,
}

impl Blocks {
    pub(super) fn find(comments: &[(u32, &[u8])], catalogue: &[RobotsFingerprint]) -> Self {
        let mut blocks = Self::default();
        // At most one open block of each fingerprint: its end marker and its index.
        let mut open: Vec<(&Pattern, usize)> = Vec::new();
        for &(line, text) in comments {
            if let Some(at) = open.iter().rposition(|(end, _)| end.is_match(text)) {
                let block = &mut blocks.all[open.remove(at).1];
                (block.end_line, block.closed) = (Some(line), true);
            } else if let Some((block, end)) = begin_block(line, text, catalogue) {
                open.retain(|&(_, index)| blocks.all[index].id != block.id);
                open.push((end, blocks.all.len()));
                blocks.all.push(block);
            }
        }
        for index in (0..blocks.all.len()).filter(|&index| blocks.all[index].intermediary) {
            let (first, last) = (blocks.all[index].begin_line, blocks.last_line(index));
            match blocks.intermediary.last_mut() {
                Some((_, end)) if first <= *end => *end = last.max(*end),
                _ => blocks.intermediary.push((first, last)),
            }
        }
        blocks
    }

    pub(super) fn has_intermediary(&self) -> bool {
        !self.intermediary.is_empty()
    }

    pub(super) fn by_intermediary(&self, line: u32) -> bool {
        let next = self.intermediary.partition_point(|&(_, last)| last < line);
        self.intermediary.get(next).is_some_and(|&(first, _)| first <= line)
    }

    /// The innermost block that holds the line.
    pub(super) fn around(&self, line: u32) -> Option<&ManagedBlock> {
        let begun = self.all.partition_point(|block| block.begin_line <= line);
        (0..begun).rfind(|&index| line <= self.last_line(index)).map(|index| &self.all[index])
    }

    fn last_line(&self, index: usize) -> u32 {
        let before_next = || Some(self.all.get(index + 1)?.begin_line - 1);
        self.all[index].end_line.or_else(before_next).unwrap_or(u32::MAX)
    }
}

/// The block that a comment begins, with the pattern of its end marker.
fn begin_block<'c>(
    line: u32,
    comment: &[u8],
    catalogue: &'c [RobotsFingerprint],
) -> Option<(ManagedBlock, &'c Pattern)> {
    let (fingerprint, begin, end) = catalogue.iter().find_map(|known| match &known.marker {
        RobotsMarker::Block { begin, end } if begin.is_match(comment) => Some((known, begin, end)),
        _ => None,
    })?;
    let label = begin.regex().captures(comment).and_then(|captures| captures.name("label"));
    let block = ManagedBlock {
        id: fingerprint.id.clone(),
        vendor: fingerprint.vendor.clone(),
        intermediary: fingerprint.intermediary,
        label: excerpt(label.map_or(comment, |label| label.as_bytes())),
        begin_line: line,
        end_line: None,
        closed: false,
    };
    Some((block, end))
}

pub(super) fn find(
    robots: &Robots,
    tally: &Tally,
    blocks: &Blocks,
    catalogue: &[RobotsFingerprint],
) -> Vec<FingerprintDetail> {
    let search = Search { robots, tally, blocks, prose: OnceCell::new() };
    let detail = |fingerprint: &RobotsFingerprint| {
        search.first_line(fingerprint).map(|line| FingerprintDetail {
            id: fingerprint.id.clone(),
            vendor: fingerprint.vendor.clone(),
            intermediary: fingerprint.intermediary
                && (blocks.has_intermediary() || !fingerprint.intermediary_only_with_block),
            evidence: fingerprint.evidence,
            line,
        })
    };
    catalogue.iter().filter_map(detail).collect()
}

struct Search<'r> {
    robots: &'r Robots<'r>,
    tally: &'r Tally<'r>,
    blocks: &'r Blocks,
    prose: OnceCell<Prose>,
}

impl Search<'_> {
    fn first_line(&self, fingerprint: &RobotsFingerprint) -> Option<u32> {
        let comments = &self.tally.comments;
        let matching = |pattern: &Pattern, &(line, text): &(u32, &[u8])| {
            pattern.is_match(text).then_some(line)
        };
        match &fingerprint.marker {
            RobotsMarker::Block { .. } => {
                let block = self.blocks.all.iter().find(|block| block.id == fingerprint.id);
                block.map(|block| block.begin_line)
            }
            RobotsMarker::Comments(patterns) => earliest(
                patterns
                    .iter()
                    .map(|pattern| comments.iter().find_map(|comment| matching(pattern, comment))),
            ),
            RobotsMarker::FirstLine(pattern) => {
                self.first_lines().find_map(|comment| matching(pattern, comment))
            }
            RobotsMarker::LastLine(pattern) => {
                let (_, last) = self.tally.text_span?;
                matching(pattern, comments.last().filter(|(line, _)| *line == last)?)
            }
            RobotsMarker::Passage { begin, contains } => {
                self.prose.get_or_init(|| Prose::new(comments)).passage(begin, contains)
            }
            RobotsMarker::StarRules { disallow, allow } => {
                // Files have far fewer `Allow` rules, so most are ruled out cheaply.
                let allowing = allow.iter().map(|pattern| self.star_rule(true, pattern));
                let disallowing = disallow.iter().map(|pattern| self.star_rule(false, pattern));
                earliest(allowing.chain(disallowing))
            }
            RobotsMarker::BlockAll { agents, min_agents } => self.block_all(agents, *min_agents),
        }
    }

    /// The comments that may have been the origin's first line: the one that opens the file, and
    /// the first after each block that an intermediary put in front.
    fn first_lines(&self) -> impl Iterator<Item = &(u32, &[u8])> {
        let comments = &self.tally.comments;
        let opens_file = |(line, _): &&(u32, _)| self.tally.text_span.is_some_and(|s| s.0 == *line);
        let after_blocks = self.blocks.intermediary.iter().filter_map(|&(_, last)| {
            comments.get(comments.partition_point(|&(line, _)| line <= last))
        });
        comments.first().filter(opens_file).into_iter().chain(after_blocks)
    }

    fn star_rule(&self, allow: bool, pattern: &Pattern) -> Option<u32> {
        let is_star = |group: &&Group| group.star(self.robots.reading).is_some();
        let mut rules = self.robots.groups.iter().filter(is_star).flat_map(|group| &group.rules);
        let fits = |rule: &&Rule| rule.allow == allow && pattern.is_match(rule.pattern.as_bytes());
        rules.find(fits).map(|rule| rule.line)
    }

    fn block_all(&self, agents: &[String], min_agents: usize) -> Option<u32> {
        let [list, star] = self.robots.groups.as_slice() else {
            return None;
        };
        let only_disallows_root = |group: &Group| matches!(&*group.rules, [rule] if !rule.allow && rule.pattern.as_bytes() == b"/");
        let fits = self.tally.comments.is_empty()
            && list.agents.len() >= min_agents
            && star.agents.len() == 1
            && star.star(self.robots.reading).is_some()
            && only_disallows_root(list)
            && only_disallows_root(star)
            && agents.iter().all(|agent| list.naming(agent, AgentMatch::Whole).is_some());
        list.agents.first().filter(|_| fits).map(|agent| agent.line)
    }
}

/// The earliest of the lines, if every one was found.
fn earliest(lines: impl Iterator<Item = Option<u32>>) -> Option<u32> {
    lines.collect::<Option<Vec<u32>>>()?.into_iter().min()
}

/// A file's comments as running text, so that line wrapping does not matter.
struct Prose {
    text: Vec<u8>,
    /// Each comment's line, and where it starts in the text.
    starts: Vec<(u32, usize)>,
}

impl Prose {
    fn new(comments: &[(u32, &[u8])]) -> Self {
        let (mut text, mut starts) = (Vec::new(), Vec::new());
        for &(line, comment) in comments.iter().filter(|(_, comment)| !comment.is_empty()) {
            starts.push((line, text.len()));
            for word in comment.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
                text.extend_from_slice(word);
                text.push(b' ');
            }
        }
        Self { text, starts }
    }

    fn passage(&self, begin: &Pattern, contains: &Pattern) -> Option<u32> {
        let opens = |&&(_, start): &&(u32, usize)| {
            let window = &self.text[start..self.text.len().min(start + PASSAGE_OPENING_BYTES)];
            begin.regex().find(window).is_some_and(|found| found.start() == 0)
        };
        let &(line, start) = self.starts.iter().find(opens)?;
        contains.is_match(&self.text[start..]).then_some(line)
    }
}
