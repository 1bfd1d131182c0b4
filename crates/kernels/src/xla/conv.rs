//! Convolutions of any rank and layout, as products of matrices of patches.

use super::dims::{ConvAxes, Window};
use super::reduce::{loops, padded, places};
use crate::builder::collect;
use crate::shape::{self, Shape, join, product};
use crate::view::View;
use crate::{DType, Result, Tensor, layout, matmul::matmul};

/// About how many elements of patches are made at a time.
const CHUNK: usize = 1 << 22;

/// Slides `kernel` over `input`. Either the features or the batch may be split into groups, each of
/// which has its own share of the output features.
pub fn convolve(
    [input, kernel]: [&Tensor; 2],
    axes: &ConvAxes,
    windows: &[Window],
    [feature_groups, batch_groups]: [usize; 2],
    dtype: DType,
) -> Result<Tensor> {
    // From here on, the input and the output are batch, space, features.
    let features_last = |order: &[usize]| join(&[&order[..1], &order[2..], &order[1..2]]);
    let (x, groups) =
        (layout::transpose(input, &features_last(&axes.input))?, feature_groups * batch_groups);
    let (batch, outputs) = (x.shape()[0] / batch_groups, kernel.shape()[axes.kernel[1]]);
    let space = places(&x.shape()[1..], windows)?;
    let shape = join(&[&[batch], &space, &[outputs]]);
    let result = if shape.contains(&0) || x.is_empty() || kernel.is_empty() {
        Tensor::zeros(dtype, &shape)?
    } else {
        let still = [Window {
            size: 1,
            stride: 1,
            low: 0,
            high: 0,
            base_dilation: 1,
            dilation: 1,
            is_reversed: false,
        }];
        let x = padded(&x, &Tensor::zeros(x.dtype(), &[])?, &[&still, windows, &still].concat())?;
        let strides = shape::strides(x.shape());
        let depth = x.shape()[x.rank() - 1] / feature_groups;
        let group =
            (groups, if batch_groups > 1 { batch as isize * strides[0] } else { depth as isize });
        let [outer, inner] = loops(&strides[1..], windows, &space);
        let weights = weights(kernel, axes, windows, groups)?;
        let (rows, columns) = (shape::count(&space)?, weights.shape()[1]);

        let step = (CHUNK / rows.saturating_mul(columns).saturating_mul(groups)).max(1);
        shape::count(&shape).and_then(|len| crate::limits::check_size(len, dtype.width()))?;
        let chunk = |first: usize| {
            let count = step.min(batch - first);
            let view = [&[group, (count, strides[0])], &outer[..], &inner, &[(depth, 1)]].concat();
            let view = View::new(first as isize * strides[0], &view);
            let patches = collect(&x, &view, &[groups, count * rows, columns])?;
            layout::transpose(&matmul(&patches, &weights, [false; 2], dtype)?, &[1, 0, 2])
        };
        let chunks: Vec<Tensor> = (0..batch).step_by(step).map(chunk).collect::<Result<_>>()?;
        layout::concat(&chunks, 0)?.reshape(&shape)?
    };
    layout::transpose(&result, &layout::invert(&features_last(&axes.output))?)
}

/// For each group, a matrix with a row for each element of a patch.
fn weights(kernel: &Tensor, axes: &ConvAxes, windows: &[Window], groups: usize) -> Result<Tensor> {
    let kernel = layout::transpose(kernel, &join(&[&axes.kernel[2..], &axes.kernel[..2]]))?;
    let reversed = Shape::from_iter((0..windows.len()).filter(|&axis| windows[axis].is_reversed));
    let (patch, outputs) = kernel.shape().split_at(kernel.rank() - 1);
    let split = [product(patch), groups, outputs[0] / groups];
    layout::transpose(&layout::reverse(&kernel, &reversed)?.reshape(&split)?, &[1, 0, 2])
}
