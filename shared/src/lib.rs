//! What the fetcher and the analyzer must agree on. No network, no async.
//!
//! **This crate is internal to those two programs.** Its items are public so that both can use them,
//! and any release may change them. Build on the command lines and the stored formats, or on
//! [`warc_like`] to read the archive.
//!
//! - What goes in: a [`list`] of [`site`]s whose [`domain`]s are normalised, drawn from a
//!   sampling [`frame`], less the [`opt_out`]s.
//! - What is asked and how it is read: the [`codebook`], each [`profile`]'s limits, the
//!   [`scan`]'s probes and each [`probe_id`].
//! - What comes back: a [`response`], which [`decode`] unpacks, [`classify`] names and, for
//!   robots.txt, [`robots`] parses.
//! - What is kept, in a [`data_dir`]: each site's [`visit`] in the [`archive`], and the
//!   run's [`manifest`]. Each has a [`version`].
//! - How both binaries start, speak and end: [`cli`].

#![warn(unreachable_pub)]

pub mod archive;
pub mod classify;
pub mod cli;
pub mod codebook;
pub mod data_dir;
pub mod decode;
pub mod domain;
pub mod files;
pub mod frame;
pub mod hash;
pub mod list;
pub mod manifest;
pub mod opt_out;
pub mod probe_id;
pub mod profile;
pub mod response;
pub mod robots;
pub mod scan;
pub mod site;
mod spelling;
pub mod text;
pub mod time;
pub mod version;
pub mod visit;
