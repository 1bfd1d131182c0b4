//! Random ops. An op draws the same numbers in every form of its program.

use crate::array::{Array, LANES, LARGE, element_count};
use crate::call::{Builtin, Call, Outputs, one};
use crate::key::Key;
use atoll_kernels::random::Philox;
use atoll_kernels::{DType, Error, Result, Tensor};

/// How far TensorFlow moves a generator's counter for each number that it draws.
const STRIDE: u64 = 256;

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "RandomUniform"
        | "RandomStandardNormal"
        | "TruncatedNormal"
        | "RandomUniformInt"
        | "NonDeterministicInts" => |call| {
            let shape = call.sizes(0)?;
            let stream = stream(call, &shape)?;
            fill(call, stream, &shape, 1)
        },
        "RandomShuffle" => shuffle,
        "Multinomial" => multinomial,
        "RngReadAndSkip" | "RngSkip" => |call| {
            let old = skip(call, call.int(2)? as u64)?;
            let padded = Vec::from_iter(old.into_iter().chain([0; 3]).take(3));
            Ok(vec![Tensor::vector(padded).into(); call.result_count()])
        },
        "StatefulUniform"
        | "StatefulStandardNormalV2"
        | "StatefulTruncatedNormal"
        | "StatefulUniformInt"
        | "StatefulUniformFullInt" => |call| {
            let shape = call.sizes(2)?;
            let &[low, high, key] = &skip(call, element_count(&shape) as u64)?[..] else {
                return Err(Error::new("has a kernel only for the algorithm Philox"));
            };
            fill(call, (key as u64, counter(low, high)), &shape, 3)
        },
        _ => return None,
    })
}

/// The key and the counter that this run of the op starts from. With a seed, and in the first
/// replica, they are TensorFlow's.
fn stream(call: &mut Call<'_>, shape: &[usize]) -> Result<(u64, u128)> {
    let (recipe, kind) = (call.state.world.recipe, Key::of(call.kind()).with_sizes(shape));
    call.state.trace.draws += 1;
    if recipe.has_one_stream {
        return Ok((kind.with(recipe.seed).0, 0));
    }
    let identity = call.event.site.identity().map(|identity| identity.and(kind));
    let turn = identity.map(|identity| (identity, call.state.count(identity, 1)));
    let known =
        turn.and_then(|(identity, turn)| call.state.world.streams.get(&identity.with(turn)));
    if known.is_none() || turn.is_some_and(|(_, turn)| turn > 0) {
        call.state.trace.unpaired_draws += 1;
    }
    let known = known.copied();

    let replica = u64::from(call.place.replica.unwrap_or(0));
    let [seed, seed2] = ["seed", "seed2"].map(|key| call.int_attr(key).unwrap_or(0) as u64);
    let own = if (seed, seed2) == (0, 0) {
        let kind = kind.with(replica);
        (kind.with(recipe.seed).with(call.state.count(kind, 1)).0, 0)
    } else {
        let op = call.event.site.identity().unwrap_or(kind).with(seed).with(seed2);
        let skipped = call.state.count(op, STRIDE.wrapping_mul(element_count(shape) as u64));
        let key = if replica == 0 { seed } else { Key(seed).with(replica).0 };
        (key, counter(skipped as i64, seed2 as i64))
    };
    if let Some((identity, turn)) = turn {
        call.state.world.streams.entry(identity.with(turn)).or_insert(own);
    }
    Ok(known.unwrap_or(own))
}

fn counter(low: i64, high: i64) -> u128 {
    u128::from(high as u64) << 64 | u128::from(low as u64)
}

/// Draws the op's result. `bounds` is the index of the operand that has its least value, if one does.
fn fill(call: &Call<'_>, (key, counter): (u64, u128), shape: &[usize], bounds: usize) -> Outputs {
    let is_sampled = call.state.world.recipe.is_sampled && element_count(shape) > LARGE;
    let (own_shape, dtype) = (if is_sampled { &[LANES] } else { shape }, call.result_dtype(0)?);
    let philox = Philox::new(key, counter);
    let tensor = match call.kind() {
        "RandomUniform" | "StatefulUniform" => philox.uniform(dtype, own_shape),
        "RandomStandardNormal" | "StatefulStandardNormalV2" => philox.normal(dtype, own_shape),
        "TruncatedNormal" | "StatefulTruncatedNormal" => philox.truncated_normal(dtype, own_shape),
        "RandomUniformInt" | "StatefulUniformInt" => {
            philox.integers(own_shape, &call.tensor(bounds)?, &call.tensor(bounds + 1)?)
        }
        _ => philox.bits(dtype, own_shape),
    }?;
    one(if is_sampled { Array::sample(shape, tensor) } else { tensor.into() })
}

fn fractions(call: &mut Call<'_>, shape: &[usize]) -> Result<Vec<f64>> {
    let (key, counter) = stream(call, shape)?;
    Philox::new(key, counter).uniform(DType::F64, shape)?.to_floats()
}

fn shuffle(call: &mut Call<'_>) -> Outputs {
    let rows = call.array(0)?;
    let Some(&count) = rows.shape().first() else { return one(rows) };
    let ranks = fractions(call, &[count])?;
    let mut order = Vec::from_iter(0..count as i64);
    order.sort_by(|&a, &b| ranks[a as usize].total_cmp(&ranks[b as usize]));
    one(rows.gather(&Tensor::vector(order).into(), 0, 0)?)
}

fn multinomial(call: &mut Call<'_>) -> Outputs {
    let (logits, samples) = (call.tensor(0)?, call.size(1)?);
    let &[batch, classes @ (1..)] = logits.shape() else {
        return Err(Error::new("needs a matrix of logits with at least one class"));
    };
    let mut fractions = fractions(call, &[batch, samples])?.into_iter();
    let mut chosen = Vec::new();
    for row in logits.to_floats()?.chunks(classes) {
        let (peak, mut total) = (row.iter().copied().fold(f64::MIN, f64::max), 0.0);
        let mut bounds = Vec::with_capacity(classes);
        for logit in row {
            total += (logit - peak).exp();
            bounds.push(total);
        }
        for fraction in fractions.by_ref().take(samples) {
            let class = bounds.partition_point(|&bound| bound <= fraction * total);
            chosen.push(class.min(classes - 1) as i64);
        }
    }
    one(Tensor::from_ints(call.result_dtype(0)?, &[batch, samples], &chosen)?)
}

/// Moves the generator in the first operand past `count` numbers, and returns its old state: a
/// counter of one or two words, and a key.
fn skip(call: &mut Call<'_>, count: u64) -> Result<Vec<i64>> {
    let hint = atoll_ir_core::Type::tensor(&[3], atoll_ir_core::Type::I64);
    let old = call.read(0, Some(hint))?.tensor()?.to_ints()?;
    let (mut new, distance) = (old.clone(), count.wrapping_mul(STRIDE));
    match &mut new[..] {
        [only, _] => *only = only.wrapping_add(distance as i64),
        [low, high, _, ..] => {
            let moved = counter(*low, *high).wrapping_add(distance.into());
            (*low, *high) = (moved as i64, (moved >> 64) as i64);
        }
        _ => return Err(Error::new("needs a generator state of two or three words")),
    }
    call.write(0, Tensor::vector(new))?;
    Ok(old)
}
