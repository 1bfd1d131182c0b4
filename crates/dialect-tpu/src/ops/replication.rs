//! The ops that mark out a replicated computation.

use atoll_dialect_tf::{Tf, keys, tf_view};
use atoll_ir_core::{Builder, Bytes, Dict, Type, Value, dict};

tf_view! {
    /// Holds the settings of the cluster whose name it bears.
    pub struct ReplicateMetadata = TPUReplicateMetadata() -> ();
    required num_replicas: i64;
    optional num_cores_per_replica: i64 = 1;
    optional allow_soft_placement: bool = false;
    optional cluster "_replication_info": Bytes;
}

impl ReplicateMetadata {
    /// Adds the metadata of the cluster called `cluster`, with any further `settings`.
    pub fn build(b: &mut Builder<'_>, cluster: &Bytes, replicas: usize, settings: &Dict) -> Self {
        let attrs = settings.merged(&dict! {
            keys::COMPILE_DEVICE_TYPE => "TPU",
            Self::CLUSTER => cluster,
            Self::NUM_REPLICAS => replicas as i64,
        });
        ReplicateMetadata(b.op(Tf::TPUReplicateMetadata, &[], &[], attrs))
    }
}

tf_view! {
    /// Stands for a different operand in each replica, or for its one operand if it is packed. The
    /// operands of a mirrored variable are copies that are kept equal.
    pub struct ReplicatedInput = TPUReplicatedInput(inputs: List) -> (output);
    optional is_mirrored_variable: bool = false;
    optional is_packed: bool = false;
    optional index: i64 = -1;
}

impl ReplicatedInput {
    /// Adds the op, with one of `inputs` for each replica.
    pub fn build(b: &mut Builder<'_>, inputs: &[Value], ty: Type) -> Self {
        let attrs = dict! { Self::INDEX => -1_i64, Self::IS_MIRRORED_VARIABLE => false, Self::IS_PACKED => false };
        ReplicatedInput(b.op(Tf::TPUReplicatedInput, inputs, &[ty], attrs))
    }

    /// Adds an op like this one, with the same attributes and type, for other `inputs`.
    pub fn build_alike(self, b: &mut Builder<'_>, inputs: &[Value]) -> Self {
        let (ty, attrs) = (b.ty(self.output(b)), b.attrs(self).clone());
        ReplicatedInput(b.op(Tf::TPUReplicatedInput, inputs, &[ty], attrs))
    }
}

tf_view! {
    /// Has a result for each replica's value of its operand.
    pub struct ReplicatedOutput = TPUReplicatedOutput(input) -> (outputs: List);
}

impl ReplicatedOutput {
    /// Adds the op, with a result for each of `replicas`.
    pub fn build(b: &mut Builder<'_>, input: Value, replicas: usize) -> Self {
        let types = vec![b.ty(input); replicas];
        ReplicatedOutput(b.op(Tf::TPUReplicatedOutput, &[input], &types, Dict::EMPTY))
    }
}
