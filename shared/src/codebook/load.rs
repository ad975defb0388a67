//! Reads a codebook from a file, however an editor saved it.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::{Codebook, Mistake, check};
use crate::base::files;
use crate::base::limit;
use crate::base::text::{counted, printable, saved_encoding};
use crate::base::version;

/// Why a codebook file cannot be used.
#[derive(Debug)]
pub enum CodebookError {
    /// The file cannot be read.
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A later release wrote the file.
    Newer(io::Error),
    /// The file has mistakes.
    Mistakes {
        /// The file.
        path: PathBuf,
        /// All that were found.
        mistakes: Vec<Mistake>,
    },
}

impl fmt::Display for CodebookError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable { path, cause } => write!(
                out,
                "cannot read the codebook {}: {cause}. `analyzer codebook` prints one to start from",
                path.display()
            ),
            Self::Newer(refusal) => refusal.fmt(out),
            Self::Mistakes { path, mistakes } => {
                let count = counted(mistakes.len() as u64, "mistake");
                write!(out, "the codebook {} has {count}:", path.display())?;
                for mistake in mistakes {
                    write!(out, "\n  {}", printable(&mistake.to_string()))?;
                }
                Ok(())
            }
        }
    }
}

impl std::error::Error for CodebookError {}

impl Codebook {
    /// The format that this release writes.
    pub const SCHEMA: &str = "wmrw-codebook/1";

    /// The checked codebook in this file, or the built-in one.
    pub fn load(path: Option<&Path>) -> Result<Self, CodebookError> {
        let Some(path) = path else {
            return Ok(Self::built_in());
        };
        let bytes = limit::CODEBOOK
            .read(path)
            .map_err(|cause| CodebookError::Unreadable { path: path.into(), cause })?;
        version::refuse_newer_json(
            saved_encoding(&bytes).decode(&bytes).0.as_bytes(),
            Self::SCHEMA,
        )
        .map_err(|refusal| CodebookError::Newer(files::at(path, refusal)))?;
        Self::parse(&bytes)
            .map_err(|mistakes| CodebookError::Mistakes { path: path.into(), mistakes })
    }

    /// The checked codebook in these bytes, or every mistake in them.
    pub fn parse(bytes: &[u8]) -> Result<Self, Vec<Mistake>> {
        check::parse(saved_encoding(bytes).decode(bytes).0.trim_end_matches(['\0', '\x1a']))
    }
}
