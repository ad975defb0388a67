//! The study profile from end to end: the real binaries against the local web.
//!
//! A test named `pitfall_NN_…` holds a fault that other crawlers, parsers or archives have had.

mod archive;
mod bad_input;
mod demo;
mod manners;
mod origin;
mod own_policy;
mod pacing;
mod presence;
mod redirects;
mod refusals;
mod robots;
mod scenario;
mod sessions;
mod snapshot;
mod wire;
