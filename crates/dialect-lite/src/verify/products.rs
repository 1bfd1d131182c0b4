//! The shapes of matrix products and convolutions.

use super::dims::{Check, numbers, returns};
use atoll_dialect_tf::types::broadcast_dims;
use atoll_ir_core::{Body, DYNAMIC, Op, Type};

pub(super) fn fully_connected(input: Type, weights: Type, outputs: &[Type]) -> Check {
    let (rows, columns) = match weights.shape() {
        None => return Ok(()),
        Some(&[rows, columns]) => (rows, columns),
        Some(_) => return Err(format!("needs a matrix of weights, not `{weights}`")),
    };
    for (ty, width) in [(input, columns)].into_iter().chain(outputs.first().map(|&ty| (ty, rows))) {
        if width > 0 && ty.element_count().is_some_and(|count| count % width != 0) {
            return Err(format!("cannot divide `{ty}` into rows of {width}, as `{weights}` needs"));
        }
    }
    Ok(())
}

pub(super) fn batch_matmul(ir: &Body, op: Op) -> Check {
    let [left, right] = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    let matrices = |ty: Type, key| {
        let (batch, &[rows, columns]) = ty.shape()?.split_last_chunk()?;
        let is_transposed = ir.bool_attr(op, key) == Some(true);
        Some(if is_transposed { (batch, columns, rows) } else { (batch, rows, columns) })
    };
    let (Some((a, rows, _)), Some((b, _, columns))) =
        (matrices(left, "adj_x"), matrices(right, "adj_y"))
    else {
        return Ok(());
    };
    let batch = broadcast_dims(a, b)
        .ok_or_else(|| format!("cannot broadcast the batches of `{left}` and `{right}`"))?;
    returns(ir.ty(ir.result(op, 0)), &[&batch[..], &[rows, columns]].concat())
}

pub(super) fn convolution(ir: &Body, op: Op) -> Check {
    let [input, filter] = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    let (Some(image), Some(weights)) = (input.shape(), filter.shape()) else { return Ok(()) };
    let (&[batch, height, width, _], &[channels, rows, columns, _]) = (image, weights) else {
        return Err(format!("needs an input and a filter of rank 4, not `{input}` and `{filter}`"));
    };
    let positive = |key| match ir.int_attr(op, key) {
        Some(number @ 1..) => Ok(number),
        _ => Err(format!("needs a positive `{key}`")),
    };
    let is_padded = ir.str_attr(op, "padding") == Some("SAME");
    let places = |size: i64, window: i64, stride, dilation| {
        let (stride, dilation) = (positive(stride)?, positive(dilation)?);
        let reach = if is_padded { 0 } else { (window - 1).saturating_mul(dilation) };
        let is_known = size != DYNAMIC && window > 0 && size > reach;
        Ok::<_, String>(if is_known { (size - reach - 1) / stride + 1 } else { DYNAMIC })
    };
    let height = places(height, rows, "stride_h", "dilation_h_factor")?;
    let width = places(width, columns, "stride_w", "dilation_w_factor")?;
    returns(ir.ty(ir.result(op, 0)), &[batch, height, width, channels])
}

pub(super) fn transposed_convolution(ir: &Body, op: Op) -> Check {
    let Some(shape) = numbers(ir, op, 0) else { return Ok(()) };
    returns(ir.ty(ir.result(op, 0)), &Vec::from_iter(shape.iter().map(|&size| size.max(DYNAMIC))))
}
