//! Random numbers from the generator Philox 4x32-10, with the constants of "Parallel Random
//! Numbers: As Easy as 1, 2, 3" (Salmon and others, 2011).
//!
//! Which words make which number is TensorFlow's choice, and is followed so that a seed gives the
//! numbers that it gives there. So are the least operand of the logarithm, the words set aside for
//! truncated numbers, and the key that scrambles a seed.

use crate::compute::{BLOCK, compute};
use crate::lane::{Int, Real, dispatch};
use crate::{DType, Result, Tensor, ensure};

/// An endless stream of random words. Each method reads it from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox {
    /// Chooses the stream.
    pub key: u64,
    /// The place in it, in blocks of four words.
    pub counter: u128,
}

impl Philox {
    /// The stream with this key, from this place on.
    pub fn new(key: u64, counter: u128) -> Philox {
        Philox { key, counter }
    }

    /// The stream of TensorFlow's stateless ops for a pair of seeds.
    pub fn from_seeds(seeds: [u64; 2]) -> Philox {
        const SCRAMBLING_KEY: u64 = 0x0246_1E29_3EC8_F720;
        let counter = u128::from(seeds[0]) | u128::from(seeds[1]) << 64;
        let [a, b, c, d] = Philox::new(SCRAMBLING_KEY, counter).block(0).map(u64::from);
        Philox::new(a | b << 32, u128::from(c | d << 32) << 64)
    }

    /// Floats from zero up to one.
    pub fn uniform(self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        fn draw<T: Real>(
            stream: Philox,
            dtype: DType,
            shape: &[usize],
            bits: u32,
        ) -> Result<Tensor> {
            compute(dtype, shape, (BLOCK, 1), &|start, values: &mut [T]| {
                let mut words = stream.words(start * size_of::<T>() / 16);
                for value in values {
                    *value = words.fraction(bits);
                }
            })
        }
        let bits = match dtype {
            DType::BF16 => half::bf16::MANTISSA_DIGITS,
            DType::F16 => half::f16::MANTISSA_DIGITS,
            DType::F32 => f32::MANTISSA_DIGITS,
            DType::F64 => f64::MANTISSA_DIGITS,
            _ => return Err(dtype.unsupported()),
        };
        dispatch!(dtype, [F32 F64], draw(self, dtype, shape, bits - 1))
    }

    /// Floats of the standard normal distribution.
    pub fn normal(self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        fn draw<T: Real>(stream: Philox, dtype: DType, shape: &[usize]) -> Result<Tensor> {
            compute(dtype, shape, (BLOCK, 1), &|start, values: &mut [T]| {
                let mut words = stream.words(start * size_of::<T>() / 16);
                for pair in values.chunks_mut(2) {
                    pair.copy_from_slice(&words.normal_pair()[..pair.len()]);
                }
            })
        }
        dispatch!(dtype, [F32 F64], draw(self, dtype, shape))
    }

    /// As [`Philox::normal`], but a number is drawn again unless it lies between -2 and 2.
    pub fn truncated_normal(self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        /// The blocks that are set aside for each number, so that groups can be drawn in any order.
        const RESERVE: usize = 64;
        fn draw<T: Real>(stream: Philox, dtype: DType, shape: &[usize]) -> Result<Tensor> {
            compute(dtype, shape, (16 / size_of::<T>(), 1), &|start, values: &mut [T]| {
                let mut words = stream.words(start * RESERVE);
                let all = std::iter::repeat_with(|| words.normal_pair::<T>()).flatten();
                for (value, drawn) in values.iter_mut().zip(all.filter(|x| x.abs() < T::of(2.0))) {
                    *value = drawn;
                }
            })
        }
        dispatch!(dtype, [F32 F64], draw(self, dtype, shape))
    }

    /// Integers from the scalar `low` up to `high`.
    pub fn integers(self, shape: &[usize], low: &Tensor, high: &Tensor) -> Result<Tensor> {
        high.dtype().expect(low.dtype())?;
        let (first, end) = (low.to_int()?, high.to_int()?);
        let has_room = low.compare(crate::Comparison::Less, high)?.reshape(&[])?.to_bool()?;
        ensure!(has_room || shape.contains(&0), "there is no integer from {first} up to {end}");
        let span = end.wrapping_sub(first) as u64;
        self.map_bits(low.dtype(), shape, &|bits| first.wrapping_add((bits % span) as i64))
    }

    /// Integers of 32 or 64 bits, all of them random.
    pub fn bits(self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        self.map_bits(dtype, shape, &|bits| bits as i64)
    }

    fn map_bits(
        self,
        dtype: DType,
        shape: &[usize],
        map: &(dyn Fn(u64) -> i64 + Sync),
    ) -> Result<Tensor> {
        if !dtype.is_int() || dtype.width() < 4 {
            return Err(dtype.unsupported());
        }
        compute(dtype, shape, (BLOCK, 1), &|start, values: &mut [Int]| {
            let mut words = self.words(start * dtype.width() / 16);
            for value in values {
                let low = words.next();
                value.0 = map(if dtype.width() == 8 { low | words.next() << 32 } else { low });
            }
        })
    }

    fn words(self, block: usize) -> Words {
        Words { stream: self, block, buffer: [0; 4], used: 4 }
    }

    pub(crate) fn block(self, index: usize) -> [u32; 4] {
        let counter = self.counter.wrapping_add(index as u128);
        let mut words = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
        let mut key = [self.key as u32, (self.key >> 32) as u32];
        for _ in 0..10 {
            let (a, b) = (u64::from(words[0]) * 0xD251_1F53, u64::from(words[2]) * 0xCD9E_8D57);
            let mix = |product: u64, word: u32, key: u32| (product >> 32) as u32 ^ word ^ key;
            words = [mix(b, words[1], key[0]), b as u32, mix(a, words[3], key[1]), a as u32];
            key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
        }
        words
    }
}

struct Words {
    stream: Philox,
    block: usize,
    buffer: [u32; 4],
    used: usize,
}

impl Words {
    #[inline]
    fn next(&mut self) -> u64 {
        if self.used >= 4 {
            (self.buffer, self.used) = (self.stream.block(self.block), 0);
            self.block += 1;
        }
        self.used += 1;
        self.buffer[self.used - 1].into()
    }

    /// A number from zero up to one, with this many random bits.
    #[inline]
    fn fraction<T: Real>(&mut self, bits: u32) -> T {
        let word = if bits > 32 { self.next() << 32 | self.next() } else { self.next() };
        T::of((word & ((1 << bits) - 1)) as i64 as f64) / T::of((1_i64 << bits) as f64)
    }

    /// The transform of Box and Muller.
    fn normal_pair<T: Real>(&mut self) -> [T; 2] {
        let bits = if T::DTYPE == DType::F64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        let (u, v): (T, T) = (self.fraction(bits - 1), self.fraction(bits - 1));
        let radius = (T::of(-2.0) * T::of(u.max(T::of(1e-7)).double().ln())).sqrt();
        let (sin, cos) = T::of(std::f64::consts::TAU * v.double()).double().sin_cos();
        [T::of(sin) * radius, T::of(cos) * radius]
    }
}
