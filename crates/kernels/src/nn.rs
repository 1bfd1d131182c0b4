//! Normalizations and losses over the last dimension.

use crate::elementwise::select;
use crate::generate::one_hot;
use crate::index::gather;
use crate::layout::narrow;
use crate::reduce::{Reduction, reduce};
use crate::{Binary, Comparison, DType, Result, Tensor, Unary, elementwise, pad, shape};

/// The exponentials of each row, scaled so that they add up to one.
pub fn softmax(x: &Tensor) -> Result<Tensor> {
    let Exponentials { powers, totals, .. } = Exponentials::of(x)?;
    powers.mul(&totals.unary(Unary::Reciprocal)?)
}

/// The logarithm of [`softmax`].
pub fn log_softmax(x: &Tensor) -> Result<Tensor> {
    let Exponentials { shifted, totals, .. } = Exponentials::of(x)?;
    shifted.sub(&totals.unary(Unary::Log)?)
}

/// The cross entropy of each row of `labels` with the softmax of that of `logits`, and its gradient.
pub fn cross_entropy(logits: &Tensor, labels: &Tensor) -> Result<[Tensor; 2]> {
    let (dtype, shape) = (logits.dtype(), shape::broadcast(logits.shape(), labels.shape())?);
    labels.dtype().expect(dtype)?;
    let logits = crate::layout::broadcast_to(&logits.cast(dtype.accumulator())?, &shape)?;
    logits.expect_rank(2)?;
    let (labels, all) = (labels.cast(logits.dtype())?, Exponentials::of(&logits)?);
    let surprises = all.totals.unary(Unary::Log)?.sub(&all.shifted)?;
    let losses = reduce(Reduction::Sum, &labels.mul(&surprises)?, &[1], false)?;
    Ok([losses.cast(dtype)?, all.powers.div(&all.totals)?.sub(&labels)?.cast(dtype)?])
}

/// As [`cross_entropy`], with the index of the right class for each row.
pub fn sparse_cross_entropy(logits: &Tensor, classes: &Tensor) -> Result<[Tensor; 2]> {
    let ([rows, depth], dtype) = (logits.dims()?, logits.dtype());
    shape::expect(classes.shape(), &[rows])?;
    let all = Exponentials::of(&logits.cast(dtype.accumulator())?)?;
    let right = gather(&all.shifted, classes, 1, 1)?;
    let losses = all.totals.unary(Unary::Log)?.reshape(&[rows])?.sub(&right)?;
    let labels = one_hot(classes, 1, depth, [&right.constant(1.0)?, &right.constant(0.0)?])?;
    Ok([losses.cast(dtype)?, all.powers.div(&all.totals)?.sub(&labels)?.cast(dtype)?])
}

/// Whether fewer than `k` scores of each row beat that of its class. Never so if a score is not
/// finite, or the class does not exist.
pub fn in_top_k(scores: &Tensor, classes: &Tensor, k: i64) -> Result<Tensor> {
    let [rows, depth] = scores.dims()?;
    shape::expect(classes.shape(), &[rows])?;
    let is_own = one_hot(classes, 1, depth, [&Tensor::scalar(true), &Tensor::scalar(false)])?;
    let own =
        reduce(Reduction::Sum, &select(&is_own, scores, &scores.constant(0.0)?)?, &[1], true)?;
    let is_better = scores.compare(Comparison::Greater, &own)?.cast(DType::I64)?;
    let better = reduce(Reduction::Sum, &is_better, &[1], false)?;
    let is_finite = reduce(Reduction::Min, &elementwise::is_finite(scores)?, &[1], false)?;
    let is_valid = reduce(Reduction::Max, &is_own, &[1], false)?.binary(Binary::And, &is_finite)?;
    better.compare(Comparison::Less, &Tensor::scalar(k))?.binary(Binary::And, &is_valid)
}

/// The exponentials of a tensor, each row shifted so that none overflows.
struct Exponentials {
    shifted: Tensor,
    powers: Tensor,
    totals: Tensor,
}

impl Exponentials {
    fn of(x: &Tensor) -> Result<Exponentials> {
        let last = [shape::axis(-1, x.rank())?];
        let shifted = x.sub(&reduce(Reduction::Max, x, &last, true)?)?;
        let powers = shifted.unary(Unary::Exp)?;
        Ok(Exponentials { totals: reduce(Reduction::Sum, &powers, &last, true)?, shifted, powers })
    }
}

/// Local response normalization: `x / (bias + alpha * s) ^ beta`, where `s` sums the squares of the
/// channels within `radius`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct LocalResponse {
    pub radius: usize,
    pub bias: f64,
    pub alpha: f64,
    pub beta: f64,
}

impl LocalResponse {
    /// Normalizes `x`.
    pub fn apply(self, x: &Tensor) -> Result<Tensor> {
        let wide = x.cast(x.dtype().accumulator())?;
        wide.mul(&self.base(&wide)?.binary(Binary::Pow, &wide.constant(-self.beta)?)?)?
            .cast(x.dtype())
    }

    /// The gradient with respect to `x`, whose result was `y`.
    pub fn gradient(self, x: &Tensor, y: &Tensor, dy: &Tensor) -> Result<Tensor> {
        let (dtype, wide) = (x.dtype(), x.dtype().accumulator());
        shape::expect(y.shape(), x.shape())?;
        shape::expect(dy.shape(), x.shape())?;
        let (x, y, dy) = (x.cast(wide)?, y.cast(wide)?, dy.cast(wide)?);
        let base = self.base(&x)?;
        let direct = dy.mul(&base.binary(Binary::Pow, &x.constant(-self.beta)?)?)?;
        let through_sums = self.nearby_sums(&dy.mul(&y)?.div(&base)?)?.mul(&x)?;
        direct.sub(&through_sums.mul(&x.constant(2.0 * self.alpha * self.beta)?)?)?.cast(dtype)
    }

    fn base(self, x: &Tensor) -> Result<Tensor> {
        self.nearby_sums(&x.mul(x)?)?.mul(&x.constant(self.alpha)?)?.add(&x.constant(self.bias)?)
    }

    fn nearby_sums(self, x: &Tensor) -> Result<Tensor> {
        let [.., channels] = x.dims::<4>()?;
        let radius = self.radius.min(channels);
        crate::limits::check_steps(&[x.len(), 2 * radius])?;
        let padded = pad::pad(x, &[[0; 2], [0; 2], [0; 2], [radius; 2]], &x.constant(0.0)?)?;
        let mut sums = narrow(&padded, 3, 0, channels)?;
        for start in 1..=2 * radius {
            sums = sums.add(&narrow(&padded, 3, start, channels)?)?;
        }
        Ok(sums)
    }
}
