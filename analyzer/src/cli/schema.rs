//! `analyzer schema`.

use std::io::Write;
use std::process::ExitCode;

use wmrw_shared::cli::results;

use crate::cli::schemas::Format;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Print the JSON Schema of a stored format
    #[command(after_help = "Example:\n  analyzer schema site-record > site-record.schema.json")]
    Schema {
        /// The format
        name: Format,
    },
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Schema { name } = self;
        writeln!(results(), "{}", serde_json::to_string_pretty(&name.schema())?)?;
        Ok(ExitCode::SUCCESS)
    }
}
