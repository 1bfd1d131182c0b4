//! The rules of ops that stand for XLA's own.

use super::check::{Check, agree, compatible, dim, ensure};
use crate::Tf;
use crate::types::{self, Dims};
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;
use atoll_ir_core::{Attr, DYNAMIC, Result, Type, Value};
use std::ops::Range;

fn output_type(c: Check<'_>, index: usize, computed: Type) -> Result {
    let ty = c.output(index);
    ensure!(
        c,
        compatible(computed, ty),
        "has result {index} of type `{ty}`, but computes `{computed}`"
    );
    Ok(())
}

pub(super) fn broadcast_helper(c: Check<'_>) -> Result {
    let mut computed = [0, 1].map(|index| Type::unranked(c.input(index).element()));
    if let (Some(left), Some(right), Some(axes)) =
        (c.input(0).shape(), c.input(1).shape(), c.ints(2))
    {
        let smaller = usize::from(left.len() > right.len());
        let (small, rank) = ([left, right][smaller], left.len().max(right.len()));
        computed = [c.input(0), c.input(1)];
        if !axes.is_empty() || !(small.is_empty() || small.len() == rank) {
            let count = axes.len();
            ensure!(
                c,
                count == small.len(),
                "is given {count} axes to place `{}`",
                c.input(smaller)
            );
            let (mut dims, mut is_taken) = (Dims::from_elem(1, rank), vec![false; rank]);
            for (&axis, &size) in axes.iter().zip(small) {
                ensure!(c, axis >= 0, "has a negative axis in {axes:?}");
                let axis = c.axis(axis, rank)?;
                ensure!(
                    c,
                    !std::mem::replace(&mut is_taken[axis], true),
                    "names axis {axis} twice"
                );
                dims[axis] = size;
            }
            computed[smaller] = computed[smaller].with_shape(&dims);
        }
    }
    (0..2).try_for_each(|index| output_type(c, index, computed[index]))
}

pub(super) fn set_dynamic_size(c: Check<'_>) -> Result {
    let input = c.input(0);
    let Some(shape) = input.shape() else { return output_type(c, 0, input) };
    let mut dims = Dims::from_elem(DYNAMIC, shape.len());
    if let Some(axis) = c.first_int(1) {
        ensure!(c, axis >= 0, "has the negative axis {axis}");
        dims.copy_from_slice(shape);
        dims[c.axis(axis, shape.len())?] = DYNAMIC;
    }
    output_type(c, 0, input.with_shape(&dims))
}

pub(super) fn static_bounds(c: Check<'_>) -> Result {
    c.input_rank(0, 0..=2)?;
    c.input_rank(1, 1..=1)?;
    let (bounds, rank) =
        (dim(c.input(1), 0), c.input(0).rank().map_or(DYNAMIC, |rank| rank as i64));
    ensure!(c, agree(bounds, rank), "is given {bounds} bound(s) for `{}`", c.input(0));
    Ok(())
}

fn padding(c: Check<'_>, index: usize) -> Result {
    let are_pairs = c.constant(index).is_none_or(|padding| matches!(padding.shape(), [_, 2]));
    ensure!(c, are_pairs, "needs its padding, operand {index}, to be a matrix of pairs");
    Ok(())
}

pub(super) fn convolution(c: Check<'_>) -> Result {
    if (2..7).any(|index| c.constant(index).is_none()) {
        return Ok(());
    }
    [2, 4, 5].into_iter().try_for_each(|index| c.input_rank(index, 1..=1))?;
    c.input_rank(6, 0..=0)?;
    padding(c, 3)
}

/// Checks the operands in `lists`, which have a number for each dimension, and the padding.
pub(super) fn windows(c: Check<'_>, lists: Range<usize>, padding_index: usize) -> Result {
    for index in lists {
        let Some(list) = c.constant(index) else { continue };
        c.input_rank(index, 1..=1)?;
        let fits = c.input(0).rank().is_none_or(|rank| rank == list.len());
        ensure!(c, fits, "has {} numbers in operand {index} for `{}`", list.len(), c.input(0));
    }
    padding(c, padding_index)
}

/// Checks that the tensors of known shape among `values` have the same one.
fn one_shape(c: Check<'_>, values: &[Value]) -> Result {
    let mut known =
        values.iter().map(|&value| c.ir.ty(value)).filter(|ty| ty.static_shape().is_some());
    let Some(first) = known.next() else { return Ok(()) };
    let other = known.find(|&ty| !types::shapes_compatible(first, ty));
    other.map_or(Ok(()), |ty| {
        Err(c.error(format_args!("needs inputs of one shape, but has `{first}` and `{ty}`")))
    })
}

pub(super) fn variadic_reduce(c: Check<'_>) -> Result {
    if c.kind == Tf::XlaVariadicReduce {
        let mut elements = c.types(&c.inputs[..c.inputs.len() / 2]).map(Type::element);
        let first = elements.next();
        ensure!(c, elements.all(|ty| Some(ty) == first), "needs inputs of one element type");
        return Ok(());
    }
    let sizes = c.attr(OPERAND_SEGMENT_SIZES).and_then(Attr::to_ints).unwrap_or_default();
    let (inputs, initial) = c.inputs.split_at(sizes.first().map_or(0, |&size| size as usize));
    let count = inputs.len();
    ensure!(c, count > 0, "needs at least one input");
    ensure!(
        c,
        count == initial.len(),
        "has {count} input(s), but {} initial value(s)",
        initial.len()
    );
    one_shape(c, inputs)?;
    (count..2 * count).try_for_each(|index| c.input_rank(index, 0..=0))?;
    let axes = c.list("dimensions_to_reduce").len();
    ensure!(
        c,
        c.input(0).rank().is_none_or(|rank| axes <= rank),
        "reduces {axes} dimensions of `{}`",
        c.input(0)
    );
    Ok(())
}

pub(super) fn variadic_sort(c: Check<'_>) -> Result {
    let last = c.inputs.len() - 1;
    one_shape(c, &c.inputs[..last])?;
    if c.constant(last).is_some() { c.input_rank(last, 0..=0) } else { Ok(()) }
}
