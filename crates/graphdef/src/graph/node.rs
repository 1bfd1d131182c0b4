//! A node, and the handles of nodes, outputs and edges.

use crate::value;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

/// From here on are numbered the outputs of which only the name is known, such as a custom op's.
pub(super) const FIRST_UNKNOWN_PORT: usize = 1 << 30;

/// A node of one graph. It stays valid through every edit but the node's removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

/// One tensor that a node gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Output {
    /// The node.
    pub node: NodeId,
    /// Which of its tensors, counted through all its outputs and lists of outputs.
    pub port: usize,
}

/// One input of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The node that is read or waited for.
    pub source: NodeId,
    /// The node that has the input.
    pub user: NodeId,
    /// Its index in [`Node::inputs`]. A control edge has none.
    pub slot: Option<usize>,
}

/// What a node stands for. A function's edge with its caller is made of nodes too, which have a
/// name and no op.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// A `NodeDef`.
    #[default]
    Op,
    /// An argument of the function.
    Argument,
    /// A result of the function, with the tensor as its one input.
    Return,
    /// A control output of the function, with one control input.
    ControlReturn,
}

/// A `NodeDef` whose inputs are handles. The message's own `input` is empty, and the name of a node
/// in a graph changes only by [`Graph::rename`](super::Graph::rename).
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The tensors that it reads.
    pub inputs: Vec<Output>,
    /// The nodes that it waits for.
    pub controls: Vec<NodeId>,
    pub(super) def: NodeDef,
    pub(super) role: Role,
    /// The inputs that the file spells `node:0` and not `node`, in order.
    pub(super) explicit_zeros: Vec<usize>,
    /// What a function calls the outputs that the op registry does not name, such as `out:0`.
    pub(super) port_names: BTreeMap<usize, String>,
}

impl NodeId {
    /// A number below [`Graph::id_count`](super::Graph::id_count), to index a table with.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The node's tensor at `port`.
    pub fn output(self, port: usize) -> Output {
        Output { node: self, port }
    }
}

impl Output {
    /// Whether `port` is the number that TensorFlow gives it, as it must be outside a function.
    pub(crate) fn is_numbered(self) -> bool {
        self.port < FIRST_UNKNOWN_PORT
    }
}

impl From<NodeId> for Output {
    fn from(node: NodeId) -> Output {
        node.output(0)
    }
}

impl Node {
    /// A node with no name yet.
    pub fn new(op: &str, inputs: impl IntoIterator<Item: Into<Output>>) -> Node {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Node { inputs, ..Node::from(NodeDef::new("", op)) }
    }

    /// An argument or a result, with no name yet.
    pub(crate) fn in_role(role: Role) -> Node {
        Node { role, ..Node::default() }
    }

    /// The node with this name.
    pub fn named(mut self, name: impl Into<String>) -> Node {
        self.def.name = name.into();
        self
    }

    /// The node, waiting also for `nodes`.
    pub fn after(mut self, nodes: impl IntoIterator<Item = NodeId>) -> Node {
        self.controls.extend(nodes);
        self
    }

    /// A copy that neither reads nor waits for anything.
    pub fn without_edges(&self) -> Node {
        let (def, port_names) = (self.def.clone(), self.port_names.clone());
        Node { def, port_names, role: self.role, ..Node::default() }
    }

    /// What it stands for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The nodes that it reads, and then those that it waits for.
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        self.inputs.iter().map(|input| input.node).chain(self.controls.iter().copied())
    }

    pub(crate) fn with(mut self, key: &str, attr: impl Into<Attr>) -> Node {
        self.set(key, attr);
        self
    }

    pub(crate) fn set(&mut self, key: &str, attr: impl Into<Attr>) {
        // What is written here was read from the file, or is of a type that TensorFlow has.
        self.def.attr.insert(key.to_owned(), value::write(&attr.into()).unwrap_or_default());
    }

    /// Whether the node itself has the attribute.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.def.attr.contains_key(key)
    }

    /// The attribute, or its default.
    pub(crate) fn attr(&self, key: &str) -> Option<Attr> {
        match self.def.attr.get(key) {
            Some(value) => value::read(value).ok(),
            None => Signature::find(&self.op)?.attr(key)?.default(),
        }
    }

    pub(crate) fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        let subject = match self.role {
            Role::Op => format!("node `{}` ({})", self.name, self.op),
            Role::Argument => format!("argument `{}`", self.name),
            Role::Return | Role::ControlReturn => format!("result `{}`", self.name),
        };
        Diagnostic::error(Loc::named(&*self.name, Loc::Unknown), format!("{subject} {message}"))
    }
}

impl From<NodeDef> for Node {
    /// A node with no edges: the names in `input` are dropped.
    fn from(def: NodeDef) -> Node {
        Node { def: NodeDef { input: Vec::new(), ..def }, ..Node::default() }
    }
}

impl Deref for Node {
    type Target = NodeDef;

    fn deref(&self) -> &NodeDef {
        &self.def
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut NodeDef {
        &mut self.def
    }
}
