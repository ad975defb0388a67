//! From one line to its cells.

use csv_core::{ReadFieldResult, Terminator};

use crate::input::domain;

#[derive(Debug, PartialEq)]
pub(super) enum BadQuote {
    /// A quoted cell has not ended yet.
    Open,
    /// A quote opened on one line, and what closed it on another was not the end of a cell.
    Stray,
}

/// Splits one row at a time. A reader of whole files would take an unclosed quote for one cell to
/// the end, which drops sites in silence.
pub(super) struct Splitter {
    pub delimiter: char,
    csv: csv_core::Reader,
}

impl Splitter {
    pub(super) fn new(delimiter: char) -> Self {
        let mut builder = csv_core::ReaderBuilder::new();
        builder.delimiter(delimiter as u8).terminator(Terminator::Any(0));
        Self { delimiter, csv: builder.build() }
    }

    pub(super) fn split(&mut self, line: &str) -> Result<Vec<String>, BadQuote> {
        let is_spaced = self.delimiter == ' ';
        let is_padding = |c: char| c.is_whitespace() && (c != self.delimiter || is_spaced);
        let line = line.replace(|c| is_spaced && c != '\n' && is_padding(c), " ") + "\0";
        let (mut cells, mut rest, mut cell) = (Vec::new(), &*line, vec![0; line.len()]);
        self.csv.reset();
        while !rest.is_empty() {
            rest = rest.trim_start_matches(is_padding);
            let (result, read, written) = self.csv.read_field(rest.as_bytes(), &mut cell);
            if !matches!(result, ReadFieldResult::Field { .. }) && rest != "\0" {
                return Err(BadQuote::Open);
            }
            let text = String::from_utf8_lossy(&cell[..written]);
            if text.contains('\n') && !rest[..read - 1].trim_end().ends_with('"') {
                return Err(BadQuote::Stray);
            }
            cells.push(domain::trim(&text).to_owned());
            rest = &rest[read..];
        }
        Ok(cells)
    }
}
