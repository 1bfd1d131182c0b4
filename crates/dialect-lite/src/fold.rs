//! Folds the ops that return an operand as it is. No op is computed.

use crate::keys::ACTIVATION;
use crate::table::Tfl;
use atoll_ir_core::Fold;
use atoll_ir_core::prelude::*;

const MASKS: [&str; 5] =
    ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];

pub(crate) fn fold(ir: &mut Body, op: Op) -> Fold {
    let Some(kind) = Tfl::of(ir.def(op)) else { return Fold::No };
    if ir.str_attr(op, ACTIVATION).is_some_and(|activation| activation != "NONE") {
        return Fold::No;
    }
    if kind == Tfl::Concatenation {
        return drop_empty_operands(ir, op);
    }
    let (&[result], &[first, ref others @ ..]) = (ir.results(op), ir.operands(op)) else {
        return Fold::No;
    };
    let is_static = ir.ty(result).static_shape().is_some();
    let splat = |value| {
        let dense = ir.constant(value)?.as_dense()?;
        dense.splat_float().or_else(|| Some(dense.splat_int()? as f64))
    };
    let keeps = |value: Value| ir.ty(value) == ir.ty(result);
    let is_identity = match kind {
        Tfl::Cast | Tfl::Bitcast => true,
        Tfl::Reshape | Tfl::Squeeze | Tfl::Slice | Tfl::Pad | Tfl::Padv2 => is_static,
        Tfl::StridedSlice => {
            let has_masks = MASKS.iter().any(|mask| ir.int_attr(op, mask) != Some(0));
            is_static && !has_masks && splat(others[2]) == Some(1.0)
        }
        Tfl::Add | Tfl::Sub | Tfl::Mul | Tfl::Div | Tfl::Maximum | Tfl::Minimum => {
            let changes_nothing = |x, neutral| {
                keeps(x)
                    && !ir.is_constant(x)
                    && splat(neutral).is_some_and(|it| is_neutral(kind, it))
            };
            if ir.has_trait(op, Traits::COMMUTATIVE) && changes_nothing(others[0], first) {
                return Fold::value(others[0]);
            }
            changes_nothing(first, others[0])
        }
        _ => false,
    };
    if is_identity && keeps(first) { Fold::value(first) } else { Fold::No }
}

fn is_neutral(kind: Tfl, number: f64) -> bool {
    match kind {
        Tfl::Add | Tfl::Sub => number == 0.0,
        Tfl::Mul | Tfl::Div => number == 1.0,
        Tfl::Maximum => number == f64::from(f32::MIN),
        _ => number == f64::from(f32::MAX) || number == f64::INFINITY,
    }
}

fn drop_empty_operands(ir: &mut Body, op: Op) -> Fold {
    let mut kept = ir.operands(op).to_vec();
    kept.retain(|&operand| ir.ty(operand).element_count() != Some(0));
    match *kept {
        _ if kept.is_empty() || kept.len() == ir.operands(op).len() => Fold::No,
        [only] if ir.ty(only) == ir.ty(ir.result(op, 0)) => Fold::value(only),
        _ => {
            ir.set_operands(op, &kept);
            Fold::InPlace
        }
    }
}
