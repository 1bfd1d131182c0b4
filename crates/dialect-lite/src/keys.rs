//! The names of attributes, each declared once.

use atoll_ir_core::Key;

/// On an op, a call or a function: the device that runs it.
pub const DEVICE: Key = "tac.device";
/// Beside [`DEVICE`]: the name of the [`InferenceType`](crate::InferenceType) that it computes in.
pub const INFERENCE_TYPE: Key = "tac.inference_type";
/// On a call or a function: a name that is shared by the functions that can stand for each other.
pub const INTERFACE_NAME: Key = "tac.interface_name";
/// On an op or a function: its estimated cost on its device.
pub const COST: Key = "tac.cost";
/// On an op: it is to get no device.
pub const SKIP_ANNOTATION: Key = "tac.skip_target_annotation";
/// On an op: how many arithmetic operations it does, or -1 if its shapes do not say.
pub const ARITHMETIC_COUNT: Key = "_arithmetic_count";
/// On a module: the named byte strings of its file.
pub const METADATA: Key = "tfl.metadata";
/// On a module: what wrote its file.
pub const DESCRIPTION: Key = "tfl.description";

pub(crate) const SCHEMA_VERSION: Key = "tfl.schema_version";
/// On a module: its weights follow the flatbuffer, and are no part of it.
pub(crate) const USE_BUFFER_OFFSET: Key = "tfl.use_buffer_offset";
/// On a module: the ZIP archive at the end of its file, with labels and vocabularies.
pub(crate) const ASSOCIATED_FILES: Key = "tfl.associated_files";
/// On a module: the signatures of its file, if `tf_saved_model` cannot express them.
pub(crate) const SIGNATURES: Key = "tfl.signatures";

/// On a constant or an argument: an op keeps its state there, and it starts as zeros.
pub(crate) const IS_VARIABLE: Key = "tfl.is_variable";
/// On an argument or a result: its tensor's name, if `tf.entry_function` cannot hold that.
pub(crate) const NAME: Key = "tfl.name";
/// On an argument with unknown sizes: the shape that it has until it is resized.
pub(crate) const SHAPE: Key = "tfl.shape";
/// On an op: its version, if that is not the one that it would be given.
pub(crate) const VERSION: Key = "tfl.version";
/// On an op: the options that it has no attribute for, as numbers.
pub(crate) const OPTIONS: Key = "tfl.options";
/// On an op that computes in 16 bits: its bias is to stay as it is, with fewer than 64.
pub(crate) const NARROW_BIAS: Key = "tfl.narrow_bias";
/// On a StableHLO op: the flexbuffer that its attributes were read from.
pub(crate) const FLEXBUFFER: Key = "tfl.flexbuffer";
/// On a constant of integers: the fields of [`BLOCK_FIELDS`], for scales that hold for blocks.
pub(crate) const BLOCKWISE: Key = "tfl.blockwise";
/// Two tensors, then two numbers. The zero points may be left out.
pub(crate) const BLOCK_FIELDS: [Key; 4] =
    ["scales", "zero_points", "block_size", "quantized_dimension"];
/// On an op: the types of the tensors that only describe its inner values.
pub(crate) const INTERMEDIATES: Key = "tfl.intermediates";
/// On an op or a function: its entry in the file's debug metadata.
pub(crate) const DEBUG_INDEX: Key = "tfl.debug_metadata_index";
/// On an external constant: the number by which the runtime asks for it.
pub(crate) const EXTERNAL_ID: Key = "tfl.external_id";

pub(crate) const ACTIVATION: Key = "fused_activation_function";
pub(crate) const AXIS: Key = "axis";
pub(crate) const COMPRESSED_DATA: Key = "compressed_data";
pub(crate) const CUSTOM_CODE: Key = "custom_code";
pub(crate) const CUSTOM_OPTION: Key = "custom_option";
pub(crate) const EXTERNAL_BUFFER: Key = "external_buffer";
pub(crate) const INIT_FUNCTION: Key = "session_init_function";
pub(crate) const QTYPE: Key = "qtype";
pub(crate) const SPARSITY: Key = "s_param";
/// An LSTM's intermediates, in the order of the file.
pub(crate) const LSTM_INTERMEDIATES: [Key; 5] = [
    "input_to_input_intermediate",
    "input_to_forget_intermediate",
    "input_to_cell_intermediate",
    "input_to_output_intermediate",
    "effective_hidden_scale_intermediate",
];
