//! Ops that rearrange, join, divide and pad tensors.

use super::Node;
use super::dims::{self, join};
use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Type};
use smallvec::smallvec;

pub(super) fn constant(node: &Node<'_>) -> Option<Type> {
    node.attr(atoll_ir_core::ops::VALUE)?.ty()
}

/// Result `index` has the shape of operand `index`.
pub(super) fn each_operand(node: &Node<'_>, index: usize) -> Option<Dims> {
    node.dims(index)
}

pub(super) fn all_operands(node: &Node<'_>) -> Option<Dims> {
    node.merged(0..node.operand_count())
}

pub(super) fn shape(node: &Node<'_>, index: usize) -> Option<Dims> {
    Some(smallvec![node.shape(index).map_or(DYNAMIC, |shape| shape.len() as i64)])
}

pub(super) fn ensure_shape(node: &Node<'_>) -> Option<Dims> {
    node.attr("shape")?;
    match (node.shape_attr("shape"), node.dims(0)) {
        (Some(promised), Some(own)) => types::merge_dims(&promised, &own),
        (promised, own) => promised.or(own),
    }
}

pub(super) fn bitcast(node: &Node<'_>) -> Option<Dims> {
    let width = |ty: Type| ty.element().bit_width().map(|bits| i64::from(bits.div_ceil(8)));
    let (from, to, mut shape) = (width(node.ty(0)?)?, width(node.result(0)?)?, node.dims(0)?);
    if from > to {
        shape.push(dims::divide(from, to)?);
    } else if from < to {
        dims::merge(shape.pop()?, dims::divide(to, from)?)?;
    }
    Some(shape)
}

pub(super) fn reshape(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.shape_in(1)?;
    let Some(input) = node.shape(0) else { return Some(shape) };
    let mut gaps = (0..shape.len()).filter(|&axis| shape[axis] == DYNAMIC);
    let known = |sizes: &[i64]| {
        let counts = |size: &&i64| **size != DYNAMIC;
        sizes.iter().filter(counts).try_fold(1i64, |all, &size| all.checked_mul(size))
    };
    match (gaps.next(), gaps.next()) {
        (_, Some(_)) => {}
        (Some(gap), None) if !input.contains(&DYNAMIC) && !shape.contains(&0) => {
            shape[gap] = dims::divide(known(input)?, known(&shape)?)?;
        }
        (None, None) if !input.contains(&DYNAMIC) => {
            dims::merge(known(input)?, known(&shape)?)?;
        }
        _ => {}
    }
    Some(shape)
}

pub(super) fn expand_dims(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0)?;
    shape.insert(dims::axis(node.value(1)?, shape.len() + 1)?, 1);
    Some(shape)
}

pub(super) fn squeeze(node: &Node<'_>) -> Option<Dims> {
    let (shape, axes) = (node.shape(0)?, node.ints("squeeze_dims")?);
    if axes.is_empty() {
        let kept = shape.iter().copied().filter(|&size| size != 1);
        return (!shape.contains(&DYNAMIC)).then(|| kept.collect());
    }
    let mut sizes: Vec<Option<i64>> = shape.iter().copied().map(Some).collect();
    for axis in axes {
        let axis = dims::axis(axis, shape.len())?;
        dims::merge(shape[axis], 1)?;
        sizes[axis] = None;
    }
    Some(sizes.into_iter().flatten().collect())
}

pub(super) fn transpose(node: &Node<'_>) -> Option<Dims> {
    let (input, order) = (node.shape(0), node.values(1));
    let rank = match (input, &order) {
        (Some(input), _) => input.len() as i64,
        (None, Some(order)) => order.len() as i64,
        (None, None) => node.size(1, 0),
    };
    // A scalar passes through whatever the order, so an order this short does not give the rank.
    if input.is_none() && rank < 2 {
        return None;
    }
    match (input, order) {
        (Some(input), Some(order)) if order.len() == input.len() => {
            order.iter().map(|&axis| Some(input[dims::axis(axis, input.len())?])).collect()
        }
        (Some(_), Some(_)) => None,
        _ => dims::unknown(rank),
    }
}

pub(super) fn tile(node: &Node<'_>) -> Option<Dims> {
    let multiples = match node.shape(0) {
        Some(input) => node.ranked_shape_in(1, input.len())?,
        None => node.shape_in(1)?,
    };
    let input = node.ranked(0, multiples.len())?;
    Some(input.iter().zip(multiples).map(|(&size, multiple)| dims::mul(size, multiple)).collect())
}

pub(super) fn broadcast_to(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.shape_in(1)?;
    let input = node.shape(0).unwrap_or_default();
    let skipped = shape.len().checked_sub(input.len())?;
    for (size, &own) in shape[skipped..].iter_mut().zip(input).filter(|(_, own)| **own > 1) {
        *size = dims::merge(*size, own)?;
    }
    Some(shape)
}

pub(super) fn broadcast_args(node: &Node<'_>) -> Option<Dims> {
    let ([a], [b]) = (node.sizes(0)?, node.sizes(1)?);
    Some(smallvec![if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.max(b) }])
}

pub(super) fn pack(node: &Node<'_>) -> Option<Dims> {
    let mut shape = all_operands(node)?;
    shape.insert(dims::axis(node.int("axis")?, shape.len() + 1)?, node.operand_count() as i64);
    Some(shape)
}

pub(super) fn unpack(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0)?;
    let count = shape.remove(dims::axis(node.int("axis")?, shape.len())?);
    dims::merge(count, node.result_count() as i64).map(|_| shape)
}

pub(super) fn concat(node: &Node<'_>) -> Option<Dims> {
    concat_along(node, 1..node.operand_count(), 0)
}

pub(super) fn concat_v2(node: &Node<'_>) -> Option<Dims> {
    let last = node.operand_count().checked_sub(1)?;
    concat_along(node, 0..last, last)
}

fn concat_along(node: &Node<'_>, parts: std::ops::Range<usize>, axis: usize) -> Option<Dims> {
    let rank = parts.clone().find_map(|part| node.shape(part))?.len();
    if rank == 0 {
        return None;
    }
    let mut shape = dims::unknown(rank as i64)?;
    let Some(axis) = node.value(axis) else { return Some(shape) };
    let axis = dims::axis(axis, rank)?;
    shape[axis] = 0;
    for part in parts {
        for (index, (all, size)) in shape.iter_mut().zip(node.ranked(part, rank)?).enumerate() {
            *all = if index == axis { dims::add(*all, size) } else { dims::merge(*all, size)? };
        }
    }
    Some(shape)
}

pub(super) fn split(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(1)?;
    let Some(axis) = node.value(0) else { return dims::unknown(shape.len() as i64) };
    let axis = dims::axis(axis, shape.len())?;
    shape[axis] = dims::divide(shape[axis], node.result_count() as i64)?;
    Some(shape)
}

pub(super) fn split_v(node: &Node<'_>) -> Option<Vec<Dims>> {
    let (input, count) = (node.shape(0)?, node.result_count());
    let Some(axis) = node.value(2) else {
        if count == 1 && node.values(1).is_some() {
            return Some(vec![input.into()]);
        }
        return Some(vec![dims::unknown(input.len() as i64)?; count]);
    };
    let axis = dims::axis(axis, input.len())?;
    let with_size = |size| join(&[&input[..axis], &[size], &input[axis + 1..]]);
    let Some(sizes) = node.values(1) else { return Some(vec![with_size(DYNAMIC); count]) };
    let given = sizes.iter().filter(|&&size| size != DYNAMIC).copied().fold(0, dims::add);
    let rest = dims::grow(input[axis], -given)?;
    Some(sizes.iter().map(|&size| with_size(if size == DYNAMIC { rest } else { size })).collect())
}

pub(super) fn pad(node: &Node<'_>) -> Option<Dims> {
    pad_by(node, 1)
}

pub(super) fn unpad(node: &Node<'_>) -> Option<Dims> {
    node.sizes::<2>(1).filter(|&[rank, _]| rank != DYNAMIC)?;
    pad_by(node, -1)
}

fn pad_by(node: &Node<'_>, sign: i64) -> Option<Dims> {
    let [rows, _] = node.sizes(1)?;
    let rank = dims::merge(rows, node.shape(0).map_or(DYNAMIC, |shape| shape.len() as i64))?;
    let Some(amounts) = node.values(1) else { return dims::unknown(rank) };
    let input = node.ranked(0, amounts.len() / 2)?;
    let padded = |(&size, pair): (&i64, &[i64])| {
        let total = Some(dims::add(pair[0], pair[1])).filter(|&total| total >= 0)?;
        dims::grow(size, sign * total)
    };
    input.iter().zip(amounts.chunks_exact(2)).map(padded).collect()
}

pub(super) fn one_hot(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0)?;
    shape.insert(dims::axis(node.int("axis")?, shape.len() + 1)?, node.size_in(1));
    Some(shape)
}

pub(super) fn diag(node: &Node<'_>) -> Option<Dims> {
    node.shape(0).map(|shape| join(&[shape, shape]))
}

pub(super) fn diag_part(node: &Node<'_>) -> Option<Dims> {
    let shape = node.shape(0)?;
    let (rows, columns) = shape.split_at(shape.len() / 2);
    types::merge_dims(rows, columns)
}

pub(super) fn coordinates(node: &Node<'_>) -> Option<Dims> {
    Some(smallvec![DYNAMIC, node.shape(0).map_or(DYNAMIC, |shape| shape.len() as i64)])
}

pub(super) fn reverse_sequence(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0)?;
    node.int("seq_dim")?;
    let batch = dims::axis(node.int("batch_dim")?, shape.len())?;
    shape[batch] = dims::merge(shape[batch], node.size(1, 0))?;
    Some(shape)
}

/// Takes the distinct slices along an axis.
pub(super) fn unique_along(node: &Node<'_>) -> Option<Dims> {
    dims::unknown(node.shape(0)?.len() as i64)
}

/// For each slice, the place of its like among the distinct ones.
pub(super) fn unique_places(node: &Node<'_>) -> Option<Dims> {
    let (Some(shape), Some(axes)) = (node.shape(0), node.values(1)) else {
        return Some(smallvec![DYNAMIC]);
    };
    Some(smallvec![shape[dims::axis(axes.first().copied().unwrap_or(0), shape.len())?]])
}

/// The coordinates of one index, or a column of them for each of several.
pub(super) fn unravel(node: &Node<'_>) -> Option<Dims> {
    match node.shape(0)? {
        [] => Some(smallvec![node.size(1, 0)]),
        indices => Some(smallvec![node.size(1, 0), dims::product(indices)]),
    }
}
