//! Stateless random numbers, from the generator Philox 4x32-10 (Salmon and others, 2011).

use super::{Call, dims_in, only_int};
use crate::Tf;
use crate::fold::canvas;
use crate::fold::number::{Format, Num};
use atoll_ir_core::{Dense, FloatKind};
use std::f64::consts::TAU;
use std::iter::repeat_with;

/// The numbers by which the `alg` operand asks for Philox, and leaves the choice open.
const PHILOX: [i64; 2] = [1, 3];

pub(super) fn draw(call: Call<'_>) -> Option<Dense> {
    let ([shape, key, counter, algorithm], bounds) = call.inputs.split_first_chunk()?;
    only_int(algorithm).filter(|algorithm| PHILOX.contains(algorithm))?;
    let counter = u128::from(counter.int(0)? as u64) | u128::from(counter.int(1)? as u64) << 64;
    let key = only_int(key)? as u64;
    let mut words = (0..).flat_map(|block| philox(counter.wrapping_add(block), key));
    let mut next = || words.next().map(u64::from);

    let (element, shape) = (call.element(0)?, dims_in(shape)?);
    match (call.kind, Format::of(element)?) {
        (Tf::StatelessRandomUniformV2, Format::Float(kind)) => {
            canvas::compute(element, &shape, false, repeat_with(|| fraction(kind, &mut next)))
        }
        (Tf::StatelessRandomNormalV2, Format::Float(kind)) => {
            let kind = if kind == FloatKind::F64 { kind } else { FloatKind::F32 };
            let pairs =
                repeat_with(|| box_muller(fraction(kind, &mut next)?, fraction(kind, &mut next)?));
            let values = pairs.flat_map(|pair| [0, 1].map(|index| Some(pair?[index])));
            canvas::compute(element, &shape, false, values)
        }
        (_, Format::Int(kind)) if kind.bits >= 32 => {
            let (low, high) = match bounds {
                [low, high] => (Num::at(low, 0)?.int()?, Num::at(high, 0)?.int()?),
                _ => (0, 1 << kind.bits),
            };
            let values = repeat_with(|| {
                let bits = next()? | if kind.bits == 64 { next()? << 32 } else { 0 };
                (low < high).then(|| kind.wrap(low + i128::from(bits) % (high - low)))
            });
            canvas::compute(element, &shape, false, values)
        }
        _ => None,
    }
}

fn philox(counter: u128, key: u64) -> [u32; 4] {
    let mut words = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
    let mut key = [key as u32, (key >> 32) as u32];
    for _ in 0..10 {
        let (a, b) = (u64::from(words[0]) * 0xD251_1F53, u64::from(words[2]) * 0xCD9E_8D57);
        let mix = |product: u64, word: u32, key: u32| (product >> 32) as u32 ^ word ^ key;
        words = [mix(b, words[1], key[0]), b as u32, mix(a, words[3], key[1]), a as u32];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    words
}

/// A number from 0 up to 1, with as many random bits as a float of this kind stores.
fn fraction(kind: FloatKind, next: &mut impl FnMut() -> Option<u64>) -> Option<Num> {
    let (bits, count) = match kind {
        FloatKind::BF16 => (next()?, 7),
        FloatKind::F16 => (next()?, 10),
        FloatKind::F32 => (next()?, 23),
        FloatKind::F64 => (next()? << 32 | next()?, 52),
        _ => return None,
    };
    Some(Num::Float((bits % (1 << count)) as f64 / (1_u64 << count) as f64, kind))
}

/// Two normal numbers from two uniform ones.
fn box_muller(u: Num, v: Num) -> Option<[Num; 2]> {
    let radius = (u.like(-2.0) * u.max(u.like(1e-7)).map(f64::ln)?).map(f64::sqrt)?;
    let angle = v.map(|v| TAU * v)?;
    Some([angle.map(f64::sin)? * radius, angle.map(f64::cos)? * radius])
}
