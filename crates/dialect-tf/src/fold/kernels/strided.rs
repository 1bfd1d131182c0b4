//! Slices.

use super::{Call, dims_in};
use crate::fold::canvas;
use crate::fold::walk::{Walk, strides};
use crate::types::Dims;
use atoll_ir_core::Dense;

/// Evenly spaced indices along one dimension, all of them valid.
#[derive(Clone, Copy)]
pub(in crate::fold) struct Range {
    start: i64,
    step: i64,
    len: i64,
}

impl Range {
    /// Python's `[begin:end:step]` of a dimension of this size.
    pub fn new(size: i64, begin: Option<i64>, end: Option<i64>, step: i64) -> Option<Range> {
        let (first, last) = match step.signum() {
            1 => (0, size),
            -1 => (size - 1, -1),
            _ => return None,
        };
        let place =
            |at: i64| (if at < 0 { at + size } else { at }).clamp(first.min(last), first.max(last));
        let (start, stop) = (begin.map_or(first, place), end.map_or(last, place));
        let span = ((stop - start) * step.signum()).max(0) as u64;
        let len = span.div_ceil(step.unsigned_abs()) as i64;
        Some(Range { start, step: if len > 1 { step } else { 1 }, len })
    }

    /// Python's `[index]`.
    pub fn single(size: i64, index: i64) -> Option<Range> {
        Some(Range { start: canvas::axis(index, size as usize)? as i64, step: 1, len: 1 })
    }

    fn whole(size: i64) -> Range {
        Range { start: 0, step: 1, len: size }
    }

    pub fn indices(self) -> impl Iterator<Item = i64> {
        (0..self.len).map(move |index| self.start + index * self.step)
    }
}

pub(super) fn slice(call: Call<'_>) -> Option<Dense> {
    let [x, begin, sizes] = call.take()?;
    let (begin, mut sizes) = (dims_in(begin)?, dims_in(sizes)?);
    if begin.len() != x.shape().len() || sizes.len() != begin.len() {
        return None;
    }
    for ((size, &begin), &whole) in sizes.iter_mut().zip(&begin).zip(x.shape()) {
        let left = (0..=whole).contains(&begin).then(|| whole - begin)?;
        *size = if *size == -1 { left } else { Some(*size).filter(|&size| size <= left)? };
    }
    canvas::select(x, &sizes, Walk::window(x.shape(), &begin, &sizes))
}

pub(super) fn strided_slice(call: Call<'_>) -> Option<Dense> {
    let [x, ..] = call.take::<4>()?;
    let (shape, walk) = selection(call, x.shape())?;
    canvas::select(x, &shape, walk)
}

pub(super) fn gradient(call: Call<'_>) -> Option<Dense> {
    let [whole, .., part] = call.take::<5>()?;
    let whole = dims_in(whole).filter(|shape| canvas::count(shape).is_some())?;
    let (_, walk) = selection(call, &whole).filter(|(shape, _)| **shape == *part.shape())?;
    canvas::paint([part, &canvas::zero(part.ty().element())?], &whole, |canvas| {
        canvas.paste(part, walk);
        Some(())
    })
}

pub(super) fn update(call: Call<'_>) -> Option<Dense> {
    let [x, .., part] = call.take::<5>()?;
    let (shape, walk) = selection(call, x.shape())?;
    let sources = Walk::broadcast(part.shape(), &shape)?;
    canvas::paint([x, part], x.shape(), |canvas| {
        canvas.paste(x, 0..);
        walk.zip(sources).for_each(|(to, from)| canvas.copy(to, part, from));
        Some(())
    })
}

/// The shape and the elements of the part of a tensor that operands 1 to 3 and the masks select.
fn selection(call: Call<'_>, whole: &[i64]) -> Option<(Dims, Walk)> {
    let vector = |operand: usize| dims_in(call.inputs.get(operand)?);
    let (begin, end, steps) = (vector(1)?, vector(2)?, vector(3)?);
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let [open_begin, open_end, ellipsis, new_axis, shrink] =
        masks.map(|mask| call.int_attr(mask).unwrap_or(0));
    let count = steps.len();
    if begin.len() != count || end.len() != count || count >= 32 || ellipsis.count_ones() > 1 {
        return None;
    }
    let has = |mask: i64, index: usize| mask >> index & 1 != 0;
    let named = (0..count).filter(|&index| !has(ellipsis | new_axis, index)).count();
    let unnamed = whole.len().checked_sub(named)?;

    let (mut shape, mut ranges) = (Dims::new(), Vec::with_capacity(whole.len()));
    for index in 0..=count {
        let rest = &whole[ranges.len()..];
        if index == count || has(ellipsis, index) {
            let skipped = if index == count { rest } else { &rest[..unnamed] };
            shape.extend_from_slice(skipped);
            ranges.extend(skipped.iter().copied().map(Range::whole));
        } else if has(new_axis, index) {
            shape.push(1);
        } else if has(shrink, index) {
            ranges.push(Range::single(rest[0], begin[index]).filter(|_| steps[index] > 0)?);
        } else {
            let bound = |mask, at: &[i64]| (!has(mask, index)).then_some(at[index]);
            let (begin, end) = (bound(open_begin, &begin), bound(open_end, &end));
            let range = Range::new(rest[0], begin, end, steps[index])?;
            shape.push(range.len);
            ranges.push(range);
        }
    }
    let axes = ranges.iter().zip(strides(whole));
    let start = axes.clone().map(|(range, stride)| range.start * stride).fold(0, i64::wrapping_add);
    Some((shape, Walk::new(start, axes.map(|(range, stride)| (range.len, range.step * stride)))))
}
