//! The index of one closed file, kept beside it: `NAME.idx` for `NAME.warc.zst`.
//!
//! It is one zstd frame of lines: a header, then a JSON array per visit. The frame's checksum and
//! the size in the header tell when it must not be trusted.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Entry, Location};
use crate::base::files;
use crate::base::limit;
use crate::base::time::Time;
use crate::base::version;
use crate::model::visit::{Status, Stop};

const FORMAT: &str = "wmrw-archive-index/1";

/// The domain comes first, so that a look-up need not parse the other lines.
type Row<Text> = (Text, u64, Status, Option<Stop>, Time, Time, bool, u64, u64);

pub(super) fn path(closed_path: &Path) -> PathBuf {
    closed_path.with_extension("").with_extension("idx")
}

fn header(warc_bytes: u64) -> String {
    format!("{FORMAT} {warc_bytes}\n")
}

/// Saves the entries of a file of `warc_bytes`. Failing to is no error: the WARC file has them.
/// A later release's index is not used, and not replaced.
pub(super) fn store(closed_path: &Path, warc_bytes: u64, entries: &[Entry]) {
    if read(closed_path).is_some_and(|text| version::refuse_newer_json(&text, FORMAT).is_err()) {
        return;
    }
    let _ = encode(warc_bytes, entries).and_then(|it| files::replace(&path(closed_path), &it));
}

fn encode(warc_bytes: u64, entries: &[Entry]) -> io::Result<Vec<u8>> {
    let mut lines = header(warc_bytes).into_bytes();
    for entry in entries {
        let row: Row<&str> = (
            &entry.domain,
            entry.sample_order,
            entry.status,
            entry.stop,
            entry.started_at,
            entry.finished_at,
            entry.purged,
            entry.location.offset,
            entry.location.length,
        );
        serde_json::to_writer(&mut lines, &row)?;
        lines.push(b'\n');
    }
    let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
    encoder.include_checksum(true)?;
    encoder.write_all(&lines)?;
    encoder.finish()
}

/// The saved entries of a file of `warc_bytes`: all, or those of one domain.
pub(super) fn load(
    closed_path: &Path,
    name: &Arc<str>,
    warc_bytes: u64,
    domain: Option<&str>,
) -> Option<Vec<Entry>> {
    let text = read(closed_path)?;
    let lines = str::from_utf8(text.strip_prefix(header(warc_bytes).as_bytes())?).ok()?;
    let opening = match domain {
        Some(domain) => format!("[{},", serde_json::to_string(domain).ok()?),
        None => String::new(),
    };
    let wanted = lines.lines().filter(|line| line.starts_with(&opening));
    wanted.map(|line| parse(line, name)).collect()
}

fn read(closed_path: &Path) -> Option<Vec<u8>> {
    let packed = limit::ARCHIVE_INDEX.read_stored(&path(closed_path)).ok()?;
    limit::ARCHIVE_INDEX.read_all(zstd::Decoder::with_buffer(&packed[..]).ok()?).ok()
}

fn parse(line: &str, file: &Arc<str>) -> Option<Entry> {
    let (domain, sample_order, status, stop, started_at, finished_at, purged, offset, length) =
        serde_json::from_str::<Row<String>>(line).ok()?;
    Some(Entry {
        domain,
        sample_order,
        status,
        stop,
        started_at,
        finished_at,
        purged,
        location: Location { file: file.clone(), offset, length },
    })
}
