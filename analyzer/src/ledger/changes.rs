//! What the watched domains changed, in meaning and in lines.

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use wmrw_shared::base::text::printable;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::store::ledger::Checkpoint;

use super::Ledger;
use super::difference::{Difference, in_words};
use super::event::{Signal, State};
use super::replay::events_under;
use super::stamps::Stamps;
use super::steps::{Step, steps};
use super::timeline::{Check, Document, timelines};

/// Which changes are wanted.
pub(crate) enum Since {
    /// Those first seen at or after this time.
    Time(Time),
    /// Those that the ledger did not show at this checkpoint, whatever their times.
    Checkpoint(Checkpoint),
}

impl fmt::Display for Since {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Checkpoint(checkpoint) => write!(f, "the checkpoint {checkpoint}"),
        }
    }
}

/// A step, as it is reported.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Change {
    domain: String,
    signal: Signal,
    url: Option<String>,
    #[serde(skip)]
    document: Document,
    before: Sighting,
    after: Sighting,
    meaning: Vec<Difference>,
    lines: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sighting {
    observed_at: Time,
    artifact_sha256: Option<String>,
    chain_hash: String,
    /// Why `observed_at` cannot be believed.
    #[serde(skip_serializing_if = "Option::is_none")]
    false_time: Option<String>,
}

impl From<&Check> for Sighting {
    fn from(check: &Check) -> Self {
        Self {
            observed_at: check.payload.observed_at,
            artifact_sha256: check.payload.artifact_sha256.clone(),
            chain_hash: check.event.chain_hash.clone(),
            false_time: check.false_time.map(|why| why.to_string()),
        }
    }
}

/// Calls `each` with the changes, oldest first, without those of opted-out domains.
///
/// Returns the documents whose latest check was unverified, so that a change could have been missed.
pub(crate) fn changes(
    ledger: &Ledger,
    since: &Since,
    codebook: &Codebook,
    mut each: impl FnMut(Change) -> Result<()>,
) -> Result<Vec<String>> {
    let known = match since {
        Since::Time(_) => 0,
        Since::Checkpoint(checkpoint) => events_under(ledger, checkpoint)?,
    };
    let is_recent = |check: &Check| match since {
        Since::Time(time) => check.payload.observed_at >= *time,
        Since::Checkpoint(_) => check.event.id > known,
    };
    let stamps = Stamps::readable(&ledger.dir)?;
    let (mut found, mut unverified) = (Vec::new(), Vec::new());
    for domain in ledger.public_domains()? {
        let timelines = timelines(ledger, &domain, &stamps)?;
        // A visit that was appended late can be the earlier side of a new step.
        let steps = steps(&timelines).into_iter();
        for step in steps.filter(|it| is_recent(it.after) || is_recent(it.before)) {
            found.push((step.kind, step.before.clone(), step.after.clone()));
        }
        for (document, checks) in &timelines {
            let latest = checks.last().filter(|check| is_recent(check));
            if let Some(check) = latest.filter(|it| it.payload.state == State::Unverified) {
                unverified.push(format!("{domain} {document} is {}", check.outcome()));
            }
        }
    }
    found.sort_by_key(|(.., after)| (after.payload.observed_at, after.event.id));
    // One change can take megabytes, so they are worked out one at a time.
    for (kind, before, after) in &found {
        each(Change::new(Step { kind: *kind, before, after }, ledger, codebook))?;
    }
    Ok(unverified)
}

impl Change {
    fn new(step: Step, ledger: &Ledger, codebook: &Codebook) -> Self {
        let (meaning, lines) = step.differences_and_lines(ledger, codebook);
        let (payload, mut before) = (&step.after.payload, Sighting::from(step.before));
        before.artifact_sha256.take_if(|_| step.before.payload.signal != payload.signal);
        Self {
            domain: payload.domain.clone(),
            signal: payload.signal,
            url: payload.url.clone(),
            document: step.after.document(),
            before,
            after: step.after.into(),
            meaning,
            lines,
        }
    }

    /// Whether more than comments, spacing or order changed.
    pub(crate) fn is_in_meaning(&self) -> bool {
        !self.meaning.is_empty()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (self.before.observed_at, self.after.observed_at);
        writeln!(f, "{} {}, between {before} and {after}", self.domain, self.document)?;
        for sighting in [&self.before, &self.after] {
            if let Some(why) = &sighting.false_time {
                writeln!(f, "  the time {} cannot be believed: {why}", sighting.observed_at)?;
            }
        }
        in_words(&self.meaning).iter().try_for_each(|it| writeln!(f, "  {}", printable(it)))?;
        self.lines.iter().try_for_each(|line| writeln!(f, "    {}", printable(line)))
    }
}
