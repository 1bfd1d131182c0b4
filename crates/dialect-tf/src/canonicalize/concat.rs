//! Moves elementwise ops from the parts of a concatenation to its result.

use super::draft::{Draft, Rewritten, made_by, result_type};
use crate::ops::constant_tensor;
use crate::{Tf, TfTraits};
use atoll_ir_core::{Body, Dense, Dict, Op, Type, Value, dict};

/// `concat(f(a), f(b))` is `f(concat(a, b))`.
pub(super) fn apply_unary_after(ir: &mut Body, op: Op) -> Rewritten {
    let (&axis, parts) = ir.operands(op).split_last()?;
    let kind = kind_of_first(ir, parts, TfTraits::CWISE_UNARY)?;
    let inputs = parts.iter().map(|&part| made_by(ir, part, kind).map(|[input]| input));
    let inputs: Vec<Value> = inputs.chain([Some(axis)]).collect::<Option<_>>()?;
    let ty = result_type(ir, op);
    let mut draft = Draft::new(ir, op);
    let whole = draft.value(Tf::ConcatV2, &inputs, ty, &Dict::EMPTY);
    draft.finish(kind, &[whole], &Dict::EMPTY)
}

/// `concat(a * s, b * t)` is `concat(a, b) * [s, t]`, where `a` and `b` are columns and `s` and `t`
/// scalars. A minority of the parts may be bare columns, which get a neutral scalar.
pub(super) fn apply_binary_after(ir: &mut Body, op: Op) -> Rewritten {
    let (&axis, parts) = ir.operands(op).split_last()?;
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
    let (mut columns, scalars): (Vec<Value>, Vec<Option<Value>>) =
        parts.iter().map(split).collect::<Option<_>>()?;
    let bare = scalars.iter().filter(|scalar| scalar.is_none()).count();
    let neutral = match (kind, is_scalar_first) {
        _ if bare == 0 => None,
        _ if 2 * bare >= parts.len() || !ty.element().is_float() => return None,
        (Tf::Mul, _) | (Tf::RealDiv, false) => Some(1.0),
        (Tf::Sub, false) => Some(0.0),
        _ => return None,
    };

    let mut draft = Draft::new(ir, op);
    let neutral = neutral
        .map(|number| draft.constant(Dense::from_floats(Type::scalar(ty.element()), [number])));
    let scalars: Vec<Value> = scalars.into_iter().filter_map(|own| own.or(neutral)).collect();
    let pack = |draft: &mut Draft<'_>| {
        let row = ty.with_shape(&[scalars.len() as i64]);
        draft.value(Tf::Pack, &scalars, row, &dict! { "axis" => 0_i64 })
    };
    let mut concat = |draft: &mut Draft<'_>| {
        columns.push(draft.constant(Dense::scalar(axis_type, axis)));
        draft.value(Tf::ConcatV2, &columns, ty, &Dict::EMPTY)
    };
    let sides = match is_scalar_first {
        true => [pack(&mut draft), concat(&mut draft)],
        false => [concat(&mut draft), pack(&mut draft)],
    };
    draft.finish(kind, &sides, &Dict::EMPTY)
}

fn kind_of_first(ir: &Body, parts: &[Value], needed: TfTraits) -> Option<Tf> {
    Tf::of(ir, ir.defining_op(*parts.first()?)?).filter(|kind| kind.traits().contains(needed))
}
