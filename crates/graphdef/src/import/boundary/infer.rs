//! Works out the boundary of a graph for which no flag gives it.

use crate::import::library::Library;
use crate::import::wiring::Wiring;
use crate::import::{Feed, ImportOptions, node, result_types};
use crate::op_type::types_of;
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

/// `given`, with each list that it leaves empty filled in.
pub(super) fn complete(
    given: &ImportOptions,
    wiring: &Wiring<'_>,
    library: &mut Library<'_>,
) -> Result<ImportOptions> {
    let mut options = given.clone();
    let nodes = || wiring.vertices.iter().map(|vertex| vertex.node);
    let has_arrays = !given.feeds.is_empty() || !given.fetches.is_empty();
    options.as_function |= !has_arrays && nodes().any(is_end);
    if !options.as_function && given.feeds.is_empty() {
        for node in nodes().filter(|node| node.op == "Placeholder" || node.op == "PlaceholderV2") {
            let shape = result_types::declared_shape(
                &node.op,
                &read_attrs(node, library)?,
                library.producer(),
            );
            options.feeds.push(Feed { shape, ..Feed::new(&*node.name) });
        }
    }
    if given.control_outputs.is_empty() && !given.prune {
        let is_stateful = |node: &&NodeDef| {
            !is_end(node) && library.kind(&node.op).ty.as_ref().is_none_or(|ty| ty.is_stateful)
        };
        let in_frame = in_loop_or_branch(wiring);
        let outside =
            nodes().zip(in_frame).filter(|(_, is_inside)| !is_inside).map(|(node, _)| node);
        options
            .control_outputs
            .extend(outside.filter(is_stateful).map(|node| node.name.to_string()));
    }
    if !options.as_function && given.fetches.is_empty() && given.control_outputs.is_empty() {
        add_ends(&mut options, wiring, library)?;
    }
    Ok(options)
}

/// Fetches the outputs of each node that nothing waits for, or the node itself if it has none.
fn add_ends(options: &mut ImportOptions, wiring: &Wiring<'_>, library: &mut Library<'_>) -> Result {
    let mut is_last = vec![true; wiring.vertices.len()];
    wiring
        .vertices
        .iter()
        .flat_map(|vertex| vertex.sources())
        .for_each(|source| is_last[source] = false);
    options
        .feeds
        .iter()
        .filter_map(|feed| wiring.edge(&feed.tensor))
        .for_each(|edge| is_last[edge.source] = false);
    for node in wiring
        .vertices
        .iter()
        .zip(is_last)
        .filter(|(_, is_last)| *is_last)
        .map(|(vertex, _)| vertex.node)
    {
        let (kind, attrs) = (library.kind(&node.op), read_attrs(node, library)?);
        match kind
            .ty
            .as_ref()
            .and_then(|ty| Some((types_of(&ty.outputs, &attrs).ok()?.len(), ty.is_stateful)))
        {
            Some((0, false)) => options.control_outputs.push(node.name.to_string()),
            Some((1, _)) => options.fetches.push(node.name.to_string()),
            Some((count, _)) => {
                options.fetches.extend((0..count).map(|port| format!("{}:{port}", node.name)))
            }
            None => {}
        }
    }
    Ok(())
}

/// For each vertex, whether it is past an `Enter` or a `Switch` with no `Exit` or `Merge` between.
/// Such a node may never run, so the graph cannot wait for it.
fn in_loop_or_branch(wiring: &Wiring<'_>) -> Vec<bool> {
    let op = |index: usize| &*wiring.vertices[index].node.op;
    let op = |index: usize| op(index).strip_prefix("Ref").unwrap_or(op(index));
    let mut is_inside = vec![false; wiring.vertices.len()];
    let mut pending = Vec::from_iter(
        (0..is_inside.len()).filter(|&index| matches!(op(index), "Enter" | "Switch" | "_SwitchN")),
    );
    let mut users = vec![Vec::new(); if pending.is_empty() { 0 } else { is_inside.len() }];
    for index in 0..users.len() {
        wiring.vertices[index].sources().for_each(|source| users[source].push(index));
    }
    while let Some(index) = pending.pop() {
        if !matches!(op(index), "Exit" | "Merge") && !std::mem::replace(&mut is_inside[index], true)
        {
            pending.extend(&users[index]);
        }
    }
    is_inside
}

fn is_end(node: &NodeDef) -> bool {
    matches!(&*node.op, "_Arg" | "_Retval" | "_DeviceArg" | "_DeviceRetval")
}

fn read_attrs(node: &NodeDef, library: &mut Library<'_>) -> Result<Dict> {
    node::read_attrs(node, &library.kind(&node.op), library)
}
