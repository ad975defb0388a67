//! A domain's timeline for people, with runs of unchanged observations folded.

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;

use super::difference::{abridged, in_words};
use super::event::State;
use super::stamps::Stamps;
use super::steps::{Step, StepKind, steps};
use super::timeline::{Check, Timelines, timelines};
use super::version::outline;
use super::{Ledger, NOTICE};

/// Successive checks of a document that came out alike.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Run {
    /// The id of its first event.
    pub(super) event: i64,
    pub(super) chain_hash: String,
    pub(super) from: Time,
    pub(super) to: Time,
    checks: u64,
    state: State,
    outcome: String,
    false_time: Option<String>,
    /// What changed with it or, at the first clear answer, what the document says.
    pub(super) details: Vec<String>,
    /// If a meaning changed with it, the last time at which that was as before.
    pub(super) changed_since: Option<Time>,
}

/// Makes the runs of one domain.
pub(super) struct Runs<'a> {
    ledger: &'a Ledger,
    codebook: &'a Codebook,
    /// By the event that they lead to.
    steps: HashMap<i64, Vec<Step<'a>>>,
}

impl<'a> Runs<'a> {
    pub(super) fn new(
        timelines: &'a Timelines,
        ledger: &'a Ledger,
        codebook: &'a Codebook,
    ) -> Self {
        let mut by_event: HashMap<_, Vec<_>> = HashMap::new();
        for step in steps(timelines) {
            by_event.entry(step.after.event.id).or_default().push(step);
        }
        Self { ledger, codebook, steps: by_event }
    }

    /// Those of one document's `checks`, oldest first.
    pub(super) fn of(&self, checks: &[Check]) -> impl DoubleEndedIterator<Item = Run> {
        let first_clear = checks.iter().find(|it| it.is_clear()).map(|it| it.event.id);
        checks.chunk_by(is_unchanged).map(move |run| self.run(run, first_clear))
    }

    fn run(&self, checks: &[Check], first_clear: Option<i64>) -> Run {
        let first = &checks[0];
        let steps = self.steps.get(&first.event.id).map(Vec::as_slice).unwrap_or_default();
        let differences = steps.iter().flat_map(|it| it.differences(self.ledger, self.codebook));
        let differences = Vec::from_iter(differences);
        let mut details = if steps.is_empty() { Vec::new() } else { in_words(&differences) };
        // The first clear answer after a 402 changes the price alone.
        if first_clear == Some(first.event.id) && steps.iter().all(|it| it.kind == StepKind::Price)
        {
            details.extend(outline(&first.payload, self.ledger, self.codebook));
        }
        let before = steps.iter().map(|step| step.before.payload.observed_at).min();
        Run {
            event: first.event.id,
            chain_hash: first.event.chain_hash.clone(),
            from: first.payload.observed_at,
            to: checks[checks.len() - 1].payload.observed_at,
            checks: checks.len() as u64,
            state: first.payload.state,
            outcome: first.outcome(),
            false_time: first.false_time.map(|why| why.to_string()),
            details: abridged(details),
            changed_since: before.filter(|_| !differences.is_empty()),
        }
    }
}

/// Writes what `domain` published, document by document.
pub(crate) fn history(
    ledger: &Ledger,
    domain: &str,
    codebook: &Codebook,
    out: &mut impl Write,
) -> Result<()> {
    let timelines = timelines(ledger, domain, &Stamps::readable(&ledger.dir)?)?;
    writeln!(out, "{}", ledger.heading(domain)?)?;
    let runs = Runs::new(&timelines, ledger, codebook);
    for (document, checks) in &timelines {
        writeln!(out, "\n{document}")?;
        for Run { from, to, checks, outcome, details, .. } in runs.of(checks) {
            let period = if checks > 1 { format!("{from} to {to}") } else { from.to_string() };
            writeln!(out, "  {period:<52}  {:<8}  {outcome}", counted(checks, "check"))?;
            details.iter().try_for_each(|detail| writeln!(out, "      {}", printable(detail)))?;
        }
    }
    Ok(writeln!(out, "\n{NOTICE}")?)
}

/// A run never spans a visit in which the document was not linked.
fn is_unchanged(earlier: &Check, later: &Check) -> bool {
    later.nth_visit == earlier.nth_visit + 1
        && later.body() == earlier.body()
        && later.payload.url == earlier.payload.url
        && later.outcome() == earlier.outcome()
}
