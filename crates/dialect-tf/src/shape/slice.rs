//! Slices.

use super::Node;
use super::dims;
use crate::types::Dims;
use atoll_ir_core::DYNAMIC;

pub(super) fn slice(node: &Node<'_>) -> Option<Dims> {
    let Some(sizes) = node.values(2) else {
        let rank = node.shape(0).map_or(DYNAMIC, |shape| shape.len() as i64);
        let rank = dims::merge(dims::merge(node.size(1, 0), node.size(2, 0))?, rank)?;
        return node.ranked_shape_in(2, usize::try_from(rank).ok()?);
    };
    let input = node.ranked(0, sizes.len())?;
    let begins = node.ranked_shape_in(1, sizes.len())?;
    let size = |((&size, &whole), &begin): ((&i64, &i64), &i64)| match (size, begin) {
        (DYNAMIC, DYNAMIC) => Some(DYNAMIC),
        (DYNAMIC, _) => dims::grow(whole, -begin),
        _ => Some(size),
    };
    sizes.iter().zip(&input).zip(&begins).map(size).collect()
}

pub(super) fn strided_slice(node: &Node<'_>) -> Option<Dims> {
    let (input, strides) = (node.shape(0)?, node.values(3)?);
    let (begins, ends) = (node.values(1), node.values(2));
    let count = dims::merge(node.size(1, 0), node.size(2, 0))?;
    dims::merge(count, strides.len() as i64).filter(|&count| count < 64)?;
    let (begin_mask, end_mask) = (node.int("begin_mask")?, node.int("end_mask")?);
    let (ellipsis, shrink) = (node.int("ellipsis_mask")?, node.int("shrink_axis_mask")?);
    let new_axis = node.int("new_axis_mask")? & !ellipsis;
    let has = |mask: i64, index: usize| mask >> index & 1 != 0;

    let mut shape = Dims::new();
    let mut rest = input;
    for (index, &stride) in strides.iter().enumerate() {
        if has(ellipsis, index) {
            let later = (index + 1..strides.len()).filter(|&later| !has(new_axis, later)).count();
            let (skipped, left) = rest.split_at(rest.len().checked_sub(later)?);
            shape.extend_from_slice(skipped);
            rest = left;
        } else if has(new_axis, index) {
            shape.push(1);
        } else {
            let (&size, left) = rest.split_first()?;
            rest = left;
            let bound = |mask, values: &Option<Vec<i64>>| match values {
                _ if has(mask, index) => Bound::Open,
                Some(values) => values.get(index).map_or(Bound::Unknown, |&at| Bound::At(at)),
                None => Bound::Unknown,
            };
            let bounds = [bound(begin_mask, &begins), bound(end_mask, &ends)];
            if stride == 0 {
                return None;
            } else if !has(shrink, index) {
                let are_known = begins.is_some() && ends.is_some();
                let is_usable = are_known || bounds == [Bound::Open; 2];
                shape.push(if is_usable { strided_size(size, bounds, stride) } else { DYNAMIC });
            }
        }
    }
    shape.extend_from_slice(rest);
    Some(shape)
}

/// One end of a range of indices.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Open,
    At(i64),
    Unknown,
}

/// How many indices of a dimension a range selects.
fn strided_size(size: i64, [begin, end]: [Bound; 2], stride: i64) -> i64 {
    let (first, last) = if stride > 0 { (0, size) } else { (size - 1, -1) };
    let place = |bound, open| match bound {
        _ if size == DYNAMIC => None,
        Bound::Open => Some(open),
        Bound::At(at) if at < 0 => Some((at + size).max(first.min(last))),
        Bound::At(at) => Some(at.min(first.max(last))),
        Bound::Unknown => None,
    };
    let (Some(begin), Some(end)) = (place(begin, first), place(end, last)) else { return DYNAMIC };
    let span = if stride > 0 { end - begin } else { begin - end };
    (span.max(0) as u64).div_ceil(stride.unsigned_abs()) as i64
}
