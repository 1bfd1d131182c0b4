//! Erases the nodes of a graph that its fetch does not depend on.
//!
//! ```text
//! %a, %_ = tf_executor.island wraps "tf.Abs"(%x)        %a, %_ = tf_executor.island wraps "tf.Abs"(%x)
//! %b, %_ = tf_executor.island wraps "tf.Neg"(%a)   =>   tf_executor.fetch %a
//! tf_executor.fetch %a
//! ```
//!
//! Ops that must execute stay, as do those that `ops-to-preserve` names.

use super::islands::{consumers, producers};
use crate::prelude::*;
use atoll_dialect_executor::{Graph, NextIterationSource};
use atoll_dialect_tf::effects::MUST_EXECUTE;
use atoll_ir_core::Effects;
use atoll_ir_core::collections::HandleSet;

/// `--tf-executor-graph-pruning`.
pub static GRAPH_PRUNING: Pass = Pass::per_function(
    "tf-executor-graph-pruning",
    "Erases the nodes that a graph's results do not depend on.",
    run,
)
.with_options(&[PRESERVE]);

const PRESERVE: PassOption =
    PassOption::text("ops-to-preserve", "", "The names of ops to keep, with commas between.");

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    // A graph that was imported without feeds and fetches may later be asked for any node.
    let is_open = ir.func_name() == "main"
        && ir.attr(ir.root(), keys::ENTRY_FUNCTION).and_then(Attr::as_dict).is_none();
    if is_open {
        return Ok(());
    }
    let names: Vec<&str> = cx.list(&PRESERVE).collect();
    let preserved: Vec<_> = ir.kinds().filter(|kind| names.contains(&kind.name())).collect();
    for graph in ir.snapshot::<Graph>() {
        let must_stay = |op| preserved.contains(&ir.def(op)) || must_execute(ir, op);
        let dead = dead_nodes(ir, graph, must_stay);
        if !dead.is_empty() {
            ir.erase_all(&dead);
        }
    }
    Ok(())
}

/// The nodes that neither the fetch nor an op that `must_stay` depends on.
///
/// Going backwards meets a node after its users, of which the first mostly decides. Only a loop's
/// back edge leads the other way.
fn dead_nodes(ir: &Body, graph: Graph, must_stay: impl Fn(Op) -> bool) -> Vec<Op> {
    let (mut dead, mut revived) = (HandleSet::default(), HashSet::new());
    let mut pending = Vec::new();
    for node in graph.nodes(ir).rev() {
        let is_needed = match dead.is_empty() {
            true => !ir.is_unused(node),
            false => consumers(ir, node, ir.results(node)).any(|user| !dead.contains(&user)),
        };
        if !is_needed && !ir.walk(node).any(&must_stay) {
            dead.insert(node);
        } else if ir.isa::<NextIterationSource>(node) {
            pending.push(node);
        }
    }
    while let Some(node) = pending.pop() {
        let sink = ir.cast::<NextIterationSource>(node).and_then(|source| source.sink(ir));
        for input in producers(ir, node).chain(sink.map(View::op)) {
            if dead.contains(&input) && revived.insert(input) {
                pending.push(input);
            }
        }
    }
    dead.into_iter().filter(|node| !revived.contains(node)).collect()
}

fn must_execute(ir: &Body, op: Op) -> bool {
    let Effects::Computed(effects) = ir.def(op).effects() else { return false };
    effects(ir, op).is_some_and(|all| all.iter().any(|effect| effect.resource == MUST_EXECUTE))
}
