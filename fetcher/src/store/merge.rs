//! Joins the data directories of shards into one, without recompressing anything.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use wmrw_shared::archive::{self, Index, WarcFile};
use wmrw_shared::data_dir::{DataDir, Lock};
use wmrw_shared::manifest::Manifest;
use wmrw_shared::opt_out::{self, OptOuts};
use wmrw_shared::site::Site;
use wmrw_shared::text::printable;
use wmrw_shared::{files, list};

use crate::run::settings::Shard;
use crate::store::{journal, sample, spools, versions};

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
        let recovered = archive::recover(&dir)?;
        if !recovered.is_empty() {
            manifest.archive_files.extend(recovered);
            manifest.write(&dir)?;
        }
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

/// The manifest is written last, so a merge that was cut short can simply be repeated.
pub(crate) fn merge(paths: &[PathBuf], dir: &DataDir) -> Result<Merged> {
    let mut seen = BTreeSet::new();
    for path in paths {
        let is_new = fs::canonicalize(path).map_or(true, |path| seen.insert(path));
        ensure!(is_new, "{} is named twice, so the shards overlap", path.display());
        versions::refuse_newer(&DataDir::new(path))?;
    }
    versions::refuse_newer(dir)?;
    ensure!(
        !dir.manifest().exists(),
        "{} holds a run already; merge into another --data-dir",
        dir.root().display()
    );
    let parts = paths.iter().map(|path| Part::open(path)).collect::<Result<Vec<_>>>()?;
    let first = parts.first().context("name the shards' data directories")?;
    let sample = common_sample(first, &parts)?;
    let sites = count_distinct_sites(&parts)?;
    let missing_shards = missing_shards(&parts)?;
    let _lock = dir.lock()?;
    sample::check_unchanged(dir, &first.dir.sample(), &sample)?;

    let mut manifest = Manifest::new(first.manifest.profile, first.manifest.order_salt.clone());
    manifest.merged = true;
    let mut lines = Vec::new();
    fs::create_dir_all(dir.archive()).map_err(|error| files::at(&dir.archive(), error))?;
    for part in &parts {
        for file in part.index.files() {
            adopt(file, dir)?;
        }
        spools::adopt(&part.dir, dir)?;
        manifest.archive_files.extend_from_slice(&part.manifest.archive_files);
        manifest.sessions.extend_from_slice(&part.manifest.sessions);
        let whole = journal::read(&part.dir.journal(), drop)? as usize;
        if whole > 0 {
            lines.extend_from_slice(&fs::read(part.dir.journal())?[..whole]);
        }
        let opt_outs = OptOuts::read(&part.dir.opt_out())?;
        if !opt_outs.is_empty() {
            opt_out::append(&dir.opt_out(), &opt_outs)?;
        }
    }
    let framed = parts.iter().find(|part| part.dir.sampling_frame().exists()).unwrap_or(first);
    sample::keep(dir, &framed.dir.sample(), &sample)?;
    files::replace(&dir.journal(), &lines)?;
    manifest.sessions.sort_by_key(|session| session.started_at);
    manifest.write(dir)?;
    Ok(Merged { sites, sampled: sample.len() as u64, missing_shards })
}

fn common_sample(first: &Part, parts: &[Part]) -> Result<Vec<Site>> {
    let sample = list::read(&first.dir.sample())?.sites;
    let mut frame = None;
    for part in parts {
        let (a, b) = (first.name(), part.name());
        ensure!(part.manifest.profile == first.manifest.profile, "{a} and {b} differ in profile");
        if fs::read(part.dir.sample())? != fs::read(first.dir.sample())?
            && let Some(how) = sample::difference(&sample, &list::read(&part.dir.sample())?.sites)
        {
            bail!("{a} and {b} have different samples: {how}");
        }
        if let Ok(own) = fs::read(part.dir.sampling_frame()) {
            let is_common = *frame.get_or_insert_with(|| own.clone()) == own;
            ensure!(is_common, "{b} has another sampling frame than the shards before it");
        }
    }
    Ok(sample)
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
