//! Connects the two ends of a queue, where both are in one graph or function and in no loop.

use super::ops::{is_on_device, is_transfer, tensor_types};
use crate::graph::builder::{Builder, identities, no_op};
use crate::graph::frames::Frames;
use crate::graph::program::Function;
use crate::graph::{Graph, NodeId, strong_components};
use atoll_dialect_device::DeviceName;
use atoll_ir_core::prelude::*;

/// The ops that move tensors of the same types in one direction.
#[derive(Default)]
struct Queue {
    on_host: Vec<NodeId>,
    on_device: Vec<NodeId>,
}

/// In the graph itself infeed is left to become placeholders, and outfeed to be fetched as well.
pub(super) fn connect(function: &mut Function, is_main: bool) -> Result {
    for (sender, receiver) in matching(function, is_main)? {
        let graph = &mut function.body;
        let elements =
            Vec::from_iter(tensor_types(&graph[receiver])?.into_iter().map(Type::element));
        let received = identities(graph[sender].inputs.clone(), &elements);
        let received = received.after([sender]).after(graph[receiver].sources());
        Builder::new(graph, receiver).replace(receiver, received);
        if !is_main {
            let sent = no_op(graph[sender].sources());
            Builder::new(graph, sender).replace(sender, sent);
        }
    }
    Ok(())
}

/// Each enqueue with the dequeue that surely gets its tensors.
fn matching(function: &Function, is_main: bool) -> Result<Vec<(NodeId, NodeId)>> {
    let graph = &function.body;
    let queues = queues(graph, is_main)?;
    if queues.is_empty() {
        return Ok(Vec::new());
    }
    let (frames, mut matched) = (Frames::of(graph)?, Vec::new());
    for ((is_infeed, elements), Queue { mut on_host, on_device }) in queues {
        on_host.sort_by_cached_key(|&id| {
            let device =
                DeviceName::parse(&graph[id].device).map(|device| (device.task, device.index));
            (device, graph[id].int("device_ordinal").ok())
        });
        let original = |id: &NodeId| function.originals.get(id).copied().unwrap_or(*id);
        let is_one_op = on_device.iter().all(|id| original(id) == on_device[0]);
        let is_looped = on_host.iter().chain(&on_device).any(|&id| frames.innermost(id).is_some());
        let (senders, receivers) =
            if is_infeed { (on_host, on_device) } else { (on_device, on_host) };
        let fits = !elements.is_empty()
            && senders.iter().all(|&id| graph[id].inputs.len() == elements.len());
        if fits && senders.len() == receivers.len() && is_one_op && !is_looped {
            matched.push(Vec::from_iter(senders.into_iter().zip(receivers)));
        }
    }

    // A dequeue that runs before the enqueue gets the tensors of an earlier run.
    let edges =
        graph.iter().flat_map(|(id, _)| graph.edges_into(id)).map(|edge| (edge.source, edge.user));
    let edges =
        edges.chain(matched.iter().flatten().copied()).map(|(from, to)| (from.index(), to.index()));
    let components = strong_components(graph.id_count(), &Vec::from_iter(edges));
    matched.retain(|pairs| {
        pairs.iter().all(|(from, to)| components[from.index()] != components[to.index()])
    });
    Ok(matched.concat())
}

/// By whether they are infeed, and their element types.
fn queues(graph: &Graph, is_main: bool) -> Result<IndexMap<(bool, Vec<Type>), Queue>> {
    let mut queues: IndexMap<_, Queue> = IndexMap::default();
    for (id, node) in graph.iter().filter(|(_, node)| is_transfer(node)) {
        let is_infeed = node.op.starts_with("Infeed");
        if node.op.contains("Prelinearize") || is_infeed && is_main {
            continue;
        }
        let elements = tensor_types(node)?.into_iter().map(Type::element).collect();
        let queue = queues.entry((is_infeed, elements)).or_default();
        if is_on_device(node) { queue.on_device.push(id) } else { queue.on_host.push(id) }
    }
    Ok(queues)
}
