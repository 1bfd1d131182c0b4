//! Discrete Fourier transforms of the last dimensions, in double precision.

use crate::compute::compute;
use crate::lane::C128;
use crate::{DType, Result, Tensor, Unary, layout, limits, shape};
use std::f64::consts::PI;

/// The transform of complex numbers along the last `count` dimensions, or its inverse.
pub fn fft(x: &Tensor, count: usize, is_inverse: bool) -> Result<Tensor> {
    along(x, x.rank() - count..x.rank(), is_inverse)?.cast(x.dtype())
}

/// The transform of real numbers, without the half of the last dimension that mirrors the other.
pub fn real_fft(x: &Tensor, count: usize, dtype: DType) -> Result<Tensor> {
    let last = x.rank() - 1;
    let kept = (x.shape()[last] / 2 + 1).min(x.shape()[last]);
    let half = layout::narrow(&along(x, last..last + 1, false)?, last, 0, kept)?;
    along(&half, x.rank() - count..last, false)?.cast(dtype)
}

/// Undoes [`real_fft`]. The last dimension of the result has size `len`.
pub fn inverse_real_fft(x: &Tensor, count: usize, len: usize) -> Result<Tensor> {
    let last = x.rank() - 1;
    if x.is_empty() {
        return Tensor::zeros(x.dtype().part(), &shape::with_size(x.shape(), last, len));
    }
    let half = along(x, x.rank() - count..last, true)?;
    let mirrored =
        layout::reverse(&layout::narrow(&half, last, 1, len - x.shape()[last])?, &[last])?;
    let whole = layout::concat(&[half, mirrored.unary(Unary::Conj)?], last)?;
    along(&whole, last..last + 1, true)?.cast(x.dtype().part())
}

fn along(x: &Tensor, axes: std::ops::Range<usize>, is_inverse: bool) -> Result<Tensor> {
    let (mut x, last) = (x.cast(DType::C128)?, x.rank() - 1);
    if x.is_empty() {
        return Ok(x);
    }
    for axis in axes {
        let (lines, len) = (layout::move_axis(&x, axis, last)?, x.shape()[axis]);
        let plan = Plan::new(len)?;
        let done = compute(DType::C128, lines.shape(), (len, 64), &|start, line: &mut [C128]| {
            lines.read(start, line);
            plan.transform(line);
            if is_inverse {
                line[1..].reverse();
                for value in line {
                    *value /= len as f64;
                }
            }
        })?;
        x = layout::move_axis(&done, last, axis)?;
    }
    Ok(x)
}

/// What the transforms of one length share. One that is no power of two is written as a
/// convolution with a chirp (Bluestein, 1968), and that is done at a length which is one.
struct Plan {
    /// The first half of the roots of unity, for the power of two.
    roots: Vec<C128>,
    chirp: Vec<C128>,
    /// The transform of the conjugate of the chirp, wrapped around.
    filter: Vec<C128>,
}

impl Plan {
    fn new(len: usize) -> Result<Plan> {
        limits::check_size(len, 4 * size_of::<C128>())?;
        let size = if len.is_power_of_two() { len } else { (2 * len).next_power_of_two() };
        let turn = |part: usize, whole: usize| C128::cis(-2.0 * PI * part as f64 / whole as f64);
        let roots = (0..size / 2).map(|index| turn(index, size)).collect();
        let mut plan = Plan { roots, chirp: Vec::new(), filter: Vec::new() };
        if size != len {
            plan.chirp = (0..len).map(|index| turn(index * index % (2 * len), 2 * len)).collect();
            let mut filter = vec![C128::ZERO; size];
            for (index, value) in plan.chirp.iter().enumerate() {
                (filter[index], filter[(size - index) % size]) = (value.conj(), value.conj());
            }
            plan.butterflies(&mut filter);
            plan.filter = filter;
        }
        Ok(plan)
    }

    fn transform(&self, line: &mut [C128]) {
        if self.chirp.is_empty() {
            return self.butterflies(line);
        }
        let size = self.filter.len();
        let mut work =
            Vec::from_iter(line.iter().zip(&self.chirp).map(|(value, chirp)| value * chirp));
        work.resize(size, C128::ZERO);
        self.butterflies(&mut work);
        for (value, filter) in work.iter_mut().zip(&self.filter) {
            *value *= filter;
        }
        // A second transform is the inverse, read backward.
        self.butterflies(&mut work);
        for (index, value) in line.iter_mut().enumerate() {
            *value = work[(size - index) % size] * self.chirp[index] / size as f64;
        }
    }

    /// The transform of a power of two, in place.
    fn butterflies(&self, values: &mut [C128]) {
        let (size, levels) = (values.len(), values.len().ilog2());
        for index in 1..size {
            let mirror = index.reverse_bits() >> (usize::BITS - levels);
            if index < mirror {
                values.swap(index, mirror);
            }
        }
        for half in (0..levels).map(|level| 1 << level) {
            for block in values.chunks_mut(2 * half) {
                let (evens, odds) = block.split_at_mut(half);
                let roots = self.roots.iter().step_by(size / (2 * half));
                for ((even, odd), root) in evens.iter_mut().zip(odds).zip(roots) {
                    let turned = *odd * root;
                    (*even, *odd) = (*even + turned, *even - turned);
                }
            }
        }
    }
}
