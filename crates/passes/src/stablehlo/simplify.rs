//! Folds StableHLO ops of constants, drops those that change nothing, and turns a division by a
//! constant float into a product.
//!
//! ```text
//! %c = stablehlo.add %one, %one           %half = stablehlo.constant dense<0.5>
//! %y = stablehlo.reshape %x          =>   %z = stablehlo.multiply %x, %half
//! %z = stablehlo.divide %y, %c
//! ```

use crate::prelude::*;
use atoll_dialect_stablehlo::ops::Tuple;
use atoll_dialect_stablehlo::{Code, Hlo, kernel};
use atoll_ir_core::rewrite::Greedy;
use atoll_ir_core::{Constants, TypeKind};

/// `--shlo-simplify`.
pub static SIMPLIFY: Pass = Pass::per_function(
    "shlo-simplify",
    "Folds StableHLO ops of constants, and multiplies by the reciprocal of a constant divisor.",
    run,
);

/// How many bytes a folded constant may have beyond those of the constants that it comes from.
const MAX_GROWTH: usize = 1024;

fn run(ir: &mut Body, context: &Context<'_>) -> Result {
    if ir.kinds().any(|def| Code::of(def).is_some()) {
        let simplify = &mut |ir: &mut Body, op| fold(ir, op) || forward(ir, op) || multiply(ir, op);
        Greedy::new(context.registry()).top_down().run(ir, simplify);
    }
    Ok(())
}

fn fold(ir: &mut Body, op: Op) -> bool {
    let Some(hlo) = Hlo::of(ir, op).filter(|hlo| hlo.code != Code::Constant) else { return false };
    let Some(results) = kernel::fold(hlo, &Constants::default()) else { return false };
    let size = |dense: &Dense| dense.bytes().map_or(0, <[u8]>::len);
    let given = hlo.operands().iter().filter_map(|&operand| ir.constant(operand)?.as_dense());
    let has_grown =
        results.iter().map(size).sum::<usize>() > given.map(size).sum::<usize>() + MAX_GROWTH;
    // A user may rely on the declared type, which can be less precise.
    if has_grown || !results.iter().map(Dense::ty).eq(ir.result_types(op)) {
        return false;
    }
    let values = Vec::from_iter(results.into_iter().map(|dense| constant(ir, op, dense)));
    ir.replace_op(op, &values);
    true
}

/// Replaces an op that returns a value which is there already.
fn forward(ir: &mut Body, op: Op) -> bool {
    match Hlo::of(ir, op).and_then(same_value) {
        Some(value) if ir.ty(value) == ir.ty(ir.result(op, 0)) => {
            ir.replace_op(op, &[value]);
            true
        }
        _ => false,
    }
}

/// The value that `op` returns, provided that it has the type of the result.
fn same_value(op: Hlo<'_>) -> Option<Value> {
    let (ir, operands) = (op.ir, op.operands());
    let is_static = || op.result_type(0).static_shape().is_some();
    let is_in_order = |key| op.ints(key).into_iter().zip(0..).all(|(axis, place)| axis == place);
    let is_same = match op.code {
        Code::BitcastConvert | Code::Convert => true,
        Code::Concatenate => operands.len() == 1,
        Code::DynamicReshape | Code::Reshape | Code::Slice => is_static(),
        Code::BroadcastInDim | Code::DynamicBroadcastInDim => {
            is_static() && is_in_order("broadcast_dimensions")
        }
        Code::Transpose => is_in_order("permutation"),
        Code::Select => {
            let holds = ir.constant(operands[0])?.as_dense()?.splat_int()? != 0;
            return Some(operands[if holds { 1 } else { 2 }]);
        }
        Code::GetTupleElement => {
            let tuple = ir.defined_by::<Tuple>(operands[0])?;
            return ir.operands(tuple).get(op.int("index") as usize).copied();
        }
        _ => false,
    };
    is_same.then(|| operands[0])
}

/// Rewrites `x / c` as `x * (1 / c)`, unless a reciprocal overflows or loses digits to underflow.
fn multiply(ir: &mut Body, op: Op) -> bool {
    let Some(reciprocal) = Hlo::of(ir, op).and_then(reciprocal_of_divisor) else { return false };
    let (product, factor) = (Code::Multiply.def_beside(ir.def(op)), constant(ir, op, reciprocal));
    ir.set_kind(op, product);
    ir.set_operand(op, 1, factor);
    true
}

fn reciprocal_of_divisor(op: Hlo<'_>) -> Option<Dense> {
    let (Code::Divide, &[_, divisor]) = (op.code, op.operands()) else { return None };
    let divisor = op.ir.constant(divisor)?.as_dense()?;
    let stored = if divisor.is_splat() { divisor.reshaped(&[]) } else { divisor.clone() };
    let values = stored.to_floats()?;
    let reciprocal = Dense::from_floats(divisor.ty(), values.iter().map(|value| value.recip()));
    let TypeKind::Float(kind) = divisor.ty().element().kind() else { return None };
    let step_at_one = kind.decode(kind.encode(1.0) + 1) - 1.0;
    let is_close = |(index, value): (usize, &f64)| {
        reciprocal.float(index).is_some_and(|it| (it * value - 1.0).abs() <= step_at_one)
    };
    values.iter().enumerate().all(is_close).then_some(reciprocal)
}

/// A constant before `op`, in its spelling.
fn constant(ir: &mut Body, op: Op, value: Dense) -> Value {
    let (def, ty) = (Code::Constant.def_beside(ir.def(op)), value.ty());
    ir.before(op).value(def, &[], ty, dict! { "value" => value })
}
