//! Joins the data directories of shards into one, without recompressing anything.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::base::text::printable;
use wmrw_shared::cli::warn;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::opt_out::{self, OptOuts};
use wmrw_shared::input::sites::Sites;
use wmrw_shared::store::archive::{Index, WarcFile};
use wmrw_shared::store::data_dir::{DataDir, Lock};
use wmrw_shared::store::manifest::{Manifest, Session};
use wmrw_shared::store::questionnaire::Questionnaire;

use crate::store::shard::Shard;
use crate::store::{journal, sample, sample_columns, spools, versions};

pub(crate) struct Merged {
    pub(crate) sites: u64,
    pub(crate) sampled: u64,
    pub(crate) missing_shards: Vec<Shard>,
}

/// One shard's directory, locked and with what a crash left put in order.
struct Part {
    dir: DataDir,
    manifest: Manifest,
    index: Index,
    _lock: Lock,
}

impl Part {
    fn open(path: &Path) -> Result<Self> {
        let dir = DataDir::new(path);
        let read = || {
            Manifest::read(&dir)?.with_context(|| {
                format!("{} holds no run; name each shard's --data-dir", path.display())
            })
        };
        // Before the lock, which would create the directory, and again under it.
        read()?;
        let lock = dir.lock()?;
        let mut manifest = read()?;
        super::recover(&dir, &mut manifest)?;
        Ok(Self { index: Index::open(&dir)?, dir, manifest, _lock: lock })
    }

    fn name(&self) -> std::path::Display<'_> {
        self.dir.root().display()
    }

    fn shards(&self) -> BTreeSet<Shard> {
        let sessions = self.manifest.sessions.iter();
        sessions.filter_map(|session| session.options.shard.as_ref()?.parse().ok()).collect()
    }
}

/// The manifest is written last, so a merge that was cut short can simply be repeated. So can one
/// whose shards have gone on since.
pub(crate) fn merge(paths: &[PathBuf], opt_out_files: &[PathBuf], dir: &DataDir) -> Result<Merged> {
    let mut seen = BTreeSet::new();
    for path in paths {
        let is_new = fs::canonicalize(path).map_or(true, |path| seen.insert(path));
        ensure!(is_new, "{} is named twice, so the shards overlap", path.display());
        versions::refuse_newer(&DataDir::new(path))?;
    }
    versions::refuse_newer(dir)?;
    let root = dir.root().display();
    let is_a_shard = fs::canonicalize(dir.root()).is_ok_and(|root| seen.contains(&root));
    ensure!(
        !is_a_shard && Manifest::read(dir)?.is_none_or(|manifest| manifest.merged),
        "{root} holds a run already; merge into another --data-dir"
    );
    let parts = paths.iter().map(|path| Part::open(path)).collect::<Result<Vec<_>>>()?;
    let first = parts.first().context("name the shards' data directories")?;
    let sample = common_sample(first, &parts)?;
    ensure_one_questionnaire(&parts)?;
    let sites = count_distinct_sites(&parts)?;
    let missing_shards = missing_shards(&parts)?;
    let opt_outs = opt_outs(&parts, opt_out_files)?;
    let _lock = dir.lock()?;
    sample::check_unchanged(dir, &first.dir.sample(), &sample)?;
    let framed = parts.iter().find(|part| part.dir.sampling_frame().exists()).unwrap_or(first);
    sample::check_replaceable(dir, None, &framed.dir.sample(), &sample)?;
    journal::read(&dir.journal(), drop)?;

    let mut manifest = Manifest::new(first.manifest.profile, first.manifest.order_salt.clone());
    manifest.merged = true;
    manifest.sessions = parts.iter().flat_map(|part| part.manifest.sessions.clone()).collect();
    manifest.sessions.sort_by_key(|session| session.started_at);
    if let Some(earlier) = Manifest::read(dir)? {
        let key = |session: &Session| (session.started_at, session.options.shard.clone());
        let sessions: BTreeSet<_> = manifest.sessions.iter().map(key).collect();
        ensure!(
            earlier.sessions.iter().all(|session| sessions.contains(&key(session))),
            "{root} holds a run that is in none of these shards; name every shard that it was \
             merged from, or merge into another --data-dir"
        );
        // Its files stay as they are: a purge may have taken from them what the shards still have.
        manifest.archive_files = earlier.archive_files;
    }
    opt_out::append(&dir.opt_out(), &opt_outs)?;
    files::create_private_dir(&dir.archive()).map_err(|error| files::at(&dir.archive(), error))?;
    files::make_private(&dir.archive());
    if dir.manifest().exists() {
        spools::clear(dir, |_| true)?;
        spools::remove_folder(dir);
    }
    let mut lines = Vec::new();
    for part in &parts {
        for file in part.index.files() {
            if manifest.archive_files.iter().all(|known| known.name != file.name()) {
                adopt(file, dir)?;
                manifest.archive_files.extend(file.listed().cloned());
            }
        }
        spools::adopt(&part.dir, dir)?;
        let whole = journal::read(&part.dir.journal(), drop)? as usize;
        if whole > 0 {
            lines.extend_from_slice(&fs::read(part.dir.journal())?[..whole]);
        }
    }
    sample::keep(dir, &framed.dir.sample(), &sample)?;
    files::replace(&dir.journal(), &lines)?;
    manifest.write(dir)?;
    Ok(Merged { sites, sampled: sample.len() as u64, missing_shards })
}

/// Those of the shards, and of every file that a shard read or that lies beside it, as they are now.
fn opt_outs(parts: &[Part], named: &[PathBuf]) -> Result<OptOuts> {
    for path in named {
        ensure!(path.exists(), "the opt-out file {} does not exist", path.display());
    }
    let mut paths = BTreeSet::from_iter(named.iter().cloned());
    for part in parts {
        paths.extend([part.dir.opt_out(), DataDir::new(part.dir.root().join("..")).opt_out()]);
        for session in &part.manifest.sessions {
            let read = session.options.opt_out_files.iter().map(PathBuf::from);
            // Release 1.0.0 did not list them.
            let beside_the_sample = sample::source_dir(session.sample.path.as_ref());
            paths.extend(
                read.chain(beside_the_sample.map(|it| it.opt_out())).filter(|it| it.is_file()),
            );
        }
    }
    let mut all = OptOuts::default();
    for path in paths {
        all.merge(OptOuts::read(&path)?);
    }
    Ok(all)
}

/// It has every column that a shard has.
fn common_sample(first: &Part, parts: &[Part]) -> Result<Sites> {
    let mut sample = Sites::read(&first.dir.sample())?.sites;
    let (saved, mut frame) = (limit::LIST.read_stored(&first.dir.sample())?, None);
    for part in parts {
        let (a, b) = (first.name(), part.name());
        ensure!(part.manifest.profile == first.manifest.profile, "{a} and {b} differ in profile");
        ensure!(part.manifest.source() == first.manifest.source(), "{a} and {b} differ in source");
        if !limit::holds(&part.dir.sample(), &saved)? {
            let theirs = Sites::read(&part.dir.sample())?.sites;
            if let Some(how) = sample::difference(&sample, &theirs) {
                bail!("{a} and {b} have different samples: {how}");
            }
            sample_columns::join(&mut sample, &theirs, false);
            if let Some(how) = sample_columns::difference(&sample, &theirs) {
                warn(format!("the sample of {b} {how}; that of the shard named first counts"));
            }
        }
        if let Ok(own) = limit::SAMPLING_FRAME.read_stored(&part.dir.sampling_frame()) {
            let is_common = *frame.get_or_insert_with(|| own.clone()) == own;
            ensure!(is_common, "{b} has another sampling frame than the shards before it");
        }
    }
    Ok(sample)
}

fn ensure_one_questionnaire(parts: &[Part]) -> Result<()> {
    let mut first = None;
    for part in parts {
        let Some(asked) = Questionnaire::kept_in(&part.dir, &Codebook::built_in())? else {
            continue;
        };
        let (name, common) = first.get_or_insert_with(|| (part.name(), asked.clone()));
        if let Some(how) = asked.difference(common) {
            bail!("{name} and {0} asked different things: in {0}, {how}", part.name());
        }
    }
    Ok(())
}

fn count_distinct_sites(parts: &[Part]) -> Result<u64> {
    let mut homes = HashMap::new();
    for (place, part) in parts.iter().enumerate() {
        let mut overlap = None;
        let damage = part.index.for_each(|entry| {
            let home = *homes.entry(entry.domain.clone()).or_insert(place);
            if home != place {
                overlap.get_or_insert((home, entry.domain));
            }
        })?;
        if let Some((home, domain)) = overlap {
            let (a, b) = (parts[home].name(), part.name());
            bail!("{a} and {b} overlap: both hold {}", printable(&domain));
        }
        if let Some(damage) = damage.first() {
            bail!("{damage}. Restore the file before merging");
        }
    }
    Ok(homes.len() as u64)
}

fn missing_shards(parts: &[Part]) -> Result<Vec<Shard>> {
    let mut present = BTreeSet::new();
    for part in parts {
        for shard in part.shards() {
            ensure!(present.insert(shard), "shard {shard} is there twice, so the shards overlap");
        }
    }
    let count = present.iter().map(|shard| shard.count).max().unwrap_or(0);
    ensure!(
        present.iter().all(|shard| shard.count == count),
        "the sample was divided into different numbers of shards, which may overlap"
    );
    let all = (0..count).map(|index| Shard { index, count });
    Ok(all.filter(|shard| !present.contains(shard)).collect())
}

/// Puts a closed file and its index into the merged archive. File names are unique across shards.
fn adopt(file: &WarcFile, dir: &DataDir) -> Result<()> {
    let size = fs::metadata(file.path()).map_err(|error| files::at(file.path(), error))?.len();
    ensure!(
        file.listed().is_some_and(|listed| listed.bytes == size),
        "{} does not have the size that its manifest lists; restore it before merging",
        file.path().display()
    );
    for source in [file.path().to_owned(), file.cache_path()] {
        if let Some(name) = source.file_name().filter(|_| source.exists()) {
            let target = dir.archive().join(name);
            share(&source, &target).map_err(|error| files::at(&target, error))?;
        }
    }
    Ok(())
}

/// A closed file is never written again, so the two directories can share it.
fn share(source: &Path, target: &Path) -> std::io::Result<()> {
    if target.exists() {
        fs::remove_file(target)?;
    }
    files::link_or_copy(source, target)?;
    files::sync_parent(target)
}
