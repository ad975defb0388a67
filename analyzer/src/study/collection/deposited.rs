//! A wave of a deposit: `wave.json`, and a line of `facts.jsonl.gz` for each row of its sample.

use std::io::{self, BufReader};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use wmrw_shared::base::text::counted;
use wmrw_shared::base::{files, limit, version};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::site::{Columns, Site};
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;

use super::Provenance;
use crate::parallel::{LINE_BATCH_BYTES, map_lines_in_order};
use crate::study::records::BuildInfo;

const ADVICE: &str = "check the deposit against its SHA256SUMS";

/// `wave.json`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DepositedWave {
    /// [`Self::SCHEMA`].
    pub schema: String,
    pub name: String,
    /// The rows of the sample.
    pub sites: u64,
    /// The titles of each row's `columns`.
    pub columns: Vec<String>,
    pub sample_sha256: String,
    pub frame: Option<SamplingFrame>,
    pub provenance: Provenance,
    pub build: BuildInfo,
    /// The deposit's codebook, if the wave sent other probes than it has.
    pub read_with: Option<Codebook>,
}

/// A line of `facts.jsonl.gz`. Of an excluded site it has only the stratum and the place.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DepositedSite<F> {
    pub domain: Option<String>,
    pub rank: Option<u64>,
    pub stratum: Option<String>,
    pub sample_order: u64,
    pub category: Option<String>,
    pub columns: Vec<String>,
    /// `None` if the run did not reach it.
    pub status: Option<Status>,
    pub facts: Option<F>,
}

impl DepositedWave {
    pub(crate) const SCHEMA: &str = "wmrw-deposited-wave/1";

    /// Whether `dir` is a wave of a deposit, be it a damaged one.
    pub(crate) fn is_at(dir: &DataDir) -> bool {
        Kind::DepositedWave.is_at(&dir.deposited_wave())
            || (dir.deposited_facts().exists() && !dir.sample().exists())
    }

    /// `None` unless it is.
    pub(crate) fn find(dir: &DataDir) -> Result<Option<Self>> {
        let path = dir.deposited_wave();
        if !Self::is_at(dir) {
            return Ok(None);
        }
        let json = limit::BUILD_INFO.read_stored(&path).map_err(|it| files::at(&path, it))?;
        version::refuse_newer_json(&json, Self::SCHEMA).map_err(|it| files::at(&path, it))?;
        serde_json::from_slice(&json)
            .with_context(|| format!("{} is damaged; {ADVICE}", path.display()))
    }

    pub(crate) fn codebook(&self) -> &Codebook {
        self.read_with.as_ref().unwrap_or(&self.build.codebook)
    }

    /// The rows of its sample, and their statuses.
    pub(super) fn sample(&self, path: &Path) -> Result<(Vec<Site>, Vec<Option<Status>>)> {
        let titles: Arc<[String]> = self.columns.clone().into();
        let (mut sites, mut statuses) = (Vec::<Site>::new(), Vec::new());
        let work = |it: DepositedSite<IgnoredAny>| {
            let columns = Columns::new(titles.clone(), it.columns.iter().map(String::as_str));
            let (domain, DepositedSite { rank, stratum, sample_order, category, status, .. }) =
                (it.key(), it);
            (Site { domain, rank, stratum, sample_order, category, columns }, status)
        };
        let miscounted = || {
            format!(
                "{} does not have the {} of its wave; {ADVICE}",
                path.display(),
                counted(self.sites, "row")
            )
        };
        map_lines(path, work, |(site, status)| {
            let is_in_order = sites.last().is_none_or(|last| last.sample_order < site.sample_order);
            ensure!(is_in_order && (sites.len() as u64) < self.sites, miscounted());
            sites.push(site);
            statuses.push(status);
            Ok(())
        })?;
        ensure!(sites.len() as u64 == self.sites, miscounted());
        Ok((sites, statuses))
    }
}

impl<F> DepositedSite<F> {
    /// What pairs it with a row of another wave.
    pub(super) fn key(&self) -> String {
        let withheld = || format!("[withheld: {:?} {}]", self.status, self.sample_order);
        self.domain.clone().unwrap_or_else(withheld)
    }
}

/// Does `work` on each line, on all cores, and gives `each` the results in their order.
pub(super) fn map_lines<F: DeserializeOwned, T: Send>(
    path: &Path,
    work: impl Fn(DepositedSite<F>) -> T + Sync,
    each: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let file = limit::open_stored(path).map_err(|error| files::at(path, error))?;
    let mut source = BufReader::new(MultiGzDecoder::new(file));
    let lines = (1_u64..).map_while(|number| {
        let mut line = Vec::new();
        let read = limit::DEPOSITED_SITE.read_line(&mut source, &mut line);
        (read.is_err() || !line.is_empty()).then(|| (number, read.map(|()| line)))
    });
    let size = |(_, line): &(_, io::Result<Vec<u8>>)| {
        line.as_ref().map_or(LINE_BATCH_BYTES, |it| it.len() + 256)
    };
    let parse = |line: io::Result<Vec<u8>>| anyhow::Ok(work(serde_json::from_slice(&line?)?));
    let work = |(number, line)| {
        parse(line)
            .with_context(|| format!("{}, line {number}, is damaged; {ADVICE}", path.display()))
    };
    map_lines_in_order(lines, size, work, each)
}
