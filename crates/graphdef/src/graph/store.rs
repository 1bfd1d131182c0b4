//! Holds the nodes, their order and their names.

use super::node::{Edge, Node, NodeId, Output, Role};
use super::traversal::closure;
use atoll_ir_core::collections::HashMap;
use atoll_proto::split_port;
use std::ops::{Index, IndexMut};

/// The nodes of a graph or of a function's body, in the order of the file.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    slots: Vec<Slot>,
    first: Option<NodeId>,
    last: Option<NodeId>,
    /// The names in use.
    names: HashMap<String, Name>,
    has_frames: bool,
}

#[derive(Clone, Debug)]
struct Slot {
    node: Node,
    next: Option<NodeId>,
    is_removed: bool,
}

#[derive(Clone, Debug, Default)]
struct Name {
    /// The op that has it. An argument or a result may have it as well.
    op: Option<NodeId>,
    /// How many suffixes have been tried on it.
    suffixes: usize,
}

/// The edges that left each node when [`Graph::users`] was called.
#[derive(Clone, Debug)]
pub struct Users {
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Graph {
    /// The nodes, in order.
    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        let ids = std::iter::successors(self.first, |id| self.slots[id.index()].next);
        ids.filter(|&id| self.contains(id)).map(|id| (id, &self[id]))
    }

    /// The handles of the nodes, in order, for a loop that edits the graph.
    pub fn ids(&self) -> Vec<NodeId> {
        self.iter().map(|(id, _)| id).collect()
    }

    /// How many handles have been given out.
    pub fn id_count(&self) -> usize {
        self.slots.len()
    }

    /// Whether the node has not been removed.
    pub fn contains(&self, id: NodeId) -> bool {
        !self.slots[id.index()].is_removed
    }

    /// Whether an `Enter` has been added, so that a node with no inputs may be in the wrong frame.
    pub fn has_frames(&self) -> bool {
        self.has_frames
    }

    /// The op with this name.
    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.names.get(name)?.op
    }

    /// The tensor that a session knows as `node` or `node:1`.
    pub fn find_output(&self, name: &str) -> Option<Output> {
        let (node, port) = split_port(name);
        Some(self.find(node)?.output(port))
    }

    /// The name by which a session feeds or fetches `output`.
    pub fn output_name(&self, output: Output) -> String {
        format!("{}:{}", self[output.node].name, output.port)
    }

    /// Adds `node` at the end. A name that is in use gets a suffix.
    pub fn add(&mut self, mut node: Node) -> NodeId {
        node.def.name = self.unused_name(std::mem::take(&mut node.def.name));
        self.push(node)
    }

    /// Adds `node` right after `previous`. A name that is in use gets a suffix.
    pub fn add_after(&mut self, previous: NodeId, mut node: Node) -> NodeId {
        node.def.name = self.unused_name(std::mem::take(&mut node.def.name));
        self.link(Some(previous), node)
    }

    /// Puts `node` in the place of another, whose name, debug info, unknown fields and users it
    /// gets, and returns what is left of that.
    pub fn replace(&mut self, id: NodeId, mut node: Node) -> Node {
        let old = &mut self[id];
        node.def.name = old.name.clone();
        node.def.experimental_debug_info = std::mem::take(&mut old.def.experimental_debug_info);
        node.def.__buffa_unknown_fields = std::mem::take(&mut old.def.__buffa_unknown_fields);
        std::mem::replace(old, node)
    }

    /// Gives the node another name, with a suffix if that is in use.
    pub fn rename(&mut self, id: NodeId, name: impl Into<String>) {
        let name = name.into();
        if self[id].name != name {
            self.release_name(id);
            self[id].def.name = self.unused_name(name);
            self.claim_name(id);
        }
    }

    /// Takes the node out. The graph cannot be written while another still has an edge from it.
    pub fn remove(&mut self, id: NodeId) {
        self.release_name(id);
        self.slots[id.index()].is_removed = true;
    }

    /// Keeps only `roots` and what they need.
    pub fn prune(&mut self, roots: impl IntoIterator<Item = NodeId>) {
        let needed = closure(roots, |id| self[id].sources());
        for id in self.ids() {
            if !needed.contains(&id) {
                self.remove(id);
            }
        }
    }

    /// The inputs of `user`, and then its control inputs.
    pub fn edges_into(&self, user: NodeId) -> impl Iterator<Item = Edge> {
        let data = self[user].inputs.len();
        let edge =
            move |(index, source)| Edge { source, user, slot: (index < data).then_some(index) };
        self[user].sources().enumerate().map(edge)
    }

    /// Every edge, by its source. Later edits do not show in the result.
    pub fn users(&self) -> Users {
        let mut edges = Vec::from_iter(self.iter().flat_map(|(id, _)| self.edges_into(id)));
        edges.sort_by_key(|edge| edge.source);
        let mut starts = vec![0; self.id_count() + 1];
        for edge in &edges {
            starts[edge.source.index() + 1] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        Users { starts, edges }
    }

    /// Adds `node` at the end, with the name that it has.
    pub(super) fn push(&mut self, node: Node) -> NodeId {
        self.link(self.last, node)
    }

    fn link(&mut self, previous: Option<NodeId>, node: Node) -> NodeId {
        let id = NodeId(self.slots.len() as u32);
        let next = match previous {
            Some(previous) => self.slots[previous.index()].next.replace(id),
            None => self.first.replace(id),
        };
        if next.is_none() {
            self.last = Some(id);
        }
        self.has_frames |= matches!(&*node.op, "Enter" | "RefEnter");
        self.slots.push(Slot { node, next, is_removed: false });
        self.claim_name(id);
        id
    }

    fn unused_name(&mut self, wanted: String) -> String {
        let Some(mut suffix) = self.names.get(&wanted).map(|name| name.suffixes) else {
            return wanted;
        };
        loop {
            suffix += 1;
            let name = format!("{wanted}_{suffix}");
            if !self.names.contains_key(&name) {
                self.names.entry(wanted).or_default().suffixes = suffix;
                return name;
            }
        }
    }

    fn claim_name(&mut self, id: NodeId) {
        let node = &self.slots[id.index()].node;
        let name = self.names.entry(node.name.clone()).or_default();
        if node.role == Role::Op {
            name.op = Some(id);
        }
    }

    fn release_name(&mut self, id: NodeId) {
        let name = &self.slots[id.index()].node.name;
        if self.find(name) == Some(id) {
            self.names.remove(name);
        }
    }
}

impl Users {
    /// The edges from `source`, in the order of their users.
    pub fn of(&self, source: NodeId) -> &[Edge] {
        &self.edges[self.starts[source.index()]..self.starts[source.index() + 1]]
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.slots[id.index()].node
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.slots[id.index()].node
    }
}
