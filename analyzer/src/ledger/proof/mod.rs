//! A bundle that shows what a domain published at some time, to someone without our software.

mod bundle;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Seek;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wmrw_shared::base::limit;
use wmrw_shared::base::time::Time;
use wmrw_shared::store::archive::Index;
use wmrw_shared::store::ledger::{Checkpoint, Heads};

use self::bundle::{Bundle, write_folder};
use super::damage::Broken;
use super::last_checks::{Standing, last_checks, left_out};
use super::replay::{events_under, replay};
use super::stamps::{Stamped, Stamps};
use super::timeline::{Check, Timelines, timelines};
use super::visits::{copy_records, position};
use super::{Ledger, NOTICE};
use crate::revalidation::Revalidations;

/// A bundle's format, which `check.sh` asks for.
const FORMAT: &str = "wmrw-proof/1";

/// Writes the bundle to the new folder `out`, and returns its summary. The proof leads to
/// `checkpoint`, or else to the earliest stamped one that covers it, or else to the latest.
pub(crate) fn prove(
    ledger: &Ledger,
    domain: &str,
    at: Time,
    checkpoint: Option<Checkpoint>,
    out: &Path,
) -> Result<String> {
    ensure!(
        !ledger.opt_outs()?.covers(domain),
        "{domain} has opted out in {}, so its events are not handed out",
        ledger.dir.opt_out().display()
    );
    ensure!(
        !ledger.has_erased(domain)?,
        "an opt-out has erased the start of {domain}'s chains, so no proof can be checked"
    );
    let stamps = Stamps::read(&ledger.dir)?;
    let chains = replay(ledger)?;
    let timelines = timelines(ledger, domain, &stamps)?;
    let standing = last_checks(&timelines, at, |check| check.false_time.is_none())?;
    let shown = Vec::from_iter(standing.iter().flat_map(Standing::checks));
    let last = shown.iter().map(|check| check.event.id).max().unwrap_or_default();
    let events = match &checkpoint {
        Some(checkpoint) => events_under(ledger, checkpoint)?,
        None => stamps.earliest_over(last).map_or(chains.events, |stamped| stamped.events),
    };
    let heads = ledger.heads_at(events)?;
    let checkpoint = heads.checkpoint();
    ensure!(
        last <= events,
        "the checkpoint {checkpoint} is older than the last visit before {at}; name a later one"
    );
    let stamped = stamps.all.iter().filter(|it| it.events == events).min_by_key(|it| it.stamp.time);
    let mut chained: Vec<&Check> = timelines.values().flatten().collect();
    chained.retain(|check| check.event.id <= events);
    chained.sort_by_key(|check| check.event.id);
    ensure_a_stranger_agrees(&timelines, at, &chained, stamped, &shown)?;

    let mut bundle = Bundle::default();
    for check in &shown {
        bundle.add("events.jsonl", ledger.event(check.event.id)?.line() + "\n")?;
    }
    for sha256 in BTreeSet::from_iter(shown.iter().filter_map(|check| check.body())) {
        bundle.add(&format!("artifacts/{sha256}"), ledger.artifacts.read(sha256)?)?;
    }
    for check in &chained {
        let line = ledger.event(check.event.id)?.line() + "\n";
        bundle.add(&format!("chains/{}.jsonl", check.payload.signal), line)?;
    }
    add_records(&mut bundle, ledger, &shown, &chained)
        .context("the proof needs the archive; `analyzer archive check` shows what is damaged")?;
    if let Some(stamped) = stamped {
        bundle.add("checkpoint.tsr", limit::STAMP.read_stored(&stamped.path)?)?;
    }
    let summary = summary(domain, at, &standing, &heads, stamped, left_out(&timelines, at))?;
    bundle.add("claim.txt", format!("{domain} {at}\n"))?;
    bundle.add("heads.txt", &heads.text)?;
    bundle.add("format.txt", format!("{FORMAT}\n"))?;
    bundle.add("check.sh", include_str!("check.sh"))?;
    bundle.add("README.txt", format!("{summary}\n{}", include_str!("guide.txt")))?;
    write_folder(bundle, out)?;
    Ok(summary)
}

/// `check.sh` has no stamp but the bundle's, so it sees fewer false times than we do.
fn ensure_a_stranger_agrees(
    timelines: &Timelines,
    at: Time,
    chained: &[&Check],
    stamped: Option<&Stamped>,
    shown: &[&Check],
) -> Result<()> {
    let stamps = Stamps::new(stamped.into_iter().cloned().collect());
    let mut judge = stamps.judge_in_turn();
    let believed = chained.iter().filter(|check| judge(check).is_none());
    let believed = BTreeSet::from_iter(believed.map(|check| check.event.id));
    let seen = last_checks(timelines, at, |check| believed.contains(&check.event.id))?;
    let seen = seen.iter().flat_map(Standing::checks).map(|check| check.event.id);
    if !seen.eq(shown.iter().map(|check| check.event.id)) {
        bail!(Broken(format!(
            "no proof was written, since an event with a false time would stand in it. {}",
            left_out(timelines, at).unwrap_or_default()
        )));
    }
    Ok(())
}

fn summary(
    domain: &str,
    at: Time,
    standing: &[Standing],
    heads: &Heads,
    stamped: Option<&Stamped>,
    left_out: Option<String>,
) -> Result<String> {
    let mut text = format!(
        "{domain}: the last checks up to {at}.\nEach shows its own moment, and no other.\n\n"
    );
    for standing in standing {
        writeln!(text, "{}", standing.document)?;
        for check in standing.checks() {
            writeln!(text, "  {}  {}", check.payload.observed_at, check.outcome())?;
        }
    }
    writeln!(text, "\nCheckpoint: {}", heads.checkpoint())?;
    match stamped.map(|it| &it.stamp) {
        Some(stamp) => writeln!(text, "Stamped at {} by {}.", stamp.time, stamp.authority)?,
        None => writeln!(text, "It has no stamp, so only its publication shows when it was made.")?,
    }
    left_out.iter().try_for_each(|line| writeln!(text, "{line}"))?;
    writeln!(text, "\n{NOTICE}")?;
    Ok(text)
}

/// Adds the records of the visits of `shown`, and of those that their 304s refer to.
fn add_records(
    bundle: &mut Bundle,
    ledger: &Ledger,
    shown: &[&Check],
    chained: &[&Check],
) -> Result<()> {
    let index = Index::open(&ledger.dir)?;
    let entries = index.find(&shown[0].event.domain)?;
    let (mut positions, mut reader) = (BTreeSet::new(), Revalidations::new(&index));
    for visit in BTreeSet::from_iter(shown.iter().map(|check| &check.event.visit)) {
        let position = position(&entries, visit);
        let position = position.with_context(|| format!("the visit of {visit} is not there"))?;
        positions.insert(position);
        reader.read(&entries[position], &entries[..position])?;
    }
    positions.extend(reader.positions.into_values());
    let mut visits = Vec::from_iter(positions.into_iter().map(|position| {
        let (entry, visit) = (&entries[position], entries[position].started_at.to_string());
        let check = chained.iter().find(|check| check.event.visit == visit);
        (entry, check.and_then(|check| Some((check, check.payload.records_sha256.as_ref()?))))
    }));
    // Those that no event vouches for come last, where `records.txt` has ended.
    visits.sort_by_key(|(_, vouched)| vouched.is_none());
    bundle.add("records.txt", "")?;
    for (entry, vouched) in visits {
        let warc = bundle.file("records.warc");
        let start = warc.stream_position()?;
        let found = copy_records(&index, entry, &mut *warc)?;
        let length = warc.stream_position()? - start;
        if let Some((check, sha256)) = vouched {
            if found != *sha256 {
                bail!(Broken::at(&check.event, "its visit's records in the archive have changed"));
            }
            bundle.add("records.txt", format!("{sha256} {length}\n"))?;
        }
    }
    Ok(())
}
