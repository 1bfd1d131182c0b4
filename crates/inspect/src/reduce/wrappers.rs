//! Unwraps the bodies of launches, clusters and the like, and drops their unused results.

use super::targets::{by_function, find};
use crate::flow;
use atoll_dialect_device::Replicate;
use atoll_dialect_executor::{Graph, Island, is_control};
use atoll_ir_core::prelude::*;

pub(super) fn dissolvable(module: &Module) -> Vec<(Func, Op)> {
    find(module, |ir, op| (flow::is_wrapper(ir, op) && !ir.isa::<Island>(op)).then_some(op))
}

pub(super) fn dissolve(module: &mut Module, targets: &[(Func, Op)]) {
    for &(func, op) in targets {
        let ir = &mut module[func];
        if let Some(graph) = ir.cast::<Graph>(op) {
            dissolve_graph(ir, graph);
            continue;
        }
        if let Some(replicate) = ir.cast::<Replicate>(op) {
            for (index, arg) in ir.args(ir.body(op)).to_vec().into_iter().enumerate() {
                ir.replace_uses(arg, replicate.replica_operand(ir, index, 0));
            }
        }
        forward(ir, op);
        for end in flow::terminators(ir, op).collect::<Vec<_>>() {
            let block = ir.parent_block(end).expect("a terminator ends a block");
            ir.erase(end);
            ir.move_ops(block, Position::Before(op));
        }
        ir.erase(op);
    }
}

fn dissolve_graph(ir: &mut Body, graph: Graph) {
    let nodes = graph.snapshot_nodes(ir);
    if nodes.iter().all(|&node| ir.isa::<Island>(node)) {
        for node in nodes {
            forward(ir, node);
            ir.move_body_before(node, graph);
        }
        forward(ir, graph.into());
        ir.erase(graph);
    }
}

/// Makes the users of the wrapper `op` take the values that it returns.
fn forward(ir: &mut Body, op: Op) {
    for result in ir.results(op).to_vec() {
        if let Some(inner) = flow::inner(ir, result) {
            ir.replace_uses(result, inner);
        }
    }
}

/// Each wrapper's results, and of a `replicate` those of the first replica.
pub(super) fn results(module: &Module) -> Vec<(Func, (Op, Value))> {
    find(module, |ir, op| {
        // An island that wraps one op reads best as it is.
        let is_plain = ir.cast::<Island>(op).is_some_and(|island| island.wrapped_op(ir).is_some());
        let results = if flow::is_wrapper(ir, op) && !is_plain { ir.results(op) } else { &[] };
        let firsts = results.iter().step_by(flow::copies(ir, op));
        Vec::from_iter(
            firsts.filter(|&&result| !is_control(ir, result)).map(|&result| (op, result)),
        )
    })
}

pub(super) fn drop_results(module: &mut Module, targets: &[(Func, (Op, Value))]) {
    for (func, results) in by_function(targets) {
        let ir = &mut module[func];
        for results in results.chunk_by(|a, b| a.0 == b.0) {
            let (op, mut first) = (results[0].0, 0);
            let copies = flow::copies(ir, op);
            let is_unused = |&index: &usize| {
                !ir.results(op)[index * copies..][..copies].iter().any(|&copy| ir.has_uses(copy))
            };
            let gone: HashSet<usize> = results
                .iter()
                .map(|result| ir.index_of(result.1) / copies)
                .filter(is_unused)
                .collect();
            for end in flow::terminators(ir, op).collect::<Vec<_>>() {
                let count = ir.operands(end).len();
                ir.retain_operands(end, |index, _| !gone.contains(&(first + index)));
                first += count;
            }
            ir.retain_results(op, |index| !gone.contains(&(index / copies)));
        }
    }
}
