//! The rules of ops that stand for XLA's own.

use super::check::{Check, Operand, agree, compatible, ensure};
use crate::Tf;
use crate::types::{self, Dims};
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;
use atoll_ir_core::{Attr, DYNAMIC, Result, Type, Value};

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
    let [lhs, rhs, axes] = c.operands();
    let sides = [lhs.ty, rhs.ty];
    let mut computed = sides.map(|ty| Type::unranked(ty.element()));
    if let (Some(left), Some(right), Some(axes)) = (lhs.shape(), rhs.shape(), axes.ints()) {
        let smaller = usize::from(left.len() > right.len());
        let (small, rank) = ([left, right][smaller], left.len().max(right.len()));
        computed = sides;
        if !axes.is_empty() || !(small.is_empty() || small.len() == rank) {
            let count = axes.len();
            ensure!(c, count == small.len(), "is given {count} axes to place `{}`", sides[smaller]);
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
    output_type(c, 0, computed[0])?;
    output_type(c, 1, computed[1])
}

pub(super) fn set_dynamic_size(c: Check<'_>) -> Result {
    let [input, axis] = c.operands();
    let input = input.ty;
    let Some(shape) = input.shape() else { return output_type(c, 0, input) };
    let mut dims = Dims::from_elem(DYNAMIC, shape.len());
    if let Some(axis) = axis.first_int() {
        ensure!(c, axis >= 0, "has the negative axis {axis}");
        dims.copy_from_slice(shape);
        dims[c.axis(axis, shape.len())?] = DYNAMIC;
    }
    output_type(c, 0, input.with_shape(&dims))
}

pub(super) fn static_bounds(c: Check<'_>) -> Result {
    let [input, bounds] = c.operands();
    input.expect_rank_in(0..=2)?;
    bounds.expect_rank(1)?;
    let (bounds, rank) = (bounds.dim(0), input.rank().map_or(DYNAMIC, |rank| rank as i64));
    ensure!(c, agree(bounds, rank), "is given {bounds} bound(s) for `{input}`");
    Ok(())
}

fn expect_pairs(c: Check<'_>, padding: Operand<'_>) -> Result {
    let are_pairs = padding.constant().is_none_or(|padding| matches!(padding.shape(), [_, 2]));
    ensure!(c, are_pairs, "needs its padding, operand {}, to be a matrix of pairs", padding.index);
    Ok(())
}

pub(super) fn convolution(c: Check<'_>) -> Result {
    let [_lhs, _rhs, settings @ ..] = c.operands::<7>();
    if settings.iter().any(|setting| setting.constant().is_none()) {
        return Ok(());
    }
    let [strides, padding, lhs_dilation, rhs_dilation, groups] = settings;
    for list in [strides, lhs_dilation, rhs_dilation] {
        list.expect_rank(1)?;
    }
    groups.expect_rank(0)?;
    expect_pairs(c, padding)
}

pub(super) fn reduce_window(c: Check<'_>) -> Result {
    let [input, _initial, sizes, strides, base_dilations, dilations, padding] = c.operands();
    expect_per_dimension(c, input, &[sizes, strides, base_dilations, dilations])?;
    expect_pairs(c, padding)
}

pub(super) fn select_and_scatter(c: Check<'_>) -> Result {
    let [input, sizes, strides, padding] = c.operands();
    expect_per_dimension(c, input, &[sizes, strides])?;
    expect_pairs(c, padding)
}

/// Checks that each of `lists` has a number for each dimension of `input`.
fn expect_per_dimension(c: Check<'_>, input: Operand<'_>, lists: &[Operand<'_>]) -> Result {
    for list in lists {
        let Some(count) = list.constant().map(|numbers| numbers.len()) else { continue };
        list.expect_rank(1)?;
        let fits = input.rank().is_none_or(|rank| rank == count);
        ensure!(c, fits, "has {count} numbers in operand {} for `{input}`", list.index);
    }
    Ok(())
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
    for index in count..2 * count {
        c.operand(index).expect_rank(0)?;
    }
    let [first] = c.operands();
    let axes = c.list("dimensions_to_reduce").len();
    ensure!(
        c,
        first.rank().is_none_or(|rank| axes <= rank),
        "reduces {axes} dimensions of `{first}`"
    );
    Ok(())
}

pub(super) fn variadic_sort(c: Check<'_>) -> Result {
    let last = c.inputs.len() - 1;
    one_shape(c, &c.inputs[..last])?;
    let dimension = c.operand(last);
    if dimension.constant().is_some() { dimension.expect_rank(0) } else { Ok(()) }
}
