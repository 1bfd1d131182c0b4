//! The elements of one tensor in another shape or order.

use super::{Call, binary, dims_in, joined, only_int};
use crate::fold::canvas::{self, short_ints};
use crate::fold::walk::{Walk, strides};
use crate::types::{self, Dims};
use crate::{Tf, attrs};
use atoll_ir_core::Dense;

fn reshaped(x: &Dense, shape: &[i64]) -> Option<Dense> {
    (canvas::count(shape)? == x.len()).then(|| x.reshaped(shape))
}

pub(super) fn reshape(call: Call<'_>) -> Option<Dense> {
    let [x, shape] = call.take().filter(|[_, shape]| shape.shape().len() <= 1)?;
    let mut shape = short_ints(shape)?;
    if let Some(open) = shape.iter().position(|&size| size == -1) {
        shape[open] = 1;
        // If both shapes hold a zero, the other sizes settle the open one.
        let skips_zeros = shape.contains(&0);
        let count = |sizes: &[i64]| {
            let sizes = sizes.iter().copied().filter(|&size| size != 0 || !skips_zeros);
            canvas::count(&sizes.collect::<Dims>())
        };
        shape[open] = (count(x.shape())? / count(&shape)?) as i64;
    }
    reshaped(x, &shape)
}

pub(super) fn expand_dims(call: Call<'_>) -> Option<Dense> {
    let [x, axis] = call.take()?;
    let (outer, inner) = x.shape().split_at(canvas::axis(only_int(axis)?, x.shape().len() + 1)?);
    reshaped(x, &joined(&[outer, &[1], inner]))
}

pub(super) fn squeeze(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let axes = call.attr("squeeze_dims")?.to_ints()?;
    let axes = axes.iter().map(|&axis| canvas::axis(axis, x.shape().len()));
    let axes: Vec<usize> =
        axes.map(|axis| axis.filter(|&a| x.shape()[a] == 1)).collect::<Option<_>>()?;
    let stays =
        |&(axis, &size): &(usize, &i64)| size != 1 || !(axes.is_empty() || axes.contains(&axis));
    reshaped(
        x,
        &x.shape().iter().enumerate().filter(stays).map(|(_, &size)| size).collect::<Dims>(),
    )
}

pub(super) fn ensure_shape(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let wanted = attrs::as_shape(&call.attr("shape")?)?;
    wanted.is_none_or(|wanted| types::merge_dims(&wanted, x.shape()).is_some()).then(|| x.clone())
}

pub(super) fn broadcast_to(call: Call<'_>) -> Option<Dense> {
    let [x, shape] = call.take()?;
    let shape = dims_in(shape)?;
    canvas::select(x, &shape, Walk::broadcast(x.shape(), &shape)?)
}

pub(super) fn tile(call: Call<'_>) -> Option<Dense> {
    let [x, copies] = call.take()?;
    let copies = dims_in(copies).filter(|copies| copies.len() == x.shape().len())?;
    let size = |(&size, &copies): (&i64, &i64)| size.checked_mul(copies).filter(|_| copies >= 0);
    let shape: Dims = x.shape().iter().zip(&copies).map(size).collect::<Option<_>>()?;
    let axes = x.shape().iter().copied().zip(strides(x.shape())).zip(copies);
    canvas::select(x, &shape, Walk::new(0, axes.flat_map(|(own, copies)| [(copies, 0), own])))
}

pub(super) fn transpose(call: Call<'_>) -> Option<Dense> {
    let [x, order] = call.take()?;
    let (order, rank) = (dims_in(order)?, x.shape().len());
    let order: Vec<usize> = order.iter().map(|&a| canvas::axis(a, rank)).collect::<Option<_>>()?;
    if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
        return None;
    }
    let shape: Dims = order.iter().map(|&axis| x.shape()[axis]).collect();
    canvas::select(x, &shape, Walk::along(x.shape(), order))
}

pub(super) fn conjugate_transpose(call: Call<'_>) -> Option<Dense> {
    let x = transpose(call)?;
    let element = x.ty().element();
    if element.is_complex() { binary::zip(element, &x, &x, |x, _| Some(x.conj())) } else { Some(x) }
}

pub(super) fn reverse(call: Call<'_>) -> Option<Dense> {
    let [x, axes] = call.take()?;
    let (axes, rank) = (dims_in(axes)?, x.shape().len());
    let flags: Vec<i64> = if call.kind == Tf::Reverse {
        Some(axes.to_vec()).filter(|flags| flags.len() == rank)?
    } else {
        let mut flags = vec![0; rank];
        for axis in axes {
            let was_set = std::mem::replace(&mut flags[canvas::axis(axis, rank)?], 1) != 0;
            (!was_set).then_some(())?;
        }
        flags
    };
    let (mut start, mut strides) = (0, strides(x.shape()));
    for axis in (0..rank).filter(|&axis| flags[axis] != 0) {
        start += (x.shape()[axis] - 1) * strides[axis];
        strides[axis] = -strides[axis];
    }
    canvas::select(x, x.shape(), Walk::new(start, x.shape().iter().copied().zip(strides)))
}

pub(super) fn roll(call: Call<'_>) -> Option<Dense> {
    let [x, shifts, axes] =
        call.take().filter(|[_, shifts, axes]| shifts.shape() == axes.shape())?;
    let mut moves = short_ints(shifts)?.into_iter().zip(short_ints(axes)?);
    moves.try_fold(x.clone(), |x, (shift, axis)| {
        let axis = canvas::axis(axis, x.shape().len())?;
        let size = x.shape()[axis];
        let back = size - shift.checked_rem_euclid(size).unwrap_or(0);
        rearranged(&x, axis, size, |index| (index + back) % size)
    })
}

/// A tensor with `size` slices along `axis`, each the slice of `x` that `source` names.
pub(super) fn rearranged(
    x: &Dense,
    axis: usize,
    size: i64,
    source: impl Fn(i64) -> i64,
) -> Option<Dense> {
    let (own, inner) = (x.shape()[axis] as usize, super::product(&x.shape()[axis + 1..]));
    let offsets = (0..).map(|at: usize| {
        let (outer, index) = (at / inner / size as usize, at / inner % size as usize);
        (outer * own + source(index as i64) as usize) * inner + at % inner
    });
    canvas::select(x, &super::with_size(x.shape(), axis, size), offsets)
}

/// `DepthToSpace` and `SpaceToDepth`.
pub(super) fn move_blocks(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take().filter(|_| call.is_attr("data_format", "NHWC"))?;
    let &[n, h, w, c] = x.shape() else { return None };
    let b = call.int_attr("block_size").filter(|size| (2..1 << 16).contains(size))?;
    let (split, shape) = if call.kind == Tf::SpaceToDepth {
        ([n, h / b, b, w / b, b, c], [n, h / b, w / b, c.checked_mul(b * b)?])
    } else {
        ([n, h, w, b, b, c / (b * b)], [n, h.checked_mul(b)?, w.checked_mul(b)?, c / (b * b)])
    };
    canvas::count(&split).filter(|&count| count == x.len())?;
    canvas::select(x, &shape, Walk::along(&split, [0, 1, 3, 2, 4, 5]))
}
