//! The maximum or the mean of each window of an image, and their gradients. Padding does not count.

use crate::compute::compute;
use crate::index::{gather, segments};
use crate::lane::{Int, Lane, Real, dispatch};
use crate::reduce::Reduction;
use crate::window::{Sweep, Window};
use crate::{Binary, DType, Result, Tensor, limits, shape};
use std::num::Wrapping;

/// The greatest element of each window of these sizes.
pub fn max(x: &Tensor, sizes: &[usize], window: &Window) -> Result<Tensor> {
    let sweep = Sweep::new(x.shape(), sizes, window)?;
    dispatch!(x.dtype(), [F32 F64 Int Uint], maxima(x, &sweep))
}

fn maxima<T: Lane>(x: &Tensor, sweep: &Sweep) -> Result<Tensor> {
    let (least, channels) = (Reduction::Max.identity(x.dtype())?.get::<T>(0), sweep.channels);
    compute(x.dtype(), &sweep.output(channels), (channels, sweep.cells), &|start, out: &mut [T]| {
        out.fill(least);
        for_each_pixel(x, sweep, start / channels, &mut |_, values: &[T]| {
            for (best, &value) in out.iter_mut().zip(values) {
                *best = best.greater(value);
            }
        });
    })
}

/// The offset in `x` of the first greatest element of each window, as `int64`.
pub fn max_offsets(x: &Tensor, sizes: &[usize], window: &Window) -> Result<Tensor> {
    let sweep = Sweep::new(x.shape(), sizes, window)?;
    dispatch!(x.dtype(), [F32 F64 Int Uint], offsets(x, &sweep))
}

fn offsets<T: Lane + PartialOrd>(x: &Tensor, sweep: &Sweep) -> Result<Tensor> {
    let channels = sweep.channels;
    compute(
        DType::I64,
        &sweep.output(channels),
        (channels, sweep.cells),
        &|start, out: &mut [Int]| {
            let mut best = vec![T::zero(); channels];
            out.fill(Wrapping(-1));
            for_each_pixel(x, sweep, start / channels, &mut |first, values: &[T]| {
                for (channel, &value) in values.iter().enumerate() {
                    if out[channel].0 < 0 || value > best[channel] {
                        (out[channel].0, best[channel]) = ((first + channel) as i64, value);
                    }
                }
            });
        },
    )
}

/// The gradient of [`max`] for an image of this shape, given its [`max_offsets`].
pub fn max_gradient(image: &[usize], offsets: &Tensor, dy: &Tensor) -> Result<Tensor> {
    shape::expect(dy.shape(), offsets.shape())?;
    segments(dy, offsets, shape::count(image)?, (&dy.constant(0.0)?, Binary::Add))?.reshape(image)
}

/// The elements of `x` at some [`max_offsets`]. This is the gradient of [`max_gradient`].
pub fn at_offsets(x: &Tensor, offsets: &Tensor) -> Result<Tensor> {
    gather(&x.reshape(&[x.len()])?, offsets, 0, 0)
}

/// The mean of each window of these sizes.
pub fn mean(x: &Tensor, sizes: &[usize], window: &Window) -> Result<Tensor> {
    let sweep = Sweep::new(x.shape(), sizes, window)?;
    dispatch!(x.dtype(), [F32 F64], means(x, &sweep))
}

fn means<T: Real>(x: &Tensor, sweep: &Sweep) -> Result<Tensor> {
    let channels = sweep.channels;
    compute(x.dtype(), &sweep.output(channels), (channels, sweep.cells), &|start, out: &mut [T]| {
        let mut count = T::zero();
        for_each_pixel(x, sweep, start / channels, &mut |_, values| {
            count = count + T::one();
            add(out, values);
        });
        for total in out {
            *total = *total / count;
        }
    })
}

/// The gradient of [`mean`] for an image of this shape.
pub fn mean_gradient(
    image: &[usize],
    sizes: &[usize],
    window: &Window,
    dy: &Tensor,
) -> Result<Tensor> {
    let sweep = Sweep::new(image, sizes, window)?;
    shape::expect(dy.shape(), &sweep.output(sweep.channels))?;
    limits::check_steps(&[dy.len(), sweep.cells])?;
    dispatch!(dy.dtype(), [F32 F64], spread_means(image, &sweep, dy))
}

fn spread_means<T: Real>(image: &[usize], sweep: &Sweep, dy: &Tensor) -> Result<Tensor> {
    let (channels, size) = (sweep.channels, sweep.pixels * sweep.channels);
    compute(dy.dtype(), image, (size, 1), &|start, out: &mut [T]| {
        let mut shares = vec![T::zero(); channels];
        for place in (start / size * sweep.places..).take(sweep.places) {
            let mut count = T::zero();
            sweep.for_each_cell(place, &mut |_, _| count = count + T::one());
            dy.read(place * channels, &mut shares);
            for share in &mut shares {
                *share = *share * count.recip();
            }
            sweep.for_each_cell(place, &mut |_, pixel| {
                add(&mut out[pixel * channels - start..], &shares)
            });
        }
    })
}

fn add<T: Lane>(totals: &mut [T], terms: &[T]) {
    for (total, &term) in totals.iter_mut().zip(terms) {
        *total = *total + term;
    }
}

/// Calls `visit` with the offset and the channels of each pixel of the window at `place`.
fn for_each_pixel<T: Lane>(
    x: &Tensor,
    sweep: &Sweep,
    place: usize,
    visit: &mut dyn FnMut(usize, &[T]),
) {
    let mut values = smallvec::SmallVec::<[T; 64]>::from_elem(T::zero(), sweep.channels);
    sweep.for_each_cell(place, &mut |_, pixel| {
        x.read(pixel * sweep.channels, &mut values);
        visit(pixel * sweep.channels, &values);
    });
}
