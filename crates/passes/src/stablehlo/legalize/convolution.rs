//! Convolutions over one to three dimensions, with the features last as TensorFlow's CPU wants them.

use super::emit::{
    constant, inverse, list, paddings, pick, plain, reshape, reverse, same_padding, text,
    transpose, vector,
};
use super::source::Source;
use crate::prelude::*;
use atoll_dialect_stablehlo::attrs::CONV;

/// How the filter moves over each spatial dimension.
struct Window {
    strides: Vec<i64>,
    /// By rows: before and after each dimension.
    padding: Vec<i64>,
    input_dilations: Vec<i64>,
    dilations: Vec<i64>,
}

#[rustfmt::skip]
const LAYOUTS: [[&str; 3]; 3] = [
    ["input_batch_dimension", "input_spatial_dimensions", "input_feature_dimension"],
    ["kernel_spatial_dimensions", "kernel_input_feature_dimension", "kernel_output_feature_dimension"],
    ["output_batch_dimension", "output_spatial_dimensions", "output_feature_dimension"],
];

pub(super) fn legalize(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let &[x, filter] = &op.operands[..] else { return None };
    let [mut input, mut kernel, mut output] =
        LAYOUTS.map(|names| op.dims("dimension_numbers", &CONV, &names));
    let (rank, mut shape) = (op.ty.rank()?, op.ty.shape()?.to_vec());
    let is_laid_out = [&input, &kernel, &output].iter().all(|order| order.len() == rank);
    if !is_laid_out || !(3..=5).contains(&rank) || op.int("batch_group_count")? != 1 {
        return None;
    }
    if rank == 3 {
        // A second spatial dimension of size one.
        input.insert(2, 3);
        kernel.insert(1, 3);
        output.insert(2, 3);
        shape.push(1);
    }
    let count = shape.len() - 2;
    let window = Window {
        strides: op.ints_or("window_strides", count, 1),
        padding: op.ints_or("padding", 2 * count, 0),
        input_dilations: op.ints_or("lhs_dilation", count, 1),
        dilations: op.ints_or("rhs_dilation", count, 1),
    };
    let is_transposed = window.input_dilations.iter().any(|&it| it != 1);
    if is_transposed {
        kernel.swap(count, count + 1);
    }
    let (x, mut filter) = (arrange(b, x, &input)?, arrange(b, filter, &kernel)?);
    let flags = op.ints_or("window_reversal", count, 0);
    let mirrored = (0..count as i64).filter(|&axis| (flags[axis as usize] != 0) != is_transposed);
    let mirrored = Vec::from_iter(mirrored);
    if !mirrored.is_empty() {
        filter = reverse(b, filter, &mirrored);
    }
    let (ty, groups) = (op.ty.with_shape(&pick(&shape, &output)?), op.int("feature_group_count")?);
    let y = match is_transposed {
        true if groups == 1 => transposed(b, [x, filter], &window, ty)?,
        true => return None,
        false => forward(b, [x, filter], window, groups, ty)?,
    };
    let y = transpose(b, y, &inverse(&output))?;
    Some(if rank == 3 { reshape(b, y, op.ty.static_shape()?) } else { y })
}

/// Transposes `x`, after adding a last dimension if `order` has one more.
fn arrange(b: &mut Builder<'_>, mut x: Value, order: &[i64]) -> Option<Value> {
    if b.ty(x).rank()? < order.len() {
        let shape = [b.ty(x).static_shape()?, &[1]].concat();
        x = reshape(b, x, &shape);
    }
    transpose(b, x, order)
}

fn forward(
    b: &mut Builder<'_>,
    [x, mut filter]: [Value; 2],
    mut window: Window,
    groups: i64,
    ty: Type,
) -> Option<Value> {
    let (taps, count) = (b.ty(filter).static_shape()?, window.strides.len());
    if count == 3 && (groups != 1 || window.dilations != [1; 3]) {
        return None;
    }
    let shape = b.ty(x).shape()?;
    let same = |axis: usize| {
        let reach = (taps[axis] - 1).checked_mul(window.dilations[axis])?.checked_add(1)?;
        same_padding(shape[axis + 1], reach, window.strides[axis])
    };
    let mut mode = padding_mode(&window.padding, same);
    let mut x = crop(b, x, &mut window.padding)?;
    let rows = [&[0, 0], &window.padding[..], &[0, 0]].concat();
    if count == 3 && mode == "EXPLICIT" {
        let amounts = constant(b, paddings(&rows));
        (x, mode) = (plain(b, Tf::Pad, &[x, amounts], Type::unranked(ty.element())), "VALID");
    }
    let mut attrs = attributes(&window.strides, &window.dilations, mode, &rows);
    // The depthwise kernel takes one stride for both dimensions, and no dilation.
    let is_depthwise = groups == shape[count + 1]
        && window.strides[0] == window.strides[1]
        && window.dilations == [1, 1];
    let kind = if count == 3 {
        attrs = attrs.without("explicit_paddings").with("data_format", "NDHWC");
        Tf::Conv3D
    } else if is_depthwise {
        filter = reshape(b, filter, &[taps[0], taps[1], groups, taps[3].checked_div(groups)?]);
        Tf::DepthwiseConv2dNative
    } else {
        attrs = attrs.with("use_cudnn_on_gpu", true);
        Tf::Conv2D
    };
    Some(b.value(kind, &[x, filter], ty, attrs))
}

/// Cuts off what negative amounts of `padding` take away, and makes them zero.
fn crop(b: &mut Builder<'_>, x: Value, padding: &mut [i64]) -> Option<Value> {
    if padding.iter().all(|&amount| amount >= 0) {
        return Some(x);
    }
    let mut size = b.ty(x).static_shape()?.to_vec();
    let mut start = vec![0; size.len()];
    for (axis, row) in (1..).zip(padding.chunks_mut(2)) {
        let left = size[axis].checked_add(row[0].min(0))?.checked_add(row[1].min(0));
        size[axis] = left.filter(|&left| left > 0)?;
        start[axis] = -row[0].min(0);
        (row[0], row[1]) = (row[0].max(0), row[1].max(0));
    }
    let (ty, start, size) = (b.ty(x).with_shape(&size), vector(b, &start), vector(b, &size));
    Some(plain(b, Tf::Slice, &[x, start, size], ty))
}

/// A convolution of a dilated input is the gradient of one whose strides are those dilations.
fn transposed(
    b: &mut Builder<'_>,
    operands: [Value; 2],
    window: &Window,
    ty: Type,
) -> Option<Value> {
    let [x, filter] = operands;
    let (taps, shape, given) = (b.ty(filter).static_shape()?, ty.static_shape()?, b.ty(x).shape()?);
    if window.strides != [1, 1] || window.dilations != [1, 1] {
        return None;
    }
    let undone = |(index, amount): (usize, &i64)| {
        (taps[index / 2] - 1).checked_sub(*amount).filter(|&it| it >= 0)
    };
    let padding: Vec<i64> = window.padding.iter().enumerate().map(undone).collect::<Option<_>>()?;
    let strides = &window.input_dilations;
    let same = |axis: usize| {
        let steps = (shape[axis + 1] - 1).checked_div(strides[axis])? + 1;
        same_padding(shape[axis + 1], taps[axis], strides[axis])
            .filter(|_| steps == given[axis + 1])
    };
    let (mode, rows) = (padding_mode(&padding, same), [&[0, 0], &padding[..], &[0, 0]].concat());
    let attrs = attributes(strides, &window.dilations, mode, &rows).with("use_cudnn_on_gpu", true);
    let sizes = constant(b, Dense::vector(Type::I32, shape));
    Some(b.value(Tf::Conv2DBackpropInput, &[sizes, filter, x], ty, attrs))
}

fn padding_mode(padding: &[i64], same: impl Fn(usize) -> Option<[i64; 2]>) -> &'static str {
    if padding.iter().all(|&amount| amount == 0) {
        "VALID"
    } else if padding
        .chunks(2)
        .enumerate()
        .all(|(axis, row)| same(axis).is_some_and(|it| it == row))
    {
        "SAME"
    } else {
        "EXPLICIT"
    }
}

fn attributes(strides: &[i64], dilations: &[i64], mode: &str, rows: &[i64]) -> Dict {
    let whole = |spatial: &[i64]| list(&[&[1], spatial, &[1]].concat());
    dict! {
        "data_format" => text("NHWC"),
        "dilations" => whole(dilations),
        "explicit_paddings" => list(if mode == "EXPLICIT" { rows } else { &[] }),
        "padding" => text(mode),
        "strides" => whole(strides),
    }
}
