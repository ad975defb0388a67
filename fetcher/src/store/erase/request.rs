//! How `fetcher opt-out` has the archive purged while a run holds its lock.
//!
//! It leaves a file. The run renames it, reads the opt-outs, purges, and removes it. A mere edit of
//! `opt-out.txt` purges nothing, since a slip of the hand could not be undone.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use wmrw_shared::base::files;
use wmrw_shared::cli::tell;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::data_dir::{DataDir, LockError};

use crate::store::purge::{Purged, Scope, left_in_the_archive, purge};

/// Ample for rewriting the files of a thousand sites.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

fn asked(dir: &DataDir) -> PathBuf {
    dir.root().join(".fetcher-purge-asked")
}

fn taken(dir: &DataDir) -> PathBuf {
    dir.root().join(".fetcher-purge-taken")
}

/// Takes up a request, also one that a killed run had taken. The caller holds the lock.
pub(crate) fn take(dir: &DataDir) -> bool {
    fs::rename(asked(dir), taken(dir)).is_ok() || taken(dir).exists()
}

pub(crate) fn finish(dir: &DataDir) -> std::io::Result<()> {
    files::remove(&taken(dir))
}

/// Purges the archive, or waits until the run that is writing it has.
pub(super) fn purge_now(dir: &DataDir, opt_outs: &OptOuts) -> Result<Purged> {
    let mut asked_with = None;
    let started = Instant::now();
    loop {
        match dir.lock() {
            Ok(lock) => {
                take(dir);
                let purged = purge(dir, Scope::OptedOut, &lock)?;
                finish(dir)?;
                return Ok(Purged { visits: asked_with.unwrap_or(0).max(purged.visits), ..purged });
            }
            Err(LockError::Held(_)) => {}
            Err(error) => return Err(error.into()),
        }
        let Some(before) = asked_with else {
            asked_with = Some(left_in_the_archive(dir, opt_outs)?.0);
            fs::write(asked(dir), "").map_err(|error| files::at(&asked(dir), error))?;
            tell(format!("Asked the fetcher that is using {} to purge.", dir.root().display()));
            continue;
        };
        let is_done = !asked(dir).exists() && !taken(dir).exists();
        if is_done || started.elapsed() > PATIENCE {
            let (left, mut faults) = left_in_the_archive(dir, opt_outs)?;
            if left > 0 || !is_done {
                faults.push(format!(
                    "the running fetcher has not purged all of {}; run this again when it has ended",
                    dir.archive().display()
                ));
            }
            return Ok(Purged { visits: before.saturating_sub(left), faults, ..Purged::default() });
        }
    }
}
