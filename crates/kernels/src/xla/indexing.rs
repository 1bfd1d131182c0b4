//! Gathers and scatters.

use super::dims::{Indexing, Lambda};
use super::slices::{Cells, signed_indices, take};
use crate::builder::build;
use crate::shape::{self, Shape};
use crate::view::{Run, View};
use crate::{Result, Tensor, ensure, layout, limits};

/// The windows of `x` with these `sizes` that `indices` pick, each moved so that it lies within `x`.
/// The result has the given `shape`.
pub fn gather(
    x: &Tensor,
    indices: &Tensor,
    dims: &Indexing,
    sizes: &[usize],
    shape: &[usize],
) -> Result<Tensor> {
    if shape.contains(&0) {
        return Tensor::zeros(x.dtype(), shape);
    }
    ensure!(!x.is_empty(), "nothing can be gathered from an empty tensor");
    let sizes = Shape::from_iter(sizes.iter().map(|&size| size.max(1)));
    let corners = corners(x.shape(), indices, dims, &sizes)?;
    let order = batch_first(dims, shape.len());
    let window = View::block(x.shape(), &Shape::from_elem(0, x.rank()), &sizes)?;
    let gathered = build(&[x], &shape::pick(shape, &order), &mut |builder| {
        let (runs, mut to) = (Vec::from_iter(window.runs(0, window.len())), 0);
        for corner in &corners {
            for &run in &runs {
                let from = Run { start: run.start + corner.offset, ..run };
                builder.copy_run(Run::adjacent(to, run.len), x, from);
                to += run.len;
            }
        }
    })?;
    layout::transpose(&gathered, &layout::invert(&order)?)
}

/// `targets`, with `updates` combined into the windows that `indices` pick, in order. A window that
/// does not lie wholly within them is left out.
pub fn scatter(
    targets: Vec<Tensor>,
    indices: &Tensor,
    updates: &[Tensor],
    dims: &Indexing,
    combine: Lambda<'_>,
) -> Result<Vec<Tensor>> {
    let (shape, update) = (targets[0].shape(), &updates[0]);
    if update.is_empty() || targets[0].is_empty() {
        return Ok(targets);
    }
    let mut sizes = Shape::from_elem(1, shape.len());
    for (axis, &own) in dims.kept(shape.len()).into_iter().zip(&dims.window) {
        sizes[axis] = update.shape()[own];
    }
    limits::check_size(update.len(), size_of::<Move>())?;
    let window = View::block(shape, &Shape::from_elem(0, shape.len()), &sizes)?;
    let within = Vec::from_iter((0..window.len()).map(|turn| window.at(turn)));
    let mut moves = Vec::with_capacity(update.len());
    for (index, corner) in corners(shape, indices, dims, &sizes)?.into_iter().enumerate() {
        if !corner.was_moved {
            let places = (index * within.len()..).zip(&within);
            moves.extend(places.map(|(from, to)| Move { from, to: corner.offset + to }));
        }
    }
    let order = batch_first(dims, update.rank());
    let updates: Result<Vec<Tensor>> =
        updates.iter().map(|it| layout::transpose(it, &order)).collect();
    combine_into(targets, &updates?, &moves, combine)
}

/// The offset of an update, and that of the element which it is combined into.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) from: usize,
    pub(super) to: usize,
}

/// Makes the `moves` in rounds, each of which reaches an element at most once.
pub(super) fn combine_into(
    targets: Vec<Tensor>,
    updates: &[Tensor],
    moves: &[Move],
    combine: Lambda<'_>,
) -> Result<Vec<Tensor>> {
    let mut earlier = std::collections::HashMap::<usize, u32>::new();
    let mut dense = Vec::new();
    // Counting in a table the size of the target would make a loop of small updates quadratic.
    if targets[0].len() / 16 <= moves.len() {
        dense.resize(targets[0].len(), 0_u32);
    }
    let mut rounds = Vec::<[Vec<usize>; 2]>::new();
    for &Move { from, to } in moves {
        let count = if dense.is_empty() { earlier.entry(to).or_default() } else { &mut dense[to] };
        let round = std::mem::replace(count, *count + 1) as usize;
        rounds.resize_with(rounds.len().max(round + 1), Default::default);
        rounds[round][0].push(from);
        rounds[round][1].push(to);
    }
    let mut targets: Vec<Cells> = targets.into_iter().map(Cells::of).collect::<Result<_>>()?;
    for [from, to] in rounds {
        let olds = targets.iter().map(|target| target.read(&to));
        let news = updates.iter().map(|update| take(update, &from, &[from.len()]));
        let combined = combine(&olds.chain(news).collect::<Result<Vec<_>>>()?)?;
        for (target, values) in targets.iter_mut().zip(&combined) {
            target.write(&to, values)?;
        }
    }
    targets.into_iter().map(Cells::finish).collect()
}

/// The dimensions of a gathered tensor: those that run over indices, and then those of a window.
fn batch_first(dims: &Indexing, rank: usize) -> Shape {
    let batch = (0..rank).filter(|axis| !dims.window.contains(axis));
    batch.chain(dims.window.iter().copied()).collect()
}

/// Where a window starts.
struct Corner {
    offset: usize,
    /// Whether its index had put some of it outside the operand.
    was_moved: bool,
}

/// The corner of the window of each index, in a tensor of this `shape`.
fn corners(
    shape: &[usize],
    indices: &Tensor,
    dims: &Indexing,
    sizes: &[usize],
) -> Result<Vec<Corner>> {
    let (strides, vector) = (shape::strides(shape), dims.index_vector);
    let batch = Shape::from_iter((0..indices.rank()).filter(|&axis| axis != vector));
    // How far the operand moves along each dimension of the indices.
    let in_step = |axis: &usize| {
        let paired = dims.index_batch.iter().position(|own| own == axis);
        (indices.shape()[*axis], paired.map_or(0, |pair| strides[dims.operand_batch[pair]]))
    };
    let bases = View::new(0, &Vec::from_iter(batch.iter().map(in_step)));
    limits::check_size(bases.len(), size_of::<Corner>())?;
    let values = if vector < indices.rank() {
        signed_indices(&layout::move_axis(indices, vector, indices.rank() - 1)?)?
    } else {
        signed_indices(indices)?
    };
    let corner = |turn: usize| {
        let mut corner = Corner { offset: bases.at(turn), was_moved: false };
        for (&start, &axis) in values[turn * dims.index_map.len()..].iter().zip(&dims.index_map) {
            let inside = start.clamp(0, (shape[axis] - sizes[axis]) as i64);
            corner.offset += inside as usize * strides[axis] as usize;
            corner.was_moved |= inside != start;
        }
        corner
    };
    Ok((0..bases.len()).map(corner).collect())
}
