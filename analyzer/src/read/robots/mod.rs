//! What a robots.txt says: the `robots` object of a record, and the rules for counting from it.
//!
//! [`analyze`] reads a body once for all listed tokens. [`RobotsAnalysis::explicit_verdict`] and
//! [`RobotsAnalysis::effective_verdict`] count from the result. [`SavedRobots`] reads a saved body
//! again for any token and path.

mod analysis;
mod decision;
mod extensions;
mod fingerprints;
mod signals;
mod summary;
mod tally;
#[cfg(test)]
mod tests;
mod verdict;

use wmrw_shared::codebook::{Codebook, RobotsMarker};
use wmrw_shared::robots::{AgentMatch, Content, Field, Grouping, Line, Pattern, Reading, Robots};
use wmrw_shared::robots::{joined_lines, lines, parsed_part};

pub(crate) use analysis::{FileClass, RobotsAnalysis, RobotsList};
pub use decision::SavedRobots;
pub(crate) use decision::{Decision, Quote};
pub(crate) use extensions::{Placed, Pointer};
pub(crate) use signals::{ContentSignal, ContentUsage, Preference, SignalKey, UsageCategory};
pub use summary::{Level, Managed};
pub(crate) use tally::LineCounts;
pub use verdict::{EffectiveLabel, EffectiveVerdict, ExplicitLabel, ExplicitVerdict, Variant};

use analysis::{GoogleProfileChanges, GroupCounts, GroupingChanges, Named, NamedChanges};
use analysis::{Sensitivity, WithoutIntermediary};
use extensions::{AiTrainingRule, Extensions};
use fingerprints::{Blocks, FingerprintDetail, ManagedBlock};
use summary::{Star, Summariser, Summary};
use tally::{Flags, Syntax, Tally, count_groups};

/// The most entries in a list whose length a site controls.
const LONGEST_LIST: usize = 100;
/// How Cloudflare's policy comment opens. It finds that fingerprint, whose id a user may edit.
const CLOUDFLARE_POLICY: &[u8] = b"As a condition of accessing this website, you agree to abide by";

/// Whether a path pattern of RFC 9309's kind, which RSL and TDMRep borrow, covers a whole site.
pub(crate) fn covers_every_path(pattern: &str) -> bool {
    Pattern::new(pattern.as_bytes(), Reading::Rfc9309).matches_every_path()
}

/// Reads `body` for the codebook's tokens and for `own_token`, the one that we crawled with.
pub fn analyze(body: &[u8], codebook: &Codebook, own_token: &str) -> RobotsAnalysis {
    let mut tokens: Vec<&str> = codebook.tokens.iter().map(|listed| &*listed.token).collect();
    tokens.push(own_token);
    analyze_tokens(body, codebook, &tokens)
}

/// As [`analyze`], for any list of tokens. Of two that differ only in case, the first is kept.
pub(crate) fn analyze_tokens(body: &[u8], codebook: &Codebook, tokens: &[&str]) -> RobotsAnalysis {
    let mut tally = Tally::default();
    let counted = lines(body, Reading::Rfc9309).inspect(|line| tally.add(line));
    let robots = Robots::from_lines(counted, Reading::Rfc9309, Grouping::RulesClose);
    let catalogue = &codebook.fingerprints.robots;
    let blocks = Blocks::find(&tally.comments, catalogue);
    let details = fingerprints::find(&robots, &tally, &blocks, catalogue);

    let has_policy = catalogue.iter().any(|listed| {
        details.iter().any(|found| found.id == listed.id)
            && matches!(&listed.marker, RobotsMarker::Passage { begin, .. } if begin.is_match(CLOUDFLARE_POLICY))
    });

    let mut summariser = Summariser::new(&robots, &blocks, tokens);
    let (star, named) = (summariser.star(), summariser.named(AgentMatch::Whole));
    let primary = Primary { body, tokens, blocks: &blocks, star, named: &named };
    let sensitivity = primary.sensitivity(&mut summariser, &tally.syntax);
    let without_intermediary = blocks.has_intermediary().then(|| primary.without_intermediary());
    let extensions = Extensions { robots: &robots, blocks: &blocks };
    let exempt = codebook.tokens.iter().filter(|listed| listed.ignores_star);

    RobotsAnalysis {
        total_bytes: body.len(),
        parsed_bytes: parsed_part(body, Reading::Rfc9309).len(),
        flags: Flags::of(body),
        file_class: tally.lines.file_class(has_policy),
        directive_lines: tally.lines.directives(),
        lines: tally.lines,
        syntax: tally.syntax,
        groups: count_groups(&robots),
        star,
        named,
        star_exempt: exempt.map(|listed| listed.token.clone()).collect(),
        content_signals: extensions.content_signals(),
        content_usage: extensions.content_usage(),
        licenses: extensions.pointers(Field::License),
        agentmaps: extensions.pointers(Field::Agentmap),
        ai_training_legacy: extensions.ai_training_rules(),
        sitemaps: tally.lines.sitemap,
        crawl_delay: tally.lines.crawl_delay,
        unknown_fields: tally.unknown_fields,
        fingerprints: details.iter().map(|detail| detail.id.clone()).collect(),
        fingerprint_details: details,
        managed_blocks: blocks.all.iter().take(LONGEST_LIST).cloned().collect(),
        without_intermediary: without_intermediary.map(Box::new),
        sensitivity,
        truncated_lists: truncated_lists(&tally.lines, &blocks),
    }
}

fn truncated_lists(lines: &LineCounts, blocks: &Blocks) -> Vec<RobotsList> {
    let lengths = [
        (RobotsList::ContentSignals, lines.content_signal),
        (RobotsList::ContentUsage, lines.content_usage),
        (RobotsList::Licenses, lines.license),
        (RobotsList::Agentmaps, lines.agentmap),
        (RobotsList::AiTrainingLegacy, lines.ai_training_legacy),
        (RobotsList::ManagedBlocks, blocks.all.len()),
    ];
    lengths.into_iter().filter(|&(_, length)| length > LONGEST_LIST).map(|(list, _)| list).collect()
}

/// The primary reading of a body, which the other readings are compared with.
struct Primary<'r> {
    body: &'r [u8],
    tokens: &'r [&'r str],
    blocks: &'r Blocks,
    star: Star,
    named: &'r Named,
}

impl Primary<'_> {
    /// A reading is skipped when the file has no line that it would read otherwise.
    fn sensitivity(&self, summariser: &mut Summariser, syntax: &Syntax) -> Sensitivity {
        let mut sensitivity = Sensitivity::default();
        if syntax.user_agent_not_rfc_token > 0 {
            let changes = summariser.changes(AgentMatch::LeadingRun, self.named);
            sensitivity.google_agent_match.named = changes;
        }
        if syntax.user_agent_with_comma > 0 {
            let changes = summariser.changes(AgentMatch::CommaSeparated, self.named);
            sensitivity.comma_agent_match.named = changes;
        }
        if syntax.grouping_sensitive > 0 {
            let all = lines(self.body, Reading::Rfc9309);
            let robots = Robots::from_lines(all, Reading::Rfc9309, Grouping::ExtensionsClose);
            let (named, star) = self.changes(&robots);
            sensitivity.extensions_close_groups = GroupingChanges { named, star };
        }
        sensitivity.google_profile = self.google_profile();
        sensitivity
    }

    fn google_profile(&self) -> GoogleProfileChanges {
        let (mut typo_lines, mut missing_colon_lines) = (0, 0);
        let counted = lines(self.body, Reading::Google).inspect(|line| {
            if let Content::Record(record) = &line.content
                && let Field::UserAgent | Field::Allow | Field::Disallow | Field::Sitemap =
                    record.field
            {
                typo_lines += usize::from(record.typo);
                missing_colon_lines += usize::from(record.missing_colon);
            }
        });
        let robots = Robots::from_lines(counted, Reading::Google, Grouping::RulesClose);
        let (named, star) = self.changes(&robots);
        GoogleProfileChanges { named, star, typo_lines, missing_colon_lines }
    }

    fn changes(&self, robots: &Robots) -> (NamedChanges, Option<Star>) {
        let mut summariser = Summariser::new(robots, self.blocks, self.tokens);
        let named = summariser.changes(robots.reading.agent_match(), self.named);
        (named, Some(summariser.star()).filter(|star| *star != self.star))
    }

    /// A marker does not end a group, so the lines that are left must be grouped anew.
    fn without_intermediary(&self) -> WithoutIntermediary {
        let mut counts = LineCounts::default();
        let by_origin = |line: &Line| !self.blocks.by_intermediary(line.number);
        let kept = joined_lines(self.body, Reading::Rfc9309).filter(by_origin);
        let counted = kept.inspect(|line| counts.add(line));
        let robots = Robots::from_lines(counted, Reading::Rfc9309, Grouping::RulesClose);
        let mut summariser = Summariser::new(&robots, self.blocks, self.tokens);
        let extensions = Extensions { robots: &robots, blocks: self.blocks };
        WithoutIntermediary {
            file_class: counts.file_class(false),
            groups: count_groups(&robots),
            star: summariser.star(),
            named: summariser.named(AgentMatch::Whole),
            content_signals: extensions.content_signals(),
            content_usage: extensions.content_usage(),
            licenses: extensions.pointers(Field::License),
        }
    }
}
