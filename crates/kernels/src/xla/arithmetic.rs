//! Functions of matching elements. Unlike TensorFlow's, each has a result for every operand.

use super::complex;
use crate::compute::{BLOCK, elementwise};
use crate::elementwise::select;
use crate::lane::{C128, F64, Int, Lane, Real};
use crate::view::View;
use crate::{Binary, Comparison, DType, Result, Tensor, Unary, shape};
use std::num::Wrapping;

/// A function of each element, computed in the lane `T`. The result has the type of `x`.
pub(super) fn map<T: Lane>(x: &Tensor, function: impl Fn(T) -> T + Sync) -> Result<Tensor> {
    let results = elementwise(stored_as::<T>(x.dtype()), x.shape(), &[x], &|start, values| {
        x.read(start, values);
        for value in values {
            *value = function(*value);
        }
    });
    results?.cast(x.dtype())
}

/// As [`map`], for each pair of elements.
pub(super) fn zip<T: Lane>(
    x: &Tensor,
    y: &Tensor,
    function: impl Fn(T, T) -> T + Sync,
) -> Result<Tensor> {
    let shape = shape::broadcast(x.shape(), y.shape())?;
    let (left, right) = (View::broadcast(x.shape(), &shape)?, View::broadcast(y.shape(), &shape)?);
    let results = elementwise(stored_as::<T>(x.dtype()), &shape, &[x, y], &|start, values| {
        let others = &mut [T::zero(); BLOCK][..values.len()];
        x.read_view(&left, start, values);
        y.read_view(&right, start, others);
        for (value, &other) in values.iter_mut().zip(&*others) {
            *value = function(*value, other);
        }
    });
    results?.cast(x.dtype())
}

/// The wide lanes of floats store only their own type.
fn stored_as<T: Lane>(dtype: DType) -> DType {
    if matches!(T::DTYPE, DType::F64 | DType::C128) { T::DTYPE } else { dtype }
}

/// A function of each real number, computed in double precision.
pub fn of_reals(x: &Tensor, function: fn(f64) -> f64) -> Result<Tensor> {
    map::<F64>(x, function)
}

/// A function of each pair of real numbers, computed in double precision.
pub fn of_real_pairs(x: &Tensor, y: &Tensor, function: fn(f64, f64) -> f64) -> Result<Tensor> {
    zip::<F64>(x, y, function)
}

/// As [`Tensor::unary`], with more functions of complex numbers, and a zero's sign kept by `Sign`.
pub fn unary(function: Unary, x: &Tensor) -> Result<Tensor> {
    match complex::function(function) {
        Some(function) if x.dtype().is_complex() => map(x, function),
        _ if function == Unary::Sign && x.dtype().is_float() => {
            of_reals(x, |x| if x == 0.0 { x } else { x.signum() })
        }
        _ => x.unary(function),
    }
}

/// The cube root of each element.
pub fn cube_root(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() { map(x, C128::cbrt) } else { of_reals(x, f64::cbrt) }
}

/// As [`Tensor::binary`]. An integer over zero has all its bits set, and leaves itself as the
/// remainder. A negative power of one is rounded toward zero. `-0.0` is less than `0.0`, and complex
/// numbers are in the order of [`compare`].
pub fn binary(function: Binary, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let dtype = x.dtype();
    y.dtype().expect(dtype)?;
    match function {
        Binary::Div | Binary::Rem | Binary::Pow if dtype.is_int() => of_integers(function, x, y),
        Binary::Maximum | Binary::Minimum if dtype.is_complex() => {
            let is_greatest = function == Binary::Maximum;
            let test = if is_greatest { Comparison::Greater } else { Comparison::Less };
            select(&compare(test, x, y)?, x, y)
        }
        Binary::Maximum | Binary::Minimum if dtype == DType::F64 => extreme::<f64>(function, x, y),
        Binary::Maximum | Binary::Minimum if dtype.is_float() => extreme::<f32>(function, x, y),
        Binary::Div if dtype.is_complex() => zip(x, y, complex::divide),
        Binary::Atan2 if dtype.is_complex() => {
            zip(x, y, |y: C128, x| -C128::I * ((x + C128::I * y) / (x * x + y * y).sqrt()).ln())
        }
        _ => x.binary(function, y),
    }
}

fn extreme<T: Real>(function: Binary, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    if function == Binary::Maximum {
        zip(x, y, |x: T, y| if x == y && x.is_sign_negative() { y } else { x.greater(y) })
    } else {
        zip(x, y, |x: T, y| if x == y && x.is_sign_positive() { y } else { x.lesser(y) })
    }
}

fn of_integers(function: Binary, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let function: fn(i64, i64) -> i64 = match (function, x.dtype().is_signed()) {
        (Binary::Div, true) => |x, y| if y == 0 { -1 } else { x.wrapping_div(y) },
        (Binary::Div, false) => |x, y| (x as u64).checked_div(y as u64).map_or(-1, |it| it as i64),
        (Binary::Rem, true) => |x, y| if y == 0 { x } else { x.wrapping_rem(y) },
        (Binary::Rem, false) => |x, y| (x as u64).checked_rem(y as u64).map_or(x, |it| it as i64),
        (_, true) => |x, y| if y >= 0 || matches!(x, -1 | 1) { power(x, y) } else { 0 },
        (_, false) => power,
    };
    zip(x, y, |x: Int, y| Wrapping(function(x.0, y.0)))
}

fn power(base: i64, exponent: i64) -> i64 {
    let step = |result: i64, bit: u32| {
        let square = result.wrapping_mul(result);
        if exponent >> bit & 1 == 1 { square.wrapping_mul(base) } else { square }
    };
    (0..i64::BITS - exponent.leading_zeros()).rev().fold(1, step)
}

/// As [`Tensor::compare`]. Complex numbers are ordered by their real parts, and then by the others.
pub fn compare(test: Comparison, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    if !x.dtype().is_complex() || matches!(test, Comparison::Equal | Comparison::NotEqual) {
        return x.compare(test, y);
    }
    let ([a, b], [c, d]) = (parts(x)?, parts(y)?);
    select(&a.compare(Comparison::Equal, &c)?, &b.compare(test, &d)?, &a.compare(test, &c)?)
}

/// The real and the imaginary parts of floats or of complex numbers.
pub fn parts(x: &Tensor) -> Result<[Tensor; 2]> {
    let part = x.dtype().part();
    if !x.dtype().is_complex() {
        return Ok([x.clone(), Tensor::zeros(part, x.shape())?]);
    }
    Ok([x.cast(part)?, x.unary(Unary::Imag)?.cast(part)?])
}

/// `int64` in the order of the elements. That of floats is total: -NaN, ..., `-0.0`, `0.0`, ..., NaN.
pub fn order_keys(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_float() {
        let bits = x.cast(DType::F64)?.bitcast(DType::I64)?;
        return map(&bits, |bits: Int| if bits.0 < 0 { bits ^ Wrapping(i64::MAX) } else { bits });
    }
    if x.dtype().is_complex() {
        return Err(x.dtype().unsupported());
    }
    let shift = if x.dtype() == DType::U64 { i64::MIN } else { 0 };
    x.cast(DType::I64)?.add(&Tensor::scalar(shift))
}

/// As [`Tensor::cast`] to an integer type of which `bits` are used, but a float that is out of
/// range gives the nearest integer, and NaN gives zero.
pub fn saturate(x: &Tensor, dtype: DType, bits: u32) -> Result<Tensor> {
    let most = u64::MAX >> (64 - bits + u32::from(dtype.is_signed()));
    elementwise::<Int>(dtype, x.shape(), &[x], &|start, values| {
        let floats = &mut [0.0_f64; BLOCK][..values.len()];
        x.read(start, floats);
        for (value, &float) in values.iter_mut().zip(&*floats) {
            value.0 = if dtype.is_signed() {
                (float as i64).clamp(!most as i64, most as i64)
            } else {
                (float as u64).min(most) as i64
            };
        }
    })
}
