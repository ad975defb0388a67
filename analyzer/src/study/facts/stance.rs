//! When a yes or no to AI training counts for the site: it is for every crawler, it covers the
//! whole site or the home page, and by its own standard nothing takes precedence over it.
//!
//! The report names the sites that contradict themselves, so in doubt a statement does not count.

use std::collections::HashSet;

use url::Url;
use wmrw_shared::model::probe_id::{ROBOTS_TXT, RSL_LICENSE, TDMREP};
use wmrw_shared::robots::{Grouping, Reading, Robots, lines};

use super::robots::opens_unlisted_paths;
use super::{Signal, Source, Statement};
use crate::read::file::File;
use crate::read::robots::{ContentUsage, Placed, RobotsAnalysis, RobotsList, covers_every_path};
use crate::read::validators::{rsl_allows_training, tdmrep_allows_mining};
use crate::study::record::SiteRecord;

/// Whom the lines of one robots.txt bind.
pub(super) struct Scopes<'a> {
    robots: &'a RobotsAnalysis,
    /// The lines under a `*` when a signal ends a run of `User-agent` lines, as its author meant.
    under_star: Vec<u32>,
    /// The `Content-Usage` lines for what `*` may not fetch. A disallowed path has no preference.
    moot: Vec<u32>,
}

impl<'a> Scopes<'a> {
    pub(super) fn of(record: &SiteRecord, robots: &'a RobotsAnalysis) -> Self {
        let it = &robots.lines;
        let is_needed =
            it.content_signal + it.content_usage + it.ai_training_legacy + it.license > 0;
        let body = is_needed.then(|| record.stored_body_bytes(ROBOTS_TXT)).flatten();
        let lines = lines(body.as_deref().unwrap_or_default(), Reading::Rfc9309);
        let regrouped = Robots::from_lines(lines, Reading::Rfc9309, Grouping::ExtensionsClose);
        let star = regrouped.select("*");
        let under_star = star.groups.iter().flat_map(|(agent, group)| {
            group.extensions.iter().map(|record| record.line).filter(|&line| line > agent.line)
        });
        let allows = |path: &str| star.evaluate(path).allowed;
        // The home page, and not just that.
        let is_open = allows("/") && opens_unlisted_paths(&star);
        let is_moot =
            |it: &&Placed<ContentUsage>| !is_open || !it.value.path.as_deref().is_none_or(allows);
        let moot = robots.content_usage.iter().filter(is_moot).map(|it| it.line).collect();
        Self { robots, under_star: under_star.collect(), moot }
    }

    fn is_under_star<T>(&self, line: &Placed<T>) -> bool {
        line.star && (line.agent_count == 1 || self.under_star.binary_search(&line.line).is_ok())
    }

    pub(super) fn binds_everyone<T>(&self, signal: Signal, line: &Placed<T>) -> bool {
        // A line that the record has no room for may make an exception.
        let is_whole = |list| !self.robots.truncated_lists.contains(&list);
        let in_star = self.is_under_star(line);
        match signal {
            // It has no grammar that would keep it from standing above the groups.
            Signal::ContentSignal => {
                (in_star || line.agent_count == 0) && is_whole(RobotsList::ContentSignals)
            }
            Signal::ContentUsage => {
                in_star && !self.moot.contains(&line.line) && is_whole(RobotsList::ContentUsage)
            }
            _ => in_star && is_whole(RobotsList::AiTrainingLegacy),
        }
    }
}

/// Of the statements at `indices`, which are one field's in robots.txt, keeps the stance of those
/// that prevail on every path. The longest pattern wins.
pub(super) fn apply_paths(all: &mut [Statement], indices: &[usize]) {
    keep_last_signal(all, indices);
    // Content-Signal goes key by key. The longest Content-Usage applies even if it is silent.
    let speaks =
        |it: &&Statement| it.signal == Signal::ContentUsage || it.allows_training.is_some();
    let rules: Vec<&Statement> = indices.iter().map(|&at| &all[at]).filter(speaks).collect();
    let length = |it: &Statement| it.path.as_ref().map_or(0, String::len);
    let is_whole = |it: &Statement| covers_every_path(it.path.as_deref().unwrap_or("/"));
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

/// Of the Content-Signal statements at `indices` for one path, the last one wins.
pub(super) fn keep_last_signal(all: &mut [Statement], indices: &[usize]) {
    let mut paths = HashSet::new();
    for &at in indices.iter().rev() {
        let Statement { signal, path, allows_training, .. } = &mut all[at];
        allows_training
            .take_if(|_| *signal == Signal::ContentSignal && !paths.insert(path.clone()));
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

pub(super) fn of_licence(record: &SiteRecord, scopes: &Scopes) -> Option<bool> {
    let without_fragment = |url: &str| Url::parse(url.split('#').next()?).ok();
    let requested = without_fragment(record.request(RSL_LICENSE)?.url.as_ref()?);
    // The `License` lines of the `*` groups replace those that stand above all groups.
    let links = &scopes.robots.licenses;
    let in_star = links.iter().any(|link| scopes.is_under_star(link));
    let applying = links
        .iter()
        .filter(|it| if in_star { scopes.is_under_star(it) } else { it.agent_count == 0 });
    let are_read: Vec<bool> =
        applying.map(|link| without_fragment(&link.value.url) == requested).collect();
    let allows = rsl_allows_training(&text(record, RSL_LICENSE)?, &record.domain)?;
    // The most restrictive terms win, and they may be in a document that we did not request.
    (are_read.contains(&true) && !(allows && are_read.contains(&false))).then_some(allows)
}
