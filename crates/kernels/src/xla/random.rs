//! Random bits from a state, by the generators Threefry 2x32-20 and Philox 4x32-10 of "Parallel
//! Random Numbers: As Easy as 1, 2, 3" (Salmon and others, 2011), with that paper's constants.
//!
//! A state is a key and then a counter. Which words make which number is XLA's choice, and is
//! followed so that a state gives the bits that JAX gets from it. Each function returns the next
//! state, and integers of `dtype`.

use crate::random::Philox;
use crate::shape::{self, product};
use crate::{DType, Result, Tensor, bail, limits};

/// From Threefry, whose state has two words.
pub fn threefry_bits(state: &Tensor, dtype: DType, shape: &[usize]) -> Result<[Tensor; 2]> {
    let (mut words, len) = (state_words(state, shape)?, shape::count(shape)?);
    let block = |index: usize| threefry(words[0], words[1].wrapping_add(index as u64));
    let (values, used): (Vec<u64>, usize) = if dtype.width() == 8 || len == 0 {
        ((0..len).map(|index| join(block(index))).collect(), len)
    } else {
        // The two words of a block go to neighbours along the first even dimension, or else along
        // the first of the longest.
        let even = shape.iter().position(|size| size % 2 == 0);
        let longest = || shape.iter().position(|size| Some(size) == shape.iter().max());
        let axis = even.or_else(longest);
        let (size, inner) = axis.map_or((1, 1), |axis| (shape[axis], product(&shape[axis + 1..])));
        let pairs = size.div_ceil(2);
        let value = |index: usize| {
            let (outer, step) = (index / inner / size, index / inner % size);
            u64::from(block((outer * pairs + step / 2) * inner + index % inner)[step % 2])
        };
        ((0..len).map(value).collect(), len / size * pairs)
    };
    words[1] = words[1].wrapping_add(used as u64);
    finish(state, words, Tensor::from_vec(shape, values)?.cast(dtype)?)
}

/// From Philox, whose state has three words. With two, the key is also the counter's high word.
pub fn philox_bits(state: &Tensor, dtype: DType, shape: &[usize]) -> Result<[Tensor; 2]> {
    let (mut words, len) = (state_words(state, shape)?, shape::count(shape)?);
    let high = words.get(2).unwrap_or(&words[0]);
    let stream = Philox::new(words[0], u128::from(words[1]) | u128::from(*high) << 64);
    let used = len.div_ceil(if dtype.width() == 8 { 2 } else { 4 });
    let mut values = Vec::with_capacity(len + 3);
    for [a, b, c, d] in (0..used).map(|index| stream.block(index)) {
        match dtype.width() {
            8 => values.extend([join([a, b]), join([c, d])]),
            _ => values.extend([a, b, c, d].map(u64::from)),
        }
    }
    values.truncate(len);
    let counter = stream.counter.wrapping_add(used as u128);
    for (word, shift) in words[1..].iter_mut().zip([0, 64]) {
        *word = (counter >> shift) as u64;
    }
    finish(state, words, Tensor::from_vec(shape, values)?.cast(dtype)?)
}

fn state_words(state: &Tensor, shape: &[usize]) -> Result<Vec<u64>> {
    limits::check_size(shape::count(shape)?, size_of::<u64>())?;
    if !matches!(state.len().saturating_mul(state.dtype().width()), 16 | 24) {
        bail!("the state must have two or three words of 64 bits");
    }
    Ok(bytemuck::pod_collect_to_vec(&state.to_bytes()?))
}

fn finish(state: &Tensor, words: Vec<u64>, values: Tensor) -> Result<[Tensor; 2]> {
    let bytes = bytemuck::cast_slice::<_, u8>(&words).to_vec();
    Ok([Tensor::from_bytes(state.dtype(), state.shape(), bytes.into())?, values])
}

fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn threefry(key: u64, counter: u64) -> [u32; 2] {
    const ROTATIONS: [u32; 8] = [13, 15, 26, 6, 17, 29, 16, 24];
    const PARITY: u32 = 0x1BD1_1BDA;
    let keys = [key as u32, (key >> 32) as u32, PARITY ^ key as u32 ^ (key >> 32) as u32];
    let (mut a, mut b) = (counter as u32, (counter >> 32) as u32);
    for round in 0..=20 {
        if round % 4 == 0 {
            let turn = round / 4;
            a = a.wrapping_add(keys[turn % 3]);
            b = b.wrapping_add(keys[(turn + 1) % 3]).wrapping_add(turn as u32);
        }
        if round < 20 {
            a = a.wrapping_add(b);
            b = b.rotate_left(ROTATIONS[round % 8]) ^ a;
        }
    }
    [a, b]
}
