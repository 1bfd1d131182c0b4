//! Floating-point formats: their bits, their values and their text.

mod narrow;

use narrow::{Narrow, Specials};
use rustc_apfloat::{Float, FloatConvert, ieee};

/// A floating-point format. In a name, `E` and `M` count the bits of the exponent and of the
/// mantissa, `FN` means no infinities, `UZ` no negative zero, and `U` no sign.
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
    /// The exponent of an `f32` with the mantissa of an `f16`.
    TF32,
    /// The x87's extended precision.
    F80,
    /// IEEE quadruple precision.
    F128,
    /// `f8E5M2`.
    F8E5M2,
    /// `f8E4M3`.
    F8E4M3,
    /// `f8E3M4`.
    F8E3M4,
    /// `f8E4M3FN`.
    F8E4M3FN,
    /// `f8E5M2FNUZ`.
    F8E5M2FNUZ,
    /// `f8E4M3FNUZ`.
    F8E4M3FNUZ,
    /// `f8E4M3B11FNUZ`, whose exponent has a bias of 11.
    F8E4M3B11FNUZ,
    /// `f8E8M0FNU`: a power of two.
    F8E8M0FNU,
    /// `f6E2M3FN`, which has no NaN either.
    F6E2M3FN,
    /// `f6E3M2FN`, which has no NaN either.
    F6E3M2FN,
    /// `f4E2M1FN`, which has no NaN either.
    F4E2M1FN,
}

/// Each format with its name and its size in bits, in the order of the variants.
const FORMATS: [(FloatKind, &str, u32); 18] = [
    (FloatKind::F16, "f16", 16),
    (FloatKind::BF16, "bf16", 16),
    (FloatKind::F32, "f32", 32),
    (FloatKind::F64, "f64", 64),
    (FloatKind::TF32, "tf32", 19),
    (FloatKind::F80, "f80", 80),
    (FloatKind::F128, "f128", 128),
    (FloatKind::F8E5M2, "f8E5M2", 8),
    (FloatKind::F8E4M3, "f8E4M3", 8),
    (FloatKind::F8E3M4, "f8E3M4", 8),
    (FloatKind::F8E4M3FN, "f8E4M3FN", 8),
    (FloatKind::F8E5M2FNUZ, "f8E5M2FNUZ", 8),
    (FloatKind::F8E4M3FNUZ, "f8E4M3FNUZ", 8),
    (FloatKind::F8E4M3B11FNUZ, "f8E4M3B11FNUZ", 8),
    (FloatKind::F8E8M0FNU, "f8E8M0FNU", 8),
    (FloatKind::F6E2M3FN, "f6E2M3FN", 6),
    (FloatKind::F6E3M2FN, "f6E3M2FN", 6),
    (FloatKind::F4E2M1FN, "f4E2M1FN", 4),
];

impl FloatKind {
    pub(crate) fn from_name(name: &[u8]) -> Option<FloatKind> {
        FORMATS.iter().find(|format| format.1.as_bytes() == name).map(|format| format.0)
    }

    /// The name of the type.
    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    /// The size in bits.
    pub fn bit_width(self) -> u32 {
        FORMATS[self as usize].2
    }

    /// The bits of the nearest number in this format. Those of `f80` and `f128` do not fit, so
    /// these two use the bits of an `f64`.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F32 => u64::from((value as f32).to_bits()),
            Self::F16 => from_f64::<ieee::Half>(value) as u64,
            Self::BF16 => from_f64::<ieee::BFloat>(value) as u64,
            _ => self.narrow().map_or(value.to_bits(), |format| format.encode(value)),
        }
    }

    /// The exact value of bits that [`FloatKind::encode`] could give.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F16 => half::f16::from_bits(bits as u16).into(),
            Self::BF16 => half::bf16::from_bits(bits as u16).into(),
            _ => self.narrow().map_or(f64::from_bits(bits), |format| format.decode(bits)),
        }
    }

    /// The text of bits that [`FloatKind::encode`] could give.
    pub(crate) fn spell(self, bits: u64) -> String {
        let value = self.decode(bits);
        match self {
            Self::F16 => spell::<ieee::Half>(bits.into()),
            Self::BF16 => spell::<ieee::BFloat>(bits.into()),
            Self::F32 => spell::<ieee::Single>(bits.into()),
            Self::F64 => spell::<ieee::Double>(bits.into()),
            Self::F80 => self.spell_wide(from_f64::<ieee::X87DoubleExtended>(value)),
            Self::F128 => self.spell_wide(from_f64::<ieee::Quad>(value)),
            // Six digits tell all the numbers of a narrow format apart.
            _ if value.is_finite() => six_digits(ieee::Double::from_bits(value.to_bits().into())),
            _ => format!("0x{bits:X}"),
        }
    }

    /// The text of the true bits of an `f80` or an `f128`.
    pub(crate) fn spell_wide(self, bits: u128) -> String {
        let text = match self {
            Self::F80 => spell::<ieee::X87DoubleExtended>(bits),
            _ => spell::<ieee::Quad>(bits),
        };
        // Decimals are read as `f64` first, so they can only stand for what that holds.
        let read_back = text.parse().ok().map(|value| match self {
            Self::F80 => from_f64::<ieee::X87DoubleExtended>(value),
            _ => from_f64::<ieee::Quad>(value),
        });
        if read_back == Some(bits) { text } else { format!("0x{bits:X}") }
    }

    fn narrow(self) -> Option<Narrow> {
        let (exponent_bits, mantissa_bits, bias, specials) = match self {
            Self::F16 | Self::BF16 | Self::F32 | Self::F64 | Self::F80 | Self::F128 => return None,
            Self::TF32 => (8, 10, 127, Specials::Ieee),
            Self::F8E5M2 => (5, 2, 15, Specials::Ieee),
            Self::F8E4M3 => (4, 3, 7, Specials::Ieee),
            Self::F8E3M4 => (3, 4, 3, Specials::Ieee),
            Self::F8E4M3FN => (4, 3, 7, Specials::NanIsAllOnes),
            Self::F8E5M2FNUZ => (5, 2, 16, Specials::NanIsNegativeZero),
            Self::F8E4M3FNUZ => (4, 3, 8, Specials::NanIsNegativeZero),
            Self::F8E4M3B11FNUZ => (4, 3, 11, Specials::NanIsNegativeZero),
            Self::F8E8M0FNU => (8, 0, 127, Specials::NanIsAllOnes),
            Self::F6E2M3FN => (2, 3, 1, Specials::None),
            Self::F6E3M2FN => (3, 2, 3, Specials::None),
            Self::F4E2M1FN => (2, 1, 1, Specials::None),
        };
        Some(Narrow { exponent_bits, mantissa_bits, bias, specials })
    }
}

/// The bits of the `F` that is nearest to `value`.
fn from_f64<F: Float>(value: f64) -> u128
where
    ieee::Double: FloatConvert<F>,
{
    ieee::Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
}

/// The first spelling that reads back as the same bits: six digits with an exponent, then all the
/// digits that the format needs, then hexadecimal.
fn spell<F: Float>(bits: u128) -> String {
    let value = F::from_bits(bits);
    if value.is_finite() {
        let short = six_digits(value);
        if short.parse::<F>().is_ok_and(|back| back.bitwise_eq(value)) {
            return short;
        }
        let full = value.to_string();
        if full.contains('.') {
            return full;
        }
    }
    format!("0x{bits:X}")
}

fn six_digits(value: impl Float) -> String {
    format!("{value:#padding$.6}", padding = 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_number_survives_its_value_and_its_text() {
        for (index, (kind, name, width)) in FORMATS.into_iter().enumerate() {
            assert_eq!(kind as usize, index);
            if kind.narrow().is_none() {
                continue;
            }
            for bits in (0..1 << width).step_by(if width > 8 { 97 } else { 1 }) {
                let value = kind.decode(bits);
                assert!(value.is_nan() || kind.encode(value) == bits, "{bits:#x} of {name}");
                if value.is_finite() {
                    assert_eq!(kind.encode(kind.spell(bits).parse().unwrap()), bits, "{name}");
                }
            }
        }
    }

    #[test]
    fn rounding_agrees_with_software_floats() {
        for step in -4000..4000 {
            let value = f64::from(step % 64) * 2f64.powi(step / 128 - 16);
            let [five, four] = [FloatKind::F8E5M2, FloatKind::F8E4M3FN].map(|k| k.encode(value));
            assert_eq!(u128::from(five), from_f64::<ieee::Float8E5M2>(value), "{value}");
            assert_eq!(u128::from(four), from_f64::<ieee::Float8E4M3FN>(value), "{value}");
        }
    }
}
