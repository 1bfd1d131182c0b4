//! Arithmetic, logic, comparisons and choices.

use super::emit::{cast, plain, scalar};
use super::source::{Source, splat};
use crate::prelude::*;
use atoll_dialect_stablehlo::Code;
use atoll_ir_core::{Sign, TypeKind};

pub(super) fn legalize(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    match (op.code, &op.operands[..]) {
        (Code::Compare, _) => compare(b, op),
        (Code::Clamp, &[low, x, high]) => Some(clamp(b, op.ty, x, low, high)),
        (Code::Select, &[_, _, _]) => {
            let operands = without_broadcast(b, op);
            let kind = if operands == op.operands { Tf::Select } else { Tf::SelectV2 };
            Some(plain(b, kind, &operands, op.ty))
        }
        (Code::ShiftRightArithmetic | Code::ShiftRightLogical, &[x, y]) => shift_right(b, op, x, y),
        (_, &[x]) => unary(b, op, x),
        (_, &[_, _]) => binary(b, op),
        _ => None,
    }
}

fn unary(b: &mut Builder<'_>, op: &Source, x: Value) -> Option<Value> {
    let element = b.ty(x).element();
    let kind = match op.code {
        Code::Convert => {
            return Some(b.value(Tf::Cast, &[x], op.ty, dict! { "Truncate" => false }));
        }
        Code::Not if element == Type::I1 => Tf::LogicalNot,
        Code::Not => {
            let ones = scalar(b, element.is_int().then_some(element)?, -1);
            return Some(plain(b, Tf::BitwiseXor, &[x, ones], op.ty));
        }
        Code::Popcnt => {
            let byte = Type::new(TypeKind::Int(8, Sign::Unsigned));
            let count = plain(b, Tf::PopulationCount, &[x], op.ty.with_element(byte));
            return Some(cast(b, count, element));
        }
        Code::Floor => match Source::behind(b, x, Code::Divide) {
            Some(quotient) => return Some(plain(b, Tf::FloorDiv, &quotient.operands, op.ty)),
            None => Tf::Floor,
        },
        Code::Abs if element.is_complex() => Tf::ComplexAbs,
        Code::Negate | Code::Sign if element.is_complex() => return None,
        Code::Abs => Tf::Abs,
        Code::Ceil => Tf::Ceil,
        Code::Cosine => Tf::Cos,
        Code::Exponential => Tf::Exp,
        Code::ExponentialMinusOne => Tf::Expm1,
        Code::IsFinite => Tf::IsFinite,
        Code::Log => Tf::Log,
        Code::LogPlusOne => Tf::Log1p,
        Code::Logistic => Tf::Sigmoid,
        Code::Negate => Tf::Neg,
        Code::RoundNearestEven => Tf::Round,
        Code::Rsqrt => Tf::Rsqrt,
        Code::Sign => Tf::Sign,
        Code::Sine => Tf::Sin,
        Code::Sqrt => Tf::Sqrt,
        Code::Tanh => Tf::Tanh,
        _ => return None,
    };
    Some(plain(b, kind, &[x], op.ty))
}

fn binary(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let is_bool = op.ty.element() == Type::I1;
    let kind = match op.code {
        Code::And if is_bool => Tf::LogicalAnd,
        Code::Or if is_bool => Tf::LogicalOr,
        Code::Add => Tf::AddV2,
        Code::And => Tf::BitwiseAnd,
        Code::Atan2 => Tf::Atan2,
        Code::Complex => Tf::Complex,
        Code::Divide => Tf::Div,
        Code::Maximum => Tf::Maximum,
        Code::Minimum => Tf::Minimum,
        Code::Multiply => Tf::Mul,
        Code::Or => Tf::BitwiseOr,
        Code::Power => Tf::Pow,
        Code::Remainder => Tf::Mod,
        Code::ShiftLeft => Tf::LeftShift,
        Code::Subtract => Tf::Sub,
        Code::Xor => Tf::BitwiseXor,
        _ => return None,
    };
    let mut operands = match kind {
        Tf::LogicalAnd | Tf::LogicalOr | Tf::Complex | Tf::Mod => op.operands.clone(),
        _ => without_broadcast(b, op),
    };
    if op.code.is_commutative() && b.is_constant(op.operands[0]) && !b.is_constant(op.operands[1]) {
        operands.swap(0, 1);
    }
    Some(plain(b, kind, &operands, op.ty))
}

/// The operands of `op`, less one broadcast that the op of `tf` makes by itself.
fn without_broadcast(ir: &Body, op: &Source) -> Vec<Value> {
    let mut operands = op.operands.clone();
    let is_full = |&value: &Value| ir.ty(value).shape() == op.ty.shape();
    if op.ty.static_shape().is_none() || !operands.iter().all(is_full) {
        return operands;
    }
    let rank = op.ty.rank().unwrap_or_default() as i64;
    for operand in &mut operands {
        let Some(broadcast) = Source::behind(ir, *operand, Code::BroadcastInDim) else { continue };
        let axes = broadcast.ints("broadcast_dimensions");
        if axes.iter().copied().eq(rank - axes.len() as i64..rank) {
            *operand = broadcast.operands[0];
            break;
        }
    }
    operands
}

fn compare(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    if op.order() == Some("TOTALORDER") {
        return None;
    }
    let strict = dict! { "incompatible_shape_error" => true };
    let (kind, attrs) = match op.direction()? {
        "EQ" => (Tf::Equal, strict),
        "NE" => (Tf::NotEqual, strict),
        "GE" => (Tf::GreaterEqual, Dict::EMPTY),
        "GT" => (Tf::Greater, Dict::EMPTY),
        "LE" => (Tf::LessEqual, Dict::EMPTY),
        _ => (Tf::Less, Dict::EMPTY),
    };
    let operands = without_broadcast(b, op);
    Some(b.value(kind, &operands, op.ty, attrs))
}

fn clamp(b: &mut Builder<'_>, ty: Type, x: Value, low: Value, high: Value) -> Value {
    // The upper bound wins where the two cross, so it goes last unless they cannot.
    let is_ordered = splat(b, low).zip(splat(b, high)).is_some_and(|(low, high)| low < high);
    let mut steps = [(Tf::Maximum, low), (Tf::Minimum, high)];
    if is_ordered {
        steps.reverse();
    }
    steps.into_iter().fold(x, |x, (kind, bound)| plain(b, kind, &[x, bound], ty))
}

/// `RightShift` copies the sign bit of a signed type, and of no other.
fn shift_right(b: &mut Builder<'_>, op: &Source, x: Value, y: Value) -> Option<Value> {
    let (element, is_logical) = (op.ty.element(), op.code == Code::ShiftRightLogical);
    if element.is_unsigned() == is_logical {
        return Some(plain(b, Tf::RightShift, &[x, y], op.ty));
    }
    let sign = if is_logical { Sign::Unsigned } else { Sign::Signless };
    let other = Type::new(TypeKind::Int(element.bit_width()?, sign));
    let operands = [x, y].map(|it| cast(b, it, other));
    let shifted = plain(b, Tf::RightShift, &operands, op.ty.with_element(other));
    Some(cast(b, shifted, element))
}
