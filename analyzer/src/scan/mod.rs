//! Scores scans: a snapshot for each site, and the pages that show the snapshots.
//!
//! `observed` says what each probe brought, `files` and `markup` what that amounts to, `criteria`
//! gives a `mark` on what it earns, and `score` sums those up in a snapshot. The pages are made
//! from the snapshots alone, so they outlive the responses.

mod criteria;
mod files;
mod home_criteria;
mod mark;
mod markup;
mod observed;
mod pages;
mod score;
mod sitemap;
mod store;

use std::collections::BTreeMap;

use anyhow::Result;
use wmrw_shared::base::memory::claim;
use wmrw_shared::base::text::counted;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::domain;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index};
use wmrw_shared::store::data_dir::DataDir;

use self::pages::{Publisher, rank};
pub(crate) use self::pages::{Row, index_path};
use self::store::Store;
use crate::defect::contain;
use crate::parallel::map_in_order;
use crate::profile::ensure_collected;

/// What scoring a scan is taken to hold, beside the trees of JSON: its answers, decoded and parsed.
const SCORING_BYTES: usize = 30 << 20;

/// What `analyzer scorecard` did.
#[derive(Default)]
pub(crate) struct Scorecard {
    /// Every site that has a snapshot, best first.
    pub(crate) rows: Vec<Row>,
    /// Sites that were scored from their responses.
    pub(crate) scored: u64,
    /// Snapshots that were removed because their sites opted out.
    pub(crate) removed: u64,
    pub(crate) warnings: Vec<String>,
    /// Why a site that should have a page may have none.
    pub(crate) faults: Vec<String>,
}

/// Scores each site's latest scan, and writes the pages of all snapshots.
pub(crate) fn scorecard(dir: &DataDir, codebook: &Codebook) -> Result<Scorecard> {
    // Published snapshots come without their archive, and still give pages.
    if dir.manifest().exists() || !dir.snapshots().is_dir() {
        ensure_collected(dir, Profile::Scan)?;
    }
    wmrw_shared::store::snapshot::refuse_newer(dir)?;
    let index = Index::open(dir)?;
    let run = Run {
        opt_outs: OptOuts::read(&dir.opt_out())?,
        store: Store::create(dir.snapshots())?,
        codebook,
        method_sha256: score::method_sha256(codebook),
    };
    let mut done = Scorecard::default();
    let visits = run.latest_visits(&index, &mut done)?;
    run.score(&index, visits, &mut done)?;
    run.publish(&Publisher::new(dir, codebook)?, &mut done)?;
    Ok(done)
}

struct Run<'a> {
    opt_outs: OptOuts,
    store: Store,
    codebook: &'a Codebook,
    method_sha256: String,
}

impl Run<'_> {
    /// Each site's latest visit that got as far as contacting it.
    fn latest_visits(&self, index: &Index, done: &mut Scorecard) -> Result<Vec<Entry>> {
        let mut latest: BTreeMap<String, Entry> = BTreeMap::new();
        let mut failed = BTreeMap::new();
        let damage = index.for_each(|entry| {
            let is_newest = |known: &Entry| known.started_at <= entry.started_at;
            match entry.status {
                _ if self.opt_outs.covers(&entry.domain) => {}
                Status::Collected if domain::is_usable(&entry.domain) => {
                    failed.remove(&entry.domain);
                    if latest.get(&entry.domain).is_none_or(is_newest) {
                        latest.insert(entry.domain.clone(), entry);
                    }
                }
                Status::Excluded => {}
                status => drop(failed.insert(entry.domain, status)),
            }
        })?;
        done.faults.extend(damage.iter().map(ToString::to_string));
        done.warnings.extend(failed.iter().map(|(name, status)| match status {
            Status::CollectorError => format!("the fetcher failed on its last visit to {name}"),
            _ => format!("\"{name}\" is not a domain, and has no snapshot"),
        }));
        Ok(latest.into_values().collect())
    }

    fn score(&self, index: &Index, visits: Vec<Entry>, done: &mut Scorecard) -> Result<()> {
        let mut due = Vec::new();
        for entry in visits {
            let kept = self.store.read(&self.store.path(&entry.domain));
            let scanned_at = kept.as_ref().ok().map(|snapshot| snapshot.scanned_at);
            let is_current = scanned_at >= Some(entry.started_at);
            if entry.purged && !is_current {
                done.warnings.push(format!(
                    "the last scan of {} was purged and its snapshot is gone; restore the file, \
                     or scan the site again",
                    entry.domain
                ));
            }
            let is_newer = scanned_at > Some(entry.started_at);
            if !entry.purged && !is_newer {
                due.push(entry);
            }
        }
        let score = |entry: Entry| -> Result<_> {
            let site = index.read(&entry)?;
            let _claim = claim(SCORING_BYTES);
            Ok(contain(&entry.domain, || score::score(&site, self.codebook, &self.method_sha256))?)
        };
        map_in_order(None, due.into_iter(), score, |scored| {
            match scored {
                Ok(mut snapshot) => {
                    snapshot.forget(&self.opt_outs);
                    self.store.write(&snapshot)?;
                    done.scored += 1;
                }
                Err(fault) => done.faults.push(fault.to_string()),
            }
            Ok(())
        })
    }

    fn publish(&self, publisher: &Publisher, done: &mut Scorecard) -> Result<()> {
        let mut by_other_method = 0;
        for path in self.store.list()? {
            let read = self.store.read(&path);
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            if self.opt_outs.covers(read.as_ref().map_or(&*stem, |snapshot| &snapshot.domain)) {
                wmrw_shared::base::files::remove(&path)?;
                done.removed += 1;
                continue;
            }
            let mut snapshot = match read {
                Ok(snapshot) => snapshot,
                Err(unusable) => {
                    done.faults.push(unusable.to_string());
                    continue;
                }
            };
            if snapshot.forget(&self.opt_outs) {
                self.store.write(&snapshot)?;
            }
            let other_method = snapshot.method_sha256 != self.method_sha256;
            by_other_method += u64::from(other_method);
            publisher.write_site(&snapshot, other_method)?;
            done.rows.push(Row::of(&snapshot));
        }
        self.store.sync()?;
        if by_other_method > 0 {
            done.warnings.push(format!(
                "the weights or rules have changed since {} became final; the next scan of those \
                 sites will use the new ones",
                counted(by_other_method, "snapshot")
            ));
        }
        rank(&mut done.rows);
        publisher.finish(&done.rows)
    }
}
