//! Replaces the first version of the partitioned input and output ops with the second.
//!
//! ```text
//! "tf.TPUPartitionedInput"(%a, %b)   =>   "tf.TPUPartitionedInputV2"(%a, %b)
//!   <{partition_dim = 1}>                   <{is_packed = false, partition_dims = [1, 2]}>
//! ```

use super::partitioned::sharding_attrs;
use crate::prelude::*;
use atoll_dialect_tpu::ops::{
    IS_PACKED, PARTITION_DIMS, PartitionedInput, PartitionedInputV1, PartitionedOutput,
    PartitionedOutputV1, ReplicateMetadata,
};

/// `--tf-tpu-partitioned-op-conversion`.
pub static PARTITIONED_OP_CONVERSION: Pass = Pass::per_function(
    "tf-tpu-partitioned-op-conversion",
    "Replaces `TPUPartitionedInput` and `TPUPartitionedOutput` with their `V2` forms.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    if !ir.contains(PartitionedInputV1::DEF) && !ir.contains(PartitionedOutputV1::DEF) {
        return Ok(());
    }
    let cores = match ir.snapshot::<ReplicateMetadata>()[..] {
        [only] => ir.int_attr(only, keys::NUM_CORES_PER_REPLICA),
        _ => None,
    };
    for op in ir.snapshot_of(&[PartitionedInputV1::DEF, PartitionedOutputV1::DEF]) {
        let input = ir.cast::<PartitionedInputV1>(op);
        let dim = match input {
            Some(input) => input.partition_dim(ir),
            None => PartitionedOutputV1::assume(op).partition_dim(ir),
        };
        let dims = partition_dims(ir, op, dim, cores)?;
        let attrs = sharding_attrs(ir, op).with(PARTITION_DIMS, Attr::array(dims));
        if input.is_some() {
            ir.set_kind(op, PartitionedInput::DEF);
            ir.set_attrs(op, attrs.with(IS_PACKED, false));
        } else {
            ir.set_kind(op, PartitionedOutput::DEF);
            ir.set_attrs(op, attrs);
        }
    }
    Ok(())
}

/// The number of parts along each dimension, or nothing if each core has the whole tensor.
fn partition_dims(ir: &Body, op: Op, dim: i64, cores: Option<i64>) -> Result<Vec<i64>> {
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
    let Ok(dim) = usize::try_from(dim) else {
        return Ok(Vec::new());
    };
    if dim >= rank {
        return Err(ir.error(op, format!("divides dimension {dim} of a tensor of rank {rank}")));
    }
    let Some(cores) = cores else {
        return Err(ir
            .error(op, "is partitioned, but nothing says how many cores a replica has")
            .help("its function needs one `TPUReplicateMetadata`, with `num_cores_per_replica`"));
    };
    let parts = ir.operands(op).len();
    if ir.isa::<PartitionedInputV1>(op) && parts as i64 != cores {
        return Err(ir.error(op, format!("has {parts} part(s), but a replica has {cores} core(s)")));
    }
    Ok((0..rank).map(|index| if index == dim { cores } else { 1 }).collect())
}
