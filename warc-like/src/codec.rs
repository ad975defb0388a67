//! The compression of a WARC file, and the making of one frame.

use std::cell::RefCell;
use std::io;
use std::path::Path;

use flate2::{Compress, FlushCompress, Status};
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// The skippable frame in which a `.warc.zst` file may carry a dictionary.
pub(crate) const DICTIONARY_MAGIC: &[u8] = b"\x5d\x2a\x4d\x18";

const ZSTD_LEVEL: i32 = 3;
const QUICK_ZSTD_LEVEL: i32 = 1;
/// A record this short is all header, which the quick level makes as small in less time.
const SHORT_RECORD: usize = 2048;
const GZIP_WINDOW_BITS: u8 = 15;

/// How the records of a WARC file are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// Not at all.
    Plain,
    /// As gzip members.
    Gzip,
    /// As zstd frames.
    Zstd,
}

// One context per thread, not per writer: a context takes a megabyte, and thousands of writers
// may be open at once.
thread_local! {
    static ZSTD: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static GZIP: RefCell<Option<Compress>> = const { RefCell::new(None) };
}

impl Codec {
    /// The codec of a file that opens with `start`. The name decides only if those bytes cannot,
    /// as when they are damaged.
    pub(crate) fn detect(start: &[u8], file: &Path) -> Self {
        if start.starts_with(GZIP_MAGIC) {
            return Self::Gzip;
        }
        if is_zstd_frame(start) {
            return Self::Zstd;
        }
        let name = file.to_string_lossy();
        match name.trim_end_matches(".open").rsplit('.').next() {
            _ if start.starts_with(b"WARC/") => Self::Plain,
            Some("gz") => Self::Gzip,
            Some("zst") => Self::Zstd,
            _ => Self::Plain,
        }
    }

    /// Replaces the content of `frame` with `record`, compressed on its own.
    pub(crate) fn compress(
        self,
        record: &[u8],
        is_quick: bool,
        frame: &mut Vec<u8>,
    ) -> io::Result<()> {
        frame.clear();
        // This leaves room for gzip's worst case too.
        frame.reserve(zstd::compress_bound(record.len()) + 64);
        match self {
            Self::Plain => frame.extend_from_slice(record),
            Self::Gzip => GZIP.with_borrow_mut(|slot| gzip(slot, record, frame))?,
            Self::Zstd => ZSTD.with_borrow_mut(|slot| zstd(slot, record, is_quick, frame))?,
        }
        Ok(())
    }
}

/// Whether `start` opens a zstd frame, ordinary or skippable.
pub(crate) fn is_zstd_frame(start: &[u8]) -> bool {
    start.starts_with(ZSTD_MAGIC) || matches!(start, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn gzip(slot: &mut Option<Compress>, record: &[u8], frame: &mut Vec<u8>) -> io::Result<()> {
    let level = flate2::Compression::default();
    let deflate = slot.get_or_insert_with(|| Compress::new_gzip(level, GZIP_WINDOW_BITS));
    deflate.reset();
    loop {
        let rest = &record[deflate.total_in() as usize..];
        if deflate.compress_vec(rest, frame, FlushCompress::Finish)? == Status::StreamEnd {
            return Ok(());
        }
        frame.reserve(frame.len());
    }
}

fn zstd(
    slot: &mut Option<Compressor<'_>>,
    record: &[u8],
    is_quick: bool,
    frame: &mut Vec<u8>,
) -> io::Result<()> {
    let compressor = match slot {
        Some(compressor) => compressor,
        None => {
            let mut compressor = Compressor::default();
            compressor.set_parameter(CParameter::ChecksumFlag(true))?;
            compressor.set_parameter(CParameter::ContentSizeFlag(true))?;
            slot.insert(compressor)
        }
    };
    let level =
        if is_quick || record.len() <= SHORT_RECORD { QUICK_ZSTD_LEVEL } else { ZSTD_LEVEL };
    compressor.set_parameter(CParameter::CompressionLevel(level))?;
    compressor.compress_to_buffer(record, frame).map(drop)
}
