//! Finding, ordering and telling apart the elements of a tensor. Positions are `int64`.

use crate::compute::{BLOCK, compute};
use crate::index::gather;
use crate::lane::{C128, Int, Lane, dispatch};
use crate::{Comparison, DType, Result, Tensor, bail, ensure, limits, shape};
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

/// The bytes that a hash table may need for each element.
const ENTRY_SIZE: usize = 64;

/// The distinct elements of a vector in the order of their first places, and which of them each is.
pub fn unique(x: &Tensor) -> Result<[Tensor; 2]> {
    let (mut seen, mut firsts, mut classes) = (HashMap::new(), Vec::new(), Vec::new());
    for (index, key) in (0_i64..).zip(keys(x)?) {
        let new = firsts.len() as i64;
        let class = key.map_or(new, |key| *seen.entry(key).or_insert(new));
        if class == new {
            firsts.push(index);
        }
        classes.push(class);
    }
    Ok([gather(x, &Tensor::vector(firsts), 0, 0)?, Tensor::vector(classes)])
}

/// The elements of the vector `x` that are not in `y`, and their positions.
pub fn difference(x: &Tensor, y: &Tensor) -> Result<[Tensor; 2]> {
    y.dtype().expect(x.dtype())?;
    let (removed, mut kept) = (HashSet::<&[u8]>::from_iter(keys(y)?.flatten()), Vec::new());
    for (index, key) in (0_i64..).zip(keys(x)?) {
        if key.is_none_or(|key| !removed.contains(key)) {
            kept.push(index);
        }
    }
    let kept = Tensor::vector(kept);
    Ok([gather(x, &kept, 0, 0)?, kept])
}

/// Bytes that are the same for equal elements. A NaN, which equals nothing, has none.
fn keys(x: &Tensor) -> Result<impl Iterator<Item = Option<&[u8]>>> {
    x.expect_rank(1)?;
    limits::check_size(x.len(), ENTRY_SIZE)?;
    let is_float = x.dtype().part().is_float();
    Ok((0..x.len()).map(move |index| match is_float.then(|| x.get::<C128>(index)) {
        Some(number) if number.is_nan() => None,
        Some(number) if number == 0.0.into() => Some(&[][..]),
        _ => Some(x.element(index)),
    }))
}

/// A matrix with a row of indices for each element that is not zero.
pub fn nonzero(x: &Tensor) -> Result<Tensor> {
    let flags = x.compare(Comparison::NotEqual, &Tensor::zeros(x.dtype(), &[])?)?.to_bytes()?;
    let count = flags.iter().filter(|&&flag| flag != 0).count();
    limits::check_size(count, x.rank() * size_of::<i64>())?;
    let (strides, mut indices) = (shape::strides(x.shape()), Vec::new());
    for (offset, &flag) in flags.iter().enumerate() {
        if flag != 0 {
            let axes = x.shape().iter().zip(&strides);
            indices.extend(axes.map(|(size, &stride)| (offset / stride as usize % size) as i64));
        }
    }
    Tensor::from_vec(&[count, x.rank()], indices)
}

/// The first `k` elements of each row in ascending order, or else descending, and their positions.
/// Equal elements keep their order, and a NaN is greater than any number.
pub fn sort(x: &Tensor, k: usize, is_descending: bool) -> Result<[Tensor; 2]> {
    let Some(&size) = x.shape().last() else { bail!("a scalar cannot be sorted") };
    ensure!(k <= size, "{k} elements cannot be taken from {size}");
    let positions = dispatch!(x.dtype(), [F32 F64 Int Uint], order(x, k, is_descending))?;
    Ok([gather(x, &positions, x.rank() - 1, x.rank() - 1)?, positions])
}

fn order<T: Lane + PartialOrd>(x: &Tensor, k: usize, is_descending: bool) -> Result<Tensor> {
    let (last, values) = (x.rank() - 1, x.lanes::<T>()?);
    let (size, shape) = (x.shape()[last], shape::with_size(x.shape(), last, k));
    limits::check_size(size, size_of::<usize>())?;
    compute(DType::I64, &shape, (k, size / k.max(1)), &|start, positions: &mut [Int]| {
        let row = &values[start / k * size..][..size];
        let rank = |&a: &usize, &b: &usize| {
            let by_value =
                if is_descending { compare(row[b], row[a]) } else { compare(row[a], row[b]) };
            by_value.then(a.cmp(&b))
        };
        let mut order = Vec::from_iter(0..size);
        sort_by(&mut order, &rank);
        for (position, index) in positions.iter_mut().zip(order) {
            position.0 = index as i64;
        }
    })
}

/// One copy of the sorting code serves every type.
fn sort_by(order: &mut [usize], rank: &dyn Fn(&usize, &usize) -> Ordering) {
    order.sort_unstable_by(rank);
}

fn compare<T: PartialOrd>(a: T, b: T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(&b).unwrap_or_else(|| is_nan(&a).cmp(&is_nan(&b)))
}

/// For each of a matrix of values, how many elements of its row of `sorted` are less than it, or
/// with `counts_equal` are not greater.
pub fn search_sorted(sorted: &Tensor, values: &Tensor, counts_equal: bool) -> Result<Tensor> {
    values.dtype().expect(sorted.dtype())?;
    shape::expect(values.shape(), &[sorted.dims::<2>()?[0], values.dims::<2>()?[1]])?;
    dispatch!(sorted.dtype(), [F32 F64 Int Uint], search(sorted, values, counts_equal))
}

fn search<T: Lane + PartialOrd>(sorted: &Tensor, x: &Tensor, counts_equal: bool) -> Result<Tensor> {
    let (len, count, sorted) = (sorted.shape()[1], x.shape()[1], sorted.lanes::<T>()?);
    compute(DType::I64, x.shape(), (BLOCK, 1), &|start, positions: &mut [Int]| {
        for (index, position) in (start..).zip(positions) {
            let (row, value) = (&sorted[index / count * len..][..len], x.get::<T>(index));
            let is_before = |edge: &T| {
                if counts_equal {
                    value.partial_cmp(edge) != Some(Ordering::Less)
                } else {
                    *edge < value
                }
            };
            position.0 = row.partition_point(is_before) as i64;
        }
    })
}
