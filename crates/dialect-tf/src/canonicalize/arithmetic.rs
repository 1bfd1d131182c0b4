//! Rewrites of arithmetic and comparisons.

use super::replace::{
    Rewritten, can_stand_for, insert_before, operands, replace, result_type, zero,
};
use crate::ops::{
    AddV2, Const, Div, Equal, Greater, GreaterEqual, Less, LessEqual, Log, Log1p, LogSoftmax,
    LogicalNot, Maximum, Minimum, Mul, MulNoNan, Neg, NotEqual, Reciprocal, Relu, Relu6, Rsqrt,
    Softmax, Sqrt, Square, SquaredDifference, Sub, ToBool, constant_tensor,
};
use crate::{Tf, keys, types};
use atoll_ir_core::{Body, Dense, Op, Type, Value, View};

/// `-x + y` is `y - x`, and `x + -y` is `x - y`.
pub(super) fn add_negation(ir: &mut Body, op: AddV2) -> Rewritten {
    let (minuend, negation) = match ir.defined_by::<Neg>(op.x(ir)) {
        Some(negation) => (op.y(ir), negation),
        None => (op.x(ir), ir.defined_by::<Neg>(op.y(ir))?),
    };
    let subtrahend = negation.x(ir);
    replace(ir, op, |b| Sub::build(b, minuend, subtrahend))
}

/// `x - -y` is `x + y`.
pub(super) fn subtract_negation(ir: &mut Body, op: Sub) -> Rewritten {
    let (x, y) = (op.x(ir), ir.defined_by::<Neg>(op.y(ir))?.x(ir));
    replace(ir, op, |b| AddV2::build(b, x, y))
}

/// Division by a square root, or by a constant `f32`, becomes multiplication.
pub(super) fn multiply_instead(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let [x, y] = operands(ir, op)?;
    let square = ir.defined_by::<Sqrt>(y).map(|sqrt| sqrt.x(ir));
    let is_f32_constant = || ir.ty(y).element() == Type::F32 && constant_tensor(ir, y).is_some();
    if square.is_none() && !(kind == Tf::RealDiv && is_f32_constant()) {
        return None;
    }
    replace(ir, op, |b| {
        let inverse = match square {
            Some(square) => Rsqrt::build(b, square).y(b),
            None => Reciprocal::build(b, y).y(b),
        };
        match kind {
            Tf::Xdivy => MulNoNan::build(b, inverse, x).op(),
            _ => Mul::build(b, x, inverse).op(),
        }
    })
}

/// When the second operand is zero everywhere or nowhere, there is nothing to check at run time.
pub(super) fn decide_zero_check(ir: &mut Body, op: Op, kind: Tf) -> Rewritten {
    let [x, y] = operands(ir, op)?;
    let (constant, ty) = (constant_tensor(ir, y)?, result_type(ir, op));
    let count = if constant.is_splat() { 1 } else { constant.len() };
    let zeros = (0..count).filter(|&index| is_zero_at(constant, index)).count();
    if zeros == 0 {
        return match kind {
            Tf::DivNoNan => replace(ir, op, |b| Div::build(b, x, y)),
            _ => replace(ir, op, |b| Mul::build(b, x, y)),
        };
    }
    if zeros < count {
        return None;
    }
    let shape = types::broadcast(ir.ty(x), ir.ty(y)).filter(|ty| ty.static_shape().is_some())?;
    let zeros = Dense::filled(shape, &zero(ty.element())?);
    can_stand_for(ir, ir.result(op, 0), shape).then(|| {
        let zeros = if ir.ty(y) == shape { y } else { Const::build(&mut ir.before(op), zeros) };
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
    if checks_shapes(ir, op) {
        return None;
    }
    let ([x, y], old) = (operands(ir, op)?, result_type(ir, op));
    if old.rank()? == 0 && [x, y].iter().any(|&value| ir.ty(value).rank() != Some(0)) {
        return None;
    }
    let ty = match (ir.ty(x).shape(), ir.ty(y).shape()) {
        (Some(a), Some(b)) => old.with_shape(&types::broadcast_dims(a, b)?),
        _ => Type::unranked(old.element()),
    };
    let ty = if can_stand_for(ir, ir.result(op, 0), ty) { ty } else { old };
    let new = insert_before(ir, op, |b| match kind {
        Tf::Equal => Equal::build(b, x, y, ty).set_incompatible_shape_error(b, true).op(),
        _ => NotEqual::build(b, x, y, ty).set_incompatible_shape_error(b, true).op(),
    })?;
    ir.replace_with_op(op, new);
    Some(())
}

/// Whether an `Equal` or a `NotEqual` fails on operands that do not broadcast.
fn checks_shapes(ir: &Body, op: Op) -> bool {
    ir.bool_attr(op, Equal::INCOMPATIBLE_SHAPE_ERROR) != Some(false)
}

/// `log(softmax(x))` and `log(x + 1)` have ops of their own.
pub(super) fn fuse_log(ir: &mut Body, op: Log) -> Rewritten {
    if let Some(softmax) = ir.defined_by::<Softmax>(op.x(ir)) {
        let logits = softmax.logits(ir);
        return replace(ir, op, |b| LogSoftmax::build(b, logits));
    }
    let sum = ir.defined_by::<AddV2>(op.x(ir))?;
    let (x, one) = (sum.x(ir), constant_tensor(ir, sum.y(ir))?);
    if one.ty() != Type::scalar(Type::F32) || one.splat_float() != Some(1.0) {
        return None;
    }
    replace(ir, op, |b| Log1p::build(b, x))
}

/// `!(x < y)` is `x >= y`, but not of floats: a NaN makes both comparisons false.
pub(super) fn invert_comparison(ir: &mut Body, op: LogicalNot) -> Rewritten {
    let comparison = ir.defining_op(op.x(ir))?;
    let is_equality = ir.isa::<Equal>(comparison) || ir.isa::<NotEqual>(comparison);
    let [x, _] = operands(ir, comparison)?;
    if !is_equality && !ir.ty(x).element().is_int() {
        return None;
    }
    invert_ignoring_nan(ir, op)
}

/// Replaces the negation of a comparison by the opposite comparison, as if there were no NaN.
pub fn invert_ignoring_nan(ir: &mut Body, op: LogicalNot) -> Option<()> {
    let comparison = ir.defining_op(op.x(ir))?;
    let [x, y] = operands(ir, comparison)?;
    let (ty, checks) = (result_type(ir, op), checks_shapes(ir, comparison));
    match Tf::of(ir, comparison)? {
        Tf::Equal => replace(ir, op, |b| {
            NotEqual::build(b, x, y, ty).set_incompatible_shape_error(b, checks)
        }),
        Tf::NotEqual => {
            replace(ir, op, |b| Equal::build(b, x, y, ty).set_incompatible_shape_error(b, checks))
        }
        Tf::Greater => replace(ir, op, |b| LessEqual::build(b, x, y)),
        Tf::GreaterEqual => replace(ir, op, |b| Less::build(b, x, y)),
        Tf::Less => replace(ir, op, |b| GreaterEqual::build(b, x, y)),
        Tf::LessEqual => replace(ir, op, |b| Greater::build(b, x, y)),
        _ => None,
    }
}

/// `max(x, 0)` is `relu(x)`, but a GPU has no such kernel for `i32`.
pub(super) fn maximum_to_relu(ir: &mut Body, op: Maximum) -> Rewritten {
    let (x, bound) = (op.x(ir), op.y(ir));
    let device = ir.str_attr(op, keys::DEVICE).unwrap_or_default();
    let is_on_gpu = device
        .split('/')
        .any(|part| ["device:GPU", "GPU:", "gpu:"].iter().any(|start| part.starts_with(start)));
    if !is_all(ir, bound, 0) || (is_on_gpu && ir.ty(x).element() == Type::I32) {
        return None;
    }
    replace(ir, op, |b| Relu::build(b, x))
}

/// `relu(min(x, 6))` is `relu6(x)`.
pub(super) fn fuse_relu6(ir: &mut Body, op: Relu) -> Rewritten {
    let min = ir.defined_by::<Minimum>(op.features(ir))?;
    if !is_all(ir, min.y(ir), 6) {
        return None;
    }
    let x = min.x(ir);
    replace(ir, op, |b| Relu6::build(b, x))
}

/// Whether `value` is a constant with `number` in every place. Minus zero is not zero.
fn is_all(ir: &Body, value: Value, number: u8) -> bool {
    let Some(tensor) = constant_tensor(ir, value) else { return false };
    if tensor.ty().element().is_float() {
        tensor.splat_float().map(f64::to_bits) == Some(f64::from(number).to_bits())
    } else {
        tensor.splat_int() == Some(number.into())
    }
}

pub(super) fn fuse_squared_difference(ir: &mut Body, op: Square) -> Rewritten {
    let difference = ir.defined_by::<Sub>(op.x(ir))?;
    let (x, y) = (difference.x(ir), difference.y(ir));
    replace(ir, op, |b| SquaredDifference::build(b, x, y))
}

/// A scalar is true if it is not zero, and any other tensor if it is not declared empty.
pub(super) fn lower_to_bool(ir: &mut Body, op: ToBool) -> Rewritten {
    let (x, ty) = (op.input(ir), result_type(ir, op));
    let (shape, element) = (ir.ty(x).shape()?, ir.ty(x).element());
    if !shape.is_empty() || element == Type::I1 {
        if !can_stand_for(ir, op.output(ir), Type::scalar(Type::I1)) {
            return None;
        }
        let has_elements = Dense::scalar(Type::I1, (!shape.contains(&0)).into());
        let truth =
            if shape.is_empty() { x } else { Const::build(&mut ir.before(op), has_elements) };
        ir.replace_op(op, &[truth]);
        return Some(());
    }
    if element.is_complex() {
        return None;
    }
    let zero = zero(element)?;
    replace(ir, op, |b| {
        let zero = Const::build(b, zero);
        NotEqual::build(b, x, zero, ty).set_incompatible_shape_error(b, true)
    })
}
