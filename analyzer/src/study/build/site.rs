//! One thread's unit of work: a site, from the archive to bytes that are ready to write.

use std::io::Write;

use anyhow::Result;
use flate2::write::GzEncoder;
use wmrw_shared::base::memory::{Claim, claim};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Damage, Entry, Index};

use crate::defect::contain;
use crate::study::facts::cache::Row;
use crate::study::reading::read_site;
use crate::study::record::SiteRecord;
use crate::study::records::part_name;

const SITES_PER_PART: usize = 1000;
const AMPLE_RECORD_BYTES: usize = 128 << 10;
/// Records can be built again, so their time counts for more than their size.
const GZIP_LEVEL: flate2::Compression = flate2::Compression::fast();

/// A site's record.
pub(super) struct Output {
    /// The name of the part that `bytes` are to be appended to.
    pub(super) part: String,
    /// A line, or a gzip member with one.
    pub(super) bytes: Vec<u8>,
    /// Its packed [`Row`].
    pub(super) facts: Vec<u8>,
    pub(super) status: Status,
    /// The site, if the analyzer panicked on it.
    pub(super) defect: Option<String>,
    _claim: Claim,
}

/// Each site with the number of its part, and whether that is gzipped: full parts are, and the
/// rest stays plain.
pub(super) fn in_parts(entries: &[Entry]) -> impl Iterator<Item = (&Entry, usize, bool)> {
    entries.chunks(SITES_PER_PART).zip(1..).flat_map(|(entries, part)| {
        entries.iter().map(move |entry| (entry, part, entries.len() == SITES_PER_PART))
    })
}

pub(super) fn build(
    (entry, part, gzipped): (&Entry, usize, bool),
    index: &Index,
    opt_outs: &OptOuts,
    codebook: &Codebook,
) -> Result<Result<Output, Damage>> {
    let archived = match index.read(entry) {
        Ok(archived) => archived,
        Err(damage) => return Ok(Err(damage)),
    };
    let (site, mut defect) = (&archived.visit.site, None);
    let with_facts = |record: SiteRecord| (Row::of(&record).packed(), record);
    let (facts, record) = if opt_outs.covers(&site.domain) {
        with_facts(SiteRecord::excluded(site))
    } else {
        contain(&site.domain, || with_facts(read_site(&archived, codebook))).unwrap_or_else(
            |panic| {
                defect = Some(site.domain.clone());
                with_facts(SiteRecord::failed(
                    site,
                    format!("the analyzer failed: {}", panic.message),
                ))
            },
        )
    };
    let mut bytes = Vec::with_capacity(AMPLE_RECORD_BYTES);
    serde_json::to_writer(&mut bytes, &record)?;
    bytes.push(b'\n');
    if gzipped {
        let mut encoder = GzEncoder::new(Vec::new(), GZIP_LEVEL);
        encoder.write_all(&bytes)?;
        bytes = encoder.finish()?;
    }
    let (part, status, facts) = (part_name(part, gzipped), record.status, facts?);
    // The claim may have to wait.
    drop((record, archived));
    Ok(Ok(Output {
        part,
        status,
        defect,
        _claim: claim(bytes.capacity() + facts.capacity()),
        bytes,
        facts,
    }))
}
