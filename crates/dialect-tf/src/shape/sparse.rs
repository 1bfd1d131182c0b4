//! Ops on sparse and ragged tensors.

use super::{Node, dims, math};
use crate::types::Dims;
use atoll_ir_core::DYNAMIC;
use smallvec::smallvec;

pub(super) fn fill_empty_rows(node: &Node<'_>) -> Option<Vec<Dims>> {
    let rank = node.size(2, 0);
    let count = dims::merge(node.size(0, 0), node.size(1, 0))?;
    let rows = node.shape_in(2).and_then(|shape| shape.first().copied()).unwrap_or(DYNAMIC);
    Some(vec![smallvec![DYNAMIC, rank], smallvec![DYNAMIC], smallvec![rows], smallvec![count]])
}

/// Reduces a sparse tensor to a dense one.
pub(super) fn reduce(node: &Node<'_>) -> Option<Dims> {
    math::reduced(&node.values(2)?, &node.values(3)?, node.flag("keep_dims")?)
}

/// The splits between the rows of several ranges, whose bounds are scalars or vectors.
pub(super) fn range_splits(node: &Node<'_>) -> Option<Dims> {
    let are_scalars = (0..3).all(|operand| node.shape(operand) == Some(&[]));
    let rows = (0..3).map(|operand| node.size(operand, 0)).try_fold(DYNAMIC, dims::merge)?;
    Some(smallvec![if are_scalars { 2 } else { dims::add(rows, 1) }])
}
