//! Ops that move elements, repeat them or count them.

use super::emit::{
    cast, constant, inverse, list, others, paddings, plain, reshape, reverse, scalar, sizes,
    transpose, vector,
};
use super::source::Source;
use crate::prelude::*;
use atoll_dialect_stablehlo::Code;
use atoll_ir_core::ops::arith;

pub(super) fn legalize(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let ty = op.ty;
    Some(match (op.code, &op.operands[..]) {
        (Code::BitcastConvert, &[x]) => plain(b, Tf::Bitcast, &[x], ty),
        (Code::Broadcast, &[x]) => {
            let shape = vector(b, ty.static_shape()?);
            plain(b, Tf::BroadcastTo, &[x, shape], ty)
        }
        (Code::BroadcastInDim, &[x]) => broadcast(b, op, x)?,
        (Code::DynamicBroadcastInDim, &[x, shape]) => dynamic_broadcast(b, op, x, shape)?,
        (Code::Reshape, &[x]) => {
            let x = Source::behind(b, x, Code::Reshape).map_or(x, |inner| inner.operands[0]);
            let shape = sizes(b, ty.static_shape()?);
            plain(b, Tf::Reshape, &[x, shape], ty)
        }
        (Code::DynamicReshape, &[x, shape]) => plain(b, Tf::Reshape, &[x, shape], ty),
        (Code::Transpose, &[x]) => {
            let order = vector(b, &op.ints("permutation"));
            plain(b, Tf::Transpose, &[x, order], ty)
        }
        (Code::Reverse, &[x]) => reverse(b, x, &op.ints("dimensions")),
        (Code::Concatenate, parts) => {
            let axis = scalar(b, Type::I64, op.int("dimension")?);
            plain(b, Tf::ConcatV2, &[parts, &[axis]].concat(), ty)
        }
        (Code::Slice, &[x]) => {
            let [start, limit, strides] =
                ["start_indices", "limit_indices", "strides"].map(|key| vector(b, &op.ints(key)));
            strided_slice(b, &[x, start, limit, strides], ty)
        }
        (Code::RealDynamicSlice, operands) => strided_slice(b, operands, ty),
        (Code::Pad, &[x, filler]) => pad(b, op, x, filler)?,
        (Code::Iota, _) => iota(b, ty, op.int("iota_dimension")? as usize)?,
        (Code::DynamicIota, &[shape]) => dynamic_iota(b, ty, shape)?,
        (Code::GetDimensionSize, &[x]) => dimension_size(b, op, x)?,
        _ => return None,
    })
}

fn broadcast(b: &mut Builder<'_>, op: &Source, x: Value) -> Option<Value> {
    let (mut axes, shape) = (op.ints("broadcast_dimensions"), op.ty.static_shape()?);
    let mut x = transpose(b, x, &inverse(&axes))?;
    axes.sort_unstable();
    if axes.first().is_some_and(|&first| first as usize + axes.len() != shape.len()) {
        let mut spread = vec![1; shape.len()];
        for (&axis, &size) in axes.iter().zip(b.ty(x).static_shape()?) {
            *spread.get_mut(axis as usize)? = size;
        }
        x = reshape(b, x, &spread);
    }
    let shape = sizes(b, shape);
    Some(plain(b, Tf::BroadcastTo, &[x, shape], op.ty))
}

fn dynamic_broadcast(b: &mut Builder<'_>, op: &Source, x: Value, shape: Value) -> Option<Value> {
    let (axes, rank) = (op.ints("broadcast_dimensions"), op.ty.rank()?);
    let mut x = transpose(b, x, &inverse(&axes))?;
    if axes.iter().min().is_some_and(|&first| first as usize + axes.len() != rank) {
        for axis in others(rank, &axes) {
            let (before, after) = b.ty(x).shape()?.split_at_checked(axis as usize)?;
            let ty = op.ty.with_shape(&[before, &[1], after].concat());
            let axis = scalar(b, Type::I64, axis);
            x = plain(b, Tf::ExpandDims, &[x, axis], ty);
        }
    }
    Some(plain(b, Tf::BroadcastTo, &[x, shape], op.ty))
}

fn strided_slice(b: &mut Builder<'_>, operands: &[Value], ty: Type) -> Value {
    let masks = ["begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"];
    let attrs = masks.into_iter().map(|key| (key, Attr::from(0_i64))).collect();
    b.value(Tf::StridedSlice, operands, ty, attrs)
}

/// Pads first, and then cuts off what a negative padding takes away.
fn pad(b: &mut Builder<'_>, op: &Source, x: Value, filler: Value) -> Option<Value> {
    if op.ints("interior_padding").iter().any(|&gap| gap != 0) {
        return None;
    }
    let (low, high) = (op.ints("edge_padding_low"), op.ints("edge_padding_high"));
    let rows = Vec::from_iter(low.iter().zip(&high).flat_map(|(&l, &h)| [l.max(0), h.max(0)]));
    let amounts = arith::Constant::build(b, paddings(&rows).into());
    if low.iter().chain(&high).all(|&amount| amount >= 0) {
        return Some(plain(b, Tf::PadV2, &[x, amounts, filler], op.ty));
    }
    let grow = |(size, row): (&i64, &[i64])| size.checked_add(row[0])?.checked_add(row[1]);
    let grown: Option<Vec<i64>> =
        b.ty(x).static_shape()?.iter().zip(rows.chunks(2)).map(grow).collect();
    let padded = plain(b, Tf::PadV2, &[x, amounts, filler], op.ty.with_shape(&grown?));
    let start = sizes(b, &Vec::from_iter(low.iter().map(|low| low.saturating_neg().max(0))));
    let size = sizes(b, op.ty.static_shape()?);
    Some(plain(b, Tf::Slice, &[padded, start, size], op.ty))
}

/// The type that counts for `element`. A short float cannot hold every count, and `Range` would
/// then give too few or too many.
fn counter(element: Type, size: i64) -> Option<Type> {
    let exact = match element.bit_width()? {
        _ if element.is_unsigned() || element.is_complex() || element == Type::I1 => return None,
        _ if !element.is_int() && !element.is_float() => return None,
        64 => 1 << 53,
        32 if element.is_int() => i64::from(i32::MAX),
        32 => 1 << 24,
        _ => 127,
    };
    Some(if size <= exact { element } else { Type::I64 })
}

/// A tensor of type `ty` that counts up along `axis`.
pub(super) fn iota(b: &mut Builder<'_>, ty: Type, axis: usize) -> Option<Value> {
    let shape = ty.static_shape()?;
    let size = *shape.get(axis)?;
    let element = counter(ty.element(), size)?;
    let bounds = [0, size, 1].map(|bound| scalar(b, element, bound));
    let mut range = plain(b, Tf::Range, &bounds, Type::tensor(&[size], element));
    if element != ty.element() {
        range = cast(b, range, ty.element());
    }
    if shape.len() == 1 {
        return Some(range);
    }
    let mut line = vec![1; shape.len()];
    line[axis] = size;
    let line_shape = vector(b, &line);
    let line = plain(b, Tf::Reshape, &[range, line_shape], ty.with_shape(&line));
    let shape = vector(b, shape);
    Some(plain(b, Tf::BroadcastTo, &[line, shape], ty))
}

fn dynamic_iota(b: &mut Builder<'_>, ty: Type, mut shape: Value) -> Option<Value> {
    let element = counter(ty.element(), 0)?;
    if ty.rank()? != 1 || element.bit_width()? < 32 {
        return None;
    }
    if b.ty(shape).element() != element {
        shape = cast(b, shape, element);
    }
    let no_sizes = constant(b, Dense::vector(Type::I32, &[]));
    let limit = plain(b, Tf::Reshape, &[shape, no_sizes], Type::scalar(element));
    let [start, step] = [0, 1].map(|bound| scalar(b, element, bound));
    Some(plain(b, Tf::Range, &[start, limit, step], ty))
}

/// The shape of `x`, as it is when the program runs.
pub(super) fn shape_of(b: &mut Builder<'_>, x: Value) -> Option<Value> {
    let ty = Type::tensor(&[b.ty(x).rank()? as i64], Type::I32);
    Some(plain(b, Tf::Shape, &[x], ty))
}

fn dimension_size(b: &mut Builder<'_>, op: &Source, x: Value) -> Option<Value> {
    let shape = shape_of(b, x)?;
    let one = constant(b, Dense::vector(Type::I32, &[1]));
    let start = vector(b, &[op.int("dimension")?]);
    let size = plain(b, Tf::Slice, &[shape, start, one], Type::tensor(&[1], Type::I32));
    Some(b.value(Tf::Squeeze, &[size], op.ty, dict! { "squeeze_dims" => list(&[0]) }))
}
