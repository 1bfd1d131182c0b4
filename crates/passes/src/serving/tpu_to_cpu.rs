//! Takes the TPU ops out of a functional model with one replica, and then folds it.
//!
//! ```text
//! "tf.TPUPartitionedCall"(%x, %core) {f = @g}   =>   "tf.PartitionedCall"(%x) {f = @g}
//! "tf.Abs"("tf.TPUReplicatedInput"(%x))         =>   "tf.Abs"(%x)
//! ```
//!
//! `atoll to-cpu` does the same for whole files, with any number of replicas.

use crate::prelude::*;
use atoll_dialect_tf::ops::{self, BatchFunction, Identity, PartitionedCall, Yield};
use atoll_ir_core::ops::func::{ARG_ATTRS, RES_ATTRS};
use atoll_ir_core::rewrite::Greedy;

/// `--quant-convert-tpu-model-to-cpu`.
pub static TPU_TO_CPU: Pass = Pass::per_function(
    "quant-convert-tpu-model-to-cpu",
    "Removes the TPU ops and the batching of a model with one replica.",
    run,
);

const FORWARDED: [Tf; 2] = [Tf::TPUReplicatedInput, Tf::TPUReplicatedOutput];
const DROPPED: [Tf; 3] =
    [Tf::TPUReplicateMetadata, Tf::TPUCompilationResult, Tf::TPUOrdinalSelector];

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    for op in ir.snapshot_of(&[Tf::TPUPartitionedCall, Tf::BatchFunction]) {
        let Some(callee) = ir.attr(op, keys::F).cloned() else { continue };
        let (args, results) = (ops::call_args(ir, op).to_vec(), ir.result_types(op));
        let call = PartitionedCall::build(&mut ir.before(op), callee, &args, &results);
        if ir.isa::<BatchFunction>(op) {
            for key in [ARG_ATTRS, RES_ATTRS] {
                ir.set_attr(call, key, Attr::array::<Attr>([]));
            }
        }
        ir.replace_with_op(op, call);
    }
    for op in ir.snapshot_of(&FORWARDED) {
        let about = |ir: &Body, message: &str| {
            ir.error(op, message).help("convert the model's own file with `atoll to-cpu`")
        };
        let (&[input, ..], &[output, ref others @ ..]) = (ir.operands(op), ir.results(op)) else {
            return Err(about(ir, "is for no replica"));
        };
        if others.iter().any(|&other| ir.has_uses(other)) {
            return Err(about(ir, "is for several replicas, and this pass converts only one"));
        }
        if ir.operands(op).len() > 1 {
            ir.warn(about(ir, "is for several replicas, and this pass keeps only the first"));
        }
        ir.replace_uses(output, input);
        ir.erase(op);
    }
    for op in ir.snapshot_of(&DROPPED) {
        if let Some(user) = ir.result_users(op).next() {
            let error = ir.error(op, "has no value on a CPU, but its result is used");
            return Err(error.note(ir.loc(user), "used here"));
        }
        ir.erase(op);
    }
    Greedy::new(cx.registry()).run(ir, &mut |ir, op| {
        skip_identity(ir, op) || ir.remove_attr(op, keys::TPU_REPLICATE).is_some()
    });
    Ok(())
}

/// Removes an identity, unless a user may depend on its type.
fn skip_identity(ir: &mut Body, op: Op) -> bool {
    let Some(identity) = ir.cast::<Identity>(op) else { return false };
    let is_lenient = |user| ops::is_tf_op(ir, user) && !ir.isa::<Yield>(user);
    let can_skip = ir.result_users(op).all(is_lenient);
    if can_skip {
        ir.replace_op(op, &[identity.input(ir)]);
    }
    can_skip
}
