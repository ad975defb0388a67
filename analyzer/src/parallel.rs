//! Parallel work whose results keep their order, in bounded memory.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result};

/// Enough that one slow item leaves no thread idle.
const AHEAD_PER_THREAD: usize = 4;
/// Parsers recurse into what sites send, and running out of stack cannot be caught.
const STACK_BYTES: usize = 16 << 20;

/// Does `work` on `threads` threads, or one per core, while this thread draws the `items` and
/// hands the results to `each`. The first error from `each` ends it.
pub(crate) fn map_in_order<I: Send, T: Send>(
    threads: Option<NonZeroUsize>,
    items: impl Iterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, NonZeroUsize::get))
        .stack_size(STACK_BYTES)
        .build()
        .context("cannot start the threads; ask for fewer with --threads")?;
    let ahead = pool.current_num_threads() * AHEAD_PER_THREAD;
    let work = &work;
    // If `work` panics there is no result, and the scope passes the panic on.
    let mut finish = |result: Receiver<T>| each(result.recv()?);
    pool.in_place_scope_fifo(|scope| {
        let mut pending = VecDeque::with_capacity(ahead + 1);
        for item in items {
            let (sender, result) = sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(work(item))));
            pending.push_back(result);
            let due = pending.len().saturating_sub(ahead);
            pending.drain(..due).try_for_each(&mut finish)?;
        }
        pending.into_iter().try_for_each(finish)
    })
}
