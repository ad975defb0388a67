//! Watches for a sudden rise in refusals, a sign that our address has been blocked.

use std::collections::VecDeque;

use wmrw_shared::model::visit::{Stop, Visit};

const WINDOW: usize = 30;

#[derive(Default)]
pub(crate) struct Refusals {
    recent: VecDeque<bool>,
    earlier_sites: u64,
    earlier_refusals: u64,
    has_warned: bool,
}

/// Whether a site that was reached turned us away, as soon as that is known. A refused site ends
/// sooner than others, so counting at the end of visits would show a rise where there is none.
pub(crate) fn was_refused(visit: &Visit) -> Option<bool> {
    visit.origin.chosen.as_ref()?;
    let is_known = visit.stop.is_some() || visit.counts.urls_requested >= 3;
    is_known.then(|| visit.refusal_check.is_some() || visit.stop == Some(Stop::RateLimitedStop))
}

impl Refusals {
    /// Takes in one site, and returns a warning when a rise begins.
    pub(crate) fn note(&mut self, refused: bool) -> Option<String> {
        self.recent.push_back(refused);
        if self.recent.len() > WINDOW {
            self.earlier_sites += 1;
            self.earlier_refusals += u64::from(self.recent.pop_front()?);
        }
        // Until the run has a rate of its own, assume one in ten.
        let usual = (self.earlier_refusals + 2) as f64 / (self.earlier_sites + 20) as f64;
        let count = self.recent.iter().filter(|&&refused| refused).count();
        let rise = count as f64 / WINDOW as f64 - usual;
        let begins = !self.has_warned && rise >= 0.45;
        self.has_warned = begins || (self.has_warned && rise > 0.15);
        begins.then(|| {
            format!(
                "warning: refusals have risen: {count} of the last {} sites refused us, against \
                 {:.0}% before. Our address may have been blocked; consider stopping the run.",
                self.recent.len(),
                100.0 * self.earlier_refusals as f64 / self.earlier_sites.max(1) as f64,
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rise_is_reported_once_and_a_steady_rate_never() {
        let mut refusals = Refusals::default();
        assert_eq!((0..1000).filter_map(|n| refusals.note(n % 4 == 0)).count(), 0);
        assert_eq!((0..100).filter_map(|_| refusals.note(true)).count(), 1);
    }
}
