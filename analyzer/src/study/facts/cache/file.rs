//! The file that holds the packed rows of one part of the records.
//!
//! It is one zstd frame: the [`MAKER`], the part's size and checksum, and each row behind its length.
//! Its time of modification follows from its part's, so that the part is read only if it does not.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use wmrw_shared::base::files;
use wmrw_shared::base::limit::{self, CACHED_FACTS};
use wmrw_shared::store::derived::{facts_name, facts_time, part_number};

/// The rows have no names or tags, and follow from rules that may change. Only the same code reads them.
const MAKER: &str =
    concat!("wmrw-facts ", env!("CARGO_PKG_VERSION"), " ", env!("WMRW_SOURCE_HASH"), "\n");

/// A part as it was at one moment.
pub(super) struct PartState {
    modified: SystemTime,
    bytes: u64,
    checksum: u32,
}

impl PartState {
    pub(super) fn of(part: &Path) -> io::Result<Self> {
        let file = limit::open_stored(part)?;
        let modified = file.metadata()?.modified()?;
        let mut sink = flate2::CrcWriter::new(io::sink());
        let bytes = io::copy(&mut io::BufReader::with_capacity(256 << 10, file), &mut sink)?;
        Ok(Self { modified, bytes, checksum: sink.crc().sum() })
    }
}

/// The rows of one part, as they come.
#[derive(Default)]
pub(super) struct Rows {
    bytes: Vec<u8>,
    is_over_the_limit: bool,
}

impl Rows {
    pub(super) fn push(&mut self, row: &[u8]) {
        // Twice the maker is more than all that stands beside the rows.
        let size = 2 * MAKER.len() + self.bytes.len() + row.len();
        self.is_over_the_limit |= CACHED_FACTS.admit(size as u64).is_err();
        if !self.is_over_the_limit {
            self.bytes.extend((row.len() as u32).to_le_bytes().iter().chain(row));
        }
    }

    /// Stores nothing if there is too much. The part is then read in its place.
    pub(super) fn store(self, part: &Path, then: &PartState) -> io::Result<()> {
        let Some(path) = beside(part).filter(|_| !self.is_over_the_limit) else { return Ok(()) };
        files::replace_private(&path, |file| {
            let mut sink = zstd::Encoder::new(&*file, 1)?;
            sink.include_checksum(true)?;
            let (size, checksum) = (then.bytes.to_le_bytes(), then.checksum.to_le_bytes());
            for piece in [MAKER.as_bytes(), &size, &checksum, &self.bytes] {
                sink.write_all(piece)?;
            }
            sink.finish()?;
            // Where times cannot be set, the checksum does the work.
            let _ = file.set_modified(facts_time(then.modified));
            Ok(())
        })
    }
}

/// The rows of `part`. `None` if they are missing, damaged, or of other records or other code.
pub(super) fn read(part: &Path) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let file = limit::open_stored(&beside(part)?).ok()?;
    let content = CACHED_FACTS.read_all(zstd::Decoder::new(&file).ok()?).ok()?;
    let (bytes, rest) = content.strip_prefix(MAKER.as_bytes())?.split_first_chunk()?;
    let (checksum, rows) = rest.split_first_chunk()?;
    let now = part.metadata().ok()?;
    if now.len() != u64::from_le_bytes(*bytes) {
        return None;
    }
    if facts_time(now.modified().ok()?) != file.metadata().ok()?.modified().ok()? {
        let now = PartState::of(part).ok()?;
        if now.checksum != u32::from_le_bytes(*checksum) {
            return None;
        }
        // It was copied. This spares the next reader the checksum.
        let _ = file.set_modified(facts_time(now.modified));
    }
    let mut at = content.len() - rows.len();
    Some(std::iter::from_fn(move || {
        let (length, rest) = content[at..].split_first_chunk()?;
        let row = rest.get(..u32::from_le_bytes(*length) as usize)?;
        at += length.len() + row.len();
        Some(row.to_vec())
    }))
}

fn beside(part: &Path) -> Option<PathBuf> {
    Some(part.with_file_name(facts_name(part_number(part.file_name()?.to_str()?)?)))
}
