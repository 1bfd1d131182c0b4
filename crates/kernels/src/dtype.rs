//! The types of elements.

use crate::{Error, Result, ensure};
use half::{bf16, f16};
use num_complex::Complex;
use std::borrow::Cow;
use std::fmt;

/// The type of a tensor's elements. `C64` is a pair of `F32`, and `C128` a pair of `F64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum DType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F8E5M2,
    F8E4M3FN,
    F16,
    BF16,
    F32,
    F64,
    C64,
    C128,
    String,
}

impl DType {
    /// The bytes that a number takes. A boolean takes one. For strings, this is zero.
    pub fn width(self) -> usize {
        match self {
            DType::String => 0,
            DType::Bool | DType::I8 | DType::U8 | DType::F8E5M2 | DType::F8E4M3FN => 1,
            DType::I16 | DType::U16 | DType::F16 | DType::BF16 => 2,
            DType::I32 | DType::U32 | DType::F32 => 4,
            DType::I64 | DType::U64 | DType::F64 | DType::C64 => 8,
            DType::C128 => 16,
        }
    }

    /// Whether this is an integer, signed or not. A boolean is not.
    pub fn is_int(self) -> bool {
        self.is_signed() || matches!(self, DType::U8 | DType::U16 | DType::U32 | DType::U64)
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, DType::I8 | DType::I16 | DType::I32 | DType::I64)
    }

    /// Whether this is a real floating-point number.
    pub fn is_float(self) -> bool {
        use DType::{BF16, F8E4M3FN, F8E5M2, F16, F32, F64};
        matches!(self, F8E5M2 | F8E4M3FN | F16 | BF16 | F32 | F64)
    }

    /// Whether this is a complex number.
    pub fn is_complex(self) -> bool {
        matches!(self, DType::C64 | DType::C128)
    }

    /// The type of the parts of a complex number. Any other type is its own only part.
    pub fn part(self) -> DType {
        match self {
            DType::C64 => DType::F32,
            DType::C128 => DType::F64,
            _ => self,
        }
    }

    /// The type in which sums of this one are made: `F32` for the narrower floats.
    pub fn accumulator(self) -> DType {
        if self.is_float() && self.width() < 4 { DType::F32 } else { self }
    }

    pub(crate) fn unsupported(self) -> Error {
        Error::new(format_args!("elements of type {self} are not supported"))
    }

    pub(crate) fn expect(self, wanted: DType) -> Result<()> {
        ensure!(self == wanted, "expected elements of type {wanted}, but found {self}");
        Ok(())
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = 8 * self.width();
        match self {
            DType::Bool => f.write_str("bool"),
            DType::String => f.write_str("string"),
            DType::BF16 => f.write_str("bfloat16"),
            DType::F8E5M2 => f.write_str("float8_e5m2"),
            DType::F8E4M3FN => f.write_str("float8_e4m3fn"),
            _ if self.is_float() => write!(f, "float{bits}"),
            _ if self.is_complex() => write!(f, "complex{bits}"),
            _ if self.is_signed() => write!(f, "int{bits}"),
            _ => write!(f, "uint{bits}"),
        }
    }
}

/// A Rust type that holds one element.
pub trait Element: Copy + Send + Sync + bytemuck::NoUninit {
    /// The type of a tensor of these.
    const DTYPE: DType;

    /// The elements that `bytes` hold, which are copied only if they are not aligned.
    fn from_bytes(bytes: &[u8]) -> Cow<'_, [Self]>;
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;

    fn from_bytes(bytes: &[u8]) -> Cow<'_, [bool]> {
        bytes.iter().map(|&byte| byte != 0).collect()
    }
}

macro_rules! elements {
    ($($ty:ty: $dtype:ident),*) => {$(
        impl Element for $ty {
            const DTYPE: DType = DType::$dtype;

            fn from_bytes(bytes: &[u8]) -> Cow<'_, [Self]> {
                match bytemuck::try_cast_slice(bytes) {
                    Ok(aligned) => Cow::Borrowed(aligned),
                    Err(_) => {
                        let cells = bytes.chunks_exact(size_of::<Self>());
                        cells.map(bytemuck::pod_read_unaligned).collect()
                    }
                }
            }
        }
    )*};
}

elements!(i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64);
elements!(f16: F16, bf16: BF16, f32: F32, f64: F64, Complex<f32>: C64, Complex<f64>: C128);

// Elements are stored little-endian, and are lent as they lie.
const _: () = assert!(cfg!(target_endian = "little"));
