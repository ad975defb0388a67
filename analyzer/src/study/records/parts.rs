//! The parts of a records directory, read as lines.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;
use wmrw_shared::base::limit;
use wmrw_shared::base::version;
use wmrw_shared::store::derived::part_number;

use super::abridged::abridge;
use super::info;
use super::set_aside::current;
use crate::study::record::SiteRecord;

/// A line is read in pieces of this size, and abridged if it has more than one.
const PIECE: u64 = 8 << 20;
/// More of them in a row are no editor's doing.
const MOST_BLANK_LINES: usize = 1000;
const BUFFER: usize = 256 << 10;
const SCHEMA: &str = "wmrw-site-record/1";
/// How a build starts each line. Such a line need not be searched for its format.
const OPENING: &[u8] = br#"{"schema":"wmrw-site-record/1","#;

/// The file name of a part. Parts are numbered from 1.
pub(crate) fn part_name(number: usize, gzipped: bool) -> String {
    format!("part-{number:06}.jsonl{}", if gzipped { ".gz" } else { "" })
}

/// One record's JSON, and where it stands.
pub(crate) struct StoredRecord {
    /// The part.
    part: Arc<Path>,
    /// The line's number in it, from 1.
    number: u64,
    /// The JSON, without the line's end.
    pub json: Vec<u8>,
}

impl StoredRecord {
    /// The file and the line, for a message.
    pub(crate) fn location(&self) -> String {
        format!("{}, line {}", self.part.display(), self.number)
    }

    /// What it and its record weigh in a batch.
    pub(crate) fn weight(&self) -> usize {
        self.json.len() + size_of::<SiteRecord>()
    }

    /// The record on the line, or the members of it that `R` has.
    pub(crate) fn parse<R: DeserializeOwned>(&self) -> Result<R> {
        serde_json::from_slice(&self.json).with_context(|| {
            format!(
                "{} is no site record of this release; build the records again",
                self.location()
            )
        })
    }
}

/// What becomes of the long bodies in a very long line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bodies {
    Whole,
    Abridged,
}

struct Part {
    path: Arc<Path>,
    reader: BufReader<Box<dyn Read + Send>>,
    lines: u64,
}

/// The records in `directory` as text. Nothing follows an error.
pub(crate) fn read_stored(
    directory: &Path,
    bodies: Bodies,
) -> Result<impl Iterator<Item = Result<StoredRecord>> + use<>> {
    let records = list_parts(directory)?.into_iter().flat_map(move |it| read_part(it, bodies));
    Ok(records
        .scan(false, |has_failed, record| {
            (!std::mem::replace(has_failed, record.is_err())).then_some(record)
        })
        .fuse())
}

/// The parts in `directory`, in their order.
pub(crate) fn list_parts(directory: &Path) -> Result<Vec<PathBuf>> {
    let no_records =
        || format!("no records in {}; make them with `analyzer build`", directory.display());
    info::refuse_newer(directory)?;
    let directory = current(directory);
    let mut parts = BTreeMap::new();
    for entry in fs::read_dir(&directory).with_context(no_records)? {
        let path = entry.with_context(no_records)?.path();
        if let Some(number) = path.file_name().and_then(|name| part_number(name.to_str()?)) {
            // A part that was unpacked beside its original counts once.
            let known = parts.entry(number).or_insert_with(|| path.clone());
            *known = path.max(known.clone());
        }
    }
    ensure!(!parts.is_empty() || info::is_ours(&directory), no_records());
    Ok(parts.into_values().collect())
}

/// The records of one part, plain or gzipped. Nothing follows an error.
///
/// Lines end at a line feed only, since a site's text may hold U+2028 and its like.
pub(crate) fn read_part(
    path: PathBuf,
    bodies: Bodies,
) -> impl Iterator<Item = Result<StoredRecord>> {
    let mut rest = Some(Part::open(path));
    std::iter::from_fn(move || {
        let read = rest.take()?.and_then(|mut part| Ok(part.next_record(bodies)?.zip(Some(part))));
        Some(read.transpose()?.map(|(record, part)| {
            rest = Some(Ok(part));
            record
        }))
    })
}

/// Fails if a later release wrote the records in `directory`, going by the first of them.
pub(crate) fn refuse_newer(directory: &Path) -> Result<()> {
    match read_stored(directory, Bodies::Abridged).and_then(|mut all| all.next().transpose()) {
        Err(error) if error.downcast_ref().is_some_and(version::is_refusal) => Err(error),
        _ => Ok(()),
    }
}

impl Part {
    fn open(path: PathBuf) -> Result<Self> {
        let file =
            limit::open_stored(&path).with_context(|| format!("cannot open {}", path.display()))?;
        let is_gzipped = path.extension().is_some_and(|extension| extension == "gz");
        let plain: Box<dyn Read + Send> =
            if is_gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        Ok(Self { path: path.into(), reader: BufReader::with_capacity(BUFFER, plain), lines: 0 })
    }

    fn next_record(&mut self, bodies: Bodies) -> Result<Option<StoredRecord>> {
        for _ in 0..=MOST_BLANK_LINES {
            self.lines += 1;
            let mut line =
                StoredRecord { part: self.path.clone(), number: self.lines, json: Vec::new() };
            let read = self.read_line(&mut line.json, bodies);
            let unreadable =
                || format!("{} cannot be read; build the records again", line.location());
            if read.with_context(unreadable)? == 0 {
                return Ok(None);
            }
            // An editor may have added a byte-order mark, carriage returns or blank lines.
            if line.number == 1 && line.json.starts_with("\u{feff}".as_bytes()) {
                line.json.drain(..3);
            }
            line.json.truncate(line.json.trim_ascii_end().len());
            if !line.json.starts_with(OPENING) {
                version::refuse_newer_json(&line.json, SCHEMA).with_context(|| line.location())?;
            }
            if !line.json.is_empty() {
                return Ok(Some(line));
            }
        }
        bail!(
            "{} has over {MOST_BLANK_LINES} blank lines in a row; build the records again",
            self.path.display()
        )
    }

    /// Returns the length that the line has in the part.
    fn read_line(&mut self, line: &mut Vec<u8>, bodies: Bodies) -> io::Result<u64> {
        let mut length = 0;
        loop {
            let read = self.reader.by_ref().take(PIECE).read_until(b'\n', line)? as u64;
            length += read;
            limit::RECORD.admit(length)?;
            if bodies == Bodies::Abridged && length >= PIECE {
                abridge(line);
                limit::ABRIDGED_RECORD.admit(line.len() as u64)?;
            }
            if read < PIECE || line.ends_with(b"\n") {
                return Ok(length);
            }
        }
    }
}
