//! `analyzer diff`.

use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::cli::{conclude, results};

use crate::study::diff::{Diff, Form};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show what moved between two readings of one archive
    ///
    /// The records may be in any order, and may come from another collector. Exits with 0 when
    /// they are equal, and with 1 when they are not. Version stamps alone are no difference.
    #[command(after_help = "Example:
  analyzer build --data-dir data --codebook edited.json --out edited-records
  analyzer diff data/records edited-records")]
    Diff {
        /// A directory of records
        old_records: PathBuf,
        /// Another one
        new_records: PathBuf,
        /// Write JSON, with every changed site
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Diff { old_records, new_records, json } = self;
        let diff =
            Diff::of(&old_records, &new_records, if json { Form::Json } else { Form::Text })?;
        let mut out = BufWriter::new(results());
        let are_equal = diff.is_empty();
        diff.write(&mut out)?;
        conclude(out, are_equal)
    }
}
