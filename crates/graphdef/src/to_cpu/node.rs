//! Reads the edges and attributes of nodes, and makes new nodes.

use crate::legacy::proto::{Node, Text};
use crate::legacy::value;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{attrs, keys};
use atoll_ir_core::prelude::*;

/// The node or the argument in `^node`, `node`, `node:1` or `node:output:1`.
pub(super) fn source(edge: &str) -> &str {
    let edge = edge.strip_prefix('^').unwrap_or(edge);
    edge.split_once(':').map_or(edge, |(node, _)| node)
}

/// The number that ends an edge.
pub(super) fn port(edge: &str) -> usize {
    crate::legacy::proto::split_port(edge).1
}

/// The edge that waits for the source of `edge`.
pub(super) fn control(edge: &str) -> String {
    format!("^{}", source(edge))
}

/// A node with no name yet.
pub(super) fn op<'a, S: AsRef<str>>(
    op: &'static str,
    inputs: impl IntoIterator<Item = S>,
) -> Node<'a> {
    let inputs = inputs.into_iter().map(|input| input.as_ref().to_owned().into());
    Node { inputs: inputs.collect(), ..Node::new("", op) }
}

/// A node that only waits for the sources of `edges`.
pub(super) fn no_op<'a, S: AsRef<str>>(edges: impl IntoIterator<Item = S>) -> Node<'a> {
    op("NoOp", edges.into_iter().map(|edge| control(edge.as_ref())).collect::<IndexSet<_>>())
}

pub(super) fn identity<'a>(input: &str, ty: Type) -> Node<'a> {
    op("Identity", [input]).with("T", ty)
}

/// A node whose outputs are `inputs`, which must be as many as `types`, and at least one.
pub(super) fn identities<'a, S: AsRef<str>>(
    inputs: impl IntoIterator<Item = S>,
    types: &[Type],
) -> Node<'a> {
    op("IdentityN", inputs).with("T", Attr::array(types.iter().copied()))
}

/// The handle of the variable called `name`, of any shape.
pub(super) fn handle<'a>(name: &str, ty: Type) -> Node<'a> {
    Node::new("", "VarHandleOp")
        .with("dtype", ty)
        .with("shape", attrs::shape(None))
        .with(keys::SHARED_NAME, name)
}

pub(super) fn read<'a>(handle: &str, ty: Type) -> Node<'a> {
    op("ReadVariableOp", [handle]).with("dtype", ty)
}

pub(super) fn assign<'a>(handle: &str, value: &str, ty: Type) -> Node<'a> {
    op("AssignVariableOp", [handle, value]).with("dtype", ty)
}

impl<'a> Node<'a> {
    pub(super) fn with(mut self, key: &'static str, attr: impl Into<Attr>) -> Self {
        // What is written here was read from the file, or is of a type that TensorFlow has.
        self.attrs.set(key, value::write(&attr.into()).unwrap_or_default());
        self
    }

    /// Makes the node wait for the sources of `edges`.
    pub(super) fn after<S: AsRef<str>>(mut self, edges: impl IntoIterator<Item = S>) -> Self {
        self.inputs.extend(edges.into_iter().map(|edge| control(edge.as_ref()).into()));
        self
    }

    pub(super) fn data(&self) -> &[Text<'a>] {
        &self.inputs[..self.inputs.iter().take_while(|edge| !edge.starts_with('^')).count()]
    }

    pub(super) fn controls(&self) -> &[Text<'a>] {
        &self.inputs[self.data().len()..]
    }

    /// The data inputs, which must be exactly `N`.
    pub(super) fn operands<const N: usize>(&self) -> Result<[&str; N]> {
        let data: &[_; N] =
            self.data().try_into().map_err(|_| self.error(format_args!("needs {N} inputs")))?;
        Ok(data.each_ref().map(|edge| &**edge))
    }

    /// The attribute, or its default.
    pub(super) fn attr(&self, key: &str) -> Option<Attr> {
        match self.attrs.get(key) {
            Some(value) => value::read(value).ok(),
            None => Signature::find(&self.op)?.attr(key)?.default(),
        }
    }

    pub(super) fn text(&self, key: &str) -> Option<String> {
        Some(value::read(self.attrs.get(key)?).ok()?.as_str()?.to_owned())
    }

    pub(super) fn int(&self, key: &str) -> Result<i64> {
        self.expect(key, "an integer", Attr::as_int)
    }

    pub(super) fn ints(&self, key: &str) -> Result<Vec<i64>> {
        self.expect(key, "a list of integers", Attr::to_ints)
    }

    pub(super) fn ty(&self, key: &str) -> Result<Type> {
        self.expect(key, "a type", Attr::as_type)
    }

    pub(super) fn types(&self, key: &str) -> Result<Vec<Type>> {
        self.expect(key, "a list of types", |attr| {
            attr.as_array()?.iter().map(Attr::as_type).collect()
        })
    }

    pub(super) fn expect<T>(
        &self,
        key: &str,
        kind: &str,
        read: impl Fn(&Attr) -> Option<T>,
    ) -> Result<T> {
        let value = self.attr(key).and_then(|attr| read(&attr));
        value.ok_or_else(|| self.error(format_args!("needs the attribute `{key}`, {kind}")))
    }

    /// Each function that an attribute names, with the attribute's key.
    pub(super) fn functions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attrs
            .iter()
            .flat_map(|(key, value)| value::function_names(value).map(move |name| (key, name)))
    }

    /// For a call, a branch or a loop, the input that is the first argument of its functions.
    pub(super) fn first_argument(&self) -> Option<usize> {
        match &*self.op {
            "If" | "StatelessIf" | "Case" | "StatelessCase" => Some(1),
            "PartitionedCall"
            | "StatefulPartitionedCall"
            | "TPUPartitionedCall"
            | "BatchFunction" => Some(0),
            _ => self.is_while().then_some(0),
        }
    }

    pub(super) fn is_while(&self) -> bool {
        self.op == "While" || self.op == "StatelessWhile"
    }

    pub(super) fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        let loc = Loc::named(&*self.name, Loc::Unknown);
        Diagnostic::error(loc, format!("node `{}` ({}) {message}", self.name, self.op))
    }
}
