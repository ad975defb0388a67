//! When a yes or no to AI training counts for the site: it is for every crawler, it covers the
//! whole site or the home page, and by its own standard nothing takes precedence over it.
//!
//! The report names the sites that contradict themselves, so in doubt a statement does not count.

use url::Url;
use wmrw_shared::model::probe_id::{ROBOTS_TXT, RSL_LICENSE, TDMREP};
use wmrw_shared::robots::{Grouping, Pattern, Reading, Robots, lines};

use super::{Signal, Source, Statement};
use crate::read::file::File;
use crate::read::robots::{Placed, RobotsAnalysis, Variant};
use crate::read::validators::{rsl_allows_training, tdmrep_allows_mining};
use crate::study::record::SiteRecord;

/// Whom the lines of one robots.txt bind.
pub(super) struct Scopes<'a> {
    robots: &'a RobotsAnalysis,
    /// The lines in `*` groups when a signal ends a run of `User-agent` lines, as its author meant.
    in_star_groups: Vec<u32>,
    /// Those groups allow the home page, and not just that.
    is_open: bool,
}

impl<'a> Scopes<'a> {
    pub(super) fn of(record: &SiteRecord, robots: &'a RobotsAnalysis) -> Self {
        let counts = &robots.lines;
        let is_needed =
            counts.content_signal + counts.content_usage + counts.ai_training_legacy > 0;
        let body = is_needed.then(|| record.stored_body_bytes(ROBOTS_TXT)).flatten();
        let lines = lines(body.as_deref().unwrap_or_default(), Reading::Rfc9309);
        let regrouped = Robots::from_lines(lines, Reading::Rfc9309, Grouping::ExtensionsClose);
        let star = regrouped.select("*");
        let extensions = star.groups.iter().flat_map(|(_, group)| &group.extensions);
        let summary = robots.under(Variant::ExtensionsCloseGroups).star();
        Self {
            robots,
            in_star_groups: extensions.map(|record| record.line).collect(),
            is_open: summary.is_none_or(|it| it.root_allowed) && star.evaluate("/-").allowed,
        }
    }

    pub(super) fn binds_everyone<T>(&self, signal: Signal, line: &Placed<T>) -> bool {
        let in_star = line.star
            && (line.agent_count == 1 || self.in_star_groups.binary_search(&line.line).is_ok());
        // A line that the record has no room for may make an exception.
        let RobotsAnalysis { lines, content_signals, content_usage, ai_training_legacy, .. } =
            self.robots;
        match signal {
            // It has no grammar that would keep it from standing above the groups.
            Signal::ContentSignal => {
                (in_star || line.agent_count == 0) && lines.content_signal == content_signals.len()
            }
            // A disallowed path has no preference.
            Signal::ContentUsage => {
                in_star && self.is_open && lines.content_usage == content_usage.len()
            }
            _ => in_star && lines.ai_training_legacy == ai_training_legacy.len(),
        }
    }
}

/// Of the statements at `indices`, which are one field's in robots.txt, keeps the stance of those
/// that prevail on every path. The longest pattern wins.
pub(super) fn apply_paths(all: &mut [Statement], indices: &[usize]) {
    // Content-Signal goes key by key. The longest Content-Usage applies even if it is silent.
    let speaks =
        |it: &&Statement| it.signal == Signal::ContentUsage || it.allows_training.is_some();
    let rules: Vec<&Statement> = indices.iter().map(|&at| &all[at]).filter(speaks).collect();
    let length = |it: &Statement| it.path.as_ref().map_or(0, String::len);
    let is_whole = |it: &Statement| {
        let pattern = it.path.as_deref().unwrap_or("/");
        Pattern::new(pattern.as_bytes(), Reading::Rfc9309).matches_every_path()
    };
    let longest = rules.iter().filter(|it| is_whole(it)).map(|it| length(it)).max();
    let is_default = |it: &Statement| is_whole(it) && Some(length(it)) == longest;
    let prevailing = |scope: &dyn Fn(&Statement) -> bool| {
        let rivals = || rules.iter().filter(|it| scope(it) && it.allows_training.is_some());
        let best = rivals().map(|it| rank(it)).max();
        let stances = rivals().filter(|it| Some(rank(it)) == best).map(|it| it.allows_training);
        [false, true].map(|yes| stances.clone().any(|stance| stance == Some(yes)))
    };
    let default = prevailing(&is_default);
    let mut narrower = rules.iter().filter(|it| !is_whole(it) && Some(length(it)) >= longest);
    // A site that says both of the whole has done so, whatever it says of a part.
    let has_exception = default != [true; 2]
        && narrower.any(|rule| prevailing(&|it| it.path == rule.path) != default);
    for &at in indices {
        let counts = !has_exception && is_default(&all[at]);
        all[at].allows_training.take_if(|yes| !counts || !default[usize::from(*yes)]);
    }
}

/// Takes the stance from each statement that another one of its own standard overrules.
pub(super) fn apply_precedence(all: &mut [Statement]) {
    let stated = all.iter().filter_map(|it| Some((it.signal, rank(it), it.allows_training?)));
    let stated: Vec<_> = stated.collect();
    for statement in all {
        let (signal, own) = (statement.signal, rank(statement));
        let highest = stated.iter().filter(|it| it.0 == signal).max_by_key(|it| it.1);
        statement
            .allows_training
            .take_if(|yes| highest.is_some_and(|it| it.1 > own && it.2 != *yes));
    }
}

/// Of two statements of one standard, the higher prevails. Equal ones can contradict each other.
fn rank(statement: &Statement) -> u8 {
    let no = u8::from(statement.allows_training == Some(false));
    match (statement.signal, statement.source) {
        (Signal::Tdmrep, Source::Header) => 1,
        (Signal::Tdmrep, Source::Html) => 2,
        (Signal::ContentUsage, _) => no,
        // In robots.txt an Allow wins a tie, and on a page the more restrictive rule does.
        (Signal::AiTrainingLegacy, Source::RobotsTxt) => 1 - no,
        (Signal::AiTrainingLegacy, _) => 2 + no,
        _ => 0,
    }
}

/// The checks of a file do not keep its scopes apart, so its stance is read from the saved text.
fn text(record: &SiteRecord, id: &str) -> Option<String> {
    Some(File { bytes: &record.stored_body_bytes(id)?, ..File::default() }.text().into())
}

pub(super) fn of_tdmrep(record: &SiteRecord) -> Option<bool> {
    tdmrep_allows_mining(&text(record, TDMREP)?)
}

pub(super) fn of_licence(record: &SiteRecord) -> Option<bool> {
    let without_fragment = |url: &str| Url::parse(url.split('#').next()?).ok();
    let requested = without_fragment(record.request(RSL_LICENSE)?.url.as_ref()?);
    // The `License` lines of the `*` groups replace those that stand above all groups.
    let links = &record.obtained_robots()?.licenses;
    let in_star = links.iter().any(|link| link.star);
    let applying = links.iter().filter(|it| if in_star { it.star } else { it.agent_count == 0 });
    let are_read: Vec<bool> =
        applying.map(|link| without_fragment(&link.value.url) == requested).collect();
    let allows = rsl_allows_training(&text(record, RSL_LICENSE)?, &record.domain)?;
    // The most restrictive terms win, and they may be in a document that we did not request.
    (are_read.contains(&true) && !(allows && are_read.contains(&false))).then_some(allows)
}
