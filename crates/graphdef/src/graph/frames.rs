//! The TF1 loops that the nodes of a graph are in.

use super::node::{Node, NodeId, Output};
use super::store::Graph;
use super::traversal::closure;
use crate::keys::OUTPUT_SHAPES;
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;

pub(crate) const FRAME_NAME: &str = "frame_name";

pub(crate) fn is_enter(node: &Node) -> bool {
    node.op == "Enter" || node.op == "RefEnter"
}

pub(crate) fn is_exit(node: &Node) -> bool {
    node.op == "Exit" || node.op == "RefExit"
}

/// An `Enter` that takes `value` into the frame of the `Enter` `model`, as that does.
pub(crate) fn enter_like(model: &Node, value: Output, ty: Type) -> Node {
    let mut enter = Node::new("Enter", [value]);
    enter.attr = model.attr.clone();
    enter.attr.retain(|key, _| key != OUTPUT_SHAPES && key != keys::CLASS);
    enter.with("T", ty)
}

/// A frame is known by the first of its `Enter` nodes.
#[derive(Default)]
pub(crate) struct Frames {
    /// The innermost frame of each node that is in one. `Enter` and `Exit` count as inside.
    innermost: HashMap<NodeId, NodeId>,
    /// Each frame with the one around it, outer frames first.
    parents: IndexMap<NodeId, Option<NodeId>>,
    outermost: HashMap<NodeId, NodeId>,
}

impl Frames {
    pub(crate) fn of(graph: &Graph) -> Result<Frames> {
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

    pub(crate) fn innermost(&self, node: NodeId) -> Option<NodeId> {
        self.innermost.get(&node).copied()
    }

    pub(crate) fn outermost(&self, node: NodeId) -> Option<NodeId> {
        Some(self.outermost[&self.innermost(node)?])
    }

    /// Each frame, after those around it.
    pub(crate) fn outer_first(&self) -> impl Iterator<Item = NodeId> {
        self.parents.keys().copied()
    }

    /// `frame` and those around it, inner frames first.
    pub(crate) fn around(&self, frame: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        std::iter::successors(frame, |frame| self.parents[frame])
    }

    /// [`Frames::bring`] for the handle of a resource.
    pub(crate) fn bring_handle(
        &self,
        graph: &mut Graph,
        handle: Output,
        from: Option<NodeId>,
        user: NodeId,
        added: &mut Vec<(NodeId, NodeId)>,
    ) -> Output {
        self.bring(graph, handle, types::resource(&[]), from, user, added)
    }

    /// A `value` of the frame `from`, as `user` can read it. Each new `Enter` is put in `added`,
    /// with its frame.
    pub(crate) fn bring(
        &self,
        graph: &mut Graph,
        mut value: Output,
        ty: Type,
        from: Option<NodeId>,
        user: NodeId,
        added: &mut Vec<(NodeId, NodeId)>,
    ) -> Output {
        let path = self.around(self.innermost(user)).take_while(|&frame| Some(frame) != from);
        for frame in Vec::from_iter(path).into_iter().rev() {
            let enter = enter_like(&graph[frame], value, ty)
                .with("is_constant", true)
                .named(format!("{}/entered", graph[user].name));
            value = graph.add_after(user, enter).into();
            added.push((value.node, frame));
        }
        value
    }

    /// What to wait for in `frame`, so that all the effects among `nodes` happen: the nodes there
    /// that have one, and the ends of the loops if there is one in a loop. XLA is given only what a
    /// TF1 branch or loop needs for its results.
    pub(crate) fn effects(
        &self,
        graph: &Graph,
        nodes: &[NodeId],
        frame: Option<NodeId>,
    ) -> Vec<NodeId> {
        let is_here = |id: NodeId| self.of_outputs(graph, id) == frame;
        let is_in_loop = nodes.iter().any(|&id| !is_here(id) && graph[id].has_effect());
        let is_end = |node: &Node| node.has_effect() || is_in_loop && is_exit(node);
        let lost = left_out_of_branches(graph, nodes);
        let ends = nodes.iter().copied().filter(|&id| is_here(id) && is_end(&graph[id]));
        ends.filter(|id| !lost.contains(id)).collect()
    }

    /// The frame that `node` gets its inputs in.
    pub(crate) fn of_inputs(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let frame = self.innermost(node)?;
        if is_enter(&graph[node]) { self.parents[&frame] } else { Some(frame) }
    }

    /// The frame that the users of `node` get its outputs in.
    pub(crate) fn of_outputs(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let frame = self.innermost(node)?;
        if is_exit(&graph[node]) { self.parents[&frame] } else { Some(frame) }
    }
}

/// Those of `nodes` that follow a `Switch` among them, and lead to no `Merge`.
fn left_out_of_branches(graph: &Graph, nodes: &[NodeId]) -> IndexSet<NodeId> {
    let those = |is_wanted: fn(&Node) -> bool| {
        Vec::from_iter(nodes.iter().copied().filter(|&id| is_wanted(&graph[id])))
    };
    let switches = those(Node::is_switch);
    if switches.is_empty() {
        return IndexSet::default();
    }
    let mut users = HashMap::<NodeId, Vec<NodeId>>::new();
    for &id in nodes.iter().filter(|&&id| !graph[id].is_merge() && !is_exit(&graph[id])) {
        for source in graph[id].sources() {
            users.entry(source).or_default().push(id);
        }
    }
    let mut inside = closure(switches, |id| users.get(&id).into_iter().flatten().copied());
    let merged =
        closure(those(Node::is_merge), |id| graph[id].sources().filter(|it| inside.contains(it)));
    inside.retain(|id| !merged.contains(id));
    inside
}
