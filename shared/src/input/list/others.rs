//! The columns that mean nothing to us, and are carried along.
//!
//! None of them can stop a command, since the study that a list began must always resume with it.

use std::collections::HashSet;
use std::sync::Arc;

use super::heading::Heading;
use super::table::Row;
use super::{Fault, quoted};
use crate::base::text::head;
use crate::input::domain;
use crate::input::site::Columns;

pub(super) const MAX_COLUMNS: usize = 200;
/// With these two, a line of `sample.csv` stays one that can be read.
const MAX_ROW_BYTES: usize = 16 << 10;
const MAX_TITLE_BYTES: usize = 128;
/// Leaves room for a prefix and a number.
const CUT_TITLE_BYTES: usize = 112;

/// Gathers the other cells of each row.
pub(crate) struct Others {
    header: Vec<String>,
    /// Where each of the other columns stands in a row.
    places: Vec<usize>,
    /// Whether each has a title or a value.
    kept: Vec<bool>,
    too_wide: Option<u64>,
    too_long: Option<u64>,
}

/// What the other columns are called in the end.
pub(crate) struct Titles {
    pub titles: Arc<[String]>,
    /// The file's title and ours, where the file's was taken.
    pub renamed: Vec<(String, String)>,
    pub warnings: Vec<Fault>,
    pub(super) kept: Vec<bool>,
}

impl Titles {
    pub(crate) fn give_to(&self, columns: &mut Columns) {
        columns.entitle(&self.titles, &self.kept);
    }
}

impl Others {
    /// All columns but the `ours`. One of `if_filled` is dropped if it has no value.
    pub(crate) fn new(header: Option<&Row>, ours: &[usize], if_filled: &[usize]) -> Self {
        let places: Vec<_> = (0..).filter(|at| !ours.contains(at)).take(MAX_COLUMNS + 1).collect();
        let is_titled = |at: &usize| header.is_some_and(|row| !row.cell(*at).is_empty());
        let kept = places.iter().map(|at| is_titled(at) && !if_filled.contains(at));
        let mut others = Self {
            header: header.map(|row| row.cells.clone()).unwrap_or_default(),
            kept: kept.take(MAX_COLUMNS).collect(),
            places,
            too_wide: None,
            too_long: None,
        };
        header.inspect(|row| others.note_width(row, ours));
        others
    }

    /// The row's other cells, also those whose columns will get no title.
    pub(crate) fn take(&mut self, row: &Row, ours: &[usize], is_name_alone: bool) -> Columns {
        // A name that was added by hand is no value of the first column.
        if is_name_alone && self.places[0] == 0 {
            return Columns::default();
        }
        self.note_width(row, ours);
        let cells = if self.is_comment_a_value(row) { &row.with_comment } else { &row.cells };
        let mut room = MAX_ROW_BYTES;
        let cells = self.places.iter().map_while(|&at| cells.get(at)).zip(&mut self.kept);
        Columns::untitled(cells.map(|(cell, is_kept)| {
            let short = domain::trim(head(cell, room));
            if short.len() < cell.len() {
                self.too_long.get_or_insert(row.line);
            }
            room -= short.len();
            *is_kept |= !short.is_empty();
            short
        }))
    }

    fn note_width(&mut self, row: &Row, ours: &[usize]) {
        let mut beyond = row.cells.iter().enumerate().skip(self.places[MAX_COLUMNS]);
        if beyond.any(|(at, cell)| !cell.is_empty() && !ours.contains(&at)) {
            self.too_wide.get_or_insert(row.line);
        }
    }

    /// A spreadsheet does not quote `Channel #1`. With a space after it, `#` starts a comment,
    /// unless the row needs the rest to fill its columns.
    fn is_comment_a_value(&self, row: &Row) -> bool {
        let (whole, width) = (&row.with_comment, self.header.len());
        let mut cells = whole.iter().enumerate();
        let Some((at, cell)) = cells.find(|(at, cell)| *cell != row.cell(*at)) else {
            return false;
        };
        let comment = cell.strip_prefix(row.cell(at)).unwrap_or(cell).trim_start();
        let is_needed = row.cells.len() < width && whole.len() == width;
        whole.len() <= width
            && (!comment.starts_with("# ") || (is_needed && self.places.contains(&at)))
    }

    /// Makes the titles distinct in any case. One that `is_reserved` gets `list_` in front.
    pub(crate) fn finish(self, is_reserved: fn(&str) -> bool) -> Titles {
        let places = self.places.iter().zip(&self.kept).filter(|(_, is_kept)| **is_kept);
        let written: Vec<_> =
            places.map(|(&at, _)| (at, tidy(self.header.get(at).map_or("", |it| it)))).collect();
        // A title that the user wrote goes before one that we make.
        let mut taken = HashSet::new();
        let is_free = |title: &str| {
            !title.is_empty() && !is_reserved(title) && taken.insert(title.to_lowercase())
        };
        let free: Vec<bool> =
            written.iter().map(|(_, title)| title.as_str()).map(is_free).collect();
        let (mut titles, mut renamed, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for ((at, title), is_free) in written.into_iter().zip(free) {
            if is_free {
                titles.push(title);
                continue;
            }
            let stem = match domain::trim(head(&title, CUT_TITLE_BYTES)) {
                "" => format!("column_{}", at + 1),
                short if is_reserved(&title) => format!("list_{short}"),
                short => short.to_owned(),
            };
            let (mut ours, mut number) = (stem.clone(), 1);
            while !taken.insert(ours.to_lowercase()) {
                number += 1;
                ours = format!("{stem}_{number}");
            }
            if !title.is_empty() {
                warnings.push(Fault::whole(format!(
                    "column {}, {}, is kept as {}, since its title is taken",
                    at + 1,
                    quoted(&title),
                    quoted(&ours)
                )));
                renamed.push((title, ours.clone()));
            }
            titles.push(ours);
        }
        let wide = format!("only the first {MAX_COLUMNS} other columns are kept, the limit");
        let long = "the other columns hold over 16 KiB, the limit for a row, and are cut there";
        warnings.extend(self.too_wide.map(|line| Fault::at(line, wide)));
        warnings.extend(self.too_long.map(|line| Fault::at(line, long)));
        Titles { titles: titles.into(), renamed, warnings, kept: self.kept }
    }
}

/// Whether `sample.csv` has a column of that title, or would be read as having one.
pub(super) fn is_of_sample_csv(title: &str) -> bool {
    matches!(Heading::of(title), Some(Heading::Stratum | Heading::SampleOrder | Heading::Category))
        || ["domain", "rank"].iter().any(|ours| title.eq_ignore_ascii_case(ours))
}

/// A title on one line, of a length that can be typed.
fn tidy(title: &str) -> String {
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    match title.len() > MAX_TITLE_BYTES {
        true => domain::trim(head(&title, CUT_TITLE_BYTES)).to_owned(),
        false => title,
    }
}
