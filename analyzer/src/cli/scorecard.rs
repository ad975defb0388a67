//! `analyzer scorecard`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::cli::{conclude, results, tell};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::store::data_dir::DataDir;

use crate::scan::{Row, index_path, scorecard};

/// The index has them all.
const SHOWN_ROWS: usize = 30;

pub(super) fn run(dir: &DataDir, codebook: Option<&Path>) -> anyhow::Result<ExitCode> {
    let _hold = dir.hold_for_deriving();
    let done = scorecard(dir, &Codebook::load(codebook)?)?;
    let mut out = results();
    write_table(&mut out, &done.rows)?;
    for (kind, texts) in [("warning", &done.warnings), ("error", &done.faults)] {
        texts.iter().for_each(|text| tell(format!("{kind}: {text}")));
    }
    if done.removed > 0 {
        tell(format!("Removed {} after an opt-out.", counted(done.removed, "snapshot")));
    }
    tell(format!(
        "Scored {}; {} has {}.",
        counted(done.scored, "scan"),
        dir.snapshots().display(),
        counted(done.rows.len() as u64, "snapshot"),
    ));
    tell(format!("Open {}", index_path(dir).display()));
    conclude(out, done.faults.is_empty())
}

fn write_table(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    let (shown, rest) = rows.split_at(rows.len().min(SHOWN_ROWS));
    let Some(width) = shown.iter().map(|row| row.domain.len().max(4)).max() else {
        return Ok(());
    };
    writeln!(out, "place  {:width$}  grade  score  coverage", "site")?;
    for row in shown {
        let place = row.place.map_or("-".to_owned(), |place| place.to_string());
        let grade = printable(row.grade.as_deref().unwrap_or("-"));
        let score = row.score.filter(|_| row.grade.is_some());
        let score = score.map_or("-".to_owned(), |score| format!("{:.1}", score.get()));
        let note = row.note.map(|note| format!("  {note}")).unwrap_or_default();
        let (domain, coverage) = (&row.domain, row.coverage * 100.0);
        writeln!(
            out,
            "{place:>5}  {domain:width$}  {grade:5}  {score:>5}  {coverage:>7.0}%{note}"
        )?;
    }
    if !rest.is_empty() {
        writeln!(out, "       and {}", counted(rest.len() as u64, "more site"))?;
    }
    Ok(())
}
