//! Notices when nearly all certificates fail, which is a fault of ours: a wrong clock or a proxy.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::locked;

const WINDOW: usize = 40;
/// Fewer sites than this may all have bad certificates.
const FEWEST: usize = 10;
/// How long a failure waits for other sites' handshakes.
const PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Certificates {
    is_watching: bool,
    /// Sites behind one address come no faster than its cap, so fewer must do while none verifies.
    fewest_at_first: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// For the latest sites, whether the certificate failed.
    failed: VecDeque<bool>,
    verified: u64,
    is_alarmed: bool,
}

impl State {
    fn note(&mut self, failed: bool) {
        self.failed.truncate(WINDOW - 1);
        self.failed.push_front(failed);
    }

    fn percent_failed(&self) -> usize {
        100 * self.failed.iter().filter(|&&failed| failed).count() / self.failed.len().max(1)
    }

    fn nearly_all_fail(&self) -> bool {
        self.failed.len() >= FEWEST && self.percent_failed() >= 90
    }
}

impl Certificates {
    pub(crate) fn new(is_wanted: bool, sites: usize, sites_per_address: usize) -> Self {
        Self {
            is_watching: is_wanted && sites >= FEWEST,
            fewest_at_first: sites_per_address.clamp(3, FEWEST),
            state: Mutex::default(),
        }
    }

    pub(crate) fn verified(&self) {
        let mut state = locked(&self.state);
        state.verified += 1;
        state.note(false);
    }

    /// Whether a site's failed certificate may be recorded. If not, the run must stop.
    pub(crate) async fn failure_stands(&self) -> bool {
        if !self.is_watching {
            return true;
        }
        let verified_before = {
            let mut state = locked(&self.state);
            state.note(true);
            state.verified
        };
        let failed = Instant::now();
        loop {
            sleep(PATIENCE / 100).await;
            let mut state = locked(&self.state);
            let is_overdue = failed.elapsed() >= PATIENCE;
            let none_verify = state.verified == 0 && state.failed.len() >= self.fewest_at_first;
            state.is_alarmed |= is_overdue && (none_verify || state.nearly_all_fail());
            let others_verify = state.verified > verified_before && state.percent_failed() < 50;
            if state.is_alarmed || is_overdue || others_verify {
                return !state.is_alarmed;
            }
        }
    }

    /// Whether there is evidence enough, so that no further site should be troubled for it.
    pub(crate) fn look_bad(&self) -> bool {
        let state = locked(&self.state);
        state.failed.len() == WINDOW && state.nearly_all_fail()
    }

    pub(crate) fn is_alarmed(&self) -> bool {
        locked(&self.state).is_alarmed
    }
}
