//! Visits each site once, politely, and keeps what it answered in a WARC archive.
//!
//! The modules, in the order that data passes:
//!
//! - [`cli`] turns arguments into settings, and `sample` draws the sites.
//! - `plan` holds the profiles, which decide on the next request and touch no socket or clock.
//! - `visit` is one site: it takes each request through redirects and retries, and writes it down.
//! - `source` is where answers come from: a trait, and the wire to the live web.
//! - `run` is one session: which sites are due, when a hop may go, and whose fault a failure is.
//! - `store` is the disk.

#![warn(unreachable_pub)]

pub mod cli;
mod plan;
mod run;
mod sample;
mod source;
mod store;
mod visit;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Locks a mutex even after a panic, which must cost one site only.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// 128 random bits.
fn random_hex() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    data_encoding::HEXLOWER.encode(&bytes)
}
