//! Removes what freezing leaves without a purpose.

use super::inline::is_plain;
use crate::graph::program::{MAIN, Program};
use crate::graph::{Graph, NodeId, Output};
use atoll_ir_core::prelude::*;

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
        has_effect[id.index()] =
            node.is_stateful() || node.sources().any(|it| has_effect[it.index()]);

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
