//! The sample that a data directory keeps: the denominator of everything collected in it.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, bail};
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::list;
use wmrw_shared::input::site::Site;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::manifest::Manifest;

use super::sample_columns;

/// Refuses `sites` if they are not the sample that the directory has.
pub(crate) fn check_unchanged(dir: &DataDir, path: &Path, sites: &[Site]) -> anyhow::Result<()> {
    let kept = dir.sample();
    if !kept.exists() || is_same_file(path, &kept) || limit::holds(&kept, &list::sample_csv(sites))?
    {
        return Ok(());
    }
    if let Some(difference) = difference(&list::read(&kept)?.sites, sites) {
        bail!(
            "{} is not the sample of this study, {}: {difference}. A study keeps one sample: \
             leave the list out to resume, or choose another --data-dir",
            path.display(),
            kept.display()
        );
    }
    Ok(())
}

/// Refuses to make `sites`, read from `path`, the sample if that would cost the user a file.
pub(crate) fn check_replaceable(
    dir: &DataDir,
    manifest: Option<&Manifest>,
    path: &Path,
    sites: &[Site],
) -> anyhow::Result<()> {
    let kept = dir.sample();
    if !is_same_file(path, &kept) && source_dir(path).is_some_and(|it| it.sampling_frame().exists())
    {
        check_frame_replaceable(dir)?;
    }
    if !kept.exists()
        || is_same_file(path, &kept)
        || is_written(dir, sites)
        || same_in(dir, sites).is_some()
    {
        return Ok(());
    }
    let hash = sample_columns::file_sha256(dir)?;
    let frame = SamplingFrame::read(&dir.sampling_frame()).ok().flatten();
    let mut sessions = manifest.into_iter().flat_map(|manifest| &manifest.sessions);
    let is_ours = sessions.any(|session| session.sample.sha256 == hash)
        || frame.is_some_and(|frame| frame.sample_sha256 == hash)
        || sample_columns::is_as_written(dir, &hash);
    if is_ours { Ok(()) } else { Err(files::not_ours(&kept).into()) }
}

/// A frame of ours may be damaged, and is then written again.
pub(crate) fn check_frame_replaceable(dir: &DataDir) -> io::Result<()> {
    let path = dir.sampling_frame();
    let is_ours = dir.manifest().exists() || Kind::Frame.ensure_replaceable(&path).is_ok();
    if is_ours { Ok(()) } else { Err(files::not_ours(&path)) }
}

/// The directory's sample, if it is `sites` but for their other columns, however it is written.
pub(crate) fn same_in(dir: &DataDir, sites: &[Site]) -> Option<Vec<Site>> {
    let kept = list::read(&dir.sample()).ok()?.sites;
    let is_same = kept.len() == sites.len() && kept.iter().zip(sites).all(|(a, b)| a.is_same_as(b));
    is_same.then_some(kept)
}

/// Whether `sample.csv` is what we would write for `sites`, which is told without parsing it.
fn is_written(dir: &DataDir, sites: &[Site]) -> bool {
    limit::holds(&dir.sample(), &list::sample_csv(sites)).unwrap_or(false)
}

/// Writes `sites`, read from `path`, as `sample.csv`. If that is this sample already, only its
/// other columns may change, and the user is told.
pub(crate) fn write(dir: &DataDir, path: &Path, sites: &[Site]) -> io::Result<()> {
    if is_written(dir, sites) {
        return sample_columns::note(dir, sites);
    }
    match same_in(dir, sites) {
        Some(kept) => sample_columns::update(dir, kept, path, sites),
        None => sample_columns::write(dir, sites),
    }
}

/// Makes `sites`, read from `path`, the directory's sample, after [`check_replaceable`].
pub(crate) fn keep(dir: &DataDir, path: &Path, sites: &[Site]) -> anyhow::Result<()> {
    if is_same_file(path, &dir.sample()) {
        return Ok(());
    }
    write(dir, path, sites)?;
    if let Some(frame) = source_dir(path).map(|source| source.sampling_frame()) {
        match limit::SAMPLING_FRAME.read_stored(&frame) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            read => {
                let frame = read.with_context(|| frame.display().to_string())?;
                files::replace(&dir.sampling_frame(), &frame)?;
            }
        }
    }
    Ok(())
}

/// The data directory that `path` is the sample of. Its frame and opt-outs go with the sample.
pub(crate) fn source_dir(path: &Path) -> Option<DataDir> {
    let dir = DataDir::new(path.parent()?);
    (dir.sample().file_name() == path.file_name()).then_some(dir)
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// How `new` differs from `old`, in words.
pub(crate) fn difference(old: &[Site], new: &[Site]) -> Option<String> {
    let mut removed: HashMap<_, _> = old.iter().map(|site| (site.domain.as_str(), site)).collect();
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for site in new {
        match removed.remove(site.domain.as_str()) {
            None => added.push(site),
            Some(before) if !before.is_same_as(site) => changed.push(site),
            Some(_) => {}
        }
    }
    let removed = old.iter().filter(|site| removed.contains_key(site.domain.as_str())).collect();
    let kinds =
        [(added, "added"), (removed, "removed"), (changed, "with another rank, stratum or place")];
    let parts = kinds.iter().filter(|(sites, _)| !sites.is_empty()).map(|(sites, how)| {
        let examples: Vec<_> = sites.iter().take(3).map(|site| printable(&site.domain)).collect();
        let more = if sites.len() > examples.len() { ", …" } else { "" };
        format!("{} {how} ({}{more})", counted(sites.len() as u64, "domain"), examples.join(", "))
    });
    parts.reduce(|all, part| format!("{all}; {part}"))
}
