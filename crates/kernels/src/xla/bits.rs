//! Functions of the bits of numbers. An integer uses the low `bits` of its type.

use super::arithmetic::{map, zip};
use crate::lane::Int;
use crate::{DType, Result, Tensor};
use std::num::Wrapping;

/// Which way bits move, and what comes in behind them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    /// Up, with zeros.
    Left,
    /// Down, with zeros.
    Logical,
    /// Down, with copies of the top bit.
    Arithmetic,
}

fn unsigned(x: Int, bits: u32) -> u64 {
    x.0 as u64 & u64::MAX >> (64 - bits)
}

fn signed(x: Int, bits: u32) -> i64 {
    x.0 << (64 - bits) >> (64 - bits)
}

/// Shifts each element. A count that is negative or too large moves every bit out.
pub fn shift(how: Shift, x: &Tensor, counts: &Tensor, bits: u32) -> Result<Tensor> {
    zip(x, counts, |x: Int, count| {
        let count = unsigned(count, bits).min(64) as u32;
        Wrapping(match how {
            Shift::Left => x.0.unbounded_shl(count),
            Shift::Logical => unsigned(x, bits).unbounded_shr(count) as i64,
            Shift::Arithmetic => signed(x, bits).unbounded_shr(count),
        })
    })
}

/// How many bits of each element are set.
pub fn count_ones(x: &Tensor, bits: u32) -> Result<Tensor> {
    map(x, |x: Int| Wrapping(unsigned(x, bits).count_ones().into()))
}

/// How many bits of each element lie above the highest that is set.
pub fn leading_zeros(x: &Tensor, bits: u32) -> Result<Tensor> {
    map(x, |x: Int| Wrapping((unsigned(x, bits).leading_zeros() - (64 - bits)).into()))
}

/// Each integer, cut to `bits` and extended again.
pub fn wrap(x: &Tensor, bits: u32) -> Result<Tensor> {
    let is_signed = x.dtype().is_signed();
    map(x, |x: Int| Wrapping(if is_signed { signed(x, bits) } else { unsigned(x, bits) as i64 }))
}

/// An IEEE format, whose numbers are handled as the integers with their bits.
#[derive(Clone, Copy)]
struct Format {
    exponent: u32,
    mantissa: u32,
    integer: DType,
}

impl Format {
    fn of(dtype: DType) -> Result<Format> {
        let (exponent, mantissa, integer) = match dtype {
            DType::F8E5M2 => (5, 2, DType::U8),
            DType::F16 => (5, 10, DType::U16),
            DType::BF16 => (8, 7, DType::U16),
            DType::F32 => (8, 23, DType::U32),
            DType::F64 => (11, 52, DType::U64),
            _ => return Err(dtype.unsupported()),
        };
        Ok(Format { exponent, mantissa, integer })
    }

    fn sign(self) -> u64 {
        1 << (self.exponent + self.mantissa)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.mantissa)
    }

    /// The sign bit of a number, and the rest.
    fn split(self, x: Int) -> (u64, u64) {
        (x.0 as u64 & self.sign(), x.0 as u64 & (self.sign() - 1))
    }
}

/// Each float, rounded to a format with so many bits that has no subnormal numbers.
pub fn reduce_precision(x: &Tensor, exponent: u32, mantissa: u32) -> Result<Tensor> {
    if x.dtype() == DType::F8E4M3FN {
        let exponent = if exponent >= 4 { 8 } else { exponent };
        return reduce_precision(&x.cast(DType::F32)?, exponent, mantissa)?.cast(x.dtype());
    }
    let own = Format::of(x.dtype())?;
    let dropped = own.mantissa.saturating_sub(mantissa);
    let rounded = map(&x.bitcast(own.integer)?, |x: Int| {
        let (sign, mut size) = own.split(x);
        if size > own.infinity() {
            return x;
        }
        if dropped > 0 {
            // Ties go to even.
            size = (size + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped << dropped;
        }
        if exponent < own.exponent {
            let [bias, reach] =
                [own.exponent, exponent.max(1)].map(|bits| (1_u64 << (bits - 1)) - 1);
            size = match size >> own.mantissa {
                power if power > bias + reach => own.infinity(),
                power if power <= bias - reach => 0,
                _ => size,
            };
        }
        Wrapping((sign | size) as i64)
    });
    rounded?.bitcast(x.dtype())
}

/// The neighbour of each float of `x` on the side of the matching one of `goal`.
pub fn next_after(x: &Tensor, goal: &Tensor) -> Result<Tensor> {
    let own = Format::of(x.dtype())?;
    let stepped = zip(&x.bitcast(own.integer)?, &goal.bitcast(own.integer)?, |x: Int, goal| {
        let ((sign, size), (goal_sign, goal_size)) = (own.split(x), own.split(goal));
        match size {
            _ if size > own.infinity() => x,
            _ if goal_size > own.infinity() || x == goal || size | goal_size == 0 => goal,
            0 => Wrapping((goal_sign | 1) as i64),
            _ if sign == goal_sign && size < goal_size => x + Wrapping(1),
            _ => x - Wrapping(1),
        }
    });
    stepped?.bitcast(x.dtype())
}
