//! What several passes on islands share.

use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};
use atoll_dialect_tf::ops::{Identity, IdentityN, NoOp};

/// The graph that is all of the function's body.
pub(super) fn only_graph(ir: &Body) -> Result<Graph> {
    Graph::of_function(ir).ok_or_else(|| {
        let error = ir
            .error(ir.root(), "must hold one `tf_executor.graph` and nothing else")
            .help("run `--tf-functional-to-executor-conversion` first");
        match ir.all_ops().next().filter(|&op| !ir.isa::<Graph>(op)) {
            Some(first) => error.note(ir.loc(first), "it starts with this op"),
            None => error,
        }
    })
}

/// The one op of `island`.
pub(super) fn only_op(ir: &Body, island: Island) -> Result<Op> {
    island.wrapped_op(ir).ok_or_else(|| {
        ir.error(island, "must hold one op and yield exactly its results")
            .help("run `--tf-executor-break-up-islands` first")
    })
}

/// If `island` holds only its yield, gives it an op that passes the yielded values on.
pub(crate) fn fill_if_empty(ir: &mut Body, island: Island) -> Result {
    let end = island.yield_op(ir);
    if ir.prev_op(end).is_some() {
        return Ok(());
    }
    let (values, types) = (ir.operands(end).to_vec(), ir.operand_types(end));
    if let Some(ty) = types.iter().find(|&&ty| !types::is_tf_tensor(ty)) {
        let message = format!("has no op and passes on a `{ty}`, which `tf.Identity` cannot take");
        return Err(ir.error(island, message).help("every value of a graph must be a tensor"));
    }
    let mut b = ir.before(end).located_as(island);
    let op = match *values {
        [] => NoOp::build(&mut b).op(),
        [value] => Identity::build_as(&mut b, value, types[0]).op(),
        _ => IdentityN::build(&mut b, &values, &types).op(),
    };
    let results = ir.results(op).to_vec();
    ir.set_operands(end, &results);
    Ok(())
}

/// The nodes of its own graph whose results `node`, or any op inside it, uses. They may repeat.
pub(super) fn producers(ir: &Body, node: Op) -> impl Iterator<Item = Op> {
    let block = ir.parent_block(node);
    let inputs = ir.walk(node).flat_map(|op| ir.operands(op));
    inputs
        .filter_map(|&input| ir.defining_op(input))
        .filter(move |&op| ir.parent_block(op) == block)
}

/// The nodes of the graph of `node` that use `values`, at any depth. They may repeat.
pub(super) fn consumers(ir: &Body, node: Op, values: &[Value]) -> impl Iterator<Item = Op> {
    let block = ir.parent_block(node);
    let users = values.iter().flat_map(|&value| ir.users(value));
    users.filter_map(move |user| ir.ancestor_in(block?, user))
}

/// Replaces `islands` with one that has the place and location of `anchor`, waits for `controls`,
/// runs their ops in the order given, and has as outputs those of theirs that other nodes use.
pub(super) fn merge(
    ir: &mut Body,
    islands: &[Island],
    anchor: Island,

    controls: &[Value],
) -> Island {
    let merged = Island::build(&mut ir.before(anchor), controls, |_| []);
    let (end, control) = (merged.yield_op(ir), merged.control(ir));
    // The old yields come along for a moment, so that what they use counts as used inside.
    let yields: Vec<_> = islands.iter().map(|island| island.yield_op(ir)).collect();
    for (&island, &old) in islands.iter().zip(&yields) {
        ir.move_body_before(island, end);
        ir.move_before(old, end);
        ir.set_operands(island, &[]);
    }
    for (&island, &old) in islands.iter().zip(&yields) {
        for index in 0..island.outputs(ir).len() {
            let (output, inner) = (ir.result(island, index), ir.operand(old, index));
            ir.replace_uses_if(output, inner, |ir, at| ir.is_inside(at.op, merged));
            if ir.has_uses(output) {
                let outer = ir.insert_result(merged, ir.operands(end).len(), ir.ty(output));
                ir.push_operand(end, inner);
                ir.replace_uses(output, outer);
            }
        }
        ir.replace_uses(island.control(ir), control);
        ir.erase(old);
        ir.erase(island);
    }
    merged
}
