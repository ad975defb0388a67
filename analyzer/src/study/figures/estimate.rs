//! Rates and their intervals under stratified sampling.
//!
//! A rate is the ratio of two weighted counts, since its denominator (say, the sites whose
//! robots.txt was obtained) is itself only known from the sample. Its variance is the linearised
//! one, with the finite-population correction. Its interval is Korn and Graubard's: the exact
//! binomial interval at the effective sample size.

use serde::Serialize;

use super::beta;
use crate::study::collection::Stratum;

/// What was counted in one stratum.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    /// The sites for which the answer is yes.
    pub count: u64,
    /// The sites for which the answer is known.
    pub of: u64,
    /// The sites that were visited.
    pub visited: u64,
    /// The sites that those stand for; `None` in a plain list.
    pub population: Option<f64>,
}

/// A share of sites, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Estimate {
    /// The unweighted numerator.
    pub count: u64,
    /// The unweighted denominator. When it is 0, the rest is `None`.
    pub of: u64,
    pub rate: Option<f64>,
    pub standard_error: Option<f64>,
    /// The 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Cell {
    pub(super) fn new(stratum: &Stratum, count: u64, of: u64) -> Self {
        // Facts that someone edited may say yes outside the denominator.
        let count = count.min(of);
        Self { count, of, visited: stratum.looked_for(), population: stratum.eligible_population() }
    }

    fn weight(&self) -> f64 {
        self.population.map_or(1.0, |population| population / self.visited as f64)
    }

    /// The finite-population correction: the share of the population that was not visited.
    fn unvisited(&self) -> f64 {
        self.population.map_or(1.0, |population| (1.0 - self.visited as f64 / population).max(0.0))
    }

    /// The sites that could have said yes. A stratum whose sample has none may still hold some.
    fn at_risk(&self) -> f64 {
        self.of.max(u64::from(self.population.is_some())) as f64
    }

    /// The stratum's part in the variance of the weighted sum of `yes - rate * known`.
    fn variance(&self, rate: f64) -> f64 {
        let (yes, no) = (self.count as f64, (self.of - self.count) as f64);
        let sum = yes * (1.0 - rate) - no * rate;
        self.spread(yes * (1.0 - rate).powi(2) + no * rate.powi(2), sum * sum).max(0.0)
    }

    /// From the sum of the sites' products, and the product of their sums.
    fn spread(&self, products: f64, sums: f64) -> f64 {
        let visited = self.visited as f64;
        // A single site shows no spread about its own mean, so it is held against the overall one.
        let about_mean = if self.visited > 1 {
            (products - sums / visited) * visited / (visited - 1.0)
        } else {
            products
        };
        self.weight().powi(2) * self.unvisited() * about_mean
    }

    /// The same for the covariance of two groups' sums, which have the sites of `common` in common.
    pub(super) fn covariance([ours, theirs, common]: [Self; 3], [our, their]: [f64; 2]) -> f64 {
        let (yes, no) = (common.count as f64, (common.of - common.count) as f64);
        let products = yes * (1.0 - our) * (1.0 - their) + no * our * their;
        if ours.population.is_none() || ours.visited == 0 {
            return products;
        }
        let sum = |cell: Self, rate: f64| cell.count as f64 - rate * cell.of as f64;
        ours.spread(products, sum(ours, our) * sum(theirs, their))
    }
}

/// A rate before it is rounded.
pub(super) struct Ratio {
    pub rate: f64,
    pub variance: f64,
    /// The weighted denominator.
    pub total: f64,
    /// The effective sample size, which is infinite in a census.
    size: f64,
}

impl Ratio {
    /// `None` if no site's answer is known.
    pub(super) fn new(cells: &[Cell]) -> Option<Self> {
        let cells = || cells.iter().filter(|cell| cell.visited > 0);
        let sum = |term: &dyn Fn(&Cell) -> f64| cells().map(term).sum::<f64>();
        let total = sum(&|cell| cell.weight() * cell.of as f64);
        if total <= 0.0 {
            return None;
        }
        let rate = sum(&|cell| cell.weight() * cell.count as f64) / total;

        // Kish's effective size, which follows from the weights alone. Without this cap, a thinly
        // sampled stratum in which no site said yes would seem to be known without error.
        let cap =
            total.powi(2) / sum(&|cell| cell.weight().powi(2) * cell.unvisited() * cell.at_risk());
        let binomial = rate * (1.0 - rate);
        let variance = if cells().any(|cell| cell.population.is_some()) {
            sum(&|cell| cell.variance(rate)) / total.powi(2)
        } else {
            binomial / cap
        };
        let size = if binomial > 0.0 { cap.min(binomial / variance) } else { cap };
        Some(Self { rate, variance, total, size })
    }

    /// Clopper and Pearson's 95% interval, for a sample whose size need not be whole.
    pub(super) fn interval(&self) -> (f64, f64) {
        let Self { rate, size, .. } = *self;
        if !size.is_finite() {
            return (rate, rate);
        }
        let (yes, no) = (rate * size, (1.0 - rate) * size);
        // Most of a trend's rates are 0, for which there is a closed form.
        let edge = || 0.025_f64.powf(1.0 / size);
        match (yes > 0.0, no > 0.0) {
            (false, _) => (0.0, 1.0 - edge()),
            (_, false) => (edge(), 1.0),
            _ => (beta::quantile(0.025, yes, no + 1.0), beta::quantile(0.975, yes + 1.0, no)),
        }
    }
}

impl Estimate {
    pub(super) fn new(cells: &[Cell]) -> Self {
        let (count, of) = totals(cells);
        let Some(ratio) = Ratio::new(cells) else {
            return Self { count, of, rate: None, standard_error: None, low: None, high: None };
        };
        let (low, high) = ratio.interval();
        let [rate, standard_error, low, high] =
            [ratio.rate, ratio.variance.sqrt(), low, high].map(|value| Some(rounded(value)));
        Self { count, of, rate, standard_error, low, high }
    }
}

/// The unweighted numerator and denominator.
pub(super) fn totals(cells: &[Cell]) -> (u64, u64) {
    (cells.iter().map(|cell| cell.count).sum(), cells.iter().map(|cell| cell.of).sum())
}

/// Nine decimals, so that the last bits of a machine's logarithm do not show. The sum makes -0 a 0.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1e9).round() / 1e9 + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell(count: u64, of: u64, visited: u64, population: f64) -> Cell {
        Cell { count, of, visited, population: Some(population) }
    }

    fn assert_near(value: Option<f64>, expected: f64) {
        assert!((value.unwrap() - expected).abs() < 1e-6, "{value:?} is not {expected}");
    }

    #[test]
    fn a_plain_list_gets_the_exact_binomial_interval() {
        let estimate = Estimate::new(&[Cell { count: 5, of: 10, visited: 12, population: None }]);
        assert_near(estimate.low, 0.187_086);
        assert_near(estimate.high, 0.812_914);
    }

    #[test]
    fn strata_are_weighted_and_corrected() {
        let estimate = Estimate::new(&[cell(50, 100, 100, 200.0), cell(10, 100, 100, 800.0)]);
        assert_near(estimate.rate, 0.2 * 0.5 + 0.8 * 0.1);
        // The textbook's sum of W² (1 - f) p (1 - p) / (n - 1).
        assert_near(
            estimate.standard_error,
            f64::sqrt((0.04 * 0.5 * 0.25 + 0.64 * 0.875 * 0.09) / 99.0),
        );
    }

    #[test]
    fn strata_of_one_site_have_a_standard_error() {
        let cells = [0, 1, 1, 0].map(|count| cell(count, 1, 1, 10.0));
        assert_near(Estimate::new(&cells).standard_error, f64::sqrt(0.9 * 0.25 / 4.0));
    }

    #[test]
    fn a_census_has_no_sampling_error() {
        for count in [0, 3, 8] {
            let estimate = Estimate::new(&[cell(count, 8, 10, 10.0)]);
            assert_eq!([estimate.low, estimate.high], [Some(count as f64 / 8.0); 2]);
        }
    }

    #[test]
    fn nothing_known_gives_no_rate() {
        assert_eq!(Estimate::new(&[cell(0, 0, 0, 10.0), cell(0, 0, 5, 10.0)]).rate, None);
    }

    /// Over every likely outcome of a thin stratum beside a census, weighted by its probability.
    #[test]
    fn intervals_cover_a_rare_trait_in_95_percent_of_samples() {
        for tail_rate in [0.0002_f64, 0.001, 0.004, 0.02] {
            let truth = (300.0 + tail_rate * 900_000.0) / 901_000.0;
            let mut probability = (1.0 - tail_rate).powi(1000);
            let mut covered = 0.0;
            for count in 0..60 {
                let estimate = Estimate::new(&[
                    cell(300, 1000, 1000, 1000.0),
                    cell(count, 1000, 1000, 900_000.0),
                ]);
                if (estimate.low.unwrap()..=estimate.high.unwrap()).contains(&truth) {
                    covered += probability;
                }
                probability *=
                    (1000 - count) as f64 / (count + 1) as f64 * tail_rate / (1.0 - tail_rate);
            }
            assert!(covered >= 0.95, "{covered} at {tail_rate}");
        }
    }
}
