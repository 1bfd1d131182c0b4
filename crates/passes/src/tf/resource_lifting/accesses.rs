//! The reads and writes of variables in one block.

use super::is_handle;
use crate::prelude::*;
use atoll_dialect_tf::ops::{Cast, Const};
use atoll_ir_core::Access;

/// What an op does, if it is a plain access.
pub(super) enum Plain {
    Read { variable: Value },
    Write { variable: Value, value: Value },
}

pub(super) fn classify(ir: &Body, op: Op) -> Option<Plain> {
    match (Tf::of(ir, op)?, ir.operands(op), ir.results(op)) {
        (Tf::ReadVariableOp, &[variable], [_]) => Some(Plain::Read { variable }),
        (Tf::AssignVariableOp, &[variable, value], []) => Some(Plain::Write { variable, value }),
        _ => None,
    }
}

/// Whether `op` is known to leave every variable as it is.
pub(super) fn only_reads(ir: &Body, op: Op) -> bool {
    ir.all_effects(op, &|_, effects| effects.iter().all(|effect| effect.access == Access::Read))
}

/// Hands each written value to the reads after it, and erases writes that nothing can observe.
pub(super) fn simplify(ir: &mut Body, block: Block, is_in_cluster: bool) {
    let mut last_write: HashMap<Value, Op> = HashMap::new();
    let mut locals = Vec::new();
    let mut next = ir.first_op(block);
    while let Some(op) = next {
        next = ir.next_op(op);
        match classify(ir, op) {
            Some(Plain::Read { variable }) => {
                let Some(&write) = last_write.get(&variable) else { continue };
                let (mut value, ty) = (ir.operand(write, 1), ir.ty(ir.result(op, 0)));
                if ir.ty(value) != ty {
                    value = Cast::build(&mut ir.before(op), value, ty);
                }
                ir.replace_op(op, &[value]);
            }
            Some(Plain::Write { variable, .. }) => {
                last_write.insert(variable, op).inspect(|&overwritten| ir.erase(overwritten));
            }
            // A cluster runs only once its variables have values.
            None if is_in_cluster && ir.is(op, Tf::VarIsInitializedOp) => {
                let yes = Const::build(&mut ir.before(op), Dense::scalar(Type::I1, 1));
                ir.replace_op(op, &[yes]);
            }
            None if is_local_variable(ir, op) => locals.push(op),
            None if last_write.is_empty() => {}
            None => {
                // Any other user sees the last write, and may replace it.
                let used = ir.walk(op).flat_map(|op| ir.operands(op));
                used.filter(|&&value| is_handle(ir, value)).for_each(|variable| {
                    last_write.remove(variable);
                });
            }
        }
    }
    for local in locals {
        let mut ops: Vec<Op> = ir.result_users(local).collect();
        let is_blind =
            |&op: &Op| ir.is(op, Tf::AssignVariableOp) || ir.is(op, Tf::DestroyResourceOp);
        if ops.iter().all(is_blind) {
            ops.dedup();
            ops.push(local);
            ir.erase_all(&ops);
        }
    }
}

fn is_local_variable(ir: &Body, op: Op) -> bool {
    ir.is(op, Tf::MlirLocalVarOp)
        || (ir.is(op, Tf::VarHandleOp)
            && ir.str_attr(op, keys::SHARED_NAME) == Some(keys::ANONYMOUS))
}
