//! The facts of each part of the records, stored beside it so that a count need not read the part.
//!
//! A build writes them. Those that are missing or out of date are made again from their part, and
//! where that cannot be stored, the part is read each time.

mod file;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Access, access};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wmrw_shared::model::visit::Status;

use self::file::{PartState, Rows};
use super::Facts;
use crate::parallel::map_lines_in_order;
use crate::study::record::SiteRecord;
use crate::study::records::{self, Bodies, StoredRecord};

/// What a packed row grows to when it is read and counted.
const UNPACKED_PER_BYTE: usize = 4;

/// As much of a record as the weights depend on. It opens each row.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Identity {
    pub status: Status,
    pub domain: String,
    pub sample_order: u64,
}

/// What a count needs of one record.
#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    identity: Identity,
    facts: Option<Facts>,
    /// The report shows it of a site that contradicts itself. No other text of a site's is kept.
    title: Option<String>,
}

impl Row {
    pub(crate) fn of(record: &SiteRecord) -> Self {
        let (status, domain) = (record.status, record.domain.clone());
        let mut facts = Facts::of(record);
        let shown = facts.as_mut().filter(|facts| facts.contradicts() == Some(true));
        let title = shown.and_then(|facts| facts.title.take());
        Self {
            identity: Identity { status, domain, sample_order: record.sample_order },
            facts,
            title,
        }
    }

    pub(crate) fn packed(&self) -> Result<Vec<u8>> {
        Ok(postcard::to_extend(self, Vec::with_capacity(1024))?)
    }
}

/// Stores the facts of parts that are written one after the other.
#[derive(Default)]
pub(crate) struct Writer(Option<(PathBuf, Rows)>);

impl Writer {
    /// Adds the packed [`Row`] of the record that was just appended to `part`.
    pub(crate) fn add(&mut self, part: &Path, row: &[u8]) -> Result<()> {
        if self.0.as_ref().is_some_and(|(current, _)| current != part) {
            self.finish()?;
        }
        self.0.get_or_insert_with(|| (part.to_owned(), Rows::default())).1.push(row);
        Ok(())
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        let Some((part, rows)) = self.0.take() else { return Ok(()) };
        Ok(rows.store(&part, &PartState::of(&part)?)?)
    }
}

/// Makes the facts that `directory` lacks, as far as it can. Reading tells what is wrong with a part.
pub(crate) fn refresh(directory: &Path) {
    let store = |part: &PathBuf| {
        access(part.parent().unwrap_or(directory), Access::WRITE_OK)?;
        let (then, mut rows) = (PartState::of(part)?, Rows::default());
        let lines = records::read_part(part.clone(), Bodies::Abridged);
        let pack = |record| Row::of(&record).packed();
        records::map_parsed(lines, pack, |row| row.map(|row| rows.push(&row)))?;
        anyhow::Ok(rows.store(part, &then)?)
    };
    let parts = records::list_parts(directory).unwrap_or_default();
    if let Err(error) = parts.iter().filter(|part| file::read(part).is_none()).try_for_each(store) {
        tracing::info!(records = %directory.display(), "the facts are not stored: {error:#}");
    }
}

/// Gives `each` the identity of every record, in their order.
pub(crate) fn for_each_identity(
    directory: &Path,
    each: impl FnMut(Identity) -> Result<()>,
) -> Result<()> {
    map_rows(directory, StoredRecord::parse, |identity| identity, each)
}

/// Does `work` on the facts of every record, on all cores, and gives `each` the results in order.
pub(crate) fn map_facts<T: Send>(
    directory: &Path,
    work: impl Fn(Identity, Option<Facts>) -> T + Sync,
    each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let work = |Row { identity, facts, title }| {
        work(identity, facts.map(|facts| Facts { title, ..facts }))
    };
    map_rows(directory, |line| Ok(Row::of(&line.parse()?)), work, each)
}

enum Held {
    Packed(Vec<u8>),
    Record(StoredRecord),
}

/// `R` is a [`Row`], or what opens one.
fn map_rows<R: DeserializeOwned, T: Send>(
    directory: &Path,
    of_record: impl Fn(&StoredRecord) -> Result<R> + Sync,
    work: impl Fn(R) -> T + Sync,
    each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let held = records::list_parts(directory)?.into_iter().flat_map(|part| {
        let packed = file::read(&part);
        let lines = packed.is_none().then(|| records::read_part(part, Bodies::Abridged));
        let lines = lines.into_iter().flatten().map(|line| line.map(Held::Record));
        packed.into_iter().flatten().map(|row| Ok(Held::Packed(row))).chain(lines)
    });
    let size = |held: &Result<Held>| match held {
        Ok(Held::Packed(row)) => UNPACKED_PER_BYTE * row.len() + size_of::<Row>(),
        Ok(Held::Record(line)) => line.weight(),
        Err(_) => 0,
    };
    let damaged =
        || format!("the facts in {} are damaged; run `analyzer build`", directory.display());
    let work = |held| match held? {
        Held::Packed(row) => Ok(work(postcard::from_bytes(&row).with_context(damaged)?)),
        Held::Record(line) => Ok(work(of_record(&line)?)),
    };
    map_lines_in_order(records::counting(directory, held)?, size, work, each)
}
