//! Whether some bytes are a whole Tranco list. A part of one would give every site a wrong weight.

use std::io::Write;
use std::path::Path;

use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::input::frame::TRANCO_SITE;
use wmrw_shared::input::sites::Sites;

/// The rows of a standard list.
pub(super) const FULL: u64 = 1_000_000;

/// It never quotes the bytes: an error page may repeat the address, and the key in it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error("it does not open with a row like `1,example.com`")]
    NoRanking,
    #[error("it breaks off in row {}", thousands(*.0))]
    BrokenRow(u64),
    #[error("it ends after {} of {}", counted(*.rows, "row"), thousands(*.expected))]
    Short { rows: u64, expected: u64 },
    #[error("{0}")]
    Unreadable(String),
}

/// The rows that `url` asks for: the number that ends its path, or a standard list's.
pub(super) fn asked_by(url: &str) -> u64 {
    let path = url.split('?').next().unwrap_or_default();
    let number = path.rsplit('/').next().and_then(|last| last.parse().ok());
    number.unwrap_or(FULL).min(FULL)
}

/// The rows that a list from `url` must have. Tranco's server has stored cut lists and served them
/// as whole files, so only the count tells. A mirror may keep a shorter list on purpose.
pub(super) fn promised_by(url: &str) -> u64 {
    if url.starts_with(&format!("{TRANCO_SITE}/")) { asked_by(url) } else { 1 }
}

pub(super) fn check(body: &[u8], expected: u64, scratch: &Path) -> Result<(), Flaw> {
    let rows = match str::from_utf8(body) {
        Ok(text) => count(text)?,
        Err(_) => count_packed(body, scratch)?,
    };
    match rows {
        0 => Err(Flaw::NoRanking),
        _ if rows < expected => Err(Flaw::Short { rows, expected }),
        _ => Ok(()),
    }
}

/// Tranco numbers its rows from 1 and ends each one, the last too.
fn count(text: &str) -> Result<u64, Flaw> {
    let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
    let mut lines = lines.filter(|line| !line.trim().is_empty()).peekable();
    lines.next_if(|line| line.trim().eq_ignore_ascii_case("rank,domain"));
    let (mut rows, mut last) = (0, "");
    for line in lines {
        rows += 1;
        last = match line.split_once(',').filter(|(rank, _)| rank.parse() == Ok(rows)) {
            Some((_, name)) if line.ends_with('\n') => name,
            None if rows == 1 => return Err(Flaw::NoRanking),
            _ => return Err(Flaw::BrokenRow(rows)),
        };
    }
    if rows == 0 || last.contains('.') { Ok(rows) } else { Err(Flaw::BrokenRow(rows)) }
}

/// The reader of lists unpacks it and verifies its checksum.
fn count_packed(body: &[u8], scratch: &Path) -> Result<u64, Flaw> {
    let unwritable = |error| Flaw::Unreadable(format!("{}: {error}", scratch.display()));
    let mut file = tempfile::NamedTempFile::new_in(scratch).map_err(unwritable)?;
    file.write_all(body).map_err(unwritable)?;
    let unreadable = |_| Flaw::Unreadable("it is neither text nor a whole packed list".to_owned());
    let sites = Sites::read_bare(file.path()).map_err(unreadable)?;
    let last = sites.iter().max_by_key(|site| site.rank);
    match last.and_then(|site| Some((site.rank?, site.domain.contains('.')))) {
        Some((rank, false)) => Err(Flaw::BrokenRow(rank)),
        Some((rank, true)) => Ok(rank),
        None => Ok(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_text(text: &str, expected: u64) -> Result<(), Flaw> {
        check(text.as_bytes(), expected, Path::new(""))
    }

    #[test]
    fn a_list_that_is_cut_at_any_byte_is_refused() {
        let list = "1,a.test\r\n2,b.co.uk\r\n3,werk.test\r\n";
        assert_eq!(check_text(list, 3), Ok(()));
        for end in 0..list.len() {
            let cut = &list[..end];
            assert!(check_text(cut, 3).is_err(), "{cut:?}");
            assert_eq!(check_text(cut, 1).is_ok(), cut.ends_with('\n'), "{cut:?}");
        }
    }

    #[test]
    fn what_is_no_list_is_told_from_a_broken_one() {
        for (text, expected) in [
            ("\u{feff}Rank,Domain\n1,a.test\n\n", Ok(())),
            ("The list is not ready yet. See tranco-list.eu\n", Err(Flaw::NoRanking)),
            ("{\"available\": false}", Err(Flaw::NoRanking)),
            ("", Err(Flaw::NoRanking)),
            ("1,a.test\n2,werk\n", Err(Flaw::BrokenRow(2))),
            ("1,a.test\n3,c.test\n", Err(Flaw::BrokenRow(2))),
            ("1,a.test\n<h1>Bad gateway</h1>\n", Err(Flaw::BrokenRow(2))),
        ] {
            assert_eq!(check_text(text, 1), expected, "{text:?}");
        }
    }

    #[test]
    fn tranco_itself_owes_the_rows_that_were_asked_for() {
        for (url, rows) in [
            ("https://tranco-list.eu/download/647LX/1000000", FULL),
            ("https://tranco-list.eu/download/647LX/1000", 1000),
            ("https://tranco-list.eu/download/647LX/full", FULL),
            ("https://mirror.test/download/647LX/1000000", 1),
        ] {
            assert_eq!(promised_by(url), rows, "{url}");
        }
    }
}
