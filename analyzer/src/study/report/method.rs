//! Where, when and with what the figures were made.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::study::collection::{Period, Study};
use crate::study::facts::Facts;

/// When the visits were made, and by which releases.
#[derive(Default)]
pub(super) struct Visits {
    pub period: Option<Period>,
    fetcher_versions: IndexSet<String>,
}

impl Visits {
    pub(super) fn add(&mut self, facts: &Facts) {
        self.period = self.period.into_iter().chain(Period::of_visit(facts)).reduce(Period::join);
        self.fetcher_versions.extend(facts.visit.as_ref().map(|visit| visit.0.clone()));
    }
}

pub(super) fn section(study: &Study, visits: Visits) -> Value {
    let it = &study.provenance;
    json!({
        "source": it.source.as_ref().map(|source| json!({"kind": source.kind, "name": source.name(), "days": source.days})),
        "firstVisit": visits.period.map(|period| period.first),
        "lastVisit": visits.period.map(|period| period.last),
        "vantageNotes": it.vantage_notes,
        "hadIpv6": it.had_ipv6,
        "researchUserAgents": it.research_user_agents,
        "browserUserAgents": it.browser_user_agents,
        "fetcherVersions": visits.fetcher_versions,
        "fetcherSha256": it.fetcher_sha256,
        "analyzerVersion": study.build.analyzer,
        "reportVersion": env!("CARGO_PKG_VERSION"),
        "codebookSha256": study.build.codebook_sha256,
        "sampleSha256": study.sample_sha256,
        "frame": study.frame,
        "archiveFiles": study.build.archive,
    })
}
