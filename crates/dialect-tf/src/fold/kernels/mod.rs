//! Kernels: ops computed from constant operands.
//!
//! A kernel returns `None` where TensorFlow's would fail, as on a division by zero or an index out
//! of range. The op then stays, and fails when it runs.

mod binary;
mod cast;
mod gather;
pub(super) mod generate;
mod join;
mod layout;
mod matrix;
mod nn;
mod pad;
mod random;
mod reduce;
mod resize;
mod scatter;
mod search;
pub(super) mod strided;
mod strings;
mod table;
mod unary;
mod windows;

pub(super) use table::find;

use super::Site;
use super::canvas;
use super::number::Num;
use crate::types::Dims;
use atoll_ir_core::{Dense, Type};
use std::ops::Deref;

#[derive(Clone, Copy)]
pub(super) enum Kernel {
    /// A function of each element.
    Unary(fn(Num) -> Option<Num>),
    /// A function of each pair of elements, after broadcasting.
    Binary(fn(Num, Num) -> Option<Num>),
    One(fn(Call<'_>) -> Option<Dense>),
    Many(fn(Call<'_>) -> Option<Vec<Dense>>),
}

pub(super) fn run(kernel: Kernel, site: Site<'_>, inputs: &[Dense]) -> Option<Vec<Dense>> {
    let call = Call { site, inputs };
    let is_usable = |input: &Dense| canvas::count(input.shape()).is_some();
    if !inputs.iter().all(is_usable) || !table::accepts(site.kind, inputs.first()?.ty().element()) {
        return None;
    }
    let result = match kernel {
        Kernel::Unary(function) => unary::apply(call, function),
        Kernel::Binary(function) => binary::apply(call, function),
        Kernel::One(kernel) => kernel(call),
        Kernel::Many(kernel) => return kernel(call),
    };
    Some(vec![result?])
}

/// An op with the contents of all its operands.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    site: Site<'a>,
    inputs: &'a [Dense],
}

impl<'a> Deref for Call<'a> {
    type Target = Site<'a>;

    fn deref(&self) -> &Site<'a> {
        &self.site
    }
}

impl<'a> Call<'a> {
    /// The operands, if there are `N`.
    fn take<const N: usize>(self) -> Option<&'a [Dense; N]> {
        self.inputs.try_into().ok()
    }

    /// The element type of a result.
    fn element(self, result: usize) -> Option<Type> {
        Some(self.ir.ty(*self.ir.results(self.op).get(result)?).element())
    }

    fn result_count(self) -> usize {
        self.ir.results(self.op).len()
    }

    fn float_attr(self, key: &str) -> Option<f64> {
        self.attr(key)?.as_float()
    }

    fn is_attr(self, key: &str, text: &str) -> bool {
        self.attr(key).is_some_and(|attr| attr.as_str() == Some(text))
    }
}

/// The only element of a tensor of integers.
fn only_int(tensor: &Dense) -> Option<i64> {
    tensor.int(0).filter(|_| tensor.len() == 1)
}

/// The dimension of `x` that a tensor of one integer names.
fn axis_of(x: &Dense, axis: &Dense) -> Option<usize> {
    canvas::axis(only_int(axis)?, x.shape().len())
}

/// A vector with an integer for each dimension of some tensor.
fn dims_in(tensor: &Dense) -> Option<Dims> {
    (tensor.shape().len() == 1).then(|| canvas::short_ints(tensor).map(Dims::from_vec))?
}

/// Any number of indices, if each is below `limit` and none is negative.
fn indices_in(tensor: &Dense, limit: i64) -> Option<Vec<i64>> {
    all_ints(tensor).filter(|indices| indices.iter().all(|index| (0..limit).contains(index)))
}

fn all_ints(tensor: &Dense) -> Option<Vec<i64>> {
    canvas::afford_list::<i64>(tensor.len())?;
    tensor.to_ints()
}

/// The number of elements of part of an operand's shape.
fn product(sizes: &[i64]) -> usize {
    sizes.iter().product::<i64>() as usize
}

fn with_size(shape: &[i64], axis: usize, size: i64) -> Dims {
    let mut shape = Dims::from_slice(shape);
    shape[axis] = size;
    shape
}

fn without_axis(shape: &[i64], axis: usize) -> Dims {
    joined(&[&shape[..axis], &shape[axis + 1..]])
}

fn joined(parts: &[&[i64]]) -> Dims {
    parts.iter().flat_map(|part| part.iter().copied()).collect()
}

/// A vector of positions, as integers of type `element`.
fn positions(element: Type, positions: &[usize]) -> Option<Dense> {
    let values = positions.iter().map(|&position| Some(Num::index(position)));
    canvas::compute(element, &[positions.len() as i64], false, values)
}
