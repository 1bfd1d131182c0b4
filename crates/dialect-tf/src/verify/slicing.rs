//! The rules of ops that read or write a part of a tensor.

use super::check::{Check, agree, dim, ensure};
use crate::Tf;
use atoll_ir_core::{DYNAMIC, Dense, Result};

pub(super) fn slice(c: Check<'_>) -> Result {
    let [input, begin, size] = c.operands();
    begin.expect_rank(1)?;
    size.expect_rank(1)?;
    let (input, starts, sizes) = (input.ty, begin.dim(0), size.dim(0));
    if starts == DYNAMIC || sizes == DYNAMIC {
        return Ok(());
    }
    ensure!(c, starts == sizes, "is given {starts} start(s), but {sizes} size(s)");
    if let Some(rank) = input.rank() {
        ensure!(c, starts == rank as i64, "is given {starts} start(s) for `{input}`");
        c.output_rank(0, rank..=rank)?;
    }
    let (starts, sizes) = (begin.constant(), size.constant());
    let axes = starts.or(sizes).map_or(0, |known| known.len());
    // Past the input's rank, only a splat can be long, and its first item speaks for all.
    let stored = [starts, sizes].into_iter().flatten().any(|known| !known.is_splat());
    let axes = if stored { axes } else { axes.min(input.rank().unwrap_or(1)) };
    for axis in 0..axes {
        let item = |known: Option<&Dense>| known?.int(axis);
        let (start, size, whole) = (item(starts), item(sizes).unwrap_or(0), dim(input, axis));
        let end = start.unwrap_or(0).saturating_add(if size == DYNAMIC { 0 } else { size });
        let fits = start.is_none_or(|start| start >= 0) && (whole == DYNAMIC || end <= whole);
        ensure!(c, fits, "reaches outside dimension {axis} of `{input}`");
        if let (Some(start), Some(size)) = (start, item(sizes)) {
            let taken = if size == DYNAMIC && whole != DYNAMIC { whole - start } else { size };
            let output = c.output(0);
            ensure!(
                c,
                agree(taken, dim(output, axis)),
                "takes {taken} along dimension {axis}, but gives `{output}`"
            );
        }
    }
    Ok(())
}

pub(super) fn strided_slice(c: Check<'_>) -> Result {
    let [input_or_shape, begin, end, strides] = c.operands();
    if c.kind == Tf::StridedSliceGrad {
        input_or_shape.expect_rank(1)?;
    }
    let mut common = DYNAMIC;
    for indices in [begin, end, strides] {
        indices.expect_rank(1)?;
        let length = indices.dim(0);
        ensure!(c, length < 32, "is given {length} indices, but its masks allow only 31");
        ensure!(c, agree(common, length), "needs as many starts as ends and strides");
        common = common.max(length);
    }
    let moves = |strides: &Dense| (0..strides.len().min(32)).all(|i| strides.int(i) != Some(0));
    ensure!(c, strides.constant().is_none_or(moves), "has a stride of 0");
    let ellipses = (c.int_attr("ellipsis_mask", 0) as u32).count_ones();
    ensure!(c, ellipses <= 1, "has {ellipses} ellipses, but may have only one");
    Ok(())
}

pub(super) fn gather(c: Check<'_>) -> Result {
    let [params, indices, axis] = c.operands();
    let mut batch = c.int_attr("batch_dims", 0);
    if let Some(rank) = indices.rank().map(|rank| rank as i64) {
        ensure!(
            c,
            (-rank..=rank).contains(&batch),
            "has {batch} batch dimensions in indices of rank {rank}"
        );
        batch += if batch < 0 { rank } else { 0 };
    }
    axis.expect_rank_in(0..=1)?;
    let Some(mut axis) = axis.first_int() else { return Ok(()) };
    if let Some(rank) = params.rank() {
        axis = c.axis(axis, rank)? as i64;
    }
    ensure!(
        c,
        axis < 0 || axis >= batch,
        "gathers along axis {axis}, one of its {batch} batch dimensions"
    );
    Ok(())
}

pub(super) fn scatter_update(c: Check<'_>) -> Result {
    let [tensor, indices] = c.operands();
    tensor.expect_rank_in(1..)?;
    indices.expect_rank_in(1..)?;
    let depth = indices.shape().and_then(<[i64]>::last);
    let Some((rank, &depth)) = tensor.rank().zip(depth) else { return Ok(()) };
    ensure!(c, depth <= rank as i64, "has indices of {depth} coordinates for `{tensor}`");
    Ok(())
}
