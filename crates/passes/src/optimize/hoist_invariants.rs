//! Moves out of each loop's body what is the same in every iteration.
//!
//! ```text
//!                                          %k = "tf.Neg"(%x)
//! "tf.WhileRegion"(...) { ^(%i):           "tf.WhileRegion"(...) { ^(%i):
//!   %k = "tf.Neg"(%x)                 =>     "tf.AddV2"(%i, %k)
//!   "tf.AddV2"(%i, %k)                     }
//! }
//! ```

use crate::prelude::*;
use atoll_dialect_tf::TfTraits;
use atoll_dialect_tf::ops::{ReadVariable, VarHandle, WhileRegion};
use atoll_ir_core::Access;

/// `--loop-invariant-code-motion`.
pub static LOOP_INVARIANT_CODE_MOTION: Pass = Pass::per_function(
    "loop-invariant-code-motion",
    "Moves the ops that have no effects and need nothing from a `WhileRegion`'s body out of it.",
    |ir, _| {
        hoist(ir, &|ir, op| ir.is_effect_free(op) && is_speculatable(ir, op));
        Ok(())
    },
);

/// `--tf-hoist-loop-invariant`.
pub static HOIST_INVARIANTS: Pass = Pass::per_module(
    "tf-hoist-loop-invariant",
    "As `--loop-invariant-code-motion`, and also moves reads of variables that are not written. Skips functions that take a resource.",
    run,
);

/// The device, the container and the name of a variable.
type Variable = [Bytes; 3];

fn run(module: &mut Module, _: &Context<'_>) -> Result {
    let written = written_variables(module);
    for func in module.funcs() {
        let ir = &mut module[func];
        // An argument may be any variable under another name.
        if ir.func_inputs().iter().any(|&ty| types::is_resource(ty)) {
            continue;
        }
        let may_change =
            |variable: &Variable| written.get(variable).is_some_and(|by| by.contains(&func));
        hoist(ir, &|ir, op| match ir.cast::<ReadVariable>(op) {
            Some(read) => (ir.defined_by(read.resource(ir)))
                .is_some_and(|handle| !may_change(&variable(ir, handle))),
            None => ir.is_effect_free(op) && is_known(ir, op),
        });
    }
    Ok(())
}

fn hoist(ir: &mut Body, can_move: &dyn Fn(&Body, Op) -> bool) {
    for while_op in ir.snapshot::<WhileRegion>() {
        let body = while_op.body_block(ir);
        for op in Vec::from_iter(ir.ops_without_terminator(body)) {
            let mut operands = ir.walk(op).flat_map(|part| ir.operands(part));
            if operands.all(|&value| ir.value_block(value) != Some(body)) && can_move(ir, op) {
                ir.move_before(op, while_op);
            }
        }
    }
}

/// Whether `op` may run even if the loop's body never does.
fn is_speculatable(ir: &Body, op: Op) -> bool {
    match Tf::of(ir, op) {
        Some(kind) => kind.traits().contains(TfTraits::SPECULATABLE),
        None => is_known(ir, op),
    }
}

fn is_known(ir: &Body, op: Op) -> bool {
    !ir.has_trait(op, Traits::UNREGISTERED)
}

/// For each variable that is not just read, the functions during which it may change.
fn written_variables(module: &Module) -> HashMap<Variable, IndexSet<Func>> {
    let mut written: HashMap<Variable, IndexSet<Func>> = HashMap::new();
    if !module.contains(WhileRegion::DEF) {
        return written;
    }
    for (func, ir) in module.bodies() {
        for handle in ir.snapshot::<VarHandle>() {
            if !ir.result_users(handle).all(|user| only_reads(ir, user)) {
                written.entry(variable(ir, handle)).or_default().insert(func);
            }
        }
    }
    let graph = CallGraph::of_references(module);
    for funcs in written.values_mut() {
        let mut next = 0;
        while let Some(&func) = funcs.get_index(next) {
            funcs.extend(graph.callers(func).iter().map(|&(caller, _)| caller));
            next += 1;
        }
    }
    written
}

/// An op without any effect on a handle may pass it on to one that writes.
fn only_reads(ir: &Body, op: Op) -> bool {
    !ir.is_effect_free(op)
        && ir.all_effects(op, &|_, effects| effects.iter().all(|it| it.access == Access::Read))
}

fn variable(ir: &Body, handle: VarHandle) -> Variable {
    [keys::DEVICE, keys::CONTAINER, keys::SHARED_NAME]
        .map(|key| ir.bytes_attr(handle, key).cloned().unwrap_or_default())
}
