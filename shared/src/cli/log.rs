//! `-v` and `RUST_LOG`: what a command is doing, and why, on standard error.

use std::io::{self, Write};

use clap::{Arg, ArgAction, ArgMatches};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use super::tell;

const VERBOSE: &str = "verbose";

pub(super) fn flag() -> Arg {
    Arg::new(VERBOSE)
        .short('v')
        .long(VERBOSE)
        .action(ArgAction::Count)
        .global(true)
        .display_order(900)
        .help("Say what is done, and why; twice for every detail. RUST_LOG takes precedence")
}

pub(super) fn start(matches: &ArgMatches) {
    let asked = std::env::var("RUST_LOG").unwrap_or_default();
    let directives = match (asked.as_str(), matches.get_count(VERBOSE)) {
        ("", 0) => return,
        ("", 1) => "wmrw=info",
        ("", _) => "wmrw=debug",
        (asked, _) => asked,
    };
    let filter = EnvFilter::builder().parse_lossy(directives);
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(|| Event).init();
    let command = matches.subcommand_name().unwrap_or_default();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), command, "started");
}

/// Whether lines of the log may come at any time.
pub(super) fn is_on() -> bool {
    LevelFilter::current() >= LevelFilter::INFO
}

/// Takes one event. It may quote a site, so it is kept to one line that no terminal obeys.
struct Event;

impl Write for Event {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        tell(String::from_utf8_lossy(bytes).trim_end());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
