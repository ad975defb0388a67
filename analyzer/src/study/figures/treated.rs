//! What a site's robots.txt does to each group of crawlers.
//!
//! That can be thousands of measures for one site, so it stays a few bits until all are counted.

use indexmap::IndexMap;
use wmrw_shared::codebook::Token;

use super::{Crawlers, Measure};
use crate::read::robots::Variant;
use crate::study::facts::{Facts, Rule, Treatment};

/// Crawlers that are counted together.
pub(crate) struct Group<'a> {
    pub crawlers: Crawlers,
    pub tokens: Vec<&'a Token>,
    /// Of those tokens, in the codebook.
    places: Vec<usize>,
}

/// A rule or more that one site has for one group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Treated {
    /// Its place among the groups.
    pub group: usize,
    pub treatment: Treatment,
    /// Our crawler was given the file, and not the browser identity alone.
    pub is_obtained: bool,
}

impl<'a> Group<'a> {
    /// Any AI token, and each purpose, operator, added group and token, in the codebook's order.
    pub(super) fn all(tokens: &'a [Token]) -> Vec<Self> {
        let mut groups = IndexMap::from([(Crawlers::AnyAi, Vec::new())]);
        for (place, token) in tokens.iter().enumerate() {
            // Blocking Googlebot is not blocking Google's AI.
            let runs_ai =
                || tokens.iter().any(|it| it.operator == token.operator && it.counts_as_ai());
            let within = [
                token.counts_as_ai().then_some(Crawlers::AnyAi),
                Some(token.group.clone().map_or(Crawlers::Purpose(token.purpose), Crawlers::Added)),
                (token.group.is_none() && (token.counts_as_ai() || !runs_ai()))
                    .then(|| Crawlers::Operator(token.operator.clone())),
                Some(Crawlers::of(token)),
            ];
            within.into_iter().flatten().for_each(|it| groups.entry(it).or_default().push(place));
        }
        let group = |(crawlers, places): (_, Vec<usize>)| Self {
            crawlers,
            tokens: places.iter().map(|&at| &tokens[at]).collect(),
            places,
        };
        groups.into_iter().map(group).collect()
    }
}

impl Treated {
    /// `groups` are those of `tokens`.
    pub(super) fn all(facts: &Facts, tokens: &[Token], groups: &[Group]) -> Vec<Self> {
        let Some(robots) = facts.robots.as_ref().or(facts.browser_robots.as_ref()) else {
            return Vec::new();
        };
        let each = Vec::from_iter(tokens.iter().map(|token| robots.treatment(&token.token)));
        let all = groups.iter().enumerate().map(|(group, Group { places, .. })| Self {
            group,
            treatment: Treatment::of_several(places.iter().map(|&at| each[at])),
            is_obtained: facts.robots.is_some(),
        });
        all.filter(|it| it.treatment != Treatment::default()).collect()
    }

    /// Whether `measure`, which is about this group's crawlers, holds.
    pub(super) fn has(&self, measure: &Measure) -> bool {
        let holds = |variant, rule| self.treatment.holds(variant, rule);
        match *measure {
            Measure::TreatsEither(_, rule) => holds(Variant::Primary, rule),
            Measure::Treats(_, variant, rule) => self.is_obtained && holds(variant, rule),
            Measure::Moved(_, variant, rule, to) => {
                self.is_obtained
                    && holds(variant, rule) == to
                    && holds(Variant::Primary, rule) != to
            }
            _ => false,
        }
    }

    /// All that hold.
    pub(super) fn measures(self, groups: &[Group]) -> impl Iterator<Item = Measure> {
        let crawlers = &groups[self.group].crawlers;
        let either =
            [Rule::Explicit, Rule::Effective].map(|by| Measure::TreatsEither(crawlers.clone(), by));
        let degrees = Rule::OF_PRIMARY_READING.map(|rule| crawlers.treated(rule));
        let readings = Variant::ALL.into_iter();
        let readings = readings.flat_map(|it| Rule::OF_EVERY_READING.map(|rule| (it, rule)));
        let of_readings = readings.flat_map(move |(variant, rule)| {
            let to = self.treatment.holds(variant, rule);
            [
                Measure::Treats(crawlers.clone(), variant, rule),
                Measure::Moved(crawlers.clone(), variant, rule, to),
            ]
        });
        either.into_iter().chain(degrees).chain(of_readings).filter(move |it| self.has(it))
    }
}
