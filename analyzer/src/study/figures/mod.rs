//! The one count. A site's facts give the [`Measure`]s that hold for it, a [`Tally`] counts those
//! by stratum, and [`Figures`] makes each a rate of its own denominator.
//!
//! What is given by group, and followed from wave to wave, is a fixed list of [`Questions`]: a site's
//! [`Answers`] to them are a few bits, [`Counts`] adds those up, and [`PairedCounts`] does so for the
//! sites that answered twice.

mod beta;
mod bits;
mod catalog;
mod change;
mod counts;
mod coverage;
mod difference;
mod estimate;
mod measure;
mod question;
mod site;
mod table;
mod treated;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Serialize;

pub(crate) use self::bits::Bits;
pub(crate) use self::catalog::READINGS;
pub(crate) use self::change::{Change, PairedCounts, PairedShare};
pub(crate) use self::counts::{Counts, Share};
pub(crate) use self::coverage::Coverage;
pub(crate) use self::difference::Difference;
use self::estimate::Cell;
pub(crate) use self::estimate::Estimate;
pub(crate) use self::measure::{Crawlers, Denominator, Measure, Outcome, Refused, Saying};
pub(crate) use self::question::{Answers, Question, Questions};
pub(crate) use self::site::{FUNNEL, Measured, baseline, most_blocked_first};
pub(crate) use self::table::{Sheet, write_differences, write_figures};
pub(crate) use self::treated::Group;
use self::treated::Treated;
use crate::read::robots::Variant;
use crate::study::collection::{Design, Stratum};
use crate::study::facts::{Facts, Rule};

/// For each measure that held, its sites in each stratum.
#[derive(Default)]
pub(crate) struct Tally(IndexMap<Measure, Vec<u64>, RandomState>);

/// A tally that is being made.
#[derive(Default)]
pub(crate) struct Tallying {
    tally: Tally,
    treated: IndexMap<Treated, Vec<u64>, RandomState>,
}

impl Tallying {
    /// Counts one site.
    pub(crate) fn add(&mut self, stratum: usize, site: Measured) {
        self.tally.add(stratum, site.measures);
        for treated in site.treated {
            *in_stratum(self.treated.entry(treated).or_default(), stratum) += 1;
        }
    }

    pub(crate) fn finish(mut self, groups: &[Group]) -> Tally {
        for (treated, by_stratum) in self.treated {
            for measure in treated.measures(groups) {
                let sites = self.tally.0.entry(measure).or_default();
                by_stratum.iter().enumerate().for_each(|(at, more)| *in_stratum(sites, at) += more);
            }
        }
        self.tally
    }
}

fn in_stratum(sites: &mut Vec<u64>, stratum: usize) -> &mut u64 {
    sites.resize(sites.len().max(stratum + 1), 0);
    &mut sites[stratum]
}

impl Tally {
    fn add(&mut self, stratum: usize, measures: Vec<Measure>) {
        for measure in measures {
            *in_stratum(self.0.entry(measure).or_default(), stratum) += 1;
        }
    }

    /// Counts a site when the tokens are not known beforehand. Read them with [`Self::blocks`].
    pub(crate) fn add_unlisted(&mut self, facts: &Facts) {
        self.add(0, site::of_unlisted(facts));
    }

    /// The sites that block a token by name, and by name or `*`, after [`Self::add_unlisted`].
    pub(crate) fn blocks(&self, token: &str) -> [u64; 2] {
        let by = |rule| Measure::Treats(Crawlers::Token(token.into()), Variant::Primary, rule);
        let by_star = self.count(&Measure::StarBlocks(None))
            - self.count(&Measure::StarBlocks(Some(token.into())));
        [self.count(&by(Rule::Explicit)), self.count(&by(Rule::Effective)) + by_star]
    }

    pub(crate) fn count(&self, measure: &Measure) -> u64 {
        self.0.get(measure).map_or(0, |sites| sites.iter().sum())
    }

    /// The measures that held for some site.
    pub(crate) fn measures(&self) -> impl Iterator<Item = &Measure> {
        self.0.keys()
    }

    fn in_stratum(&self, measure: &Measure, stratum: usize) -> u64 {
        self.0.get(measure).and_then(|sites| sites.get(stratum)).copied().unwrap_or(0)
    }
}

/// `figures.csv` has the rates of any number.
const MOST_STRATA: usize = 100;

/// A share of a named denominator.
#[derive(Serialize)]
pub(crate) struct Rate {
    pub denominator: Denominator,
    #[serde(flatten)]
    pub overall: Estimate,
    /// In the order of the design's strata. Left out when there is only one, or over [`MOST_STRATA`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    strata: Vec<Estimate>,
}

/// A tally under the weights of its design.
pub(crate) struct Figures<'a> {
    pub tally: Tally,
    pub design: &'a Design,
}

impl Figures<'_> {
    /// The rate overall and in each stratum.
    pub(crate) fn rate(&self, measure: &Measure) -> Rate {
        let cells = self.cells(measure, &measure.denominator());
        let strata = cells
            .iter()
            .filter(|_| (2..=MOST_STRATA).contains(&cells.len()))
            .map(|cell| Estimate::new(&[*cell]));
        Rate { strata: strata.collect(), ..self.overall(measure) }
    }

    /// The rate over all strata only.
    pub(crate) fn overall(&self, measure: &Measure) -> Rate {
        self.among(measure, measure.denominator())
    }

    /// The same, of a wider denominator than its own.
    pub(crate) fn among(&self, measure: &Measure, denominator: Denominator) -> Rate {
        let overall = Estimate::new(&self.cells(measure, &denominator));
        Rate { denominator, overall, strata: Vec::new() }
    }

    /// The sites of each stratum, for a table with a column for each. Empty when there is only one.
    pub(crate) fn by_stratum(&self, measure: &Measure) -> Vec<u64> {
        let strata = self.design.strata.len();
        (0..strata).filter(|_| strata > 1).map(|at| self.tally.in_stratum(measure, at)).collect()
    }

    fn cells(&self, measure: &Measure, denominator: &Denominator) -> Vec<Cell> {
        let among = Measure::In(denominator.clone());
        let cell = |(at, stratum): (usize, &Stratum)| {
            let sites = |measure: &Measure| self.tally.in_stratum(measure, at);
            let count = match measure {
                Measure::Unnamed(it) => sites(&among) - sites(&it.treated(Rule::Named)),
                _ => sites(measure),
            };
            Cell::new(stratum, count, sites(&among))
        };
        self.design.strata.iter().enumerate().map(cell).collect()
    }
}
