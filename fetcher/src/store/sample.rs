//! The sample that a data directory keeps: the denominator of everything collected in it.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, bail};
use wmrw_shared::data_dir::DataDir;
use wmrw_shared::hash::sha256_hex;
use wmrw_shared::site::Site;
use wmrw_shared::text::{counted, printable};
use wmrw_shared::{files, list};

/// Refuses `sites` if they are not the sample that the directory has.
pub(crate) fn check_unchanged(dir: &DataDir, path: &Path, sites: &[Site]) -> anyhow::Result<()> {
    let kept = dir.sample();
    if !kept.exists() || is_same_file(path, &kept) || fs::read(&kept)? == list::sample_csv(sites) {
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

/// Makes `sites`, read from `path`, the directory's sample.
pub(crate) fn keep(dir: &DataDir, path: &Path, sites: &[Site]) -> anyhow::Result<()> {
    if is_same_file(path, &dir.sample()) {
        return Ok(());
    }
    files::replace(&dir.sample(), &list::sample_csv(sites))?;
    if let Some(frame) = source_dir(path).map(|source| source.sampling_frame()) {
        match fs::read(&frame) {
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

pub(crate) fn sha256(sites: &[Site]) -> String {
    sha256_hex(&list::sample_csv(sites))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

/// How `new` differs from `old`, in words.
pub(crate) fn difference(old: &[Site], new: &[Site]) -> Option<String> {
    let mut removed: HashMap<_, _> = old.iter().map(|site| (site.domain.as_str(), site)).collect();
    let (mut added, mut changed) = (Vec::new(), Vec::new());
    for site in new {
        match removed.remove(site.domain.as_str()) {
            None => added.push(site),
            Some(before) if before != site => changed.push(site),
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
