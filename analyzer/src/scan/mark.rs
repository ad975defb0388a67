//! What was found for one criterion, and how findings combine.

use wmrw_shared::codebook::Criterion;

use super::cause::Cause;
use super::observed::{Found, NoFile, sentence};

/// What was found for one criterion.
pub(super) struct Mark {
    /// The share of its points; `None` if it could not be judged.
    pub share: Option<f64>,
    pub finding: String,
    pub probe: &'static str,
    pub quote: Option<String>,
    pub weak: bool,
    /// Without one, the criterion's own advice applies.
    pub cause: Option<Cause>,
}

impl Mark {
    pub(super) fn new(share: f64, probe: &'static str, finding: impl Into<String>) -> Self {
        Self {
            share: Some(share),
            finding: finding.into(),
            probe,
            quote: None,
            weak: false,
            cause: None,
        }
    }

    pub(super) fn said(share: f64, probe: &'static str, predicate: &str) -> Self {
        Self::new(share, probe, sentence(probe, predicate))
    }

    pub(super) fn lacking(probe: &'static str, no_file: &NoFile) -> Self {
        let share = no_file.is_known.then_some(0.0);
        Self { share, cause: no_file.cause, ..Self::new(0.0, probe, &no_file.why) }
    }

    pub(super) fn of<T>(
        probe: &'static str,
        seen: &Found<T>,
        judge: impl FnOnce(&T) -> Self,
    ) -> Self {
        seen.as_ref().map_or_else(|no_file| Self::lacking(probe, no_file), judge)
    }

    pub(super) fn quoting(self, quote: impl Into<String>) -> Self {
        Self { quote: Some(quote.into()).filter(|quote: &String| !quote.is_empty()), ..self }
    }

    pub(super) fn is_met(&self) -> bool {
        self.share == Some(1.0)
    }
}

/// The first mark that is met. Failing that, one that is open leaves the whole open.
pub(super) fn any_of(marks: impl IntoIterator<Item = Mark>, otherwise: Mark) -> Mark {
    let mut open = None;
    for mark in marks {
        if mark.is_met() {
            return mark;
        }
        open = open.or(mark.share.is_none().then_some(mark));
    }
    open.unwrap_or(otherwise)
}

/// The share for meeting a criterion in part.
pub(super) fn part(criterion: &Criterion) -> f64 {
    criterion.part_share.unwrap_or_default()
}

/// A sentence for each labelled list that is not empty.
pub(super) fn lists(lists: &[(&str, &[&str])]) -> String {
    let filled = lists.iter().filter(|(_, names)| !names.is_empty());
    let sentences = filled.map(|(label, names)| format!("{label}: {}.", names.join(", ")));
    sentences.collect::<Vec<_>>().join(" ")
}
