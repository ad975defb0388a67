//! Looks names up at the resolver's pace, and repeats a question until its failure is the name's.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use wmrw_shared::model::visit::Failure;

use super::{Attribution, Span, Watch};
use crate::locked;
use crate::source::live::{self, Family, LocalCause, LookupResult, is_answer, is_denial};

const TRIES: usize = 3;
/// A question that is this old no longer fills the resolver's socket buffer.
const BUFFERED: Duration = Duration::from_secs(1);

impl Watch {
    /// What the resolver says of `host`, and when it did. It waits for a resolver that is away.
    /// A denial that `is_decisive` for a record is asked for twice.
    pub(crate) async fn look_up(
        self: &Arc<Self>,
        host: &str,
        family: Family,
        is_decisive: bool,
    ) -> (LookupResult, Span) {
        let mut denials = 0;
        loop {
            let place = self.questions.acquire().await;
            self.take_turn(1).await;
            let open = self.open();
            let mut asking = pin!(self.ask_thrice(host, family, true));
            let early = timeout(BUFFERED, &mut asking).await;
            drop(place);
            let mut found = match early {
                Ok(found) => found,
                Err(_) => asking.await,
            };
            if let Some(denial) = found.take_if(|found| is_decisive && is_denial(found)) {
                denials += 1;
                // A name may be denied and fail by turns for ever.
                let again = self.confirm_denial(host, family).await;
                found = again.and_then(|again| match is_answer(&again) {
                    true => Some(again),
                    false => (denials >= TRIES).then_some(denial),
                });
            }
            tracing::debug!(host, ?family, ?found, "looked up");
            if let Some(found) = found {
                return (found, Span { began: open.began, ended: self.now() });
            }
            let is_sound = |attribution| (attribution == Attribution::Stands).then_some(());
            self.until(|health, now| is_sound(health.lookups.attribution(now))).await;
        }
    }

    /// Some resolvers deny the names that they have no time for. So the question is put again, with
    /// one right behind it for a host that has answered. `None` if that gets no address either.
    async fn confirm_denial(&self, host: &str, family: Family) -> Option<LookupResult> {
        self.take_turn(2).await;
        let (known, asked_at) = self.with(|health, now| (health.vouching.a_proven_host(), now));
        let known = known.filter(|(known, _)| known != host && !self.opt_outs.covers(known));
        let again = self.resolver.ask(host, family);
        let control = known.as_ref().map(|(known, ip)| self.resolver.ask(known, Family::of(*ip)));
        let again = again.await;
        let control = match control {
            Some(control) => control.await,
            None => Ok(Vec::new()),
        };
        self.with(|health, now| {
            for _ in [&again, &control].into_iter().filter(|found| is_answer(found)) {
                health.lookups.answered(asked_at, now);
            }
            if let Some((known, _)) = known.filter(|_| control.is_err()) {
                health.vouching.witnesses.failed(&known);
            }
            if again.is_ok() || is_denial(&control) {
                health.lookups.caught_a_false_denial(asked_at, now);
            }
            let is_sound =
                control.is_ok() && health.lookups.attribution(asked_at) == Attribution::Stands;
            (again.is_ok() || is_sound).then_some(again)
        })
    }

    /// One waits at a time, so that each turn is booked at the pace that holds by then.
    async fn take_turn(&self, questions: u32) {
        let _queue = self.turns.lock().await;
        let (turn, now) = self.with(|health, now| (health.lookups.book(questions, now), now));
        if turn > now {
            sleep_until(self.began + turn).await;
        }
    }

    /// How long a question has before it is put again. It stays open for the whole time-out.
    fn patience(&self) -> Duration {
        (self.timeout / 3).min(Duration::from_secs(2))
    }

    /// `None` if the name failed and the resolver may be to blame.
    pub(super) async fn ask_thrice(
        self: &Arc<Self>,
        host: &str,
        family: Family,
        is_paced: bool,
    ) -> Option<LookupResult> {
        let began = self.now();
        let (mut questions, mut canaries, mut failed) = (JoinSet::new(), Vec::new(), None);
        for attempt in 1..=TRIES {
            if attempt > 1 && is_paced {
                self.take_turn(2).await;
            }
            let (asked_at, answer) = (self.now(), self.resolver.ask(host, family));
            let watch = self.clone();
            questions.spawn(async move {
                let found = answer.await;
                if is_answer(&found) {
                    watch.with(|health, now| health.lookups.answered(asked_at, now));
                }
                found
            });
            if attempt > 1 {
                // In this order, a resolver that has no room for the name has none for the canary.
                canaries.push(tokio::spawn(self.clone().canary()));
            }
            let wait = if attempt < TRIES { self.patience() } else { 2 * self.timeout };
            let until = Instant::now() + wait;
            while let Ok(Some(Ok(found))) = timeout_at(until, questions.join_next()).await {
                if is_answer(&found) {
                    return Some(found);
                }
                failed = Some(found);
            }
        }
        for canary in canaries {
            canary.await.ok().filter(|&is_answered| is_answered)?;
        }
        let is_ours = |failure: &Failure| live::local_cause(failure) == LocalCause::Exhaustion;
        let stands =
            self.with(|health, _| health.lookups.attribution(began)) == Attribution::Stands;
        failed.filter(|found| stands && !found.as_ref().is_err_and(is_ours))
    }

    /// Says whether the resolver answers, in time, for a name that it cannot have cached.
    pub(super) fn canary(self: Arc<Self>) -> impl Future<Output = bool> {
        // Under .com, whose signed denials cover no ranges that a resolver could answer from.
        let name = format!("wmrw-check-{}.com", crate::random_hex());
        let (asked_at, answer) = (self.now(), self.resolver.ask(&name, Family::V4));
        async move {
            let mut answer = pin!(answer);
            let allowed = self.patience() + self.with(|health, _| health.lookups.allowance());
            let early = timeout(allowed, &mut answer).await;
            let is_in_time = early.is_ok();
            let found = match early {
                Ok(found) => found,
                Err(_) => {
                    self.canary_failed(live::silence(), asked_at);
                    answer.await
                }
            };
            let is_answered = is_answer(&found);
            match found {
                Err(failure) if !is_answered => self.canary_failed(failure, asked_at),
                _ => self.report(|health, now| health.lookups.canary_answered(asked_at, now)),
            }
            is_answered && is_in_time
        }
    }

    fn canary_failed(&self, failure: Failure, asked_at: super::At) {
        let is_shortage = live::local_cause(&failure) == LocalCause::Exhaustion;
        locked(&self.causes)[1] = Some(failure);
        self.report(|health, now| {
            health.lookups.canary_failed(asked_at, now);
            if is_shortage {
                health.load.ran_short(asked_at, now);
            }
        });
    }
}
