//! Special functions that only `chlo` has, each from its defining series.

use std::f64::consts::PI;

/// The modified Bessel function of the first kind and of order one, times `exp(-|x|)`.
pub fn bessel_i1e(x: f64) -> f64 {
    let size = x.abs();
    let (mut term, mut sum) = (1.0, 1.0);
    if size < 30.0 {
        for k in (1..100).map(f64::from) {
            term *= size * size / 4.0 / (k * (k + 1.0));
            sum += term;
        }
        return x / 2.0 * sum * (-size).exp();
    }
    // The asymptotic series, whose terms are still shrinking when they no longer count.
    for k in (1..30).map(f64::from) {
        term *= ((2.0 * k - 1.0).powi(2) - 4.0) / (8.0 * k * size);
        sum += term;
    }
    (sum / (2.0 * PI * size).sqrt()).copysign(x)
}

/// Hurwitz's zeta function: the sum of `(q + k)^-s` over `k` from zero up.
pub fn zeta(s: f64, q: f64) -> f64 {
    /// The Bernoulli numbers with index 2, 4, 6 and so on.
    const BERNOULLI: [f64; 7] =
        [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];
    /// The terms that are added one by one, beyond those with a negative base.
    const DIRECT: f64 = 25.0;
    if s == 1.0 {
        return f64::INFINITY;
    }
    if s.is_nan() || q.is_nan() || s < 1.0 || q <= 0.0 && s != s.floor() {
        return f64::NAN;
    }
    if q <= 0.0 && q == q.floor() {
        return if s % 2.0 == 0.0 { f64::INFINITY } else { f64::NAN };
    }
    if q < 0.0 {
        // The terms with a negative base are the difference of two such sums.
        let first = q - q.floor();
        return zeta(s, first) + (-1.0_f64).powf(s) * (zeta(s, 1.0 - first) - zeta(s, 1.0 - q));
    }
    let head: f64 = (0..DIRECT as u32).rev().map(|k| (q + f64::from(k)).powf(-s)).sum();
    let (base, last) = (q + DIRECT, (q + DIRECT).powf(-s));
    if last == 0.0 {
        return head;
    }
    // The rest, by the formula of Euler and Maclaurin.
    let (mut tail, mut factor) = (base / (s - 1.0) + 0.5, s / (2.0 * base));
    for (index, number) in (2..).step_by(2).map(f64::from).zip(BERNOULLI) {
        tail += number * factor;
        factor *= (s + index - 1.0) * (s + index) / ((index + 1.0) * (index + 2.0) * base * base);
    }
    head + last * tail
}

/// The derivative number `n` of the digamma function.
pub fn polygamma(n: f64, x: f64) -> f64 {
    match n {
        0.0 => crate::special::digamma(x),
        _ if n < 0.0 || n != n.floor() => f64::NAN,
        _ => (-1.0_f64).powf(n + 1.0) * libm::tgamma(n + 1.0) * zeta(n + 1.0, x),
    }
}
