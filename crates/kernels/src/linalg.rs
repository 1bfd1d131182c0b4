//! Linear systems over a batch of square matrices, computed in complex double precision.

use crate::compute::compute;
use crate::diagonal::{self, Band};
use crate::lane::C128;
use crate::{DType, Result, Tensor, bail, ensure, layout, limits, shape};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The `x` for which `a x = b`. The batches are broadcast.
pub fn solve(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    b.dtype().expect(a.dtype())?;
    let (own, size) = squares(a)?;
    let Some((other, &[rows, columns])) = b.shape().split_last_chunk() else {
        bail!("expected matrices, but found shape {:?}", b.shape());
    };
    ensure!(rows == size, "a system of {size} equations cannot have {rows} right-hand sides");
    let batch = shape::broadcast(own, other)?;
    let a = layout::broadcast_to(a, &shape::join(&[&batch, &[size, size]]))?;
    let b = layout::broadcast_to(b, &shape::join(&[&batch, &[size, columns]]))?;
    each_matrix(&a, b.shape(), "cannot be inverted", &|index, matrix, out| {
        b.read(index * out.len(), out);
        eliminate(matrix, size, out).is_some()
    })
}

/// The inverse of each matrix.
pub fn inverse(a: &Tensor) -> Result<Tensor> {
    let (_, size) = squares(a)?;
    let (zeros, ones) =
        (Tensor::zeros(a.dtype(), &[size; 2])?, Tensor::full(a.dtype(), &[size], 1.0)?);
    solve(a, &diagonal::write(&zeros, Band::default(), &ones)?)
}

/// The determinant of each matrix.
pub fn determinant(a: &Tensor) -> Result<Tensor> {
    let (batch, size) = squares(a)?;
    each_matrix(a, batch, "", &|_, matrix, out| {
        out[0] = eliminate(matrix, size, &mut []).unwrap_or_default();
        true
    })
}

/// The lower triangle `l` for which `l l* = a`. Only the lower triangle of `a` is read.
pub fn cholesky(a: &Tensor) -> Result<Tensor> {
    let (_, size) = squares(a)?;
    each_matrix(a, a.shape(), "is not positive definite", &|_, matrix, l| {
        for row in 0..size {
            for column in 0..=row {
                let known: C128 =
                    (0..column).map(|k| l[row * size + k] * l[column * size + k].conj()).sum();
                let rest = matrix[row * size + column] - known;
                if column == row && rest.re <= 0.0 {
                    return false;
                }
                l[row * size + column] = if column == row {
                    rest.re.sqrt().into()
                } else {
                    rest / l[column * (size + 1)]
                };
            }
        }
        true
    })
}

/// The shape of the batch, and the size of a matrix.
fn squares(a: &Tensor) -> Result<(&[usize], usize)> {
    match a.shape().split_last_chunk() {
        _ if !a.dtype().part().is_float() => Err(a.dtype().unsupported()),
        Some((batch, &[rows, columns])) if rows == columns => Ok((batch, rows)),
        _ => bail!("expected square matrices, but found shape {:?}", a.shape()),
    }
}

/// Gets the index of a matrix and a copy of it, and says whether it could fill its part of the result.
type Work<'a> = &'a (dyn Fn(usize, &mut [C128], &mut [C128]) -> bool + Sync);

fn each_matrix(a: &Tensor, shape: &[usize], fault: &str, work: Work<'_>) -> Result<Tensor> {
    let (batch, size) = squares(a)?;
    limits::check_size(size * size, size_of::<C128>())?;
    limits::check_steps(&[a.len(), size])?;
    let (block, has_failed) = (shape::product(&shape[batch.len()..]), AtomicBool::new(false));
    let result = compute(DType::C128, shape, (block, size), &|start, out: &mut [C128]| {
        let mut matrix = vec![C128::default(); size * size];
        a.read(start / block * matrix.len(), &mut matrix);
        if !work(start / block, &mut matrix, out) {
            has_failed.store(true, Relaxed);
        }
    })?;
    ensure!(!has_failed.into_inner(), "a matrix {fault}");
    result.cast(a.dtype())
}

/// Gauss-Jordan elimination with partial pivoting, which turns `sides` into the solutions. Gives
/// the determinant, unless that is zero.
fn eliminate(matrix: &mut [C128], size: usize, sides: &mut [C128]) -> Option<C128> {
    let mut determinant = C128::from(1.0);
    for step in 0..size {
        let column = Vec::from_iter((0..size).map(|row| matrix[row * size + step]));
        let best = (step..size).max_by(|&a, &b| column[a].norm().total_cmp(&column[b].norm()))?;
        let pivot = column[best];
        if pivot.norm() == 0.0 {
            return None;
        }
        determinant *= if best == step { pivot } else { -pivot };
        for rows in [&mut *matrix, &mut *sides] {
            let width = rows.len() / size;
            for at in 0..width {
                let scaled = rows[best * width + at] / pivot;
                for (row, factor) in column.iter().enumerate() {
                    rows[row * width + at] -= factor * scaled;
                }
                rows[best * width + at] = rows[step * width + at];
                rows[step * width + at] = scaled;
            }
        }
    }
    Some(determinant)
}
