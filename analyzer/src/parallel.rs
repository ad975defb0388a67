//! Parallel work whose results keep their order, in bounded memory.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::available_parallelism;

use anyhow::{Context, Result};
use wmrw_shared::base::memory::{Budget, claim};

/// Each thread has a stack, a heap and decoders of its own, which no claim counts.
const MOST_THREADS: usize = 8;
/// What the items, the work on them and the waiting results may claim, beside the oldest item.
const BUDGET_BYTES: usize = 64 << 20;
/// Enough that one slow item leaves no thread idle.
const AHEAD_PER_THREAD: usize = 16;
/// Parsers recurse into what sites send, and running out of stack cannot be caught.
const STACK_BYTES: usize = 8 << 20;
/// A line of this size ends its batch in [`map_lines_in_order`].
pub(crate) const LINE_BATCH_BYTES: usize = 512 << 10;

/// How many threads work, if `asked` for so many or else for one per core.
pub(crate) fn thread_count(asked: Option<NonZeroUsize>) -> usize {
    // Rayon would tell its own default only by starting that many threads.
    let asked = asked.or_else(|| std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok());
    asked.or_else(|| available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(MOST_THREADS)
}

/// Does `work` on [`thread_count`] threads, while this thread draws the `items` and hands the
/// results to `each`. The first error from `each` ends it.
///
/// Whatever is large in an item, in the work or in a result must hold a
/// [`claim`].
pub(crate) fn map_in_order<I: Send, T: Send>(
    threads: Option<NonZeroUsize>,
    mut items: impl Iterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let threads = thread_count(threads);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(STACK_BYTES)
        .build()
        .context("cannot start the threads; ask for fewer with --threads")?;
    let (work, budget) = (&work, &Budget::new(BUDGET_BYTES));
    pool.in_place_scope_fifo(|scope| {
        let mut pending = Pending { results: VecDeque::new(), budget };
        // This thread ends the turns, so it must never wait for one.
        let items = std::iter::from_fn(|| budget.in_turn(0, || items.next()));
        for (turn, item) in items.enumerate() {
            let (sender, result) = sync_channel(1);
            scope.spawn_fifo(move |_| drop(sender.send(budget.in_turn(turn, || work(item)))));
            pending.results.push_back(result);
            while (pending.results.len() > threads * AHEAD_PER_THREAD || budget.is_spent())
                && pending.finish_oldest(&mut each)?
            {}
        }
        while pending.finish_oldest(&mut each)? {}
        Ok(())
    })
}

/// The same on all cores, for lines of JSON that `work` parses. They go in batches, which claim
/// memory by their lines' `size`. The first error ends it.
pub(crate) fn map_lines_in_order<I: Send, T: Send>(
    lines: impl Iterator<Item = I>,
    size: impl Fn(&I) -> usize,
    work: impl Fn(I) -> Result<T> + Sync,
    mut each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    /// A line's room to grow, and what is made of it.
    const HELD_PER_BYTE: usize = 4;
    let batches = batches(lines, LINE_BATCH_BYTES, size);
    let batches = batches.map(|(batch, bytes)| (batch, claim(HELD_PER_BYTE * bytes)));
    let work = |(batch, claim): (Vec<I>, _)| {
        (batch.into_iter().map(&work).collect::<Result<Vec<T>>>(), claim)
    };
    map_in_order(None, batches, work, |(results, _claim)| {
        results?.into_iter().try_for_each(&mut each)
    })
}

/// The `items` in batches that end once they have `bytes`, each with the bytes that it has.
pub(crate) fn batches<I>(
    mut items: impl Iterator<Item = I>,
    bytes: usize,
    size: impl Fn(&I) -> usize,
) -> impl Iterator<Item = (Vec<I>, usize)> {
    std::iter::from_fn(move || {
        let (mut batch, mut held) = (Vec::new(), 0);
        while held < bytes
            && let Some(item) = items.next()
        {
            held += size(&item);
            batch.push(item);
        }
        (!batch.is_empty()).then_some((batch, held))
    })
}

struct Pending<'a, T> {
    results: VecDeque<Receiver<T>>,
    budget: &'a Budget,
}

impl<T> Pending<'_, T> {
    /// `false` if there is none.
    fn finish_oldest(&mut self, each: impl FnOnce(T) -> Result<()>) -> Result<bool> {
        let Some(result) = self.results.front() else { return Ok(false) };
        // If `work` panics there is no result, and the scope passes the panic on.
        each(result.recv()?)?;
        self.results.pop_front();
        self.budget.advance();
        Ok(true)
    }
}

impl<T> Drop for Pending<'_, T> {
    /// After an error the scope still waits for all work, which may be waiting for its turn.
    fn drop(&mut self) {
        for result in self.results.drain(..) {
            drop(result.recv());
            self.budget.advance();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use anyhow::ensure;

    use super::*;

    const MANY: Option<NonZeroUsize> = NonZeroUsize::new(64);

    #[test]
    fn no_more_is_held_than_the_budget_and_the_oldest_item() {
        let (held, mut done) = (AtomicUsize::new(0), Vec::new());
        let work = |item| {
            let claim = claim(BUDGET_BYTES / 2);
            (item, held.fetch_add(1, SeqCst) + 1, claim)
        };
        map_in_order(MANY, 0..500, work, |(item, at_once, _claim)| {
            ensure!(at_once <= 3, "{at_once} at once");
            held.fetch_sub(1, SeqCst);
            done.push(item);
            Ok(())
        })
        .unwrap();
        assert_eq!(done, Vec::from_iter(0..500));
    }

    #[test]
    fn large_items_are_drawn_one_at_a_time() {
        let drawn = AtomicUsize::new(0);
        let items = (1..50).map(|_| (drawn.fetch_add(1, SeqCst) + 1, claim(2 * BUDGET_BYTES)));
        let each = |(number, _claim)| {
            assert_eq!(drawn.load(SeqCst), number);
            Ok(())
        };
        map_in_order(MANY, items, |item| item, each).unwrap();
    }

    #[test]
    fn an_error_leaves_no_thread_waiting_for_its_turn() {
        let work = |item| (item, claim(2 * BUDGET_BYTES));
        let result = map_in_order(MANY, 0..500, work, |(item, _claim)| {
            ensure!(item < 3, "item {item}");
            Ok(())
        });
        assert_eq!(result.unwrap_err().to_string(), "item 3");
    }
}
