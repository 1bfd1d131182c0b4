//! The six types that arithmetic is done in, and the loops that widen elements to them and back.
//!
//! A kernel is compiled once for each lane type that it supports, and not for each element type.

use crate::DType;
use crate::float8::{E4M3FN, E5M2};
use half::f16;
use num_complex::Complex;
use std::num::Wrapping;

/// The lane of every float but `float64`.
pub(crate) type F32 = f32;
pub(crate) type F64 = f64;
/// The lane of booleans, and of every integer but `uint64`.
pub(crate) type Int = Wrapping<i64>;
pub(crate) type Uint = Wrapping<u64>;
pub(crate) type C64 = Complex<f32>;
pub(crate) type C128 = Complex<f64>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    F32,
    F64,
    Int,
    Uint,
    C64,
    C128,
}

impl Kind {
    pub(crate) fn of(dtype: DType) -> Option<Kind> {
        Some(match dtype {
            DType::String => return None,
            DType::F64 => Kind::F64,
            DType::U64 => Kind::Uint,
            DType::C64 => Kind::C64,
            DType::C128 => Kind::C128,
            _ if dtype.is_float() => Kind::F32,
            _ => Kind::Int,
        })
    }
}

/// Calls a generic function with the lane type of `$dtype`, which must be one of those listed.
macro_rules! dispatch {
    ($dtype:expr, [$($lane:ident)*], $function:ident $arguments:tt) => {
        match $crate::lane::Kind::of($dtype) {
            $(Some($crate::lane::Kind::$lane) => $function::<$crate::lane::$lane> $arguments,)*
            _ => Err($dtype.unsupported()),
        }
    };
    ($dtype:expr, $function:ident $arguments:tt) => {
        dispatch!($dtype, [F32 F64 Int Uint C64 C128], $function $arguments)
    };
}
pub(crate) use dispatch;

pub(crate) trait Lane: bytemuck::Pod + num_traits::Num + Send + Sync {
    /// The element type with the same bytes.
    const DTYPE: DType;

    /// Converts numbers of any type. The real part stands for a complex number.
    fn load(dtype: DType, bytes: &[u8], values: &mut [Self]);

    /// Converts to a type that has this lane, or to booleans.
    fn store(dtype: DType, values: &[Self], bytes: &mut [u8]);

    /// The lesser of two numbers, or the one that is NaN. Complex numbers have no order.
    fn lesser(self, _other: Self) -> Self {
        self
    }

    /// The greater of two numbers, or the one that is NaN.
    fn greater(self, _other: Self) -> Self {
        self
    }
}

/// The lanes of real floats.
pub(crate) trait Real: Lane + num_traits::Float {
    fn of(value: f64) -> Self;
    fn double(self) -> f64;
}

impl Real for f32 {
    fn of(value: f64) -> f32 {
        value as f32
    }

    fn double(self) -> f64 {
        self.into()
    }
}

impl Real for f64 {
    fn of(value: f64) -> f64 {
        value
    }

    fn double(self) -> f64 {
        self
    }
}

macro_rules! ordered {
    ($is_nan:expr) => {
        #[inline]
        fn lesser(self, other: Self) -> Self {
            if other < self || $is_nan(other) { other } else { self }
        }

        #[inline]
        fn greater(self, other: Self) -> Self {
            if other > self || $is_nan(other) { other } else { self }
        }
    };
}

impl Lane for F32 {
    const DTYPE: DType = DType::F32;
    ordered!(f32::is_nan);

    fn load(dtype: DType, bytes: &[u8], values: &mut [f32]) {
        match dtype {
            DType::F32 => bytemuck::cast_slice_mut(values).copy_from_slice(bytes),
            DType::BF16 => {
                decode(bytes, values, |b| f32::from_bits(u32::from(u16::from_le_bytes(b)) << 16));
            }
            DType::F16 => decode(bytes, values, |b| f16::from_le_bytes(b).to_f32()),
            DType::F8E5M2 => decode(bytes, values, |[b]| E5M2.decode(b)),
            DType::F8E4M3FN => decode(bytes, values, |[b]| E4M3FN.decode(b)),
            DType::Bool => decode(bytes, values, |[b]| f32::from(u8::from(b != 0))),
            DType::U64 => decode(bytes, values, |b| u64::from_le_bytes(b) as f32),
            _ if dtype.is_int() => load_through(dtype, bytes, values, |x: Int| x.0 as f32),
            _ => load_through(dtype, bytes, values, |x: f64| x as f32),
        }
    }

    fn store(dtype: DType, values: &[f32], bytes: &mut [u8]) {
        match dtype {
            DType::BF16 => encode(values, bytes, |x| to_bfloat16(x).to_le_bytes()),
            DType::F16 => encode(values, bytes, |x| f16::from_f32(x).to_le_bytes()),
            DType::F8E5M2 => encode(values, bytes, |x| [E5M2.encode(x)]),
            DType::F8E4M3FN => encode(values, bytes, |x| [E4M3FN.encode(x)]),
            _ => store_plain(dtype, values, bytes),
        }
    }
}

/// Rounds to the nearest, and ties to even. It has no branch, so that loops over it are vectorized.
#[inline]
fn to_bfloat16(value: f32) -> i16 {
    let bits = value.to_bits() as i32;
    let rounded = bits.wrapping_add(0x7FFF + (bits >> 16 & 1));
    (if value.is_nan() { bits | 1 << 22 } else { rounded } >> 16) as i16
}

impl Lane for F64 {
    const DTYPE: DType = DType::F64;
    ordered!(f64::is_nan);

    fn load(dtype: DType, bytes: &[u8], values: &mut [f64]) {
        match dtype {
            DType::F64 => bytemuck::cast_slice_mut(values).copy_from_slice(bytes),
            DType::U64 => decode(bytes, values, |b| u64::from_le_bytes(b) as f64),
            _ if dtype.is_complex() => load_through(dtype, bytes, values, |x: C128| x.re),
            _ if dtype.is_float() => load_through(dtype, bytes, values, |x: f32| x.into()),
            _ => load_through(dtype, bytes, values, |x: Int| x.0 as f64),
        }
    }

    fn store(dtype: DType, values: &[f64], bytes: &mut [u8]) {
        store_plain(dtype, values, bytes);
    }
}

impl Lane for Int {
    const DTYPE: DType = DType::I64;
    ordered!(|_| false);

    fn load(dtype: DType, bytes: &[u8], values: &mut [Int]) {
        let values: &mut [i64] = bytemuck::cast_slice_mut(values);
        match dtype {
            DType::Bool => decode(bytes, values, |[b]| (b != 0).into()),
            DType::I8 => decode(bytes, values, |b| i8::from_le_bytes(b).into()),
            DType::I16 => decode(bytes, values, |b| i16::from_le_bytes(b).into()),
            DType::I32 => decode(bytes, values, |b| i32::from_le_bytes(b).into()),
            DType::U8 => decode(bytes, values, |[b]| b.into()),
            DType::U16 => decode(bytes, values, |b| u16::from_le_bytes(b).into()),
            DType::U32 => decode(bytes, values, |b| u32::from_le_bytes(b).into()),
            DType::I64 | DType::U64 => bytemuck::cast_slice_mut(values).copy_from_slice(bytes),
            DType::String => {}
            _ => load_through(dtype, bytes, values, |x: f64| x as i64),
        }
    }

    fn store(dtype: DType, values: &[Int], bytes: &mut [u8]) {
        match dtype {
            DType::I8 | DType::U8 => encode(values, bytes, |x| [x.0 as u8]),
            DType::I16 | DType::U16 => encode(values, bytes, |x| (x.0 as u16).to_le_bytes()),
            DType::I32 | DType::U32 => encode(values, bytes, |x| (x.0 as u32).to_le_bytes()),
            _ => store_plain(dtype, values, bytes),
        }
    }
}

impl Lane for Uint {
    const DTYPE: DType = DType::U64;
    ordered!(|_| false);

    fn load(dtype: DType, bytes: &[u8], values: &mut [Uint]) {
        Int::load(dtype, bytes, bytemuck::cast_slice_mut(values));
    }

    fn store(dtype: DType, values: &[Uint], bytes: &mut [u8]) {
        Int::store(dtype, bytemuck::cast_slice(values), bytes);
    }
}

impl Lane for C64 {
    const DTYPE: DType = DType::C64;

    fn load(dtype: DType, bytes: &[u8], values: &mut [C64]) {
        match dtype {
            DType::C64 | DType::C128 => {
                F32::load(dtype.part(), bytes, bytemuck::cast_slice_mut(values));
            }
            _ => load_through(dtype, bytes, values, |x: f32| x.into()),
        }
    }

    fn store(dtype: DType, values: &[C64], bytes: &mut [u8]) {
        store_plain(dtype, values, bytes);
    }
}

impl Lane for C128 {
    const DTYPE: DType = DType::C128;

    fn load(dtype: DType, bytes: &[u8], values: &mut [C128]) {
        match dtype {
            DType::C64 | DType::C128 => {
                F64::load(dtype.part(), bytes, bytemuck::cast_slice_mut(values));
            }
            _ => load_through(dtype, bytes, values, |x: f64| x.into()),
        }
    }

    fn store(dtype: DType, values: &[C128], bytes: &mut [u8]) {
        store_plain(dtype, values, bytes);
    }
}

#[inline]
fn decode<T, const N: usize>(bytes: &[u8], values: &mut [T], read: impl Fn([u8; N]) -> T) {
    for (value, cell) in values.iter_mut().zip(bytes.as_chunks::<N>().0) {
        *value = read(*cell);
    }
}

#[inline]
fn encode<T: Copy, const N: usize>(values: &[T], bytes: &mut [u8], write: impl Fn(T) -> [u8; N]) {
    for (cell, value) in bytes.as_chunks_mut::<N>().0.iter_mut().zip(values) {
        *cell = write(*value);
    }
}

/// Loads numbers by way of another lane type.
#[inline(never)]
fn load_through<S: Lane, T>(dtype: DType, bytes: &[u8], values: &mut [T], to: impl Fn(S) -> T) {
    const STEP: usize = 32;
    let (mut buffer, width) = ([S::zero(); STEP], dtype.width());
    for (index, values) in values.chunks_mut(STEP).enumerate() {
        let buffer = &mut buffer[..values.len()];
        S::load(dtype, &bytes[index * STEP * width..][..values.len() * width], buffer);
        for (value, &loaded) in values.iter_mut().zip(&*buffer) {
            *value = to(loaded);
        }
    }
}

fn store_plain<T: Lane>(dtype: DType, values: &[T], bytes: &mut [u8]) {
    match dtype {
        DType::Bool => encode(values, bytes, |x| [u8::from(x != T::zero())]),
        _ => bytes.copy_from_slice(bytemuck::cast_slice(values)),
    }
}
