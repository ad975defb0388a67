//! A count on standard error: one line that updates on a terminal, and a line now and then in a log.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use wmrw_shared::base::text::thousands;
use wmrw_shared::cli::can_redraw;

pub(super) struct Progress {
    unit: &'static str,
    redraws: bool,
    last: Instant,
    shown: bool,
}

impl Progress {
    pub(super) fn new(unit: &'static str) -> Self {
        Self { unit, redraws: can_redraw(), last: Instant::now(), shown: false }
    }

    pub(super) fn show(&mut self, done: u64, total: u64) {
        let (pause_ms, end) = if self.redraws { (250, '\r') } else { (30_000, '\n') };
        if self.last.elapsed() >= Duration::from_millis(pause_ms) {
            (self.last, self.shown) = (Instant::now(), true);
            let (done, total) = (thousands(done), thousands(total));
            let _ = write!(io::stderr(), "{done} of {total} {}{end}", self.unit);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.redraws && self.shown {
            let _ = write!(io::stderr(), "\x1b[K");
        }
    }
}
