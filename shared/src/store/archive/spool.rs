//! A visit in flight, written as it goes so that it can go on after a crash.
//!
//! Its file is a line of JSON that names the visit, and then for each step a line of JSON and the
//! step's WARC records, compressed as they will stand in the archive.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::format::Compression;
use super::index::Entry;
use super::records::{Exchange, Records};
use super::site::Responses;
use crate::base::files;
use crate::base::time::Time;
use crate::base::version;
use crate::model::response::Response;
use crate::model::scan;
use crate::model::visit::{Hop, Visit};
use crate::store::data_dir::DataDir;

const FORMAT: &str = "wmrw-spool/1";
const EXTENSION: &str = "hops";
/// Of the copy that takes a spool's place when its visit goes on.
const DRAFT_EXTENSION: &str = "redo";
/// Far more than a step's line or its records take. A larger figure is damage.
const MAX_STEP_BYTES: u64 = 16 << 20;
const USUAL_LINE_BYTES: usize = 1024;
/// The system's numbers for a lack of descriptors, which are the same on every Unix.
const ENFILE: i32 = 23;
const EMFILE: i32 = 24;

/// Which visit a spool belongs to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpoolHead {
    pub domain: String,
    pub started_at: Time,
    /// What its plan was drawn from.
    pub salt: String,
}

#[derive(Serialize, Deserialize)]
struct VersionedHead {
    format: String,
    #[serde(flatten)]
    head: SpoolHead,
}

/// What happened in a visit, as far as it cannot be worked out again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    /// A hop of this probe got the site's answer or failure.
    Done(String, Hop),
    /// A hop of this probe was voided.
    Voided(String, Hop),
    /// The visit had lain so long that robots.txt was read again.
    Stale,
}

#[derive(Serialize, Deserialize)]
struct StepEntry<S> {
    step: S,
    /// The length of the records that follow.
    bytes: u64,
}

/// The records of a visit in progress.
#[derive(Debug)]
pub struct Spool {
    records: Records,
    path: Option<PathBuf>,
    file: Option<File>,
    saved_bytes: u64,
    /// What follows the file's bytes.
    unsaved: Vec<u8>,
    /// Where the records lie in the two together.
    parts: Vec<Range<u64>>,
}

/// A finished visit, ready for [`ArchiveWriter::append`](super::ArchiveWriter::append).
#[derive(Debug)]
pub struct SpooledSite {
    spool: Spool,
    pub(super) entry: Entry,
    pub(super) is_imported: bool,
}

impl Spool {
    /// A spool that has no file.
    pub fn in_memory(compression: Compression) -> Self {
        let (records, unsaved, parts) = (Records::new(compression), Vec::new(), Vec::new());
        Self { records, path: None, file: None, saved_bytes: 0, unsaved, parts }
    }

    /// An empty spool, which gets its file when it is first saved.
    pub fn new(dir: &DataDir, head: &SpoolHead, compression: Compression) -> io::Result<Self> {
        let mut unsaved =
            serde_json::to_vec(&VersionedHead { format: FORMAT.into(), head: head.clone() })?;
        unsaved.push(b'\n');
        let path = Some(Self::path(dir, &head.domain));
        Ok(Self { path, unsaved, ..Self::in_memory(compression) })
    }

    /// Where the spool of a usable `domain` is, if it has one.
    pub fn path(dir: &DataDir, domain: &str) -> PathBuf {
        dir.spool().join(format!("{}.{EXTENSION}", scan::file_stem(domain)))
    }

    /// The visits that have a spool. A file that a crash left without a first line is none.
    pub fn list(dir: &DataDir) -> io::Result<Vec<SpoolHead>> {
        let mut heads = Vec::new();
        for name in files::names(&dir.spool())? {
            let path = dir.spool().join(name);
            if path.extension().is_some_and(|extension| extension == EXTENSION) {
                let head = open(&path).map_err(|error| files::at(&path, error))?.map(|it| it.0);
                heads.extend(head.filter(|head| Self::path(dir, &head.domain) == path));
            }
        }
        Ok(heads)
    }

    /// Whether the spool of `domain` has a hop that will stand when its visit goes on.
    pub fn has_an_answer(dir: &DataDir, domain: &str) -> io::Result<bool> {
        let path = Self::path(dir, domain);
        let search = || {
            let Some((_, mut source)) = open(&path)? else { return Ok(false) };
            while let Some((step, _)) = next_step(&mut source)? {
                if matches!(step, Step::Done(..)) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        search().map_err(|error| files::at(&path, error))
    }

    /// Removes all that is spooled of `domain`.
    pub fn remove(dir: &DataDir, domain: &str) -> io::Result<()> {
        let path = Self::path(dir, domain);
        files::remove(&path.with_extension(DRAFT_EXTENSION))?;
        files::remove(&path)
    }

    /// Takes up the visit to `domain` with its whole steps, each with its response.
    ///
    /// They are copied, which leaves a torn one behind and gives them this run's compression.
    #[expect(clippy::type_complexity)]
    pub fn resume(
        dir: &DataDir,
        domain: &str,
        compression: Compression,
    ) -> io::Result<Option<(Self, SpoolHead, Vec<(Step, Option<Response>)>)>> {
        let path = Self::path(dir, domain);
        let resume = || {
            let Some((head, mut source)) = open(&path)? else { return Ok(None) };
            let draft = path.with_extension(DRAFT_EXTENSION);
            let mut spool =
                Self { path: Some(draft.clone()), ..Self::new(dir, &head, compression)? };
            let (mut steps, mut responses) = (Vec::new(), Responses::default());
            while let Some((step, records)) = next_step(&mut source)? {
                if !spool.records.copy(&records, &mut responses)? {
                    break;
                }
                spool.note(&step)?;
                spool.write_out()?;
                let response = match &step {
                    Step::Done(_, hop) => responses.of(hop).cloned(),
                    Step::Voided(..) | Step::Stale => None,
                };
                steps.push((step, response));
            }
            spool.write_out()?;
            fs::rename(&draft, &path)?;
            Ok(Some((Self { path: Some(path.clone()), ..spool }, head, steps)))
        };
        resume().map_err(|error| files::at(&path, error))
    }

    /// Adds a hop's request and response, and returns the response's `WARC-Record-ID`.
    /// After an error the spool must be given up.
    pub fn add(&mut self, exchange: &Exchange<'_>) -> io::Result<String> {
        self.records.add(exchange)
    }

    /// Adds a step, with the records that were added for it.
    pub fn note(&mut self, step: &Step) -> io::Result<()> {
        let bytes = self.records.pending.len() as u64;
        self.unsaved.reserve(USUAL_LINE_BYTES + self.records.pending.len());
        serde_json::to_writer(&mut self.unsaved, &StepEntry { step, bytes })?;
        self.unsaved.push(b'\n');
        self.take_records();
        Ok(())
    }

    fn take_records(&mut self) {
        let start = self.saved_bytes + self.unsaved.len() as u64;
        self.parts.push(start..start + self.records.pending.len() as u64);
        self.unsaved.extend(std::mem::take(&mut self.records.pending));
    }

    /// Writes the steps so far to the file, where they outlive the process.
    pub fn save(&mut self) -> io::Result<()> {
        match self.write_out() {
            // When descriptors have run out, memory holds the steps until the next try.
            Err(error) if matches!(error.raw_os_error(), Some(ENFILE | EMFILE)) => Ok(()),
            written => {
                written.map_err(|it| files::at(self.path.as_deref().unwrap_or("".as_ref()), it))
            }
        }
    }

    /// Whether a resume would find every step.
    pub fn is_saved(&self) -> bool {
        self.file.is_some() && self.unsaved.is_empty()
    }

    fn write_out(&mut self) -> io::Result<()> {
        let file = match (&mut self.file, &self.path) {
            (Some(file), _) => file,
            (None, Some(path)) => self.file.insert(create(path)?),
            (None, None) => return Ok(()),
        };
        file.write_all(&self.unsaved)?;
        self.saved_bytes += std::mem::take(&mut self.unsaved).len() as u64;
        Ok(())
    }

    /// Ends the visit with its commit mark.
    pub fn commit(mut self, visit: &Visit) -> io::Result<SpooledSite> {
        self.records.add_mark(visit)?;
        self.take_records();
        Ok(SpooledSite {
            spool: self,
            entry: Entry::unplaced(visit),
            is_imported: visit.source.is_some(),
        })
    }
}

impl SpooledSite {
    /// The spool's file, to be removed once the site is durable in the archive.
    pub fn path(&self) -> Option<&Path> {
        self.spool.file.as_ref().and(self.spool.path.as_deref())
    }

    pub(super) fn compression(&self) -> Compression {
        self.spool.records.compression
    }

    /// Writes the visit's records, without the lines between them.
    pub(super) fn write_to(&self, sink: &mut impl Write) -> io::Result<()> {
        let Spool { file, saved_bytes, unsaved, parts, .. } = &self.spool;
        let saved: Box<dyn Read> = match file.as_ref() {
            Some(mut file) => file.rewind().map(|()| Box::new(file.take(*saved_bytes)))?,
            None => Box::new(io::empty()),
        };
        let mut source = BufReader::with_capacity(128 << 10, saved.chain(Cursor::new(unsaved)));
        let (mut position, mut part) = (0, Vec::new());
        for range in parts {
            part.resize((range.end - position) as usize, 0);
            source.read_exact(&mut part)?;
            sink.write_all(&part[(range.start - position) as usize..])?;
            position = range.end;
        }
        Ok(())
    }
}

fn create(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(true).mode(0o600);
    match (options.open(path), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            files::create_private_dir(parent)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// `None` if the file is gone, or has no whole first line.
fn open(path: &Path) -> io::Result<Option<(SpoolHead, BufReader<File>)>> {
    let Some(file) = files::if_found(File::open(path))? else { return Ok(None) };
    let mut source = BufReader::new(file);
    let line = next_line(&mut source)?;
    version::refuse_newer_json(&line, FORMAT)?;
    Ok(serde_json::from_slice::<VersionedHead>(&line).ok().map(|first| (first.head, source)))
}

/// Empty if the line is torn.
fn next_line(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    source.take(MAX_STEP_BYTES).read_until(b'\n', &mut line)?;
    Ok(if line.ends_with(b"\n") { line } else { Vec::new() })
}

fn next_step(source: &mut impl BufRead) -> io::Result<Option<(Step, Vec<u8>)>> {
    let Ok(StepEntry { step, bytes }) = serde_json::from_slice(&next_line(source)?) else {
        return Ok(None);
    };
    let mut records = Vec::new();
    source.take(bytes.min(MAX_STEP_BYTES)).read_to_end(&mut records)?;
    Ok((records.len() as u64 == bytes).then_some((step, records)))
}
