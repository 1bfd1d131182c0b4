//! Images at another resolution. They have the shape `[batch, height, width, channels]`.

use crate::index::{gather, gather_gradient};
use crate::{DType, Result, Tensor, ensure};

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
