//! Ops that make tensors, measure them, or move their elements.

use super::call::Recipe::{self, Many, OfOne, OfTwo, One};
use super::call::{Call, axes_of, axis_of, margins_in, short_ints, size_in, vector_of, zero_like};
use super::convert::to_tensor;
use crate::{attrs, types};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::subscript::{self, Subscript};
use atoll_kernels::{Comparison, Result, Tensor, Unary, bail, ensure, generate, layout, pad};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "Const" | "HostConst" => One(|c| to_tensor(&c.read("value", |x| x.as_dense().cloned())?)),
        "DebugGradientIdentity"
        | "DeepCopy"
        | "GuaranteeConst"
        | "Identity"
        | "IdentityN"
        | "PlaceholderWithDefault"
        | "PreventGradient"
        | "RefIdentity"
        | "Snapshot"
        | "StopGradient"
        | "_EagerConst" => Many(|c| Ok(c.inputs.to_vec())),
        "EnsureShape" => One(ensure_shape),

        "Shape" | "ShapeN" => Many(|c| c.inputs.iter().map(|x| measure(c, x.shape(), 1)).collect()),
        "Rank" => One(|c| measure(c, &[c.only()?.rank()], 0)),
        "Size" => One(|c| measure(c, &[c.only()?.len()], 0)),
        "BroadcastArgs" => {
            OfTwo(|a, b| Ok(vector_of(&shape::broadcast(&a.to_shape()?, &b.to_shape()?)?)))
        }
        "BroadcastGradientArgs" => Many(broadcast_axes),
        "ConcatOffset" => Many(concat_offsets),
        "InvertPermutation" => OfOne(|x| {
            x.expect_rank(1)?;
            Ok(vector_of(&layout::invert(&shape::from_ints(&x.to_ints()?)?)?))
        }),

        "Empty" => One(|c| Tensor::zeros(c.dtype()?, &c.only()?.to_shape()?)),
        "Fill" => OfTwo(|shape, value| value.reshape(&[])?.splat(&shape.to_shape()?)),
        "ZerosLike" => OfOne(|x| Tensor::zeros(x.dtype(), x.shape())),
        "OnesLike" => OfOne(|x| Tensor::full(x.dtype(), x.shape(), 1.0)),
        "Range" => One(range),
        "LinSpace" => One(|c| {
            let [start, stop, len] = c.take()?;
            generate::lin_space(start, stop, size_in(len)?)
        }),

        "Reshape" => OfTwo(reshape),
        "ExpandDims" => {
            OfTwo(|x, axis| layout::expand_dims(x, shape::axis(axis.to_int()?, x.rank() + 1)?))
        }
        "Squeeze" => One(squeeze),
        "BroadcastTo" => OfTwo(|x, shape| layout::broadcast_to(x, &shape.to_shape()?)),
        "Tile" => OfTwo(|x, copies| layout::tile(x, &copies.to_shape()?)),
        "Transpose" => OfTwo(transpose),
        "ConjugateTranspose" => OfTwo(|x, order| transpose(x, order)?.unary(Unary::Conj)),
        "ReverseV2" => OfTwo(|x, axes| layout::reverse(x, &axes_of(x, axes)?)),
        "Reverse" => OfTwo(|x, flags| {
            shape::expect(flags.shape(), &[x.rank()])?;
            let flags = flags.to_ints()?;
            layout::reverse(x, &Shape::from_iter((0..x.rank()).filter(|&axis| flags[axis] != 0)))
        }),
        "ReverseSequence" => One(|c| {
            let [x, lengths] = c.take()?;
            layout::reverse_sequence(x, lengths, c.size("batch_dim")?, c.size("seq_dim")?)
        }),
        "Roll" => One(roll),

        "Concat" | "ConcatV2" => One(concat),
        "ParallelConcat" => One(|c| layout::concat(c.inputs, 0)),
        "Pack" => {
            One(|c| layout::stack(c.inputs, shape::axis(c.int("axis")?, c.input(0)?.rank() + 1)?))
        }
        "Unpack" => Many(unpack),
        "Split" => Many(|c| {
            let [axis, x] = c.take()?;
            let (axis, count) = (axis_of(x, axis)?, c.result_count());
            layout::split(x, axis, &vec![x.shape()[axis] / count.max(1); count])
        }),
        "SplitV" => Many(split_v),

        "Slice" => One(slice),
        "StridedSlice" => One(|c| subscript::read(&c.take::<4>()?[0], &subscripts(c)?)),
        "StridedSliceGrad" => One(|c| {
            let [whole, .., dy] = c.take::<5>()?;
            subscript::gradient(&whole.to_shape()?, &subscripts(c)?, dy)
        }),
        "TensorStridedSliceUpdate" => One(|c| {
            let [x, .., value] = c.take::<5>()?;
            subscript::write(x, &subscripts(c)?, value)
        }),

        "Pad" => OfTwo(|x, margins| pad::pad(x, &margins_in(margins)?, &zero_like(x)?)),
        "PadV2" => One(|c| {
            let [x, margins, value] = c.take()?;
            pad::pad(x, &margins_in(margins)?, value)
        }),
        "MirrorPad" | "MirrorPadGrad" => One(|c| {
            let ([x, margins], skipped) = (c.take()?, c.is("mode", "REFLECT").into());
            let function = if c.name() == "MirrorPad" { pad::mirror } else { pad::mirror_gradient };
            function(x, &margins_in(margins)?, skipped)
        }),

        "DepthToSpace" => One(|c| move_blocks(c, layout::depth_to_space)),
        "SpaceToDepth" => One(|c| move_blocks(c, layout::space_to_depth)),
        "SpaceToBatch" | "SpaceToBatchND" => One(|c| {
            let (x, blocks, margins) = blocks_and_margins(c)?;
            layout::space_to_batch(&pad::pad(x, &margins, &zero_like(x)?)?, &blocks)
        }),
        "BatchToSpace" | "BatchToSpaceND" => One(|c| {
            let (x, blocks, margins) = blocks_and_margins(c)?;
            pad::crop(&layout::batch_to_space(x, &blocks)?, &margins)
        }),
        _ => return None,
    })
}

fn ensure_shape(call: &Call<'_>) -> Result<Tensor> {
    let x = call.only()?;
    let found = types::Dims::from_iter(x.shape().iter().map(|&size| size as i64));
    if let Some(wanted) = call.read("shape", attrs::as_shape)? {
        let fits = types::merge_dims(&wanted, &found).is_some();
        ensure!(fits, "expected a tensor of shape {wanted:?}, but found {found:?}");
    }
    Ok(x.clone())
}

/// Sizes, as a scalar or a vector of the result's type.
fn measure(call: &Call<'_>, sizes: &[usize], rank: usize) -> Result<Tensor> {
    let sizes = types::Dims::from_iter(sizes.iter().map(|&size| size as i64));
    Tensor::from_ints(call.dtype()?, &[sizes.len()][..rank], &sizes)
}

/// For each of two shapes, the axes along which it is broadcast to meet the other.
fn broadcast_axes(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let [a, b] = call.take()?;
    let shapes = [a.to_shape()?, b.to_shape()?];
    let rank = shape::broadcast(&shapes[0], &shapes[1])?.len();
    let mut results = Vec::new();
    for shape in &shapes {
        let is_one = |&axis: &usize| {
            (axis + shape.len()).checked_sub(rank).is_none_or(|own| shape[own] == 1)
        };
        let candidates = if shapes[0] == shapes[1] { 0..0 } else { 0..rank };
        results.push(vector_of(&Shape::from_iter(candidates.filter(is_one))));
    }
    Ok(results)
}

/// Where each of several shapes starts in their concatenation.
fn concat_offsets(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let first = call.input(1)?.to_shape()?;
    let axis = shape::axis(call.input(0)?.to_int()?, first.len())?;
    let (mut offset, mut results) = (Shape::from_elem(0, first.len()), Vec::new());
    for part in &call.inputs[1..] {
        shape::expect(part.shape(), &[first.len()])?;
        let mut shape = part.to_shape()?;
        results.push(vector_of(&offset));
        offset[axis] =
            offset[axis].saturating_add(std::mem::replace(&mut shape[axis], first[axis]));
        shape::expect(&shape, &first)?;
    }
    Ok(results)
}

fn range(call: &Call<'_>) -> Result<Tensor> {
    let [start, limit, delta] = call.take()?;
    let len = generate::range_len(start, limit, delta)?;
    let is_rising = start.compare(Comparison::Less, limit)?.to_bool()?;
    ensure!(
        len == 0 || is_rising == (delta.to_float()? > 0.0),
        "the step leads away from the limit"
    );
    generate::iota(start.dtype(), len)?.mul(delta)?.add(start)
}

fn reshape(x: &Tensor, shape: &Tensor) -> Result<Tensor> {
    ensure!(shape.rank() <= 1, "a tensor of shape {:?} does not spell a shape", shape.shape());
    let mut sizes = short_ints(shape)?;
    let Some(open) = sizes.iter().position(|&size| size == -1) else {
        return x.reshape(&shape::from_ints(&sizes)?);
    };
    sizes[open] = 1;
    let mut shape = shape::from_ints(&sizes)?;
    // If both shapes hold a zero, the other sizes settle the open one.
    let least = usize::from(shape.contains(&0));
    let count = |sizes: &[usize]| {
        shape::count(&Shape::from_iter(sizes.iter().map(|&size| size.max(least))))
    };
    shape[open] = count(x.shape())? / count(&shape)?;
    x.reshape(&shape)
}

fn squeeze(call: &Call<'_>) -> Result<Tensor> {
    let x = call.only()?;
    let axes = axes_of(x, &Tensor::vector(call.ints("squeeze_dims")?))?;
    let mut shape = Shape::new();
    for (axis, &size) in x.shape().iter().enumerate() {
        if axes.contains(&axis) {
            ensure!(size == 1, "axis {axis} has size {size}, so it cannot be squeezed out");
        } else if size != 1 || !axes.is_empty() {
            shape.push(size);
        }
    }
    x.reshape(&shape)
}

fn transpose(x: &Tensor, order: &Tensor) -> Result<Tensor> {
    order.expect_rank(1)?;
    layout::transpose(x, &axes_of(x, order)?)
}

fn roll(call: &Call<'_>) -> Result<Tensor> {
    let [x, shifts, axes] = call.take()?;
    shape::expect(shifts.shape(), axes.shape())?;
    let mut x = x.clone();
    for (axis, shift) in axes_of(&x, axes)?.into_iter().zip(shifts.to_ints()?) {
        x = layout::roll(&x, axis, shift)?;
    }
    Ok(x)
}

fn concat(call: &Call<'_>) -> Result<Tensor> {
    let (all, is_axis_first) = (call.inputs, call.name() == "Concat");
    match if is_axis_first { all.split_first() } else { all.split_last() } {
        Some((axis, parts @ [first, ..])) => layout::concat(parts, axis_of(first, axis)?),
        _ => bail!("there is nothing to concatenate"),
    }
}

fn unpack(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let (x, count) = (call.only()?, call.result_count());
    let axis = shape::axis(call.int("axis")?, x.rank())?;
    ensure!(x.shape()[axis] == count, "axis {axis} of {:?} does not have size {count}", x.shape());
    layout::unstack(x, axis)
}

fn split_v(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let [x, sizes, axis] = call.take()?;
    let (axis, mut sizes) = (axis_of(x, axis)?, sizes.reshape(&[call.result_count()])?.to_ints()?);
    if let Some(open) = sizes.iter().position(|&size| size == -1) {
        sizes[open] = 0;
        sizes[open] =
            sizes.iter().fold(x.shape()[axis] as i64, |left, &size| left.saturating_sub(size));
    }
    layout::split(x, axis, &shape::from_ints(&sizes)?)
}

fn slice(call: &Call<'_>) -> Result<Tensor> {
    let [x, begin, sizes] = call.take()?;
    let (begin, mut sizes) = (begin.to_shape()?, short_ints(sizes)?);
    for ((size, &begin), &whole) in sizes.iter_mut().zip(&begin).zip(x.shape()) {
        if *size == -1 {
            *size = whole.saturating_sub(begin) as i64;
        }
    }
    layout::slice(x, &begin, &shape::from_ints(&sizes)?)
}

/// What operands 1 to 3 and the masks of a strided slice say.
fn subscripts(call: &Call<'_>) -> Result<Vec<Subscript>> {
    let [count] = call.input(3)?.dims()?;
    ensure!(count < 32, "a slice cannot have {count} subscripts");
    let vector = |index| {
        shape::expect(call.input(index)?.shape(), &[count])?;
        call.input(index)?.to_ints()
    };
    let (begin, end, steps) = (vector(1)?, vector(2)?, vector(3)?);
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let [open_begin, open_end, ellipsis, new_axis, shrink] =
        masks.map(|key| call.int(key).unwrap_or(0));
    ensure!(ellipsis.count_ones() <= 1, "there can be only one ellipsis");
    let mut subscripts = Vec::with_capacity(count);
    for index in 0..count {
        let has = |mask: i64| mask >> index & 1 != 0;
        subscripts.push(if has(ellipsis) {
            Subscript::Ellipsis
        } else if has(new_axis) {
            Subscript::NewAxis
        } else if has(shrink) {
            ensure!(steps[index] > 0, "a single index needs a positive step");
            Subscript::At(begin[index])
        } else {
            let bound = |mask, at: &[i64]| (!has(mask)).then_some(at[index]);
            Subscript::Range(bound(open_begin, &begin), bound(open_end, &end), steps[index])
        });
    }
    Ok(subscripts)
}

fn move_blocks(call: &Call<'_>, function: fn(&Tensor, usize) -> Result<Tensor>) -> Result<Tensor> {
    let block = call.size("block_size")?;
    ensure!(block > 1, "a block must be larger than one pixel");
    call.in_data_format(function(&call.channels_last(call.only()?)?, block)?)
}

/// The image, the size of a block along each spatial axis, and the margins of every axis.
fn blocks_and_margins<'a>(call: &Call<'a>) -> Result<(&'a Tensor, Shape, Vec<[usize; 2]>)> {
    let (x, blocks, spatial) = match call.inputs {
        [x, margins] => (x, Shape::from_elem(call.size("block_size")?, 2), margins),
        _ => (call.input(0)?, call.input(1)?.to_shape()?, call.input(2)?),
    };
    shape::expect(spatial.shape(), &[blocks.len(), 2])?;
    let mut margins = margins_in(spatial)?;
    margins.insert(0, [0; 2]);
    margins.resize(x.rank().max(margins.len()), [0; 2]);
    Ok((x, blocks, margins))
}
