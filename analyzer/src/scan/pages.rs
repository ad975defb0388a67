//! The pages: one for each site, an index that ranks them, and the method.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use wmrw_shared::base::files;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::scan::{EXCERPT_BYTES, PROBES, file_stem};
use wmrw_shared::model::visit::Stop;
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::derived::Kind;
use wmrw_shared::store::snapshot::CheckResult::{Fail, Unknown};
use wmrw_shared::store::snapshot::{Evidence, Points, Snapshot};

use super::store;
use crate::page::Pages;

const TEMPLATES: [(&str, &str); 4] = [
    ("scan.html", include_str!("templates/scan.html")),
    ("index.html", include_str!("templates/index.html")),
    ("site.html", include_str!("templates/site.html")),
    ("method.html", include_str!("templates/method.html")),
];
/// How much advice heads a site's page. The rest is with its checks.
const FIRST_STEPS: usize = 3;

/// A site in the ranking.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    /// Equal scores share a place. A site without a grade has none.
    pub place: Option<usize>,
    pub domain: String,
    pub grade: Option<String>,
    pub score: Option<Points>,
    pub coverage: f64,
    /// Why the scan ended early, or gave no grade.
    pub note: Option<&'static str>,
    stem: String,
    rank: Option<u64>,
    category: Option<String>,
    day: String,
}

impl Row {
    pub(super) fn of(snapshot: &Snapshot) -> Self {
        Self {
            place: None,
            domain: snapshot.domain.clone(),
            grade: snapshot.grade.clone(),
            score: snapshot.score,
            coverage: snapshot.coverage,
            note: note(snapshot),
            stem: file_stem(&snapshot.domain).into_owned(),
            rank: snapshot.rank,
            category: snapshot.category.clone(),
            day: snapshot.scanned_at.timestamp().strftime("%Y-%m-%d").to_string(),
        }
    }
}

fn note(snapshot: &Snapshot) -> Option<&'static str> {
    let result = |id| snapshot.checks.get(id).map(|check| check.result);
    let is_walled = [result("A2"), result("A3")] == [Some(Fail), Some(Unknown)];
    Some(match snapshot.stop {
        Some(Stop::Declined) => "declined the scan",
        Some(Stop::OriginUnreachable) => "could not be reached",
        Some(Stop::RobotsUnreachable) => "gave no readable robots.txt",
        Some(Stop::EdgeRefused) => "turned the scan away",
        Some(Stop::RateLimitedStop | Stop::CrawlDelayTooLong) => "asked us to slow down",
        None if snapshot.grade.is_some() => return None,
        None if is_walled => "turned the scan away",
        None => "showed too little to be judged",
    })
}

/// Sites with a grade by their score, then the others by name.
pub(super) fn rank(rows: &mut [Row]) {
    let best_first = |row: &Row| Reverse(row.score.filter(|_| row.grade.is_some()));
    rows.sort_by(|a, b| (best_first(a), &a.domain).cmp(&(best_first(b), &b.domain)));
    let mut above = None;
    for (row, place) in rows.iter_mut().zip(1..).filter(|(row, _)| row.grade.is_some()) {
        let tie = above.filter(|&(score, _)| score == row.score);
        above = tie.or(Some((row.score, place)));
        row.place = above.map(|(_, place)| place);
    }
}

/// The page that ranks the sites.
pub(crate) fn index_path(dir: &DataDir) -> PathBuf {
    dir.scorecard().join("index.html")
}

pub(super) struct Publisher<'a> {
    index: PathBuf,
    sites: PathBuf,
    pages: Pages,
    codebook: &'a Codebook,
}

impl<'a> Publisher<'a> {
    pub(super) fn new(dir: &DataDir, codebook: &'a Codebook) -> Result<Self> {
        let index = index_path(dir);
        let sites = index.with_file_name("sites");
        fs::create_dir_all(&sites).map_err(|error| files::at(&sites, error))?;
        Ok(Self { index, sites, pages: Pages::new(&TEMPLATES)?, codebook })
    }

    fn site_path(&self, domain: &str) -> PathBuf {
        self.sites.join(format!("{}.html", file_stem(domain)))
    }

    fn write(&self, path: &Path, template: &str, context: &Value) -> Result<()> {
        Kind::Page.ensure_replaceable(path)?;
        Ok(store::write(path, &self.pages.render(template, context)?, |_| Ok(()))?)
    }

    pub(super) fn write_site(&self, snapshot: &Snapshot, other_method: bool) -> Result<()> {
        let lost = |it: &Evidence| Points::from(it.max_points.get() - it.points.get());
        let evidence = snapshot.checks.values().flat_map(|check| &check.evidence);
        let mut steps: Vec<_> = evidence.filter(|it| it.advice.is_some()).collect();
        steps.sort_by_key(|it| Reverse(lost(it)));
        let step =
            |it: &&Evidence| json!({"title": it.title, "advice": it.advice, "lost": lost(it)});
        let context = json!({
            "site": snapshot,
            "note": note(snapshot),
            "scanned": snapshot.scanned_at.timestamp().strftime("%Y-%m-%d at %H:%M UTC").to_string(),
            "points": snapshot.checks.values().map(|it| it.points).sum::<Points>(),
            "judged": snapshot.checks.values().map(|it| it.judged_points).sum::<Points>(),
            "steps": steps.iter().take(FIRST_STEPS).map(step).collect::<Vec<_>>(),
            "otherMethod": other_method,
            "excerptBytes": EXCERPT_BYTES,
        });
        self.write(&self.site_path(&snapshot.domain), "site.html", &context)
    }

    /// Writes the index and the method, and removes the pages of sites that have no snapshot.
    pub(super) fn finish(&self, rows: &[Row]) -> Result<()> {
        let current: HashSet<_> = rows.iter().map(|row| self.site_path(&row.domain)).collect();
        for path in store::list(&self.sites, "html")? {
            if !current.contains(&path) && Kind::Page.is_at(&path) {
                files::remove(&path)?;
            }
        }
        self.write(&self.index, "index.html", &json!({"rows": rows}))?;
        self.write(&self.index.with_file_name("method.html"), "method.html", &self.method())
    }

    fn method(&self) -> Value {
        let method = &self.codebook.scan;
        let limits = Profile::Scan.limits();
        let totals = method.checks.iter().map(|check| {
            check.criteria.iter().map(|criterion| Points::from(criterion.points)).sum::<Points>()
        });
        json!({
            "method": method,
            "totals": totals.collect::<Vec<_>>(),
            "probes": PROBES.iter().map(|it| (it, it.is_for_docs())).collect::<Vec<_>>(),
            "budget": limits.get_budget,
            "bodyCap": limits.body_cap,
            "excerptBytes": EXCERPT_BYTES,
        })
    }
}
