//! Margins around a tensor, and moving blocks of an image to the batch.

use super::join::total;
use super::layout::rearranged;
use super::{Call, dims_in, product, with_size};
use crate::fold::canvas::{self, short_ints};
use crate::fold::number::Numbers;
use crate::fold::walk::{Walk, strides};
use crate::types::Dims;
use atoll_ir_core::Dense;

/// What to add before and after each of `rank` dimensions.
fn margins(rank: usize, paddings: &Dense) -> Option<Vec<[i64; 2]>> {
    let amounts = short_ints(paddings).filter(|_| paddings.shape() == [rank as i64, 2])?;
    total(&amounts).map(|_| amounts.as_chunks().0.to_vec())
}

pub(super) fn pad(call: Call<'_>) -> Option<Dense> {
    let (x, paddings, value) = match call.inputs {
        [x, paddings] => (x, paddings, canvas::zero(x.ty().element())?),
        [x, paddings, value] if value.shape().is_empty() => (x, paddings, value.clone()),
        _ => return None,
    };
    padded(x, &margins(x.shape().len(), paddings)?, &value)
}

fn padded(x: &Dense, margins: &[[i64; 2]], value: &Dense) -> Option<Dense> {
    let sizes = x.shape().iter().zip(margins).map(|(size, [a, b])| size.checked_add(a + b));
    let shape: Dims = sizes.collect::<Option<_>>()?;
    canvas::paint([x, value], &shape, |canvas| {
        let begin: Dims = margins.iter().map(|&[before, _]| before).collect();
        canvas.fill(value);
        canvas.paste(x, Walk::window(&shape, &begin, x.shape()));
        Some(())
    })
}

pub(super) fn mirror_pad(call: Call<'_>) -> Option<Dense> {
    let [x, paddings] = call.take()?;
    // A reflection leaves out the element at the edge.
    let skipped = i64::from(call.is_attr("mode", "REFLECT"));
    margins(x.shape().len(), paddings)?.into_iter().enumerate().try_fold(
        x.clone(),
        |x, (axis, [before, after])| {
            let size = Some(x.shape()[axis]).filter(|size| before.max(after) <= size - skipped)?;
            rearranged(&x, axis, size.checked_add(before + after)?, |index| match index - before {
                index if index < 0 => -index - 1 + skipped,
                index if index >= size => size - (index - size) - 1 - skipped,
                index => index,
            })
        },
    )
}

/// The gradient of `MirrorPad`: each margin is added to what it mirrors.
pub(super) fn mirror_pad_back(call: Call<'_>) -> Option<Dense> {
    let [x, paddings] = call.take()?;
    let skipped = i64::from(call.is_attr("mode", "REFLECT"));
    let fold_margins = |x: Dense, (axis, [before, after]): (usize, [i64; 2])| {
        let padded = x.shape()[axis];
        let size =
            Some(padded - before - after).filter(|size| before.max(after) <= size - skipped)?;
        let (inner, numbers) = (product(&x.shape()[axis + 1..]) as i64, Numbers::of(&x)?);
        let values = (0..).map(|at: i64| {
            let (outer, index) = (at / inner / size, at / inner % size);
            let read = |index| numbers.at(((outer * padded + index) * inner + at % inner) as usize);
            // How far out in each margin this element's image is.
            let (early, late) = (index - skipped, size - 1 - skipped - index);
            let early = (0..before).contains(&early).then(|| read(before - 1 - early));
            let late = (0..after).contains(&late).then(|| read(before + size + late));
            Some(early.into_iter().chain(late).fold(read(before + index), |sum, image| sum + image))
        });
        canvas::compute(x.ty().element(), &with_size(x.shape(), axis, size), false, values)
    };
    margins(x.shape().len(), paddings)?.into_iter().enumerate().try_fold(x.clone(), fold_margins)
}

/// `SpaceToBatchND`: pads an image, and gives each place in a block a batch of its own.
pub(super) fn space_to_batch(call: Call<'_>) -> Option<Dense> {
    let [x, blocks, paddings] = call.take()?;
    let (blocks, margins) = blocks_and_margins(x, blocks, paddings)?;
    let padded = padded(x, &margins, &canvas::zero(x.ty().element())?)?;
    let mut shape = Dims::from_slice(padded.shape());
    for (axis, &block) in (1..).zip(&blocks) {
        shape[axis] = Some(shape[axis] / block).filter(|size| size * block == shape[axis])?;
        shape[0] = shape[0].checked_mul(block)?;
    }
    canvas::select(&padded, &shape, block_walk(padded.shape(), &blocks))
}

/// `BatchToSpaceND`, which undoes [`space_to_batch`].
pub(super) fn batch_to_space(call: Call<'_>) -> Option<Dense> {
    let [x, blocks, crops] = call.take()?;
    let (blocks, margins) = blocks_and_margins(x, blocks, crops)?;
    let mut shape = Dims::from_slice(x.shape());
    for (axis, &block) in (1..).zip(&blocks) {
        shape[0] = Some(shape[0] / block).filter(|size| size * block == shape[0])?;
        shape[axis] = shape[axis].checked_mul(block)?;
    }
    let whole = canvas::paint([x], &shape, |canvas| {
        canvas.paste(x, block_walk(&shape, &blocks));
        Some(())
    })?;
    let begin: Dims = margins.iter().map(|&[before, _]| before).collect();
    let kept: Dims = shape.iter().zip(&margins).map(|(size, [a, b])| size - a - b).collect();
    canvas::count(&kept)?;
    canvas::select(&whole, &kept, Walk::window(&shape, &begin, &kept))
}

/// The size of a block along each spatial axis, and the margins of every axis of `x`.
fn blocks_and_margins(x: &Dense, blocks: &Dense, amounts: &Dense) -> Option<(Dims, Vec<[i64; 2]>)> {
    let blocks = dims_in(blocks).filter(|blocks| blocks.iter().all(|&size| size > 0))?;
    let mut all = vec![[0; 2]; x.shape().len()];
    all.get_mut(1..=blocks.len())?.copy_from_slice(&margins(blocks.len(), amounts)?);
    Some((blocks, all))
}

/// The elements of an image, by their place in a block, then by batch, and then by block.
fn block_walk(image: &[i64], blocks: &[i64]) -> Walk {
    let strides = strides(image);
    let within = blocks.iter().copied().zip(strides[1..].iter().copied());
    let block =
        |axis: usize| axis.checked_sub(1).and_then(|axis| blocks.get(axis)).map_or(1, |&size| size);
    let across = (0..image.len())
        .map(|axis| (image[axis] / block(axis), strides[axis].wrapping_mul(block(axis))));
    Walk::new(0, within.chain(across))
}
