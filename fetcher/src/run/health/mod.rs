//! Keeps our own failures from being recorded as a site's, and the load within what our side takes.
//!
//! [`Health`] holds the rules. It is told what happened and when, and touches no socket and no
//! clock. The [`Watch`] connects it to both.

mod bandwidth;
mod chain;
mod checking;
mod load;
mod lookups;
mod meddling;
mod resolving;
#[cfg(test)]
mod simulation;
mod vouching;
mod watch;
mod window;
mod witnesses;

use std::time::Duration;

use wmrw_shared::model::profile::Limits;
use wmrw_shared::store::manifest::Bottleneck;

pub(crate) use self::bandwidth::Wait;
use self::load::Load;
use self::lookups::Lookups;
use self::meddling::Meddling;
use self::vouching::{Check, Vouching};
pub(crate) use self::watch::Watch;
pub(crate) use self::witnesses::Handshake;

/// A want of witnesses, or of a resolver, that lasts this long is a pause.
const PAUSE_AFTER: Duration = Duration::from_secs(3);

/// A time, counted from the start of the run.
pub(crate) type At = Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) began: At,
    pub(crate) ended: At,
}

/// Whether an outcome that anyone on the way could have caused is the site's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribution {
    Stands,
    Void,
}

/// What a pause waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outage {
    Resolver,
    Witness,
}

pub(crate) struct Health {
    pub(crate) vouching: Vouching,
    pub(crate) load: Load,
    pub(crate) lookups: Lookups,
    pub(crate) meddling: Meddling,
    /// What the run is paused for, and since when.
    outage: Option<(Outage, At)>,
    /// When a site was last started during a pause.
    tried_at: At,
}

impl Health {
    /// `named` are the hosts that the user has given as witnesses.
    fn new(limits: &Limits, named: Vec<String>) -> Self {
        Self {
            vouching: Vouching::new(named),
            load: Load::new(limits),
            lookups: Lookups::new(4 * limits.timeout),
            meddling: Meddling::default(),
            outage: None,
            tried_at: At::ZERO,
        }
    }

    /// Takes in the passing of time, and returns the check of a witness that is due.
    fn tick(&mut self, now: At, lag: Duration, received: u64, in_flight: usize) -> Option<Check> {
        self.load.tick(now, lag, received, in_flight);
        let has_lasted = |since: Option<At>| since.is_some_and(|since| now >= since + PAUSE_AFTER);
        let outage = if has_lasted(self.lookups.down_since()) {
            Some(Outage::Resolver)
        } else {
            let is_hopeless = self.outage.is_some() || self.vouching.has_tried_in_vain();
            (is_hopeless && has_lasted(self.vouching.wanted_since())).then_some(Outage::Witness)
        };
        if outage.is_some() && self.outage.is_none() {
            self.load.restart();
        }
        self.outage = outage.map(|kind| (kind, self.outage.map_or(now, |(_, since)| since)));
        if self.load.bandwidth.has_late_hops() {
            self.vouching.troubled(now);
        }
        self.vouching.next_check(now)
    }

    /// Takes in a valid certificate from a site. `host` is there if it can be checked again, and
    /// `lookup_began` if the look-up was fresh.
    pub(crate) fn connected(
        &mut self,
        host: Option<&str>,
        proof: Handshake,
        lookup_began: Option<At>,
        now: At,
    ) {
        self.vouching.connected(host, proof, lookup_began, now);
        if lookup_began.is_some() {
            self.load.bandwidth.shook_hands(proof.took, None, now);
        }
    }

    fn check_succeeded(&mut self, check: &Check, proof: Handshake, now: At) {
        self.vouching.check_succeeded(check, proof, now);
        if let Some(before) = check.proof {
            self.load.bandwidth.shook_hands(proof.took, Some(before.took), now);
        }
    }

    /// Takes in that a check is late or has failed.
    fn check_failed(&mut self, check: &Check, now: At) {
        if self.vouching.check_failed(check, now) {
            self.load.lost_a_connection(check.began, now);
        }
    }

    /// Takes in a sign that our side has room: an answer, or a failure that stands.
    pub(crate) fn grow(&mut self, now: At) {
        if self.vouching.chain.is_fresh(now) {
            self.load.grow(now);
        }
    }

    /// Takes in that a new host has long given no sign of life. It uses next to nothing of ours,
    /// so that others may start beside it.
    pub(crate) fn met_silence(&mut self, now: At) {
        self.vouching.troubled(now);
        (0..2).for_each(|_| self.grow(now));
    }

    /// Of a failure, or an answer over plain HTTP. `None` until a witness has come or failed.
    pub(crate) fn attribution(&mut self, span: Span, now: At) -> Option<Attribution> {
        self.vouching.attribution(span, now).or(self.outage.map(|_| Attribution::Void))
    }

    pub(crate) fn outage(&self) -> Option<(Outage, At)> {
        self.outage
    }

    /// Whether another site may be started. In a pause a few are, since any may be a witness.
    pub(crate) fn admits_a_site(&mut self, now: At) -> bool {
        if self.outage.is_none() {
            return !self.vouching.chain.is_broken();
        }
        // A list may open with many dead sites.
        let interval =
            Duration::from_millis(if self.vouching.chain.has_begun() { 1000 } else { 40 });
        let is_due = now >= self.tried_at + interval;
        if is_due {
            self.tried_at = now;
        }
        is_due
    }

    /// What holds the run back, where that is our network or our machine.
    pub(crate) fn bottleneck(&self, now: At) -> Bottleneck {
        match self.outage {
            Some(_) => Bottleneck::Outage,
            None if self.lookups.are_held_up(now) => Bottleneck::Resolver,
            None => self.load.narrowest(now),
        }
    }
}
