//! Elementwise ops, reductions, ranges, Fourier transforms and random numbers.

use super::dims::{self, join};
use super::{Node, refine};
use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Type};
use smallvec::smallvec;

/// The type that all the operands share.
pub(super) fn same_type(node: &Node<'_>) -> Option<Type> {
    (0..node.operand_count()).filter_map(|operand| node.ty(operand)).reduce(refine)
}

pub(super) fn first_type(node: &Node<'_>) -> Option<Type> {
    node.ty(0)
}

pub(super) fn broadcast(node: &Node<'_>) -> Option<Type> {
    let (a, b) = (node.ty(0)?, node.ty(1)?);
    // Nearly always one operand has the shape of the result, and no new type is needed.
    match (a.shape()?, b.shape()?) {
        (left, right) if right.is_empty() || left == right => Some(a),
        ([], _) => Some(b),
        (left, right) => Some(a.with_shape(&types::broadcast_dims(left, right)?)),
    }
}

/// A comparison, which may be told to give one boolean for shapes that do not broadcast.
pub(super) fn compare(node: &Node<'_>) -> Option<Dims> {
    let (a, b) = (node.shape(0)?, node.shape(1)?);
    if node.flag("incompatible_shape_error")? {
        return types::broadcast_dims(a, b);
    }
    for (&a, &b) in a.iter().rev().zip(b.iter().rev()).rev() {
        match (a, b) {
            (1, _) | (_, 1) => {}
            (DYNAMIC, _) | (_, DYNAMIC) => return None,
            _ if a != b => return Some(Dims::new()),
            _ => {}
        }
    }
    types::broadcast_dims(a, b)
}

pub(super) fn select(node: &Node<'_>) -> Option<Dims> {
    let data = node.merged([1, 2])?;
    match node.shape(0) {
        Some([_, _, ..]) => node.merged(0..3),
        _ => Some(data),
    }
}

pub(super) fn select_v2(node: &Node<'_>) -> Option<Dims> {
    types::broadcast_dims(node.shape(0)?, &types::broadcast_dims(node.shape(1)?, node.shape(2)?)?)
}

/// Operands that are scalars or else share a shape.
pub(super) fn scalars_or_same(node: &Node<'_>) -> Option<Dims> {
    let count = node.operand_count();
    let wide = (0..count).filter(|&operand| node.shape(operand) != Some(&[]));
    if wide.clone().next().is_none() { Some(Dims::new()) } else { node.merged(wide) }
}

pub(super) fn reduce(node: &Node<'_>) -> Option<Dims> {
    let (input, keep) = (node.shape(0)?, node.flag("keep_dims")?);
    match node.values(1) {
        Some(axes) => reduced(input, &axes, keep),
        None if keep => dims::unknown(input.len() as i64),
        None => None,
    }
}

/// `input` without `axes`, or with ones in their place.
pub(super) fn reduced(input: &[i64], axes: &[i64], keep: bool) -> Option<Dims> {
    let mut sizes: smallvec::SmallVec<[Option<i64>; 6]> = input.iter().copied().map(Some).collect();
    for &axis in axes {
        sizes[dims::axis(axis, input.len())?] = keep.then_some(1);
    }
    Some(sizes.into_iter().flatten().collect())
}

pub(super) fn arg_reduce(node: &Node<'_>) -> Option<Dims> {
    match (node.shape(0)?, node.value(1)) {
        ([] | [_], _) => Some(Dims::new()),
        (input, Some(axis)) => reduced(input, &[axis], false),
        (input, None) => dims::unknown(input.len() as i64 - 1),
    }
}

pub(super) fn range(node: &Node<'_>) -> Option<Dims> {
    let (Some(start), Some(limit), Some(step)) = (node.tensor(0), node.tensor(1), node.tensor(2))
    else {
        return Some(smallvec![DYNAMIC]);
    };
    let count = if let (Some(start), Some(limit)) = (start.int(0), limit.int(0)) {
        let (span, step) = (i128::from(limit) - i128::from(start), i128::from(step.int(0)?));
        (step != 0 && span * step >= 0).then(|| (span.abs() + step.abs() - 1) / step.abs())?
    } else {
        let (start, limit, step) = (start.float(0)?, limit.float(0)?, step.float(0)?);
        // The kernel divides in the precision of its operands, and a last bit can add an element.
        let steps = if node.ty(0)?.element() == Type::F64 {
            (limit - start) / step
        } else {
            f64::from((limit as f32 - start as f32) / step as f32)
        };
        (steps.is_finite() && steps >= 0.0).then(|| steps.ceil() as i128)?
    };
    Some(smallvec![i64::try_from(count).ok()?])
}

pub(super) fn dense_bincount(node: &Node<'_>) -> Option<Dims> {
    let Some(bins) = node.value(1) else { return dims::unknown(node.shape(0)?.len() as i64) };
    match node.shape(0)? {
        [] | [_] => Some(smallvec![bins]),
        &[rows, _] => Some(smallvec![rows, bins]),
        _ => None,
    }
}

/// A transform of real numbers over the last `RANK` dimensions, or its inverse.
pub(super) fn real_fft<const RANK: usize, const FORWARD: bool>(node: &Node<'_>) -> Option<Dims> {
    let (batch, _) = dims::split_last::<RANK>(node.shape(0)?)?;
    let Some(mut lengths) = node.values(1) else { return Some(join(&[batch, &[DYNAMIC; RANK]])) };
    if FORWARD && let Some(last @ 1..) = lengths.last_mut() {
        *last = *last / 2 + 1;
    }
    (lengths.len() == RANK).then(|| join(&[batch, &lengths]))
}

/// Samples in the shape that operand 0 holds, for each element of operand 1.
pub(super) fn samples(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[&node.shape_in(0)?, node.shape(1)?]))
}

/// Quantizes or dequantizes, with one range or with a range for each slice along an axis.
pub(super) fn quantize(node: &Node<'_>, result: usize) -> Option<Dims> {
    match node.int("axis").unwrap_or(-1) {
        _ if result == 0 => node.dims(0),
        -1 => Some(Dims::new()),
        _ => node.ranked(node.operand_count().checked_sub(1)?, 1),
    }
}
