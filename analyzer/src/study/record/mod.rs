//! The site record, `wmrw-site-record/1`: the contract between collection and analysis.
//!
//! The parts that the fetcher fixes are the types of [`wmrw_shared::model::visit`].

mod body;
mod entry;
mod flat;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::base::time::Time;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::model::source::SourceKind;
use wmrw_shared::model::visit::{
    Counts, Origin, OwnPolicy, Reachability, RefusalCheck, Status, Stop,
};

pub(crate) use self::body::*;
pub(crate) use self::entry::*;
use crate::read::parking::Parking;
use crate::read::robots::RobotsAnalysis;
pub(crate) use crate::read::signals::*;

/// The format of a site record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum RecordSchema {
    /// The only one so far.
    #[serde(rename = "wmrw-site-record/1")]
    V1,
}

/// All that is known of one listed site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", try_from = "flat::FlatRecord")]
#[schemars(!try_from, transform = flat::record_forms)]
pub(crate) struct SiteRecord {
    pub schema: RecordSchema,
    pub status: Status,
    /// As in `sample.csv`.
    pub domain: String,
    /// `null` when the list has no ranks.
    pub rank: Option<u64>,
    /// `null` when the list is no stratified sample.
    pub stratum: Option<String>,
    pub sample_order: u64,
    /// The message of a `collector-error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    pub error: Option<String>,
    /// Present exactly when the status is `collected`.
    #[serde(flatten)]
    #[schemars(with = "Collected")]
    pub collected: Option<Collected>,
}

/// The members of a `collected` record.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Collected {
    /// The fetcher's version.
    pub collector: String,
    /// Present when the responses were imported. The times are then the captures'.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "SourceKind")]
    pub source: Option<SourceKind>,
    pub started_at: Time,
    pub finished_at: Time,
    pub origin: Origin,
    /// Probe ids in the planned order.
    pub plan: Vec<String>,
    /// The first two entries of `plan`.
    pub robots_order: Vec<String>,
    /// Why the remaining probes were not sent.
    pub stop: Option<Stop>,
    /// The home page's answer after robots.txt was refused.
    pub refusal_check: Option<RefusalCheck>,
    /// `null` in an imported wave, where no site was asked.
    pub own_policy: Option<OwnPolicy>,
    pub robots_pair: RobotsPair,
    pub controls: Controls,
    /// Present when a parking service's mark was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Parking")]
    pub parking: Option<Parking>,
    pub counts: Counts,
    /// One entry per probe, in the codebook's order.
    pub requests: Vec<RequestEntry>,
    /// Always `true`: a visit that did not finish has no record.
    #[schemars(extend("const" = true))]
    pub complete: bool,
}

/// How robots.txt answered two requests that differ only in `User-Agent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RobotsPair {
    pub research: Reachability,
    pub browser: Reachability,
    pub research_status: Option<u16>,
    pub browser_status: Option<u16>,
    /// `null` unless both requests were answered.
    pub same_body: Option<bool>,
    /// The strict verdict; `null` without an answer.
    pub research_valid: Option<bool>,
    /// The strict verdict; `null` without an answer.
    pub browser_valid: Option<bool>,
}

/// Whether a random path answered 200; `null` when it was not requested or not answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Controls {
    pub soft_root: Option<bool>,
    pub soft_well_known: Option<bool>,
}

impl SiteRecord {
    /// The record of a site that has opted out.
    pub(crate) fn excluded(site: &Site) -> Self {
        Self::identity(site, Status::Excluded)
    }

    /// The record of a site that a defect of ours has stopped.
    pub(crate) fn failed(site: &Site, message: impl Into<String>) -> Self {
        Self { error: Some(message.into()), ..Self::identity(site, Status::CollectorError) }
    }

    pub(crate) fn identity(site: &Site, status: Status) -> Self {
        Self {
            schema: RecordSchema::V1,
            status,
            domain: site.domain.clone(),
            rank: site.rank,
            stratum: site.stratum.clone(),
            sample_order: site.sample_order,
            error: None,
            collected: None,
        }
    }

    /// The request entries; none unless the site was collected.
    pub(crate) fn requests(&self) -> &[RequestEntry] {
        self.collected.as_ref().map_or(&[], |collected| &collected.requests)
    }

    /// The entry of the probe `id`.
    pub(crate) fn request(&self, id: &str) -> Option<&RequestEntry> {
        self.requests().iter().find(|entry| entry.id == id)
    }

    /// What the probe `id` was answered, if it was.
    pub(crate) fn answer(&self, id: &str) -> Option<&Answer> {
        self.request(id)?.answer.as_ref()
    }

    /// The GETs that were made for the probe `id`.
    pub(crate) fn hops(&self, id: &str) -> &[HopEntry] {
        self.request(id).and_then(|entry| entry.attempt.as_ref()).map_or(&[], |it| &it.hops)
    }

    /// The analysis of robots.txt, if the research identity obtained a valid one.
    pub(crate) fn obtained_robots(&self) -> Option<&RobotsAnalysis> {
        self.robots_obtained_by(ROBOTS_TXT)
    }

    /// The same, for either of the two robots.txt probes.
    pub(crate) fn robots_obtained_by(&self, id: &str) -> Option<&RobotsAnalysis> {
        let is_ok = self.request(id)?.reachability == Reachability::Ok;
        let is_valid = self.answer(id)?.validation.valid == Some(true);
        self.robots(id).filter(|_| is_ok && is_valid)
    }

    /// The bytes that are kept of the answer to the probe `id`, with `same-as-robots-txt` followed.
    pub(crate) fn stored_body_bytes(&self, id: &str) -> Option<Vec<u8>> {
        let body = &self.answer(id)?.body;
        match body.saved {
            Saved::SameAsRobotsTxt => self.answer(ROBOTS_TXT)?.body.stored_bytes(),
            Saved::Full | Saved::Head | Saved::None => body.stored_bytes(),
        }
    }

    /// The analysis of what one of the two robots.txt probes got with a 2xx status, with `sameAs` followed.
    /// Whether that was a robots.txt at all is [`Self::obtained_robots`].
    pub(crate) fn robots(&self, id: &str) -> Option<&RobotsAnalysis> {
        let mut robots = self.answer(id)?.robots.as_ref()?;
        if let RobotsEntry::SameAs(_) = robots {
            robots = self.answer(ROBOTS_TXT)?.robots.as_ref()?;
        }
        match robots {
            RobotsEntry::Analysis(analysis) => Some(analysis),
            RobotsEntry::SameAs(_) => None,
        }
    }
}
