//! Follows the chains to their heads, and holds them to checkpoints.

use std::collections::HashSet;

use anyhow::{Result, bail};
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index};
use wmrw_shared::store::ledger::{Checkpoint, Kept};

use super::Ledger;
use super::chain::Chains;
use super::damage::Broken;
use super::event::{Event, Payload};

/// Fails unless every chain is whole, and every checkpoint that is kept is reached.
pub(super) fn replay(ledger: &Ledger) -> Result<Chains> {
    let chains = follow_all(ledger, |_, _| Ok(()))?;
    ensure_reached(ledger, &chains).map(|()| chains)
}

/// Follows every chain to its head, holding each event to `check` as well.
pub(super) fn follow_all(
    ledger: &Ledger,
    mut check: impl FnMut(&Event, Payload) -> Result<(), String>,
) -> Result<Chains> {
    let mut chains = Chains::bound_for(&Kept::list(&ledger.dir)?);
    let mut opted_out = HashSet::new();
    ledger.for_each(|event| {
        let checked = match chains.follow(&event) {
            Ok(Some(payload)) => check(&event, payload),
            Ok(None) if opted_out.contains(&event.domain) || has_opted_out(&event, ledger)? => {
                opted_out.insert(event.domain.clone());
                Ok(())
            }
            Ok(None) => Err("its payload was removed, and its domain has not opted out".into()),
            Err(cause) => Err(cause),
        };
        checked.map_err(|cause| Broken::at(&event, cause).into())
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

pub(super) fn ensure_reached(ledger: &Ledger, chains: &Chains) -> Result<()> {
    if let Some(checkpoint) = chains.unreached() {
        bail!(Broken(format!(
            "the ledger does not reach the checkpoint {checkpoint} in {}: its tail was cut off, or \
             its events were rewritten",
            ledger.dir.checkpoints().display()
        )));
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stops {
    BetweenAppends,
    BetweenEvents,
}

/// Calls `each` with the chains at every stop and at the end. It takes the stored hashes on trust.
pub(super) fn walk(
    ledger: &Ledger,
    stops: Stops,
    mut each: impl FnMut(&Chains) -> Result<()>,
) -> Result<()> {
    let mut chains = Chains::default();
    ledger.for_each(|event| {
        if stops == Stops::BetweenEvents || event.batch != chains.batch {
            each(&chains)?;
        }
        chains.advance(&event);
        Ok(())
    })?;
    each(&chains)
}

/// How many events the ledger had at `checkpoint`, by the hashes that it has stored.
pub(super) fn events_under(ledger: &Ledger, checkpoint: &Checkpoint) -> Result<i64> {
    // Checkpoints fall between appends, unless the ledger was since made anew from the archive.
    for stops in [Stops::BetweenAppends, Stops::BetweenEvents] {
        let mut found = None;
        walk(ledger, stops, |chains| {
            if found.is_none() && chains.checkpoint() == *checkpoint {
                found = Some(chains.events);
            }
            Ok(())
        })?;
        if let Some(events) = found {
            return Ok(events);
        }
    }
    bail!(Broken(format!(
        "the ledger does not reach the checkpoint {checkpoint}: its tail was cut off, its events \
         were rewritten, or the checkpoint is another ledger's"
    )))
}
