//! Tensors made from a few numbers.

use super::{Call, all_ints, dims_in, joined, only_int, product};
use crate::fold::canvas;
use crate::fold::number::Num;
use crate::{Tf, types};
use atoll_ir_core::{Dense, Type};

/// The number of elements of a range.
pub(in crate::fold) fn range_len(start: Num, limit: Num, delta: Num) -> Option<i64> {
    if delta.is_zero() {
        return None;
    }
    if let (Some(start), Some(limit), Some(delta)) = (start.int(), limit.int(), delta.int()) {
        return limit.abs_diff(start).div_ceil(delta.unsigned_abs()).try_into().ok();
    }
    let len = ((limit - start) / delta).float()?.abs().ceil();
    len.is_finite().then_some(len as i64)
}

pub(super) fn lin_space(call: Call<'_>) -> Option<Dense> {
    let [start, stop, count] = call.take()?;
    let count = only_int(count).filter(|&count| count > 0)?;
    let (start, stop) = (Num::at(start, 0)?, Num::at(stop, 0)?);
    let step = (stop - start) / start.like((count - 1) as f64);
    let values = (0..count).map(|index| match index {
        0 => start,
        _ if index == count - 1 => stop,
        _ => start + step * start.like(index as f64),
    });
    canvas::compute(call.element(0)?, &[count], false, values.map(Some))
}

pub(super) fn fill(call: Call<'_>) -> Option<Dense> {
    let [shape, value] = call.take().filter(|[_, value]| value.len() == 1)?;
    canvas::splat(value, &dims_in(shape)?)
}

pub(super) fn zeros_like(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    canvas::splat(&canvas::zero(x.ty().element())?, x.shape())
}

pub(super) fn ones_like(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    canvas::compute(x.ty().element(), x.shape(), true, [Some(Num::index(1))])
}

pub(super) fn one_hot(call: Call<'_>) -> Option<Dense> {
    let [indices, depth, on, off] =
        call.take().filter(|[_, _, a, b]| a.len() == 1 && b.len() == 1)?;
    let (depth, rank) = (only_int(depth)?, indices.shape().len());
    let axis = canvas::axis(call.int_attr("axis").filter(|&axis| axis >= -1)?, rank + 1)?;
    let (outer, inner) = indices.shape().split_at(axis);
    canvas::paint([on, off], &joined(&[outer, &[depth], inner]), |canvas| {
        canvas.fill(off);
        let inner = product(inner);
        for (at, index) in all_ints(indices)?.into_iter().enumerate() {
            if (0..depth).contains(&index) {
                let row = at / inner * depth as usize + index as usize;
                canvas.copy(row * inner + at % inner, on, 0);
            }
        }
        Some(())
    })
}

pub(super) fn broadcast_args(call: Call<'_>) -> Option<Dense> {
    let [a, b] = call.take()?;
    let shape = types::broadcast_dims(&dims_in(a)?, &dims_in(b)?)?;
    Some(Dense::vector(call.element(0).filter(|ty| ty.is_int())?, &shape))
}

/// The rank, shape or size of constants that say more than their declared types.
pub(super) fn measure(call: Call<'_>) -> Option<Vec<Dense>> {
    let element = call.element(0).filter(|&ty| ty == Type::I32 || ty == Type::I64)?;
    let results = call.inputs.iter().map(|x| match call.kind {
        Tf::Rank => Dense::scalar(element, x.shape().len() as i64),
        Tf::Size => Dense::scalar(element, x.len() as i64),
        _ => Dense::vector(element, x.shape()),
    });
    Some(results.collect())
}
