//! Gives each op of a graph's one island an island of its own, with no control edges.
//!
//! ```text
//! %b, %done = tf_executor.island {        %a, %_ = tf_executor.island wraps "tf.Abs"(%x)
//!   %a = "tf.Abs"(%x)                =>   %b, %_ = tf_executor.island wraps "tf.Neg"(%a)
//!   %b = "tf.Neg"(%a)
//!   tf_executor.yield %b
//! }
//! ```
//!
//! The order of side effects then rests on the order of the islands, until
//! `--tf-executor-update-control-dependencies` adds the edges.

use super::islands::{fill_if_empty, only_graph};
use crate::prelude::*;
use atoll_dialect_executor::Island;

/// `--tf-executor-split-into-island-per-op`.
pub static SPLIT_INTO_ISLAND_PER_OP: Pass = Pass::per_function(
    "tf-executor-split-into-island-per-op",
    "Splits a graph's one island into an island for each op, without control edges.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let graph = only_graph(ir)?;
    let mut nodes = graph.nodes(ir);
    let (Some(island), None) = (nodes.next().and_then(|op| ir.cast::<Island>(op)), nodes.next())
    else {
        return Err(ir
            .error(graph, "must hold one island and nothing else")
            .help("`--tf-executor-break-up-islands` takes any graph"));
    };
    let (fetch, data) = (graph.fetch(ir), ir.results(graph).len());
    ir.retain_operands(fetch, |index, _| index < data);
    fill_if_empty(ir, island)?;
    if island.wrapped_op(ir).is_some() {
        return Ok(());
    }
    let ops: Vec<Op> = ir.ops_without_terminator(ir.body(island)).collect();
    ir.reserve(2 * ops.len(), 2 * ops.len());
    let mut b = ir.before(island);
    for op in ops {
        Island::wrap(&mut b, &[], op);
    }
    ir.forward_results(island, island.yield_op(ir));
    ir.erase(island);
    Ok(())
}
