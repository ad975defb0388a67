//! From lines to rows of cells, whatever separates them.

use std::collections::VecDeque;
use std::path::Path;

use super::heading::{Heading, SAMPLE_TITLES};
use super::source::{MAX_LINE_BYTES, RawRow, RawRows, Size};
use super::splitter::{BadQuote, Splitter};
use super::{Fault, Limit};
use crate::input::domain;

/// How many lines are looked at to tell the delimiter and the columns.
const HEAD_LINES: usize = 200;
/// Comments and blank lines among them are kept too, up to this many.
const HEAD_LINES_IN_ALL: usize = 10 * HEAD_LINES;
const DELIMITERS: [char; 5] = [',', ';', '\t', '|', ' '];
/// A row that starts with one of these is no comment.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"];

/// A row that holds something, with its cells trimmed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    pub line: u64,
    pub cells: Vec<String>,
    /// If a comment was cut off, the cells that the line has with it.
    pub with_comment: Vec<String>,
    pub guessed_encoding: bool,
    /// It starts with `#`, as in `#101,a.example`, and is no comment.
    pub is_hashed: bool,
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

    /// Where the titles of `sample.csv` start, if it has them. It is then a header, whatever else it holds.
    pub(super) fn sample_titles(&self) -> Option<usize> {
        self.cells.windows(SAMPLE_TITLES.len()).position(|cells| cells == SAMPLE_TITLES)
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
    lines: RawRows,
    head: VecDeque<RawRow>,
    splitter: Splitter,
    /// The header's number of columns, once it has been read.
    width: Option<usize>,
}

impl Table {
    pub(crate) fn open(path: &Path, limit: Limit) -> Result<Self, Fault> {
        Self::new(RawRows::open(path, limit)?)
    }

    pub(super) fn new(mut lines: RawRows) -> Result<Self, Fault> {
        let mut head = VecDeque::new();
        let mut declared = None;
        let mut filled = 0;
        while filled < HEAD_LINES
            && head.len() < HEAD_LINES_IN_ALL
            && let Some(line) = lines.next()?
        {
            let text = without_comment(&line.text);
            if let Some(delimiter) = declared_delimiter(text).filter(|_| filled == 0) {
                declared = Some(delimiter);
            } else if filled > 0 || !domain::trim(text).is_empty() {
                // What looks like a comment here may be the inside of a quoted cell.
                filled += usize::from(!domain::trim(text).is_empty());
                head.push_back(line);
            }
        }
        let delimiter = declared.unwrap_or_else(|| likeliest_delimiter(&head));
        Ok(Self { lines, head, splitter: Splitter::new(delimiter), width: None })
    }

    pub(super) fn size(&self) -> Size {
        self.lines.size
    }

    /// The first rows, from which the columns are told.
    pub(crate) fn take_head(&mut self) -> Result<Vec<Row>, Fault> {
        std::iter::from_fn(|| self.next_row().transpose()).take(HEAD_LINES).collect()
    }

    pub(crate) fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        while let Some(mut line) = self.next_line()? {
            let mut cells = self.cells(&line.text);
            let mut quotes = 0;
            // A quoted cell may hold line breaks. It can only end on a line that has a quote.
            while cells == Err(BadQuote::Open) {
                let more = self
                    .next_line()?
                    .filter(|_| line.text.len() < MAX_LINE_BYTES && quotes < HEAD_LINES);
                let Some(more) = more else { break };
                line.text = line.text + "\n" + &more.text;
                line.guessed_encoding |= more.guessed_encoding;
                if more.text.contains('"') {
                    quotes += 1;
                    cells = self.splitter.split(&line.text);
                }
            }
            let cells = cells.map_err(|_| {
                Fault::at(line.number, "a quotation mark is not closed; close or remove it")
            })?;
            if cells.iter().any(|cell| !cell.is_empty()) {
                let text = domain::trim(&line.text);
                let is_hashed = text.starts_with('#') && !is_spreadsheet_error(text);
                let with_comment = self.with_comment(&line.text);
                let RawRow { number, guessed_encoding, .. } = line;
                let row = Row { line: number, cells, with_comment, guessed_encoding, is_hashed };
                if self.width.is_none() && row.is_header() {
                    self.width = Some(row.cells.len());
                }
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// Under a header, a `#` in one column must not hide a name in a later one.
    fn cells(&mut self, line: &str) -> Result<Vec<String>, BadQuote> {
        let text = without_comment(line);
        let cells = self.splitter.split(text)?;
        let Some(width) = self.width.filter(|&it| cells.len() < it && text.len() < line.len())
        else {
            return Ok(cells);
        };
        let whole = self.splitter.split(line).unwrap_or_default();
        let is_remark = text.is_empty() && !whole.first().is_some_and(|cell| is_tag(cell));
        let mut hidden = whole.iter().take(width).skip(cells.len());
        if is_remark
            || self.splitter.delimiter == ' '
            || !hidden.any(|it| it.split(DELIMITERS).any(is_dotted))
        {
            return Ok(cells);
        }
        let own_text = |cell: &String| match cell.starts_with('#') {
            true => cell.clone(),
            false => without_comment(cell).trim_end().to_owned(),
        };
        Ok(whole.iter().map(own_text).collect())
    }

    fn with_comment(&mut self, line: &str) -> Vec<String> {
        let is_cut = line.contains('#') && without_comment(line).len() < line.len();
        match is_cut && self.splitter.delimiter != ' ' {
            true => self.splitter.split(line).unwrap_or_default(),
            false => Vec::new(),
        }
    }

    fn next_line(&mut self) -> Result<Option<RawRow>, Fault> {
        self.head.pop_front().map_or_else(|| self.lines.next(), |line| Ok(Some(line)))
    }
}

/// Excel's `sep=;` line.
fn declared_delimiter(line: &str) -> Option<char> {
    let mut rest = line.trim_matches('"').strip_prefix("sep=")?.chars();
    rest.next().filter(|mark| mark.is_ascii() && rest.next().is_none())
}

/// The delimiter that splits a header and every row below it, or else the one under which most
/// lines hold a domain. A space is the last resort, since cells hold spaces.
fn likeliest_delimiter(head: &VecDeque<RawRow>) -> char {
    let merit = |delimiter: char| {
        let (mut names, mut headers, mut split_rows) = (0, 0, 0);
        let (mut is_ours, mut is_a_table) = (false, false);
        let mut splitter = Splitter::new(delimiter);
        for line in head {
            let text = without_comment(&line.text);
            let cells = splitter.split(text).or_else(|_| splitter.split(&format!("{text}\"")));
            let cells = cells.unwrap_or_default();
            let row = Row { line: line.number, cells, ..Row::default() };
            is_ours |= names == 0 && row.sample_titles().is_some();
            names += usize::from(row.holds_name());
            headers += usize::from(row.is_header());
            split_rows += usize::from(row.cells.len() > 1);
            // A name on a line of its own may have been added to any table.
            let is_added =
                row.cells.len() == 1 && is_name(row.cell(0)) && !text.contains(DELIMITERS);
            if row.filled().next().is_some() && !is_added {
                is_a_table = (is_a_table || row.is_header()) && row.cells.len() > 1;
            }
        }
        (is_ours, is_a_table && delimiter != ' ', names, delimiter != ' ', headers, split_rows)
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
    let is_row = heads_rank_column || is_spreadsheet_error(text) || is_tagged(text);
    if text.starts_with('#') && !is_row && !heads_reversed_names(text) {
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

/// Whether a line is a header like Common Crawl's, which has a `#` before each title.
fn heads_reversed_names(line: &str) -> bool {
    let is_title = |cell: &str| Heading::of(cell) == Some(Heading::ReversedDomain);
    line.split('#').flat_map(|titles| titles.split([',', ';', '\t', '|'])).any(is_title)
}

fn is_spreadsheet_error(line: &str) -> bool {
    SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))
}

/// Whether a line is like `#101,a.example`: a rank or a ticket, and then a name. If only a space is
/// between them, it must be a number.
fn is_tagged(line: &str) -> bool {
    let Some(at) = line.find(DELIMITERS) else { return false };
    let (tag, rest) = line.split_at(at);
    let number = tag.trim_start_matches('#').trim_end_matches(['.', ':', ')']);
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    is_tag(tag) && (is_number || !rest.starts_with(' ')) && rest.split(DELIMITERS).any(is_dotted)
}

/// Whether a word may be meant as a name, be it a broken one.
fn is_dotted(word: &str) -> bool {
    is_name(word) || word.split('.').skip(1).any(|label| label.starts_with(char::is_alphabetic))
}

/// Whether a first cell is like `#news`, and not a remark or a name that was commented out.
fn is_tag(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|rest| {
        !rest.starts_with(|c: char| c.is_whitespace() || c == '#')
            && !rest.split(DELIMITERS).any(is_dotted)
    })
}
