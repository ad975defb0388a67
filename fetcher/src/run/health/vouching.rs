//! When a witness is sought, and what the witnesses vouch for.
//!
//! Anyone between us and a site can say "no such name", refuse a connection or serve a page over
//! plain HTTP. A *witness* cannot be faked: a fresh look-up, a new connection and a valid
//! certificate. The run's own sites give most of them. A *check* asks a host for one.

use std::net::IpAddr;
use std::time::Duration;

use wmrw_shared::input::domain;

use super::chain::{Chain, SETTLING};
use super::witnesses::{Handshake, Witnesses};
use super::{At, Attribution, Span};

/// While the run's own sites give witnesses this often, no host is troubled for one.
const PATIENCE: Duration = Duration::from_millis(100);
/// A check that takes longer than this gets company.
const STAGGER: Duration = Duration::from_millis(300);
/// While something is failing, a known host is checked this often. The sites that connect cannot
/// show that half of all connections fail.
const ROUTINE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub(super) host: String,
    /// Present if the host's last handshake succeeded, so that a failure now points to us.
    pub(super) proof: Option<Handshake>,
    pub(super) began: At,
}

#[derive(Default)]
pub(crate) struct Vouching {
    pub(super) chain: Chain,
    pub(super) witnesses: Witnesses,
    /// The checks that are under way, and are not late.
    checks: Vec<Check>,
    checked_at: At,
    check_failed_at: Option<At>,
    /// When a site of the run last gave a witness.
    volunteered_at: Option<At>,
    /// The time that a witness is wanted for, and since when none has come.
    wanted: Option<(At, At)>,
    troubled_at: Option<At>,
    /// Hops and look-ups that are under way, and may come to need a witness.
    open: usize,
}

impl Vouching {
    pub(super) fn new(named: Vec<String>) -> Self {
        Self { witnesses: Witnesses::new(named), ..Self::default() }
    }

    /// Whether a witness is wanted, and another site should be offered as one.
    pub(crate) fn wants_an_offer(&self) -> bool {
        self.wanted.is_some() && self.witnesses.are_exhausted()
    }

    /// Names a site that may have a valid certificate, at its own name or at `www`.
    pub(crate) fn offer(&mut self, domain: &str) {
        self.witnesses.offer(domain);
        self.witnesses.offer(&format!("www.{domain}"));
    }

    /// Spares a site that has turned us away, unless there is hardly another witness.
    pub(crate) fn spare(&mut self, domain: &str) {
        if self.witnesses.proven().count() > 4 {
            self.witnesses.dismiss(|host| domain::is_within(host, domain));
        }
    }

    /// Drops a check that must not be made, and its host.
    pub(super) fn dismiss(&mut self, check: &Check) {
        self.end(check);
        self.witnesses.dismiss(|host| host == check.host);
    }

    /// The latest host to be found with a valid certificate, and its address.
    pub(super) fn a_proven_host(&self) -> Option<(String, IpAddr)> {
        self.witnesses.proven().last().map(|(host, proof)| (host.to_owned(), proof.ip))
    }

    pub(super) fn connected(
        &mut self,
        host: Option<&str>,
        proof: Handshake,
        lookup_began: Option<At>,
        now: At,
    ) {
        host.into_iter().for_each(|host| self.witnesses.succeeded(host, proof));
        if let Some(began) = lookup_began {
            self.volunteered_at = Some(now);
            self.witnessed(Span { began, ended: now });
        }
    }

    fn witnessed(&mut self, witness: Span) {
        self.chain.add(witness);
        if !self.chain.is_broken() {
            let unmet = self.wanted.filter(|&(time, _)| !self.chain.reaches(time));
            self.wanted = unmet.map(|(time, _)| (time, witness.ended));
        }
    }

    fn want(&mut self, time: At, now: At) {
        let (before, since) = self.wanted.unwrap_or((time, now));
        self.wanted = Some((before.max(time), since));
    }

    pub(super) fn wanted_since(&self) -> Option<At> {
        self.wanted.map(|(_, since)| since)
    }

    /// Whether the wanted witness is more than slow to come.
    pub(super) fn has_tried_in_vain(&self) -> bool {
        self.checks.is_empty() || self.check_failed_at >= self.wanted_since()
    }

    /// Takes in that something has failed or is late.
    pub(crate) fn troubled(&mut self, now: At) {
        self.troubled_at = Some(now);
    }

    pub(super) fn opened(&mut self) {
        self.open += 1;
    }

    pub(super) fn closed(&mut self) {
        self.open -= 1;
    }

    /// The check that is due, if any. Its outcome must be reported.
    pub(super) fn next_check(&mut self, now: At) -> Option<Check> {
        let is_within = |at: Option<At>, span| at.is_some_and(|at| now < at + span);
        let is_on_its_way = |time| {
            self.checks.iter().any(|check| check.began >= time && now < check.began + STAGGER)
        };
        let is_wanted = self.wanted.is_some_and(|(time, _)| !is_on_its_way(time))
            && !is_within(self.volunteered_at, PATIENCE);
        let is_troubled = is_within(self.troubled_at, ROUTINE) && self.witnesses.has_proven();
        let is_stale = self.open > 0 && self.chain.has_begun() && !self.chain.is_fresh(now);
        let is_routine = (is_troubled || is_stale) && now >= self.checked_at + ROUTINE;
        let (host, proof) = (is_wanted || is_routine).then(|| self.witnesses.next(now))??;
        self.checked_at = now;
        self.checks.push(Check { host, proof, began: now });
        self.checks.last().cloned()
    }

    /// Says whether the check was still under way.
    fn end(&mut self, check: &Check) -> bool {
        let is_it = |open: &Check| open.began == check.began && open.host == check.host;
        self.checks.iter().position(is_it).map(|place| self.checks.remove(place)).is_some()
    }

    pub(super) fn check_succeeded(&mut self, check: &Check, proof: Handshake, now: At) {
        self.end(check);
        self.witnesses.succeeded(&check.host, proof);
        self.witnessed(Span { began: check.began, ended: now });
    }

    /// Says whether this has broken the chain.
    pub(super) fn check_failed(&mut self, check: &Check, now: At) -> bool {
        self.check_failed_at = Some(now);
        // One from before the network came back says nothing new.
        let is_news = self.chain.is_unbroken_since(check.began + SETTLING);
        let breaks = self.end(check) && check.proof.is_some() && is_news;
        if breaks {
            self.chain.fail(now);
            self.want(now, now);
        }
        breaks
    }

    /// Whether there is a fresh witness. If not, one is sought.
    pub(crate) fn is_vouched(&mut self, now: At) -> bool {
        let is_fresh = self.chain.is_fresh(now);
        if !is_fresh {
            self.want(self.chain.end(), now);
        }
        is_fresh
    }

    /// Whether what begins now can stand. If not, a witness is sought.
    pub(crate) fn is_calm(&mut self, now: At) -> bool {
        self.is_vouched(now) && !self.may_be_forged(now)
    }

    /// Whether what the network told us at `time` may have been false.
    pub(crate) fn may_be_forged(&self, time: At) -> bool {
        !self.chain.is_unbroken_since(time)
    }

    pub(super) fn attribution(&mut self, span: Span, now: At) -> Option<Attribution> {
        let attribution = self.chain.attribution(span);
        if attribution.is_none() {
            self.want(span.ended, now);
        }
        let may_yet_fail = |check: &Check| check.proof.is_some() && check.began <= span.ended;
        attribution.filter(|&it| it == Attribution::Void || !self.checks.iter().any(may_yet_fail))
    }
}
