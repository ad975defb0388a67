//! The sample and the archive, as `build.json` describes them.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::Result;
use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::store::archive::WarcFile;
use wmrw_shared::store::data_dir::DataDir;

use crate::study::records::{ArchiveSource, SampleCounts, StratumCount};

pub(super) fn sample(dir: &DataDir) -> Result<Option<SampleCounts>> {
    let path = dir.sample();
    if !path.exists() {
        return Ok(None);
    }
    let sites = Sites::read_bare(&path)?;
    let mut strata = BTreeMap::new();
    for site in sites.iter() {
        *strata.entry(site.stratum).or_default() += 1;
    }
    let count = |(stratum, sites): (Option<&str>, _)| StratumCount {
        stratum: stratum.map(String::from),
        sites,
    };
    Ok(Some(SampleCounts {
        sha256: sha256_hex_of(File::open(&path)?)?,
        sites: sites.len() as u64,
        strata: strata.into_iter().map(count).collect(),
    }))
}

/// The manifest's word is taken, since hashing every file would slow every build;
/// `analyzer archive check` is there to test it.
pub(super) fn archive_file(file: &WarcFile) -> Result<ArchiveSource> {
    let closed = match file.listed() {
        Some(listed) => Some(listed.clone()),
        None if file.is_open() => None,
        None => Some(file.measure()?),
    };
    let (bytes, sha256) = closed.map(|closed| (closed.bytes, closed.sha256)).unzip();
    Ok(ArchiveSource { name: file.name().to_owned(), bytes, sha256 })
}
