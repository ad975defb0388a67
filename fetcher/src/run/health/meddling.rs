//! Meddling that spares some names, and so leaves witnesses: it shows only in how many it hits.

use std::collections::HashSet;

/// Fewer sites than this may all have chosen the address 0.0.0.0 themselves.
const FEWEST_FILTERED: usize = 3;
/// And so may one site in this many.
const USUAL_RARITY: usize = 200;
/// Fewer sites than this may all have certificates of their own making.
const FEWEST_INTERCEPTED: usize = 10;

#[derive(Default)]
pub(crate) struct Meddling {
    /// Sites by their place in the sample, since each may be looked at more than once.
    without_address: HashSet<u32>,
    of_unknown_issuer: HashSet<u32>,
    verified: usize,
}

impl Meddling {
    pub(crate) fn saw_null_address(&mut self, place: u32) {
        self.without_address.insert(place);
    }

    /// Whether the resolver gives 0.0.0.0 for too many of the `selected` sites.
    pub(crate) fn resolver_filters(&self, selected: usize) -> bool {
        self.without_address.len() >= FEWEST_FILTERED.max(selected / USUAL_RARITY)
    }

    pub(crate) fn saw_unknown_issuer(&mut self, place: u32) {
        self.of_unknown_issuer.insert(place);
    }

    pub(crate) fn saw_valid_certificate(&mut self) {
        self.verified += 1;
    }

    /// Whether nine sites in ten show an unknown issuer, as behind a proxy that opens TLS.
    /// So many sites of `earlier` sessions count as verified.
    pub(crate) fn proxy_intercepts(&self, earlier: usize) -> bool {
        self.of_unknown_issuer.len() >= FEWEST_INTERCEPTED.max(9 * (self.verified + earlier))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_null_addresses_or_unknown_issuers_are_the_sites_own() {
        let mut meddling = Meddling::default();
        [1, 2, 2].into_iter().for_each(|place| meddling.saw_null_address(place));
        assert!(!meddling.resolver_filters(10));
        meddling.saw_null_address(3);
        assert!(meddling.resolver_filters(600) && !meddling.resolver_filters(1000));

        (0..10).for_each(|place| meddling.saw_unknown_issuer(place));
        meddling.saw_valid_certificate();
        assert!(meddling.proxy_intercepts(0));
        assert!(!meddling.proxy_intercepts(9));
        meddling.saw_valid_certificate();
        assert!(!meddling.proxy_intercepts(0));
    }
}
