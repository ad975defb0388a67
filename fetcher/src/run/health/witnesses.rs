//! The hosts that may be asked for a handshake, and how often.

use std::net::IpAddr;
use std::time::Duration;

use super::At;

const KEPT: usize = 64;
/// Between two handshakes with one host. It doubles with each failure, up to eight times this.
const REST: Duration = Duration::from_secs(1);
/// Handshakes with all hosts together: so many a second, after so many at once.
const RATE: f64 = 5.0;
const BURST: f64 = 30.0;

/// A host to shake hands with.
#[derive(Clone, Debug)]
pub(super) struct Witness {
    pub(super) host: String,
    /// Present if its last handshake succeeded.
    pub(super) proof: Option<Proof>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Proof {
    pub(crate) ip: IpAddr,
    /// The quickest connection and handshake that it has given.
    pub(crate) took: Duration,
}

struct Entry {
    witness: Witness,
    /// The contact page's host or one of `--witness`, which is asked before any site.
    is_named: bool,
    has_ever_answered: bool,
    failures: u32,
    rested_at: At,
}

pub(super) struct Witnesses {
    /// The oldest is first.
    entries: Vec<Entry>,
    allowance: f64,
    allowed_at: At,
    turns: u64,
}

impl Witnesses {
    pub(super) fn new(named: Vec<String>) -> Self {
        let entries = named.iter().map(|host| Entry { is_named: true, ..Entry::new(host, None) });
        Self { entries: entries.collect(), allowance: BURST, allowed_at: At::ZERO, turns: 0 }
    }

    fn find(&mut self, host: &str) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.witness.host == host)
    }

    fn add(&mut self, entry: Entry) {
        if self.entries.len() >= KEPT {
            // The oldest of the least useful goes.
            let worth = |entry: &Entry| {
                (entry.witness.proof.is_some(), entry.has_ever_answered, entry.is_untried())
            };
            let sites = self.entries.iter().enumerate().filter(|(_, entry)| !entry.is_named);
            if let Some((place, _)) = sites.min_by_key(|(_, entry)| worth(entry)) {
                self.entries.remove(place);
            }
        }
        self.entries.push(entry);
    }

    pub(super) fn has_proven(&self) -> bool {
        self.proven().next().is_some()
    }

    pub(super) fn proven(&self) -> impl Iterator<Item = &Witness> {
        self.entries.iter().map(|entry| &entry.witness).filter(|witness| witness.proof.is_some())
    }

    /// Whether no host is known to answer, and all that may have been tried.
    pub(super) fn are_exhausted(&self) -> bool {
        self.entries.iter().all(|entry| entry.witness.proof.is_none() && !entry.is_untried())
    }

    /// Adds a host that may have a valid certificate.
    pub(super) fn offer(&mut self, host: &str) {
        if self.find(host).is_none() {
            self.add(Entry::new(host, None));
        }
    }

    pub(super) fn succeeded(&mut self, host: &str, proof: Proof) {
        let Some(entry) = self.find(host) else {
            return self.add(Entry::new(host, Some(proof)));
        };
        let took = entry.witness.proof.map_or(proof.took, |known| known.took.min(proof.took));
        (entry.witness.proof, entry.failures) = (Some(Proof { took, ..proof }), 0);
        entry.has_ever_answered = true;
    }

    pub(super) fn failed(&mut self, host: &str) {
        if let Some(entry) = self.find(host) {
            entry.witness.proof = None;
            entry.failures += 1;
        }
    }

    /// Drops the hosts that are to be left alone.
    pub(super) fn dismiss(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.entries.retain(|entry| !is_unwanted(&entry.witness.host));
    }

    /// The host whose turn it is, if one has rested and the rate allows.
    pub(super) fn next(&mut self, now: At) -> Option<Witness> {
        self.allowance = BURST.min(self.allowance + RATE * (now - self.allowed_at).as_secs_f64());
        self.allowed_at = now;
        let has_proven = self.has_proven();
        let is_useful = |entry: &Entry| {
            !has_proven || entry.witness.proof.is_some() || (entry.is_named && entry.failures == 0)
        };
        let rested = self.entries.iter_mut().filter(|entry| entry.rested_at <= now);
        // With nobody known to answer, those who once did take turns with those who may.
        let prefers_untried = !has_proven && self.turns.is_multiple_of(2);
        let rank = |entry: &Entry| match (prefers_untried && entry.is_untried(), entry.is_named) {
            (true, true) => 0,
            (true, false) => 1,
            (_, true) => 2,
            _ if entry.has_ever_answered => 3,
            _ => 4,
        };
        let entry = (rested.filter(|entry| is_useful(entry)))
            .min_by_key(|entry| (rank(entry), entry.rested_at))
            .filter(|_| self.allowance >= 1.0)?;
        self.allowance -= 1.0;
        self.turns += 1;
        entry.rested_at = now + REST * (1 << entry.failures.min(3));
        Some(entry.witness.clone())
    }
}

impl Entry {
    fn is_untried(&self) -> bool {
        self.rested_at.is_zero() && !self.has_ever_answered
    }

    fn new(host: &str, proof: Option<Proof>) -> Self {
        let witness = Witness { host: host.to_owned(), proof };
        Self {
            witness,
            is_named: false,
            has_ever_answered: proof.is_some(),
            failures: 0,
            rested_at: At::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROOF: Proof = Proof { ip: IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), took: REST };

    fn asked_in_a_minute(witnesses: &mut Witnesses) -> Vec<String> {
        let ticks = (0..6000).map(|tick| At::from_millis(10 * tick));
        ticks.filter_map(|now| witnesses.next(now)).map(|witness| witness.host).collect()
    }

    #[test]
    fn handshakes_are_bounded_for_each_host_and_for_all() {
        let mut one = Witnesses::new(vec!["lab.test".to_owned()]);
        assert_eq!(asked_in_a_minute(&mut one).len(), 60);

        let mut many = Witnesses::new(Vec::new());
        (0..1000).for_each(|n| many.succeeded(&format!("{n}.test"), PROOF));
        let asked = asked_in_a_minute(&mut many);
        assert!((320..=330).contains(&asked.len()), "{}", asked.len());
        assert!(asked.iter().filter(|host| *host == "999.test").count() <= 6);
    }

    #[test]
    fn a_host_that_never_answered_is_not_asked_while_another_has() {
        let mut witnesses = Witnesses::new(Vec::new());
        witnesses.offer("dead.test");
        witnesses.succeeded("alive.test", PROOF);
        assert!(asked_in_a_minute(&mut witnesses).iter().all(|host| host == "alive.test"));
    }
}
