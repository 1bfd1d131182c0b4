//! The special functions that `libm` lacks, each from its definition.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

/// The derivative of the logarithm of the gamma function.
pub(crate) fn digamma(mut x: f64) -> f64 {
    /// The Bernoulli numbers with index 2, 4, 6 and so on.
    const BERNOULLI: [f64; 5] = [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0];
    if x <= 0.0 && x == x.floor() {
        return f64::NAN;
    }
    let mut sum = 0.0;
    if x < 0.0 {
        sum = -PI / (PI * x.fract()).tan();
        x = 1.0 - x;
    }
    // The asymptotic series is exact to the last digit from here on.
    while x < 20.0 {
        sum -= 1.0 / x;
        x += 1.0;
    }
    for (index, number) in (2..).step_by(2).zip(BERNOULLI) {
        sum -= number / (f64::from(index) * x.powi(index));
    }
    sum + x.ln() - 0.5 / x
}

/// The inverse of the error function.
pub(crate) fn erfinv(y: f64) -> f64 {
    if y.abs() > 0.5 || y.is_nan() {
        return erfcinv(1.0 - y.abs()).copysign(y);
    }
    let mut x = y;
    for _ in 0..6 {
        x -= (libm::erf(x) - y) / (FRAC_2_SQRT_PI * (-x * x).exp());
    }
    x
}

/// The inverse of the standard normal distribution function.
pub(crate) fn ndtri(p: f64) -> f64 {
    let size = erfcinv(2.0 * if p < 0.5 { p } else { 1.0 - p }) * std::f64::consts::SQRT_2;
    if p < 0.5 { -size } else { size }
}

/// Newton's method on the logarithm of `erfc`, which is concave, for `y` from 0 to 1.
fn erfcinv(y: f64) -> f64 {
    let mut x = (-y.ln()).sqrt();
    for _ in 0..8 {
        let tail = libm::erfc(x);
        if tail == 0.0 {
            break;
        }
        x += (tail / y).ln() * tail / (FRAC_2_SQRT_PI * (-x * x).exp());
    }
    x
}
