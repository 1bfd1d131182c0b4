//! Ops on resource variables.

use crate::Tf;
use atoll_ir_core::{Body, Builder, Type, Value, dict, view};

view! {
    /// A handle to the variable with a given container and name.
    pub struct VarHandle = Tf::VarHandleOp.def();
    /// The value of a variable.
    pub struct ReadVariable = Tf::ReadVariableOp.def();
    /// Sets a variable.
    pub struct AssignVariable = Tf::AssignVariableOp.def();
}

impl ReadVariable {
    /// Adds a read of `resource`, whose value has the type `ty`.
    pub fn build(b: &mut Builder<'_>, resource: Value, ty: Type) -> Self {
        ReadVariable(b.op(Tf::ReadVariableOp, &[resource], &[ty], dict! {}))
    }

    /// The variable.
    pub fn resource(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// What was read.
    pub fn value(self, ir: &Body) -> Value {
        ir.result(self, 0)
    }
}

impl AssignVariable {
    /// Adds a write of `value` to `resource`.
    pub fn build(b: &mut Builder<'_>, resource: Value, value: Value) -> Self {
        AssignVariable(b.op(
            Tf::AssignVariableOp,
            &[resource, value],
            &[],
            dict! { "validate_shape" => false },
        ))
    }

    /// The variable.
    pub fn resource(self, ir: &Body) -> Value {
        ir.operand(self, 0)
    }

    /// What is written.
    pub fn value(self, ir: &Body) -> Value {
        ir.operand(self, 1)
    }
}
