//! Triangular factors and systems, in double precision. A matrix that has none gives NaNs.

use crate::compute::compute;
use crate::lane::{C128, F64, Lane};
use crate::{DType, Result, Tensor, Unary, layout, linalg};

/// Each matrix, transposed, and with `conjugates` also conjugated.
pub(super) fn adjoint(x: &Tensor, conjugates: bool) -> Result<Tensor> {
    let transposed = layout::move_axis(x, x.rank() - 1, x.rank() - 2)?;
    if conjugates { transposed.unary(Unary::Conj) } else { Ok(transposed) }
}

/// As [`linalg::cholesky`], in either triangle, with NaNs for each matrix that is not positive definite.
pub fn cholesky(a: &Tensor, is_lower: bool) -> Result<Tensor> {
    if !is_lower {
        return adjoint(&cholesky(&adjoint(a, true)?, true)?, true);
    }
    let size = a.shape()[a.rank() - 1];
    let whole = linalg::cholesky(a);
    if whole.is_ok() || a.is_empty() {
        return whole;
    }
    crate::limits::check_size(a.len(), size_of::<C128>())?;
    crate::limits::check_steps(&[a.len(), size])?;
    let nan =
        Tensor::from_lanes(DType::C128, &[], &[C128::new(f64::NAN, f64::NAN)])?.cast(a.dtype())?;
    let factor = |matrix: &Tensor| linalg::cholesky(matrix).or_else(|_| nan.splat(&[size; 2]));
    let matrices = layout::unstack(&a.reshape(&[a.len() / (size * size), size, size])?, 0)?;
    layout::stack(&matrices.iter().map(factor).collect::<Result<Vec<_>>>()?, 0)?.reshape(a.shape())
}

/// How the matrix of a triangular system is read.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    /// Whether the system is `a x = b`, and not `x a = b`.
    pub is_left: bool,
    /// Which half is read.
    pub is_lower: bool,
    /// Whether ones stand for the diagonal.
    pub is_unit: bool,
    /// Whether the matrix is then transposed.
    pub is_transposed: bool,
    /// Whether it is conjugated.
    pub is_conjugated: bool,
}

/// The solutions of triangular systems.
pub fn solve_triangular(a: &Tensor, b: &Tensor, how: Triangle) -> Result<Tensor> {
    // `x a = b` is the transpose of `a' x' = b'`.
    let is_flipped = how.is_transposed == how.is_left;
    let flipped = |x: Tensor, flips: bool| if flips { adjoint(&x, false) } else { Ok(x) };
    let a = flipped(if how.is_conjugated { a.unary(Unary::Conj)? } else { a.clone() }, is_flipped)?;
    let solve = if b.dtype().is_complex() { substitute::<C128> } else { substitute::<F64> };
    let x = solve(&a, &flipped(b.clone(), !how.is_left)?, how.is_lower != is_flipped, how.is_unit)?;
    flipped(x.cast(b.dtype())?, !how.is_left)
}

fn substitute<T: Lane>(a: &Tensor, b: &Tensor, is_lower: bool, is_unit: bool) -> Result<Tensor> {
    let (size, columns) = (b.shape()[b.rank() - 2], b.shape()[b.rank() - 1]);
    let matrices = a.lanes::<T>()?;
    compute(T::DTYPE, b.shape(), (size * columns, size), &|start, x: &mut [T]| {
        let matrix = &matrices[start / columns * size..];
        b.read(start, x);
        for step in 0..size {
            let row = if is_lower { step } else { size - 1 - step };
            for solved in if is_lower { 0..row } else { row + 1..size } {
                let factor = matrix[row * size + solved];
                for column in 0..columns {
                    let at = row * columns + column;
                    x[at] = x[at] - factor * x[solved * columns + column];
                }
            }
            if !is_unit {
                for value in &mut x[row * columns..][..columns] {
                    *value = *value / matrix[row * size + row];
                }
            }
        }
    })
}
