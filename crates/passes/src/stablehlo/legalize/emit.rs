//! The ops of `tf` that several rules build.

use crate::prelude::*;
use atoll_dialect_tf::ops::Const;
use atoll_ir_core::ops::arith;

/// Whether TensorFlow has tensors of `element`.
pub(super) fn is_tf_number(element: Type) -> bool {
    let is_int = element.is_int() && matches!(element.bit_width(), Some(1 | 8 | 16 | 32 | 64));
    let is_float = [Type::F16, Type::BF16, Type::F32, Type::F64].contains(&element);
    is_int || is_float || element.is_complex()
}

/// An op without attributes.
pub(super) fn plain(b: &mut Builder<'_>, kind: Tf, operands: &[Value], ty: Type) -> Value {
    b.value(kind, operands, ty, Dict::EMPTY)
}

pub(super) fn constant(b: &mut Builder<'_>, value: Dense) -> Value {
    Const::build(b, value)
}

pub(super) fn scalar(b: &mut Builder<'_>, element: Type, value: i64) -> Value {
    constant(b, Dense::scalar(element, value))
}

pub(super) fn vector(b: &mut Builder<'_>, values: &[i64]) -> Value {
    constant(b, Dense::vector(Type::I64, values))
}

/// A vector as a constant of `arith`, which is how TensorFlow's pass writes most shapes.
pub(super) fn sizes(b: &mut Builder<'_>, values: &[i64]) -> Value {
    arith::Constant::build(b, Dense::vector(Type::I64, values).into())
}

/// What goes before and after each dimension, given by rows.
pub(super) fn paddings(rows: &[i64]) -> Dense {
    Dense::from_ints(Type::tensor(&[rows.len() as i64 / 2, 2], Type::I64), rows.iter().copied())
}

pub(super) fn cast(b: &mut Builder<'_>, x: Value, element: Type) -> Value {
    let ty = b.ty(x).with_element(element);
    b.value(Tf::Cast, &[x], ty, dict! { "Truncate" => false })
}

/// `x` in a shape that is fully known.
pub(super) fn reshape(b: &mut Builder<'_>, x: Value, shape: &[i64]) -> Value {
    if b.ty(x).shape() == Some(shape) {
        return x;
    }
    let (ty, shape) = (b.ty(x).with_shape(shape), sizes(b, shape));
    plain(b, Tf::Reshape, &[x, shape], ty)
}

/// `x` with its dimensions in the order `order`.
pub(super) fn transpose(b: &mut Builder<'_>, x: Value, order: &[i64]) -> Option<Value> {
    let ty = b.ty(x).with_shape(&pick(b.ty(x).shape()?, order)?);
    if order.is_sorted() {
        return Some(x);
    }
    let order = vector(b, order);
    Some(plain(b, Tf::Transpose, &[x, order], ty))
}

pub(super) fn reverse(b: &mut Builder<'_>, x: Value, axes: &[i64]) -> Value {
    let (ty, axes) = (b.ty(x), vector(b, axes));
    plain(b, Tf::ReverseV2, &[x, axes], ty)
}

/// The items of `list` at `indices`.
pub(super) fn pick(list: &[i64], indices: &[i64]) -> Option<Vec<i64>> {
    indices.iter().map(|&index| list.get(index as usize).copied()).collect()
}

/// The order that undoes the order `order`.
pub(super) fn inverse(order: &[i64]) -> Vec<i64> {
    let mut places = Vec::from_iter(0..order.len() as i64);
    places.sort_by_key(|&place| order[place as usize]);
    places
}

/// The dimensions of a tensor of rank `rank` that are not among `taken`.
pub(super) fn others(rank: usize, taken: &[i64]) -> Vec<i64> {
    (0..rank as i64).filter(|axis| !taken.contains(axis)).collect()
}

/// The product of some sizes, which is unknown if one of them is.
pub(super) fn product(sizes: &[i64]) -> Option<i64> {
    if sizes.contains(&DYNAMIC) {
        return Some(DYNAMIC);
    }
    sizes.iter().try_fold(1_i64, |all, &size| all.checked_mul(size))
}

pub(super) fn text(value: &str) -> Attr {
    Attr::string(value)
}

pub(super) fn list(values: &[i64]) -> Attr {
    Attr::array(values.iter().copied())
}

/// The padding before and after a dimension of `size` elements that `SAME` stands for.
pub(super) fn same_padding(size: i64, window: i64, stride: i64) -> Option<[i64; 2]> {
    if stride == 1 {
        return Some([(window - 1) / 2, window / 2]);
    }
    let last_start = size.checked_sub(1).filter(|&it| it >= 0)?.checked_div(stride)? * stride;
    let total = (last_start - size).checked_add(window)?.max(0);
    Some([total / 2, total - total / 2])
}
