//! Adds the archive's new visits to the ledger, in one transaction.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use wmrw_shared::archive::{ArchivedSite, Entry, Index};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::profile::Profile;
use wmrw_shared::response::Response;
use wmrw_shared::text::printable;
use wmrw_shared::visit::{Request, Status};

use super::Ledger;
use super::chain::Checkpoint;
use super::event::{Payload, Signal};
use super::observe::{Observation, Observer};
use super::verify::replay;
use crate::defect::contain;
use crate::profile::ensure_collected;

/// What an append did.
pub(crate) struct Appended {
    pub(crate) events: u64,
    pub(crate) checkpoint: Checkpoint,
    /// What the archive should have and could not give, or the analyzer could not read.
    pub(crate) damage: Vec<String>,
    /// The domains whose latest visit observed nothing.
    pub(crate) warnings: Vec<String>,
}

/// Adds an event for each visit and signal that the ledger lacks.
pub(crate) fn append(dir: &DataDir, codebook: &Codebook) -> Result<Appended> {
    ensure_collected(dir, Profile::Ledger)?;
    // An archive that is refused must not leave an empty ledger behind.
    Index::open(dir)?;
    let ledger = Ledger::begin(dir)?;
    // A checkpoint must not vouch for chains that are already broken.
    let mut chains = replay(&ledger, |_| Ok(()))
        .context("nothing was appended; restore the ledger from a backup")?;
    let opt_outs = ledger.opt_outs()?;
    let index = Index::open(dir)?;
    let mut visits: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    let damage =
        index.for_each(|entry| visits.entry(entry.domain.clone()).or_default().push(entry))?;
    visits.retain(|domain, _| !opt_outs.covers(domain));

    let mut gathered = Gathered {
        ledger: &ledger,
        index: &index,
        observer: Observer::new(codebook),
        payloads: Vec::new(),
        damage: damage.iter().map(ToString::to_string).collect(),
    };
    visits.values().try_for_each(|entries| gathered.add_domain(entries))?;
    let Gathered { mut payloads, damage, .. } = gathered;
    // Whole visits in the order of their commits: however appends and runs interleave, a ledger
    // that is made anew then passes through every checkpoint.
    payloads.sort_by_key(|&(ref payload, entry)| {
        (&entry.location.file, entry.location.offset, payload.observed_at)
    });
    let (events, batch) = (payloads.len() as u64, chains.batch + 1);
    for (payload, entry) in payloads {
        ledger.insert(&chains.extend(&payload, entry.started_at.to_string(), batch)?)?;
    }
    ledger.commit()?;
    let warnings = visits.values().filter_map(|entries| warning(entries.last()?)).collect();
    Ok(Appended { events, checkpoint: chains.checkpoint(), damage, warnings })
}

fn warning(latest: &Entry) -> Option<String> {
    let why = match latest.status {
        Status::InvalidDomain => "it is not a usable host name",
        Status::CollectorError => "its last visit failed through a defect of the fetcher",
        Status::Collected | Status::Excluded => return None,
    };
    Some(format!("nothing was observed of {}: {why}", printable(&latest.domain)))
}

/// The payloads that are to be appended. Their artifacts are stored already.
struct Gathered<'a> {
    ledger: &'a Ledger,
    index: &'a Index,
    observer: Observer<'a>,
    /// Each with its visit.
    payloads: Vec<(Payload, &'a Entry)>,
    damage: Vec<String>,
}

/// The responses that 304s refer to, by record id.
type Confirmed = HashMap<String, Response>;

impl<'a> Gathered<'a> {
    fn add_domain(&mut self, entries: &'a [Entry]) -> Result<()> {
        let mut confirmed = Confirmed::new();
        for (place, entry) in entries.iter().enumerate() {
            let visit = entry.started_at.to_string();
            if entry.status != Status::Collected || self.ledger.has_visit(&entry.domain, &visit)? {
                continue;
            }
            // A fault of ours is no observation: the visit waits until it is mended.
            let fault = match self.read(entry, &entries[..place], &mut confirmed) {
                Ok(site) => match contain(&entry.domain, || self.observe(&site, &confirmed)) {
                    Ok(observations) => {
                        self.add_visit(entry, observations?)?;
                        continue;
                    }
                    Err(defect) => defect.into(),
                },
                Err(loss) => loss,
            };
            let domain = printable(&entry.domain);
            self.damage.push(format!("the visit to {domain} at {visit} was not appended: {fault}"));
        }
        Ok(())
    }

    /// Reads a visit, and adds what its 304s refer to to `confirmed`.
    fn read(
        &self,
        entry: &Entry,
        earlier: &[Entry],
        confirmed: &mut Confirmed,
    ) -> Result<ArchivedSite> {
        if entry.purged {
            bail!("its responses were purged");
        }
        let site = self.index.read(entry)?;
        for id in signals(&site).filter_map(|(_, request)| request.fetch()?.revalidates.as_ref()) {
            if !confirmed.contains_key(id) {
                let (_, response) = find_record(self.index, earlier, id)?;
                confirmed.insert(id.clone(), response);
            }
        }
        Ok(site)
    }

    fn observe<'s>(
        &self,
        site: &'s ArchivedSite,
        confirmed: &'s Confirmed,
    ) -> serde_json::Result<Vec<Observation<'s>>> {
        let observe = |(signal, request): (Signal, &Request)| {
            let response = request.fetch().and_then(|fetch| match &fetch.revalidates {
                Some(id) => confirmed.get(id),
                None => site.response(fetch.hops.last()?),
            });
            self.observer.observe(&site.visit, signal, request, response)
        };
        signals(site).map(observe).collect()
    }

    fn add_visit(&mut self, entry: &'a Entry, observations: Vec<Observation>) -> Result<()> {
        for seen in observations {
            if let (Some(sha256), Some(body)) = (&seen.payload.artifact_sha256, &seen.artifact) {
                self.ledger.artifacts.keep(sha256, body)?;
            }
            self.payloads.push((seen.payload, entry));
        }
        Ok(())
    }
}

/// The requests of a visit that become events.
pub(super) fn signals(site: &ArchivedSite) -> impl Iterator<Item = (Signal, &Request)> {
    let requests = site.visit.requests.iter();
    requests.filter_map(|request| Some((Signal::of_probe(&request.id)?, request)))
}

/// The response that a 304 confirmed, and the place of its visit among the `earlier` ones.
pub(super) fn find_record(index: &Index, earlier: &[Entry], id: &str) -> Result<(usize, Response)> {
    let found = earlier.iter().enumerate().rev().find_map(|(place, entry)| {
        let site = index.read(entry).ok()?;
        let fetches = site.visit.requests.iter().filter_map(Request::fetch);
        let mut hops = fetches.filter_map(|fetch| fetch.hops.last());
        let hop = hops.find(|hop| hop.wire.as_ref().is_some_and(|wire| wire.record_id == id))?;
        Some((place, site.response(hop)?.clone()))
    });
    found.with_context(|| format!("a 304 confirms the record {id}, which the archive has lost"))
}
