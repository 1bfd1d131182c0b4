//! Writes a variable that the replicas share once, with the first replica's value.
//!
//! ```text
//! replicate {                            %y:2 = replicate {
//!   %x = "tf.A"()                   =>     return "tf.A"()
//!   "tf.AssignVariableOp"(%v, %x)        }
//! }                                      "tf.AssignVariableOp"(%v, %y#0)
//! ```

use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_dialect_device::Replicate;
use atoll_dialect_tf::ops::AssignVariable;

/// `--tf-hoist-replicate-invariant-resource-writes`.
pub static HOIST_INVARIANT_WRITES: Pass = Pass::per_module(
    "tf-hoist-replicate-invariant-resource-writes",
    "Moves the last write of each variable that all replicas share to after the replicate.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let mut effects = None;
    for func in module.funcs() {
        for replicate in module[func].snapshot::<Replicate>() {
            let mut writes = shared_writes(&module[func], replicate);
            if writes.is_empty() {
                continue;
            }
            let effects = effects.get_or_insert_with(|| SideEffects::of(module, cx));
            writes.retain(|&write| is_last_access(&module[func], write, &effects[func]));
            hoist(&mut module[func], replicate, &writes);
        }
    }
    Ok(())
}

fn shared_writes(ir: &Body, replicate: Replicate) -> Vec<AssignVariable> {
    let writes = ir.ops(ir.body(replicate)).filter_map(|op| ir.cast::<AssignVariable>(op));
    writes.filter(|write| !ir.is_defined_inside(write.resource(ir), replicate)).collect()
}

fn is_last_access(ir: &Body, write: AssignVariable, effects: &FunctionEffects) -> bool {
    effects.successors(write).iter().all(|&op| ir.has_trait(op, Traits::TERMINATOR))
}

fn hoist(ir: &mut Body, replicate: Replicate, writes: &[AssignVariable]) {
    let (n, end) = (replicate.n(ir), ir.terminator(replicate));
    for &write in writes.iter().rev() {
        let value = write.value(ir);
        ir.push_operand(end, value);
        let first = ir.push_result(replicate, ir.ty(value));
        for _ in 1..n {
            ir.push_result(replicate, ir.ty(value));
        }
        ir.set_operand(write, 1, first);
        ir.move_after(write, replicate);
    }
}
