//! Images at another resolution. They have the shape `[batch, height, width, channels]`.

use crate::index::{gather, gather_gradient};
use crate::{DType, Result, Tensor, ensure, limits, shape};
use std::f32::consts::PI;

/// Which points of two images are laid on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// The centres of the first pixels.
    Origin,
    /// The centres of the first pixels, and those of the last.
    Corners,
    /// The outer edges.
    Edges,
}

/// Each pixel is the nearest of `x`.
pub fn nearest(x: &Tensor, size: [usize; 2], alignment: Alignment) -> Result<Tensor> {
    let [_, height, width, _] = x.dims()?;
    let rows = gather(x, &Scale::new(height, size[0], alignment)?.nearest(), 1, 0)?;
    gather(&rows, &Scale::new(width, size[1], alignment)?.nearest(), 2, 0)
}

/// The gradient of [`nearest`] for an image of this size.
pub fn nearest_gradient(dy: &Tensor, size: [usize; 2], alignment: Alignment) -> Result<Tensor> {
    dy.expect_rank(4)?;
    let mut sums = dy.cast(dy.dtype().accumulator())?;
    for (axis, size) in [(2, size[1]), (1, size[0])] {
        let sources = Scale::new(size, dy.shape()[axis], alignment)?.nearest();
        sums = gather_gradient(&sums, &sources, axis, size)?;
    }
    sums.cast(dy.dtype())
}

/// Each pixel is a blend of the four nearest of `x`, as `float32`.
pub fn bilinear(x: &Tensor, size: [usize; 2], alignment: Alignment) -> Result<Tensor> {
    x.expect_rank(4)?;
    let mut x = x.cast(DType::F32)?;
    for (axis, size) in [(2, size[1]), (1, size[0])] {
        let [before, after, weights] =
            Scale::new(x.shape()[axis], size, alignment)?.between(axis)?;
        let (before, after) = (gather(&x, &before, axis, 0)?, gather(&x, &after, axis, 0)?);
        x = before.add(&after.sub(&before)?.mul(&weights)?)?;
    }
    Ok(x)
}

/// The gradient of [`bilinear`] for an image of this size.
pub fn bilinear_gradient(dy: &Tensor, size: [usize; 2], alignment: Alignment) -> Result<Tensor> {
    dy.expect_rank(4)?;
    let mut dy = dy.cast(DType::F32)?;
    for (axis, size) in [(1, size[0]), (2, size[1])] {
        let [before, after, weights] =
            Scale::new(size, dy.shape()[axis], alignment)?.between(axis)?;
        let late = dy.mul(&weights)?;
        let early = gather_gradient(&dy.sub(&late)?, &before, axis, size)?;
        dy = early.add(&gather_gradient(&late, &after, axis, size)?)?;
    }
    Ok(dy)
}

/// How each row, or each column, of a result is blended from those of an image.
#[derive(Clone, Debug)]
pub struct Blend {
    /// The size of the image.
    from: usize,
    /// For each place of the result, its sources and their weights.
    taps: Vec<Vec<(i64, f32)>>,
}

/// A function that weighs a pixel by its distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filter {
    /// One within half a pixel.
    Box,
    /// Falls to zero over one pixel.
    Triangle,
    /// A bell with a deviation of half a pixel, cut off at three deviations.
    Gaussian,
    /// A windowed sinc with this radius.
    Lanczos(f32),
    /// The family of Mitchell and Netravali (1988), with its parameters B and C.
    Cubic(f32, f32),
}

impl Filter {
    fn radius(self) -> f32 {
        match self {
            Filter::Box | Filter::Triangle => 1.0,
            Filter::Gaussian => 1.5,
            Filter::Lanczos(radius) => radius,
            Filter::Cubic(..) => 2.0,
        }
    }

    fn weight(self, distance: f32) -> f32 {
        let x = distance.abs();
        let sinc = |x: f32| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        match self {
            _ if x >= self.radius() => 0.0,
            Filter::Box if x == 0.5 => 0.5,
            Filter::Box => f32::from(x < 0.5),
            Filter::Triangle => 1.0 - x,
            Filter::Gaussian => (-2.0 * x * x).exp(),
            Filter::Lanczos(radius) => sinc(x) * sinc(x / radius),
            Filter::Cubic(b, c) if x < 1.0 => {
                ((2.0 - 1.5 * b - c) * x + 2.0 * b + c - 3.0) * x * x + 1.0 - b / 3.0
            }
            Filter::Cubic(b, c) => (2.0 - x).powi(2) * (b * (2.0 - x) / 6.0 + c * (1.0 - x)),
        }
    }
}

impl Blend {
    /// Four neighbours, with a cubic. As in TensorFlow, places are rounded to 1/1024 of a pixel.
    pub fn bicubic(from: usize, to: usize, alignment: Alignment) -> Result<Blend> {
        let (scale, is_centred) = (Scale::new(from, to, alignment)?, alignment == Alignment::Edges);
        let filter = Filter::Cubic(0.0, if is_centred { 0.5 } else { 0.75 });
        Blend::new(from, to, 4.0, &|place| {
            let exact = (place + scale.centre) * scale.step - scale.centre;
            let fraction = ((exact - exact.floor()) * 1024.0).round_ties_even() / 1024.0;
            let mut taps = Vec::new();
            for offset in [-1.0, 0.0, 1.0, 2.0] {
                let source = exact.floor() + offset;
                if !is_centred || scale.inside(source) as f32 == source {
                    taps.push((scale.inside(source), filter.weight(offset - fraction)));
                }
            }
            taps
        })
    }

    /// Each pixel by how much of it is covered.
    pub fn area(from: usize, to: usize, alignment: Alignment) -> Result<Blend> {
        let scale = Scale::new(from, to, alignment)?;
        Blend::new(from, to, scale.step + 2.0, &|place| {
            let (start, end) = (place * scale.step, (place + 1.0) * scale.step);
            if start == end {
                return vec![(scale.inside(start), 1.0)];
            }
            let sources = (start as i64..end.ceil() as i64).map(|source| source as f32);
            sources.map(|at| (scale.inside(at), end.min(at + 1.0) - start.max(at))).collect()
        })
    }

    /// The image scaled and then moved. To avoid aliasing, a filter is widened as the image shrinks.
    pub fn filtered(
        [from, to]: [usize; 2],
        [scale, shift]: [f32; 2],
        filter: Filter,
        avoids_aliasing: bool,
    ) -> Result<Blend> {
        ensure!(scale > 0.0, "an image cannot be scaled by {scale}");
        let (grid, step) = (Scale::new(from, to, Alignment::Edges)?, scale.recip());
        let width = if avoids_aliasing { step.max(1.0) } else { 1.0 };
        let reach = filter.radius() * width;
        Blend::new(from, to, (2.0 * reach + 1.0).min(from as f32), &|place| {
            let exact = (place + 0.5) * step - shift * step;
            if !(0.0..=from as f32).contains(&exact) {
                return Vec::new();
            }
            let sources =
                grid.inside((exact - reach - 0.5).ceil())..=grid.inside(exact + reach - 0.5);
            sources.map(|at| (at, filter.weight((at as f32 + 0.5 - exact) / width))).collect()
        })
    }

    /// The weights of each place, of which there are at most `span`, are scaled to add up to one.
    fn new(
        from: usize,
        to: usize,
        span: f32,
        taps: &dyn Fn(f32) -> Vec<(i64, f32)>,
    ) -> Result<Blend> {
        limits::check_size(to, 16 * (span as usize + 2))?;
        let mut taps = Vec::from_iter((0..to).map(|place| taps(place as f32)));
        for own in &mut taps {
            let total: f32 = own.iter().map(|tap| tap.1).sum();
            for tap in own {
                tap.1 = if total == 0.0 { 0.0 } else { tap.1 / total };
            }
        }
        Ok(Blend { from, taps })
    }

    /// Blends the rows of `x` if `axis` is 1, or its columns if that is 2. The result is `float32`.
    pub fn apply(&self, x: &Tensor, axis: usize) -> Result<Tensor> {
        let x = x.cast(DType::F32)?;
        self.sum(&x, axis, [self.from, self.taps.len()], &|sources, weights| {
            gather(&x, sources, axis, 0)?.mul(weights)
        })
    }

    /// The gradient of [`Blend::apply`].
    pub fn gradient(&self, dy: &Tensor, axis: usize) -> Result<Tensor> {
        let dy = dy.cast(DType::F32)?;
        self.sum(&dy, axis, [self.taps.len(), self.from], &|sources, weights| {
            gather_gradient(&dy.mul(weights)?, sources, axis, self.from)
        })
    }

    /// Adds up a term for the first tap of every place, one for the second, and so on.
    fn sum(
        &self,
        x: &Tensor,
        axis: usize,
        [before, after]: [usize; 2],
        term: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        x.expect_rank(4)?;
        ensure!(axis == 1 || axis == 2, "axis {axis} is not the rows or the columns");
        shape::expect(x.shape(), &shape::with_size(x.shape(), axis, before))?;
        let mut total = Tensor::zeros(DType::F32, &shape::with_size(x.shape(), axis, after))?;
        let most = self.taps.iter().map(Vec::len).max().unwrap_or(0);
        limits::check_steps(&[most, total.len().max(x.len())])?;
        for index in 0..most {
            let spare = |own: &[(i64, f32)]| (own.first().map_or(0, |tap| tap.0), 0.0);
            let taps = self.taps.iter().map(|own| own.get(index).copied().unwrap_or(spare(own)));
            let (sources, weights): (Vec<i64>, Vec<f32>) = taps.unzip();
            let weights = Tensor::from_vec(&[weights.len(), 1, 1][..4 - axis], weights)?;
            total = total.add(&term(&Tensor::vector(sources), &weights)?)?;
        }
        Ok(total)
    }
}

/// Where the rows or the columns of the result lie in the original.
struct Scale {
    count: usize,
    step: f32,
    last: i64,
    alignment: Alignment,
    /// How far a pixel's centre is from its index.
    centre: f32,
}

impl Scale {
    fn new(from: usize, to: usize, alignment: Alignment) -> Result<Scale> {
        let is_valid = |size| (1..1 << 24).contains(size);
        ensure!(is_valid(&from) && is_valid(&to), "{from} pixels cannot be resized to {to}");
        let ends = usize::from(alignment == Alignment::Corners && to > 1);
        let step = (from - ends) as f32 / (to - ends) as f32;
        let centre = if alignment == Alignment::Edges { 0.5 } else { 0.0 };
        Ok(Scale { count: to, step, last: from as i64 - 1, alignment, centre })
    }

    fn nearest(&self) -> Tensor {
        let round = if self.alignment == Alignment::Corners { f32::round } else { f32::floor };
        let source = |place| self.inside(round((place as f32 + self.centre) * self.step));
        Tensor::vector((0..self.count).map(source).collect())
    }

    /// The pixels on both sides of each place, and the weight of the second, laid along `axis`.
    fn between(&self, axis: usize) -> Result<[Tensor; 3]> {
        let (mut before, mut after, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for place in 0..self.count {
            let exact = (place as f32 + self.centre) * self.step - self.centre;
            before.push(self.inside(exact.floor()));
            after.push(self.inside(exact.ceil()));
            weights.push(exact - exact.floor());
        }
        let weights = Tensor::from_vec(&[self.count, 1, 1][..4 - axis], weights)?;
        Ok([Tensor::vector(before), Tensor::vector(after), weights])
    }

    fn inside(&self, index: f32) -> i64 {
        (index as i64).clamp(0, self.last)
    }
}
