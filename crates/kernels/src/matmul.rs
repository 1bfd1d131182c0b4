//! Products of batches of matrices, and of any two tensors over some of their axes.

use crate::compute::compute;
use crate::gemm::{Matrix, add_product, block_rows};
use crate::lane::{Lane, dispatch};
use crate::shape::{self, Shape, pick, product};
use crate::view::View;
use crate::{DType, Result, Tensor, bail, ensure, layout};

/// The products of the matrices in the last two dimensions, each first transposed if its flag is
/// set. The other dimensions are broadcast. The result has type `dtype`.
pub fn matmul(a: &Tensor, b: &Tensor, transposes: [bool; 2], dtype: DType) -> Result<Tensor> {
    let (left, right) = (Factor::new(a, transposes[0])?, Factor::new(b, transposes[1])?);
    let ([rows, depth], [other_depth, columns]) = (left.sizes, right.sizes);
    let sizes = [left.sizes, right.sizes];
    ensure!(depth == other_depth, "matrices of the sizes {sizes:?} cannot be multiplied");
    let batch = shape::broadcast(left.batch, right.batch)?;
    let shape = shape::join(&[&batch, &[rows, columns]]);
    if a.is_empty() || b.is_empty() {
        return Tensor::zeros(dtype, &shape);
    }
    if a.is_splat() && b.is_splat() && shape::count(&shape)? > 1 {
        let (row, column) = (a.splat(&[1, depth])?, b.splat(&[depth, 1])?);
        return matmul(&row, &column, [false; 2], dtype)?.splat(&shape);
    }
    dispatch!(dtype, multiply(&left, &right, &shape, dtype))
}

/// A tensor seen as a batch of matrices.
struct Factor<'a> {
    tensor: &'a Tensor,
    batch: &'a [usize],
    /// The rows and the columns, after any transposing.
    sizes: [usize; 2],
    is_transposed: bool,
}

impl<'a> Factor<'a> {
    fn new(tensor: &'a Tensor, is_transposed: bool) -> Result<Self> {
        let Some((batch, &[rows, columns])) = tensor.shape().split_last_chunk() else {
            bail!("expected matrices, but found shape {:?}", tensor.shape());
        };
        let sizes = if is_transposed { [columns, rows] } else { [rows, columns] };
        Ok(Factor { tensor, batch, sizes, is_transposed })
    }

    fn matrix<'v, T>(&self, values: &'v [T], index: usize) -> Matrix<'v, T> {
        let [rows, columns] = self.sizes;
        let values = &values[index * rows * columns..];
        if self.is_transposed {
            Matrix::new(values, [columns, rows], rows).transposed()
        } else {
            Matrix::new(values, [rows, columns], columns)
        }
    }
}

fn multiply<T: Lane>(
    a: &Factor<'_>,
    b: &Factor<'_>,
    shape: &[usize],
    dtype: DType,
) -> Result<Tensor> {
    let (batch, [rows, depth], columns) = (&shape[..shape.len() - 2], a.sizes, b.sizes[1]);
    let (lefts, rights) = (View::broadcast(a.batch, batch)?, View::broadcast(b.batch, batch)?);
    let (left, right) = (a.tensor.lanes::<T>()?, b.tensor.lanes::<T>()?);
    let block = block_rows(rows, 512);
    compute(dtype, shape, (block.saturating_mul(columns), depth), &|start, mut out: &mut [T]| {
        let mut line = start / columns;
        while !out.is_empty() {
            let (index, first) = (line / rows, line % rows);
            let count = (rows - first).min(out.len() / columns);
            let (part, rest) = out.split_at_mut(count * columns);
            let lines = a.matrix(&left, lefts.at(index)).rows(first, count);
            add_product(lines, b.matrix(&right, rights.at(index)), part, columns);
            (out, line) = (rest, line + count);
        }
    })
}

/// The axes of one operand of [`contract`].
#[derive(Clone, Debug, Default)]
pub struct Axes {
    /// These match the other operand's, and come first in the result.
    pub batch: Shape,
    /// These match the other operand's, and are summed over.
    pub summed: Shape,
}

/// The sums of products over some axes. The result has the batch axes, then the other axes of `a`,
/// and then those of `b`.
pub fn contract(a: &Tensor, b: &Tensor, axes: [&Axes; 2], dtype: DType) -> Result<Tensor> {
    let (left, rows, is_left_by_depth) = as_matrices(a, axes[0])?;
    let (right, columns, is_right_by_depth) = as_matrices(b, axes[1])?;
    shape::expect(&pick(b.shape(), &axes[1].summed), &pick(a.shape(), &axes[0].summed))?;
    ensure!(left.rank() == right.rank(), "the operands have different numbers of batch axes");
    let products = matmul(&left, &right, [is_left_by_depth, !is_right_by_depth], dtype)?;
    products.reshape(&shape::join(&[&products.shape()[..left.rank() - 2], &rows, &columns]))
}

/// `x` as a batch of matrices, the sizes of its free axes, and whether the rows run over the summed
/// ones. That is chosen so that the last axis stays last, which makes the copy cheap or needless.
fn as_matrices(x: &Tensor, axes: &Axes) -> Result<(Tensor, Shape, bool)> {
    let is_taken = shape::flags(&shape::join(&[&axes.batch, &axes.summed]), x.rank())?;
    let free: Shape = (0..x.rank()).filter(|&axis| !is_taken[axis]).collect();
    let is_by_depth = free.last() > axes.summed.iter().max();
    let (rows, columns) = if is_by_depth { (&axes.summed, &free) } else { (&free, &axes.summed) };
    let moved = layout::transpose(x, &shape::join(&[&axes.batch, rows, columns]))?;
    let sizes = [rows, columns].map(|axes| product(&pick(x.shape(), axes)));
    let matrices = moved.reshape(&shape::join(&[&pick(x.shape(), &axes.batch), &sizes]))?;
    Ok((matrices, pick(x.shape(), &free), is_by_depth))
}
