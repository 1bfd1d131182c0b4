//! Replaces the first version of the partitioned input and output ops with the second.
//!
//! ```text
//! "tf.TPUPartitionedInput"(%a, %b)   =>   "tf.TPUPartitionedInputV2"(%a, %b)
//!   <{partition_dim = 1}>                   <{is_packed = false, partition_dims = [1, 2]}>
//! ```

use super::partitioned::sharding_attrs;
use crate::prelude::*;
use atoll_dialect_tpu::ops::{IS_PACKED, PARTITION_DIMS};

/// `--tf-tpu-partitioned-op-conversion`.
pub static PARTITIONED_OP_CONVERSION: Pass = Pass::per_function(
    "tf-tpu-partitioned-op-conversion",
    "Replaces `TPUPartitionedInput` and `TPUPartitionedOutput` with their `V2` forms.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for op in ir.snapshot_of(&[Tf::TPUPartitionedInput, Tf::TPUPartitionedOutput]) {
        let is_input = ir.is(op, Tf::TPUPartitionedInput);
        let parts = if is_input { ir.operands(op) } else { ir.results(op) };
        let dims = partition_dims(ir, op, parts.len())?;
        let attrs = sharding_attrs(ir, op).with(PARTITION_DIMS, Attr::array(dims));
        if is_input {
            ir.set_kind(op, Tf::TPUPartitionedInputV2);
            ir.set_attrs(op, attrs.with(IS_PACKED, false));
        } else {
            ir.set_kind(op, Tf::TPUPartitionedOutputV2);
            ir.set_attrs(op, attrs);
        }
    }
    Ok(())
}

/// The number of parts along each dimension, or nothing if each core has the whole tensor.
fn partition_dims(ir: &Body, op: Op, parts: usize) -> Result<Vec<i64>> {
    let Some(&operand) = ir.operands(op).first() else {
        return Err(ir.error(op, "has no operands"));
    };
    let ty = match types::subtypes(ir.ty(operand)) {
        &[stored] if types::is_resource(ir.ty(operand)) => Some(stored),
        _ => Some(ir.ty(operand)).filter(|&ty| !types::is_resource(ty)),
    };
    let Some(rank) = ty.and_then(Type::rank) else {
        let error = ir.error(op, format!("needs a known rank, but takes `{}`", ir.ty(operand)));
        return Err(error.help("run `--tf-shape-inference` first"));
    };
    let Ok(dim) = usize::try_from(ir.int_attr(op, "partition_dim").unwrap_or(0)) else {
        return Ok(Vec::new());
    };
    if dim >= rank {
        return Err(ir.error(op, format!("divides dimension {dim} of a tensor of rank {rank}")));
    }
    Ok((0..rank).map(|index| if index == dim { parts as i64 } else { 1 }).collect())
}
