//! Changes of element type, between tensors and to and from Rust's numbers.

use crate::compute::{BLOCK, elementwise};
use crate::lane::{Int, Lane, dispatch};
use crate::shape::{self, Shape};
use crate::{DType, Result, Tensor, bail, ensure};
use bytes::Bytes;
use std::num::Wrapping;

impl Tensor {
    /// The elements as another type. A float is rounded to the nearest float, or toward zero to an
    /// integer. An integer wraps. A complex number stands for its real part.
    pub fn cast(&self, dtype: DType) -> Result<Tensor> {
        let from = self.dtype();
        if from == dtype {
            return Ok(self.clone());
        }
        ensure!(from != DType::String, "strings cannot be cast to {dtype}");
        match dtype {
            DType::Bool => convert::<f64>(self, dtype),
            _ if dtype.is_int() && from.part().is_float() => float_to_int(self, dtype),
            _ => dispatch!(dtype, convert(self, dtype)),
        }
    }

    /// As [`Tensor::cast`], but a float drops the digits that a narrower one has no room for.
    pub fn cast_truncating(&self, dtype: DType) -> Result<Tensor> {
        let kept = match dtype.part() {
            _ if !self.dtype().part().is_float() || self.dtype() == dtype => {
                return self.cast(dtype);
            }
            DType::F32 => f32::MANTISSA_DIGITS,
            DType::F16 => half::f16::MANTISSA_DIGITS,
            DType::BF16 => half::bf16::MANTISSA_DIGITS,
            _ => return self.cast(dtype),
        };
        let mask = u64::MAX << (f64::MANTISSA_DIGITS - kept);
        let cut = elementwise(DType::C128, self.shape(), &[self], &|start, values| {
            self.read::<crate::lane::C128>(start, values);
            for part in bytemuck::cast_slice_mut::<_, f64>(values) {
                if !part.is_nan() {
                    *part = f64::from_bits(part.to_bits() & mask);
                }
            }
        });
        cut?.cast(dtype)
    }

    /// The same bytes as another type. A wider element becomes a last dimension of narrower ones,
    /// and the other way round.
    pub fn bitcast(&self, dtype: DType) -> Result<Tensor> {
        let (from, to) = (self.dtype().width(), dtype.width());
        if from == 0 || to == 0 || dtype == DType::Bool {
            bail!("the bits of {} cannot be read as {dtype}", self.dtype());
        }
        let mut shape = Shape::from_slice(self.shape());
        if from > to {
            shape.push(from / to);
        } else if from < to {
            let count = to / from;
            ensure!(shape.pop() == Some(count), "the last dimension must have size {count}");
        }
        let stored = self.stored_bytes();
        let bytes = if !self.is_splat() {
            stored.clone()
        } else if from <= to {
            Bytes::from(stored.repeat(to / from))
        } else if stored[to..] == stored[..from - to] {
            stored.slice(..to)
        } else {
            self.to_bytes()?
        };
        Tensor::from_bytes(dtype, &shape, bytes)
    }

    /// A tensor of any type of number, from integers.
    pub fn from_ints(dtype: DType, shape: &[usize], values: &[i64]) -> Result<Tensor> {
        if dtype.is_int() {
            return Tensor::from_lanes::<Int>(dtype, shape, bytemuck::cast_slice(values));
        }
        Tensor::from_vec(shape, values.to_vec())?.cast(dtype)
    }

    /// A tensor of any type of number, from floats.
    pub fn from_floats(dtype: DType, shape: &[usize], values: &[f64]) -> Result<Tensor> {
        Tensor::from_vec(shape, values.to_vec())?.cast(dtype)
    }

    /// A splat of any type of number.
    pub fn full(dtype: DType, shape: &[usize], value: f64) -> Result<Tensor> {
        Tensor::scalar(value).cast(dtype)?.splat(shape)
    }

    /// A scalar of the same type as this tensor.
    pub fn constant(&self, value: f64) -> Result<Tensor> {
        Tensor::scalar(value).cast(self.dtype())
    }

    /// All the elements, if they are integers or booleans.
    pub fn to_ints(&self) -> Result<Vec<i64>> {
        self.expect_ints()?;
        Ok(bytemuck::cast_vec(self.lanes::<Int>()?.into_owned()))
    }

    /// All the elements, if they are numbers or booleans.
    pub fn to_floats(&self) -> Result<Vec<f64>> {
        Ok(self.lanes()?.into_owned())
    }

    /// The only element, if it is an integer or a boolean.
    pub fn to_int(&self) -> Result<i64> {
        self.expect_ints()?;
        self.expect_one()?;
        Ok(self.get::<Int>(0).0)
    }

    /// The only element, if it is a number or a boolean.
    pub fn to_float(&self) -> Result<f64> {
        self.expect_one()?;
        Ok(self.lanes()?[0])
    }

    /// Whether a scalar is not zero or the empty string, or any other tensor has elements.
    pub fn to_bool(&self) -> Result<bool> {
        Ok(match self.dtype() {
            _ if self.rank() > 0 => !self.is_empty(),
            DType::String => !self.element(0).is_empty(),
            _ => self.get::<crate::lane::C128>(0) != 0.0.into(),
        })
    }

    /// The shape that this vector of sizes spells.
    pub fn to_shape(&self) -> Result<Shape> {
        let is_short = self.rank() <= 1 && self.len() <= shape::MAX_RANK;
        ensure!(is_short, "a tensor of shape {:?} does not spell a shape", self.shape());
        shape::from_ints(&self.to_ints()?)
    }

    fn expect_ints(&self) -> Result<()> {
        let dtype = self.dtype();
        ensure!(dtype.is_int() || dtype == DType::Bool, "expected integers, but found {dtype}");
        Ok(())
    }

    pub(crate) fn expect_one(&self) -> Result<()> {
        ensure!(self.len() == 1, "expected one value, but found shape {:?}", self.shape());
        Ok(())
    }
}

fn convert<T: Lane>(x: &Tensor, dtype: DType) -> Result<Tensor> {
    elementwise::<T>(dtype, x.shape(), &[x], &|start, values| x.read(start, values))
}

/// TensorFlow leaves the result to the processor if it is out of range. This is what x86 gives:
/// the least 32-bit or 64-bit integer, cut to size.
fn float_to_int(x: &Tensor, dtype: DType) -> Result<Tensor> {
    let least = if dtype.width() < 4 || dtype == DType::I32 { i32::MIN.into() } else { i64::MIN };
    let range = least as f64..least as f64 * if dtype == DType::U64 { -2.0 } else { -1.0 };
    elementwise::<Int>(dtype, x.shape(), &[x], &|start, values| {
        let floats = &mut [0.0_f64; BLOCK][..values.len()];
        x.read(start, floats);
        for (value, &float) in values.iter_mut().zip(&*floats) {
            let whole = if float < 0.0 { float as i64 } else { float as u64 as i64 };
            *value = Wrapping(if range.contains(&float) { whole } else { least });
        }
    })
}
