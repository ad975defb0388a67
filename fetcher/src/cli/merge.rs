//! `fetcher merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::cli::{DataDirArg, conclude, results, tell, warn};
use wmrw_shared::store::manifest::Manifest;

use super::purge::write_erased;
use super::run::next_step;
use crate::store::erase::{Occasion, erase};
use crate::store::merge::{Merged, merge};

/// Join the data directories of shards into one
///
/// Archive files are linked, or copied from another file system. Sessions, journals and
/// opt-outs are joined, and the sites that have opted out by now are removed. Shards that overlap
/// or have different samples are refused. Call it again when the shards have gone on.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fetcher merge shards/* --data-dir data")]
pub(super) struct MergeArgs {
    /// The shards' data directories
    #[arg(value_name = "SHARD_DIR", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    data: DataDirArg,
    /// More opt-outs, beside those that the shards read; may be repeated
    #[arg(long, value_name = "FILE")]
    opt_out: Vec<PathBuf>,
}

impl MergeArgs {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let Self { mut shards, data, mut opt_out } = self;
        let dir = data.dir();
        // `shards/*` takes in an opt-out file that lies beside them.
        opt_out.extend(shards.extract_if(.., |it| it.file_name() == dir.opt_out().file_name()));
        let Merged { sites, sampled, missing_shards } = merge(&shards, &opt_out, &dir)?;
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
        let mut out = results();
        let is_whole = !dir.opt_out().exists()
            || write_erased(&mut out, &erase(&dir, Occasion::Routine)?, &dir)?;
        if let Ok(Some(manifest)) = Manifest::read(&dir) {
            tell(next_step(manifest.profile, &dir));
        }
        conclude(out, is_whole)
    }
}
