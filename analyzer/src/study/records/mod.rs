//! A `records/` directory: site records in numbered parts, and the `build.json` behind them.

mod abridged;
mod draft;
mod info;
mod kept;
mod parts;
mod set_aside;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use wmrw_shared::base::text::{counted, thousands};

pub(crate) use self::abridged::stands_for;
pub(crate) use self::draft::Draft;
pub(crate) use self::info::{ArchiveSource, BuildInfo, RecordCounts, SampleCounts, StratumCount};
pub(crate) use self::parts::{
    Bodies, StoredRecord, list_parts, part_name, read_part, read_stored, refuse_newer,
};
use crate::parallel::map_lines_in_order;

/// Does `work` on each record, on all cores, and gives `each` the results in the records' order.
/// `R` is a `SiteRecord`, or a type with only the members that are needed. Its bodies may be
/// [abridged](Bodies::Abridged).
///
/// It is an error if `build.json` counts another number of records: a missing part would otherwise
/// lower every figure unnoticed.
pub(crate) fn map_records<R: DeserializeOwned, T: Send>(
    directory: &Path,
    work: impl Fn(R) -> T + Sync,
    each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    map_parsed(read_counted(directory, Bodies::Abridged)?, work, each)
}

/// The same for any `records`, which are not counted.
pub(crate) fn map_parsed<R: DeserializeOwned, T: Send>(
    records: impl Iterator<Item = Result<StoredRecord>>,
    work: impl Fn(R) -> T + Sync,
    each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let size = |it: &Result<StoredRecord>| it.as_ref().map_or(0, StoredRecord::weight);
    map_lines_in_order(records, size, |stored| Ok(work(stored?.parse()?)), each)
}

/// The records, and then an error if `build.json` counts another number of them.
pub(crate) fn read_counted(
    directory: &Path,
    bodies: Bodies,
) -> Result<impl Iterator<Item = Result<StoredRecord>> + use<>> {
    counting(directory, read_stored(directory, bodies)?)
}

/// The same, for whatever stands for each of the `records`.
pub(crate) fn counting<T, I: Iterator<Item = Result<T>>>(
    directory: &Path,
    mut records: I,
) -> Result<impl Iterator<Item = Result<T>> + use<T, I>> {
    let mut written = info::read_total(directory)?;
    let (directory, mut found) = (directory.to_owned(), 0);
    Ok(std::iter::from_fn(move || {
        if let Some(record) = records.next() {
            found += 1;
            return Some(record);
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
