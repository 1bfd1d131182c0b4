//! The diagonals of a batch of matrices. They are numbered upward from the main one.

use crate::builder::{Builder, build};
use crate::shape::{self, Shape};
use crate::view::Run;
use crate::{Result, Tensor, bail, ensure};

/// Adjacent diagonals, and how they are stored: one to a row from the highest down, or as a plain
/// vector if there is only one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Band {
    /// The lowest diagonal.
    pub low: i64,
    /// The highest diagonal.
    pub high: i64,
    /// Whether a short diagonal above the main one is stored at the right end of its row.
    pub is_upper_right: bool,
    /// The same, for one below.
    pub is_lower_right: bool,
}

/// The diagonals of each matrix. The scalar `padding` fills the rows of the short ones.
pub fn read(x: &Tensor, band: Band, padding: &Tensor) -> Result<Tensor> {
    let layout = Layout::new(x.shape(), band)?;
    padding.expect_rank(0)?;
    let sources = if band.low == band.high { &[x][..] } else { &[x, padding] };
    padding.dtype().expect(x.dtype())?;
    build(sources, &layout.stored, &mut |builder| {
        builder.fill(padding);
        layout.copy(builder, &|builder, matrix, stored| builder.copy_run(stored, x, matrix));
    })
}

/// `x`, with other diagonals.
pub fn write(x: &Tensor, band: Band, diagonals: &Tensor) -> Result<Tensor> {
    let layout = Layout::new(x.shape(), band)?;
    shape::expect(diagonals.shape(), &layout.stored)?;
    build(&[x, diagonals], x.shape(), &mut |builder| {
        builder.fill(x);
        layout
            .copy(builder, &|builder, matrix, stored| builder.copy_run(matrix, diagonals, stored));
    })
}

/// `x`, with zeros but for the main diagonal and so many below and above it. `None` keeps all.
pub fn band_part(x: &Tensor, below: Option<usize>, above: Option<usize>) -> Result<Tensor> {
    let (_, [rows, columns]) = matrices(x.shape())?;
    let (below, above) = (below.unwrap_or(rows), above.unwrap_or(columns));
    ensure!(below <= rows && above <= columns, "the band is wider than a {rows}x{columns} matrix");
    build(&[x, &Tensor::zeros(x.dtype(), &[])?], x.shape(), &mut |builder| {
        for line in 0..x.len() / columns {
            let (first, end) = ((line % rows).saturating_sub(below), line % rows + above + 1);
            let start = line * columns + first;
            builder.copy(start, x, start, end.min(columns).saturating_sub(first));
        }
    })
}

fn matrices(shape: &[usize]) -> Result<(&[usize], [usize; 2])> {
    match shape.split_last_chunk() {
        Some((batch, &sizes)) => Ok((batch, sizes)),
        None => bail!("expected matrices, but found shape {shape:?}"),
    }
}

struct Layout {
    band: Band,
    count: usize,
    rows: i64,
    columns: i64,
    /// The length of the longest diagonal.
    len: usize,
    stored: Shape,
}

impl Layout {
    fn new(shape: &[usize], band: Band) -> Result<Layout> {
        let (batch, [rows, columns]) = matrices(shape)?;
        let (rows, columns, Band { low, high, .. }) = (rows as i64, columns as i64, band);
        let exists = |k| k == 0 || (-rows < k && k < columns);
        let fits = low <= high && exists(low) && exists(high);
        ensure!(fits, "a {rows}x{columns} matrix has no diagonals from {low} to {high}");
        let len = (rows + high.min(0)).min(columns - low.max(0)) as usize;
        let own = [high.abs_diff(low) as usize + 1, len];
        let stored = shape::join(&[batch, &own[usize::from(low == high)..]]);
        Ok(Layout { band, count: shape::product(batch), rows, columns, len, stored })
    }

    /// Calls `copy` with the place of each diagonal in its matrix, and where it is stored.
    fn copy(&self, builder: &mut Builder, copy: &dyn Fn(&mut Builder, Run, Run)) {
        let (&Layout { band, rows, columns, .. }, mut row) = (self, 0);
        for matrix in 0..self.count as i64 {
            for k in (band.low..=band.high).rev() {
                let len = (rows + k.min(0)).min(columns - k.max(0)) as usize;
                let start = matrix * rows * columns + if k < 0 { -k * columns } else { k };
                let is_right = if k < 0 { band.is_lower_right } else { band.is_upper_right };
                let stored = row * self.len + if is_right { self.len - len } else { 0 };
                let diagonal = Run { start: start as usize, stride: columns as isize + 1, len };
                copy(builder, diagonal, Run::adjacent(stored, len));
                row += 1;
            }
        }
    }
}
