//! Uniformly quantized types, which bytecode stores as numbers and a module holds as their text says.

use crate::{AttrWriter, Type};
use std::fmt;

/// `!quant.uniform<...>`, with one scale for the tensor or one for each index along an axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantized {
    /// Whether the stored integers have a sign.
    pub is_signed: bool,
    /// How many bits each has.
    pub width: u32,
    /// The least and the greatest of them.
    pub range: [i64; 2],
    /// The type of the numbers that they stand for.
    pub expressed: Type,
    /// The axis, unless there is one scale for the whole tensor.
    pub axis: Option<u64>,
    /// Each scale, with its zero point.
    pub scales: Vec<(f64, i64)>,
}

impl Quantized {
    /// The parts of `ty`, if it is such a type with a common expressed type.
    pub fn of(ty: Type) -> Option<Quantized> {
        let text = ty.text().strip_prefix("!quant.uniform<")?.strip_suffix('>')?.replace(' ', "");
        let (head, scales) = text.split_once(',')?;
        let (storage, range, rest) = match head.split_once('<') {
            Some((storage, rest)) => {
                let (range, rest) = rest.split_once(">:")?;
                let (least, greatest) = range.split_once(':')?;
                (storage, Some([least.parse().ok()?, greatest.parse().ok()?]), rest)
            }
            None => head.split_once(':').map(|(storage, rest)| (storage, None, rest))?,
        };
        let is_signed = !storage.starts_with('u');
        let width = storage.trim_start_matches(['s', 'u', 'i']).parse().ok()?;
        let (expressed, axis) = match rest.split_once(':') {
            Some((expressed, axis)) => (expressed, Some(axis.parse().ok()?)),
            None => (rest, None),
        };
        let floats = [Type::F32, Type::F64, Type::F16, Type::BF16];
        let expressed = floats.into_iter().find(|float| float.text() == expressed)?;
        let scale = |text: &str| {
            let (scale, zero) = text.split_once(':').unwrap_or((text, "0"));
            Some((scale.parse().ok()?, zero.parse().ok()?))
        };
        let scales =
            scales.trim_matches(['{', '}']).split(',').map(scale).collect::<Option<_>>()?;
        let range = range.unwrap_or(full_range(is_signed, width));
        Some(Quantized { is_signed, width, range, expressed, axis, scales })
    }
}

impl fmt::Display for Quantized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let storage = storage_text(self.is_signed, self.width, self.range);
        let scales: Vec<_> = self.scales.iter().map(|&(it, zero)| scale_text(it, zero)).collect();
        let (expressed, scales) = (self.expressed, scales.join(","));
        match self.axis {
            Some(axis) => write!(f, "!quant.uniform<{storage}:{expressed}:{axis}, {{{scales}}}>"),
            None => write!(f, "!quant.uniform<{storage}:{expressed}, {scales}>"),
        }
    }
}

/// `i8`, or `u8<1:255>` if the range is narrower than the type's.
pub(super) fn storage_text(is_signed: bool, width: u32, range: [i64; 2]) -> String {
    let letter = if is_signed { 'i' } else { 'u' };
    if range == full_range(is_signed, width) {
        return format!("{letter}{width}");
    }
    format!("{letter}{width}<{}:{}>", range[0], range[1])
}

/// `scale:zero`, or the scale alone if the zero point is 0.
pub(super) fn scale_text(scale: f64, zero: i64) -> String {
    let scale = AttrWriter::render(|w| w.float(scale));
    if zero == 0 { scale } else { format!("{scale}:{zero}") }
}

fn full_range(is_signed: bool, width: u32) -> [i64; 2] {
    let half = 1i64 << (width.clamp(1, 62) - 1);
    if is_signed { [-half, half - 1] } else { [0, 2 * half - 1] }
}
