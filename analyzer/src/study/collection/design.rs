//! The strata of a sample, what became of each, and their weights.

use std::collections::HashMap;

use serde::Serialize;
use wmrw_shared::base::text::{counted, printable};
use wmrw_shared::input::frame::SamplingFrame;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::visit::Status;

use crate::page::wording::about;

/// The strata of a sample. A plain list is one stratum without a name.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Design {
    /// Whether a sampling frame gives the strata's populations.
    pub weighted: bool,
    pub strata: Vec<Stratum>,
}

/// A stratum, and what became of its sample.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stratum {
    pub id: Option<String>,
    pub first_rank: Option<u64>,
    pub last_rank: Option<u64>,
    /// The column that the sample was stratified by, and the value that its sites have there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<(String, String)>,
    /// The ranking's domains in the stratum.
    pub population: Option<u64>,
    pub sampled: u64,
    pub excluded: u64,
    pub invalid_domain: u64,
    pub processed: u64,
    /// Sites of which an imported wave has nothing.
    pub not_captured: u64,
    /// How many domains each site that was [looked for](Self::looked_for) stands for.
    pub weight: Option<f64>,
}

impl Design {
    /// The same strata without their sites, to be counted again.
    pub(crate) fn emptied(&self) -> Self {
        let emptied = |it: &Stratum| Stratum {
            id: it.id.clone(),
            first_rank: it.first_rank,
            last_rank: it.last_rank,
            value: it.value.clone(),
            population: it.population,
            ..Stratum::default()
        };
        Self { weighted: self.weighted, strata: self.strata.iter().map(emptied).collect() }
    }

    /// The same, with every site counting once.
    pub(crate) fn emptied_unweighted(&self) -> Self {
        let mut design = Self { weighted: false, ..self.emptied() };
        design.strata.iter_mut().for_each(|stratum| stratum.population = None);
        design
    }

    pub(crate) fn excluded(&self) -> u64 {
        self.strata.iter().map(|stratum| stratum.excluded).sum()
    }

    /// The sampled sites that were not looked for, though they could have been.
    pub(crate) fn unvisited(&self) -> u64 {
        let missing = |it: &Stratum| it.sampled - it.excluded - it.invalid_domain - it.looked_for();
        self.strata.iter().map(missing).sum()
    }

    /// The strata for which a weighted estimate cannot speak.
    pub(crate) fn unseen(&self) -> impl Iterator<Item = &Stratum> {
        self.strata.iter().filter(|stratum| self.weighted && stratum.processed == 0)
    }
}

impl Stratum {
    /// Counts a row of the sample; one without a status was not reached.
    pub(crate) fn add(&mut self, status: Option<Status>) {
        self.sampled += 1;
        match status {
            Some(Status::Collected) => self.processed += 1,
            Some(Status::Excluded) => self.excluded += 1,
            Some(Status::InvalidDomain) => self.invalid_domain += 1,
            Some(Status::NotCaptured) => self.not_captured += 1,
            Some(Status::CollectorError) | None => {}
        }
        let looked_for = self.looked_for() as f64;
        let weight = self.eligible_population().map_or(1.0, |population| population / looked_for);
        self.weight = (looked_for > 0.0).then_some(weight);
    }

    /// The sites that stand for the population. One without a capture is among them, as a dead one
    /// is: the captured sites are no random part of the sample, and cannot speak for it.
    pub(crate) fn looked_for(&self) -> u64 {
        self.processed + self.not_captured
    }

    /// Whether a site is one of [those](Self::looked_for).
    pub(crate) fn was_looked_for(status: Option<Status>) -> bool {
        matches!(status, Some(Status::Collected | Status::NotCaptured))
    }

    /// The weight of one of its sites, if that stands for any domain.
    pub(crate) fn weight_of(&self, status: Option<Status>) -> Option<f64> {
        self.weight.filter(|_| Self::was_looked_for(status))
    }

    /// The domains that could have been visited: the population, less its share of excluded sites and unusable names.
    pub(crate) fn eligible_population(&self) -> Option<f64> {
        let eligible = self.sampled - self.excluded - self.invalid_domain;
        self.population.map(|population| population as f64 * eligible as f64 / self.sampled as f64)
    }
}

/// Also gives each site's place among the strata.
pub(super) fn design(
    frame: Option<&SamplingFrame>,
    sample: &[Site],
    statuses: &[Option<Status>],
) -> (Design, Vec<u32>) {
    let column = frame.and_then(|frame| frame.stratified_by.clone());
    let framed = frame.iter().flat_map(|frame| &frame.strata).map(|stratum| Stratum {
        id: Some(stratum.id.clone()),
        first_rank: Some(stratum.first_rank),
        last_rank: Some(stratum.last_rank),
        value: column.clone().zip(stratum.value.clone()),
        population: Some(stratum.population),
        ..Stratum::default()
    });
    let mut strata: Vec<Stratum> = framed.collect();
    let ids = frame.iter().flat_map(|frame| &frame.strata).map(|stratum| Some(&stratum.id));
    let mut known: HashMap<_, _> = ids.zip(0..).collect();
    let places = sample.iter().zip(statuses).map(|(site, status)| {
        let at = *known.entry(site.stratum.as_ref()).or_insert_with(|| {
            strata.push(Stratum { id: site.stratum.clone(), ..Stratum::default() });
            strata.len() - 1
        });
        strata[at].add(*status);
        at as u32
    });
    let places = places.collect();
    (Design { weighted: frame.is_some(), strata }, places)
}

pub(super) fn coverage_caveats(design: &Design) -> Vec<String> {
    let (mut caveats, unvisited) = (Vec::new(), design.unvisited());
    if unvisited > 0 {
        let treatment = if design.weighted {
            "the weights assume that they resemble the rest of their stratum"
        } else {
            "no rate counts them"
        };
        caveats.push(format!(
            "The collection is incomplete: we have no visit for {} of the sample, and {treatment}.",
            counted(unvisited, "site")
        ));
    }
    let not_captured: u64 = design.strata.iter().map(|stratum| stratum.not_captured).sum();
    if not_captured > 0 {
        caveats.push(format!(
            "There is no capture of {} of the sample. A rate is a share of the captured sites, and \
             those that block an archive's crawler are the likeliest to be missing.",
            counted(not_captured, "site")
        ));
    }
    let unseen =
        Vec::from_iter(design.unseen().map(|it| printable(it.id.as_deref().unwrap_or_default())));
    caveats.extend(about(
        "No site was seen in stratum",
        &unseen,
        ", so the estimates do not speak for its domains.",
    ));
    caveats
}
