//! One domain's events, by document and in the order of time.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, io};

use anyhow::{Context, Result, ensure};
use wmrw_shared::base::text::printable;
use wmrw_shared::codebook::Codebook;

use super::Ledger;
use super::event::{Event, Payload, Signal};
use super::meaning::{Difference, Meaning};
use crate::read::file::File;

/// What is followed through time. Only licences are told apart by their URLs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Document {
    signal: Signal,
    license_url: Option<String>,
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.signal, &self.license_url) {
            (Signal::RobotsTxt, _) => f.write_str("robots.txt"),
            (Signal::LlmsTxt, _) => f.write_str("llms.txt"),
            (Signal::Rsl, Some(url)) => write!(f, "licence {}", printable(url)),
            (Signal::Rsl, None) => f.write_str("licence"),
        }
    }
}

/// An event, read. It lacks what can take megabytes, since a timeline holds years of them.
pub(super) struct Check {
    /// With an empty `payload`.
    pub(super) event: Event,
    /// Without `parsed`.
    pub(super) payload: Payload,
    /// The place of its visit among the domain's.
    pub(super) nth_visit: usize,
}

impl Check {
    /// The event on its own, as if its visit were the first.
    pub(super) fn of(mut event: Event) -> Result<Self> {
        let payload: Payload = serde_json::from_str(&std::mem::take(&mut event.payload))
            .with_context(|| {
                format!("event {} cannot be read; run `analyzer ledger verify`", event.id)
            })?;
        Ok(Self { event, payload: Payload { parsed: None, ..payload }, nth_visit: 0 })
    }

    pub(super) fn document(&self) -> Document {
        let Payload { signal, url, .. } = &self.payload;
        Document { signal: *signal, license_url: url.clone().filter(|_| *signal == Signal::Rsl) }
    }

    /// What came of it, in a line.
    pub(super) fn outcome(&self) -> String {
        let payload = &self.payload;
        let mut text = payload.state.to_string();
        match (&payload.error, &payload.artifact_sha256, payload.http_status) {
            (Some(cause), _, _) => text += &format!(": {}", cause.message),
            (_, Some(sha256), _) => text += &format!(", body {sha256:.12}"),
            (_, _, Some(status)) => text += &format!(" ({status})"),
            _ => {}
        }
        if let Some(url) = payload.final_url.as_ref().filter(|_| payload.final_url != payload.url) {
            text += &format!(", at {url}");
        }
        if payload.content_type_differs {
            let found = payload.content_type.as_deref().unwrap_or("none");
            text += &format!("; the content type differed ({found})");
        }
        if let Some(error) = &payload.parse_error {
            text += &format!("; parsing failed ({error})");
        }
        printable(&text).into_owned()
    }
}

/// The checks of each document, oldest first.
pub(super) type Timelines = BTreeMap<Document, Vec<Check>>;

/// A domain's timelines. It is an error if it has none.
pub(super) fn timelines(ledger: &Ledger, domain: &str) -> Result<Timelines> {
    let mut checks = Vec::new();
    ledger.events_of(domain, |event| Check::of(event).map(|check| checks.push(check)))?;
    ensure!(
        !(checks.is_empty() && ledger.has_erased(domain)?),
        "{} has opted out, and only the hashes of its events are left",
        printable(domain)
    );
    ensure!(
        !checks.is_empty(),
        "the ledger has no event for {}; check the name, or run `analyzer ledger append`",
        printable(domain)
    );
    let visits: BTreeSet<String> = checks.iter().map(|check| check.event.visit.clone()).collect();
    let visits = Vec::from_iter(visits);
    let mut timelines = Timelines::new();
    for check in checks {
        let nth_visit = visits.partition_point(|visit| *visit < check.event.visit);
        timelines.entry(check.document()).or_default().push(Check { nth_visit, ..check });
    }
    // A visit from a restored archive file is appended after later ones.
    timelines.values_mut().for_each(|checks| checks.sort_by_key(|check| check.nth_visit));
    Ok(timelines)
}

/// What a clear answer found.
///
/// Both sides of a comparison are read from their artifacts by today's parser, so that a new
/// parser or codebook never looks like a change by the site.
pub(super) struct Version {
    pub(super) is_published: bool,
    pub(super) text: String,
    pub(super) meaning: Meaning,
}

impl Version {
    pub(super) fn of(payload: &Payload, ledger: &Ledger, codebook: &Codebook) -> io::Result<Self> {
        let artifact = payload.artifact_sha256.as_deref();
        let body = artifact.map(|sha256| ledger.artifacts.read(sha256)).transpose()?;
        let headers = payload.content_type.iter().map(|value| ("content-type", value)).collect();
        let url = payload.final_url.as_ref().and_then(|url| url.parse().ok());
        let file = File { headers: Some(&headers), final_url: url.as_ref(), ..File::default() };
        let file = body.as_deref().map(|bytes| File { bytes, ..file });
        let text = file.unwrap_or_default().text().into_owned();
        Ok(Self {
            is_published: body.is_some(),
            text,
            meaning: Meaning::of(payload.signal, file, codebook),
        })
    }
}

/// How the meaning differs between two versions. If one is lost, it counts as changed.
pub(super) fn differences(
    before: &io::Result<Version>,
    after: &io::Result<Version>,
) -> Vec<Difference> {
    match (before, after) {
        (Ok(before), Ok(after)) => before.meaning.differences(&after.meaning),
        (Err(lost), _) | (_, Err(lost)) => {
            vec![Difference::unspecific(&format!("the body ({lost})"))]
        }
    }
}
