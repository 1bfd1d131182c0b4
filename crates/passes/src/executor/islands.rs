//! What several passes on islands share.

use crate::prelude::*;
use atoll_dialect_executor::{Graph, Island};

/// The graph that is all of the function's body.
pub(super) fn only_graph(ir: &Body) -> Result<Graph> {
    Graph::of_function(ir).ok_or_else(|| {
        ir.error(ir.root(), "must hold one `tf_executor.graph` and nothing else")
            .help("run `--tf-functional-to-executor-conversion` first")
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
pub(super) fn fill_if_empty(ir: &mut Body, island: Island) {
    let end = island.yield_op(ir);
    if ir.prev_op(end).is_some() {
        return;
    }
    let (values, types) = (ir.operands(end).to_vec(), ir.operand_types(end));
    let kind = match values.len() {
        0 => Tf::NoOp,
        1 => Tf::Identity,
        _ => Tf::IdentityN,
    };
    let op = ir.before(end).located_as(island).op(kind, &values, &types, Dict::EMPTY);
    let results = ir.results(op).to_vec();
    ir.set_operands(end, &results);
}
