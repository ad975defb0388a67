//! The list's other columns in `sample.csv`. They follow the list until the user edits the file.

use std::io;
use std::path::Path;
use std::sync::Arc;

use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::base::{files, limit};
use wmrw_shared::cli::{tell, warn};
use wmrw_shared::input::list::quoted;
use wmrw_shared::input::site::Columns;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::store::data_dir::DataDir;

pub(crate) fn write(dir: &DataDir, sites: &Sites) -> io::Result<()> {
    files::replace_by(&dir.sample(), |file| sites.write_csv(file))?;
    note(dir, sites)
}

/// Notes that `sample.csv` is as we write `sites`. The hash in frames and manifests would not show
/// an edit of the other columns.
pub(super) fn note(dir: &DataDir, sites: &Sites) -> io::Result<()> {
    if sites.titles().is_empty() {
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
    mut kept: Sites,
    path: &Path,
    listed: &Sites,
) -> io::Result<()> {
    let Some(how) = difference(&kept, listed) else { return Ok(()) };
    let hash = file_sha256(dir)?;
    let is_unedited = match dir.sample_as_written().exists() {
        true => is_as_written(dir, &hash),
        false => hash == kept.sha256(),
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
pub(crate) fn difference(sites: &Sites, other: &Sites) -> Option<String> {
    let parts = other.titles().iter().filter_map(|title| {
        if !sites.titles().contains(title) {
            return Some(format!("the new column {}", quoted(title)));
        }
        let is_changed = |&place: &u32| sites.cell(place, title) != other.cell(place, title);
        let mut changed = (0..sites.len() as u32).filter(is_changed);
        let first = printable(sites.domain(changed.next()?));
        let sites = counted(1 + changed.count() as u64, "site");
        Some(format!("another {} for {sites} (first {first})", quoted(title)))
    });
    let parts: Vec<_> = parts.collect();
    let more = if parts.len() > 5 { ", and more" } else { "" };
    (!parts.is_empty()).then(|| format!("has {}{more}", parts[..parts.len().min(5)].join(", ")))
}

/// Gives `sites` the columns of `other`, the same sample, after their own. A column that both
/// have is that of `other` if it `prevails`.
pub(crate) fn join(sites: &mut Sites, other: &Sites, prevails: bool) {
    // Each title, with whether it is taken from `other` and its place there.
    let own = sites.titles().iter().enumerate();
    let mut sources: Vec<_> = own.map(|(at, title)| (title.clone(), false, at)).collect();
    for (at, title) in other.titles().iter().enumerate() {
        match sources.iter_mut().find(|it| it.0.to_lowercase() == title.to_lowercase()) {
            Some(source) if prevails => *source = (title.clone(), true, at),
            Some(_) => {}
            None => sources.push((title.clone(), true, at)),
        }
    }
    let all: Arc<[String]> = sources.iter().map(|(title, ..)| title.clone()).collect();
    sites.set_columns(all.clone(), |sites, place| {
        let rows = [sites, other].map(|it| Vec::from_iter(it.cells(place)));
        let cells = sources.iter().map(|&(_, is_other, at)| rows[usize::from(is_other)][at]);
        Columns::new(all.clone(), cells)
    });
}
