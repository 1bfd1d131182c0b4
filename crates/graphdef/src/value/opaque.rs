//! Quantized, variant and resource tensors. MLIR has no elements for them, so an attribute holds
//! the hex digits of their text.

use super::problem::Converted;
use atoll_ir_core::{Attr, Type};
use atoll_proto::{Message, TensorProto};

/// What stands before the text of the tensor.
pub(super) const PREFIX: &[u8] = b"tftensor$";

pub(super) fn read(tensor: &TensorProto, ty: Type) -> Converted<Attr> {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let text = tensor.to_compact_text()?;
    let mut attr = String::from("#tf_type<tensor_proto : \"0x");
    attr.reserve_exact(2 * (PREFIX.len() + text.len()) + 2);
    for &byte in PREFIX.iter().chain(text.as_bytes()) {
        attr.extend([byte >> 4, byte & 15].map(|half| char::from(DIGITS[usize::from(half)])));
    }
    Ok(Attr::opaque(attr + "\">", Some(ty)))
}

/// The tensor in the text of what [`read`] makes.
pub(super) fn write(attr: &str) -> Option<TensorProto> {
    let digits = attr.split_once("\"0x")?.1.split_once('"')?.0.as_bytes();
    let mut text = Vec::with_capacity(digits.len() / 2);
    for &pair in digits.as_chunks::<2>().0 {
        let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
        text.push((high? << 4 | low?) as u8);
    }
    TensorProto::parse(text.strip_prefix(PREFIX)?).ok()
}
