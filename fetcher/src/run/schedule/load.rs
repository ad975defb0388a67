//! Fits the number of sites in flight to the machine.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wmrw_shared::manifest::TimerLag;

/// Three kept connections, and one to the resolver or a spill file.
const DESCRIPTORS_PER_SITE: u64 = 4;
/// For the archive, the journal, the runtime and checks of the network.
const DESCRIPTORS_SPARED: u64 = 48;
/// Timer lag above this means that the machine is behind.
const TOLERABLE_LAG: Duration = Duration::from_millis(200);
/// Lag that so few sites do not cure is not theirs.
const FEWEST_UNDER_LAG: usize = 64;
/// Sites wait far more than they work, and threads that they cannot keep busy only cost time.
const SITES_PER_THREAD: usize = 250;

pub(crate) fn runtime(sites_at_once: usize) -> io::Result<Runtime> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = sites_at_once.div_ceil(SITES_PER_THREAD).clamp(1, cores);
    Builder::new_multi_thread().worker_threads(threads).enable_all().build()
}

/// Raises the descriptor limit as far as allowed, and returns how many sites fit under it.
pub(crate) fn sites_that_fit() -> usize {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    // macOS refuses its own "unlimited".
    for current in [maximum, Some(10_240)] {
        if setrlimit(Resource::Nofile, Rlimit { current, maximum }).is_ok() {
            break;
        }
    }
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let sites = limit.saturating_sub(DESCRIPTORS_SPARED) / DESCRIPTORS_PER_SITE;
    sites.try_into().unwrap_or(usize::MAX)
}

/// A place among the sites in flight.
pub(crate) struct Slot(Option<OwnedSemaphorePermit>);

impl Slot {
    /// Lets another site have the place during `wait`.
    pub(crate) async fn lend_while<T>(&mut self, wait: impl Future<Output = T>) -> T {
        let slots = self.0.take().map(|permit| permit.semaphore().clone());
        let result = wait.await;
        if let Some(slots) = slots {
            self.0 = slots.acquire_owned().await.ok();
        }
        result
    }
}

/// Hands out slots: more while timers are punctual, fewer when they lag.
pub(crate) struct Governor {
    slots: Arc<Semaphore>,
    most: usize,
    limit: usize,
    /// How many ticks were late by so many milliseconds; the last counts all that were later.
    lags: Vec<u64>,
    max_lag: Duration,
    total_lag: Duration,
}

impl Governor {
    pub(crate) fn new(most: usize) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(most)),
            most,
            limit: most.min(2 * FEWEST_UNDER_LAG),
            lags: vec![0; 10_000],
            max_lag: Duration::ZERO,
            total_lag: Duration::ZERO,
        }
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.most - self.slots.available_permits()
    }

    pub(crate) fn slot(&self) -> Option<Slot> {
        let has_room = self.in_flight() < self.limit;
        let permit = has_room.then(|| self.slots.clone().try_acquire_owned().ok())??;
        Some(Slot(Some(permit)))
    }

    /// Takes in how late a timer was.
    pub(crate) fn tick(&mut self, lag: Duration) {
        let last = self.lags.len() - 1;
        self.lags[(lag.as_millis() as usize).min(last)] += 1;
        self.max_lag = self.max_lag.max(lag);
        self.total_lag += lag;
        if lag > TOLERABLE_LAG {
            self.shrink(FEWEST_UNDER_LAG);
        } else {
            // Growing by steps also spreads the first handshakes out.
            let step = 1 + self.limit.min(640) / 16;
            self.limit = self.most.min(self.limit.min(self.in_flight() + step) + step);
        }
    }

    /// Takes in that the machine ran out of something.
    pub(crate) fn shortage(&mut self) {
        self.shrink(1);
    }

    fn shrink(&mut self, fewest: usize) {
        self.limit = (self.limit.min(self.in_flight()) * 4 / 5).max(fewest).min(self.most);
    }

    pub(crate) fn timer_lag(&self) -> TimerLag {
        let ticks: u64 = self.lags.iter().sum();
        let mut seen = 0;
        let p99 = self.lags.iter().position(|count| {
            seen += count;
            seen * 100 >= ticks * 99
        });
        let tenths = |lag: Duration| (lag.as_secs_f64() * 1e4).round() / 10.0;
        TimerLag {
            max: tenths(self.max_lag),
            p99: p99.unwrap_or(0) as f64,
            mean: tenths(self.total_lag.div_f64(ticks.max(1) as f64)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(governor: &Governor, slots: &mut Vec<Slot>) {
        slots.extend(std::iter::from_fn(|| governor.slot()));
    }

    #[test]
    fn concurrency_rises_while_timers_are_punctual_and_falls_when_they_lag() {
        let (mut governor, mut slots) = (Governor::new(2000), Vec::new());
        for _ in 0..99 {
            governor.tick(Duration::from_millis(1));
            fill(&governor, &mut slots);
        }
        assert_eq!(slots.len(), 2000);
        governor.tick(Duration::from_secs(1));
        slots.clear();
        fill(&governor, &mut slots);
        assert_eq!(slots.len(), 1600);
        assert_eq!(governor.timer_lag(), TimerLag { max: 1000.0, p99: 1.0, mean: 11.0 });
    }
}
