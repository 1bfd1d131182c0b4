//! Makes up tensors from a seed.

use crate::array::{Array, LANES, LARGE, element_count};
use crate::key::Key;
use atoll_kernels::random::Philox;
use atoll_kernels::{DType, Result, Tensor};

/// What kind of numbers to make up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    /// Floats are uniform between these.
    pub(crate) floats: (f64, f64),
    /// Integers are at least the first, and less than the second.
    pub(crate) ints: (i64, i64),
}

/// A tensor that `key` decides. With `may_sample`, a large one is only sampled.
pub(crate) fn draw(
    key: Key,
    dtype: DType,
    shape: &[usize],
    spread: Spread,
    may_sample: bool,
) -> Result<Array> {
    if may_sample && element_count(shape) > LARGE {
        return Ok(Array::sample(shape, draw_tensor(key, dtype, &[LANES], spread)?));
    }
    draw_tensor(key, dtype, shape, spread).map(Array::Exact)
}

fn draw_tensor(key: Key, dtype: DType, shape: &[usize], spread: Spread) -> Result<Tensor> {
    let between = |shape: &[usize], (low, high): (f64, f64)| {
        let unit = Philox::new(key.0, 0).uniform(DType::F32, shape)?;
        unit.mul(&Tensor::scalar((high - low) as f32))?.add(&Tensor::scalar(low as f32))
    };
    let integers = |(low, high): (i64, i64)| {
        Philox::new(key.0, 0).integers(shape, &Tensor::scalar(low), &Tensor::scalar(high))
    };
    match dtype {
        DType::Bool => integers((0, 2))?.cast(dtype),
        // These can be parsed as well as printed.
        DType::String => {
            let numbers = between(shape, spread.floats)?.to_floats()?;
            Tensor::from_strings(shape, numbers.iter().map(|x| format!("{x:.3}").into()).collect())
        }
        DType::C64 | DType::C128 => {
            let parts = between(&[shape, &[2]].concat(), spread.floats)?;
            Tensor::from_bytes(DType::C64, shape, parts.to_bytes()?)?.cast(dtype)
        }
        _ if dtype.is_int() => integers(spread.ints)?.cast(dtype),
        _ => between(shape, spread.floats)?.cast(dtype),
    }
}
