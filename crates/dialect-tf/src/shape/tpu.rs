//! Ops that move data between cores and replicas, and those of the sparse cores.

use super::dims::{self, join};
use super::{Node, array, handles};
use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Type};
use smallvec::smallvec;

/// How many parts each dimension is divided into, with one dimension or with all named.
fn partitions(node: &Node<'_>, parts: usize, rank: usize) -> Option<Dims> {
    let mut counts: Dims = smallvec![1; rank];
    match (node.int("partition_dim"), node.ints("partition_dims")) {
        (Some(-1), _) => {}
        (Some(axis), _) => counts[dims::axis(axis, rank)?] = parts as i64,
        (None, listed) => {
            for (count, own) in counts.iter_mut().zip(listed?) {
                *count = own;
            }
        }
    }
    Some(counts)
}

/// The whole of which the operands are parts. For variables, what they hold is what is divided.
pub(super) fn partitioned_input(node: &Node<'_>) -> Option<Type> {
    let whole =
        |part: Type| {
            let Some(shape) = part.shape() else { return Some(part) };
            let counts = partitions(node, node.operand_count(), shape.len())?;
            Some(part.with_shape(
                &shape.iter().zip(counts).map(|(&s, n)| dims::mul(s, n)).collect::<Dims>(),
            ))
        };
    let part = match node.flag("is_packed") {
        Some(_) => node.ty(0)?,
        None if node.attr("partition_dim").is_some() => handles::common_type(node)?,
        None => return None,
    };
    match types::subtypes(part) {
        &[held] if types::is_resource(part) => Some(types::with_subtypes(part, &[whole(held)?])),
        _ => whole(part),
    }
}

pub(super) fn partitioned_output(node: &Node<'_>) -> Option<Dims> {
    let whole = node.shape(0)?;
    let counts = partitions(node, node.result_count(), whole.len())?;
    whole.iter().zip(counts).map(|(&size, count)| dims::divide(size, count)).collect()
}

/// The count and the padding of each of `rank` dimensions.
fn grid(node: &Node<'_>, key: &str) -> Option<Vec<(i64, i64)>> {
    let (counts, mut paddings) = (node.ints(key)?, node.ints("paddings")?);
    paddings.resize(counts.len(), 0);
    Some(counts.into_iter().zip(paddings).collect())
}

pub(super) fn split_nd(node: &Node<'_>) -> Option<Dims> {
    let grid = grid(node, "num_splits")?;
    let whole = dims::with_rank(node.held(0).or(node.ty(0))?.shape(), grid.len())?;
    let part = |(&size, (count, padding))| dims::divide(dims::grow(size, padding)?, count);
    whole.iter().zip(grid).map(part).collect()
}

pub(super) fn concat_nd(node: &Node<'_>) -> Option<Dims> {
    let grid = grid(node, "num_concats")?;
    let part = dims::with_rank(array::all_operands(node).as_deref(), grid.len())?;
    let whole = |(&size, (count, padding)): (&i64, (i64, i64))| {
        dims::grow(dims::mul(size, count), padding.checked_neg()?)
    };
    part.iter().zip(grid).map(whole).collect()
}

pub(super) fn all_to_all(node: &Node<'_>) -> Option<Dims> {
    let (mut shape, count) = (node.dims(0)?, node.int("split_count")?);
    let joined = dims::axis(node.int("concat_dimension")?, shape.len())?;
    let split = dims::axis(node.int("split_dimension")?, shape.len())?;
    if shape[split] == DYNAMIC {
        return None;
    }
    shape[joined] = dims::mul(shape[joined], count);
    shape[split] = dims::divide(shape[split], count)?;
    Some(shape)
}

pub(super) fn all_gather(node: &Node<'_>) -> Option<Dims> {
    let (&rows, row) = node.shape(0)?.split_first()?;
    Some(join(&[&[node.int("group_size").map_or(DYNAMIC, |size| dims::mul(rows, size))], row]))
}

pub(super) fn reduce_scatter(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0)?;
    let [_, group] = node.sizes(1)?;
    if group == DYNAMIC {
        return dims::unknown(shape.len() as i64);
    }
    let axis = dims::axis(node.value(2)?, shape.len())?;
    shape[axis] = dims::divide(shape[axis], group)?;
    Some(shape)
}

/// The results are the tables that start at operand `FIRST`, updated.
pub(super) fn updated_tables<const FIRST: usize>(node: &Node<'_>, result: usize) -> Option<Dims> {
    node.dims(FIRST + result)
}

/// [`updated_tables`], and then the updated weights of a custom combiner.
pub(super) fn updated_tables_and_weights<const FIRST: usize>(
    node: &Node<'_>,
    result: usize,
) -> Option<Dims> {
    node.dims(if result + 1 == node.result_count() { 5 } else { FIRST + result })
}

pub(super) fn unstack_activations(node: &Node<'_>) -> Option<Vec<Dims>> {
    let (samples, features) = (node.ints("sample_counts")?, node.ints("features")?);
    Some(
        samples.into_iter().zip(features).map(|(rows, columns)| smallvec![rows, columns]).collect(),
    )
}

/// The row pointers of every minibatch, three lists of ids and gains, and their unpadded sizes.
pub(super) fn minibatches(node: &Node<'_>, result: usize) -> Option<Dims> {
    /// A sparse core reads this many pointers at once.
    const TILE: i64 = 8;
    let product =
        |keys: &[&str]| keys.iter().try_fold(1, |all, key| Some(dims::mul(all, node.int(key)?)));
    Some(match result {
        0 => {
            let pointers = product(&["num_replica", "num_sc_per_chip"])?;
            let pointers = dims::mul(dims::add(pointers, TILE - 1) / TILE, TILE);
            join(&[&[dims::mul(
                pointers,
                product(&["max_minibatches_per_sc", "num_sc_per_chip"])?,
            )]])
        }
        1..=3 => join(&[&[product(&["sample_count", "max_ids_per_chip_per_sample"])?]]),
        _ => Dims::new(),
    })
}
