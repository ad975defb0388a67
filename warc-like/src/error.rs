//! What can go wrong in reading, and where.

use std::io;
use std::path::PathBuf;

/// A place in a WARC file that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}, offset {offset}: {fault}", file.display())]
#[non_exhaustive]
pub struct Error {
    /// The file.
    pub file: PathBuf,
    /// Where the record starts, or in a compressed file its frame.
    pub offset: u64,
    /// What is wrong there.
    pub fault: Fault,
}

/// Why a record could not be read, or does not hold up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The system could not read the file. Nothing follows this fault.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The file ends before the record does.
    #[error("the file ends inside a record")]
    Cut,
    /// A gzip member or zstd frame does not decode, or fails its checksum.
    #[error("the compressed data is damaged ({0})")]
    Compression(String),
    /// The bytes are not laid out as a WARC record.
    #[error("{0}")]
    Malformed(&'static str),
    /// The digest in the named field is not that of the content.
    #[error("the record does not match its {0}")]
    Digest(&'static str),
}
