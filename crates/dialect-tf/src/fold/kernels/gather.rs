//! Reading a tensor at indices that another holds.

use super::{Call, all_ints, axis_of, indices_in, joined, product};
use crate::fold::canvas::{self, Canvas};
use crate::fold::number::Num;
use crate::fold::walk::{offset, strides};
use crate::types::Dims;
use atoll_ir_core::Dense;

pub(super) fn gather(call: Call<'_>) -> Option<Dense> {
    let (x, indices) = (call.inputs.first()?, call.inputs.get(1)?);
    let (shape, rank) = (x.shape(), indices.shape().len());
    let batch = match call.int_attr("batch_dims").unwrap_or(0) {
        batch if batch < 0 => canvas::axis(batch, rank)?,
        batch => canvas::axis(batch, rank + 1)?,
    };
    let axis = call.inputs.get(2).map_or(Some(0), |axis| axis_of(x, axis))?;
    if axis >= shape.len() || batch > axis || shape[..batch] != indices.shape()[..batch] {
        return None;
    }
    let own = &indices.shape()[batch..];
    let result = joined(&[&shape[..axis], own, &shape[axis + 1..]]);
    let indices = indices_in(indices, shape[axis])?;
    let (outer, count, inner) =
        (product(&shape[batch..axis]), product(own), product(&shape[axis + 1..]));
    let offsets = (0..).map(|at: usize| {
        let row = at / inner / count;
        let index = indices[row / outer * count + at / inner % count];
        (row * shape[axis] as usize + index as usize) * inner + at % inner
    });
    canvas::select(x, &result, offsets)
}

/// Slices of a tensor, each named by its first few indices.
pub(super) struct Slices {
    /// The offset at which each starts.
    starts: Vec<usize>,
    len: usize,
    /// The shape of all of them together.
    pub shape: Dims,
}

impl Slices {
    /// The last dimension of `indices` runs over the leading dimensions of `whole`.
    pub fn new(whole: &[i64], indices: &Dense) -> Option<Slices> {
        let (&depth, outer) = indices.shape().split_last()?;
        let (indexed, inner) = whole.split_at_checked(depth as usize)?;
        let (indices, strides) = (all_ints(indices)?, strides(whole));
        canvas::afford_list::<usize>(product(outer))?;
        let starts = (0..product(outer)).map(|row| {
            let point = &indices[row * indexed.len()..][..indexed.len()];
            let is_inside = point.iter().zip(indexed).all(|(at, &size)| (0..size).contains(at));
            is_inside.then(|| offset(point, &strides) as usize)
        });
        let starts = starts.collect::<Option<_>>()?;
        Some(Slices { starts, len: product(inner), shape: joined(&[outer, inner]) })
    }

    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        self.starts.iter().flat_map(|&start| start..start + self.len)
    }
}

pub(super) fn gather_nd(call: Call<'_>) -> Option<Dense> {
    let [x, indices] = call.take()?;
    let slices = Slices::new(x.shape(), indices)?;
    canvas::select(x, &slices.shape, slices.offsets())
}

pub(super) fn partition(call: Call<'_>) -> Option<Vec<Dense>> {
    let [x, parts] = call.take()?;
    let inner = x.shape().strip_prefix(parts.shape())?;
    let mut rows = vec![Vec::new(); call.result_count()];
    for (row, part) in indices_in(parts, rows.len() as i64)?.into_iter().enumerate() {
        rows[part as usize].push(row);
    }
    let len = product(inner);
    let parts = rows.iter().map(|rows| {
        let offsets = rows.iter().flat_map(|row| row * len..(row + 1) * len);
        canvas::select(x, &joined(&[&[rows.len() as i64], inner]), offsets)
    });
    parts.collect()
}

pub(super) fn invert_permutation(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take().filter(|[x]| x.shape().len() == 1)?;
    let order = indices_in(x, x.len() as i64)?;
    let mut inverse = Canvas::new(x.ty().element(), x.shape())?;
    let mut is_taken = vec![false; order.len()];
    for (from, to) in order.into_iter().enumerate() {
        (!std::mem::replace(&mut is_taken[to as usize], true)).then_some(())?;
        inverse.set(to as usize, Num::index(from));
    }
    Some(inverse.finish())
}

pub(super) fn reverse_sequence(call: Call<'_>) -> Option<Dense> {
    let [x, lengths] = call.take()?;
    let (shape, strides) = (x.shape(), strides(x.shape()));
    let axis = |key| usize::try_from(call.int_attr(key)?).ok().filter(|&axis| axis < shape.len());
    let (batch, time) = (axis("batch_dim")?, axis("seq_dim")?);
    (batch != time && lengths.shape() == [shape[batch]]).then_some(())?;
    let lengths = indices_in(lengths, shape[time].saturating_add(1))?;
    let offsets = (0..).map(|at: i64| {
        let index = |axis: usize| at / strides[axis] % shape[axis];
        let (len, step) = (lengths[index(batch) as usize], index(time));
        (if step < len { at + (len - 1 - 2 * step) * strides[time] } else { at }) as usize
    });
    canvas::select(x, shape, offsets)
}
