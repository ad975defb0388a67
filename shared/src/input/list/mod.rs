//! Lists of domains as people have them, and `sample.csv`.
//!
//! A list is a published ranking, a spreadsheet's export or a hand-written file, packed or not.
//! Its encoding, delimiter and columns are told from its content.

pub(crate) mod heading;
pub(crate) mod layout;
pub(crate) mod others;
#[cfg(test)]
mod others_tests;
mod reader;
mod source;
mod splitter;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod write;

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use self::others::Titles;
use self::reader::{Purpose, Reader};
pub(crate) use self::source::Limit;
pub use self::write::sample_sha256;
use crate::base::text::{head, printable};
use crate::input::site::Site;
use crate::input::sites::Sites;

/// The sites of a list.
#[derive(Debug)]
pub struct List<S = Vec<Site>> {
    /// Each name once, normalised, in `sampleOrder`. Unusable names keep their rows.
    pub sites: S,
    /// What the user should know about how the file was read. Each names the file.
    pub warnings: Vec<String>,
}

/// A list to sample from.
#[derive(Debug)]
pub struct Ranking {
    /// Its sites.
    pub list: List<Sites>,
    /// It has no ranks, so each row's position stands in.
    pub by_position: bool,
    /// The file's title and ours, for each column that could not keep its own.
    pub renamed: Vec<(String, String)>,
}

/// Why a list, a table of covariates or an opt-out file cannot be used. It names the file, the line and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}{fault}", path.display())]
pub struct ListError {
    path: PathBuf,
    fault: Fault,
}

/// A [`ListError`] that does not know its file yet.
#[derive(Debug)]
pub(crate) struct Fault {
    line: Option<u64>,
    cause: String,
}

impl Fault {
    pub(crate) fn at(line: u64, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    pub(crate) fn whole(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    pub(crate) fn in_file(self, path: &Path) -> ListError {
        ListError { path: path.to_owned(), fault: self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::whole(format!("cannot be read: {error}"))
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, ", line {line}: {}", self.cause),
            None => write!(f, ": {}", self.cause),
        }
    }
}

/// A cell's text for a message: short, and safe on a terminal.
pub fn quoted(text: &str) -> String {
    let short = head(text, 80);
    format!("\"{}{}\"", printable(short), if short.len() < text.len() { "…" } else { "" })
}

/// Reads a list as [`Sites::read`] does, with each row as a value of its own.
pub fn read(path: &Path) -> Result<List, ListError> {
    let List { sites, warnings } = Sites::read(path)?;
    Ok(List { sites: sites.to_vec(), warnings })
}

impl Sites {
    /// Reads a list. Of a repeated name the first row is kept, with the best rank.
    pub fn read(path: &Path) -> Result<List<Self>, ListError> {
        Ok(finish(path, Reader::open(path, Purpose::Visit)?)?.0)
    }

    /// Reads a list without its other columns.
    pub fn read_bare(path: &Path) -> Result<Self, ListError> {
        let mut sites = finish(path, Reader::open(path, Purpose::Identify)?)?.0.sites;
        sites.forget_columns();
        Ok(sites)
    }
}

/// Reads a list to sample from. Its own `stratum` and `sampleOrder` are among its other columns.
pub fn read_ranking(path: &Path) -> Result<Ranking, ListError> {
    let mut reader = Reader::open(path, Purpose::Draw)?;
    let by_position = reader.sites.iter().all(|site| site.rank.is_none());
    if by_position {
        reader.sites.rank_by_position();
    }
    let (list, Titles { renamed, .. }) = finish(path, reader)?;
    Ok(Ranking { list, by_position, renamed })
}

fn finish(path: &Path, reader: Reader) -> Result<(List<Sites>, Titles), ListError> {
    let (sites, warnings, titles) = reader.finish().map_err(|fault| fault.in_file(path))?;
    let warnings = warnings.iter().map(|warning| format!("{}{warning}", path.display())).collect();
    Ok((List { sites, warnings }, titles))
}

/// A file's lines as UTF-8, however it was saved.
pub(crate) fn plain_text(path: &Path, limit: Limit) -> Result<String, Fault> {
    let mut lines = source::RawRows::open(path, limit)?;
    let mut text = String::new();
    while let Some(line) = lines.next()? {
        text = text + &line.text + "\n";
    }
    Ok(text)
}
