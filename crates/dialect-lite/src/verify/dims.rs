//! What the rules for shapes share.

use atoll_dialect_tf::types::merge_dims;
use atoll_ir_core::{Body, Op, Type};

/// The most numbers in a shape, a permutation or a list of sizes that are looked at.
const MAX_NUMBERS: usize = 1 << 16;

/// What is wrong, as the rest of a sentence about the op.
pub(super) type Check = Result<(), String>;

/// The numbers in an operand of `op`, if it is a constant.
pub(super) fn numbers(ir: &Body, op: Op, index: usize) -> Option<Vec<i64>> {
    let dense = ir.constant(ir.operand(op, index))?.as_dense()?;
    if dense.len() <= MAX_NUMBERS { dense.to_ints() } else { None }
}

/// Checks that `output` can be of the `shape` that the operands give it.
pub(super) fn returns(output: Type, shape: &[i64]) -> Check {
    if output.shape().is_none_or(|own| merge_dims(own, shape).is_some()) {
        return Ok(());
    }
    Err(format!("returns `{output}`, but its operands make `{}`", output.with_shape(shape)))
}

/// `axis` counted from the front.
pub(super) fn axis(axis: i64, rank: usize) -> Result<usize, String> {
    let forward = if axis < 0 { axis + rank as i64 } else { axis };
    if (0..rank as i64).contains(&forward) {
        return Ok(forward as usize);
    }
    Err(format!("has the axis {axis}, but a rank of {rank}"))
}
