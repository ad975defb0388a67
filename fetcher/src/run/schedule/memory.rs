//! Keeps the process within its memory, whatever the sites send.
//!
//! Rules, URLs, bodies and the HTTP client's buffers all grow with what a site answers, so it is the
//! resident size that is watched. When it is short, no request is sent, and visits let go of what
//! they hold and later go on from their spools. If it still grows, the requests in flight are voided.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{self, Notify, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep};

/// So many visits go on however short memory is, so that a run always ends.
const PASSES: usize = 4;
/// A reading holds until memory could have become short at this rate, within these bounds.
const FASTEST_GROWTH_PER_MS: usize = 4 << 20;
const READING_HOLDS_FOR: (Duration, Duration) =
    (Duration::from_millis(5), Duration::from_millis(50));
const RETRY: Duration = Duration::from_millis(50);

/// The right to go on while memory is short.
pub(crate) type Pass<'a> = SemaphorePermit<'a>;
/// The turn to take up a spool, which for a moment takes all of a visit's bodies.
pub(crate) type Resuming<'a> = sync::MutexGuard<'a, ()>;

pub(crate) struct Memory {
    marks: Marks,
    resident: AtomicUsize,
    read_at: Mutex<Instant>,
    overflow: Notify,
    passes: Semaphore,
    resuming: sync::Mutex<()>,
}

/// In resident bytes.
#[derive(Debug, PartialEq)]
struct Marks {
    /// Below it, visits that wait go on.
    room: usize,
    short: usize,
    full: usize,
}

impl Marks {
    /// The rest of `limit` is for what arrives before a reading shows it. A long list must not take
    /// all the room.
    fn new(limit: usize, at_start: usize) -> Self {
        let percent = limit / 100;
        let short = (60 * percent).max(at_start + 25 * percent);
        Self { room: short - 5 * percent, short, full: short + 12 * percent }
    }

    fn reading_holds_for(&self, resident: usize) -> Duration {
        let millis = self.room.saturating_sub(resident) / FASTEST_GROWTH_PER_MS;
        Duration::from_millis(millis as u64).clamp(READING_HOLDS_FOR.0, READING_HOLDS_FOR.1)
    }
}

fn resident() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

/// The allocator keeps what was freed until it has more to do, which a run that waits has not.
fn give_back() {
    thread_local!(static GIVEN_AT: Cell<Option<Instant>> = const { Cell::new(None) });
    if GIVEN_AT.get().is_none_or(|at| at.elapsed() >= RETRY) {
        mimalloc::collect(true);
        GIVEN_AT.set(Some(Instant::now()));
    }
}

impl Memory {
    pub(crate) fn new(limit: usize) -> Self {
        let at_start = resident();
        Self {
            marks: Marks::new(limit, at_start),
            resident: at_start.into(),
            read_at: Mutex::new(Instant::now()),
            overflow: Notify::new(),
            passes: Semaphore::new(PASSES),
            resuming: sync::Mutex::new(()),
        }
    }

    /// The resident size. A reading above the last mark voids the requests in flight.
    pub(crate) fn read(&self) -> usize {
        if let Ok(mut read_at) = self.read_at.try_lock()
            && read_at.elapsed() >= self.marks.reading_holds_for(self.resident.load(Relaxed))
        {
            *read_at = Instant::now();
            if self.resident.load(Relaxed) > self.marks.room {
                give_back();
            }
            let resident = resident();
            self.resident.store(resident, Relaxed);
            if resident > self.marks.full {
                self.overflow.notify_waiters();
            }
        }
        self.resident.load(Relaxed)
    }

    pub(crate) fn is_short(&self) -> bool {
        self.read() > self.marks.short
    }

    /// Whether a new site would keep one that has begun waiting.
    pub(crate) fn is_wanted(&self) -> bool {
        self.passes.available_permits() == 0 && self.read() > self.marks.room
    }

    pub(crate) fn try_pass(&self) -> Option<Pass<'_>> {
        self.passes.try_acquire().ok()
    }

    /// Waits until there is room, or for a pass.
    pub(crate) async fn room(&self) -> Option<Pass<'_>> {
        let room = async {
            while self.read() > self.marks.room {
                sleep(RETRY).await;
            }
        };
        tokio::select! {
            biased;
            () = room => None,
            pass = self.passes.acquire() => pass.ok(),
        }
    }

    /// Waits until a spool may be taken up.
    pub(crate) async fn resume(&self) -> (Resuming<'_>, Option<Pass<'_>>) {
        let turn = self.resuming.lock().await;
        (turn, self.room().await)
    }

    /// Returns if memory ever runs over.
    pub(crate) async fn overflow(&self) {
        self.overflow.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_leaves_room_for_the_visits() {
        assert_eq!(Marks::new(1000, 260), Marks { room: 550, short: 600, full: 720 });
        assert_eq!(Marks::new(1000, 1900), Marks { room: 2100, short: 2150, full: 2270 });
    }
}
