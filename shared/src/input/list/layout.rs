//! Which column of a list holds what, told from its first rows.

use std::cmp::Reverse;

use super::heading::Heading;
use super::table::{Row, is_name};
use super::{Fault, quoted};
use crate::input::domain;

pub(crate) struct Layout {
    pub header: Option<Row>,
    /// Without a header, a row of titles that has no say in which column is which: none of them
    /// is known, or one looks like a name, as `pop.density` does.
    pub loose_titles: Option<Row>,
    pub domain: usize,
    /// Its names are written backwards.
    pub is_reversed: bool,
    pub rank: Option<usize>,
    pub stratum: Option<usize>,
    pub sample_order: Option<usize>,
    pub category: Option<usize>,
}

impl Layout {
    pub(super) fn of_list(head: &[Row]) -> Result<Self, Fault> {
        Self::under(header(head), head)
    }

    /// For a table that must have a header, so that a title of domains is enough to tell it.
    pub(crate) fn of_table(head: &[Row]) -> Result<Self, Fault> {
        let is_of_domains = |cell: &str| Heading::of(cell) == Some(Heading::Domain);
        let first = head.iter().find(|row| row.holds_name());
        let dotted = first.filter(|row| row.filled().any(is_of_domains));
        Self::under(header(head).or(dotted), head)
    }

    fn under(header: Option<&Row>, head: &[Row]) -> Result<Self, Fault> {
        let body: Vec<&Row> =
            head.iter().filter(|row| header.is_none_or(|header| row.line > header.line)).collect();
        let titled =
            |heading| header?.cells.iter().position(|cell| Heading::of(cell) == Some(heading));
        let ours = header.and_then(Row::sample_titles);
        let Some(domain) = ours.or_else(|| domain_column(header, &body)) else {
            let line = head.first().map_or(1, |row| row.line);
            return Err(Fault::at(
                line,
                "no domain names were found from here on; give one on each line, such as example.com",
            ));
        };
        let is_reversed = titled(Heading::ReversedDomain) == Some(domain);
        refuse_backwards(&body, domain, is_reversed)?;
        let rank = titled(Heading::Rank).or_else(|| untitled_rank_column(&body, domain, header));
        Ok(Self {
            loose_titles: loose_titles(head, domain, rank).filter(|_| header.is_none()).cloned(),
            domain,
            is_reversed,
            rank,
            stratum: titled(Heading::Stratum),
            sample_order: titled(Heading::SampleOrder),
            category: titled(Heading::Category),
            header: header.cloned(),
        })
    }

    /// The row that names the columns.
    pub(crate) fn titles(&self) -> Option<&Row> {
        self.header.as_ref().or(self.loose_titles.as_ref())
    }

    pub(super) fn is_below_header(&self, row: &Row) -> bool {
        self.header.as_ref().is_none_or(|header| row.line > header.line)
    }

    /// A row's normalised name, and whether it stands alone, as when it was added by hand.
    pub(crate) fn name_in(&self, row: &Row) -> (String, bool) {
        let alone = row.filled().count() == 1 && is_name(row.cell(0)) && self.is_below_header(row);
        let cell = row.cell(if alone { 0 } else { self.domain });
        // Nobody types a name backwards into a wider table.
        let is_only_column = self.header.as_ref().is_some_and(|it| it.cells.len() == 1);
        let name = match self.is_reversed && (!alone || is_only_column) {
            true => domain::normalise(&domain::reversed(cell)),
            false => domain::normalise(cell),
        };
        (name, alone)
    }
}

/// The row above the first site, if it has a word over the names and at least one more.
fn loose_titles(head: &[Row], domain: usize, rank: Option<usize>) -> Option<&Row> {
    let is_site = |row: &Row| {
        row.cell(domain).contains('.')
            || rank.is_some_and(|at| whole_number(row.cell(at)).is_some())
    };
    let above = head.iter().take_while(|row| !is_site(row)).last();
    above.filter(|row| !row.cell(domain).is_empty() && row.filled().count() > 1)
}

/// Refuses a column most of whose names would be visited backwards.
fn refuse_backwards(body: &[&Row], column: usize, is_reversed: bool) -> Result<(), Fault> {
    let mut backwards = body.iter().filter(|row| match is_reversed {
        true => domain::is_backwards(&domain::reversed(row.cell(column))),
        false => domain::is_backwards(row.cell(column)),
    });
    let (first, others) = (backwards.next(), backwards.count());
    let Some(row) = first.filter(|_| others > 0 && (others + 1) * 2 > body.len()) else {
        return Ok(());
    };
    let name = quoted(row.cell(column));
    Err(Fault::at(
        row.line,
        match is_reversed {
            true => format!(
                "the title says that the names are written backwards, and {name} is not; title their column \"domain\""
            ),
            false => format!(
                "the names seem to be written backwards, like {name}; if so, title their column \"host_rev\", and if not, write them as URLs"
            ),
        },
    ))
}

/// The last row of known titles above the data. A title above it may hold a name, as in "Source: a.example".
fn header(head: &[Row]) -> Option<&Row> {
    let first_named = head.iter().position(Row::holds_name).unwrap_or(head.len());
    if let Some(ours) = head.iter().take(first_named + 1).find(|it| it.sample_titles().is_some()) {
        return Some(ours);
    }
    let is_titles =
        |row: &&Row| row.filled().any(|cell| Heading::of(cell).is_some()) && !row.holds_name();
    let first = head.iter().position(Row::is_header).or_else(|| {
        head.iter().take_while(|row| !row.holds_name()).position(|row| is_titles(&row))
    })?;
    let titles = |row: &&Row| row.filled().filter_map(Heading::of).count();
    head[first..].iter().take_while(|row| !row.holds_name()).filter(is_titles).max_by_key(titles)
}

/// The best-titled column among those that hold a fair share of the names.
fn domain_column(header: Option<&Row>, body: &[&Row]) -> Option<usize> {
    let width = body.iter().copied().chain(header).map(|row| row.cells.len()).max()?;
    let names: Vec<usize> = (0..width)
        .map(|column| body.iter().filter(|row| is_name(row.cell(column))).count())
        .collect();
    let most = *names.iter().max()?;
    let title =
        |column: usize| Heading::of(header?.cell(column)).filter(|heading| heading.holds_domains());
    (0..width)
        .filter(|&column| {
            let fair_share = names[column] * 2 >= most;
            match title(column) {
                Some(Heading::Domain | Heading::ReversedDomain) => fair_share || names[column] > 0,
                Some(_) => fair_share,
                None => fair_share && most > 0,
            }
        })
        .min_by_key(|&column| (title(column).is_none(), title(column), Reverse(names[column])))
}

/// A column of whole numbers. Only the first column of a headerless file may be out of order:
/// elsewhere such numbers are as likely to be visits. After the domain, a title rules it out.
fn untitled_rank_column(body: &[&Row], domain: usize, header: Option<&Row>) -> Option<usize> {
    let rows: Vec<&Row> = body.iter().copied().filter(|row| is_name(row.cell(domain))).collect();
    let end = if header.is_some() { domain } else { rows.first()?.cells.len() };
    (0..end).find(|&column| {
        let ranks: Vec<u64> =
            rows.iter().filter_map(|row| whole_number(row.cell(column))).collect();
        ranks.len() * 2 > rows.len() && (ranks.is_sorted() || (column == 0 && header.is_none()))
    })
}

/// How spreadsheets, R and pandas write that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    ["-", "na", "n/a", "#n/a", "nan", "null", "none"]
        .iter()
        .any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// A whole number as spreadsheets write it: `1200`, `1,200`, `1.200`, `1 200`, `1200.00`, `1.2E+03`, `1200.`.
pub(super) fn whole_number(cell: &str) -> Option<u64> {
    if let Ok(number) = cell.parse() {
        return Some(number);
    }
    if cell.contains(['e', 'E']) {
        let number: f64 = cell.replace(',', ".").parse().ok()?;
        return (number.fract() == 0.0 && (0.0..1e15).contains(&number)).then_some(number as u64);
    }
    let cell = cell.trim_start_matches(['#', '\'']);
    let integer = match cell.rsplit_once(['.', ',']) {
        Some((integer, "" | "0" | "00")) => integer,
        _ => cell,
    };
    let groups: Vec<&str> =
        integer.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let grouped = groups.len() == 1
        || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
    groups.concat().parse().ok().filter(|_| grouped)
}
