//! Encoded messages of any type: whole, or field by field for the text format and for telling files
//! apart. `buffa` does the decoding.

use crate::Error;
use buffa::encoding::{Tag, WireType, decode_varint, skip_field};
use buffa::{DecodeError, DecodeOptions};
use bytes::{Buf, Bytes};

/// One field, borrowed from its message.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub number: u32,
    pub wire_type: WireType,
    /// What follows the tag and any length. A group includes the tag that ends it.
    pub payload: &'a [u8],
}

/// Reads a whole message, whose tensors share `bytes`.
pub(crate) fn decode<M: buffa::Message>(mut bytes: Bytes) -> Result<M, Error> {
    if bytes.len() > buffa::MAX_MESSAGE_BYTES as usize {
        return Err(Error::TooLarge);
    }
    // These limits suit a server's requests. A graph may have millions of nodes.
    let options = DecodeOptions::new()
        .with_element_memory_limit(usize::MAX)
        .with_unknown_field_limit(usize::MAX);
    Ok(options.decode(&mut bytes)?)
}

/// Takes the first field off `rest`.
pub(crate) fn take_field<'a>(rest: &mut &'a [u8]) -> Result<Field<'a>, DecodeError> {
    let tag = Tag::decode(rest)?;
    let mut payload = *rest;
    skip_field(tag, rest)?;
    payload = &payload[..payload.len() - rest.len()];
    if tag.wire_type() == WireType::LengthDelimited {
        decode_varint(&mut payload)?;
    }
    Ok(Field { number: tag.field_number(), wire_type: tag.wire_type(), payload })
}

/// The field that starts `rest`, if its length reaches past the end, with as much as there is of it.
pub(crate) fn cut_field(mut rest: &[u8]) -> Option<Field<'_>> {
    let tag = Tag::decode(&mut rest).ok()?;
    let len = decode_varint(&mut rest).ok()?;
    if tag.wire_type() != WireType::LengthDelimited || len <= rest.len() as u64 {
        return None;
    }
    Some(Field { number: tag.field_number(), wire_type: tag.wire_type(), payload: rest })
}

/// The encoded message in an encoded `Any`.
pub(crate) fn held_by_any(mut any: &[u8]) -> Option<&[u8]> {
    const VALUE: u32 = 2;
    let fields = std::iter::from_fn(|| take_field(&mut any).ok());
    fields.filter(|field| field.number == VALUE).last().map(|field| field.payload)
}

/// Takes the bits of one number off `rest`.
pub(crate) fn take_number(rest: &mut &[u8], wire_type: WireType) -> Result<u64, DecodeError> {
    let bits = match wire_type {
        WireType::Fixed32 => rest.try_get_u32_le().map(u64::from),
        WireType::Fixed64 => rest.try_get_u64_le(),
        _ => return decode_varint(rest),
    };
    bits.map_err(|_| DecodeError::UnexpectedEof)
}

/// Takes a varint off `rest`. TensorFlow has them outside messages too, as the lengths of strings.
pub fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    decode_varint(rest).ok()
}

/// Adds to `out` what [`take_varint`] takes.
pub fn put_varint(value: u64, out: &mut Vec<u8>) {
    buffa::encoding::encode_varint(value, out);
}
