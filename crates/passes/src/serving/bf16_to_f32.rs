//! Makes ops compute in `f32` where they computed in `bf16`, and then folds.
//!
//! ```text
//! %low = "tf.Cast"(%x) : f32 -> bf16
//! %y = "tf.Abs"(%low) : bf16             =>   %y = "tf.Abs"(%x) : f32
//! return "tf.Cast"(%y) : bf16 -> f32          return %y
//! ```
//!
//! Signatures, variables and the ops that depend on them keep their types, behind casts.

use crate::prelude::*;
use atoll_dialect_tf::ops::{Cast, is_tf_op};
use atoll_ir_core::rewrite::Greedy;

/// `--quant-cast-bf16-ops-to-f32`.
pub static BF16_TO_F32: Pass = Pass::per_function(
    "quant-cast-bf16-ops-to-f32",
    "Computes in float32 what was computed in bfloat16.",
    run,
);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    for op in Vec::from_iter(ir.nested(ir.root()).filter(|&op| can_widen(ir, op))) {
        widen(ir, op);
    }
    Greedy::new(cx.registry()).run(ir, &mut skip_round_trip);
    Ok(())
}

fn is_bf16(ir: &Body, value: Value) -> bool {
    ir.ty(value).is_tensor() && ir.ty(value).element() == Type::BF16
}

/// Whether `op` touches `bf16`, and nothing outside it fixes its types.
fn can_widen(ir: &Body, op: Op) -> bool {
    let values = || ir.operands(op).iter().chain(ir.results(op));
    if !values().any(|&value| is_bf16(ir, value)) || !is_tf_op(ir, op) {
        return false;
    }
    let mut is_tied = ir.attrs(op).iter().any(|(_, attr)| attr.as_type() == Some(Type::BF16));
    ir.attrs(op).for_each_symbol(&mut |_| is_tied = true);
    !is_tied
        && ir.regions(op).is_empty()
        && !matches!(Tf::of(ir, op), Some(Tf::Cast | Tf::Const | Tf::Bitcast | Tf::Yield))
        && !values()
            .any(|&value| types::is_resource(ir.ty(value)) || types::is_variant(ir.ty(value)))
}

fn widen(ir: &mut Body, op: Op) {
    for (index, input) in ir.operands(op).to_vec().into_iter().enumerate() {
        if is_bf16(ir, input) {
            let ty = ir.ty(input).with_element(Type::F32);
            let wide = Cast::build(&mut ir.before(op), input, ty);
            ir.set_operand(op, index, wide);
        }
    }
    for result in ir.results(op).to_vec() {
        let ty = ir.ty(result);
        if is_bf16(ir, result) {
            ir.set_type(result, ty.with_element(Type::F32));
            let narrow = Cast::build(&mut ir.after(op), result, ty);
            ir.replace_uses_if(result, narrow, |ir, at| !ir.isa::<Cast>(at.op));
        }
    }
}

/// Replaces a cast from `f32` to `bf16` and back with what went in.
fn skip_round_trip(ir: &mut Body, op: Op) -> bool {
    let Some(cast) = ir.cast::<Cast>(op) else { return false };
    let (input, ty) = (cast.x(ir), ir.ty(cast.y(ir)));
    let source = match ir.defined_by::<Cast>(input) {
        Some(inner) if is_bf16(ir, input) => inner.x(ir),
        _ => input,
    };
    let is_redundant = ir.ty(source) == ty && ty.element() == Type::F32;
    if is_redundant {
        ir.replace_op(op, &[source]);
    }
    is_redundant
}
