//! The shapes of the ops that an operand tells where to put their elements. Most can only be checked
//! if that operand is a constant.

use super::dims::{Check, axis, numbers, returns};
use atoll_ir_core::{Body, DYNAMIC, Op, Type};

pub(super) fn reshape(ir: &Body, op: Op) -> Check {
    let [input, shape] = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    let output = ir.ty(ir.result(op, 0));
    if shape.rank().is_some_and(|rank| rank != 1) {
        return Err(format!("needs a vector as its shape, not `{shape}`"));
    }
    if let (Some(from), Some(to)) = (input.element_count(), output.element_count())
        && from != to
    {
        return Err(format!("cannot make {to} elements of {from}"));
    }
    let Some(sizes) = numbers(ir, op, 1) else { return Ok(()) };
    check_sizes(&sizes)?;
    returns(output, &sizes)
}

/// One size may be -1, for whatever is left.
fn check_sizes(sizes: &[i64]) -> Check {
    match *Vec::from_iter(sizes.iter().copied().filter(|&size| size < 0)) {
        [] | [DYNAMIC] => Ok(()),
        _ => Err(format!("has the sizes {sizes:?}, of which only one may be -1, and none less")),
    }
}

/// `split` takes the axis and the input, and `split_v` the input, the sizes and the axis.
pub(super) fn split(ir: &Body, op: Op) -> Check {
    let (outputs, is_even) = (ir.results(op), ir.operands(op).len() == 2);
    let (input, along) = if is_even { (1, 0) } else { (0, 2) };
    let input = ir.ty(ir.operand(op, input));
    let (Some(shape), Some(&[along])) = (input.shape(), numbers(ir, op, along).as_deref()) else {
        return Ok(());
    };
    let (mut shape, along) = (shape.to_vec(), axis(along, shape.len())?);
    let (whole, count) = (shape[along], outputs.len() as i64);
    let sizes = match numbers(ir, op, 1) {
        Some(sizes) if !is_even => check_sizes(&sizes).map(|()| sizes)?,
        _ if !is_even || whole == DYNAMIC => vec![DYNAMIC; outputs.len()],
        _ if whole.checked_rem(count) == Some(0) => vec![whole / count; outputs.len()],
        _ => return Err(format!("cannot split a size of {whole} into {count} equal parts")),
    };
    let sum = sizes.iter().fold(0i64, |sum, &size| sum.saturating_add(size.max(0)));
    let adds_up = whole == DYNAMIC || sum == whole || (sum < whole && sizes.contains(&DYNAMIC));
    if sizes.len() != outputs.len() || !adds_up {
        return Err(format!("cannot split `{input}` into {count} parts of the sizes {sizes:?}"));
    }
    for (&output, size) in outputs.iter().zip(sizes) {
        shape[along] = size;
        returns(ir.ty(output), &shape)?;
    }
    Ok(())
}

pub(super) fn transpose(ir: &Body, op: Op) -> Check {
    let input = ir.ty(ir.operand(op, 0));
    let (Some(shape), Some(order)) = (input.shape(), numbers(ir, op, 1)) else { return Ok(()) };
    let axes = order.iter().map(|&it| axis(it, shape.len())).collect::<Result<Vec<_>, _>>()?;
    let mut sorted = axes.clone();
    sorted.sort_unstable();
    if !sorted.into_iter().eq(0..shape.len()) {
        return Err(format!("needs each axis of `{input}` once, but has {order:?}"));
    }
    returns(ir.ty(ir.result(op, 0)), &Vec::from_iter(axes.into_iter().map(|axis| shape[axis])))
}

pub(super) fn slice(ir: &Body, op: Op) -> Check {
    let input = ir.ty(ir.operand(op, 0));
    let Some(shape) = input.shape() else { return Ok(()) };
    for list in [1, 2].map(|index| ir.ty(ir.operand(op, index))) {
        if list.element_count().is_some_and(|count| count != shape.len() as i64) {
            return Err(format!("needs a number for each axis of `{input}`, but has `{list}`"));
        }
    }
    let [begins, sizes] = [1, 2].map(|index| numbers(ir, op, index).unwrap_or_default());
    for (axis, &whole) in shape.iter().enumerate() {
        let [begin, size] = [&begins, &sizes].map(|list| list.get(axis).copied().unwrap_or(0));
        let is_past = whole != DYNAMIC && begin.saturating_add(size.max(0)) > whole;
        if begin < 0 || size < DYNAMIC || is_past {
            return Err(format!("reaches out of `{input}` along axis {axis}"));
        }
    }
    Ok(())
}

pub(super) fn pad(input: Type, paddings: Type) -> Check {
    match (input.rank(), paddings.shape()) {
        (Some(rank), Some(&[rows @ (0..), _])) if rows != rank as i64 => {
            Err(format!("needs two numbers for each axis of `{input}`, but has `{paddings}`"))
        }
        _ => Ok(()),
    }
}

/// The updates have the axes of the indices but the last, and those of the result that no index has.
pub(super) fn scatter(ir: &Body, op: Op) -> Check {
    let [indices, updates] = [0, 1].map(|index| ir.ty(ir.operand(op, index)));
    let Some(shape) = numbers(ir, op, 2) else { return Ok(()) };
    if shape.iter().any(|&size| size < 0) {
        return Err(format!("cannot make a tensor of the shape {shape:?}"));
    }
    returns(ir.ty(ir.result(op, 0)), &shape)?;
    let Some(&[ref outer @ .., depth @ (0..)]) = indices.shape() else { return Ok(()) };
    match shape.get(depth as usize..) {
        Some(inner) if returns(updates, &[outer, inner].concat()).is_ok() => Ok(()),
        _ => Err(format!("cannot put `{updates}` at `{indices}` into the shape {shape:?}")),
    }
}
