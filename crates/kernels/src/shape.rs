//! Arithmetic on shapes and axes.

use crate::{Result, bail, ensure};
use smallvec::SmallVec;

/// The size of each dimension of a tensor.
pub type Shape = SmallVec<[usize; 4]>;

/// The most dimensions that a tensor has, here as in TensorFlow.
pub const MAX_RANK: usize = 254;

/// The number of elements. If there is an answer, no product of some of the sizes overflows.
pub fn count(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MAX_RANK, "a tensor cannot have {} dimensions", shape.len());
    let bound = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size.max(1)));
    ensure!(isize::try_from(bound).is_ok(), "the shape {shape:?} has too many elements");
    Ok(if shape.contains(&0) { 0 } else { bound })
}

/// A shape from integers, none of which may be negative.
pub fn from_ints(sizes: &[i64]) -> Result<Shape> {
    ensure!(sizes.iter().all(|&size| size >= 0), "{sizes:?} holds a negative size");
    Ok(sizes.iter().map(|&size| size as usize).collect())
}

/// The index of a dimension, given one that may count from the end.
pub fn axis(axis: i64, rank: usize) -> Result<usize> {
    let index = if axis < 0 { axis + rank as i64 } else { axis };
    ensure!((0..rank as i64).contains(&index), "there is no axis {axis} among {rank} dimensions");
    Ok(index as usize)
}

/// The shape that two shapes broadcast to.
pub fn broadcast(a: &[usize], b: &[usize]) -> Result<Shape> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = Shape::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            bail!("the shapes {a:?} and {b:?} do not broadcast");
        }
    }
    Ok(shape)
}

/// Several shapes, end to end.
pub fn join(parts: &[&[usize]]) -> Shape {
    let mut shape = Shape::new();
    for part in parts {
        shape.extend_from_slice(part);
    }
    shape
}

/// An error, unless the two shapes are the same.
pub fn expect(found: &[usize], wanted: &[usize]) -> Result<()> {
    ensure!(found == wanted, "expected a tensor of shape {wanted:?}, but found {found:?}");
    Ok(())
}

/// For each of `rank` dimensions, whether it is among `axes`, which may name it only once.
pub(crate) fn flags(axes: &[usize], rank: usize) -> Result<SmallVec<[bool; 8]>> {
    let mut flags = SmallVec::<[bool; 8]>::from_elem(false, rank);
    for &axis in axes {
        ensure!(axis < rank, "there is no axis {axis} among {rank} dimensions");
        ensure!(!flags[axis], "axis {axis} is named twice");
        flags[axis] = true;
    }
    Ok(flags)
}

/// The number of elements of the dimensions before `axis`, of `axis`, and of those after it.
pub(crate) fn around(shape: &[usize], axis: usize) -> Result<[usize; 3]> {
    ensure!(axis < shape.len(), "there is no axis {axis} among {} dimensions", shape.len());
    Ok([product(&shape[..axis]), shape[axis], product(&shape[axis + 1..])])
}

/// The number of elements of part of a tensor's shape.
pub(crate) fn product(sizes: &[usize]) -> usize {
    sizes.iter().product()
}

pub(crate) fn with_size(shape: &[usize], axis: usize, size: usize) -> Shape {
    let mut shape = Shape::from_slice(shape);
    shape[axis] = size;
    shape
}

pub(crate) fn without_axis(shape: &[usize], axis: usize) -> Shape {
    join(&[&shape[..axis], &shape[axis + 1..]])
}

/// The sizes of these axes.
pub(crate) fn pick(shape: &[usize], axes: &[usize]) -> Shape {
    axes.iter().map(|&axis| shape[axis]).collect()
}

/// How far apart neighbours along each dimension are, in row-major order.
pub(crate) fn strides(shape: &[usize]) -> SmallVec<[isize; 4]> {
    let mut strides = SmallVec::<[isize; 4]>::from_elem(1_isize, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
    }
    strides
}
