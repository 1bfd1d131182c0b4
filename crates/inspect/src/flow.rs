//! Follows values through the ops that only pass on what their regions return, and clusters into their functions.

use atoll_dialect_device::{Cluster, ClusterFunc, Launch, ParallelExecute, Replicate};
use atoll_dialect_executor::{Graph, Island};
use atoll_ir_core::prelude::*;

/// Whether each data result of `op` is an operand of a terminator in it.
pub(crate) fn is_wrapper(ir: &Body, op: Op) -> bool {
    !ir.regions(op).is_empty()
        && (ir.isa::<Island>(op)
            || ir.isa::<Graph>(op)
            || ir.isa::<Launch>(op)
            || ir.isa::<Cluster>(op)
            || ir.isa::<Replicate>(op)
            || ir.isa::<ParallelExecute>(op))
}

/// The operand of a terminator that `result` stands for, if it is a data result of a wrapper.
pub(crate) fn returned_as(ir: &Body, result: Value) -> Option<Use> {
    let op = ir.defining_op(result).filter(|&op| is_wrapper(ir, op))?;
    let mut index = ir.index_of(result) / copies(ir, op);
    for end in terminators(ir, op) {
        match index.checked_sub(ir.operands(end).len()) {
            None => return Some(Use { op: end, index }),
            Some(rest) => index = rest,
        }
    }
    None
}

/// The value inside a wrapper that `result` stands for.
pub(crate) fn inner(ir: &Body, result: Value) -> Option<Value> {
    returned_as(ir, result).map(|end| ir.operand(end.op, end.index))
}

/// How many results the wrapper `op` has for each value that it returns.
pub(crate) fn copies(ir: &Body, op: Op) -> usize {
    ir.cast::<Replicate>(op).map_or(1, |replicate| replicate.n(ir))
}

/// The terminator of each region of `op`, all of which have one block.
pub(crate) fn terminators(ir: &Body, op: Op) -> impl Iterator<Item = Op> {
    (0..ir.regions(op).len()).map(move |index| ir.block_terminator(ir.region_block(op, index)))
}

/// The island whose only op is `op`, so that the two count as one node.
pub(crate) fn wrapping_island(ir: &Body, op: Op) -> Option<Op> {
    let island = ir.cast::<Island>(ir.parent_op(op)?)?;
    (island.wrapped_op(ir) == Some(op)).then_some(island.op())
}

/// The function of `cluster`, and all that it calls.
pub(crate) fn compiled_functions(
    module: &Module,
    ir: &Body,
    cluster: ClusterFunc,
) -> IndexSet<Func> {
    module.reachable_funcs(module.lookup(cluster.callee(ir)))
}
