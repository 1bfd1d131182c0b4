//! Copies the nodes of clusters for each replica, and connects the copies.

use super::clusters::{Clusters, INPUT, OUTPUT};
use crate::graph::builder::{Builder, identities, no_op};
use crate::graph::{Graph, Node, NodeId, Output};
use atoll_ir_core::prelude::*;
use std::mem::take;

/// More control inputs than this from outside a cluster go through one `NoOp`, so that the edges do
/// not grow with the square of the replicas.
const MAX_REPEATED_CONTROLS: usize = 4;

/// The copies of each node, in the order of the replicas. The first is the node itself.
pub(super) struct Copies {
    by_node: HashMap<NodeId, Vec<NodeId>>,
    /// For a node, the one that waits for all its copies.
    barriers: HashMap<NodeId, NodeId>,
}

/// The name of a node or a frame in any replica but the first.
pub(super) fn replica_name(name: &str, replica: usize) -> String {
    format!("{name}/replica_{replica}")
}

impl Copies {
    pub(super) fn make(graph: &mut Graph, clusters: &Clusters) -> Result<Copies> {
        let mut copies = Copies { by_node: HashMap::new(), barriers: HashMap::new() };
        let ids = graph.ids();
        for cluster in &clusters.all {
            for &id in &cluster.nodes {
                copies.by_node.insert(id, add_copies(graph, id, cluster.replicas));
            }
        }
        for id in ids {
            if clusters.of(id).is_some() {
                copies.connect(graph, clusters, id)?;
                continue;
            }
            for index in 0..graph[id].controls.len() {
                graph[id].controls[index] = copies.barrier(graph, graph[id].controls[index]);
            }
            if graph[id].op == OUTPUT {
                copies.collect_outputs(graph, id)?;
            }
        }
        Ok(copies)
    }

    /// Empty for a node that the replicas share.
    pub(super) fn of(&self, node: NodeId) -> &[NodeId] {
        self.by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Gives `id`, which has one input, that tensor of every replica.
    pub(super) fn gather(&self, graph: &mut Graph, id: NodeId) {
        let node = &mut graph[id];
        let input = node.inputs[0];
        node.inputs = self.of(input.node).iter().map(|copy| copy.output(input.port)).collect();
        node.set("N", self.of(input.node).len() as i64);
    }

    /// `output` in `replica`.
    fn output(&self, output: Output, replica: usize) -> Output {
        self.of(output.node).get(replica).map_or(output, |copy| copy.output(output.port))
    }

    fn connect(&mut self, graph: &mut Graph, clusters: &Clusters, id: NodeId) -> Result {
        let is_input = graph[id].op == INPUT;
        self.expect_count(graph, id, self.of(id).len())?;
        let (inputs, controls) = (take(&mut graph[id].inputs), take(&mut graph[id].controls));
        let (own, others): (Vec<_>, Vec<_>) =
            controls.into_iter().partition(|&source| clusters.of(source) == clusters.of(id));
        let mut others =
            Vec::from_iter(others.into_iter().map(|source| self.barrier(graph, source)));
        if others.len() > MAX_REPEATED_CONTROLS {
            others = vec![Builder::new(graph, id).add_as("prerequisites", no_op(others)).node];
        }
        for (replica, &copy) in self.of(id).iter().enumerate() {
            let inputs =
                if is_input && inputs.len() > 1 { &inputs[replica..=replica] } else { &inputs };
            graph[copy].inputs = inputs.iter().map(|&input| self.output(input, replica)).collect();
            let own = own.iter().map(|&source| self.of(source)[replica]);
            graph[copy].controls = own.chain(others.iter().copied()).collect();
        }
        Ok(())
    }

    fn collect_outputs(&mut self, graph: &mut Graph, id: NodeId) -> Result {
        let node = &graph[id];
        let ([input], ty, count) =
            (node.operands()?, node.ty("T")?, node.core_count("num_replicas")?);
        self.expect_count(graph, id, count)?;
        // Grappler drops the unused inputs of an `IdentityN`, but a TPU runs every replica.
        let all = self.barrier(graph, input.node);
        let outputs =
            identities((0..count).map(|replica| self.output(input, replica)), &vec![ty; count]);
        Builder::new(graph, id)
            .replace(id, if all == input.node { outputs } else { outputs.after([all]) });
        Ok(())
    }

    fn barrier(&mut self, graph: &mut Graph, node: NodeId) -> NodeId {
        let Some(copies @ [_, _, ..]) = self.by_node.get(&node).map(Vec::as_slice) else {
            return node;
        };
        *self.barriers.entry(node).or_insert_with(|| {
            let barrier =
                no_op(copies.iter().copied()).named(format!("{}/replicas", graph[node].name));
            graph.add_after(copies[copies.len() - 1], barrier)
        })
    }

    fn expect_count(&self, graph: &Graph, id: NodeId, count: usize) -> Result {
        for input in &graph[id].inputs {
            let found = self.of(input.node).len();
            if found != 0 && found != count {
                let name = &graph[input.node].name;
                let problem =
                    format_args!("has {count} replicas, but its input `{name}` has {found}");
                return Err(graph[id].error(problem));
            }
        }
        Ok(())
    }
}

/// The node, and a copy with no edges for each replica after the first.
fn add_copies(graph: &mut Graph, id: NodeId, replicas: usize) -> Vec<NodeId> {
    let template: Node = graph[id].without_edges();
    let mut copies = Vec::with_capacity(replicas);
    copies.push(id);
    for replica in 1..replicas {
        let copy = template.clone().named(replica_name(&template.name, replica));
        copies.push(graph.add_after(copies[replica - 1], copy));
    }
    copies
}
