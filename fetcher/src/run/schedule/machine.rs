//! What this machine gives a run: threads, descriptors, and punctual timers.

use std::time::Duration;
use std::{io, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::runtime::{Builder, Runtime};
use wmrw_shared::store::manifest::TimerLag;

/// Three kept connections, the spool, and a question to the resolver.
const DESCRIPTORS_PER_SITE: u64 = 5;
/// For the archive, the journal, the runtime and checks of the network.
const DESCRIPTORS_SPARED: u64 = 48;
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

/// How late the scheduler's timer has been.
pub(super) struct Lags {
    /// How many ticks were late by so many milliseconds; the last counts all that were later.
    counts: Vec<u64>,
    max: Duration,
    total: Duration,
}

impl Lags {
    pub(super) fn new() -> Self {
        Self { counts: vec![0; 10_000], max: Duration::ZERO, total: Duration::ZERO }
    }

    pub(super) fn add(&mut self, lag: Duration) {
        let last = self.counts.len() - 1;
        self.counts[(lag.as_millis() as usize).min(last)] += 1;
        self.max = self.max.max(lag);
        self.total += lag;
    }

    pub(super) fn summary(&self) -> TimerLag {
        let ticks: u64 = self.counts.iter().sum();
        let mut seen = 0;
        let p99 = self.counts.iter().position(|count| {
            seen += count;
            seen * 100 >= ticks * 99
        });
        let tenths = |lag: Duration| (lag.as_secs_f64() * 1e4).round() / 10.0;
        TimerLag {
            max: tenths(self.max),
            p99: p99.unwrap_or(0) as f64,
            mean: tenths(self.total.div_f64(ticks.max(1) as f64)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_long_lag_shows_in_the_maximum_and_not_in_the_percentile() {
        let mut lags = Lags::new();
        (0..99).for_each(|_| lags.add(Duration::from_millis(1)));
        lags.add(Duration::from_secs(1));
        assert_eq!(lags.summary(), TimerLag { max: 1000.0, p99: 1.0, mean: 11.0 });
    }
}
