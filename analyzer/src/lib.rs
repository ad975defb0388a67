//! Turns an archive of what sites answered into site records, and those into figures.
//!
//! This crate is the `analyzer` program, and a small library for counting from its records:
//! [`read_records`] gives each [`Record`], and a [`RobotsTxt`] gives the verdicts for any token and
//! path.
//!
//! # Inside
//!
//! Each module uses only those that are listed before it:
//!
//! - `read` says what a stored response holds, without files or clocks. Every command starts from
//!   its `observation`.
//! - `page` is the layout of all that is published as HTML, and of tables and charts for a paper.
//! - `study` builds site records, turns each into `facts`, and counts those in `figures`.
//! - `ledger`, `scan` and `inspect` read the archive, and need no build.
//! - `library` is what other programs call, and `cli` holds the commands.
//!
//! Beneath them are `parallel`, for ordered work on all cores, `csv_file`, `defect`, which keeps a
//! panic to one site, `profile`, which turns a command away from another profile's directory, and
//! `revalidation`, which finds the response that a 304 confirmed.

#![warn(unreachable_pub)]

#[doc(hidden)]
pub mod cli;
mod csv_file;
mod defect;
mod inspect;
mod ledger;
mod library;
mod page;
mod parallel;
mod profile;
mod read;
mod revalidation;
mod scan;
mod study;

pub use wmrw_shared::model::visit::RuleSource;

pub use self::library::{Record, RobotsTxt, read_records};
pub use self::read::robots::{
    EffectiveLabel, EffectiveVerdict, ExplicitLabel, ExplicitVerdict, Level, Managed,
};

/// What the fuzz targets and the measuring tool in `tests/` reach for. Any release may change it.
#[doc(hidden)]
pub mod internals {
    pub use crate::read::file::File;
    pub use crate::read::html::{Event, Tag};
    pub use crate::read::robots::{SavedRobots, Variant, analyze};
    pub use crate::read::signals::{header_signals, home_signals, home_signals_with};
    pub use crate::read::validators::judge;
}
