//! One thread's unit of work: a few sites, from the archive to bytes that are ready to write.

use std::io::{self, Write};

use flate2::write::GzEncoder;
use wmrw_shared::archive::{ArchivedSite, Damage, Entry, Index};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::opt_out::OptOuts;
use wmrw_shared::visit::Status;

use crate::defect::contain;
use crate::reading::read_site;
use crate::record::SiteRecord;
use crate::records::part_name;

const SITES_PER_PART: usize = 1000;
/// Fixed, because each batch is a gzip member and the bytes must not depend on the threads.
const SITES_PER_BATCH: usize = 10;
const AMPLE_RECORD_BYTES: usize = 128 << 10;
/// Records can be built again, so their time counts for more than their size.
const GZIP_LEVEL: flate2::Compression = flate2::Compression::fast();

/// Neighbouring sites of one part.
pub(super) struct Batch<'a> {
    entries: &'a [Entry],
    part: usize,
    gzipped: bool,
}

/// What became of a batch.
#[derive(Default)]
pub(super) struct Output {
    /// The name of the part that `bytes` are to be appended to.
    pub(super) part: String,
    pub(super) bytes: Vec<u8>,
    pub(super) statuses: Vec<Status>,
    pub(super) damage: Vec<Damage>,
    pub(super) defects: Vec<String>,
}

/// Makes records.
pub(super) struct Builder<'a> {
    pub(super) index: &'a Index,
    pub(super) opt_outs: &'a OptOuts,
    pub(super) codebook: &'a Codebook,
}

impl<'a> Batch<'a> {
    /// Full parts are gzipped, and the rest stays plain.
    pub(super) fn all(entries: &'a [Entry]) -> impl Iterator<Item = Self> {
        entries.chunks(SITES_PER_PART).zip(1..).flat_map(|(entries, part)| {
            let gzipped = entries.len() == SITES_PER_PART;
            entries.chunks(SITES_PER_BATCH).map(move |entries| Self { entries, part, gzipped })
        })
    }
}

impl Builder<'_> {
    pub(super) fn build(&self, batch: Batch<'_>) -> io::Result<Output> {
        let mut output = Output { part: part_name(batch.part, batch.gzipped), ..Output::default() };
        output.bytes.reserve(batch.entries.len() * AMPLE_RECORD_BYTES);
        for entry in batch.entries {
            match self.index.read(entry) {
                Ok(site) => self.add(&site, &mut output)?,
                Err(damage) => output.damage.push(damage),
            }
        }
        if batch.gzipped {
            let mut encoder = GzEncoder::new(Vec::new(), GZIP_LEVEL);
            encoder.write_all(&output.bytes)?;
            output.bytes = encoder.finish()?;
        }
        Ok(output)
    }

    fn add(&self, archived: &ArchivedSite, output: &mut Output) -> io::Result<()> {
        let site = &archived.visit.site;
        let record = if self.opt_outs.covers(&site.domain) {
            SiteRecord::excluded(site)
        } else {
            contain(&site.domain, || read_site(archived, self.codebook)).unwrap_or_else(|defect| {
                output.defects.push(site.domain.clone());
                SiteRecord::failed(site, format!("the analyzer failed: {}", defect.message))
            })
        };
        serde_json::to_writer(&mut output.bytes, &record)?;
        output.bytes.push(b'\n');
        output.statuses.push(record.status);
        Ok(())
    }
}
