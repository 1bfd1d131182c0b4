//! Joining tensors and splitting them.

use super::{Call, all_ints, axis_of, joined, with_size, without_axis};
use crate::Tf;
use crate::fold::canvas;
use crate::fold::walk::Walk;
use crate::types::Dims;
use atoll_ir_core::Dense;

pub(super) fn concat(call: Call<'_>) -> Option<Dense> {
    let is_axis_first = call.kind == Tf::Concat;
    let (axis, parts) =
        if is_axis_first { call.inputs.split_first()? } else { call.inputs.split_last()? };
    let first = parts.first()?;
    let (axis, rank) = (axis_of(first, axis)?, first.shape().len());
    let mut size: i64 = 0;
    for shape in parts.iter().map(Dense::shape) {
        if shape.len() != rank || without_axis(shape, axis) != without_axis(first.shape(), axis) {
            return None;
        }
        size = size.checked_add(shape[axis])?;
    }
    let shape = with_size(first.shape(), axis, size);
    canvas::paint(parts, &shape, |canvas| {
        let mut begin = Dims::from_elem(0, rank);
        for part in parts {
            canvas.paste(part, Walk::window(&shape, &begin, part.shape()));
            begin[axis] += part.shape()[axis];
        }
        Some(())
    })
}

pub(super) fn pack(call: Call<'_>) -> Option<Dense> {
    let parts = call.inputs;
    let own = parts.first()?.shape();
    parts.iter().all(|part| part.shape() == own).then_some(())?;
    let axis = canvas::axis(call.int_attr("axis")?, own.len() + 1)?;
    let shape = joined(&[&own[..axis], &[parts.len() as i64], &own[axis..]]);
    canvas::paint(parts, &shape, |canvas| {
        let slice = Walk::along(&shape, (0..shape.len()).filter(|&other| other != axis));
        for (part, start) in parts.iter().zip(Walk::along(&shape, [axis])) {
            canvas.paste(part, slice.shifted(start));
        }
        Some(())
    })
}

pub(super) fn unpack(call: Call<'_>) -> Option<Vec<Dense>> {
    let [x] = call.take()?;
    let axis = canvas::axis(call.int_attr("axis")?, x.shape().len())?;
    let (parts, shape) =
        (cut(x, axis, &vec![1; call.result_count()])?, without_axis(x.shape(), axis));
    Some(parts.iter().map(|part| part.reshaped(&shape)).collect())
}

pub(super) fn split(call: Call<'_>) -> Option<Vec<Dense>> {
    let [axis, x] = call.take()?;
    let (axis, count) = (axis_of(x, axis)?, call.result_count());
    cut(x, axis, &vec![x.shape()[axis] / count as i64; count])
}

pub(super) fn split_v(call: Call<'_>) -> Option<Vec<Dense>> {
    let [x, sizes, axis] =
        call.take().filter(|[_, sizes, _]| sizes.len() == call.result_count())?;
    let (axis, mut sizes) = (axis_of(x, axis)?, all_ints(sizes)?);
    if let Some(open) = sizes.iter().position(|&size| size == -1) {
        sizes[open] = 0;
        sizes[open] = x.shape()[axis].checked_sub(total(&sizes)?)?;
    }
    cut(x, axis, &sizes)
}

pub(super) fn total(sizes: &[i64]) -> Option<i64> {
    sizes.iter().try_fold(0_i64, |sum, &size| sum.checked_add(size).filter(|_| size >= 0))
}

fn cut(x: &Dense, axis: usize, sizes: &[i64]) -> Option<Vec<Dense>> {
    total(sizes).filter(|&total| total == x.shape()[axis])?;
    let mut begin = Dims::from_elem(0, x.shape().len());
    let parts = sizes.iter().map(|&size| {
        let shape = with_size(x.shape(), axis, size);
        let window = Walk::window(x.shape(), &begin, &shape);
        begin[axis] += size;
        canvas::select(x, &shape, window)
    });
    parts.collect()
}
