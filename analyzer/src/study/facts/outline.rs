//! The few members of a record that pair it and give its adoption and block counts.
//!
//! The schema spells these out, so every collector agrees on them, and they are much cheaper to read than the whole.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::visit::{NotFetchedReason, Reachability, Status};

use super::{Cause, Facts, ProbeFacts, RobotsFacts, Treatment};
use crate::read::robots::Level;
use crate::study::record::RecordSchema;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a site record")]
pub(crate) struct Outline {
    #[serde(rename = "schema")]
    _schema: RecordSchema,
    pub domain: String,
    #[serde(default)]
    pub sample_order: u64,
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
    body: Option<Body>,
    validation: Option<Validation>,
    robots: Option<Robots>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    decode_error: Option<IgnoredAny>,
    unsupported_encoding: Option<IgnoredAny>,
    #[serde(default)]
    encoding_ignored: bool,
}

#[derive(Deserialize)]
struct Validation {
    present: Option<bool>,
    valid: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Robots {
    star_exempt: Vec<String>,
    star: Summary,
    named: BTreeMap<String, Summary>,
}

#[derive(Default, Deserialize)]
struct Summary {
    level: Option<Level>,
}

impl Outline {
    /// Enough facts for the counts of sites that have a file or a rule, and for no rate.
    pub(crate) fn facts(&self) -> Option<Facts> {
        let probes: Vec<_> = self.requests.iter().map(Entry::facts).collect();
        let robots = self.requests.iter().zip(&probes).find(|(entry, probe)| {
            entry.id == ROBOTS_TXT && probe.reachability == Reachability::Ok && probe.valid
        });
        (self.status == Status::Collected).then_some(Facts {
            origin_found: self.origin.as_ref().is_some_and(|origin| origin.chosen.is_some()),
            robots: robots.map(|(it, _)| it.robots.as_ref().unwrap_or(&Robots::default()).facts()),
            probes,
            ..Facts::default()
        })
    }
}

impl Entry {
    fn facts(&self) -> ProbeFacts {
        let undecodable = self.body.as_ref().and_then(|body| {
            body.decode_error.or(body.unsupported_encoding.filter(|_| !body.encoding_ignored))
        });
        ProbeFacts {
            id: self.id.clone(),
            not_fetched: self.not_fetched_reason,
            reachability: self.reachability,
            status: self.status,
            // No other cause can hide a file that is present.
            unknown: undecodable.map(|_| Cause::UnreadableBody),
            present: self.validation.as_ref().is_some_and(|file| file.present == Some(true)),
            valid: self.validation.as_ref().is_some_and(|file| file.valid == Some(true)),
            strict_plus: false,
            faults: Vec::new(),
            marked: false,
            edge: None,
        }
    }
}

impl Robots {
    fn facts(&self) -> RobotsFacts {
        let by =
            |named, it: &Summary| Treatment::plain(named, it.level == Some(Level::FullDisallow));
        let exempt = self.star_exempt.iter().map(|token| (token.clone(), Treatment::default()));
        let named = self.named.iter().map(|(token, summary)| (token.clone(), by(true, summary)));
        let others = by(false, &self.star);
        RobotsFacts {
            singled_out: exempt.chain(named).collect(),
            others,
            has_intermediary: false,
            marks: Vec::new(),
        }
    }
}
