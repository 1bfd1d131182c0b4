//! Ops that pick or place elements by index.

use super::Node;
use super::dims::{self, join};
use crate::types::{self, Dims};
use atoll_ir_core::DYNAMIC;

pub(super) fn gather(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[node.shape(1)?, node.shape(0)?.get(1..)?]))
}

pub(super) fn gather_v2(node: &Node<'_>) -> Option<Dims> {
    let (params, indices) = (node.shape(0)?, node.shape(1)?);
    let given = node.int("batch_dims")?;
    let batch =
        usize::try_from(if given < 0 { given + indices.len() as i64 } else { given }).ok()?;
    let picked = indices.get(batch..)?;
    let Some(axis) = node.value(2) else {
        return dims::unknown((params.len() + indices.len()) as i64 - 1 - given);
    };
    let axis = dims::axis(axis, params.len())?;
    Some(join(&[&params[..axis], picked, &params[axis + 1..]]))
}

pub(super) fn resource_gather(node: &Node<'_>) -> Option<Dims> {
    let (params, indices) = (node.held(0)?.shape()?, node.shape(1)?);
    let batch = usize::try_from(node.int("batch_dims")?).ok()?;
    Some(join(&[params.get(..batch)?, indices.get(batch..)?, params.get(batch + 1..)?]))
}

pub(super) fn gather_nd(node: &Node<'_>) -> Option<Dims> {
    let params = node.held(0).or(node.ty(0).filter(|&ty| !types::is_resource(ty)))?.shape()?;
    let (&depth, batch) = node.shape(1)?.split_last()?;
    Some(join(&[batch, params.get(usize::try_from(depth).ok()?..)?]))
}

pub(super) fn dynamic_partition(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[&[DYNAMIC], node.shape(0)?.get(node.shape(1)?.len()..)?]))
}

pub(super) fn dynamic_stitch(node: &Node<'_>) -> Option<Dims> {
    let count = node.operand_count() / 2;
    let (mut rows, mut row): (i64, Option<Dims>) = (0, None);
    for part in 0..count {
        let last = node.values(part).map(|indices| indices.into_iter().max().unwrap_or(-1));
        rows = match last {
            Some(last) if rows != DYNAMIC => rows.max(last.saturating_add(1)),
            _ => DYNAMIC,
        };
        if let (Some(indices), Some(data)) = (node.shape(part), node.shape(count + part)) {
            let own = data.get(indices.len()..)?;
            row = Some(types::merge_dims(row.as_deref().unwrap_or(own), own)?);
        }
    }
    Some(join(&[&[rows], &row?]))
}

/// One row for each of an unknown number of segments.
pub(super) fn segments(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[&[DYNAMIC], node.shape(0)?.get(1..)?]))
}

/// As many rows as the last operand says.
pub(super) fn counted_segments(node: &Node<'_>) -> Option<Dims> {
    let count = node.size_in(node.operand_count().checked_sub(1)?);
    Some(join(&[&[count], node.shape(0)?.get(1..)?]))
}

pub(super) fn unsorted_segments(node: &Node<'_>) -> Option<Dims> {
    Some(join(&[&[node.size_in(2)], node.shape(0)?.get(node.shape(1)?.len()..)?]))
}

pub(super) fn top_k(node: &Node<'_>) -> Option<Dims> {
    let k = if node.operand_count() > 1 { node.size_in(1) } else { node.int("k")? };
    Some(join(&[node.shape(0)?.split_last()?.1, &[k]]))
}

pub(super) fn ragged_gather(node: &Node<'_>, result: usize) -> Option<Dims> {
    let values = node.operand_count().checked_sub(2)?;
    let row = if result + 1 < node.result_count() { &[] } else { node.shape(values)?.get(1..)? };
    Some(join(&[&[DYNAMIC], row]))
}

pub(super) fn approximate_top_k(node: &Node<'_>) -> Option<Dims> {
    /// Without the last step that picks `k`, a dimension that fits one tile is not reduced at all.
    const TILE: i64 = 128;
    let mut shape = node.dims(0)?;
    let axis = dims::axis(node.int("reduction_dimension")?, shape.len())?;
    node.int("reduction_input_size_override")?;
    if node.flag("aggregate_to_topk")? {
        shape[axis] = node.int("k")?;
    } else if shape[axis] > TILE {
        shape[axis] = DYNAMIC;
    }
    Some(shape)
}
