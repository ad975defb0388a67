//! The pace of look-ups, and whether the resolver is to blame when one fails.
//!
//! A resolver says SERVFAIL, or nothing, both of a broken domain and when it is overloaded. So each
//! repeat of a question is followed at once by a *canary*, a name that no cache can hold and that
//! every working resolver denies.

use std::collections::VecDeque;
use std::time::Duration;

use super::chain::SETTLING;
use super::window::Window;
use super::{At, Attribution};

/// Questions a second, until the resolver has shown a limit.
const UNPACED: f64 = 1e6;
/// For how many seconds answers are counted.
const SECONDS_KEPT: usize = 20;
const CANARY_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Lookups {
    /// Questions a second.
    rate: Window,
    next_turn: At,
    /// The answers in each second, the latest first, and which second that is.
    answers: VecDeque<u32>,
    second: u64,
    /// A running mean of the time to an answer.
    usual: Duration,
    /// When a canary failed, if none has been answered since.
    down_since: Option<At>,
    sound_since: At,
    canary_sent: At,
    held_up_at: Option<At>,
}

impl Lookups {
    pub(super) fn new(memory: Duration) -> Self {
        Self {
            rate: Window::new(UNPACED, UNPACED, memory),
            next_turn: At::ZERO,
            answers: VecDeque::from([0; SECONDS_KEPT]),
            second: 0,
            usual: Duration::ZERO,
            down_since: None,
            sound_since: At::ZERO,
            canary_sent: At::ZERO,
            held_up_at: None,
        }
    }

    /// Books a turn for so many `questions`, and says when it is.
    pub(crate) fn book(&mut self, questions: u32, now: At) -> At {
        // Timers are coarse, so a turn that was missed by a little is not lost.
        let turn = self.next_turn.max(now.saturating_sub(Duration::from_millis(20)));
        self.next_turn = turn + Duration::from_secs_f64(f64::from(questions) / self.rate.size());
        if turn > now {
            self.held_up_at = Some(turn);
        }
        turn
    }

    fn roll(&mut self, now: At) {
        let passed = now.as_secs() - std::mem::replace(&mut self.second, now.as_secs());
        for _ in 0..passed.min(SECONDS_KEPT as u64) {
            self.answers.pop_back();
            self.answers.push_front(0);
        }
    }

    pub(crate) fn answered(&mut self, asked_at: At, now: At) {
        self.roll(now);
        self.answers[0] += 1;
        self.usual = (7 * self.usual + (now - asked_at)) / 8;
        self.rate.grow(f64::from(self.answers[0].max(self.answers[1])), now);
    }

    /// How much longer than on a quick resolver a canary may take.
    pub(crate) fn allowance(&self) -> Duration {
        2 * self.usual
    }

    pub(crate) fn canary_answered(&mut self, asked_at: At, now: At) {
        self.answered(asked_at, now);
        if self.down_since.take_if(|since| asked_at >= *since).is_some() {
            self.sound_since = now + SETTLING;
        }
    }

    pub(crate) fn canary_failed(&mut self, asked_at: At, now: At) {
        // One from before the resolver came back says nothing new.
        if self.down_since.is_some() || asked_at + SETTLING < self.sound_since {
            return;
        }
        self.down_since = Some(now);
        self.slow_down(asked_at, now);
    }

    pub(crate) fn caught_a_false_denial(&mut self, asked_at: At, now: At) {
        self.sound_since = now + SETTLING;
        self.slow_down(asked_at, now);
    }

    fn slow_down(&mut self, asked_at: At, now: At) {
        self.roll(now);
        // A resolver that has answered nothing is not overloaded, but away.
        let most = self.answers.iter().copied().max().unwrap_or(0);
        if most > 0 && self.rate.cut(0.7, f64::from(most), asked_at, now) {
            tracing::info!(per_second = self.rate.size() as u64, "the resolver is overloaded");
        }
    }

    /// Whether it is time to see if a resolver that failed is back.
    pub(super) fn wants_canary(&mut self, now: At) -> bool {
        let is_due = self.down_since.is_some() && now >= self.canary_sent + CANARY_INTERVAL;
        if is_due {
            self.canary_sent = now;
        }
        is_due
    }

    pub(super) fn down_since(&self) -> Option<At> {
        self.down_since
    }

    /// Of a name that failed every time from `began` on, once its canaries have been answered.
    pub(crate) fn attribution(&self, began: At) -> Attribution {
        match self.down_since.is_none() && began >= self.sound_since {
            true => Attribution::Stands,
            false => Attribution::Void,
        }
    }

    /// Whether look-ups have had to wait of late.
    pub(super) fn are_held_up(&self, now: At) -> bool {
        self.down_since.is_some() || self.held_up_at.is_some_and(|at| at + SETTLING > now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asks a resolver that takes `limit` questions a second for a minute, with a canary after each
    /// failure. Returns the answered and the failed questions of the second half.
    fn ask_for_a_minute(limit: f64) -> (f64, f64) {
        let mut lookups = Lookups::new(Duration::from_secs(60));
        let (mut now, mut room, mut counts) = (At::ZERO, limit, [0.0; 2]);
        while now < At::from_secs(60) {
            let turn = lookups.book(1, now).max(now + Duration::from_micros(100));
            room = limit.min(room + limit * (turn - now).as_secs_f64());
            now = turn;
            let is_answered = room >= 1.0;
            if is_answered {
                room -= 1.0;
                lookups.canary_answered(now, now);
            } else {
                lookups.canary_failed(now, now);
                assert_eq!(lookups.attribution(now), Attribution::Void);
            }
            counts[usize::from(!is_answered)] += f64::from(now > At::from_secs(30));
        }
        counts.into()
    }

    #[test]
    fn the_pace_settles_just_under_the_resolvers_limit() {
        for limit in [5.0, 20.0, 300.0] {
            let (answered, failed) = ask_for_a_minute(limit);
            assert!(
                answered > 0.7 * 30.0 * limit && failed < 0.1 * answered,
                "{answered} {failed}"
            );
        }
    }

    #[test]
    fn a_false_denial_slows_the_pace_and_voids_the_failures_around_it() {
        let (mut lookups, now) = (Lookups::new(Duration::from_secs(60)), At::from_secs(5));
        for _ in 0..20 {
            lookups.answered(now, now);
        }
        assert_eq!(lookups.attribution(now), Attribution::Stands);

        lookups.caught_a_false_denial(now, now);
        assert_eq!(lookups.attribution(now), Attribution::Void);
        assert_eq!(lookups.attribution(now + SETTLING), Attribution::Stands);
        let first = lookups.book(20, now);
        assert!(lookups.book(1, now) - first > Duration::from_secs(1));
    }
}
