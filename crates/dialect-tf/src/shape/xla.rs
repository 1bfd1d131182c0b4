//! Ops that stand for one XLA operation each.

use super::dims::{self, join};
use super::{Node, math, nn};
use crate::types::Dims;
use atoll_ir_core::DYNAMIC;
use atoll_proto::xla::{self, op_sharding};
use atoll_proto::{Message, UniformQuantizedConvolutionDimensionNumbersAttr};
use smallvec::smallvec;

/// The message in the attribute `key`.
fn message<M: Message>(node: &Node<'_>, key: &'static str) -> Option<M> {
    M::decode_slice(node.attr(key)?.as_bytes()?).ok()
}

/// `number`, if it is a dimension of a tensor of this rank.
fn axis(number: i64, rank: usize) -> Option<usize> {
    usize::try_from(number).ok().filter(|&axis| axis < rank)
}

fn axes(numbers: &[i64], rank: usize) -> Option<Vec<usize>> {
    numbers.iter().map(|&number| axis(number, rank)).collect()
}

fn without(shape: &[i64], dropped: &[&[usize]]) -> Dims {
    let is_kept = |axis: &usize| !dropped.iter().any(|axes| axes.contains(axis));
    (0..shape.len()).filter(is_kept).map(|axis| shape[axis]).collect()
}

pub(super) fn dot(node: &Node<'_>) -> Option<Dims> {
    let numbers: xla::DotDimensionNumbers = message(node, "dimension_numbers")?;
    let (a, b) = (node.shape(0)?, node.shape(1)?);
    let (a_summed, b_summed) = (
        axes(&numbers.lhs_contracting_dimensions, a.len())?,
        axes(&numbers.rhs_contracting_dimensions, b.len())?,
    );
    let (a_batch, b_batch) = (
        axes(&numbers.lhs_batch_dimensions, a.len())?,
        axes(&numbers.rhs_batch_dimensions, b.len())?,
    );
    let batch = a_batch.iter().zip(&b_batch).map(|(&left, &right)| dims::merge(a[left], b[right]));
    let (rows, columns) = (without(a, &[&a_summed, &a_batch]), without(b, &[&b_summed, &b_batch]));
    Some(join(&[&batch.collect::<Option<Dims>>()?, &rows, &columns]))
}

pub(super) fn gather(node: &Node<'_>) -> Option<Dims> {
    let numbers: xla::GatherDimensionNumbers = message(node, "dimension_numbers")?;
    let (input, indices, slice) = (node.shape(0)?, node.shape(1)?, node.values(2)?);
    if slice.len() != input.len() {
        return None;
    }
    let mut batch =
        without(indices, &[&[axis(numbers.index_vector_dim, indices.len() + 1)?]]).into_iter();
    let dropped = [
        axes(&numbers.collapsed_slice_dims, slice.len())?,
        axes(&numbers.operand_batching_dims, slice.len())?,
    ];
    let mut offsets = without(&slice, &[&dropped[0], &dropped[1]]).into_iter();
    let rank = batch.len() + offsets.len();
    let places = axes(&numbers.offset_dims, rank)?;
    (0..rank)
        .map(|axis| if places.contains(&axis) { offsets.next() } else { batch.next() })
        .collect()
}

/// The operands that say how a window moves, each with an entry for every dimension it moves in.
struct Window {
    strides: Vec<i64>,
    /// The amounts before and after each dimension.
    padding: Vec<i64>,
    input_dilations: Vec<i64>,
    dilations: Vec<i64>,
}

impl Window {
    fn of(node: &Node<'_>, operands: [usize; 4]) -> Option<Window> {
        let [strides, padding, input_dilations, dilations] = operands.map(|at| node.values(at));
        let (strides, padding) = (strides?, padding?);
        Some(Window { strides, padding, input_dilations: input_dilations?, dilations: dilations? })
    }

    fn places(&self, index: usize, size: i64, extent: i64) -> Option<i64> {
        if size == DYNAMIC || extent == DYNAMIC {
            return Some(DYNAMIC);
        }
        let at = |values: &[i64], index: usize| values.get(index).map(|&value| i128::from(value));
        let spread =
            |size: i64, by: i128| if size == 0 { 0 } else { (i128::from(size) - 1) * by + 1 };
        let stride = at(&self.strides, index).filter(|&stride| stride > 0)?;
        let padding = at(&self.padding, 2 * index)? + at(&self.padding, 2 * index + 1)?;
        let room = (spread(size, at(&self.input_dilations, index)?) + padding)
            .checked_sub(spread(extent, at(&self.dilations, index)?))?;
        i64::try_from(if room < 0 { 0 } else { room / stride + 1 }).ok()
    }
}

pub(super) fn reduce_window(node: &Node<'_>) -> Option<Dims> {
    let (input, extents) = (node.shape(0)?, node.values(2)?);
    if extents.len() != input.len() {
        return None;
    }
    let window = Window::of(node, [3, 6, 4, 5])?;
    (0..input.len()).map(|axis| window.places(axis, input[axis], extents[axis])).collect()
}

pub(super) fn conv(node: &Node<'_>) -> Option<Dims> {
    let numbers: xla::ConvolutionDimensionNumbers = message(node, "dimension_numbers")?;
    let (input, kernel) = (node.ty(0)?.static_shape()?, node.ty(1)?.static_shape()?);
    let rank = Some(input.len()).filter(|&rank| rank == kernel.len() && rank >= 2)?;
    let (window, groups) = (Window::of(node, [2, 3, 4, 5])?, node.value(6)?);
    let features = kernel[axis(numbers.kernel_output_feature_dimension, rank)?];
    dims::divide(features, groups)?;
    dims::merge(
        dims::divide(input[axis(numbers.input_feature_dimension, rank)?], groups)?,
        kernel[axis(numbers.kernel_input_feature_dimension, rank)?],
    )?;

    let mut shape = dims::unknown(rank as i64)?;
    let batch_groups = node.int("batch_group_count").unwrap_or(1);
    shape[axis(numbers.output_batch_dimension, rank)?] =
        dims::divide(input[axis(numbers.input_batch_dimension, rank)?], batch_groups)?;
    shape[axis(numbers.output_feature_dimension, rank)?] = features;
    let spatial = axes(&numbers.input_spatial_dimensions, rank)?
        .into_iter()
        .zip(axes(&numbers.kernel_spatial_dimensions, rank)?);
    for (index, ((from, extent), to)) in
        spatial.zip(axes(&numbers.output_spatial_dimensions, rank)?).enumerate()
    {
        shape[to] = window.places(index, input[from], kernel[extent])?;
    }
    Some(shape)
}

pub(super) fn pad(node: &Node<'_>) -> Option<Dims> {
    let input = node.shape(0)?;
    let (Some(low), Some(high), Some(between)) = (node.values(2), node.values(3), node.values(4))
    else {
        return dims::unknown(input.len() as i64);
    };
    let size = |axis: usize| {
        let gaps = dims::mul((input[axis] - 1).max(0), *between.get(axis)?);
        dims::grow(input[axis], low.get(axis)?.checked_add(*high.get(axis)?)?.checked_add(gaps)?)
    };
    (0..input.len()).map(size).collect()
}

pub(super) fn dynamic_slice(node: &Node<'_>) -> Option<Dims> {
    node.shape_in(2).or_else(|| dims::unknown(node.shape(0)?.len() as i64))
}

pub(super) fn reduce(node: &Node<'_>) -> Option<Dims> {
    let input = node.merged(0..node.operand_count() / 2)?;
    math::reduced(&input, &node.ints("dimensions_to_reduce")?, false)
}

pub(super) fn broadcast_helper(node: &Node<'_>) -> Option<Vec<Dims>> {
    let (a, b, axes) = (node.dims(0)?, node.dims(1)?, node.values(2)?);
    if axes.is_empty() {
        return (a.len() == b.len() || a.is_empty() || b.is_empty()).then(|| vec![a, b]);
    }
    let widen = |narrow: &[i64], rank: usize| {
        let mut shape: Dims = smallvec![1; rank];
        for (&axis, &size) in axes.iter().zip(narrow) {
            *shape.get_mut(usize::try_from(axis).ok()?)? = size;
        }
        (axes.len() == narrow.len()).then_some(shape)
    };
    if a.len() < b.len() {
        Some(vec![widen(&a, b.len())?, b])
    } else {
        widen(&b, a.len()).map(|b| vec![a, b])
    }
}

pub(super) fn set_dynamic_size(node: &Node<'_>) -> Option<Dims> {
    let mut shape = node.dims(0)?;
    let Some(axis) = node.value(1) else { return dims::unknown(shape.len() as i64) };
    *shape.get_mut(usize::try_from(axis).ok()?)? = DYNAMIC;
    Some(shape)
}

/// The part of a tensor that one core holds.
pub(super) fn shard(node: &Node<'_>) -> Option<Dims> {
    let (mut shape, only) = (node.dims(0)?, node.int("dim")?);
    let sharding: xla::OpSharding = message(node, "manual_sharding")?;
    if sharding.r#type != op_sharding::Type::OTHER {
        return Some(shape);
    }
    for (axis, size) in shape.iter_mut().enumerate() {
        if *size != DYNAMIC && (only < 0 || only == axis as i64) {
            let count =
                *sharding.tile_assignment_dimensions.get(axis).filter(|&&count| count > 0)?;
            *size = size.checked_add(count - 1)? / count;
        }
    }
    Some(shape)
}

/// A convolution of quantized tensors. Without `dimension_numbers`, the batch and the features come
/// first.
pub(super) fn quantized_conv(node: &Node<'_>) -> Option<Dims> {
    let (input, kernel) = match (node.shape(0), node.shape(1)) {
        (Some(input), Some(kernel)) => (input, kernel),
        (input, kernel) => return dims::unknown(input.or(kernel)?.len() as i64),
    };
    let rank = Some(input.len()).filter(|&rank| rank == kernel.len() && rank >= 2)?;
    if input.contains(&DYNAMIC) || kernel.contains(&DYNAMIC) {
        return dims::unknown(rank as i64);
    }
    let is_plain = node.attr("dimension_numbers")?.as_bytes()?.is_empty();
    let numbers: UniformQuantizedConvolutionDimensionNumbersAttr =
        message(node, "dimension_numbers")?;
    let one = |number, plain| if is_plain { Some(plain) } else { axis(number, rank) };
    let spatial = |number| if is_plain { Some((2..rank).collect()) } else { axes(number, rank) };
    let setting = |key, index: usize| match &*node.ints(key)? {
        [] => Some(1),
        all => all.get(index).copied().filter(|&value| value > 0),
    };
    let mut shape = dims::unknown(rank as i64)?;
    shape[one(numbers.output_batch_dimension, 0)?] = dims::divide(
        input[one(numbers.input_batch_dimension, 0)?],
        node.int("batch_group_count")?,
    )?;
    shape[one(numbers.output_feature_dimension, 1)?] =
        kernel[one(numbers.kernel_output_feature_dimension, 0)?];
    let places = spatial(&numbers.input_spatial_dimensions)?
        .into_iter()
        .zip(spatial(&numbers.kernel_spatial_dimensions)?)
        .zip(spatial(&numbers.output_spatial_dimensions)?);
    for (index, ((from, extent), to)) in places.enumerate() {
        let dilate = |size: i64, key| {
            dims::grow(dims::mul((size - 1).max(0), setting(key, index)?), size.min(1))
        };
        let window = nn::Window {
            strides: vec![setting("window_strides", index)?],
            dilations: vec![setting("rhs_dilation", index)?],
            padding: node.text("padding")?,
            explicit: node.ints("explicit_padding")?.into_iter().skip(2 * index).collect(),
        };
        shape[to] = window.places(0, dilate(input[from], "lhs_dilation")?, kernel[extent])?;
    }
    Some(shape)
}
