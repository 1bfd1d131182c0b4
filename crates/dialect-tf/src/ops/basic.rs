//! Constants, and ops that pass a value on.

use super::generated::HashTableV2;
use crate::{Tf, tf_view, types};
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::{Attr, Body, Builder, Dense, Dict, Op, Type, Value, dict, view};

tf_view! {
    /// A constant tensor.
    pub struct Const = Const() -> (output);
    required value: Attr;
}

tf_view! {
    /// Returns its operand.
    pub struct Identity = Identity(input) -> (output);
}

view! {
    /// Returns its operand, a reference to a variable, as a reference.
    pub struct RefIdentity = &crate::table::REF_IDENTITY;
}

tf_view! {
    /// Converts a tensor to another element type, or says more or less of its shape.
    pub struct Cast = Cast(x) -> (y);
    optional truncate "Truncate": bool = false;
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

    /// [`Const::build`], with further attributes such as a device.
    pub fn build_with(b: &mut Builder<'_>, value: Dense, attrs: &Dict) -> Value {
        b.value(Tf::Const, &[], value.ty(), attrs.with(VALUE, value))
    }

    /// Adds a constant of the type `ty`. Unlike a [`Dense`], `value` may be a tensor whose elements
    /// are not at hand.
    pub fn build_from_attr(b: &mut Builder<'_>, value: Attr, ty: Type) -> Value {
        b.value(Tf::Const, &[], ty, dict! { VALUE => value })
    }

    /// [`Const::build_from_attr`], if `value` and `ty` are tensors.
    pub fn materialize(b: &mut Builder<'_>, value: Attr, ty: Type) -> Option<Value> {
        (value.ty()?.is_tensor() && ty.is_tensor()).then(|| Self::build_from_attr(b, value, ty))
    }
}

impl Identity {
    /// Passes on `input` as a value of the compatible type `ty`.
    pub fn build_as(b: &mut Builder<'_>, input: Value, ty: Type) -> Self {
        Identity(b.op(Tf::Identity, &[input], &[ty], Dict::EMPTY))
    }

    /// Adds an identity of `input`, and returns its result.
    pub fn build(b: &mut Builder<'_>, input: Value) -> Value {
        Self::build_with(b, input, Dict::EMPTY)
    }

    /// [`Identity::build`], with attributes such as a device.
    pub fn build_with(b: &mut Builder<'_>, input: Value, attrs: Dict) -> Value {
        let ty = b.ty(input);
        b.value(Tf::Identity, &[input], ty, attrs)
    }
}

impl HashTableV2 {
    /// Adds a handle to the table that `attrs` describe, and returns it.
    pub fn build_with(b: &mut Builder<'_>, attrs: Dict) -> Value {
        b.value(Tf::HashTableV2, &[], Type::scalar(types::resource(&[])), attrs)
    }
}

impl Cast {
    /// Adds a cast of `input` to `ty` that rounds, and returns its result.
    pub fn build(b: &mut Builder<'_>, input: Value, ty: Type) -> Value {
        b.value(Tf::Cast, &[input], ty, dict! { Self::TRUNCATE => false })
    }

    /// [`Cast::build`] without the attribute `Truncate`, as some of TensorFlow's passes write it.
    pub fn build_bare(b: &mut Builder<'_>, input: Value, ty: Type) -> Value {
        b.value(Tf::Cast, &[input], ty, Dict::EMPTY)
    }
}

/// Whether `op` is an `Identity` or an `IdentityN`, each of whose results is the operand at its index.
#[inline]
pub fn is_identity(ir: &Body, op: impl Into<Op>) -> bool {
    matches!(Tf::of(ir, op), Some(Tf::Identity | Tf::IdentityN))
}
