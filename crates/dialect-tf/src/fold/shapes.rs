//! Ops whose results follow from types, and arithmetic on shapes. No size policy holds them back.

use super::compute;
use super::site::{Site, bit_width, constant, short_ints, valid_shape};
use crate::kernel::to_tensor;
use crate::{Tf, types};
use atoll_ir_core::{DYNAMIC, Dense, Folded, Type};
use atoll_kernels::subscript::{self, Subscript};
use atoll_kernels::{Tensor, generate};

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
    let (Tf::BroadcastGradientArgs | Tf::ConcatOffset) = site.kind else { return None };
    let inputs = (0..site.operands.len()).map(|index| site.constant(index));
    compute::run(site.ir, site.op, site.kind, &inputs.collect::<Option<Vec<_>>>()?)
}

fn ints(ty: Type, shape: &[i64], values: &[i64]) -> Option<Dense> {
    let ty = ty.element().is_int().then(|| Type::tensor(shape, ty.element()))?;
    Some(Dense::from_ints(ty, values.iter().copied()))
}

fn vector(ty: Type, values: &[i64]) -> Option<Dense> {
    ints(ty, &[values.len() as i64], values)
}

fn filled(ty: Type, value: &Dense) -> Option<Dense> {
    valid_shape(ty)?;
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
    let (bound, shrinks) = (|mask, at| (!is_set(mask)).then_some(at), is_set("shrink_axis_mask"));
    let subscript = if shrinks {
        Subscript::At(begin)
    } else {
        Subscript::Range(bound("begin_mask", begin), bound("end_mask", end), stride)
    };
    let sizes =
        subscript::read(&Tensor::vector(shape.to_vec()), &[subscript]).ok()?.to_ints().ok()?;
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
    let others = (1..site.operands.len()).map(|operand| only_int(site, operand));
    let restates_rest =
        !rest.is_empty() && !rest.contains(&DYNAMIC) && others.eq(rest.iter().copied().map(Some));
    (takes_first && restates_rest && site.int_attr("axis")? == 0)
        .then_some(Folded::Value(slice.operand(0)?))
}

/// Each element is the last plus the step, so rounding errors add up as they do in TensorFlow.
fn range(site: Site<'_>) -> Option<Dense> {
    let operand = |index| to_tensor(site.constant(index)?).ok();
    let (start, limit, delta) = (operand(0)?, operand(1)?, operand(2)?);
    let len = generate::range_len(&start, &limit, &delta).ok()?;
    compute::constant(|| generate::running_range(&start, &delta, len))
}
