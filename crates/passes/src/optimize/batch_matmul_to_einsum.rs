//! Writes batched products as `Einsum`.
//!
//! ```text
//! "tf.BatchMatMulV2"(%x, %y) {adj_y}   =>   "tf.Einsum"(%x, %y) {"...mk,...nk->...mn"}
//! ```

use super::batch_matmul::Factor;
use crate::prelude::*;
use crate::rewrite::rewrite_greedily;
use atoll_dialect_tf::ops::Einsum;

/// `--tf-batch-matmul-to-tf-einsum`.
pub static BATCH_MATMUL_TO_EINSUM: Pass = Pass::per_function(
    "tf-batch-matmul-to-tf-einsum",
    "Replaces each `BatchMatMul` and `BatchMatMulV2` with an `Einsum`.",
    |ir, cx| rewrite_greedily(ir, cx, to_einsum),
);

fn to_einsum(ir: &mut Body, op: Op) -> Option<()> {
    let [x, y] = Factor::pair(ir, op)?;
    if ir.is(op, Tf::BatchMatMulV3) || x.is_conjugated(ir) || y.is_conjugated(ir) {
        return None;
    }
    let left = if x.is_transposed { "km" } else { "mk" };
    let right = if y.is_transposed { "nk" } else { "kn" };
    let (ty, equation) = (ir.ty(ir.result(op, 0)), format!("...{left},...{right}->...mn"));
    let einsum = Einsum::build(&mut ir.before(op), &[x.value, y.value], ty, equation);
    ir.replace_with_op(op, einsum);
    Some(())
}
