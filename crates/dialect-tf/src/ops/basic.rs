//! Constants, and ops that pass a value on.

use crate::Tf;
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::{Attr, Body, Builder, Dense, Dict, Op, Type, Value, dict, view};

view! {
    /// A constant tensor.
    pub struct Const = Tf::Const.def();
    /// Returns its operand.
    pub struct Identity = Tf::Identity.def();
    /// Converts a tensor to another element type, or says more or less of its shape.
    pub struct Cast = Tf::Cast.def();
    /// Does nothing; a place for control edges to meet.
    pub struct NoOp = Tf::NoOp.def();
}

/// Whether `op` belongs to the `tf` dialect, be it in the table or not.
#[inline]
pub fn is_tf_op(ir: &Body, op: impl Into<Op>) -> bool {
    ir.def(op).dialect() == "tf"
}

/// The elements of `value`, if it is the result of a constant op.
#[inline]
pub fn constant_tensor(ir: &Body, value: Value) -> Option<&Dense> {
    ir.constant(value)?.as_dense()
}

/// The elements of `value`, if it is the result of a constant op that holds integers.
pub fn constant_ints(ir: &Body, value: Value) -> Option<Vec<i64>> {
    constant_tensor(ir, value)?.to_ints()
}

impl Const {
    /// Adds a constant, and returns its result.
    pub fn build(b: &mut Builder<'_>, value: Dense) -> Value {
        b.value(Tf::Const, &[], value.ty(), dict! { VALUE => value })
    }

    pub(crate) fn materialize(b: &mut Builder<'_>, value: Attr, ty: Type) -> Option<Value> {
        (value.ty()?.is_tensor() && ty.is_tensor())
            .then(|| b.value(Tf::Const, &[], ty, dict! { VALUE => value }))
    }
}

impl Identity {
    /// Adds an identity of `input`, and returns its result.
    pub fn build(b: &mut Builder<'_>, input: Value) -> Value {
        let ty = b.ty(input);
        b.value(Tf::Identity, &[input], ty, Dict::EMPTY)
    }
}

impl Cast {
    /// Adds a cast of `input` to `ty` that rounds, and returns its result.
    pub fn build(b: &mut Builder<'_>, input: Value, ty: Type) -> Value {
        b.value(Tf::Cast, &[input], ty, dict! { "Truncate" => false })
    }
}

impl NoOp {
    /// Adds the op.
    pub fn build(b: &mut Builder<'_>) -> Self {
        NoOp(b.op(Tf::NoOp, &[], &[], Dict::EMPTY))
    }
}
