//! Computing a tensor a block at a time, on every core.

use crate::lane::Lane;
use crate::view::View;
use crate::{DType, Result, Tensor, limits, shape};
use std::borrow::Cow;

/// A number of elements that fits the nearest cache several times over.
pub(crate) const BLOCK: usize = 512;
/// The least work that is worth handing to another thread.
const TASK_STEPS: usize = 1 << 16;

/// Computes the elements from an offset on. They start as zeros.
pub(crate) type Fill<'a, T> = &'a (dyn Fn(usize, &mut [T]) + Sync);

/// A tensor whose elements `fill` computes, `block` at a time and in `cost` steps each.
pub(crate) fn compute<T: Lane>(
    dtype: DType,
    shape: &[usize],
    (block, cost): (usize, usize),
    fill: Fill<'_, T>,
) -> Result<Tensor> {
    let (len, width) = (shape::count(shape)?, dtype.width());
    if len == 0 {
        return Tensor::zeros(dtype, shape);
    }
    limits::check_size(len, width)?;
    limits::check_steps(&[len, cost])?;
    let block = block.clamp(1, len);
    let task = block * (TASK_STEPS / block.saturating_mul(cost.max(1))).max(1);
    let mut bytes = vec![0; len * width];
    in_parallel(&mut bytes, 0, task * width, &|offset, bytes| {
        // Numbers that need no narrowing are computed in their place.
        if dtype == T::DTYPE
            && let Ok(values) = bytemuck::try_cast_slice_mut::<u8, T>(bytes)
        {
            for (index, values) in values.chunks_mut(block).enumerate() {
                fill(offset / width + index * block, values);
            }
            return;
        }
        let mut buffer = vec![T::zero(); block];
        for (index, cells) in bytes.chunks_mut(block * width).enumerate() {
            let values = &mut buffer[..cells.len() / width];
            if index > 0 {
                values.fill(T::zero());
            }
            fill(offset / width + index * block, values);
            T::store(dtype, values, cells);
        }
    });
    Tensor::from_bytes(dtype, shape, bytes.into())
}

/// As [`compute`], for an element that depends only on the matching elements of `operands`.
pub(crate) fn elementwise<T: Lane>(
    dtype: DType,
    shape: &[usize],
    operands: &[&Tensor],
    fill: Fill<'_, T>,
) -> Result<Tensor> {
    if operands.iter().all(|x| x.is_splat()) && shape::count(shape)? > 1 {
        return compute(dtype, &[], (1, 1), fill)?.splat(shape);
    }
    compute(dtype, shape, (BLOCK, 1), fill)
}

/// Calls `work` on each piece of `task` bytes, with its offset.
fn in_parallel(bytes: &mut [u8], offset: usize, task: usize, work: Fill<'_, u8>) {
    if bytes.len() <= task || limits::is_portable() {
        return work(offset, bytes);
    }
    let middle = bytes.len().div_ceil(task) / 2 * task;
    let (left, right) = bytes.split_at_mut(middle);
    rayon::join(
        || in_parallel(left, offset, task, work),
        || in_parallel(right, offset + middle, task, work),
    );
}

impl Tensor {
    /// Converts adjacent elements, from an offset on.
    pub(crate) fn read<T: Lane>(&self, start: usize, values: &mut [T]) {
        let (dtype, width, bytes) = (self.dtype(), self.dtype().width(), self.stored_bytes());
        if bytes.len() != width {
            T::load(dtype, &bytes[start * width..][..values.len() * width], values);
        } else if let Some((first, rest)) = values.split_first_mut() {
            T::load(dtype, bytes, std::slice::from_mut(first));
            rest.fill(*first);
        }
    }

    /// Converts the elements that `view` visits, from its turn `first` on.
    pub(crate) fn read_view<T: Lane>(&self, view: &View, first: usize, mut values: &mut [T]) {
        if self.is_splat() {
            return self.read(0, values);
        }
        for run in view.runs(first, values.len()) {
            let (part, rest) = values.split_at_mut(run.len);
            match run.stride {
                1 => self.read(run.start, part),
                0 => part.fill(self.get(run.start)),
                _ => {
                    for (index, value) in part.iter_mut().enumerate() {
                        *value = self.get(run.at(index));
                    }
                }
            }
            values = rest;
        }
    }

    pub(crate) fn get<T: Lane>(&self, index: usize) -> T {
        let mut value = [T::zero()];
        self.read(index, &mut value);
        value[0]
    }

    /// All the elements, if they are stored as lanes.
    pub(crate) fn as_lanes<T: Lane>(&self) -> Option<&[T]> {
        let is_plain = self.dtype() == T::DTYPE && self.is_spelled_out();
        if is_plain { bytemuck::try_cast_slice(self.stored_bytes()).ok() } else { None }
    }

    /// All the elements, converted.
    pub(crate) fn lanes<T: Lane>(&self) -> Result<Cow<'_, [T]>> {
        if self.dtype() == DType::String {
            return Err(self.dtype().unsupported());
        }
        if let Some(values) = self.as_lanes() {
            return Ok(Cow::Borrowed(values));
        }
        limits::check_size(self.len(), size_of::<T>())?;
        let mut values = bytemuck::zeroed_vec::<T>(self.len());
        let task = TASK_STEPS * size_of::<T>();
        if !values.is_empty() {
            in_parallel(bytemuck::cast_slice_mut(&mut values), 0, task, &|offset, bytes| {
                self.read::<T>(offset / size_of::<T>(), bytemuck::cast_slice_mut(bytes));
            });
        }
        Ok(Cow::Owned(values))
    }

    /// A tensor of all of `values`, whose type is the lane of `dtype`.
    pub(crate) fn from_lanes<T: Lane>(
        dtype: DType,
        shape: &[usize],
        values: &[T],
    ) -> Result<Tensor> {
        let mut bytes = vec![0; values.len() * dtype.width()];
        T::store(dtype, values, &mut bytes);
        Tensor::from_bytes(dtype, shape, bytes.into())
    }
}
