//! Builds flags that say whether a replica has reached a scope, and values that stand in if not.
//!
//! These nodes are added before the replicas are copied. Each replica gets its own, but for those
//! that gather a tensor from all.

use super::clusters::Clusters;
use super::paths::{Paths, ScopeId, Test};
use crate::graph::builder::{Builder, merge, switch};
use crate::graph::{Graph, Node, NodeId, Output};
use atoll_ir_core::prelude::*;

pub(super) struct Masks<'a> {
    pub graph: &'a mut Graph,
    pub clusters: &'a mut Clusters,
    pub paths: Paths,
    /// Unlike the tensors of a scope, its flag is not dead in a replica that goes another way.
    pub flags: HashMap<ScopeId, Output>,
    /// The nodes whose one input is to become that of every replica.
    pub gathers: Vec<NodeId>,
}

impl Masks<'_> {
    /// Adds `node` to the cluster of `owner`.
    pub(super) fn add(&mut self, owner: NodeId, label: &str, node: Node) -> Output {
        let added = Builder::new(self.graph, owner).add_as(label, node);
        if let Some(cluster) = self.clusters.of(owner) {
            self.clusters.add(cluster, added.node);
        }
        added
    }

    /// The ports of a new `Switch`: where `value` goes if `flag` is false, and where if it is true.
    pub(super) fn switch(
        &mut self,
        owner: NodeId,
        value: Output,
        flag: Output,
        ty: Type,
    ) -> [Output; 2] {
        let node = self.add(owner, "mask", switch(value, flag, ty)).node;
        [node.output(0), node.output(1)]
    }

    /// One `Pack` or `Merge` of `value` in every replica.
    pub(super) fn gather(&mut self, owner: NodeId, op: &str, value: Output, ty: Type) -> Output {
        let node = Node::new(op, [value]).with("T", ty);
        let gathered = Builder::new(self.graph, owner).add_as("all_replicas", node);
        self.gathers.push(gathered.node);
        gathered
    }

    /// `value` where `flag` is true, and elsewhere that of a replica in which it is.
    pub(super) fn fill(&mut self, owner: NodeId, value: Output, flag: Output, ty: Type) -> Output {
        let [_, own] = self.switch(owner, value, flag, ty);
        let any = self.gather(owner, "Merge", own, ty);
        let [stand_in, _] = self.switch(owner, any, flag, ty);
        self.add(owner, "filled", merge(&[own, stand_in], ty))
    }

    /// Whether a replica has reached `scope`, unless all do or none. The loops around it must have
    /// their flags.
    pub(super) fn reached(&mut self, owner: NodeId, mut scope: Option<ScopeId>) -> Option<Output> {
        let (mut missing, mut flag) = (Vec::new(), None);
        while let Some(id) = scope
            && self.paths[id].varies
        {
            flag = self.flags.get(&id).copied();
            let (None, Test::Branch { predicate, port }) = (flag, self.paths[id].test) else {
                break;
            };
            missing.push((id, predicate, port));
            scope = self.paths[id].outer;
        }
        for (id, mut passes, port) in missing.into_iter().rev() {
            if port == 0 {
                passes = self.add(owner, "is_false", Node::new("LogicalNot", [passes]));
            }
            if let Some(outer) = flag {
                let [_, inside] = self.switch(owner, passes, outer, Type::I1);
                let [outside, _] = self.switch(owner, outer, outer, Type::I1);
                passes = self.add(owner, "is_reached", merge(&[inside, outside], Type::I1));
            }
            self.flags.insert(id, passes);
            flag = Some(passes);
        }
        flag
    }
}
