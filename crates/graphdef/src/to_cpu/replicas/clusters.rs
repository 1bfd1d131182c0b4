//! Finds the nodes of each cluster, which each replica gets a copy of.

use crate::graph::builder::{Builder, cluster_marks, source};
use crate::graph::frames::Frames;
use crate::graph::{Graph, Node, NodeId, closure};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

pub(super) const METADATA: &str = "TPUReplicateMetadata";
pub(super) const INPUT: &str = "TPUReplicatedInput";
pub(super) const OUTPUT: &str = "TPUReplicatedOutput";

pub(super) struct Cluster {
    pub metadata: Option<NodeId>,
    pub replicas: usize,
    /// The marked nodes, their `TPUReplicatedInput`s, and the unmarked nodes between those.
    pub nodes: Vec<NodeId>,
}

#[derive(Default)]
pub(super) struct Clusters {
    pub all: Vec<Cluster>,
    by_node: HashMap<NodeId, usize>,
}

impl Clusters {
    /// The clusters of at least `min_replicas`. An input that feeds two is copied for the second.
    pub(super) fn find(graph: &mut Graph, min_replicas: usize) -> Result<Clusters> {
        let mut clusters = Clusters::default();
        if !graph.iter().any(|(_, node)| node.op == METADATA || node.op == OUTPUT) {
            return Ok(clusters);
        }
        let mut by_name = HashMap::new();
        for (id, node) in graph.iter().filter(|(_, node)| node.op == METADATA) {
            let count = node.core_count("num_replicas")?;
            match node.cluster_name() {
                Some(name) => drop(by_name.insert(name, clusters.start(Some(id), count))),
                None if count > 1 => return Err(node.error("does not name its cluster")),
                None => {}
            }
        }
        let mut members = Vec::new();
        for (id, node) in
            graph.iter().filter(|(_, node)| ![METADATA, INPUT, OUTPUT].contains(&&*node.op))
        {
            if let Some(&cluster) = node.cluster_name().and_then(|name| by_name.get(&name)) {
                clusters.add(cluster, id);
                members.push((id, cluster));
            }
        }

        let candidates = clusters.unmarked_downstream(graph);
        clusters.adopt_sources(graph, members, &candidates)?;
        for id in graph.ids() {
            if graph[id].op == OUTPUT {
                let count = graph[id].core_count("num_replicas")?;
                // What it reads may have no mark.
                if clusters.of(graph[id].first_input()?.node).is_none() {
                    let cluster = clusters.start(None, count);
                    clusters.adopt_sources(graph, vec![(id, cluster)], &candidates)?;
                }
            }
        }
        Ok(clusters.without_shared_nodes(graph, min_replicas))
    }

    /// The index of the cluster that copies `node`.
    pub(super) fn of(&self, node: NodeId) -> Option<usize> {
        self.by_node.get(&node).copied()
    }

    pub(super) fn add(&mut self, cluster: usize, node: NodeId) {
        self.all[cluster].nodes.push(node);
        self.by_node.insert(node, cluster);
    }

    fn start(&mut self, metadata: Option<NodeId>, count: usize) -> usize {
        self.all.push(Cluster { metadata, replicas: count, nodes: Vec::new() });
        self.all.len() - 1
    }

    /// The nodes that may have another value in each replica.
    fn unmarked_downstream(&self, graph: &Graph) -> IndexSet<NodeId> {
        let users = graph.users();
        let is_seed = |&(id, node): &(NodeId, &Node)| {
            node.op == INPUT || self.of(id).is_some_and(|cluster| self.all[cluster].replicas > 1)
        };
        closure(graph.iter().filter(is_seed).map(|(id, _)| id), |id| {
            let readers =
                users.of(id).iter().filter(|edge| edge.slot.is_some()).map(|edge| edge.user);
            readers.filter(|&user| graph[user].op != OUTPUT && self.of(user).is_none())
        })
    }

    /// Adds the `candidates` that the nodes of `worklist` read to the clusters of those nodes.
    fn adopt_sources(
        &mut self,
        graph: &mut Graph,
        mut worklist: Vec<(NodeId, usize)>,
        candidates: &IndexSet<NodeId>,
    ) -> Result {
        let mut own_inputs = HashMap::new();
        while let Some((id, cluster)) = worklist.pop() {
            for slot in 0..graph[id].inputs.len() {
                let mut source = graph[id].inputs[slot].node;
                if graph[source].op != INPUT {
                    if candidates.contains(&source) && self.of(source).is_none() {
                        self.add(cluster, source);
                        worklist.push((source, cluster));
                    }
                    continue;
                }
                if self.of(source).is_some_and(|other| other != cluster) {
                    let copy = || graph.add_after(source, graph[source].clone());
                    source = *own_inputs.entry((source, cluster)).or_insert_with(copy);
                    graph[id].inputs[slot].node = source;
                }
                if self.of(source).is_none() {
                    expect_input_count(&graph[source], self.all[cluster].replicas)?;
                    self.add(cluster, source);
                }
            }
        }
        Ok(())
    }

    /// The clusters of at least `min_replicas`, without the nodes of which one serves all replicas.
    fn without_shared_nodes(self, graph: &Graph, min_replicas: usize) -> Clusters {
        let is_shared = |node: &Node| {
            (node.op == "Const" || node.op == "VarHandleOp" && !node.is_anonymous())
                && node.sources().all(|source| !self.by_node.contains_key(&source))
        };
        let mut kept = Clusters::default();
        for cluster in self.all.iter().filter(|cluster| cluster.replicas >= min_replicas) {
            let (metadata, replicas) = (cluster.metadata, cluster.replicas);
            kept.all.push(Cluster { metadata, replicas, nodes: Vec::new() });
            for &id in cluster.nodes.iter().filter(|&&id| !is_shared(&graph[id])) {
                kept.add(kept.all.len() - 1, id);
            }
        }
        kept
    }
}

/// Adds the metadata that pruning has taken from a cluster, outside the loops of the host.
pub(super) fn restore_metadata(graph: &mut Graph) -> Result {
    let with_op = |op| Vec::from_iter(graph.iter().filter(|(_, it)| it.op == op).map(|(id, _)| id));
    let (outputs, metadata) = (with_op(OUTPUT), with_op(METADATA));
    if outputs.is_empty() {
        return Ok(());
    }
    let mut names: HashSet<_> =
        metadata.iter().filter_map(|&id| graph[id].cluster_name()).collect();
    let frames = Frames::of(graph)?;
    for id in outputs.into_iter().filter(|&id| frames.innermost(id).is_none()) {
        let member = &graph[graph[id].first_input()?.node];
        if member.cluster_name().is_some_and(|name| names.insert(name)) {
            let mut node = source(METADATA).with("num_replicas", graph[id].int("num_replicas")?);
            node.attr.extend(cluster_marks(member));
            node.attr.remove(keys::OUTSIDE_COMPILATION);
            Builder::new(graph, id).add_in_no_frame("metadata", node);
        }
    }
    Ok(())
}

/// One input is that of all replicas.
fn expect_input_count(input: &Node, replicas: usize) -> Result {
    match input.inputs.len() {
        count if count == 1 || count == replicas => Ok(()),
        count => Err(input.error(format_args!("has {count} inputs for {replicas} replicas"))),
    }
}
