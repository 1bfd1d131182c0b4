//! Fails a run in which only some peers reach an exchange in a TF1 branch. Their result would be
//! dead, and a session would skip in silence all that follows.

use super::copies::Copies;
use super::fuse;
use crate::graph::{Graph, Node, NodeId, Output};
use crate::to_cpu::builder::Builder;
use crate::to_cpu::frames::{Frames, is_enter, is_exit};
use atoll_ir_core::prelude::*;

/// One side of a branch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Side {
    depth: usize,
    predicate: Output,
    port: usize,
    outer: Option<usize>,
}

#[derive(Default)]
pub(super) struct Guards {
    sides: IndexSet<Side>,
    /// The innermost side that each node is on, within its loop.
    innermost: HashMap<NodeId, usize>,
    /// By side, and the positions of the replicas.
    checks: HashMap<(usize, Vec<usize>), NodeId>,
}

impl Guards {
    pub(super) fn of(graph: &Graph, frames: &Frames) -> Result<Guards> {
        let mut guards = Guards::default();
        if !graph.iter().any(|(_, node)| node.op == "Switch") {
            return Ok(guards);
        }
        for id in graph.topological_order()? {
            let node = &graph[id];
            let mut sides = Vec::from_iter(node.inputs.iter().map(|&at| guards.side_of(graph, at)));
            let depth = |side: &Option<usize>| side.map_or(0, |side| guards.sides[side].depth);
            let side = if is_exit(node) {
                frames.innermost(id).and_then(|frame| guards.innermost.get(&frame).copied())
            } else if node.op.ends_with("Merge") {
                let inner = sides.into_iter().min_by_key(depth).flatten();
                inner.and_then(|side| guards.sides[side].outer)
            } else if node.op == "ControlTrigger" {
                None
            } else {
                sides.extend(node.controls.iter().map(|&source| guards.after(graph, source)));
                sides.into_iter().max_by_key(depth).flatten()
            };
            guards.innermost.extend(side.map(|side| (id, side)));
        }
        Ok(guards)
    }

    /// Makes the copies of `node` at `positions` wait for a check that all of them run, or none.
    pub(super) fn check(
        &mut self,
        graph: &mut Graph,
        copies: &Copies,
        node: NodeId,
        positions: &[usize],
    ) {
        let (Some(&side), [_, _, ..]) = (self.innermost.get(&node), positions) else { return };
        let path = std::iter::successors(Some(side), |&side| self.sides[side].outer);
        let path = Vec::from_iter(path.map(|side| self.sides[side]));
        if path.iter().all(|side| copies.of(side.predicate.node).is_empty()) {
            return;
        }
        let check = *self.checks.entry((side, positions.to_vec())).or_insert_with(|| {
            let b = &mut Builder::new(graph, node);
            let reaches = |&position: &usize| reaches(b, &path, |at| copies.output(at, position));
            let reached = Vec::from_iter(positions.iter().map(reaches));
            // New nodes with no inputs follow the owner's first input, which must not be dead.
            fuse::agreed(graph, reached[0].node, &reached, Type::I1).node
        });
        for &position in positions {
            graph[copies.of(node)[position]].controls.push(check);
        }
    }

    fn side_of(&mut self, graph: &Graph, output: Output) -> Option<usize> {
        let (node, outer) = (&graph[output.node], self.after(graph, output.node));
        match node.inputs[..] {
            [_, predicate] if node.op == "Switch" && graph[predicate.node].op != "LoopCond" => {
                let depth = outer.map_or(0, |side| self.sides[side].depth) + 1;
                Some(self.sides.insert_full(Side { depth, predicate, port: output.port, outer }).0)
            }
            _ => outer,
        }
    }

    fn after(&self, graph: &Graph, node: NodeId) -> Option<usize> {
        if is_enter(&graph[node]) { None } else { self.innermost.get(&node).copied() }
    }
}

/// Whether a replica takes all the sides of `path`, which lists inner ones first.
fn reaches(b: &mut Builder<'_>, path: &[Side], own: impl Fn(Output) -> Output) -> Output {
    let (mut token, mut ends) = (None, Vec::new());
    for side in path.iter().rev() {
        let predicate = own(side.predicate);
        let switch = Node::new("Switch", [token.unwrap_or(predicate), predicate]);
        let switch = b.add_as("side", switch.with("T", Type::I1)).node;
        ends.push(switch.output(usize::from(side.port == 0)));
        token = Some(switch.output(side.port));
    }
    let merge = Node::new("Merge", token.into_iter().chain(ends)).with("T", Type::I1);
    let index = b.add_as("end", merge.with("N", path.len() as i64 + 1)).node.output(1);
    let zero = b.add_as("zero", Node::new("ZerosLike", [index]).with("T", Type::I32));
    b.add_as("is_reached", Node::new("Equal", [index, zero]).with("T", Type::I32))
}
