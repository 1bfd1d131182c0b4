//! Reads and writes a packed variable on the replica's own TPU, which picks its part of it.
//!
//! ```text
//! replicate(%v as %r) {                replicate(%v as %r) {
//!   "tf.ReadVariableOp"(%r)       =>     launch {device = "TPU_REPLICATED_CORE_0"} {
//!   launch { "tf.TPUExecute"() }           "tf.ReadVariableOp"(%r)
//! ```

use crate::prelude::*;
use atoll_dialect_device::{Launch, Replicate};
use atoll_dialect_tpu::core_alias;

/// `--tf-tpu-colocate-composite-resource-ops`.
pub static COLOCATE_COMPOSITE_RESOURCES: Pass = Pass::per_function(
    "tf-tpu-colocate-composite-resource-ops",
    "Places the reads and writes of packed variables on each replica's first core.",
    run,
);

/// TensorFlow wraps an access once for each core. The launches after the first change nothing, and
/// must not nest without bound.
const MAX_LAUNCHES: usize = 64;

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let executes = ir.snapshot_of(&[Tf::TPUExecute, Tf::TPUExecuteAndUpdateVariables]);
    let replicate_of = |execute| {
        let launch = ir.cast::<Launch>(ir.parent_op(execute)?)?;
        launch.wrapped_op(ir).and(ir.enclosing::<Replicate>(launch))
    };
    let mut replicates = IndexMap::<Replicate, usize>::default();
    for replicate in executes.into_iter().filter_map(replicate_of) {
        *replicates.entry(replicate).or_default() += 1;
    }
    let core = core_alias(0);
    for (replicate, executes) in replicates {
        if replicate.devices(ir).is_some_and(|devices| devices.contains(&core)) {
            for op in packed_accesses(ir, replicate) {
                for _ in 0..executes.min(MAX_LAUNCHES) {
                    Launch::wrap(ir, core.as_str(), op);
                }
            }
        }
    }
    Ok(())
}

/// The reads and writes of the packed inputs of `replicate`.
fn packed_accesses(ir: &Body, replicate: Replicate) -> IndexSet<Op> {
    let (_replicated, packed) = replicate.args(ir);
    let (mut handles, mut accesses) = (packed.to_vec(), IndexSet::default());
    while let Some(handle) = handles.pop() {
        for Use { op, index } in ir.uses(handle) {
            match Tf::of(ir, op) {
                Some(Tf::Identity | Tf::IdentityN) => handles.extend(ir.results(op).get(index)),
                Some(Tf::ReadVariableOp | Tf::AssignVariableOp) => {
                    accesses.insert(op);
                }
                _ => {}
            }
        }
    }
    accesses
}
