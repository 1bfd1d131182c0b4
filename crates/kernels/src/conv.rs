//! Convolutions and their gradients, as products with a matrix that has a window in each row.
//!
//! A filter has the spatial dimensions, then the input channels of one group, and then all output
//! channels. An image with more channels than that is convolved in several groups.

use crate::compute::compute;
use crate::gemm::{Matrix, add_product, block_rows};
use crate::lane::{Lane, dispatch};
use crate::reduce::{Reduction, reduce};
use crate::window::{Sweep, Window};
use crate::{Result, Tensor, bail, ensure, limits, shape};
use std::borrow::Cow;

/// The convolution of a batch of images.
pub fn convolve(x: &Tensor, filter: &Tensor, window: &Window) -> Result<Tensor> {
    filter.dtype().expect(x.dtype())?;
    let plan = Plan::new(x.shape(), filter.shape(), window)?;
    if x.is_empty() || filter.is_empty() {
        return Tensor::zeros(x.dtype(), &plan.sweep.output(plan.outputs));
    }
    dispatch!(x.dtype(), [F32 F64 Int], forward(&plan, x, filter))
}

/// The gradient with respect to an image of this shape, which is also the transposed convolution.
pub fn input_gradient(
    image: &[usize],
    filter: &Tensor,
    dy: &Tensor,
    window: &Window,
) -> Result<Tensor> {
    filter.dtype().expect(dy.dtype())?;
    let plan = Plan::new(image, filter.shape(), window)?;
    shape::expect(dy.shape(), &plan.sweep.output(plan.outputs))?;
    if dy.is_empty() || filter.is_empty() {
        return Tensor::zeros(dy.dtype(), image);
    }
    dispatch!(dy.dtype(), [F32 F64 Int], backward_to_input(&plan, image, filter, dy))
}

/// The gradient with respect to a filter of this shape.
pub fn filter_gradient(
    x: &Tensor,
    filter: &[usize],
    dy: &Tensor,
    window: &Window,
) -> Result<Tensor> {
    x.dtype().expect(dy.dtype())?;
    let plan = Plan::new(x.shape(), filter, window)?;
    shape::expect(dy.shape(), &plan.sweep.output(plan.outputs))?;
    if dy.is_empty() || x.is_empty() {
        return Tensor::zeros(dy.dtype(), filter);
    }
    let shares = dispatch!(dy.dtype(), [F32 F64 Int], backward_to_filter(&plan, x, dy))?;
    reduce(Reduction::Sum, &shares, &[0], false)?.cast(dy.dtype())?.reshape(filter)
}

/// The windows at every place, each laid out along the channels.
pub fn patches(x: &Tensor, sizes: &[usize], window: &Window) -> Result<Tensor> {
    let sweep = Sweep::new(x.shape(), sizes, window)?;
    let (channels, depth) = (sweep.channels, sweep.cells.saturating_mul(sweep.channels));
    let shape = sweep.output(depth);
    let len = shape::count(&shape)?;
    crate::builder::build(&[x, &Tensor::zeros(x.dtype(), &[])?], &shape, &mut |builder| {
        for place in 0..len / depth {
            sweep.for_each_cell(place, &mut |cell, pixel| {
                builder.copy(place * depth + cell * channels, x, pixel * channels, channels);
            });
        }
    })
}

struct Plan {
    sweep: Sweep,
    groups: usize,
    /// The input channels of one group.
    inputs: usize,
    /// The output channels of all groups.
    outputs: usize,
    /// The numbers that one group reads in one window.
    depth: usize,
    /// The places whose windows are laid out at once.
    block: usize,
}

impl Plan {
    fn new(image: &[usize], filter: &[usize], window: &Window) -> Result<Plan> {
        let Some((sizes, &[inputs, outputs])) = filter.split_last_chunk() else {
            bail!("a filter cannot have the shape {filter:?}");
        };
        shape::count(filter)?;
        let sweep = Sweep::new(image, sizes, window)?;
        let groups = sweep.channels.checked_div(inputs).unwrap_or(1).max(1);
        let fits = groups * inputs == sweep.channels && outputs % groups == 0;
        ensure!(fits, "a filter of shape {filter:?} does not suit an image of shape {image:?}");
        let (depth, width) = (sweep.cells * inputs, sweep.cells.saturating_mul(sweep.channels));
        let block = ((1 << 21) / width.max(outputs).max(1)).clamp(1, 512);
        limits::check_size(block.saturating_mul(width.max(outputs)), size_of::<f64>())?;
        limits::check_steps(&[image[0], sweep.places, depth, outputs])?;
        Ok(Plan { sweep, groups, inputs, outputs, depth, block })
    }

    /// The length of a row of windows: that of each group, side by side.
    fn width(&self) -> usize {
        self.groups * self.depth
    }

    /// Calls `visit` with the offsets in the rows and in the image of each group's channels of each
    /// cell, for the windows at `count` places.
    fn for_each_piece(&self, first: usize, count: usize, visit: &mut dyn FnMut(usize, usize)) {
        for row in 0..count {
            self.sweep.for_each_cell(first + row, &mut |cell, pixel| {
                let (to, from) =
                    (row * self.width() + cell * self.inputs, pixel * self.sweep.channels);
                for group in 0..self.groups {
                    visit(to + group * self.depth, from + group * self.inputs);
                }
            });
        }
    }

    fn rows<T: Lane>(&self, x: &Tensor, first: usize, count: usize) -> Vec<T> {
        let mut rows = vec![T::zero(); count * self.width()];
        self.for_each_piece(first, count, &mut |to, from| {
            x.read(from, &mut rows[to..][..self.inputs])
        });
        rows
    }

    /// One group's columns of a matrix with `count` rows of windows.
    fn windows<'a, T>(&self, rows: &'a [T], count: usize, group: usize) -> Matrix<'a, T> {
        Matrix::new(&rows[group * self.depth..], [count, self.depth], self.width())
    }

    /// One group's columns of a matrix with `count` rows of output channels.
    fn channels<'a, T>(&self, rows: &'a [T], count: usize, group: usize) -> Matrix<'a, T> {
        Matrix::new(
            &rows[self.first_output(group)..],
            [count, self.outputs / self.groups],
            self.outputs,
        )
    }

    fn first_output(&self, group: usize) -> usize {
        group * (self.outputs / self.groups)
    }
}

fn forward<T: Lane>(plan: &Plan, x: &Tensor, filter: &Tensor) -> Result<Tensor> {
    let (weights, outputs) = (filter.lanes::<T>()?, plan.outputs);
    let places = x.shape()[0] * plan.sweep.places;
    let work = (block_rows(places, plan.block) * outputs, plan.depth);
    // Where each window is one pixel, the image is the matrix of windows already.
    let pixels = if plan.sweep.is_pixel_by_pixel() { x.as_lanes::<T>() } else { None };
    compute(x.dtype(), &plan.sweep.output(outputs), work, &|start, out: &mut [T]| {
        let count = out.len() / outputs;
        let rows = match pixels {
            Some(pixels) => Cow::Borrowed(&pixels[start / outputs * plan.width()..]),
            None => Cow::Owned(plan.rows(x, start / outputs, count)),
        };
        for group in 0..plan.groups {
            let (a, b) =
                (plan.windows(&rows, count, group), plan.channels(&weights, plan.depth, group));
            add_product(a, b, &mut out[plan.first_output(group)..], outputs);
        }
    })
}

fn backward_to_input<T: Lane>(
    plan: &Plan,
    image: &[usize],
    filter: &Tensor,
    dy: &Tensor,
) -> Result<Tensor> {
    let (weights, places) = (filter.lanes::<T>()?, plan.sweep.places);
    let size = plan.sweep.pixels * plan.sweep.channels;
    // Windows overlap, so a thread takes whole images.
    let images = (plan.block / places).clamp(1, image[0].div_ceil(2));
    let cost = (places * plan.depth * plan.outputs) / size.max(1);
    compute(dy.dtype(), image, (images * size, cost), &|start, out: &mut [T]| {
        let (begin, end) = (start / size * places, (start + out.len()) / size * places);
        for first in (begin..end).step_by(plan.block) {
            let count = plan.block.min(end - first);
            let mut gradients = vec![T::zero(); count * plan.outputs];
            let mut rows = vec![T::zero(); count * plan.width()];
            dy.read(first * plan.outputs, &mut gradients);
            for group in 0..plan.groups {
                let a = plan.channels(&gradients, count, group);
                let b = plan.channels(&weights, plan.depth, group).transposed();
                add_product(a, b, &mut rows[group * plan.depth..], plan.width());
            }
            plan.for_each_piece(first, count, &mut |from, to| {
                for (total, &term) in out[to - start..].iter_mut().zip(&rows[from..][..plan.inputs])
                {
                    *total = *total + term;
                }
            });
        }
    })
}

/// The gradient from each of a few shares of the places.
fn backward_to_filter<T: Lane>(plan: &Plan, x: &Tensor, dy: &Tensor) -> Result<Tensor> {
    let (places, size) = (dy.len() / plan.outputs, plan.depth * plan.outputs);
    let share = places.div_ceil(places.div_ceil(plan.block).min(4));
    compute(T::DTYPE, &[places.div_ceil(share), size], (size, share), &|start, out: &mut [T]| {
        let (begin, end) = (start / size * share, places.min((start / size + 1) * share));
        for first in (begin..end).step_by(plan.block) {
            let count = plan.block.min(end - first);
            let (rows, mut gradients) =
                (plan.rows(x, first, count), vec![T::zero(); count * plan.outputs]);
            dy.read(first * plan.outputs, &mut gradients);
            for group in 0..plan.groups {
                let a = plan.windows(&rows, count, group).transposed();
                let b = plan.channels(&gradients, count, group);
                add_product(a, b, &mut out[plan.first_output(group)..], plan.outputs);
            }
        }
    })
}
