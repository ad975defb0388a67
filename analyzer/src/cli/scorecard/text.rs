//! The scorecard on a terminal: the ranking, then what each site can do and what changed.

use std::io::{self, Write};

use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::store::snapshot::Points;

use crate::scan::{Earlier, Row, Scoring};

/// The index has them all.
const SHOWN_ROWS: usize = 30;
/// So has a site's page.
const SHOWN_CHANGES: usize = 5;

pub(super) fn write(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    let (shown, rest) = rows.split_at(rows.len().min(SHOWN_ROWS));
    let mut lines = table(shown);
    if !rest.is_empty() {
        lines.push(format!("       and {}", counted(rest.len() as u64, "more site")));
    }
    lines.extend(shown.iter().flat_map(details));
    // A snapshot may be a stranger's.
    lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))
}

fn table(rows: &[Row]) -> Vec<String> {
    let Some(width) = rows.iter().map(|row| row.domain.len().max(4)).max() else {
        return Vec::new();
    };
    let line = |row: &Row| {
        let (domain, coverage) = (&row.domain, row.coverage * 100.0);
        let (place, grade, score, note) = match (row.standing(), row.place, &row.grade) {
            (Ok(score), Some(place), Some(grade)) => {
                (place.to_string(), grade.as_str(), format!("{:.1}", score.get()), row.note)
            }
            (standing, ..) => ("-".to_owned(), "-", "-".to_owned(), standing.err()),
        };
        let note = note.map(|note| format!("  {note}")).unwrap_or_default();
        format!("{place:>5}  {domain:width$}  {grade:5}  {score:>5}  {coverage:>7.0}%{note}")
    };
    let heading = format!("place  {:width$}  grade  score  coverage", "site");
    [heading].into_iter().chain(rows.iter().map(line)).collect()
}

fn details(row: &Row) -> Vec<String> {
    let mut lines = Vec::new();
    if row.method == Scoring::Current {
        for (fix, number) in row.fixes.iter().zip(1..) {
            let (title, points) = (&fix.title, fix.points.get());
            lines.push(format!("  {number}. {title} (up to +{points}): {}", fix.finding));
            lines.push(format!("     {}", fix.advice));
        }
        lines.extend(row.previous.iter().flat_map(since));
    }
    if let Some(unscored) = &row.unscored {
        let signals = unscored.signals.iter().map(|it| format!("{} {}", it.title, it.state));
        let (day, signals) = (unscored.visited_at.day(), Vec::from_iter(signals).join(", "));
        lines.push(format!("  Not scored, from the study's visit on {day}: {signals}."));
    }
    let open = row.score_at_most.filter(|&most| row.place.is_some() && Some(most) > row.score);
    let open = open.map(|most| format!(", and up to {} with what is unknown", most.get()));
    let rating = match row.standing() {
        Ok(_) => rating(row.grade.as_deref(), row.score) + &open.unwrap_or_default(),
        Err(why) => format!("no grade, as it {why}"),
    };
    let heading = format!("{}, scanned on {}: {rating}", row.domain, row.scanned_at.day());
    [String::new(), heading].into_iter().chain(lines).collect()
}

fn rating(grade: Option<&str>, score: Option<Points>) -> String {
    let rating = |(grade, score): (&str, Points)| format!("grade {grade}, {} of 100", score.get());
    grade.zip(score).map_or("no grade".to_owned(), rating)
}

fn since(previous: &Earlier) -> Vec<String> {
    let day = previous.scanned_at.day();
    if !previous.comparable {
        return vec![format!(
            "  The scan of {day} was scored by another method, and is not compared."
        )];
    }
    if previous.changes.is_empty() {
        return vec![format!("  No points have changed since {day}.")];
    }
    let points = |it: Option<Points>| it.map_or("unknown".to_owned(), |it| it.get().to_string());
    let (shown, rest) = previous.changes.split_at(previous.changes.len().min(SHOWN_CHANGES));
    let changes = shown.iter().map(|it| {
        format!("    {}: {} to {}. {}", it.title, points(it.before), points(it.after), it.finding)
    });
    let more = (!rest.is_empty()).then(|| format!("    and {} more", rest.len()));
    let heading =
        format!("  Changed since {day} ({}):", rating(previous.grade.as_deref(), previous.score));
    [heading].into_iter().chain(changes).chain(more).collect()
}
