//! The seeded, stratified draw.

use std::collections::BTreeMap;

use anyhow::ensure;
use wmrw_shared::base::hash::sha256;
use wmrw_shared::base::text::thousands;
use wmrw_shared::input::frame::Stratum;
use wmrw_shared::input::list::quoted;
use wmrw_shared::input::sites::Sites;

use super::column::Column;
use super::strata::Strata;

/// Of a draw by a column. With these two, its frame stays one that can be read.
const MAX_STRATA: usize = 1000;
const MAX_VALUE_BYTES: usize = 200;

pub(super) struct Draw {
    /// In `sampleOrder`.
    drawn: Vec<Drawn>,
    /// The strata that hold a domain.
    pub strata: Vec<Stratum>,
}

struct Drawn {
    /// In the population.
    place: u32,
    stratum: u32,
    /// How many of its stratum were drawn before it.
    turn: u32,
}

impl Draw {
    /// Makes the population that was drawn from the sample.
    pub(super) fn apply(self, population: &mut Sites) -> Vec<Stratum> {
        let Self { drawn, strata } = self;
        population.keep_drawn(drawn.iter().map(|it| (it.place, &*strata[it.stratum as usize].id)));
        strata
    }
}

/// Draws from each stratum without replacement, and interleaves the strata in proportion to their
/// samples, so that every prefix is a stratified random sample too.
///
/// A domain's place in the draw follows from the seed and its name alone. So any machine agrees,
/// the order of the list's rows does not matter, and a larger sample contains the smaller one.
pub(super) fn draw(
    population: &Sites,
    strata: &Strata,
    column: Option<&Column>,
    seed: &str,
) -> anyhow::Result<Draw> {
    // By range and value. Only a lot's first bytes are kept, which seldom leave a tie.
    let mut urns = BTreeMap::<_, Vec<_>>::new();
    for (place, site) in (0..).zip(population.iter()) {
        let Some(range) = site.rank.and_then(|rank| strata.place_of(rank)) else { continue };
        let value = column.map(|column| column.value(population, place));
        let [a, b, c, d, ..] = lot(seed, site.domain);
        urns.entry((range, value)).or_default().push((u32::from_be_bytes([a, b, c, d]), place));
        if let Some((Column(title), value)) = column.zip(value) {
            ensure!(
                urns.len() <= MAX_STRATA,
                "the column {} gives over {} strata, the limit; choose one with fewer values, or fewer ranges in --strata",
                quoted(title),
                thousands(MAX_STRATA as u64)
            );
            ensure!(
                value.len() <= MAX_VALUE_BYTES,
                "the {} of {} is over {MAX_VALUE_BYTES} bytes, the limit for a stratum's value; shorten it",
                quoted(title),
                quoted(site.domain)
            );
        }
    }
    let (mut drawn, mut filled) = (Vec::new(), Vec::new());
    let whole_lot = |place| lot(seed, population.domain(place));
    for ((range, value), mut urn) in urns {
        urn.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| whole_lot(a.1).cmp(&whole_lot(b.1)))
        });
        let (request, members, stratum) = (&strata.0[range], urn.len(), filled.len() as u32);
        urn.truncate(request.size.unwrap_or(members));
        drawn.extend(urn.iter().zip(0..).map(|(&(_, place), turn)| Drawn { place, stratum, turn }));
        filled.push(Stratum {
            // No range has a colon in its name, so no two strata get the same.
            id: value.map_or_else(|| request.id.clone(), |value| format!("{}:{value}", request.id)),
            first_rank: *request.ranks.start(),
            last_rank: *request.ranks.end(),
            value: value.map(str::to_owned),
            population: members as u64,
            sampled: urn.len() as u64,
        });
    }
    // By turn / size, without rounding. A tie goes to the better ranks.
    let key = |it: &Drawn, other: &Drawn| {
        (u64::from(it.turn) * filled[other.stratum as usize].sampled, it.stratum)
    };
    drawn.sort_unstable_by(|a, b| key(a, b).cmp(&key(b, a)));
    Ok(Draw { drawn, strata: filled })
}

fn lot(seed: &str, domain: &str) -> [u8; 32] {
    sha256(format!("{seed}\n{domain}").as_bytes())
}

#[cfg(test)]
mod tests {
    use wmrw_shared::input::site::{Listed, Site};

    use super::*;

    fn ranking(size: u64) -> Vec<Site> {
        let site = |rank| Site {
            domain: format!("site-{rank}.test"),
            rank: Some(rank),
            stratum: None,
            sample_order: rank,
            category: None,
            columns: <_>::default(),
        };
        (1..=size).map(site).collect()
    }

    fn drawn(
        population: &[Site],
        strata: &Strata,
        column: Option<&Column>,
        seed: &str,
    ) -> (Vec<Site>, Vec<Stratum>) {
        let mut sites = Sites::default();
        for Site { domain, rank, category, .. } in population {
            let (rank, category) = (*rank, category.as_deref());
            sites.push(Listed { domain, rank, category, ..<_>::default() });
        }
        let strata = draw(&sites, strata, column, seed).unwrap().apply(&mut sites);
        (sites.iter().map(Site::from).collect(), strata)
    }

    fn sample(population: &[Site], strata: &str, seed: &str) -> Vec<Site> {
        drawn(population, &strata.parse().unwrap(), None, seed).0
    }

    #[test]
    fn lots_that_begin_alike_are_ordered_by_their_rest() {
        let sites = sample(&ranking(300_000), "A:1-300000:all", "x");
        let lots = Vec::from_iter(sites.iter().map(|site| lot("x", &site.domain)));
        assert!(lots.is_sorted() && lots.array_windows().any(|[a, b]| a[..4] == b[..4]));
    }

    #[test]
    fn the_order_of_the_rows_does_not_matter() {
        let mut population = ranking(100);
        let forwards = sample(&population, "A:1-10:all,B:11-100:20", "x");
        population.reverse();
        assert_eq!(sample(&population, "A:1-10:all,B:11-100:20", "x"), forwards);
        assert_ne!(sample(&population, "A:1-10:all,B:11-100:20", "y"), forwards);
    }

    #[test]
    fn every_prefix_has_each_stratum_in_proportion() {
        let sites = sample(&ranking(1000), "A:1-10:all,B:11-100:30,C:101-1000:160", "x");
        for length in 3..=sites.len() {
            for (id, size) in [("A", 10.0), ("B", 30.0), ("C", 160.0)] {
                let count = sites[..length]
                    .iter()
                    .filter(|site| site.stratum.as_deref() == Some(id))
                    .count() as f64;
                assert!(
                    count >= 1.0 && (count - length as f64 * size / 200.0).abs() < 2.0,
                    "{id} has {count} of {length}"
                );
            }
        }
    }

    #[test]
    fn a_column_divides_each_range_and_every_prefix_keeps_the_proportions() {
        let mut population = ranking(300);
        for (site, value) in population.iter_mut().zip([Some("x"), Some("x"), None].iter().cycle())
        {
            site.category = value.map(str::to_owned);
        }
        let (strata, column) =
            ("A:1-30:all,B:31-300:40".parse().unwrap(), Column("category".into()));
        let (sites, strata) = drawn(&population, &strata, Some(&column), "x");
        let sizes: Vec<_> = strata.iter().map(|it| (&*it.id, it.population, it.sampled)).collect();
        assert_eq!(sizes, [("A:", 10, 10), ("A:x", 20, 20), ("B:", 90, 40), ("B:x", 180, 40)]);
        for length in 4..=sites.len() {
            for stratum in &strata {
                let is_in = |site: &&Site| site.stratum.as_ref() == Some(&stratum.id);
                let count = sites[..length].iter().filter(is_in).count() as f64;
                let share = length as f64 * stratum.sampled as f64 / 110.0;
                assert!(count >= 1.0 && (count - share).abs() < 2.0, "{stratum:?} at {length}");
            }
        }
    }

    #[test]
    fn every_site_is_as_likely_to_come_first() {
        let population = ranking(10);
        let mut firsts = [0.0; 10];
        for seed in 0..2000 {
            firsts[sample(&population, "A:1-10:3", &seed.to_string())[0].rank.unwrap() as usize
                - 1] += 1.0;
        }
        let chi_squared: f64 =
            firsts.iter().map(|count| (count - 200.0) * (count - 200.0) / 200.0).sum();
        // The 99.9th percentile with 9 degrees of freedom.
        assert!(chi_squared < 27.88, "{firsts:?}");
    }
}
