//! What changed at a site since its scan before.

use std::cmp::Reverse;

use serde::Serialize;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::CriterionId;
use wmrw_shared::store::snapshot::{Evidence, Points, Snapshot};

/// An earlier scan, in short.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Earlier {
    pub scanned_at: Time,
    pub grade: Option<String>,
    pub score: Option<Points>,
    /// It was scored as the latest was. If not, a difference may be the method's.
    pub comparable: bool,
    /// What differs in the scan after it, the largest first; empty unless both were scored alike.
    pub changes: Vec<Change>,
}

/// A criterion whose points differ. They are `None` where it could not be judged.
#[derive(Serialize)]
pub(crate) struct Change {
    pub criterion: CriterionId,
    pub title: String,
    pub before: Option<Points>,
    pub after: Option<Points>,
    /// What the later scan found.
    pub finding: String,
}

impl Earlier {
    pub(super) fn new(snapshot: &Snapshot, next: &Snapshot, latest: &Snapshot) -> Self {
        let is_scored_like = |other: &Snapshot| {
            (&snapshot.format, &snapshot.method_sha256) == (&other.format, &other.method_sha256)
        };
        let pairs = snapshot.evidence().zip(next.evidence()).filter(|_| is_scored_like(next));
        let mut changes: Vec<_> =
            pairs.filter_map(|(before, after)| Change::between(before, after)).collect();
        changes.sort_by_key(|change| Reverse(change.size()));
        Self {
            scanned_at: snapshot.scanned_at,
            grade: snapshot.grade.clone(),
            score: snapshot.score,
            comparable: is_scored_like(latest),
            changes,
        }
    }
}

impl Change {
    fn size(&self) -> Points {
        let [before, after] = [self.before, self.after].map(Option::unwrap_or_default);
        before.short_of(after).max(after.short_of(before))
    }

    fn between(before: &Evidence, after: &Evidence) -> Option<Self> {
        let points = |it: &Evidence| it.result.is_judged().then_some(it.points);
        (points(before) != points(after)).then(|| Self {
            criterion: after.criterion,
            title: after.title.clone(),
            before: points(before),
            after: points(after),
            finding: after.finding.clone(),
        })
    }
}
