//! One set of records, read and counted on a thread of its own.

use std::iter::Flatten;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use wmrw_shared::base::text::printable;

use super::pairing::SiteName;
use crate::parallel::batches;
use crate::study::facts::Outline;
use crate::study::figures::Tally;
use crate::study::records::{Bodies, StoredRecord, read_stored};

/// Records are handed over about this many bytes at a time, so that threads seldom wait for each other.
const BATCH_BYTES: usize = 1 << 20;

/// A record as it was written.
pub(super) struct RawRecord {
    pub(super) site: SiteName,
    pub(super) json: Vec<u8>,
}

pub(super) struct Source {
    pub(super) path: PathBuf,
    records: Flatten<mpsc::IntoIter<Vec<Result<RawRecord>>>>,
    reader: JoinHandle<Tally>,
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let stored = read_stored(path, Bodies::Abridged)?;
        // A batch may be one huge record, so the reader is ahead by no more than one.
        let (sender, receiver) = mpsc::sync_channel(0);
        let reader = thread::Builder::new().spawn(move || {
            let mut totals = Tally::default();
            let records = stored.map(|record| count(record?, &mut totals));
            let size = |it: &Result<RawRecord>| it.as_ref().map_or(BATCH_BYTES, |it| it.json.len());
            let _ = batches(records, BATCH_BYTES, size).try_for_each(|(it, _)| sender.send(it));
            totals
        })?;
        Ok(Self { path: path.to_owned(), records: receiver.into_iter().flatten(), reader })
    }

    pub(super) fn next(&mut self) -> Result<Option<RawRecord>> {
        self.records.next().transpose()
    }

    /// The figures of the whole set, once [`Self::next`] has reached its end.
    pub(super) fn totals(self) -> Tally {
        self.reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn count(stored: StoredRecord, totals: &mut Tally) -> Result<RawRecord> {
    let outline: Outline = serde_json::from_slice(&stored.json).map_err(|error| {
        anyhow!(
            "{} is no wmrw-site-record/1: {}; build the records again",
            stored.location(),
            printable(&error.to_string().replace("at line 1 column", "at column"))
        )
    })?;
    outline.facts().inspect(|facts| totals.add_unlisted(facts));
    Ok(RawRecord {
        site: SiteName { sample_order: outline.sample_order, domain: outline.domain },
        json: stored.json,
    })
}
