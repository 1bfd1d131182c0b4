//! Dissolves each graph, leaving the ops of its islands in its place, in order.
//!
//! ```text
//! %y = tf_executor.graph {                                   %y = "tf.Abs"(%x)
//!   %a, %done = tf_executor.island wraps "tf.Abs"(%x)   =>
//!   tf_executor.fetch %a
//! }
//! ```

use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};

/// `--tf-executor-to-functional-conversion`.
pub static TO_FUNCTIONAL: Pass = Pass::per_function(
    "tf-executor-to-functional-conversion",
    "Replaces each graph with the ops of its islands.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let graphs = ir.snapshot::<Graph>();
    for &graph in &graphs {
        let nodes = graph.snapshot_nodes(ir);
        for &node in &nodes {
            let Some(island) = ir.cast::<Island>(node) else {
                let error = ir.error(node, "cannot leave its graph; only islands can");
                return Err(error.help("run `--tf-executor-raise-control-flow` first"));
            };
            ir.move_body_before(island, graph);
            ir.forward_results(island, ir.terminator(island));
        }
        ir.forward_results(graph, ir.terminator(graph));
        match graphs.len() {
            // What is left of a node is an island and its yield.
            1 => ir.erase_and_compact(graph, 2 * nodes.len()),
            _ => ir.erase(graph),
        }
    }
    Ok(())
}
