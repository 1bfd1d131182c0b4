//! Ops whose results follow from types, and arithmetic on shapes. No size policy holds them back.

use super::canvas::{self, short_ints};
use super::kernels::{self, strided::Range};
use super::number::Num;
use super::{Site, bit_width, constant};
use crate::{Tf, types};
use atoll_ir_core::{DYNAMIC, Dense, Folded, Type};

pub(super) fn from_types(site: Site<'_>) -> Option<Folded> {
    let ty = site.ty()?;
    let number = |value| filled(ty, &ints(ty, &[], &[value])?);
    let tensor = match site.kind {
        Tf::Const => {
            return site.ir.constant(site.ir.result(site.op, 0)).cloned().map(Folded::Attr);
        }
        Tf::Pack => return repacked_shape(site),
        Tf::Shape => vector(ty, site.operand_type(0)?.static_shape()?),
        Tf::VariableShape | Tf::TensorListElementShape => {
            let &[held] = types::subtypes(site.operand_type(0)?) else { return None };
            vector(ty, held.static_shape()?)
        }
        Tf::Rank => number(site.operand_type(0)?.rank()? as i64),
        Tf::Size => number(site.operand_type(0)?.element_count()?),
        Tf::StridedSlice => sliced_shape(site),
        Tf::Empty => {
            site.constant(0).and(bit_width(ty))?;
            filled(ty, &Dense::scalar(ty.element(), 0))
        }
        Tf::BroadcastTo => filled(ty, site.constant(0).filter(|input| input.is_splat())?),
        Tf::Fill => {
            let value = site.constant(1).filter(|value| value.len() == 1)?;
            bit_width(ty)?;
            filled(ty, value).or_else(|| filled(ty.with_shape(&sizes(site, 0)?), value))
        }
        Tf::Range => range(site),
        _ => None,
    };
    tensor.map(constant)
}

pub(super) fn of_many_results(site: Site<'_>) -> Option<Vec<Dense>> {
    match site.kind {
        Tf::BroadcastGradientArgs => reduction_axes(site),
        Tf::ConcatOffset => concat_offsets(site),
        _ => None,
    }
}

fn ints(ty: Type, shape: &[i64], values: &[i64]) -> Option<Dense> {
    let ty = ty.element().is_int().then(|| Type::tensor(shape, ty.element()))?;
    Some(Dense::from_ints(ty, values.iter().copied()))
}

fn vector(ty: Type, values: &[i64]) -> Option<Dense> {
    ints(ty, &[values.len() as i64], values)
}

fn filled(ty: Type, value: &Dense) -> Option<Dense> {
    canvas::count(ty.static_shape()?)?;
    (ty.element() == value.ty().element()).then(|| Dense::filled(ty, &value.reshaped(&[])))
}

/// The shape that a constant operand holds.
fn sizes(site: Site<'_>, operand: usize) -> Option<Vec<i64>> {
    short_ints(site.constant(operand)?).filter(|sizes| sizes.iter().all(|&size| size >= 0))
}

fn only_int(site: Site<'_>, operand: usize) -> Option<i64> {
    site.constant(operand).filter(|tensor| tensor.len() == 1)?.int(0)
}

/// `shape(x)[a:b]`, if those sizes are known though others may not be.
fn sliced_shape(site: Site<'_>) -> Option<Dense> {
    let shape = site.source(0, Tf::Shape)?.operand_type(0)?.shape()?;
    if site.int_attr("ellipsis_mask")? != 0 || site.int_attr("new_axis_mask")? != 0 {
        return None;
    }
    let (begin, end, stride) = (only_int(site, 1)?, only_int(site, 2)?, only_int(site, 3)?);
    let is_set = |mask| site.int_attr(mask).is_some_and(|mask| mask & 1 != 0);
    let (rank, shrinks) = (shape.len() as i64, is_set("shrink_axis_mask"));
    let range = if shrinks {
        Range::single(rank, begin)?
    } else {
        let bound = |mask, at| (!is_set(mask)).then_some(at);
        Range::new(rank, bound("begin_mask", begin), bound("end_mask", end), stride)?
    };
    let sizes: Vec<i64> = range.indices().map(|index| shape[index as usize]).collect();
    if sizes.contains(&DYNAMIC) {
        return None;
    }
    if shrinks { ints(site.ty()?, &[], &sizes) } else { vector(site.ty()?, &sizes) }
}

/// `pack(shape(x)[0], 28, 28)` is `shape(x)`, for an `x` of shape `?x28x28`.
fn repacked_shape(site: Site<'_>) -> Option<Folded> {
    let slice = site.source(0, Tf::StridedSlice)?;
    let [DYNAMIC, rest @ ..] = slice.source(0, Tf::Shape)?.operand_type(0)?.shape()? else {
        return None;
    };
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let takes_first = masks.map(|mask| slice.int_attr(mask)) == [0, 0, 0, 0, 1].map(Some)
        && [1, 2, 3].map(|operand| only_int(slice, operand)) == [0, 1, 1].map(Some);
    let others = (1..site.ir.operands(site.op).len()).map(|operand| only_int(site, operand));
    let restates_rest =
        !rest.is_empty() && !rest.contains(&DYNAMIC) && others.eq(rest.iter().copied().map(Some));
    (takes_first && restates_rest && site.int_attr("axis")? == 0)
        .then_some(Folded::Value(slice.operand(0)?))
}

/// Each element is the last plus the step, so rounding errors add up as they do in TensorFlow.
fn range(site: Site<'_>) -> Option<Dense> {
    let scalar = |index| Num::at(site.constant(index).filter(|x| x.shape().is_empty())?, 0);
    let (start, limit, delta) = (scalar(0)?, scalar(1)?, scalar(2)?);
    let len = kernels::generate::range_len(start, limit, delta)?;
    let values = std::iter::successors(Some(start), |&last| Some(last + delta));
    canvas::compute(site.ty()?.element(), &[len], false, values.map(Some))
}

/// For each of two shapes, the axes along which it is broadcast to meet the other.
fn reduction_axes(site: Site<'_>) -> Option<Vec<Dense>> {
    let shapes = [short_ints(site.constant(0)?)?, short_ints(site.constant(1)?)?];
    let rank = types::broadcast_dims(&shapes[0], &shapes[1])?.len();
    let results = shapes.iter().zip(site.ir.results(site.op)).map(|(shape, &result)| {
        let is_one = |&axis: &usize| {
            (axis + shape.len()).checked_sub(rank).is_none_or(|own| shape[own] == 1)
        };
        let axes = (0..rank).filter(is_one).filter(|_| shapes[0] != shapes[1]);
        vector(site.ir.ty(result), &axes.map(|axis| axis as i64).collect::<Vec<_>>())
    });
    results.collect()
}

/// Where each of several shapes starts in their concatenation.
fn concat_offsets(site: Site<'_>) -> Option<Vec<Dense>> {
    let first = short_ints(site.constant(1)?)?;
    let axis = canvas::axis(only_int(site, 0)?, first.len())?;
    let mut offset = vec![0_i64; first.len()];
    let results = site.ir.results(site.op).iter().enumerate().map(|(index, &result)| {
        let mut shape = short_ints(site.constant(index + 1)?)?;
        let size = std::mem::replace(shape.get_mut(axis)?, first[axis]);
        let start = vector(site.ir.ty(result), &offset).filter(|_| shape == first);
        offset[axis] = offset[axis].checked_add(size)?;
        start
    });
    results.collect()
}
