//! Streams the rows of a study's sample, each with its record or its facts.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wmrw_shared::input::site::Site;
use wmrw_shared::model::visit::Status;

use super::deposited::{DepositedSite, map_lines};
use super::{Store, Study, row_of};
use crate::study::facts::Facts;
use crate::study::facts::cache::{self, Identity};
use crate::study::record::SiteRecord;
use crate::study::records;

/// A row of the sample.
pub(crate) struct Sampled<'a> {
    pub site: &'a Site,
    /// Its place among the design's strata.
    pub stratum: usize,
    /// `None` if the run has not reached it.
    pub status: Option<Status>,
    /// The record and the facts of a processed site that has not opted out since.
    pub collected: Option<(&'a SiteRecord, &'a Facts)>,
}

/// A site's `sampleOrder`, its domain, and what was made of it if it was collected.
type Worked<T> = (u64, String, Option<T>);

impl Study {
    /// Streams every row of the sample, in `sampleOrder`.
    pub(crate) fn for_each_site(&self, mut visit: impl FnMut(Sampled) -> Result<()>) -> Result<()> {
        self.map_sites(
            |record, facts| (record, facts),
            |site, stratum, status, collected| {
                let collected = collected.as_ref().map(|(record, facts)| (record, facts));
                visit(Sampled { site, stratum, status, collected })
            },
        )
    }

    /// The same, with what `work` made of each collected site, on all cores, in place of its record.
    pub(crate) fn map_sites<T: Send>(
        &self,
        work: impl Fn(SiteRecord, Facts) -> T + Sync,
        visit: impl FnMut(&Site, usize, Option<Status>, Option<T>) -> Result<()>,
    ) -> Result<()> {
        let records = self.records()?;
        let work = |record: SiteRecord| {
            let (order, domain) = (record.sample_order, record.domain.clone());
            (order, domain, Facts::of(&record).map(|facts| work(record, facts)))
        };
        self.beside_the_sample(|each| records::map_records(records, work, each), visit)
    }

    /// The same from the facts alone, which a deposit has too.
    pub(crate) fn map_facts<T: Send>(
        &self,
        work: impl Fn(Facts) -> T + Sync,
        visit: impl FnMut(&Site, usize, Option<Status>, Option<T>) -> Result<()>,
    ) -> Result<()> {
        let stored =
            |it: Identity, facts: Option<Facts>| (it.sample_order, it.domain, facts.map(&work));
        let deposited = |it: DepositedSite<Facts>| (it.sample_order, it.key(), it.facts.map(&work));
        self.beside_the_sample(
            |each| match &self.store {
                Store::Records(records) => cache::map_facts(records, stored, each),
                Store::Deposit(path) => map_lines(path, deposited, each),
            },
            visit,
        )
    }

    /// The folder of its records, which a deposit lacks.
    pub(crate) fn records(&self) -> Result<&Path> {
        match &self.store {
            Store::Records(records) => Ok(records),
            Store::Deposit(_) => bail!(
                "{} is a wave of a deposit, which has no records; `report` and `trend` read it",
                self.dir.root().display()
            ),
        }
    }

    fn beside_the_sample<T>(
        &self,
        read: impl FnOnce(&mut dyn FnMut(Worked<T>) -> Result<()>) -> Result<()>,
        mut visit: impl FnMut(&Site, usize, Option<Status>, Option<T>) -> Result<()>,
    ) -> Result<()> {
        let changed = || match &self.store {
            Store::Records(path) => format!(
                "{} changed while it was read; try again when the build has ended",
                path.display()
            ),
            Store::Deposit(path) => {
                format!("{} lacks the facts of a collected site", path.display())
            }
        };
        let mut visit_row = |at: usize, collected: Option<T>| {
            let (site, status) = (&self.sample[at], self.statuses[at]);
            let collected = collected.filter(|_| status == Some(Status::Collected));
            ensure!(collected.is_some() == (status == Some(Status::Collected)), changed());
            visit(site, self.strata[at] as usize, status, collected)
        };
        let mut next = 0;
        read(&mut |(order, domain, collected)| {
            let at = row_of(&self.sample, order, &domain).with_context(changed)?;
            let (Store::Records(path) | Store::Deposit(path)) = &self.store;
            ensure!(
                at >= next,
                "{} is out of order at record {order}; run `analyzer build`",
                path.display(),
            );
            (next..at).try_for_each(|unreached| visit_row(unreached, None))?;
            next = at + 1;
            visit_row(at, collected)
        })?;
        (next..self.sample.len()).try_for_each(|unreached| visit_row(unreached, None))
    }
}
