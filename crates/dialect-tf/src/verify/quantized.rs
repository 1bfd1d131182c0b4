//! The rules of quantization.

use super::check::{Check, agree, ensure};
use crate::Tf;
use atoll_ir_core::{Attr, Result};

fn bits(c: Check<'_>) -> Result {
    let bits = c.int_attr("num_bits", 8);
    ensure!(c, (2..=16).contains(&bits), "quantizes to {bits} bits, but can do only 2 to 16");
    Ok(())
}

pub(super) fn fake_with_attrs(c: Check<'_>) -> Result {
    let bound = |key, default| c.attr(key).and_then(Attr::as_float).unwrap_or(default);
    let (min, max) = (bound("min", -6.0), bound("max", 6.0));
    ensure!(
        c,
        min.partial_cmp(&max).is_none_or(|order| order.is_lt()),
        "has an empty range, from {min} to {max}"
    );
    bits(c)
}

pub(super) fn fake_with_operands(c: Check<'_>) -> Result {
    let [_inputs, min, max] = c.operands();
    min.expect_rank(0)?;
    max.expect_rank(0)?;
    bits(c)
}

pub(super) fn fake_per_channel(c: Check<'_>) -> Result {
    let [inputs, min, max] = c.operands();
    inputs.expect_rank_in(1..)?;
    let channels = inputs.shape().and_then(<[i64]>::last);
    for bounds in [min, max] {
        bounds.expect_rank(1)?;
        let bounds = bounds.dim(0);
        if let Some(&channels) = channels {
            ensure!(c, agree(bounds, channels), "has {bounds} bounds for {channels} channels");
        }
    }
    bits(c)
}

pub(super) fn uniform(c: Check<'_>) -> Result {
    const LHS: &str = "lhs_quantization_axis";
    const RHS: &str = "rhs_quantization_axis";
    const OUTPUT: &str = "output_quantization_axis";
    // For each tensor: where its scales are, with its zero points next, and the key of its axis.
    let tensors: &[(usize, Option<&str>)] = match c.kind {
        Tf::UniformQuantizedDotHybrid | Tf::UniformQuantizedConvolutionHybrid => &[(2, Some(RHS))],
        Tf::UniformQuantizedDot => &[(2, None), (4, Some(RHS)), (6, Some(OUTPUT))],
        Tf::UniformQuantizedConvolution => &[(2, None), (4, Some(RHS)), (6, Some(OUTPUT))],
        Tf::UniformQuantizedAdd => &[(2, Some(LHS)), (4, Some(RHS)), (6, Some(OUTPUT))],
        Tf::UniformRequantize => &[(1, Some("input_quantization_axis")), (3, Some(OUTPUT))],
        Tf::UniformQuantizedClipByValue => &[(3, Some("quantization_axis"))],
        _ => &[(1, Some("quantization_axis"))],
    };
    if matches!(c.kind, Tf::UniformQuantizedDot | Tf::UniformQuantizedConvolution) {
        ensure!(c, c.int_attr(LHS, -1) == -1, "cannot quantize its left operand along an axis");
    }
    for &(index, axis) in tensors {
        let rank = usize::from(axis.is_some_and(|key| c.int_attr(key, -1) != -1));
        let (scales, zeros) = (c.operand(index), c.operand(index + 1));
        scales.expect_rank(rank)?;
        zeros.expect_rank(rank)?;
        let (scales, zeros) = (scales.dim(0), zeros.dim(0));
        ensure!(c, agree(scales, zeros), "has {scales} scales, but {zeros} zero points");
    }
    Ok(())
}
