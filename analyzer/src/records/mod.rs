//! A `records/` directory: site records in numbered parts, and the `build.json` behind them.

mod draft;
mod info;
mod kept;
mod parts;
mod place;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use wmrw_shared::text::{counted, thousands};

pub(crate) use self::draft::Draft;
pub(crate) use self::info::read_codebook;
pub(crate) use self::info::{ArchiveSource, BuildInfo, RecordCounts, SampleCounts, StratumCount};
pub(crate) use self::parts::part_name;
pub(crate) use self::parts::{Line, Lines, read_lines};
use crate::parallel::map_in_order;

/// Does `work` on each record, on all cores, and gives `each` the results in the records' order.
/// `R` is a `SiteRecord`, or a type with only the members that are needed.
///
/// It is an error if `build.json` counts another number of records: a missing part would otherwise
/// lower every figure unnoticed.
pub(crate) fn map_records<R: DeserializeOwned, T: Send>(
    directory: &Path,
    work: impl Fn(R) -> T + Sync,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const BATCH: usize = 16;
    let mut lines = counted_lines(directory)?;
    let batches = std::iter::from_fn(|| {
        Some(lines.by_ref().take(BATCH).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    });
    let work = |batch: Vec<Result<Line>>| -> Result<Vec<T>> {
        batch.into_iter().map(|line| Ok(work(line?.parse()?))).collect()
    };
    map_in_order(None, batches, work, |results| results?.into_iter().try_for_each(&mut each))
}

/// The lines, and then an error if `build.json` counts another number of them.
pub(crate) fn counted_lines(
    directory: &Path,
) -> Result<impl Iterator<Item = Result<Line>> + use<>> {
    let mut lines = read_lines(directory)?;
    let mut written = info::read_total(directory)?;
    let (directory, mut found) = (directory.to_owned(), 0);
    Ok(std::iter::from_fn(move || {
        if let Some(line) = lines.next() {
            found += 1;
            return Some(line);
        }
        let written = written.take().filter(|&written| written != found)?;
        Some(Err(anyhow!(
            "{} holds {}, and its build wrote {}; run `analyzer build` again",
            directory.display(),
            counted(found, "record"),
            thousands(written)
        )))
    }))
}
