//! Two collections under one reading: what the sites changed between them.

mod changes;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wmrw_shared::base::text::shell_word;
use wmrw_shared::codebook::{Codebook, Probe};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::data_dir::DataDir;

pub(crate) use self::changes::Comparison;
use self::changes::{Seen, questions};
use crate::study::facts::Facts;
use crate::study::figures::{Crawlers, answers, measures};
use crate::study::record::SiteRecord;
use crate::study::records::{BuildInfo, map_records};

/// One collection.
struct Wave {
    dir: DataDir,
    records: PathBuf,
    build: BuildInfo,
}

impl Wave {
    /// `path` is a data directory, or the records in one.
    fn open(path: &Path) -> Result<Self> {
        let (dir, records) = match path.join("build.json").exists() {
            true => (DataDir::new(path.join("..")), path.to_owned()),
            false => (DataDir::new(path), DataDir::new(path).records()),
        };
        Ok(Self { build: BuildInfo::read(&records)?, dir, records })
    }

    fn for_each_site(
        &self,
        codebook: &Codebook,
        opt_outs: &OptOuts,
        mut each: impl FnMut(String, Seen),
    ) -> Result<()> {
        let (groups, questions) = (Crawlers::groups(&codebook.tokens), questions(codebook));
        let read = |record: SiteRecord| {
            let is_excluded = record.status == Status::Excluded || opt_outs.covers(&record.domain);
            let seen = match Facts::of(&record) {
                _ if is_excluded => Seen::Excluded,
                Some(facts) => {
                    Seen::Answers(answers(measures(&facts, codebook, &groups), &questions))
                }
                None => Seen::Unprocessed,
            };
            (record.domain, seen)
        };
        map_records(&self.records, read, |(domain, seen)| {
            each(domain, seen);
            Ok(())
        })
    }
}

pub(crate) fn compare(old: &Path, new: &Path) -> Result<Comparison> {
    let (old, new) = (Wave::open(old)?, Wave::open(new)?);
    let codebook = &one_reading(&old, &new)?;
    // A site that opted out of either collection, even after its build, is named in neither.
    let mut opt_outs = OptOuts::read(&old.dir.opt_out())?;
    opt_outs.merge(OptOuts::read(&new.dir.opt_out())?);

    let mut before = HashMap::new();
    old.for_each_site(codebook, &opt_outs, |domain, seen| _ = before.insert(domain, seen))?;
    let mut comparison = Comparison::new(codebook);
    new.for_each_site(codebook, &opt_outs, |domain, seen| {
        comparison.add(&domain, before.remove(&domain).unwrap_or(Seen::Unprocessed), seen);
    })?;
    for (domain, seen) in before {
        comparison.add(&domain, seen, Seen::Unprocessed);
    }
    Ok(comparison)
}

/// The codebook of both, with the probes that both sent. Under two readings a change of ours would
/// look like a change by the sites.
fn one_reading(old: &Wave, new: &Wave) -> Result<Codebook> {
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
