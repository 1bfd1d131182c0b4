//! The rules of ops that read or write a part of a tensor.

use super::check::{Check, agree, dim, ensure};
use crate::Tf;
use atoll_ir_core::{DYNAMIC, Dense, Result};

pub(super) fn slice(c: Check<'_>) -> Result {
    (1..3).try_for_each(|index| c.input_rank(index, 1..=1))?;
    let (input, starts, sizes) = (c.input(0), dim(c.input(1), 0), dim(c.input(2), 0));
    if starts == DYNAMIC || sizes == DYNAMIC {
        return Ok(());
    }
    ensure!(c, starts == sizes, "is given {starts} start(s), but {sizes} size(s)");
    if let Some(rank) = input.rank() {
        ensure!(c, starts == rank as i64, "is given {starts} start(s) for `{input}`");
        c.output_rank(0, rank..=rank)?;
    }
    let (starts, sizes) = (c.constant(1), c.constant(2));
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
    }
    Ok(())
}

pub(super) fn strided_slice(c: Check<'_>) -> Result {
    if c.kind == Tf::StridedSliceGrad {
        c.input_rank(0, 1..=1)?;
    }
    let mut common = DYNAMIC;
    for index in 1..4 {
        c.input_rank(index, 1..=1)?;
        let length = dim(c.input(index), 0);
        ensure!(c, length < 32, "is given {length} indices, but its masks allow only 31");
        ensure!(c, agree(common, length), "needs as many starts as ends and strides");
        common = common.max(length);
    }
    let moves = |strides: &Dense| (0..strides.len().min(32)).all(|i| strides.int(i) != Some(0));
    ensure!(c, c.constant(3).is_none_or(moves), "has a stride of 0");
    let ellipses = (c.int_attr("ellipsis_mask", 0) as u32).count_ones();
    ensure!(c, ellipses <= 1, "has {ellipses} ellipses, but may have only one");
    Ok(())
}

pub(super) fn gather(c: Check<'_>) -> Result {
    let mut batch = c.int_attr("batch_dims", 0);
    if let Some(rank) = c.input(1).rank().map(|rank| rank as i64) {
        ensure!(
            c,
            (-rank..=rank).contains(&batch),
            "has {batch} batch dimensions in indices of rank {rank}"
        );
        batch += if batch < 0 { rank } else { 0 };
    }
    c.input_rank(2, 0..=1)?;
    let Some(mut axis) = c.first_int(2) else { return Ok(()) };
    if let Some(rank) = c.input(0).rank() {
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
    (0..2).try_for_each(|index| c.input_rank(index, 1..))?;
    let depth = c.input(1).shape().and_then(<[i64]>::last);
    let Some((rank, &depth)) = c.input(0).rank().zip(depth) else { return Ok(()) };
    ensure!(c, depth <= rank as i64, "has indices of {depth} coordinates for `{}`", c.input(0));
    Ok(())
}
