//! From a ranking to `sample.csv` and `sampling-frame.json`.

mod column;
mod draw;
pub(crate) mod strata;
pub(crate) mod tranco;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use wmrw_shared::base::files;
use wmrw_shared::base::hash::sha256_hex_of;
use wmrw_shared::base::text::counted;
use wmrw_shared::input::frame::{self, RankingSource, SamplingFrame, TrancoDownload};
use wmrw_shared::input::list;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::store::data_dir::{DataDir, Lock};

use self::column::Column;
use self::strata::Strata;
use crate::store::{sample, sample_columns, versions};

/// A drawn sample that is not written yet.
pub(crate) struct Sample {
    pub frame: SamplingFrame,
    pub warnings: Vec<String>,
    sites: Sites,
    ranking: PathBuf,
}

impl Sample {
    /// Draws from the registrable domains of the ranking at `path`.
    pub(crate) fn draw(
        path: &Path,
        tranco: Option<TrancoDownload>,
        strata: &Strata,
        stratify_by: Option<&str>,
        seed: &str,
    ) -> anyhow::Result<Self> {
        // It is read twice, for its names and for its hash.
        ensure!(
            !path.exists() || path.is_file(),
            "{} is not a file; save the ranking in one",
            path.display()
        );
        let list::Ranking { list, by_position: ranked_by_position, renamed } =
            list::read_ranking(path)?;
        let list::List { mut sites, mut warnings } = list;
        if ranked_by_position {
            let order = if sites.len() > 2 && sites.domains().is_sorted() {
                "; it is in alphabetical order, so its strata say nothing about popularity"
            } else {
                ""
            };
            warnings.push(format!(
                "{} has no ranks, so each name's position is its rank{order}",
                path.display()
            ));
        }
        sites.reduce_to_registrable();

        let in_file = || path.display().to_string();
        let column = stratify_by.map(|name| Column::find(name, &sites, &renamed));
        let column = column.transpose().with_context(in_file)?;
        let draw = draw::draw(&sites, strata, column.as_ref(), seed).with_context(in_file)?;
        if draw.strata.is_empty() {
            let ranks = || sites.iter().filter_map(|site| site.rank);
            let (best, worst) = (ranks().min().unwrap_or(0), ranks().max().unwrap_or(0));
            bail!(
                "{} has the ranks {best} to {worst}, and no stratum covers any of them; change --strata",
                path.display()
            );
        }
        for request in strata.0.iter().filter(|request| {
            draw.strata.iter().all(|stratum| stratum.first_rank != *request.ranks.start())
        }) {
            let (first, last) = (request.ranks.start(), request.ranks.end());
            warnings.push(format!(
                "stratum {} is left out: the list has no rank from {first} to {last}",
                request.id
            ));
        }
        let outside =
            sites.len() as u64 - draw.strata.iter().map(|stratum| stratum.population).sum::<u64>();
        if outside > 0 {
            warnings.push(format!(
                "no stratum covers {} of the list; estimates will not speak for them",
                counted(outside, "domain")
            ));
        }

        let list = RankingSource {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            sha256: file_sha256(path)?,
            tranco,
            domains: sites.len() as u64,
            ranked_by_position,
        };
        let strata = draw.apply(&mut sites);
        let frame = SamplingFrame {
            schema: frame::SCHEMA.to_owned(),
            list,
            seed: seed.to_owned(),
            stratified_by: column.map(|column| column.0),
            strata,
            sample_sha256: sites.sha256(),
        };
        Ok(Self { frame, warnings, sites, ranking: path.to_owned() })
    }

    /// Writes both files, unless a collection has begun on another sample, or a list of the
    /// user's would be lost. `present` is what [`present_sha256`] gave under this lock.
    pub(crate) fn write(
        &self,
        dir: &DataDir,
        present: Option<&str>,
        _lock: &Lock,
    ) -> anyhow::Result<()> {
        versions::refuse_newer(dir)?;
        // A lost or damaged frame may be written again.
        let frame = SamplingFrame::read(&dir.sampling_frame()).ok().flatten();
        let is_kept = present == Some(&self.frame.sample_sha256);
        if has_begun(dir) {
            let is_framed = |frame: &SamplingFrame| frame.sample_sha256 == self.frame.sample_sha256;
            let is_lost = !dir.sample().exists() && frame.as_ref().is_some_and(is_framed);
            // The same sites from other strata would get other weights.
            ensure!(
                (is_kept || is_lost)
                    && frame.as_ref().is_none_or(|it| it.strata == self.frame.strata),
                "a collection has begun in {}, and this draw differs from its sample; choose another --data-dir",
                dir.root().display()
            );
        }
        ensure!(
            !sample::is_same_file(&dir.sample(), &self.ranking),
            "the sample would overwrite its own ranking, {}; rename it, or choose another --data-dir",
            dir.sample().display()
        );
        if !is_kept {
            ensure_replaceable(dir, frame.as_ref())?;
        }
        sample::check_frame_replaceable(dir)?;
        // The frame names its sample by hash, so a crash between the two writes cannot go unnoticed.
        files::replace(&dir.sampling_frame(), &self.frame.to_json())
            .context("cannot write the sampling frame")?;
        match is_kept {
            true => sample::write(dir, &self.ranking, &self.sites),
            false => sample_columns::write(dir, &self.sites),
        }
        .context("cannot write the sample")
    }
}

/// The hash of the sample that the directory has, however its file is written.
pub(crate) fn present_sha256(dir: &DataDir) -> Option<String> {
    let path = Some(dir.sample()).filter(|path| path.is_file())?;
    Some(Sites::read_bare(&path).ok()?.sha256())
}

/// Only a sample that can be drawn again is replaced: one that has a frame, and is as we wrote it.
fn ensure_replaceable(dir: &DataDir, frame: Option<&SamplingFrame>) -> anyhow::Result<()> {
    let path = dir.sample();
    if !path.exists() {
        return Ok(());
    }
    let present = sample_columns::file_sha256(dir)?;
    ensure!(
        frame.is_some_and(
            |it| it.sample_sha256 == present || sample_columns::is_as_written(dir, &present)
        ),
        "will not replace {}: `fetcher sample` did not draw it, or it was edited since; move it, or choose another --data-dir",
        path.display()
    );
    Ok(())
}

fn has_begun(dir: &DataDir) -> bool {
    dir.manifest().exists()
        || dir.journal().exists()
        || fs::read_dir(dir.archive()).is_ok_and(|mut files| files.next().is_some())
}

fn file_sha256(path: &Path) -> io::Result<String> {
    File::open(path).and_then(sha256_hex_of).map_err(|error| files::at(path, error))
}
