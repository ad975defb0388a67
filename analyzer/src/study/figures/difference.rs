//! The difference between the rates of two groups of one sample.
//!
//! Its variance is the linearised one. Two groups that share a stratum are not independent, and of
//! two cumulative ranks one holds the other. Its interval joins those of the two rates, as a
//! [change's](super::change) does.

use serde::Serialize;

use super::estimate::{Cell, Ratio, rounded};

/// From -1 to 1.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Difference {
    pub difference: f64,
    pub standard_error: f64,
    /// The 95% interval.
    pub low: f64,
    pub high: f64,
}

/// For each stratum, the cells of two groups. One that cannot be there has the default.
type Strata = [[Cell; 2]];

/// The rates of both, and their covariance. `common` gives the sites that they share in a stratum.
fn rates(strata: &Strata, common: fn([Cell; 2]) -> Cell) -> Option<([Ratio; 2], f64)> {
    let rate = |at: usize| Ratio::new(&Vec::from_iter(strata.iter().map(|cells| cells[at])));
    let (ours, theirs) = (rate(0)?, rate(1)?);
    let parts = strata
        .iter()
        .map(|&it| Cell::covariance([it[0], it[1], common(it)], [ours.rate, theirs.rate]));
    let covariance = parts.sum::<f64>() / (ours.total * theirs.total);
    Some(([ours, theirs], covariance))
}

impl Difference {
    /// Of two groups without a site in common. `None` if either rate is unknown.
    pub(super) fn apart(strata: &Strata) -> Option<Self> {
        let ([ours, theirs], covariance) = rates(strata, |_| Cell::default())?;
        Some(Self::between(&ours, &theirs, covariance))
    }

    /// Of a group and one that holds it, given the first and the `rest` of the second.
    ///
    /// It is the difference from the rest, times the rest's share. Joined directly, the intervals of
    /// two rates that have their cases in common would cancel, and cover too seldom.
    pub(super) fn nested(strata: &Strata, with_rest: &Strata) -> Option<Self> {
        let ([inner, outer], covariance) = rates(strata, |[inner, _]| inner)?;
        let (from_rest, share) = (Self::apart(with_rest)?, 1.0 - inner.total / outer.total);
        let variance = (inner.variance + outer.variance - 2.0 * covariance).max(0.0);
        // The share is an estimate too.
        let of_share =
            1.96_f64.powi(2) * (variance - (share * from_rest.standard_error).powi(2)).max(0.0);
        let reach = |end: f64| ((share * (end - from_rest.difference)).powi(2) + of_share).sqrt();
        let difference = inner.rate - outer.rate;
        let [low, high] = [difference - reach(from_rest.low), difference + reach(from_rest.high)];
        let [difference, standard_error, low, high] =
            [difference, variance.sqrt(), low.max(-1.0), high.min(1.0)].map(rounded);
        Some(Self { difference, standard_error, low, high })
    }

    pub(super) fn reversed(self) -> Self {
        let [difference, low, high] = [self.difference, self.high, self.low].map(|it| 0.0 - it);
        Self { difference, low, high, ..self }
    }

    /// By the method of variance estimates recovery (MOVER).
    pub(super) fn between(ours: &Ratio, theirs: &Ratio, covariance: f64) -> Self {
        let variance = (ours.variance + theirs.variance - 2.0 * covariance).max(0.0);
        let spreads = (ours.variance * theirs.variance).sqrt();
        let correlation = if spreads > 0.0 { (covariance / spreads).clamp(-1.0, 1.0) } else { 0.0 };

        let ((our_low, our_high), (their_low, their_high)) = (ours.interval(), theirs.interval());
        let reach = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
        let difference = ours.rate - theirs.rate;
        let low = difference - reach(ours.rate - our_low, their_high - theirs.rate);
        let high = difference + reach(our_high - ours.rate, theirs.rate - their_low);
        let [difference, standard_error, low, high] =
            [difference, variance.sqrt(), low, high].map(rounded);
        Self { difference, standard_error, low, high }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(count: u64, of: u64) -> Cell {
        Cell { count, of, visited: 400, population: None }
    }

    #[test]
    fn groups_of_a_plain_list_are_independent_unless_one_holds_the_other() {
        let (top, rest, all) = (listed(30, 100), listed(30, 300), listed(60, 400));
        let apart = Difference::apart(&[[top, rest]]);
        let error = f64::sqrt(0.3 * 0.7 / 100.0 + 0.1 * 0.9 / 300.0);
        assert!((apart.unwrap().standard_error - error).abs() < 1e-9, "{apart:?}");
        // Of a list without weights, the variance of the sites' own parts in the difference.
        let parts = [(30.0, 0.7 / 100.0 - 0.85 / 400.0), (70.0, -0.3 / 100.0 + 0.15 / 400.0)];
        let others = [(30.0, -0.85 / 400.0), (270.0, 0.15 / 400.0)];
        let variance: f64 = parts.iter().chain(&others).map(|(sites, z)| sites * z * z).sum();
        let nested = Difference::nested(&[[top, all]], &[[top, rest]]).unwrap();
        assert!((nested.standard_error - variance.sqrt()).abs() < 1e-9, "{nested:?}");
    }

    #[test]
    fn intervals_cover_the_true_difference_in_95_percent_of_samples() {
        let binomial = |n: u64, p: f64| {
            let all = (0..=n).scan((1.0 - p).powi(n as i32), move |next, k| {
                let here = *next;
                *next *= (n - k) as f64 / (k + 1) as f64 * p / (1.0 - p);
                Some((listed(k, n), here))
            });
            Vec::from_iter(all.filter(|outcome| outcome.1 > 1e-6))
        };
        let rates = [(0.0, 0.01), (0.02, 0.02), (0.3, 0.05), (0.5, 0.5), (0.95, 0.4)];
        for ((m, n), (p, q)) in
            [(5, 5), (8, 60), (50, 50)].into_iter().flat_map(|n| rates.map(|it| (n, it)))
        {
            let share = m as f64 / (m + n) as f64;
            let truths = [p - q, p - (share * p + (1.0 - share) * q)];
            let mut covered = [0.0; 2];
            for (a, first) in binomial(m, p) {
                for &(b, second) in &binomial(n, q) {
                    let both = listed(a.count + b.count, m + n);
                    let found =
                        [Difference::apart(&[[a, b]]), Difference::nested(&[[a, both]], &[[a, b]])];
                    for (at, it) in found.map(Option::unwrap).into_iter().enumerate() {
                        covered[at] +=
                            f64::from((it.low..=it.high).contains(&truths[at])) * first * second;
                    }
                }
            }
            assert!(covered.iter().all(|&it| it >= 0.95), "{covered:?}: {m}, {n}, {p}, {q}");
        }
    }
}
