//! The seeded, stratified draw.

use std::collections::BinaryHeap;

use wmrw_shared::base::hash::sha256;
use wmrw_shared::input::frame::Stratum;
use wmrw_shared::input::site::Site;

use super::strata::Strata;

pub(super) struct Draw {
    /// In `sampleOrder`.
    pub sites: Vec<Site>,
    /// The strata that hold a domain.
    pub strata: Vec<Stratum>,
}

/// Draws from each stratum without replacement, and interleaves the strata in proportion to their
/// samples, so that every prefix is a stratified random sample too.
///
/// A domain's place in the draw follows from the seed and its name alone. So any machine agrees,
/// the order of the list's rows does not matter, and a larger sample contains the smaller one.
pub(super) fn draw(population: &[Site], strata: &Strata, seed: &str) -> Draw {
    let mut drawn = Vec::new();
    let mut filled = Vec::new();
    for request in &strata.0 {
        // Only the lowest lots are kept, so memory follows the sample and not the stratum.
        let mut lowest = BinaryHeap::new();
        let mut members = 0;
        for (at, site) in population.iter().enumerate() {
            if site.rank.is_some_and(|rank| request.ranks.contains(&rank)) {
                members += 1;
                lowest.push((lot(seed, &site.domain), at));
                if request.size.is_some_and(|size| lowest.len() > size) {
                    lowest.pop();
                }
            }
        }
        if members == 0 {
            continue;
        }
        let size = lowest.len() as u64;
        filled.push(Stratum {
            id: request.id.clone(),
            first_rank: *request.ranks.start(),
            last_rank: *request.ranks.end(),
            value: None,
            population: members,
            sampled: size,
        });
        for ((_, at), place) in lowest.into_sorted_vec().into_iter().zip(0u64..) {
            drawn.push((place, size, &request.id, &population[at]));
        }
    }
    // By place / size, without rounding. The sort is stable, so a tie goes to the better ranks.
    drawn.sort_by(|(a_place, a_size, ..), (b_place, b_size, ..)| {
        (a_place * b_size).cmp(&(b_place * a_size))
    });
    let sites = drawn
        .into_iter()
        .zip(1..)
        .map(|((_, _, id, site), sample_order)| Site {
            stratum: Some(id.clone()),
            sample_order,
            ..site.clone()
        })
        .collect();
    Draw { sites, strata: filled }
}

fn lot(seed: &str, domain: &str) -> [u8; 32] {
    sha256(format!("{seed}\n{domain}").as_bytes())
}

#[cfg(test)]
mod tests {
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

    fn sample(population: &[Site], strata: &str, seed: &str) -> Vec<Site> {
        draw(population, &strata.parse().unwrap(), seed).sites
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
