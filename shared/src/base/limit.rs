//! Reading under a limit, so that no file can take all memory. `docs/limits.md` lists those that users meet.

use std::fs::{self, File};
use std::io::{self, BufRead, Read};
use std::path::Path;

/// The most that one kind of input may hold.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    what: &'static str,
    mebibytes: u64,
}

/// A file given to `analyzer robots` or `analyzer allowed`.
pub const ROBOTS_TXT: Limit = Limit::new("a robots.txt", 8);
/// A list of sites, unpacked. Ten million rows of the widest ranking stay below it.
pub const LIST: Limit = Limit::new("a list", 1024);
/// `--covariates`, unpacked.
pub const COVARIATES: Limit = Limit::new("a table of covariates", 256);
/// An opt-out file, unpacked.
pub const OPT_OUTS: Limit = Limit::new("an opt-out file", 32);
/// A draw's sheet, an export's dictionary or a proof's events, as an opt-out reads them.
pub const DERIVED: Limit = Limit::new("a sheet, a dictionary or a proof's events", 64);
/// `--codebook`.
pub const CODEBOOK: Limit = Limit::new("a codebook", 4);
/// `--add-tokens`.
pub const TOKEN_LIST: Limit = Limit::new("a list of tokens", 4);
/// `--ca-file`.
pub const CERTIFICATES: Limit = Limit::new("a file of certificates", 16);
/// `run-manifest.json`, which grows with every session.
pub const MANIFEST: Limit = Limit::new("a run manifest", 128);
/// `sampling-frame.json`.
pub const SAMPLING_FRAME: Limit = Limit::new("a sampling frame", 4);
/// One line of `journal.jsonl`.
pub const JOURNAL_LINE: Limit = Limit::new("a line of the journal", 1);
/// An archive file's index, unpacked.
pub const ARCHIVE_INDEX: Limit = Limit::new("an archive index", 64);
/// `build.json`, which holds a codebook.
pub const BUILD_INFO: Limit = Limit::new("a build.json", 32);
/// One line of a records part, unpacked. Release 1.0.0 saved every body whole, so it is wide.
pub const RECORD: Limit = Limit::new("a site record", 512);
/// What is left of that line without its long bodies.
pub const ABRIDGED_RECORD: Limit = Limit::new("a site record without its bodies", 64);
/// The stored facts of one part of the records, unpacked. A part with more is read in their place.
pub const CACHED_FACTS: Limit = Limit::new("a part's facts", 32);
/// A line of a deposit's facts.
pub const DEPOSITED_SITE: Limit = Limit::new("a site's facts in a deposit", 8);
/// A scan's snapshot.
pub const SNAPSHOT: Limit = Limit::new("a snapshot", 4);
/// A body that the ledger keeps.
pub const ARTIFACT: Limit = Limit::new("an artifact", 4);
/// The reply of a time-stamping authority.
pub const STAMP: Limit = Limit::new("a stamp", STAMP_BYTES as u64 >> 20);
/// The same, on the wire.
pub const STAMP_BYTES: usize = 1 << 20;

impl Limit {
    /// The limit for `what`, which reads like "a codebook".
    pub const fn new(what: &'static str, mebibytes: u64) -> Self {
        Self { what, mebibytes }
    }

    /// Refuses a length that is over the limit.
    pub fn admit(self, bytes: u64) -> io::Result<()> {
        if bytes <= self.bytes() {
            return Ok(());
        }
        let message = format!("it is over {} MiB, the limit for {}", self.mebibytes, self.what);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
    }

    /// All that `source` gives.
    pub fn read_all(self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.admit(source.take(self.bytes() + 1).read_to_end(&mut bytes)? as u64)?;
        Ok(bytes)
    }

    /// Appends the next line to `line`, with its line feed if it has one.
    pub fn read_line(self, source: impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
        self.admit(source.take(self.bytes() + 1).read_until(b'\n', line)? as u64)
    }

    /// A file that the user named, which may be a pipe.
    pub fn read(self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_file(File::open(path)?)
    }

    /// A file that we stored.
    pub fn read_stored(self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_file(open_stored(path)?)
    }

    fn read_file(self, file: File) -> io::Result<Vec<u8>> {
        self.admit(file.metadata()?.len())?;
        self.read_all(file)
    }

    fn bytes(self) -> u64 {
        self.mebibytes << 20
    }
}

/// Opens a file that we stored. A pipe in its place would keep us waiting for ever.
pub fn open_stored(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    File::open(path)
}

/// Whether a file that we stored has this content. No more of it is read than that takes.
pub fn holds(path: &Path, content: &[u8]) -> io::Result<bool> {
    let mut found = Vec::new();
    open_stored(path)?.take(content.len() as u64 + 1).read_to_end(&mut found)?;
    Ok(found == content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_itself_is_allowed_and_an_endless_source_is_not() {
        let limit = Limit::new("a test", 1);
        assert_eq!(limit.read_all(io::repeat(0).take(1 << 20)).unwrap().len(), 1 << 20);
        let line = limit.read_line(io::BufReader::new(io::repeat(0)), &mut Vec::new());
        for error in [limit.read_all(io::repeat(0)).unwrap_err(), line.unwrap_err()] {
            assert_eq!(error.to_string(), "it is over 1 MiB, the limit for a test");
        }
    }
}
