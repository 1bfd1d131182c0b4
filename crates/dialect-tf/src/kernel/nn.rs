//! Activations, biases, normalizations and losses.

use super::call::Call;
use super::call::Recipe::{self, Many, OfOne, OfTwo, One, Unary};
use atoll_kernels::batch_norm::{self, Normalization};
use atoll_kernels::nn::{self, LocalResponse};
use atoll_kernels::reduce::{Reduction, reduce};
use atoll_kernels::shape::{self, Shape};
use atoll_kernels::{DType, Result, Tensor, Unary as U, bail, ensure, gradient, index};

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "Elu" => Unary(U::Elu),
        "Relu" => Unary(U::Relu),
        "Relu6" => Unary(U::Relu6),
        "Selu" => Unary(U::Selu),
        "Softplus" => Unary(U::Softplus),
        "Softsign" => Unary(U::Softsign),
        "LeakyRelu" => One(|c| gradient::leaky_relu(c.only()?, c.only()?, c.float("alpha")?)),
        "EluGrad" => OfTwo(gradient::elu),
        "ReluGrad" => OfTwo(gradient::relu),
        "Relu6Grad" => OfTwo(gradient::relu6),
        "SeluGrad" => OfTwo(gradient::selu),
        "SoftplusGrad" => OfTwo(gradient::softplus),
        "SoftsignGrad" => OfTwo(gradient::softsign),
        "LeakyReluGrad" => {
            One(|c| gradient::leaky_relu(c.input(0)?, c.input(1)?, c.float("alpha")?))
        }

        "BiasAdd" | "BiasAddV1" => One(bias_add),
        "BiasAddGrad" => One(|c| {
            let (dy, channel) = (c.only()?, channel_axis(c)?);
            let others = Shape::from_iter((0..dy.rank()).filter(|&axis| axis != channel));
            reduce(Reduction::Sum, dy, &others, false)
        }),

        "Softmax" => OfOne(nn::softmax),
        "LogSoftmax" => OfOne(nn::log_softmax),
        "SoftmaxCrossEntropyWithLogits" => {
            Many(|c| Ok(nn::cross_entropy(c.input(0)?, c.input(1)?)?.into()))
        }
        "SparseSoftmaxCrossEntropyWithLogits" => {
            Many(|c| Ok(nn::sparse_cross_entropy(c.input(0)?, c.input(1)?)?.into()))
        }
        "L2Loss" => OfOne(|x| {
            let x = x.reshape(&[x.len()])?.cast(x.dtype().accumulator())?;
            reduce(Reduction::Sum, &x.mul(&x)?.mul(&x.constant(0.5)?)?, &[0], false)
        }),
        "InTopK" => One(|c| nn::in_top_k(c.input(0)?, c.input(1)?, c.int("k")?)),
        "InTopKV2" => One(|c| nn::in_top_k(c.input(0)?, c.input(1)?, c.input(2)?.to_int()?)),

        "FusedBatchNorm" | "FusedBatchNormV2" | "FusedBatchNormV3" => Many(batch_norm),
        "FusedBatchNormGrad" | "FusedBatchNormGradV2" | "FusedBatchNormGradV3" => {
            Many(batch_norm_gradient)
        }
        "LRN" => One(|c| local_response(c)?.apply(c.only()?)),
        "LRNGrad" => One(|c| local_response(c)?.gradient(c.input(1)?, c.input(2)?, c.input(0)?)),

        "DataFormatDimMap" => One(|c| {
            let (x, places) = (c.only()?, places(c, "src_format", "dst_format")?);
            let axes =
                x.to_ints()?.into_iter().map(|axis| Ok(places[shape::axis(axis, places.len())?]));
            Tensor::from_vec(x.shape(), axes.collect::<Result<_>>()?)
        }),
        "DataFormatVecPermute" => One(permute_sizes),
        _ => return None,
    })
}

fn channel_axis(call: &Call<'_>) -> Result<usize> {
    let x = call.input(0)?;
    ensure!(x.rank() >= 2, "a tensor of shape {:?} has no channels", x.shape());
    Ok(if call.has_channels_first()? { 1 } else { x.rank() - 1 })
}

fn bias_add(call: &Call<'_>) -> Result<Tensor> {
    let ([x, bias], axis) = (call.take()?, channel_axis(call)?);
    shape::expect(bias.shape(), &[x.shape()[axis]])?;
    let mut shape = Shape::from_elem(1, x.rank() - axis);
    shape[0] = bias.len();
    x.add(&bias.reshape(&shape)?)
}

/// The results are the image, the running statistics, the statistics that were used, which the
/// gradient needs, and in the last version a scalar that means nothing.
fn batch_norm(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let [x, scale, offset, old_mean, old_variance] = call.take()?;
    let (x, is_training) = (call.channels_last(x)?, call.flag("is_training"));
    let old = [old_mean.clone(), old_variance.clone()];
    let [mean, variance] = if is_training { batch_norm::moments(&x)? } else { old.clone() };
    let epsilon = call.float("epsilon")? as f32;
    let y = Normalization { mean: &mean, variance: &variance, scale, epsilon }.apply(&x, offset)?;

    let mut running = old;
    if is_training {
        let count = x.len() / mean.len().max(1);
        let unbiased = variance.mul(&Tensor::scalar(count as f32 / (count.max(2) - 1) as f32))?;
        let share = call.float("exponential_avg_factor")? as f32;
        for (running, new) in running.iter_mut().zip([mean.clone(), unbiased]) {
            *running = match share {
                1.0 => new,
                _ => running
                    .mul(&Tensor::scalar(1.0 - share))?
                    .add(&new.mul(&Tensor::scalar(share))?)?,
            };
        }
    }
    let [running_mean, running_variance] = running;
    let mut results = vec![call.in_data_format(y)?, running_mean, running_variance, mean, variance];
    if call.name() == "FusedBatchNormV3" {
        results.push(Tensor::scalar(0.0_f32));
    }
    Ok(results)
}

fn batch_norm_gradient(call: &Call<'_>) -> Result<Vec<Tensor>> {
    let (dy, x) = (call.channels_last(call.input(0)?)?, call.channels_last(call.input(1)?)?);
    let (scale, mean, variance) = (call.input(2)?, call.input(3)?, call.input(4)?);
    let normalization =
        Normalization { mean, variance, scale, epsilon: call.float("epsilon")? as f32 };
    let [dx, d_scale, d_offset] = normalization.gradients(&x, &dy, call.flag("is_training"))?;
    let unused = Tensor::zeros(DType::F32, &[0])?;
    Ok(vec![call.in_data_format(dx)?, d_scale, d_offset, unused.clone(), unused])
}

fn local_response(call: &Call<'_>) -> Result<LocalResponse> {
    let (bias, alpha, beta) = (call.float("bias")?, call.float("alpha")?, call.float("beta")?);
    Ok(LocalResponse { radius: call.size("depth_radius")?, bias, alpha, beta })
}

/// For each dimension of the format `from`, its place in the format `to`.
fn places(call: &Call<'_>, from: &str, to: &str) -> Result<Vec<i64>> {
    places_of(&call.bytes(from)?, &call.bytes(to)?)
}

fn places_of(from: &[u8], to: &[u8]) -> Result<Vec<i64>> {
    let place = |label| Some(to.iter().position(|other| other == label)? as i64);
    match from.iter().map(place).collect() {
        Some(places) if from.len() == to.len() => Ok(places),
        _ => bail!("`{}` is not a permutation of `{}`", from.escape_ascii(), to.escape_ascii()),
    }
}

/// The operand has an entry for each dimension, or only for the spatial ones.
fn permute_sizes(call: &Call<'_>) -> Result<Tensor> {
    let x = call.only()?;
    let (&[len] | &[len, 2]) = x.shape() else { bail!("{:?} is not a shape of sizes", x.shape()) };
    let (mut from, mut to) =
        (call.bytes("src_format")?.to_vec(), call.bytes("dst_format")?.to_vec());
    if len + 2 == from.len() {
        from.retain(|label| !b"NC".contains(label));
        to.retain(|label| !b"NC".contains(label));
    }
    ensure!(len == from.len(), "expected {} sizes, but found {len}", from.len());
    index::gather(x, &Tensor::vector(places_of(&to, &from)?), 0, 0)
}
