//! Ops on sparse and ragged tensors.

use super::dims::{self, join};
use super::{Node, math};
use crate::types::{self, Dims};
use atoll_ir_core::{Attr, DYNAMIC};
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

/// The indices, values and shape of a sparse tensor with this many values and dimensions.
fn sparse(count: i64, rank: i64) -> Vec<Dims> {
    vec![smallvec![count, rank], smallvec![count], smallvec![rank]]
}

/// The number of elements of an operand.
fn count(node: &Node<'_>, operand: usize) -> i64 {
    node.shape(operand).map_or(DYNAMIC, dims::product)
}

/// A sparse tensor of the rank of a dense operand.
pub(super) fn like_dense(node: &Node<'_>) -> Option<Vec<Dims>> {
    let second = if node.attr("set_operation").is_some() { node.shape(1) } else { None };
    let shape = node.shape(0).or(second);
    Some(sparse(DYNAMIC, shape.map_or(DYNAMIC, |shape| shape.len() as i64)))
}

pub(super) fn concat(node: &Node<'_>) -> Option<Vec<Dims>> {
    let parts = node.operand_count() / 3;
    let (mut rows, mut columns, mut rank) = (0, DYNAMIC, DYNAMIC);
    for part in 0..parts {
        rows = dims::add(rows, dims::merge(node.size(part, 0), node.size(parts + part, 0))?);
        columns = dims::merge(columns, node.size(part, 1))?;
        rank = dims::merge(rank, node.size(2 * parts + part, 0))?;
    }
    Some(vec![smallvec![rows, columns], smallvec![rows], smallvec![rank]])
}

/// The indices of each part, then the values of each, then the shapes.
pub(super) fn split(node: &Node<'_>, result: usize) -> Option<Dims> {
    match 3 * result / node.result_count() {
        0 => Some(smallvec![DYNAMIC, count(node, 3)]),
        1 => Some(smallvec![DYNAMIC]),
        _ => node.dims(3),
    }
}

pub(super) fn sliced_indices(node: &Node<'_>) -> Option<Dims> {
    Some(smallvec![DYNAMIC, count(node, 2)])
}

pub(super) fn bincount(node: &Node<'_>) -> Option<Dims> {
    let bins = node.value(3).filter(|&bins| bins >= 0)?;
    match *node.values(2)? {
        [_] => Some(smallvec![bins]),
        [rows, _] => Some(smallvec![rows, bins]),
        _ => None,
    }
}

/// The best paths of a search as sparse tensors, and then their probabilities.
pub(super) fn beams(node: &Node<'_>, result: usize) -> Option<Dims> {
    let paths = Some(node.result_count() / 3).filter(|&paths| paths > 0)?;
    let scores = || Some(smallvec![dims::merge(node.size(0, 1), node.size(1, 0))?, paths as i64]);
    sparse(DYNAMIC, 2).into_iter().nth(result / paths).or_else(scores)
}

/// The splits that give a row to each element of operand 0.
pub(super) fn element_splits(node: &Node<'_>) -> Option<Dims> {
    Some(smallvec![dims::add(count(node, 0), 1)])
}

/// A vector with an element for each row between the splits in an operand.
pub(super) fn rows<const SPLITS: usize>(node: &Node<'_>) -> Option<Dims> {
    Some(smallvec![dims::grow(node.size(SPLITS, 0), -1)?])
}

pub(super) fn ragged_to_dense(node: &Node<'_>) -> Option<Dims> {
    let partitions = node.attr("row_partition_types")?.as_array()?;
    let is_ragged = |kind: &&Attr| kind.as_str() != Some("FIRST_DIM_SIZE");
    let outer = dims::unknown(partitions.iter().filter(is_ragged).count() as i64)?;
    let own = node.shape(1).and_then(|values| Some(join(&[&outer, &[DYNAMIC], values.get(1..)?])));
    match (node.shape_in(0), own) {
        (Some(given), Some(own)) => types::merge_dims(&given, &own),
        (given, own) => given.or(own),
    }
}

pub(super) fn ragged_to_sparse(node: &Node<'_>) -> Option<Vec<Dims>> {
    let values = node.operand_count().checked_sub(1)?;
    let rank = node.shape(values).map_or(DYNAMIC, |shape| (values + shape.len()) as i64);
    Some(sparse(count(node, values), rank))
}

pub(super) fn ragged_to_variant(node: &Node<'_>) -> Option<Dims> {
    match node.flag("batched_input")? {
        true if node.operand_count() > 1 => rows::<0>(node),
        true => Some(smallvec![node.size(0, 0)]),
        false => Some(smallvec![]),
    }
}

/// Only the splits, which come before the values, are known to be vectors.
pub(super) fn ragged_from_variant(node: &Node<'_>, result: usize) -> Option<Dims> {
    (result + 1 < node.result_count()).then(|| smallvec![DYNAMIC])
}
