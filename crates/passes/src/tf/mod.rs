//! Passes on shapes, resources and control flow.

mod callees;
mod collections;
mod control_flow_to_functional;
mod control_flow_to_regions;
mod decompose_reduce_dataset;
mod decompose_resource_ops;
mod drop_shape_invariant;
mod materialize_passthrough;
mod merge_control_flow;
mod numbers;
mod one_use_per_function;
mod optimize;
mod promote_resources;
mod remove_unused_arguments;
mod remove_unused_while_results;
mod resource_lifting;
mod shape_inference;

crate::passes! {
    collections: STACK_DECOMPOSITION, TENSOR_ARRAY_DECOMPOSITION, TENSOR_LIST_DECOMPOSITION;
    control_flow_to_functional: CONTROL_FLOW_TO_FUNCTIONAL;
    control_flow_to_regions: CONTROL_FLOW_TO_REGIONS;
    decompose_reduce_dataset: DECOMPOSE_REDUCE_DATASET;
    decompose_resource_ops: DECOMPOSE_RESOURCE_OPS, DECOMPOSE_RESOURCE_OPS_IN_CLUSTER;
    drop_shape_invariant: DROP_SHAPE_INVARIANT, DROP_SHAPE_INVARIANT_IN_CLUSTER;
    materialize_passthrough: MATERIALIZE_PASSTHROUGH;
    merge_control_flow: MERGE_CONTROL_FLOW;
    one_use_per_function: ONE_USE_PER_FUNCTION;
    optimize: OPTIMIZE;
    promote_resources: PROMOTE_RESOURCES, PROMOTE_VAR_HANDLES;
    remove_unused_arguments: REMOVE_UNUSED_ARGUMENTS;
    remove_unused_while_results: REMOVE_UNUSED_WHILE_RESULTS;
    resource_lifting: RESOURCE_LIFTING, RESOURCE_LIFTING_IN_MAIN;
    shape_inference: SHAPE_INFERENCE, INFER_SHAPES;
}
