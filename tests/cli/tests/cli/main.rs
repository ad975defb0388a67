//! What holds for every command of both binaries.

mod errors;
mod examples;
mod flags;
mod manual;
mod streams;

use clap::Command;
use wmrw_tests::Call;

fn binaries() -> [Command; 2] {
    [wmrw_fetcher::cli::definition(), wmrw_analyzer::cli::definition()]
}

/// Both binaries, and every command below them.
fn commands() -> Vec<Command> {
    fn with_descendants(command: &Command) -> Vec<Command> {
        let below = command.get_subcommands().flat_map(with_descendants);
        std::iter::once(command.clone()).chain(below).collect()
    }
    let built = binaries().map(|binary| {
        let mut binary = binary.disable_help_subcommand(true);
        binary.build();
        binary
    });
    built.iter().flat_map(with_descendants).collect()
}

/// Such as `analyzer ledger append`.
fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

/// A call of `line`, which starts with a binary's name.
fn call(line: &str) -> Call {
    match &shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["fetcher", words @ ..] => Call::fetcher(words),
        ["analyzer", words @ ..] => Call::analyzer(words),
        _ => panic!("`{line}` calls neither binary"),
    }
}
