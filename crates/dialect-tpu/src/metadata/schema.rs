//! The names that the text form of the compile metadata uses.

use crate::message::Format::{Bool, Enum, Message, Signed, Text, Unsigned};
use crate::message::{Format, Schema};

pub(super) static METADATA: Schema = Schema(&[
    (1, "args", Message(&ARG)),
    (2, "retvals", Message(&Schema(&[(1, "sharding", Message(&SHARDING))]))),
    (3, "num_replicas", Signed),
    (4, "num_cores_per_replica", Signed),
    (6, "function_library_fingerprint", Unsigned),
    (8, "device_assignment", Message(&DEVICE_ASSIGNMENT)),
    (9, "session_handle", Text),
    (10, "guaranteed_const_fingerprint", Text),
    (12, "step_marker_location", Enum(&STEP_MARKERS)),
    (13, "xla_fusion_autotuner_thresh", Signed),
    (14, "enable_automatic_model_parallelism", Bool),
    (15, "use_spmd_for_xla_partitioning", Bool),
    (17, "mlir_fingerprint", Unsigned),
    (18, "use_auto_spmd_for_xla_partitioning", Bool),
    (19, "auto_spmd_mesh_shape", Signed),
    (20, "auto_spmd_mesh_ids", Signed),
    (21, "compile_options", Message(&COMPILE_OPTIONS)),
    (22, "module_name", Text),
    (23, "use_shardy_partitioner", Bool),
]);

pub(super) const STEP_MARKERS: [&str; 4] = [
    "STEP_MARK_AT_ENTRY",
    "STEP_MARK_AT_TOP_LEVEL_WHILE_LOOP",
    "STEP_MARK_NONE",
    "STEP_MARK_AT_SECOND_LEVEL_WHILE_LOOP",
];

static ARG: Schema = Schema(&[
    (1, "dtype", Enum(DATA_TYPES)),
    (2, "shape", Message(&TENSOR_SHAPE)),
    (3, "kind", Enum(&["INVALID", "PARAMETER", "VARIABLE", "GUARANTEED_CONSTANT"])),
    (4, "sharding", Message(&SHARDING)),
    (5, "is_same_data_across_replicas", Bool),
    (6, "enable_xla_sharding", Enum(&["DISALLOWED", "TENTATIVE", "ALLOWED"])),
    (7, "fast_mem", Bool),
    (8, "retval_index_for_sharding", Signed),
    (9, "unrestricted_layout", Bool),
    (10, "name", Text),
    (11, "requires_xla_broadcast", Bool),
    (12, "is_bounded_dynamic_dim", Bool),
]);

static TENSOR_SHAPE: Schema = Schema(&[
    (2, "dim", Message(&Schema(&[(1, "size", Signed), (2, "name", Text)]))),
    (3, "unknown_rank", Bool),
]);

static DEVICE_ASSIGNMENT: Schema = Schema(&[
    (1, "replica_count", Signed),
    (2, "computation_count", Signed),
    (3, "computation_devices", Message(&Schema(&[(1, "replica_device_ids", Signed)]))),
]);

static COMPILE_OPTIONS: Schema = Schema(&[(
    1,
    "matrix_unit_operand_precision",
    Enum(&["DEFAULT", "BFLOAT16", "FLOAT32", "TENSOR_FLOAT32"]),
)]);

static SHARDING: Schema = Schema(&[
    (1, "type", SHARDING_KIND),
    (2, "tile_shape", Message(&XLA_SHAPE)),
    (3, "tile_assignment_dimensions", Signed),
    (4, "tile_assignment_devices", Signed),
    (5, "tuple_shardings", Message(&SHARDING)),
    (6, "replicate_on_last_tile_dim", Bool),
    (7, "metadata", Message(&OP_METADATA)),
    (8, "last_tile_dims", SHARDING_KIND),
    (9, "iota_reshape_dims", Signed),
    (10, "iota_transpose_perm", Signed),
    (11, "is_shard_group", Bool),
    (12, "shard_group_id", Signed),
    (13, "shard_group_type", Enum(&["AS", "LIKE"])),
]);

const SHARDING_KIND: Format =
    Enum(&["REPLICATED", "MAXIMAL", "TUPLE", "OTHER", "MANUAL", "UNKNOWN", "UNREDUCED"]);

static OP_METADATA: Schema = Schema(&[
    (1, "op_type", Text),
    (2, "op_name", Text),
    (3, "source_file", Text),
    (4, "source_line", Signed),
]);

static XLA_SHAPE: Schema = Schema(&[
    (2, "element_type", Enum(XLA_TYPES)),
    (3, "dimensions", Signed),
    (5, "layout", Message(&Schema(&[(1, "minor_to_major", Signed)]))),
    (6, "is_dynamic_dimension", Bool),
]);

#[rustfmt::skip]
const XLA_TYPES: &[&str] = &[
    "PRIMITIVE_TYPE_INVALID", "PRED", "S8", "S16", "S32", "S64", "U8", "U16", "U32", "U64", "F16",
    "F32", "F64", "TUPLE", "OPAQUE_TYPE", "C64", "BF16", "TOKEN", "C128",
];

#[rustfmt::skip]
const DATA_TYPES: &[&str] = &[
    "DT_INVALID", "DT_FLOAT", "DT_DOUBLE", "DT_INT32", "DT_UINT8", "DT_INT16", "DT_INT8",
    "DT_STRING", "DT_COMPLEX64", "DT_INT64", "DT_BOOL", "DT_QINT8", "DT_QUINT8", "DT_QINT32",
    "DT_BFLOAT16", "DT_QINT16", "DT_QUINT16", "DT_UINT16", "DT_COMPLEX128", "DT_HALF",
    "DT_RESOURCE", "DT_VARIANT", "DT_UINT32", "DT_UINT64", "DT_FLOAT8_E5M2", "DT_FLOAT8_E4M3FN",
    "DT_FLOAT8_E4M3FNUZ", "DT_FLOAT8_E4M3B11FNUZ", "DT_FLOAT8_E5M2FNUZ", "DT_INT4", "DT_UINT4",
    "DT_INT2", "DT_UINT2", "DT_FLOAT4_E2M1FN",
];
