//! What may be published of how a collection was made.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::source::Source;
use wmrw_shared::store::manifest::{Manifest, Session};

use super::{Period, publishable};

const LIVE: &str = "live";

/// Each list holds the distinct values of all sessions. An imported wave's sessions asked no site.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Provenance {
    /// What it was imported from; `None` if its sites were visited.
    pub source: Option<Source>,
    /// The tables' `source`. Without a manifest, nothing says where the answers came from.
    pub source_code: String,
    pub is_source_damaged: bool,
    /// There is a sampling frame that could not be used.
    pub has_another_frame: bool,
    /// When it was made, which dates it if nothing else does.
    pub made: Option<Period>,
    pub vantage_notes: IndexSet<String>,
    pub had_ipv6: Option<bool>,
    pub research_user_agents: IndexSet<String>,
    pub browser_user_agents: IndexSet<String>,
    pub fetcher_sha256: IndexSet<String>,
    /// The shortest of any session.
    pub gap_ms: Option<u64>,
    /// Some session visited again the sites that no request had reached.
    pub has_retried: bool,
    /// The ids of those that were chosen.
    pub probes: IndexSet<String>,
}

impl Provenance {
    pub(super) fn of(manifest: Option<&Manifest>, has_another_frame: bool) -> Self {
        let source = manifest.and_then(Manifest::source);
        let sessions = manifest.map_or(&[][..], |manifest| &manifest.sessions);
        let live = if source.is_some() { &[] } else { sessions };
        let distinct = |sessions: &[Session], value: fn(&Session) -> Option<&String>| {
            sessions.iter().filter_map(value).cloned().collect()
        };
        Self {
            source: source.cloned(),
            source_code: match (source, manifest) {
                (Some(source), _) => source.kind.to_string(),
                (None, Some(_)) => LIVE.to_owned(),
                (None, None) => "unknown".to_owned(),
            },
            is_source_damaged: manifest.is_some_and(Manifest::is_source_damaged),
            has_another_frame,
            made: sessions.iter().map(|it| Period::at(it.started_at)).reduce(Period::join),
            vantage_notes: distinct(sessions, |it| it.vantage_note.as_ref()),
            had_ipv6: live.iter().map(|session| session.host_has_ipv6).min(),
            research_user_agents: distinct(live, |it| Some(&it.config.research_user_agent)),
            browser_user_agents: distinct(live, |it| Some(&it.config.browser_user_agent)),
            fetcher_sha256: distinct(sessions, |it| it.code_sha256.get("fetcher")),
            gap_ms: live.iter().map(|session| session.options.gap_ms).min(),
            has_retried: live.iter().any(|session| session.options.retry_unreachable),
            probes: live.iter().flat_map(|session| &session.config.probes).cloned().collect(),
        }
    }

    /// Takes out the user's words where they name an excluded site.
    pub(super) fn withhold(&mut self, excluded: &OptOuts) {
        for texts in [&mut self.vantage_notes, &mut self.research_user_agents] {
            *texts = texts.iter().map(|text| publishable(text, excluded).to_owned()).collect();
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        self.source_code == LIVE
    }

    pub(crate) fn source_name(&self) -> String {
        match &self.source {
            Some(source) => source.name(),
            None if self.is_live() => "live visits".to_owned(),
            None => "a source that is not recorded".to_owned(),
        }
    }
}
