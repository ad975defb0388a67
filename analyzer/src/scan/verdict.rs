//! What was found for one criterion, and how findings combine.

use wmrw_shared::codebook::Criterion;

use super::answers::{Lack, Seen, sentence};

/// What was found for one criterion.
pub(super) struct Verdict {
    /// The share of its points; `None` if it could not be judged.
    pub share: Option<f64>,
    pub finding: String,
    pub probe: &'static str,
    pub quote: Option<String>,
    pub weak: bool,
}

impl Verdict {
    pub(super) fn new(share: f64, probe: &'static str, finding: impl Into<String>) -> Self {
        Self { share: Some(share), finding: finding.into(), probe, quote: None, weak: false }
    }

    pub(super) fn said(share: f64, probe: &'static str, predicate: &str) -> Self {
        Self::new(share, probe, sentence(probe, predicate))
    }

    pub(super) fn lacking(probe: &'static str, lack: &Lack) -> Self {
        match lack {
            Lack::Missing(why) => Self::new(0.0, probe, why),
            Lack::Unknown(why) => Self { share: None, ..Self::new(0.0, probe, why) },
        }
    }

    pub(super) fn of<T>(
        probe: &'static str,
        seen: &Seen<T>,
        judge: impl FnOnce(&T) -> Self,
    ) -> Self {
        seen.as_ref().map_or_else(|lack| Self::lacking(probe, lack), judge)
    }

    pub(super) fn quoting(self, quote: impl Into<String>) -> Self {
        Self { quote: Some(quote.into()).filter(|quote: &String| !quote.is_empty()), ..self }
    }

    pub(super) fn is_met(&self) -> bool {
        self.share == Some(1.0)
    }
}

/// The first verdict that is met. Failing that, one that is open leaves the whole open.
pub(super) fn any_of(verdicts: impl IntoIterator<Item = Verdict>, otherwise: Verdict) -> Verdict {
    let mut open = None;
    for verdict in verdicts {
        if verdict.is_met() {
            return verdict;
        }
        open = open.or(verdict.share.is_none().then_some(verdict));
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
