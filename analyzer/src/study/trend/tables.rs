//! The tables that only a trend has: `changes.csv`, `paired.csv` and `coverage.csv`.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use wmrw_shared::store::derived::{CHANGES_HEADER, COVERAGE_HEADER, PAIRED_HEADER};

use super::Trend;
use crate::csv_file::{self, as_text};
use crate::study::figures::{Answers, Denominator, Questions};
use crate::study::waves::{Seen, Wave};

/// Each site's changes, between successive waves in which its answer is known.
pub(super) struct ChangesCsv<'a, W: Write> {
    csv: csv::Writer<W>,
    questions: &'a Questions<'a>,
    waves: Vec<Cow<'a, str>>,
}

impl<'a, W: Write> ChangesCsv<'a, W> {
    pub(super) fn new(
        mut sink: W,
        questions: &'a Questions,
        waves: &'a [Wave],
    ) -> io::Result<Self> {
        sink.write_all(CHANGES_HEADER.as_bytes())?;
        let waves = waves.iter().map(|wave| as_text(&wave.name)).collect();
        Ok(Self { csv: csv_file::rows(sink), questions, waves })
    }

    pub(super) fn add(&mut self, domain: &str, history: &[Option<Seen>]) -> io::Result<()> {
        let (domain, denominators) = (as_text(domain), self.questions.denominators());
        // For each denominator, the last wave that had the site in it.
        let mut last: Vec<Option<(usize, &Answers)>> = vec![None; denominators.len()];
        for (to, seen) in history.iter().enumerate() {
            let Some(Seen { answers: now, .. }) = seen else { continue };
            // The questions about an obtained robots.txt are all put to a known one too.
            let widest = |&at: &usize| denominators[at] != Denominator::RobotsObtained;
            for among in now.among.members().filter(widest) {
                let Some((from, then)) = last[among].replace((to, now)) else { continue };
                if then.yes == now.yes {
                    continue;
                }
                for (holds, lacks, was) in [(now, then, false), (then, now, true)] {
                    let moved = holds.yes.without(&lacks.yes);
                    let moved = moved.members().map(|at| &self.questions.all()[at]);
                    for question in
                        moved.filter(|question| question.is_followed && question.among == among)
                    {
                        let (subject, waves) = (as_text(&question.subject), &self.waves);
                        let row = (&domain, &question.name, subject, &waves[from], &waves[to]);
                        self.csv.serialize((row, was, !was))?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.csv.flush()
    }
}

pub(super) fn write_paired(path: &Path, trend: &Trend) -> io::Result<()> {
    let pairs = trend.pairs.iter();
    let parts = pairs.flat_map(|pair| {
        trend.groups.parts(&pair.joint.design).into_iter().map(move |part| (pair, part))
    });
    csv_file::write(path, PAIRED_HEADER, parts, |(pair, part), csv| {
        let [from, to] = [pair.from, pair.to].map(|at| as_text(&trend.waves[at].wave.name));
        let (share, [by, group]) = (pair.of(part), part.cells());
        trend.questions.followed().try_for_each(|question| {
            let it = share.change(question);
            csv.serialize((
                (&from, &to, &by, &group),
                (&question.name, as_text(&question.subject), question.denominator.id()),
                (it.of, it.began, it.stopped, it.before, it.after),
                (it.change, it.low, it.high, it.standard_error, pair.joint.design.weighted),
            ))
        })
    })
}

pub(super) fn write_coverage(path: &Path, trend: &Trend) -> io::Result<()> {
    csv_file::write(path, COVERAGE_HEADER, trend.waves.iter(), |it, csv| {
        let [first, _, last] = it.period.days();
        trend.groups.parts(&it.reach.design).into_iter().try_for_each(|part| {
            let (sites, [by, group]) = (it.reach.coverage_of(part), part.cells());
            csv.serialize((
                (
                    as_text(&it.wave.name),
                    by,
                    group,
                    first,
                    last,
                    as_text(&it.wave.provenance.source_code),
                ),
                (sites.iter().sum::<u64>(), sites),
            ))
        })
    })
}
