//! What the two command lines have in common: how they start, speak and end, and the
//! `completions` and `man` commands.

mod escaping;
pub mod exit;
mod log;
mod manual;
mod output;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ColorChoice, FromArgMatches, Parser, ValueHint};

use self::manual::Manual;
pub use self::output::{can_redraw, conclude, raw_results, results, tell, warn};
use crate::store::data_dir::DataDir;

/// A binary's whole command line: its own commands, then `completions` and `man`.
pub fn definition<C: Parser>() -> clap::Command {
    Manual::add_to(C::command().max_term_width(100).arg(log::flag()))
}

/// Parses the process's arguments, runs the command, and reports the error that ends it.
pub fn main<C: Parser>(run: impl FnOnce(C) -> anyhow::Result<ExitCode>) -> ExitCode {
    // Left to itself, clap colours even a dumb terminal when `CI` or `CLICOLOR` is set.
    let colour = if output::takes_styles() { ColorChoice::Auto } else { ColorChoice::Never };
    let matches = definition::<C>().color(colour).get_matches();
    log::start(&matches);
    let result = match Manual::from_arg_matches(&matches) {
        Ok(manual) => manual.run(definition::<C>()),
        Err(_) => run(C::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())),
    };
    result.unwrap_or_else(|error| exit::report(&error))
}

/// Parses a count that cannot be 0.
pub fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number, 1 or more")
}

/// The `--data-dir` option, for `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct DataDirArg {
    /// The collection's directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    data_dir: PathBuf,
}

impl DataDirArg {
    /// The directory that was named.
    pub fn dir(&self) -> DataDir {
        DataDir::new(&self.data_dir)
    }
}
