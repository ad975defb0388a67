//! What the run's own connections say about whether our network is up.

use std::collections::{BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use tokio::time::Instant;

use crate::source::live::Guard;

const WITNESSES_KEPT: usize = 8;
const WITNESSES_ASKED: usize = 3;
/// So many sites on the public Internet are not all silent.
const IMPLAUSIBLY_SILENT: usize = 20;
/// A handshake longer ago than this says nothing of the attempts that are open now.
const FRESH: Duration = Duration::from_secs(1);

/// Where a site's connection goes.
#[derive(Clone)]
pub(crate) struct Target {
    domain: String,
    host: String,
    address: SocketAddr,
    is_public: bool,
}

impl Target {
    pub(crate) fn new(domain: &str, host: &str, address: SocketAddr, guard: &Guard) -> Self {
        let is_public = !guard.is_own(address.ip());
        Self { domain: domain.to_owned(), host: host.to_owned(), address, is_public }
    }
}

/// Addresses at which one TCP handshake would show that the network is up.
#[derive(Default)]
pub(crate) struct Witnesses {
    pub(crate) addresses: Vec<SocketAddr>,
    /// Whether their silence shows that it is down. Otherwise they may all be dead themselves.
    pub(crate) are_conclusive: bool,
}

#[derive(Default)]
pub(crate) struct Traffic {
    /// When a new connection last succeeded, or a check of the network that passed began.
    pub(crate) network_seen: Option<Instant>,
    /// The end of the last spell in which several sites were tried and none connected.
    pub(crate) silence_ended: Option<Instant>,
    /// Since when only inconclusive witnesses have been silent.
    pub(crate) in_doubt_since: Option<Instant>,
    last_connection: Option<Instant>,
    /// Sites that have tried to connect since the last one succeeded.
    unanswered: Vec<Target>,
    /// Two of the sites that have met silence since then: enough to know that it is shared.
    silent: BTreeSet<String>,
    /// The sites that were connected to last.
    answered: VecDeque<Target>,
}

impl Traffic {
    pub(crate) fn connecting(&mut self, target: impl FnOnce() -> Target) {
        if self.unanswered.len() < 2 * IMPLAUSIBLY_SILENT {
            let target = target();
            if self.unanswered.iter().all(|known| known.domain != target.domain) {
                self.unanswered.push(target);
            }
        }
    }

    /// Takes in a connection that succeeded `at` some time during a hop that has ended `now`.
    pub(crate) fn connected(
        &mut self,
        target: Target,
        at: Instant,
        now: Instant,
        timeout: Duration,
    ) {
        self.see_network(at, now, timeout);
        self.last_connection = self.last_connection.max(Some(at));
        self.in_doubt_since = None;
        if now - at < FRESH {
            self.silent.clear();
            self.unanswered.clear();
        }
        self.unanswered.retain(|known| known.domain != target.domain);
        self.answered.retain(|known| known.domain != target.domain);
        self.answered.truncate(WITNESSES_KEPT - 1);
        self.answered.push_front(target);
    }

    pub(crate) fn met_silence(&mut self, domain: &str) {
        if self.silent.len() < 2 {
            self.silent.insert(domain.to_owned());
        }
    }

    pub(crate) fn see_network(&mut self, at: Instant, now: Instant, timeout: Duration) {
        let was_long = self.last_connection.is_some_and(|last| at > last + timeout / 2);
        if was_long && self.unanswered.len().max(self.silent.len()) > 1 {
            self.silence_ended = Some(now);
        }
        self.network_seen = self.network_seen.max(Some(at));
    }

    pub(crate) fn others_are_unanswered(&self, domain: &str) -> bool {
        self.unanswered.iter().any(|target| target.domain != domain)
    }

    /// Whom to ask about the silence that `domain` met. Nobody, if no other site was tried.
    pub(crate) fn witnesses(
        &mut self,
        domain: &str,
        may_contact: impl Fn(&str) -> bool,
    ) -> Witnesses {
        if !self.others_are_unanswered(domain) {
            return Witnesses::default();
        }
        // Taking turns spares each of them, and gets past one that has gone down.
        self.answered.rotate_left(WITNESSES_ASKED.min(self.answered.len()));
        let turn = WITNESSES_ASKED.min(self.unanswered.len());
        self.unanswered.rotate_left(turn);
        let usable = |target: &&Target| target.domain != domain && may_contact(&target.host);
        let answered = self.answered.iter().filter(usable);
        let silent_in_public = self.unanswered.iter().filter(|target| target.is_public).count();
        Witnesses {
            are_conclusive: answered.clone().count() >= 2 || silent_in_public >= IMPLAUSIBLY_SILENT,
            addresses: (answered.chain(self.unanswered.iter().filter(usable)))
                .take(WITNESSES_ASKED)
                .map(|target| target.address)
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(15);

    fn target(n: u16) -> Target {
        let (name, address) = (format!("{n}.test"), SocketAddr::from(([127, 0, 0, 1], n)));
        Target::new(&name, &name, address, &Guard::default())
    }

    #[test]
    fn a_handshake_from_before_an_outage_does_not_end_it() {
        let (mut traffic, before) = (Traffic::default(), Instant::now());
        traffic.connecting(|| target(1));
        traffic.connecting(|| target(2));
        traffic.connected(target(1), before, before + TIMEOUT, TIMEOUT);
        assert_eq!(traffic.network_seen, Some(before));
        assert!(traffic.others_are_unanswered("1.test"));
    }

    #[test]
    fn it_takes_two_sites_that_have_answered_to_show_an_outage() {
        let (mut traffic, now) = (Traffic::default(), Instant::now());
        assert!(traffic.witnesses("9.test", |_| true).addresses.is_empty());
        for (n, are_conclusive) in [(1, false), (2, true)] {
            traffic.connected(target(n), now, now, TIMEOUT);
            traffic.connecting(|| target(8));
            assert_eq!(traffic.witnesses("9.test", |_| true).are_conclusive, are_conclusive);
        }
        assert_eq!(
            traffic.witnesses("9.test", |host| host == "2.test").addresses,
            [target(2).address]
        );
    }
}
