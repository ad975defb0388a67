//! Writing `sample.csv`, and naming a sample by its hash.

use std::iter;

use super::heading::SAMPLE_TITLES;
use crate::base::hash::sha256_hex;
use crate::input::site::Site;

/// The bytes of `sample.csv`, which [`read`](super::read) reads back exactly. After our four columns
/// come `category`, if a site has one, and the list's others.
pub fn sample_csv(sites: &[Site]) -> Vec<u8> {
    csv(sites, sites.first().map_or(&[], |site| site.columns.titles()))
}

/// What frames and manifests know a sample by: the SHA-256 of its `sample.csv` without the list's
/// other columns, so that those can be added and corrected at any time.
pub fn sample_sha256(sites: &[Site]) -> String {
    sha256_hex(&csv(sites, &[]))
}

pub(super) fn csv(sites: &[Site], others: &[String]) -> Vec<u8> {
    const IN_MEMORY: &str = "rows of one length, written to memory";
    let has_category = sites.iter().any(|site| site.category.is_some());
    // Declaring the comment mark has cells that hold it quoted.
    let mut csv = csv::WriterBuilder::new().comment(Some(b'#')).from_writer(Vec::new());
    let titles = SAMPLE_TITLES.into_iter().chain(has_category.then_some("category"));
    csv.write_record(titles.chain(others.iter().map(String::as_str))).expect(IN_MEMORY);
    for site in sites {
        let rank = site.rank.map(|rank| rank.to_string()).unwrap_or_default();
        let order = site.sample_order.to_string();
        let ours = [&site.domain, &rank, site.stratum.as_deref().unwrap_or_default(), &order];
        let category = has_category.then(|| site.category.as_deref().unwrap_or_default());
        let cells = site.columns.cells().chain(iter::repeat("")).take(others.len());
        csv.write_record(ours.into_iter().chain(category).chain(cells)).expect(IN_MEMORY);
    }
    csv.into_inner().expect(IN_MEMORY)
}
