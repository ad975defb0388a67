//! Verifying a file against its digests, its commit marks and the manifest.

use std::io;

use super::contents::Verify;
use super::{Damage, WarcFile, cache};

/// What a check of one file found.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// Visits that are whole.
    pub visits: u64,
    /// Records that are sound.
    pub records: u64,
    /// All that is wrong.
    pub damage: Vec<Damage>,
}

impl WarcFile {
    /// Verifies every checksum, digest, commit mark and revisit, and the manifest's size and hash.
    pub fn check(&self) -> io::Result<Checked> {
        let contents = self.survey(Verify::Digests)?;
        let mut damage = contents.damage;
        let before = damage.len();
        damage.extend((contents.entries.iter()).filter_map(|entry| self.read(entry).err()));
        let visits = (contents.entries.len() - (damage.len() - before)) as u64;
        if damage.is_empty() && !self.is_open() {
            let measured = self.measure()?;
            let cached = cache::load(&self.closed_path, &self.name, measured.bytes, None);
            if self.listed.as_ref().is_some_and(|it| *it != measured) {
                let cause = "the file's SHA-256 is not the one in the manifest";
                damage.push(Damage::new(&self.path, None, cause));
            } else if contents.entries.is_empty() {
                let cause = "the file is closed and holds no site";
                damage.push(Damage::new(&self.path, Some(measured.bytes), cause));
            } else if cached.is_some_and(|cached| cached != contents.entries) {
                let cause = "the index does not match its file; delete it, and it is made anew";
                damage.push(Damage::new(&self.cache_path(), None, cause));
            }
        }
        Ok(Checked { visits, records: contents.records, damage })
    }

    /// Verifies the `warcinfo` record, the one part of a file that reading its sites leaves out.
    pub fn check_opening(&self) -> Result<(), Damage> {
        match self.reader(0..u64::MAX)?.next_record() {
            Some(Err(error)) => Err(error.into()),
            _ => Ok(()),
        }
    }
}
