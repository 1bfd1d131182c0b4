//! Stops a `WhileRegion` from carrying values that only feed themselves.
//!
//! ```text
//! %i, %unused = "tf.WhileRegion"(%i0, %x0)          %i = "tf.WhileRegion"(%i0)
//!   body(%i, %x): yield next(%i), neg(%x)     =>      body(%i): yield next(%i)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::WhileRegion;
use atoll_ir_core::rewrite::Greedy;

/// `--tf-remove-unused-while-results`.
pub static REMOVE_UNUSED_WHILE_RESULTS: Pass = Pass::per_function(
    "tf-remove-unused-while-results",
    "Removes the values of a `WhileRegion` that nothing but their own next step needs.",
    |ir, cx| {
        for while_op in ir.snapshot::<WhileRegion>() {
            prune(ir, while_op);
        }
        Greedy::new(cx.registry()).run(ir, &mut |_, _| false);
        Ok(())
    },
);

fn prune(ir: &mut Body, while_op: WhileRegion) {
    let count = ir.results(while_op).len();
    let is_kept: Vec<bool> = (0..count).map(|index| !release(ir, while_op, index)).collect();
    if is_kept.iter().all(|&kept| kept) {
        return;
    }
    let (cond, body) = (while_op.cond_block(ir), while_op.body_block(ir));
    ir.retain_operands(ir.block_terminator(body), |index, _| is_kept[index]);
    ir.retain_args(cond, |index| is_kept[index]);
    ir.retain_args(body, |index| is_kept[index]);
    ir.retain_operands(while_op, |index, _| is_kept[index]);
    ir.retain_results(while_op, |index| is_kept[index]);
}

/// If the value at `index` is not needed, makes the body pass it on untouched, and says so.
fn release(ir: &mut Body, while_op: WhileRegion, index: usize) -> bool {
    let (cond, body) = (while_op.cond_block(ir), while_op.body_block(ir));
    if ir.has_uses(while_op.outputs(ir)[index]) || ir.has_uses(ir.args(cond)[index]) {
        return false;
    }
    let (end, arg) = (ir.block_terminator(body), ir.args(body)[index]);
    let is_own_slot = |at: Use| at.op == end && at.index == index;
    let step = ir.defining_op(ir.operand(end, index)).filter(|&op| {
        ir.parent_block(op) == Some(body)
            && ir.results(op).iter().all(|&result| ir.uses(result).all(is_own_slot))
            && ir.bool_attr(op, keys::IS_STATELESS).unwrap_or_else(|| ir.is_removable(op))
    });
    if !ir.uses(arg).all(|at| is_own_slot(at) || Some(at.op) == step) {
        return false;
    }
    ir.set_operand(end, index, arg);
    if let Some(step) = step {
        ir.erase(step);
    }
    true
}
