//! Reductions by any function, along dimensions or within a sliding window.

use super::dims::{Lambda, Window};
use super::indexing::{Move, combine_into};
use super::slices::pad;
use crate::builder::collect;
use crate::elementwise::select;
use crate::shape::{self, Shape};
use crate::view::{Axis, View};
use crate::{Binary, Comparison, DType, Result, Tensor, Unary, generate, layout, limits};

/// The most elements that are combined one after another. More are combined as a tree.
pub const SHORT_LINE: usize = 64;

fn each(tensors: &[Tensor], function: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    tensors.iter().map(function).collect()
}

/// Folds the elements of `inputs` along `axes` into the scalars `inits`, keeping their order.
pub fn reduce(
    inputs: &[Tensor],
    inits: &[Tensor],
    axes: &[usize],
    combine: Lambda<'_>,
) -> Result<Vec<Tensor>> {
    let whole = inputs[0].shape();
    let is_reduced = shape::flags(axes, whole.len())?;
    let (reduced, kept): (Shape, Shape) = (0..whole.len()).partition(|&axis| is_reduced[axis]);
    let (shape, order) = (shape::pick(whole, &kept), shape::join(&[&reduced, &kept]));
    let (mut count, width) = (shape::product(&shape::pick(whole, axes)), shape::product(&shape));
    let mut rows = each(inputs, |x| layout::transpose(x, &order)?.reshape(&[count, width]))?;
    // Every other row of each, from `first` on.
    let alternate = |rows: &[Tensor], first: usize, len: usize| {
        let view = View::new((first * width) as isize, &[(len, 2 * width as isize), (width, 1)]);
        each(rows, |x| collect(x, &view, &[len, width]))
    };
    while count > SHORT_LINE {
        let (pairs, spare) = (count / 2, count % 2);
        let totals = combine(&[alternate(&rows, 0, pairs)?, alternate(&rows, 1, pairs)?].concat())?;
        let joined = |(total, x): (Tensor, &Tensor)| match spare {
            0 => Ok(total),
            _ => layout::concat(&[total, layout::narrow(x, 0, count - 1, 1)?], 0),
        };
        rows = totals.into_iter().zip(&rows).map(joined).collect::<Result<_>>()?;
        count = pairs + spare;
    }
    let mut totals = each(inits, |init| init.splat(&[1, width]))?;
    for row in 0..count {
        totals.extend(each(&rows, |x| layout::narrow(x, 0, row, 1))?);
        totals = combine(&totals)?;
    }
    each(&totals, |total| total.reshape(&shape))
}

/// Folds the elements in each place of a window into the scalars `inits`. Padding has no part in that.
pub fn reduce_window(
    inputs: &[Tensor],
    inits: &[Tensor],
    windows: &[Window],
    combine: Lambda<'_>,
) -> Result<Vec<Tensor>> {
    let shape = places(inputs[0].shape(), windows)?;
    let mut totals = each(inits, |init| init.splat(&shape))?;
    if shape.contains(&0) {
        return Ok(totals);
    }
    let is_inside =
        padded(&Tensor::scalar(true).splat(inputs[0].shape())?, &Tensor::scalar(false), windows)?;
    let padded = inputs.iter().zip(inits).map(|(x, init)| padded(x, init, windows));
    let padded: Vec<Tensor> = padded.collect::<Result<_>>()?;
    for view in cells(padded[0].shape(), windows, &shape)? {
        let counts = collect(&is_inside, &view, &shape)?;
        let combined =
            combine(&[totals.clone(), each(&padded, |x| collect(x, &view, &shape))?].concat())?;
        let chosen = combined.iter().zip(&totals).map(|(new, old)| select(&counts, new, old));
        totals = chosen.collect::<Result<_>>()?;
    }
    Ok(totals)
}

/// Picks an element of `x` in each place of a window, and combines the matching one of `source`
/// into a tensor of `init` there. `keeps` says whether an element stays picked beside a later one.
pub fn select_and_scatter(
    [x, source, init]: [&Tensor; 3],
    windows: &[Window],
    keeps: Lambda<'_>,
    combine: Lambda<'_>,
) -> Result<Tensor> {
    let (shape, result) = (source.shape(), init.splat(x.shape())?);
    if source.is_empty() || x.is_empty() {
        return Ok(result);
    }
    let (none, zero) = (Tensor::scalar(-1_i64), Tensor::zeros(x.dtype(), &[])?);
    let offsets =
        padded(&generate::iota(DType::I64, x.len())?.reshape(x.shape())?, &none, windows)?;
    let values = padded(x, &zero, windows)?;
    let (mut best, mut best_at) = (zero.splat(shape)?, none.splat(shape)?);
    for view in cells(values.shape(), windows, shape)? {
        let (value, at) = (collect(&values, &view, shape)?, collect(&offsets, &view, shape)?);
        let is_beaten = keeps(&[best.clone(), value.clone()])?[0].unary(Unary::Not)?;
        let is_open = is_beaten.binary(Binary::Or, &best_at.compare(Comparison::Equal, &none)?)?;
        let wins = is_open.binary(Binary::And, &at.compare(Comparison::NotEqual, &none)?)?;
        (best, best_at) = (select(&wins, &value, &best)?, select(&wins, &at, &best_at)?);
    }
    let picked = best_at.to_ints()?.into_iter().enumerate();
    let moves = Vec::from_iter(
        picked.filter_map(|(from, to)| Some(Move { from, to: to.try_into().ok()? })),
    );
    Ok(combine_into(vec![result], std::slice::from_ref(source), &moves, combine)?.remove(0))
}

/// How many places a window has along each dimension of `shape`.
pub(super) fn places(shape: &[usize], windows: &[Window]) -> Result<Shape> {
    let counts = windows.iter().zip(shape).map(|(window, &size)| window.count(size as i64));
    shape::from_ints(&Vec::from_iter(counts.map(|count| count.unwrap_or(-1))))
}

/// `x` as a window sees it: spread out and padded with `value`.
pub(super) fn padded(x: &Tensor, value: &Tensor, windows: &[Window]) -> Result<Tensor> {
    let margins = Vec::from_iter(windows.iter().map(|window| [window.low, window.high]));
    let gaps = Shape::from_iter(windows.iter().map(|window| window.base_dilation as usize - 1));
    pad(x, value, &margins, &gaps)
}

/// The loops over the places of a window in a padded tensor with these `strides`, and over its cells.
pub(super) fn loops(strides: &[isize], windows: &[Window], places: &[usize]) -> [Vec<Axis>; 2] {
    let [mut outer, mut inner] = [Vec::new(), Vec::new()];
    for ((window, &stride), &count) in windows.iter().zip(strides).zip(places) {
        outer.push((count, stride.wrapping_mul(window.stride as isize)));
        inner.push((window.size as usize, stride.wrapping_mul(window.dilation as isize)));
    }
    [outer, inner]
}

/// For each cell of a window, the elements of a padded tensor that it meets in all its places.
fn cells(
    padded: &[usize],
    windows: &[Window],
    places: &[usize],
) -> Result<impl Iterator<Item = View> + use<>> {
    /// What a call of a region costs at least, in elements.
    const CALL: usize = 1 << 18;
    let [outer, inner] = loops(&shape::strides(padded), windows, places);
    let cells = View::new(0, &inner);
    limits::check_steps(&[cells.len(), shape::count(places)?.max(CALL)])?;
    Ok((0..cells.len()).map(move |cell| View::new(cells.at(cell) as isize, &outer)))
}
