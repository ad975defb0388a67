//! Adds the archive's new visits to the ledger, in one transaction.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::ledger::{Checkpoint, Kept};

use super::Ledger;
use super::payload::Seen;
use super::replay::{Stops, ensure_reached, follow_all, walk};
use super::visits::{VisitReader, Visits, due, position, visits};
use crate::profile::ensure_collected;

/// What an append did.
pub(crate) struct Appended {
    pub(crate) events: u64,
    pub(crate) checkpoint: Checkpoint,
    /// What the archive should have and could not give, or the analyzer could not read.
    pub(crate) damage: Vec<String>,
    /// The domains whose latest visit observed nothing, and the artifacts that were restored.
    pub(crate) warnings: Vec<String>,
}

/// For each artifact that is missing, the domain and the visit of every event that names it.
type Lost = BTreeMap<String, Vec<(String, String)>>;

/// Adds an event for each visit and signal that the ledger lacks.
pub(crate) fn append(dir: &DataDir, codebook: &Codebook) -> Result<Appended> {
    ensure_collected(dir, Profile::Ledger)?;
    // An archive that is refused must not leave an empty ledger behind.
    Index::open(dir)?;
    let ledger = Ledger::begin(dir)?;
    let mut lost = Lost::new();
    // A checkpoint must not vouch for chains that are already broken.
    let mut chains = follow_all(&ledger, |event, payload| {
        if let Some(sha256) = payload.artifact_sha256.filter(|it| ledger.artifacts.lacks(it)) {
            lost.entry(sha256).or_default().push((event.domain.clone(), event.visit.clone()));
        }
        Ok(())
    })
    .context("nothing was appended; restore the ledger from a backup")?;
    let (opt_outs, index) = (ledger.opt_outs()?, Index::open(dir)?);
    let (mut visits, damage) = visits(&index)?;
    visits.retain(|domain, _| !opt_outs.covers(domain));
    lost.retain(|_, events| events.iter().any(|(domain, _)| !opt_outs.covers(domain)));

    let mut reader = VisitReader::new(&index, codebook);
    let mut damage: Vec<_> = damage.iter().map(ToString::to_string).collect();
    let (before, batch) = (chains.events, chains.batch + 1);
    for (entries, position) in due(&ledger, &visits)? {
        let visit = entries[position].started_at.to_string();
        let seen = match reader.read(entries, position) {
            Ok(seen) => seen,
            // A fault of ours is no observation: the visit waits until it is mended.
            Err(fault) => {
                let domain = printable(&entries[position].domain);
                damage.push(format!("the visit to {domain} at {visit} was not appended: {fault}"));
                continue;
            }
        };
        for Seen { payload, body } in seen {
            if let (Some(_), Some(body)) = (&payload.artifact_sha256, &body) {
                ledger.artifacts.keep(&body.sha256, &body.bytes)?;
            }
            ledger.insert(&chains.extend(&payload, visit.clone(), batch)?)?;
        }
    }
    // Only now, since the archive may have given back a tail that was lost.
    ensure_reached(&ledger, &chains).with_context(|| {
        format!(
            "nothing was appended; restore the ledger from a backup, or move {} away to give up \
             its checkpoints",
            dir.checkpoints().display()
        )
    })?;
    let mut warnings = Vec::from_iter(visits.values().filter_map(|it| warning(it.last()?)));
    let restored = restore(&ledger, lost, &visits, &mut reader, &mut damage)?;
    if restored > 0 {
        warnings.push(format!("restored {} from the archive", counted(restored, "lost artifact")));
    }
    ledger.commit()?;
    keep_checkpoints(&ledger)?;
    let events = (chains.events - before) as u64;
    Ok(Appended { events, checkpoint: chains.checkpoint(), damage, warnings })
}

fn warning(latest: &Entry) -> Option<String> {
    let why = match latest.status {
        Status::InvalidDomain => "it is not a usable host name",
        Status::CollectorError => "its last visit failed through a defect of the fetcher",
        Status::Collected | Status::Excluded | Status::NotCaptured => return None,
    };
    Some(format!("nothing was observed of {}: {why}", printable(&latest.domain)))
}

/// Takes each lost artifact from the first visit that still has it. Returns how many there were.
fn restore(
    ledger: &Ledger,
    lost: Lost,
    visits: &Visits,
    reader: &mut VisitReader,
    damage: &mut Vec<String>,
) -> Result<u64> {
    let mut restored = 0;
    for (sha256, events) in lost {
        let body = events.iter().find_map(|(domain, visit)| {
            let entries = visits.get(domain)?;
            let seen = reader.read(entries, position(entries, visit)?).ok()?;
            seen.into_iter().filter_map(|it| it.body).find(|body| body.sha256 == sha256)
        });
        match body {
            Some(body) => ledger.artifacts.keep(&sha256, &body.bytes).map(|()| restored += 1)?,
            None => damage.push(format!("the artifact {sha256} is lost, from the archive too")),
        }
    }
    Ok(restored)
}

/// That of every append, since one may have been killed after its commit, or made by release 1.0.0.
fn keep_checkpoints(ledger: &Ledger) -> Result<()> {
    walk(ledger, Stops::BetweenAppends, |chains| {
        if chains.events > 0 {
            Kept::keep(&ledger.dir, &chains.heads())?;
        }
        Ok(())
    })
}
