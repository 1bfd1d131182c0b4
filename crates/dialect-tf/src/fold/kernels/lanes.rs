//! TensorFlow's rounding of `f32` functions and sums, so that a folded table of sines is the same
//! bit for bit.
//!
//! Its kernels take eight elements at a time through a fast approximation, and give the rest to the
//! C library. The coefficients and the order of operations here were fitted to its outputs;
//! `tests/reference/folding.py` compares the two.

use super::Call;
use super::binary::pairs;
use crate::Tf;
use crate::fold::canvas;
use crate::fold::number::{Num, Numbers};
use atoll_ir_core::{Dense, FloatKind, Type};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, LOG2_E};
use std::num::FpCategory;

const WIDTH: usize = 8;

/// The result of `call`, if it has an approximation and enough elements for it. `plain` computes
/// the others, from an element of the first operand and one of the last.
pub(super) fn apply(call: Call<'_>, plain: impl Fn(Num, Num) -> Option<Num>) -> Option<Dense> {
    let (x, y) = (call.inputs.first()?, call.inputs.last()?);
    let element = x.ty().element();
    let fast: fn(Num, Num) -> Num = match call.kind {
        Tf::Exp if element == Type::COMPLEX64 => |x, _| complex_exp(x),
        _ if element != Type::F32 => return None,
        Tf::Exp => |x, _| map(x, exp),
        Tf::Expm1 => |x, _| map(x, exp_less_one),
        Tf::Log => |x, _| map(x, log),
        Tf::Log1p => |x, _| map(x, log_of_one_more),
        Tf::Sin => |x, _| map(x, sin),
        Tf::Cos => |x, _| map(x, cos),
        Tf::Pow => |x, y| map(x, |x| power(x, y.real() as f32)),
        _ => return None,
    };
    let ((shape, pairs), left, right) = (pairs(x, y)?, Numbers::of(x)?, Numbers::of(y)?);
    let width = if element.is_complex() { WIDTH / 2 } else { WIDTH };
    let len = canvas::count(&shape).filter(|&len| len >= width)?;
    let (first, other) = (left.at(0), right.at(0));
    let is_splat = (x.is_splat() && y.is_splat())
        && (len % width == 0 || plain(first, other) == Some(fast(first, other)));
    let values = pairs.enumerate().map(|(index, (i, j))| match index < len - len % width {
        true => Some(fast(left.at(i), right.at(j))),
        false => plain(left.at(i), right.at(j)),
    });
    canvas::compute(element, &shape, is_splat, values)
}

/// Adds up `len` adjacent elements, in four sets of lanes.
pub(super) fn sum(len: usize, element: impl Fn(usize) -> f32) -> f32 {
    let (whole, mut sets) = (len - len % WIDTH, [[0.0_f32; WIDTH]; 4]);
    let dealt = len - len % (4 * WIDTH);
    (0..dealt).for_each(|index| sets[index / WIDTH % 4][index % WIDTH] += element(index));
    let mut lanes: [f32; WIDTH] =
        std::array::from_fn(|lane| sets[0][lane] + sets[1][lane] + sets[2][lane] + sets[3][lane]);
    (dealt..whole).for_each(|index| lanes[index % WIDTH] += element(index));
    let [a, b, c, d] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (whole..len).fold(0.0, |total, index| total + element(index)) + ((a + c) + (b + d))
}

fn map(x: Num, function: impl Fn(f32) -> f32) -> Num {
    x.like(function(x.real() as f32).into())
}

/// A polynomial, with its constant term first.
fn horner(x: f32, coefficients: &[f32]) -> f32 {
    coefficients.iter().rev().fold(0.0, |total, coefficient| total * x + coefficient)
}

/// `x - count * c`, where `c` is the sum of `parts`, whose products are exact.
fn reduce(x: f32, count: f32, parts: &[f32]) -> f32 {
    parts.iter().fold(x, |rest, part| rest - count * part)
}

/// `x * 2^exponent`, or zero if that is too small for a normal number.
fn scale(x: f32, exponent: f64) -> f32 {
    let scaled = libm::ldexpf(x, exponent as i32);
    if scaled.is_subnormal() { 0.0 } else { scaled }
}

fn exp(x: f32) -> f32 {
    if x.abs() > 104.0 {
        return x.exp();
    }
    let exponent = (x * LOG2_E + 0.5).floor();
    let r = reduce(x, exponent, &[0.693_359_4, -0.000_212_194_44]);
    let even = horner(r * r, &[0.499_999_88, 0.041_669_652, 0.001_374_496_4]);
    let odd = horner(r * r, &[0.166_665_18, 0.008_368_945]);
    scale((odd * r + even) * (r * r) + (r + 1.0), exponent.into())
}

fn log(x: f32) -> f32 {
    match x.classify() {
        FpCategory::Subnormal => return f32::NEG_INFINITY,
        _ if x < 0.0 => return f32::from_bits(u32::MAX),
        FpCategory::Normal => {}
        _ => return x.ln(),
    }
    let (z, exponent) = match libm::frexpf(x) {
        (mantissa, exponent) if mantissa < FRAC_1_SQRT_2 => (2.0 * mantissa - 1.0, exponent - 1),
        (mantissa, exponent) => (mantissa - 1.0, exponent),
    };
    let above = horner(z, &[1.0, 1.0, 0.182_562_96]) * z;
    exponent as f32 * LN_2 + above / horner(z, &[1.0, 1.5, 0.599_232_5, 0.049_616_247])
}

fn exp_less_one(x: f32) -> f32 {
    match exp(x) {
        1.0 => x,
        u if u - 1.0 == -1.0 || u.is_infinite() => u - 1.0,
        u => (u - 1.0) * (x / log(u)),
    }
}

fn log_of_one_more(x: f32) -> f32 {
    match x + 1.0 {
        1.0 | f32::INFINITY => x,
        u => x * (log(u) / (u - 1.0)),
    }
}

fn sin(x: f32) -> f32 {
    if x.is_sign_negative() { -wave(-x, 0, 25_966.0) } else { wave(x, 0, 25_966.0) }
}

fn cos(x: f32) -> f32 {
    wave(x.abs(), 1, 18_838.0)
}

/// The sine of `x` and `shift` quarter turns. From `far` on, whole turns are taken off exactly.
fn wave(x: f32, shift: u32, far: f32) -> f32 {
    const QUARTER: [f32; 4] = [1.570_312_5, 0.000_483_989_72, -1.628_650_4e-7, -5.564_431_6e-11];
    let (r, quarters) = if x < far {
        let quarters = (x * FRAC_2_PI).round_ties_even();
        (reduce(x, quarters, &QUARTER), quarters as u32)
    } else {
        match f64::from(x).sin_cos() {
            (sin, cos) if sin.abs() < cos.abs() => {
                ((sin / cos).atan() as f32, 2 * u32::from(cos < 0.0))
            }
            (sin, cos) => ((-cos / sin).atan() as f32, 1 + 2 * u32::from(sin < 0.0)),
        }
    };
    let value = match (quarters + shift) % 2 {
        0 => horner(r * r, &[-0.166_666_63, 0.008_332_687, -0.000_195_923_4]) * (r * r) * r + r,
        _ => horner(r * r, &[1.0, -0.5, 0.041_666_62, -0.001_388_652, 2.437_226_6e-5]),
    };
    if (quarters + shift) % 4 < 2 { value } else { -value }
}

/// TensorFlow's logarithm is a little less exact here, which shows in one result in a thousand.
fn power(base: f32, exponent: f32) -> f32 {
    let plain = base.powf(exponent);
    if !plain.is_normal() || !base.is_normal() || !exponent.is_finite() {
        return if plain.is_nan() { f32::NAN } else { plain };
    }
    let log = f64::from(exponent) * f64::from(base.abs()).log2();
    let whole = log.round_ties_even();
    scale(exp((log - whole) as f32 * LN_2), whole).copysign(plain)
}

fn complex_exp(x: Num) -> Num {
    let (size, angle) = (exp(x.real() as f32), x.imag() as f32);
    Num::complex((size * cos(angle)).into(), (size * sin(angle)).into(), FloatKind::F32)
}
