//! How counts of sites become rates, each of a named denominator.

use serde::Serialize;

use super::estimate::{Cell, Estimate};
use crate::study::collection::{Design, Stratum};

/// The sites that a rate is a share of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Denominator {
    Processed,
    RobotsKnown,
    RobotsObtained,
    PairAnswered,
    HomeObtained,
    ProbeObserved,
    LlmsTxtPresent,
    TrainingStated,
    TrainingAllowed,
}

impl Denominator {
    pub(super) const ALL: [Self; 9] = [
        Self::Processed,
        Self::RobotsKnown,
        Self::RobotsObtained,
        Self::PairAnswered,
        Self::HomeObtained,
        Self::ProbeObserved,
        Self::LlmsTxtPresent,
        Self::TrainingStated,
        Self::TrainingAllowed,
    ];

    /// The words that follow "20% of", and the exact rule.
    pub(super) fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Processed => (
                "sites that we tried to visit",
                "The record's status is collected. Dead domains are included.",
            ),
            Self::RobotsKnown => (
                "sites with a robots.txt or plainly without one",
                "robots.txt was obtained, or was answered with 404, 410, a catch-all page, an empty 2xx, or a 200 whose body could be decoded and is no robots.txt.",
            ),
            Self::RobotsObtained => (
                "sites whose robots.txt we obtained",
                "The research identity's robots.txt request is ok, and its body is valid.",
            ),
            Self::PairAnswered => (
                "sites that answered both robots.txt requests",
                "The research and the browser identity each got an HTTP status.",
            ),
            Self::HomeObtained => (
                "sites whose home page we obtained",
                "The request for the HTML home page got a 2xx that is no edge page.",
            ),
            Self::ProbeObserved => (
                "sites that answered for that file",
                "The probe was sent and answered, and not with a challenge, a block page, a 401, 403, 408, 429 or 5xx, a redirect that was not followed, a 2xx whose body could not be decoded, or a 2xx other than 200 that has a body.",
            ),
            Self::LlmsTxtPresent => {
                ("sites with an llms.txt", "llms.txt is present, valid or not.")
            }
            Self::TrainingStated => (
                "sites that state a preference on AI training",
                "At least one signal for all crawlers and the whole site, or the home page, says yes or no to training.",
            ),
            Self::TrainingAllowed => (
                "sites with a robots.txt that say yes to AI training",
                "robots.txt was obtained, and at least one such signal says yes.",
            ),
        }
    }
}

/// A number of sites in each stratum.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts(Vec<u64>);

impl Counts {
    /// Counts a site of `stratum` if `yes`, and hands that back.
    pub(super) fn add_if(&mut self, stratum: usize, yes: bool) -> bool {
        if yes {
            self.add(stratum);
        }
        yes
    }

    pub(super) fn add(&mut self, stratum: usize) {
        if self.0.len() <= stratum {
            self.0.resize(stratum + 1, 0);
        }
        self.0[stratum] += 1;
    }

    pub(super) fn of(&self, stratum: usize) -> u64 {
        self.0.get(stratum).copied().unwrap_or(0)
    }

    pub(super) fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

/// A share of a named denominator.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Rate {
    pub denominator: Denominator,
    #[serde(flatten)]
    pub overall: Estimate,
    /// In the order of the design's strata. Left out when there is only one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strata: Vec<Estimate>,
}

/// A denominator with its counts, from which rates are made.
#[derive(Clone, Copy)]
pub(super) struct Base<'a> {
    design: &'a Design,
    denominator: Denominator,
    counts: &'a Counts,
}

impl Design {
    pub(super) fn base<'a>(&'a self, denominator: Denominator, counts: &'a Counts) -> Base<'a> {
        Base { design: self, denominator, counts }
    }

    /// The sites of each stratum, for a table with a column for each. Empty when there is only one.
    pub(super) fn by_stratum(&self, counts: &Counts) -> Vec<u64> {
        (0..self.strata.len())
            .filter(|_| self.strata.len() > 1)
            .map(|stratum| counts.of(stratum))
            .collect()
    }
}

impl Base<'_> {
    /// The rate of `hits`, overall and in each stratum.
    pub(super) fn rate(&self, hits: &Counts) -> Rate {
        let cells = self.cells(hits);
        let strata =
            cells.iter().filter(|_| cells.len() > 1).map(|cell| Estimate::new(&[*cell])).collect();
        Rate { strata, ..self.overall(hits) }
    }

    /// The rate of `hits` over all strata only.
    pub(super) fn overall(&self, hits: &Counts) -> Rate {
        Rate {
            denominator: self.denominator,
            overall: Estimate::new(&self.cells(hits)),
            strata: Vec::new(),
        }
    }

    fn cells(&self, hits: &Counts) -> Vec<Cell> {
        let cell = |(at, stratum): (usize, &Stratum)| Cell {
            count: hits.of(at),
            of: self.counts.of(at),
            visited: stratum.processed,
            population: stratum.eligible_population(),
        };
        self.design.strata.iter().enumerate().map(cell).collect()
    }
}
