//! The archive's visits, as the ledger reads them: each domain's in order, and each one's records.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use warc_like::Reader;
use wmrw_shared::base::files;
use wmrw_shared::base::hash::Hashing;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Damage, Entry, Index};

use super::Ledger;
use super::event::Signal;
use super::parsed::parser_version;
use super::payload::{Seen, Visited};
use crate::defect::contain;
use crate::revalidation::Revalidations;

/// Each domain's visits, oldest first.
pub(super) type Visits = BTreeMap<String, Vec<Entry>>;

pub(super) fn visits(index: &Index) -> io::Result<(Visits, Vec<Damage>)> {
    let mut visits = Visits::new();
    let damage =
        index.for_each(|entry| visits.entry(entry.domain.clone()).or_default().push(entry))?;
    Ok((visits, damage))
}

/// The visits that the ledger lacks, each as a place among its domain's.
pub(super) fn due<'a>(ledger: &Ledger, visits: &'a Visits) -> Result<Vec<(&'a [Entry], usize)>> {
    let mut due = Vec::new();
    for entries in visits.values() {
        for (position, entry) in entries.iter().enumerate() {
            let visit = entry.started_at.to_string();
            if entry.status == Status::Collected && !ledger.has_visit(&entry.domain, &visit)? {
                due.push((&entries[..], position));
            }
        }
    }
    // Whole visits in the order of their commits: however appends and runs interleave, a ledger
    // that is made anew then passes through every checkpoint.
    due.sort_by_key(|&(entries, at)| (&entries[at].location.file, entries[at].location.offset));
    Ok(due)
}

/// The place among a domain's `entries` of the visit that an event names.
pub(super) fn position(entries: &[Entry], visit: &str) -> Option<usize> {
    let started_at = visit.parse().ok()?;
    entries.iter().position(|entry| entry.started_at == started_at)
}

/// Turns visits into payloads.
pub(super) struct VisitReader<'a> {
    index: &'a Index,
    revalidations: Revalidations<'a>,
    codebook: &'a Codebook,
    parser_version: String,
}

impl<'a> VisitReader<'a> {
    pub(super) fn new(index: &'a Index, codebook: &'a Codebook) -> Self {
        let (revalidations, parser_version) = (Revalidations::new(index), parser_version(codebook));
        Self { index, revalidations, codebook, parser_version }
    }

    /// Frees what it has remembered of the domains that it has read.
    pub(super) fn forget(&mut self) {
        self.revalidations.positions.clear();
    }

    /// What the visit at `position` among a domain's `entries` saw, in the order of time.
    pub(super) fn read(&mut self, entries: &[Entry], position: usize) -> Result<Vec<Seen>> {
        let entry = &entries[position];
        let site = self.revalidations.read(entry, &entries[..position])?;
        ensure!(!site.visit.purged, "its responses were purged");
        let visited = Visited {
            site: &site,
            records_sha256: copy_records(self.index, entry, io::sink())?,
            codebook: self.codebook,
            parser_version: &self.parser_version,
        };
        let requests = site.visit.requests.iter();
        let all = requests.filter_map(|it| Some(visited.seen(Signal::of_probe(&it.id)?, it)));
        let mut all = contain(&entry.domain, || all.collect::<Result<Vec<_>, _>>())??;
        all.sort_by_key(|seen| seen.payload.observed_at);
        Ok(all)
    }
}

/// Writes a visit's WARC records as they are in the archive, uncompressed. Returns their SHA-256.
pub(super) fn copy_records(index: &Index, entry: &Entry, sink: impl Write) -> Result<String> {
    let path = index.file_of(entry)?.path();
    let source = File::open(path).map_err(|error| files::at(path, error))?;
    let mut reader = Reader::with_range(source, path, entry.location.range())?;
    let mut sink = Hashing::new(sink);
    while let Some(record) = reader.next_record() {
        let record = record?;
        if let Err(fault) = record.verify() {
            bail!("{}, offset {}: {fault}", path.display(), record.offset());
        }
        [record.header(), record.block(), b"\r\n\r\n"]
            .iter()
            .try_for_each(|it| sink.write_all(it))?;
    }
    Ok(sink.sha256_hex())
}
