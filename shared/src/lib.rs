//! What the fetcher and the analyzer must agree on. No network, no async.
//!
//! **This crate is internal to those two programs.** Its items are public so that both can use them,
//! and any release may change them. Build on the command lines and the stored formats, or on
//! [`warc_like`] to read the archive.
//!
//! Each module uses only those that are listed before it:
//!
//! - [`base`]: files, hashes, times, text for people, and the limit of each input.
//! - [`input`]: lists of sites, the sampling frame and the opt-outs.
//! - [`model`]: the profiles, a response and a visit.
//! - [`codebook`]: the probes, tokens and signatures, as data.
//! - [`http`]: decodes a response, and says what kind of answer it is.
//! - [`robots`]: the robots.txt parser and matcher.
//! - [`store`]: the data directory, with its archive and its manifest.
//! - [`cli`]: how both binaries start, speak and end.

#![warn(unreachable_pub)]

pub mod base;
pub mod cli;
pub mod codebook;
pub mod http;
pub mod input;
pub mod model;
pub mod robots;
pub mod store;
