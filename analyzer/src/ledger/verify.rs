//! Recomputes the chains and the artifacts, and holds the ledger to checkpoints.

use std::collections::HashSet;
use std::io::Write;

use anyhow::{Result, bail};
use wmrw_shared::base::text::counted;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index};

use super::Ledger;
use super::chain::{Chains, Checkpoint};
use super::damage::Broken;
use super::event::{Event, Payload};

/// Checks everything, and says what it found sound. The first fault is the error.
pub(crate) fn verify(
    ledger: &Ledger,
    published: &[Checkpoint],
    out: &mut impl Write,
) -> Result<()> {
    let mut artifacts = HashSet::new();
    let chains = replay(ledger, |payload| match payload.artifact_sha256 {
        Some(sha256) if artifacts.insert(sha256.clone()) => {
            ledger.artifacts.read(&sha256).map(drop).map_err(|error| error.to_string())
        }
        _ => Ok(()),
    })?;
    if let Some(fault) = ledger.file_fault()? {
        bail!(Broken(format!("{} is corrupt: {fault}", ledger.dir.ledger().display())));
    }
    let covered = published.iter().map(|checkpoint| events_under(ledger, checkpoint));
    let covered = covered.collect::<Result<Vec<_>>>()?;
    writeln!(
        out,
        "Sound: {} in {}, {}.\nCheckpoint now: {}",
        counted(chains.events as u64, "event"),
        counted(chains.count() as u64, "chain"),
        counted(artifacts.len() as u64, "artifact"),
        chains.checkpoint(),
    )?;
    if chains.erased > 0 {
        let events = counted(chains.erased, "event");
        writeln!(out, "Of {events} only the hashes are left, after an opt-out.")?;
    }
    for (checkpoint, events) in published.iter().zip(covered) {
        let events = counted(events as u64, "event");
        writeln!(out, "Holds: {checkpoint} covers the first {events}.")?;
    }
    Ok(())
}

/// Follows every chain to its head, holding each event to `check` as well.
pub(super) fn replay(
    ledger: &Ledger,
    mut check: impl FnMut(Payload) -> Result<(), String>,
) -> Result<Chains> {
    let mut chains = Chains::default();
    let mut opted_out = HashSet::new();
    ledger.for_each(|event| {
        let checked = match chains.follow(&event) {
            Ok(Some(payload)) => check(payload),
            Ok(None) if opted_out.contains(&event.domain) || has_opted_out(&event, ledger)? => {
                opted_out.insert(event.domain.clone());
                Ok(())
            }
            Ok(None) => Err("its payload was removed, and its domain has not opted out".into()),
            Err(cause) => Err(cause),
        };
        checked.map_err(|cause| {
            let which = format!("{}, {}, visit of {}", event.domain, event.signal, event.visit);
            Broken(format!("event {} ({which}): {cause}", event.id)).into()
        })
    })?;
    Ok(chains)
}

/// If the site has since withdrawn its opt-out, the archive's mark of the visit still shows it.
fn has_opted_out(event: &Event, ledger: &Ledger) -> Result<bool> {
    let is_its_mark = |entry: &Entry| {
        entry.status == Status::Excluded && entry.started_at.to_string() == event.visit
    };
    Ok(ledger.opt_outs()?.covers(&event.domain)
        || Index::open(&ledger.dir)?.find(&event.domain)?.iter().any(is_its_mark))
}

/// How many events the ledger had at `checkpoint`. Its chains must have been replayed.
pub(super) fn events_under(ledger: &Ledger, checkpoint: &Checkpoint) -> Result<i64> {
    // Checkpoints fall between appends, unless the ledger was since made anew from the archive.
    for at_every_event in [false, true] {
        let (mut chains, mut found) = (Chains::default(), None);
        ledger.for_each(|event| {
            let is_candidate = found.is_none() && (at_every_event || event.batch != chains.batch);
            if is_candidate && chains.checkpoint() == *checkpoint {
                found = Some(chains.events);
            }
            chains.advance(&event);
            Ok(())
        })?;
        if let Some(events) =
            found.or((chains.checkpoint() == *checkpoint).then_some(chains.events))
        {
            return Ok(events);
        }
    }
    bail!(Broken(format!(
        "the ledger does not reach the checkpoint {checkpoint}: its tail was cut off, its events \
         were rewritten, or the checkpoint is another ledger's"
    )))
}
