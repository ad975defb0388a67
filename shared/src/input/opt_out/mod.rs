//! The sites that asked to be left alone.
//!
//! An opt-out file is read like a list, but nothing in it is passed over on a guess: a request
//! that we miss is a visit to someone who said no.

mod rows;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

pub use self::rows::entry;
use crate::base::files;
use crate::input::list;
use crate::input::list::table::Table;
use crate::input::list::{Fault, Limit, ListError};

/// Normalised names, each of which covers its subdomains.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OptOuts {
    names: BTreeSet<String>,
}

impl OptOuts {
    /// Reads an opt-out file. A missing file is empty; a line that cannot be understood is an error.
    pub fn read(path: &Path) -> Result<Self, ListError> {
        let read = || {
            if path.try_exists()? {
                rows::names(Table::open(path, Limit::OPT_OUTS)?).map(|names| Self { names })
            } else {
                Ok(Self::default())
            }
        };
        read().map_err(|fault| fault.in_file(path))
    }

    /// Whether a lower-case host, or a domain above it, has opted out.
    pub fn covers(&self, host: &str) -> bool {
        let mut name = host.trim_end_matches('.');
        while let Some((_, parent)) = name.split_once('.') {
            if self.names.contains(name) {
                return true;
            }
            name = parent;
        }
        false
    }

    /// Whether the host of `url` has opted out.
    pub fn covers_url(&self, url: &str) -> bool {
        url::Url::parse(url).is_ok_and(|url| url.host_str().is_some_and(|host| self.covers(host)))
    }

    /// The names, in alphabetical order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Whether nobody has opted out.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Adds the names of another file.
    pub fn merge(&mut self, other: Self) {
        self.names.extend(other.names);
    }
}

/// Adds names that are normalised already.
impl Extend<String> for OptOuts {
    fn extend<I: IntoIterator<Item = String>>(&mut self, names: I) {
        self.names.extend(names);
    }
}

/// Adds the names that the file lacks, one on each line, and keeps what it has.
pub fn append(path: &Path, opt_outs: &OptOuts) -> Result<(), ListError> {
    let present = OptOuts::read(path)?;
    let missing: String =
        opt_outs.names.difference(&present.names).flat_map(|name| [name, "\n"]).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let unwritable =
        |error: io::Error| Fault::whole(format!("cannot be written: {error}")).in_file(path);
    let mut file = OpenOptions::new().create(true).append(true).open(path).map_err(unwritable)?;
    let saved = fs::read(path).map_err(unwritable)?;
    if std::str::from_utf8(&saved).is_ok() && !saved.contains(&0) {
        let line_end = if saved.last().is_none_or(|&last| last == b'\n') { "" } else { "\n" };
        file.write_all([line_end, &missing].concat().as_bytes())
            .and_then(|()| file.sync_all())
            .map_err(unwritable)
    } else {
        // Plain lines cannot follow UTF-16 or a packed file, so it becomes UTF-8 first.
        let text = list::plain_text(path, Limit::OPT_OUTS).map_err(|fault| fault.in_file(path))?;
        files::replace(path, (text + &missing).as_bytes()).map_err(unwritable)
    }
}
