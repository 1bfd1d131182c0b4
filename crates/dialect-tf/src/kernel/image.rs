//! Ops on pictures.

use super::call::Call;
use super::call::Recipe::{self, OfOne, OfTwo, One};
use atoll_kernels::reduce::{Reduction, reduce};
use atoll_kernels::resize::{self, Alignment, Blend, Filter};
use atoll_kernels::warp::{self, Outside};
use atoll_kernels::{Result, Tensor, bail, color, shape};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "ResizeBilinear" => One(|c| resized(c, resize::bilinear)),
        "ResizeNearestNeighbor" => One(|c| resized(c, resize::nearest)),
        "ResizeNearestNeighborGrad" => One(|c| resized(c, resize::nearest_gradient)),
        "ResizeBilinearGrad" => One(|c| {
            let [_, height, width, _] = c.input(1)?.dims()?;
            resize::bilinear_gradient(c.input(0)?, [height, width], alignment(c)?)
        }),
        "ResizeArea" => One(|c| blended(c, &|_, from, to| Blend::area(from, to, alignment(c)?))),
        "ResizeBicubic" => {
            One(|c| blended(c, &|_, from, to| Blend::bicubic(from, to, alignment(c)?)))
        }
        "ResizeBicubicGrad" => {
            One(|c| blend_gradient(c, &|_, from, to| Blend::bicubic(from, to, alignment(c)?)))
        }
        "ScaleAndTranslate" => One(|c| blended(c, &|axis, from, to| filtered(c, axis, [from, to]))),
        "ScaleAndTranslateGrad" => {
            One(|c| blend_gradient(c, &|axis, from, to| filtered(c, axis, [from, to])))
        }
        "ImageProjectiveTransformV2" | "ImageProjectiveTransformV3" => One(project),
        "RGBToHSV" => OfOne(color::rgb_to_hsv),
        "HSVToRGB" => OfOne(color::hsv_to_rgb),
        "AdjustHue" => OfTwo(|x, turn| color::adjust(x, turn.to_float()?, 1.0)),
        "AdjustSaturation" => OfTwo(|x, factor| color::adjust(x, 0.0, factor.to_float()?)),
        "AdjustContrastv2" => OfTwo(|x, factor| {
            let axes = [shape::axis(-3, x.rank())?, shape::axis(-2, x.rank())?];
            let means = reduce(Reduction::Mean, x, &axes, true)?;
            x.sub(&means)?.mul(&x.constant(factor.to_float()?)?)?.add(&means)
        }),
        _ => return None,
    })
}

fn resized(
    call: &Call<'_>,
    resize: fn(&Tensor, [usize; 2], Alignment) -> Result<Tensor>,
) -> Result<Tensor> {
    let [x, size] = call.take()?;
    resize(x, height_and_width(size)?, alignment(call)?)
}

/// The blend along an axis, from one size to another.
type Blends<'a> = &'a dyn Fn(usize, usize, usize) -> Result<Blend>;

fn blended(call: &Call<'_>, blend: Blends<'_>) -> Result<Tensor> {
    let (x, size) = (call.input(0)?, height_and_width(call.input(1)?)?);
    let [_, height, width, _] = x.dims()?;
    blend(2, width, size[1])?.apply(&blend(1, height, size[0])?.apply(x, 1)?, 2)
}

fn blend_gradient(call: &Call<'_>, blend: Blends<'_>) -> Result<Tensor> {
    let (dy, [_, height, width, _]) = (call.input(0)?, call.input(1)?.dims()?);
    let [_, rows, columns, _] = dy.dims()?;
    blend(1, height, rows)?.gradient(&blend(2, width, columns)?.gradient(dy, 2)?, 1)
}

fn filtered(call: &Call<'_>, axis: usize, sizes: [usize; 2]) -> Result<Blend> {
    let filter = match &call.bytes("kernel_type")?[..] {
        b"box" => Filter::Box,
        b"triangle" => Filter::Triangle,
        b"gaussian" => Filter::Gaussian,
        b"lanczos1" => Filter::Lanczos(1.0),
        b"lanczos3" => Filter::Lanczos(3.0),
        b"lanczos5" => Filter::Lanczos(5.0),
        b"keyscubic" => Filter::Cubic(0.0, 0.5),
        b"mitchellcubic" => Filter::Cubic(1.0 / 3.0, 1.0 / 3.0),
        other => bail!("there is no filter called `{}`", other.escape_ascii()),
    };
    let entry = |operand| -> Result<f32> {
        Ok(call.input(operand)?.reshape(&[2])?.to_floats()?[axis - 1] as f32)
    };
    Blend::filtered(sizes, [entry(2)?, entry(3)?], filter, call.flag("antialias"))
}

fn project(call: &Call<'_>) -> Result<Tensor> {
    let outside = match &call.bytes("fill_mode")?[..] {
        b"CONSTANT" => Outside::Constant(call.inputs.get(3).map_or(Ok(0.0), Tensor::to_float)?),
        b"NEAREST" => Outside::Nearest,
        b"REFLECT" => Outside::Reflect,
        b"WRAP" => Outside::Wrap,
        other => bail!("there is no fill mode called `{}`", other.escape_ascii()),
    };
    let (size, is_bilinear) =
        (height_and_width(call.input(2)?)?, call.is("interpolation", "BILINEAR"));
    warp::project(call.input(0)?, call.input(1)?, size, is_bilinear, outside)
}

fn height_and_width(size: &Tensor) -> Result<[usize; 2]> {
    shape::expect(size.shape(), &[2])?;
    let size = size.to_shape()?;
    Ok([size[0], size[1]])
}

fn alignment(call: &Call<'_>) -> Result<Alignment> {
    Ok(match (call.flag("align_corners"), call.flag("half_pixel_centers")) {
        (false, false) => Alignment::Origin,
        (true, false) => Alignment::Corners,
        (false, true) => Alignment::Edges,
        (true, true) => bail!("`align_corners` and `half_pixel_centers` cannot both be set"),
    })
}
