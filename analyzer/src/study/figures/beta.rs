//! Quantiles of the beta distribution, which exact binomial intervals are made of.

/// More digits than are published.
const PRECISION: f64 = 1e-12;

/// The `x` below which the share `probability` of Beta(a, b) lies. Both shapes are positive.
pub(super) fn quantile(probability: f64, a: f64, b: f64) -> f64 {
    let ln_beta = ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b);
    let (mut low, mut high, mut x) = (0.0, 1.0, first_guess(probability, a, b));
    while high - low > PRECISION {
        let front = (a * x.ln() + b * (-x).ln_1p() - ln_beta).exp();
        // The fraction converges quickly only on the near side of the mean.
        let below = if x < (a + 1.0) / (a + b + 2.0) {
            front * continued_fraction(x, a, b) / a
        } else {
            1.0 - front * continued_fraction(1.0 - x, b, a) / b
        };
        if below < probability {
            low = x;
        } else {
            high = x;
        }
        // Newton's step where it stays within the bracket, and else bisection, which cannot fail.
        let next = x - (below - probability) * x * (1.0 - x) / front;
        if (next - x).abs() < PRECISION * x.min(1.0 - x) {
            break;
        }
        x = if low < next && next < high { next } else { (low + high) / 2.0 };
    }
    x
}

/// The log-odds are nearly normal, with a skew that the last term allows for.
fn first_guess(probability: f64, a: f64, b: f64) -> f64 {
    if a.min(b) < 1.0 {
        return a / (a + b);
    }
    // Tukey's approximation of the normal quantile.
    let z = 4.91 * (probability.powf(0.14) - (1.0 - probability).powf(0.14));
    let skew = (1.0 / b - 1.0 / a) * (2.0 + z * z) / 6.0;
    1.0 / (1.0 + b / a * (-z * (1.0 / a + 1.0 / b).sqrt() - skew).exp())
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
fn continued_fraction(x: f64, a: f64, b: f64) -> f64 {
    let nonzero = |value: f64| if value.abs() < 1e-300 { 1e-300 } else { value };
    let (mut value, mut c, mut d) = (1.0, 1.0, 0.0);
    for term in 1..200_000 {
        let m = f64::from(term / 2);
        let numerator = if term % 2 == 0 {
            m * (b - m) * x / ((a + 2.0 * m - 1.0) * (a + 2.0 * m))
        } else {
            -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0))
        };
        d = 1.0 / nonzero(1.0 + numerator * d);
        c = nonzero(1.0 + numerator / c);
        value *= c * d;
        if (c * d - 1.0).abs() < 1e-14 {
            break;
        }
    }
    1.0 / value
}

/// Stirling's series, after raising the argument to where it is accurate.
fn ln_gamma(mut x: f64) -> f64 {
    let mut product = 1.0;
    while x < 20.0 {
        product *= x;
        x += 1.0;
    }
    let series = 1.0 / (12.0 * x) - 1.0 / (360.0 * x.powi(3)) + 1.0 / (1260.0 * x.powi(5));
    (x - 0.5) * x.ln() - x + std::f64::consts::TAU.ln() / 2.0 + series - product.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_closed_forms() {
        for shape in [0.01, 0.5, 1.0, 7.0, 1e3, 1e6] {
            for probability in [0.025_f64, 0.975] {
                let root = probability.powf(1.0 / shape);
                assert!((quantile(probability, shape, 1.0) - root).abs() < 1e-9, "{shape}");
                assert!(
                    (quantile(1.0 - probability, 1.0, shape) - (1.0 - root)).abs() < 1e-9,
                    "{shape}"
                );
            }
        }
    }
}
