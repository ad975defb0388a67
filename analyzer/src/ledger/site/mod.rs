//! The ledger as static pages: an index, each domain's timeline, and an Atom feed of the changes.
//!
//! They hold what the files mean, and no file itself, which the contact page promises.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use url::Url;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::scan::file_stem;
use wmrw_shared::store::listing::{FEED, Listing};

use super::at::Published;
use super::event::{Signal, State};
use super::history::{Run, Runs};
use super::last_checks::last_checks;
use super::replay::replay;
use super::stamps::Stamps;
use super::timeline::{Timelines, timelines};
use super::{Ledger, NOTICE};
use crate::page::{Pages, fit_for_xml};

/// The latest runs of a document that its page shows: five years, if it changes daily.
const MOST_RUNS: usize = 2000;
/// The latest changes that the feed has.
const MOST_ENTRIES: usize = 500;

/// A domain's page.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DomainPage {
    row: Row,
    latest: Vec<Published>,
    documents: Vec<DocumentRuns>,
}

/// A domain in the index.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    domain: String,
    file: String,
    first_check: Option<Time>,
    last_check: Option<Time>,
    /// Of the last check of robots.txt.
    state: Option<State>,
    changes: usize,
    last_change: Option<Time>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DocumentRuns {
    name: String,
    /// Newest first.
    runs: Vec<Run>,
    is_cut: bool,
}

/// A change in meaning.
#[derive(Serialize)]
struct Entry {
    id: String,
    domain: String,
    file: String,
    document: String,
    run: Run,
}

/// Writes the pages into `out`, in place of earlier ones, and returns the number of domains.
/// `url` is where they will be served.
pub(crate) fn site(
    ledger: &Ledger,
    codebook: &Codebook,
    url: Option<&Url>,
    out: &Path,
) -> Result<usize> {
    let stamps = Stamps::read(&ledger.dir)?;
    let chains = replay(ledger)?;
    let pages = Pages::new(&[
        ("ledger.html", include_str!("ledger.html")),
        ("parts.html", include_str!("parts.html")),
        ("index.html", include_str!("index.html")),
        ("domain.html", include_str!("domain.html")),
        (FEED, include_str!("feed.xml")),
    ])?;
    let (mut files, mut rows, mut entries) = (BTreeMap::new(), Vec::new(), Vec::new());
    for domain in ledger.public_domains()? {
        let page = DomainPage::of(&domain, &timelines(ledger, &domain, &stamps)?, ledger, codebook);
        let context = json!({"page": page, "notice": NOTICE});
        files.insert(page.row.file.clone(), pages.render("domain.html", &context)?);
        entries.extend(page.entries());
        entries.sort_by_key(|entry: &Entry| std::cmp::Reverse((entry.run.from, entry.run.event)));
        entries.truncate(MOST_ENTRIES);
        rows.push(page.row);
    }
    let first = (chains.events > 0).then(|| ledger.event(1)).transpose()?;
    let updated = entries.first().map(|it| it.run.from);
    let context = json!({
        "rows": rows,
        "entries": entries,
        "id": urn(&first.map_or_else(|| chains.checkpoint().to_string(), |it| it.seal)),
        "updated": updated.or(rows.iter().filter_map(|row| row.first_check).min()),
        "base": url.map_or("", Url::as_str),
        "events": chains.events,
        "checkpoint": chains.checkpoint(),
        "stamps": stamps.all,
        "notice": NOTICE,
    });
    files.insert("index.html".into(), pages.render("index.html", &context)?);
    files.insert(FEED.into(), fit_for_xml(&pages.render(FEED, &context)?));
    Listing::of(out).replace(&files)?;
    Ok(rows.len())
}

impl DomainPage {
    fn of(domain: &str, timelines: &Timelines, ledger: &Ledger, codebook: &Codebook) -> Self {
        let maker = Runs::new(timelines, ledger, codebook);
        let documents = Vec::from_iter(timelines.iter().map(|(document, checks)| {
            let mut runs = maker.of(checks).rev();
            DocumentRuns {
                name: document.to_string(),
                runs: runs.by_ref().take(MOST_RUNS).collect(),
                is_cut: runs.next().is_some(),
            }
        }));
        let believed = timelines.values().flatten().filter(|it| it.false_time.is_none());
        let times = believed.map(|check| check.payload.observed_at);
        let last_check = times.clone().max();
        let latest = last_check.map(|at| last_checks(timelines, at, |it| it.false_time.is_none()));
        let latest = latest.and_then(Result::ok).unwrap_or_default();
        let robots = latest.iter().find(|it| it.document.signal == Signal::RobotsTxt);
        let changes =
            documents.iter().flat_map(|it| &it.runs).filter(|it| it.changed_since.is_some());
        let row = Row {
            domain: domain.to_owned(),
            file: format!("{}.html", file_stem(domain)),
            first_check: times.min(),
            last_check,
            state: robots.map(|it| it.last.payload.state),
            changes: changes.clone().count(),
            last_change: changes.map(|run| run.from).max(),
        };
        let latest = latest.iter().map(|it| Published::of(it, ledger, codebook)).collect();
        Self { row, latest, documents }
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        self.documents.iter().flat_map(move |document| {
            document.runs.iter().filter(|run| run.changed_since.is_some()).map(move |run| Entry {
                id: urn(&run.chain_hash),
                domain: self.row.domain.clone(),
                file: self.row.file.clone(),
                document: document.name.clone(),
                run: run.clone(),
            })
        })
    }
}

/// A UUID of version 8 out of a SHA-256, so that a feed's reader knows an entry again.
fn urn(hash: &str) -> String {
    let part = |range| hash.get(range).unwrap_or_default();
    let [a, b, c, d, e] = [0..8, 8..12, 13..16, 17..20, 20..32].map(part);
    format!("urn:uuid:{a}-{b}-8{c}-8{d}-{e}")
}
