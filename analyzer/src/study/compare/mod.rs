//! Two collections under one reading: what the sites changed between them.

mod changes;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wmrw_shared::base::text::shell_word;
use wmrw_shared::codebook::{Codebook, Probe};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::store::data_dir::DataDir;

pub(crate) use self::changes::Comparison;
use crate::study::collection::{Study, name_of};
use crate::study::figures::Questions;
use crate::study::groups::Groups;
use crate::study::records::{self, BuildInfo};
use crate::study::waves::Waves;

/// One collection's records.
struct Side {
    name: String,
    dir: DataDir,
    records: PathBuf,
    build: BuildInfo,
}

impl Side {
    /// `path` is a data directory, or the records in one.
    fn open(path: &Path) -> Result<Self> {
        let (dir, records) = match path.join("build.json").exists() {
            true => (DataDir::new(path.join("..")), path.to_owned()),
            false => (DataDir::new(path), DataDir::new(path).records()),
        };
        let name = name_of(if records.ends_with("records") { dir.root() } else { path });
        // Before the other side's facts are stored, so that a refusal changes nothing.
        records::refuse_newer(&records)?;
        Ok(Self { name, build: BuildInfo::read(&records)?, dir, records })
    }
}

pub(crate) fn compare(old: &Path, new: &Path) -> Result<Comparison> {
    let sides = [Side::open(old)?, Side::open(new)?];
    let codebook = one_reading(&sides[0], &sides[1])?;
    let questions = Questions::new(&codebook);
    let mut waves = Waves::new(OptOuts::default())?;
    for Side { name, dir, records, .. } in sides {
        let mut study = Study::of_records(&dir, &records)?;
        study.name = name;
        waves.read(&study, &questions, &mut Groups::default())?;
    }
    if let Some((first, second)) = waves.list[0].period.zip(waves.list[1].period)
        && second.precedes(first)
    {
        let [old, new] = [old, new].map(shell_word);
        bail!(
            "{old} ({first}) is later than {new} ({second}); name the earlier one first:\n  \
             analyzer compare {new} {old}"
        );
    }
    Comparison::new(&waves, &questions)
}

/// The codebook of both, with the probes that both sent. Under two readings a change of ours would
/// look like a change by the sites.
fn one_reading(old: &Side, new: &Side) -> Result<Codebook> {
    let [before, after] = [(old, new), (new, old)].map(|(wave, other)| {
        let mut codebook = wave.build.codebook.clone();
        let twin = |id: &str| other.build.codebook.probe(id).map(|it| (&it.path, &it.accept));
        codebook.probes.retain(|it| twin(&it.id) == Some((&it.path, &it.accept)));
        codebook
    });
    let reads_alike =
        |it: &Probe| after.probe(&it.id).is_some_and(|twin| twin.validator == it.validator);
    let but_requests =
        Codebook { probes: after.probes.clone(), request: after.request.clone(), ..before.clone() };
    let difference = if but_requests != after || !before.probes.iter().all(reads_alike) {
        "codebooks"
    } else if old.build.analyzer != new.build.analyzer {
        "versions of the analyzer"
    } else {
        return Ok(after);
    };
    bail!(
        "the two collections were built with different {difference}, so their differences need \
         not be the sites' own. Rebuild both alike, with the same --codebook FILE or with none:\n  \
         analyzer build --data-dir {}\n  analyzer build --data-dir {}",
        shell_word(old.dir.root()),
        shell_word(new.dir.root())
    )
}
