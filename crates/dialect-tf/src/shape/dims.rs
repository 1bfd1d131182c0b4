//! Arithmetic on sizes that may be unknown. What overflows is unknown too.

use crate::types::Dims;
use atoll_ir_core::DYNAMIC;
use smallvec::smallvec;

/// The most dimensions that TensorFlow gives a tensor.
pub(super) const MAX_RANK: usize = 254;

/// A shape of which only the rank is known, if that is.
pub(super) fn unknown(rank: i64) -> Option<Dims> {
    let rank = usize::try_from(rank).ok().filter(|&rank| rank <= MAX_RANK)?;
    Some(smallvec![DYNAMIC; rank])
}

pub(super) fn with_rank(shape: Option<&[i64]>, rank: usize) -> Option<Dims> {
    match shape {
        Some(shape) => (shape.len() == rank).then(|| shape.into()),
        None => unknown(rank as i64),
    }
}

/// The index of a dimension, given one that may count from the end.
pub(super) fn axis(axis: i64, rank: usize) -> Option<usize> {
    let index = if axis < 0 { axis + rank as i64 } else { axis };
    usize::try_from(index).ok().filter(|&index| index < rank)
}

pub(super) fn join(parts: &[&[i64]]) -> Dims {
    parts.iter().flat_map(|part| part.iter().copied()).collect()
}

/// The leading dimensions of `shape`, and its last `N`.
pub(super) fn split_last<const N: usize>(shape: &[i64]) -> Option<(&[i64], [i64; N])> {
    shape.split_last_chunk().map(|(leading, last)| (leading, *last))
}

/// The size of a dimension that is both `a` and `b`.
pub(super) fn merge(a: i64, b: i64) -> Option<i64> {
    if a == DYNAMIC { Some(b) } else { (b == DYNAMIC || a == b).then_some(a) }
}

pub(super) fn add(a: i64, b: i64) -> i64 {
    if a < 0 || b < 0 { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

/// `size` changed by a known amount, which must not make it negative.
pub(super) fn grow(size: i64, amount: i64) -> Option<i64> {
    if size == DYNAMIC { Some(size) } else { size.checked_add(amount).filter(|&size| size >= 0) }
}

pub(super) fn mul(a: i64, b: i64) -> i64 {
    match (a, b) {
        (0, _) | (_, 0) => 0,
        _ if a < 0 || b < 0 => DYNAMIC,
        _ => a.checked_mul(b).unwrap_or(DYNAMIC),
    }
}

pub(super) fn product(sizes: &[i64]) -> i64 {
    if sizes.contains(&DYNAMIC) { DYNAMIC } else { sizes.iter().copied().fold(1, mul) }
}

/// The size of each of `parts` equal parts.
pub(super) fn divide(size: i64, parts: i64) -> Option<i64> {
    match size {
        _ if parts <= 0 => None,
        DYNAMIC => Some(DYNAMIC),
        _ => (size % parts == 0).then_some(size / parts),
    }
}

pub(super) fn min(a: i64, b: i64) -> i64 {
    if a == 0 || b == 0 { 0 } else { a.min(b) }
}
