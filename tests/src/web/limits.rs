//! What makes a network narrow: a rate of questions, and a shared downlink.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, sleep_until};

/// What one connection may have in the link's queue.
const PIECE_BYTES: usize = 8 * 1024;

/// A token bucket that holds one second's worth, and is full at first.
#[derive(Default)]
pub(super) struct Bucket(Mutex<Option<(f64, Instant)>>);

impl Bucket {
    pub(super) fn take(&self, per_second: f64) -> bool {
        let mut state = self.0.lock().unwrap();
        let refilled = |(left, at): (f64, Instant)| left + per_second * at.elapsed().as_secs_f64();
        let left = state.map_or(per_second, refilled).min(per_second);
        let has_enough = left >= 1.0;
        *state = Some((if has_enough { left - 1.0 } else { left }, Instant::now()));
        has_enough
    }
}

/// One queue for all connections. It delays and never drops, so it needs no privileges.
#[derive(Default)]
pub(super) struct Downlink {
    /// 0 is no limit.
    bits_per_second: AtomicU64,
    /// When the queue will be empty, and for how long it has not been.
    queue: Mutex<(Option<Instant>, Duration)>,
}

impl Downlink {
    pub(super) fn narrow(&self, bits_per_second: u64) {
        self.bits_per_second.store(bits_per_second, Ordering::Relaxed);
    }

    pub(super) fn time_in_use(&self) -> Duration {
        self.queue.lock().unwrap().1
    }

    /// Returns when so many `bytes` have passed.
    pub(super) async fn carry(&self, bytes: usize) {
        let rate = self.bits_per_second.load(Ordering::Relaxed);
        if rate == 0 {
            return;
        }
        let passed = {
            let (empty_at, in_use) = &mut *self.queue.lock().unwrap();
            let time = Duration::from_secs_f64(8.0 * bytes as f64 / rate as f64);
            *in_use += time;
            *empty_at.insert(empty_at.map_or(Instant::now(), |at| at.max(Instant::now())) + time)
        };
        sleep_until(passed).await;
    }

    pub(super) async fn send(
        &self,
        stream: &mut (impl AsyncWrite + Unpin),
        bytes: &[u8],
    ) -> io::Result<()> {
        let is_narrow = self.bits_per_second.load(Ordering::Relaxed) > 0;
        for piece in bytes.chunks(if is_narrow { PIECE_BYTES } else { usize::MAX }) {
            self.carry(piece.len()).await;
            stream.write_all(piece).await?;
            stream.flush().await?;
        }
        Ok(())
    }
}
