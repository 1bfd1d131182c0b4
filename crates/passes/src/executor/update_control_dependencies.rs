//! Replaces the control edges of a graph of one-op islands with those that side effects call for.
//!
//! ```text
//! %x, %read = tf_executor.island wraps "tf.ReadVariableOp"(%v)
//! %write = tf_executor.island wraps "tf.AssignVariableOp"(%v, %y)    // gains %read
//! tf_executor.fetch %x                                               // gains %write
//! ```

use super::islands::{only_graph, only_op};
use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_dialect_executor::{Fetch, Graph, Island, control_inputs, control_output, data_inputs};

/// `--tf-executor-update-control-dependencies`.
pub static UPDATE_CONTROL_DEPENDENCIES: Pass = Pass::per_module(
    "tf-executor-update-control-dependencies",
    "Recomputes the control edges between islands from their side effects.",
    run,
);

fn run(module: &mut Module, cx: &Context<'_>) -> Result {
    let graphs = module.bodies().map(|(func, ir)| Ok((func, checked_graph(ir)?)));
    let graphs = graphs.collect::<Result<Vec<_>>>()?;
    let effects = SideEffects::of(module, cx);
    for (func, graph) in graphs {
        update(&mut module[func], graph, &effects[func]);
    }
    Ok(())
}

fn checked_graph(ir: &Body) -> Result<Graph> {
    let graph = only_graph(ir)?;
    for island in graph.nodes(ir).filter_map(|node| ir.cast::<Island>(node)) {
        let op = only_op(ir, island)?;
        let ids = ir.str_attr(op, keys::PARALLEL_EXECUTION_IDS).unwrap_or_default();
        if let Some(id) = ids.split(',').find(|id| !id.is_empty() && !is_branch_id(id)) {
            return Err(ir
                .error(op, format_args!("has a malformed parallel execution id, `{id}`"))
                .help("an id is `r` or `p`, a group, a colon and a branch, as in `r0:1`"));
        }
    }
    Ok(graph)
}

fn is_branch_id(id: &str) -> bool {
    id.split_once(':').is_some_and(|(group, branch)| {
        group.starts_with(['r', 'p']) && !branch.is_empty() && !branch.contains(':')
    })
}

fn update(ir: &mut Body, graph: Graph, effects: &FunctionEffects) {
    let mut controls = Vec::new();
    for node in ir.ops(ir.body(graph)).collect::<Vec<_>>() {
        if !ir.isa::<Island>(node) && !ir.isa::<Fetch>(node) {
            continue;
        }
        controls.clear();
        // An edge from a `Switch` or an `Enter` would tie the node to that branch or frame.
        let islands = effects.predecessors(node).iter().filter(|&&op| ir.isa::<Island>(op));
        controls.extend(islands.filter_map(|&op| control_output(ir, op)));
        if controls != control_inputs(ir, node) {
            let data = data_inputs(ir, node).len();
            ir.retain_operands(node, |index, _| index < data);
            controls.iter().for_each(|&control| ir.push_operand(node, control));
        }
    }
}
