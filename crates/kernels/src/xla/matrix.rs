//! What the factorizations share: each works on one matrix at a time, in complex double precision.

use crate::lane::C128;
use crate::{DType, Result, Tensor, bail, limits, shape};

/// A list of columns.
pub(super) type Matrix = Vec<Vec<C128>>;

/// The shape of the batch, and the rows and the columns of each matrix.
pub(super) fn sizes(a: &Tensor) -> Result<(&[usize], [usize; 2])> {
    match a.shape().split_last_chunk() {
        _ if !a.dtype().part().is_float() => Err(a.dtype().unsupported()),
        Some((batch, &sizes)) => Ok((batch, sizes)),
        None => bail!("expected matrices, but found shape {:?}", a.shape()),
    }
}

/// Batches of what `work` makes of each matrix and its index, which has these `shapes`.
pub(super) fn each_matrix<const N: usize>(
    a: &Tensor,
    shapes: [&[usize]; N],
    work: impl Fn(usize, Matrix) -> [Vec<C128>; N],
) -> Result<[Tensor; N]> {
    let (batch, [rows, columns]) = sizes(a)?;
    let (count, shapes) = (shape::count(batch)?, shapes.map(|own| shape::join(&[batch, own])));
    limits::check_steps(&[count, rows, columns, rows.min(columns)])?;
    limits::check_size(rows.max(1).saturating_mul(columns.max(1)), size_of::<Vec<C128>>())?;
    for shape in &shapes {
        limits::check_size(shape::count(shape)?.max(count), size_of::<C128>())?;
    }
    let (cells, mut parts) = (a.lanes::<C128>()?, [const { Vec::new() }; N]);
    for index in 0..count {
        let column = |column| {
            (0..rows).map(|row| cells[(index * rows + row) * columns + column]).collect::<Vec<_>>()
        };
        for (part, own) in parts.iter_mut().zip(work(index, (0..columns).map(column).collect())) {
            part.extend(own);
        }
    }
    let tensor = |(part, shape): (&Vec<C128>, &shape::Shape)| {
        Tensor::from_lanes(DType::C128, shape, part.as_slice())
    };
    let tensors: Vec<Tensor> = parts.iter().zip(&shapes).map(tensor).collect::<Result<_>>()?;
    Ok(std::array::from_fn(|index| tensors[index].clone()))
}

/// The elements in the order of a tensor.
pub(super) fn by_rows(matrix: &[Vec<C128>]) -> Vec<C128> {
    let rows = 0..matrix.first().map_or(0, Vec::len);
    rows.flat_map(|row| matrix.iter().map(move |column| column[row])).collect()
}

pub(super) fn identity(rows: usize, columns: usize) -> Matrix {
    let cell = |row, column| if row == column { C128::ONE } else { C128::ZERO };
    (0..columns).map(|column| (0..rows).map(|row| cell(row, column)).collect()).collect()
}

/// The inner product, with `x` conjugated.
pub(super) fn inner(x: &[C128], y: &[C128]) -> C128 {
    x.iter().zip(y).map(|(x, y)| x.conj() * y).sum()
}
