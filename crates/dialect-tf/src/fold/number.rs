//! One element of a tensor. Each operation wraps or rounds as the element's type does.

use atoll_ir_core::{Dense, FloatKind, Sign, Type, TypeKind};
use half::{bf16, f16};
use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A type of number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// A boolean is an unsigned integer of one bit.
    Int(IntKind),
    Float(FloatKind),
    Complex(FloatKind),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct IntKind {
    pub bits: u32,
    pub is_signed: bool,
}

/// A number that its format holds exactly.
#[derive(Clone, Copy)]
pub(super) enum Num {
    Int(i128, IntKind),
    Float(f64, FloatKind),
    Complex(f64, f64, FloatKind),
}

const BOOL: IntKind = IntKind { bits: 1, is_signed: false };

impl IntKind {
    pub fn wrap(self, value: i128) -> Num {
        let unused = 128 - self.bits;
        let high = value << unused;
        let low = if self.is_signed { high >> unused } else { (high as u128 >> unused) as i128 };
        Num::Int(low, self)
    }

    /// The least and the greatest value.
    pub fn bounds(self) -> (i128, i128) {
        let least = if self.is_signed { -1 << (self.bits - 1) } else { 0 };
        (least, least + (1 << self.bits) - 1)
    }
}

impl Format {
    pub fn of(element: Type) -> Option<Format> {
        Some(match *element.kind() {
            TypeKind::Int(1, _) => Format::Int(BOOL),
            TypeKind::Int(bits @ (8 | 16 | 32 | 64), sign) => {
                Format::Int(IntKind { bits, is_signed: sign != Sign::Unsigned })
            }
            TypeKind::Float(kind) => Format::Float(kind),
            TypeKind::Complex(part) => match *part.kind() {
                TypeKind::Float(kind) => Format::Complex(kind),
                _ => return None,
            },
            _ => return None,
        })
    }

    #[inline]
    pub fn read(self, bytes: &[u8]) -> Num {
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |all, &b| all << 8 | u64::from(b));
        match self {
            Format::Int(kind) => kind.wrap(bits(bytes).into()),
            Format::Float(kind) => Num::Float(kind.decode(bits(bytes)), kind),
            Format::Complex(kind) => {
                let (real, imag) = bytes.split_at(bytes.len() / 2);
                Num::Complex(kind.decode(bits(real)), kind.decode(bits(imag)), kind)
            }
        }
    }

    /// The nearest number to `value`.
    #[inline]
    pub fn number(self, value: f64) -> Num {
        match self {
            Format::Int(BOOL) => Num::from(value != 0.0),
            Format::Int(kind) => kind.wrap(value as i128),
            Format::Float(kind) => Num::Float(round(value, kind), kind),
            Format::Complex(kind) => Num::complex(value, 0.0, kind),
        }
    }
}

/// Types narrower than `f32` are computed in `f32`, and so round twice.
#[inline]
fn encode(value: f64, kind: FloatKind) -> u64 {
    match kind {
        FloatKind::F64 | FloatKind::F32 => kind.encode(value),
        FloatKind::F16 => f16::from_f32(value as f32).to_bits().into(),
        FloatKind::BF16 => bf16::from_f32(value as f32).to_bits().into(),
        _ => kind.encode(f64::from(value as f32)),
    }
}

#[inline]
fn round(value: f64, kind: FloatKind) -> f64 {
    kind.decode(encode(value, kind))
}

impl Num {
    pub fn at(tensor: &Dense, index: usize) -> Option<Num> {
        let format = Format::of(tensor.ty().element())?;
        (index < tensor.len() && tensor.bytes().is_some())
            .then(|| format.read(tensor.element_bytes(index)))
    }

    pub fn index(value: usize) -> Num {
        Num::Int(value as i128, IntKind { bits: 64, is_signed: true })
    }

    pub fn complex(real: f64, imag: f64, kind: FloatKind) -> Num {
        Num::Complex(round(real, kind), round(imag, kind), kind)
    }

    pub fn format(self) -> Format {
        match self {
            Num::Int(_, kind) => Format::Int(kind),
            Num::Float(_, kind) => Format::Float(kind),
            Num::Complex(.., kind) => Format::Complex(kind),
        }
    }

    /// Fills `cell`, which has the width of the format.
    #[inline]
    pub fn write(self, cell: &mut [u8]) {
        let bits = match self {
            Num::Int(value, _) => value as u128,
            Num::Float(value, kind) => encode(value, kind).into(),
            Num::Complex(real, imag, kind) => {
                u128::from(encode(real, kind)) | u128::from(encode(imag, kind)) << kind.bit_width()
            }
        };
        cell.copy_from_slice(&bits.to_le_bytes()[..cell.len()]);
    }

    #[inline]
    pub fn to(self, format: Format) -> Num {
        match (self, format) {
            _ if self.format() == format => self,
            (Num::Int(value, _), Format::Int(kind)) if kind != BOOL => kind.wrap(value),
            // By way of `f64`, a large integer would round twice.
            (Num::Int(value, _), Format::Float(kind) | Format::Complex(kind))
                if kind != FloatKind::F64 =>
            {
                format.number(f64::from(value as f32))
            }
            (Num::Complex(real, imag, _), Format::Complex(kind)) => Num::complex(real, imag, kind),
            _ => format.number(self.real()),
        }
    }

    /// `value` in the format of `self`.
    pub fn like(self, value: f64) -> Num {
        self.format().number(value)
    }

    /// The same number, as an `f32` if it is a narrower float.
    pub fn widened(self) -> Num {
        match self {
            Num::Float(value, kind) if kind != FloatKind::F64 => Num::Float(value, FloatKind::F32),
            _ => self,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Num::Int(value, _) => value as f64,
            Num::Float(real, _) | Num::Complex(real, ..) => real,
        }
    }

    pub fn imag(self) -> f64 {
        if let Num::Complex(_, imag, _) = self { imag } else { 0.0 }
    }

    pub fn int(self) -> Option<i128> {
        if let Num::Int(value, _) = self { Some(value) } else { None }
    }

    pub fn float(self) -> Option<f64> {
        if let Num::Float(value, _) = self { Some(value) } else { None }
    }

    pub fn is_zero(self) -> bool {
        self.real() == 0.0 && self.imag() == 0.0
    }

    pub fn is_nan(self) -> bool {
        self.real().is_nan()
    }

    pub fn conj(self) -> Num {
        if let Num::Complex(re, im, kind) = self { Num::Complex(re, -im, kind) } else { self }
    }

    /// A function of a float, computed in double precision and rounded.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Option<Num> {
        Some(self.like(function(self.float()?)))
    }

    /// A function of a float, computed by the C library as TensorFlow asks it to: in single
    /// precision, unless the float is wider.
    pub fn map_with(self, single: impl Fn(f32) -> f32, double: impl Fn(f64) -> f64) -> Option<Num> {
        match self {
            Num::Float(_, FloatKind::F64) => self.map(double),
            _ => self.map(|x| single(x as f32).into()),
        }
    }

    /// The greater of two numbers, or the one that is NaN.
    pub fn max(self, other: Num) -> Num {
        if self < other || (other.is_nan() && !self.is_nan()) { other } else { self }
    }

    /// The lesser of two numbers, or the one that is NaN.
    pub fn min(self, other: Num) -> Num {
        if other < self || (other.is_nan() && !self.is_nan()) { other } else { self }
    }

    /// `self / other`, unless that divides an integer by zero.
    pub fn checked_div(self, other: Num) -> Option<Num> {
        (other.int() != Some(0)).then(|| self / other)
    }

    fn parts(self, kind: FloatKind) -> (Num, Num) {
        (Num::Float(self.real(), kind), Num::Float(self.imag(), kind))
    }
}

impl From<bool> for Num {
    fn from(value: bool) -> Num {
        Num::Int(value.into(), BOOL)
    }
}

impl PartialEq for Num {
    fn eq(&self, other: &Num) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Num {
    fn partial_cmp(&self, other: &Num) -> Option<Ordering> {
        match (self, other) {
            (Num::Int(a, _), Num::Int(b, _)) => a.partial_cmp(b),
            _ => (self.real(), self.imag()).partial_cmp(&(other.real(), other.imag())),
        }
    }
}

/// An operator, for integers, for floats, and for `a + bi` and `c + di`. The left operand gives
/// the format.
macro_rules! operator {
    ($trait:ident $method:ident, $int:expr, |$a:ident, $b:ident, $c:ident, $d:ident| $complex:expr) => {
        impl $trait for Num {
            type Output = Num;

            #[inline]
            fn $method(self, other: Num) -> Num {
                match self {
                    Num::Int(x, kind) => kind.wrap($int(x, other.int().unwrap_or_default())),
                    Num::Float(x, kind) => Num::Float(round(x.$method(other.real()), kind), kind),
                    Num::Complex(.., kind) => {
                        let (($a, $b), ($c, $d)) = (self.parts(kind), other.parts(kind));
                        let (real, imag): (Num, Num) = $complex;
                        Num::Complex(real.real(), imag.real(), kind)
                    }
                }
            }
        }
    };
}

operator!(Add add, i128::wrapping_add, |a, b, c, d| (a + c, b + d));
operator!(Sub sub, i128::wrapping_sub, |a, b, c, d| (a - c, b - d));
operator!(Mul mul, i128::wrapping_mul, |a, b, c, d| (a * c - b * d, a * d + b * c));
operator!(Div div, |x: i128, y| x.checked_div(y).unwrap_or_default(), |a, b, c, d| {
    let [x, y, u, v] = [a, b, c, d].map(Num::real);
    let norm = u * u + v * v;
    (a.like((x * u + y * v) / norm), a.like((y * u - x * v) / norm))
});

impl Neg for Num {
    type Output = Num;

    fn neg(self) -> Num {
        match self {
            Num::Int(value, kind) => kind.wrap(-value),
            Num::Float(value, kind) => Num::Float(-value, kind),
            Num::Complex(real, imag, kind) => Num::Complex(-real, -imag, kind),
        }
    }
}

/// Reads the elements of a tensor of numbers.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    tensor: &'a Dense,
    pub format: Format,
}

impl<'a> Numbers<'a> {
    pub fn of(tensor: &'a Dense) -> Option<Self> {
        tensor.bytes()?;
        Some(Numbers { tensor, format: Format::of(tensor.ty().element())? })
    }

    #[inline]
    pub fn at(self, index: usize) -> Num {
        self.format.read(self.tensor.element_bytes(index))
    }

    pub fn iter(self) -> impl Iterator<Item = Num> + Clone + use<'a> {
        (0..self.tensor.len()).map(move |index| self.at(index))
    }
}
