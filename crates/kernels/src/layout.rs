//! The elements of tensors in another shape or order.

use crate::builder::{build, collect};
use crate::shape::{self, Shape};
use crate::view::{Axis, Run, View};
use crate::{Result, Tensor, bail, ensure};

/// `x`, repeated along the dimensions that it lacks or that have size one.
pub fn broadcast_to(x: &Tensor, shape: &[usize]) -> Result<Tensor> {
    collect(x, &View::broadcast(x.shape(), shape)?, shape)
}

/// `x`, repeated along each dimension.
pub fn tile(x: &Tensor, copies: &[usize]) -> Result<Tensor> {
    x.expect_rank(copies.len())?;
    let (mut shape, mut axes) = (Shape::new(), Vec::new());
    for ((&size, stride), &copies) in x.shape().iter().zip(shape::strides(x.shape())).zip(copies) {
        shape.push(size.saturating_mul(copies));
        axes.extend([(copies, 0), (size, stride)]);
    }
    collect(x, &View::new(0, &axes), &shape)
}

/// The tensor whose dimension `i` is dimension `order[i]` of `x`.
pub fn transpose(x: &Tensor, order: &[usize]) -> Result<Tensor> {
    x.expect_rank(order.len())?;
    shape::flags(order, x.rank())?;
    collect(x, &View::along(x.shape(), order), &shape::pick(x.shape(), order))
}

/// `x`, with dimension `from` moved to the place `to`.
pub fn move_axis(x: &Tensor, from: usize, to: usize) -> Result<Tensor> {
    shape::around(x.shape(), from.max(to))?;
    let mut order: Shape = (0..x.rank()).collect();
    order.remove(from);
    order.insert(to, from);
    transpose(x, &order)
}

/// `x`, backward along these axes.
pub fn reverse(x: &Tensor, axes: &[usize]) -> Result<Tensor> {
    shape::flags(axes, x.rank())?;
    let mut loops: Vec<Axis> = x.shape().iter().copied().zip(shape::strides(x.shape())).collect();
    let mut start = 0;
    for &axis in axes {
        let (size, stride) = loops[axis];
        start += size.saturating_sub(1) as isize * stride;
        loops[axis] = (size, -stride);
    }
    collect(x, &View::new(start, &loops), x.shape())
}

/// `x`, with the first `lengths[i]` steps of its batch `i` backward.
pub fn reverse_sequence(x: &Tensor, lengths: &Tensor, batch: usize, time: usize) -> Result<Tensor> {
    shape::flags(&[batch, time], x.rank())?;
    let [_, batches, batch_stride] = shape::around(x.shape(), batch)?;
    let [outer, steps, inner] = shape::around(x.shape(), time)?;
    shape::expect(lengths.shape(), &[batches])?;
    let lengths = shape::from_ints(&lengths.to_ints()?)?;
    ensure!(lengths.iter().all(|&len| len <= steps), "a sequence is longer than {steps} steps");
    build(&[x], x.shape(), &mut |builder| {
        builder.fill(x);
        for line in 0..outer * inner {
            let start = line / inner * steps * inner + line % inner;
            let len = lengths[start / batch_stride % batches];
            let forward = Run { start, stride: inner as isize, len };
            let last = forward.at(len.saturating_sub(1));
            builder.copy_run(forward, x, Run { start: last, stride: -forward.stride, len });
        }
    })
}

/// `x`, moved along `axis`. What leaves at one end comes in at the other.
pub fn roll(x: &Tensor, axis: usize, shift: i64) -> Result<Tensor> {
    let [_, size, _] = shape::around(x.shape(), axis)?;
    let shift = shift.checked_rem_euclid(size as i64).unwrap_or(0) as usize;
    concat(&[narrow(x, axis, size - shift, shift)?, narrow(x, axis, 0, size - shift)?], axis)
}

/// A box within `x`.
pub fn slice(x: &Tensor, begin: &[usize], sizes: &[usize]) -> Result<Tensor> {
    collect(x, &View::block(x.shape(), begin, sizes)?, sizes)
}

/// `len` slices of `x` along `axis`.
pub fn narrow(x: &Tensor, axis: usize, start: usize, len: usize) -> Result<Tensor> {
    shape::around(x.shape(), axis)?;
    let mut begin = Shape::from_elem(0, x.rank());
    begin[axis] = start;
    slice(x, &begin, &shape::with_size(x.shape(), axis, len))
}

/// `x`, with `update` written over a box within it.
pub fn update_slice(x: &Tensor, update: &Tensor, begin: &[usize]) -> Result<Tensor> {
    let view = View::block(x.shape(), begin, update.shape())?;
    build(&[x, update], x.shape(), &mut |builder| {
        builder.fill(x);
        builder.paste(&view, update);
    })
}

/// Tensors end to end along `axis`.
pub fn concat(parts: &[Tensor], axis: usize) -> Result<Tensor> {
    let Some(first) = parts.first() else { bail!("there is nothing to concatenate") };
    let [outer, _, inner] = shape::around(first.shape(), axis)?;
    let mut total = 0_usize;
    for part in parts {
        part.expect_rank(first.rank())?;
        let size = part.shape()[axis];
        shape::expect(part.shape(), &shape::with_size(first.shape(), axis, size))?;
        total = total.saturating_add(size);
    }
    let shape = shape::with_size(first.shape(), axis, total);
    build(&Vec::from_iter(parts), &shape, &mut |builder| {
        let mut start = 0;
        for part in parts {
            let len = part.shape()[axis] * inner;
            let axes = [(outer, (total * inner) as isize), (len, 1)];
            builder.paste(&View::new(start as isize, &axes), part);
            start += len;
        }
    })
}

/// Tensors of one shape, side by side along a new `axis`.
pub fn stack(parts: &[Tensor], axis: usize) -> Result<Tensor> {
    let parts: Result<Vec<Tensor>> = parts.iter().map(|part| expand_dims(part, axis)).collect();
    concat(&parts?, axis)
}

/// `x`, with a new `axis` of size one.
pub fn expand_dims(x: &Tensor, axis: usize) -> Result<Tensor> {
    let Some((before, after)) = x.shape().split_at_checked(axis) else {
        bail!("axis {axis} cannot be added to {} dimensions", x.rank());
    };
    x.reshape(&shape::join(&[before, &[1], after]))
}

/// `x`, cut along `axis` into parts of these sizes.
pub fn split(x: &Tensor, axis: usize, sizes: &[usize]) -> Result<Vec<Tensor>> {
    let [_, size, _] = shape::around(x.shape(), axis)?;
    let total = sizes.iter().fold(0_usize, |total, &size| total.saturating_add(size));
    ensure!(total == size, "a dimension of size {size} cannot be split into {sizes:?}");
    let (mut parts, mut start) = (Vec::with_capacity(sizes.len()), 0);
    for &size in sizes {
        parts.push(narrow(x, axis, start, size)?);
        start += size;
    }
    Ok(parts)
}

/// The slices of `x` along `axis`, each without that dimension.
pub fn unstack(x: &Tensor, axis: usize) -> Result<Vec<Tensor>> {
    let [_, size, _] = shape::around(x.shape(), axis)?;
    crate::limits::check_size(size, size_of::<Tensor>())?;
    let shape = shape::without_axis(x.shape(), axis);
    (0..size).map(|index| narrow(x, axis, index, 1)?.reshape(&shape)).collect()
}

/// Moves each square block of an image, whose channels are last, to the channels of one pixel.
pub fn space_to_depth(x: &Tensor, block: usize) -> Result<Tensor> {
    let [n, h, w, c] = x.dims()?;
    ensure!(block > 0, "a block cannot be empty");
    let blocks = x.reshape(&[n, h / block, block, w / block, block, c])?;
    transpose(&blocks, &[0, 1, 3, 2, 4, 5])?.reshape(&[n, h / block, w / block, block * block * c])
}

/// Undoes [`space_to_depth`].
pub fn depth_to_space(x: &Tensor, block: usize) -> Result<Tensor> {
    let [n, h, w, c] = x.dims()?;
    ensure!(block > 0, "a block cannot be empty");
    let depth = c / block / block;
    let blocks = x.reshape(&[n, h, w, block, block, depth])?;
    transpose(&blocks, &[0, 1, 3, 2, 4, 5])?.reshape(&[n, h * block, w * block, depth])
}

/// Gives each place in a block of the dimensions after the first a batch of its own.
pub fn space_to_batch(x: &Tensor, blocks: &[usize]) -> Result<Tensor> {
    let (batch, space, rest) = split_around_blocks(x, blocks)?;
    let counts: Shape = space.iter().zip(blocks).map(|(size, block)| size / block).collect();
    let mut split = Shape::from_slice(&[batch]);
    for (&count, &block) in counts.iter().zip(blocks) {
        split.extend([count, block]);
    }
    split.extend_from_slice(rest);
    let moved = transpose(&x.reshape(&split)?, &block_order(blocks.len(), split.len()))?;
    moved.reshape(&shape::join(&[&[batch * shape::product(blocks)], &counts, rest]))
}

/// Undoes [`space_to_batch`].
pub fn batch_to_space(x: &Tensor, blocks: &[usize]) -> Result<Tensor> {
    let (batch, counts, rest) = split_around_blocks(x, blocks)?;
    let batch = batch / shape::count(blocks)?;
    let split = x.reshape(&shape::join(&[blocks, &[batch], counts, rest]))?;
    let order = invert(&block_order(blocks.len(), split.rank()))?;
    let space: Shape = counts.iter().zip(blocks).map(|(count, block)| count * block).collect();
    transpose(&split, &order)?.reshape(&shape::join(&[&[batch], &space, rest]))
}

fn split_around_blocks<'a>(
    x: &'a Tensor,
    blocks: &[usize],
) -> Result<(usize, &'a [usize], &'a [usize])> {
    let fits = blocks.len() < x.rank() && !blocks.contains(&0);
    ensure!(fits, "blocks of shape {blocks:?} do not suit the shape {:?}", x.shape());
    let (space, rest) = x.shape()[1..].split_at(blocks.len());
    Ok((x.shape()[0], space, rest))
}

/// From the axes `batch, count, block, count, block, rest` to `blocks, batch, counts, rest`.
fn block_order(spatial: usize, rank: usize) -> Shape {
    let (blocks, counts) = ((1..=spatial).map(|i| 2 * i), (1..=spatial).map(|i| 2 * i - 1));
    blocks.chain([0]).chain(counts).chain(2 * spatial + 1..rank).collect()
}

/// The permutation that undoes `order`.
pub fn invert(order: &[usize]) -> Result<Shape> {
    let mut inverse = Shape::from_elem(usize::MAX, order.len());
    for (place, &index) in order.iter().enumerate() {
        let is_free = inverse.get(index) == Some(&usize::MAX);
        ensure!(is_free, "{index} cannot be at place {place} of this permutation");
        inverse[index] = place;
    }
    Ok(inverse)
}
