//! Chains the ops that may have side effects, so that no later step and no delegate reorders them.
//!
//! ```text
//! tfl.assign_variable(%v, %x)      =>   %c = tfl.control_node controls tfl.assign_variable(%v, %x)
//! %y = tfl.read_variable(%v)            %y, %d = tfl.control_node(%c) controls tfl.read_variable(%v)
//! ```

use crate::prelude::*;
use atoll_dialect_lite::Tfl;
use atoll_dialect_lite::ops::{ControlNode, If, While};

/// `--tfl-pin-ops-with-side-effects`.
pub static PIN_SIDE_EFFECTS: Pass = Pass::per_function(
    "tfl-pin-ops-with-side-effects",
    "Chains the TFLite ops that may have side effects with control nodes.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    if let Some(&node) = ir.snapshot::<ControlNode>().first() {
        let error = ir.error(ir.root(), "has control nodes already");
        return Err(error.note(ir.loc(node), "this is the first"));
    }
    for block in ir.blocks(ir.func_region()).to_vec() {
        let mut last = None;
        for op in
            Vec::from_iter(ir.ops_without_terminator(block).filter(|&op| may_have_effects(ir, op)))
        {
            let node = ControlNode::wrap(ir, op, Option::as_slice(&last));
            last = Some(node.control(ir));
        }
    }
    Ok(())
}

/// Whether `op` touches a resource, or runs a subgraph that might.
fn may_have_effects(ir: &Body, op: Op) -> bool {
    let runs_subgraph =
        ir.isa::<If>(op) || ir.isa::<While>(op) || ir.is(op, Tfl::CallOnce) || ir.is(op, Tf::If);
    runs_subgraph
        || ir
            .operands(op)
            .iter()
            .chain(ir.results(op))
            .any(|&value| types::is_resource(ir.ty(value).element()))
}
