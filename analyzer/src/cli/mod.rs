//! The command line. Each module holds a group of commands.

// These macros panic on a closed pipe; `wmrw_shared::cli` has output that does not.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod archive;
mod codebook;
mod compare;
mod diff;
mod evidence;
mod ledger;
mod progress;
mod publish;
mod robots;
mod schema;
mod schemas;
mod scorecard;

use std::process::ExitCode;

use clap::Parser;

const AFTER_HELP: &str = "\
Results go to standard output, messages and progress to standard error. Exits with 1 when it finds \
a difference or damage, and with 2 after a wrong call or unusable input.

Example:
  analyzer build --data-dir data
  analyzer report --data-dir data
  analyzer explain example.com --data-dir data";

/// Turns an archive of what sites answered into site records and figures
#[derive(Parser)]
#[command(name = "analyzer", version, after_help = AFTER_HELP)]
enum Command {
    #[command(flatten)]
    Archive(archive::Command),
    #[command(flatten)]
    Publish(publish::Command),
    #[command(flatten)]
    Diff(diff::Command),
    #[command(flatten)]
    Compare(compare::Command),
    #[command(flatten)]
    Evidence(evidence::Command),
    #[command(flatten)]
    Codebook(codebook::Command),
    #[command(flatten)]
    Schema(schema::Command),
    #[command(flatten)]
    Robots(robots::Command),
    #[command(flatten)]
    Ledger(ledger::Command),
    #[command(flatten)]
    Scorecard(scorecard::Command),
}

/// The whole command line, for the tests that guard it.
#[doc(hidden)]
pub fn definition() -> clap::Command {
    wmrw_shared::cli::definition::<Command>()
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    wmrw_shared::cli::main(|command| match command {
        Command::Archive(command) => command.run(),
        Command::Publish(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Evidence(command) => command.run(),
        Command::Codebook(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Robots(command) => command.run(),
        Command::Ledger(command) => command.run(),
        Command::Scorecard(command) => command.run(),
    })
}
