//! Products and diagonals.

use super::{Call, joined, only_int, product};
use crate::Tf;
use crate::fold::canvas;
use crate::fold::number::{Format, Numbers};
use crate::fold::walk::{Walk, strides};
use crate::types::{self, Dims};
use atoll_ir_core::Dense;

pub(super) fn mat_mul(call: Call<'_>) -> Option<Dense> {
    let [a, b] = call.take()?;
    let is_batched = call.kind != Tf::MatMul;
    let keys = if is_batched { ["adj_x", "adj_y"] } else { ["transpose_a", "transpose_b"] };
    let (left, right) =
        (Matrices::new(a, call.flag(keys[0]))?, Matrices::new(b, call.flag(keys[1]))?);
    let batch = types::broadcast_dims(left.batch, right.batch)?;
    let ([rows, depth], [other_depth, columns]) = (left.axes, right.axes);
    if depth.0 != other_depth.0 || (!is_batched && !batch.is_empty()) {
        return None;
    }
    let shape = joined(&[&batch, &[rows.0, columns.0]]);
    let is_splat = a.is_splat() && b.is_splat();
    canvas::afford(&[if is_splat { 1 } else { canvas::count(&shape)? }, depth.0 as usize])?;

    let (a, b) = (Numbers::of(a)?, Numbers::of(b)?);
    let format = Format::of(call.element(0)?)?.number(0.0).widened().format();
    let read = |x: Numbers<'_>, at, is_adjoint: bool| {
        if is_adjoint && is_batched { x.at(at).conj().to(format) } else { x.at(at).to(format) }
    };
    let matrices = Walk::broadcast(left.batch, &batch)?.zip(Walk::broadcast(right.batch, &batch)?);
    let cells = matrices.flat_map(|(i, j)| {
        let starts = Walk::new((i * left.len) as i64, [rows, (columns.0, 0)]);
        starts.zip(Walk::new((j * right.len) as i64, [(rows.0, 0), columns]))
    });
    let values = cells.map(|(i, j)| {
        let pairs = Walk::new(i as i64, [depth]).zip(Walk::new(j as i64, [other_depth]));
        let terms = pairs.map(|(i, j)| read(a, i, left.is_flipped) * read(b, j, right.is_flipped));
        Some(terms.fold(format.number(0.0), |sum, term| sum + term))
    });
    canvas::compute(call.element(0)?, &shape, is_splat, values)
}

/// A tensor seen as a batch of matrices.
struct Matrices {
    batch: &'static [i64],
    /// The size and the stride of the rows and of the columns.
    axes: [(i64, i64); 2],
    /// The number of elements of each.
    len: usize,
    is_flipped: bool,
}

impl Matrices {
    fn new(x: &Dense, is_flipped: bool) -> Option<Matrices> {
        let (batch, &[rows, columns]) = x.shape().split_last_chunk()?;
        let mut axes = [(rows, columns), (columns, 1)];
        axes.rotate_left(is_flipped.into());
        Some(Matrices { batch, axes, len: (rows * columns) as usize, is_flipped })
    }
}

/// Only for equations that name every dimension.
pub(super) fn einsum(call: Call<'_>) -> Option<Dense> {
    let equation = call.attr("equation")?;
    let (inputs, output) =
        equation.as_str().filter(|text| !text.contains('.'))?.split_once("->")?;
    let terms: Vec<&[u8]> = inputs.split(',').map(str::as_bytes).collect();
    (terms.len() == call.inputs.len()).then_some(())?;
    let mut sizes = [None; 256];
    for (labels, x) in terms.iter().zip(call.inputs) {
        (labels.len() == x.shape().len()).then_some(())?;
        for (&label, &size) in labels.iter().zip(x.shape()) {
            (*sizes[usize::from(label)].get_or_insert(size) == size).then_some(())?;
        }
    }
    let size = |&label: &u8| sizes[usize::from(label)];
    let output = output.as_bytes();
    (1..output.len()).all(|index| !output[..index].contains(&output[index])).then_some(())?;
    let shape: Dims = output.iter().map(size).collect::<Option<_>>()?;
    let summed: Vec<u8> =
        (0..=u8::MAX).filter(|l| size(l).is_some() && !output.contains(l)).collect();
    let depth = canvas::count(&summed.iter().filter_map(size).collect::<Dims>())?;
    canvas::afford(&[canvas::count(&shape)?, depth])?;

    // Each factor is walked over the labels of the output, and then over those that are summed.
    let factors = terms.iter().zip(call.inputs).map(|(labels, x)| {
        let strides = strides(x.shape());
        let stride =
            |label| labels.iter().zip(&strides).filter(|(l, _)| *l == label).map(|(_, s)| s).sum();
        let axes =
            output.iter().chain(&summed).filter_map(|label| Some((size(label)?, stride(label))));
        Some((Numbers::of(x)?, Walk::new(0, axes)))
    });
    let mut factors: Vec<_> = factors.collect::<Option<_>>()?;
    let zero = factors.first()?.0.format.number(0.0).widened();
    let mut term = || {
        let next = |(x, walk): &mut (Numbers<'_>, Walk)| Some(x.at(walk.next()?));
        factors.iter_mut().map(next).try_fold(zero.like(1.0), |all, x| Some(all * x?))
    };
    let values = std::iter::repeat_with(|| (0..depth).try_fold(zero, |sum, _| Some(sum + term()?)));
    canvas::compute(call.element(0)?, &shape, false, values)
}

pub(super) fn band_part(call: Call<'_>) -> Option<Dense> {
    let [x, below, above] = call.take()?;
    let &[rows, columns] = x.shape().last_chunk()?;
    let below = only_int(below).filter(|&count| count <= rows)?;
    let above = only_int(above).filter(|&count| count <= columns)?;
    canvas::paint([x, &canvas::zero(x.ty().element())?], x.shape(), |canvas| {
        for at in 0..x.len() {
            let diagonal = at as i64 % columns - at as i64 / columns % rows;
            if (below < 0 || -diagonal <= below) && (above < 0 || diagonal <= above) {
                canvas.copy(at, x, at);
            }
        }
        Some(())
    })
}

pub(super) fn diag(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take().filter(|[x]| !x.shape().is_empty())?;
    let shape = joined(&[x.shape(), x.shape()]);
    canvas::paint([x, &canvas::zero(x.ty().element())?], &shape, |canvas| {
        canvas.paste(x, (0..).step_by(x.len() + 1));
        Some(())
    })
}

pub(super) fn diag_part(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let (shape, _) = Some(x.shape().split_at(x.shape().len() / 2)).filter(|(a, b)| a == b)?;
    canvas::select(x, shape, (0..).step_by(product(shape) + 1))
}

/// The diagonal that an operand names, counted upward from the main one. Bands are left alone.
fn which_diagonal(call: Call<'_>, operand: usize) -> Option<i64> {
    call.inputs.get(operand).map_or(Some(0), |k| k.splat_int().filter(|_| k.len() <= 2))
}

/// The shape and the elements of diagonal `k` of each matrix.
fn diagonal(shape: &[i64], k: i64) -> Option<(Dims, Walk)> {
    canvas::count(shape)?;
    let (batch, &[rows, columns]) = shape.split_last_chunk()?;
    (k == 0 || (-rows < k && k < columns)).then_some(())?;
    let len = (rows + k.min(0)).min(columns - k.max(0));
    let axes = [(product(batch) as i64, rows * columns), (len, columns + 1)];
    Some((joined(&[batch, &[len]]), Walk::new(if k < 0 { -k * columns } else { k }, axes)))
}

fn with_diagonal(base: &Dense, values: &Dense, k: i64) -> Option<Dense> {
    let (_, walk) = diagonal(base.shape(), k).filter(|(shape, _)| **shape == *values.shape())?;
    canvas::paint([base, values], base.shape(), |canvas| {
        canvas.paste(base, 0..);
        canvas.paste(values, walk);
        Some(())
    })
}

pub(super) fn matrix_diag(call: Call<'_>) -> Option<Dense> {
    let (values, k) = (call.inputs.first()?, which_diagonal(call, 1)?);
    let (&len, batch) = values.shape().split_last()?;
    let least = [len.checked_sub(k.min(0))?, len.checked_add(k.max(0))?];
    let given = |operand| call.inputs.get(operand).map_or(Some(-1), only_int);
    let sizes = match [given(2)?, given(3)?] {
        [-1, -1] => [least[0].max(least[1]); 2],
        [-1, columns] => [least[0], columns],
        [rows, -1] => [rows, least[1]],
        sizes => sizes,
    };
    let padding = call.inputs.get(4).cloned().or_else(|| canvas::zero(values.ty().element()))?;
    with_diagonal(&canvas::splat(&padding, &joined(&[batch, &sizes]))?, values, k)
}

pub(super) fn set_diag(call: Call<'_>) -> Option<Dense> {
    with_diagonal(call.inputs.first()?, call.inputs.get(1)?, which_diagonal(call, 2)?)
}

pub(super) fn matrix_diag_part(call: Call<'_>) -> Option<Dense> {
    let x = call.inputs.first()?;
    let (shape, walk) = diagonal(x.shape(), which_diagonal(call, 1)?)?;
    canvas::select(x, &shape, walk)
}
