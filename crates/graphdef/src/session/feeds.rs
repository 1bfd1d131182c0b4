//! Makes placeholders of the tensors that the options feed.

use crate::graph::{Graph, Node, Output, closure};
use crate::import::Feed;
use crate::keys::OUTPUT_SHAPES;
use atoll_dialect_tf::{attrs, types};
use atoll_ir_core::prelude::*;

/// Gives each of `feeds` its type in `types`. Returns those that are one of several outputs of a
/// node, which stay as they are for a session to feed.
pub(super) fn apply(graph: &mut Graph, feeds: &[Feed], types: &[Type]) -> HashMap<Output, Type> {
    let (mut others, mut changed) = (HashMap::default(), Vec::new());
    for (feed, &ty) in feeds.iter().zip(types) {
        let Some(tensor) = graph.find_output(&feed.tensor) else { continue };
        if graph[tensor.node].output_count().is_some_and(|count| count > 1) || tensor.port > 0 {
            others.insert(tensor, ty);
            continue;
        }
        let mut node = placeholder(ty);
        node.device.clone_from(&graph[tensor.node].device);
        graph.replace(tensor.node, node);
        changed.push(tensor.node);
    }
    if !changed.is_empty() {
        // TensorFlow refuses a graph whose recorded shapes contradict those that it infers.
        let users = graph.users();
        for id in closure(changed, |id| users.of(id).iter().map(|edge| edge.user)) {
            graph[id].attr.remove(OUTPUT_SHAPES);
        }
    }
    others
}

pub(super) fn placeholder(ty: Type) -> Node {
    let element = types::drop_subtypes(types::drop_ref(ty.element()));
    let inputs: [Output; 0] = [];
    Node::new("Placeholder", inputs).with("dtype", element).with("shape", attrs::shape(ty.shape()))
}
