//! What the graphs of one module share: kinds of node, and values already encoded.

use super::signature::signature;
use crate::op_type::OpType;
use crate::value::{self, Converted, Problem};
use atoll_ir_core::Key;
use atoll_ir_core::prelude::*;
use atoll_proto::{Attrs, EncodedAttr, GraphDef, Message, OpDef};
use std::rc::Rc;

pub(super) struct Exporter<'m> {
    /// What stands between a repeated name and its number.
    pub separator: String,
    module: &'m Module,
    custom_ops: HashMap<&'m str, &'m OpDef>,
    op_types: HashMap<String, Option<Rc<OpType>>>,
    function_types: HashMap<String, Option<Rc<OpType>>>,
    /// The same few values recur on thousands of nodes.
    values: HashMap<Attr, EncodedAttr>,
}

impl<'m> Exporter<'m> {
    /// `empty` is the graph before it has nodes or functions. TensorFlow's names depend on it.
    pub(super) fn new(module: &'m Module, empty: &GraphDef, custom_ops: &'m [OpDef]) -> Self {
        let hash = farmhash::fingerprint64(&empty.encode()) as i32;
        Exporter {
            separator: format!("_{hash}_"),
            module,
            custom_ops: custom_ops.iter().map(|op| (&*op.name, op)).collect(),
            op_types: HashMap::default(),
            function_types: HashMap::default(),
            values: HashMap::default(),
        }
    }

    /// What the registry or the file declares for `op`.
    pub(super) fn op_type(&mut self, op: &str) -> Option<Rc<OpType>> {
        let custom = || self.custom_ops.get(op).map(|def| OpType::defined(def));
        let declared = || OpType::registered(op).or_else(custom).map(Rc::new);
        self.op_types.entry_ref(op).or_insert_with(declared).clone()
    }

    /// The kind of the nodes that call `function` by its name.
    pub(super) fn function_type(&mut self, function: &str) -> Option<Rc<OpType>> {
        let declared = || {
            let (signature, _) = signature(&self.module[self.module.lookup(function)?]).ok()?;
            Some(Rc::new(OpType::defined(&signature)))
        };
        self.function_types.entry_ref(function).or_insert_with(declared).clone()
    }

    pub(super) fn encode_attrs<'a>(
        &mut self,
        attrs: impl Iterator<Item = (Key, &'a Attr)>,
    ) -> Converted<Attrs> {
        let mut encoded = Attrs::new();
        for (key, attr) in attrs {
            let in_attr = |problem| Problem(format!("in the attribute `{key}`, {problem}"));
            encoded.insert(key.to_owned(), self.encode(attr).map_err(in_attr)?);
        }
        Ok(encoded)
    }

    fn encode(&mut self, attr: &Attr) -> Converted<EncodedAttr> {
        // These are shared with the file, and to hash them would cost more than it saves.
        let is_large = match attr {
            Attr::Dense(dense) => dense.len() > 64,
            Attr::Str(string) => string.len() > 4096,
            _ => false,
        };
        if is_large {
            return value::write(attr);
        }
        if let Some(known) = self.values.get(attr) {
            return Ok(known.clone());
        }
        let value = value::write(attr)?;
        self.values.insert(attr.clone(), value.clone());
        Ok(value)
    }
}

/// The error for an op with a value that has no form in a GraphDef.
pub(super) fn cannot_export(ir: &Body, op: Op, problem: &Problem) -> Diagnostic {
    ir.error(op, format_args!("cannot be exported: {problem}"))
}
