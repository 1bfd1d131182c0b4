//! Products and decompositions of matrices.

use super::Node;
use super::dims::{self, join, split_last};
use crate::types::{self, Dims};
use atoll_ir_core::DYNAMIC;
use smallvec::smallvec;

/// The rows and columns of the product of two matrices, each of which may be transposed first.
fn product(node: &Node<'_>, a: [i64; 2], b: [i64; 2], flags: [&str; 2]) -> Option<[i64; 2]> {
    let turn = |[rows, columns]: [i64; 2], flag| {
        node.flag(flag).map(|turned| if turned { [columns, rows] } else { [rows, columns] })
    };
    let ([rows, inner], [other, columns]) = (turn(a, flags[0])?, turn(b, flags[1])?);
    dims::merge(inner, other).map(|_| [rows, columns])
}

pub(super) fn matmul(node: &Node<'_>) -> Option<Dims> {
    let sizes = product(node, node.sizes(0)?, node.sizes(1)?, ["transpose_a", "transpose_b"])?;
    Some(Dims::from_slice(&sizes))
}

pub(super) fn sparse_dense_matmul(node: &Node<'_>) -> Option<Dims> {
    let sparse = node.ranked_shape_in(2, 2)?;
    let sizes = product(node, [sparse[0], sparse[1]], node.sizes(3)?, ["adjoint_a", "adjoint_b"])?;
    Some(Dims::from_slice(&sizes))
}

/// The batch dimensions of an operand, if known, and the sizes of its matrices.
fn matrices(node: &Node<'_>, operand: usize) -> Option<(Option<&'static [i64]>, [i64; 2])> {
    match node.shape(operand) {
        Some(shape) => split_last(shape).map(|(batch, matrix)| (Some(batch), matrix)),
        None => Some((None, [DYNAMIC; 2])),
    }
}

fn same_batch(a: Option<&[i64]>, b: Option<&[i64]>) -> Option<Dims> {
    types::merge_dims(a.or(b)?, b.or(a)?)
}

pub(super) fn batch_matmul<const BROADCASTS: bool>(node: &Node<'_>) -> Option<Dims> {
    let ((left, a), (right, b)) = (matrices(node, 0)?, matrices(node, 1)?);
    let batch =
        if BROADCASTS { types::broadcast_dims(left?, right?) } else { same_batch(left, right) };
    Some(join(&[&batch?, &product(node, a, b, ["adj_x", "adj_y"])?]))
}

pub(super) fn square(node: &Node<'_>) -> Option<Dims> {
    let (batch, [rows, columns]) = split_last(node.shape(0)?)?;
    Some(join(&[batch, &[dims::merge(rows, columns)?; 2]]))
}

pub(super) fn determinant(node: &Node<'_>) -> Option<Dims> {
    Some(split_last::<2>(node.shape(0)?)?.0.into())
}

pub(super) fn solve<const BROADCASTS: bool>(node: &Node<'_>) -> Option<Dims> {
    let ((left, [rows, columns]), (right, [other, count])) =
        (matrices(node, 0)?, matrices(node, 1)?);
    let batch =
        if BROADCASTS { types::broadcast_dims(left?, right?) } else { same_batch(left, right) };
    Some(join(&[&batch?, &[dims::merge(dims::merge(rows, columns)?, other)?, count]]))
}

pub(super) fn least_squares(node: &Node<'_>) -> Option<Dims> {
    let ((left, [_, columns]), (right, [_, count])) = (matrices(node, 0)?, matrices(node, 1)?);
    Some(join(&[&same_batch(left, right)?, &[columns, count]]))
}

pub(super) fn eigen(node: &Node<'_>, result: usize) -> Option<Dims> {
    match result {
        0 => square(node).map(|matrix| matrix[..matrix.len() - 1].into()),
        _ if node.flag("compute_v")? => square(node),
        _ => Some(smallvec![0]),
    }
}

pub(super) fn lu(node: &Node<'_>) -> Option<Vec<Dims>> {
    let matrix = square(node)?;
    let order = matrix[..matrix.len() - 1].into();
    Some(vec![matrix, order])
}

pub(super) fn qr(node: &Node<'_>) -> Option<Vec<Dims>> {
    let (batch, [rows, columns]) = split_last(node.shape(0)?)?;
    let inner = if node.flag("full_matrices")? { rows } else { dims::min(rows, columns) };
    Some(vec![join(&[batch, &[rows, inner]]), join(&[batch, &[inner, columns]])])
}

pub(super) fn svd(node: &Node<'_>, result: usize) -> Option<Dims> {
    if result > 0 && !node.flag("compute_uv")? {
        return Some(smallvec![0]);
    }
    let (batch, [rows, columns]) = split_last(node.shape(0)?)?;
    let (rank, size) = (dims::min(rows, columns), if result == 1 { rows } else { columns });
    Some(match result {
        0 => join(&[batch, &[rank]]),
        _ => join(&[batch, &[size, if node.flag("full_matrices")? { size } else { rank }]]),
    })
}

pub(super) fn matrix_diag(node: &Node<'_>) -> Option<Dims> {
    let shape = node.shape(0)?;
    Some(join(&[shape, &[*shape.last()?]]))
}

pub(super) fn matrix_diag_part(node: &Node<'_>) -> Option<Dims> {
    let (batch, [rows, columns]) = split_last(node.shape(0)?)?;
    Some(join(&[batch, &[dims::min(rows, columns)]]))
}

pub(super) fn matrix_set_diag(node: &Node<'_>) -> Option<Dims> {
    let (batch, matrix) = matrices(node, 0)?;
    let diagonals = node.shape(1).and_then(|shape| Some(shape.split_last()?.1));
    Some(join(&[&same_batch(batch, diagonals)?, &matrix]))
}

/// The lowest and the highest diagonal that an operand names.
fn band(node: &Node<'_>, operand: usize) -> Option<(i64, i64)> {
    let ends = node.values(operand).filter(|ends| ends.len() <= 2)?;
    let (low, high) = (i32::try_from(*ends.first()?).ok()?, i32::try_from(*ends.last()?).ok()?);
    (low <= high).then_some((low.into(), high.into()))
}

pub(super) fn band_diag(node: &Node<'_>) -> Option<Dims> {
    let (low, high) = band(node, 1)?;
    let (&length, batch) = node.shape(0)?.split_last()?;
    let batch = if low < high { batch.split_last()?.1 } else { batch };
    let least = [dims::grow(length, -high.min(0))?, dims::grow(length, low.max(0))?];
    let matrix = match [node.size_in(2), node.size_in(3)] {
        [DYNAMIC, DYNAMIC] => [least[0].max(least[1]); 2],
        [DYNAMIC, columns] => [least[0], columns],
        [rows, DYNAMIC] => [rows, least[1]],
        _ if length == DYNAMIC => return None,
        given => given,
    };
    Some(join(&[batch, &matrix]))
}

pub(super) fn band_diag_part(node: &Node<'_>) -> Option<Dims> {
    let (low, high) = band(node, 1)?;
    let (batch, [rows, columns]) = split_last(node.shape(0)?)?;
    let length = dims::grow(rows, high.min(0))?.min(dims::grow(columns, -low.max(0))?);
    let count: &[i64] = if low < high { &[high - low + 1] } else { &[] };
    Some(join(&[batch, count, &[length]]))
}

pub(super) fn band_set_diag(node: &Node<'_>) -> Option<Dims> {
    let (batch, matrix) = matrices(node, 0)?;
    let dropped = match band(node, 2) {
        Some((low, high)) if low < high => 2,
        None if batch.is_some() => return node.dims(0),
        _ => 1,
    };
    let diagonals = node.shape(1).and_then(|shape| shape.get(..shape.len().checked_sub(dropped)?));
    Some(join(&[&same_batch(batch, diagonals)?, &matrix]))
}

pub(super) fn einsum(node: &Node<'_>) -> Option<Dims> {
    let (inputs, output) = node.text("equation")?.split_once("->")?;
    let mut sizes = [None; 256];
    let mut batch = Some(Dims::new());
    if inputs.split(',').count() != node.operand_count() {
        return None;
    }
    for (operand, labels) in inputs.split(',').enumerate() {
        let (before, after) = labels.split_once("...").unwrap_or((labels, ""));
        let (named, has_batch) = (before.len() + after.len(), before.len() < labels.len());
        let shape = match node.dims(operand) {
            Some(shape) if shape.len() == named || (has_batch && shape.len() > named) => shape,
            Some(_) => return None,
            None => {
                if has_batch {
                    batch = None;
                }
                dims::unknown(named as i64)?
            }
        };
        let (front, rest) = shape.split_at(before.len());
        let (middle, back) = rest.split_at(rest.len() - after.len());
        for (label, &size) in before.bytes().chain(after.bytes()).zip(front.iter().chain(back)) {
            let known = &mut sizes[usize::from(label)];
            *known = Some(dims::merge(known.unwrap_or(DYNAMIC), size)?);
        }
        if let Some(so_far) = &batch {
            batch = Some(types::broadcast_dims(so_far, middle)?);
        }
    }
    let look_up = |labels: &str| -> Option<Dims> {
        labels.bytes().map(|label| sizes[usize::from(label)]).collect()
    };
    match output.split_once("...") {
        Some((before, after)) => Some(join(&[&look_up(before)?, &batch?, &look_up(after)?])),
        None => look_up(output),
    }
}
