//! The product of two matrices, on one thread.

use crate::lane::Lane;
use crate::{DType, limits};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, LinalgScalar, ShapeBuilder};

/// A matrix within a slice, which starts with its first element.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T> {
    values: &'a [T],
    /// The size and the stride of the rows, and of the columns.
    axes: [(usize, usize); 2],
}

impl<'a, T> Matrix<'a, T> {
    /// A matrix whose rows start `pitch` elements apart.
    pub(crate) fn new(values: &'a [T], [rows, columns]: [usize; 2], pitch: usize) -> Self {
        Matrix { values, axes: [(rows, pitch), (columns, 1)] }
    }

    pub(crate) fn transposed(self) -> Self {
        Matrix { axes: [self.axes[1], self.axes[0]], ..self }
    }

    pub(crate) fn rows(self, first: usize, count: usize) -> Self {
        let stride = self.axes[0].1;
        Matrix { values: &self.values[first * stride..], axes: [(count, stride), self.axes[1]] }
    }
}

/// How many of the `rows` of a product to compute at once, up to `most`. Each block rearranges the
/// whole right operand anew, so blocks are tall. An even number of them suits the cores.
pub(crate) fn block_rows(rows: usize, most: usize) -> usize {
    if rows < 32 { rows.min(most) } else { rows.div_ceil(rows.div_ceil(most).next_multiple_of(2)) }
}

/// Adds the product of `a` and `b`, neither of them empty, to a matrix whose rows start `pitch` apart.
pub(crate) fn add_product<T: Lane>(a: Matrix<'_, T>, b: Matrix<'_, T>, c: &mut [T], pitch: usize) {
    let ([(rows, a_row), (depth, a_step)], [(_, b_step), (columns, b_column)]) = (a.axes, b.axes);
    // The tuned routine first rearranges its operands, and fuses steps where the processor can.
    if columns > 1 && rows * depth * columns >= 4096 && !limits::is_portable() {
        match T::DTYPE {
            DType::F32 => return tuned::<T, f32>(a, b, c, pitch),
            DType::F64 => return tuned::<T, f64>(a, b, c, pitch),
            _ => {}
        }
    }
    for row in 0..rows {
        for (column, total) in c[row * pitch..][..columns].iter_mut().enumerate() {
            let (left, right) = (&a.values[row * a_row..], &b.values[column * b_column..]);
            let terms = (0..depth).map(|step| left[step * a_step] * right[step * b_step]);
            *total = terms.fold(*total, T::add);
        }
    }
}

/// `F` is `T` under a name that `ndarray` knows.
fn tuned<T: Lane, F: Lane + LinalgScalar>(
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    c: &mut [T],
    pitch: usize,
) {
    fn view<'a, T: Lane, F: Lane>(matrix: Matrix<'a, T>) -> ArrayView2<'a, F> {
        let [rows, columns] = matrix.axes;
        let shape = (rows.0, columns.0).strides((rows.1, columns.1));
        ArrayView2::from_shape(shape, bytemuck::cast_slice(matrix.values)).expect(FITS)
    }
    const FITS: &str = "a matrix lies within its slice";
    let shape = (a.axes[0].0, b.axes[1].0).strides((pitch, 1));
    let mut c = ArrayViewMut2::from_shape(shape, bytemuck::cast_slice_mut(c)).expect(FITS);
    general_mat_mul(F::one(), &view(a), &view(b), F::one(), &mut c);
}
