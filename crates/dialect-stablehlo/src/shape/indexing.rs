//! The rules of the ops that read or write where their operands say.

use super::site::{Checked, Site, Sizes, distinct_axes, require, show, without};
use crate::code::Code;
use crate::types::{shapes_agree, sizes_agree};
use atoll_ir_core::{DYNAMIC, Type};
use atoll_kernels::xla::Indexing;

pub(super) fn dynamic_slice(site: Site<'_>) -> Checked {
    check_starts(site, 1)?;
    let sizes = site.list("slice_sizes", site.rank(0))?;
    require!(sizes.iter().all(|&size| size >= 0), "has a negative size in `slice_sizes`");
    check_within(&sizes, site.shape(0))?;
    site.moved(&sizes)
}

pub(super) fn dynamic_update_slice(site: Site<'_>) -> Checked {
    site.same_elements(0, 1)?;
    check_starts(site, 2)?;
    check_within(site.shape(1), site.shape(0))?;
    site.moved(site.shape(0))
}

/// The operands from `first` on are an index for each dimension.
fn check_starts(site: Site<'_>, first: usize) -> Checked<()> {
    let (count, rank) = (site.operands.len() - first, site.rank(0));
    require!(count == rank, "has {count} start indices for a tensor of rank {rank}");
    for index in first + 1..site.operands.len() {
        site.same_elements(first, index)?;
    }
    Ok(())
}

fn check_within(window: &[i64], shape: &[i64]) -> Checked<()> {
    let fits = |(&size, &room): (&i64, &i64)| room == DYNAMIC || size <= room;
    require!(
        window.len() == shape.len() && window.iter().zip(shape).all(fits),
        "cannot fit a slice of shape {} in the shape {}",
        show(window),
        show(shape)
    );
    Ok(())
}

pub(super) fn gather(site: Site<'_>) -> Checked {
    let (dims, rank) = (site.op.indexing(), site.rank(0));
    let batch = check_indexing(&dims, site.shape(0), site.shape(1))?;
    let given = match site.op.code {
        Code::DynamicGather => site.vector(2, rank)?,
        _ => Some(site.list("slice_sizes", rank)?),
    };
    require!(given.iter().flatten().all(|&size| size >= 0), "has a negative slice size");
    let sizes = given.unwrap_or_else(|| vec![DYNAMIC; rank]);
    check_within(&sizes, site.shape(0))?;
    for &axis in dims.collapsed.iter().chain(&dims.operand_batch) {
        require!(
            sizes[axis] <= 1,
            "drops dimension {axis} of a slice, where its size is {}",
            sizes[axis]
        );
    }
    let is_window = distinct_axes("offset_dims", &dims.window, batch.len() + dims.window.len())?;
    let mut window = dims.kept(rank).into_iter().map(|axis| sizes[axis]);
    let mut batch = batch.into_iter();
    let next = |is_window| if is_window { window.next() } else { batch.next() };
    site.moved(&Sizes::from_iter(is_window.into_iter().filter_map(next)))
}

pub(super) fn scatter(site: Site<'_>) -> Checked {
    require!(site.operands.len() % 2 == 1, "needs inputs, indices, and an update for each input");
    let count = site.operands.len() / 2;
    let indices = site.element(count);
    require!(
        indices.is_int() && indices != Type::I1 || indices == Type::INDEX,
        "needs integers as its indices, not `{indices}`"
    );
    let (shape, updates) =
        (site.common_shape(0..count)?, site.common_shape(count + 1..=2 * count)?);
    for index in 0..count {
        site.same_elements(index, count + 1 + index)?;
    }
    let dims = site.op.indexing();
    let batch = check_indexing(&dims, &shape, site.shape(count))?;
    let is_window = distinct_axes("update_window_dims", &dims.window, updates.len())?;
    let own = without(&updates, &is_window);
    require!(
        shapes_agree(&own, &batch),
        "has updates for indices of shape {}, but indices of shape {}",
        show(&own),
        show(&batch)
    );
    let window = Sizes::from_iter(dims.window.iter().map(|&axis| updates[axis]));
    check_within(
        &window,
        &Sizes::from_iter(dims.kept(shape.len()).iter().map(|&axis| shape[axis])),
    )?;
    Ok(site.reducer(0, 0..count)?.into_iter().map(|total| Type::tensor(&shape, total)).collect())
}

/// What a gather and a scatter both ask. Gives the shape of the indices, each taken as a whole.
fn check_indexing(dims: &Indexing, operand: &[i64], indices: &[i64]) -> Checked<Sizes> {
    let (rank, vector) = (operand.len(), dims.index_vector);
    require!(
        vector <= indices.len(),
        "has an `index_vector_dim` of {}, where the indices have rank {}",
        vector as i64,
        indices.len()
    );
    let (parts, mapped) = (indices.get(vector).copied().unwrap_or(1), dims.index_map.len());
    require!(
        sizes_agree(parts, mapped as i64),
        "has indices with {parts} part(s), but maps {mapped}"
    );

    let dropped = [&dims.collapsed[..], &dims.operand_batch].concat();
    distinct_axes("the dimensions that a slice drops", &dropped, rank)?;
    distinct_axes(
        "the dimensions that are indexed",
        &[&dims.index_map[..], &dims.operand_batch].concat(),
        rank,
    )?;
    let named = dropped.len() + dims.window.len();
    require!(named == rank, "gives a part to {named} dimension(s) of an operand of rank {rank}");
    let is_sorted =
        [&dims.window, &dims.collapsed, &dims.operand_batch].iter().all(|it| it.is_sorted());
    require!(is_sorted, "needs the dimensions of its window, and those that it drops, in order");

    let is_batch =
        distinct_axes("the batching dimensions of the indices", &dims.index_batch, indices.len())?;
    require!(
        is_batch.get(vector) != Some(&true),
        "has its `index_vector_dim` among its batching dimensions"
    );
    let own = Sizes::from_iter(dims.operand_batch.iter().map(|&axis| operand[axis]));
    let theirs = Sizes::from_iter(dims.index_batch.iter().map(|&axis| indices[axis]));
    require!(
        shapes_agree(&own, &theirs),
        "has a batch of {} in its operand, but of {} in its indices",
        show(&own),
        show(&theirs)
    );
    Ok(indices.iter().enumerate().filter(|&(axis, _)| axis != vector).map(|it| *it.1).collect())
}

pub(super) fn index_select(site: Site<'_>) -> Checked {
    let from_end = |key, rank: usize| match site.op.int(key) {
        axis @ 0.. => axis as usize,
        axis => rank.wrapping_add_signed(axis as isize),
    };
    let (shape, indices) = (site.shape(0), site.shape(1));
    let (axis, batch) = (from_end("dim", shape.len()), from_end("batch_dims", indices.len()));
    distinct_axes("dim", &[axis], shape.len())?;
    require!(batch <= axis.min(indices.len()), "has more `batch_dims` than come before its `dim`");
    site.moved(&[&shape[..axis], &indices[batch..], &shape[axis + 1..]].concat())
}
