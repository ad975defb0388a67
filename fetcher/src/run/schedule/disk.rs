//! Keeps a run from filling the disk.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use wmrw_shared::model::probe_id::{HOME_HTML, HOME_MARKDOWN};
use wmrw_shared::store::data_dir::DataDir;

use crate::plan::{Crawler, probe_ids};

/// What a probe adds to the archive, until the run has measured its own sites. Most get a small
/// "not found", and the home page is as large as a dozen of those.
const PROBE_BYTES: u64 = 2_500;
const HOME_PAGE_BYTES: u64 = 30_000;
/// Set aside for each site in flight at the start.
const FIRST_MARGIN_BYTES: u64 = 2_000_000;
/// Left free for the manifest, the journal and the index.
const SPARE_BYTES: u64 = 4_000_000;

#[derive(Default)]
pub(crate) struct Disk {
    archive: PathBuf,
    typical_site_bytes: u64,
    free: u64,
    bytes_before: u64,
    pub(crate) bytes_written: u64,
    sites_written: u64,
}

impl Disk {
    pub(crate) fn new(dir: &DataDir, crawler: &Crawler) -> Self {
        let bytes = |id: &String| match id.as_str() {
            HOME_HTML | HOME_MARKDOWN => HOME_PAGE_BYTES,
            _ => PROBE_BYTES,
        };
        let typical_site_bytes = probe_ids(crawler).iter().map(bytes).sum();
        let archive = dir.archive();
        let bytes_before = warc_bytes(&archive);
        let mut disk =
            Self { archive, typical_site_bytes, free: u64::MAX, bytes_before, ..Self::default() };
        disk.measure(0);
        disk
    }

    pub(crate) fn measure(&mut self, sites_written: u64) {
        self.sites_written = sites_written;
        self.bytes_written = warc_bytes(&self.archive).saturating_sub(self.bytes_before);
        // The directory of a dry run may not exist yet.
        let absolute = std::path::absolute(&self.archive).unwrap_or_default();
        let space = absolute.ancestors().find_map(|path| rustix::fs::statvfs(path).ok());
        // Some network file systems report no size at all.
        if let Some(space) = space.filter(|space| space.f_blocks > 0) {
            self.free = space.f_bavail.saturating_mul(space.f_frsize);
        }
    }

    fn site_bytes(&self) -> u64 {
        (self.bytes_written + 10 * self.typical_site_bytes) / (self.sites_written + 10)
    }

    /// Whether `sites` more would fit at three times the size seen so far, with a margin that is
    /// wide while little has been seen.
    pub(crate) fn has_room_for(&self, sites: usize) -> bool {
        let seen = self.bytes_written / self.sites_written.max(1);
        let margin = FIRST_MARGIN_BYTES * 10 / (self.sites_written + 10);
        self.free >= SPARE_BYTES + (3 * seen + margin) * sites as u64
    }

    /// What `sites` will need, beside what there is.
    pub(crate) fn outlook(&self, sites: usize) -> String {
        let needed = self.site_bytes() * sites as u64;
        let mut outlook = format!("The archive will need about {} of disk", DecimalBytes(needed));
        if self.free < u64::MAX {
            outlook += &format!("; {} is free", DecimalBytes(self.free));
        }
        if needed > self.free {
            outlook += ", so the run may stop early";
        }
        outlook + "."
    }

    pub(crate) fn full(&self) -> String {
        format!(
            "the disk of {} is nearly full ({} free); make room",
            self.archive.display(),
            DecimalBytes(self.free)
        )
    }
}

fn warc_bytes(archive: &Path) -> u64 {
    let files = fs::read_dir(archive).into_iter().flatten().flatten();
    let warcs = files.filter(|file| file.file_name().to_string_lossy().contains(".warc."));
    warcs.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_are_started_until_a_small_disk_has_little_but_its_spare_room() {
        const SITE_BYTES: u64 = 400_000;
        let mut disk = Disk { free: 10_000_000, ..Disk::default() };
        while let Some(sites) = [2, 1].into_iter().find(|&sites| disk.has_room_for(sites)) {
            disk.sites_written += sites as u64;
            disk.bytes_written += sites as u64 * SITE_BYTES;
            disk.free -= sites as u64 * SITE_BYTES;
        }
        assert!((SPARE_BYTES..2 * SPARE_BYTES).contains(&disk.free), "{}", disk.free);
    }
}
