//! Functions of the matching elements of two tensors, which are broadcast to meet.

use crate::compute::{BLOCK, elementwise};
use crate::lane::{C128, Int, Kind, Lane, Real, Uint, dispatch};
use crate::view::View;
use crate::{DType, Result, Tensor, Unary, bail, ensure, shape};
use std::num::Wrapping;

/// A function of two numbers of one type, whose result has that type too.
///
/// `Div` and `Rem` of integers round toward zero, and `FloorDiv` and `FloorMod` down. `Maximum` and
/// `Minimum` keep a NaN. `And`, `Or` and `Xor` take booleans, or the bits of integers.
/// `IfPositive` is the first number where the second is positive, and elsewhere its product with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Binary {
    Add, Sub, Mul, Div, TruncateDiv, FloorDiv, Rem, FloorMod, Pow, Atan2,
    Maximum, Minimum, IfPositive,
    And, Or, Xor, LeftShift, RightShift,
}

/// A test of two elements of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// Replaces each number of the first slice by a function of it and of the matching one of the second.
pub(crate) type Combine<T> = fn(&mut [T], &[T]);

macro_rules! each {
    (|$x:ident, $y:ident| $result:expr) => {
        |left, right| {
            for (value, &$y) in left.iter_mut().zip(right) {
                let $x = *value;
                *value = $result;
            }
        }
    };
}

impl Tensor {
    /// A function of each pair of elements.
    pub fn binary(&self, function: Binary, other: &Tensor) -> Result<Tensor> {
        let dtype = self.dtype();
        other.dtype().expect(dtype)?;
        match function {
            Binary::FloorDiv if dtype.is_float() => self.div(other)?.unary(Unary::Floor),
            Binary::TruncateDiv if dtype.is_float() => self.div(other)?.unary(Unary::Trunc),
            Binary::Div | Binary::Pow if dtype == DType::C64 => {
                self.cast(DType::C128)?.binary(function, &other.cast(DType::C128)?)?.cast(dtype)
            }
            Binary::LeftShift | Binary::RightShift => {
                let most = other.constant(8.0 * dtype.width() as f64 - 1.0)?;
                let counts = other.unary(Unary::Relu)?.binary(Binary::Minimum, &most)?;
                dispatch!(dtype, [Int Uint], apply(function, self, &counts))
            }
            _ => {
                if !self.is_empty() {
                    check_right_operand(function, other)?;
                }
                dispatch!(dtype, apply(function, self, other))
            }
        }
    }

    /// A tensor of booleans. Complex numbers and strings can only be tested for equality.
    pub fn compare(&self, comparison: Comparison, other: &Tensor) -> Result<Tensor> {
        other.dtype().expect(self.dtype())?;
        match comparison {
            Comparison::Greater => other.compare(Comparison::Less, self),
            Comparison::GreaterEqual => other.compare(Comparison::LessEqual, self),
            Comparison::Less | Comparison::LessEqual => {
                let is_strict = comparison == Comparison::Less;
                dispatch!(self.dtype(), [F32 F64 Int Uint], precedes(self, other, is_strict))
            }
            Comparison::NotEqual => self.compare(Comparison::Equal, other)?.unary(Unary::Not),
            Comparison::Equal if self.dtype() == DType::String => equal_strings(self, other),
            Comparison::Equal => dispatch!(self.dtype(), equal(self, other)),
        }
    }

    /// The sum of each pair of elements.
    pub fn add(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Add, other)
    }

    /// The difference of each pair of elements.
    pub fn sub(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Sub, other)
    }

    /// The product of each pair of elements.
    pub fn mul(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Mul, other)
    }

    /// The quotient of each pair of elements.
    pub fn div(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Div, other)
    }
}

/// Refuses the integers for which `function` has no result, so that its loop need not.
pub(crate) fn check_right_operand(function: Binary, y: &Tensor) -> Result<()> {
    use Binary::{Div, FloorDiv, FloorMod, Pow, Rem, TruncateDiv};
    let count = if y.is_splat() { 1 } else { y.len() };
    let mut values = (0..count).map(|index| y.get::<Int>(index).0);
    match function {
        Div | TruncateDiv | FloorDiv | Rem | FloorMod
            if Kind::of(y.dtype()).is_some_and(is_int) =>
        {
            ensure!(values.all(|y| y != 0), "an integer is divided by zero");
        }
        Pow if y.dtype().is_signed() => {
            ensure!(values.all(|y| y >= 0), "an integer is raised to a negative power");
        }
        _ => {}
    }
    Ok(())
}

fn is_int(kind: Kind) -> bool {
    matches!(kind, Kind::Int | Kind::Uint)
}

fn apply<T: Arithmetic>(function: Binary, x: &Tensor, y: &Tensor) -> Result<Tensor> {
    zip(x, y, x.dtype(), combiner::<T>(function, x.dtype())?)
}

fn equal<T: Lane>(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    zip::<T>(x, y, DType::Bool, each!(|x, y| truth(x == y)))
}

fn precedes<T: Lane + PartialOrd>(x: &Tensor, y: &Tensor, is_strict: bool) -> Result<Tensor> {
    if is_strict {
        zip::<T>(x, y, DType::Bool, each!(|x, y| truth(x < y)))
    } else {
        zip::<T>(x, y, DType::Bool, each!(|x, y| truth(x <= y)))
    }
}

#[inline]
fn truth<T: Lane>(holds: bool) -> T {
    if holds { T::one() } else { T::zero() }
}

fn equal_strings(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    let shape = shape::broadcast(x.shape(), y.shape())?;
    let (left, right) = (View::broadcast(x.shape(), &shape)?, View::broadcast(y.shape(), &shape)?);
    elementwise::<Int>(DType::Bool, &shape, &[x, y], &|start, values| {
        for (turn, value) in (start..).zip(values) {
            *value = truth(x.element(left.at(turn)) == y.element(right.at(turn)));
        }
    })
}

fn zip<T: Lane>(x: &Tensor, y: &Tensor, dtype: DType, combine: Combine<T>) -> Result<Tensor> {
    let shape = shape::broadcast(x.shape(), y.shape())?;
    if x.len() == 1 && y.len() == 1 {
        let mut value = [x.get(0)];
        combine(&mut value, &[y.get(0)]);
        return Tensor::from_lanes(dtype, &shape, &value);
    }
    let (left, right) = (View::broadcast(x.shape(), &shape)?, View::broadcast(y.shape(), &shape)?);
    elementwise(dtype, &shape, &[x, y], &|start, values| {
        let others = &mut [T::zero(); BLOCK][..values.len()];
        x.read_view(&left, start, values);
        y.read_view(&right, start, others);
        combine(values, others);
    })
}

/// The loop that computes `function` for elements of type `dtype`.
pub(crate) fn combiner<T: Arithmetic>(function: Binary, dtype: DType) -> Result<Combine<T>> {
    Ok(match function {
        Binary::Add => each!(|x, y| x + y),
        Binary::Sub => each!(|x, y| x - y),
        Binary::Mul => each!(|x, y| x * y),
        Binary::Div => each!(|x, y| x / y),
        Binary::Maximum if !dtype.is_complex() => each!(|x, y| x.greater(y)),
        Binary::Minimum if !dtype.is_complex() => each!(|x, y| x.lesser(y)),
        _ => match T::own_combiner(function) {
            Some(combine) => combine,
            None => bail!("{function:?} is not defined for {dtype}"),
        },
    })
}

pub(crate) trait Arithmetic: Lane {
    /// The loops that not every lane type has.
    fn own_combiner(function: Binary) -> Option<Combine<Self>>;
}

impl Arithmetic for f32 {
    fn own_combiner(function: Binary) -> Option<Combine<f32>> {
        float_combiner(function)
    }
}

impl Arithmetic for f64 {
    fn own_combiner(function: Binary) -> Option<Combine<f64>> {
        float_combiner(function)
    }
}

fn float_combiner<T: Real>(function: Binary) -> Option<Combine<T>> {
    Some(match function {
        Binary::Rem => each!(|x, y| x % y),
        Binary::FloorMod => each!(|x, y| floor_mod(x, y)),
        Binary::Pow => each!(|x, y| x.powf(y)),
        Binary::Atan2 => each!(|y, x| T::of(y.double().atan2(x.double()))),
        Binary::IfPositive => each!(|x, y| x * truth(y > T::zero())),
        _ => return None,
    })
}

macro_rules! integer_arithmetic {
    ($($lane:ty),*) => {$(
        impl Arithmetic for $lane {
            fn own_combiner(function: Binary) -> Option<Combine<Self>> {
                Some(match function {
                    Binary::TruncateDiv => each!(|x, y| x / y),
                    Binary::FloorDiv => each!(|x, y| x / y - truth::<Self>(opposes(x % y, y))),
                    Binary::Rem => each!(|x, y| x % y),
                    Binary::FloorMod => each!(|x, y| floor_mod(x, y)),
                    Binary::Pow => each!(|x, y| power(x, y.0 as u64)),
                    Binary::IfPositive => each!(|x, y| x * truth::<Self>(y > Wrapping(0))),
                    Binary::And => each!(|x, y| x & y),
                    Binary::Or => each!(|x, y| x | y),
                    Binary::Xor => each!(|x, y| x ^ y),
                    Binary::LeftShift => each!(|x, y| x << y.0 as usize),
                    Binary::RightShift => each!(|x, y| x >> y.0 as usize),
                    _ => return None,
                })
            }
        }
    )*};
}

integer_arithmetic!(Int, Uint);

impl Arithmetic for crate::lane::C64 {
    fn own_combiner(_: Binary) -> Option<Combine<Self>> {
        None
    }
}

impl Arithmetic for C128 {
    fn own_combiner(function: Binary) -> Option<Combine<C128>> {
        let power: Combine<C128> = each!(|x, y| x.powc(y));
        (function == Binary::Pow).then_some(power)
    }
}

/// Whether a remainder lies on the other side of zero from its divisor.
fn opposes<T: Lane + PartialOrd>(remainder: T, divisor: T) -> bool {
    !remainder.is_zero() && (remainder < T::zero()) != (divisor < T::zero())
}

fn floor_mod<T: Lane + PartialOrd>(x: T, y: T) -> T {
    let remainder = x % y;
    if opposes(remainder, y) { remainder + y } else { remainder }
}

fn power<T: Lane>(mut base: T, mut exponent: u64) -> T {
    let mut result = T::one();
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = result * base;
        }
        (base, exponent) = (base * base, exponent / 2);
    }
    result
}
