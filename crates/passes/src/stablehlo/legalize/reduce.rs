//! Reductions and sorts, which are known by what their regions compute.

use super::emit::{cast, plain, scalar, vector};
use super::source::{Source, is_neutral, splat};
use crate::prelude::*;
use atoll_dialect_stablehlo::{Code, Hlo};

pub(super) fn reduce(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let reducer = op.reducer(b)?;
    let &[x, start] = &op.operands[..] else { return None };
    let is_neutral = is_neutral(b, start, reducer);
    let (kind, join) = match reducer {
        Code::Add => (Tf::Sum, Tf::Add),
        Code::Multiply => (Tf::Prod, Tf::Mul),
        Code::And => (Tf::All, Tf::LogicalAnd),
        Code::Or => (Tf::Any, Tf::LogicalOr),
        Code::Maximum if is_neutral => (Tf::Max, Tf::Maximum),
        Code::Minimum if is_neutral => (Tf::Min, Tf::Minimum),
        _ => return None,
    };
    let axes = vector(b, &op.ints("dimensions"));
    let reduced = along(b, kind, [x, axes], op.ty);
    Some(if is_neutral { reduced } else { plain(b, join, &[reduced, start], op.ty) })
}

fn along(b: &mut Builder<'_>, kind: Tf, operands: [Value; 2], ty: Type) -> Value {
    b.value(kind, &operands, ty, dict! { "keep_dims" => false })
}

/// The largest or the smallest element along a dimension and its first index, as JAX writes them.
pub(super) fn arg_extreme(b: &mut Builder<'_>, op: &Source) -> Option<Vec<Value>> {
    let (&[x, indices, start, first], &[axis]) = (&op.operands[..], &op.ints("dimensions")[..])
    else {
        return None;
    };
    let is_float = op.ty.element().is_float();
    let (beats, extreme, position) = if is_neutral(b, start, Code::Maximum) {
        ("GT", Tf::Max, Tf::ArgMax)
    } else if is_neutral(b, start, Code::Minimum) {
        ("LT", Tf::Min, Tf::ArgMin)
    } else {
        return None;
    };
    let wins = if is_float { format!("Or({beats}(0,2),NE(0,0))") } else { format!("{beats}(0,2)") };
    let wanted =
        [format!("Select({wins},0,2)"), format!("Select(Or({wins},And(EQ(0,2),LT(1,3))),1,3)")];
    let size = *b.ty(x).shape()?.get(axis as usize)?;
    if formulas(b, op)? != wanted
        || !counts_along(b, indices, axis)
        || splat(b, first)? != 0.0
        || size < 1
    {
        return None;
    }
    let (index_type, axis) = (b.ty(b.result(op.op, 1)), scalar(b, Type::I32, axis));
    let value = along(b, extreme, [x, axis], op.ty);
    let index = plain(b, position, &[x, axis], index_type);
    if !is_float {
        return Some(vec![value, index]);
    }
    // The first NaN wins here, while `ArgMax` passes over it.
    let mask_type = b.ty(x).with_element(Type::I1);
    let is_nan = plain(b, Tf::IsNan, &[x], mask_type);
    let has_nan = along(b, Tf::Any, [is_nan, axis], op.ty.with_element(Type::I1));
    let marks = cast(b, is_nan, Type::I32);
    let first_nan = plain(b, Tf::ArgMax, &[marks, axis], index_type);
    Some(vec![value, plain(b, Tf::SelectV2, &[has_nan, first_nan, index], index_type)])
}

/// A descending sort of the last dimension that takes the indices along.
pub(super) fn top_k(b: &mut Builder<'_>, op: &Source) -> Option<Vec<Value>> {
    let &[x, indices] = &op.operands[..] else { return None };
    let (&size, leading) = op.ty.static_shape()?.split_last()?;
    let last = leading.len() as i64;
    let is_last = [-1, last].contains(&op.int("dimension").unwrap_or(-1));
    let is_descending =
        matches!(&formulas(b, op)?[..], [it] if it == "GT(0,1)" || it == "TotalGT(0,1)");
    if !is_last || !is_descending || !counts_along(b, indices, last) {
        return None;
    }
    let (k, results) = (scalar(b, Type::I32, size), b.result_types(op.op));
    let top = b.op(Tf::TopKV2, &[x, k], &results, dict! { "sorted" => true });
    Some(b.results(top).to_vec())
}

/// Whether each element of `value` is its own index along `axis`.
fn counts_along(ir: &Body, value: Value, axis: i64) -> bool {
    if let Some(broadcast) = Source::behind(ir, value, Code::BroadcastInDim) {
        let line = Source::behind(ir, broadcast.operands[0], Code::Iota);
        let size = broadcast.ty.shape().and_then(|shape| shape.get(axis as usize..=axis as usize));
        return broadcast.ints("broadcast_dimensions") == [axis]
            && line.is_some_and(|line| line.ty.shape() == size);
    }
    Source::behind(ir, value, Code::Iota).is_some_and(|it| it.int("iota_dimension") == Some(axis))
}

/// What the region of `op` returns, written as formulas over the numbers of its arguments.
fn formulas(ir: &Body, op: &Source) -> Option<Vec<String>> {
    let hlo = Hlo::of(ir, op.op)?;
    let is_pure = ir.ops_without_terminator(hlo.block(0)).all(|inner| ir.is_effect_free(inner));
    let arguments = ir.args(hlo.block(0));
    let all = hlo.returned(0).iter().map(|&value| formula(ir, arguments, value, 4));
    if is_pure { all.collect() } else { None }
}

fn formula(ir: &Body, arguments: &[Value], value: Value, depth: usize) -> Option<String> {
    if let Some(number) = arguments.iter().position(|&argument| argument == value) {
        return Some(number.to_string());
    }
    let op =
        Source::of(ir, ir.defining_op(value)?).filter(|it| depth > 0 && it.operands.len() <= 3)?;
    let name = match op.direction() {
        Some(direction) if op.order() == Some("TOTALORDER") => format!("Total{direction}"),
        Some(direction) => direction.to_owned(),
        None => format!("{:?}", op.code),
    };
    let operands = op.operands.iter().map(|&operand| formula(ir, arguments, operand, depth - 1));
    Some(format!("{name}({})", operands.collect::<Option<Vec<_>>>()?.join(",")))
}
