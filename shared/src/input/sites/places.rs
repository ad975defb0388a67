//! Finding a site by its name.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::Sites;

/// The place of each name in a list. It holds no copy of the names.
pub struct Places<'a> {
    sites: &'a Sites,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl<'a> Places<'a> {
    pub fn of(sites: &'a Sites) -> Self {
        Self::noting_repeats(sites, |_, _| {})
    }

    /// A name has the place of its first row. `repeated` gets that and each later one.
    pub(super) fn noting_repeats(sites: &'a Sites, mut repeated: impl FnMut(u32, u32)) -> Self {
        let (mut table, hasher) = (HashTable::with_capacity(sites.len()), RandomState::new());
        let hash_at = |&at: &u32| hasher.hash_one(sites.domain(at));
        for (place, domain) in (0..).zip(sites.domains()) {
            match table.entry(hasher.hash_one(domain), |&at| sites.domain(at) == domain, hash_at) {
                Entry::Vacant(entry) => _ = entry.insert(place),
                Entry::Occupied(first) => repeated(*first.get(), place),
            }
        }
        Self { sites, table, hasher }
    }

    pub fn get(&self, domain: &str) -> Option<u32> {
        let hash = self.hasher.hash_one(domain);
        self.table.find(hash, |&at| self.sites.domain(at) == domain).copied()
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
