//! From lines to rows of cells, whatever separates them.
//!
//! The `csv` crate is not used here: it reads an unclosed quote as one field to the end of the file,
//! which would drop sites in silence, and knows neither trailing comments nor a space before a quote.

use std::collections::VecDeque;
use std::path::Path;

use super::Fault;
use super::heading::Heading;
use super::source::{Line, Lines, MAX_LINE_BYTES};
use crate::domain;

/// How many lines are looked at to tell the delimiter and the columns.
const HEAD_LINES: usize = 200;
const DELIMITERS: [char; 5] = [',', ';', '\t', '|', ' '];
/// A row that starts with one of these is no comment.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

/// A row that holds something, with its cells trimmed.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    pub guessed_encoding: bool,
}

impl Row {
    /// The cell in a column; empty when the row is too short.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The cells that are not empty.
    pub(crate) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Whether the row names columns, one of them a column of domains.
    pub(crate) fn is_header(&self) -> bool {
        self.filled().any(|cell| Heading::of(cell).is_some_and(Heading::holds_domains))
            && !self.holds_name()
    }

    pub(crate) fn holds_name(&self) -> bool {
        self.filled().any(is_name)
    }
}

/// Whether a cell is a usable domain in some spelling.
pub(super) fn is_name(cell: &str) -> bool {
    domain::is_usable(&domain::normalise(cell))
}

/// The rows of a file, without comments and blank rows.
pub(crate) struct Table {
    lines: Lines,
    head: VecDeque<Line>,
    delimiter: char,
}

impl Table {
    pub(crate) fn open(path: &Path) -> Result<Self, Fault> {
        Self::new(Lines::open(path)?)
    }

    pub(super) fn new(mut lines: Lines) -> Result<Self, Fault> {
        let mut head = VecDeque::new();
        let mut declared = None;
        let mut filled = 0;
        while filled < HEAD_LINES
            && let Some(line) = lines.next()?
        {
            let text = without_comment(&line.text);
            if let Some(delimiter) = declared_delimiter(text).filter(|_| filled == 0) {
                declared = Some(delimiter);
            } else {
                // What looks like a comment here may be the inside of a quoted cell.
                filled += usize::from(!domain::trim(text).is_empty());
                head.push_back(line);
            }
        }
        let delimiter = declared.unwrap_or_else(|| likeliest_delimiter(&head));
        Ok(Self { lines, head, delimiter })
    }

    /// The first rows, from which the columns are told.
    pub(crate) fn take_head(&mut self) -> Result<Vec<Row>, Fault> {
        std::iter::from_fn(|| self.next_row().transpose()).take(HEAD_LINES).collect()
    }

    pub(crate) fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        while let Some(mut line) = self.next_line()? {
            let mut cells = split(without_comment(&line.text), self.delimiter);
            let mut quotes = 0;
            // A quoted cell may hold line breaks. It can only end on a line that has a quote.
            while cells == Err(Unsplit::Open) {
                let more = self
                    .next_line()?
                    .filter(|_| line.text.len() < MAX_LINE_BYTES && quotes < HEAD_LINES);
                let Some(more) = more else { break };
                line.text = line.text + "\n" + &more.text;
                line.guessed_encoding |= more.guessed_encoding;
                if more.text.contains('"') {
                    quotes += 1;
                    cells = split(&line.text, self.delimiter);
                }
            }
            let cells = cells.map_err(|_| {
                Fault::at(line.number, "a quotation mark is not closed; close or remove it")
            })?;
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(Some(Row {
                    line: line.number,
                    cells,
                    guessed_encoding: line.guessed_encoding,
                }));
            }
        }
        Ok(None)
    }

    fn next_line(&mut self) -> Result<Option<Line>, Fault> {
        self.head.pop_front().map_or_else(|| self.lines.next(), |line| Ok(Some(line)))
    }
}

/// Excel's `sep=;` line.
fn declared_delimiter(line: &str) -> Option<char> {
    let mut rest = line.trim_matches('"').strip_prefix("sep=")?.chars();
    rest.next().filter(|_| rest.next().is_none())
}

/// The delimiter that splits a header and every row below it, or else the one under which most
/// lines hold a domain. A space is the last resort, since cells hold spaces.
fn likeliest_delimiter(head: &VecDeque<Line>) -> char {
    let merit = |delimiter: char| {
        let (mut names, mut headers, mut split_rows) = (0, 0, 0);
        let mut is_a_table = false;
        for line in head {
            let text = without_comment(&line.text);
            let cells = split(text, delimiter).or_else(|_| split(&format!("{text}\""), delimiter));
            let cells = cells.unwrap_or_default();
            let row = Row { line: line.number, cells, guessed_encoding: false };
            names += usize::from(row.holds_name());
            headers += usize::from(row.is_header());
            split_rows += usize::from(row.cells.len() > 1);
            if row.filled().next().is_some() {
                is_a_table = (is_a_table || row.is_header()) && row.cells.len() > 1;
            }
        }
        (is_a_table && delimiter != ' ', names, delimiter != ' ', headers, split_rows)
    };
    // Of equals the last is taken, so the commonest delimiter comes last.
    DELIMITERS.into_iter().rev().max_by_key(|&delimiter| merit(delimiter)).unwrap_or(',')
}

/// Cuts a `#` comment, which is a whole line or follows a name and white space.
fn without_comment(line: &str) -> &str {
    let text = domain::trim(line);
    let heads_rank_column = text
        .strip_prefix('#')
        .and_then(|rest| rest.strip_prefix([',', ';', '\t']))
        .is_some_and(|rest| {
            rest.split(DELIMITERS).next().and_then(Heading::of).is_some() && !rest.contains('.')
        });
    let is_spreadsheet_error = SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error));
    if text.starts_with('#') && !heads_rank_column && !is_spreadsheet_error {
        return "";
    }
    let (mut quoted, mut after_name, mut after_space) = (false, false, false);
    for (at, c) in line.char_indices() {
        match c {
            '#' if after_name && after_space && !quoted => return &line[..at],
            '"' => quoted = !quoted,
            '.' => after_name = true,
            _ => {}
        }
        after_space = c.is_whitespace();
    }
    line
}

#[derive(Debug, PartialEq)]
enum Unsplit {
    /// A quoted cell has not ended yet.
    Open,
    /// A quote opened on one line, and what closed it on another was not the end of a cell.
    Stray,
}

fn split(line: &str, delimiter: char) -> Result<Vec<String>, Unsplit> {
    let ends_cell = |c: char| c == delimiter || (delimiter == ' ' && c.is_whitespace());
    let mut cells = Vec::new();
    let mut rest = Some(line);
    while let Some(text) = rest {
        let mut text =
            text.trim_start_matches(|c: char| c.is_whitespace() && (c != delimiter || c == ' '));
        let mut cell = String::new();
        while let Some(inside) = text.strip_prefix('"') {
            let (piece, after) = inside.split_once('"').ok_or(Unsplit::Open)?;
            cell.push_str(piece);
            if after.starts_with('"') {
                cell.push('"');
            }
            text = after;
        }
        let (bare, after) =
            text.split_once(ends_cell).map_or((text, None), |(bare, after)| (bare, Some(after)));
        if cell.contains('\n') && !bare.trim().is_empty() {
            return Err(Unsplit::Stray);
        }
        cell.push_str(bare);
        cells.push(domain::trim(&cell).to_owned());
        rest = after;
    }
    Ok(cells)
}
