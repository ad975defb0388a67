//! The chain of witnesses: for which stretches of time our own network is known to have worked.

use std::time::Duration;

use super::{At, Attribution, Span};

/// A witness older than this is replaced before it is relied on.
const FRESH: Duration = Duration::from_secs(5);
/// Witnesses further apart say nothing of the time between them.
const LONGEST_GAP: Duration = Duration::from_secs(10);
/// A network that has just come back may still fail here and there.
pub(super) const SETTLING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Chain {
    /// The latest start and the latest end of any witness.
    latest: Option<Span>,
    /// Nothing that began before this is vouched for.
    unbroken_since: At,
    /// When a witness failed, if none has been had since.
    broken_at: Option<At>,
}

impl Chain {
    pub(super) fn add(&mut self, witness: Span) {
        if self.latest.is_none_or(|latest| witness.began > latest.ended + LONGEST_GAP) {
            self.unbroken_since = self.unbroken_since.max(witness.ended);
        }
        if self.broken_at.take_if(|at| witness.began >= *at).is_some() {
            self.unbroken_since = witness.ended + SETTLING;
        }
        let Span { began, ended } = self.latest.unwrap_or(witness);
        self.latest =
            Some(Span { began: began.max(witness.began), ended: ended.max(witness.ended) });
    }

    pub(super) fn fail(&mut self, now: At) {
        self.broken_at = Some(now);
    }

    /// When the latest witness ended.
    pub(super) fn end(&self) -> At {
        self.latest.map_or(At::ZERO, |latest| latest.ended)
    }

    pub(super) fn is_broken(&self) -> bool {
        self.broken_at.is_some()
    }

    pub(super) fn has_begun(&self) -> bool {
        self.latest.is_some()
    }

    /// Whether a witness began at `time` or later.
    pub(super) fn reaches(&self, time: At) -> bool {
        !self.is_broken() && self.latest.is_some_and(|latest| latest.began >= time)
    }

    pub(super) fn is_fresh(&self, now: At) -> bool {
        !self.is_broken() && self.latest.is_some_and(|latest| latest.ended + FRESH >= now)
    }

    /// Whether no witness has failed or been missing from `time` on.
    pub(super) fn is_unbroken_since(&self, time: At) -> bool {
        self.has_begun() && !self.is_broken() && time >= self.unbroken_since
    }

    pub(super) fn attribution(&self, span: Span) -> Option<Attribution> {
        if !self.is_unbroken_since(span.began) {
            return Some(Attribution::Void);
        }
        self.reaches(span.ended).then_some(Attribution::Stands)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(began: u64, ended: u64) -> Span {
        Span { began: At::from_secs(began), ended: At::from_secs(ended) }
    }

    #[test]
    fn a_failure_needs_a_witness_on_each_side_and_no_failed_one_between() {
        let mut chain = Chain::default();
        assert_eq!(chain.attribution(span(0, 1)), Some(Attribution::Void));
        chain.add(span(1, 2));
        assert_eq!(chain.attribution(span(0, 1)), Some(Attribution::Void), "none came before it");
        assert_eq!(chain.attribution(span(3, 5)), None);
        chain.add(span(4, 6));
        assert_eq!(chain.attribution(span(3, 5)), None, "its look-up came before the failure");
        chain.add(span(5, 6));
        assert_eq!(chain.attribution(span(3, 5)), Some(Attribution::Stands));

        chain.fail(At::from_secs(8));
        chain.add(span(7, 9));
        assert!(chain.is_broken(), "a handshake from before an outage does not end it");
        chain.add(span(9, 10));
        assert_eq!(chain.attribution(span(7, 8)), Some(Attribution::Void));

        chain.add(span(30, 31));
        assert_eq!(
            chain.attribution(span(12, 13)),
            Some(Attribution::Void),
            "the next came too late"
        );
    }
}
