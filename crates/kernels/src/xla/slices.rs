//! Boxes within tensors, and tensors spread over larger ones.

use crate::builder::{build, collect};
use crate::shape::{self, Shape};
use crate::view::{Axis, View};
use crate::{DType, Result, Tensor, generate, layout};

/// The tensor of this shape whose dimension `axes[i]` runs over dimension `i` of `x`.
pub fn broadcast_in_dim(x: &Tensor, axes: &[usize], shape: &[usize]) -> Result<Tensor> {
    let mut loops = Vec::from_iter(shape.iter().map(|&size| (size, 0)));
    for ((&axis, &size), stride) in axes.iter().zip(x.shape()).zip(shape::strides(x.shape())) {
        loops[axis].1 = if size == 1 { 0 } else { stride };
    }
    collect(x, &View::new(0, &loops), shape)
}

/// A tensor whose elements are their own indices along `axis`.
pub fn iota(dtype: DType, shape: &[usize], axis: usize) -> Result<Tensor> {
    broadcast_in_dim(&generate::iota(dtype, shape[axis])?, &[axis], shape)
}

/// The tensor of this shape that takes every `steps[i]`th element of `x` from `starts[i]` on.
pub fn strided(x: &Tensor, starts: &[i64], steps: &[i64], shape: &[usize]) -> Result<Tensor> {
    let (mut start, mut loops) = (0_isize, Vec::<Axis>::new());
    for (axis, stride) in shape::strides(x.shape()).into_iter().enumerate() {
        start = start.wrapping_add(stride.wrapping_mul(starts[axis] as isize));
        loops.push((shape[axis], stride.wrapping_mul(steps[axis] as isize)));
    }
    collect(x, &View::new(start, &loops), shape)
}

/// `x` with `value` before, after and between its elements. A negative margin cuts elements off.
pub fn pad(x: &Tensor, value: &Tensor, margins: &[[i64; 2]], gaps: &[usize]) -> Result<Tensor> {
    let part = |of: fn(i64) -> u64| {
        Vec::from_iter(margins.iter().map(|pair| pair.map(|margin| of(margin) as usize)))
    };
    let padded = crate::pad::spread(x, &part(|margin| margin.max(0) as u64), gaps, value)?;
    crate::pad::crop(&padded, &part(|margin| margin.min(0).unsigned_abs()))
}

/// Indices as signed numbers. One that is too large for that is out of range anyway.
pub(super) fn signed_indices(indices: &Tensor) -> Result<Vec<i64>> {
    let mut values = indices.to_ints()?;
    if indices.dtype() == DType::U64 {
        for value in &mut values {
            *value = (*value as u64).min(i64::MAX as u64) as i64;
        }
    }
    Ok(values)
}

/// The scalars `starts`, each moved so that a box with these `sizes` lies within `shape`.
pub fn clamped_starts(starts: &[Tensor], sizes: &[usize], shape: &[usize]) -> Result<Shape> {
    let clamped = |(start, (&size, &room)): (&Tensor, (&usize, &usize))| {
        start.expect_one()?;
        Ok((signed_indices(start)?[0].max(0) as usize).min(room - size))
    };
    starts.iter().zip(sizes.iter().zip(shape)).map(clamped).collect()
}

/// As [`layout::update_slice`], in the memory of `x` if nothing else holds that. A loop that fills
/// a tensor a row at a time would otherwise copy all of it for each row.
pub fn update_in_place(x: Tensor, update: &Tensor, begin: &[usize]) -> Result<Tensor> {
    if x.is_splat() || update.is_empty() {
        return layout::update_slice(&x, update, begin);
    }
    update.dtype().expect(x.dtype())?;
    let view = View::block(x.shape(), begin, update.shape())?;
    let (source, width) = (update.to_bytes()?, x.dtype().width());
    let (mut cells, mut from) = (Cells::of(x)?, 0);
    for run in view.runs(0, view.len()) {
        let (pieces, len) = if run.stride == 1 { (1, run.len * width) } else { (run.len, width) };
        for piece in 0..pieces {
            cells.bytes[run.at(piece) * width..][..len].copy_from_slice(&source[from..][..len]);
            from += len;
        }
    }
    cells.finish()
}

/// A tensor of this shape, of the elements of `x` at these offsets.
pub fn take(x: &Tensor, offsets: &[usize], shape: &[usize]) -> Result<Tensor> {
    build(&[x], shape, &mut |builder| {
        for (to, &from) in offsets.iter().enumerate() {
            builder.copy(to, x, from, 1);
        }
    })
}

/// The elements of a tensor, while they are being changed.
pub(super) struct Cells {
    dtype: DType,
    shape: Shape,
    bytes: Vec<u8>,
}

impl Cells {
    /// Takes over the memory of `x` if nothing else holds that.
    pub(super) fn of(x: Tensor) -> Result<Cells> {
        let (dtype, shape, bytes) = (x.dtype(), Shape::from_slice(x.shape()), x.to_bytes()?);
        drop(x);
        Ok(Cells { dtype, shape, bytes: bytes.into() })
    }

    pub(super) fn read(&self, offsets: &[usize]) -> Result<Tensor> {
        let width = self.dtype.width();
        let mut bytes = Vec::with_capacity(offsets.len() * width);
        for &offset in offsets {
            bytes.extend_from_slice(&self.bytes[offset * width..][..width]);
        }
        Tensor::from_bytes(self.dtype, &[offsets.len()], bytes.into())
    }

    pub(super) fn write(&mut self, offsets: &[usize], values: &Tensor) -> Result<()> {
        values.dtype().expect(self.dtype)?;
        let width = self.dtype.width();
        for (index, &offset) in offsets.iter().enumerate() {
            self.bytes[offset * width..][..width].copy_from_slice(values.element(index));
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Tensor> {
        Tensor::from_bytes(self.dtype, &self.shape, self.bytes.into())
    }
}
