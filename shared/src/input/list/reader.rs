//! From rows to sites.

use std::path::Path;

use super::heading::Heading;
use super::layout::{Layout, is_missing, whole_number};
use super::others::{self, Others, Titles};
use super::source::Size;
use super::table::{Row, Table, is_name};
use super::{Fault, Limit, ListError, quoted};
use crate::base::limit;
use crate::input::domain;
use crate::input::site::{Columns, Listed};
use crate::input::sites::Sites;

const HASHED: &str = "the line starts with # and may be a comment or a site's row; put a space after \
                      the # to leave it out, or remove the # to keep it";

/// Something worth a warning, which is given once, for the first such line.
#[derive(Clone, Copy)]
enum Warning {
    Skipped,
    Unusable,
    GuessedEncoding,
}

/// What a list is read for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Visit,
    /// As for a visit, but the other columns are not held.
    Identify,
    /// The sample gets a `stratum` and a `sampleOrder` of its own, so the list's are other columns.
    Draw,
}

pub(super) struct Reader {
    layout: Layout,
    purpose: Purpose,
    /// The columns that are not among the others.
    ours: Vec<usize>,
    others: Others,
    pub sites: Sites,
    /// For each kind of warning, its first and how many lines deserve one.
    warned: [Option<(Fault, u64)>; 3],
    /// The first site's line that starts with `#`, and whether another's does not.
    hashed: (Option<u64>, bool),
}

impl Reader {
    pub(super) fn open(path: &Path, purpose: Purpose) -> Result<Self, ListError> {
        let table = Table::open(path, Limit::LIST);
        table.and_then(|table| Self::read(table, purpose)).map_err(|fault| fault.in_file(path))
    }

    pub(super) fn read(mut table: Table, purpose: Purpose) -> Result<Self, Fault> {
        let head = table.take_head()?;
        if head.is_empty() {
            return Err(Fault::whole("the list is empty; give one domain on each line"));
        }
        let layout = Layout::of_list(&head)?;
        let drawn = Vec::from_iter(layout.stratum.into_iter().chain(layout.sample_order));
        // Rising numbers after the names may be a rank, and are still what their title says.
        let is_only_rank = |&at: &usize| {
            let title = layout.loose_titles.as_ref().map(|row| Heading::of(row.cell(at)));
            at < layout.domain || title.is_none_or(|title| title == Some(Heading::Rank))
        };
        let mut ours = vec![layout.domain];
        ours.extend(layout.rank.filter(is_only_rank).into_iter().chain(layout.category));
        ours.extend(drawn.iter().filter(|_| purpose != Purpose::Draw));
        let mut reader = Self {
            others: Others::new(layout.titles(), &ours, &drawn),
            layout,
            purpose,
            ours,
            sites: Sites::default(),
            warned: Default::default(),
            hashed: (None, false),
        };
        let Size { lines, bytes } = table.size();
        reader.sites.reserve(lines as usize + 1, bytes as usize);
        for row in head {
            reader.add(&row)?;
        }
        while let Some(row) = table.next_row()? {
            reader.add(&row)?;
        }
        Ok(reader)
    }

    fn add(&mut self, row: &Row) -> Result<(), Fault> {
        if self.layout.header.as_ref().is_some_and(|header| header.filled().eq(row.filled())) {
            return Ok(());
        }
        let order = self.sites.len() as u64 + 1;
        let (name, alone) = self.layout.name_in(row);
        let cell = row.cell(if alone { 0 } else { self.layout.domain });
        let usable = domain::is_usable(&name);
        if !alone && !self.is_entry(row, usable) {
            if row.is_hashed && row.holds_name() {
                return Err(Fault::at(row.line, HASHED));
            }
            let is_title = self.layout.header.is_some()
                && !self.layout.is_below_header(row)
                && !row.holds_name();
            let is_loose_title = self.layout.titles().is_some_and(|it| it.line == row.line)
                && Heading::of(cell).is_some();
            if !is_title && !is_loose_title {
                self.warn(Warning::Skipped, row, row.filled().next().unwrap_or_default());
            }
            return Ok(());
        }
        self.check_holds_one_site(row, cell, &name)?;
        if !alone {
            self.check_is_not_commented_out(row)?;
        }
        if !usable {
            self.warn(Warning::Unusable, row, cell);
        } else if row.guessed_encoding && !cell.is_ascii() {
            self.warn(Warning::GuessedEncoding, row, cell);
        }
        let text = |column: Option<usize>| {
            column.map(|column| row.cell(column)).filter(|text| !alone && !text.is_empty())
        };
        let number = |column: Option<usize>, what: &str| {
            let fault = |text| {
                Fault::at(
                    row.line,
                    format!("the {what} {} is not a whole number; correct it", quoted(text)),
                )
            };
            text(column)
                .filter(|text| !is_missing(text))
                .map(|text| whole_number(text).ok_or_else(|| fault(text)))
                .transpose()
        };
        let sample_order = number(self.layout.sample_order, "sampleOrder")?;
        if self.layout.sample_order.is_some() && sample_order.is_none() {
            return Err(Fault::at(
                row.line,
                "the row has no sampleOrder; give it one, or remove that column",
            ));
        }
        let site = Listed {
            domain: &name,
            rank: number(self.layout.rank, "rank")?,
            stratum: text(self.layout.stratum),
            sample_order: sample_order.unwrap_or(order),
            category: text(self.layout.category),
        };
        let columns = match self.purpose {
            Purpose::Identify => Columns::default(),
            Purpose::Visit | Purpose::Draw => self.others.take(row, &self.ours, alone),
        };
        self.sites.push_with(site, &columns);
        // UTF-8 and Punycode may be longer than what the file had.
        Ok(limit::LIST.admit(self.sites.text_bytes() as u64)?)
    }

    /// Tells a site's row, whose name may be broken, from a title or a note.
    fn is_entry(&self, row: &Row, usable: bool) -> bool {
        let cell = row.cell(self.layout.domain);
        let ranked = self.layout.rank.map(|column| whole_number(row.cell(column)).is_some());
        if cell.is_empty() {
            false
        } else if self.layout.header.is_some() {
            self.layout.is_below_header(row) || (usable && ranked != Some(false))
        } else {
            let is_dotted_word = cell.contains('.') && !cell.contains(char::is_whitespace);
            usable || is_dotted_word || ranked == Some(true) || !self.sites.is_empty()
        }
    }

    /// If every row starts with `#`, that is how the first column is written. If only some do,
    /// they may have been switched off.
    fn check_is_not_commented_out(&mut self, row: &Row) -> Result<(), Fault> {
        let (first, has_others) = self.hashed;
        self.hashed = (first.or(row.is_hashed.then_some(row.line)), has_others || !row.is_hashed);
        match self.hashed {
            (Some(line), true) => Err(Fault::at(line, HASHED)),
            _ => Ok(()),
        }
    }

    /// Refuses a row from which a name would be lost in silence.
    fn check_holds_one_site(&self, row: &Row, cell: &str, name: &str) -> Result<(), Fault> {
        if cell.contains('\n') {
            return Err(Fault::at(
                row.line,
                "the name runs over several lines; look for a stray quotation mark",
            ));
        }
        let titled = self.layout.header.as_ref().map_or(0, |header| header.cells.len());
        let is_other_name = |other: &&String| {
            *other != cell
                && other.contains('.')
                && is_name(other)
                && domain::normalise(other) != name
        };
        match row.cells.iter().skip(titled).find(is_other_name) {
            Some(other) => Err(Fault::at(
                row.line,
                format!(
                    "the line holds both {} and {}; put one domain on each line, or add a header that calls one column \"domain\"",
                    quoted(cell),
                    quoted(other)
                ),
            )),
            None => Ok(()),
        }
    }

    fn warn(&mut self, kind: Warning, row: &Row, text: &str) {
        let (_, lines) = self.warned[kind as usize].get_or_insert_with(|| {
            let what = match kind {
                Warning::Skipped => "was read as a title or a note, not as a site",
                Warning::Unusable => "is not a usable host name; it stays in the count and is never contacted",
                Warning::GuessedEncoding => "is not UTF-8 and was read as Windows-1252; if it looks wrong, save the file as UTF-8",
            };
            (Fault::at(row.line, format!("{} {what}", quoted(text))), 0)
        });
        *lines += 1;
    }

    pub(super) fn finish(self) -> Result<(Sites, Vec<Fault>, Titles), Fault> {
        let Self { layout, others, mut sites, warned, .. } = self;
        if sites.is_empty() {
            return Err(Fault::whole("the list has a header but no domains"));
        }
        let mut warnings = Vec::new();
        for (mut warning, lines) in warned.into_iter().flatten() {
            if lines > 1 {
                warning.cause += &format!(" ({lines} such lines)");
            }
            warnings.push(warning);
        }
        let mut titles = others.finish(others::is_of_sample_csv);
        warnings.append(&mut titles.warnings);
        sites.entitle(titles.titles.clone(), titles.kept.clone());
        let repeats = sites.drop_duplicates();
        if repeats > 0 {
            let rows = if repeats == 1 { "row repeats" } else { "rows repeat" };
            warnings.push(Fault::whole(format!(
                "{repeats} {rows} an earlier name; each name counts once"
            )));
        }
        if layout.sample_order.is_none() {
            sites.order_by_position();
        }
        if let Some(place) = sites.sort() {
            let (a, b) = (sites.get(place), sites.get(place + 1));
            let (a, b, order) = (quoted(a.domain), quoted(b.domain), a.sample_order);
            return Err(Fault::whole(format!(
                "{a} and {b} both have sampleOrder {order}; give each site its own"
            )));
        }
        Ok((sites, warnings, titles))
    }
}
