//! Lists of domains as people have them, and `sample.csv`.
//!
//! A list is a published ranking, a spreadsheet's export or a hand-written file, packed or not.
//! Its encoding, delimiter and columns are told from its content.

mod columns;
pub(crate) mod heading;
mod reader;
mod source;
pub(crate) mod table;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use self::reader::Reader;
pub(crate) use self::source::Limit;
use crate::base::text::{head, printable};
use crate::input::site::Site;

/// The sites of a list.
#[derive(Debug)]
pub struct List {
    /// Each name once, normalised, in `sampleOrder`. Unusable names keep their rows.
    pub sites: Vec<Site>,
    /// What the user should know about how the file was read. Each names the file.
    pub warnings: Vec<String>,
}

/// Why a list or an opt-out file cannot be used. It names the file, the line and the cause.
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
pub(crate) fn quoted(text: &str) -> String {
    let short = head(text, 80);
    format!("\"{}{}\"", printable(short), if short.len() < text.len() { "…" } else { "" })
}

/// Reads a list. Of a repeated name the first row is kept, with the best of its ranks.
pub fn read(path: &Path) -> Result<List, ListError> {
    finish(path, Reader::open(path)?)
}

/// Reads a list to sample from. If it has no ranks, each row's position stands in, and the flag is set.
pub fn read_ranking(path: &Path) -> Result<(List, bool), ListError> {
    let mut reader = Reader::open(path)?;
    let by_position = reader.sites.iter().all(|site| site.rank.is_none());
    if by_position {
        reader.sites.iter_mut().zip(1..).for_each(|(site, position)| site.rank = Some(position));
    }
    Ok((finish(path, reader)?, by_position))
}

fn finish(path: &Path, reader: Reader) -> Result<List, ListError> {
    let (sites, warnings) = reader.finish().map_err(|fault| fault.in_file(path))?;
    let warnings = warnings.iter().map(|warning| format!("{}{warning}", path.display())).collect();
    Ok(List { sites, warnings })
}

/// The bytes of `sample.csv`, which [`read`] reads back exactly. It has a fifth column only if a site has a category.
pub fn sample_csv(sites: &[Site]) -> Vec<u8> {
    let columns = if sites.iter().any(|site| site.category.is_some()) { 5 } else { 4 };
    // Declaring the comment mark has cells that hold it quoted.
    let mut csv = csv::WriterBuilder::new().comment(Some(b'#')).from_writer(Vec::new());
    let mut write = |cells: [&str; 5]| {
        csv.write_record(&cells[..columns]).expect("rows of one length, written to memory")
    };
    write(["domain", "rank", "stratum", "sampleOrder", "category"]);
    for site in sites {
        write([
            &site.domain,
            &site.rank.map(|rank| rank.to_string()).unwrap_or_default(),
            site.stratum.as_deref().unwrap_or_default(),
            &site.sample_order.to_string(),
            site.category.as_deref().unwrap_or_default(),
        ]);
    }
    csv.into_inner().expect("writing to memory cannot fail")
}

/// Merges the sites that have one name into the first of them, which gets their best rank.
/// Returns how many were dropped.
pub fn drop_duplicates(sites: &mut Vec<Site>) -> usize {
    // Sorted positions take far less memory than a set of the names would.
    let mut by_name: Vec<usize> = (0..sites.len()).collect();
    by_name.sort_unstable_by_key(|&at| (&sites[at].domain, at));
    let mut repeated = vec![false; sites.len()];
    let mut first = None::<usize>;
    for at in by_name {
        match first {
            Some(kept) if sites[kept].domain == sites[at].domain => {
                sites[kept].rank = sites[kept].rank.into_iter().chain(sites[at].rank).min();
                repeated[at] = true;
            }
            _ => first = Some(at),
        }
    }
    let before = sites.len();
    let mut repeated = repeated.into_iter();
    sites.retain(|_| repeated.next() == Some(false));
    before - sites.len()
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
