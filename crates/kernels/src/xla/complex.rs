//! Functions of complex numbers, where the textbook formula overflows or cancels.
//!
//! The inverse functions and `tanh` go by the identities in Kahan's "Branch cuts for complex
//! elementary functions" (1987), and division by Smith's (1962).

use crate::Unary;
use crate::lane::C128;

/// The better form of `function`, if there is one.
pub(super) fn function(function: Unary) -> Option<fn(C128) -> C128> {
    Some(match function {
        Unary::Acos => acos,
        Unary::Acosh => acosh,
        Unary::Asin => asin,
        Unary::Asinh => |z| swap(asin(swap(z))),
        Unary::Atan => |z| swap(atanh(swap(z))),
        Unary::Atanh => atanh,
        Unary::Expm1 => expm1,
        Unary::Log1p => log1p,
        Unary::Sigmoid => sigmoid,
        Unary::Sqrt => sqrt,
        Unary::Tan => |z| swap(tanh(swap(z))),
        Unary::Tanh => tanh,
        _ => return None,
    })
}

pub(super) fn divide(x: C128, y: C128) -> C128 {
    if y == C128::ZERO {
        return x / y.re;
    }
    if x.is_finite() && (y.re.is_infinite() || y.im.is_infinite()) {
        return C128::ZERO;
    }
    if y.re.abs() < y.im.abs() {
        return divide(swap(x), swap(y)).conj();
    }
    let ratio = y.im / y.re;
    C128::new(x.re + x.im * ratio, x.im - x.re * ratio) / (y.re + y.im * ratio)
}

/// Around an odd function, this goes between its circular and its hyperbolic form.
fn swap(z: C128) -> C128 {
    C128::new(z.im, z.re)
}

fn sqrt(z: C128) -> C128 {
    if z.im.is_infinite() {
        return C128::new(f64::INFINITY, z.im);
    }
    let larger = (z.re.abs() / 2.0 + z.norm() / 2.0).sqrt();
    let smaller = if larger == 0.0 { 0.0 } else { z.im.abs() / (2.0 * larger) };
    let (re, im) = if z.re < 0.0 { (smaller, larger) } else { (larger, smaller) };
    C128::new(re, im.copysign(z.im))
}

/// The roots of `1 - z` and of `1 + z`.
fn roots(z: C128) -> (C128, C128) {
    (sqrt(C128::new(1.0 - z.re, -z.im)), sqrt(z + 1.0))
}

fn asin(z: C128) -> C128 {
    let (minus, plus) = roots(z);
    C128::new(z.re.atan2((minus * plus).re), libm::asinh((minus.conj() * plus).im))
}

fn acos(z: C128) -> C128 {
    let (minus, plus) = roots(z);
    C128::new(2.0 * minus.re.atan2(plus.re), libm::asinh((plus.conj() * minus).im))
}

fn acosh(z: C128) -> C128 {
    let angle = acos(z);
    C128::new(angle.im.abs(), angle.re.copysign(z.im))
}

fn atanh(z: C128) -> C128 {
    let (x, y) = (z.re.abs(), z.im);
    let re = (4.0 * x / ((1.0 - x).powi(2) + y * y)).ln_1p() / 4.0;
    C128::new(re.copysign(z.re), (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y) / 2.0)
}

fn tanh(z: C128) -> C128 {
    // From here on, the real part rounds to one.
    if z.re.abs() > 20.0 {
        return C128::new(z.re.signum(), 2.0 * (2.0 * z.im).sin() * (-2.0 * z.re.abs()).exp());
    }
    let (tangent, sinh) = (z.im.tan(), z.re.sinh());
    let secant_squared = 1.0 + tangent * tangent;
    C128::new(secant_squared * z.re.cosh() * sinh, tangent) / (1.0 + secant_squared * sinh * sinh)
}

fn sigmoid(z: C128) -> C128 {
    if z.re < 0.0 { divide(z.exp(), z.exp() + 1.0) } else { divide(C128::ONE, (-z).exp() + 1.0) }
}

fn expm1(z: C128) -> C128 {
    let re = z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2);
    C128::new(re, z.re.exp() * z.im.sin())
}

fn log1p(z: C128) -> C128 {
    if z.norm() < 0.5 {
        C128::new((z.re * (2.0 + z.re) + z.im * z.im).ln_1p() / 2.0, z.im.atan2(1.0 + z.re))
    } else {
        (z + 1.0).ln()
    }
}
