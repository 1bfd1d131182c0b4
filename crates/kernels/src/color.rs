//! Colours, as the three channels of the last dimension. Hue is a fraction of a turn.

use crate::compute::{BLOCK, compute};
use crate::{DType, Result, Tensor, ensure};

type Pixel = [f64; 3];

/// Red, green and blue as hue, saturation and value.
pub fn rgb_to_hsv(x: &Tensor) -> Result<Tensor> {
    map(x, &to_hsv)
}

/// Undoes [`rgb_to_hsv`].
pub fn hsv_to_rgb(x: &Tensor) -> Result<Tensor> {
    map(x, &to_rgb)
}

/// Red, green and blue, with their hue turned and their saturation multiplied.
pub fn adjust(x: &Tensor, turn: f64, factor: f64) -> Result<Tensor> {
    map(x, &|pixel| {
        let [hue, saturation, value] = to_hsv(pixel);
        to_rgb([hue + turn, (saturation * factor).clamp(0.0, 1.0), value])
    })
}

fn map(x: &Tensor, function: &(dyn Fn(Pixel) -> Pixel + Sync)) -> Result<Tensor> {
    ensure!(x.dtype().is_float(), "expected floats, but found {}", x.dtype());
    ensure!(x.shape().last() == Some(&3), "the last dimension must have size 3");
    let pixels = compute(DType::F64, x.shape(), (3 * BLOCK, 1), &|start, values: &mut [f64]| {
        x.read(start, values);
        for pixel in values.as_chunks_mut().0 {
            *pixel = function(*pixel);
        }
    });
    pixels?.cast(x.dtype())
}

fn to_hsv([red, green, blue]: Pixel) -> Pixel {
    let value = red.max(green).max(blue);
    let chroma = value - red.min(green).min(blue);
    let sixths = if chroma == 0.0 {
        0.0
    } else if value == red {
        (green - blue) / chroma
    } else if value == green {
        2.0 + (blue - red) / chroma
    } else {
        4.0 + (red - green) / chroma
    };
    [(sixths / 6.0).rem_euclid(1.0), if value > 0.0 { chroma / value } else { 0.0 }, value]
}

fn to_rgb([hue, saturation, value]: Pixel) -> Pixel {
    [5.0, 3.0, 1.0].map(|phase| {
        let sixths = (phase + 6.0 * hue).rem_euclid(6.0);
        value * (1.0 - saturation * sixths.min(4.0 - sixths).clamp(0.0, 1.0))
    })
}
