//! A budget of bytes that threads share, so that memory follows neither their number nor the sites.
//!
//! Work is done in numbered turns, and [`claim`]s the bytes that it holds. A claim that does not
//! fit waits, unless its turn is the oldest. So the work never stalls, and all of it together
//! holds no more than the budget and one turn's needs.

use std::cell::RefCell;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

thread_local! {
    static TURN: RefCell<Option<(Arc<Budget>, usize)>> = const { RefCell::new(None) };
}

/// The bytes that some turns may hold between them.
#[derive(Debug)]
pub struct Budget {
    bytes: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    held: usize,
    oldest_turn: usize,
    waiting: usize,
}

/// Bytes that count against a budget until this is dropped.
#[derive(Debug, Default)]
#[must_use = "a claim ends when it is dropped"]
pub struct Claim {
    budget: Option<Arc<Budget>>,
    bytes: usize,
}

/// Waits until this thread's turn may hold `bytes` more. Outside a turn it does nothing.
pub fn claim(bytes: usize) -> Claim {
    let mut claim = Claim::default();
    claim.grow(bytes);
    claim
}

impl Budget {
    /// A budget whose oldest turn is 0.
    pub fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self { bytes, state: Mutex::default(), changed: Condvar::new() })
    }

    /// Does `work` as turn `number`. Turns must start in their order.
    pub fn in_turn<T>(self: &Arc<Self>, number: usize, work: impl FnOnce() -> T) -> T {
        let outer = TURN.replace(Some((self.clone(), number)));
        let done = work();
        TURN.set(outer);
        done
    }

    /// Ends the oldest turn.
    pub fn advance(&self) {
        self.change(|state| state.oldest_turn += 1);
    }

    /// Whether more is held than it allows.
    pub fn is_spent(&self) -> bool {
        self.state().held > self.bytes
    }

    fn take(&self, turn: usize, bytes: usize) {
        let must_wait =
            |state: &mut State| turn > state.oldest_turn && state.held + bytes > self.bytes;
        let mut state = self.state();
        state.waiting += 1;
        state = self.changed.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state.held += bytes;
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        // Waking is a system call, and mostly nobody waits.
        if state.waiting > 0 {
            self.changed.notify_all();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim {
    /// As [`claim`], for more bytes.
    pub fn grow(&mut self, bytes: usize) {
        TURN.with_borrow(|turn| {
            if let Some((budget, number)) = turn {
                self.budget.get_or_insert_with(|| budget.clone()).take(*number, bytes);
                self.bytes += bytes;
            }
        });
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(budget) = &self.budget {
            budget.change(|state| state.held -= self.bytes);
        }
    }
}
