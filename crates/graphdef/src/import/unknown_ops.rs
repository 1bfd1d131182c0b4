//! Works out the outputs of ops that nothing declares, such as custom ones, from what reads them.

use super::error::error_at;
use super::library::Library;
use super::node;
use super::wiring::{Edge, Role, Wiring};
use crate::keys::OUTPUT_SHAPES;
use crate::op_type::{MAX_TENSORS, Types, types_of};
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

/// The readers of each vertex of an unknown kind.
pub(super) struct UnknownOps<'g>(HashMap<usize, Readers<'g>>);

/// The outputs that are read, in order of name and index, and the type that readers expect of each.
type Readers<'g> = IndexMap<(&'g str, usize), Option<Type>>;

/// The names that ops tend to give the attribute with the type of their outputs, the surest first.
const TYPE_ATTRS: [&str; 5] = ["Tout", "output_types", "out_type", "dtype", "T"];

impl<'g> UnknownOps<'g> {
    pub(super) fn new(
        wiring: &Wiring<'g>,
        order: &[usize],
        library: &mut Library<'_>,
    ) -> Result<Self> {
        let mut unknown = HashMap::default();
        for &index in order {
            let vertex = &wiring.vertices[index];
            if vertex.role == Role::Op && library.kind(&vertex.node.op).ty.is_none() {
                unknown.insert(index, Readers::default());
            }
        }
        if unknown.is_empty() {
            return Ok(UnknownOps(unknown));
        }
        for &index in order {
            let reader = &wiring.vertices[index];
            if !reader.data.iter().any(|edge| unknown.contains_key(&edge.source)) {
                continue;
            }
            let expected = input_types(reader.node, library)?;
            for (input, edge) in reader.data.iter().enumerate() {
                if let Some(readers) = unknown.get_mut(&edge.source) {
                    let known = readers.entry((edge.output, edge.index)).or_default();
                    *known = known.or(expected.get(input).copied());
                }
            }
        }
        for readers in unknown.values_mut() {
            readers.sort_unstable_keys();
        }
        Ok(UnknownOps(unknown))
    }

    /// The element types of the outputs of the vertex at `index`, which is `node`.
    pub(super) fn output_types(&self, node: &NodeDef, index: usize, attrs: &Dict) -> Result<Types> {
        guess_types(&self.0[&index], attrs).ok_or_else(|| {
            let problem = "and nothing tells the types of its outputs";
            error_at(&node.name, format_args!("has the unknown op `{}`, {problem}", node.op)).help(
                "use a SavedModel or a MetaGraph, which declares its ops, or feed or prune this node",
            )
        })
    }

    /// The names by which a function reads the outputs of the vertex at `index`.
    pub(super) fn output_names(&self, index: usize) -> Vec<String> {
        let readers = &self.0[&index];
        if !are_named(readers) {
            return Vec::new();
        }
        readers.keys().map(|(output, index)| format!("{output}:{index}")).collect()
    }

    /// Which result of its source an edge in a function means.
    pub(super) fn position(&self, edge: Edge<'_>) -> Option<usize> {
        let readers = self.0.get(&edge.source)?;
        readers.binary_search_by(|&port, _| port.cmp(&(edge.output, edge.index))).ok()
    }
}

/// The element types that `node` takes, or none if they are not known.
fn input_types(node: &NodeDef, library: &mut Library<'_>) -> Result<Types> {
    let kind = library.kind(&node.op);
    let Some(ty) = &kind.ty else { return Ok(Types::new()) };
    Ok(types_of(&ty.inputs, &node::read_attrs(node, library)?).unwrap_or_default())
}

fn are_named(readers: &Readers<'_>) -> bool {
    readers.keys().any(|(output, _)| !output.is_empty())
}

fn guess_types(readers: &Readers<'_>, attrs: &Dict) -> Option<Types> {
    let declared = TYPE_ATTRS.iter().find_map(|key| attrs.get(key));
    let listed = declared.and_then(Attr::as_array);
    let declared_at = |index: usize| listed.map_or(declared, |types| types.get(index))?.as_type();
    if are_named(readers) {
        return readers.iter().map(|(&(_, index), read)| read.or(declared_at(index))).collect();
    }
    let read = readers.last().map(|(&(_, last), _)| last.saturating_add(1));
    let described = attrs.get(OUTPUT_SHAPES).and_then(Attr::as_array).or(listed).map(<[_]>::len);
    let count = read.max(described).or(declared.and(Some(1)))?;
    if count > MAX_TENSORS {
        return None;
    }
    let read_at = |index| readers.get(&("", index)).copied().flatten();
    (0..count).map(|index| read_at(index).or(declared_at(index))).collect()
}
