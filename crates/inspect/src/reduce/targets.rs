//! Finds the targets of cuts.

use crate::flow;
use atoll_dialect_executor::Graph;
use atoll_ir_core::prelude::*;

/// Whether `op` counts as one of the program's ops, and can be dropped by itself.
pub(super) fn is_node(ir: &Body, op: Op) -> bool {
    !ir.has_trait(op, Traits::TERMINATOR)
        && !ir.isa::<Graph>(op)
        && flow::wrapping_island(ir, op).is_none()
        // The last op of an unknown dialect's block may well be its terminator.
        && (ir.next_op(op).is_some() || ir.parent_op(op).is_some_and(|parent| {
            ir.has_trait(parent, Traits::NO_TERMINATOR) || ir.has_trait(parent, Traits::UNREGISTERED)
        }))
}

/// Lists what `targets` finds at each op of each function, in program order.
pub(super) fn find<T, I: IntoIterator<Item = T>>(
    module: &Module,
    mut targets: impl FnMut(&Body, Op) -> I,
) -> Vec<(Func, T)> {
    let mut found = Vec::new();
    for (func, ir) in module.bodies() {
        for op in ir.nested(ir.root()) {
            found.extend(targets(ir, op).into_iter().map(|target| (func, target)));
        }
    }
    found
}

/// Divides targets, which are in program order, by their function.
pub(super) fn by_function<T: Copy>(targets: &[(Func, T)]) -> impl Iterator<Item = (Func, Vec<T>)> {
    let runs = targets.chunk_by(|a, b| a.0 == b.0);
    runs.map(|run| (run[0].0, run.iter().map(|target| target.1).collect()))
}
