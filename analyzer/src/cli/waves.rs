//! Reads the waves that a command line names, all with one codebook.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use wmrw_shared::cli::{tell, warn};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::store::archive::Index;
use wmrw_shared::store::data_dir::DataDir;

use super::archive::build_aloud;
use super::progress::Progress;
use crate::study::collection::{DepositedWave, Study, name_of};
use crate::study::trend::{self, Found, Need};

pub(super) fn find(dirs: &[PathBuf]) -> Result<Found> {
    let found = trend::find(dirs)?;
    found.passed_over.iter().for_each(|why| warn(format!("left out: {why}")));
    Ok(found)
}

/// Gives `read` each wave under `codebook`, after a build if it needs one.
pub(super) fn for_each(
    found: &Found,
    codebook: &Codebook,
    mut read: impl FnMut(Study) -> Result<()>,
) -> Result<()> {
    let (mut progress, total) = (Progress::new("waves"), found.waves.len());
    for (done, (name, dir)) in found.waves.iter().enumerate() {
        let mut open = |records: Option<&Path>| {
            progress.show(done as u64, total as u64);
            let mut study = Study::open(dir, records)?;
            // A deposit knows the name of a wave whose folder could not have it.
            if *name != name_of(dir.root()) {
                study.name.clone_from(name);
            }
            read(study)
        };
        let which = format!("{name} (wave {} of {total})", done + 1);
        let read = DepositedWave::find(dir).and_then(|deposited| match deposited {
            Some(wave) => {
                ensure!(
                    wave.codebook() == codebook,
                    "it was deposited with another codebook, and has no archive to read again"
                );
                open(None)
            }
            None => with_records(dir, &which, codebook, &mut |records| open(Some(records))),
        });
        read.with_context(|| format!("cannot read the wave {}", dir.root().display()))?;
    }
    Ok(())
}

/// Gives `read` the wave's records under `codebook`, after a build if it needs one.
fn with_records(
    dir: &DataDir,
    which: &str,
    codebook: &Codebook,
    read: &mut impl FnMut(&Path) -> Result<()>,
) -> Result<()> {
    let index = Index::open(dir)?;
    index.foreign().iter().for_each(warn);
    let scratch;
    let records = match trend::need(dir, &index, codebook)? {
        Need::Nothing(records) => return read(&records),
        Need::Build(records) => {
            tell(format!("Building {which} into {}.", records.display()));
            records
        }
        Need::TemporaryBuild => {
            tell(format!("Building {which} for this once, since its folder is read-only."));
            scratch = tempfile::tempdir().context("cannot make a folder under TMPDIR")?;
            scratch.path().join("records")
        }
    };
    ensure!(
        !index.files().is_empty(),
        "its records are of another codebook or analyzer, and it has no archive to build others from"
    );
    let built = build_aloud(dir, &index, codebook.clone(), &records, None)?;
    if let Some(kept) = built.kept {
        tell(format!("The earlier records have more sites, and are kept in {}.", kept.display()));
    }
    read(&records)
}
