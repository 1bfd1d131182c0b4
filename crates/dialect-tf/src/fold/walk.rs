//! Strided walks through a tensor. Slices, transposes, broadcasts and tiles are all of this form.

use crate::types::Dims;
use smallvec::SmallVec;

/// Yields the offset of each point of a grid, in row-major order.
#[derive(Clone)]
pub(super) struct Walk {
    axes: SmallVec<[Axis; 6]>,
    /// `None` once the walk is over.
    offset: Option<i64>,
}

#[derive(Clone, Copy)]
struct Axis {
    size: i64,
    stride: i64,
    at: i64,
}

/// How far apart the neighbours along each axis are. Those of an empty shape may be anything.
pub(super) fn strides(shape: &[i64]) -> Dims {
    let mut strides = Dims::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis]);
    }
    strides
}

/// The offset of the point with these indices.
pub(super) fn offset(indices: &[i64], strides: &[i64]) -> i64 {
    let terms = indices.iter().zip(strides).map(|(&index, &stride)| index.wrapping_mul(stride));
    terms.fold(0, i64::wrapping_add)
}

impl Walk {
    /// A walk from `start` along axes that each have a size and a stride.
    pub fn new(start: i64, axes: impl IntoIterator<Item = (i64, i64)>) -> Walk {
        let axes = axes.into_iter().filter(|&(size, _)| size != 1);
        let axes: SmallVec<_> = axes.map(|(size, stride)| Axis { size, stride, at: 0 }).collect();
        Walk { offset: axes.iter().all(|axis: &Axis| axis.size > 0).then_some(start), axes }
    }

    /// The box of these `sizes` that starts at `begin` in a tensor of this `shape`.
    pub fn window(shape: &[i64], begin: &[i64], sizes: &[i64]) -> Walk {
        let strides = strides(shape);
        Walk::new(offset(begin, &strides), sizes.iter().copied().zip(strides))
    }

    /// Some axes of `shape`, in the given order.
    pub fn along(shape: &[i64], axes: impl IntoIterator<Item = usize>) -> Walk {
        let strides = strides(shape);
        Walk::new(0, axes.into_iter().map(|axis| (shape[axis], strides[axis])))
    }

    /// For each element of a tensor of shape `to`, the element of `from` that is broadcast there.
    pub fn broadcast(from: &[i64], to: &[i64]) -> Option<Walk> {
        let (added, kept) = to.split_at(to.len().checked_sub(from.len())?);
        if from.iter().zip(kept).any(|(&from, &to)| from != 1 && from != to) {
            return None;
        }
        let own =
            from.iter().zip(strides(from)).map(|(&n, stride)| if n == 1 { 0 } else { stride });
        Some(Walk::new(0, added.iter().map(|&size| (size, 0)).chain(kept.iter().copied().zip(own))))
    }

    /// The same walk, started `distance` further on.
    pub fn shifted(&self, distance: usize) -> Walk {
        Walk { axes: self.axes.clone(), offset: self.offset.map(|start| start + distance as i64) }
    }
}

impl Iterator for Walk {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let current = self.offset.take()?;
        let mut next = current;
        for axis in self.axes.iter_mut().rev() {
            if axis.at + 1 < axis.size {
                axis.at += 1;
                self.offset = Some(next + axis.stride);
                break;
            }
            next -= std::mem::take(&mut axis.at) * axis.stride;
        }
        Some(current as usize)
    }
}
