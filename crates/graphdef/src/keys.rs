//! The names of attributes that importing writes and exporting reads.

use atoll_ir_core::Key;

/// On a node, the shape of each output.
pub(crate) const OUTPUT_SHAPES: Key = "_output_shapes";
/// On a call, whether its results say nothing of those of its function.
pub(crate) const NO_SHAPE_INFERENCE: Key = "_disable_call_shape_inference";
/// On an `_Arg` node, the element types of what a resource holds.
pub(crate) const HANDLE_TYPES: Key = "_handle_dtypes";
/// On an `_Arg` node, the shapes of what a resource holds.
pub(crate) const HANDLE_SHAPES: Key = "_handle_shapes";
/// On an op that nothing declares, the name of each result within a function, such as `output:0`.
pub(crate) const OUTPUT_NAMES: Key = "_output_names";
/// On a function, the shapes of the arguments that it was traced with.
pub(crate) const INPUT_SHAPES: Key = "tf._input_shapes";
/// On a function, the function that computes its gradient.
pub(crate) const GRADIENT: Key = "tf.gradient";
/// On a function, the name of the one in the file that it is or stands for.
pub(crate) const ORIGINAL_NAME: Key = "tf._original_func_name";
/// In `tf.entry_function`, the names of the arguments, with commas between.
pub(crate) const INPUTS: Key = "inputs";
/// In `tf.entry_function`, the names of the results.
pub(crate) const OUTPUTS: Key = "outputs";
/// In `tf.entry_function`, the names of the nodes that must run.
pub(crate) const CONTROL_OUTPUTS: Key = "control_outputs";
/// On a `StringFormat` op, a property that has a default. The node's attribute is `template`.
pub(crate) const STR_TEMPLATE: Key = "strtemplate";
