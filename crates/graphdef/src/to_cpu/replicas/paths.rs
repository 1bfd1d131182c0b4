//! Finds the branches and loops of `Switch` and `Merge` that each node is in, and whether replicas
//! may differ about them.

use super::clusters::{Clusters, INPUT};
use super::needs::is_collective;
use crate::graph::frames::{Frames, is_enter, is_exit};
use crate::graph::program::Program;
use crate::graph::{Graph, Node, NodeId, Output, closure};
use atoll_ir_core::prelude::*;

/// A part of the graph that a replica reaches if it reaches the one around it, and passes a test.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub outer: Option<ScopeId>,
    pub test: Test,
    /// Whether some replicas may reach it while others do not.
    pub varies: bool,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ScopeId(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Test {
    /// A `Switch` on `predicate` goes to `port`. The body of a loop is one of these.
    Branch { predicate: Output, port: usize },
    /// The loop with this frame has not yet ended.
    Loop(NodeId),
}

#[derive(Default)]
pub(super) struct Paths {
    scopes: IndexSet<Scope>,
    innermost: HashMap<NodeId, ScopeId>,
    /// By frame.
    loops: HashMap<NodeId, ScopeId>,
    /// The nodes whose values may differ between replicas.
    varying: IndexSet<NodeId>,
}

impl Paths {
    /// `conditions` has the `LoopCond` of each frame.
    pub(super) fn of(
        program: &Program,
        graph: &Graph,
        clusters: &Clusters,
        frames: &Frames,
        conditions: &HashMap<NodeId, NodeId>,
    ) -> Result<Paths> {
        let mut paths = Paths { varying: varying(program, graph, clusters), ..Paths::default() };
        for id in graph.topological_order()? {
            let (node, frame) = (&graph[id], frames.innermost(id));
            let mut scopes =
                Vec::from_iter(node.inputs.iter().map(|&at| paths.of_tensor(graph, at)));
            let scope = if is_exit(node) {
                frame.and_then(|frame| paths[*paths.loops.get(&frame)?].outer)
            } else if let (Some(frame), Some(enter)) = (frame, entry_of_loop(graph, id)) {
                let decider = conditions.get(&frame).copied().unwrap_or(id);
                let scope = paths.enter(paths.of_node(enter), Test::Loop(frame), decider);
                Some(*paths.loops.entry(frame).or_insert(scope))
            } else if node.is_merge() {
                let inner = scopes.into_iter().min_by_key(|&scope| paths.depth(scope)).flatten();
                inner.and_then(|scope| match paths[scope].test {
                    Test::Branch { .. } => paths[scope].outer,
                    Test::Loop(_) => Some(scope),
                })
            } else if node.op == "ControlTrigger" {
                None
            } else {
                scopes.extend(node.controls.iter().map(|&source| paths.after(graph, source)));
                scopes.into_iter().max_by_key(|&scope| paths.depth(scope)).flatten()
            };
            paths.innermost.extend(scope.map(|scope| (id, scope)));
        }
        Ok(paths)
    }

    pub(super) fn of_node(&self, node: NodeId) -> Option<ScopeId> {
        self.innermost.get(&node).copied()
    }

    pub(super) fn of_loop(&self, frame: NodeId) -> Option<ScopeId> {
        self.loops.get(&frame).copied()
    }

    /// The scope in `outer` with `test`, which the value of `decider` settles.
    pub(super) fn enter(&mut self, outer: Option<ScopeId>, test: Test, decider: NodeId) -> ScopeId {
        let varies = self.varying.contains(&decider) || outer.is_some_and(|it| self[it].varies);
        let scope = Scope { outer, test, varies, depth: self.depth(outer) + 1 };
        ScopeId(self.scopes.insert_full(scope).0)
    }

    fn of_tensor(&mut self, graph: &Graph, output: Output) -> Option<ScopeId> {
        let (node, outer) = (&graph[output.node], self.after(graph, output.node));
        match node.inputs[..] {
            [_, predicate] if node.op == "Switch" => Some(self.enter(
                outer,
                Test::Branch { predicate, port: output.port },
                predicate.node,
            )),
            _ => outer,
        }
    }

    fn after(&self, graph: &Graph, node: NodeId) -> Option<ScopeId> {
        if is_enter(&graph[node]) { None } else { self.of_node(node) }
    }

    fn depth(&self, scope: Option<ScopeId>) -> usize {
        scope.map_or(0, |scope| self[scope].depth)
    }
}

impl std::ops::Index<ScopeId> for Paths {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }
}

/// The `Enter` of the loop variable whose `Merge` is `node`, if it is one.
pub(super) fn entry_of_loop(graph: &Graph, node: NodeId) -> Option<NodeId> {
    if !graph.edges_into(node).any(|edge| graph.is_back_edge(edge)) {
        return None;
    }
    graph[node].sources().find(|&source| is_enter(&graph[source]))
}

fn varying(program: &Program, graph: &Graph, clusters: &Clusters) -> IndexSet<NodeId> {
    let is_seed = |id: NodeId, node: &Node| {
        [INPUT, "XlaReplicaId"].contains(&&*node.op)
            || node.is_stateful()
            || is_collective(node)
            || !program.callees(node).is_empty()
            // The constants of a branch have no data edge from its predicate.
            || node.is_merge() && entry_of_loop(graph, id).is_none()
    };
    let (members, users) = (clusters.all.iter().flat_map(|it| &it.nodes), graph.users());
    closure(members.copied().filter(|&id| is_seed(id, &graph[id])), |id| {
        let readers = users.of(id).iter().filter(|edge| edge.slot.is_some()).map(|edge| edge.user);
        readers.filter(|&reader| clusters.of(reader).is_some())
    })
}
