//! `figures.csv` and `differences.csv`, of a report or of a trend.

use std::io;
use std::path::Path;

use wmrw_shared::store::derived::{DIFFERENCES_HEADER, FIGURES_HEADER};

use super::{Counts, Questions};
use crate::csv_file::{self, as_text};
use crate::study::collection::{Design, Period};
use crate::study::groups::Groups;

/// One panel of one wave.
#[derive(Clone, Copy)]
pub(crate) struct Sheet<'a> {
    pub wave: &'a str,
    pub period: Option<Period>,
    pub source: &'a str,
    pub panel: &'static str,
    pub counts: &'a Counts,
    pub design: &'a Design,
}

pub(crate) fn write_figures(
    path: &Path,
    questions: &Questions,
    groups: &Groups,
    sheets: &[Sheet],
) -> io::Result<()> {
    let parts = sheets
        .iter()
        .flat_map(|it| groups.parts(it.design).into_iter().map(move |part| (it, part)));
    csv_file::write(path, FIGURES_HEADER, parts, |(sheet, part), csv| {
        let (wave, date) = (as_text(sheet.wave), sheet.period.map(|it| it.days()[1].to_string()));
        let (share, [by, group]) = (sheet.counts.of(sheet.design, part), part.cells());
        questions.all().iter().try_for_each(|question| {
            let it = share.rate(question);
            csv.serialize((
                (&wave, sheet.panel, &by, &group),
                (&question.name, as_text(&question.subject), question.denominator.id()),
                (it.count, it.of, it.rate, it.low, it.high, it.standard_error),
                (sheet.design.weighted, &date, as_text(sheet.source)),
            ))
        })
    })
}

/// A difference with an unknown rate has no row.
pub(crate) fn write_differences(
    path: &Path,
    questions: &Questions,
    groups: &Groups,
    sheets: &[Sheet],
) -> io::Result<()> {
    let pairs = sheets.iter().flat_map(|sheet| {
        let pairs = groups.breakdowns(sheet.design).into_iter().flat_map(|it| it.contrasts());
        pairs.map(move |pair| (sheet, pair))
    });
    csv_file::write(path, DIFFERENCES_HEADER, pairs, |(sheet, pair), csv| {
        let [ours, theirs] = pair.map(|part| sheet.counts.of(sheet.design, part));
        let (wave, [[by, group], [_, versus]]) = (as_text(sheet.wave), pair.map(|it| it.cells()));
        questions.all().iter().try_for_each(|question| {
            let Some(it) = ours.less(&theirs, question) else { return Ok(()) };
            csv.serialize((
                (&wave, sheet.panel, &by, &group, &versus),
                (&question.name, as_text(&question.subject), question.denominator.id()),
                (it.difference, it.low, it.high, it.standard_error, sheet.design.weighted),
            ))
        })
    })
}
