//! The command line. A command's help is the comment on its arguments.

// These macros panic on a closed pipe; `wmrw_shared::cli` has output that does not.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod contact_page;
mod history;
mod import;
mod lookup;
mod merge;
mod network;
mod options;
mod policy;
mod purge;
mod run;
mod sample;
mod timestamp;
mod unquoted;

use std::process::ExitCode;

use clap::Parser;

const AFTER_HELP: &str = "\
Results go to standard output, messages and progress to standard error. Exits with 1 after a \
fault, and with 2 after a wrong call or unusable input.

Example:
  fetcher policy --contact https://example.org/crawler --email crawler@example.org > crawler.html
  fetcher sample top-1m.csv --data-dir data
  fetcher run --data-dir data --contact https://example.org/crawler
  analyzer build --data-dir data";

/// Visits each site once, politely, and keeps what it answered in a WARC archive
#[derive(Parser)]
#[command(name = "fetcher", version, after_help = AFTER_HELP)]
enum Command {
    Sample(Box<sample::SampleArgs>),
    Run(Box<run::RunArgs>),
    Import(Box<import::ImportArgs>),
    History(Box<history::HistoryArgs>),
    Timestamp(Box<timestamp::TimestampArgs>),
    Status(run::StatusArgs),
    Policy(Box<policy::PolicyArgs>),
    Merge(merge::MergeArgs),
    OptOut(purge::OptOutArgs),
    Purge(purge::PurgeArgs),
}

/// The whole command line, for the tests that guard it.
#[doc(hidden)]
pub fn definition() -> clap::Command {
    wmrw_shared::cli::definition::<Command>()
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    wmrw_shared::cli::main(|command| match command {
        Command::Sample(args) => args.run(),
        Command::Run(args) => args.run(),
        Command::Import(args) => args.run(),
        Command::History(args) => args.run(),
        Command::Timestamp(args) => args.run(),
        Command::Status(args) => args.run(),
        Command::Policy(args) => args.run(),
        Command::Merge(args) => args.run(),
        Command::OptOut(args) => args.run(),
        Command::Purge(args) => args.run(),
    })
}
