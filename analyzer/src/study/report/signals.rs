//! How many sites use each signal, and which sites contradict themselves on AI training.

use serde::Serialize;
use wmrw_shared::codebook::{Purpose, Token};
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::model::probe_id::{HOME_MARKDOWN, RSL_LICENSE, TDMREP};

use super::rate::{Counts, Denominator, Rate};
use crate::read::robots::ExplicitLabel;
use crate::study::collection::statements::{self, Signal, Source, Statement};
use crate::study::collection::{Design, publishable};
use crate::study::record::SiteRecord;

/// How many contradicting sites are named. The export has them all.
const NAMED: usize = 25;

/// Each signal with the places where it can stand.
const PLACES: [(Signal, &[Source]); 6] = {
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

pub(super) struct Tally<'a> {
    tokens: &'a [Token],
    excluded: &'a OptOuts,
    places: Vec<PlaceTally>,
    stating: Counts,
    contradicting: Counts,
    allowing: Counts,
    allowing_yet_blocking: Counts,
    named: Vec<Contradiction>,
}

struct PlaceTally {
    signal: Signal,
    source: Source,
    observed: Counts,
    stated: Counts,
    own: Counts,
    forbids: Counts,
    allows: Counts,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Signals {
    pub places: Vec<Place>,
    /// One signal says yes to training and another no.
    pub contradicting: Rate,
    /// A signal says yes, and robots.txt blocks a training crawler by name. That may be meant.
    allowing_yet_blocking: Rate,
    /// The best-ranked of the contradicting sites.
    contradictions: Vec<Contradiction>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Place {
    pub signal: Signal,
    pub source: Source,
    label: String,
    pub stated: Rate,
    /// Stated outside any intermediary's block.
    pub without_intermediary: Rate,
    forbids_training: Rate,
    allows_training: Rate,
}

#[derive(Serialize)]
struct Contradiction {
    domain: String,
    rank: Option<u64>,
    title: Option<String>,
    yes: Vec<String>,
    no: Vec<String>,
}

impl PlaceTally {
    fn denominator(&self) -> Denominator {
        match self.source {
            Source::RobotsTxt => Denominator::RobotsObtained,
            Source::Header | Source::Html => Denominator::HomeObtained,
            Source::MarkdownHeader | Source::File => Denominator::ProbeObserved,
        }
    }

    fn is_observed(&self, record: &SiteRecord) -> bool {
        let observed = |probe| record.observed(probe).is_some();
        match (self.source, self.signal) {
            (Source::RobotsTxt, _) => record.obtained_robots().is_some(),
            (Source::Header | Source::Html, _) => record.obtained_home().is_some(),
            (Source::MarkdownHeader, _) => observed(HOME_MARKDOWN),
            (Source::File, Signal::Rsl) => observed(RSL_LICENSE),
            (Source::File, _) => observed(TDMREP),
        }
    }

    fn add(&mut self, stratum: usize, record: &SiteRecord, statements: &[Statement]) {
        if !self.is_observed(record) {
            return;
        }
        self.observed.add(stratum);
        let place = (self.signal, self.source);
        let here =
            || statements.iter().filter(|statement| (statement.signal, statement.source) == place);
        self.stated.add_if(stratum, here().next().is_some());
        self.own.add_if(stratum, here().any(|statement| !statement.by_intermediary));
        self.forbids
            .add_if(stratum, here().any(|statement| statement.allows_training == Some(false)));
        self.allows
            .add_if(stratum, here().any(|statement| statement.allows_training == Some(true)));
    }
}

impl<'a> Tally<'a> {
    pub(super) fn new(tokens: &'a [Token], excluded: &'a OptOuts) -> Self {
        let place = |signal, source| {
            let [observed, stated, own, forbids, allows] = Default::default();
            PlaceTally { signal, source, observed, stated, own, forbids, allows }
        };
        let places = PLACES
            .iter()
            .flat_map(|&(signal, sources)| sources.iter().map(move |&source| place(signal, source)))
            .collect();
        let [stating, contradicting, allowing, allowing_yet_blocking] = Default::default();
        Self {
            tokens,
            excluded,
            places,
            stating,
            contradicting,
            allowing,
            allowing_yet_blocking,
            named: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, stratum: usize, record: &SiteRecord) {
        let statements = statements::of(record);
        self.places.iter_mut().for_each(|place| place.add(stratum, record, &statements));
        let Some(contradicts) = statements::contradict(&statements) else { return };
        self.stating.add(stratum);
        if self.contradicting.add_if(stratum, contradicts) {
            self.name(record, &statements);
        }
        if let Some(robots) = record.obtained_robots()
            && statements.iter().any(|statement| statement.allows_training == Some(true))
        {
            let mut training =
                self.tokens.iter().filter(|token| token.purpose == Purpose::AiTraining);
            let blocks = training.any(|token| {
                robots.explicit_verdict(&token.token).label == ExplicitLabel::FullDisallow
            });
            self.allowing.add(stratum);
            self.allowing_yet_blocking.add_if(stratum, blocks);
        }
    }

    fn name(&mut self, record: &SiteRecord, statements: &[Statement]) {
        let saying = |answer| {
            let said = statements
                .iter()
                .filter(|statement| statement.allows_training == Some(answer))
                .map(|statement| {
                    let author =
                        if statement.by_intermediary { " (by an intermediary)" } else { "" };
                    let name = match (statement.signal, &statement.key) {
                        (Signal::AiTrainingLegacy, Some(key)) => key,
                        (signal, _) => signal.label(),
                    };
                    format!("{name} in {}{author}", statement.source.label())
                });
            said.collect::<indexmap::IndexSet<_>>().into_iter().collect()
        };
        let title = record.home_signals().and_then(|home| home.title.as_deref());
        self.named.push(Contradiction {
            domain: record.domain.clone(),
            rank: record.rank,
            title: title.map(|title| publishable(title, self.excluded).to_owned()),
            yes: saying(true),
            no: saying(false),
        });
        self.named.sort_by_key(|site| site.rank.unwrap_or(u64::MAX));
        self.named.truncate(NAMED);
    }

    pub(super) fn figures(self, design: &Design) -> Signals {
        let place = |place: &PlaceTally| {
            let observed = design.base(place.denominator(), &place.observed);
            Place {
                signal: place.signal,
                source: place.source,
                label: format!("{} in {}", place.signal.label(), place.source.label()),
                stated: observed.rate(&place.stated),
                without_intermediary: observed.overall(&place.own),
                forbids_training: observed.overall(&place.forbids),
                allows_training: observed.overall(&place.allows),
            }
        };
        Signals {
            places: self.places.iter().map(place).collect(),
            contradicting: design
                .base(Denominator::TrainingStated, &self.stating)
                .rate(&self.contradicting),
            allowing_yet_blocking: design
                .base(Denominator::TrainingAllowed, &self.allowing)
                .rate(&self.allowing_yet_blocking),
            contradictions: self.named,
        }
    }
}
