//! A study as it may be published: its sample, its records, and who has opted out by now.
//!
//! The report and the export both start from it, so they agree.

mod design;
mod period;
mod withheld;

use std::convert::identity;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::input::domain;
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::list;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::source::Source;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;

pub(crate) use self::design::{Design, Stratum};
use self::design::{coverage_caveats, design, stratum_of};
pub(crate) use self::period::Period;
pub(crate) use self::withheld::publishable;
use crate::profile::ensure_profile;
use crate::study::facts::Facts;
use crate::study::record::SiteRecord;
use crate::study::records::{self, BuildInfo};

pub(crate) struct Study {
    /// The data directory's name.
    pub name: String,
    pub build: BuildInfo,
    pub manifest: Option<Manifest>,
    /// `None` for a plain list.
    pub frame: Option<SamplingFrame>,
    pub sample_sha256: String,
    pub design: Design,
    /// The opt-outs of today, and the sites that the records call excluded.
    pub excluded: OptOuts,
    /// What a reader of any figure must know.
    pub caveats: Vec<String>,
    dir: DataDir,
    records: PathBuf,
    sample: Vec<Site>,
    /// For each row of the sample, its status; `None` if the run has not reached it.
    statuses: Vec<Option<Status>>,
}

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

/// As much of a record as the weights depend on.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    status: Status,
    domain: String,
    sample_order: u64,
}

impl Study {
    /// The [source](Self::source_code) of a study that visited its sites.
    pub(crate) const LIVE: &str = "live";

    /// Reads the data directory and the status of each record, in `records` or the directory's own.
    pub(crate) fn open(dir: &DataDir, records: Option<&Path>) -> anyhow::Result<Self> {
        Self::open_with(dir, records, |_, _| {
            Ok(list::read(&dir.sample()).context("every rate needs the study's sample")?.sites)
        })
    }

    /// The same, but where the sample of the build is not at hand, the records stand for it.
    pub(crate) fn of_records(dir: &DataDir, records: &Path) -> anyhow::Result<Self> {
        Self::open_with(dir, Some(records), |records, build| {
            if build.sample.is_some() && build.is_of_sample(&dir.sample()) {
                return Ok(list::read(&dir.sample())?.sites);
            }
            let mut sample = Vec::new();
            records::map_records(records, identity, |site: Site| {
                sample.push(site);
                Ok(())
            })?;
            Ok(sample)
        })
    }

    fn open_with(
        dir: &DataDir,
        records: Option<&Path>,
        sample: impl FnOnce(&Path, &BuildInfo) -> anyhow::Result<Vec<Site>>,
    ) -> anyhow::Result<Self> {
        let manifest = Manifest::read(dir)?;
        if let Some(manifest) = &manifest {
            ensure_profile(dir, manifest.profile, Profile::Study)?;
        }
        let records = records.map_or_else(|| dir.records(), Path::to_owned);
        let build = BuildInfo::read(&records)?;
        let sample = sample(&records, &build)?;
        let sample_sha256 = list::sample_sha256(&sample);
        let mut excluded = OptOuts::read(&dir.opt_out())?;
        if let Some(above) = folder_above(dir, manifest.as_ref()) {
            excluded.merge(OptOuts::read(&above.opt_out())?);
        }

        let mut statuses = vec![None; sample.len()];
        records::map_records(&records, identity, |record: Identity| {
            let at = row_of(&sample, record.sample_order, &record.domain).with_context(|| {
                let (records, path) = (records.display(), dir.sample());
                match build.is_of_sample(&path) {
                    true => format!(
                        "{} is not the sample that was collected; restore it, and leave sites out \
                         with `fetcher opt-out`",
                        path.display()
                    ),
                    false => format!(
                        "{records} was not built from {}; run `analyzer build`",
                        path.display()
                    ),
                }
            })?;
            if record.status == Status::Excluded {
                excluded.extend([record.domain]);
            }
            statuses[at] = Some(record.status);
            Ok(())
        })?;
        for (site, status) in sample.iter().zip(&mut statuses) {
            if excluded.covers(&site.domain) {
                *status = Some(Status::Excluded);
            } else if status.is_none() && !domain::is_usable(&site.domain) {
                *status = Some(Status::InvalidDomain);
            }
        }

        let mut caveats = Vec::new();
        let mut frame = SamplingFrame::read(&dir.sampling_frame())?;
        if frame.take_if(|frame| frame.sample_sha256 != sample_sha256).is_some() {
            caveats.push("sampling-frame.json describes another sample than sample.csv, so it was not used and nothing is weighted.".to_owned());
        }
        if build.damaged_places > 0 {
            caveats.push(format!(
                "The archive is damaged in {}, and the sites there have no record.",
                counted(build.damaged_places, "place")
            ));
        }
        if manifest.as_ref().is_some_and(Manifest::is_source_damaged) {
            caveats.push(
                "The imported files were damaged, so some sites may lack a capture that was made."
                    .to_owned(),
            );
        }
        let design = design(frame.as_ref(), &sample, &statuses);
        caveats.extend(coverage_caveats(&design));
        Ok(Self {
            name: name_of(dir.root()),
            build,
            manifest,
            frame,
            sample_sha256,
            design,
            excluded,
            caveats,
            dir: dir.clone(),
            records,
            sample,
            statuses,
        })
    }

    /// What the study was imported from; `None` if its sites were visited.
    pub(crate) fn source(&self) -> Option<&Source> {
        self.manifest.as_ref()?.source()
    }

    /// Whether there is a sampling frame that could not be used.
    pub(crate) fn has_another_frame(&self) -> bool {
        self.frame.is_none() && self.dir.sampling_frame().exists()
    }

    /// `source`, as a table has it. Without a manifest, nothing says where the answers came from.
    pub(crate) fn source_code(&self) -> String {
        match (self.source(), &self.manifest) {
            (Some(source), _) => source.kind.to_string(),
            (None, Some(_)) => Self::LIVE.to_owned(),
            (None, None) => "unknown".to_owned(),
        }
    }

    /// The time that the study speaks for: its source's days, or else that of its `visits`. Records
    /// without facts have no time, so then the archive gives it, or else the sessions do.
    pub(crate) fn period(&self, visits: Option<Period>) -> Option<Period> {
        let days = self.source().and_then(|source| Period::of_days(source.days?));
        let sessions = self.manifest.iter().flat_map(|manifest| &manifest.sessions);
        let made = sessions.map(|it| Period::at(it.started_at)).reduce(Period::join);
        days.or(visits).or_else(|| Period::of_archive(&self.dir)).or(made)
    }

    /// The rows of the sample, in `sampleOrder`.
    pub(crate) fn sample(&self) -> &[Site] {
        &self.sample
    }

    /// Streams every row of the sample, in `sampleOrder`.
    pub(crate) fn for_each_site(
        &self,
        mut visit: impl FnMut(Sampled) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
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
        mut visit: impl FnMut(&Site, usize, Option<Status>, Option<T>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let changed = || {
            format!(
                "{} changed while it was read; try again when the build has ended",
                self.records.display()
            )
        };
        let mut visit_row = |at: usize, collected: Option<T>| {
            let (site, status) = (&self.sample[at], self.statuses[at]);
            let collected = collected.filter(|_| status == Some(Status::Collected));
            ensure!(collected.is_some() == (status == Some(Status::Collected)), changed());
            let stratum = stratum_of(&self.design.strata, site).unwrap_or(0);
            visit(site, stratum, status, collected)
        };
        let mut next = 0;
        let work = |record: SiteRecord| {
            let (order, domain) = (record.sample_order, record.domain.clone());
            (order, domain, Facts::of(&record).map(|facts| work(record, facts)))
        };
        records::map_records(&self.records, work, |(order, domain, collected)| {
            let at = row_of(&self.sample, order, &domain).with_context(changed)?;
            ensure!(
                at >= next,
                "{} is out of order at record {order}; run `analyzer build`",
                self.records.display(),
            );
            (next..at).try_for_each(|unreached| visit_row(unreached, None))?;
            next = at + 1;
            visit_row(at, collected)
        })?;
        (next..self.sample.len()).try_for_each(|unreached| visit_row(unreached, None))
    }
}

/// The folder whose opt-outs hold for an imported wave too: `fetcher history` keeps them there.
pub(crate) fn folder_above(dir: &DataDir, manifest: Option<&Manifest>) -> Option<DataDir> {
    manifest?.source().map(|_| DataDir::new(dir.root().join("..")))
}

/// A folder's name as it was given, or as it really is if that was `.` or `..`.
pub(crate) fn name_of(folder: &Path) -> String {
    let real = || Some(folder.canonicalize().ok()?.file_name()?.to_owned());
    let name = folder.file_name().map(ToOwned::to_owned).or_else(real);
    printable(&name.unwrap_or_else(|| folder.into()).to_string_lossy()).into_owned()
}

fn row_of(sample: &[Site], sample_order: u64, domain: &str) -> anyhow::Result<usize> {
    let at = sample.binary_search_by_key(&sample_order, |site| site.sample_order).ok();
    at.filter(|&at| sample[at].domain == domain).with_context(|| {
        format!("the sample has no {} at sampleOrder {sample_order}", printable(domain))
    })
}
