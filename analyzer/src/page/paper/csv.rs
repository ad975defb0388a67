//! A table as CSV. Each number has a column of its own, a share is from 0 to 1, and a
//! difference is in percentage points, as the captions say.

use indexmap::IndexSet;

use crate::csv_file::{as_text, rows};
use crate::page::table::{Cell, Table};
use crate::page::wording::slug;

pub(in crate::page) fn csv(table: &Table) -> String {
    let has_notes = table.rows.iter().any(|row| !row.note.is_empty());
    let widest = |at| table.column(at).map(values).max_by_key(Vec::len).unwrap_or_default();
    let columns = Vec::from_iter((0..table.headings.len() - 1).map(widest));

    let mut titles = IndexSet::new();
    let mut entitle = |title: String| {
        let numbered = (2..).map(|nth| format!("{title}_{nth}"));
        let mut candidates = [title.clone()].into_iter().chain(numbered);
        let free = candidates.find(|it| !it.is_empty() && !titles.contains(it));
        titles.extend(free);
    };
    entitle(slug(&table.headings[0], "_"));
    if has_notes {
        entitle("note".to_owned());
    }
    for (heading, column) in table.headings[1..].iter().zip(&columns) {
        column.iter().for_each(|(suffix, _)| entitle(slug(heading, "_") + suffix));
    }

    let lines = table.rows.iter().map(|row| {
        let labels = [&row.label, &row.note].into_iter().take(1 + usize::from(has_notes));
        let cells = row.cells.iter().zip(&columns).flat_map(|(cell, column)| {
            let own = values(cell).into_iter().map(|(_, value)| value);
            own.chain(std::iter::repeat(String::new())).take(column.len())
        });
        Vec::from_iter(labels.map(|it| as_text(it).into_owned()).chain(cells))
    });
    let mut csv = rows(Vec::new());
    for line in [Vec::from_iter(titles)].into_iter().chain(lines) {
        csv.write_record(line).expect("rows of one length, written to memory");
    }
    String::from_utf8_lossy(&csv.into_inner().expect("written to memory")).into_owned()
}

/// Each with the suffix of its column's title.
fn values(cell: &Cell) -> Vec<(&'static str, String)> {
    let number = |it: Option<f64>| it.map(|it| it.to_string()).unwrap_or_default();
    let in_points = |share: f64| Some((share * 1e9).round() / 1e7);
    let with_interval =
        |all: [Option<f64>; 3]| ["", "_low", "_high"].into_iter().zip(all.map(number));
    match cell {
        Cell::Rate(it) | Cell::Doubtful(it) => with_interval([it.rate, it.low, it.high])
            .chain([("_count", it.count.to_string()), ("_of", it.of.to_string())])
            .collect(),
        Cell::Difference(it) => with_interval(
            it.map_or([None; 3], |it| [it.difference, it.low, it.high].map(in_points)),
        )
        .collect(),
        Cell::Shift(it) => vec![
            ("", number(it.points)),
            ("_added", it.gained.to_string()),
            ("_removed", it.lost.to_string()),
        ],
        Cell::Share(it) | Cell::Number(it) => vec![("", number(*it))],
        Cell::Lost(sites) => vec![("", (-i128::from(*sites)).to_string())],
        Cell::Sites(sites) => vec![("", sites.to_string())],
        Cell::Text(text) => vec![("", as_text(text).into_owned())],
        Cell::NotApplicable(()) => vec![("", String::new())],
    }
}
