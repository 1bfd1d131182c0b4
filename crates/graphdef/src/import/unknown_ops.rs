//! Works out the outputs of ops that nothing declares, such as custom ones, from what reads them.

use super::library::Library;
use super::wiring::{Role, Wiring};
use super::{error_at, node};
use crate::op_type::{MAX_TENSORS, Types, types_of};
use atoll_ir_core::prelude::*;
use std::collections::BTreeMap;

/// The outputs that are read from each vertex of an unknown kind, and the type that readers expect.
#[derive(Default)]
pub(super) struct UnknownOps<'g>(HashMap<usize, Readers<'g>>);

type Readers<'g> = BTreeMap<(&'g str, usize), Option<Type>>;

/// The names that ops tend to give the attribute with the type of their outputs, the surest first.
const TYPE_ATTRS: [&str; 5] = ["Tout", "output_types", "out_type", "dtype", "T"];

impl<'g> UnknownOps<'g> {
    pub fn new(wiring: &Wiring<'g>, order: &[usize], library: &mut Library<'_>) -> Result<Self> {
        let mut is_unknown = |index: &usize| {
            let vertex = &wiring.vertices[*index];
            vertex.role == Role::Op && library.kind(&vertex.node.op).ty.is_none()
        };
        let mut unknown: HashMap<_, _> = order
            .iter()
            .copied()
            .filter(&mut is_unknown)
            .map(|index| (index, Readers::new()))
            .collect();
        for vertex in order.iter().map(|&index| &wiring.vertices[index]) {
            if unknown.is_empty()
                || !vertex.data.iter().any(|edge| unknown.contains_key(&edge.source))
            {
                continue;
            }
            let kind = library.kind(&vertex.node.op);
            let attrs = node::read_attrs(vertex.node, &kind, library)?;
            let expected = kind
                .ty
                .as_ref()
                .and_then(|ty| types_of(&ty.inputs, &attrs).ok())
                .unwrap_or_default();
            for (index, edge) in vertex.data.iter().enumerate() {
                if let Some(readers) = unknown.get_mut(&edge.source) {
                    let known = readers.entry((edge.output, edge.index)).or_default();
                    *known = known.or(expected.get(index).copied());
                }
            }
        }
        Ok(UnknownOps(unknown))
    }

    /// The element types of the outputs of a vertex, and in a function their names.
    pub fn outputs(
        &self,
        wiring: &Wiring<'g>,
        index: usize,
        attrs: &Dict,
    ) -> Result<(Types, Option<Attr>)> {
        let (readers, node) = (&self.0[&index], wiring.vertices[index].node);
        let declared = TYPE_ATTRS.iter().find_map(|key| attrs.get(key));
        let listed = declared.and_then(Attr::as_array);
        let unknown = || {
            error_at(&node.name, format_args!("has the unknown op `{}`, and nothing tells the types of its outputs", node.op))
                .help("use a SavedModel or a MetaGraph, which declares its ops, or feed or prune this node")
        };
        let is_named = readers.keys().any(|(output, _)| !output.is_empty());
        let ports = if is_named {
            Vec::from_iter(readers.keys().copied())
        } else {
            let read = readers.keys().last().map(|&(_, last)| last.saturating_add(1));
            let shaped =
                attrs.get(crate::OUTPUT_SHAPES).and_then(Attr::as_array).or(listed).map(<[_]>::len);
            let count = read
                .max(shaped)
                .or(declared.map(|_| 1))
                .filter(|&count| count <= MAX_TENSORS)
                .ok_or_else(unknown)?;
            Vec::from_iter((0..count).map(|port| ("", port)))
        };
        let type_of = |port: &(&str, usize)| {
            let read = readers.get(port).copied().flatten();
            read.or_else(|| listed.map_or(declared, |types| types.get(port.1))?.as_type())
        };
        let names = is_named
            .then(|| Attr::array(ports.iter().map(|(output, index)| format!("{output}:{index}"))));
        Ok((ports.iter().map(type_of).collect::<Option<_>>().ok_or_else(unknown)?, names))
    }

    /// Which result of a vertex a reader in a function means.
    pub fn position(&self, index: usize, port: (&str, usize)) -> Option<usize> {
        self.0.get(&index)?.keys().position(|&known| known == port)
    }
}
