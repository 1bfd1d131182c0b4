//! Ops on resource variables.

use crate::{Tf, tf_op, tf_view};
use atoll_ir_core::{Builder, Dict, Value, dict};

tf_op! {
    /// A handle to the variable with a given container and name.
    pub struct VarHandle = VarHandleOp() -> (resource);
    required container: Bytes;
    required shared_name: Bytes;
}

tf_op! {
    /// A handle to a variable that only its own function knows.
    pub struct LocalVariable = MlirLocalVarOp() -> (resource);
}

tf_op! {
    /// The value of a variable.
    pub struct ReadVariable = ReadVariableOp(resource) -> (value);
}

tf_view! {
    /// Sets a variable.
    pub struct AssignVariable = AssignVariableOp(resource, value) -> ();
    optional validate_shape: bool = false;
}

impl AssignVariable {
    /// Adds a write of `value` to `resource`.
    pub fn build(b: &mut Builder<'_>, resource: Value, value: Value) -> Self {
        let attrs = dict! { Self::VALIDATE_SHAPE => false };
        AssignVariable(b.op(Tf::AssignVariableOp, &[resource, value], &[], attrs))
    }

    /// [`AssignVariable::build`] without `validate_shape`, as some of TensorFlow's passes write it.
    pub fn build_bare(b: &mut Builder<'_>, resource: Value, value: Value) -> Self {
        AssignVariable(b.op(Tf::AssignVariableOp, &[resource, value], &[], Dict::EMPTY))
    }
}
