//! Keeps a `Switch` from becoming the direct input of an `If`, a `Case` or a `While`.
//!
//! TensorFlow's optimizer removes the identities between them. Where a branch or a body has a control
//! edge from that argument, it then passes it the first output of the `Switch` as well, which is dead
//! whenever the second is not. A `Merge` of one input is an identity that it leaves alone.

use crate::graph::builder::{Builder, merge};
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Node, NodeId, closure};
use atoll_ir_core::prelude::*;

/// Shields the inputs of the nodes of clusters.
pub(super) fn shield(program: &mut Program) {
    let is_exposed = |node: &Node| node.is_branch() || node.is_while();
    // Calls are inlined first.
    let holders = program.reaching(is_exposed);
    for function in program.ids() {
        for id in after_switches(program, function) {
            let node = &program[function].body[id];
            let (Some(first), Some(&callee)) =
                (program.first_argument(node), program.callees(node).first())
            else {
                continue;
            };
            if node.cluster_name().is_none() || !(is_exposed(node) || holders.contains(&callee)) {
                continue;
            }
            let types = program[callee].argument_types().unwrap_or_default();
            let slots = first..node.inputs.len();
            let b = &mut Builder::new(&mut program[function].body, id);
            for (slot, ty) in slots.zip(types) {
                let shield = b.add_as("input", merge(&[b.graph[id].inputs[slot]], ty));
                b.graph[id].inputs[slot] = shield;
            }
        }
    }
}

fn after_switches(program: &Program, function: FunctionId) -> IndexSet<NodeId> {
    let graph = &program[function].body;
    let switches = Vec::from_iter(graph.iter().filter(|(_, it)| it.is_switch()).map(|(id, _)| id));
    if switches.is_empty() {
        return IndexSet::default();
    }
    let users = graph.users();
    closure(switches, |id| users.of(id).iter().map(|edge| edge.user))
}
