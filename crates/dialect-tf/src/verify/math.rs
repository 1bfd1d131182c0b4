//! The rules of comparisons, reductions and linear algebra.

use super::check::{Check, agree, compatible, dim, dims_agree, ensure};
use super::traits::broadcasts;
use crate::{Tf, types};
use atoll_ir_core::{DYNAMIC, Result};

pub(super) fn equality(c: Check<'_>) -> Result {
    let allows_any_shapes = c.ir.bool_attr(c.op, "incompatible_shape_error") == Some(false);
    if allows_any_shapes { Ok(()) } else { broadcasts(c) }
}

pub(super) fn select(c: Check<'_>) -> Result {
    let [condition, a, b] = c.operands().map(|operand| operand.ty);
    ensure!(c, compatible(a, b), "chooses between `{a}` and `{b}`, which are incompatible");
    let Some((flags, rank)) = condition.shape().zip(a.rank().or(b.rank())) else { return Ok(()) };
    let fits = match *flags {
        [] => true,
        _ if flags.len() == rank => true,
        [rows] => rank > 0 && agree(rows, dim(a, 0).max(dim(b, 0))),
        _ => false,
    };
    ensure!(
        c,
        fits,
        "needs one flag for all of `{a}`, for each row or for each element, but has `{condition}`"
    );
    Ok(())
}

pub(super) fn reduction(c: Check<'_>) -> Result {
    let [input, axes] = c.operands();
    axes.expect_rank_in(0..=1)?;
    let Some((rank, axes)) = input.rank().zip(axes.ints()) else { return Ok(()) };
    for axis in axes {
        c.axis(axis, rank)?;
    }
    Ok(())
}

pub(super) fn scan(c: Check<'_>) -> Result {
    let [input, axis] = c.operands();
    axis.expect_rank(0)?;
    let Some((rank, axis)) = input.rank().zip(axis.first_int()) else { return Ok(()) };
    c.axis(axis, rank).map(drop)
}

pub(super) fn unsorted_segments(c: Check<'_>) -> Result {
    let [data, ids, segments] = c.operands();
    segments.expect_rank(0)?;
    if let Some((dims, prefix)) = data.shape().zip(ids.shape()) {
        let starts = dims.get(..prefix.len()).is_some_and(|start| dims_agree(start, prefix));
        ensure!(c, starts, "needs the shape of `{data}` to start with that of `{ids}`");
    }
    ensure!(
        c,
        segments.first_int().is_none_or(|count| count >= 0),
        "has a negative number of segments"
    );
    Ok(())
}

pub(super) fn broadcast_gradient_args(c: Check<'_>) -> Result {
    let [a, b] = c.operands();
    for shape in [a, b] {
        shape.expect_rank(1)?;
        c.output_rank(shape.index, 1..=1)?;
    }
    let Some((a, b)) = a.ints().zip(b.ints()) else { return Ok(()) };
    let Some(dims) = types::broadcast_dims(&a, &b) else {
        return Err(c.error(format_args!("cannot broadcast {a:?} with {b:?}")));
    };
    for (index, own) in [&a, &b].into_iter().enumerate() {
        let ones = own.iter().filter(|&&size| size == 1).count();
        let reduced = if a == b { 0 } else { dims.len() - own.len() + ones };
        c.output_shape(index, &[reduced as i64])?;
    }
    Ok(())
}

pub(super) fn batch_matmul(c: Check<'_>) -> Result {
    let [left, right] = c.operands();
    left.expect_rank_in(2..)?;
    right.expect_rank_in(2..)?;
    let Some((a, b)) = left.shape().zip(right.shape()) else { return Ok(()) };
    if c.kind == Tf::BatchMatMul && left.ty.static_shape().and(right.ty.static_shape()).is_none() {
        return Ok(());
    }
    let ((a_batch, a_matrix), (b_batch, b_matrix)) =
        (a.split_at(a.len() - 2), b.split_at(b.len() - 2));
    let batch = match c.kind {
        // The first version does not broadcast, but a rank that differs is left to run time.
        Tf::BatchMatMul if a.len() == b.len() => types::merge_dims(a_batch, b_batch),
        _ => types::broadcast_dims(a_batch, b_batch),
    };
    let Some(mut dims) = batch else {
        return Err(
            c.error(format_args!("cannot match the batch dimensions of `{left}` and `{right}`"))
        );
    };
    dims.push(a_matrix[usize::from(c.is_set("adj_x"))]);
    dims.push(b_matrix[usize::from(!c.is_set("adj_y"))]);
    c.output_shape(0, &dims)
}

pub(super) fn einsum(c: Check<'_>) -> Result {
    let count = c.inputs.len();
    ensure!(c, (1..=2).contains(&count), "has {count} operands, but needs 1 or 2");
    Ok(())
}

pub(super) fn band_part(c: Check<'_>) -> Result {
    let ([input, lower, upper], output) = (c.operands(), c.output(0));
    ensure!(c, compatible(input.ty, output), "turns `{input}` into `{output}`, but keeps the type");
    input.expect_rank_in(2..)?;
    lower.expect_rank(0)?;
    upper.expect_rank(0)
}

pub(super) fn qr(c: Check<'_>) -> Result {
    let [input] = c.operands();
    input.expect_rank_in(2..)?;
    let Some([.., rows, columns]) = input.shape() else { return Ok(()) };
    let fits = [rows, columns].iter().all(|&&size| size == DYNAMIC || i32::try_from(size).is_ok());
    ensure!(c, fits, "needs matrices whose sizes fit in 32 bits, but has `{input}`");
    Ok(())
}
