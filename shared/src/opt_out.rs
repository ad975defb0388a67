//! The sites that asked to be left alone.
//!
//! An opt-out file is read like a list, but nothing in it is passed over on a guess: a request
//! that we miss is a visit to someone who said no.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use crate::list::heading::Heading;
use crate::list::table::{Row, Table};
use crate::list::{Fault, ListError, quoted};
use crate::{domain, files, list};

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
                Self::from_table(Table::open(path)?)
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

    fn from_table(mut table: Table) -> Result<Self, Fault> {
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            rows.push(row);
        }
        let header = rows.iter().find(|row| row.is_header() && !mentions_name(row));
        let mut names = BTreeSet::new();
        for row in &rows {
            let above_header = header.is_some_and(|header| row.line < header.line);
            let is_header = header.is_some_and(|header| header.filled().eq(row.filled()));
            if is_header || (above_header && !mentions_name(row)) {
                continue;
            }
            let found = names_in(row, header.filter(|_| !above_header));
            names.extend(found.map_err(|cause| Fault::at(row.line, cause))?);
        }
        Ok(Self { names })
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
        let text = list::plain_text(path).map_err(|fault| fault.in_file(path))?;
        files::replace(path, (text + &missing).as_bytes()).map_err(unwritable)
    }
}

/// The names of a row. Under a header, the columns with other titles are notes.
fn names_in(row: &Row, header: Option<&Row>) -> Result<Vec<String>, String> {
    let alone = row.filled().count() == 1;
    let heading = |column: usize| {
        header.and_then(|header| Heading::of(header.cell(column))).filter(|h| h.holds_domains())
    };
    let best = (0..header.map_or(0, |header| header.cells.len())).filter_map(heading).min();
    let mut names = Vec::new();
    for (column, cell) in row.cells.iter().enumerate() {
        let untitled = header.is_none_or(|header| header.cell(column).is_empty());
        // A second column such as "Name" may hold a person or a site.
        let is_entry = alone
            || untitled
            || heading(column) == best
            || (heading(column).is_some() && words(cell).all(|word| entry(word).is_ok()));
        if !is_entry {
            continue;
        }
        for word in words(cell).filter(|word| !is_numbering(word)) {
            if row.guessed_encoding && !word.is_ascii() {
                return Err(format!(
                    "{} is not UTF-8, so its spelling is unsure; save the file as UTF-8",
                    quoted(word)
                ));
            }
            names.push(entry(word)?);
        }
    }
    if names.is_empty() {
        return Err(
            "the line names no domain; add one, or start the line with # to make it a comment"
                .to_owned(),
        );
    }
    Ok(names)
}

fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '|'))
        .map(|word| domain::trim(word).trim_matches(['"', '\'', '<', '>', '“', '”', '‘', '’']))
        .filter(|word| !word.is_empty())
}

/// A bullet, a running number or a date, none of which can be meant as a site. An IP address can.
fn is_numbering(word: &str) -> bool {
    word.matches('.').count() < 3
        && !word.contains("::")
        && word.chars().all(|c| c.is_ascii_digit() || "-*•/:.)".contains(c))
}

/// Whether any word looks like a domain, be it a broken one.
fn mentions_name(row: &Row) -> bool {
    row.filled()
        .flat_map(words)
        .any(|word| !is_numbering(word) && domain::normalise(word).trim_matches('.').contains('.'))
}

fn entry(word: &str) -> Result<String, String> {
    // An entry covers its subdomains anyway, so a wildcard adds nothing.
    let name = domain::normalise(domain::normalise(word).trim_start_matches(['*', '.']));
    // We list no site with an underscore, but a redirect may lead to one.
    if domain::is_usable(&name.replace('_', "a")) {
        return Ok(name);
    }
    let advice = if name.contains('@') {
        "is an e-mail address, which need not be at the site that is meant; write the site's domain"
    } else if domain::is_address(&name) {
        "is an IP address; write the domains that it serves"
    } else {
        "is not a domain name; correct it, or put # before it if it is a note"
    };
    Err(format!("{} {advice}", quoted(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: impl AsRef<[u8]>) -> Result<OptOuts, ListError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, content).unwrap();
        OptOuts::read(file.path())
    }

    #[test]
    fn every_form_gives_the_same_names() {
        for content in [
            "a.test\nxn--bcher-kva.test",
            "\u{feff}# asked by mail\r\nhttps://WWW.A.test/contact  # Jo, jo@mail.test\r\n\r\nBücher.test.\r\n",
            "*.a.test\n.bücher.test\n",
            "a.test, bücher.test\n",
            "a.test bücher.test\n",
            "- a.test\n2. <bücher.test> 2026-10-01\n",
            "Opt-outs of 1.10.2026;;\n;;\nAsked by;Domain;Note\njo@mail.test;a.test;\"see b.test,\nplease\"\nbücher.test\n",
            "a.test\ndomain\nbücher.test\n",
            "name,url\nJo Doe,a.test\nbücher.test,\n",
            "domain\na.test,bücher.test\n",
        ] {
            let opt_outs = read(content).unwrap_or_else(|error| panic!("{content:?}: {error}"));
            assert_eq!(
                opt_outs.entries().collect::<Vec<_>>(),
                ["a.test", "xn--bcher-kva.test"],
                "{content:?}"
            );
        }
    }

    #[test]
    fn a_line_that_is_not_understood_is_an_error() {
        for (content, message) in [
            (&b"example com\na.test\n"[..], "line 1: \"example\" is not a domain name"),
            (b"broken-.test\ndomain\na.test\n", "line 1: \"broken-.test\" is not a domain name"),
            (b"Please drop b.test\ndomain\na.test\n", "line 1: \"Please\" is not a domain name"),
            (b"a.test\n\njo@b.test\n", "line 3: \"jo@b.test\" is an e-mail address"),
            (b"a.test 192.0.2.1\n", "line 1: \"192.0.2.1\" is an IP address"),
            (b"a.*.test\n", "line 1: \"a.*.test\" is not a domain name"),
            (b"*.com\n", "line 1: \"*.com\" is not a domain name"),
            (b"domain,who,when\n,Jo,today\n", "line 2: the line names no domain"),
            (b"\"a.test\nb.test\n", "line 1: a quotation mark is not closed"),
            (b"b\xfccher.test\n", "line 1: \"bücher.test\" is not UTF-8"),
        ] {
            let error = read(content).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn an_entry_covers_its_subdomains_only() {
        let opt_outs = read("blog.a.test\nmy_blog.b.test\n").unwrap();
        assert!(
            ["blog.a.test", "cdn.blog.a.test.", "my_blog.b.test"]
                .iter()
                .all(|host| opt_outs.covers(host))
        );
        assert!(!["a.test", "myblog.a.test", "test", ""].iter().any(|host| opt_outs.covers(host)));
    }

    #[test]
    fn appending_keeps_the_file_and_adds_what_it_lacks() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("opt-out.txt");
        let more = read("a.test\nb.test\n").unwrap();
        assert!(OptOuts::read(&path).unwrap().is_empty());
        append(&path, &more).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "a.test\nb.test\n");

        let text = "# ours\nwho;domain\nJo;A.test";
        let utf16: Vec<u8> =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.as_bytes(), &utf16] {
            fs::write(&path, saved).unwrap();
            append(&path, &more).unwrap();
            append(&path, &more).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), format!("{text}\nb.test\n"));
            assert_eq!(OptOuts::read(&path).unwrap(), more);
        }
    }
}
