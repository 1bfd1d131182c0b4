//! Slices at starts that the program computes. XLA moves a start until the slice is in bounds.

use super::emit::{
    cast, constant, inverse, others, pick, plain, product, reshape, scalar, text, transpose, vector,
};
use super::source::Source;
use crate::prelude::*;
use atoll_dialect_stablehlo::attrs::GATHER;

/// The most indices that are spelled out for the windows of a gather.
const MAX_OFFSETS: i64 = 1 << 20;

pub(super) fn dynamic_slice(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let (&x, starts) = op.operands.split_first()?;
    let (shape, size) = (b.ty(x).static_shape()?, op.ints("slice_sizes"));
    let given = index_element(b, *starts.first()?)?;
    let is_short = given.bit_width()? <= 32 && shape.iter().all(|&it| it <= i64::from(i32::MAX));
    let index = if is_short && !given.is_unsigned() { Type::I32 } else { Type::I64 };
    let (zero, mut clamped) = (scalar(b, index, 0), Vec::new());
    for ((&start, whole), part) in starts.iter().zip(shape).zip(&size) {
        let start = cast(b, start, index);
        let last = scalar(b, index, whole - part);
        let start = plain(b, Tf::Minimum, &[start, last], Type::scalar(index));
        clamped.push(plain(b, Tf::Maximum, &[start, zero], Type::scalar(index)));
    }
    let start = pack(b, &clamped)?;
    let size = vector(b, &size);
    Some(plain(b, Tf::Slice, &[x, start, size], op.ty))
}

pub(super) fn dynamic_update_slice(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let (&[x, update], starts) = op.operands.split_first_chunk()?;
    let start = pack(b, starts)?;
    Some(plain(b, Tf::XlaDynamicUpdateSlice, &[x, update, start], op.ty))
}

/// The element type of `indices`, if an `i64` can hold any of them.
fn index_element(ir: &Body, indices: Value) -> Option<Type> {
    let element = ir.ty(indices).element();
    (!element.is_unsigned() || element.bit_width()? < 64).then_some(element)
}

fn pack(b: &mut Builder<'_>, scalars: &[Value]) -> Option<Value> {
    let ty = b.ty(*scalars.first()?).with_shape(&[scalars.len() as i64]);
    Some(b.value(Tf::Pack, scalars, ty, dict! { "axis" => 0_i64 }))
}

/// A `GatherNd` of the operand with its indexed dimensions first. The others must be taken whole.
pub(super) fn gather(b: &mut Builder<'_>, op: &Source) -> Option<Value> {
    let &[x, indices] = &op.operands[..] else { return None };
    let dims = |name: &str| op.dims("dimension_numbers", &GATHER, &[name]);
    let (shape, size) = (b.ty(x).static_shape()?, op.ints("slice_sizes"));
    let (indexed, collapsed) = (dims("start_index_map"), dims("collapsed_slice_dims"));
    let rest = others(shape.len(), &indexed);
    let (window, whole) = (pick(&size, &indexed)?, pick(&size, &rest)?);
    let is_plain = dims("operand_batching_dims").is_empty() && !indexed.is_empty();
    if !is_plain || whole != pick(shape, &rest)? || size.contains(&0) {
        return None;
    }
    let order = [&indexed[..], &rest].concat();
    let vector_axis = dims("index_vector_dim").first().copied().unwrap_or(0);
    let last = pick(shape, &indexed)?.into_iter().zip(&window).map(|(all, part)| all - part);
    let indices = coordinates(b, indices, vector_axis, &Vec::from_iter(last))?;
    let (_, batch) = b.ty(indices).static_shape()?.split_last()?;
    let (indices, spread) = spread_over_window(b, indices, &window)?;
    let x = transpose(b, x, &order)?;
    let ty = op.ty.with_shape(&[batch, &spread, &whole].concat());
    let all = b.value(Tf::GatherNd, &[x, indices], ty, dict! { "bad_indices_policy" => text("") });

    // The result now has the batch, then the slice's dimensions in the order `order`.
    let kept = Vec::from_iter(order.into_iter().filter(|axis| !collapsed.contains(axis)));
    let all = reshape(b, all, &[batch, &pick(&size, &kept)?].concat());
    let offsets = dims("offset_dims");
    let mut places = others(op.ty.rank()?, &offsets);
    places.extend(pick(&offsets, &inverse(&inverse(&kept)))?);
    transpose(b, all, &inverse(&places))
}

/// `indices` with the coordinates of each start last, and each between zero and `last`.
fn coordinates(b: &mut Builder<'_>, given: Value, axis: i64, last: &[i64]) -> Option<Value> {
    let shape = b.ty(given).static_shape()?;
    let mut indices = given;
    if ![Type::I32, Type::I64].contains(&index_element(b, given)?) {
        indices = cast(b, indices, Type::I64);
    }
    indices = if axis as usize == shape.len() {
        reshape(b, indices, &[shape, &[1]].concat())
    } else {
        transpose(b, indices, &[others(shape.len(), &[axis]), vec![axis]].concat())?
    };
    let known = b.constant(given).and_then(Attr::as_dense).and_then(Dense::to_ints);
    let least = *last.iter().min()?;
    if known.is_some_and(|known| known.iter().all(|start| (0..=least).contains(start))) {
        return Some(indices);
    }
    let ty = b.ty(indices);
    if ty.element() == Type::I32 && last.iter().any(|&it| it > i64::from(i32::MAX)) {
        return None;
    }
    let (last, zero) = (constant(b, Dense::vector(ty.element(), last)), scalar(b, ty.element(), 0));
    let indices = plain(b, Tf::Minimum, &[indices, last], ty);
    Some(plain(b, Tf::Maximum, &[indices, zero], ty))
}

/// The coordinates of every element of the window at each start, and the dimensions that this adds.
fn spread_over_window(
    b: &mut Builder<'_>,
    starts: Value,
    window: &[i64],
) -> Option<(Value, Vec<i64>)> {
    let (ty, width) = (b.ty(starts), window.len() as i64);
    let count = product(window).filter(|&count| count <= MAX_OFFSETS / width)?;
    if count == 1 {
        return Some((starts, Vec::new()));
    }
    let mut offsets = vec![0; (count * width) as usize];
    for (mut number, offset) in (0..count).zip(offsets.chunks_mut(window.len())) {
        for (coordinate, size) in offset.iter_mut().zip(window).rev() {
            (*coordinate, number) = (number % size, number / size);
        }
    }
    let (_, batch) = ty.shape()?.split_last()?;
    let starts = reshape(b, starts, &[batch, &[1, width]].concat());
    let offsets = constant(b, Dense::from_ints(ty.with_shape(&[count, width]), offsets));
    let ty = ty.with_shape(&[batch, &[count, width]].concat());
    Some((plain(b, Tf::AddV2, &[starts, offsets], ty), vec![count]))
}
