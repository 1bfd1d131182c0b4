//! Sends to the host each `Identity` or `Cast` at the start of a cluster that only feeds the host,
//! so that its operand need not go to the device and back.
//!
//! ```text
//! %a = "tf.Cast"(%x)                                 %a = "tf.Cast"(%x) {_xla_outside_compilation = ""}
//! "tf.B"(%a) {_xla_outside_compilation = "0"}   =>   "tf.B"(%a) {_xla_outside_compilation = "0"}
//! ```

use super::host::{all_operands, is_marked, producer_in};
use crate::prelude::*;
use crate::remarks;
use atoll_dialect_device::Cluster;

/// `--tf-tpu-host-computation-expansion`.
pub static HOST_COMPUTATION_EXPANSION: Pass = Pass::per_function(
    "tf-tpu-host-computation-expansion",
    "Sends to the host the casts and identities at the start of a cluster that only feed the host.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    if !ir.may_have_attr(keys::OUTSIDE_COMPILATION) {
        return Ok(());
    }
    for cluster in ir.snapshot::<Cluster>() {
        let block = ir.body(cluster);
        if !ir.ops(block).any(|op| is_marked(ir, op)) {
            continue;
        }
        // Later ops first, so that a chain of them moves as a whole.
        for op in leading_ops(ir, block).into_iter().rev() {
            let feeds_host =
                !ir.is_unused(op) && ir.result_users(op).all(|user| is_marked(ir, user));
            if feeds_host && !is_marked(ir, op) {
                ir.set_attr(op, keys::OUTSIDE_COMPILATION, "");
                ir.remark(op, || {
                    Remark::new(remarks::HOST_NEIGHBOUR, "only the host uses its result")
                });
            }
        }
    }
    Ok(())
}

/// The marked or trivial ops of `block` that depend on no other kind of op in it.
fn leading_ops(ir: &Body, block: Block) -> IndexSet<Op> {
    let mut leading = IndexSet::default();
    for op in ir.ops_without_terminator(block) {
        let can_move = is_marked(ir, op) || matches!(Tf::of(ir, op), Some(Tf::Cast | Tf::Identity));
        if can_move
            && all_operands(ir, op)
                .filter_map(|value| producer_in(ir, block, value))
                .all(|producer| leading.contains(&producer))
        {
            leading.insert(op);
        }
    }
    leading
}
