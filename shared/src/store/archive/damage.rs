//! A part of the archive that cannot be used.

use std::fmt;
use std::path::{Path, PathBuf};

use warc_like::Record;

use crate::base::text::printable;

/// Where the archive is damaged, how, and which sites that costs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The file.
    pub file: PathBuf,
    /// Where in it, unless the whole file is meant.
    pub offset: Option<u64>,
    /// What is wrong.
    pub cause: String,
    /// The sites that cannot be read, as far as anything still names them.
    pub sites: Vec<String>,
}

impl Damage {
    pub(super) fn new(file: &Path, offset: Option<u64>, cause: impl ToString) -> Self {
        Self { file: file.to_owned(), offset, cause: cause.to_string(), sites: Vec::new() }
    }

    pub(super) fn in_record(file: &Path, record: &Record<'_>, cause: impl ToString) -> Self {
        Self::new(file, Some(record.offset()), cause)
    }

    pub(super) fn add_site(&mut self, site: &str) {
        if !self.sites.iter().rev().take(4).any(|known| known == site) {
            self.sites.push(site.to_owned());
        }
    }
}

impl From<warc_like::Error> for Damage {
    fn from(error: warc_like::Error) -> Self {
        Self::new(&error.file, Some(error.offset), error.fault)
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.file.to_string_lossy()))?;
        if let Some(offset) = self.offset {
            write!(f, ", offset {offset}")?;
        }
        write!(f, ": {}", printable(&self.cause))?;
        if !self.sites.is_empty() {
            write!(f, "; sites affected: {}", printable(&self.sites.join(", ")))?;
        }
        Ok(())
    }
}

impl std::error::Error for Damage {}
