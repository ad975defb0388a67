//! Whether our link is full.
//!
//! Dead and slow sites are everywhere, so failures alone say nothing. A full link shows in two
//! ways: a queue that delays every handshake, or many sites that turn late at once while we
//! receive about as much as we ever have.

use std::collections::VecDeque;
use std::time::Duration;

use super::At;

/// A handshake that takes this much longer than it can has met a queue.
const QUEUE_DELAY: Duration = Duration::from_millis(100);
/// So many first handshakes in a row are not all with distant sites.
const IN_A_ROW: usize = 8;
/// A queue that lasts longer has become the way that the link is.
const BASELINE_AGE: Duration = Duration::from_secs(120);
/// Bytes a second below which a queue is not of our making.
const TRICKLE: f64 = 16_000.0;
/// A smaller body comes with its headers.
const LARGE_BODY: usize = 16_000;

/// What a hop spends its time on. Large bodies are apart, as they may be few and suffer alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Headers,
    Body,
}

#[derive(Default)]
pub(super) struct Bandwidth {
    /// Bytes a second, now and at best.
    rate: f64,
    best_rate: f64,
    measured_at: At,
    /// When each recent handshake with a new host ended, and how long it took.
    handshakes: VecDeque<(At, Duration)>,
    /// The quickest of them in this stretch of [`BASELINE_AGE`] and in the last.
    quickest: [Option<Duration>; 2],
    stretch: u32,
    /// When the last two handshakes with known hosts ended, if they were delayed.
    delayed: [Option<At>; 2],
    late: [usize; 2],
    punctual: [VecDeque<At>; 2],
}

impl Bandwidth {
    /// Takes in the bytes received since the last call. Punctual hops count for `memory`.
    pub(super) fn measure(&mut self, bytes: u64, memory: Duration, now: At) {
        let seconds = (now - std::mem::replace(&mut self.measured_at, now)).as_secs_f64();
        self.rate = self.rate * (-seconds).exp() + bytes as f64;
        self.best_rate = self.best_rate.max(self.rate);
        for punctual in &mut self.punctual {
            while punctual.pop_front_if(|at| *at + memory < now).is_some() {}
        }
        let is_old = |&(at, _): &(At, _), seconds| at + Duration::from_secs(seconds) < now;
        while (self.handshakes.front()).is_some_and(|first| {
            is_old(first, if self.handshakes.len() > IN_A_ROW { 1 } else { 5 })
        }) {
            self.handshakes.pop_front();
        }
        if now > BASELINE_AGE * (self.stretch + 1) {
            self.stretch += 1;
            self.quickest = [None, self.quickest[0]];
        }
    }

    /// Takes in a handshake, with the quickest that its host has given before.
    pub(super) fn shook_hands(&mut self, took: Duration, before: Option<Duration>, now: At) {
        if let Some(before) = before {
            self.delayed = [(took > before * 3 / 2 + QUEUE_DELAY).then_some(now), self.delayed[0]];
        } else {
            self.handshakes.push_back((now, took));
            self.quickest[0] = Some(self.quickest[0].map_or(took, |quickest| quickest.min(took)));
        }
    }

    /// Takes in that a hop is late, at a host that has answered.
    pub(super) fn turned_late(&mut self, wait: Wait) {
        self.late[wait as usize] += 1;
    }

    pub(super) fn ended_late(&mut self, wait: Wait) {
        self.late[wait as usize] -= 1;
    }

    pub(super) fn has_late_hops(&self) -> bool {
        self.late != [0, 0]
    }

    /// Takes in a hop that brought `bytes` of body in time.
    pub(super) fn ended_in_time(&mut self, bytes: usize, now: At) {
        self.punctual[Wait::Headers as usize].push_back(now);
        if bytes >= LARGE_BODY {
            self.punctual[Wait::Body as usize].push_back(now);
        }
    }

    /// Whether we receive at least half of what we ever have.
    pub(super) fn is_busy(&self) -> bool {
        self.rate >= TRICKLE.max(self.best_rate / 2.0)
    }

    pub(super) fn has_queue(&self, now: At) -> bool {
        let is_recent = |at: &Option<At>| at.is_some_and(|at| at + Duration::from_secs(3) > now);
        let all_are_delayed = |quickest: &Duration| {
            self.handshakes.iter().all(|&(_, took)| took > 2 * *quickest + QUEUE_DELAY)
        };
        let is_delayed = match self.handshakes.len() >= IN_A_ROW {
            true => self.quickest.iter().flatten().min().is_some_and(all_are_delayed),
            false => self.delayed.iter().all(is_recent),
        };
        is_delayed && self.rate >= TRICKLE
    }

    /// Whether a quarter of the hops are late, at too many of the `sites` in flight for chance.
    pub(super) fn is_crowded(&self, sites: usize, now: At) -> bool {
        let are_many = |(&late, punctual): (&usize, &VecDeque<At>)| {
            late >= (sites / 100).max(3) && 3 * late >= punctual.len()
        };
        self.late.iter().zip(&self.punctual).any(are_many)
            && (self.is_busy() || self.has_queue(now))
    }
}
