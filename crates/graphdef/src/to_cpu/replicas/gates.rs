//! Makes each cluster run as the one program that it is on a TPU.
//!
//! ```text
//! inputs -> start -> [ cluster ] -> outputs
//!                         '-> done -^
//! ```
//!
//! It starts when all its inputs have come. A session forms clusters before it prunes, so there any
//! output also waits for every effect of its cluster. A function is pruned first.

use super::clusters::{Cluster, Clusters};
use crate::graph::builder::{Builder, no_op};
use crate::graph::frames::{Frames, is_enter};
use crate::graph::program::{FunctionId, MAIN, Program};
use crate::graph::{Graph, Node, NodeId, Role, Users, closure, strong_components};
use atoll_ir_core::prelude::*;

/// By the metadata of a cluster, the node that waits for those of its inputs that follow an effect.
pub(super) type Starts = HashMap<(FunctionId, NodeId), NodeId>;

struct Gates {
    frames: Frames,
    users: Users,
    /// The nodes that the function needs, if it is one.
    needed: Option<IndexSet<NodeId>>,
    /// The nodes that may follow an access to state. Waiting for the others would change nothing.
    after_state: IndexSet<NodeId>,
}

pub(super) fn add(program: &mut Program) -> Result<Starts> {
    let mut starts = Starts::new();
    for function in program.ids() {
        let graph = &mut program[function].body;
        let clusters = Clusters::find(graph, 1)?;
        if clusters.all.is_empty() {
            continue;
        }
        let is_session = function == MAIN && !graph.iter().any(|(_, node)| node.is_function_end());
        let (gates, mut added) = (Gates::new(graph, function == MAIN)?, Vec::new());
        for (index, cluster) in clusters.all.iter().enumerate() {
            let Some(metadata) = cluster.metadata else { continue };
            let is_own = |id: NodeId| clusters.of(id) == Some(index);
            let start = gates.start(graph, cluster, metadata, &is_own);
            starts.extend(start.map(|start| ((function, metadata), start)));
            added.extend(start);
            if is_session {
                added.extend(gates.finish(graph, cluster, metadata, start, &is_own));
            }
        }
        break_cycles(graph, &added);
    }
    Ok(starts)
}

impl Gates {
    fn new(graph: &Graph, is_main: bool) -> Result<Gates> {
        let those = |is_wanted: fn(&Node) -> bool| {
            graph.iter().filter(move |(_, node)| is_wanted(node)).map(|(id, _)| id)
        };
        let users = graph.users();
        // TensorFlow inlines functions and overlaps trips, so any argument may follow a write. An
        // `_Arg` follows nothing, and whoever binds it to a tensor does not move its control edges.
        let accesses = those(|node| {
            node.role() == Role::Argument
                || node.is_stateful() && node.op != "VarHandleOp" && !node.is_function_end()
        });
        let results = those(|node| matches!(node.role(), Role::Return | Role::ControlReturn));
        Ok(Gates {
            frames: Frames::of(graph)?,
            needed: (!is_main).then(|| closure(results, |id| graph[id].sources())),
            after_state: closure(accesses, |id| users.of(id).iter().map(|edge| edge.user)),
            users,
        })
    }

    fn start(
        &self,
        graph: &mut Graph,
        cluster: &Cluster,
        metadata: NodeId,
        is_own: &dyn Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let frame = self.frames.innermost(metadata);
        let (mut inputs, mut waiting) = (IndexSet::default(), Vec::new());
        for &id in &cluster.nodes {
            let node = &graph[id];
            if self.needed.as_ref().is_some_and(|needed| !needed.contains(&id))
                || self.frames.of_inputs(graph, id) != frame
                || node.is_merge()
            {
                continue;
            }
            let outside = node.sources().filter(|&source| !is_own(source));
            inputs.extend(outside.filter(|source| self.after_state.contains(source)));
            if node.is_stateful() || is_enter(node) || node.inputs.iter().any(|it| !is_own(it.node))
            {
                waiting.push(id);
            }
        }
        if inputs.is_empty() {
            return None;
        }
        let start = Builder::new(graph, metadata).add_as("start", no_op(inputs)).node;
        for id in waiting {
            graph[id].controls.push(start);
        }
        Some(start)
    }

    /// Makes all that uses the cluster wait for its inputs and its effects. Returns the node that
    /// gathers those.
    fn finish(
        &self,
        graph: &mut Graph,
        cluster: &Cluster,
        metadata: NodeId,
        start: Option<NodeId>,
        is_own: &dyn Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let frame = self.frames.innermost(metadata);
        let mut awaited = self.frames.effects(graph, &cluster.nodes, frame);
        awaited.extend(start);
        let edges = cluster.nodes.iter().flat_map(|&id| self.users.of(id));
        let mut users = IndexSet::from_iter(edges.map(|edge| edge.user));
        users.retain(|&user| !is_own(user) && self.frames.of_inputs(graph, user) == frame);
        if awaited.is_empty() || users.is_empty() {
            return None;
        }
        let has_branches = cluster.nodes.iter().any(|&id| graph[id].is_switch());
        let b = &mut Builder::in_cluster(graph, metadata);
        let [gate, done] = b.wait_for("done", awaited, has_branches);
        for user in users {
            graph[user].controls.push(done);
        }
        Some(gate)
    }
}

/// Where a path leaves a cluster and comes back, the `gates` cannot wait for what is on it.
fn break_cycles(graph: &mut Graph, gates: &[NodeId]) {
    if gates.is_empty() {
        return;
    }
    let edges = graph.iter().flat_map(|(id, _)| graph.edges_into(id));
    let forward = edges.filter(|&edge| !graph.is_back_edge(edge));
    let edges = Vec::from_iter(forward.map(|edge| (edge.source.index(), edge.user.index())));
    let components = strong_components(graph.id_count(), &edges);
    for &gate in gates {
        graph[gate]
            .controls
            .retain(|source| components[source.index()] != components[gate.index()]);
    }
}
