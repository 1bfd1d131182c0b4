//! Makes convolutions and fully connected layers that mix floats with quantized values compute in
//! floats alone.
//!
//! ```text
//! %y = tfl.conv_2d(%float, %int8) : int8   =>   %w = tfl.dequantize(%int8)
//!                                                %f = tfl.conv_2d(%float, %w)
//!                                                %y = tfl.quantize(%f)
//! ```

use crate::prelude::*;
use atoll_dialect_lite::Tfl;
use atoll_dialect_lite::ops::{Dequantize, Quantize};
use atoll_dialect_lite::quant::{Quantization, storage_type};
use atoll_ir_core::rewrite::Greedy;

/// `--tfl-decompose-hybrid-quantization`.
pub static DECOMPOSE_HYBRID: Pass = Pass::per_function(
    "tfl-decompose-hybrid-quantization",
    "Puts dequantize and quantize ops around the ops that mix floats with quantized values.",
    run,
);

const KINDS: [Tfl; 5] =
    [Tfl::Conv2D, Tfl::Conv3D, Tfl::DepthwiseConv2D, Tfl::FullyConnected, Tfl::TransposeConv];

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    Greedy::new(cx.registry()).run(ir, &mut decompose);
    Ok(())
}

fn decompose(ir: &mut Body, op: Op) -> bool {
    if !Tfl::of(ir.def(op)).is_some_and(|kind| KINDS.contains(&kind)) {
        return false;
    }
    let types = [ir.operand_types(op), ir.result_types(op)].concat();
    if !types.iter().any(|ty| ty.element().is_float())
        || !types.iter().any(|&ty| storage_type(ty).is_some())
    {
        return false;
    }
    for index in 0..ir.operands(op).len() {
        let operand = ir.operand(op, index);
        let float = Dequantize::build(&mut ir.before(op), operand);
        ir.set_operand(op, index, float);
    }
    for index in (0..ir.results(op).len()).rev() {
        let result = ir.result(op, index);
        let ty = ir.ty(result);
        let Some(quantization) = Quantization::of(ty) else { continue };
        let quantize = Quantize::build(&mut ir.after(op), result, ty);
        ir.replace_uses(result, ir.result(quantize, 0));
        ir.set_operand(quantize, 0, result);
        ir.set_type(result, ty.with_element(quantization.expressed));
    }
    true
}
