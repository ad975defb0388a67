//! A table as LaTeX floats that need only `booktabs`.
//!
//! One that is too wide or too long for a page goes on in further floats. Widths are estimated in
//! letters, of which a column of a two-column page holds about 56 at this size.

use std::fmt::Write;

use wmrw_shared::base::text::thousands;

use super::tex::{breadth, escaped, self_contained};
use crate::page::table::{Cell, Rank, Row, Table};

const COLUMN: usize = 56;
const PAGE: usize = 80;
/// Of a float, without its caption.
const LINES: usize = 44;
/// The least that the labels get.
const LABELS: usize = 18;
/// The space between two columns.
const GAP: usize = 2;

const PREAMBLE: &str = "% Needs \\usepackage{booktabs}.\n\
    \\providecommand{\\wmrwcell}[2]{\\begin{tabular}[t]{@{}r@{}}#1\\\\[-1pt]\\scriptsize#2\\end{tabular}}\n";

/// Where the size of the denominator stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Size {
    Caption(Option<u64>),
    Headings,
    Labels,
    Cells,
}

struct Column {
    at: usize,
    /// The title, and the size of the denominator if it stands there.
    heading: Vec<String>,
    /// `None` for text, which wraps.
    width: Option<usize>,
}

pub(in crate::page) fn latex(table: &Table) -> String {
    let size = Size::of(table);
    let columns =
        Vec::from_iter((0..table.headings.len() - 1).map(|at| Column::new(table, at, size)));
    let wanted = |it: &Column| it.width.unwrap_or(LABELS) + GAP;
    let mut tex = PREAMBLE.to_owned();
    let mut floats = 0;
    for columns in within(&columns, PAGE - LABELS, wanted) {
        let labels = table.rows.iter().map(|row| breadth(&row.label)).max().unwrap_or(0);
        let is_wide = labels.min(LABELS + 6) + columns.iter().map(wanted).sum::<usize>() > COLUMN
            || columns.iter().any(|it| it.width.is_none());
        let float = Float { table, size, columns, is_wide };
        let heading = |it: &Column| {
            breadth(&it.heading[0]) / it.width.unwrap_or(LABELS).max(1) + it.heading.len()
        };
        let room = LINES.saturating_sub(columns.iter().map(heading).max().unwrap_or(0));
        for rows in within(&table.rows, room, |row| float.lines(row)) {
            float.write(&mut tex, rows, floats > 0);
            floats += 1;
        }
    }
    self_contained(tex)
}

/// Runs of `items` that each take at most `room`, or are a single item. There is at least one.
fn within<T>(mut items: &[T], room: usize, takes: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut runs = Vec::new();
    while !items.is_empty() || runs.is_empty() {
        let sums = items.iter().scan(0, |sum, item| {
            *sum += takes(item);
            Some(*sum)
        });
        let fitting = sums.take_while(|&sum| sum <= room).count();
        let (run, rest) = items.split_at(fitting.max(1).min(items.len()));
        runs.push(run);
        items = rest;
    }
    runs
}

/// The denominator of all rates among `cells`: `Some(None)` without a rate, `None` if they differ.
fn common_size<'a>(cells: impl Iterator<Item = &'a Cell>) -> Option<Option<u64>> {
    let mut sizes = cells.filter_map(Cell::rate).map(|rate| rate.of);
    let first = sizes.next();
    sizes.all(|size| Some(size) == first).then_some(first)
}

fn sized(size: Option<Option<u64>>) -> Option<String> {
    size.flatten().map(|size| format!("n = {}", thousands(size)))
}

impl Size {
    fn of(table: &Table) -> Self {
        match common_size(table.rows.iter().flat_map(|row| &row.cells)) {
            Some(size) => Self::Caption(size),
            None if (0..table.headings.len()).all(|at| common_size(table.column(at)).is_some()) => {
                Self::Headings
            }
            None if table.rows.iter().all(|row| common_size(row.cells.iter()).is_some()) => {
                Self::Labels
            }
            None => Self::Cells,
        }
    }

    /// A cell's value, and the lines under it.
    fn lines(self, cell: &Cell) -> Vec<String> {
        let shown = cell.shown();
        let own = cell.rate().filter(|it| self == Self::Cells && it.of > 0).map(|it| Some(it.of));
        let detail = shown.detail.replace("no sampling error", "exact");
        let lines = [shown.value]
            .into_iter()
            .chain(detail.split(", ").map(str::to_owned))
            .chain(sized(own));
        lines.filter(|line| !line.is_empty()).collect()
    }
}

impl Column {
    fn new(table: &Table, at: usize, size: Size) -> Self {
        // The lines under a value are in smaller letters.
        let takes = |(nth, line): (usize, String)| breadth(&line) * if nth == 0 { 10 } else { 9 };
        let lines = table.column(at).flat_map(|cell| size.lines(cell).into_iter().enumerate());
        let cells = lines.map(takes).max().unwrap_or(0).div_ceil(10);
        let size = sized(common_size(table.column(at))).filter(|_| size == Size::Headings);
        let title = &table.headings[at + 1];
        let words = title.split([' ', '-']).chain(size.as_deref()).map(|word| breadth(word) + 1);
        // A long title takes about four lines.
        let width = words.fold(breadth(title) / 3, usize::max).min(LABELS).max(cells);
        let heading = [title.clone()].into_iter().chain(size).collect();
        Self { at, heading, width: (!table.holds_text(at)).then_some(width) }
    }
}

struct Float<'a> {
    table: &'a Table,
    size: Size,
    columns: &'a [Column],
    /// It takes both columns of a two-column page.
    is_wide: bool,
}

impl Float<'_> {
    /// How many columns wrap, and the letters that the others take with all gaps.
    fn division(&self) -> (usize, usize) {
        let texts = self.columns.iter().filter(|it| it.width.is_none()).count();
        (1 + texts, self.columns.iter().map(|it| it.width.unwrap_or(0) + GAP).sum())
    }

    fn note(&self, row: &Row) -> String {
        let size = sized(common_size(row.cells.iter())).filter(|_| self.size == Size::Labels);
        let parts = [row.note.clone()].into_iter().chain(size).filter(|it| !it.is_empty());
        Vec::from_iter(parts).join("; ")
    }

    /// The letters that a column of text can have.
    fn room(&self) -> usize {
        let (texts, taken) = self.division();
        if self.is_wide { PAGE } else { COLUMN }.saturating_sub(taken).max(texts) / texts
    }

    /// Short labels leave their room to the space between the columns.
    fn text_column(&self, rows: &[Row]) -> String {
        let (texts, taken) = self.division();
        let labels =
            rows.iter().flat_map(|row| [breadth(&row.label) + 2, breadth(&self.note(row))]);
        match labels.fold(breadth(&self.table.headings[0]), usize::max) * 6 / 5 {
            longest if texts == 1 && longest < self.room() => {
                format!("p{{{}em}}", longest as f64 / 2.0)
            }
            _ => format!("p{{\\dimexpr(\\linewidth-{}em)/{texts}\\relax}}", taken as f64 / 2.0),
        }
    }

    fn lines(&self, row: &Row) -> usize {
        let wrapping = |text: &str| breadth(text).div_ceil(self.room() * 9 / 10 + 1);
        let cells = self.columns.iter().map(|it| match &row.cells[it.at] {
            Cell::Text(text) => wrapping(text),
            cell => self.size.lines(cell).len(),
        });
        cells.fold(wrapping(&row.label) + wrapping(&self.note(row)), usize::max)
    }

    fn write(&self, tex: &mut String, rows: &[Row], is_continued: bool) {
        let Self { table, size, columns, .. } = *self;
        let float = if self.is_wide { "table*" } else { "table" };
        let mut caption = table.caption.clone() + ".";
        if table.rows.iter().flat_map(|row| &row.cells).any(Cell::has_interval) {
            caption += " Under each figure is its 95% interval.";
        }
        if let Size::Caption(size) = size {
            caption.extend(sized(Some(size)).map(|size| format!(" {size}.")));
        }
        let caption = match is_continued {
            true => format!(
                "\\addtocounter{{table}}{{-1}}\\caption[]{{{}}}",
                escaped(&format!("(Continued.) {caption}"))
            ),
            false => format!("\\caption{{{}}}\\label{{tab:{}}}", escaped(&caption), table.id),
        };
        let text = self.text_column(rows);
        let kinds = String::from_iter(columns.iter().map(|it| it.width.map_or(&*text, |_| "r")));
        let headings = columns.iter().map(|it| {
            let lines = Vec::from_iter(it.heading.iter().map(|line| escaped(line)));
            match it.width {
                Some(width) if lines.len() > 1 || breadth(&it.heading[0]) >= width => {
                    format!(
                        "\\parbox[b]{{{}em}}{{\\raggedleft {}}}",
                        width as f64 / 2.0,
                        lines.join("\\\\")
                    )
                }
                _ => lines.join(" "),
            }
        });
        let headings = Vec::from_iter([escaped(&table.headings[0])].into_iter().chain(headings));
        let _ = writeln!(
            tex,
            "\\begin{{{float}}}[tp]\n{caption}\n\\smallskip\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{.45em}}\n\
             \\begin{{tabular*}}{{\\linewidth}}{{@{{\\extracolsep{{\\fill}}}}{text}{kinds}@{{}}}}\n\\toprule\n{} \\\\\n\\midrule",
            headings.join(" & ")
        );
        let is_tall = rows.iter().any(|row| self.lines(row) > 1);
        for (nth, row) in rows.iter().enumerate() {
            *tex += if is_tall && nth > 0 { "\\addlinespace[2pt]\n" } else { "" };
            self.write_row(tex, row);
        }
        let _ = writeln!(tex, "\\bottomrule\n\\end{{tabular*}}\n\\end{{{float}}}");
    }

    fn write_row(&self, tex: &mut String, row: &Row) {
        let (label, note) = (escaped(&row.label), escaped(&self.note(row)));
        let _ = match row.rank {
            Rank::Plain => write!(tex, "\\raggedright {label}"),
            Rank::Minor => write!(tex, "\\raggedright\\leftskip1em {label}"),
            Rank::Major => write!(tex, "\\raggedright\\textbf{{{label}}}"),
        };
        if !note.is_empty() {
            let _ = write!(tex, "\\newline{{\\scriptsize {note}}}");
        }
        for column in self.columns {
            let lines =
                Vec::from_iter(self.size.lines(&row.cells[column.at]).iter().map(|it| escaped(it)));
            let _ = match &lines[..] {
                _ if column.width.is_none() => write!(tex, " & \\raggedright {}", lines.concat()),
                [value, below @ ..] if !below.is_empty() => {
                    write!(tex, " & \\wmrwcell{{{value}}}{{{}}}", below.join("\\\\\\scriptsize "))
                }
                _ => write!(tex, " & {}", lines.concat()),
            };
        }
        // In a cell that is set ragged, `\\` only breaks the line.
        *tex += " \\tabularnewline\n";
    }
}
