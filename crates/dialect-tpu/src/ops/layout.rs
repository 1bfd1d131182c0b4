//! The ops that put tensors on a TPU in the layout or the shape that a program expects.

use atoll_dialect_tf::tf_op;

tf_op! {
    /// The layout that a compiled program wants for one of its inputs or outputs.
    pub struct GetLayout = TPUGetLayoutOp(program) -> (layout);
    required index: i64;
    required is_output: bool;
}

tf_op! {
    /// Copies a tensor from the host, in the layout that a [`GetLayout`] gives.
    pub struct CopyWithLayout = TPUCopyWithLayout(input, layout) -> (output);
}

tf_op! {
    /// Copies from the host only the leading elements of padded tensors.
    pub struct CopyWithDynamicShape = TPUCopyWithDynamicShape(tensors: List, unpadded_sizes: List) -> (outputs: List);
}

tf_op! {
    /// Returns its operands, and marks their first dimension as a bound on the true size.
    pub struct AnnotateDynamicShape = TPUAnnotateTensorsWithDynamicShape(tensors: List) -> (outputs: List);
}

tf_op! {
    /// Brings variables into the layout of the program `new_format_key`. The variable
    /// `format_state` holds the key of the layout that they are in.
    pub struct ReshardVariables = TPUReshardVariables(variables: List, new_format_key, format_state) -> ();
}

tf_op! {
    /// Zeros on a TPU, for an input whose value does not matter.
    pub struct DummyInput = TPUDummyInput() -> (output);
    required shape: Attr;
}
