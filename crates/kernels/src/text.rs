//! Numbers as text, and text as numbers.

use crate::lane::{Int, Uint};
use crate::strings::{build, strip};
use crate::{DType, Result, Tensor, bail, limits, shape};

/// The letter of C's `printf` by which a float is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `%f`
    Fixed,
    /// `%e`
    Scientific,
    /// `%g`
    General,
}

/// How a number is written, in the terms of C's `printf`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Style {
    pub notation: Notation,
    pub precision: usize,
    pub width: usize,
    /// One of `0`, `+`, `-` and space.
    pub flag: Option<u8>,
}

/// Each element as a string.
pub fn format(x: &Tensor, style: Style) -> Result<Tensor> {
    let (dtype, Style { width, precision, flag, .. }) = (x.dtype(), style);
    if dtype.is_complex() {
        return Err(dtype.unsupported());
    }
    if width.max(precision) > 1 << 12 {
        bail!("a number cannot be written with a width of {width} and {precision} digits");
    }
    build(x.shape(), x.is_splat(), &|index, bytes| {
        let text = match dtype {
            DType::String => {
                let text = x.element(index);
                bytes.resize(width.saturating_sub(text.len()), b' ');
                bytes.extend_from_slice(text);
                return Ok(());
            }
            DType::Bool => (x.element(index) != [0]).to_string(),
            _ if dtype.is_int() && !dtype.is_signed() && flag != Some(b'0') => integer(x, index),
            _ if dtype.is_int() => signed(integer(x, index), style),
            _ => signed(float(x.get(index), style.notation, precision), style),
        };
        let width = if dtype == DType::Bool { 0 } else { width };
        let text =
            if flag == Some(b'-') { format!("{text:<width$}") } else { format!("{text:>width$}") };
        bytes.extend_from_slice(text.as_bytes());
        Ok(())
    })
}

/// Adds the sign and the leading zeros that the flag asks for.
fn signed(text: String, style: Style) -> String {
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    match style.flag {
        Some(b'0') if digits.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("{sign}{digits:0>0$}", style.width.saturating_sub(sign.len()))
        }
        Some(flag @ (b'+' | b' ')) if sign.is_empty() => format!("{}{digits}", char::from(flag)),
        _ => text,
    }
}

fn integer(x: &Tensor, index: usize) -> String {
    match x.dtype() {
        DType::U64 => x.get::<Uint>(index).to_string(),
        _ => x.get::<Int>(index).to_string(),
    }
}

fn float(value: f64, notation: Notation, precision: usize) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let scientific = |precision: usize| {
        let text = format!("{value:.precision$e}");
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        (digits.to_owned(), exponent.parse::<i64>().unwrap_or_default())
    };
    let trim = |text: String| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text
        }
    };
    let (digits, exponent) = match notation {
        Notation::Fixed => return format!("{value:.precision$}"),
        Notation::Scientific => scientific(precision),
        Notation::General => {
            let last = precision.saturating_sub(1);
            let (digits, exponent) = scientific(last);
            if (-4..=last as i64).contains(&exponent) {
                return trim(float(value, Notation::Fixed, (last as i64 - exponent) as usize));
            }
            (trim(digits), exponent)
        }
    };
    format!("{digits}e{exponent:+03}")
}

/// A tensor in nested brackets, with only so many elements at each end of a dimension.
pub fn summarize(x: &Tensor, at_each_end: usize) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    if x.is_empty() {
        text.extend_from_slice(b"[]");
    } else {
        write_nested(x, x.shape(), 0, at_each_end, &mut text)?;
    }
    Ok(text)
}

/// Recurses on the rank, which is bounded.
fn write_nested(
    x: &Tensor,
    shape: &[usize],
    start: usize,
    ends: usize,
    text: &mut Vec<u8>,
) -> Result<()> {
    let Some((&size, inner)) = shape.split_first() else {
        write_element(x, start, text);
        return limits::check_size(text.len(), 1);
    };
    let separator = match inner.len() {
        0 => " ".to_owned(),
        rank => "\n".repeat(rank) + &" ".repeat(x.rank() - rank),
    };
    text.push(b'[');
    let mut index = 0;
    while index < size {
        if index > 0 {
            text.extend_from_slice(separator.as_bytes());
        }
        if index == ends && size - ends > ends {
            text.extend_from_slice(b"...");
            index = size - ends;
        } else {
            write_nested(x, inner, start + index * shape::product(inner), ends, text)?;
            index += 1;
        }
    }
    text.push(b']');
    Ok(())
}

fn write_element(x: &Tensor, index: usize, text: &mut Vec<u8>) {
    let general = |value: f64, digits| float(value, Notation::General, digits);
    let element = match x.dtype() {
        DType::String => return write_quoted(x.element(index), text),
        DType::C64 | DType::C128 => {
            let value = x.get::<crate::lane::C128>(index);
            format!("({},{})", general(value.re, 6), general(value.im, 6))
        }
        dtype if dtype.is_float() => {
            // Few digits, unless they would read back as another number.
            let (value, is_double) = (x.get::<f64>(index), dtype == DType::F64);
            let short = general(value, if is_double { 15 } else { 6 });
            match is_double {
                true if short.parse() != Ok(value) => general(value, 17),
                false if short.parse() != Ok(value as f32) => general(value, 9),
                _ => short,
            }
        }
        _ => integer(x, index),
    };
    text.extend_from_slice(element.as_bytes());
}

fn write_quoted(string: &[u8], text: &mut Vec<u8>) {
    text.push(b'"');
    for &byte in string {
        match byte {
            b'\t' | b'\n' | b'\r' | b' '..=b'~' => text.extend(byte.escape_ascii()),
            0x80.. => text.push(byte),
            _ => text.extend(format!("\\{byte:03o}").bytes()),
        }
    }
    text.push(b'"');
}

/// The number that each string spells.
pub fn parse(x: &Tensor, dtype: DType) -> Result<Tensor> {
    fn all<T: crate::Element + std::str::FromStr>(x: &Tensor) -> Result<Tensor> {
        let mut numbers = Vec::new();
        for text in x.stored_strings() {
            match str::from_utf8(strip(text)).ok().and_then(|text| text.parse::<T>().ok()) {
                Some(number) => numbers.push(number),
                None => bail!("\"{}\" is not a number of type {}", text.escape_ascii(), T::DTYPE),
            }
        }
        Tensor::from_vec(x.shape(), numbers)
    }
    x.dtype().expect(DType::String)?;
    match dtype {
        DType::F32 => all::<f32>(x),
        DType::F64 => all::<f64>(x),
        DType::I32 => all::<i32>(x),
        DType::I64 => all::<i64>(x),
        DType::U32 => all::<u32>(x),
        DType::U64 => all::<u64>(x),
        _ => Err(dtype.unsupported()),
    }
}
