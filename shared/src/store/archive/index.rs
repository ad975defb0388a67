//! Which visits the archive has, and where.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::contents::{self, Contents, Verify};
use super::file::{self, WarcFile};
use super::foreign::Foreign;
use super::{ArchivedSite, Damage, cache};
use crate::base::time::Time;
use crate::model::visit::{Status, Stop, Visit};
use crate::store::data_dir::DataDir;

/// One visit, as far as it is known without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The site.
    pub domain: String,
    /// Its place in the sample.
    pub sample_order: u64,
    /// Whether it was processed.
    pub status: Status,
    /// Why the visit ended early.
    pub stop: Option<Stop>,
    /// When the visit began.
    pub started_at: Time,
    /// When it ended.
    pub finished_at: Time,
    /// Whether its responses have been purged.
    pub purged: bool,
    /// Where its records are.
    pub location: Location,
}

/// The bytes of one visit, from its first record to the end of its commit mark.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The name within `archive/`, without `.open`.
    pub file: Arc<str>,
    /// The offset of the first record.
    pub offset: u64,
    /// The number of bytes.
    pub length: u64,
}

impl Entry {
    pub(super) fn unplaced(visit: &Visit) -> Self {
        Self {
            domain: visit.site.domain.clone(),
            sample_order: visit.site.sample_order,
            status: visit.status,
            stop: visit.stop,
            started_at: visit.started_at,
            finished_at: visit.finished_at,
            purged: visit.purged,
            location: Location::default(),
        }
    }
}

impl Location {
    /// The bytes as a range of offsets.
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.length)
    }
}

/// The archive of a data directory, for reading. It needs no lock and no right to write.
///
/// Entries come from each closed file's cache. A file without one is read, and gets one if it can.
#[derive(Clone, Debug)]
pub struct Index {
    files: Vec<WarcFile>,
    foreign: Vec<Foreign>,
}

/// Calls `each` with every visit's entry, oldest first, and returns the damage that it met.
pub fn for_each_entry(dir: &DataDir, each: impl FnMut(Entry)) -> io::Result<Vec<Damage>> {
    Index::open(dir)?.for_each(each)
}

impl Index {
    /// Lists the archive's files. A data directory without an archive has an empty index.
    pub fn open(dir: &DataDir) -> io::Result<Self> {
        let (files, foreign) = file::list(dir)?;
        Ok(Self { files, foreign })
    }

    /// The files, oldest first.
    pub fn files(&self) -> &[WarcFile] {
        &self.files
    }

    /// What other programs wrote into `archive/`.
    pub fn foreign(&self) -> &[Foreign] {
        &self.foreign
    }

    /// Calls `each` with every visit's entry, oldest first, and returns the damage that it met.
    /// Damage inside a file whose cache is good shows only when the site is read.
    pub fn for_each(&self, mut each: impl FnMut(Entry)) -> io::Result<Vec<Damage>> {
        let mut damage = Vec::new();
        for file in &self.files {
            let (entries, found) = file.entries()?;
            entries.into_iter().for_each(&mut each);
            damage.extend(found);
        }
        Ok(damage)
    }

    /// The visits to `domain`, oldest first.
    pub fn find(&self, domain: &str) -> io::Result<Vec<Entry>> {
        let mut found = Vec::new();
        for file in &self.files {
            let entries = file.contents(Some(domain))?.entries;
            found.extend(entries.into_iter().filter(|entry| entry.domain == domain));
        }
        Ok(found)
    }

    /// Reads a visit and its responses.
    pub fn read(&self, entry: &Entry) -> Result<ArchivedSite, Damage> {
        self.file_of(entry)?.read(entry)
    }

    /// The file that has a visit's records.
    pub fn file_of(&self, entry: &Entry) -> Result<&WarcFile, Damage> {
        let name = &entry.location.file;
        match self.files.binary_search_by(|file| file.name.cmp(name)) {
            Ok(at) => Ok(&self.files[at]),
            Err(_) => Err(Damage::new((**name).as_ref(), None, "not in this archive")),
        }
    }
}

impl WarcFile {
    /// The file's visits in order, and the damage met in finding them.
    pub fn entries(&self) -> io::Result<(Vec<Entry>, Vec<Damage>)> {
        let contents = self.contents(None)?;
        Ok((contents.entries, contents.damage))
    }

    /// The file's visits: at least those to `domain`, or all.
    fn contents(&self, domain: Option<&str>) -> io::Result<Contents> {
        // Only a closed file of the size that the manifest lists may have a cache.
        let is_as_listed = |size: &u64| self.listed.as_ref().is_none_or(|it| it.bytes == *size);
        let closed_size = self.size()?.filter(|size| !self.is_open() && is_as_listed(size));
        if let Some(size) = closed_size
            && let Some(entries) = cache::load(&self.closed_path, &self.name, size, domain)
        {
            return Ok(Contents { entries, ..Contents::default() });
        }
        tracing::info!(file = &*self.name, "no index fits, so the whole file is read");
        let contents = self.survey(Verify::Checksums)?;
        if let Some(size) = closed_size
            && contents.damage.is_empty()
        {
            cache::store(&self.closed_path, size, &contents.entries);
        }
        Ok(contents)
    }

    /// Reads the whole file, and holds its size to the manifest's.
    pub(super) fn survey(&self, verify: Verify) -> io::Result<Contents> {
        let size = self.size()?;
        let mut contents = match size {
            Some(_) => contents::read(self, verify)?,
            None => Contents::default(),
        };
        let expected = self.listed.as_ref().map(|listed| listed.bytes).or(size);
        if let Some(expected) = expected.filter(|&expected| Some(expected) != size) {
            let cause = match size {
                Some(size) => format!("the file has {size} bytes, and was closed with {expected}"),
                None => "the file is missing, and the manifest lists it".to_owned(),
            };
            let offset = size.map(|size| size.min(expected));
            contents.damage.push(Damage::new(&self.path, offset, cause));
        }
        if let Some(expected) = expected.filter(|_| !contents.damage.is_empty()) {
            self.name_lost_sites(expected, &mut contents);
        }
        Ok(contents)
    }

    /// The cache from when the file was whole names also the sites of which nothing is left.
    fn name_lost_sites(&self, whole_size: u64, contents: &mut Contents) {
        let Some(before) = cache::load(&self.closed_path, &self.name, whole_size, None) else {
            return;
        };
        let key = |entry: &Entry| (entry.domain.clone(), entry.started_at);
        let left: BTreeSet<_> = contents.entries.iter().map(key).collect();
        let damage = &mut contents.damage;
        damage.iter_mut().for_each(|damage| damage.sites.clear());
        for lost in before.iter().filter(|entry| !left.contains(&key(entry))) {
            let end = Some(lost.location.range().end);
            let at = damage.partition_point(|damage| damage.offset < end);
            damage[at.saturating_sub(1)].add_site(&lost.domain);
        }
    }
}
