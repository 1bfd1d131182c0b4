//! What is drawn of a module: a tree of boxes and ops, and the edges between them.

use atoll_ir_core::prelude::*;

/// The node that holds all others, and is not drawn.
pub(super) const ROOT: usize = 0;

pub(super) struct Scene {
    /// Each node comes before those inside it, and those follow without a gap.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Default)]
pub(super) struct Node {
    pub parent: usize,
    pub role: Role,
    /// The first line of its label.
    pub title: String,
    /// The second line.
    pub note: String,
    /// The name of the op's kind, if it is an op.
    pub op_name: &'static str,
    pub device: Option<Bytes>,
    pub loc: Loc,
    pub attrs: Dict,
    pub types: Vec<Type>,
    /// For a box, the kinds of op that it holds the most of, with their counts.
    pub contents: Vec<(String, usize)>,
    /// The name of the function that it is in, and the slot of its handle there.
    pub function: Option<Bytes>,
    pub slot: usize,
    /// Which replica it belongs to, once they are written out.
    pub replica: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Op,
    Constant,
    Argument,
    Function,
    Cluster,
    Replicate,
    Launch,
    /// Any other op with regions, or one region or block of several.
    Region,
    /// The ops whose names start alike.
    Scope,
    /// Some of the ops of a box that holds too many to draw.
    Part,
    /// Nodes of one kind that would stand side by side.
    Stack,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub kind: EdgeKind,
    pub ty: Option<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum EdgeKind {
    Data,
    Control,
    /// To a function that an op names, or a block that it branches to.
    Call,
}

impl Scene {
    /// The nodes directly inside each node.
    pub(super) fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for node in 1..self.nodes.len() {
            children[self.nodes[node].parent].push(node);
        }
        children
    }

    /// How many ops and arguments each node holds, or 1 for such a node itself.
    pub(super) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.nodes.len()];
        for node in (1..self.nodes.len()).rev() {
            sizes[node] = sizes[node].max(1);
            sizes[self.nodes[node].parent] += sizes[node];
        }
        sizes
    }
}
