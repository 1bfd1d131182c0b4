//! Finds dangling inputs and cycles.

use super::node::{Edge, NodeId, Role};
use super::ports::Ports;
use super::store::Graph;
use atoll_ir_core::prelude::*;

impl Graph {
    /// Fails if an input comes from a removed node or from an output that its node lacks, or if
    /// there is a cycle other than that of a loop.
    pub fn check(&self) -> Result {
        let counts = self.output_counts();
        for (_, node) in self.iter() {
            if let Some(source) = node.sources().find(|&source| !self.contains(source)) {
                let name = &self[source].name;
                return Err(node.error(format_args!("has the input `{name}`, which was removed")));
            }
            for &input in &node.inputs {
                let is_named = self[input.node].port_names.contains_key(&input.port);
                if !is_named && input.port >= counts[input.node.index()] {
                    let name = self.output_name(input);
                    return Err(
                        node.error(format_args!("has the input `{name}`, which does not exist"))
                    );
                }
            }
            let edges = (node.inputs.len(), node.controls.len());
            match node.role {
                Role::Argument if edges != (0, 0) => return Err(node.error("cannot have inputs")),
                Role::Return if edges != (1, 0) => return Err(node.error("must be one tensor")),
                Role::ControlReturn if edges != (0, 1) => {
                    return Err(node.error("must be one node"));
                }
                _ => {}
            }
        }
        self.topological_order().map(drop)
    }

    /// Whether `edge` closes a loop: it goes from a `NextIteration` to a `Merge`.
    pub fn is_back_edge(&self, edge: Edge) -> bool {
        matches!(&*self[edge.source].op, "NextIteration" | "RefNextIteration")
            && matches!(&*self[edge.user].op, "Merge" | "RefMerge")
    }

    /// Every node after those that it has an edge from, back edges aside.
    pub fn topological_order(&self) -> Result<Vec<NodeId>> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            OnPath,
            Done,
        }
        let mut states = vec![State::New; self.id_count()];
        let (mut order, mut path) = (Vec::with_capacity(self.id_count()), Vec::new());
        for (start, _) in self.iter() {
            if states[start.index()] == State::New {
                states[start.index()] = State::OnPath;
                path.push((start, self.edges_into(start)));
            }
            while let Some((id, edges)) = path.last_mut() {
                let id = *id;
                let Some(Edge { source, .. }) = edges.find(|&edge| !self.is_back_edge(edge)) else {
                    states[id.index()] = State::Done;
                    order.push(id);
                    path.pop();
                    continue;
                };
                match states[source.index()] {
                    State::New => {
                        states[source.index()] = State::OnPath;
                        path.push((source, self.edges_into(source)));
                    }
                    State::OnPath => return Err(self.cycle(id, source)),
                    State::Done => {}
                }
            }
        }
        Ok(order)
    }

    /// For each node, how many tensors it gives, or `usize::MAX` if that is not known.
    fn output_counts(&self) -> Vec<usize> {
        let mut counts = vec![usize::MAX; self.id_count()];
        for (id, node) in self.iter() {
            if let Some(ports) = Ports::of(node) {
                counts[id.index()] = ports.count();
            }
        }
        counts
    }

    fn cycle(&self, user: NodeId, source: NodeId) -> Diagnostic {
        let source = &self[source].name;
        self[user]
            .error(format_args!("is on a cycle: it waits for `{source}`, which waits for it"))
            .help("only an edge from a `NextIteration` to a `Merge` may close a loop")
    }
}
