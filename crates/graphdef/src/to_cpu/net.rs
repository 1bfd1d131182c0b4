//! Builds the new list of nodes of a graph or a function.

use super::node::{handle, op, source};
use crate::legacy::proto::{Function, Node};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

pub(super) struct Net<'a> {
    pub nodes: Vec<Node<'a>>,
    /// Each name in use, and how many suffixes have been tried on it.
    taken: HashMap<String, usize>,
    /// Whether there are V1 loops, in which a node with no inputs would be in the wrong frame.
    has_frames: bool,
    /// The name, edges and origin of the node that is being replaced.
    old: Node<'a>,
    function: String,
}

impl<'a> Net<'a> {
    /// An empty list, in which no new name will clash with one of `function`.
    pub fn beside(function: &Function<'_>) -> Self {
        let args = function.signature.inputs.iter().chain(&function.signature.outputs);
        let names = function.nodes.iter().map(|node| &node.name).chain(args.map(|arg| &arg.name));
        Net {
            nodes: Vec::with_capacity(function.nodes.len()),
            taken: names.map(|name| (name.to_string(), 0)).collect(),
            has_frames: function.nodes.iter().any(super::frames::is_enter),
            old: Node::default(),
            function: function.name().to_owned(),
        }
    }

    /// Reserves `wanted`, or else that with a suffix.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.taken.contains_key(&name) {
            let tries = self.taken.entry_ref(wanted).or_default();
            *tries += 1;
            name = format!("{wanted}_{tries}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }

    /// Starts on the nodes that take the place of `old`, or serve it.
    pub fn begin(&mut self, old: &Node<'a>) {
        let (inputs, debug_info) = (old.inputs.clone(), old.debug_info.clone());
        self.old = Node { inputs, debug_info, ..Node::new(old.name.clone(), "") };
    }

    /// [`Net::begin`], with the new names one `scope` further down.
    pub fn begin_within(&mut self, old: &Node<'a>, scope: &str) {
        self.begin(old);
        self.old.name = format!("{}/{scope}", old.name).into();
    }

    /// Adds `node` under the old one's name, to run after what that waited for.
    pub fn finish(&mut self, mut node: Node<'a>) {
        let waits_for: HashSet<_> = node.controls().iter().cloned().collect();
        node.inputs
            .extend(self.old.controls().iter().filter(|&edge| !waits_for.contains(edge)).cloned());
        (node.name, node.debug_info) = (self.old.name.clone(), self.old.debug_info.clone());
        self.nodes.push(node);
    }

    /// Adds `node`, and returns its name.
    pub fn add(&mut self, node: Node<'a>) -> String {
        let label = node.op.clone();
        self.add_as(&label, node)
    }

    /// Adds `node` with a name that ends in `label`, and returns the name.
    pub fn add_as(&mut self, label: &str, node: Node<'a>) -> String {
        let name = self.fresh(&format!("{}/{label}", self.old.name));
        self.nodes.push(Node { name: name.clone().into(), ..node });
        name
    }

    /// Adds a node with no inputs, in the frame of the old one.
    pub fn add_source(&mut self, node: Node<'a>) -> String {
        let anchor = self.old.inputs.first().filter(|_| self.has_frames);
        let node = node.after(anchor.map(|edge| source(edge)));
        self.add(node)
    }

    /// A node that makes a new variable each time it runs. `tf.saved_model.load` changes shared
    /// names, so that it no longer does; its container then keeps it apart from the others.
    pub fn temporary(&self, element: Type) -> Node<'a> {
        let container = format!("temporary/{}/{}", self.function, self.nodes.len());
        handle(keys::ANONYMOUS, element).with(keys::CONTAINER, container)
    }

    pub fn constant(&mut self, value: Dense) -> String {
        self.add_source(constant(value))
    }

    pub fn int(&mut self, value: i64) -> String {
        self.constant(Dense::scalar(Type::I32, value))
    }

    /// The slices of `value` at `indices`.
    pub fn gather(&mut self, value: &str, ty: Type, indices: &str, axis: &str) -> String {
        let node = op("GatherV2", [value, indices, axis]).with("Tparams", ty);
        self.add(node.with("Tindices", Type::I32).with("Taxis", Type::I32))
    }

    /// `value` in `count` equal parts.
    pub fn split(&mut self, value: &str, ty: Type, axis: i64, count: usize) -> Vec<String> {
        if count == 1 {
            return vec![value.to_owned()];
        }
        let axis = self.int(axis);
        let name =
            self.add(op("Split", [&axis, value]).with("T", ty).with("num_split", count as i64));
        (0..count).map(|index| format!("{name}:{index}")).collect()
    }

    pub fn concat(&mut self, parts: &[String], ty: Type, axis: i64) -> String {
        if let [only] = parts {
            return only.clone();
        }
        let axis = self.int(axis);
        let node = op("ConcatV2", parts.iter().chain([&axis])).with("T", ty);
        self.add(node.with("N", parts.len() as i64).with("Tidx", Type::I32))
    }
}

pub(super) fn constant<'a>(value: Dense) -> Node<'a> {
    Node::new("", "Const").with("dtype", value.ty().element()).with("value", value)
}
