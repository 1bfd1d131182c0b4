//! What the passes that expand an island into several have in common.

use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};

/// Chooses between the two ways of keeping side effects in order in an exported graph.
pub(super) const LEGACY_GRAPH_EXPORT: PassOption = PassOption::flag(
    "legacy-graph-export",
    true,
    "Leaves islands whole and keeps them alive with control edges, for `--tf-executor-break-up-islands`.",
);

/// Each `T` that is the one op of an island, with that island.
pub(super) fn islands_wrapping<T: View>(ir: &Body) -> Vec<(Island, T)> {
    let island_of = |op: T| {
        let island = ir.cast::<Island>(ir.parent_op(op)?)?;
        (island.wrapped_op(ir) == Some(op.op())).then_some((island, op))
    };
    ir.snapshot::<T>().into_iter().filter_map(island_of).collect()
}

/// The `_parallel_execution_ids` for branch `branch` of `construct`, which is called `name`.
pub(super) fn branch_ids(ir: &Body, construct: Op, name: &str, branch: usize) -> Attr {
    Attr::string(match ir.bytes_attr(construct, keys::PARALLEL_EXECUTION_IDS) {
        Some(outer) => format!("{outer},{name}:{branch}"),
        None => format!("{name}:{branch}"),
    })
}

/// Whether a block that becomes an island has to become one island for each op.
pub(super) fn needs_splitting(ir: &Body, block: Block) -> bool {
    let end = ir.block_terminator(block);
    ir.prev_op(end)
        .is_some_and(|last| ir.prev_op(last).is_some() || ir.results(last) != ir.operands(end))
}

/// Gives each op of `island` an island of its own, and returns their control edges.
pub(super) fn split(ir: &mut Body, island: Island) -> Vec<Value> {
    let block = ir.body(island);
    let (controls, end) = (ir.operands(island).to_vec(), ir.block_terminator(block));
    let mut parts = Vec::new();
    while let Some(op) = ir.first_op(block).filter(|&op| op != end) {
        parts.push(Island::wrap(&mut ir.before(island), &controls, op).control(ir));
    }
    ir.forward_results(island, end);
    erase_after(ir, island, &parts);
    parts
}

/// Erases `island`, whose outputs are unused. What waited for it waits for `parts`.
pub(super) fn erase_after(ir: &mut Body, island: Island, parts: &[Value]) {
    let control = island.control(ir);
    if ir.has_uses(control) {
        let joined = Island::build(&mut ir.before(island), parts, |_| []).control(ir);
        ir.replace_uses(control, joined);
    }
    ir.erase(island);
}

/// Makes the graph fetch those of `controls` whose islands nothing uses, so that they still run.
pub(super) fn fetch_unused(ir: &mut Body, controls: &[Value]) {
    for &control in controls {
        let unused = ir.defining_op(control).filter(|&island| ir.is_unused(island));
        if let Some(graph) = unused.and_then(|island| ir.enclosing::<Graph>(island)) {
            ir.push_operand(graph.fetch(ir), control);
        }
    }
}
