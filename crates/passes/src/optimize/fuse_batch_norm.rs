//! Fuses a batch norm for inference with the `Relu` after it, and with a sum between them.
//!
//! ```text
//! %y = "tf.FusedBatchNormV3"(%x, ...)
//! "tf.Relu"("tf.AddV2"(%y, %side))      =>   "tf._FusedBatchNormEx"(%x, ..., %side) {"Relu"}
//! ```

use crate::prelude::*;
use crate::rewrite::{replace_refined, rewrite_greedily};
use atoll_dialect_tf::ops::{AddV2, FusedBatchNormEx, FusedBatchNormV3, Relu};

/// `--tf-gpu-op-fusion`.
pub static FUSE_BATCH_NORM: Pass = Pass::per_function(
    "tf-gpu-op-fusion",
    "Fuses each batch norm for inference with the sum and the `Relu` that follow it.",
    |ir, cx| rewrite_greedily(ir, cx, fuse),
);

fn fuse(ir: &mut Body, op: Op) -> Option<()> {
    let relu = ir.cast::<Relu>(op)?;
    let features = relu.features(ir);
    let sum = ir.defined_by::<AddV2>(features);
    let (y, side) = match sum.map(|sum| (sum.x(ir), sum.y(ir))) {
        None => (features, None),
        Some((x, y)) if ir.defined_by::<FusedBatchNormV3>(x).is_some() => (x, Some(y)),
        Some((x, y)) => (y, Some(x)),
    };
    let norm = ir.defined_by::<FusedBatchNormV3>(y).filter(|norm| norm.y(ir) == y)?;
    if norm.is_training(ir) || ir.only_use(y).is_none() {
        return None;
    }
    if let Some((sum, side)) = sum.zip(side) {
        // The kernel does not broadcast its side input.
        if !types::shapes_compatible(ir.ty(side), ir.ty(y)) || !can_sink_to(ir, norm, sum.op()) {
            return None;
        }
        ir.move_before(norm, sum);
        ir.push_operand(norm, side);
        replace_refined(ir, features, y);
        ir.erase(sum);
    }
    ir.set_kind(norm, Tf::_FusedBatchNormEx);
    if ir.only_use(y).is_some_and(|only| only.op == op) {
        ir.set_attr(norm, FusedBatchNormEx::ACTIVATION_MODE, "Relu");
        replace_refined(ir, relu.activations(ir), y);
        ir.erase(relu);
    }
    Some(())
}

/// Whether `norm` still comes before all its users if it moves to just before `sum`.
fn can_sink_to(ir: &Body, norm: FusedBatchNormV3, sum: Op) -> bool {
    let user_in_block = |user| ir.ancestor_in(ir.parent_block(sum)?, user);
    ir.result_users(norm).all(|user| user_in_block(user).is_some_and(|it| !ir.is_before(it, sum)))
}
