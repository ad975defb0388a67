//! One codebook for all waves: which records a wave is read from, and which probes are followed.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use rustix::fs::{Access, access};
use wmrw_shared::base::files;
use wmrw_shared::base::version;
use wmrw_shared::codebook::{Codebook, Probe};
use wmrw_shared::store::archive::Index;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::questionnaire::effective_codebook;

use crate::study::build::is_up_to_date;
use crate::study::collection::DepositedWave;
use crate::study::records::BuildInfo;

/// Where a wave's records go when `records/` holds another reading, which is the user's to keep.
const OWN_RECORDS: &str = "trend-records";

/// What a wave needs before it can be read.
pub(crate) enum Need {
    /// These records are as a build would write them.
    Nothing(PathBuf),
    /// A build into this folder.
    Build(PathBuf),
    /// A build elsewhere, since the wave cannot be written to.
    TemporaryBuild,
}

pub(crate) fn need(dir: &DataDir, index: &Index, codebook: &Codebook) -> Result<Need> {
    let wanted = effective_codebook(dir, codebook.clone())?.sha256();
    let (usual, own) = (dir.records(), dir.root().join(OWN_RECORDS));
    let mut is_usual_free = files::names(&usual).is_ok_and(|names| names.is_empty());
    for records in [&usual, &own] {
        let info = match BuildInfo::find(records) {
            Ok(Some(info)) if info.codebook_sha256 == wanted => info,
            Err(error) if error.downcast_ref().is_some_and(version::is_refusal) => {
                return Err(error);
            }
            _ => continue,
        };
        let is_ours = info.analyzer == env!("CARGO_PKG_VERSION");
        // Without an archive, the records are all that there is.
        if is_ours && (index.files().is_empty() || is_up_to_date(dir, index, records, &info)?) {
            return Ok(Need::Nothing(records.clone()));
        }
        is_usual_free |= *records == usual;
    }
    Ok(match access(dir.root(), Access::WRITE_OK) {
        Ok(()) => Need::Build(if is_usual_free { usual } else { own }),
        Err(_) => Need::TemporaryBuild,
    })
}

/// That of the first wave of a deposit. Its facts can be read with no other.
pub(crate) fn deposited_codebook<'a>(
    mut dirs: impl Iterator<Item = &'a DataDir>,
) -> Result<Option<Codebook>> {
    let wave = dirs.find_map(|dir| DepositedWave::find(dir).transpose()).transpose()?;
    Ok(wave.map(|wave| wave.codebook().clone()))
}

/// The one that all waves which have records were built with, so that their reports are kept.
pub(crate) fn built_codebook<'a>(
    dirs: impl Iterator<Item = &'a DataDir> + Clone,
) -> Result<Option<Codebook>> {
    let build = |dir: &'a DataDir| Some((dir, BuildInfo::find(&dir.records()).ok()??));
    let first = dirs.clone().find_map(build).map(|(_, info)| info.codebook);
    for codebook in [Codebook::built_in()].into_iter().chain(first) {
        let mut fits = true;
        for (dir, info) in dirs.clone().filter_map(build) {
            fits &= effective_codebook(dir, codebook.clone())?.sha256() == info.codebook_sha256;
        }
        if fits {
            return Ok(Some(codebook));
        }
    }
    Ok(None)
}

/// `codebook` with the probes that the waves sent, and the ids of those that not all sent alike.
///
/// Of the probes with one id, that of most waves is followed, and in a tie the codebook's own.
pub(crate) fn common_codebook<'a>(
    dirs: impl Iterator<Item = &'a DataDir>,
    codebook: &Codebook,
) -> Result<(Codebook, Vec<String>)> {
    let mut by_id: IndexMap<String, Vec<Probe>> =
        codebook.probes.iter().map(|probe| (probe.id.clone(), Vec::new())).collect();
    for dir in dirs {
        let sent = match DepositedWave::find(dir)? {
            Some(wave) => wave.build.codebook,
            None => effective_codebook(dir, codebook.clone())?,
        };
        for probe in sent.probes {
            by_id.entry(probe.id.clone()).or_default().push(probe);
        }
    }
    let (mut probes, mut disputed) = (Vec::new(), Vec::new());
    for (id, sent) in by_id {
        let waves = |probe: &Probe| sent.iter().filter(|it| it.asks_as(probe)).count();
        let is_own = |probe: &Probe| codebook.probe(&id).is_some_and(|it| it.asks_as(probe));
        let Some(probe) = sent.iter().max_by_key(|it| (waves(it), is_own(it))) else { continue };
        disputed.extend((probe.is_for_a_file() && waves(probe) < sent.len()).then(|| id.clone()));
        probes.push(probe.clone());
    }
    Ok((Codebook { probes, ..codebook.clone() }, disputed))
}
