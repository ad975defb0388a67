//! `fetcher merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::cli::{DataDirArg, tell, warn};
use wmrw_shared::manifest::Manifest;
use wmrw_shared::text::{counted, thousands};

use super::run::next_step;
use crate::store::merge::{Merged, merge};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Join the data directories of shards into one
    ///
    /// Archive files are linked, or copied from another file system. Sessions, journals and
    /// opt-outs are joined. Shards that overlap or have different samples are refused.
    #[command(after_help = "Example:\n  fetcher merge shards/* --data-dir data")]
    Merge {
        /// The shards' data directories
        #[arg(value_name = "SHARD_DIR", required = true)]
        shards: Vec<PathBuf>,
        #[command(flatten)]
        data: DataDirArg,
    },
}

impl Command {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self::Merge { shards, data } = self;
        let dir = data.dir();
        let Merged { sites, sampled, missing_shards } = merge(&shards, &dir)?;
        for shard in missing_shards {
            warn(format!("shard {shard} is missing; `fetcher run` visits its sites"));
        }
        tell(format!(
            "Merged {} with {} of {} into {}.",
            counted(shards.len() as u64, "shard"),
            thousands(sites),
            counted(sampled, "site"),
            dir.root().display()
        ));
        if let Ok(Some(manifest)) = Manifest::read(&dir) {
            tell(next_step(manifest.profile, &dir));
        }
        Ok(ExitCode::SUCCESS)
    }
}
