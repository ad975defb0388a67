//! What a run has to do: the list, checked against what the data directory holds already.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};
use wmrw_shared::base::text::{self, counted};
use wmrw_shared::base::time::Time;
use wmrw_shared::base::version;
use wmrw_shared::input::domain;
use wmrw_shared::input::frame;
use wmrw_shared::input::list;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::source::Source;
use wmrw_shared::model::visit::{Status, Stop};
use wmrw_shared::store::archive::Index;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;
use wmrw_shared::store::questionnaire::Questionnaire;

use super::named_sites;
use super::site_progress::{SampleProgress, State};
use crate::plan::{Crawler, Earlier};
use crate::run::politeness::LiveOptOuts;
use crate::run::settings::Settings;
use crate::store::sample;
use crate::store::shard::Shard;

/// The user's files, read and found usable. Nothing has been written.
pub(crate) struct Inputs {
    pub(crate) path: PathBuf,
    pub(crate) sites: Sites,
    pub(crate) opt_outs: Arc<LiveOptOuts>,
    pub(crate) warnings: Vec<String>,
    /// The sites to visit, if not all.
    only: Option<HashSet<String>>,
}

impl Inputs {
    /// The `named` sites join the list. Without one they join the directory's sample, of which
    /// only they are then visited.
    pub(crate) fn read(
        list: Option<&Path>,
        named: &[String],
        dir: &DataDir,
        crawler: &Crawler,
        opt_out_files: &[PathBuf],
    ) -> anyhow::Result<Self> {
        let path = list.map_or_else(|| dir.sample(), Path::to_owned);
        if let Some(source) = sample::source_dir(&path) {
            version::refuse_newer_file(&source.sampling_frame(), frame::SCHEMA)?;
        }
        let has_list = list.is_some() || path.exists();
        ensure!(
            has_list || !named.is_empty(),
            "{} does not exist; name a list of domains or a --site, or draw a sample with \
             `fetcher sample`",
            path.display()
        );
        let list::List { mut sites, mut warnings } = match has_list {
            true => Sites::read(&path)?,
            false => list::List { sites: Sites::default(), warnings: Vec::new() },
        };
        // With more sites it is no longer that file, and is written as the directory's sample.
        let source = match (named_sites::add(&mut sites, named, crawler.profile)?, has_list) {
            (false, _) => path.clone(),
            (true, true) => format!("{} with --site", path.display()).into(),
            (true, false) => "--site".into(),
        };
        if let Some(most) = crawler.limits.max_domains.filter(|&most| sites.len() > most) {
            bail!(
                "{} has {}, and the watched set is bounded at {most}; shorten it, or raise \
                 --max-domains",
                source.display(),
                counted(sites.len() as u64, "domain")
            );
        }
        if crawler.profile == Profile::Study {
            warnings.extend(subdomain_warning(&sites));
        }
        let only = (list.is_none() && !named.is_empty()).then(|| named.iter().cloned().collect());
        let inputs = Self::with_opt_outs(path, sites, warnings, dir, opt_out_files)?;
        Ok(Self { path: source, only, ..inputs })
    }

    /// For a sample that is not known yet, and will be the directory's own.
    pub(crate) fn without_sites(dir: &DataDir, opt_out_files: &[PathBuf]) -> anyhow::Result<Self> {
        Self::with_opt_outs(dir.sample(), Sites::default(), Vec::new(), dir, opt_out_files)
    }

    fn with_opt_outs(
        path: PathBuf,
        sites: Sites,
        mut warnings: Vec<String>,
        dir: &DataDir,
        opt_out_files: &[PathBuf],
    ) -> anyhow::Result<Self> {
        for file in opt_out_files {
            ensure!(
                file.exists(),
                "the opt-out file {} does not exist; check --opt-out",
                file.display()
            );
            // A failed export leaves such a file. A pipe is not looked into: it reads only once.
            if file.is_file() && OptOuts::read(file)?.is_empty() {
                warnings.push(format!("the opt-out file {} names no site", file.display()));
            }
        }
        let beside_the_sample = sample::source_dir(&path).map(|source| source.opt_out());
        let files = opt_out_files.iter().cloned().chain(beside_the_sample).collect();
        let opt_outs = Arc::new(LiveOptOuts::read(dir.opt_out(), files)?);
        Ok(Self { path, sites, opt_outs, warnings, only: None })
    }

    /// Refuses to continue a data directory with another profile, source, shard, sample or questionnaire.
    pub(crate) fn check_against(
        &self,
        dir: &DataDir,
        manifest: Option<&Manifest>,
        crawler: &Crawler,
        source: Option<&Source>,
        shard: Option<Shard>,
    ) -> anyhow::Result<()> {
        let (root, profile) = (dir.root().display(), crawler.profile);
        if let Some(kept) = manifest.filter(|it| !it.sessions.is_empty() && it.source() != source) {
            bail!(
                "{root} holds {}, and this would add {}; choose another --data-dir",
                in_words(kept.source()),
                in_words(source)
            );
        }
        if let Some(kept) = manifest.map(|kept| kept.profile).filter(|&kept| kept != profile) {
            bail!("{root} keeps the {kept} profile; give --profile {kept}, or another --data-dir");
        }
        if profile == Profile::Study && (manifest.is_some() || dir.sampling_frame().exists()) {
            sample::check_unchanged(dir, &self.path, &self.sites)?;
        }
        if profile == Profile::Study
            && let Some(kept) = Questionnaire::kept_in(dir, &crawler.codebook)?
            && let Some(how) = kept.difference(&crawler.questionnaire())
        {
            let options = if source.is_some() { "with its own" } else { "without" };
            bail!(
                "in the study in {root}, {how}. A study keeps what it asks: resume it {options} \
                 --codebook and --probes, or choose another --data-dir"
            );
        }
        sample::check_replaceable(dir, manifest, &self.path, &self.sites)?;
        let Some(manifest) = manifest else { return Ok(()) };
        if let (Profile::Study, Some(last)) = (profile, manifest.sessions.last()) {
            ensure!(
                last.sample.sha256 == self.sites.sha256(),
                "{} has changed since this study began. A study keeps one sample: restore it \
                 from {}, or choose another --data-dir",
                self.path.display(),
                manifest.sessions[0].sample.path
            );
        }
        let kept = shard_of(manifest);
        let given = shard.map(|shard| shard.to_string());
        match kept {
            _ if kept == given.as_deref() || manifest.sessions.is_empty() => Ok(()),
            Some(shard) => bail!("{root} holds shard {shard}; resume it with --shard {shard}"),
            None => bail!("{root} holds the whole sample; give each shard its own --data-dir"),
        }
    }
}

fn in_words(source: Option<&Source>) -> String {
    let Some(source) = source else { return "visits to the live web".to_owned() };
    let files = source.files.as_ref().map(|it| {
        let (count, bytes) = (counted(it.count, "file"), counted(it.bytes, "byte"));
        format!(" ({count}, {bytes}; names and date {})", text::head(&it.sha256, 8))
    });
    let days = source.days.map(|days| format!(" of {days}"));
    format!(
        "captures{} from {}{}",
        days.unwrap_or_default(),
        source.name(),
        files.unwrap_or_default()
    )
}

/// The shard that a directory holds. A merged one holds the whole.
pub(crate) fn shard_of(manifest: &Manifest) -> Option<&str> {
    manifest.sessions.first().filter(|_| !manifest.merged)?.options.shard.as_deref()
}

fn subdomain_warning(sites: &Sites) -> Option<String> {
    let mut subdomains = sites
        .domains()
        .filter(|name| domain::is_usable(name) && domain::registrable(name) != *name);
    let first = subdomains.next()?;
    Some(format!(
        "the list has {}, such as {first}. They are visited as listed; `fetcher sample` reduces \
         a list to registrable domains.",
        counted(1 + subdomains.count() as u64, "subdomain")
    ))
}

/// The selected sites by what is done about them, as places in the sample.
#[derive(Default)]
pub(crate) struct Workload {
    pub(crate) due: Vec<u32>,
    pub(crate) done: Vec<u32>,
    /// Of the due sites, those whose visit was cut off.
    pub(crate) cut_off: Vec<u32>,
    /// Of the due sites, those whose visit goes on from a spool.
    pub(crate) spooled: HashSet<u32>,
    /// Sites whose visit was cut off without a spool. They are not contacted again.
    pub(crate) lost: Vec<u32>,
    /// When the sites that are skipped are due again, in a profile that revisits.
    pub(crate) due_again: Vec<(u32, Time)>,
}

impl Workload {
    pub(crate) fn of(
        inputs: &Inputs,
        sample_progress: &SampleProgress,
        settings: &Settings,
    ) -> Self {
        let now = Time::now();
        let limit = settings.limit.map_or(usize::MAX, |limit| limit as usize);
        let mut workload = Self::default();
        let is_chosen = |&(place, _): &(u32, _)| {
            inputs.only.as_ref().is_none_or(|only| only.contains(inputs.sites.domain(place)))
        };
        for (place, progress) in
            (0..).zip(sample_progress.sites.iter()).filter(is_chosen).take(limit)
        {
            if settings.shard.is_some_and(|shard| !shard.holds(place as usize)) {
                continue;
            }
            // An opted-out site gets its record without being contacted.
            let is_opted_out = || inputs.opt_outs.covers(inputs.sites.domain(place));
            let was_unreachable =
                matches!(progress.outcome, Some((_, Some(Stop::OriginUnreachable))));
            if progress.is_spooled {
                workload.spooled.insert(place);
            }
            match progress.state(settings.crawler.limits.revisit_after, now) {
                State::CutOff => {
                    workload.cut_off.push(place);
                    workload.due.push(place);
                }
                State::Done(_) if settings.retry_unreachable && was_unreachable => {
                    workload.due.push(place);
                }
                State::Lost(again) if !settings.retry_interrupted && !is_opted_out() => {
                    workload.lost.push(place);
                    workload.due_again.extend(again.map(|time| (place, time)));
                }
                State::Lost(_) | State::Due => workload.due.push(place),
                State::Done(again) => {
                    workload.done.push(place);
                    let was_contacted = matches!(
                        progress.outcome,
                        Some((Status::Collected | Status::CollectorError, _))
                    );
                    let again = again.filter(|_| was_contacted && !is_opted_out());
                    workload.due_again.extend(again.map(|time| (place, time)));
                }
            }
        }
        workload
    }

    pub(crate) fn selected(&self) -> usize {
        self.due.len() + self.done.len() + self.lost.len()
    }
}

/// What each site answered before, for the ledger's conditional requests.
pub(crate) fn earlier_answers(
    dir: &DataDir,
    sites: &Sites,
) -> std::io::Result<HashMap<String, Arc<Earlier>>> {
    let index = Index::open(dir)?;
    let mut entries: HashMap<_, _> =
        sites.domains().map(|it| (it.to_owned(), Vec::new())).collect();
    index.for_each(|entry| {
        if let Some(visits) = entries.get_mut(&entry.domain) {
            visits.push(entry);
        }
    })?;
    // A visit that cannot be read only means that the whole file is requested again.
    let earlier = |visits: Vec<_>| {
        Arc::new(Earlier::from_visits(visits.iter().rev().filter_map(|e| index.read(e).ok())))
    };
    Ok(entries.into_iter().map(|(domain, visits)| (domain, earlier(visits))).collect())
}
