//! A tensor's elements as they lie in a data file.
//!
//! | Type | Layout |
//! | --- | --- |
//! | Numbers | Little-endian, one after the other |
//! | Strings | Each length, then a checksum of the lengths, then all the bytes |
//! | Variants | For each, its length, its bytes and the checksum so far |
//!
//! A length is stored as a varint, but counts for the checksum as a number of fixed width.

use super::table::{masked, take_size};
use atoll_proto::{Bytes, DataType, Opaque, TensorProto, put_varint};
use crc32c::{crc32c, crc32c_append};

/// Gives `tensor` the `count` elements in `data`. Returns their checksum, if they are well formed.
pub(super) fn decode(data: Bytes, count: usize, tensor: &mut TensorProto) -> Option<u32> {
    let (mut rest, mut crc) = (&data[..], 0);
    match tensor.dtype.as_known() {
        Some(DataType::DT_STRING) => {
            let lengths: Vec<_> =
                (0..count).map(|_| take_size(&mut rest)).collect::<Option<_>>()?;
            crc = lengths.iter().fold(0, |crc, &length| with_string_length(crc, length));
            crc = crc32c_append(crc, rest);
            rest.split_off(..4)?;
            for length in lengths {
                tensor.string_val.push(data.slice_ref(rest.split_off(..length)?));
            }
        }
        Some(DataType::DT_VARIANT) => {
            for _ in 0..count {
                let length = take_size(&mut rest)?;
                let stored = rest.split_off(..length.checked_add(4)?)?;
                crc = crc32c_append(crc32c_append(crc, &(length as u64).to_le_bytes()), stored);
                tensor.variant_val.push(Opaque(data.slice_ref(&stored[..length])));
            }
        }
        _ => {
            tensor.tensor_content = data.clone();
            return Some(masked(crc32c(&data)));
        }
    }
    rest.is_empty().then(|| masked(crc))
}

/// The stored form of `tensor`, which spells out its elements, and its checksum.
pub(super) fn encode(tensor: &TensorProto) -> (Bytes, u32) {
    let (mut data, mut crc) = (Vec::new(), 0);
    match tensor.dtype.as_known() {
        Some(DataType::DT_STRING) => {
            for string in &tensor.string_val {
                put_varint(string.len() as u64, &mut data);
                crc = with_string_length(crc, string.len());
            }
            let start = data.len();
            data.extend(masked(crc).to_le_bytes());
            for string in &tensor.string_val {
                data.extend_from_slice(string);
            }
            crc = crc32c_append(crc, &data[start..]);
        }
        Some(DataType::DT_VARIANT) => {
            for Opaque(variant) in &tensor.variant_val {
                let length = variant.len() as u64;
                crc = crc32c_append(crc32c_append(crc, &length.to_le_bytes()), variant);
                let checksum = masked(crc).to_le_bytes();
                crc = crc32c_append(crc, &checksum);
                put_varint(length, &mut data);
                data.extend_from_slice(variant);
                data.extend(checksum);
            }
        }
        _ => return (tensor.tensor_content.clone(), masked(crc32c(&tensor.tensor_content))),
    }
    (data.into(), masked(crc))
}

/// Whether `tensor` has each of `count` elements, in the field that [`encode`] reads.
pub(super) fn is_spelled_out(tensor: &TensorProto, count: usize) -> bool {
    match tensor.dtype.as_known() {
        Some(DataType::DT_STRING) => tensor.string_val.len() == count,
        Some(DataType::DT_VARIANT) => tensor.variant_val.len() == count,
        known => {
            known.and_then(width).and_then(|width| width.checked_mul(count))
                == Some(tensor.tensor_content.len())
        }
    }
}

/// The bytes of one number.
pub(super) fn width(dtype: DataType) -> Option<usize> {
    use DataType::*;
    Some(match dtype {
        DT_INVALID | DT_STRING | DT_VARIANT | DT_RESOURCE => return None,
        DT_HALF | DT_BFLOAT16 | DT_INT16 | DT_UINT16 | DT_QINT16 | DT_QUINT16 => 2,
        DT_FLOAT | DT_INT32 | DT_UINT32 | DT_QINT32 => 4,
        DT_DOUBLE | DT_INT64 | DT_UINT64 | DT_COMPLEX64 => 8,
        DT_COMPLEX128 => 16,
        _ if dtype as i32 >= DT_FLOAT_REF as i32 => return None,
        _ => 1,
    })
}

fn with_string_length(crc: u32, length: usize) -> u32 {
    match u32::try_from(length) {
        Ok(short) => crc32c_append(crc, &short.to_le_bytes()),
        Err(_) => crc32c_append(crc, &(length as u64).to_le_bytes()),
    }
}
