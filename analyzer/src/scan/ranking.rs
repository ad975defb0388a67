//! A site as the index, the terminal and `--json` show it, and its place among the others.

use std::cmp::Reverse;

use serde::Serialize;
use wmrw_shared::base::time::Time;
use wmrw_shared::model::scan::file_stem;
use wmrw_shared::model::visit::Stop;
use wmrw_shared::store::snapshot::CheckResult::{Fail, Unknown};
use wmrw_shared::store::snapshot::{Fix, Points, Snapshot};

use super::changes::Earlier;
use super::unscored::Unscored;

/// How many fixes a row has. The snapshot has them all.
const FIRST_FIXES: usize = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    pub domain: String,
    /// Equal scores share a place. Only a grade by the current method has one.
    pub place: Option<usize>,
    pub grade: Option<String>,
    pub score: Option<Points>,
    pub score_at_most: Option<Points>,
    pub coverage: f64,
    pub method: Scoring,
    /// Why the scan ended early, or gave no grade. It follows "This site".
    pub note: Option<&'static str>,
    pub scanned_at: Time,
    rank: Option<u64>,
    category: Option<String>,
    /// Within the scorecard's folder.
    page: String,
    pub fixes: Vec<Fix>,
    pub previous: Option<Earlier>,
    pub unscored: Option<Unscored>,
}

/// How a snapshot's method relates to the one in use.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scoring {
    Current,
    /// A codebook with other weights or rules.
    Other,
    /// That of release 1.0.0, which left out of the score what could not be judged.
    Old,
}

impl Row {
    pub(super) fn of(snapshot: &Snapshot, method_sha256: &str) -> Self {
        Self {
            domain: snapshot.domain.clone(),
            place: None,
            grade: snapshot.grade.clone(),
            score: snapshot.score,
            score_at_most: snapshot.score_at_most,
            coverage: snapshot.coverage,
            method: match snapshot.method_sha256 == method_sha256 {
                _ if snapshot.is_of_the_old_method() => Scoring::Old,
                true => Scoring::Current,
                false => Scoring::Other,
            },
            note: note(snapshot),
            scanned_at: snapshot.scanned_at,
            rank: snapshot.rank,
            category: snapshot.category.clone(),
            page: format!("sites/{}.html", file_stem(&snapshot.domain)),
            fixes: snapshot.fixes.iter().flatten().take(FIRST_FIXES).cloned().collect(),
            previous: None,
            unscored: None,
        }
    }

    /// The score that can be held against another's, or why there is none.
    pub(crate) fn standing(&self) -> Result<Points, &'static str> {
        match self.method {
            Scoring::Old => Err("was scored by the old method"),
            Scoring::Other => Err("was scored with other weights or rules"),
            Scoring::Current => {
                self.score.filter(|_| self.grade.is_some()).ok_or(self.note.unwrap_or(TOO_LITTLE))
            }
        }
    }
}

const TOO_LITTLE: &str = "showed too little to be judged";

fn note(snapshot: &Snapshot) -> Option<&'static str> {
    let result = |id| snapshot.checks.get(id).map(|check| check.result);
    let is_walled = [result("A2"), result("A3")] == [Some(Fail), Some(Unknown)];
    Some(match snapshot.stop {
        Some(Stop::Declined) => "declined the scan",
        Some(Stop::OriginUnreachable) => "could not be reached",
        Some(Stop::RobotsUnreachable) => "gave no readable robots.txt",
        Some(Stop::RateLimitedStop | Stop::CrawlDelayTooLong) => "asked us to slow down",
        None if snapshot.grade.is_some() => return None,
        _ if is_walled => "turned the scan away",
        _ if snapshot.home_served == Some(false) => "served no home page",
        Some(Stop::EdgeRefused) => "turned the scan away",
        None => TOO_LITTLE,
    })
}

/// Sites that have a standing by their score, then the others by name.
pub(super) fn rank(rows: &mut [Row]) {
    let best_first = |row: &Row| Reverse(row.standing().ok());
    rows.sort_by(|a, b| (best_first(a), &a.domain).cmp(&(best_first(b), &b.domain)));
    let mut above = None;
    for (row, place) in rows.iter_mut().zip(1..).filter(|(row, _)| row.standing().is_ok()) {
        let tie = above.filter(|&(score, _)| score == row.score);
        above = tie.or(Some((row.score, place)));
        row.place = above.map(|(_, place)| place);
    }
}
