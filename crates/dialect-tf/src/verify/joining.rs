//! The rules of ops that join tensors, or take one apart.

use super::check::{Check, Operand, agree, dims_agree, ensure};
use crate::Tf;
use crate::types::{self, Dims};
use atoll_ir_core::{DYNAMIC, Result, Value};

/// The shape that all of `values` have, if any is ranked. With `may_differ`, their sizes may
/// differ along any one axis.
fn common_shape(c: Check<'_>, values: &[Value], may_differ: bool) -> Result<Option<Dims>> {
    let (mut common, mut free_axis) = (None::<Dims>, None);
    for ty in values.iter().map(|&value| c.ir.ty(value)) {
        let Some(dims) = ty.shape() else { continue };
        let common = common.get_or_insert_with(|| dims.into());
        let mut fits = common.len() == dims.len();
        for (axis, (known, &size)) in common.iter_mut().zip(dims).enumerate() {
            if *known == DYNAMIC {
                *known = size;
            } else if !agree(*known, size) {
                fits &= may_differ && *free_axis.get_or_insert(axis) == axis;
            }
        }
        ensure!(
            c,
            fits,
            "cannot join `{ty}` to the operands before it, which are `{}`",
            ty.with_shape(common)
        );
    }
    Ok(common)
}

pub(super) fn concat(c: Check<'_>) -> Result {
    let last = c.inputs.len() - 1;
    let (axis, values) =
        if c.kind == Tf::Concat { (0, &c.inputs[1..]) } else { (last, &c.inputs[..last]) };
    c.operand(axis).expect_rank_in(0..=1)?;
    common_shape(c, values, true).map(drop)
}

pub(super) fn concat_offset(c: Check<'_>) -> Result {
    let (shapes, offsets) = (c.inputs.len() - 1, c.outputs.len());
    ensure!(c, shapes >= 2, "needs at least 2 shapes, but has {shapes}");
    ensure!(c, shapes == offsets, "has {shapes} shapes, but {offsets} result(s)");
    let [axis] = c.operands();
    axis.expect_rank(0)?;
    for index in 0..shapes {
        let shape = c.operand(index + 1);
        shape.expect_rank(1)?;
        if let Some(dims) = shape.shape() {
            c.output_shape(index, dims)?;
        }
    }
    common_shape(c, &c.inputs[1..], false).map(drop)
}

pub(super) fn pack(c: Check<'_>) -> Result {
    let Some(dims) = common_shape(c, c.inputs, false)? else { return Ok(()) };
    c.axis(c.int_attr("axis", 0), dims.len() + 1).map(drop)
}

pub(super) fn unpack(c: Check<'_>) -> Result {
    let [value] = c.operands();
    let Some(dims) = value.shape() else { return Ok(()) };
    let (size, count) = (dims[c.axis(c.int_attr("axis", 0), dims.len())?], c.outputs.len());
    ensure!(c, agree(size, count as i64), "has {count} result(s) for a dimension of size {size}");
    Ok(())
}

/// The size of the dimension that is split, if the axis and the rank are known.
fn split_size(c: Check<'_>, value: Operand<'_>, axis: Operand<'_>) -> Result<Option<i64>> {
    axis.expect_rank(0)?;
    value.expect_rank_in(1..)?;
    let known = value.shape().zip(axis.first_int());
    known.map(|(dims, axis)| Ok(dims[c.axis(axis, dims.len())?])).transpose()
}

pub(super) fn split(c: Check<'_>) -> Result {
    let [axis, value] = c.operands();
    let (size, count) = (split_size(c, value, axis)?.unwrap_or(DYNAMIC), c.outputs.len() as i64);
    let divides = size == DYNAMIC || size.checked_rem(count) == Some(0);
    ensure!(c, divides, "cannot divide a dimension of size {size} into {count} equal parts");
    Ok(())
}

pub(super) fn split_by_sizes(c: Check<'_>) -> Result {
    let [value, sizes, axis] = c.operands();
    let (total, count) = (split_size(c, value, axis)?, c.outputs.len());
    sizes.expect_rank(1)?;
    let length = sizes.dim(0);
    ensure!(c, agree(length, count as i64), "is given {length} size(s) for {count} result(s)");
    let Some((total, sizes)) = total.filter(|&total| total != DYNAMIC).zip(sizes.ints()) else {
        return Ok(());
    };
    let unknowns = sizes.iter().filter(|&&size| size == DYNAMIC).count();
    ensure!(c, unknowns <= 1, "can work out only one size, but is given {sizes:?}");
    let known = sizes.iter().filter(|&&size| size != DYNAMIC);
    let sum = known.fold(0i64, |sum, &size| sum.saturating_add(size));
    let fits = if unknowns == 0 { sum == total } else { sum <= total };
    ensure!(c, fits, "cannot divide a dimension of size {total} into {sizes:?}");
    Ok(())
}

pub(super) fn dynamic_stitch(c: Check<'_>) -> Result {
    let count = c.inputs.len() / 2;
    ensure!(c, count > 0, "needs at least one tensor of indices and one of data");
    c.output_rank(0, 1..)?;
    let (mut item, mut places) = (None::<Dims>, Some(Vec::new()));
    for index in 0..count {
        let (indices, data) = (c.operand(index), c.operand(count + index));
        let known = indices.ints();
        ensure!(
            c,
            known.iter().flatten().all(|&i| i >= 0),
            "has a negative index in operand {index}"
        );
        match (&mut places, known) {
            (Some(places), Some(known)) => places.extend(known),
            _ => places = None,
        }
        let Some((prefix, dims)) = indices.shape().zip(data.shape()) else { continue };
        let own =
            dims.split_at_checked(prefix.len()).filter(|(start, _)| dims_agree(start, prefix));
        let Some((_, own)) = own else {
            return Err(c.error(format_args!(
                "needs the shape of `{data}` to start with that of `{indices}`"
            )));
        };
        item = types::merge_dims(item.as_deref().unwrap_or(own), own);
        ensure!(c, item.is_some(), "has items in `{data}` of another shape than those before");
    }
    let mut length = DYNAMIC;
    if let Some(mut places) = places {
        places.sort_unstable();
        places.dedup();
        let gap = (0..).zip(&places).find(|(wanted, place)| wanted != *place);
        if let Some((missing, _)) = gap {
            return Err(c.error(format_args!("has no item for index {missing}")));
        }
        length = places.len() as i64;
    }
    if length == DYNAMIC {
        return Ok(());
    }
    let Some(mut dims) = item else { return Ok(()) };
    dims.insert(0, length);
    c.output_shape(0, &dims)
}
