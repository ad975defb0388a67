//! The list's other columns in `sample.csv`. They follow the list until the user edits the file.

use std::io;
use std::path::Path;
use std::sync::Arc;

use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::base::{files, limit};
use wmrw_shared::cli::{tell, warn};
use wmrw_shared::input::list::{self, quoted};
use wmrw_shared::input::site::{Columns, Site};
use wmrw_shared::store::data_dir::DataDir;

pub(crate) fn titles(sites: &[Site]) -> &[String] {
    sites.first().map_or(&[], |site| site.columns.titles())
}

pub(super) fn write(dir: &DataDir, sites: &[Site]) -> io::Result<()> {
    files::replace(&dir.sample(), &list::sample_csv(sites))?;
    note(dir, sites)
}

/// Notes that `sample.csv` is as we write `sites`. The hash in frames and manifests would not show
/// an edit of the other columns.
pub(super) fn note(dir: &DataDir, sites: &[Site]) -> io::Result<()> {
    if titles(sites).is_empty() {
        return files::remove(&dir.sample_as_written());
    }
    let hash = file_sha256(dir)?;
    if !is_as_written(dir, &hash) {
        files::replace(&dir.sample_as_written(), hash.as_bytes())?;
    }
    Ok(())
}

pub(crate) fn file_sha256(dir: &DataDir) -> io::Result<String> {
    let path = dir.sample();
    limit::open_stored(&path).and_then(sha256_hex_of).map_err(|error| files::at(&path, error))
}

/// Whether `hash` is that of a `sample.csv` with other columns, as we wrote it.
pub(crate) fn is_as_written(dir: &DataDir, hash: &str) -> bool {
    limit::holds(&dir.sample_as_written(), hash.as_bytes()).unwrap_or(false)
}

/// Brings the columns of `listed`, read from `path`, into `kept`, which is the same sample in the
/// directory. The user is told of any difference.
pub(super) fn update(
    dir: &DataDir,
    mut kept: Vec<Site>,
    path: &Path,
    listed: &[Site],
) -> io::Result<()> {
    let Some(how) = difference(&kept, listed) else { return Ok(()) };
    let hash = file_sha256(dir)?;
    let is_unedited = match dir.sample_as_written().exists() {
        true => is_as_written(dir, &hash),
        false => hash == list::sample_sha256(&kept),
    };
    let (path, sample) = (path.display(), dir.sample());
    let sample = sample.display();
    if !is_unedited {
        warn(format!(
            "{sample} is your own or was edited, and stays as it is, though {path} {how}. To take \
             the columns from there, move {sample} away and call again"
        ));
        return Ok(());
    }
    join(&mut kept, listed, true);
    write(dir, &kept)?;
    tell(format!("{path} {how}; {sample} now has the same. The sample and its weights stay."));
    Ok(())
}

/// What `other` says that `sites`, the same sample, does not: "has …".
pub(crate) fn difference(sites: &[Site], other: &[Site]) -> Option<String> {
    let parts = titles(other).iter().filter_map(|title| {
        if !titles(sites).contains(title) {
            return Some(format!("the new column {}", quoted(title)));
        }
        let rows = sites.iter().zip(other);
        let mut changed = rows.filter(|(a, b)| a.columns.get(title) != b.columns.get(title));
        let first = printable(&changed.next()?.0.domain);
        let sites = counted(1 + changed.count() as u64, "site");
        Some(format!("another {} for {sites} (first {first})", quoted(title)))
    });
    let parts: Vec<_> = parts.collect();
    let more = if parts.len() > 5 { ", and more" } else { "" };
    (!parts.is_empty()).then(|| format!("has {}{more}", parts[..parts.len().min(5)].join(", ")))
}

/// Gives `sites` the columns of `other`, the same sample, after their own. A column that both
/// have is that of `other` if it `prevails`.
pub(crate) fn join(sites: &mut [Site], other: &[Site], prevails: bool) {
    // Each title, with whether it is taken from `other` and its place there.
    let own = titles(sites).iter().enumerate();
    let mut sources: Vec<_> = own.map(|(at, title)| (title.clone(), false, at)).collect();
    for (at, title) in titles(other).iter().enumerate() {
        match sources.iter_mut().find(|it| it.0.to_lowercase() == title.to_lowercase()) {
            Some(source) if prevails => *source = (title.clone(), true, at),
            Some(_) => {}
            None => sources.push((title.clone(), true, at)),
        }
    }
    let all: Arc<[String]> = sources.iter().map(|(title, ..)| title.clone()).collect();
    for (site, other) in sites.iter_mut().zip(other) {
        let rows = [&*site, other].map(|it| Vec::from_iter(it.columns.cells()));
        let cells = sources.iter().map(|&(_, is_other, at)| {
            rows[usize::from(is_other)].get(at).copied().unwrap_or_default()
        });
        site.columns = Columns::new(all.clone(), cells);
    }
}
