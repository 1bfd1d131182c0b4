//! Makes arguments and results of `_Arg` and `_Retval` nodes.

use super::body::Interface;
use super::error::error_at;
use super::library::Library;
use super::wiring::{Role, Vertex, Wiring};
use super::{node, result_types};
use crate::keys::{HANDLE_SHAPES, HANDLE_TYPES, OUTPUT_SHAPES};
use atoll_dialect_tf::keys;
use atoll_ir_core::intern;
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

const ARGUMENTS: [&str; 2] = ["_Arg", "_DeviceArg"];
const RESULTS: [&str; 2] = ["_Retval", "_DeviceRetval"];

/// Adds the arguments and results to `interface`, and returns their names.
pub(super) fn take<'g>(
    wiring: &mut Wiring<'g>,
    library: &mut Library<'_>,
    interface: &mut Interface<'g>,
) -> Result<[Vec<&'g str>; 2]> {
    let [mut inputs, mut outputs] = [Vec::new(), Vec::new()];
    // The arguments for all the variables on one device have the same attributes.
    let mut dicts = HashSet::new();
    for (index, attrs) in in_order(wiring, ARGUMENTS, library)? {
        let node = wiring.vertices[index].node;
        let Some(ty) = result_types::argument_type(&attrs) else {
            return Err(error_at(&node.name, "needs the attribute `T`, a type"));
        };
        wiring.vertices[index] = Vertex::argument(node, inputs.len());
        interface.args.push((ty, dicts.get_or_insert(end_attrs(node, &attrs)).clone()));
        inputs.push(&*node.name);
    }
    for (index, attrs) in in_order(wiring, RESULTS, library)? {
        let vertex = &mut wiring.vertices[index];
        let &[edge] = &vertex.data[..] else {
            return Err(error_at(&vertex.node.name, "must have one input"));
        };
        vertex.role = Role::Result;
        interface.results.push((edge, end_attrs(vertex.node, &attrs)));
        outputs.push(&*vertex.node.name);
    }
    Ok([inputs, outputs])
}

pub(super) fn is_end(node: &NodeDef) -> bool {
    ARGUMENTS.contains(&&*node.op) || RESULTS.contains(&&*node.op)
}

/// The vertices with one of `ops`, and their attributes, in order of their `index`.
fn in_order(
    wiring: &Wiring<'_>,
    ops: [&str; 2],
    library: &mut Library<'_>,
) -> Result<Vec<(usize, Dict)>> {
    let mut ends = Vec::new();
    for (index, vertex) in wiring.vertices.iter().enumerate() {
        if ops.contains(&&*vertex.node.op) {
            ends.push((index, node::read_attrs(vertex.node, library)?));
        }
    }
    let number = |attrs: &Dict| attrs.get("index").and_then(Attr::as_int);
    ends.sort_by_cached_key(|(_, attrs)| number(attrs));
    for (expected, (index, attrs)) in (0..).zip(&ends) {
        if number(attrs) != Some(expected) {
            let name = &wiring.vertices[*index].node.name;
            return Err(error_at(name, format_args!("should have the `index` {expected}"))
                .help(format!("number the `{}` nodes from 0, with no gap or repeat", ops[0])));
        }
    }
    Ok(ends)
}

/// The device of an argument or a result, and the attributes whose names mark them as optional.
fn end_attrs(node: &NodeDef, attrs: &Dict) -> Dict {
    let in_type = [OUTPUT_SHAPES, HANDLE_TYPES, HANDLE_SHAPES];
    let mut entries = Vec::new();
    for (key, value) in attrs.iter() {
        if key.starts_with('_') && !in_type.contains(&key) {
            entries.push((intern(&["tf.", key].concat()), value.clone()));
        }
    }
    if !node.device.is_empty() {
        entries.push((keys::ARG_DEVICE, node.device.as_str().into()));
    }
    Dict::from_entries(entries)
}
