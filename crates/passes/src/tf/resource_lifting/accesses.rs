//! The reads and writes of variables in one block.

use super::handles::is_handle;
use crate::prelude::*;
use atoll_dialect_tf::ops::{
    AssignVariable, Cast, Const, DestroyResourceOp, LocalVariable, ReadVariable, VarHandle,
    VarIsInitializedOp,
};
use atoll_ir_core::Access;

/// Whether `op` is known to leave every variable as it is.
pub(super) fn only_reads(ir: &Body, op: Op) -> bool {
    ir.all_effects(op, &|_, effects| effects.iter().all(|effect| effect.access == Access::Read))
}

/// Hands each written value to the reads after it, and erases writes that nothing can observe.
pub(super) fn simplify(ir: &mut Body, block: Block, is_in_cluster: bool) {
    let mut last_write: HashMap<Value, AssignVariable> = HashMap::new();
    let mut locals = Vec::new();
    let mut next = ir.first_op(block);
    while let Some(op) = next {
        next = ir.next_op(op);
        if let Some(read) = ir.cast::<ReadVariable>(op) {
            let Some(write) = last_write.get(&read.resource(ir)) else { continue };
            let (mut value, ty) = (write.value(ir), ir.ty(read.value(ir)));
            if ir.ty(value) != ty {
                value = Cast::build(&mut ir.before(op), value, ty);
            }
            ir.replace_op(op, &[value]);
        } else if let Some(write) = ir.cast::<AssignVariable>(op) {
            if let Some(overwritten) = last_write.insert(write.resource(ir), write) {
                ir.erase(overwritten);
            }
        } else if is_in_cluster && ir.isa::<VarIsInitializedOp>(op) {
            // A cluster runs only once its variables have values.
            let yes = Const::build(&mut ir.before(op), Dense::scalar(Type::I1, 1));
            ir.replace_op(op, &[yes]);
        } else if is_local_variable(ir, op) {
            locals.push(op);
        } else if !last_write.is_empty() {
            // Any other user sees the last write, and may replace it.
            let used = ir.walk(op).flat_map(|op| ir.operands(op));
            for variable in used.filter(|&&value| is_handle(ir, value)) {
                last_write.remove(variable);
            }
        }
    }
    for local in locals {
        let mut ops: Vec<Op> = ir.result_users(local).collect();
        let ignores_value =
            |&op: &Op| ir.isa::<AssignVariable>(op) || ir.isa::<DestroyResourceOp>(op);
        if ops.iter().all(ignores_value) {
            ops.dedup();
            ops.push(local);
            ir.erase_all(&ops);
        }
    }
}

fn is_local_variable(ir: &Body, op: Op) -> bool {
    let is_anonymous =
        |handle: VarHandle| handle.shared_name(ir).is_some_and(|name| name == keys::ANONYMOUS);
    ir.isa::<LocalVariable>(op) || ir.cast(op).is_some_and(is_anonymous)
}
