//! The ops that mark out a replicated computation, and divide its tensors among cores.

use atoll_dialect_tf::{Tf, keys};
use atoll_ir_core::{Attr, Body, Builder, Bytes, Dict, Key, Op, Type, Value, dict, view};

view! {
    /// Holds the settings of the cluster whose name it bears.
    pub struct ReplicateMetadata = Tf::TPUReplicateMetadata.def();
    /// Stands for a different operand in each replica.
    pub struct ReplicatedInput = Tf::TPUReplicatedInput.def();
    /// Has a result for each replica's value of its operand.
    pub struct ReplicatedOutput = Tf::TPUReplicatedOutput.def();
    /// Joins the parts of a tensor, one for each core.
    pub struct PartitionedInput = Tf::TPUPartitionedInputV2.def();
    /// Divides a tensor into a part for each core.
    pub struct PartitionedOutput = Tf::TPUPartitionedOutputV2.def();
    /// Returns its operand, and says how it is divided among cores.
    pub struct XlaSharding = Tf::XlaSharding.def();
}

/// On an input op, that its one operand serves every replica or core.
pub const IS_PACKED: Key = "is_packed";
/// On a partitioned input or output, the number of parts along each dimension.
pub const PARTITION_DIMS: Key = "partition_dims";
/// Beside [`keys::XLA_SHARDING`], the same sharding in a shorter form.
pub const XLA_SHARDING_V2: Key = "_XlaShardingV2";

impl ReplicateMetadata {
    /// The number of replicas.
    pub const NUM_REPLICAS: Key = "num_replicas";

    /// Adds the metadata of the cluster called `cluster`, with any further `settings`.
    pub fn build(b: &mut Builder<'_>, cluster: &Bytes, replicas: usize, settings: &Dict) -> Self {
        let attrs = settings.merged(&dict! {
            keys::COMPILE_DEVICE_TYPE => "TPU",
            keys::REPLICATION_INFO => cluster,
            Self::NUM_REPLICAS => replicas as i64,
        });
        ReplicateMetadata(b.op(Tf::TPUReplicateMetadata, &[], &[], attrs))
    }

    /// The name of the cluster.
    pub fn cluster(self, ir: &Body) -> Option<&Bytes> {
        ir.bytes_attr(self, keys::REPLICATION_INFO)
    }

    /// The number of replicas.
    pub fn num_replicas(self, ir: &Body) -> i64 {
        ir.int_attr(self, Self::NUM_REPLICAS).unwrap_or(1)
    }

    /// The number of cores that each replica uses.
    pub fn num_cores_per_replica(self, ir: &Body) -> i64 {
        ir.int_attr(self, keys::NUM_CORES_PER_REPLICA).unwrap_or(1)
    }
}

impl ReplicatedInput {
    /// That the operands are copies of one variable, which are kept equal.
    pub const IS_MIRRORED_VARIABLE: Key = "is_mirrored_variable";

    /// Adds the op, with one of `inputs` for each replica.
    pub fn build(b: &mut Builder<'_>, inputs: &[Value], ty: Type) -> Self {
        let attrs =
            dict! { "index" => -1_i64, Self::IS_MIRRORED_VARIABLE => false, IS_PACKED => false };
        ReplicatedInput(b.op(Tf::TPUReplicatedInput, inputs, &[ty], attrs))
    }

    /// Whether one operand serves every replica.
    pub fn is_packed(self, ir: &Body) -> bool {
        ir.bool_attr(self, IS_PACKED) == Some(true)
    }

    /// Whether the operands are copies of one variable.
    pub fn is_mirrored_variable(self, ir: &Body) -> bool {
        ir.bool_attr(self, Self::IS_MIRRORED_VARIABLE) == Some(true)
    }

    /// The value that a replica sees.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }
}

impl ReplicatedOutput {
    /// Adds the op, with a result for each of `replicas`.
    pub fn build(b: &mut Builder<'_>, input: Value, replicas: usize) -> Self {
        let types = vec![b.ty(input); replicas];
        ReplicatedOutput(b.op(Tf::TPUReplicatedOutput, &[input], &types, Dict::EMPTY))
    }

    /// The value that each replica computes.
    pub fn input(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }
}

impl PartitionedInput {
    /// Adds the op. `dims` is the number of parts along each dimension; if it is empty, each of
    /// `parts` is the whole tensor.
    pub fn build(b: &mut Builder<'_>, parts: &[Value], dims: &[i64], ty: Type) -> Self {
        let attrs =
            dict! { IS_PACKED => false, PARTITION_DIMS => Attr::array(dims.iter().copied()) };
        PartitionedInput(b.op(Tf::TPUPartitionedInputV2, parts, &[ty], attrs))
    }

    /// Whether one operand serves every core.
    pub fn is_packed(self, ir: &Body) -> bool {
        ir.bool_attr(self, IS_PACKED) == Some(true)
    }

    /// The operand for the part at `index`. If the op is packed, that is always its first.
    pub fn part(self, ir: &Body, index: usize) -> Option<Value> {
        ir.operands(self).get(if self.is_packed(ir) { 0 } else { index }).copied()
    }

    /// The number of parts along each dimension. Empty if each core has the whole tensor.
    pub fn partition_dims(self, ir: &Body) -> Vec<i64> {
        partition_dims(ir, self.into())
    }

    /// The whole tensor.
    pub fn output(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }
}

impl PartitionedOutput {
    /// Adds the op, whose results have the types `parts`. See [`PartitionedInput::build`].
    pub fn build(b: &mut Builder<'_>, input: Value, dims: &[i64], parts: &[Type]) -> Self {
        let attrs = dict! { PARTITION_DIMS => Attr::array(dims.iter().copied()) };
        PartitionedOutput(b.op(Tf::TPUPartitionedOutputV2, &[input], parts, attrs))
    }

    /// The number of parts along each dimension. Empty if each core has the whole tensor.
    pub fn partition_dims(self, ir: &Body) -> Vec<i64> {
        partition_dims(ir, self.into())
    }

    /// The whole tensor.
    pub fn input(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }
}

impl XlaSharding {
    /// Adds the op, and returns its result. See [`Sharding`](crate::Sharding) for the encoding.
    pub fn build(b: &mut Builder<'_>, input: Value, sharding: &Bytes) -> Value {
        let attrs = dict! { keys::XLA_SHARDING => sharding, "sharding" => sharding };
        let ty = b.ty(input);
        b.value(Tf::XlaSharding, &[input], ty, attrs)
    }

    /// The tensor that is divided.
    pub fn input(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }
}

fn partition_dims(ir: &Body, op: Op) -> Vec<i64> {
    ir.attr(op, PARTITION_DIMS).and_then(Attr::to_ints).unwrap_or_default()
}
