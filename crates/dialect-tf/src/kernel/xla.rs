//! The ops that stand for instructions of XLA. TensorFlow has no CPU kernels for them.

use super::call::Recipe::{self, Many, OfOne, One};
use super::call::{Call, axis_of, short_ints, size_in, zero_like};
use atoll_kernels::matmul::{Axes, contract};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::window::{Padding, Window};
use atoll_kernels::{
    DType, Error, Result, Tensor, conv, ensure, generate, index, layout, pad, search,
};
use atoll_proto::{Message, xla};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "XlaClusterOutput" | "XlaOptimizationBarrier" | "XlaSharding" => {
            Many(|c| Ok(c.inputs.to_vec()))
        }
        "XlaRemoveDynamicDimensionSize" | "XlaSetBound" => One(|c| c.input(0).cloned()),
        "XlaSetDynamicDimensionSize" => One(|c| {
            let [x, axis, size] = c.take()?;
            layout::narrow(x, axis_of(x, axis)?, 0, size_in(size)?)
        }),
        "XlaBroadcastHelper" => Many(align_ranks),
        "XlaDynamicSlice" => One(|c| {
            let [x, begin, sizes] = c.take()?;
            let sizes = sizes.to_shape()?;
            layout::slice(x, &clamped(x, &short_ints(begin)?, &sizes)?, &sizes)
        }),
        "XlaDynamicUpdateSlice" => One(|c| {
            let [x, update, begin] = c.take()?;
            layout::update_slice(x, update, &clamped(x, &short_ints(begin)?, update.shape())?)
        }),
        "XlaPad" => One(|c| {
            let [x, value, low, high, gaps] = c.take()?;
            shape::expect(high.shape(), low.shape())?;
            let margins = short_ints(low)?.into_iter().zip(short_ints(high)?).map(<[i64; 2]>::from);
            pad_or_crop(x, &Vec::from_iter(margins), &gaps.to_shape()?, value)
        }),
        "XlaSort" => OfOne(|x| Ok(sorted(x)?[0].clone())),
        "XlaKeyValueSort" => Many(|c| {
            let [keys, values] = c.take()?;
            shape::expect(values.shape(), keys.shape())?;
            let ([keys, order], last) = (sorted(keys)?, keys.rank() - 1);
            Ok(vec![keys, index::gather(values, &order, last, last)?])
        }),
        "XlaDot" | "XlaDotV2" => One(dot),
        "XlaConv" | "XlaConvV2" => One(convolve),
        "XlaGather" => One(gather),
        "XlaSplitND" => Many(split_nd),
        "XlaConcatND" => One(concat_nd),
        _ => return None,
    })
}

/// Gives the operand of lower rank the dimensions of size one that it lacks.
fn align_ranks(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let [a, b, axes] = call.take()?;
    let (mut results, axes) = (vec![a.clone(), b.clone()], axes.to_shape()?);
    if !axes.is_empty() {
        let lower = &mut results[usize::from(a.rank() >= b.rank())];
        let mut shape = Shape::from_elem(1, a.rank().max(b.rank()));
        lower.expect_rank(axes.len())?;
        for (&axis, &size) in axes.iter().zip(lower.shape()) {
            shape[shape::axis(axis as i64, a.rank().max(b.rank()))?] = size;
        }
        *lower = lower.reshape(&shape)?;
    }
    Ok(results)
}

/// The nearest place to `begin` at which a block of these sizes lies within `x`.
fn clamped(x: &Tensor, begin: &[i64], sizes: &[usize]) -> Result<Shape> {
    x.expect_rank(begin.len())?;
    let room = x.shape().iter().zip(sizes).map(|(whole, &size)| whole.saturating_sub(size));
    Ok(begin.iter().zip(room).map(|(&at, room)| (at.max(0) as usize).min(room)).collect())
}

/// A negative margin takes elements away.
fn pad_or_crop(x: &Tensor, margins: &[[i64; 2]], gaps: &[usize], value: &Tensor) -> Result<Tensor> {
    let part = |sign: i64| {
        let size = |amount: i64| amount.saturating_mul(sign).max(0) as usize;
        Vec::from_iter(margins.iter().map(|margin| margin.map(size)))
    };
    pad::crop(&pad::spread(x, &part(1), gaps, value)?, &part(-1))
}

fn sorted(x: &Tensor) -> Result<[Tensor; 2]> {
    search::sort(x, x.shape().last().copied().unwrap_or_default(), false)
}

fn dimension_numbers<M: Message>(call: &Call<'_>) -> Result<M> {
    let numbers = M::decode_slice(&call.bytes("dimension_numbers")?);
    numbers.map_err(|error| Error::new(format_args!("`dimension_numbers` is not valid: {error}")))
}

fn dot(call: &Call<'_>) -> Result<Tensor> {
    let ([a, b], numbers) = (call.take()?, dimension_numbers::<xla::DotDimensionNumbers>(call)?);
    let axes = |batch, summed| -> Result<Axes> {
        Ok(Axes { batch: shape::from_ints(batch)?, summed: shape::from_ints(summed)? })
    };
    let left = axes(&numbers.lhs_batch_dimensions, &numbers.lhs_contracting_dimensions)?;
    let right = axes(&numbers.rhs_batch_dimensions, &numbers.rhs_contracting_dimensions)?;
    contract(a, b, [&left, &right], call.dtype()?)
}

fn convolve(call: &Call<'_>) -> Result<Tensor> {
    let [x, filter, strides, margins, spacing, dilations, _] = call.take()?;
    ensure!(call.int("batch_group_count").unwrap_or(1) == 1, "groups of batches are not supported");
    let n: xla::ConvolutionDimensionNumbers = dimension_numbers(call)?;
    let order = |parts: [&[i64]; 3]| shape::from_ints(&parts.concat());
    let image = order([
        &[n.input_batch_dimension],
        &n.input_spatial_dimensions,
        &[n.input_feature_dimension],
    ])?;
    let weights = order([
        &n.kernel_spatial_dimensions,
        &[n.kernel_input_feature_dimension],
        &[n.kernel_output_feature_dimension],
    ])?;
    let result = order([
        &[n.output_batch_dimension],
        &n.output_spatial_dimensions,
        &[n.output_feature_dimension],
    ])?;
    let x = layout::transpose(x, &image)?.cast(call.dtype()?)?;
    let filter = layout::transpose(filter, &weights)?.cast(call.dtype()?)?;

    let margins = [&[0; 2][..], &short_ints(margins)?, &[0; 2]].concat();
    let gaps = Shape::from_iter(spacing.to_shape()?.iter().map(|step| step.saturating_sub(1)));
    let gaps = shape::join(&[&[0], &gaps, &[0]]);
    let x = pad_or_crop(&x, margins.as_chunks().0, &gaps, &zero_like(&x)?)?;
    let window = Window {
        strides: strides.to_shape()?,
        dilations: dilations.to_shape()?,
        padding: Padding::Valid,
    };
    layout::transpose(&conv::convolve(&x, &filter, &window)?, &layout::invert(&result)?)
}

fn gather(call: &Call<'_>) -> Result<Tensor> {
    let [x, starts, sizes] = call.take()?;
    let (numbers, sizes) = (dimension_numbers(call)?, sizes.to_shape()?);
    let corners = corners(x, starts, &numbers)?;
    let batch = &corners.shape()[..corners.rank() - 1];
    let blocks =
        index::gather_blocks(x, &corners.reshape(&[shape::count(batch)?, x.rank()])?, &sizes)?;

    let mut shape = Shape::from_slice(batch);
    for (axis, &size) in (0..).zip(&sizes) {
        if !numbers.collapsed_slice_dims.contains(&axis)
            && !numbers.operand_batching_dims.contains(&axis)
        {
            shape.push(size);
        }
    }
    // The batch takes the places of the result that the block leaves.
    let within = shape::from_ints(&numbers.offset_dims)?;
    let between = Shape::from_iter((0..shape.len()).filter(|axis| !within.contains(axis)));
    layout::transpose(
        &blocks.reshape(&shape)?,
        &layout::invert(&shape::join(&[&between, &within]))?,
    )
}

/// Where each block starts, with an index for every dimension of `x` along the last axis.
fn corners(x: &Tensor, starts: &Tensor, numbers: &xla::GatherDimensionNumbers) -> Result<Tensor> {
    let along = shape::axis(numbers.index_vector_dim, starts.rank() + 1)?;
    let starts =
        if along == starts.rank() { layout::expand_dims(starts, along)? } else { starts.clone() };
    let mut batch = Shape::from_slice(starts.shape());
    let count = batch.remove(along);
    ensure!(count == numbers.start_index_map.len(), "{count} indices do not match their map");

    let mut columns = vec![Tensor::zeros(DType::I64, &batch)?; x.rank()];
    for (&axis, column) in numbers.start_index_map.iter().zip(layout::unstack(&starts, along)?) {
        columns[shape::axis(axis, x.rank())?] = column.cast(DType::I64)?;
    }
    for (&axis, &own) in
        numbers.operand_batching_dims.iter().zip(&numbers.start_indices_batching_dims)
    {
        let own = shape::axis(own.saturating_sub((own > along as i64).into()), batch.len())?;
        let mut shape = Shape::from_elem(1, batch.len());
        shape[own] = batch[own];
        let positions = generate::iota(DType::I64, batch[own])?.reshape(&shape)?;
        columns[shape::axis(axis, x.rank())?] = layout::broadcast_to(&positions, &batch)?;
    }
    layout::stack(&columns, batch.len())
}

/// The padding after each dimension.
fn trailing_margins(call: &Call<'_>, rank: usize) -> Result<Vec<[usize; 2]>> {
    let amounts = call.sizes("paddings")?;
    Ok(if amounts.is_empty() {
        vec![[0; 2]; rank]
    } else {
        amounts.iter().map(|&after| [0, after]).collect()
    })
}

fn split_nd(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let (x, counts) = (call.only()?, call.sizes("num_splits")?);
    x.expect_rank(counts.len())?;
    let fits = shape::count(&counts)? == call.result_count() && !counts.contains(&0);
    ensure!(fits, "{counts:?} splits do not give {} results", call.result_count());
    let mut parts = vec![pad::pad(x, &trailing_margins(call, x.rank())?, &zero_like(x)?)?];
    for (axis, &count) in counts.iter().enumerate() {
        let sizes = vec![parts[0].shape()[axis] / count; count];
        for whole in std::mem::take(&mut parts) {
            parts.extend(layout::split(&whole, axis, &sizes)?);
        }
    }
    Ok(parts)
}

fn concat_nd(call: &Call<'_>) -> Result<Tensor> {
    let (mut parts, counts) = (call.inputs.to_vec(), call.sizes("num_concats")?);
    call.input(0)?.expect_rank(counts.len())?;
    ensure!(shape::count(&counts)? == parts.len(), "{counts:?} parts are not {}", parts.len());
    for (axis, &count) in counts.iter().enumerate().rev() {
        parts = parts.chunks(count).map(|row| layout::concat(row, axis)).collect::<Result<_>>()?;
    }
    pad::crop(&parts[0], &trailing_margins(call, counts.len())?)
}
