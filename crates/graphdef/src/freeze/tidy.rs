//! Removes what freezing leaves without a purpose.

use super::inline::is_plain;
use crate::graph::program::{MAIN, Program};
use crate::graph::{Graph, Node, NodeId, Output, closure};
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;

/// Keeps only `roots` and what they need.
pub(super) fn prune(graph: &mut Graph, roots: impl Iterator<Item = NodeId>) {
    let needed = closure(roots, |id| graph[id].sources());
    for id in graph.ids() {
        if !needed.contains(&id) {
            graph.remove(id);
        }
    }
}

pub(super) fn prune_library(program: &mut Program) {
    let needed = program.reachable([MAIN]);
    for function in program.ids() {
        if !needed.contains(&function) {
            program.remove(function);
            continue;
        }
        // What a node must be placed with is mostly a variable, and those are gone.
        let body = &mut program[function].body;
        for id in body.ids() {
            body[id].attr.remove("_class");
        }
    }
}

/// Drops the waits that order nothing, and bypasses the identities among `scaffolding`.
pub(super) fn simplify(graph: &mut Graph, scaffolding: &HashSet<NodeId>) -> Result {
    let is_plain = is_plain(graph);
    let mut has_effect = vec![false; graph.id_count()];
    let mut bypassed: HashMap<Output, Output> = HashMap::new();
    for id in graph.topological_order()? {
        let node = &mut graph[id];
        for input in &mut node.inputs {
            *input = bypassed.get(input).copied().unwrap_or(*input);
        }
        if is_plain {
            node.controls.retain(|source| has_effect[source.index()]);
        }
        node.controls.sort_unstable();
        node.controls.dedup();
        has_effect[id.index()] = is_effect(node) || node.sources().any(|it| has_effect[it.index()]);

        let is_identity = matches!(&*node.op, "Identity" | "IdentityN");
        if is_identity
            && node.controls.is_empty()
            && node.cluster_name().is_none()
            && scaffolding.contains(&id)
        {
            bypassed
                .extend(node.inputs.iter().enumerate().map(|(port, &it)| (id.output(port), it)));
        }
    }
    Ok(())
}

fn is_effect(node: &Node) -> bool {
    Signature::find(&node.op).is_none_or(Signature::is_stateful)
}
