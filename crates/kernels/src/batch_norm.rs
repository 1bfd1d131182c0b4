//! Batch normalization of a tensor whose channels are last. Statistics are vectors of `float32`.

use crate::compute::{BLOCK, compute};
use crate::lane::Kind;
use crate::reduce::{Reduction, reduce};
use crate::{DType, Result, Tensor, Unary, bail, shape};

/// The rows that are summed one after the other.
const GROUP: usize = 256;

/// The mean and the variance of each channel.
pub fn moments(x: &Tensor) -> Result<[Tensor; 2]> {
    let (rows, channels) = as_matrix(x)?;
    let count = Tensor::scalar(rows as f32);
    let mean = column_sums(rows, channels, &|start, values| x.read(start, values))?.div(&count)?;
    let squares = centred_products(x, x, [&mean, &mean])?;
    Ok([mean, squares.div(&count)?])
}

/// The statistics and the scale by which each channel is normalized.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Normalization<'a> {
    pub mean: &'a Tensor,
    pub variance: &'a Tensor,
    pub scale: &'a Tensor,
    /// Is added to the variance.
    pub epsilon: f32,
}

impl Normalization<'_> {
    /// `(x - mean) / sqrt(variance + epsilon) * scale + offset`.
    pub fn apply(&self, x: &Tensor, offset: &Tensor) -> Result<Tensor> {
        let slope = self.inverse_deviation(x)?.mul(self.scale)?;
        affine(x, [self.mean, &slope, offset], None)
    }

    /// The gradients with respect to `x`, the scale and the offset. In training, the statistics are
    /// the [`moments`] of `x`, and so pass gradients on to it.
    pub fn gradients(&self, x: &Tensor, dy: &Tensor, is_training: bool) -> Result<[Tensor; 3]> {
        shape::expect(dy.shape(), x.shape())?;
        dy.dtype().expect(x.dtype())?;
        let ((rows, channels), inverse) = (as_matrix(x)?, self.inverse_deviation(x)?);
        let zeros = Tensor::zeros(DType::F32, &[channels])?;
        let d_offset = column_sums(rows, channels, &|start, values| dy.read(start, values))?;
        let d_scale = centred_products(dy, x, [&zeros, self.mean])?.mul(&inverse)?;
        let gain = self.scale.mul(&inverse)?;
        if !is_training {
            return Ok([affine(dy, [&zeros, &gain, &zeros], None)?, d_scale, d_offset]);
        }
        let share = gain.div(&Tensor::scalar(-(rows as f32)))?;
        let (slope, offset) = (d_scale.mul(&inverse)?.mul(&share)?, d_offset.mul(&share)?);
        Ok([affine(x, [self.mean, &slope, &offset], Some((dy, &gain)))?, d_scale, d_offset])
    }

    fn inverse_deviation(&self, x: &Tensor) -> Result<Tensor> {
        let (_, channels) = as_matrix(x)?;
        for vector in [self.mean, self.variance, self.scale] {
            shape::expect(vector.shape(), &[channels])?;
        }
        self.variance.add(&Tensor::scalar(self.epsilon))?.unary(Unary::Rsqrt)
    }
}

fn as_matrix(x: &Tensor) -> Result<(usize, usize)> {
    if Kind::of(x.dtype()) != Some(Kind::F32) {
        return Err(x.dtype().unsupported());
    }
    match x.shape().split_last() {
        Some((&channels, rows)) => Ok((shape::product(rows), channels)),
        None => bail!("a scalar has no channels"),
    }
}

/// Rows enough to fill a block.
fn block_of(channels: usize) -> usize {
    BLOCK.div_ceil(channels.max(1)) * channels
}

/// A value for each channel, repeated so that one loop serves a whole block.
fn repeated(vector: &Tensor, channels: usize) -> Result<Vec<f32>> {
    shape::expect(vector.shape(), &[channels])?;
    Ok(vector.values::<f32>()?.repeat(block_of(channels) / channels.max(1)))
}

/// `(x - centre) * slope + offset`, plus another tensor times its own slope.
fn affine(x: &Tensor, terms: [&Tensor; 3], other: Option<(&Tensor, &Tensor)>) -> Result<Tensor> {
    let (_, channels) = as_matrix(x)?;
    let [centres, slopes, offsets] = terms.map(|vector| repeated(vector, channels));
    let (centres, slopes, offsets) = (centres?, slopes?, offsets?);
    let gains = other.map(|(_, gain)| repeated(gain, channels)).transpose()?.unwrap_or_default();
    compute(x.dtype(), x.shape(), (block_of(channels), 2), &|start, values: &mut [f32]| {
        x.read(start, values);
        for (((value, centre), slope), offset) in
            values.iter_mut().zip(&centres).zip(&slopes).zip(&offsets)
        {
            *value = (*value - centre) * slope + offset;
        }
        if let Some((y, _)) = other {
            let mut terms = vec![0.0; values.len()];
            y.read::<f32>(start, &mut terms);
            for ((value, term), gain) in values.iter_mut().zip(&terms).zip(&gains) {
                *value += term * gain;
            }
        }
    })
}

/// For each channel, the sum of `(x - centres[0]) * (y - centres[1])`.
fn centred_products(x: &Tensor, y: &Tensor, centres: [&Tensor; 2]) -> Result<Tensor> {
    let (rows, channels) = as_matrix(x)?;
    let (left, right) = (repeated(centres[0], channels)?, repeated(centres[1], channels)?);
    column_sums(rows, channels, &|start, values| {
        let mut others = vec![0.0; values.len()];
        x.read(start, values);
        y.read::<f32>(start, &mut others);
        for (((value, other), left), right) in values.iter_mut().zip(&others).zip(&left).zip(&right)
        {
            *value = (*value - left) * (other - right);
        }
    })
}

/// The sums of the columns of a matrix that `terms` computes, a block at a time.
fn column_sums(
    rows: usize,
    channels: usize,
    terms: crate::compute::Fill<'_, f32>,
) -> Result<Tensor> {
    let shape = [rows.div_ceil(GROUP), channels];
    let groups = compute(DType::F32, &shape, (channels, GROUP), &|start, totals: &mut [f32]| {
        let (block, end) = (block_of(channels), (rows * channels).min((start + channels) * GROUP));
        let mut buffer = vec![0.0; block];
        for first in (start * GROUP..end).step_by(block) {
            let values = &mut buffer[..block.min(end - first)];
            terms(first, values);
            for row in values.chunks_exact(channels) {
                for (total, term) in totals.iter_mut().zip(row) {
                    *total += term;
                }
            }
        }
    });
    reduce(Reduction::Sum, &groups?, &[0], false)
}
