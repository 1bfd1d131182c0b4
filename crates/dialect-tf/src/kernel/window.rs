//! Convolutions and pooling, and their gradients.

use super::call::Call;
use super::call::Recipe::{self, Many, One};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::window::{Padding, Window};
use atoll_kernels::{Binary, DType, Result, Tensor, bail, conv, ensure, generate, pool};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "Conv" | "Conv2D" | "Conv3D" | "DepthwiseConv2dNative" => One(convolve),
        "Conv2DBackpropInput"
        | "Conv2DBackpropInputV2"
        | "Conv3DBackpropInput"
        | "Conv3DBackpropInputV2"
        | "DepthwiseConv2dNativeBackpropInput" => One(input_gradient),
        "Conv2DBackpropFilter"
        | "Conv2DBackpropFilterV2"
        | "Conv3DBackpropFilter"
        | "Conv3DBackpropFilterV2"
        | "DepthwiseConv2dNativeBackpropFilter" => One(filter_gradient),
        "ExtractImagePatches" | "ExtractVolumePatches" => One(|c| {
            conv::patches(
                c.only()?,
                &spatial(c, &c.sizes("ksizes")?)?,
                &window(c, &c.sizes("strides")?)?,
            )
        }),

        "AvgPool" | "AvgPool3D" => One(|c| pooled(c, pool::mean)),
        "MaxPool" | "MaxPool3D" | "MaxPoolV2" => One(|c| pooled(c, pool::max)),
        "AvgPoolGrad" | "AvgPool3DGrad" => One(|c| {
            let ([shape, dy], (sizes, window)) = (c.take()?, pooling(c)?);
            let image = channels_last(c, &shape.to_shape()?)?;
            c.in_data_format(pool::mean_gradient(&image, &sizes, &window, &c.channels_last(dy)?)?)
        }),
        "MaxPoolGrad" | "MaxPool3DGrad" | "MaxPoolGradV2" => One(|c| {
            let (image, dy) =
                (channels_last(c, c.input(0)?.shape())?, c.channels_last(c.input(2)?)?);
            c.in_data_format(pool::max_gradient(&image, &max_offsets(c)?, &dy)?)
        }),
        "MaxPoolGradGrad" | "MaxPool3DGradGrad" | "MaxPoolGradGradV2" => One(|c| {
            shape::expect(c.input(2)?.shape(), c.input(0)?.shape())?;
            c.in_data_format(pool::at_offsets(&c.channels_last(c.input(2)?)?, &max_offsets(c)?)?)
        }),
        "MaxPoolWithArgmax" => Many(|c| {
            let (x, offsets) = (c.only()?, max_offsets(c)?);
            Ok(vec![pool::at_offsets(x, &offsets)?, offsets.sub(&batch_offsets(c)?)?])
        }),
        "MaxPoolGradWithArgmax" => One(|c| {
            let [x, dy, offsets] = c.take()?;
            pool::max_gradient(x.shape(), &offsets.cast(DType::I64)?.add(&batch_offsets(c)?)?, dy)
        }),
        _ => return None,
    })
}

fn convolve(call: &Call<'_>) -> Result<Tensor> {
    let [x, filter] = call.take()?;
    ensure!(call.int("batch_dims").unwrap_or(1) == 1, "only one batch dimension is supported");
    let (x, window) = (call.channels_last(x)?, window(call, &call.sizes("strides")?)?);
    let filter = filter.reshape(&grouped(call, x.shape(), filter.shape())?)?;
    call.in_data_format(conv::convolve(&x, &filter, &window)?)
}

fn input_gradient(call: &Call<'_>) -> Result<Tensor> {
    let [sizes, filter, dy] = call.take()?;
    let (dy, window) = (call.channels_last(dy)?, window(call, &call.sizes("strides")?)?);
    let image = match (&shape_in(call, sizes)?[..], dy.shape(), filter.shape()) {
        (&[height, width], &[batch, ..], &[_, _, inputs, _]) => {
            Shape::from([batch, height, width, inputs])
        }
        (sizes, ..) => channels_last(call, sizes)?,
    };
    let filter = filter.reshape(&grouped(call, &image, filter.shape())?)?;
    call.in_data_format(conv::input_gradient(&image, &filter, &dy, &window)?)
}

fn filter_gradient(call: &Call<'_>) -> Result<Tensor> {
    let [x, sizes, dy] = call.take()?;
    let (x, dy, shape) = (call.channels_last(x)?, call.channels_last(dy)?, shape_in(call, sizes)?);
    let window = window(call, &call.sizes("strides")?)?;
    conv::filter_gradient(&x, &grouped(call, x.shape(), &shape)?, &dy, &window)?.reshape(&shape)
}

/// Some gradients take the forward op's operand, and others only its shape.
fn shape_in(call: &Call<'_>, operand: &Tensor) -> Result<Shape> {
    let is_whole = match call.name() {
        name if name.starts_with("Conv2D") => name.ends_with("V2"),
        name => name.starts_with("Conv3D") && !name.ends_with("V2"),
    };
    if is_whole { Ok(operand.shape().into()) } else { operand.to_shape() }
}

/// The shape of the filter. A depthwise convolution has a group for each channel.
fn grouped(call: &Call<'_>, image: &[usize], filter: &[usize]) -> Result<Shape> {
    shape::count(filter)?;
    match *filter {
        _ if !call.name().starts_with("Depthwise") => Ok(filter.into()),
        [height, width, inputs, multiplier] if image.last() == Some(&inputs) => {
            Ok([height, width, 1, inputs * multiplier].into())
        }
        _ => bail!("a filter of shape {filter:?} does not suit an image of shape {image:?}"),
    }
}

fn pooled(
    call: &Call<'_>,
    pool: fn(&Tensor, &[usize], &Window) -> Result<Tensor>,
) -> Result<Tensor> {
    let (sizes, window) = pooling(call)?;
    call.in_data_format(pool(&call.channels_last(call.input(0)?)?, &sizes, &window)?)
}

fn max_offsets(call: &Call<'_>) -> Result<Tensor> {
    let (sizes, window) = pooling(call)?;
    pool::max_offsets(&call.channels_last(call.input(0)?)?, &sizes, &window)
}

/// What an index of a maximum lacks to be an offset into the whole batch.
fn batch_offsets(call: &Call<'_>) -> Result<Tensor> {
    let [batch, height, width, channels] = call.input(0)?.dims()?;
    let size = if call.flag("include_batch_in_index") { 0 } else { height * width * channels };
    let batches = generate::iota(DType::I64, batch)?.reshape(&[batch, 1, 1, 1])?;
    batches.binary(Binary::Mul, &Tensor::scalar(size as i64))
}

/// The sizes of the window, and its movement. The second versions take them as their last operands.
fn pooling(call: &Call<'_>) -> Result<(Shape, Window)> {
    let (sizes, strides) = match call.inputs {
        [.., sizes, strides] if call.name().ends_with("V2") => {
            (sizes.to_shape()?, strides.to_shape()?)
        }
        _ => (call.sizes("ksize")?, call.sizes("strides")?),
    };
    Ok((spatial(call, &sizes)?, window(call, &strides)?))
}

fn window(call: &Call<'_>, strides: &[usize]) -> Result<Window> {
    let strides = spatial(call, strides)?;
    let dilations = match call.sizes("dilations").or_else(|_| call.sizes("rates")) {
        Ok(dilations) if !dilations.is_empty() => spatial(call, &dilations)?,
        _ => Shape::from_elem(1, strides.len()),
    };
    let padding = match &call.bytes("padding")?[..] {
        b"SAME" => Padding::Same,
        b"VALID" => Padding::Valid,
        b"EXPLICIT" => {
            let all = call.sizes("explicit_paddings")?;
            Padding::Explicit(spatial_entries(call, all.as_chunks().0, [0; 2])?.to_vec())
        }
        other => bail!("there is no padding called `{}`", other.escape_ascii()),
    };
    Ok(Window { strides, dilations, padding })
}

fn spatial(call: &Call<'_>, sizes: &[usize]) -> Result<Shape> {
    Ok(spatial_entries(call, sizes, 1)?.into())
}

/// Of an entry for each dimension, those of the spatial ones. The other two must be `neutral`.
fn spatial_entries<'a, T: PartialEq>(call: &Call<'_>, all: &'a [T], neutral: T) -> Result<&'a [T]> {
    match (all, call.has_channels_first()?) {
        ([batch, channels, spatial @ ..], true) | ([batch, spatial @ .., channels], false)
            if *batch == neutral && *channels == neutral =>
        {
            Ok(spatial)
        }
        _ => bail!("a window can only span, stride or pad the spatial dimensions"),
    }
}

/// A shape in the op's `data_format`, with its channels moved last.
fn channels_last(call: &Call<'_>, shape: &[usize]) -> Result<Shape> {
    let mut shape = Shape::from_slice(shape);
    if call.has_channels_first()? && shape.len() > 1 {
        shape[1..].rotate_left(1);
    }
    Ok(shape)
}
