//! Passes on shapes, resources and control flow.

mod call_module;
mod callees;
mod collections;
mod control_flow_to_cfg;
mod control_flow_to_functional;
mod control_flow_to_regions;
mod decompose_optionals;
mod decompose_reduce_dataset;
mod decompose_resource_ops;
mod drop_shape_invariant;
mod group_by_dialect;
mod materialize_passthrough;
mod merge_control_flow;
mod name_iterators;
mod numbers;
mod one_use_per_function;
mod optimize;
mod order_by_dialect;
mod promote_resources;
mod quantized;
mod remove_unused_arguments;
mod remove_unused_while_results;
mod replicate_list_inits;
mod resource_lifting;
mod shape_inference;
mod strip_attributes;

pub(crate) use decompose_resource_ops::decompose as decompose_resource_op;

crate::passes! {
    call_module: CALL_MODULE_DESERIALIZATION, CALL_MODULE_SERIALIZATION;
    collections: STACK_DECOMPOSITION, TENSOR_ARRAY_DECOMPOSITION, TENSOR_LIST_DECOMPOSITION;
    control_flow_to_cfg: CONTROL_FLOW_TO_CFG;
    control_flow_to_functional: CONTROL_FLOW_TO_FUNCTIONAL;
    control_flow_to_regions: CONTROL_FLOW_TO_REGIONS;
    decompose_optionals: DECOMPOSE_OPTIONALS;
    decompose_reduce_dataset: DECOMPOSE_REDUCE_DATASET;
    decompose_resource_ops: DECOMPOSE_RESOURCE_OPS, DECOMPOSE_RESOURCE_OPS_IN_CLUSTER;
    drop_shape_invariant: DROP_SHAPE_INVARIANT, DROP_SHAPE_INVARIANT_IN_CLUSTER;
    group_by_dialect: GROUP_BY_DIALECT;
    materialize_passthrough: MATERIALIZE_PASSTHROUGH;
    merge_control_flow: MERGE_CONTROL_FLOW;
    name_iterators: NAME_ITERATORS;
    one_use_per_function: ONE_USE_PER_FUNCTION;
    optimize: OPTIMIZE;
    order_by_dialect: ORDER_BY_DIALECT;
    promote_resources: PROMOTE_RESOURCES, PROMOTE_VAR_HANDLES;
    quantized: LOWER_QUANTIZED, TO_QUANT;
    remove_unused_arguments: REMOVE_UNUSED_ARGUMENTS;
    remove_unused_while_results: REMOVE_UNUSED_WHILE_RESULTS;
    replicate_list_inits: REPLICATE_LIST_INITS;
    resource_lifting: RESOURCE_LIFTING, RESOURCE_LIFTING_IN_MAIN;
    shape_inference: SHAPE_INFERENCE, INFER_SHAPES;
    strip_attributes: STRIP_ATTRIBUTES, STRIP_NOINLINE;
}
