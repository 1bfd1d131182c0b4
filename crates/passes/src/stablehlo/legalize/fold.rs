//! Ops of `mhlo` that need no op of `tf`, or only a constant.

use super::source::{Source, splat};
use crate::prelude::*;
use atoll_dialect_stablehlo::{Code, Hlo, kernel};
use atoll_ir_core::Constants;

/// The most elements that a folded result spells out.
const MAX_ELEMENTS: i64 = 1 << 16;

/// The operand that `op` returns unchanged.
pub(super) fn same_value(ir: &Body, op: &Source) -> Option<Value> {
    let &first = op.operands.first()?;
    let beside = |neutral: f64, commutes: bool| match op.operands[..] {
        [x, y] if splat(ir, y) == Some(neutral) => Some(x),
        [x, y] if commutes && splat(ir, x) == Some(neutral) => Some(y),
        _ => None,
    };
    let is_static = op.ty.static_shape().is_some();
    let same = match op.code {
        Code::Add => beside(0.0, true)?,
        Code::Multiply => beside(1.0, true)?,
        Code::Convert => first,
        Code::Reshape | Code::Broadcast | Code::Slice if is_static => first,
        Code::Concatenate if op.operands.len() == 1 => first,
        Code::Transpose if op.ints("permutation").is_sorted() => first,
        Code::BroadcastInDim if is_static && op.ints("broadcast_dimensions").is_sorted() => first,
        _ => return None,
    };
    (ir.ty(same) == op.ty && same != ir.result(op.op, 0)).then_some(same)
}

/// The result of `op`, if it is known.
#[rustfmt::skip]
pub(super) fn constant(ir: &Body, op: &Source) -> Option<Dense> {
    use Code::*;
    let dense = |value: Value| ir.constant(value)?.as_dense();
    let count = op.ty.element_count()?;
    match op.code {
        Constant => dense(ir.result(op.op, 0)).cloned(),
        Reshape => Some(dense(op.operands[0])?.reshaped(op.ty.shape()?)),
        Broadcast | BroadcastInDim | Transpose if count > 0 => {
            let filler = dense(op.operands[0]).filter(|it| it.is_splat() && !it.is_empty())?;
            filler.bytes()?;
            Some(Dense::from_bytes(op.ty, filler.element_bytes(0).to_vec()))
        }
        Iota if count == 1 && op.ty.element().is_int() => Some(Dense::from_ints(op.ty, [0])),
        GetDimensionSize => {
            let size = *ir.ty(op.operands[0]).shape()?.get(op.int("dimension")? as usize)?;
            (size != DYNAMIC).then(|| Dense::from_ints(op.ty, [size]))
        }
        Abs | Add | And | Compare | Concatenate | Convert | Cosine | Divide | Exponential | Log
        | Logistic | Maximum | Minimum | Multiply | Negate | Not | Or | Remainder | Rsqrt | Select
        | Sign | Sine | Slice | Sqrt | Subtract | Tanh | Xor if count <= MAX_ELEMENTS => {
            kernel::fold(Hlo::of(ir, op.op)?, &Constants::default())?.pop()
        }
        _ => None,
    }
}
