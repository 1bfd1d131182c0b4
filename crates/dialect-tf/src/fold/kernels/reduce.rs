//! Reductions and running totals.

use super::{Call, axis_of, without_axis};
use crate::Tf;
use crate::fold::canvas::{self, Canvas, short_ints};
use crate::fold::number::{Format, IntKind, Num, Numbers};
use crate::fold::walk::Walk;
use crate::types::Dims;
use atoll_ir_core::Dense;

type Combine = fn(Num, Num) -> Num;

/// The neutral element of a reduction, and its operation.
pub(super) fn combiner(kind: Tf, format: Format) -> Option<(Num, Combine)> {
    let (least, greatest) = match format {
        Format::Int(kind) => (kind.wrap(kind.bounds().0), kind.wrap(kind.bounds().1)),
        _ => (format.number(f64::NEG_INFINITY), format.number(f64::INFINITY)),
    };
    Some(match kind {
        Tf::Sum | Tf::Mean => (format.number(0.0), |x, y| x + y),
        Tf::Prod => (format.number(1.0), |x, y| x * y),
        _ if matches!(format, Format::Complex(_)) => return None,
        Tf::Max | Tf::Any => (least, Num::max),
        _ => (greatest, Num::min),
    })
}

pub(super) fn reduce(call: Call<'_>) -> Option<Dense> {
    let [x, axes] = call.take()?;
    let mut is_reduced = vec![false; x.shape().len()];
    for axis in short_ints(axes)? {
        let flag = &mut is_reduced[canvas::axis(axis, x.shape().len())?];
        (!std::mem::replace(flag, true)).then_some(())?;
    }
    reduce_axes(call.kind, x, &is_reduced, call.flag("keep_dims"))
}

pub(super) fn reduce_axes(kind: Tf, x: &Dense, is_reduced: &[bool], keep: bool) -> Option<Dense> {
    let axes = |reduced| (0..is_reduced.len()).filter(move |&axis| is_reduced[axis] == reduced);
    let sizes = x.shape().iter().zip(is_reduced);
    let shape: Dims = sizes
        .filter_map(|(&size, &gone)| if gone { keep.then_some(1) } else { Some(size) })
        .collect();
    let count: i64 = axes(true).map(|axis| x.shape()[axis]).product();
    let numbers = Numbers::of(x)?;
    if count == 1 {
        return Some(x.reshaped(&shape));
    }
    let format = match (kind, numbers.format) {
        (Tf::Mean, Format::Int(kind)) => Format::Int(IntKind { bits: 64, ..kind }),
        (Tf::Mean | Tf::Sum, format) => format.number(0.0).widened().format(),
        (_, format) => format,
    };
    let (start, combine) = combiner(kind, format)?;
    canvas::afford(&[if x.is_splat() { count as usize } else { x.len() }])?;
    let lane = Walk::along(x.shape(), axes(true));
    let values = Walk::along(x.shape(), axes(false)).map(|first| {
        let total = lane.shifted(first).map(|at| numbers.at(at).to(format)).fold(start, combine);
        match kind {
            Tf::Mean if count > 0 || total.int().is_none() => {
                Some(total / total.like(count as f64))
            }
            _ => Some(total),
        }
    });
    canvas::compute(x.ty().element(), &shape, x.is_splat() || x.is_empty(), values)
}

/// The offset at which each line along `axis` starts, and a walk along the first.
pub(super) fn lines(shape: &[i64], axis: usize) -> (Walk, Walk) {
    let others = (0..shape.len()).filter(|&other| other != axis);
    (Walk::along(shape, others), Walk::along(shape, [axis]))
}

/// The position of the first element that no other `beats`.
pub(super) fn position_of(call: Call<'_>, beats: fn(Num, Num) -> bool) -> Option<Dense> {
    let [x, axis] = call.take().filter(|[x, _]| !x.ty().element().is_complex())?;
    let (axis, numbers) = (axis_of(x, axis)?, Numbers::of(x)?);
    let (starts, line) = lines(x.shape(), axis);
    let values = starts.map(|start| {
        let len = if x.is_splat() { 1 } else { usize::MAX };
        let entries = line.shifted(start).take(len).map(|at| numbers.at(at)).enumerate();
        let best = entries.reduce(|best, x| if beats(x.1, best.1) { x } else { best })?;
        Some(Num::index(best.0))
    });
    canvas::compute(call.element(0)?, &without_axis(x.shape(), axis), x.is_splat(), values)
}

pub(super) fn scan(call: Call<'_>, neutral: f64, combine: fn(Num, Num) -> Num) -> Option<Dense> {
    let [x, axis] = call.take()?;
    let (axis, numbers) = (axis_of(x, axis)?, Numbers::of(x)?);
    let (is_exclusive, is_reversed) = (call.flag("exclusive"), call.flag("reverse"));
    let (size, stride) = (x.shape()[axis] as usize, super::product(&x.shape()[axis + 1..]));
    let mut canvas = Canvas::new(x.ty().element(), x.shape())?;
    for start in lines(x.shape(), axis).0.take(x.len()) {
        let mut total = numbers.format.number(neutral);
        for step in 0..size {
            let at = start + stride * if is_reversed { size - 1 - step } else { step };
            let next = combine(total, numbers.at(at));
            canvas.set(at, if is_exclusive { total } else { next });
            total = next;
        }
    }
    Some(canvas.finish())
}
