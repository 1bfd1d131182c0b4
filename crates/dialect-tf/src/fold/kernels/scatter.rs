//! Writing into a tensor at indices that another holds.

use super::gather::Slices;
use super::reduce::combiner;
use super::{Call, all_ints, dims_in, indices_in, joined, only_int, product};
use crate::Tf;
use crate::fold::canvas::{self, Canvas};
use crate::fold::number::{Format, Num, Numbers};
use atoll_ir_core::{Dense, FloatKind};

pub(super) fn stitch(call: Call<'_>) -> Option<Dense> {
    let (indices, data) = call.inputs.split_at(call.inputs.len() / 2);
    let inner = data.first()?.shape().strip_prefix(indices.first()?.shape())?;
    let rows = indices.iter().zip(data).map(|(indices, data)| {
        (data.shape().strip_prefix(indices.shape())? == inner).then_some(())?;
        indices_in(indices, i32::MAX.into())
    });
    canvas::afford_list::<i64>(indices.iter().map(Dense::len).fold(0, usize::saturating_add))?;
    let rows: Vec<Vec<i64>> = rows.collect::<Option<_>>()?;
    let count = rows.iter().flatten().max().map_or(0, |last| last + 1);
    let (zero, len) = (canvas::zero(call.element(0)?)?, product(inner));
    canvas::paint(data.iter().chain([&zero]), &joined(&[&[count], inner]), |canvas| {
        for (rows, data) in rows.iter().zip(data) {
            canvas.paste(data, rows.iter().flat_map(|&row| (row as usize * len..).take(len)));
        }
        Some(())
    })
}

pub(super) fn scatter_nd(call: Call<'_>) -> Option<Dense> {
    let [indices, updates, shape] = call.take()?;
    let zeros = canvas::splat(&canvas::zero(updates.ty().element())?, &dims_in(shape)?)?;
    let is_bool = updates.ty().element().bit_width() == Some(1);
    scatter(&zeros, indices, updates, if is_bool { Num::max } else { |x, y| x + y })
}

pub(super) fn into_tensor(call: Call<'_>, combine: fn(Num, Num) -> Num) -> Option<Dense> {
    let [x, indices, updates] = call.take()?;
    scatter(x, indices, updates, combine)
}

fn scatter(
    x: &Dense,
    indices: &Dense,
    updates: &Dense,
    combine: fn(Num, Num) -> Num,
) -> Option<Dense> {
    let slices = Slices::new(x.shape(), indices).filter(|all| *all.shape == *updates.shape())?;
    accumulate(x, slices.offsets().map(Some), updates, combine)
}

/// `x`, with each element of `updates` combined into the element at its offset, if it has one.
fn accumulate(
    x: &Dense,
    offsets: impl Iterator<Item = Option<usize>>,
    updates: &Dense,
    combine: fn(Num, Num) -> Num,
) -> Option<Dense> {
    canvas::afford(&[updates.len()]).filter(|_| x.ty().element() == updates.ty().element())?;
    let (updates, mut canvas) = (Numbers::of(updates)?, Canvas::new(x.ty().element(), x.shape())?);
    canvas.paste(x, 0..);
    for (offset, update) in offsets.zip(updates.iter()) {
        offset.into_iter().for_each(|offset| canvas.update(offset, |old| combine(old, update)));
    }
    Some(canvas.finish())
}

pub(super) fn segments(call: Call<'_>) -> Option<Dense> {
    let [x, ids, count] = call.take()?;
    let (inner, count) = (x.shape().strip_prefix(ids.shape())?, only_int(count)?);
    let ids = all_ints(ids).filter(|ids| ids.iter().all(|&id| id < count))?;
    let (element, format) = (x.ty().element(), Numbers::of(x)?.format);
    let (start, combine) = match call.kind {
        Tf::UnsortedSegmentMax => (finite_bounds(format)?.0, Num::max as fn(Num, Num) -> Num),
        Tf::UnsortedSegmentMin => (finite_bounds(format)?.1, Num::min as _),
        Tf::UnsortedSegmentProd => combiner(Tf::Prod, format)?,
        _ => combiner(Tf::Sum, format)?,
    };
    let start = canvas::compute(element, &joined(&[&[count], inner]), true, [Some(start)])?;
    let len = product(inner);
    // Rows with a negative id are dropped.
    let row = |&id: &i64| (0..len).map(move |at| Some(usize::try_from(id).ok()? * len + at));
    accumulate(&start, ids.iter().flat_map(row), x, combine)
}

fn finite_bounds(format: Format) -> Option<(Num, Num)> {
    let greatest = match format {
        Format::Int(kind) => return Some((kind.wrap(kind.bounds().0), kind.wrap(kind.bounds().1))),
        Format::Float(FloatKind::F16) => half::f16::MAX.into(),
        Format::Float(FloatKind::BF16) => half::bf16::MAX.into(),
        Format::Float(FloatKind::F32) => f32::MAX.into(),
        Format::Float(FloatKind::F64) => f64::MAX,
        _ => return None,
    };
    Some((format.number(-greatest), format.number(greatest)))
}

pub(super) fn sparse_to_dense(call: Call<'_>) -> Option<Dense> {
    let [indices, shape, values, default] = call.take()?;
    let shape = dims_in(shape).filter(|shape| canvas::count(shape).is_some())?;
    let points = match *indices.shape() {
        [] | [_] => indices.reshaped(&[indices.len() as i64, 1]),
        _ => indices.clone(),
    };
    let slices = Slices::new(&shape, &points).filter(|slices| slices.shape.len() == 1)?;
    let is_ordered = || slices.offsets().is_sorted_by(|a, b| a < b);
    if !(values.shape().is_empty() || *values.shape() == *slices.shape)
        || !default.shape().is_empty()
        || (call.flag("validate_indices") && !is_ordered())
    {
        return None;
    }
    canvas::paint([values, default], &shape, |canvas| {
        canvas.fill(default);
        slices.offsets().enumerate().for_each(|(from, to)| canvas.copy(to, values, from));
        Some(())
    })
}
