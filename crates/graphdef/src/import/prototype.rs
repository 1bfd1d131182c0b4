//! What follows from a node's op, attributes and device, which thousands of nodes have in common.

use super::error::error_at;
use super::kind::{NodeKind, Source};
use super::library::Library;
use super::unknown_ops::UnknownOps;
use super::wiring::{Edge, Wiring};
use super::{node, result_types};
use crate::keys::OUTPUT_NAMES;
use crate::op_type::{OpType, Types, types_of};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_proto::Attrs;
use std::ops::Range;
use std::rc::Rc;

/// Nodes with an attribute of more bytes than this do not share a prototype.
const MAX_SHARED: usize = 1 << 16;

pub(super) struct Prototype {
    pub kind: Rc<NodeKind>,
    /// All the attributes of the node.
    attrs: Dict,
    /// Those that the op stores.
    pub stored: Dict,
    /// The element types of the inputs, if anything declares them.
    pub inputs: Option<Types>,
    pub results: Types,
}

/// The prototypes of the vertices of one graph.
pub(super) struct Prototypes<'a, 'w> {
    wiring: &'a Wiring<'w>,
    is_function: bool,
    unknown: UnknownOps<'w>,
    /// By op, attributes, device, and whether there are inputs.
    known: HashMap<(&'w str, &'w Attrs, &'w str, bool), Rc<Prototype>>,
    devices: HashMap<&'w str, Attr>,
    /// Ops share equal attributes, so that a pass edits and prints each set of them once.
    dicts: HashSet<Dict>,
}

impl<'a, 'w> Prototypes<'a, 'w> {
    /// `order` lists the vertices that will be asked for.
    pub(super) fn new(
        wiring: &'a Wiring<'w>,
        order: &[usize],
        is_function: bool,
        library: &mut Library<'_>,
    ) -> Result<Self> {
        Ok(Prototypes {
            wiring,
            is_function,
            unknown: UnknownOps::new(wiring, order, library)?,
            known: HashMap::default(),
            devices: HashMap::default(),
            dicts: HashSet::default(),
        })
    }

    pub(super) fn of(&mut self, index: usize, library: &mut Library<'_>) -> Result<Rc<Prototype>> {
        let vertex = &self.wiring.vertices[index];
        let node = vertex.node;
        // To hash weights would take longer than all else that is done with them.
        if node.attr.values().any(|value| value.size() > MAX_SHARED) {
            return self.make(index, library).map(Rc::new);
        }
        let key = (&*node.op, &node.attr, &*node.device, vertex.data.is_empty());
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let mut prototype = self.make(index, library)?;
        prototype.stored = self.dicts.get_or_insert(prototype.stored).clone();
        let prototype = Rc::new(prototype);
        // The outputs of an op that nothing declares depend on its readers.
        if prototype.kind.ty.is_some() {
            self.known.insert(key, prototype.clone());
        }
        Ok(prototype)
    }

    fn make(&mut self, index: usize, library: &mut Library<'_>) -> Result<Prototype> {
        let vertex = &self.wiring.vertices[index];
        let node = vertex.node;
        let kind = library.kind(&node.op);
        let attrs = node::read_attrs(node, library)?;
        let mut stored = node::stored_attrs(node, &kind, &attrs, library)?;
        if !self.devices.contains_key(&*node.device) {
            self.devices.insert(&node.device, node::device(node)?);
        }
        stored.push((keys::DEVICE, self.devices[&*node.device].clone()));

        let types = |args| types_of(args, &attrs).map_err(|problem| error_at(&node.name, problem));
        let (inputs, mut results) = match &kind.ty {
            Some(ty) => (Some(types(&ty.inputs)?), types(&ty.outputs)?),
            None => (None, self.unknown.output_types(node, index, &attrs)?),
        };
        let has_inputs = !vertex.data.is_empty();
        result_types::add_shapes(&node.op, &attrs, has_inputs, library, &mut results);

        // With these names the op can be written back by one who lacks its definition.
        if self.is_function && kind.source == Source::Custom {
            let names = match &kind.ty {
                Some(ty) => output_names(ty, &attrs),
                None => self.unknown.output_names(index),
            };
            if !names.is_empty() {
                stored.push((OUTPUT_NAMES, Attr::array(names)));
            }
        }
        Ok(Prototype { kind, attrs, stored: Dict::from_entries(stored), inputs, results })
    }

    /// Which results `edge` means, if `source` has them.
    pub(super) fn results_for(&self, source: &Prototype, edge: Edge<'_>) -> Option<Range<usize>> {
        let list = match &source.kind.ty {
            _ if edge.output.is_empty() => 0..source.results.len(),
            Some(ty) => ty.output_range(edge.output, &source.attrs)?,
            None => return self.unknown.position(edge).map(|at| at..at + 1),
        };
        if edge.is_whole_list {
            return Some(list);
        }
        list.into_iter().nth(edge.index).map(|at| at..at + 1)
    }
}

/// The name of each result within a function, such as `output:0`.
fn output_names(ty: &OpType, attrs: &Dict) -> Vec<String> {
    let mut names = Vec::new();
    for output in &ty.outputs {
        let count = output.count(attrs).unwrap_or(0);
        names.extend((0..count).map(|index| format!("{}:{index}", output.name)));
    }
    names
}
