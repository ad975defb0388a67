//! One domain's events, by document and in the order of time.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result, ensure};
use wmrw_shared::base::text::printable;
use wmrw_shared::model::visit::NotFetchedReason;

use super::Ledger;
use super::event::{Event, Payload, Signal};
use super::stamps::{FalseTime, Stamps};

/// What is followed through time. Only licences are told apart by their URLs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Document {
    pub(super) signal: Signal,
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
#[derive(Clone)]
pub(super) struct Check {
    /// With an empty `payload`.
    pub(super) event: Event,
    /// Without `parsed`.
    pub(super) payload: Payload,
    /// The place of its visit among the domain's.
    pub(super) nth_visit: usize,
    pub(super) false_time: Option<FalseTime>,
}

impl Check {
    /// The event on its own, as if its visit were the first.
    fn of(mut event: Event) -> Result<Self> {
        let payload: Payload = serde_json::from_str(&std::mem::take(&mut event.payload))
            .with_context(|| {
                format!("event {} cannot be read; run `analyzer ledger verify`", event.id)
            })?;
        let payload = Payload { parsed: None, ..payload };
        Ok(Self { event, payload, nth_visit: 0, false_time: None })
    }

    pub(super) fn is_clear(&self) -> bool {
        self.payload.state.is_clear()
    }

    /// Whether a robots.txt or an opt-out kept us from the document.
    pub(super) fn is_barred(&self) -> bool {
        let code = self.payload.error.as_ref().map(|cause| &cause.code);
        code == Some(&NotFetchedReason::Disallowed.to_string())
    }

    /// The hash of the body that it observed.
    pub(super) fn body(&self) -> Option<&String> {
        self.payload.artifact_sha256.as_ref()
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
        if let Some(why) = self.false_time {
            text += &format!("; its time cannot be believed ({why})");
        }
        printable(&text).into_owned()
    }
}

/// The checks of each document, oldest first.
pub(super) type Timelines = BTreeMap<Document, Vec<Check>>;

/// A domain's checks in the order of appending, each with its time judged.
pub(super) fn checks(ledger: &Ledger, domain: &str, stamps: &Stamps) -> Result<Vec<Check>> {
    let (mut checks, mut judge) = (Vec::new(), stamps.judge_in_turn());
    ledger.events_of(domain, |event| {
        Check::of(event).map(|check| checks.push(Check { false_time: judge(&check), ..check }))
    })?;
    Ok(checks)
}

/// A domain's timelines. It is an error if it has none.
pub(super) fn timelines(ledger: &Ledger, domain: &str, stamps: &Stamps) -> Result<Timelines> {
    let checks = checks(ledger, domain, stamps)?;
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
