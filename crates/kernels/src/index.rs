//! Reading and writing a tensor at indices that another holds.

use crate::binary::{Arithmetic, check_right_operand, combiner};
use crate::builder::build;
use crate::lane::dispatch;
use crate::shape::{self, Shape, product};
use crate::view::{Run, View};
use crate::{Binary, Result, Tensor, bail, ensure, layout, limits};

/// The slices of `x` along `axis` that `indices` name. The first `batch` dimensions of the two match.
pub fn gather(x: &Tensor, indices: &Tensor, axis: usize, batch: usize) -> Result<Tensor> {
    let ([outer, size, inner], whole) = (shape::around(x.shape(), axis)?, x.shape());
    let fits = batch <= axis && indices.shape().starts_with(&whole[..batch]);
    ensure!(fits, "{whole:?} and {:?} do not share {batch} batch dimensions", indices.shape());
    let own = &indices.shape()[batch..];
    let (count, per_batch) = (product(own), product(&whole[batch..axis]));
    let positions = positions(indices, size)?;
    build(&[x], &shape::join(&[&whole[..axis], own, &whole[axis + 1..]]), &mut |builder| {
        for row in 0..outer {
            let positions = &positions[row / per_batch * count..][..count];
            for (to, position) in (row * count..).zip(positions) {
                builder.copy(to * inner, x, (row * size + position) * inner, inner);
            }
        }
    })
}

/// The slices of `x` that `indices` name. Its last dimension runs over the leading ones of `x`.
pub fn gather_nd(x: &Tensor, indices: &Tensor) -> Result<Tensor> {
    let rows = Rows::at_points(x.shape(), indices)?;
    build(&[x], &rows.shape, &mut |builder| {
        for (to, &row) in rows.positions.iter().enumerate() {
            builder.copy(to * rows.len, x, row * rows.len, rows.len);
        }
    })
}

/// A block of `x` for each row of the matrix `corners`, which is first moved so that the block lies
/// within `x`.
pub fn gather_blocks(x: &Tensor, corners: &Tensor, sizes: &[usize]) -> Result<Tensor> {
    let [count, rank] = corners.dims()?;
    x.expect_rank(rank)?;
    let block = View::block(x.shape(), &Shape::from_elem(0, rank), sizes)?;
    let (corners, strides) = (corners.to_ints()?, shape::strides(x.shape()));
    build(&[x], &shape::join(&[&[count], sizes]), &mut |builder| {
        let mut to = 0;
        for row in 0..count {
            let mut offset = 0;
            for (axis, &index) in corners[row * rank..][..rank].iter().enumerate() {
                let room = x.shape()[axis] - sizes[axis];
                offset += room.min(index.max(0) as usize) * strides[axis] as usize;
            }
            for run in block.runs(0, block.len()) {
                let from = Run { start: run.start + offset, ..run };
                builder.copy_run(Run::adjacent(to, run.len), x, from);
                to += run.len;
            }
        }
    })
}

/// `x`, with `updates` combined into the slices along its first dimension that `indices` name, or
/// else written over them. A scalar updates all of them.
pub fn scatter(
    x: &Tensor,
    indices: &Tensor,
    updates: &Tensor,
    combine: Option<Binary>,
) -> Result<Tensor> {
    let [_, size, len] = shape::around(x.shape(), 0)?;
    let shape = shape::join(&[indices.shape(), &x.shape()[1..]]);
    let updates = if updates.rank() == 0 { updates.splat(&shape)? } else { updates.clone() };
    Rows { positions: positions(indices, size)?, len, shape }.update(x, &updates, combine)
}

/// As [`scatter`], for the slices that [`gather_nd`] would read.
pub fn scatter_nd(
    x: &Tensor,
    indices: &Tensor,
    updates: &Tensor,
    combine: Option<Binary>,
) -> Result<Tensor> {
    Rows::at_points(x.shape(), indices)?.update(x, updates, combine)
}

/// For each of `count` segments, the scalar `start` combined with the slices of `x` that have its
/// id. Slices with a negative id are dropped.
pub fn segments(
    x: &Tensor,
    ids: &Tensor,
    count: usize,
    (start, combine): (&Tensor, Binary),
) -> Result<Tensor> {
    let inner = after_prefix(x, ids)?;
    let mut positions = Vec::new();
    for id in ids.to_ints()? {
        positions.push(if id < 0 { DROPPED } else { position(id, count)? });
    }
    let rows = Rows { positions, len: product(inner), shape: Shape::from_slice(x.shape()) };
    rows.update(&start.splat(&shape::join(&[&[count], inner]))?, x, Some(combine))
}

/// The gradient of a [`gather`] along `axis` from a dimension of this size, with a vector of indices.
pub fn gather_gradient(dy: &Tensor, indices: &Tensor, axis: usize, size: usize) -> Result<Tensor> {
    let rows = layout::move_axis(dy, axis, 0)?;
    layout::move_axis(&segments(&rows, indices, size, (&dy.constant(0.0)?, Binary::Add))?, 0, axis)
}

/// For each of `count` parts, the slices of `x` that have its id.
pub fn partition(x: &Tensor, ids: &Tensor, count: usize) -> Result<Vec<Tensor>> {
    let rows = x.reshape(&shape::join(&[&[ids.len()], after_prefix(x, ids)?]))?;
    let mut parts = vec![Vec::new(); count];
    for (row, id) in positions(ids, count)?.into_iter().enumerate() {
        parts[id].push(row as i64);
    }
    parts.into_iter().map(|part| gather(&rows, &Tensor::vector(part), 0, 0)).collect()
}

/// A tensor whose slice `indices[i][j]` is `parts[i][j]`.
pub fn stitch(indices: &[Tensor], parts: &[Tensor]) -> Result<Tensor> {
    ensure!(!parts.is_empty() && parts.len() == indices.len(), "each part needs its indices");
    let inner = after_prefix(&parts[0], &indices[0])?;
    let total = indices.iter().fold(0_usize, |total, own| total.saturating_add(own.len()));
    limits::check_size(total, size_of::<usize>())?;
    let mut rows = Vec::new();
    for (indices, part) in indices.iter().zip(parts) {
        shape::expect(after_prefix(part, indices)?, inner)?;
        rows.push(positions(indices, i32::MAX as usize)?);
    }
    let count = rows.iter().flatten().max().map_or(0, |last| last + 1);
    let (zero, len) = (Tensor::zeros(parts[0].dtype(), &[])?, product(inner));
    let sources = Vec::from_iter(parts.iter().chain([&zero]));
    build(&sources, &shape::join(&[&[count], inner]), &mut |builder| {
        for (rows, part) in rows.iter().zip(parts) {
            for (from, row) in rows.iter().enumerate() {
                builder.copy(row * len, part, from * len, len);
            }
        }
    })
}

/// The dimensions of `x` after those that it shares with `ids`.
fn after_prefix<'a>(x: &'a Tensor, ids: &Tensor) -> Result<&'a [usize]> {
    match x.shape().strip_prefix(ids.shape()) {
        Some(inner) => Ok(inner),
        None => bail!("the shape {:?} does not start with {:?}", x.shape(), ids.shape()),
    }
}

fn position(index: i64, size: usize) -> Result<usize> {
    ensure!((index as u64) < size as u64, "index {index} is outside a dimension of size {size}");
    Ok(index as usize)
}

fn positions(indices: &Tensor, size: usize) -> Result<Vec<usize>> {
    indices.to_ints()?.into_iter().map(|index| position(index, size)).collect()
}

/// The position of a row that is not written.
const DROPPED: usize = usize::MAX;

/// Some slices of a tensor, seen as rows of a matrix.
struct Rows {
    positions: Vec<usize>,
    len: usize,
    /// The shape of all of them together.
    shape: Shape,
}

impl Rows {
    fn at_points(whole: &[usize], indices: &Tensor) -> Result<Rows> {
        let Some((&depth, outer)) = indices.shape().split_last() else {
            bail!("the indices cannot be a scalar");
        };
        let Some((indexed, inner)) = whole.split_at_checked(depth) else {
            bail!("{depth} indices are too many for the shape {whole:?}");
        };
        limits::check_size(product(outer), size_of::<usize>())?;
        let (indices, mut positions) = (indices.to_ints()?, vec![0; product(outer)]);
        for (row, point) in positions.iter_mut().zip(indices.chunks(depth.max(1))) {
            for (&index, &size) in point.iter().zip(indexed) {
                *row = *row * size + position(index, size)?;
            }
        }
        Ok(Rows { positions, len: product(inner), shape: shape::join(&[outer, inner]) })
    }

    fn update(&self, x: &Tensor, updates: &Tensor, combine: Option<Binary>) -> Result<Tensor> {
        shape::expect(updates.shape(), &self.shape)?;
        updates.dtype().expect(x.dtype())?;
        limits::check_steps(&[updates.len()])?;
        match combine {
            _ if updates.is_empty() || x.is_empty() => Ok(x.clone()),
            Some(function) => dispatch!(x.dtype(), accumulate(self, x, updates, function)),
            None => build(&[x, updates], x.shape(), &mut |builder| {
                builder.fill(x);
                for (from, row) in self.positions.iter().enumerate() {
                    builder.copy(row * self.len, updates, from * self.len, self.len);
                }
            }),
        }
    }
}

fn accumulate<T: Arithmetic>(
    rows: &Rows,
    x: &Tensor,
    updates: &Tensor,
    function: Binary,
) -> Result<Tensor> {
    check_right_operand(function, updates)?;
    let (combine, len) = (combiner::<T>(function, x.dtype())?, rows.len);
    let (mut totals, mut update) = (x.lanes::<T>()?.into_owned(), vec![T::zero(); len]);
    for (from, &row) in rows.positions.iter().enumerate() {
        if row != DROPPED {
            updates.read(from * len, &mut update);
            combine(&mut totals[row * len..][..len], &update);
        }
    }
    Tensor::from_lanes(x.dtype(), x.shape(), &totals)
}
