//! What became of a wave's sample, without the sites that opted out of any wave.

use std::collections::HashMap;

use super::{Seen, Wave};
use crate::study::collection::Design;
use crate::study::figures::Coverage;
use crate::study::groups::{Part, Slot};

/// Sites in the order of [`Coverage::ALL`].
type ByCoverage = [u64; Coverage::ALL.len()];

/// Whole once every site has been [added](Self::add).
pub(crate) struct Reach {
    pub design: Design,
    strata: Vec<ByCoverage>,
    groups: HashMap<Slot, ByCoverage>,
}

impl Reach {
    pub(crate) fn new(wave: &Wave) -> Self {
        let strata = vec![ByCoverage::default(); wave.design.strata.len()];
        Self { design: wave.design.emptied(), strata, groups: HashMap::new() }
    }

    pub(crate) fn add(&mut self, seen: &Seen, groups: &[Slot]) {
        self.design.strata[seen.stratum].add(seen.status);
        self.strata[seen.stratum][seen.coverage as usize] += u64::from(!seen.is_excluded());
        groups
            .iter()
            .for_each(|&it| self.groups.entry(it).or_default()[seen.coverage as usize] += 1);
    }

    pub(crate) fn coverage_of(&self, part: Part) -> ByCoverage {
        if part.slot != Slot::WHOLE {
            return self.groups.get(&part.slot).copied().unwrap_or_default();
        }
        let strata = self.strata.iter().zip(&self.design.strata).filter(|it| part.may_be_in(it.1));
        std::array::from_fn(|kind| strata.clone().map(|(sites, _)| sites[kind]).sum())
    }

    pub(crate) fn coverage(&self) -> ByCoverage {
        self.coverage_of(Part::WHOLE)
    }

    /// The sites whose robots.txt is known.
    pub(crate) fn known(&self) -> u64 {
        known(self.coverage())
    }

    /// Their share of a part; `None` if the wave lists no site of it.
    pub(crate) fn known_share(&self, part: Part) -> Option<f64> {
        let sites = self.coverage_of(part);
        Some(sites.iter().sum::<u64>())
            .filter(|&all| all > 0)
            .map(|all| known(sites) as f64 / all as f64)
    }
}

fn known(sites: ByCoverage) -> u64 {
    let all = Coverage::ALL.into_iter().zip(sites);
    all.filter(|(kind, _)| kind.is_known()).map(|(_, sites)| sites).sum()
}
