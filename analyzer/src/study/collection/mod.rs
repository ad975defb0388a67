//! A study as it may be published: its sample, its records, and who has opted out by now.
//!
//! The report and the export both start from it, so they agree.

mod deposited;
mod design;
mod period;
mod provenance;
mod sites;
mod withheld;

use std::convert::identity;
use std::path::{Path, PathBuf};

use anyhow::Context;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::input::domain;
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::list;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;

pub(crate) use self::deposited::{DepositedSite, DepositedWave};
pub(crate) use self::design::{Design, Stratum};
use self::design::{coverage_caveats, design};
pub(crate) use self::period::Period;
pub(crate) use self::provenance::Provenance;
pub(crate) use self::sites::Sampled;
pub(crate) use self::withheld::publishable;
use crate::profile::ensure_profile;
use crate::study::facts::cache;
use crate::study::records::{self, BuildInfo};

const NEEDS_A_SAMPLE: &str = "every rate needs the study's sample";

pub(crate) struct Study {
    /// The data directory's name, or the one that a deposit gives it.
    pub name: String,
    pub build: BuildInfo,
    pub provenance: Provenance,
    /// `None` for a plain list.
    pub frame: Option<SamplingFrame>,
    pub sample_sha256: String,
    pub design: Design,
    /// The opt-outs of today, and the sites that the records call excluded.
    pub excluded: OptOuts,
    /// What a reader of any figure must know.
    pub caveats: Vec<String>,
    dir: DataDir,
    store: Store,
    sample: Vec<Site>,
    /// For each row of the sample, its status; `None` if the run has not reached it.
    statuses: Vec<Option<Status>>,
    /// Likewise, its place among the design's strata.
    strata: Vec<u32>,
}

/// Where the sites are read from.
enum Store {
    Records(PathBuf),
    Deposit(PathBuf),
}

impl Study {
    /// Reads the data directory and the status of each record, in `records` or the directory's own.
    pub(crate) fn open(dir: &DataDir, records: Option<&Path>) -> anyhow::Result<Self> {
        if let (None, Some(wave)) = (records, DepositedWave::find(dir)?) {
            return Self::of_deposit(dir, wave);
        }
        Self::open_with(dir, records, |_, _| {
            Ok(list::read(&dir.sample()).context(NEEDS_A_SAMPLE)?.sites)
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
        let mut frame = SamplingFrame::read(&dir.sampling_frame())?;

        let hold = dir.hold_for_deriving();
        cache::refresh(&records);
        drop(hold);
        let mut statuses = vec![None; sample.len()];
        cache::for_each_identity(&records, |record| {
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

        let another = frame.take_if(|frame| frame.sample_sha256 != sample_sha256);
        let study = Self {
            name: name_of(dir.root()),
            build,
            provenance: Provenance::of(manifest.as_ref(), another.is_some()),
            frame,
            sample_sha256,
            design: Design::default(),
            excluded: OptOuts::default(),
            caveats: Vec::new(),
            dir: dir.clone(),
            store: Store::Records(records),
            sample,
            statuses,
            strata: Vec::new(),
        };
        Ok(study.excluding(excluded))
    }

    fn of_deposit(dir: &DataDir, wave: DepositedWave) -> anyhow::Result<Self> {
        let (sample, statuses) = wave.sample(&dir.deposited_facts())?;
        let study = Self {
            name: printable(&wave.name).into_owned(),
            build: wave.build,
            provenance: wave.provenance,
            frame: wave.frame,
            sample_sha256: wave.sample_sha256,
            design: Design::default(),
            excluded: OptOuts::default(),
            caveats: Vec::new(),
            dir: dir.clone(),
            store: Store::Deposit(dir.deposited_facts()),
            sample,
            statuses,
            strata: Vec::new(),
        };
        Ok(study.excluding(OptOuts::read(&dir.opt_out())?))
    }

    /// The study once these sites have opted out too, with the design and the caveats that follow.
    pub(crate) fn excluding(mut self, opt_outs: OptOuts) -> Self {
        self.excluded.merge(opt_outs);
        for (site, status) in self.sample.iter().zip(&mut self.statuses) {
            if self.excluded.covers(&site.domain) {
                *status = Some(Status::Excluded);
            } else if status.is_none() && !domain::is_usable(&site.domain) {
                *status = Some(Status::InvalidDomain);
            }
        }
        self.provenance.withhold(&self.excluded);
        withheld::withhold_in_design(self.frame.as_mut(), &mut self.sample, &self.excluded);
        (self.design, self.strata) = design(self.frame.as_ref(), &self.sample, &self.statuses);
        let damage = [
            self.provenance.has_another_frame.then(|| {
                "sampling-frame.json describes another sample than sample.csv, so it was not used \
                 and nothing is weighted."
                    .to_owned()
            }),
            (self.build.damaged_places > 0).then(|| {
                format!(
                    "The archive is damaged in {}, and the sites there have no record.",
                    counted(self.build.damaged_places, "place")
                )
            }),
            self.provenance.is_source_damaged.then(|| {
                "The imported files were damaged, so some sites may lack a capture that was made."
                    .to_owned()
            }),
        ];
        self.caveats = damage.into_iter().flatten().chain(coverage_caveats(&self.design)).collect();
        self
    }

    /// The time that the study speaks for: its source's days, or else that of its `visits`. Records
    /// without facts have no time, so then the archive gives it, or else the sessions do.
    pub(crate) fn period(&self, visits: Option<Period>) -> Option<Period> {
        let Provenance { source, made, .. } = &self.provenance;
        let days = source.as_ref().and_then(|source| Period::of_days(source.days?));
        days.or(visits).or_else(|| Period::of_archive(&self.dir)).or(*made)
    }

    /// The rows of the sample in `dir`, without reading its records.
    pub(crate) fn sample_in(dir: &DataDir) -> anyhow::Result<Vec<Site>> {
        match DepositedWave::find(dir)? {
            Some(wave) => Ok(wave.sample(&dir.deposited_facts())?.0),
            None => Ok(list::read(&dir.sample()).context(NEEDS_A_SAMPLE)?.sites),
        }
    }

    /// The rows of the sample, in `sampleOrder`.
    pub(crate) fn sample(&self) -> &[Site] {
        &self.sample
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
