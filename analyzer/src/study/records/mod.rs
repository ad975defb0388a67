//! A `records/` directory: site records in numbered parts, and the `build.json` behind them.

mod abridged;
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
use wmrw_shared::base::memory::claim;
use wmrw_shared::base::text::{counted, thousands};

pub(crate) use self::abridged::stands_for;
pub(crate) use self::draft::Draft;
pub(crate) use self::info::read_codebook;
pub(crate) use self::info::{ArchiveSource, BuildInfo, RecordCounts, SampleCounts, StratumCount};
pub(crate) use self::parts::part_name;
pub(crate) use self::parts::{Bodies, Line, Lines, read_lines};
use crate::parallel::map_in_order;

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
    let mut lines = counted_lines(directory, Bodies::Abridged)?;
    let batches = std::iter::from_fn(|| {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(line) = lines.next()
        {
            bytes += line.as_ref().map_or(0, |line| line.bytes.len() + size_of::<R>());
            batch.push(line);
        }
        (!batch.is_empty()).then(|| (batch, claim(HELD_PER_BYTE * bytes)))
    });
    let work = |(batch, claim): (Vec<Result<Line>>, _)| {
        let results = batch.into_iter().map(|line| Ok(work(line?.parse()?)));
        (results.collect::<Result<Vec<T>>>(), claim)
    };
    map_in_order(None, batches, work, |(results, _claim)| {
        results?.into_iter().try_for_each(&mut each)
    })
}

/// The lines, and then an error if `build.json` counts another number of them.
pub(crate) fn counted_lines(
    directory: &Path,
    bodies: Bodies,
) -> Result<impl Iterator<Item = Result<Line>> + use<>> {
    let mut lines = read_lines(directory, bodies)?;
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
