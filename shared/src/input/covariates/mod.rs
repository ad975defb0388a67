//! A table of the user's with a row for each site, which is joined to a sample by name.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::input::domain;
use crate::input::list::layout::Layout;
use crate::input::list::others::Others;
use crate::input::list::table::{Row, Table};
use crate::input::list::{Fault, Limit, ListError, quoted};
use crate::input::site::Columns;

/// A table of covariates, read as a list is.
#[derive(Debug)]
pub struct Covariates {
    path: PathBuf,
    titles: Arc<[String]>,
    /// One for each name, in the order of [`key`], so that a site's hosts stand together.
    entries: Vec<Entry>,
    warnings: Vec<String>,
}

#[derive(Debug)]
struct Entry {
    name: Box<str>,
    /// Where the registrable domain starts in the name.
    site_at: usize,
    line: u64,
    cells: Columns,
    /// The first later row of this name that says otherwise.
    rival: Option<Box<(u64, Columns)>>,
}

impl Entry {
    fn key(&self) -> (&str, &str) {
        (&self.name[self.site_at..], &self.name)
    }
}

fn key(name: &str) -> (&str, &str) {
    (if domain::is_usable(name) { domain::registrable(name) } else { name }, name)
}

impl Covariates {
    /// Reads a table that has a header, a column of domains and at least one more.
    pub fn read(path: &Path) -> Result<Self, ListError> {
        let table = Table::open(path, Limit::COVARIATES);
        table.and_then(|table| Self::of(table, path)).map_err(|fault| fault.in_file(path))
    }

    fn of(mut table: Table, path: &Path) -> Result<Self, Fault> {
        const EXAMPLE: &str = "such as \"domain,country\"";
        let head = table.take_head()?;
        let Some(first_line) = head.first().map(|row| row.line) else {
            return Err(Fault::whole(format!("the table is empty; it needs a header, {EXAMPLE}")));
        };
        let layout = Layout::of_table(&head)?;
        let Some(header) = layout.titles() else {
            let cause = format!("the table has no header; add a line of titles above, {EXAMPLE}");
            return Err(Fault::at(first_line, cause));
        };
        let ours = [layout.domain];
        let mut others = Others::new(Some(header), &ours, &[]);
        let (mut entries, mut nameless) = (Vec::new(), (None, 0));
        let rest = std::iter::from_fn(|| table.next_row().transpose());
        for row in head.iter().cloned().map(Ok).chain(rest) {
            let row: Row = row?;
            if row.line <= header.line || header.filled().eq(row.filled()) {
                continue;
            }
            let (name, is_alone) = layout.name_in(&row);
            if name.contains('\n') {
                let cause = "the name runs over several lines; look for a stray quotation mark";
                return Err(Fault::at(row.line, cause));
            }
            if !domain::is_usable(&name) {
                nameless = (nameless.0.or(Some((row.line, name.clone()))), nameless.1 + 1);
            }
            // A sample keeps its unusable names, so they can be matched.
            if !name.is_empty() {
                let cells = others.take(&row, &ours, is_alone);
                let site_at = name.len() - key(&name).0.len();
                entries.push(Entry {
                    name: name.into(),
                    site_at,
                    line: row.line,
                    cells,
                    rival: None,
                });
            }
        }
        let mut titles = others.finish(|_| false);
        if titles.titles.is_empty() {
            let cause = format!("the table has no column beside the domains; add one, {EXAMPLE}");
            return Err(Fault::at(header.line, cause));
        }
        if entries.is_empty() {
            return Err(Fault::whole("the table has a header but no domains"));
        }
        entries.iter_mut().for_each(|entry| titles.give_to(&mut entry.cells));
        merge_repeats(&mut entries);
        if let (Some((line, name)), lines) = nameless {
            let more = if lines > 1 { format!(" ({lines} such lines)") } else { String::new() };
            let cause = format!("{} is not a usable host name{more}", quoted(&name));
            titles.warnings.push(Fault::at(line, cause));
        }
        let warnings = titles.warnings.iter().map(|it| format!("{}{it}", path.display())).collect();
        Ok(Self { path: path.to_owned(), titles: titles.titles, entries, warnings })
    }

    /// Every column but that of the domains, under the user's titles.
    pub fn titles(&self) -> &[String] {
        &self.titles
    }

    /// How many distinct names it has. Rows are numbered from 0 to this.
    pub fn rows(&self) -> usize {
        self.entries.len()
    }

    /// What the user should know about how the file was read. Each names the file.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The row of a normalised name, or else one of the hosts whose registrable domain it is.
    /// Fails if those rows give it different values.
    pub fn row_of(&self, domain: &str) -> Result<Option<usize>, ListError> {
        let rows = match self.entries.binary_search_by(|entry| entry.key().cmp(&key(domain))) {
            Ok(at) => at..at + 1,
            Err(_) => {
                let start = self.entries.partition_point(|entry| entry.key().0 < domain);
                start..self.entries.partition_point(|entry| entry.key().0 <= domain)
            }
        };
        let mut said = self.entries[rows.clone()].iter().flat_map(|entry| {
            let rival = entry.rival.as_deref().map(|(line, cells)| (*line, cells));
            [(entry.line, &entry.cells)].into_iter().chain(rival)
        });
        let Some(first) = said.next() else { return Ok(None) };
        match said.find(|other| other.1 != first.1) {
            Some(other) => Err(ambiguity(domain, [first, other]).in_file(&self.path)),
            None => Ok(Some(rows.start)),
        }
    }

    /// A row's cell under exactly this title, unless it is empty.
    pub fn cell(&self, row: usize, title: &str) -> Option<&str> {
        self.entries.get(row)?.cells.get(title)
    }
}

fn merge_repeats(entries: &mut Vec<Entry>) {
    entries.sort_unstable_by(|a, b| (a.key(), a.line).cmp(&(b.key(), b.line)));
    entries.dedup_by(|later, first| {
        let is_repeat = later.name == first.name;
        if is_repeat && first.rival.is_none() && later.cells != first.cells {
            first.rival = Some(Box::new((later.line, later.cells.clone())));
        }
        is_repeat
    });
}

fn ambiguity(domain: &str, mut rows: [(u64, &Columns); 2]) -> Fault {
    rows.sort_by_key(|(line, _)| *line);
    let [(first_line, first), (line, second)] = rows;
    let mut titles = first.titles().iter();
    let title = titles.find(|it| first.get(it) != second.get(it)).map_or("", |it| it);
    let [before, here] = [first, second].map(|row| quoted(row.get(title).unwrap_or_default()));
    let (domain, title) = (quoted(domain), quoted(title));
    Fault::at(
        line,
        format!(
            "{domain} has {here} in the column {title}, and {before} on line {first_line}; give the site one row"
        ),
    )
}
