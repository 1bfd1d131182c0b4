//! Works out the feeds, fetches and control outputs that no flag gives.

use super::ends::is_end;
use super::feed::Feed;
use super::library::Library;
use super::options::ImportOptions;
use super::wiring::Wiring;
use super::{node, order, result_types};
use crate::keys::OUTPUT_SHAPES;
use crate::op_type::types_of;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

/// `given`, with each list that it leaves empty filled in.
pub(super) fn complete(
    given: &ImportOptions,
    wiring: &Wiring<'_>,
    library: &mut Library<'_>,
) -> Result<ImportOptions> {
    let mut options = given.clone();
    options.as_function |= !given.has_feeds_or_fetches() && wiring.nodes().any(is_end);
    for feed in &mut options.feeds {
        if feed.is_scalar_by_default
            && feed.shape.as_ref().is_some_and(Vec::is_empty)
            && let Some(edge) = wiring.edge(&feed.tensor)
        {
            feed.shape = placeholder_shape(wiring.vertices[edge.source].node, library)?;
        }
    }
    if !options.as_function && given.feeds.is_empty() {
        for node in wiring.nodes() {
            if matches!(&*node.op, "Placeholder" | "PlaceholderV2") {
                let shape = placeholder_shape(node, library)?;
                options.feeds.push(Feed { shape, ..Feed::new(&*node.name) });
            }
        }
    }
    let is_nested = in_loop_or_branch(wiring)?;
    // A session runs what its fetches need, and nothing else.
    if given.control_outputs.is_empty() && given.fetches.is_empty() && !given.prune {
        for (node, &may_not_run) in wiring.nodes().zip(&is_nested) {
            let is_stateful = library.kind(&node.op).ty.as_ref().is_none_or(|ty| ty.is_stateful);
            if is_stateful && !may_not_run && !is_end(node) {
                options.control_outputs.push(node.name.clone());
            }
        }
    }
    if !options.as_function && given.fetches.is_empty() && given.control_outputs.is_empty() {
        add_sinks(&mut options, wiring, &is_nested, library)?;
    }
    Ok(options)
}

/// Whether one of `feeds` can have a shape that the graph was not traced with.
pub(super) fn are_shapes_stale(
    feeds: &[Feed],
    wiring: &Wiring<'_>,
    library: &mut Library<'_>,
) -> Result<bool> {
    for feed in feeds {
        let Some(edge) = wiring.edge(&feed.tensor) else { continue };
        let node = wiring.vertices[edge.source].node;
        let attrs = node::read_attrs(node, library)?;
        let recorded = attrs.get(OUTPUT_SHAPES).and_then(|all| all.as_array()?.get(edge.index));
        let recorded = recorded.and_then(attrs::as_shape).flatten();
        for traced in [recorded, placeholder_shape(node, library)?].into_iter().flatten() {
            let is_stale = match feed.shape.as_deref() {
                Some(fed) => types::merge_dims(fed, &traced).as_deref() != Some(fed),
                // A cut through the graph says nothing of the tensors that cross it.
                None => is_placeholder(node),
            };
            if is_stale {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn is_placeholder(node: &NodeDef) -> bool {
    matches!(&*node.op, "Placeholder" | "PlaceholderV2" | "PlaceholderWithDefault")
}

/// The sizes that `node` declares, if it is a placeholder of known rank.
fn placeholder_shape(node: &NodeDef, library: &mut Library<'_>) -> Result<Option<Vec<i64>>> {
    if !is_placeholder(node) {
        return Ok(None);
    }
    let attrs = node::read_attrs(node, library)?;
    Ok(result_types::declared_shape(&node.op, &attrs, library.producer))
}

/// Fetches the outputs of each node that nothing waits for, or the node itself if it has none.
fn add_sinks(
    options: &mut ImportOptions,
    wiring: &Wiring<'_>,
    is_nested: &[bool],
    library: &mut Library<'_>,
) -> Result {
    let mut is_sink = Vec::from_iter(is_nested.iter().map(|is_nested| !is_nested));
    for source in wiring.vertices.iter().flat_map(|vertex| vertex.sources()) {
        is_sink[source] = false;
    }
    for edge in options.feeds.iter().filter_map(|feed| wiring.edge(&feed.tensor)) {
        is_sink[edge.source] = false;
    }
    // What a cluster gives, it gives through these. Its other nodes are only on the TPU.
    let has_outputs = wiring.nodes().any(|node| node.op == "TPUReplicatedOutput");
    for (node, is_sink) in wiring.nodes().zip(is_sink) {
        if !is_sink || has_outputs && node.attr.contains_key(keys::TPU_REPLICATE) {
            continue;
        }
        let kind = library.kind(&node.op);
        let Some(ty) = &kind.ty else { continue };
        let Ok(outputs) = types_of(&ty.outputs, &node::read_attrs(node, library)?) else {
            continue;
        };
        match outputs.len() {
            0 if !ty.is_stateful => options.control_outputs.push(node.name.clone()),
            1 => options.fetches.push(node.name.clone()),
            count => options.fetches.extend((0..count).map(|port| format!("{}:{port}", node.name))),
        }
    }
    Ok(())
}

/// For each vertex, whether its outputs are in a branch or a loop. Such a node may never run, so the
/// graph cannot wait for it.
fn in_loop_or_branch(wiring: &Wiring<'_>) -> Result<Vec<bool>> {
    let count = wiring.vertices.len();
    let op = |index: usize| {
        let op = &*wiring.vertices[index].node.op;
        op.strip_prefix("Ref").unwrap_or(op)
    };
    if !(0..count).any(|index| matches!(op(index), "Enter" | "Switch" | "_SwitchN")) {
        return Ok(vec![false; count]);
    }
    let mut depths = vec![0_usize; count];
    for index in order::order(wiring, &vec![true; count])? {
        let vertex = &wiring.vertices[index];
        let is_back = |source: &usize| op(*source) == "NextIteration";
        let sources = || vertex.sources().filter(|source| !is_back(source));
        let depth = sources().map(|source| depths[source]).max().unwrap_or(0);
        let on_loop = vertex.data.get(1).is_some_and(|edge| op(edge.source) == "LoopCond");
        let is_choice = || vertex.data.iter().any(|edge| *edge != vertex.data[0]);
        depths[index] = match op(index) {
            "Switch" if on_loop => depth,
            "Enter" | "Switch" | "_SwitchN" => depth + 1,
            "Merge" if vertex.sources().any(|source| is_back(&source)) || !is_choice() => depth,
            "Merge" | "Exit" => depth.saturating_sub(1),
            _ => depth,
        };
    }
    Ok(depths.into_iter().map(|depth| depth > 0).collect())
}
