//! Finding a site by its name.

use std::hash::{BuildHasher, RandomState};

use super::Sites;

const VACANT: u32 = u32::MAX;

/// The place of each name in a list. It holds no copy of the names.
pub struct Places<'a> {
    sites: &'a Sites,
    /// A hash table with linear probing, less than half full.
    slots: Vec<u32>,
    hasher: RandomState,
}

impl<'a> Places<'a> {
    pub fn of(sites: &'a Sites) -> Self {
        Self::noting_repeats(sites, |_, _| {})
    }

    /// A name has the place of its first row. `repeated` gets that and each later one.
    pub(super) fn noting_repeats(sites: &'a Sites, mut repeated: impl FnMut(u32, u32)) -> Self {
        let slots = vec![VACANT; 2 * sites.len() + 1];
        let mut places = Self { sites, slots, hasher: RandomState::new() };
        for (place, domain) in (0..).zip(sites.domains()) {
            let slot = places.slot_of(domain);
            match places.slots[slot] {
                VACANT => places.slots[slot] = place,
                first => repeated(first, place),
            }
        }
        places
    }

    pub fn get(&self, domain: &str) -> Option<u32> {
        Some(self.slots[self.slot_of(domain)]).filter(|&place| place != VACANT)
    }

    /// The one that has the name, or else the one that would get it.
    fn slot_of(&self, domain: &str) -> usize {
        let mut slot = self.hasher.hash_one(domain) as usize % self.slots.len();
        while self.slots[slot] != VACANT && self.sites.domain(self.slots[slot]) != domain {
            slot = (slot + 1) % self.slots.len();
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::site::Listed;

    #[test]
    fn each_name_is_found_at_its_first_row_and_no_other_name_is() {
        for count in 0..200 {
            let (names, mut sites) = ((0..count).map(|n| format!("{n}.test")), Sites::default());
            for domain in names.clone().chain(names.clone()) {
                sites.push(Listed { domain: &domain, ..<_>::default() });
            }
            let places = Places::of(&sites);
            assert!(names.map(|it| places.get(&it)).eq((0..count).map(Some)));
            assert_eq!(places.get("other.test"), None);
        }
    }
}
