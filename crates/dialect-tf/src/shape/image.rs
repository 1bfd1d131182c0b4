//! Ops that resize images, or trade their height and width for batch or depth.

use super::Node;
use super::dims::{self, join};
use super::nn::{Layout, Window};
use crate::types::Dims;
use atoll_ir_core::DYNAMIC;
use smallvec::smallvec;

/// The height and the width that an operand holds.
fn size_in(node: &Node<'_>, operand: usize) -> Option<[i64; 2]> {
    node.values(operand).map_or(Some([DYNAMIC; 2]), |size| size.try_into().ok())
}

/// Images of the height and the width that operand `SIZE` holds.
pub(super) fn resize<const SIZE: usize>(node: &Node<'_>) -> Option<Dims> {
    let ([batch, _, _, channels], [height, width]) = (node.sizes(0)?, size_in(node, SIZE)?);
    Some(smallvec![batch, height, width, channels])
}

pub(super) fn crop_and_resize(node: &Node<'_>) -> Option<Dims> {
    let (boxes, [height, width]) =
        (dims::merge(node.size(1, 0), node.size(2, 0))?, size_in(node, 3)?);
    Some(smallvec![boxes, height, width, node.sizes::<4>(0)?[3]])
}

/// Images with three channels.
pub(super) fn color(node: &Node<'_>) -> Option<Dims> {
    let (&channels, rest) = node.shape(0)?.split_last()?;
    Some(join(&[rest, &[dims::merge(channels, 3)?]]))
}

pub(super) fn decode(node: &Node<'_>) -> Option<Dims> {
    let channels = node.int("channels")?;
    Some(smallvec![DYNAMIC, DYNAMIC, if channels == 0 { DYNAMIC } else { channels }])
}

pub(super) fn decode_and_crop(node: &Node<'_>) -> Option<Dims> {
    let mut shape = decode(node)?;
    if let Some(&[_, _, height, width]) = node.values(1).as_deref() {
        shape[..2].copy_from_slice(&[height, width]);
    }
    Some(shape)
}

pub(super) fn suppress(node: &Node<'_>) -> Option<Dims> {
    Some(smallvec![if node.flag("pad_to_max_output_size")? { node.size_in(2) } else { DYNAMIC }])
}

pub(super) fn patches(node: &Node<'_>) -> Option<Dims> {
    let [_, rows, columns, _] = node.ints("ksizes")?.try_into().ok()?;
    let window = Window { dilations: node.ints("rates")?, ..Window::of(node, 4)? };
    let [batch, height, width, channels] = node.sizes(0)?;
    let depth = dims::mul(channels, dims::mul(rows, columns));
    if height == DYNAMIC || width == DYNAMIC {
        return Some(smallvec![batch, DYNAMIC, DYNAMIC, depth]);
    }
    Some(smallvec![
        batch,
        window.places(1, height, rows)?,
        window.places(2, width, columns)?,
        depth
    ])
}

pub(super) fn space_to_depth<const FORWARD: bool>(node: &Node<'_>) -> Option<Dims> {
    let (layout, block, mut shape) =
        (Layout::of(node)?, node.int("block_size")?, node.ranked(0, 4)?);
    let scale = |size, by, up| if up { Some(dims::mul(size, by)) } else { dims::divide(size, by) };
    for axis in layout.spatial(4) {
        shape[axis] = scale(shape[axis], block, !FORWARD)?;
    }
    let channels = &mut shape[layout.channels(4)];
    *channels = scale(*channels, dims::mul(block, block), FORWARD)?;
    Some(shape)
}

pub(super) fn space_to_batch<const FORWARD: bool>(node: &Node<'_>) -> Option<Dims> {
    let blocks = [node.int("block_size")?; 2];
    move_blocks::<FORWARD>(node.ranked(0, 4)?, &blocks, node.values(1))
}

pub(super) fn space_to_batch_nd<const FORWARD: bool>(node: &Node<'_>) -> Option<Dims> {
    let blocks = node.values(1).or_else(|| Some(dims::unknown(node.size(1, 0))?.to_vec()))?;
    move_blocks::<FORWARD>(node.dims(0)?, &blocks, node.values(2))
}

/// `margins` are added before blocks move into the batch, or cut after they move out of it.
fn move_blocks<const FORWARD: bool>(
    mut shape: Dims,
    blocks: &[i64],
    margins: Option<Vec<i64>>,
) -> Option<Dims> {
    let (batch, spatial) = shape.get_mut(..=blocks.len())?.split_first_mut()?;
    for (axis, (size, &block)) in spatial.iter_mut().zip(blocks).enumerate() {
        let margin = match &margins {
            Some(margins) => dims::add(*margins.get(2 * axis)?, *margins.get(2 * axis + 1)?),
            None => DYNAMIC,
        };
        *batch = match block {
            DYNAMIC => DYNAMIC,
            _ if FORWARD => dims::mul(*batch, block),
            _ => dims::divide(*batch, block)?,
        };
        *size = match (block, margin) {
            (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
            _ if FORWARD => dims::divide(dims::add(*size, margin), block)?,
            _ => dims::grow(dims::mul(*size, block), -margin)?,
        };
    }
    Some(shape)
}

/// The boxes, scores and classes that are kept of each image, and how many.
pub(super) fn suppress_by_class(node: &Node<'_>) -> Option<Vec<Dims>> {
    let (batch, total) = (node.size(0, 0), node.size_in(3));
    let kept = if node.flag("pad_per_class")? {
        dims::min(total, dims::mul(node.size_in(2), node.size(1, 2)))
    } else {
        total
    };
    Some(vec![
        smallvec![batch, kept, 4],
        smallvec![batch, kept],
        smallvec![batch, kept],
        smallvec![batch],
    ])
}

pub(super) fn spectrogram(node: &Node<'_>) -> Option<Dims> {
    let ([samples, channels], stride) = (node.sizes(0)?, node.int("stride").filter(|&it| it > 0)?);
    let window = u32::try_from(node.int("window_size")?).ok().filter(|&window| window > 1)?;
    let frames = match samples - i64::from(window) {
        _ if samples == DYNAMIC => DYNAMIC,
        ..0 => 0,
        room => room / stride + 1,
    };
    Some(smallvec![channels, frames, i64::from(window.checked_next_power_of_two()? / 2 + 1)])
}
