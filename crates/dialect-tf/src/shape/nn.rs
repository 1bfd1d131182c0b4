//! Convolutions, pooling, normalization and losses.

use super::Node;
use super::dims::{self, join};
use crate::types::{self, Dims};
use atoll_ir_core::DYNAMIC;
use smallvec::smallvec;

/// Where the dimensions of a batch of images are. The batch always comes first.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    ChannelsLast,
    ChannelsFirst,
}

impl Layout {
    pub(super) fn of(node: &Node<'_>) -> Option<Layout> {
        match node.text("data_format")? {
            "NHWC" | "NDHWC" | "CHANNELS_LAST" => Some(Layout::ChannelsLast),
            "NCHW" | "NCDHW" | "CHANNELS_FIRST" => Some(Layout::ChannelsFirst),
            _ => None,
        }
    }

    fn or_default(node: &Node<'_>) -> Option<Layout> {
        if node.attr("data_format").is_some() {
            Layout::of(node)
        } else {
            Some(Layout::ChannelsLast)
        }
    }

    pub(super) fn channels(self, rank: usize) -> usize {
        if self == Layout::ChannelsFirst { 1 } else { rank - 1 }
    }

    pub(super) fn spatial(self, rank: usize) -> std::ops::Range<usize> {
        if self == Layout::ChannelsFirst { 2..rank } else { 1..rank - 1 }
    }
}

/// How a window moves over an image. Each list has an entry for every dimension of the image.
pub(super) struct Window<'a> {
    pub strides: Vec<i64>,
    pub dilations: Vec<i64>,
    pub padding: &'a str,
    /// The amounts before and after each dimension, if `padding` is `EXPLICIT`.
    pub explicit: Vec<i64>,
}

impl<'a> Window<'a> {
    pub(super) fn of(node: &Node<'a>, rank: usize) -> Option<Self> {
        Window::with_strides(node, node.ints("strides").filter(|strides| strides.len() == rank)?)
    }

    fn with_strides(node: &Node<'a>, strides: Vec<i64>) -> Option<Self> {
        Some(Window {
            dilations: node.ints("dilations").unwrap_or_else(|| vec![1; strides.len()]),
            strides,
            padding: node.text("padding")?,
            explicit: node.ints("explicit_paddings").unwrap_or_default(),
        })
    }

    /// How many places a window of `extent` takes along `axis`, which has `size` elements.
    pub(super) fn places(&self, axis: usize, size: i64, extent: i64) -> Option<i64> {
        let stride = *self.strides.get(axis).filter(|&&stride| stride > 0)?;
        let dilation = *self.dilations.get(axis).filter(|&&dilation| dilation > 0)?;
        let padding = match self.padding {
            "SAME" if size == DYNAMIC => return Some(DYNAMIC),
            "SAME" => return Some(size.checked_add(stride - 1)? / stride),
            "VALID" => 0,
            "EXPLICIT" => {
                self.explicit.get(2 * axis)?.checked_add(*self.explicit.get(2 * axis + 1)?)?
            }
            _ => return None,
        };
        if size == DYNAMIC || extent == DYNAMIC {
            return Some(DYNAMIC);
        }
        let reach = extent.checked_sub(1)?.checked_mul(dilation)?.checked_add(1)?;
        let room = dims::grow(size, padding)?.checked_sub(reach)?.checked_add(stride)?;
        (room >= 0).then_some(room / stride)
    }

    /// `image` after a window with these spatial `extents` has passed over it.
    fn slide(&self, mut image: Dims, layout: Layout, extents: &[i64]) -> Option<Dims> {
        for (axis, &extent) in layout.spatial(image.len()).zip(extents) {
            image[axis] = self.places(axis, image[axis], extent)?;
        }
        Some(image)
    }
}

/// A window of unknown extent gives an unknown size, even with `SAME` padding.
pub(super) fn conv<const RANK: usize>(node: &Node<'_>) -> Option<Dims> {
    let (mut shape, filter) = (convolved::<RANK>(node)?, node.sizes::<RANK>(1)?);
    for (axis, extent) in Layout::or_default(node)?.spatial(RANK).zip(filter) {
        shape[axis] = if extent == DYNAMIC { DYNAMIC } else { shape[axis] };
    }
    Some(shape)
}

pub(super) fn convolved<const RANK: usize>(node: &Node<'_>) -> Option<Dims> {
    let (layout, filter) = (Layout::or_default(node)?, node.sizes::<RANK>(1)?);
    let mut shape = Window::of(node, RANK)?.slide(node.ranked(0, RANK)?, layout, &filter)?;
    shape[layout.channels(RANK)] = filter[RANK - 1];
    Some(shape)
}

/// A convolution with any number of batch dimensions.
pub(super) fn general_conv(node: &Node<'_>) -> Option<Dims> {
    let (input, filter, layout) = (node.shape(0)?, node.shape(1)?, Layout::of(node)?);
    let extra = usize::try_from(node.int("batch_dims")?).ok()?.checked_sub(1)?;
    let (batch, image) = input.split_at_checked(extra)?;
    let rank = Some(image.len()).filter(|&rank| rank == filter.len() && rank > 2)?;
    let mut window = Window::of(node, rank)?;
    if window.dilations.is_empty() {
        window.dilations = vec![1; rank];
    }
    let mut shape = window.slide(image.into(), layout, filter)?;
    shape[layout.channels(rank)] = filter[rank - 1];
    Some(join(&[batch, &shape]))
}

pub(super) fn depthwise_conv(node: &Node<'_>) -> Option<Dims> {
    let (layout, filter) = (Layout::or_default(node)?, node.sizes::<4>(1)?);
    let mut shape = Window::of(node, 4)?.slide(node.ranked(0, 4)?, layout, &filter)?;
    let channels = &mut shape[layout.channels(4)];
    *channels = dims::mul(dims::merge(*channels, filter[2])?, filter[3]);
    Some(shape)
}

pub(super) fn dilation(node: &Node<'_>) -> Option<Dims> {
    let window = Window { dilations: node.ints("rates")?, ..Window::of(node, 4)? };
    let (input, filter) = (node.ranked(0, 4)?, node.sizes::<3>(1)?);
    let channels = filter[2];
    if input[1..3].contains(&DYNAMIC) || filter[..2].contains(&DYNAMIC) {
        return Some(smallvec![input[0], DYNAMIC, DYNAMIC, channels]);
    }
    let mut shape = window.slide(input, Layout::ChannelsLast, &filter)?;
    shape[3] = channels;
    Some(shape)
}

pub(super) fn conv2d_input_gradient(node: &Node<'_>) -> Option<Dims> {
    let (layout, [_, _, channels, _]) = (Layout::or_default(node)?, node.sizes(1)?);
    let mut shape = match node.shape_in(0).as_deref() {
        Some(&[height, width]) if layout == Layout::ChannelsLast => {
            smallvec![DYNAMIC, height, width, channels]
        }
        Some(&[height, width]) => smallvec![DYNAMIC, channels, height, width],
        given => dims::with_rank(given, 4)?,
    };
    shape[0] = node.sizes::<4>(2)?[0];
    Some(shape)
}

/// The shape of this rank that an operand holds.
pub(super) fn given<const OPERAND: usize, const RANK: usize>(node: &Node<'_>) -> Option<Dims> {
    node.ranked_shape_in(OPERAND, RANK)
}

/// The shape of an operand that has this rank.
pub(super) fn ranked<const OPERAND: usize, const RANK: usize>(node: &Node<'_>) -> Option<Dims> {
    node.ranked(OPERAND, RANK)
}

pub(super) fn pool(node: &Node<'_>) -> Option<Dims> {
    pooled(node, &Window::of(node, 4)?, &node.ints("ksize")?, 4)
}

/// Pooling that never crosses channels.
pub(super) fn spatial_pool<const RANK: usize>(node: &Node<'_>) -> Option<Dims> {
    let (layout, extents) = (Layout::or_default(node)?, node.ints("ksize")?);
    Window::of(node, RANK)?.slide(node.ranked(0, RANK)?, layout, extents.get(layout.spatial(RANK))?)
}

/// Pooling whose window and strides are its last operands.
pub(super) fn pool_v2(node: &Node<'_>) -> Option<Dims> {
    let last = node.operand_count().checked_sub(2)?;
    pooled(node, &Window::with_strides(node, node.values(last + 1)?)?, &node.values(last)?, 4)
}

fn pooled(node: &Node<'_>, window: &Window<'_>, extents: &[i64], rank: usize) -> Option<Dims> {
    if extents.len() != rank {
        return None;
    }
    let mut shape = node.ranked(0, rank)?;
    for axis in 1..rank {
        shape[axis] = window.places(axis, shape[axis], extents[axis])?;
    }
    Some(shape)
}

pub(super) fn bias_add(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0).filter(|shape| shape.len() >= 2)?;
    let channels = Layout::or_default(node)?.channels(shape.len());
    shape[channels] = dims::merge(shape[channels], node.sizes::<1>(1)?[0])?;
    Some(shape)
}

pub(super) fn bias_gradient(node: &Node<'_>) -> Option<Dims> {
    let axis = if Layout::or_default(node)? == Layout::ChannelsFirst { 1 } else { -1 };
    Some(smallvec![node.size(0, axis)])
}

/// The shape that `images` share, and its number of channels, which `vectors` have too.
fn normalized(node: &Node<'_>, images: &[usize], vectors: &[usize]) -> Option<(Dims, i64)> {
    let rank = node.text("data_format")?.len();
    let axis = Layout::of(node)?.channels(rank);
    let mut channels = DYNAMIC;
    for &image in images {
        channels = dims::merge(channels, node.ranked(image, rank)?[axis])?;
    }
    for &vector in vectors {
        channels = dims::merge(channels, node.sizes::<1>(vector)?[0])?;
    }
    let mut shape = node.ranked(images[0], rank)?;
    shape[axis] = channels;
    Some((shape, channels))
}

pub(super) fn batch_norm(node: &Node<'_>, result: usize) -> Option<Dims> {
    let factor = node.attr("exponential_avg_factor").and_then(|factor| factor.as_float());
    let ignores_averages = node.flag("is_training")? && factor.is_none_or(|factor| factor == 1.0);
    let (shape, channels) =
        normalized(node, &[0], if ignores_averages { &[1, 2] } else { &[1, 2, 3, 4] })?;
    match result {
        0 => Some(shape),
        1..=4 => Some(smallvec![channels]),
        _ => None,
    }
}

pub(super) fn global_batch_norm(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.ranked(0, 4)?;
    shape[3] = (1..5).map(|operand| node.size(operand, 0)).try_fold(shape[3], dims::merge)?;
    Some(shape)
}

pub(super) fn batch_norm_gradient(node: &Node<'_>) -> Option<Vec<Dims>> {
    node.flag("is_training")?;
    let (shape, channels) = normalized(node, &[0, 1], &[2, 3, 4])?;
    Some(vec![shape, smallvec![channels], smallvec![channels], smallvec![0], smallvec![0]])
}

pub(super) fn cross_entropy(node: &Node<'_>) -> Option<Vec<Dims>> {
    let same = node.ranked(0, 2).zip(node.ranked(1, 2));
    let shape = same.and_then(|(logits, labels)| types::merge_dims(&logits, &labels));
    let shape = shape.or_else(|| types::broadcast_dims(node.shape(0)?, node.shape(1)?))?;
    (shape.len() == 2).then(|| vec![smallvec![shape[0]], shape])
}
