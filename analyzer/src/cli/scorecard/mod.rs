//! `analyzer scorecard`.

mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ValueHint;
use serde::Serialize;
use wmrw_shared::base::text::counted;
use wmrw_shared::cli::{conclude, results, tell};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::list;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::manifest::Manifest;

use crate::scan::{Row, Scorecard, index_path, scorecard};

const SCHEMA: &str = "wmrw-scorecard/1";

/// Score a scan: each site's grade and first fixes, its snapshot and its page
///
/// Writes DIR/snapshots/ and DIR/scorecard/. Earlier snapshots are kept, and what changed is
/// shown. A site that opted out loses its snapshots and its page. The snapshot of a scan whose
/// responses were purged stays as it is.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  analyzer scorecard --data-dir scans
  analyzer scorecard --data-dir scans --json --min-score 60")]
pub(super) struct Args {
    /// The scan's directory; repeat it with a study's to show what else that found at these sites
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, required = true)]
    data_dir: Vec<PathBuf>,
    /// A codebook in place of the built-in one, with other weights or hints
    #[arg(long, value_name = "FILE")]
    codebook: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Exit with 1 unless every site has a grade, and a score of at least N
    #[arg(long, value_name = "N", value_parser = score)]
    min_score: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    schema: &'static str,
    min_score: Option<f64>,
    /// Whether the exit code is 0.
    passed: bool,
    shortfalls: &'a [String],
    sites: &'a [Row],
}

impl Args {
    pub(super) fn run(self) -> Result<ExitCode> {
        let (dir, study) = scan_and_study(&self.data_dir)?;
        let _holds = (dir.hold_for_deriving(), study.as_ref().map(DataDir::hold_for_deriving));
        let done = scorecard(&dir, study.as_ref(), &Codebook::load(self.codebook.as_deref())?)?;
        let Self { min_score, .. } = self;
        let shortfalls = &min_score.map_or(Ok(Vec::new()), |it| shortfalls(&dir, &done, it))?;
        let passed = done.faults.is_empty() && shortfalls.is_empty();
        let mut out = results();
        if self.json {
            let json = Json { schema: SCHEMA, min_score, passed, shortfalls, sites: &done.rows };
            writeln!(out, "{}", serde_json::to_string_pretty(&json)?)?;
        } else {
            text::write(&mut out, &done.rows)?;
        }
        for (kind, texts) in [("warning", &done.warnings), ("error", &done.faults)] {
            texts.iter().for_each(|text| tell(format!("{kind}: {text}")));
        }
        if done.removed > 0 {
            tell(format!("Removed {} after an opt-out.", counted(done.removed, "snapshot")));
        }
        tell(format!(
            "Scored {}; {} has {}.",
            counted(done.scored, "scan"),
            dir.snapshots().display(),
            counted(done.rows.len() as u64, "snapshot"),
        ));
        tell(format!("Open {}", index_path(&dir).display()));
        shortfalls.iter().for_each(|text| tell(format!("--min-score is not met: {text}")));
        conclude(out, passed)
    }
}

fn score(text: &str) -> Result<f64, &'static str> {
    let score = text.trim().parse().ok().filter(|score| (0.0..=100.0).contains(score));
    score.ok_or("give a score from 0 to 100, like 60 or 72.5")
}

/// The two may come in either order.
fn scan_and_study(paths: &[PathBuf]) -> Result<(DataDir, Option<DataDir>)> {
    let is_study = |path: &PathBuf| -> Result<bool> {
        Ok(Manifest::read(&DataDir::new(path))?.is_some_and(|it| it.profile == Profile::Study))
    };
    let (scan, study) = match paths {
        [scan] => (scan, None),
        [scan, study] if is_study(study)? => (scan, Some(study)),
        [study, scan] if is_study(study)? => (scan, Some(study)),
        [first, second] => bail!(
            "neither {} nor {} holds a study; a second --data-dir is for a study of the same sites",
            first.display(),
            second.display()
        ),
        _ => bail!("give --data-dir for one scan, and for one study at most"),
    };
    Ok((DataDir::new(scan), study.map(DataDir::new)))
}

/// Why the sites do not all reach `least`. One that was listed and has no score falls short too.
fn shortfalls(dir: &DataDir, done: &Scorecard, least: f64) -> Result<Vec<String>> {
    let rows: BTreeMap<_, _> = done.rows.iter().map(|row| (&row.domain, row)).collect();
    let listed = if dir.sample().exists() { list::read(&dir.sample())?.sites } else { Vec::new() };
    let opt_outs = OptOuts::read(&dir.opt_out())?;
    let listed = listed.iter().map(|site| &site.domain).filter(|name| !opt_outs.covers(name));
    let names: BTreeSet<_> = listed.chain(rows.keys().copied()).collect();
    if names.is_empty() {
        return Ok(vec!["no site has been scanned".to_owned()]);
    }
    let shortfall = |name: &String| {
        let is_latest = |row: &&&Row| done.visited.get(name) <= Some(&row.scanned_at);
        match rows.get(name).filter(is_latest).map(|row| row.standing()) {
            None => Some(format!("{name} has no snapshot of its latest scan")),
            Some(Err(why)) => Some(format!("{name} has no grade: it {why}")),
            Some(Ok(score)) => (score.get() < least)
                .then(|| format!("{name} scores {}, which is under {least}", score.get())),
        }
    };
    Ok(names.into_iter().filter_map(shortfall).collect())
}
