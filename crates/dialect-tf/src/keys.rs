//! The names of attributes that more than one pass reads or writes.

use atoll_ir_core::Key;

/// The device that an op runs on.
pub const DEVICE: Key = "device";
/// On a function's argument or result, the device that holds it.
pub const ARG_DEVICE: Key = "tf.device";
/// On a module, the devices of the system.
pub const DEVICES: Key = "tf.devices";
/// On a module, the versions of the graph that it came from.
pub const VERSIONS: Key = "tf.versions";
/// On a function, the names of the graph's inputs, outputs and control outputs.
pub const ENTRY_FUNCTION: Key = "tf.entry_function";
/// On a function, that it has side effects.
pub const IS_STATEFUL: Key = "tf.signature.is_stateful";
/// On a function's argument, a number that arguments share exactly when they are one resource.
pub const RESOURCE_ARG_UNIQUE_ID: Key = "tf._resource_arg_unique_id";
/// The ops that an op must share a device with.
pub const CLASS: Key = "_class";
/// The function that a call runs.
pub const F: Key = "f";
/// On control flow, that it has no side effects.
pub const IS_STATELESS: Key = "is_stateless";
/// The function that `If` runs when its condition holds.
pub const THEN_BRANCH: Key = "then_branch";
/// The function that `If` runs otherwise.
pub const ELSE_BRANCH: Key = "else_branch";
/// The functions that `Case` chooses from.
pub const BRANCHES: Key = "branches";
/// The function that decides whether `While` goes on.
pub const COND: Key = "cond";
/// The function that `While` repeats.
pub const BODY: Key = "body";
/// On a loop, that its values may change shape from one iteration to the next.
pub const SHAPE_INVARIANT: Key = "shape_invariant";
/// How many iterations of a loop may run at once.
pub const PARALLEL_ITERATIONS: Key = "parallel_iterations";
/// On control flow, that the runtime is to lower it to `Switch` and `Merge`.
pub const LOWER_USING_SWITCH_MERGE: Key = "_lower_using_switch_merge";
/// The name of a resource within its container.
pub const SHARED_NAME: Key = "shared_name";
/// The value of [`SHARED_NAME`] that asks for a fresh resource each time.
pub const ANONYMOUS: &str = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
/// The container of a resource.
pub const CONTAINER: Key = "container";
/// The replicated cluster that an op belongs to, as TensorFlow's Python writes it.
pub const TPU_REPLICATE: Key = "_tpu_replicate";
/// The replicated cluster that an op belongs to, as the bridge writes it.
pub const REPLICATION_INFO: Key = "_replication_info";
/// The kind of device that an op is compiled for.
pub const COMPILE_DEVICE_TYPE: Key = "_xla_compile_device_type";
/// That a call must be compiled by XLA.
pub const XLA_MUST_COMPILE: Key = "_XlaMustCompile";
/// That an op in a cluster runs on the host, and in which group.
pub const OUTSIDE_COMPILATION: Key = "_xla_outside_compilation";
/// The cluster whose compilation a `TPUCompilationResult` reports on.
pub const TPU_COMPILATION_STATUS: Key = "_tpu_compilation_status";
/// How a tensor is divided among cores.
pub const XLA_SHARDING: Key = "_XlaSharding";
/// The branches of parallel constructs that an op came from. Ops of different branches are unordered.
pub const PARALLEL_EXECUTION_IDS: Key = "_parallel_execution_ids";
/// On a cluster, how many cores each replica uses.
pub const NUM_CORES_PER_REPLICA: Key = "num_cores_per_replica";
/// On a cluster, the serialized TPU topology.
pub const TOPOLOGY: Key = "topology";
/// On a cluster, the coordinates of the core for each replica and logical core.
pub const DEVICE_ASSIGNMENT: Key = "device_assignment";
/// On a cluster, whether ops that XLA cannot compile move to the host.
pub const ALLOW_SOFT_PLACEMENT: Key = "allow_soft_placement";
/// On a cluster, whether XLA partitions one program among the cores.
pub const USE_SPMD: Key = "use_spmd_for_xla_partitioning";
/// On a cluster, the sharding of each input.
pub const INPUT_SHARDING: Key = "input_sharding_configuration";
/// On a cluster, the sharding of each output.
pub const OUTPUT_SHARDING: Key = "output_sharding_configuration";
/// On a replicate op, which of its inputs are mirrored variables.
pub const MIRRORED_VARIABLE_INDICES: Key = "_mirrored_variable_indices";
/// On an op, the index of the TPU core that it concerns.
pub const DEVICE_ORDINAL: Key = "device_ordinal";
/// On an op, that it takes part in distributing weights between TPU chips.
pub const ICI_WEIGHT_DISTRIBUTION: Key = "_ici_weight_distribution_mlir_bridge_marker";
/// On a cluster, the name for the function that its body becomes.
pub const OUTLINED_FUNCTION_NAME: Key = "_cluster_outlined_function_name";
/// On a function's argument, the index of the result that may take its memory.
pub const ALIASING_OUTPUT: Key = "tf.aliasing_output";
/// On a function's argument, that all replicas pass the same value.
pub const IS_SAME_ACROSS_REPLICAS: Key = "mhlo.is_same_data_across_replicas";
/// On a cluster, which of its inputs have a dynamic size within a bound.
pub const DYNAMIC_ARG_INDEX: Key = "_dynamic_arg_index";
