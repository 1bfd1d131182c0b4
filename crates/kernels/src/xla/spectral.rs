//! Eigenvalues of Hermitian matrices, and singular values, both by Jacobi's rotations.
//!
//! Every result is `complex128`. A matrix with an element that is not finite gives NaNs.

use super::factor::{scale, triangulate, unpack};
use super::linalg::adjoint;
use super::matrix::{Matrix, by_rows, each_matrix, identity, inner, sizes};
use crate::lane::C128;
use crate::{Result, Tensor, ensure};

/// Convergence is quadratic, so about ten are needed.
const MAX_SWEEPS: usize = 60;

/// The eigenvectors as columns, and the eigenvalues from the least up. Only one triangle is read.
pub fn eigh(a: &Tensor, is_lower: bool) -> Result<[Tensor; 2]> {
    let (_, [size, columns]) = sizes(a)?;
    ensure!(size == columns, "expected square matrices, but found shape {:?}", a.shape());
    let a = if is_lower { a.clone() } else { adjoint(a, true)? };
    each_matrix(&a, [&[size, size], &[size]], |_, mut a| {
        for index in 0..size {
            a[index][index].im = 0.0;
            mirror(&mut a, index, index + 1);
        }
        let Some(unit) = normalize(&mut a) else { return [nans(size * size), nans(size)] };
        let mut vectors = identity(size, size);
        sweep(size, |p, q| {
            let (first, second) = (a[p][p].re, a[q][q].re);
            let Some(turn) = Rotation::of(first, second, a[q][p], 1) else { return false };
            turn.apply(&mut vectors, p, q);
            turn.apply(&mut a, p, q);
            (a[p][p], a[q][q]) = ((first - turn.shift).into(), (second + turn.shift).into());
            (a[p][q], a[q][p]) = (C128::ZERO, C128::ZERO);
            mirror(&mut a, p, 0);
            mirror(&mut a, q, 0);
            true
        });
        let mut order = Vec::from_iter(0..size);
        order.sort_by(|&p, &q| a[p][p].re.total_cmp(&a[q][q].re));
        [by_rows(&picked(&vectors, &order)), order.iter().map(|&p| a[p][p] * unit).collect()]
    })
}

/// The `u`, `s` and `v*` whose product is `a`, with `s` from the greatest down. `is_full` makes `u`
/// and `v` square.
pub fn svd(a: &Tensor, is_full: bool) -> Result<[Tensor; 3]> {
    let (_, [rows, columns]) = sizes(a)?;
    if rows < columns {
        let [v, s, u] = svd(&adjoint(a, true)?, is_full)?;
        return Ok([adjoint(&u, true)?, s, adjoint(&v, true)?]);
    }
    let width = if is_full { rows } else { columns };
    each_matrix(a, [&[rows, width], &[columns], &[columns, columns]], |_, mut a| {
        let Some(unit) = normalize(&mut a) else {
            return [rows * width, columns, columns * columns].map(nans);
        };
        // This makes the columns orthogonal, and so turns `a` into `u s`.
        let (mut v, square) = (identity(columns, columns), |x: &[C128]| inner(x, x).re);
        sweep(columns, |p, q| {
            let turn = Rotation::of(square(&a[p]), square(&a[q]), inner(&a[p], &a[q]), rows);
            let Some(turn) = turn else { return false };
            turn.apply(&mut v, p, q);
            turn.apply(&mut a, p, q);
            true
        });
        let values = Vec::from_iter(a.iter().map(|column| square(column).sqrt() * unit));
        let mut order = Vec::from_iter(0..columns);
        order.sort_by(|&p, &q| values[q].total_cmp(&values[p]));

        // Dividing by `s` would leave no direction for a column that is zero.
        let mut packed = picked(&a, &order);
        let scales = triangulate(&mut packed, rows);
        let mut u = unpack(&packed, &scales, rows, width);
        for (index, (column, own)) in u.iter_mut().zip(&packed).enumerate() {
            if own[index].re < 0.0 {
                scale(column, -C128::ONE);
            }
        }
        let v_adjoint = order.iter().flat_map(|&p| &v[p]).map(C128::conj).collect();
        [by_rows(&u), order.iter().map(|&p| C128::from(values[p])).collect(), v_adjoint]
    })
}

/// Offers `rotate` each pair of indices, until it has turned none.
fn sweep(size: usize, mut rotate: impl FnMut(usize, usize) -> bool) {
    for _ in 0..MAX_SWEEPS {
        let mut has_turned = false;
        for p in 0..size {
            for q in p + 1..size {
                has_turned |= rotate(p, q);
            }
        }
        if !has_turned {
            return;
        }
    }
}

/// What makes a Hermitian matrix of size two diagonal.
struct Rotation {
    cosine: f64,
    sine: C128,
    /// What moves from the first element of the diagonal to the second.
    shift: f64,
}

impl Rotation {
    /// Nothing, if `corner` is no more than the rounding in a sum of so many `terms`.
    fn of(first: f64, second: f64, corner: C128, terms: usize) -> Option<Rotation> {
        let size = corner.norm();
        let noise = f64::EPSILON * (terms as f64 * first * second).abs().sqrt();
        if size <= noise.max(f64::MIN_POSITIVE.sqrt()) {
            return None;
        }
        let cotangent = (second - first) / (2.0 * size);
        let tangent = (cotangent.abs() + cotangent.hypot(1.0)).recip().copysign(cotangent);
        let cosine = tangent.hypot(1.0).recip();
        Some(Rotation { cosine, sine: corner / size * tangent * cosine, shift: tangent * size })
    }

    /// Turns two columns, of which `p` comes first.
    fn apply(&self, matrix: &mut Matrix, p: usize, q: usize) {
        let (before, after) = matrix.split_at_mut(q);
        for (x, y) in before[p].iter_mut().zip(&mut after[0]) {
            (*x, *y) =
                (self.cosine * *x - self.sine.conj() * *y, self.sine * *x + self.cosine * *y);
        }
    }
}

/// Sets the row at `index` from the column at `index`, from its element `start` on.
#[expect(clippy::needless_range_loop, reason = "it reads one row while it writes the others")]
fn mirror(a: &mut Matrix, index: usize, start: usize) {
    for other in start..a.len() {
        a[other][index] = a[index][other].conj();
    }
}

/// Divides `a` by its largest element, which it gives, so that no square overflows.
fn normalize(a: &mut Matrix) -> Option<f64> {
    let larger = |most: f64, it: &C128| it.is_finite().then(|| most.max(it.norm()));
    let unit = a.iter().flatten().try_fold(f64::MIN_POSITIVE, larger)?;
    for cell in a.iter_mut().flatten() {
        *cell /= unit;
    }
    Some(unit)
}

fn picked(matrix: &Matrix, order: &[usize]) -> Matrix {
    order.iter().map(|&index| matrix[index].clone()).collect()
}

fn nans(count: usize) -> Vec<C128> {
    vec![C128::new(f64::NAN, f64::NAN); count]
}
