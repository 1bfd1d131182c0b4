//! Finds what must have run before the replicas copy a variable.
//!
//! A TPU starts a cluster when all its inputs have come. Here a fetch runs only a part of one, so a
//! copy waits for no more than the fetches that use it would run anyway.

use super::clusters::Clusters;
use super::disjoint_sets::DisjointSets;
use crate::graph::{Graph, NodeId, Users, closure, strong_components};
use crate::to_cpu::frames::Frames;
use atoll_ir_core::prelude::*;
use std::collections::BTreeSet;

pub(super) type Awaited = BTreeSet<NodeId>;

pub(super) struct Starts<'a> {
    pub graph: &'a Graph,
    pub users: &'a Users,
    pub frames: &'a Frames,
    pub clusters: &'a Clusters,
    pub cluster: usize,
    /// Whether the host may run the cluster in a loop, whose trips only their values keep in order.
    pub is_repeated: bool,
}

impl Starts<'_> {
    /// The nodes that the cluster reads or waits for, and that follow one of `nodes`.
    pub(super) fn inputs_after(&self, nodes: impl IntoIterator<Item = NodeId>) -> Awaited {
        let frame = self.frame();
        let users = |id| self.users.of(id).iter().map(|edge| edge.user);
        let mut after = closure(nodes, users);
        after.retain(|&id| {
            !self.is_own(id)
                && users(id).any(|user| self.is_own(user))
                && self.frames.of_outputs(self.graph, id) == frame
        });
        after.into_iter().collect()
    }

    pub(super) fn frame(&self) -> Option<NodeId> {
        self.clusters.all[self.cluster].metadata.and_then(|id| self.frames.innermost(id))
    }

    /// Those of the `inputs` that `uses` need, or that every result of `uses` needs.
    pub(super) fn awaited(&self, uses: &[NodeId], inputs: &Awaited) -> Awaited {
        if inputs.is_empty() {
            return Awaited::new();
        }
        let (needed, after) = (self.before(uses.iter().copied()), self.after(uses.iter().copied()));
        let is_result =
            |&&id: &&NodeId| self.users.of(id).iter().any(|edge| !self.is_own(edge.user));
        let results = Vec::from_iter(after.iter().filter(is_result));
        let related = self.before(after.iter().copied());
        let is_awaited = |input: &NodeId| {
            if needed.contains(input) || !related.contains(input) || self.is_repeated {
                return related.contains(input);
            }
            let after_input = self.after([*input]);
            results.iter().all(|&result| after_input.contains(result))
        };
        inputs.iter().copied().filter(is_awaited).collect()
    }

    /// Groups the positions of the `uses` of a variable that can share copies. One that follows
    /// one of the `writes` must.
    pub(super) fn partition(
        &self,
        uses: &[NodeId],
        writes: &[NodeId],
        inputs: &Awaited,
    ) -> IndexMap<Awaited, Vec<usize>> {
        let (mut sets, mut covered) = (DisjointSets::default(), HashMap::new());
        // Each node is visited once: where the searches of two writes meet, they are united.
        for (position, &write) in uses.iter().enumerate().filter(|(_, id)| writes.contains(id)) {
            let mut worklist = vec![write];
            while let Some(id) = worklist.pop() {
                if let Some(&other) = covered.get(&id) {
                    sets.unite(other, position);
                    continue;
                }
                covered.insert(id, position);
                worklist.extend(self.own_users(id));
            }
        }
        for (position, id) in uses.iter().enumerate() {
            sets.unite(position, covered.get(id).copied().unwrap_or(position));
        }
        let mut linked: IndexMap<usize, Vec<usize>> = IndexMap::default();
        for (position, leader) in sets.into_leaders().into_iter().enumerate() {
            linked.entry(leader).or_default().push(position);
        }
        let mut groups: IndexMap<Awaited, Vec<usize>> = IndexMap::default();
        for positions in linked.into_values() {
            let uses = Vec::from_iter(positions.iter().map(|&position| uses[position]));
            groups.entry(self.awaited(&uses, inputs)).or_default().extend(positions);
        }
        groups
    }

    /// `nodes`, and what they need, up to the inputs of the cluster.
    fn before(&self, nodes: impl IntoIterator<Item = NodeId>) -> IndexSet<NodeId> {
        closure(nodes, |id| {
            self.graph[id].sources().take(if self.is_own(id) { usize::MAX } else { 0 })
        })
    }

    fn after(&self, nodes: impl IntoIterator<Item = NodeId>) -> IndexSet<NodeId> {
        closure(nodes, |id| self.own_users(id))
    }

    fn own_users(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.users.of(id).iter().map(|edge| edge.user).filter(|&user| self.is_own(user))
    }

    fn is_own(&self, id: NodeId) -> bool {
        self.clusters.of(id) == Some(self.cluster)
    }
}

/// Each of `waits` makes some nodes wait for others. Drops the edges that would close a cycle.
pub(super) fn break_cycles(graph: &Graph, waits: &mut [(Vec<NodeId>, &mut Awaited)]) {
    let edges = graph.iter().flat_map(|(id, _)| graph.edges_into(id));
    let forward = edges.filter(|&edge| !graph.is_back_edge(edge));
    let mut edges = Vec::from_iter(forward.map(|edge| (edge.source.index(), edge.user.index())));
    for (vertex, (users, awaited)) in (graph.id_count()..).zip(waits.iter()) {
        edges.extend(users.iter().map(|user| (vertex, user.index())));
        edges.extend(awaited.iter().map(|source| (source.index(), vertex)));
    }
    let components = strong_components(graph.id_count() + waits.len(), &edges);
    for (vertex, (_, awaited)) in (graph.id_count()..).zip(waits) {
        awaited.retain(|source| components[source.index()] != components[vertex]);
    }
}
