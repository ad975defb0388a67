//! Two collections under one reading: what the sites changed between them.

mod changes;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wmrw_shared::base::text::shell_word;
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

    fn for_each_site(&self, opt_outs: &OptOuts, mut each: impl FnMut(String, Seen)) -> Result<()> {
        let codebook = &self.build.codebook;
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
    ensure_one_reading(&old, &new)?;
    // A site that opted out of either collection, even after its build, is named in neither.
    let mut opt_outs = OptOuts::read(&old.dir.opt_out())?;
    opt_outs.merge(OptOuts::read(&new.dir.opt_out())?);

    let mut before = HashMap::new();
    old.for_each_site(&opt_outs, |domain, seen| _ = before.insert(domain, seen))?;
    let mut comparison = Comparison::new(&new.build.codebook);
    new.for_each_site(&opt_outs, |domain, seen| {
        comparison.add(&domain, before.remove(&domain).unwrap_or(Seen::Unprocessed), seen);
    })?;
    for (domain, seen) in before {
        comparison.add(&domain, seen, Seen::Unprocessed);
    }
    Ok(comparison)
}

/// Otherwise a change of ours would look like a change by the sites.
fn ensure_one_reading(old: &Wave, new: &Wave) -> Result<()> {
    let difference = if old.build.codebook_sha256 != new.build.codebook_sha256 {
        "codebooks"
    } else if old.build.analyzer != new.build.analyzer {
        "versions of the analyzer"
    } else {
        return Ok(());
    };
    bail!(
        "the two collections were built with different {difference}, so their differences need \
         not be the sites' own. Rebuild both alike, with the same --codebook FILE or with none:\n  \
         analyzer build --data-dir {}\n  analyzer build --data-dir {}",
        shell_word(old.dir.root()),
        shell_word(new.dir.root())
    )
}
