//! Gives each table one node. Functions that were loaded from a model of TensorFlow 1 each find it by
//! its name, so the node that is filled would not be the one that is read.

use crate::graph::program::{MAIN, Program};
use crate::graph::{Node, NodeId};
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;

/// Makes all the graph's nodes for one table pass on the handle of a new one. Returns them.
pub(super) fn merge(program: &mut Program) -> Result<Vec<NodeId>> {
    let mut tables: IndexMap<_, Vec<NodeId>> = IndexMap::default();
    for (id, node) in program[MAIN].body.iter() {
        if let Some(name) = table_name(node) {
            tables.entry(name).or_default().push(id);
        }
    }
    for function in program.reachable([MAIN]).into_iter().skip(1) {
        for (_, node) in program[function].body.iter() {
            if table_name(node).is_some_and(|name| tables.contains_key(&name)) {
                return Err(node
                    .error("finds a table by its name inside a function, which cannot be frozen"));
            }
        }
    }
    let (graph, mut merged) = (&mut program[MAIN].body, Vec::new());
    for nodes in tables.into_values().filter(|nodes| nodes.len() > 1) {
        let table = graph.add(graph[nodes[0]].without_edges());
        for &id in &nodes {
            let same = Node::new("Identity", [table]).with("T", types::resource(&[]));
            graph.replace(id, same.after(graph[id].controls.clone()));
        }
        merged.extend(nodes);
    }
    Ok(merged)
}

/// The container and the name of the table that `node` gives, if others can find it by those.
fn table_name(node: &Node) -> Option<(String, String)> {
    if !node.op.contains("HashTable") || !node.op.ends_with("V2") || !node.inputs.is_empty() {
        return None;
    }
    let name = node.text(keys::SHARED_NAME).filter(|it| !it.is_empty() && !node.is_anonymous())?;
    Some((node.text("container").unwrap_or_default(), name))
}
