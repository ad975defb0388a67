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
use wmrw_shared::base::memory::claim;
use wmrw_shared::base::text::{counted, thousands};

pub(crate) use self::abridged::stands_for;
pub(crate) use self::draft::Draft;
pub(crate) use self::info::{ArchiveSource, BuildInfo, RecordCounts, SampleCounts, StratumCount};
pub(crate) use self::parts::{Bodies, StoredRecord, part_name, read_stored};
use crate::parallel::{batches, map_in_order};

/// Does `work` on each record, on all cores, and gives `each` the results in the records' order.
/// `R` is a `SiteRecord`, or a type with only the members that are needed. Its bodies may be
/// [abridged](Bodies::Abridged).
///
/// It is an error if `build.json` counts another number of records: a missing part would otherwise
/// lower every figure unnoticed.
pub(crate) fn map_records<R: DeserializeOwned, T: Send>(
    directory: &Path,
    work: impl Fn(R) -> T + Sync,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    const BATCH_BYTES: usize = 512 << 10;
    /// A line's room to grow, and the record that is made of it.
    const HELD_PER_BYTE: usize = 4;
    let size =
        |it: &Result<StoredRecord>| it.as_ref().map_or(0, |it| it.json.len() + size_of::<R>());
    let batches = batches(read_counted(directory, Bodies::Abridged)?, BATCH_BYTES, size);
    let batches = batches.map(|(batch, bytes)| (batch, claim(HELD_PER_BYTE * bytes)));
    let work = |(batch, claim): (Vec<Result<StoredRecord>>, _)| {
        let results = batch.into_iter().map(|stored| Ok(work(stored?.parse()?)));
        (results.collect::<Result<Vec<T>>>(), claim)
    };
    map_in_order(None, batches, work, |(results, _claim)| {
        results?.into_iter().try_for_each(&mut each)
    })
}

/// The records, and then an error if `build.json` counts another number of them.
pub(crate) fn read_counted(
    directory: &Path,
    bodies: Bodies,
) -> Result<impl Iterator<Item = Result<StoredRecord>> + use<>> {
    let mut records = read_stored(directory, bodies)?;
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
