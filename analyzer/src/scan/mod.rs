//! Scores scans: a snapshot for each, and the pages that show the snapshots.
//!
//! `observed` says what each probe brought, `files` and `markup` what that amounts to, `criteria`
//! gives a `mark` on what it earns, and `score` sums those up in a snapshot, with its `fixes`. The
//! `ranking`, the `changes` and the pages are made from the snapshots alone, so they outlive the
//! responses.

mod catch_all;
mod cause;
mod changes;
mod criteria;
mod files;
mod fixes;
mod home_criteria;
mod links;
mod mark;
mod markup;
mod observed;
mod pages;
mod ranking;
mod score;
mod sitemap;
mod store;
mod unscored;
mod way_home;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use wmrw_shared::base::memory::claim;
use wmrw_shared::base::text::counted;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::domain;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::scan::file_stem;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::snapshot::{self, Snapshot};

pub(crate) use self::changes::Earlier;
use self::pages::Publisher;
pub(crate) use self::pages::index_path;
pub(crate) use self::ranking::{Row, Scoring};
use self::store::Store;
use self::unscored::Study;
use crate::defect::contain;
use crate::parallel::map_in_order;
use crate::profile::ensure_collected;

/// What scoring a scan is taken to hold, beside the trees of JSON: its answers, decoded and parsed.
const SCORING_BYTES: usize = 30 << 20;
/// How many of a site's earlier scans its page shows. All are kept.
const EARLIER_SHOWN: usize = 12;

/// What `analyzer scorecard` did.
#[derive(Default)]
pub(crate) struct Scorecard {
    /// Every site that has a snapshot, best first.
    pub(crate) rows: Vec<Row>,
    /// Scans that were scored from their responses.
    pub(crate) scored: u64,
    /// Snapshots that were removed because their sites opted out.
    pub(crate) removed: u64,
    /// When each site's latest visit began, whatever came of it.
    pub(crate) visited: BTreeMap<String, Time>,
    pub(crate) warnings: Vec<String>,
    /// Why a site that should have a page may have none.
    pub(crate) faults: Vec<String>,
}

/// Scores the scans that have their responses, and writes a page for each site's latest. The pages
/// also show what `study` found at the same sites.
pub(crate) fn scorecard(
    dir: &DataDir,
    study: Option<&DataDir>,
    codebook: &Codebook,
) -> Result<Scorecard> {
    // Published snapshots come without their archive, and still give pages.
    if dir.manifest().exists() || !dir.snapshots().is_dir() {
        ensure_collected(dir, Profile::Scan)?;
    }
    snapshot::refuse_newer(dir)?;
    let index = Index::open(dir)?;
    let mut run = Run {
        opt_outs: OptOuts::read(&dir.opt_out())?,
        store: Store::create(dir)?,
        codebook,
        method_sha256: score::method_sha256(codebook),
        done: Scorecard::default(),
    };
    let due = run.due_visits(&index)?;
    run.score(&index, due)?;
    run.heed_opt_outs()?;
    let study = study.map(|dir| run.open_study(dir)).transpose()?;
    run.publish(&Publisher::new(dir, codebook)?, study.as_ref())?;
    Ok(run.done)
}

struct Run<'a> {
    opt_outs: OptOuts,
    store: Store,
    codebook: &'a Codebook,
    method_sha256: String,
    done: Scorecard,
}

impl Run<'_> {
    /// The visits that still have their responses. The snapshot of any other is final.
    fn due_visits(&mut self, index: &Index) -> Result<Vec<Entry>> {
        let (mut due, mut latest) = (Vec::new(), BTreeMap::<String, Entry>::new());
        let damage = index.for_each(|entry| {
            if entry.status == Status::Excluded || self.opt_outs.covers(&entry.domain) {
                return;
            }
            if entry.status == Status::Collected
                && !entry.purged
                && domain::is_usable(&entry.domain)
            {
                due.push(entry.clone());
            }
            if latest.get(&entry.domain).is_none_or(|known| known.started_at <= entry.started_at) {
                latest.insert(entry.domain.clone(), entry);
            }
        })?;
        self.done.faults.extend(damage.iter().map(ToString::to_string));
        for (name, entry) in latest {
            self.done.warnings.extend(self.why_unscored(&entry));
            self.done.visited.insert(name, entry.started_at);
        }
        Ok(due)
    }

    fn why_unscored(&self, entry: &Entry) -> Option<String> {
        let name = &entry.domain;
        let is_kept = || self.store.latest(name).is_ok_and(|it| it.scanned_at >= entry.started_at);
        match entry.status {
            Status::CollectorError => {
                Some(format!("the fetcher failed on its last visit to {name}"))
            }
            _ if !domain::is_usable(name) => {
                Some(format!("\"{name}\" is not a domain, and has no snapshot"))
            }
            _ => (entry.purged && !is_kept()).then(|| {
                format!(
                    "the last scan of {name} was purged and its snapshot is gone; restore the \
                     file, or scan the site again"
                )
            }),
        }
    }

    fn score(&mut self, index: &Index, visits: Vec<Entry>) -> Result<()> {
        let Self { opt_outs, store, codebook, method_sha256, done } = self;
        let score = |entry: Entry| -> Result<_> {
            let site = index.read(&entry)?;
            let _claim = claim(SCORING_BYTES);
            Ok(contain(&entry.domain, || score::score(&site, codebook, method_sha256))?)
        };
        map_in_order(None, visits.into_iter(), score, |scored| {
            match scored {
                Ok(mut snapshot) => {
                    snapshot.forget(opt_outs);
                    store.keep(&snapshot)?;
                    done.scored += 1;
                }
                Err(fault) => done.faults.push(fault.to_string()),
            }
            Ok(())
        })
    }

    /// Removes the snapshots of sites that opted out, and what the others have from their hosts.
    fn heed_opt_outs(&mut self) -> Result<()> {
        if self.opt_outs.is_empty() {
            return Ok(());
        }
        for (stem, path) in self.store.all()? {
            let read = self.store.read(&path);
            if self.opt_outs.covers(read.as_ref().map_or(&stem, |snapshot| &snapshot.domain)) {
                self.store.remove(&path)?;
                self.done.removed += 1;
            } else if let Ok(mut snapshot) = read
                && snapshot.forget(&self.opt_outs)
            {
                self.store.write(&path, &snapshot)?;
            }
        }
        Ok(())
    }

    fn open_study(&mut self, dir: &DataDir) -> Result<Study> {
        let scanned = self.store.stems()?;
        let is_scanned = |domain: &str| scanned.contains(&*file_stem(domain));
        let (study, damage) = Study::open(dir, self.codebook, is_scanned)?;
        self.done.faults.extend(damage);
        Ok(study)
    }

    fn publish(&mut self, publisher: &Publisher, study: Option<&Study>) -> Result<()> {
        self.store.sync()?;
        for path in self.store.list()? {
            let Some(snapshot) = self.read(&path) else { continue };
            let mut row = Row::of(&snapshot, &self.method_sha256);
            match study.map_or(Ok(None), |study| study.of(&snapshot.domain)) {
                Ok(unscored) => row.unscored = unscored,
                Err(fault) => self.done.faults.push(fault.to_string()),
            }
            let earlier = self.earlier(&snapshot)?;
            publisher.write_site(&snapshot, &row, &earlier)?;
            row.previous = earlier.into_iter().next();
            self.done.rows.push(row);
        }
        let Scorecard { rows, warnings, .. } = &mut self.done;
        for (method, what) in
            [(Scoring::Old, "by the old method"), (Scoring::Other, "with other weights or rules")]
        {
            let count = rows.iter().filter(|row| row.method == method).count();
            warnings.extend((count > 0).then(|| {
                let sites = counted(count as u64, "site");
                format!(
                    "not ranked until scanned again: {sites} whose final snapshot was scored {what}"
                )
            }));
        }
        if study.is_some() && rows.iter().all(|row| row.unscored.is_none()) {
            warnings.push("the study has visited none of these sites".to_owned());
        }
        ranking::rank(rows);
        publisher.finish(rows)
    }

    /// The scans before `latest`, newest first.
    fn earlier(&mut self, latest: &Snapshot) -> Result<Vec<Earlier>> {
        let paths = self.store.earlier(&latest.domain)?;
        let read = paths.iter().rev().filter_map(|path| self.read(path));
        let snapshots: Vec<_> =
            read.filter(|it| it.scanned_at < latest.scanned_at).take(EARLIER_SHOWN).collect();
        let pairs = snapshots.iter().zip([latest].into_iter().chain(&snapshots));
        Ok(pairs.map(|(snapshot, next)| Earlier::new(snapshot, next, latest)).collect())
    }

    fn read(&mut self, path: &Path) -> Option<Snapshot> {
        self.store.read(path).map_err(|unusable| self.done.faults.push(unusable.to_string())).ok()
    }
}
