//! Projective transforms of images, which have the shape `[batch, height, width, channels]`.

use crate::compute::compute;
use crate::{DType, Result, Tensor, ensure, shape};

/// What lies outside an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outside {
    /// One value.
    Constant(f64),
    /// The pixel at the edge.
    Nearest,
    /// Its mirror image.
    Reflect,
    /// Itself again. As in TensorFlow, the turns are counted in steps of one pixel less.
    Wrap,
}

/// Images of this size, read from `x` where a row `a b c d e f g h` of `transforms` points: pixel
/// `(x, y)` is that at `(ax + by + c, dx + ey + f) / (gx + hy + 1)`. One row may serve all images.
pub fn project(
    x: &Tensor,
    transforms: &Tensor,
    [rows, columns]: [usize; 2],
    is_bilinear: bool,
    outside: Outside,
) -> Result<Tensor> {
    let ([batch, height, width, channels], [count, _]) = (x.dims()?, transforms.dims()?);
    shape::expect(transforms.shape(), &[if count == 1 { 1 } else { batch }, 8])?;
    ensure!(x.dtype() != DType::String, "expected numbers, but found strings");
    let transforms = transforms.values::<f32>()?;
    let background = if let Outside::Constant(value) = outside { value } else { 0.0 };
    let shape = [batch, rows, columns, channels];
    let images = compute(DType::F64, &shape, (channels, 4), &|start, out: &mut [f64]| {
        let (line, column) = (start / channels / columns, (start / channels % columns) as f32);
        let (image, row) = (line / rows, (line % rows) as f32);
        let t = &transforms[image % count * 8..];
        let depth = t[6] * column + t[7] * row + 1.0;
        if depth == 0.0 {
            return out.fill(background);
        }
        let across = outside.fold((t[0] * column + t[1] * row + t[2]) / depth, width);
        let down = outside.fold((t[3] * column + t[4] * row + t[5]) / depth, height);
        for (y, tall) in neighbours(down, is_bilinear) {
            for (x_at, wide) in neighbours(across, is_bilinear) {
                let is_inside = (y as usize) < height && (x_at as usize) < width;
                let first = is_inside
                    .then(|| ((image * height + y as usize) * width + x_at as usize) * channels);
                for (channel, total) in out.iter_mut().enumerate() {
                    *total +=
                        tall * wide * first.map_or(background, |first| x.get(first + channel));
                }
            }
        }
    });
    images?.cast(x.dtype())
}

/// The pixels that make up a place, and their weights.
fn neighbours(place: f32, is_bilinear: bool) -> impl Iterator<Item = (i64, f64)> {
    let before = if is_bilinear { place.floor() } else { place.round() };
    let weight = if is_bilinear { f64::from(place - before) } else { 0.0 };
    [(before as i64, 1.0 - weight), ((before + 1.0) as i64, weight)]
        .into_iter()
        .take(1 + usize::from(is_bilinear))
}

impl Outside {
    /// The place within a dimension of this size that stands for `place`.
    fn fold(self, place: f32, size: usize) -> f32 {
        let (size, last) = (size as f32, size as f32 - 1.0);
        let folded = match self {
            Outside::Constant(_) => return place,
            _ if (0.0..=last).contains(&place) => place,
            Outside::Nearest => place,
            Outside::Reflect => {
                let turn = place.rem_euclid(2.0 * size);
                if turn < size { turn } else { 2.0 * size - 1.0 - turn }
            }
            Outside::Wrap if place < 0.0 => place + size * ((-place / last).trunc() + 1.0),
            Outside::Wrap => place - size * (place / last).trunc(),
        };
        folded.min(last).max(0.0)
    }
}
