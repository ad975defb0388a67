//! What other checkers ask for, and a scan has no requests left for. A study's visit to the same
//! site shows it. It earns no points, and is kept in no snapshot.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;
use wmrw_shared::base::time::Time;
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::probe_id::HOME_MARKDOWN;
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::{Entry, Index};
use wmrw_shared::store::data_dir::DataDir;
use wmrw_shared::store::questionnaire::effective_codebook;

use crate::defect::contain;
use crate::study::facts::{Facts, Signal};
use crate::study::reading::read_site;

/// A study, as far as it has visited the scanned sites.
pub(super) struct Study {
    index: Index,
    visits: HashMap<String, Entry>,
    codebook: Codebook,
}

/// What a study's visit found.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Unscored {
    pub visited_at: Time,
    pub signals: [Sighting; 5],
}

#[derive(Serialize)]
pub(crate) struct Sighting {
    id: &'static str,
    pub title: &'static str,
    pub state: State,
}

/// Of several places, the first of these counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    Present,
    Invalid,
    Unknown,
    Absent,
}

wmrw_shared::display_as_stored!(State);

impl Study {
    /// Also gives the damage that may hide a visit.
    pub(super) fn open(
        dir: &DataDir,
        codebook: &Codebook,
        is_scanned: impl Fn(&str) -> bool,
    ) -> Result<(Self, Vec<String>)> {
        let (index, opt_outs) = (Index::open(dir)?, OptOuts::read(&dir.opt_out())?);
        let mut visits = HashMap::new();
        let damage = index.for_each(|entry| {
            let is_wanted = is_scanned(&entry.domain) && !opt_outs.covers(&entry.domain);
            if is_wanted && entry.status == Status::Collected {
                visits.insert(entry.domain.clone(), entry);
            }
        })?;
        let codebook = effective_codebook(dir, codebook.clone())?;
        Ok((Self { index, visits, codebook }, damage.iter().map(ToString::to_string).collect()))
    }

    pub(super) fn of(&self, domain: &str) -> Result<Option<Unscored>> {
        let Some(entry) = self.visits.get(domain) else { return Ok(None) };
        let site = self.index.read(entry)?;
        let facts = contain(domain, || Facts::of(&read_site(&site, &self.codebook)))?;
        Ok(facts.map(|facts| Unscored { visited_at: entry.started_at, signals: sightings(&facts) }))
    }
}

fn sightings(facts: &Facts) -> [Sighting; 5] {
    let file = |probe| match facts.observed(probe) {
        None => State::Unknown,
        Some(file) if file.valid => State::Present,
        Some(file) if file.present => State::Invalid,
        Some(_) => State::Absent,
    };
    let signals = facts.statements.iter().filter(|it| it.signal == Signal::ContentSignal);
    let stated = signals.map(|it| if it.key.is_some() { State::Present } else { State::Invalid });
    let unstated = if facts.robots_known { State::Absent } else { State::Unknown };
    [
        ("markdown", "Markdown negotiation", file(HOME_MARKDOWN)),
        ("content-signal", "Content-Signal", stated.min().unwrap_or(unstated)),
        ("api-catalog", "API catalog", file("api-catalog")),
        ("mcp-card", "MCP card", file("mcp-server-card").min(file("mcp-json"))),
        ("agent-skills", "Agent skills", file("agent-skills")),
    ]
    .map(|(id, title, state)| Sighting { id, title, state })
}
