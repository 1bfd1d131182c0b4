//! An op with the values of its operands, and ways to read both.

use super::convert::to_dtype;
use crate::signature::attr_or_default;
use atoll_ir_core::{Attr, Body, Bytes, Op};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::{Binary, Comparison, DType, Error, Result, Tensor, Unary, bail, ensure};

/// How the results follow from a [`Call`].
#[derive(Clone, Copy)]
pub(super) enum Recipe {
    Unary(Unary),
    Binary(Binary),
    Compare(Comparison),
    /// One result from the operands alone.
    OfOne(fn(&Tensor) -> Result<Tensor>),
    OfTwo(fn(&Tensor, &Tensor) -> Result<Tensor>),
    One(fn(&Call<'_>) -> Result<Tensor>),
    Many(fn(&Call<'_>) -> Result<Vec<Tensor>>),
}

pub(super) struct Call<'a> {
    pub(super) ir: &'a Body,
    pub(super) op: Op,
    pub(super) inputs: &'a [Tensor],
}

impl<'a> Call<'a> {
    /// The op's name, without that of its dialect.
    pub(super) fn name(&self) -> &'static str {
        self.ir.name(self.op).trim_start_matches("tf.")
    }

    /// The operands, if there are `N`.
    pub(super) fn take<const N: usize>(&self) -> Result<&'a [Tensor; N]> {
        self.inputs.try_into().map_err(|_| self.wrong_count(N))
    }

    pub(super) fn only(&self) -> Result<&'a Tensor> {
        Ok(&self.take::<1>()?[0])
    }

    pub(super) fn with_two(
        &self,
        f: impl Fn(&Tensor, &Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let [x, y] = self.take()?;
        f(x, y)
    }

    pub(super) fn input(&self, index: usize) -> Result<&'a Tensor> {
        self.inputs.get(index).ok_or_else(|| self.wrong_count(index + 1))
    }

    fn wrong_count(&self, needed: usize) -> Error {
        Error::new(format_args!("expected {needed} operands, but found {}", self.inputs.len()))
    }

    pub(super) fn result_count(&self) -> usize {
        self.ir.results(self.op).len()
    }

    /// The element type of the first result.
    pub(super) fn dtype(&self) -> Result<DType> {
        let Some(&result) = self.ir.results(self.op).first() else { bail!("expected a result") };
        let ty = self.ir.ty(result);
        let Some(dtype) = to_dtype(ty) else { bail!("a result of type {ty} is not supported") };
        Ok(dtype)
    }

    pub(super) fn attr(&self, key: &str) -> Option<Attr> {
        attr_or_default(self.ir, self.op, key)
    }

    /// An attribute that must be there, and that `read` must understand.
    pub(super) fn read<T>(&self, key: &str, read: fn(&Attr) -> Option<T>) -> Result<T> {
        self.attr(key).as_ref().and_then(read).ok_or_else(|| bad_attribute(key))
    }

    pub(super) fn flag(&self, key: &str) -> bool {
        self.read(key, Attr::as_bool).unwrap_or(false)
    }

    pub(super) fn int(&self, key: &str) -> Result<i64> {
        self.read(key, Attr::as_int)
    }

    pub(super) fn size(&self, key: &str) -> Result<usize> {
        self.int(key)?.try_into().map_err(|_| bad_attribute(key))
    }

    pub(super) fn ints(&self, key: &str) -> Result<Vec<i64>> {
        self.read(key, Attr::to_ints)
    }

    pub(super) fn sizes(&self, key: &str) -> Result<Shape> {
        shape::from_ints(&self.ints(key)?)
    }

    pub(super) fn float(&self, key: &str) -> Result<f64> {
        self.read(key, Attr::as_float)
    }

    pub(super) fn bytes(&self, key: &str) -> Result<Bytes> {
        self.read(key, |attr| attr.as_bytes().cloned())
    }

    pub(super) fn is(&self, key: &str, text: &str) -> bool {
        self.attr(key).is_some_and(|attr| attr.as_str() == Some(text))
    }

    /// Whether `data_format` puts the channels of an image right after its batch.
    pub(super) fn has_channels_first(&self) -> Result<bool> {
        ensure!(!self.is("data_format", "NCHW_VECT_C"), "packed channels are not supported");
        Ok(["NCHW", "NCDHW", "CHANNELS_FIRST"].iter().any(|name| self.is("data_format", name)))
    }

    /// An image in the op's `data_format`, with its channels moved last.
    pub(super) fn channels_last(&self, image: &Tensor) -> Result<Tensor> {
        if self.has_channels_first()? {
            atoll_kernels::layout::move_axis(image, 1, image.rank().saturating_sub(1))
        } else {
            Ok(image.clone())
        }
    }

    /// Undoes [`Call::channels_last`].
    pub(super) fn in_data_format(&self, image: Tensor) -> Result<Tensor> {
        if self.has_channels_first()? {
            atoll_kernels::layout::move_axis(&image, image.rank().saturating_sub(1), 1)
        } else {
            Ok(image)
        }
    }
}

fn bad_attribute(key: &str) -> Error {
    Error::new(format_args!("the attribute `{key}` is missing or not valid"))
}

/// The dimension of `x` that a tensor of one integer names.
pub(super) fn axis_of(x: &Tensor, axis: &Tensor) -> Result<usize> {
    shape::axis(axis.to_int()?, x.rank())
}

/// The dimensions of `x` that a tensor of integers names.
pub(super) fn axes_of(x: &Tensor, axes: &Tensor) -> Result<Shape> {
    short_ints(axes)?.into_iter().map(|axis| shape::axis(axis, x.rank())).collect()
}

/// The elements of a tensor that has one or two integers for each dimension of another.
pub(super) fn short_ints(x: &Tensor) -> Result<Vec<i64>> {
    ensure!(x.len() <= 2 * shape::MAX_RANK, "expected a few integers, but found {}", x.len());
    x.to_ints()
}

/// A tensor of one integer, which is not negative.
pub(super) fn size_in(x: &Tensor) -> Result<usize> {
    Ok(shape::from_ints(&[x.to_int()?])?[0])
}

/// A matrix with a size before and a size after each of some dimensions.
pub(super) fn margins_in(x: &Tensor) -> Result<Vec<[usize; 2]>> {
    shape::expect(x.shape(), &[x.dims::<2>()?[0], 2])?;
    Ok(shape::from_ints(&short_ints(x)?)?.as_chunks().0.to_vec())
}

/// Sizes or positions, as a vector.
pub(super) fn vector_of(sizes: &[usize]) -> Tensor {
    Tensor::vector(sizes.iter().map(|&size| size as i64).collect())
}

pub(super) fn zero_like(x: &Tensor) -> Result<Tensor> {
    Tensor::zeros(x.dtype(), &[])
}
