//! Writing `sample.csv`, and naming a sample by its hash.

use std::io::{self, Write};
use std::iter;

use super::heading::SAMPLE_TITLES;
use crate::base::hash::Hashing;
use crate::input::site::{Listed, Site};
use crate::input::sites::Sites;

impl Sites {
    /// Writes `sample.csv`, which [`read`](Self::read) reads back exactly. After our four columns
    /// come `category`, if a site has one, and the list's others.
    pub fn write_csv(&self, sink: impl Write) -> io::Result<()> {
        write(sink, self.iter(), self.titles(), |place| self.cells(place))
    }

    /// As [`sample_sha256`].
    pub fn sha256(&self) -> String {
        sha256(self.iter())
    }
}

/// What frames and manifests know a sample by: the SHA-256 of its `sample.csv` without the list's
/// other columns, so that those can be added and corrected at any time.
pub fn sample_sha256(sites: &[Site]) -> String {
    sha256(sites.iter().map(Site::listed))
}

fn sha256<'a>(sites: impl Iterator<Item = Listed<'a>> + Clone) -> String {
    let mut sink = Hashing::new(io::sink());
    write(&mut sink, sites, &[], |_| iter::empty()).expect("rows of one length, written nowhere");
    sink.sha256_hex()
}

fn write<'a, Cells: Iterator<Item = &'a str>>(
    sink: impl Write,
    sites: impl Iterator<Item = Listed<'a>> + Clone,
    others: &[String],
    cells_at: impl Fn(u32) -> Cells,
) -> io::Result<()> {
    let has_category = sites.clone().any(|site| site.category.is_some());
    // Declaring the comment mark has cells that hold it quoted.
    let mut csv = csv::WriterBuilder::new().comment(Some(b'#')).from_writer(sink);
    let titles = SAMPLE_TITLES.into_iter().chain(has_category.then_some("category"));
    csv.write_record(titles.chain(others.iter().map(String::as_str)))?;
    for (place, site) in (0..).zip(sites) {
        let rank = site.rank.map(|rank| rank.to_string()).unwrap_or_default();
        let order = site.sample_order.to_string();
        let ours = [site.domain, &rank, site.stratum.unwrap_or_default(), &order];
        let category = has_category.then(|| site.category.unwrap_or_default());
        for cell in ours.into_iter().chain(category) {
            csv.write_field(cell)?;
        }
        csv.write_record(cells_at(place))?;
    }
    csv.flush()
}
