//! The ops that divide a replica's tensors among its cores.
//!
//! `partition_dims` has the number of parts along each dimension. If it is empty, each part is the
//! whole tensor. See [`Sharding`](crate::Sharding) for the encoding of a sharding.

use atoll_dialect_tf::{Tf, keys, tf_op, tf_view};
use atoll_ir_core::{Attr, Body, Builder, Bytes, Key, Result, Value, dict};

/// On an input op, that its one operand serves every replica or core.
pub const IS_PACKED: Key = PartitionedInput::IS_PACKED;
/// On a partitioned input or output, the number of parts along each dimension.
pub const PARTITION_DIMS: Key = PartitionedInput::PARTITION_DIMS;
/// Beside [`keys::XLA_SHARDING`], the same sharding in a shorter form.
pub const XLA_SHARDING_V2: Key = "_XlaShardingV2";

tf_op! {
    /// Joins the parts of a tensor, one for each core. If it is packed, one operand serves them all.
    pub struct PartitionedInput = TPUPartitionedInputV2(parts: List) -> (output);
    required partition_dims: Ints;
    optional is_packed: bool = false;
    optional sharding "_XlaSharding": Bytes;
}

impl PartitionedInput {
    /// The operand for the part at `index`. If the op is packed, that is always its first.
    pub fn part(self, ir: &Body, index: usize) -> Option<Value> {
        self.parts(ir).get(if self.is_packed(ir) { 0 } else { index }).copied()
    }

    pub(super) fn verify(self, ir: &Body) -> Result {
        let dims = ir.array_attr(self, Self::PARTITION_DIMS).unwrap_or_default();
        let wanted = if self.is_packed(ir) {
            1
        } else if dims.is_empty() {
            return Ok(());
        } else {
            dims.iter().filter_map(Attr::as_int).fold(1, i64::saturating_mul)
        };
        let count = self.parts(ir).len();
        if count as i64 != wanted {
            return Err(ir.error(self, format!("has {count} operand(s), but needs {wanted}")));
        }
        Ok(())
    }
}

tf_op! {
    /// Divides a tensor into a part for each core.
    pub struct PartitionedOutput = TPUPartitionedOutputV2(input) -> (parts: List);
    required partition_dims: Ints;
    optional sharding "_XlaSharding": Bytes;
}

tf_op! {
    /// The first version of [`PartitionedInput`]: it joins along one dimension, or none if that is negative.
    pub struct PartitionedInputV1 = TPUPartitionedInput(parts: List) -> (output);
    optional partition_dim: i64 = 0;
}

tf_op! {
    /// The first version of [`PartitionedOutput`]: it divides one dimension, or none if that is negative.
    pub struct PartitionedOutputV1 = TPUPartitionedOutput(input) -> (parts: List);
    optional partition_dim: i64 = 0;
}

tf_view! {
    /// Returns its operand, and says how it is divided among cores.
    pub struct XlaSharding = XlaSharding(input) -> (output);
    optional sharding: Bytes;
}

impl XlaSharding {
    /// Adds the op, and returns its result.
    pub fn build(b: &mut Builder<'_>, input: Value, sharding: &Bytes) -> Value {
        let attrs = dict! { keys::XLA_SHARDING => sharding, Self::SHARDING => sharding };
        let ty = b.ty(input);
        b.value(Tf::XlaSharding, &[input], ty, attrs)
    }
}

tf_op! {
    /// Gives each core its own part of a tensor, for code that is partitioned by hand.
    pub struct FullToShardShape = XlaSpmdFullToShardShape(input) -> (output);
    required manual_sharding: Bytes;
    optional dim: i64 = -1;
    optional unspecified_dims: Ints;
}

tf_op! {
    /// The inverse of [`FullToShardShape`].
    pub struct ShardToFullShape = XlaSpmdShardToFullShape(input) -> (output);
    required manual_sharding: Bytes;
    required full_shape: Attr;
    optional dim: i64 = -1;
    optional unspecified_dims: Ints;
}
