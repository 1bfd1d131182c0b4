//! Changes of element type.

use super::{Call, joined, unary};
use crate::fold::canvas;
use crate::fold::number::{Format, IntKind, Num};
use crate::types::Dims;
use atoll_ir_core::{Dense, FloatKind, Type};

pub(super) fn cast(call: Call<'_>) -> Option<Dense> {
    let ([x], element) = (call.take()?, call.element(0)?);
    if x.ty().element() == element {
        return Some(x.clone());
    }
    let (format, truncates) = (Format::of(element)?, call.flag("Truncate"));
    unary::apply(call, |x| {
        Some(match (x, format) {
            (Num::Float(..) | Num::Complex(..), Format::Int(kind)) if kind.bits > 1 => {
                float_to_int(x.real(), kind)
            }
            (Num::Float(value, from), Format::Float(to) | Format::Complex(to)) if truncates => {
                Num::Float(truncated(value, to), from)
            }
            (Num::Complex(real, imag, from), Format::Complex(to)) if truncates => {
                Num::Complex(truncated(real, to), truncated(imag, to), from)
            }
            _ => x,
        })
    })
}

/// TensorFlow leaves the result to the processor if it is out of range. This is what x86 gives:
/// the least 32-bit or 64-bit integer, cut to size.
fn float_to_int(value: f64, kind: IntKind) -> Num {
    let is_narrow = kind.bits < 32 || (kind.bits == 32 && kind.is_signed);
    let (least, greatest) =
        IntKind { bits: if is_narrow { 32 } else { 64 }, is_signed: true }.bounds();
    let whole = value as i128;
    let is_in_range = (least..=greatest.max(kind.bounds().1)).contains(&whole) && !value.is_nan();
    kind.wrap(if is_in_range { whole } else { least })
}

/// `value` without the digits that `kind` has no room for.
fn truncated(value: f64, kind: FloatKind) -> f64 {
    let kept = match kind {
        FloatKind::F32 => f32::MANTISSA_DIGITS,
        FloatKind::F16 => half::f16::MANTISSA_DIGITS,
        FloatKind::BF16 => half::bf16::MANTISSA_DIGITS,
        _ => return value,
    };
    let dropped = if value.is_nan() { 0 } else { f64::MANTISSA_DIGITS - kept };
    f64::from_bits(value.to_bits() >> dropped << dropped)
}

pub(super) fn bitcast(call: Call<'_>) -> Option<Dense> {
    let ([x], element) = (call.take()?, call.element(0)?);
    Format::of(element).and(Format::of(x.ty().element())).filter(|_| element != Type::I1)?;
    let (from, to) = (Dense::element_width(x.ty().element())?, Dense::element_width(element)?);
    let shape = match x.shape() {
        shape if from == to => Dims::from_slice(shape),
        shape if from > to => joined(&[shape, &[(from / to) as i64]]),
        shape => shape.strip_suffix(&[(to / from) as i64])?.into(),
    };
    canvas::count(&shape)?;
    let stored = x.bytes()?;
    let bytes = match x.is_splat() {
        true if from <= to => stored.repeat(to / from),
        true if stored[to..] == stored[..from - to] => stored[..to].to_vec(),
        true => {
            canvas::afford_list::<u8>(x.len().checked_mul(from)?).map(|_| stored.repeat(x.len()))?
        }
        false => stored.to_vec(),
    };
    Some(Dense::from_bytes(Type::tensor(&shape, element), bytes))
}

pub(super) fn to_bool(call: Call<'_>) -> Option<Dense> {
    let [x] = call.take()?;
    let is_true = match x.strings() {
        _ if !x.shape().is_empty() => !x.is_empty(),
        Some(strings) => !strings[0].is_empty(),
        None => !Num::at(x, 0)?.is_zero(),
    };
    Some(Dense::scalar(Type::I1, is_true.into()))
}
