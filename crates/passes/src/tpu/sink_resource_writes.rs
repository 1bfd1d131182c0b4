//! Moves each write of a `parallel_execute`'s result into the region that computes it.
//!
//! ```text
//! %r = parallel_execute {                     parallel_execute {
//!   return "tf.A"()                             "tf.AssignVariableOp"(%v, "tf.A"())
//! }, { ... }                           =>     }, { ... }
//! "tf.AssignVariableOp"(%v, %r)
//! ```

use super::visible::is_visible_at;
use crate::prelude::*;
use atoll_dialect_device::ParallelExecute;
use atoll_dialect_tf::ops::AssignVariable;

/// `--tf-tpu-parallel-execute-sink-resource-write`.
pub static SINK_RESOURCE_WRITES: Pass = Pass::per_function(
    "tf-tpu-parallel-execute-sink-resource-write",
    "Moves the writes of a `parallel_execute`'s results into its regions.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for parallel in ir.snapshot() {
        sink(ir, parallel);
    }
    Ok(())
}

fn sink(ir: &mut Body, parallel: ParallelExecute) {
    let mut is_kept = Vec::new();
    for region in 0..ir.regions(parallel).len() {
        let (end, first) = (ir.block_terminator(ir.region_block(parallel, region)), is_kept.len());
        for index in 0..ir.operands(end).len() {
            let write = sole_write(ir, parallel, ir.result(parallel, first + index));
            if let Some(write) = write {
                ir.move_before(write, end);
                write.set_value(ir, ir.operand(end, index));
            }
            is_kept.push(write.is_none());
        }
        if is_kept[first..].contains(&false) {
            ir.retain_operands(end, |index, _| is_kept[first + index]);
        }
    }
    if is_kept.contains(&false) {
        ir.retain_results(parallel, |index| is_kept[index]);
        ir.set_attrs(parallel, Dict::EMPTY);
    }
}

/// The one user of `result`, if it writes it to a variable whose handle exists before `parallel`.
fn sole_write(ir: &Body, parallel: ParallelExecute, result: Value) -> Option<AssignVariable> {
    let write = ir.cast::<AssignVariable>(ir.only_use(result)?.op)?;
    is_visible_at(ir, write.resource(ir), parallel.into()).then_some(write)
}
