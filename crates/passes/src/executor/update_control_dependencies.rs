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
    let (mut controls, omitted) = (Vec::new(), omitted_edges(ir, graph, effects));
    for node in ir.ops(ir.body(graph)).collect::<Vec<_>>() {
        if !ir.isa::<Island>(node) && !ir.isa::<Fetch>(node) {
            continue;
        }
        controls.clear();
        // An edge from a `Switch` or an `Enter` would tie the node to that branch or frame.
        let is_kept = |&&op: &&Op| ir.isa::<Island>(op) && !omitted.contains(&(op, node));
        let islands = effects.predecessors(node).iter().filter(is_kept);
        controls.extend(islands.filter_map(|&op| control_output(ir, op)));
        if controls != control_inputs(ir, node) {
            let data = data_inputs(ir, node).len();
            ir.retain_operands(node, |index, _| index < data);
            for &control in &controls {
                ir.push_operand(node, control);
            }
        }
    }
}

/// Past this many reads with spare edges, the edges stay unexamined.
const MAX_SPARE_READS: usize = 4096;

/// The spare edges, if the graph can do without them, as TensorFlow takes for granted.
fn omitted_edges(ir: &Body, graph: Graph, effects: &FunctionEffects) -> HashSet<(Op, Op)> {
    let spare: HashSet<(Op, Op)> = effects.spare_edges().iter().copied().collect();
    let reads: IndexSet<Op> = effects.spare_edges().iter().map(|&(read, _)| read).collect();
    let stay_ordered = |reads: &[Op]| stay_ordered(ir, graph, effects, reads, &spare);
    let can_omit =
        reads.len() <= MAX_SPARE_READS && Vec::from_iter(reads).chunks(64).all(stay_ordered);
    if can_omit { spare } else { HashSet::new() }
}

/// Whether each write that follows one of up to 64 `reads` still does without the `spare` edges.
fn stay_ordered(
    ir: &Body,
    graph: Graph,
    effects: &FunctionEffects,
    reads: &[Op],
    spare: &HashSet<(Op, Op)>,
) -> bool {
    // For each node, a bit for each read that comes before it: with the spare edges, and without.
    let mut follows = HandleMap::<Op, [u64; 2]>::new();
    for (index, &read) in reads.iter().enumerate() {
        follows.insert(read, [1 << index; 2]);
    }
    graph.nodes(ir).all(|node| {
        let inner = ir.nested(node).flat_map(|op| ir.operands(op));
        let sources = inner.chain(data_inputs(ir, node)).filter_map(|&value| ir.defining_op(value));
        let ordered = effects.predecessors(node).iter();
        let edges = ordered.map(|&op| (op, spare.contains(&(op, node))));
        let [mut with, mut without] = follows.get(node).copied().unwrap_or_default();
        for (earlier, is_spare) in edges.chain(sources.map(|op| (op, false))) {
            let bits = follows.get(earlier).copied().unwrap_or_default();
            with |= bits[0];
            without |= if is_spare { 0 } else { bits[1] };
        }
        follows.insert(node, [with, without]);
        let overtakes = |(index, &read): (usize, &Op)| {
            (with & !without) >> index & 1 == 1 && effects.may_share_state(ir, read, node)
        };
        with == without
            || effects.accesses(node).iter().all(|access| access.is_read_only)
            || !reads.iter().enumerate().any(overtakes)
    })
}
