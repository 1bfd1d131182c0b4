//! Ops on pictures.

use super::call::Call;
use super::call::Recipe::{self, One};
use atoll_kernels::resize::{self, Alignment};
use atoll_kernels::{Result, Tensor, bail, shape};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "ResizeBilinear" => One(|c| resized(c, resize::bilinear)),
        "ResizeNearestNeighbor" => One(|c| resized(c, resize::nearest)),
        "ResizeNearestNeighborGrad" => One(|c| resized(c, resize::nearest_gradient)),
        "ResizeBilinearGrad" => One(|c| {
            let [_, height, width, _] = c.input(1)?.dims()?;
            resize::bilinear_gradient(c.input(0)?, [height, width], alignment(c)?)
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
