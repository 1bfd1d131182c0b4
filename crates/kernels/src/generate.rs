//! Tensors made from a few numbers.

use crate::builder::build;
use crate::compute::{BLOCK, compute};
use crate::lane::{Int, Lane, dispatch};
use crate::{DType, Result, Tensor, bail, ensure, layout, limits, shape};

/// The integers from zero up to `len`, as any type.
pub fn iota(dtype: DType, len: usize) -> Result<Tensor> {
    let all = compute(DType::I64, &[len], (BLOCK, 1), &|start, values: &mut [Int]| {
        for (index, value) in (start as i64..).zip(values) {
            value.0 = index;
        }
    });
    all?.cast(dtype)
}

/// The number of steps of `delta` from `start` that stay short of `limit`. The direction is not checked.
pub fn range_len(start: &Tensor, limit: &Tensor, delta: &Tensor) -> Result<usize> {
    for bound in [start, limit, delta] {
        bound.expect_rank(0)?;
        bound.dtype().expect(start.dtype())?;
    }
    ensure!(delta.to_bool()?, "a range cannot have a step of zero");
    if start.dtype().is_int() {
        let span = limit.to_int()?.abs_diff(start.to_int()?);
        return Ok(span.div_ceil(delta.to_int()?.unsigned_abs()) as usize);
    }
    let len = limit.sub(start)?.div(delta)?.to_float()?.abs().ceil();
    ensure!(len.is_finite(), "the range has no end");
    Ok(len as usize)
}

/// `len` numbers, each the last plus `delta`, so that rounding errors add up.
pub fn running_range(start: &Tensor, delta: &Tensor, len: usize) -> Result<Tensor> {
    fn add_up<T: Lane>(start: &Tensor, delta: &Tensor, len: usize) -> Result<Tensor> {
        let (dtype, width) = (start.dtype(), start.dtype().width());
        limits::check_size(len, width)?;
        let (mut value, delta, mut bytes) =
            ([start.get::<T>(0)], delta.get(0), vec![0; len * width]);
        for cell in bytes.chunks_exact_mut(width) {
            T::store(dtype, &value, cell);
            T::load(dtype, cell, &mut value);
            value[0] = value[0] + delta;
        }
        Tensor::from_bytes(dtype, &[len], bytes.into())
    }
    start.expect_one()?;
    delta.expect_one()?;
    delta.dtype().expect(start.dtype())?;
    dispatch!(start.dtype(), [F32 F64 Int Uint], add_up(start, delta, len))
}

/// `len` evenly spaced numbers from the scalar `start` to `stop`, both included.
pub fn lin_space(start: &Tensor, stop: &Tensor, len: usize) -> Result<Tensor> {
    start.expect_rank(0)?;
    stop.expect_rank(0)?;
    let Some(last) = len.checked_sub(1) else { bail!("at least one number is needed") };
    if last == 0 {
        return start.reshape(&[1]);
    }
    let step = stop.sub(start)?.div(&start.constant(last as f64)?)?;
    let between =
        layout::narrow(&iota(start.dtype(), last)?, 0, 1, last - 1)?.mul(&step)?.add(start)?;
    layout::concat(&[start.reshape(&[1])?, between, stop.reshape(&[1])?], 0)
}

/// A tensor with a new `axis` of size `depth`, which is `on` at each of `indices` and elsewhere `off`.
pub fn one_hot(
    indices: &Tensor,
    axis: usize,
    depth: usize,
    values: [&Tensor; 2],
) -> Result<Tensor> {
    let [on, off] = values;
    on.expect_one()?;
    off.expect_one()?;
    let shape = shape::with_size(layout::expand_dims(indices, axis)?.shape(), axis, depth);
    let (inner, indices) = (shape::product(&shape[axis + 1..]), indices.to_ints()?);
    build(&values, &shape, &mut |builder| {
        builder.fill(off);
        for (at, &index) in indices.iter().enumerate() {
            if (0..depth as i64).contains(&index) {
                builder.copy((at / inner * depth + index as usize) * inner + at % inner, on, 0, 1);
            }
        }
    })
}
