//! Gives a number as written the type that follows it.

use super::Parser;
use super::lexer::Number;
use crate::{Attr, Result, Sign, Type, TypeKind};
use num_bigint::{BigInt, BigUint};

impl Parser<'_> {
    pub(super) fn number_attr(&mut self) -> Result<Attr> {
        let start = self.cursor.pos;
        let number = self.number()?;
        let default = if matches!(number, Number::Float(_)) { Type::F64 } else { Type::I64 };
        let ty = self.trailing_type()?.unwrap_or(default);
        if is_wide(ty) {
            let text = self.spell_wide(number, start, ty)?;
            return Ok(match text.parse() {
                Ok(value) if ty.is_int() => Attr::Int(value, ty),
                _ => Attr::opaque(text, Some(ty)),
            });
        }
        let bits = self.number_bits(number, start, ty)?;
        Ok(if ty.is_float() { Attr::Float(bits, ty) } else { Attr::int(bits as i64, ty) })
    }

    /// The bits of `number`, which is at `start`, as a `ty` of at most 64 bits.
    #[inline]
    pub(super) fn number_bits(&self, number: Number, start: usize, ty: Type) -> Result<u64> {
        match (number, *ty.kind()) {
            (Number::Float(value), TypeKind::Float(kind)) => Ok(kind.encode(value)),
            (
                Number::Int { is_negative: false, is_hex: true, magnitude },
                TypeKind::Float(kind),
            ) if magnitude.checked_shr(kind.bit_width()).unwrap_or(0) == 0 => Ok(magnitude),
            (Number::Int { is_negative, magnitude, .. }, TypeKind::Int(..) | TypeKind::Index)
                if fits(
                    is_negative,
                    magnitude.checked_sub(is_negative.into()).map(bit_length),
                    ty,
                ) =>
            {
                let value = if is_negative { magnitude.wrapping_neg() } else { magnitude };
                Ok(crate::dense::int_bits(value as i64, ty))
            }
            _ => Err(self.error_at(start, misfit(number, ty))),
        }
    }

    /// The usual text of `number`, which is at `start`, as a `ty` of more than 64 bits.
    pub(super) fn spell_wide(&self, number: Number, start: usize, ty: Type) -> Result<String> {
        let error = || self.error_at(start, misfit(number, ty));
        let (is_negative, is_hex, magnitude) = match (number, ty.kind()) {
            (Number::Float(value), TypeKind::Float(kind)) => {
                return Ok(kind.spell(kind.encode(value)));
            }
            (Number::Float(_), _) => return Err(error()),
            (Number::Int { is_negative, is_hex, magnitude }, _) => {
                (is_negative, is_hex, BigUint::from(magnitude))
            }
            (Number::Wide { is_negative, is_hex, start, len }, _) => {
                let digits = &self.src[start..][..usize::from(len)];
                let magnitude = BigUint::parse_bytes(digits, if is_hex { 16 } else { 10 });
                (is_negative, is_hex, magnitude.ok_or_else(error)?)
            }
        };
        let width = u64::from(ty.bit_width().unwrap_or(0));
        if let TypeKind::Float(kind) = ty.kind() {
            if !is_hex || is_negative || magnitude.bits() > width {
                return Err(error());
            }
            return Ok(kind.spell_wide(u128::try_from(magnitude).map_err(|_| error())?));
        }
        let mut value = BigInt::from(magnitude);
        if is_negative {
            value = -value;
        }
        let length = if is_negative { (!&value).bits() } else { value.bits() };
        if !fits(is_negative, Some(length), ty) {
            return Err(error());
        }
        if !ty.is_unsigned() && length == width {
            value -= BigInt::from(1) << width;
        }
        Ok(value.to_string())
    }
}

/// Whether `ty` is a number too large for the 64 bits that attributes compute with. Constants of
/// such a type are carried through as text.
pub(super) fn is_wide(ty: Type) -> bool {
    !ty.is_complex() && ty.bit_width().is_some_and(|width| width > 64)
}

fn bit_length(value: u64) -> u64 {
    (u64::BITS - value.leading_zeros()).into()
}

/// Whether an integer that needs `length` bits beside its sign is a `ty`. `None` is `-0`.
fn fits(is_negative: bool, length: Option<u64>, ty: Type) -> bool {
    let (length, width) = (length.unwrap_or(0), u64::from(ty.bit_width().unwrap_or(64)));
    match ty.kind() {
        TypeKind::Int(_, Sign::Unsigned) if is_negative => false,
        TypeKind::Int(_, Sign::Unsigned | Sign::Signless) if !is_negative => length <= width,
        _ => length < width,
    }
}

#[cold]
fn misfit(number: Number, ty: Type) -> String {
    match (number, ty.kind()) {
        (_, TypeKind::Float(_)) => {
            format!("an `{ty}` is written with a point, or as its bits in hex")
        }
        (Number::Int { .. } | Number::Wide { .. }, TypeKind::Int(..) | TypeKind::Index) => {
            format!("this number is out of range for `{ty}`")
        }
        _ => format!("this number cannot have the type `{ty}`"),
    }
}
