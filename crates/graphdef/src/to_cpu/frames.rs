//! The TF1 loops that the nodes of a graph are in.

use crate::graph::{Graph, Node, NodeId, Output};
use crate::keys::OUTPUT_SHAPES;
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;

pub(super) const FRAME_NAME: &str = "frame_name";

pub(super) fn is_enter(node: &Node) -> bool {
    node.op == "Enter" || node.op == "RefEnter"
}

pub(super) fn is_exit(node: &Node) -> bool {
    node.op == "Exit" || node.op == "RefExit"
}

/// A frame is known by the first of its `Enter` nodes.
#[derive(Default)]
pub(super) struct Frames {
    /// The innermost frame of each node that is in one. `Enter` and `Exit` count as inside.
    innermost: HashMap<NodeId, NodeId>,
    /// Each frame with the one around it, outer frames first.
    parents: IndexMap<NodeId, Option<NodeId>>,
    outermost: HashMap<NodeId, NodeId>,
}

impl Frames {
    pub(super) fn of(graph: &Graph) -> Result<Frames> {
        let mut frames = Frames::default();
        if !graph.has_frames() {
            return Ok(frames);
        }
        let mut by_name = HashMap::new();
        for id in graph.topological_order()? {
            let mut edges = graph.edges_into(id).filter(|&edge| !graph.is_back_edge(edge));
            let mut frame = edges.next().and_then(|edge| frames.of_outputs(graph, edge.source));
            if is_enter(&graph[id]) {
                let inner = *by_name.entry((frame, graph[id].text(FRAME_NAME))).or_insert(id);
                let outermost = frame.map_or(inner, |outer| frames.outermost[&outer]);
                frames.parents.insert(inner, frame);
                frames.outermost.insert(inner, outermost);
                frame = Some(inner);
            }
            if let Some(frame) = frame {
                frames.innermost.insert(id, frame);
            }
        }
        Ok(frames)
    }

    pub(super) fn innermost(&self, node: NodeId) -> Option<NodeId> {
        self.innermost.get(&node).copied()
    }

    pub(super) fn outermost(&self, node: NodeId) -> Option<NodeId> {
        Some(self.outermost[&self.innermost(node)?])
    }

    /// Each frame with the one around it, inner frames first.
    pub(super) fn inner_first(&self) -> impl Iterator<Item = (NodeId, Option<NodeId>)> {
        self.parents.iter().rev().map(|(&frame, &parent)| (frame, parent))
    }

    /// `frame` and those around it, inner frames first.
    pub(super) fn around(&self, frame: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        std::iter::successors(frame, |frame| self.parents[frame])
    }

    /// A `handle` of the frame `from`, as `user` can read it. Each new `Enter` is put in `added`,
    /// with its frame.
    pub(super) fn bring_handle(
        &self,
        graph: &mut Graph,
        mut handle: Output,
        from: Option<NodeId>,
        user: NodeId,
        added: &mut Vec<(NodeId, NodeId)>,
    ) -> Output {
        let path = self.around(self.innermost(user)).take_while(|&frame| Some(frame) != from);
        for frame in Vec::from_iter(path).into_iter().rev() {
            let mut enter =
                Node::new("Enter", [handle]).named(format!("{}/entered_handle", graph[user].name));
            enter.attr = graph[frame].attr.clone();
            enter.attr.retain(|key, _| key != OUTPUT_SHAPES && key != keys::CLASS);
            let enter = enter.with("T", types::resource(&[])).with("is_constant", true);
            handle = graph.add_after(user, enter).into();
            added.push((handle.node, frame));
        }
        handle
    }

    /// The frame that the users of `node` get its outputs in.
    pub(super) fn of_outputs(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let frame = self.innermost(node)?;
        if is_exit(&graph[node]) { self.parents[&frame] } else { Some(frame) }
    }
}
