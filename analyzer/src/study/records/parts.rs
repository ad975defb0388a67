//! The parts of a records directory, read as lines.

use std::collections::{BTreeMap, btree_map};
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
use super::place::current;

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
#[derive(Clone, Debug)]
pub(crate) struct Line {
    /// The part.
    pub part: Arc<Path>,
    /// The line's number in it, from 1.
    pub number: u64,
    /// The JSON, without the line's end.
    pub bytes: Vec<u8>,
}

impl Line {
    /// The file and the line, for a message.
    pub(crate) fn place(&self) -> String {
        format!("{}, line {}", self.part.display(), self.number)
    }

    /// The record on the line, or the members of it that `R` has.
    pub(crate) fn parse<R: DeserializeOwned>(&self) -> Result<R> {
        serde_json::from_slice(&self.bytes).with_context(|| {
            format!("{} is no site record of this release; build the records again", self.place())
        })
    }
}

/// The lines of all parts, in order. Nothing follows an error.
pub(crate) struct Lines {
    parts: btree_map::IntoValues<u64, PathBuf>,
    current: Option<Part>,
    bodies: Bodies,
}

/// What becomes of the long bodies in a very long line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bodies {
    Whole,
    Abridged,
}

struct Part {
    path: Arc<Path>,
    reader: Box<dyn BufRead + Send>,
    lines: u64,
}

/// The records in `directory` as text, from plain and gzipped parts alike.
///
/// Lines end at a line feed only, since a site's text may hold U+2028 and its like.
pub(crate) fn read_lines(directory: &Path, bodies: Bodies) -> Result<Lines> {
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
    Ok(Lines { parts: parts.into_values(), current: None, bodies })
}

/// Fails if a later release wrote the records in `directory`, going by the first of them.
pub(super) fn refuse_newer(directory: &Path) -> Result<()> {
    match read_lines(directory, Bodies::Abridged).and_then(|mut lines| lines.next_line()) {
        Err(error) if error.downcast_ref().is_some_and(version::is_refusal) => Err(error),
        _ => Ok(()),
    }
}

impl Iterator for Lines {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = self.next_line();
        if line.is_err() {
            (self.parts, self.current) = Default::default();
        }
        line.transpose()
    }
}

impl Lines {
    fn next_line(&mut self) -> Result<Option<Line>> {
        loop {
            if let Some(part) = &mut self.current
                && let Some(line) = part.next_line(self.bodies)?
            {
                return Ok(Some(line));
            }
            match self.parts.next() {
                Some(path) => self.current = Some(Part::open(path)?),
                None => return Ok(None),
            }
        }
    }
}

impl Part {
    fn open(path: PathBuf) -> Result<Self> {
        let file =
            limit::open_stored(&path).with_context(|| format!("cannot open {}", path.display()))?;
        let reader: Box<dyn BufRead + Send> = match path.extension() {
            Some(extension) if extension == "gz" => {
                Box::new(BufReader::with_capacity(BUFFER, MultiGzDecoder::new(file)))
            }
            _ => Box::new(BufReader::with_capacity(BUFFER, file)),
        };
        Ok(Self { path: path.into(), reader, lines: 0 })
    }

    fn next_line(&mut self, bodies: Bodies) -> Result<Option<Line>> {
        for _ in 0..=MOST_BLANK_LINES {
            self.lines += 1;
            let mut line = Line { part: self.path.clone(), number: self.lines, bytes: Vec::new() };
            let read = self.read_line(&mut line.bytes, bodies);
            let unreadable = || format!("{} cannot be read; build the records again", line.place());
            if read.with_context(unreadable)? == 0 {
                return Ok(None);
            }
            // An editor may have added a byte-order mark, carriage returns or blank lines.
            if line.number == 1 && line.bytes.starts_with("\u{feff}".as_bytes()) {
                line.bytes.drain(..3);
            }
            line.bytes.truncate(line.bytes.trim_ascii_end().len());
            if !line.bytes.starts_with(OPENING) {
                version::refuse_newer_json(&line.bytes, SCHEMA).with_context(|| line.place())?;
            }
            if !line.bytes.is_empty() {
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
