//! Random numbers that follow from their operands.

use super::call::Call;
use super::call::Recipe::{self, Many, One};
use atoll_kernels::random::Philox;
use atoll_kernels::{DType, Result, Shape, Tensor, bail, ensure, shape};

/// The numbers by which the `alg` operand asks for Philox, and leaves the choice open.
const PHILOX: i32 = 1;
const ANY_ALGORITHM: i32 = 3;

pub(super) fn find(name: &str) -> Option<Recipe> {
    Some(match name {
        "StatelessRandomUniform" | "StatelessRandomUniformV2" => One(|c| draw(c, Philox::uniform)),
        "StatelessRandomNormal" | "StatelessRandomNormalV2" => One(|c| draw(c, Philox::normal)),
        "StatelessTruncatedNormal" | "StatelessTruncatedNormalV2" => {
            One(|c| draw(c, Philox::truncated_normal))
        }
        "StatelessRandomUniformFullInt" | "StatelessRandomUniformFullIntV2" => {
            One(|c| draw(c, Philox::bits))
        }
        "StatelessRandomUniformInt" | "StatelessRandomUniformIntV2" => One(|c| {
            let (stream, shape) = stream_and_shape(c)?;
            let [.., low, high] = c.inputs else { bail!("the bounds are missing") };
            stream.integers(&shape, low, high)
        }),
        "StatelessRandomGetAlg" => One(|_| Ok(Tensor::scalar(PHILOX))),
        "StatelessRandomGetKeyCounter" | "StatelessRandomGetKeyCounterAlg" => Many(|c| {
            let Philox { key, counter } = seeded(c.only()?)?;
            let counter = Tensor::vector(vec![counter as u64, (counter >> 64) as u64]);
            let mut results = vec![Tensor::vector(vec![key]), counter];
            if c.name().ends_with("Alg") {
                results.push(Tensor::scalar(PHILOX));
            }
            Ok(results)
        }),
        _ => return None,
    })
}

fn draw(call: &Call<'_>, draw: fn(Philox, DType, &[usize]) -> Result<Tensor>) -> Result<Tensor> {
    let (stream, shape) = stream_and_shape(call)?;
    draw(stream, call.dtype()?, &shape)
}

fn stream_and_shape(call: &Call<'_>) -> Result<(Philox, Shape)> {
    let shape = call.input(0)?.to_shape()?;
    if !call.name().ends_with("V2") {
        return Ok((seeded(call.input(1)?)?, shape));
    }
    let algorithm = call.input(3)?.to_int()?;
    let is_philox = algorithm == PHILOX.into() || algorithm == ANY_ALGORITHM.into();
    ensure!(is_philox, "only Philox is supported, not algorithm {algorithm}");
    let [low, high, ..] = call.input(2)?.to_ints()?[..] else { bail!("the counter is too short") };
    let counter = u128::from(low as u64) | u128::from(high as u64) << 64;
    Ok((Philox::new(call.input(1)?.to_int()? as u64, counter), shape))
}

fn seeded(seeds: &Tensor) -> Result<Philox> {
    shape::expect(seeds.shape(), &[2])?;
    let seeds = seeds.to_ints()?;
    Ok(Philox::from_seeds([seeds[0] as u64, seeds[1] as u64]))
}
