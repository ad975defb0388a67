//! The journal: a line for each site, durable before the site is contacted.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wmrw_shared::base::files;
use wmrw_shared::base::limit;
use wmrw_shared::base::time::Time;
use wmrw_shared::base::version;

/// A line without `schema` is of the first format.
const FORMAT: &str = "wmrw-journal/2";

const OPENING: &[u8] = br#"{"t":""#;

#[derive(Serialize, Deserialize)]
pub(crate) struct JournalEntry {
    pub(crate) t: Time,
    pub(crate) event: Event,
    pub(crate) domain: String,
    /// Why a start was withdrawn, if not because the run stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) withheld: Option<Withheld>,
    schema: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Event {
    Start,
    /// The site is still to do, so its last start does not count.
    Withdraw,
}

/// What on our side keeps us from a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Withheld {
    Filtered,
    Intercepted,
    Unsteady,
    NoIpv4,
    NoIpv6,
}

impl JournalEntry {
    pub(super) fn new(event: Event, domain: &str, withheld: Option<Withheld>) -> Self {
        let (domain, schema) = (domain.to_owned(), Some(FORMAT.to_owned()));
        Self { t: Time::now(), event, domain, withheld, schema }
    }

    /// Whether its writer kept a spool, so that a visit without one has sent at most one request.
    pub(crate) fn promises_a_spool(&self) -> bool {
        self.schema.is_some()
    }
}

/// Gives each whole line, and returns their length. A torn last line was never acted on.
pub(crate) fn read(path: &Path, mut each: impl FnMut(JournalEntry)) -> io::Result<u64> {
    let mut reader = match limit::open_stored(path) {
        Ok(file) => BufReader::new(file),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(0),
        Err(error) => return Err(files::at(path, error)),
    };
    let (mut text, mut length) = (Vec::new(), 0);
    for number in 1.. {
        text.clear();
        limit::JOURNAL_LINE
            .read_line(&mut reader, &mut text)
            .map_err(|error| files::at(path, error))?;
        let line = serde_json::from_slice::<JournalEntry>(&text);
        match &line {
            Ok(line) => version::refuse_newer(line.schema.as_deref().unwrap_or(FORMAT), FORMAT),
            Err(_) => version::refuse_newer_json(&text, FORMAT),
        }
        .map_err(|error| files::at(path, error))?;
        if !text.ends_with(b"\n") {
            // It will be cut off, so a file of that one line must be ours. A crash may leave zeros.
            let is_ours = text.iter().zip(OPENING).all(|(byte, due)| byte == due || *byte == 0);
            if number == 1 && !is_ours {
                return Err(files::not_ours(path));
            }
            break;
        }
        length += text.len() as u64;
        if text.trim_ascii().is_empty() {
            continue;
        }
        each(line.map_err(|_| {
            let message = format!(
                "line {number} is damaged; mend or delete it (its site may then be contacted again)"
            );
            files::at(path, io::Error::new(io::ErrorKind::InvalidData, message))
        })?);
    }
    Ok(length)
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    pending: Vec<u8>,
}

impl Journal {
    /// Opens the journal for appending after its first `length` bytes, which are whole lines.
    pub(super) fn open(path: PathBuf, length: u64) -> io::Result<Self> {
        let open = || {
            let file = OpenOptions::new().create(true).append(true).open(&path)?;
            file.set_len(length)?;
            files::sync_parent(&path)?;
            Ok(file)
        };
        let file = open().map_err(|error| files::at(&path, error))?;
        Ok(Self { path, file, pending: Vec::new() })
    }

    pub(super) fn add(&mut self, line: &JournalEntry) -> io::Result<()> {
        serde_json::to_writer(&mut self.pending, line)?;
        self.pending.push(b'\n');
        Ok(())
    }

    /// Makes the added lines durable, with one sync for all of them.
    pub(super) fn commit(&mut self) -> io::Result<()> {
        let lines = std::mem::take(&mut self.pending);
        if lines.is_empty() {
            return Ok(());
        }
        let length = self.file.metadata()?.len();
        self.file.write_all(&lines).and_then(|()| self.file.sync_data()).map_err(|error| {
            // These sites will not be contacted, so they must not count as started.
            let _ = self.file.set_len(length);
            files::at(&self.path, error)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(domain: &str) -> JournalEntry {
        JournalEntry::new(Event::Start, domain, None)
    }

    #[test]
    fn a_journal_cut_at_any_byte_keeps_its_whole_lines_and_takes_more() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("journal.jsonl");
        let names = ["a.test", "b.test"];
        let whole = names.map(|name| serde_json::to_string(&start(name)).unwrap() + "\n").concat();
        for cut in 0..=whole.len() {
            std::fs::write(&path, &whole[..cut]).unwrap();
            let mut journal = Journal::open(path.clone(), read(&path, drop).unwrap()).unwrap();
            journal.add(&start("c.test")).unwrap();
            journal.commit().unwrap();
            let mut domains = Vec::new();
            read(&path, |line| domains.push(line.domain)).unwrap();
            let kept = &names[..whole[..cut].matches('\n').count()];
            assert_eq!(domains, [kept, &["c.test"]].concat());
        }
    }
}
