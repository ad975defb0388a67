//! The change between two waves, among the sites whose answer is known in both.
//!
//! It is the weighted mean of `after - before`, which is the share that began less the share that
//! stopped. Its variance is the linearised one. Its interval joins those of the two shares by the
//! method of variance estimates recovery (MOVER). So it keeps a width when no sampled site changed,
//! and stays within -1 and 1, where the change ± 1.96 standard errors does neither.

use serde::Serialize;

use super::estimate::{Cell, Ratio, rounded, totals};
use super::{Answers, Counts, Difference, Question, Questions, Share};
use crate::study::collection::Design;
use crate::study::groups::{Part, Place};

/// A difference of two shares, from -1 to 1.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Change {
    /// The sites whose answer is known in both waves. When it is 0, the shares are `None`.
    pub of: u64,
    /// Those that went from no to yes, unweighted.
    pub began: u64,
    pub stopped: u64,
    /// Their rate in the earlier wave.
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub change: Option<f64>,
    pub standard_error: Option<f64>,
    /// The 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// What the sites that answered in two waves said first, and how they moved.
#[derive(Default)]
pub(crate) struct PairedCounts {
    before: Counts,
    began: Counts,
    stopped: Counts,
}

impl PairedCounts {
    pub(crate) fn add(&mut self, questions: &Questions, place: Place, answers: [&Answers; 2]) {
        let [before, after] = answers;
        let both = before.among.and(&after.among);
        self.before.add(questions, place, &both, &before.yes);
        self.began.add(questions, place, &both, &after.yes.without(&before.yes));
        self.stopped.add(questions, place, &both, &before.yes.without(&after.yes));
    }

    pub(crate) fn of<'a>(&'a self, design: &'a Design, part: Part<'a>) -> PairedShare<'a> {
        PairedShare([&self.before, &self.began, &self.stopped].map(|it| it.of(design, part)))
    }
}

/// The paired counts of one [`Part`].
pub(crate) struct PairedShare<'a>([Share<'a>; 3]);

impl PairedShare<'_> {
    /// `question` is one that is followed.
    pub(crate) fn change(&self, question: &Question) -> Change {
        let [before, began, stopped] = self.0.each_ref().map(|share| share.cells(question));
        Change::new(&before, &began, &stopped).unwrap_or_default()
    }
}

impl Change {
    fn new(before: &[Cell], began: &[Cell], stopped: &[Cell]) -> Option<Self> {
        let (up, down) = (Ratio::new(began)?, Ratio::new(stopped)?);
        let moved = began.iter().zip(stopped).map(|(a, b)| Cell { count: a.count + b.count, ..*a });
        // No site does both, so the variance of the sum is that of a share too.
        let either = Ratio::new(&moved.collect::<Vec<_>>())?;
        let covariance = (either.variance - up.variance - down.variance) / 2.0;
        let moved = Difference::between(&up, &down, covariance);

        let ((began, of), (stopped, _)) = (totals(began), totals(stopped));
        let before = Ratio::new(before)?.rate;
        let [before, after] = [before, before + up.rate - down.rate].map(|it| Some(rounded(it)));
        let [change, standard_error, low, high] =
            [moved.difference, moved.standard_error, moved.low, moved.high].map(Some);
        Some(Self { of, began, stopped, before, after, change, standard_error, low, high })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each stratum is (began, stopped, known in both, looked for, population).
    fn change(strata: &[(u64, u64, u64, u64, Option<f64>)]) -> Change {
        let cells = |count: fn(u64, u64) -> u64| -> Vec<Cell> {
            let cell = |&(began, stopped, of, visited, population): &(u64, u64, u64, u64, _)| {
                Cell { count: count(began, stopped), of, visited, population }
            };
            strata.iter().map(cell).collect()
        };
        let stopped = cells(|_, stopped| stopped);
        Change::new(&stopped, &cells(|began, _| began), &stopped).unwrap()
    }

    #[test]
    fn the_standard_error_is_that_of_a_stratified_mean() {
        let found = change(&[(30, 10, 100, 100, Some(200.0)), (5, 0, 100, 100, Some(800.0))]);
        assert_eq!(found.change, Some(0.08));
        // The textbook's sum of W² (1 - f) s² / n.
        let spreads = [(0.4 - 0.2 * 0.2) / 99.0, (0.05 - 0.05 * 0.05) / 99.0];
        let expected = f64::sqrt(0.04 * 0.5 * spreads[0] + 0.64 * 0.875 * spreads[1]);
        assert!((found.standard_error.unwrap() - expected).abs() < 1e-9, "{found:?}");
    }

    #[test]
    fn only_a_census_has_an_interval_without_width() {
        let census = change(&[(3, 1, 8, 10, Some(10.0))]);
        assert_eq!([census.low, census.high], [Some(0.25); 2]);
        let still = change(&[(3, 1, 8, 10, Some(10.0)), (0, 0, 50, 50, Some(5000.0))]);
        assert!(still.low.unwrap() < -0.05 && still.high.unwrap() > 0.05, "{still:?}");
    }

    #[test]
    fn an_interval_holds_its_estimate_and_stays_within_one() {
        for (of, population) in (1..8).flat_map(|of| [(of, None), (of, Some(50.0))]) {
            for (began, stopped) in (0..=of).flat_map(|a| (0..=of - a).map(move |b| (a, b))) {
                let it = change(&[(began, stopped, of, 8, population)]);
                let ordered = [Some(-1.0), it.low, it.change, it.high, Some(1.0)];
                assert!(ordered.is_sorted() && it.low < it.high, "{it:?}");
            }
        }
    }

    /// Every likely outcome of `sites` draws, as (began, stopped, probability).
    fn outcomes(sites: u64, up: f64, down: f64) -> Vec<(u64, u64, f64)> {
        let binomial = |n: u64, p: f64| {
            (0..=n).scan((1.0 - p).powi(n as i32), move |next, k| {
                let here = *next;
                *next *= (n - k) as f64 / (k + 1) as f64 * p / (1.0 - p);
                Some((k, here))
            })
        };
        let all = binomial(sites, up).flat_map(|(began, first)| {
            binomial(sites - began, down / (1.0 - up))
                .map(move |(k, then)| (began, k, first * then))
        });
        all.filter(|outcome| outcome.2 > 1e-6).collect()
    }

    #[test]
    fn intervals_cover_the_true_change_in_95_percent_of_samples() {
        let traits =
            [(0.0, 0.0), (0.002, 0.0), (0.02, 0.001), (0.05, 0.05), (0.3, 0.02), (0.45, 0.45)];
        for (sites, (up, down)) in [10, 40, 150].into_iter().flat_map(|n| traits.map(|it| (n, it)))
        {
            // A plain list, and then the same sites as a thin stratum beside a census.
            let truths = [up - down, (250.0 + (up - down) * 90_000.0) / 91_000.0];
            let mut covered = [0.0; 2];
            for (began, stopped, probability) in outcomes(sites, up, down) {
                let thin = |population| (began, stopped, sites, sites, population);
                let census = (300, 50, 1000, 1000, Some(1000.0));
                let found = [change(&[thin(None)]), change(&[census, thin(Some(90_000.0))])];
                for (at, it) in found.iter().enumerate() {
                    if (it.low..=it.high).contains(&Some(truths[at])) {
                        covered[at] += probability;
                    }
                }
            }
            assert!(covered.iter().all(|&it| it >= 0.95), "{covered:?}: {sites}, {up}, {down}");
        }
    }
}
