//! What the passes over partitioned inputs and outputs have in common.

use crate::prelude::*;
use atoll_dialect_tpu::ops::{PartitionedInput, XLA_SHARDING_V2};

/// The most cores that a replica may have. A packed input asks for an op for each.
const MAX_CORES: usize = 1 << 16;

/// The attributes of `op` that say how its tensor is sharded.
pub(super) fn sharding_attrs(ir: &Body, op: impl Into<Op>) -> Dict {
    ir.attrs(op).filtered(|key, _| key == keys::XLA_SHARDING || key == XLA_SHARDING_V2)
}

/// The number of parts of `input`, on a replica that is said to have `cores` cores.
pub(super) fn count_parts(ir: &Body, input: PartitionedInput, cores: Option<i64>) -> Result<usize> {
    let operands = input.parts(ir).len();
    match (cores, input.is_packed(ir)) {
        (None, false) => Ok(operands),
        (Some(cores), false) if cores == operands as i64 => Ok(operands),
        (Some(cores), false) => Err(ir
            .error(input, format!("has {operands} part(s), but a replica has {cores} core(s)"))
            .help("pass one part for each core, or pack them into one")),
        (None, true) => Err(ir
            .error(input, "is packed, but nothing says how many cores a replica has")
            .help("set `num_cores_per_replica` on its cluster")),
        (Some(cores), true) => usize::try_from(cores)
            .ok()
            .filter(|cores| operands > 0 && (1..=MAX_CORES).contains(cores))
            .ok_or_else(|| {
                ir.error(
                    input,
                    format!("cannot be unpacked for {cores} cores; the limit is {MAX_CORES}"),
                )
            }),
    }
}

/// Erases the partitioned inputs that nothing uses.
pub(super) fn erase_unused_inputs(ir: &mut Body) {
    for input in ir.snapshot::<PartitionedInput>() {
        if ir.is_unused(input) {
            ir.erase(input);
        }
    }
}
