//! `analyzer compare`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::cli::{conclude, results};

use crate::study::compare::compare;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show what the sites changed between two collections
    ///
    /// Both must be built with the same codebook. A site that was seen in only one, or whose answer
    /// is unknown in either, is counted apart and is no change.
    #[command(after_help = "Example:\n  analyzer compare wave-2026-10 wave-2027-01")]
    Compare {
        /// The earlier collection's data directory
        old_dir: PathBuf,
        /// The later one's
        new_dir: PathBuf,
        /// Print JSON, with every site that changed
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Compare { old_dir, new_dir, json } = self;
        let comparison = compare(&old_dir, &new_dir)?;
        let mut out = BufWriter::new(results());
        if json {
            serde_json::to_writer_pretty(&mut out, &comparison)?;
            writeln!(out)?;
        } else {
            write!(out, "{comparison}")?;
        }
        conclude(out, true)
    }
}
