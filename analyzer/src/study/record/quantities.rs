//! The quantities behind the usual denominators, defined once for every figure that counts sites.

use wmrw_shared::model::probe_id::{ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use wmrw_shared::model::visit::{NotFetchedReason, Reachability, Status};

use super::SiteRecord;

/// What the quantities need of a request entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ProbeOutcome<'a> {
    /// The probe's id.
    pub id: &'a str,
    /// Why it was not attempted. The file is then unknown, and not absent.
    pub not_attempted: Option<NotFetchedReason>,
    /// It got an HTTP status.
    pub answered: bool,
    /// How far it got.
    pub reachability: Reachability,
    /// The file is adopted under the lenient tier.
    pub present: bool,
    /// The file is adopted under the strict tier.
    pub valid: bool,
}

/// The usual quantities, for a [`SiteRecord`] or any other view of one site's record.
pub(crate) trait Quantities {
    /// The status is `collected`.
    fn processed(&self) -> bool;

    /// Some origin could be connected to.
    fn origin_found(&self) -> bool;

    /// Each probe's outcome.
    fn outcomes(&self) -> impl Iterator<Item = ProbeOutcome<'_>>;

    /// The outcome of the probe `id`.
    fn outcome(&self, id: &str) -> Option<ProbeOutcome<'_>> {
        self.outcomes().find(|outcome| outcome.id == id)
    }

    /// Some request got an HTTP status.
    fn answered(&self) -> bool {
        self.outcomes().any(|outcome| outcome.answered)
    }

    /// The research identity obtained a valid robots.txt.
    fn robots_obtained(&self) -> bool {
        self.outcome(ROBOTS_TXT)
            .is_some_and(|robots| robots.reachability == Reachability::Ok && robots.valid)
    }

    /// A robots.txt is present under the lenient tier.
    fn robots_present(&self) -> bool {
        self.outcome(ROBOTS_TXT).is_some_and(|robots| robots.present)
    }

    /// How robots.txt answered the research identity and the browser identity.
    fn paired_outcome(&self) -> Option<(Reachability, Reachability)> {
        Some((
            self.outcome(ROBOTS_TXT)?.reachability,
            self.outcome(ROBOTS_TXT_BROWSER)?.reachability,
        ))
    }
}

impl Quantities for SiteRecord {
    fn processed(&self) -> bool {
        self.status == Status::Collected
    }

    fn origin_found(&self) -> bool {
        self.collected.as_ref().is_some_and(|collected| collected.origin.chosen.is_some())
    }

    fn outcomes(&self) -> impl Iterator<Item = ProbeOutcome<'_>> {
        self.requests().iter().map(|entry| {
            let validation = entry.answer.as_ref().map(|answer| &answer.validation);
            ProbeOutcome {
                id: &entry.id,
                not_attempted: entry.not_fetched_reason,
                answered: entry.answer.is_some(),
                reachability: entry.reachability,
                present: validation.is_some_and(|validation| validation.present == Some(true)),
                valid: validation.is_some_and(|validation| validation.valid == Some(true)),
            }
        })
    }
}
