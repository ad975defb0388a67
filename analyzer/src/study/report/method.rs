//! Where, when and with what the figures were made.

use indexmap::IndexSet;
use serde::Serialize;
use wmrw_shared::base::time::Time;
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::store::manifest::Session;

use crate::study::collection::{Study, publishable};
use crate::study::record::SiteRecord;
use crate::study::records::ArchiveSource;

#[derive(Default)]
pub(super) struct Tally {
    span: Option<(Time, Time)>,
    fetcher_versions: IndexSet<String>,
}

/// Each list holds the distinct values of all sessions.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Method {
    first_visit: Option<Time>,
    last_visit: Option<Time>,
    vantage_notes: IndexSet<String>,
    /// Whether every session had IPv6; `None` without a manifest.
    had_ipv6: Option<bool>,
    research_user_agents: IndexSet<String>,
    browser_user_agents: IndexSet<String>,
    fetcher_versions: IndexSet<String>,
    fetcher_sha256: IndexSet<String>,
    /// The analyzer that built the records.
    analyzer_version: String,
    report_version: &'static str,
    codebook_sha256: String,
    sample_sha256: String,
    frame: Option<SamplingFrame>,
    archive_files: Vec<ArchiveSource>,
}

impl Tally {
    pub(super) fn add(&mut self, record: &SiteRecord) {
        let Some(visit) = &record.collected else { return };
        let (first, last) = self.span.unwrap_or((visit.started_at, visit.finished_at));
        self.span = Some((first.min(visit.started_at), last.max(visit.finished_at)));
        if !self.fetcher_versions.contains(&visit.collector) {
            self.fetcher_versions.insert(visit.collector.clone());
        }
    }

    pub(super) fn figures(self, study: &Study) -> Method {
        let sessions = study.manifest.as_ref().map_or(&[][..], |manifest| &manifest.sessions);
        let distinct = |value: fn(&Session) -> Option<&String>| {
            sessions
                .iter()
                .filter_map(value)
                .map(|text| publishable(text, &study.excluded).to_owned())
                .collect()
        };
        Method {
            first_visit: self.span.map(|(first, _)| first),
            last_visit: self.span.map(|(_, last)| last),
            vantage_notes: distinct(|session| session.vantage_note.as_ref()),
            had_ipv6: sessions.iter().map(|session| session.host_has_ipv6).min(),
            research_user_agents: distinct(|session| Some(&session.config.research_user_agent)),
            browser_user_agents: distinct(|session| Some(&session.config.browser_user_agent)),
            fetcher_versions: self.fetcher_versions,
            fetcher_sha256: distinct(|session| session.code_sha256.get("fetcher")),
            analyzer_version: study.build.analyzer.clone(),
            report_version: env!("CARGO_PKG_VERSION"),
            codebook_sha256: study.build.codebook_sha256.clone(),
            sample_sha256: study.sample_sha256.clone(),
            frame: study.frame.clone(),
            archive_files: study.build.archive.clone(),
        }
    }
}
