//! Makes a data directory of the captures in a catalog.

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use url::Url;
use wmrw_shared::base::text::thousands;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::opt_out;
use wmrw_shared::input::site::Listed;
use wmrw_shared::model::source::Source;
use wmrw_shared::model::visit::{Outcome, Status, Visit};
use wmrw_shared::store::archive::{ArchiveWriter, Exchange, Obtained, Spool, SpooledSite};
use wmrw_shared::store::data_dir::{DataDir, Lock};
use wmrw_shared::store::manifest::{Manifest, Session, SessionOutcome};

use super::Terms;
use super::workers::spread;
use crate::locked;
use crate::run::session::{Outcomes, Progress, SampleProgress};
use crate::run::{Halt, ready, status_without_contact};
use crate::source::captures::{Capture, Catalog, Gap, Kept};
use crate::source::echoes::Echoes;
use crate::store::versions;
use crate::store::{sample, sample_columns};
use crate::visit::{Recalled, recall_visit};

/// The sites that a thread reads under one lock of the catalog.
const SITES_AT_ONCE: usize = 256;
/// Finished sites that may wait for the writer.
const SITES_WAITING: usize = 32;

pub(super) struct Wave {
    pub(super) dir: DataDir,
    pub(super) source: Source,
}

/// A wave whose lock is held, in a session.
pub(super) struct Writing<'a> {
    wave: &'a Wave,
    terms: &'a Terms,
    manifest: Manifest,
    archive: ArchiveWriter,
    /// The places in the sample of the sites that the wave lacked.
    pub(super) due: Vec<u32>,
    pub(super) outcomes: Outcomes,
    pub(super) without_original: u64,
    _lock: Lock,
}

/// How far a catalog can be relied on.
pub(super) struct Reach<'a> {
    /// Whether it has all captures with a URL's key.
    pub(super) is_complete: &'a (dyn Fn(&Url) -> bool + Sync),
    /// Whether it is worth looking for what it may lack.
    pub(super) is_open: &'a (dyn Fn(&Gap) -> bool + Sync),
}

/// The sites that were not written for the gaps in the catalog, and those gaps.
#[derive(Default)]
pub(super) struct Deferred {
    pub(super) places: Vec<u32>,
    pub(super) gaps: HashSet<Gap>,
}

struct Made {
    site: SpooledSite,
    status: Status,
    without_original: u64,
}

impl Wave {
    /// Refuses a directory that holds anything else, and gives the places of the sites that it lacks.
    pub(super) fn check(&self, terms: &Terms) -> Result<Vec<u32>> {
        versions::refuse_newer(&self.dir)?;
        let (manifest, source) = (Manifest::read(&self.dir)?, Some(&self.source));
        terms.inputs.check_against(&self.dir, manifest.as_ref(), &terms.crawler, source, None)?;
        let sites = SampleProgress::read(&self.dir, &terms.inputs.sites)?.sites;
        Ok((0..)
            .zip(sites.iter())
            .filter(|(_, it)| it.outcome.is_none())
            .map(|(place, _)| place)
            .collect())
    }

    /// A wave that lacks no site gets no session, and may still lack a column of the list.
    pub(super) fn keep_columns(&self, terms: &Terms) -> Result<()> {
        let (dir, inputs) = (&self.dir, &terms.inputs);
        let differs = |kept| sample_columns::difference(&kept, &inputs.sites).is_some();
        if !inputs.sites.titles().is_empty()
            && sample::same_in(dir, &inputs.sites).is_some_and(differs)
        {
            let _lock = dir.lock()?;
            sample::write(dir, &inputs.path, &inputs.sites)?;
        }
        Ok(())
    }

    pub(super) fn begin<'a>(&'a self, terms: &'a Terms, blank: &Session) -> Result<Writing<'a>> {
        let (dir, lock) = (&self.dir, self.dir.lock()?);
        let due = self.check(terms)?;
        let fresh = || Manifest::new(terms.crawler.profile, String::new());
        let mut manifest = Manifest::read(dir)?.unwrap_or_else(fresh);
        terms.inputs.opt_outs.refresh()?;
        opt_out::append(&dir.opt_out(), &terms.inputs.opt_outs.all())?;
        ready(dir, &terms.inputs, &mut manifest)?;
        let mut session = Session {
            source: Some(self.source.clone()),
            remaining: due.len() as u64,
            ..blank.clone()
        };
        session.counts.already_done = (terms.inputs.sites.len() - due.len()) as u64;
        manifest.sessions.push(session);
        manifest.write(dir)?;
        let (archive, outcomes) = (ArchiveWriter::new(dir, terms.compression), Outcomes::default());
        Ok(Writing {
            wave: self,
            terms,
            manifest,
            archive,
            due,
            outcomes,
            without_original: 0,
            _lock: lock,
        })
    }
}

impl Writing<'_> {
    /// Writes the sites at these `places`, but for those that need more than the catalog has.
    pub(super) fn write(
        &mut self,
        catalog: &Catalog,
        places: &[u32],
        reach: &Reach<'_>,
        progress: &mut Progress,
    ) -> Result<Deferred> {
        let (wave, terms, deferred) = (self.wave, self.terms, Mutex::new(Deferred::default()));
        let threads = terms.crawler.limits.sites_at_once.min(places.len().div_ceil(SITES_AT_ONCE));
        let catalogs =
            Mutex::new((0..threads).map(|_| catalog.reopen()).collect::<Result<Vec<_>>>()?);
        spread(
            threads,
            places.chunks(SITES_AT_ONCE),
            SITES_WAITING,
            |chunks, made| {
                let Some(catalog) = locked(&catalogs).pop() else { return Ok(()) };
                let maker = Maker {
                    wave,
                    terms,
                    reach,
                    runtime: tokio::runtime::Builder::new_current_thread().build()?,
                };
                for chunk in chunks {
                    terms.inputs.opt_outs.refresh()?;
                    catalog.read(|catalog| {
                        chunk.iter().try_for_each(|&place| {
                            match maker.make(catalog, terms.inputs.sites.get(place))? {
                                Ok(site) => {
                                    made.send(site).map_err(|_| anyhow!("the writer has stopped"))
                                }
                                Err(gaps) => {
                                    let mut deferred = locked(&deferred);
                                    deferred.places.push(place);
                                    deferred.gaps.extend(gaps);
                                    Ok(())
                                }
                            }
                        })
                    })?;
                }
                Ok(())
            },
            |made| made.into_iter().try_for_each(|site| self.append(site, progress)),
        )?;
        Ok(std::mem::take(&mut locked(&deferred)))
    }

    fn append(&mut self, made: Made, progress: &mut Progress) -> Result<()> {
        if let Some(closed) = self.archive.append(made.site)? {
            self.manifest.archive_files.push(closed);
            self.manifest.write(&self.wave.dir)?;
        }
        self.outcomes.add(made.status, None);
        self.without_original += made.without_original;
        let (done, due) = (self.outcomes.total(), self.due.len() as u64);
        if done % SITES_AT_ONCE as u64 == 0 {
            let root = self.wave.dir.root().display();
            progress.count(done, due, || {
                format!("{} of {} sites written to {root}", thousands(done), thousands(due))
            });
        }
        Ok(())
    }

    /// Closes the archive, and ends the session. `halt` is why sites are left, if any are.
    pub(super) fn end(mut self, halt: Option<&Halt>) -> io::Result<Outcomes> {
        self.manifest.archive_files.extend(self.archive.close()?);
        if let Some(session) = self.manifest.sessions.last_mut() {
            self.outcomes.fill(&mut session.counts);
            session.remaining -= self.outcomes.total();
            session.ended_at = Some(Time::now());
            session.stop_reason = halt.filter(|_| session.remaining > 0).map(Halt::reason);
            session.outcome = match session.remaining {
                0 => SessionOutcome::Completed,
                _ => SessionOutcome::StoppedEarly,
            };
        }
        self.manifest.write(&self.wave.dir)?;
        Ok(self.outcomes)
    }
}

/// One thread's part: from the catalog to a site's records.
struct Maker<'a> {
    wave: &'a Wave,
    terms: &'a Terms,
    reach: &'a Reach<'a>,
    runtime: tokio::runtime::Runtime,
}

impl Maker<'_> {
    fn make(&self, catalog: &Catalog, site: Listed<'_>) -> Result<Result<Made, Vec<Gap>>> {
        let (terms, source) = (self.terms, &self.wave.source);
        let (crawler, is_opted_out) =
            (&terms.crawler, |host: &str| terms.inputs.opt_outs.covers(host));
        let mut kept = Kept::new(catalog, source.days, self.reach.is_complete);
        let mut spool = Spool::in_memory(terms.compression);
        let visit = match status_without_contact(site.domain, is_opted_out(site.domain)) {
            Some(status) => terms.new_visit(site, status, source.kind),
            None if !kept.has_any(site.domain)? => {
                terms.new_visit(site, Status::NotCaptured, source.kind)
            }
            None => {
                let visit = Visit {
                    body_cap: Some(crawler.limits.body_cap),
                    own_probes: crawler.codebook.own_probes(),
                    ..terms.new_visit(site, Status::Collected, source.kind)
                };
                let recalled = self.runtime.block_on(recall_visit(
                    &mut kept,
                    crawler,
                    &is_opted_out,
                    visit,
                ))?;
                kept.gaps.retain(self.reach.is_open);
                if !kept.gaps.is_empty() {
                    return Ok(Err(kept.gaps));
                }
                archive(recalled, &mut spool)?
            }
        };
        let (status, without_original) = (visit.status, kept.without_original);
        Ok(Ok(Made { site: spool.commit(&visit)?, status, without_original }))
    }
}

/// Adds each hop's capture to the spool, without the cookies' echoes.
fn archive(Recalled { mut visit, captures, .. }: Recalled, spool: &mut Spool) -> Result<Visit> {
    let (mut captures, mut echoes) = (captures.into_iter(), Echoes::default());
    for request in &mut visit.requests {
        let (Some(asked), Outcome::Fetched(fetch)) = (&request.url, &mut request.outcome) else {
            continue;
        };
        for (hop, Capture { response, details, .. }) in fetch.hops.iter_mut().zip(&mut captures) {
            echoes.learn(details.cookie_values, hop.location.as_deref());
            echoes.redact_hop(hop, asked);
            let record_id = spool.add(&Exchange {
                url: &Url::parse(&hop.url)?,
                started_at: hop.started_at,
                remote_ip: hop.remote_ip,
                obtained: Obtained::Imported(hop.capture.as_ref().map_or("", |it| &it.source)),
                response: &echoes.redact_response(&response, asked),
            })?;
            hop.wire.get_or_insert_default().record_id = record_id;
        }
    }
    echoes.redact_visit(&mut visit);
    Ok(visit)
}
