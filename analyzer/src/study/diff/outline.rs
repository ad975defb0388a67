//! The few members of a record that pair and count it.
//!
//! The schema spells these out, so every collector agrees on them, and they are much cheaper to read than the whole.

use std::collections::BTreeMap;

use serde::Deserialize;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::visit::{NotFetchedReason, Reachability, Status};

use crate::read::robots::Level;
use crate::study::record::{ProbeOutcome, Quantities, RecordSchema};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a site record")]
pub(super) struct Outline {
    #[serde(rename = "schema")]
    _schema: RecordSchema,
    pub(super) domain: String,
    #[serde(default)]
    pub(super) sample_order: u64,
    status: Status,
    origin: Option<Origin>,
    #[serde(default)]
    requests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Origin {
    chosen: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: String,
    not_fetched_reason: Option<NotFetchedReason>,
    status: Option<u16>,
    reachability: Reachability,
    validation: Option<Validation>,
    robots: Option<Robots>,
}

#[derive(Deserialize)]
struct Validation {
    present: Option<bool>,
    valid: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Robots {
    #[serde(default)]
    pub(super) star_exempt: Vec<String>,
    #[serde(default)]
    pub(super) star: Verdict,
    #[serde(default)]
    pub(super) named: BTreeMap<String, Verdict>,
}

#[derive(Default, Deserialize)]
pub(super) struct Verdict {
    level: Option<Level>,
}

impl Verdict {
    pub(super) fn blocks(&self) -> bool {
        self.level == Some(Level::FullDisallow)
    }
}

impl Outline {
    /// The robots.txt that the research identity obtained.
    pub(super) fn robots(&self) -> Option<&Robots> {
        let entry = self.requests.iter().find(|entry| entry.id == ROBOTS_TXT)?;
        entry.robots.as_ref().filter(|_| self.robots_obtained())
    }
}

impl Quantities for Outline {
    fn processed(&self) -> bool {
        self.status == Status::Collected
    }

    fn origin_found(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.chosen.is_some())
    }

    fn outcomes(&self) -> impl Iterator<Item = ProbeOutcome<'_>> {
        self.requests.iter().map(|entry| ProbeOutcome {
            id: &entry.id,
            not_attempted: entry.not_fetched_reason,
            answered: entry.status.is_some(),
            reachability: entry.reachability,
            present: entry.validation.as_ref().is_some_and(|file| file.present == Some(true)),
            valid: entry.validation.as_ref().is_some_and(|file| file.valid == Some(true)),
        })
    }
}
