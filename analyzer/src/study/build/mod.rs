//! `analyzer build`: from the archive to site records.

mod site;
mod sources;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::archive::{Damage, Entry, Index};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::questionnaire::effective_codebook;

use crate::parallel::map_in_order;
use crate::profile::ensure_profile;
use crate::study::facts::cache;
use crate::study::records::{BuildInfo, Draft, RecordCounts};

/// What a build did.
pub(crate) struct Built {
    pub(crate) info: BuildInfo,
    /// The places in the archive that could not be read.
    pub(crate) damage: Vec<Damage>,
    /// The sites on which the analyzer panicked. Each has a `collector-error` record.
    pub(crate) defects: Vec<String>,
    /// Where the earlier records are, if they have sites that the damage cost.
    pub(crate) kept: Option<PathBuf>,
}

/// Builds the records of `index`'s sites into `out`, and tells `progress` how many of how many
/// are done.
pub(crate) fn build(
    dir: &DataDir,
    index: &Index,
    codebook: Codebook,
    out: &Path,
    threads: Option<NonZeroUsize>,
    mut progress: impl FnMut(u64, u64),
) -> Result<Built> {
    let opt_outs = OptOuts::read(&dir.opt_out())?;
    let sample = sources::sample(dir)?;
    let (entries, mut damage) = latest_visits(index)?;
    let first = entries.iter().find_map(|entry| index.read(entry).ok());
    ensure_profile(dir, first.map_or(Profile::Study, |site| site.visit.profile), Profile::Study)?;
    let codebook = &effective_codebook(dir, codebook)?;
    tracing::info!(sites = entries.len(), codebook = codebook.sha256(), "building");
    let mut draft = Draft::create(out)?;
    if damage.is_empty() {
        damage.extend(index.files().iter().filter_map(|file| file.check_opening().err()));
    }

    let (mut records, mut defects) = (RecordCounts::default(), Vec::new());
    let mut facts = cache::Writer::default();
    let work = |job| site::build(job, index, &opt_outs, codebook);
    map_in_order(threads, site::in_parts(&entries), work, |output| {
        match output? {
            Ok(output) => {
                facts.add(&draft.append(&output.part, &output.bytes)?, &output.facts)?;
                records.add(output.status);
                defects.extend(output.defect);
            }
            Err(lost) => damage.push(lost),
        }
        progress(records.total, entries.len() as u64);
        Ok(())
    })?;
    facts.finish()?;

    let info = BuildInfo {
        schema: BuildInfo::SCHEMA.to_owned(),
        analyzer: env!("CARGO_PKG_VERSION").to_owned(),
        records,
        damaged_places: damage.len() as u64,
        sample,
        archive: index.files().iter().map(sources::archive_file).collect::<Result<_>>()?,
        codebook_sha256: codebook.sha256(),
        codebook: codebook.clone(),
    };
    // The earlier records may be the last copy of what was lost.
    let kept = if damage.is_empty() { None } else { draft.keep_fuller_records()? };
    draft.publish(&info)?;
    tracing::info!(records = info.records.total, out = %out.display(), "written");
    Ok(Built { info, damage, defects, kept })
}

/// Whether the records in `records` hold all that a build with their codebook would give now.
pub(crate) fn is_up_to_date(
    dir: &DataDir,
    index: &Index,
    records: &Path,
    info: &BuildInfo,
) -> Result<bool> {
    let files = index.files().iter().map(sources::archive_file).collect::<Result<Vec<_>>>()?;
    // A damaged archive may have been restored since.
    if info.damaged_places > 0 || info.archive != files || !info.is_of_sample(&dir.sample()) {
        return Ok(false);
    }
    // A file that is being written has no size or hash in `build.json`.
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let open = index.files().iter().filter(|file| file.is_open());
    let Some(last_write) = open.map(|file| modified(file.path())).max() else { return Ok(true) };
    Ok(last_write < modified(&records.join("build.json"))
        && latest_visits(index)?.0.len() as u64 == info.records.total)
}

/// Each domain's last visit, in `sampleOrder`.
fn latest_visits(index: &Index) -> Result<(Vec<Entry>, Vec<Damage>)> {
    let mut entries = Vec::new();
    let damage = index.for_each(|entry| entries.push(entry))?;
    // Sorting in place matters: at a million sites, the entries are most of the memory.
    entries
        .sort_unstable_by(|a, b| a.domain.cmp(&b.domain).then_with(|| recency(b).cmp(&recency(a))));
    entries.dedup_by(|older, newer| older.domain == newer.domain);
    entries.sort_unstable_by(|a, b| (a.sample_order, &a.domain).cmp(&(b.sample_order, &b.domain)));
    Ok((entries, damage))
}

fn recency(entry: &Entry) -> impl Ord {
    (entry.finished_at, &entry.location.file, entry.location.offset)
}
