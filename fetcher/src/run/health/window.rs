//! A limit that finds the narrowest part, as TCP's congestion window does.

use std::time::Duration;

use super::At;

/// The growth for each answer near a size that has been too large.
const CAREFUL_STEP: f64 = 0.05;

pub(super) struct Window {
    size: f64,
    most: f64,
    /// The size after the last cut. From there to four times that, growth is careful.
    threshold: f64,
    cut_at: Option<At>,
    /// For how long a cut says something about the network.
    memory: Duration,
}

impl Window {
    pub(super) fn new(size: f64, most: f64, memory: Duration) -> Self {
        Self { size: size.min(most), most, threshold: f64::INFINITY, cut_at: None, memory }
    }

    pub(super) fn size(&self) -> f64 {
        self.size
    }

    /// Takes in one answer. A window of which less than half is `used` has shown nothing.
    pub(super) fn grow(&mut self, used: f64, now: At) {
        let is_careful = self.cut_at.is_some_and(|at| now < at + self.memory)
            && (self.threshold..4.0 * self.threshold).contains(&self.size);
        let step = if is_careful { CAREFUL_STEP.max(1.0 / self.size) } else { 1.0 };
        if 2.0 * used >= self.size {
            self.size = self.most.min(self.size + step);
        }
    }

    /// Falls to a `share` of what was `used`, unless the trouble `began` before the last cut, which
    /// has answered it already. Says whether it fell.
    pub(super) fn cut(&mut self, share: f64, used: f64, began: At, now: At) -> bool {
        let is_news = self.cut_at.is_none_or(|at| began >= at);
        if is_news {
            self.size = (share * self.size.min(used)).max(1.0);
            (self.threshold, self.cut_at) = (self.size, Some(now));
        }
        is_news
    }

    /// Begins anew at `size`, and comes back quickly.
    pub(super) fn restart(&mut self, size: f64) {
        self.size = self.size.min(size);
    }
}
