//! The version of an op: the oldest kernel that can run it.

use crate::quant::{is_per_axis, storage_type};
use crate::table::{Condition, Tfl};
use atoll_ir_core::{Body, Op, Type};

/// The version of an op that does not say which it has.
pub(super) fn default_version(ir: &Body, op: Op) -> i64 {
    let rows = Tfl::of(ir.def(op)).map_or(&[][..], |kind| kind.row().versions);
    let met = rows.iter().filter(|(_, all)| all.iter().all(|&condition| holds(ir, op, condition)));
    met.map(|&(version, _)| version.into()).max().unwrap_or(1)
}

fn holds(ir: &Body, op: Op, condition: Condition) -> bool {
    let operand = |index: usize| ir.operands(op).get(index).map_or(Type::NONE, |&it| ir.ty(it));
    let stores = |ty: Type, name| storage_type(ty).unwrap_or(ty.element()).text() == name;
    match condition {
        Condition::Input(index, name) => stores(operand(index), name),
        Condition::Output(name) => ir.results(op).iter().any(|&it| stores(ir.ty(it), name)),
        Condition::Given(index) => operand(index) != Type::NONE,
        Condition::PerAxis(index) => is_per_axis(operand(index)),
        Condition::HighRank => operand(0).rank() > Some(4),
        Condition::Above(key, least) => {
            ir.attr(op, key).and_then(|it| it.as_bool().map(i64::from).or(it.as_int()))
                > Some(least)
        }
    }
}
