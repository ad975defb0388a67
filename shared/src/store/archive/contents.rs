//! Finding the whole sites of a file by reading it.

use std::io;

use url::Url;
use warc_like::{Fault, Reader, Record};

use super::format::{self, SITE_FIELD};
use super::{Damage, Entry, Location, WarcFile};
use crate::base::files;
use crate::base::version;

/// What a file holds.
#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) entries: Vec<Entry>,
    pub(super) damage: Vec<Damage>,
    /// Sound records, counted only when the file was read.
    pub(super) records: u64,
}

/// What is verified of each record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verify {
    /// Each frame's checksum.
    Checksums,
    /// Each record's digests too.
    Digests,
}

/// Sorts a file's records into whole sites and damage.
struct Collector<'a> {
    file: &'a WarcFile,
    contents: Contents,
    uncommitted: Option<Uncommitted>,
    /// Whether the last damage came after the last commit mark, and so may cost the next site.
    after_damage: bool,
}

/// An unbroken run of records that no commit mark has claimed yet.
struct Uncommitted {
    offset: u64,
    records: u64,
    /// The first record's host, which names the site if its mark is lost.
    host: Option<String>,
}

/// Reads `file` from end to end. An error means that it could not be judged, not that it is bad.
pub(super) fn read(file: &WarcFile, verify: Verify) -> io::Result<Contents> {
    let at = |error| files::at(&file.path, error);
    let source = file.open().map_err(at)?;
    let size = source.metadata().map_err(at)?.len();
    // In a file that has kept its size, what looks like a cut is a damaged length.
    let may_be_cut = file.listed.as_ref().is_none_or(|it| size < it.bytes);
    let mut reader = Reader::with_range(source, &file.path, 0..size).map_err(io::Error::other)?;
    let mut collector =
        Collector { file, contents: Contents::default(), uncommitted: None, after_damage: false };
    while let Some(result) = reader.next_record() {
        match result {
            Ok(record) => collector.take(&record, verify).map_err(at)?,
            Err(error) => {
                if let Fault::Io(error) = error.fault {
                    return Err(at(error));
                }
                let is_cut = may_be_cut && matches!(error.fault, Fault::Cut);
                collector.note(error.into());
                // A torn frame holds a site's body, which may itself be dressed up as records.
                if is_cut {
                    break;
                }
            }
        }
    }
    Ok(collector.finish())
}

impl Collector<'_> {
    fn take(&mut self, record: &Record<'_>, verify: Verify) -> io::Result<()> {
        if verify == Verify::Digests
            && let Err(fault) = record.verify()
        {
            self.note(Damage::in_record(&self.file.path, record, fault));
            return Ok(());
        }
        self.contents.records += 1;
        if let Some(records) = format::committed_records(record) {
            return self.commit(record, records);
        }
        format::refuse_newer(record)?;
        if record.kind() != "warcinfo" {
            let run = self.uncommitted.get_or_insert_with(|| Uncommitted {
                offset: record.offset(),
                records: 0,
                host: host_of(record),
            });
            run.records += 1;
        }
        Ok(())
    }

    fn commit(&mut self, mark: &Record<'_>, records: u64) -> io::Result<()> {
        let path = &self.file.path;
        let run = self.uncommitted.take();
        let (offset, found) = run.map_or((mark.offset(), 0), |run| (run.offset, run.records));
        let after_damage = std::mem::take(&mut self.after_damage);
        let damage = &mut self.contents.damage;
        match format::parse_mark(mark.block()) {
            Ok(visit) if found == records => {
                let location =
                    Location { file: self.file.name.clone(), offset, length: mark.end() - offset };
                self.contents.entries.push(Entry { location, ..Entry::unplaced(&visit) });
                return Ok(());
            }
            Ok(_) if after_damage => {}
            Ok(_) => {
                let cause = format!("the commit mark counts {records} records, and has {found}");
                damage.push(Damage::in_record(path, mark, cause));
            }
            Err(error) if version::is_refusal(&error) => return Err(error),
            Err(error) => damage.push(Damage::in_record(path, mark, error)),
        }
        if let (Some(damage), Some(site)) = (damage.last_mut(), mark.field(SITE_FIELD)) {
            damage.add_site(site);
        }
        Ok(())
    }

    fn note(&mut self, mut damage: Damage) {
        if let Some(host) = self.uncommitted.take().and_then(|run| run.host) {
            damage.add_site(&host);
        }
        self.contents.damage.push(damage);
        self.after_damage = true;
    }

    fn finish(mut self) -> Contents {
        if let Some(run) = &self.uncommitted {
            let cause = "the file ends before the site's commit mark";
            self.note(Damage::new(&self.file.path, Some(run.offset), cause));
        }
        if self.file.is_open() {
            // What follows the last mark is still being written, or never will be.
            let committed = self.contents.committed_bytes();
            (self.contents.damage).retain(|damage| damage.offset < Some(committed));
        }
        self.contents
    }
}

impl Contents {
    /// Where the last whole site ends.
    pub(super) fn committed_bytes(&self) -> u64 {
        self.entries.last().map_or(0, |it| it.location.range().end)
    }
}

/// The site that a record was requested for, going by its host.
fn host_of(record: &Record<'_>) -> Option<String> {
    let url = Url::parse(record.target_uri()?).ok()?;
    let host = url.host_str()?;
    Some(host.strip_prefix("www.").unwrap_or(host).to_owned())
}
