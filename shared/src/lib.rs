//! What the fetcher and the analyzer must agree on. No network, no async.
//!
//! **This crate is internal to those two programs.** Its items are public so that both can use them,
//! and any release may change them. Build on the command lines and the stored formats, or on
//! [`warc_like`] to read the archive.
//!
//! - What goes in: a [`list`] of [`site`]s whose [`domain`]s are normalised, drawn from a
//!   sampling [`frame`], less the [`opt_out`]s. Each [`input`] has a limit.
//! - What is asked and how it is read: the [`codebook`], each [`profile`]'s limits, the
//!   [`scan`]'s probes and [`snapshot`], and each [`probe_id`].
//! - What comes back: a [`response`], which [`decode`] unpacks, [`classify`] names and, for
//!   robots.txt, [`robots`] parses. A [`session_id`] in it is never passed on.
//! - What is kept, in a [`data_dir`]: each site's [`visit`] in the [`archive`], and the
//!   run's [`manifest`] and the [`ledger`]. Each has a [`version`].
//!   The analyzer's files are [`derived`] from them.
//! - How both binaries start, speak and end: [`cli`]. How threads share [`memory`].

#![warn(unreachable_pub)]

pub mod archive;
pub mod classify;
pub mod cli;
pub mod codebook;
pub mod data_dir;
pub mod decode;
pub mod derived;
pub mod domain;
pub mod files;
pub mod frame;
pub mod hash;
pub mod input;
pub mod ledger;
pub mod list;
pub mod manifest;
pub mod memory;
pub mod opt_out;
pub mod probe_id;
pub mod profile;
pub mod response;
pub mod robots;
pub mod scan;
pub mod session_id;
pub mod site;
pub mod snapshot;
mod spelling;
pub mod text;
pub mod time;
pub mod version;
pub mod visit;
