//! LU and QR factorizations in LAPACK's packed forms, and tridiagonal systems.
//!
//! Every result is `complex128`, indices too, and is for the caller to cast.

use super::matrix::{Matrix, by_rows, each_matrix, identity, inner, sizes};
use crate::lane::C128;
use crate::{Result, Tensor, ensure, shape};

/// Gaussian elimination with partial pivoting.
///
/// Gives both triangles in one matrix, the row that each step swapped in, the order of the rows
/// after all steps, and the first step without a pivot, counted from one, or else zero.
pub fn lu(a: &Tensor) -> Result<[Tensor; 4]> {
    let (_, [rows, columns]) = sizes(a)?;
    let steps = rows.min(columns);
    each_matrix(a, [&[rows, columns], &[steps], &[rows], &[]], |_, mut a| {
        let (mut pivots, mut order, mut failed) = (Vec::new(), Vec::from_iter(0..rows), None);
        for step in 0..steps {
            let size = |row: usize| a[step][row].l1_norm();
            let pivot = (step..rows)
                .fold(step, |best, row| if size(row) > size(best) { row } else { best });
            pivots.push(pivot);
            order.swap(step, pivot);
            for column in &mut a {
                column.swap(step, pivot);
            }
            let (done, rest) = a.split_at_mut(step + 1);
            let (head, factors) = done[step].split_at_mut(step + 1);
            if head[step] == C128::ZERO {
                failed.get_or_insert(step + 1);
                continue;
            }
            scale(factors, head[step].finv());
            for column in rest {
                let top = column[step];
                subtract(&mut column[step + 1..], top, factors);
            }
        }
        let numbers = |list: &[usize]| Vec::from_iter(list.iter().map(|&it| C128::from(it as f64)));
        [by_rows(&a), numbers(&pivots), numbers(&order), numbers(&[failed.unwrap_or(0)])]
    })
}

/// Householder's factorization. Gives `r` with the vectors of the reflections below its diagonal,
/// and their scales.
pub fn qr(a: &Tensor) -> Result<[Tensor; 2]> {
    let (_, [rows, columns]) = sizes(a)?;
    each_matrix(a, [&[rows, columns], &[rows.min(columns)]], |_, mut a| {
        let scales = triangulate(&mut a, rows);
        [by_rows(&a), scales]
    })
}

/// The first columns of the `q` that [`qr`] has packed, as many as `packed` has.
pub fn householder_product(packed: &Tensor, scales: &Tensor) -> Result<Tensor> {
    let (batch, [rows, columns]) = sizes(packed)?;
    let count = scales.shape().last().copied().unwrap_or(0);
    shape::expect(scales.shape(), &shape::join(&[batch, &[count]]))?;
    ensure!(count <= columns.min(rows), "a {rows}x{columns} matrix holds no {count} reflections");
    let scales = scales.lanes::<C128>()?;
    let [q] = each_matrix(packed, [&[rows, columns]], |index, a| {
        [by_rows(&unpack(&a, &scales[index * count..][..count], rows, columns))]
    })?;
    Ok(q)
}

/// [`qr`] of one matrix, in place.
pub(super) fn triangulate(a: &mut Matrix, rows: usize) -> Vec<C128> {
    let mut scales = vec![C128::ZERO; rows.min(a.len())];
    for (step, tau) in scales.iter_mut().enumerate() {
        let (done, rest) = a.split_at_mut(step + 1);
        let (head, vector) = done[step].split_at_mut(step + 1);
        let (top, below) = (head[step], vector.iter().fold(0.0, |sum, it| it.norm().hypot(sum)));
        if below == 0.0 && top.im == 0.0 {
            continue;
        }
        // With this sign, nothing cancels in `top - diagonal`.
        let diagonal = -top.norm().hypot(below).copysign(top.re);
        (*tau, head[step]) = ((diagonal - top) / diagonal, diagonal.into());
        scale(vector, (top - diagonal).finv());
        for column in rest {
            reflect(&mut column[step..], tau.conj(), vector);
        }
    }
    scales
}

/// [`householder_product`] of one matrix.
pub(super) fn unpack(packed: &Matrix, scales: &[C128], rows: usize, columns: usize) -> Matrix {
    let mut q = identity(rows, columns);
    for (step, &tau) in scales.iter().enumerate().rev() {
        for column in &mut q[step..] {
            reflect(&mut column[step..], tau, &packed[step][step + 1..]);
        }
    }
    q
}

/// Multiplies `x` by `1 - tau v v*`, where `v` is a one followed by `vector`.
fn reflect(x: &mut [C128], tau: C128, vector: &[C128]) {
    let factor = tau * (x[0] + inner(vector, &x[1..]));
    x[0] -= factor;
    subtract(&mut x[1..], factor, vector);
}

/// The `x` for which `a x = b`, by elimination with partial pivoting. Each row of `a` has an element
/// from each of `diagonals`: below, on and above the main one.
pub fn solve_tridiagonal(diagonals: [&Tensor; 3], b: &Tensor) -> Result<Tensor> {
    let (_, [rows, columns]) = sizes(b)?;
    for diagonal in diagonals {
        shape::expect(diagonal.shape(), &b.shape()[..b.rank() - 1])?;
    }
    let diagonals = diagonals.iter().map(|it| it.lanes::<C128>()).collect::<Result<Vec<_>>>()?;
    let [x] = each_matrix(b, [&[rows, columns]], |index, mut x| {
        // Row `i` of the triangle starts at its diagonal. A swap can make it three elements wide.
        let mut upper = Vec::from_iter(
            (0..rows).map(|row| [0, 1, 2].map(|which| diagonals[which][index * rows + row])),
        );
        if let Some(first) = upper.first_mut() {
            *first = [first[1], first[2], C128::ZERO];
        }
        for row in 1..rows {
            if upper[row][0].l1_norm() > upper[row - 1][0].l1_norm() {
                upper.swap(row - 1, row);
                for column in &mut x {
                    column.swap(row - 1, row);
                }
            }
            let (above, own) = (upper[row - 1], upper[row]);
            let factor = own[0].fdiv(above[0]);
            upper[row] = [own[1] - factor * above[1], own[2] - factor * above[2], C128::ZERO];
            for column in &mut x {
                column[row] = column[row] - factor * column[row - 1];
            }
        }
        for column in &mut x {
            for (row, own) in upper.iter().enumerate().rev() {
                let known: C128 = own[1..].iter().zip(&column[row + 1..]).map(|(a, x)| a * x).sum();
                column[row] = (column[row] - known).fdiv(own[0]);
            }
        }
        [by_rows(&x)]
    })?;
    Ok(x)
}

pub(super) fn scale(x: &mut [C128], factor: C128) {
    for cell in x {
        *cell *= factor;
    }
}

fn subtract(x: &mut [C128], factor: C128, y: &[C128]) {
    for (cell, other) in x.iter_mut().zip(y) {
        *cell -= factor * other;
    }
}
