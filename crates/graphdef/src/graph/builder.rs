//! Adds the nodes that serve another or take its place.

use super::node::{Node, NodeId, Output};
use super::store::Graph;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::Attrs;
use std::mem::take;

pub(crate) struct Builder<'g> {
    pub graph: &'g mut Graph,
    /// What the names of new nodes start with.
    prefix: String,
    /// The node that the next one follows in the file.
    last: Option<NodeId>,
    /// What a node with no inputs waits for, so that it runs in the right TF1 loop.
    anchor: Option<NodeId>,
    marks: Attrs,
}

impl<'g> Builder<'g> {
    /// Adds nodes beside `owner`: under its name and in its frame.
    pub(crate) fn new(graph: &'g mut Graph, owner: NodeId) -> Self {
        let anchor = if graph.has_frames() { graph[owner].sources().next() } else { None };
        let prefix = graph[owner].name.clone();
        Builder { graph, prefix, last: Some(owner), anchor, marks: Attrs::new() }
    }

    /// [`Builder::new`], for nodes that join the cluster of `owner`.
    pub(crate) fn in_cluster(graph: &'g mut Graph, owner: NodeId) -> Self {
        Builder { marks: cluster_marks(&graph[owner]), ..Builder::new(graph, owner) }
    }

    /// Adds nodes at the end of the graph, outside every loop.
    pub(crate) fn at_end(graph: &'g mut Graph, prefix: &str) -> Self {
        Builder { graph, prefix: prefix.to_owned(), last: None, anchor: None, marks: Attrs::new() }
    }

    pub(crate) fn add(&mut self, node: Node) -> Output {
        let label = node.op.clone();
        self.add_as(&label, node)
    }

    /// Adds `node` with a name that ends in `label`.
    pub(crate) fn add_as(&mut self, label: &str, node: Node) -> Output {
        let node = self.settled(node).named(format!("{}/{label}", self.prefix));
        let id = match self.last {
            Some(last) => self.graph.add_after(last, node),
            None => self.graph.add(node),
        };
        self.last = Some(id);
        id.into()
    }

    /// Adds `node` with no edges but its own, so that without any it is outside every loop.
    pub(crate) fn add_in_no_frame(&mut self, label: &str, node: Node) -> Output {
        let anchor = self.anchor.take();
        let added = self.add_as(label, node);
        self.anchor = anchor;
        added
    }

    /// Puts `node` in the place of `old`, to run after what that waited for.
    pub(crate) fn replace(&mut self, old: NodeId, mut node: Node) {
        let controls =
            take(&mut node.controls).into_iter().chain(take(&mut self.graph[old].controls));
        node.controls = Vec::from_iter(IndexSet::from_iter(controls));
        node.device = take(&mut self.graph[old].device);
        let node = self.settled(node);
        self.graph.replace(old, node);
    }

    /// Adds a node that runs after `nodes`, also if they `may_be_dead`, in a branch that is not
    /// taken. Returns the node that has the edges from them, and the one to wait for.
    pub(crate) fn wait_for(
        &mut self,
        label: &str,
        nodes: impl IntoIterator<Item = NodeId>,
        may_be_dead: bool,
    ) -> [NodeId; 2] {
        if !may_be_dead {
            return [self.add_as(label, no_op(nodes)).node; 2];
        }
        let trigger = self.add_as(label, source("ControlTrigger").after(nodes)).node;
        // TensorFlow's optimizer drops a control edge beside any longer path that has no `Merge`,
        // and a node that waits for this one would lose the edge that keeps it in its branch.
        let token = self.add(constant(Dense::scalar(Type::I1, 1)).after([trigger]));
        [trigger, self.add(merge(&[token], Type::I1)).node]
    }

    fn settled(&self, mut node: Node) -> Node {
        if node.sources().next().is_none() {
            node.controls.extend(self.anchor);
        }
        node.attr.extend(self.marks.clone());
        node
    }

    /// A node that makes a new variable each time it runs. `tf.saved_model.load` changes shared
    /// names, so that it no longer does; its container then keeps it apart from the others. `scope`
    /// tells this graph from the model's other functions.
    pub(crate) fn temporary(&self, scope: impl std::fmt::Display, element: Type) -> Node {
        let container = format!("temporary/{scope}/{}", self.graph.id_count());
        variable(keys::ANONYMOUS, element).with(keys::CONTAINER, container)
    }

    pub(crate) fn constant(&mut self, value: Dense) -> Output {
        self.add(constant(value))
    }

    pub(crate) fn int(&mut self, value: i64) -> Output {
        self.constant(Dense::scalar(Type::I32, value))
    }

    pub(crate) fn shape(&mut self, value: Output, ty: Type) -> Output {
        self.add(Node::new("Shape", [value]).with("T", ty).with("out_type", Type::I32))
    }

    pub(crate) fn reshape(&mut self, value: Output, ty: Type, shape: Output) -> Output {
        self.add(Node::new("Reshape", [value, shape]).with("T", ty).with("Tshape", Type::I32))
    }

    /// The slices of `value` at `indices`.
    pub(crate) fn gather(
        &mut self,
        value: Output,
        ty: Type,
        indices: Output,
        axis: Output,
    ) -> Output {
        let node = Node::new("GatherV2", [value, indices, axis]).with("Tparams", ty);
        self.add(node.with("Tindices", Type::I32).with("Taxis", Type::I32))
    }

    /// `value` in `count` equal parts.
    pub(crate) fn split(
        &mut self,
        value: Output,
        ty: Type,
        axis: i64,
        count: usize,
    ) -> Vec<Output> {
        if count == 1 {
            return vec![value];
        }
        let axis = self.int(axis);
        let split = Node::new("Split", [axis, value]).with("T", ty).with("num_split", count as i64);
        let split = self.add(split).node;
        (0..count).map(|port| split.output(port)).collect()
    }

    pub(crate) fn concat(&mut self, parts: &[Output], ty: Type, axis: i64) -> Output {
        if let [only] = parts {
            return *only;
        }
        let axis = self.int(axis);
        let node = Node::new("ConcatV2", parts.iter().copied().chain([axis])).with("T", ty);
        self.add(node.with("N", parts.len() as i64).with("Tidx", Type::I32))
    }

    /// `parts` along a new `axis`.
    pub(crate) fn stack(&mut self, parts: &[Output], ty: Type, axis: i64) -> Output {
        let node = Node::new("Pack", parts.iter().copied()).with("T", ty);
        self.add(node.with("N", parts.len() as i64).with("axis", axis))
    }

    /// A node that fails with `message` unless all of `flags` are true.
    pub(crate) fn assert_all(&mut self, flags: Output, message: &str) -> NodeId {
        let flat = self.constant(Dense::vector(Type::I32, &[-1]));
        let flags = self.reshape(flags, Type::I1, flat);
        let (holds, message) = (self.logical("All", flags, 0), self.add(string_constant(message)));
        self.add(Node::new("Assert", [holds, message]).with("T", Attr::array([types::string()])))
            .node
    }

    /// `op` is `All` or `Any`.
    pub(crate) fn logical(&mut self, op: &str, flags: Output, axis: i64) -> Output {
        let axis = self.int(axis);
        self.add(Node::new(op, [flags, axis]).with("Tidx", Type::I32))
    }

    /// `op` is a reduction such as `Sum`.
    pub(crate) fn reduce(&mut self, op: &str, value: Output, ty: Type, axis: i64) -> Output {
        let axis = self.int(axis);
        self.add(Node::new(op, [value, axis]).with("T", ty).with("Tidx", Type::I32))
    }
}

/// The attributes that say where in a cluster `node` runs.
pub(crate) fn cluster_marks(node: &Node) -> Attrs {
    let keys = [keys::TPU_REPLICATE, keys::REPLICATION_INFO, keys::OUTSIDE_COMPILATION];
    let mark = |key: &str| Some((key.to_owned(), node.attr.get(key)?.clone()));
    keys.into_iter().filter_map(mark).collect()
}

pub(crate) fn constant(value: Dense) -> Node {
    source("Const").with("dtype", value.ty().element()).with("value", value)
}

pub(crate) fn string_constant(text: &str) -> Node {
    constant(Dense::from_strings(Type::scalar(types::string()), [Bytes::from(text)]))
}

/// A node with no inputs.
pub(crate) fn source(op: &str) -> Node {
    Node::new(op, Vec::<Output>::new())
}

/// A node that only waits for `nodes`.
pub(crate) fn no_op(nodes: impl IntoIterator<Item = NodeId>) -> Node {
    source("NoOp").after(IndexSet::from_iter(nodes))
}

pub(crate) fn identity(input: Output, ty: Type) -> Node {
    Node::new("Identity", [input]).with("T", ty)
}

/// A node whose outputs are `inputs`, which must be as many as `types`, and at least one.
pub(crate) fn identities(inputs: impl IntoIterator<Item = Output>, types: &[Type]) -> Node {
    Node::new("IdentityN", inputs).with("T", Attr::array(types.iter().copied()))
}

pub(crate) fn switch(value: Output, predicate: Output, ty: Type) -> Node {
    Node::new("Switch", [value, predicate]).with("T", ty)
}

pub(crate) fn merge(values: &[Output], ty: Type) -> Node {
    Node::new("Merge", values.iter().copied()).with("T", ty).with("N", values.len() as i64)
}

pub(crate) fn cast(input: Output, from: Type, to: Type) -> Node {
    Node::new("Cast", [input]).with("SrcT", from).with("DstT", to)
}

/// The handle of the variable called `name`, of any shape.
pub(crate) fn variable(name: &str, element: Type) -> Node {
    let node = source("VarHandleOp").with("dtype", element);
    node.with("shape", attrs::shape(None)).with(keys::SHARED_NAME, name)
}

pub(crate) fn read(handle: Output, element: Type) -> Node {
    Node::new("ReadVariableOp", [handle]).with("dtype", element)
}

pub(crate) fn assign(handle: Output, value: Output, element: Type) -> Node {
    Node::new("AssignVariableOp", [handle, value]).with("dtype", element)
}
