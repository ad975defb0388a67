//! What stood at a given time. `proof/check.sh` applies the same rule.

use anyhow::{Result, bail};
use wmrw_shared::base::time::Time;

use super::event::Signal;
use super::timeline::{Check, Document, Timelines};

/// What the ledger knew of one document.
pub(super) struct Standing<'a> {
    pub(super) document: &'a Document,
    pub(super) last: &'a Check,
    /// The last clear answer, if `last` is none.
    pub(super) last_clear: Option<&'a Check>,
    /// The first clear answer after that time.
    pub(super) next_clear: Option<&'a Check>,
}

impl<'a> Standing<'a> {
    pub(super) fn checks(&self) -> impl Iterator<Item = &'a Check> + use<'a> {
        [self.last].into_iter().chain(self.last_clear)
    }
}

/// For each document of the last visit that had begun by `at`, its last check by then. Only the
/// checks that are `believed` count, and their times must not run backwards.
pub(super) fn last_checks(
    timelines: &Timelines,
    at: Time,
    believed: impl Fn(&Check) -> bool,
) -> Result<Vec<Standing<'_>>> {
    let time = |check: &Check| check.payload.observed_at;
    // A visit opens with robots.txt.
    let robots = timelines.iter().filter(|(document, _)| document.signal == Signal::RobotsTxt);
    let robots = robots.flat_map(|(_, checks)| checks).filter(|it| believed(it));
    let next = robots.clone().map(time).filter(|&start| start > at).min();
    // Without a clear robots.txt no link is known, so the licences are those of the last clear one.
    let begun = robots.filter(|it| time(it) <= at).map(|it| (it.is_clear(), time(it)));
    let Some((_, start)) = begun.max() else {
        let first = next.map(|time| format!("; the domain's first event is of {time}"));
        bail!("nothing had been observed by {at}{}", first.unwrap_or_default());
    };
    let is_of_the_visit =
        |it: &&Check| time(it) >= start && next.is_none_or(|next| time(it) < next);
    let standing = timelines.iter().filter_map(|(document, checks)| {
        let mut checks = Vec::from_iter(checks.iter().filter(|it| believed(it)));
        checks.sort_by_key(|check| check.event.id);
        if document.signal == Signal::Rsl && !checks.iter().any(is_of_the_visit) {
            return None;
        }
        let (by_then, later) = checks.split_at(checks.partition_point(|it| time(it) <= at));
        let last = *by_then.last()?;
        let last_clear = by_then.iter().copied().rfind(|it| !last.is_clear() && it.is_clear());
        let next_clear = later.iter().copied().find(|it| it.is_clear());
        Some(Standing { document, last, last_clear, next_clear })
    });
    Ok(standing.collect())
}

/// A line on the checks that claim a time up to `at`, and are left out since it is false.
pub(super) fn left_out(timelines: &Timelines, at: Time) -> Option<String> {
    let all = timelines.values().flatten();
    let mut left_out = all.filter(|it| it.false_time.is_some() && it.payload.observed_at <= at);
    let first = left_out.next()?;
    Some(format!(
        "Left out for false times: event {}, since {}, and {} more. See `analyzer ledger verify`.",
        first.event.id,
        first.false_time?,
        left_out.count()
    ))
}
