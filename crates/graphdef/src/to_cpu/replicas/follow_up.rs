//! Adds work that must run whenever a write does, and be done before anything that waits for it.

use crate::graph::NodeId;
use crate::graph::builder::{Builder, identities, no_op};
use crate::graph::program::{FunctionId, Program};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

/// Moves the write `id` to a new node, for `add` to follow. `id` then hands on its results, after
/// the nodes that `add` returns.
pub(super) fn follow_write(
    program: &mut Program,
    function: FunctionId,
    id: NodeId,
    add: impl FnOnce(&mut Builder<'_>, NodeId) -> Vec<NodeId>,
) -> Result {
    let mut write = program[function].body[id].clone();
    let types = match (program.find(&write.op), &*write.op) {
        (Some(callee), _) => {
            let types = program[callee].result_types();
            types.ok_or_else(|| write.error("writes a variable in a function of no fixed type"))?
        }
        _ if write.output_count() == Some(0) => Vec::new(),
        _ if write.is_while() => write.types("T")?,
        _ if program.first_argument(&write).is_some() => write.types("Tout")?,
        (_, "RngReadAndSkip") => vec![Type::I64],
        (_, "ResourceCountUpTo") => vec![write.ty("T")?],
        // The rest draw numbers from a generator.
        _ => vec![write.ty("dtype")?],
    };
    write.attr.remove(keys::CLASS);
    let b = &mut Builder::in_cluster(&mut program[function].body, id);
    let write = b.add_as("update", write).node;
    let added = add(b, write);
    let results = (0..types.len()).map(|port| write.output(port));
    let done = if types.is_empty() { no_op([]) } else { identities(results, &types) };
    b.replace(id, done.after(added));
    Ok(())
}
