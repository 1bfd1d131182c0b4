//! Floating-point formats: their bits, their values and their text.

use rustc_apfloat::{Float, FloatConvert, ieee};

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatKind {
    /// IEEE half precision.
    F16,
    /// The top half of an `f32`.
    BF16,
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
    /// Eight bits, five of them exponent.
    F8E5M2,
    /// Eight bits, four of them exponent, with no infinities.
    F8E4M3FN,
}

/// Evaluates `$body` with `$soft` naming the software float of the format.
macro_rules! with_soft_float {
    ($kind:expr, $soft:ident => $body:expr) => {
        match $kind {
            FloatKind::F16 => with_soft_float!(@ $soft Half $body),
            FloatKind::BF16 => with_soft_float!(@ $soft BFloat $body),
            FloatKind::F32 => with_soft_float!(@ $soft Single $body),
            FloatKind::F64 => with_soft_float!(@ $soft Double $body),
            FloatKind::F8E5M2 => with_soft_float!(@ $soft Float8E5M2 $body),
            FloatKind::F8E4M3FN => with_soft_float!(@ $soft Float8E4M3FN $body),
        }
    };
    (@ $soft:ident $format:ident $body:expr) => {{
        type $soft = ieee::$format;
        $body
    }};
}

impl FloatKind {
    pub(crate) const ALL: [FloatKind; 6] =
        [Self::F32, Self::F64, Self::BF16, Self::F16, Self::F8E5M2, Self::F8E4M3FN];

    /// The name of the type.
    pub fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::F8E5M2 => "f8E5M2",
            Self::F8E4M3FN => "f8E4M3FN",
        }
    }

    /// The size in bits.
    pub fn bit_width(self) -> u32 {
        match self {
            Self::F8E5M2 | Self::F8E4M3FN => 8,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The bits of the nearest number in this format.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => u64::from((value as f32).to_bits()),
            _ => with_soft_float!(self, Soft => {
                let wide = ieee::Double::from_bits(value.to_bits().into());
                let narrow: Soft = wide.convert(&mut false).value;
                narrow.to_bits() as u64
            }),
        }
    }

    /// The value of these bits. Every format fits an `f64` exactly.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F16 => half::f16::from_bits(bits as u16).into(),
            Self::BF16 => half::bf16::from_bits(bits as u16).into(),
            _ => with_soft_float!(self, Soft => {
                let wide: ieee::Double = Soft::from_bits(bits.into()).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }),
        }
    }

    /// The first spelling that reads back as the same bits: six decimals with an exponent, then
    /// all the digits that the format needs, then hexadecimal.
    pub(crate) fn spell(self, bits: u64) -> String {
        with_soft_float!(self, Soft => {
            let value = Soft::from_bits(bits.into());
            if value.is_finite() {
                let short = format!("{value:#padding$.6}", padding = 0);
                if short.parse::<Soft>().is_ok_and(|back| back.bitwise_eq(value)) {
                    return short;
                }
                let full = value.to_string();
                if full.contains('.') {
                    return full;
                }
            }
        });
        format!("0x{bits:X}")
    }
}
