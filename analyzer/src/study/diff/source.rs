//! One set of records, read and counted on a thread of its own.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use wmrw_shared::base::text::printable;

use super::pairing::SiteName;
use crate::study::facts::Outline;
use crate::study::figures::Tally;
use crate::study::records::{self, Bodies, Lines, read_lines};

/// Records are handed over about this many bytes at a time, so that threads seldom wait for each other.
const BATCH_BYTES: usize = 1 << 20;

/// A record as it was written.
pub(super) struct RawRecord {
    pub(super) site: SiteName,
    pub(super) json: Vec<u8>,
}

type Batch = Vec<Result<RawRecord>>;

pub(super) struct Source {
    path: PathBuf,
    batches: Receiver<Batch>,
    batch: std::vec::IntoIter<Result<RawRecord>>,
    reader: JoinHandle<Tally>,
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let lines = read_lines(path, Bodies::Abridged)?;
        // A batch may be one huge record, so the reader is ahead by no more than one.
        let (sender, batches) = sync_channel(0);
        let reader = thread::Builder::new().spawn(move || read(lines, &sender))?;
        Ok(Self { path: path.to_owned(), batches, batch: Vec::new().into_iter(), reader })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn next(&mut self) -> Result<Option<RawRecord>> {
        if self.batch.len() == 0 {
            self.batch = self.batches.recv().unwrap_or_default().into_iter();
        }
        self.batch.next().transpose()
    }

    /// The figures of the whole set, once [`Self::next`] has reached its end.
    pub(super) fn totals(self) -> Tally {
        self.reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn read(mut lines: Lines, sender: &SyncSender<Batch>) -> Tally {
    let mut totals = Tally::default();
    loop {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(line) = lines.next()
        {
            let line = line.and_then(|line| count(line, &mut totals));
            bytes += line.as_ref().map_or(BATCH_BYTES, |line| line.json.len());
            batch.push(line);
        }
        if batch.is_empty() || sender.send(batch).is_err() {
            return totals;
        }
    }
}

fn count(line: records::Line, totals: &mut Tally) -> Result<RawRecord> {
    let outline: Outline = serde_json::from_slice(&line.bytes).map_err(|error| {
        anyhow!(
            "{} is no wmrw-site-record/1: {}; build the records again",
            line.place(),
            printable(&error.to_string().replace("at line 1 column", "at column"))
        )
    })?;
    outline.facts().inspect(|facts| totals.add_unlisted(facts));
    Ok(RawRecord {
        site: SiteName { sample_order: outline.sample_order, domain: outline.domain },
        json: line.bytes,
    })
}
