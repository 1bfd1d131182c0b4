//! Connects the two ends of a queue, where both are in one graph or function and in no loop.

use super::tensor_types;
use crate::legacy::proto::{Function, Node};
use crate::to_cpu::frames::{Edges, Frames};
use crate::to_cpu::node::{identities, no_op};
use crate::to_cpu::program::closure;
use crate::to_cpu::replicas::replica_name;
use atoll_dialect_device::DeviceName;
use atoll_ir_core::prelude::*;

/// In the graph itself infeed is left to become placeholders, and outfeed to be fetched as well.
pub(super) fn connect(function: &mut Function<'_>, is_graph: bool) -> Result {
    for (sender, receiver) in matching(&function.nodes, is_graph)? {
        let (from, to) = (&function.nodes[sender], &function.nodes[receiver]);
        let elements = Vec::from_iter(tensor_types(to)?.into_iter().map(Type::element));
        let received = identities(from.data(), &elements).after([&from.name]).after(&to.inputs);
        let sent = Node { name: from.name.clone(), ..no_op(&from.inputs) };
        function.nodes[receiver] = Node { name: to.name.clone(), ..received };
        if !is_graph {
            function.nodes[sender] = sent;
        }
    }
    Ok(())
}

/// Each enqueue with the dequeue that surely gets its tensors.
fn matching(nodes: &[Node<'_>], is_graph: bool) -> Result<Vec<(usize, usize)>> {
    let mut queues: IndexMap<(bool, Vec<Type>), [Vec<usize>; 2]> = IndexMap::default();
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| super::is_transfer(node)) {
        let is_infeed = node.op.starts_with("Infeed");
        if !(node.op.contains("Prelinearize") || is_infeed && is_graph) {
            let elements = tensor_types(node)?.into_iter().map(Type::element).collect();
            queues.entry((is_infeed, elements)).or_default()
                [usize::from(super::is_on_device(node))]
            .push(index);
        }
    }
    let edges = Edges::of(nodes);
    let (frames, mut pairs) = (Frames::of(nodes, &edges), Vec::new());
    for ((is_infeed, elements), [mut on_host, on_device]) in queues {
        let core = |&index: &usize| {
            let device =
                DeviceName::parse(&nodes[index].device).map(|device| (device.task, device.index));
            (device, nodes[index].int("device_ordinal").ok())
        };
        on_host.sort_by_cached_key(core);
        let is_one_op = on_device.iter().enumerate().all(|(replica, &index)| {
            nodes[index].name == replica_name(&nodes[on_device[0]].name, replica)
        });
        let is_looped =
            on_host.iter().chain(&on_device).any(|&index| frames.innermost(index).is_some());
        if elements.is_empty() || on_host.len() != on_device.len() || !is_one_op || is_looped {
            continue;
        }
        let (senders, receivers) =
            if is_infeed { (on_host, on_device) } else { (on_device, on_host) };
        let later = closure(receivers.iter().copied(), |index| edges.users[index].iter().copied());
        if senders
            .iter()
            .all(|sender| !later.contains(sender) && nodes[*sender].data().len() == elements.len())
        {
            pairs.extend(senders.into_iter().zip(receivers));
        }
    }
    Ok(pairs)
}
