//! Moves elementwise ops from the parts of a concatenation to its result.

use super::replace::{Rewritten, operands, replace, result_type};
use crate::ops::{ConcatV2, Const, Pack, constant_tensor};
use crate::{Tf, TfTraits};
use atoll_ir_core::{Body, Builder, Dense, Dict, Type, Value};

/// `concat(f(a), f(b))` is `f(concat(a, b))`.
pub(super) fn apply_unary_after(ir: &mut Body, op: ConcatV2) -> Rewritten {
    let (parts, axis, ty) = (op.values(ir), op.axis(ir), result_type(ir, op));
    let kind = kind_of_first(ir, parts, TfTraits::CWISE_UNARY)?;
    let inputs = parts.iter().map(|&part| made_by(ir, part, kind).map(|[input]| input));
    let inputs: Vec<Value> = inputs.collect::<Option<_>>()?;
    replace(ir, op, |b| {
        let whole = ConcatV2::build(b, &inputs, axis, ty).output(b);
        b.op(kind, &[whole], &[ty], Dict::EMPTY)
    })
}

/// `concat(a * s, b * t)` is `concat(a, b) * [s, t]`, where `a` and `b` are columns and `s` and `t`
/// scalars. A minority of the parts may be bare columns, which get a neutral scalar.
pub(super) fn apply_binary_after(ir: &mut Body, op: ConcatV2) -> Rewritten {
    let (parts, axis) = (op.values(ir), op.axis(ir));
    let kind = kind_of_first(ir, parts, TfTraits::CWISE_BINARY)?;
    let axis = constant_tensor(ir, axis).filter(|axis| axis.len() == 1)?;
    let (axis_type, axis) = (axis.ty().element(), axis.int(0)?);
    let ty = result_type(ir, op);
    let rank = ty.rank().filter(|&rank| axis >= 0 && axis == rank as i64 - 1)?;

    let is_scalar = |value: Value| ir.ty(value).rank() == Some(0);
    let is_column = |value: Value| {
        ir.ty(value).shape().is_some_and(|shape| shape.len() == rank && shape.last() == Some(&1))
    };
    let is_scalar_first = is_scalar(made_by::<2>(ir, parts[0], kind)?[0]);
    let split = |&part: &Value| {
        let (column, scalar) = match made_by(ir, part, kind) {
            Some([scalar, column]) if is_scalar_first => (column, Some(scalar)),
            Some([column, scalar]) => (column, Some(scalar)),
            None => (part, None),
        };
        (is_column(column) && scalar.is_none_or(is_scalar)).then_some((column, scalar))
    };
    let (columns, scalars): (Vec<Value>, Vec<Option<Value>>) =
        parts.iter().map(split).collect::<Option<_>>()?;
    let bare = scalars.iter().filter(|scalar| scalar.is_none()).count();
    let neutral = match (kind, is_scalar_first) {
        _ if bare == 0 => None,
        _ if 2 * bare >= parts.len() || !ty.element().is_float() => return None,
        (Tf::Mul, _) | (Tf::RealDiv, false) => Some(1.0),
        (Tf::Sub, false) => Some(0.0),
        _ => return None,
    };

    replace(ir, op, |b| {
        let neutral = neutral.map(|number| {
            Const::build(b, Dense::from_floats(Type::scalar(ty.element()), [number]))
        });
        let scalars: Vec<Value> = scalars.into_iter().filter_map(|own| own.or(neutral)).collect();
        let pack = |b: &mut Builder<'_>| {
            let row = ty.with_shape(&[scalars.len() as i64]);
            Pack::build(b, &scalars, row).set_axis(b, 0).output(b)
        };
        let concat = |b: &mut Builder<'_>| {
            let axis = Const::build(b, Dense::scalar(axis_type, axis));
            ConcatV2::build(b, &columns, axis, ty).output(b)
        };
        let sides = if is_scalar_first { [pack(b), concat(b)] } else { [concat(b), pack(b)] };
        b.op(kind, &sides, &[ty], Dict::EMPTY)
    })
}

fn kind_of_first(ir: &Body, parts: &[Value], needed: TfTraits) -> Option<Tf> {
    Tf::of(ir, ir.defining_op(*parts.first()?)?).filter(|kind| kind.traits().contains(needed))
}

/// The operands of the op that defines `value`, if it is of this kind.
fn made_by<const N: usize>(ir: &Body, value: Value, kind: Tf) -> Option<[Value; N]> {
    operands(ir, ir.defined_by_kind(value, kind)?)
}
