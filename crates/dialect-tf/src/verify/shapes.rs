//! The rules of ops that measure, reshape or rearrange a tensor.

use super::check::{Check, agree, ensure};
use crate::types::{self, Dims};
use atoll_ir_core::ops::VALUE;
use atoll_ir_core::{Attr, DYNAMIC, Result, Type};

pub(super) fn constant(c: Check<'_>) -> Result {
    let output = c.output(0);
    let Some(value) = c.attr(VALUE).and_then(Attr::ty).filter(|&ty| ty != output) else {
        return Ok(());
    };
    let fits = types::drop_subtypes(value.element())
        == types::drop_subtypes(types::drop_ref(output.element()))
        && value
            .shape()
            .zip(output.shape())
            .is_none_or(|(a, b)| types::broadcast_dims(a, b).is_some());
    ensure!(c, fits, "has a result of type `{output}`, but a value of type `{value}`");
    Ok(())
}

pub(super) fn shape(c: Check<'_>) -> Result {
    let (inputs, outputs) = (c.inputs.len(), c.outputs.len());
    ensure!(c, inputs == outputs, "has {inputs} operand(s), but {outputs} result(s)");
    for index in 0..inputs {
        measures(c, index, c.operand(index).ty)?;
    }
    Ok(())
}

pub(super) fn variable_shape(c: Check<'_>) -> Result {
    let [variable] = c.operands();
    match types::subtypes(variable.ty) {
        [] => measures(c, 0, Type::unranked(Type::F32)),
        [ty] => measures(c, 0, *ty),
        _ => Err(c.error(format_args!("needs a variable of one type, but has `{variable}`"))),
    }
}

fn measures(c: Check<'_>, index: usize, measured: Type) -> Result {
    // TensorFlow takes any length for the shape of a scalar.
    let rank = measured.rank().filter(|&rank| rank > 0);
    c.output_shape(index, &[rank.map_or(DYNAMIC, |rank| rank as i64)])
}

/// For an op whose one operand is a shape or a permutation.
pub(super) fn takes_vector(c: Check<'_>) -> Result {
    let [vector] = c.operands();
    vector.expect_rank(1)
}

pub(super) fn fill(c: Check<'_>) -> Result {
    let [dims, value] = c.operands();
    dims.expect_rank(1)?;
    value.expect_rank(0)
}

pub(super) fn pad(c: Check<'_>) -> Result {
    let [_input, paddings] = c.operands();
    paddings.expect_rank(2)
}

pub(super) fn bitcast(c: Check<'_>) -> Result {
    let [input] = c.operands();
    let (input, output) = (input.ty, c.output(0));
    let (Some(from), Some(to)) = (input.static_shape(), output.static_shape()) else {
        return Ok(());
    };
    let width = |ty: Type| ty.element().bit_width().filter(|&bits| bits > 0).map(i64::from);
    let (Some(from_bits), Some(to_bits)) = (width(input), width(output)) else { return Ok(()) };
    // The side with the narrower elements has one more dimension, which holds the parts.
    let (whole, parts) = if from_bits < to_bits { (to, from) } else { (from, to) };
    let (wide, narrow) = (from_bits.max(to_bits), from_bits.min(to_bits));
    let fits = match parts.split_last() {
        _ if wide == narrow => whole == parts,
        Some((&count, rest)) => wide % narrow == 0 && count == wide / narrow && rest == whole,
        None => false,
    };
    ensure!(c, fits, "cannot regroup the bits of `{input}` as `{output}`");
    Ok(())
}

pub(super) fn reshape(c: Check<'_>) -> Result {
    let [input, shape] = c.operands();
    shape.expect_rank(1)?;
    let (input, output) = (input.ty, c.output(0));
    let fits = super::check::compatible(input.element(), output.element());
    ensure!(c, fits, "turns `{input}` into `{output}`, but keeps the element type");
    let (have, want) = (input.element_count(), output.element_count());
    ensure!(
        c,
        have.zip(want).is_none_or(|(a, b)| a == b),
        "cannot fit the elements of `{input}` into `{output}`"
    );
    let Some(mut sizes) = shape.ints() else {
        let (length, rank) = (shape.dim(0), output.rank().map_or(DYNAMIC, |rank| rank as i64));
        ensure!(
            c,
            agree(length, rank),
            "is given {length} size(s) for a result of type `{output}`"
        );
        return Ok(());
    };
    ensure!(c, sizes.iter().all(|&size| size >= DYNAMIC), "has a size below -1 in {sizes:?}");
    let unknowns = sizes.iter().filter(|&&size| size == DYNAMIC).count();
    ensure!(c, unknowns <= 1, "can work out only one size, but is given {sizes:?}");
    if let Some(dims) = input.static_shape()
        && let Some(unknown) = sizes.iter().position(|&size| size == DYNAMIC)
    {
        // Where both shapes hold a zero, the other sizes still determine the unknown one.
        let is_empty = sizes.contains(&0);
        let product = |dims: &[i64]| {
            let factors = dims.iter().filter(|&&size| size > 0 || (size == 0 && !is_empty));
            factors.fold(1i64, |product, &size| product.saturating_mul(size))
        };
        let (total, known) = (product(dims), product(&sizes));
        ensure!(c, total % known == 0, "cannot fit the elements of `{input}` into {sizes:?}");
        sizes[unknown] = total / known;
    }
    c.output_shape(0, &sizes)
}

pub(super) fn squeeze(c: Check<'_>) -> Result {
    let [input] = c.operands();
    let Some(rank) = input.rank() else { return Ok(()) };
    for axis in c.int_list("squeeze_dims") {
        c.axis(axis, rank)?;
    }
    Ok(())
}

pub(super) fn transpose(c: Check<'_>) -> Result {
    let [input, permutation] = c.operands();
    permutation.expect_rank(1)?;
    let length = permutation.dim(0);
    let (Some(dims), Some(_)) = (input.shape(), c.output(0).rank()) else { return Ok(()) };
    c.output_rank(0, dims.len()..=dims.len())?;
    ensure!(c, agree(length, dims.len() as i64), "is given {length} axes to reorder `{input}`");
    let Some(order) = permutation.ints() else { return Ok(()) };
    let moved = order.iter().map(|&axis| Ok(dims[c.axis(axis, dims.len())?]));
    c.output_shape(0, &moved.collect::<Result<Dims>>()?)
}

pub(super) fn tile(c: Check<'_>) -> Result {
    let [input, multiples] = c.operands();
    multiples.expect_rank(1)?;
    let length = multiples.dim(0);
    let Some(dims) = input.shape() else { return Ok(()) };
    ensure!(c, agree(length, dims.len() as i64), "is given {length} multiple(s) for `{input}`");
    c.output_rank(0, dims.len()..=dims.len())?;
    let (Some(multiples), Some(_)) = (multiples.ints(), c.output(0).rank()) else { return Ok(()) };
    ensure!(c, multiples.iter().all(|&m| m >= 0), "has a negative multiple in {multiples:?}");
    let tiled = |(&size, &multiple): (&i64, &i64)| {
        if size == DYNAMIC { DYNAMIC } else { size.saturating_mul(multiple) }
    };
    c.output_shape(0, &Dims::from_iter(dims.iter().zip(&multiples).map(tiled)))
}

pub(super) fn one_hot(c: Check<'_>) -> Result {
    let [indices, depth, on_value, off_value] = c.operands();
    let axis = c.int_attr("axis", -1);
    ensure!(c, axis >= -1, "needs an axis of at least -1, but has {axis}");
    if let Some(rank) = indices.rank() {
        c.axis(axis, rank + 1)?;
    }
    for scalar in [depth, on_value, off_value] {
        scalar.expect_rank(0)?;
    }
    ensure!(c, depth.first_int().is_none_or(|depth| depth >= 0), "has a negative depth");
    Ok(())
}
