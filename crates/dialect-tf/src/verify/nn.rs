//! The rules of neural network layers.

use super::check::{Check, agree, dim, ensure};
use crate::Tf;
use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Result};

fn has_channels_first(c: Check<'_>) -> bool {
    c.ir.bytes_attr(c.op, "data_format").is_some_and(|format| format.starts_with(b"NC"))
}

pub(super) fn bias(c: Check<'_>) -> Result {
    let is_first = has_channels_first(c);
    let [value] = c.operands();
    value.expect_rank_in(2 + usize::from(is_first)..)?;
    if c.kind == Tf::BiasAddGrad {
        return Ok(());
    }
    let [_, bias] = c.operands();
    bias.expect_rank(1)?;
    let Some(dims) = value.shape() else { return Ok(()) };
    let (channels, biases) = (dims[if is_first { 1 } else { dims.len() - 1 }], bias.dim(0));
    ensure!(c, agree(channels, biases), "adds {biases} biases to {channels} channels");
    Ok(())
}

pub(super) fn batch_norm(c: Check<'_>) -> Result {
    let [x, scale, offset, mean, variance] = c.operands();
    x.expect_rank(4)?;
    for vector in [scale, offset, mean, variance] {
        vector.expect_rank(1)?;
    }
    Ok(())
}

pub(super) fn max_pool_gradient(c: Check<'_>) -> Result {
    let [input, output, gradient] = c.operands();
    input.expect_rank(4)?;
    output.expect_rank(4)?;
    gradient.expect_rank(4)
}

pub(super) fn softmax(c: Check<'_>) -> Result {
    let [logits] = c.operands();
    logits.expect_rank_in(1..)
}

pub(super) fn top_k(c: Check<'_>) -> Result {
    let [input, k] = c.operands();
    input.expect_rank_in(1..)?;
    k.expect_rank(0)
}

pub(super) fn cross_entropy(c: Check<'_>) -> Result {
    let [logits, labels] = c.operands();
    let fits = types::broadcast(logits.ty, labels.ty)
        .is_some_and(|ty| ty.rank().is_none_or(|rank| rank == 2));
    ensure!(c, fits, "cannot broadcast `{logits}` and `{labels}` to a matrix");
    Ok(())
}

pub(super) fn sparse_cross_entropy(c: Check<'_>) -> Result {
    let [logits, labels] = c.operands();
    logits.expect_rank(2)?;
    labels.expect_rank(1)?;
    let (rows, labels) = (logits.dim(0), labels.dim(0));
    ensure!(c, agree(rows, labels), "has {labels} labels for {rows} rows");
    Ok(())
}

/// Checks that the attribute `key`, if present, has `count` integers of at least `least`.
fn bounded_list(c: Check<'_>, key: &str, count: usize, least: i64) -> Result {
    let fits = c.list(key).len() == count && c.int_list(key).all(|item| item >= least);
    ensure!(
        c,
        fits || c.attr(key).is_none(),
        "needs {count} integers of at least {least} in `{key}`"
    );
    Ok(())
}

fn window_attrs(c: Check<'_>, rank: usize) -> Result {
    bounded_list(c, "strides", rank, 1)?;
    bounded_list(c, "dilations", rank, 1)
}

pub(super) fn convolution_backprop_input(c: Check<'_>) -> Result {
    let [_input_sizes, filter, backprop] = c.operands();
    filter.expect_rank(4)?;
    backprop.expect_rank(4)?;
    c.output_rank(0, 4..=4)?;
    window_attrs(c, 4)
}

pub(super) fn convolution(c: Check<'_>, rank: usize) -> Result {
    let [input, filter] = c.operands();
    input.expect_rank(rank)?;
    filter.expect_rank(rank)?;
    window_attrs(c, rank)?;
    if c.ir.str_attr(c.op, "padding") == Some("EXPLICIT") {
        ensure!(c, c.attr(PADDINGS).is_some(), "pads explicitly, so it needs `{PADDINGS}`");
        bounded_list(c, PADDINGS, 2 * rank, 0)?;
    }
    let (input, filter, output) = (input.ty, filter.ty, c.output(0));
    let (channel, first_spatial) = if has_channels_first(c) { (1, 2) } else { (rank - 1, 1) };
    let (channels, group) = (dim(input, channel), dim(filter, rank - 2));
    let divides = channels == DYNAMIC || group == DYNAMIC || channels.checked_rem(group) == Some(0);
    ensure!(c, divides, "cannot divide {channels} channels into groups of the filter's {group}");
    let fits = super::check::compatible(input.element(), output.element());
    ensure!(c, fits, "turns `{input}` into `{output}`, but keeps the element type");
    let mut dims = Dims::from_elem(DYNAMIC, rank);
    if input.rank().is_some() && filter.rank().is_some() {
        (dims[0], dims[channel]) = (dim(input, 0), dim(filter, rank - 1));
        for (spatial, axis) in (first_spatial..).take(rank - 2).enumerate() {
            dims[axis] = convolved_size(c, axis, dim(input, axis), dim(filter, spatial))?;
        }
    }
    c.output_shape(0, &dims)
}

const PADDINGS: &str = "explicit_paddings";

/// The size of the result along the spatial `axis`, where the input has `size` and the filter `window`.
fn convolved_size(c: Check<'_>, axis: usize, size: i64, window: i64) -> Result<i64> {
    let padding = c.ir.str_attr(c.op, "padding");
    if size == DYNAMIC || (window == DYNAMIC && padding != Some("SAME")) {
        return Ok(DYNAMIC);
    }
    let item = |key, index| i128::from(c.int_list(key).nth(index).unwrap_or(1));
    let reach = (i128::from(window) - 1) * item("dilations", axis) + 1;
    let room = match padding {
        Some("SAME") => -1,
        Some("EXPLICIT") => item(PADDINGS, 2 * axis) + item(PADDINGS, 2 * axis + 1) - reach,
        _ => -reach,
    };
    let stride = item("strides", axis);
    let steps = (i128::from(size) + room + stride) / stride;
    ensure!(c, steps >= 0, "has a filter that spans {reach}, in a dimension of size {size}");
    Ok(i64::try_from(steps).unwrap_or(DYNAMIC))
}
