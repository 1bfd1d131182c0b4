//! Decodes the types of MLIR's `quant` dialect, by way of their text.

use super::entries::Entry;
use crate::bytecode::quantized::{Quantized, scale_text, storage_text};
use crate::{Attr, Result, Type};

const ANY: u64 = 1;
const ANY_EXPRESSED: u64 = 2;
const CALIBRATED: u64 = 3;
const PER_TENSOR: u64 = 4;
const PER_AXIS: u64 = 5;
const PER_BLOCK: u64 = 6;

pub(super) fn attr(entry: &mut Entry<'_, '_>) -> Result<Attr> {
    let code = entry.varint()?;
    Err(entry.unknown("quant", code))
}

pub(super) fn ty(entry: &mut Entry<'_, '_>) -> Result<Type> {
    let text = match entry.varint()? {
        code @ (ANY | ANY_EXPRESSED) => {
            let (is_signed, width) = entry.storage()?;
            let expressed = if code == ANY { String::new() } else { format!(":{}", entry.ty()?) };
            format!("!quant.any<{}{expressed}>", storage_text(is_signed, width, entry.bounds()?))
        }
        CALIBRATED => {
            let (expressed, least, greatest) = (entry.ty()?, entry.float()?, entry.float()?);
            let range = [least, greatest].map(|bound| scale_text(bound, 0)).join(":");
            format!("!quant.calibrated<{expressed}<{range}>>")
        }
        PER_TENSOR => return entry.quantized_type(false),
        PER_AXIS => return entry.quantized_type(true),
        PER_BLOCK => per_block(entry)?,
        code => return Err(entry.unknown("quant", code)),
    };
    entry.parse_type(&text)
}

fn per_block(entry: &mut Entry<'_, '_>) -> Result<String> {
    let ((is_signed, width), expressed) = (entry.storage()?, entry.ty()?);
    let storage = storage_text(is_signed, width, entry.bounds()?);
    let (axes, sizes) = (entry.list(Entry::signed)?, entry.list(Entry::signed)?);
    let blocks: Vec<_> =
        axes.iter().zip(sizes).map(|(axis, size)| format!("{axis}:{size}")).collect();
    let (scales, zeros) = (entry.attr()?, entry.attr()?);
    let pairs = || Some((scales.as_dense()?.to_floats()?, zeros.to_ints()?));
    let (values, zeros) = pairs().ok_or_else(|| entry.error("expected scales and zero points"))?;
    let mut items: Vec<_> =
        values.into_iter().zip(zeros).map(|(it, zero)| scale_text(it, zero)).collect();
    for &size in scales.ty().and_then(Type::shape).unwrap_or_default().iter().rev() {
        let rows = items.chunks(size.max(1) as usize);
        items = rows.map(|row| format!("{{{}}}", row.join(", "))).collect();
    }
    Ok(format!(
        "!quant.uniform<{storage}:{expressed}:{{{}}}, {}>",
        blocks.join(", "),
        items.concat()
    ))
}

impl Entry<'_, '_> {
    /// The parts of a [`Quantized`] type.
    pub fn quantized_type(&mut self, has_axis: bool) -> Result<Type> {
        let ((is_signed, width), expressed) = (self.storage()?, self.ty()?);
        let (axis, range, scales) = if has_axis {
            let (axis, range) = (self.varint()?, self.bounds()?);
            let (scales, zeros) = (self.list(Entry::float)?, self.list(Entry::signed)?);
            if scales.len() != zeros.len() {
                return Err(self.error("a quantized type needs a zero point for each scale"));
            }
            (Some(axis), range, scales.into_iter().zip(zeros).collect())
        } else {
            let scale = (self.float()?, self.signed()?);
            (None, self.bounds()?, vec![scale])
        };
        self.parse_type(&Quantized { is_signed, width, range, expressed, axis, scales }.to_string())
    }

    /// Whether the stored integers have a sign, and their width.
    fn storage(&mut self) -> Result<(bool, u32)> {
        let (flags, ty) = (self.varint()?, self.ty()?);
        match ty.bit_width() {
            Some(width) if ty.is_int() => Ok((flags & 1 != 0, width)),
            _ => Err(self.error(format!("a quantized type cannot be stored as `{ty}`"))),
        }
    }

    fn bounds(&mut self) -> Result<[i64; 2]> {
        Ok([self.signed()?, self.signed()?])
    }
}
