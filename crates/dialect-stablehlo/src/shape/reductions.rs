//! The rules of the ops that combine or order elements along dimensions.

use super::site::{Checked, Site, Sizes, distinct_axes, require, show, without};
use crate::code::Code;
use crate::types::{is_promotable, shapes_agree, sizes_agree};
use atoll_ir_core::{Attr, DYNAMIC, Type, Types};
use smallvec::smallvec;

pub(super) fn reduce(site: Site<'_>) -> Checked {
    let (shape, totals) = inputs_and_totals(site)?;
    let is_reduced = distinct_axes("dimensions", &site.op.axes("dimensions"), shape.len())?;
    let shape = without(&shape, &is_reduced);
    Ok(totals.into_iter().map(|total| Type::tensor(&shape, total)).collect())
}

pub(super) fn reduce_window(site: Site<'_>) -> Checked {
    let (shape, totals) = inputs_and_totals(site)?;
    let shape = places(site, &shape)?;
    Ok(totals.into_iter().map(|total| Type::tensor(&shape, total)).collect())
}

/// The shape of the inputs of a reduction, and the elements of its results.
fn inputs_and_totals(site: Site<'_>) -> Checked<(Sizes, Types)> {
    require!(site.operands.len().is_multiple_of(2), "needs an initial value for each input");
    let count = site.operands.len() / 2;
    let totals = site.reducer(0, 0..count)?;
    for (index, &total) in (count..).zip(&totals) {
        check_initial_value(site, index, total)?;
    }
    Ok((site.common_shape(0..count)?, totals))
}

fn check_initial_value(site: Site<'_>, index: usize, total: Type) -> Checked<()> {
    let ty = site.operands[index];
    require!(
        site.rank(index) == 0 && is_promotable(ty.element(), total),
        "cannot start a total of `{total}` from a `{ty}`"
    );
    Ok(())
}

/// How many places the window of `window_dimensions` has along each dimension of `shape`.
fn places(site: Site<'_>, shape: &[i64]) -> Checked<Sizes> {
    let sizes = site.list("window_dimensions", shape.len())?;
    require!(sizes.iter().all(|&size| size > 0), "needs positive `window_dimensions`");
    window_counts(site, shape, &sizes, Some(&static_padding(site, shape.len())?))
}

/// The attribute `padding`, which has a row for each of `rank` dimensions if it is there.
pub(super) fn static_padding(site: Site<'_>, rank: usize) -> Checked<Vec<i64>> {
    let shape = site.op.attr("padding").and_then(Attr::as_dense).map(|rows| rows.shape());
    require!(
        shape.is_none_or(|shape| shape == [rank as i64, 2]),
        "needs a `padding` of shape [{rank}, 2]"
    );
    Ok(site.op.ints("padding"))
}

/// How many places a window of these sizes has along each dimension of `shape`.
pub(super) fn window_counts(
    site: Site<'_>,
    shape: &[i64],
    sizes: &[i64],
    padding: Option<&[i64]>,
) -> Checked<Sizes> {
    let [base, own] = site.op.dilation_keys();
    for key in ["window_strides", base, own, "window_reversal"] {
        if !site.op.ints(key).is_empty() {
            let values = site.list(key, shape.len())?;
            require!(
                key == "window_reversal" || values.iter().all(|&it| it > 0),
                "needs positive `{key}`"
            );
        }
    }
    let mut counts = Sizes::new();
    for (window, &size) in
        site.op.windows(sizes, padding.unwrap_or_default()).into_iter().zip(shape)
    {
        let is_known = size != DYNAMIC && window.size != DYNAMIC && padding.is_some();
        let count = if is_known { window.count(size) } else { Some(DYNAMIC) };
        counts.push(count.ok_or("pads its input to a size that overflows")?);
    }
    Ok(counts)
}

pub(super) fn select_and_scatter(site: Site<'_>) -> Checked {
    site.same_elements(0, 1)?;
    site.expect_region(0, &[Type::scalar(site.element(0)); 2], &[Type::scalar(Type::I1)])?;
    let total = site.reducer(1, 1..2)?[0];
    check_initial_value(site, 2, total)?;
    let (own, wanted) = (site.shape(1), places(site, site.shape(0))?);
    require!(
        shapes_agree(own, &wanted),
        "has a source of shape {}, but {} windows",
        show(own),
        show(&wanted)
    );
    Ok(smallvec![Type::tensor(site.shape(0), total)])
}

pub(super) fn map(site: Site<'_>) -> Checked {
    let shape = site.common_shape(0..site.operands.len())?;
    let is_whole = site.op.axes("dimensions").into_iter().eq(0..shape.len());
    require!(is_whole, "needs all its `dimensions`, in order");
    let args: Types = site.operands.iter().map(|ty| Type::scalar(ty.element())).collect();
    site.expect_region(0, &args, &[Type::scalar(site.op.result_type(0).element())])?;
    site.made(&shape)
}

pub(super) fn sort(site: Site<'_>) -> Checked {
    let shape = site.common_shape(0..site.operands.len())?;
    let (axis, rank) = (site.op.sort_axis(), shape.len() as i64);
    require!((-rank..rank).contains(&axis), "has {axis} in `dimension`, where the rank is {rank}");
    let args: Types = site.operands.iter().flat_map(|ty| [Type::scalar(ty.element()); 2]).collect();
    site.expect_region(0, &args, &[Type::scalar(Type::I1)])?;
    Ok(site.operands.iter().map(|ty| ty.with_shape(&shape)).collect())
}

pub(super) fn top_k(site: Site<'_>) -> Checked {
    let (k, mut shape) = (site.op.int("k"), Sizes::from_slice(site.shape(0)));
    let Some(last) = shape.last_mut() else {
        return Err("needs a tensor of rank 1 or more".into());
    };
    require!(k >= 0 && (*last == DYNAMIC || k <= *last), "cannot take {k} of {last} elements");
    *last = k;
    Ok(smallvec![Type::tensor(&shape, site.element(0)), Type::tensor(&shape, Type::I32)])
}

/// Its region takes a slice of each input and the carried values, and gives slices and those.
pub(super) fn scan(site: Site<'_>) -> Checked {
    let declared = site.op.ir.result_types(site.op.op);
    let split = |key, types: &[Type]| -> Checked {
        let sliced = site.list(key, 2)?[0] as usize;
        require!(
            sliced <= types.len() && site.op.ints(key)[1] as usize == types.len() - sliced,
            "needs `{key}` to add up to {}",
            types.len()
        );
        let mut types = Types::from_slice(types);
        for ty in &mut types[..sliced] {
            let mut shape = Sizes::from_slice(ty.shape().unwrap_or_default());
            shape.remove(site.axis("dimension", shape.len())?);
            *ty = ty.with_shape(&shape);
        }
        Ok(types)
    };
    let (args, results) =
        (split("operandSegmentSizes", site.operands)?, split("resultSegmentSizes", &declared)?);
    let carried = ["operandSegmentSizes", "resultSegmentSizes"].map(|key| site.op.ints(key)[1]);
    require!(carried[0] == carried[1], "needs a result for each value that it carries");
    site.expect_region(0, &args, &results).map(|()| declared)
}

pub(super) fn batch_norm(site: Site<'_>) -> Checked {
    let is_gradient = site.op.code == Code::BatchNormGrad;
    let shape = site.common_shape([0, if is_gradient { 4 } else { 0 }])?;
    let features = shape[site.axis("feature_index", shape.len())?];
    for (index, ty) in site.operands.iter().enumerate().skip(1) {
        site.same_elements(0, index)?;
        let fits = matches!(*site.shape(index), [size] if sizes_agree(size, features));
        require!(
            fits || is_gradient && index == 4,
            "has operand {index} of type `{ty}`, but needs the shape {}",
            show(&[features])
        );
    }
    let mut types = site.moved(&shape)?;
    if site.op.code != Code::BatchNormInference {
        types.extend([Type::tensor(&[features], site.element(0)); 2]);
    }
    Ok(types)
}
