//! The edges of a graph by index, and the V1 loops that its nodes are in.

use super::node::source;
use crate::legacy::proto::Node;
use atoll_ir_core::prelude::*;

pub(super) const FRAME_NAME: &str = "frame_name";

pub(super) fn is_enter(node: &Node<'_>) -> bool {
    node.op == "Enter" || node.op == "RefEnter"
}

pub(super) fn is_exit(node: &Node<'_>) -> bool {
    node.op == "Exit" || node.op == "RefExit"
}

pub(super) struct Edges<'n> {
    by_name: HashMap<&'n str, usize>,
    /// For each node, those that read it or wait for it.
    pub users: Vec<Vec<usize>>,
}

impl<'n> Edges<'n> {
    pub fn of(nodes: &'n [Node<'_>]) -> Self {
        let by_name = nodes.iter().enumerate().map(|(index, node)| (&*node.name, index)).collect();
        let mut edges = Edges { by_name, users: vec![Vec::new(); nodes.len()] };
        for (index, node) in nodes.iter().enumerate() {
            for edge in &node.inputs {
                if let Some(source) = edges.source(edge) {
                    edges.users[source].push(index);
                }
            }
        }
        edges
    }

    /// The node that `edge` comes from, unless that is an argument.
    pub fn source(&self, edge: &str) -> Option<usize> {
        self.by_name.get(source(edge)).copied()
    }
}

/// A frame is known by the first of its `Enter` nodes to be reached.
pub(super) struct Frames {
    /// For each node, its innermost frame. `Enter` and `Exit` count as inside.
    innermost: Vec<Option<usize>>,
    parents: HashMap<usize, usize>,
}

impl Frames {
    pub fn of(nodes: &[Node<'_>], edges: &Edges<'_>) -> Frames {
        let mut frames = Frames { innermost: vec![None; nodes.len()], parents: HashMap::new() };
        let starts =
            |&index: &usize| nodes[index].inputs.iter().all(|edge| edges.source(edge).is_none());
        let mut pending =
            Vec::from_iter((0..nodes.len()).filter(starts).map(|index| (index, None)));
        let (mut is_seen, mut by_name) = (vec![false; nodes.len()], HashMap::new());
        while let Some((index, mut frame)) = pending.pop() {
            if std::mem::replace(&mut is_seen[index], true) {
                continue;
            }
            if is_enter(&nodes[index]) {
                let inner = *by_name.entry(nodes[index].text(FRAME_NAME)).or_insert(index);
                frames.parents.extend(frame.filter(|_| inner == index).map(|outer| (inner, outer)));
                frame = Some(inner);
            }
            frames.innermost[index] = frame;
            if is_exit(&nodes[index]) {
                frame = frame.and_then(|inner| frames.parents.get(&inner).copied());
            }
            pending.extend(edges.users[index].iter().map(|&user| (user, frame)));
        }
        frames
    }

    pub fn innermost(&self, node: usize) -> Option<usize> {
        self.innermost[node]
    }

    /// The frames around `node`, innermost first.
    pub fn around(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost[node], |frame| self.parents.get(frame).copied())
    }
}
