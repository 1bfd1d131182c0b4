//! Finds the nodes that each cluster of several replicas copies.

use crate::legacy::proto::Node;
use crate::to_cpu::frames::Edges;
use crate::to_cpu::layout::count;
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use std::ops::Range;

pub(super) const METADATA: &str = "TPUReplicateMetadata";
pub(super) const INPUT: &str = "TPUReplicatedInput";
pub(super) const OUTPUT: &str = "TPUReplicatedOutput";

#[derive(Default)]
pub(super) struct Clusters {
    /// For each cluster, its metadata node.
    pub metadata: Vec<usize>,
    /// For each node, the cluster that it is marked with.
    pub member_of: Vec<Option<usize>>,
    /// For each node that is copied, the replicas that get a copy. The inputs of a cluster are
    /// copied too, though they are no members.
    pub replicas: Vec<Option<Range<usize>>>,
}

/// Whether `node` shows that there are several replicas.
pub(super) fn has_replicas(node: &Node<'_>) -> bool {
    node.op == METADATA && node.int("num_replicas").is_ok_and(|count| count > 1)
}

pub(super) fn find(nodes: &[Node<'_>]) -> Result<Clusters> {
    let cluster_name = |node: &Node<'_>| {
        node.text(keys::TPU_REPLICATE).or_else(|| node.text(keys::REPLICATION_INFO))
    };
    let (mut clusters, mut by_name) = (Clusters::default(), HashMap::new());
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| has_replicas(node)) {
        let name = cluster_name(node).ok_or_else(|| node.error("does not name its cluster"))?;
        by_name.insert(name, (clusters.metadata.len(), count(node, "num_replicas")?));
        clusters.metadata.push(index);
    }
    for node in nodes {
        let cluster = cluster_name(node).and_then(|name| by_name.get(&name));
        let cluster = cluster.filter(|_| ![METADATA, INPUT, OUTPUT].contains(&&*node.op));
        let inputs = Some(node.data().len()).filter(|&count| node.op == INPUT && count > 1);
        clusters.member_of.push(cluster.map(|&(cluster, _)| cluster));
        clusters.replicas.push(cluster.map(|&(_, count)| count).or(inputs).map(|count| 0..count));
    }

    // Unmarked nodes may stand between an input and its cluster.
    let edges = Edges::of(nodes);
    let mut pending = Vec::from_iter(
        (0..nodes.len())
            .filter(|&index| nodes[index].op == INPUT && clusters.replicas[index].is_some()),
    );
    while let Some(index) = pending.pop() {
        for &user in &edges.users[index] {
            let reads = || nodes[user].data().iter().any(|edge| edges.source(edge) == Some(index));
            if clusters.replicas[user].is_none() && nodes[user].op != OUTPUT && reads() {
                clusters.replicas[user] = clusters.replicas[index].clone();
                pending.push(user);
            }
        }
    }
    Ok(clusters)
}
