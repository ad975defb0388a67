//! Recomputes the chains, and holds them to the artifacts, the checkpoints, the archive and the stamps.

use std::collections::HashSet;
use std::io::Write;

use anyhow::{Result, bail};
use wmrw_shared::base::text::counted;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::store::archive::Index;
use wmrw_shared::store::ledger::{Checkpoint, Kept};

use super::Ledger;
use super::damage::Broken;
use super::evidence::{check_archive, check_visit};
use super::replay::{ensure_reached, events_under, follow_all};
use super::stamps::Stamps;
use super::timeline::checks;
use super::visits::{VisitReader, due, visits};

/// What came of holding the events to the archive and the stamps.
#[derive(Default)]
struct Held {
    visits: u64,
    /// Visits in the archive that have no event.
    waiting: u64,
    /// Visits that an opt-out has taken from the archive alone.
    purged: u64,
    /// Each event whose time is false, with the finding.
    false_times: Vec<(i64, String)>,
}

/// Checks everything, and says what it found sound. The first fault is the error, unless it is a
/// false time of an event up to `excused`.
pub(crate) fn verify(
    ledger: &Ledger,
    published: &[Checkpoint],
    excused: i64,
    codebook: &Codebook,
    out: &mut impl Write,
) -> Result<()> {
    // Before the events, which may grow meanwhile.
    let (kept, stamps) = (Kept::list(&ledger.dir)?, Stamps::read(&ledger.dir)?);
    let index = Index::open(&ledger.dir);
    let mut artifacts = HashSet::new();
    let chains = follow_all(ledger, |_, payload| match payload.artifact_sha256 {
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
    ensure_reached(ledger, &chains)?;
    for kept in &kept {
        kept.check_heads().map_err(|error| {
            Broken(format!("the checkpoint {error}; without the file, `ledger append` restores it"))
        })?;
    }
    check_archive(&index?)?;
    let held = hold_events(ledger, chains.events, &stamps, codebook)?;
    let (excused, false_times): (Vec<_>, Vec<_>) =
        held.false_times.iter().partition(|(id, _)| *id <= excused);
    if let [(_, first), .., (last, _)] | [(last, first)] = &false_times[..] {
        bail!(Broken(format!(
            "{first}. False times: {}, up to event {last}. If you know the cause, such as a wrong \
             clock or a visit that was appended late, `--excuse {last}` lets these pass. If the \
             authority's clock was wrong, move its stamp out of {}",
            false_times.len(),
            ledger.dir.checkpoints().display()
        )));
    }

    writeln!(
        out,
        "Sound: {} in {}, {}, {} in the archive.\nCheckpoint now: {}",
        counted(chains.events as u64, "event"),
        counted(chains.count() as u64, "chain"),
        counted(artifacts.len() as u64, "artifact"),
        counted(held.visits, "visit"),
        chains.checkpoint(),
    )?;
    let (checkpoints, stamped) = (kept.len() as u64, stamps.all.len() as u64);
    writeln!(out, "Kept: {}, {}.", counted(checkpoints, "checkpoint"), counted(stamped, "stamp"))?;
    write_authorities(&stamps, out)?;
    let unstamped = chains.events - stamps.all.last().map_or(0, |it| it.events);
    for (count, noun, before, after) in [
        (unstamped as u64, "event", "No stamp covers the last", "; see `fetcher timestamp`"),
        (excused.len() as u64, "event", "Excused: the false times of", ""),
        (chains.erased, "event", "Of", " only the hashes are left, after an opt-out"),
        (held.purged, "visit", "An opt-out has taken", " from the archive"),
        (held.waiting, "visit", "Not appended:", " in the archive"),
    ] {
        if count > 0 {
            writeln!(out, "{before} {}{after}.", counted(count, noun))?;
        }
    }
    for (checkpoint, events) in published.iter().zip(covered) {
        let events = counted(events as u64, "event");
        writeln!(out, "Holds: {checkpoint} covers the first {events}.")?;
    }
    Ok(())
}

/// For the events up to `events`.
fn hold_events(ledger: &Ledger, events: i64, stamps: &Stamps, codebook: &Codebook) -> Result<Held> {
    let (index, opt_outs) = (Index::open(&ledger.dir)?, ledger.opt_outs()?);
    let (mut visits, mut held) = (visits(&index)?.0, Held::default());
    let mut reader = VisitReader::new(&index, codebook);
    for domain in ledger.domains()? {
        let mut checks = checks(ledger, &domain, stamps)?;
        checks.retain(|check| check.event.id <= events);
        let entries = visits.get(&domain).map(Vec::as_slice).unwrap_or_default();
        let mut known = HashSet::new();
        reader.forget();
        for checks in checks.chunk_by(|a, b| a.event.visit == b.event.visit) {
            if !known.insert(&checks[0].event.visit) {
                bail!(Broken::at(&checks[0].event, "its visit is in the ledger twice"));
            }
            match check_visit(ledger, checks, entries, &mut reader)? {
                true => held.visits += 1,
                false => held.purged += 1,
            }
        }
        held.false_times.extend(checks.iter().filter_map(|check| {
            let cause =
                format!("it claims {}, but {}", check.payload.observed_at, check.false_time?);
            Some((check.event.id, Broken::at(&check.event, cause).0))
        }));
    }
    visits.retain(|domain, _| !opt_outs.covers(domain));
    held.waiting = due(ledger, &visits)?.len() as u64;
    held.false_times.sort_unstable();
    Ok(held)
}

/// Each signer once. Anyone can make a certificate, so the reader must see whose these are.
fn write_authorities(stamps: &Stamps, out: &mut impl Write) -> Result<()> {
    let mut known = HashSet::new();
    for stamp in stamps.all.iter().rev().map(|stamped| &stamped.stamp) {
        if known.insert(&stamp.certificate_sha256) {
            let (name, hash) = (&stamp.authority, &stamp.certificate_sha256);
            writeln!(out, "Stamped last at {} by {name} (certificate {hash:.16}).", stamp.time)?;
        }
    }
    Ok(())
}
