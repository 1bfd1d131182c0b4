//! Turns a replicated input of partitioned inputs inside out, so that each core's part can become
//! an argument of the `replicate`.
//!
//! ```text
//! %p = TPUPartitionedInputV2(%a0, %a1)        %c0 = TPUReplicatedInput(%a0, %b0)
//! %q = TPUPartitionedInputV2(%b0, %b1)   =>   %c1 = TPUReplicatedInput(%a1, %b1)
//! %x = TPUReplicatedInput(%p, %q)             %x = TPUPartitionedInputV2(%c0, %c1)
//! ```

use super::partitioned::{count_parts, erase_unused_inputs};
use crate::prelude::*;
use atoll_dialect_tf::ops::WithAttrs;
use atoll_dialect_tpu::ops::{PartitionedInput, ReplicateMetadata, ReplicatedInput};

/// `--tf-tpu-reorder-replicate-partitioned-inputs`.
pub static REORDER_PARTITIONED_INPUTS: Pass = Pass::per_function(
    "tf-tpu-reorder-replicate-partitioned-inputs",
    "Makes each replicated input of partitioned inputs a partitioned input of replicated ones.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    if !ir.contains(PartitionedInput::DEF) {
        return Ok(());
    }
    let mut cores_in: HashMap<Option<Block>, i64> = HashMap::new();
    let mut cores_of: HashMap<Bytes, i64> = HashMap::new();
    for metadata in ir.snapshot::<ReplicateMetadata>() {
        let cores = metadata.num_cores_per_replica(ir);
        cores_in.entry(ir.parent_block(metadata)).or_insert(cores);
        let cluster = ir.bytes_attr(metadata, keys::REPLICATION_INFO);
        cores_of.extend(cluster.map(|name| (name.clone(), cores)));
    }
    for input in ir.snapshot::<ReplicatedInput>() {
        let replicas: Vec<PartitionedInput> =
            input.inputs(ir).iter().filter_map(|&value| ir.defined_by(value)).collect();
        if let Some(&first) = replicas.first() {
            check_alike(ir, input, &replicas)?;
            let own = ir
                .result_users(input)
                .find_map(|user| cores_of.get(ir.bytes_attr(user, keys::REPLICATION_INFO)?));
            let cores = own.or_else(|| cores_in.get(&ir.parent_block(input)));
            let cores = count_parts(ir, first, cores.copied())?;
            reorder(ir, input, &replicas, cores);
        }
    }
    erase_unused_inputs(ir);
    Ok(())
}

/// Checks that every replica's tensor is partitioned, and all in the same way.
fn check_alike(ir: &Body, input: ReplicatedInput, replicas: &[PartitionedInput]) -> Result {
    if replicas.len() != input.inputs(ir).len() {
        return Err(ir.error(input, "takes a partitioned input for some replicas, but not all"));
    }
    let first = replicas[0];
    let dims = first.partition_dims(ir);
    for &other in &replicas[1..] {
        let what = if other.is_packed(ir) != first.is_packed(ir) {
            "packing"
        } else if other.partition_dims(ir) != dims {
            "`partition_dims`"
        } else if other.parts(ir).len() != first.parts(ir).len() {
            "number of parts"
        } else if ir.attr(other, keys::XLA_SHARDING) != ir.attr(first, keys::XLA_SHARDING) {
            "sharding"
        } else {
            continue;
        };
        return Err(ir
            .error(input, format!("takes partitioned inputs that differ in their {what}"))
            .note(ir.loc(first), "this is the first replica's")
            .note(ir.loc(other), "this one differs"));
    }
    Ok(())
}

fn reorder(ir: &mut Body, input: ReplicatedInput, replicas: &[PartitionedInput], cores: usize) {
    let (first, ty) = (replicas[0], ir.ty(input.output(ir)));
    let mut b = ir.before(input);
    let mut parts = Vec::with_capacity(cores);
    for core in 0..cores {
        let mut operands: Vec<Value> = replicas.iter().filter_map(|p| p.part(&b, core)).collect();
        let is_packed = first.is_packed(&b) && operands.iter().all(|&value| value == operands[0]);
        if is_packed {
            operands.truncate(1);
        }
        parts
            .push(input.build_alike(&mut b, &operands).set_is_packed(&mut b, is_packed).output(&b));
    }
    let (dims, attrs) = (first.partition_dims(&b), b.attrs(first).clone());
    let whole = PartitionedInput::build(&mut b.located_as(first), &parts, ty, &dims);
    whole.with_attrs(ir, &attrs).set_is_packed(ir, false);
    ir.replace_op(input, &[whole.output(ir)]);
}
