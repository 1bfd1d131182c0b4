//! Rewrites of arithmetic and comparisons.

use super::draft::{
    Draft, Rewritten, attrs_or_defaults, can_stand_for, made_by, operands, replace, result_type,
    zero,
};
use crate::ops::{Const, constant_tensor};
use crate::{Tf, keys, types};
use atoll_ir_core::{Body, Dense, Dict, Key, Op, Type, Value, dict};

const SHAPE_ERROR: Key = "incompatible_shape_error";

/// `-a + b` is `b - a`, `a + -b` is `a - b`, and `a - -b` is `a + b`.
pub(super) fn absorb_negation(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let [a, b] = operands(ir, op)?;
    if let (Tf::AddV2, Some([a])) = (kind, made_by(ir, a, Tf::Neg)) {
        return replace(ir, op, Tf::Sub, &[b, a]);
    }
    let [b] = made_by(ir, b, Tf::Neg)?;
    replace(ir, op, if kind == Tf::Sub { Tf::AddV2 } else { Tf::Sub }, &[a, b])
}

/// Division by a square root, or by a constant `f32`, becomes multiplication.
pub(super) fn multiply_instead(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let [a, b] = operands(ir, op)?;
    let is_f32_constant = || ir.ty(b).element() == Type::F32 && constant_tensor(ir, b).is_some();
    let (invert, b) = match made_by(ir, b, Tf::Sqrt) {
        Some([square]) => (Tf::Rsqrt, square),
        None if kind == Tf::RealDiv && is_f32_constant() => (Tf::Reciprocal, b),
        None => return None,
    };
    let ty = types::drop_ref(ir.ty(b));
    let mut draft = Draft::new(ir, op);
    let inverse = draft.value(invert, &[b], ty, &Dict::EMPTY);
    match kind {
        Tf::Xdivy => draft.finish(Tf::MulNoNan, &[inverse, a], &Dict::EMPTY),
        _ => draft.finish(Tf::Mul, &[a, inverse], &Dict::EMPTY),
    }
}

/// When the second operand is zero everywhere or nowhere, there is nothing to check at run time.
pub(super) fn decide_zero_check(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let [a, b] = operands(ir, op)?;
    let (constant, ty) = (constant_tensor(ir, b)?, result_type(ir, op));
    let count = if constant.is_splat() { 1 } else { constant.len() };
    let zeros = (0..count).filter(|&index| is_zero_at(constant, index)).count();
    if zeros == 0 {
        return replace(ir, op, if kind == Tf::DivNoNan { Tf::Div } else { Tf::Mul }, &[a, b]);
    }
    if zeros < count {
        return None;
    }
    let shape = types::broadcast(ir.ty(a), ir.ty(b)).filter(|ty| ty.static_shape().is_some())?;
    let zeros = Dense::filled(shape, &zero(ty.element())?);
    can_stand_for(ir, ir.result(op, 0), shape).then(|| {
        let zeros = if ir.ty(b) == shape { b } else { Const::build(&mut ir.before(op), zeros) };
        ir.replace_op(op, &[zeros]);
    })
}

/// Whether an element is zero of either sign, in both parts if it is complex.
fn is_zero_at(tensor: &Dense, index: usize) -> bool {
    let bytes = tensor.element_bytes(index);
    let element = tensor.ty().element();
    let sign = if element.is_int() { 0 } else { 0x80 };
    let is_zero = |part: &[u8]| {
        part.split_last()
            .is_some_and(|(top, rest)| top & !sign == 0 && rest.iter().all(|&b| b == 0))
    };
    bytes.chunks((bytes.len() >> u32::from(element.is_complex())).max(1)).all(is_zero)
}

/// A comparison whose result has a known rank is known to have operands that broadcast, unless
/// it is the one scalar that reports a mismatch.
pub(super) fn require_compatible_shapes(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    if ir.bool_attr(op, SHAPE_ERROR) != Some(false) {
        return None;
    }
    let ([a, b], old) = (operands(ir, op)?, result_type(ir, op));
    if old.rank()? == 0 && [a, b].iter().any(|&value| ir.ty(value).rank() != Some(0)) {
        return None;
    }
    let ty = match (ir.ty(a).shape(), ir.ty(b).shape()) {
        (Some(a), Some(b)) => old.with_shape(&types::broadcast_dims(a, b)?),
        _ => Type::unranked(old.element()),
    };
    let ty = if can_stand_for(ir, ir.result(op, 0), ty) { ty } else { old };
    let mut draft = Draft::new(ir, op);
    let new = draft.op(kind, &[a, b], &[ty], &dict! { SHAPE_ERROR => true });
    draft.check().map(|()| ir.replace_with_op(op, new))
}

/// `log(softmax(x))` and `log(x + 1)` have ops of their own.
pub(super) fn fuse_log(ir: &mut Body, op: Op) -> Rewritten {
    let [input] = operands(ir, op)?;
    if let Some([logits]) = made_by(ir, input, Tf::Softmax) {
        return replace(ir, op, Tf::LogSoftmax, &[logits]);
    }
    let [x, one] = made_by(ir, input, Tf::AddV2)?;
    let one = constant_tensor(ir, one)?;
    (one.ty() == Type::scalar(Type::F32) && one.splat_float() == Some(1.0)).then_some(())?;
    replace(ir, op, Tf::Log1p, &[x])
}

pub(super) fn invert_comparison(ir: &mut Body, op: Op) -> Rewritten {
    let comparison = ir.defining_op(ir.operand(op, 0))?;
    let (opposite, keys): (Tf, &[Key]) = match Tf::of(ir, comparison)? {
        Tf::Equal => (Tf::NotEqual, &[SHAPE_ERROR]),
        Tf::NotEqual => (Tf::Equal, &[SHAPE_ERROR]),
        Tf::Greater => (Tf::LessEqual, &[]),
        Tf::GreaterEqual => (Tf::Less, &[]),
        Tf::Less => (Tf::GreaterEqual, &[]),
        Tf::LessEqual => (Tf::Greater, &[]),
        _ => return None,
    };
    let (sides, attrs) = (operands::<2>(ir, comparison)?, attrs_or_defaults(ir, comparison, keys));
    Draft::new(ir, op).finish(opposite, &sides, &attrs)
}

/// `max(x, 0)` is `relu(x)`, but a GPU has no such kernel for `i32`.
pub(super) fn maximum_to_relu(ir: &mut Body, op: Op) -> Rewritten {
    let [x, bound] = operands(ir, op)?;
    let device = ir.str_attr(op, keys::DEVICE).unwrap_or_default();
    let is_on_gpu = device
        .split('/')
        .any(|part| ["device:GPU", "GPU:", "gpu:"].iter().any(|start| part.starts_with(start)));
    if !is_all(ir, bound, 0) || (is_on_gpu && ir.ty(x).element() == Type::I32) {
        return None;
    }
    replace(ir, op, Tf::Relu, &[x])
}

/// `relu(min(x, 6))` is `relu6(x)`.
pub(super) fn fuse_relu6(ir: &mut Body, op: Op) -> Rewritten {
    let [x, bound] = made_by(ir, ir.operand(op, 0), Tf::Minimum)?;
    is_all(ir, bound, 6).then_some(())?;
    replace(ir, op, Tf::Relu6, &[x])
}

/// Whether `value` is a constant with `number` in every place. Minus zero is not zero.
fn is_all(ir: &Body, value: Value, number: u8) -> bool {
    constant_tensor(ir, value).is_some_and(|tensor| match tensor.ty().element().is_float() {
        true => tensor.splat_float().map(f64::to_bits) == Some(f64::from(number).to_bits()),
        false => tensor.splat_int() == Some(number.into()),
    })
}

pub(super) fn fuse_squared_difference(ir: &mut Body, op: Op) -> Rewritten {
    let sides: [Value; 2] = made_by(ir, ir.operand(op, 0), Tf::Sub)?;
    replace(ir, op, Tf::SquaredDifference, &sides)
}

/// A scalar is true if it is not zero, and any other tensor if it is not declared empty.
pub(super) fn spell_out_truth(ir: &mut Body, op: Op) -> Rewritten {
    let [x] = operands(ir, op)?;
    let (shape, element) = (ir.ty(x).shape()?, ir.ty(x).element());
    if !shape.is_empty() || element == Type::I1 {
        can_stand_for(ir, ir.result(op, 0), Type::scalar(Type::I1)).then_some(())?;
        let has_elements = Dense::scalar(Type::I1, (!shape.contains(&0)).into());
        let truth =
            if shape.is_empty() { x } else { Const::build(&mut ir.before(op), has_elements) };
        ir.replace_op(op, &[truth]);
        return Some(());
    }
    let zero = zero(element).filter(|_| !element.is_complex())?;
    let mut draft = Draft::new(ir, op);
    let zero = draft.constant(zero);
    draft.finish(Tf::NotEqual, &[x, zero], &dict! { SHAPE_ERROR => true })
}
