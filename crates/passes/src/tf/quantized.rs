//! Spells out dequantization, and marks where fake quantization rounds.
//!
//! ```text
//! "tf.Dequantize"(%q: quint8, %min, %max)   =>   "tf.Cast"(%q) * ((%max - %min) / 255) + %min
//!
//! %y = "tf.FakeQuantWithMinMaxVars"(%x, -1.0, 2.0)
//! use(%y)                                   =>   use("quantfork.dcast"("quantfork.qcast"(%y)))
//! ```

use crate::prelude::*;
use crate::rewrite::{replace_refined, rewrite_greedily};
use atoll_dialect_lite::quant::{ForkDequantize, ForkQuantize, Granularity, Quantization};
use atoll_dialect_tf::ops::{
    AddV2, Cast, Const, Dequantize, Div, FakeQuantWithMinMaxVars, Identity, Mul, Sub,
    constant_tensor,
};
use atoll_ir_core::{Sign, TypeKind};

/// `--tf-lower-quantized`.
pub static LOWER_QUANTIZED: Pass = Pass::per_function(
    "tf-lower-quantized",
    "Replaces each `Dequantize` of 8 bits in its default mode with arithmetic.",
    |ir, cx| rewrite_greedily(ir, cx, lower_dequantize),
);

/// `--tf-to-quant`.
pub static TO_QUANT: Pass = Pass::per_function(
    "tf-to-quant",
    "Follows each fake quantization to a constant range with casts to its quantized type and back.",
    |ir, cx| rewrite_greedily(ir, cx, add_casts),
);

fn lower_dequantize(ir: &mut Body, op: Op) -> Option<()> {
    let op = ir.cast::<Dequantize>(op)?;
    let (input, min, max, output) =
        (op.input(ir), op.min_range(ir), op.max_range(ir), op.output(ir));
    let is_signed = match ir.ty(input).element().as_dialect()?.0 {
        "tf_type.qint8" => true,
        "tf_type.quint8" => false,
        _ => return None,
    };
    let is_default = op.mode(ir) == "MIN_COMBINED" && op.axis(ir) == -1 && !op.narrow_range(ir);
    if !is_default || ir.ty(output).element() != Type::F32 {
        return None;
    }
    let b = &mut ir.before(op);
    let ty = b.ty(input).with_element(Type::F32);
    let mut steps = Cast::build(b, input, ty);
    if is_signed {
        let half = Const::build(b, Dense::scalar(Type::F32, 128));
        steps = AddV2::build(b, steps, half).z(b);
    }
    let (width, count) =
        (Sub::build(b, max, min).z(b), Const::build(b, Dense::scalar(Type::F32, 255)));
    let scale = Div::build(b, width, count).z(b);
    let offset = Mul::build(b, steps, scale).z(b);
    let value = AddV2::build(b, offset, min).z(b);
    replace_refined(ir, output, value);
    ir.erase(op);
    Some(())
}

fn add_casts(ir: &mut Body, op: Op) -> Option<()> {
    let is_per_channel = match Tf::of(ir, op)? {
        Tf::FakeQuantWithMinMaxVars => false,
        Tf::FakeQuantWithMinMaxVarsPerChannel => true,
        _ => return None,
    };
    let (output, ty) = (ir.result(op, 0), ir.ty(ir.result(op, 0)));
    if ir.users(output).any(|user| ir.isa::<ForkQuantize>(user)) {
        return None;
    }
    let source = |value| ir.defined_by::<Identity>(value).map_or(value, |it| it.input(ir));
    let (min, max) = (source(ir.operand(op, 1)), source(ir.operand(op, 2)));
    let granularity = if is_per_channel {
        Granularity::Axis(ty.rank()?.checked_sub(1)? as i64)
    } else {
        Granularity::Tensor
    };
    let quantized = ty.with_element(quantization(ir, op, [min, max], granularity)?.to_type());

    ir.set_operands(op, &[ir.operand(op, 0), min, max]);
    let b = &mut ir.after(op);
    let rounded = ForkQuantize::build(b, output, quantized);
    let restored = ForkDequantize::build(b, rounded, ty);
    ir.replace_uses_if(output, restored, |ir, at| !ir.isa::<ForkQuantize>(at.op));
    Some(())
}

/// The narrowest signed type of 4, 8, 16 or 32 bits that holds the op's, spread over its range.
fn quantization(
    ir: &Body,
    op: Op,
    bounds: [Value; 2],
    granularity: Granularity,
) -> Option<Quantization> {
    let [mins, maxes] = bounds.map(|bound| constant_tensor(ir, bound)?.to_floats());
    let (mins, maxes) = (mins?, maxes?);
    if mins.is_empty() || mins.len() != maxes.len() {
        return None;
    }
    let wanted = ir.int_attr(op, FakeQuantWithMinMaxVars::NUM_BITS).unwrap_or(8);
    let bits = [4_u32, 8, 16, 32].into_iter().find(|&bits| i64::from(bits) >= wanted)?;
    let is_narrow = ir.bool_attr(op, FakeQuantWithMinMaxVars::NARROW_RANGE) == Some(true);
    let range = (-(1_i64 << (bits - 1)) + i64::from(is_narrow), (1_i64 << (bits - 1)) - 1);
    let (scales, zero_points): (Vec<f64>, _) =
        mins.into_iter().zip(maxes).map(|(min, max)| spread(min, max, range)).unzip();
    let storage = Type::new(TypeKind::Int(bits, Sign::Signless));
    let is_valid = scales.iter().all(|scale| scale.is_normal() && *scale > 0.0);
    is_valid.then_some(Quantization {
        storage,
        range,
        expressed: Type::F32,
        granularity,
        scales,
        zero_points,
    })
}

/// The scale and the zero point that map the integers of `range` onto the floats from `min` to `max`.
fn spread(min: f64, max: f64, range: (i64, i64)) -> (f64, i64) {
    const LEAST_WIDTH: f64 = 1e-6;
    let (low, high) = (range.0 as f64, range.1 as f64);
    let (min, max) = if (max - min).abs() < LEAST_WIDTH {
        (min - LEAST_WIDTH / 2.0, max + LEAST_WIDTH / 2.0)
    } else {
        (min, max)
    };
    let scale = (max - min) / (high - low);
    // Measured from the end that is nearer to zero, it has the smaller rounding error.
    let is_min_nearer = low.abs() + (min / scale).abs() < high.abs() + (max / scale).abs();
    let zero = if is_min_nearer { low - min / scale } else { high - max / scale };
    (scale, zero.clamp(low, high).round() as i64)
}
