//! The error and gamma functions, from their series.

use super::wide::Wide;

/// Below this the series of `erf` leaves `erfc` bits enough, and above it the continued fraction is quick.
const FAR: f64 = 7.0;

pub fn erf(x: &Wide) -> Wide {
    if x.abs() > FAR.into() {
        return (-erfc(&x.abs()) + 1.0) * (x / x.abs());
    }
    // Abramowitz and Stegun, 7.1.6.
    let (square, mut term, mut sum, mut odd) = (x * x, x.clone(), x.clone(), 1.0);
    while term.power() > sum.power() - 160 {
        odd += 2.0;
        term = term * &square / (odd / 2.0);
        sum = sum + &term;
    }
    sum * 2.0 * (-square).exp() / Wide::pi().sqrt()
}

pub fn erfc(x: &Wide) -> Wide {
    if *x <= FAR.into() {
        return -erf(x) + 1.0;
    }
    // Abramowitz and Stegun, 7.1.14.
    let fraction = (1..40).rev().fold(x.clone(), |rest, step| Wide::from(f64::from(step) / 2.0) / rest + x);
    (-(x * x)).exp() / Wide::pi().sqrt() / fraction
}

/// The logarithm of the gamma function's magnitude, and its sign. At a pole the first is no number.
pub fn log_gamma(x: &Wide) -> (Wide, f64) {
    if *x < 0.0.into() {
        let sine =
            if x.fraction() == 0.0.into() { 0.0.into() } else { ((x / 2.0).fraction() * 2.0 * Wide::pi()).sin() };
        let sign = if sine < 0.0.into() { -1.0 } else { 1.0 };
        return ((Wide::pi() / sine.abs()).ln() - log_gamma(&(-x.clone() + 1.0)).0, sign);
    }
    if *x == 1.0.into() || *x == 2.0.into() {
        return (0.0.into(), 1.0);
    }
    // Stirling's series, far enough out that what it leaves is below 2^-135.
    let (mut far, mut product) = (x.clone(), Wide::from(1.0));
    while far < 128.0.into() {
        (product, far) = (product * &far, far + 1.0);
    }
    const TERMS: [(f64, f64); 10] = [
        (1.0, 12.0),
        (-1.0, 360.0),
        (1.0, 1260.0),
        (-1.0, 1680.0),
        (1.0, 1188.0),
        (-691.0, 360_360.0),
        (1.0, 156.0),
        (-3617.0, 122_400.0),
        (43867.0, 244_188.0),
        (-174_611.0, 125_400.0),
    ];
    let add = |rest: Wide, &(above, below): &(f64, f64)| rest / (&far * &far) + Wide::from(above) / below;
    let series = TERMS.iter().rev().fold(0.0.into(), add) / &far;
    ((&far - 0.5) * far.ln() - &far + ((Wide::pi() * 2.0).sqrt() / product).ln() + series, 1.0)
}
