//! Fails a run that feeds a constant which a compiled part has built in.
//!
//! XLA needs sizes and axes as constants, so a part has its own copy of such a constant, and takes
//! for granted the shapes that follow from one. Unless it is fed, TensorFlow folds the checks away.

use super::parts::{Part, is_static_constant};
use crate::graph::builder::{Builder, source};
use crate::graph::{Graph, Node, NodeId, Output, closure};
use atoll_dialect_tf::{attrs, types};
use atoll_ir_core::prelude::*;

/// Adds the checks, and returns those of each of `parts`, whose inputs have `input_types`.
pub(super) fn add(
    graph: &mut Graph,
    parts: &[Part],
    input_types: &[&[Type]],
) -> Result<Vec<Vec<NodeId>>> {
    let after_constants = after_constants(graph, parts);
    let (mut of_constants, mut all) = (HashMap::new(), Vec::new());
    for (part, &types) in parts.iter().zip(input_types) {
        let mut checks = Vec::new();
        for &id in &part.copies {
            if is_static_constant(&graph[id]) {
                let ty = graph[id].ty("dtype")?;
                checks.push(*of_constants.entry(id).or_insert_with(|| check_value(graph, id, ty)));
            }
        }
        for (&input, &ty) in part.inputs.iter().zip(types) {
            if after_constants.contains(&input.node) {
                checks.extend(check_shape(graph, input, ty));
            }
        }
        all.push(checks);
    }
    Ok(all)
}

/// The nodes outside `parts` whose shapes a constant may have decided.
fn after_constants(graph: &Graph, parts: &[Part]) -> IndexSet<NodeId> {
    let compiled: HashSet<NodeId> = parts.iter().flat_map(|part| &part.nodes).copied().collect();
    let constants =
        graph.iter().filter(|(id, node)| is_static_constant(node) && !compiled.contains(id));
    let users = graph.users();
    let mut found = closure(constants.map(|(id, _)| id), |id| {
        let reads = users.of(id).iter().filter(|edge| edge.slot.is_some());
        reads.map(|edge| edge.user).filter(|user| !compiled.contains(user))
    });
    found.retain(|&id| graph[id].op != "Const");
    found
}

fn check_value(graph: &mut Graph, constant: NodeId, ty: Type) -> NodeId {
    let mut copy = source("Const").with("dtype", ty);
    copy.attr.extend(graph[constant].attr.get("value").map(|it| ("value".to_owned(), it.clone())));
    let message = format!(
        "`{}` is compiled in and cannot be fed; name it in --tf-input-arrays to make it an input",
        graph[constant].name
    );
    let b = &mut Builder::new(graph, constant);
    let copy = b.add_as("compiled_in", copy);
    let is_same = b.add(Node::new("Equal", [constant.into(), copy]).with("T", ty));
    b.assert_all(is_same, &message)
}

fn check_shape(graph: &mut Graph, input: Output, ty: Type) -> Option<NodeId> {
    let (shape, element, device) = (ty.shape()?, ty.element(), graph[input.node].device.clone());
    if types::is_resource(ty) || types::is_variant(ty) || device.contains("TPU") {
        return None;
    }
    let mut check = Node::new("EnsureShape", [input]).with("T", element);
    check.device = device;
    let check = check.with("shape", attrs::shape(Some(shape)));
    Some(Builder::new(graph, input.node).add_as("compiled_shape", check).node)
}
