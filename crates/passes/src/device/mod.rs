//! Passes on launches, clusters, replication and device attributes.

mod annotate_parameter_replication;
mod assignment_by_func_attr;
mod attribute_to_launch;
mod cluster_formation;
mod constant_assignment;
mod constant_sinking;
mod hoist_broadcast_read;
mod hoist_invariant_writes;
mod islands;
mod launch_func_to_call;
mod launch_to_attribute;
mod mark_input_output_aliases;
mod outlining;
mod parallel_execute_to_islands;
mod replica_id_to_ordinal;
mod replicate_invariant_hoisting;
mod replicate_to_island;
mod resource_device_inference;
mod shared;
mod simple_assignment;
mod tensor_copy;
mod verify_clustering;
mod xla_broadcast;
mod xla_cluster_formation;
mod xla_inline_device_ops;
mod xla_rewrite;
mod xla_validate_inputs;

crate::passes! {
    annotate_parameter_replication: ANNOTATE_PARAMETER_REPLICATION;
    assignment_by_func_attr: ASSIGNMENT_BY_FUNC_ATTR;
    attribute_to_launch: ATTRIBUTE_TO_LAUNCH;
    cluster_formation: CLUSTER_FORMATION;
    constant_assignment: CONSTANT_ASSIGNMENT;
    constant_sinking: CONSTANT_SINKING;
    hoist_broadcast_read: HOIST_BROADCAST_READ;
    hoist_invariant_writes: HOIST_INVARIANT_WRITES;
    launch_func_to_call: LAUNCH_FUNC_TO_CALL;
    launch_to_attribute: LAUNCH_TO_ATTRIBUTE;
    mark_input_output_aliases: MARK_INPUT_OUTPUT_ALIASES;
    outlining: CLUSTER_OUTLINING, LAUNCH_OUTLINING;
    parallel_execute_to_islands: PARALLEL_EXECUTE_TO_ISLANDS;
    replica_id_to_ordinal: REPLICA_ID_TO_ORDINAL;
    replicate_invariant_hoisting: REPLICATE_INVARIANT_HOISTING;
    replicate_to_island: REPLICATE_TO_ISLAND;
    resource_device_inference: RESOURCE_DEVICE_INFERENCE;
    simple_assignment: SIMPLE_ASSIGNMENT;
    tensor_copy: TENSOR_COPY;
    verify_clustering: VERIFY_CLUSTERING;
    xla_broadcast: XLA_BROADCAST;
    xla_cluster_formation: XLA_CLUSTER_FORMATION;
    xla_inline_device_ops: XLA_INLINE_DEVICE_OPS;
    xla_rewrite: XLA_REWRITE;
    xla_validate_inputs: XLA_VALIDATE_INPUTS;
}
