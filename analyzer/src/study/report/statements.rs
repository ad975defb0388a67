//! How many sites use each signal, and which sites contradict themselves on AI training.

use indexmap::IndexSet;
use serde_json::{Value, json};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::site::Site;

use super::labels;
use crate::study::collection::publishable;
use crate::study::facts::{Facts, Signal, Source, Statement};
use crate::study::figures::{Figures, Measure, Saying};

/// How many contradicting sites are named. The export has them all.
const NAMED: usize = 25;

/// Each signal with the sources in which it can stand.
const SOURCES: [(Signal, &[Source]); 6] = {
    use Source::{File, Header, Html, MarkdownHeader, RobotsTxt};
    [
        (Signal::ContentSignal, &[RobotsTxt, Header, MarkdownHeader]),
        (Signal::ContentUsage, &[RobotsTxt, Header, MarkdownHeader]),
        (Signal::Rsl, &[RobotsTxt, Header, Html, File]),
        (Signal::Tdmrep, &[File, Header, Html]),
        (Signal::Noai, &[Header, Html]),
        (Signal::AiTrainingLegacy, &[RobotsTxt, Header, Html]),
    ]
};

/// The best-ranked of the sites that contradict themselves.
#[derive(Default)]
pub(super) struct Contradictions(Vec<Value>);

impl Contradictions {
    pub(super) fn add(&mut self, site: &Site, facts: &Facts, excluded: &OptOuts) {
        if facts.contradicts() != Some(true) {
            return;
        }
        let described = |it: &Statement| {
            let author = if it.by_intermediary { " (by an intermediary)" } else { "" };
            let name = match (it.signal, &it.key) {
                (Signal::AiTrainingLegacy, Some(key)) => key,
                (signal, _) => labels::signal(signal),
            };
            format!("{name} in {}{author}", labels::source(it.source))
        };
        self.0.push(json!({
            "domain": site.domain,
            "rank": site.rank,
            "title": facts.title.as_ref().map(|title| publishable(title, excluded)),
            "yes": facts.saying(true).map(described).collect::<IndexSet<_>>(),
            "no": facts.saying(false).map(described).collect::<IndexSet<_>>(),
        }));
        self.0.sort_by_key(|site| site["rank"].as_u64().unwrap_or(u64::MAX));
        self.0.truncate(NAMED);
    }
}

pub(super) fn section(figures: &Figures, named: Contradictions) -> Value {
    let row = |signal, source| {
        let states = |saying| Measure::States(signal, source, saying);
        json!({
            "signal": signal,
            "source": source,
            "label": format!("{} in {}", labels::signal(signal), labels::source(source)),
            "stated": figures.rate(&states(Saying::Anything)),
            "withoutIntermediary": figures.overall(&states(Saying::OwnWords)),
            "forbidsTraining": figures.overall(&states(Saying::Training(false))),
            "allowsTraining": figures.overall(&states(Saying::Training(true))),
        })
    };
    let rows = SOURCES.iter().flat_map(|&(signal, all)| all.iter().map(move |&it| row(signal, it)));
    json!({
        "places": rows.collect::<Value>(),
        "contradicting": figures.rate(&Measure::Contradicts),
        "allowingYetBlocking": figures.rate(&Measure::AllowsYetBlocks),
        "contradictions": named.0,
    })
}
