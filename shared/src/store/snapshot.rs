//! The snapshot: all that is kept of one scan.

use std::collections::BTreeMap;
use std::io;
use std::iter::Sum;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::data_dir::DataDir;
use crate::base::time::Time;
use crate::base::{files, version};
use crate::codebook::CriterionId;
use crate::input::opt_out::OptOuts;
use crate::model::scan::{OLD_SNAPSHOT_FORMAT, SNAPSHOT_FORMAT};
use crate::model::visit::{Method, Stop};

/// The members that may be missing are those that the old format lacks.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub format: String,
    pub domain: String,
    pub rank: Option<u64>,
    pub category: Option<String>,
    /// When the visit began.
    pub scanned_at: Time,
    pub engine_version: String,
    pub scanner_version: String,
    /// The hash of the codebook's `scan` section, without its prose.
    pub method_sha256: String,
    pub declined: bool,
    pub stop: Option<Stop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home_served: Option<bool>,
    /// Points earned of every 100; `None` if none could be judged.
    pub score: Option<Points>,
    /// The score if all that could not be judged were met.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score_at_most: Option<Points>,
    pub coverage: f64,
    pub grade: Option<String>,
    /// What the owner can do, the most useful first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixes: Option<Vec<Fix>>,
    pub checks: BTreeMap<String, Check>,
    pub responses: Vec<Exchange>,
}

/// One thing to do, for all the criteria that it would help. It is in our words only.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    /// The most that it gains.
    pub points: Points,
    pub finding: String,
    pub advice: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub title: String,
    pub result: CheckResult,
    pub points: Points,
    /// The part of `max_points` that could be judged.
    pub judged_points: Points,
    pub max_points: Points,
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckResult {
    Pass,
    Partial,
    Fail,
    Unknown,
    Declined,
}

impl CheckResult {
    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Unknown | Self::Declined)
    }
}

/// What was found for one criterion.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub criterion: CriterionId,
    pub title: String,
    pub result: CheckResult,
    pub points: Points,
    pub max_points: Points,
    /// In our words only.
    pub finding: String,
    /// It rests on a HEAD answer alone.
    pub weak: bool,
    /// The probe whose answer it rests on most.
    pub probe: String,
    /// The site's words, from that answer.
    pub quote: Option<String>,
    pub advice: Option<String>,
}

/// One probe that was sent.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub probe: String,
    pub method: Method,
    pub url: String,
    /// Where redirects led.
    pub final_url: Option<String>,
    pub status: Option<u16>,
    pub error: Option<String>,
    pub media_type: Option<String>,
    /// The start of the body or, of a page, the start of its text.
    pub excerpt: Option<String>,
}

impl Snapshot {
    pub fn is_of_the_old_method(&self) -> bool {
        self.format == OLD_SNAPSHOT_FORMAT
    }

    pub fn evidence(&self) -> impl Iterator<Item = &Evidence> {
        self.checks.values().flat_map(|check| &check.evidence)
    }

    /// Drops what came from another host that has opted out, and says whether there was any.
    pub fn forget(&mut self, opt_outs: &OptOuts) -> bool {
        let is_covered = |url: &String| opt_outs.covers_url(url);
        let is_theirs = |it: &mut Exchange| it.final_url.iter().chain([&it.url]).any(is_covered);
        let dropped: Vec<_> = self.responses.extract_if(.., is_theirs).collect();
        for evidence in self.checks.values_mut().flat_map(|check| &mut check.evidence) {
            evidence.quote.take_if(|_| dropped.iter().any(|it| it.probe == evidence.probe));
        }
        !dropped.is_empty()
    }
}

/// Points in hundredths, so that what is shown adds up.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "serde_json::Value")]
pub struct Points(u32);

impl Points {
    pub const NONE: Self = Self(0);

    pub fn get(self) -> f64 {
        f64::from(self.0) / 100.0
    }

    /// What these points lack of `most`.
    pub fn short_of(self, most: Self) -> Self {
        Self(most.0.saturating_sub(self.0))
    }
}

impl From<f64> for Points {
    fn from(points: f64) -> Self {
        Self((points * 100.0).round() as u32)
    }
}

impl From<Points> for serde_json::Value {
    fn from(points: Points) -> Self {
        if points.0.is_multiple_of(100) { (points.0 / 100).into() } else { points.get().into() }
    }
}

impl Sum for Points {
    fn sum<I: Iterator<Item = Self>>(points: I) -> Self {
        Self(points.fold(0, |sum, points| sum.saturating_add(points.0)))
    }
}

/// The folder that has, for each site, a folder of the snapshots before its latest.
pub fn earlier(dir: &DataDir) -> PathBuf {
    dir.snapshots().join("earlier")
}

/// Those folders of the sites.
pub fn earlier_folders(dir: &DataDir) -> io::Result<Vec<PathBuf>> {
    let earlier = earlier(dir);
    let names = files::names(&earlier)?.into_iter();
    Ok(names.map(|name| earlier.join(name)).filter(|path| path.is_dir()).collect())
}

/// The files in `folder` that are named like snapshots, in order.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = files::names(folder)?;
    names.retain(|name| name.ends_with(".json") && !name.starts_with('.'));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// Fails if a later release wrote any of the snapshots in `dir`.
pub fn refuse_newer(dir: &DataDir) -> io::Result<()> {
    let folders = earlier_folders(dir).unwrap_or_default().into_iter().chain([dir.snapshots()]);
    (folders.flat_map(|folder| list(&folder).unwrap_or_default()))
        .try_for_each(|path| version::refuse_newer_file(&path, SNAPSHOT_FORMAT))
}
