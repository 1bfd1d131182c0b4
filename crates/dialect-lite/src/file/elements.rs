//! The types of elements, and how a buffer holds each.

use super::encode::Blob;
use super::record::{Outcome, lookup};
use atoll_dialect_tf::types;
use atoll_ir_core::{Attr, Dense, Sign, Type, TypeKind};
use atoll_proto::{Message, TensorProto, TensorShapeProto};
use bytes::Bytes;
use std::sync::LazyLock;

/// What stands before the text of a tensor that MLIR has no elements for.
const OPAQUE_PREFIX: &[u8] = b"tftensor$";
/// The most strings that one repeated string is spelled out to.
const MAX_STRINGS: usize = 1 << 24;

/// Each at the index of its number in a file.
static TYPES: LazyLock<[Type; 21]> = LazyLock::new(|| {
    use {Sign::*, Type as T};
    let int = |bits, sign| Type::new(TypeKind::Int(bits, sign));
    let (string, resource, variant) = (types::string(), types::resource(&[]), types::variant(&[]));
    #[rustfmt::skip]
    let all = [
        T::F32, T::F16, T::I32, T::U8, T::I64, string, T::I1, T::I16, T::COMPLEX64, T::I8, T::F64,
        T::COMPLEX128, T::U64, resource, variant, T::U32, T::U16, int(4, Signless), T::BF16,
        int(2, Signless), int(4, Unsigned),
    ];
    all
});

pub(super) fn type_of_number(number: i64) -> Outcome<Type> {
    lookup(&*TYPES, number, "type of element with the number").copied()
}

pub(super) fn number_of_type(element: Type) -> Outcome<i64> {
    let plain = types::drop_subtypes(element);
    let number = TYPES.iter().position(|&known| known == plain);
    let error = || format!("has elements of type `{element}`, which a .tflite file cannot hold");
    Ok(number.ok_or_else(error)? as i64)
}

/// How many elements of this type share a byte.
pub(super) fn per_byte(element: Type) -> usize {
    match element.bit_width() {
        Some(2) => 4,
        Some(4) => 2,
        _ => 1,
    }
}

/// The tensor of type `ty` in `buffer`. Numbers of whole bytes stay where they are.
pub(super) fn read(ty: Type, buffer: &Bytes) -> Outcome<Dense> {
    let count =
        ty.element_count().ok_or_else(|| format!("`{ty}` is no type of a constant"))? as usize;
    if types::is_string(ty.element()) {
        let strings = read_strings(buffer, count);
        return Ok(Dense::from_strings(
            ty,
            strings.ok_or_else(|| format!("its buffer holds no `{ty}`"))?,
        ));
    }
    let width = Dense::element_width(ty.element())
        .ok_or_else(|| format!("`{ty}` is no type of a constant"))?;
    let per_byte = per_byte(ty.element());
    let size = count.div_ceil(per_byte).saturating_mul(width);
    if buffer.len() < size {
        return Err(format!("its buffer has {} bytes, but `{ty}` needs {size}", buffer.len()));
    }
    let buffer = buffer.slice(..size);
    if per_byte > 1 {
        let bits = 8 / per_byte;
        let element = |index: usize| {
            (buffer[index / per_byte] >> (index % per_byte * bits)) & ((1 << bits) - 1)
        };
        return Ok(Dense::from_bytes(ty, (0..count).map(element).collect()));
    }
    if ty.element() == Type::I1 && buffer.iter().any(|&byte| byte > 1) {
        return Ok(Dense::from_bytes(ty, buffer.iter().map(|&byte| byte.min(1)).collect()));
    }
    Ok(Dense::from_shared(ty, buffer))
}

/// The buffer has the number of strings, where each starts, where the last ends, and the strings.
fn read_strings(buffer: &[u8], count: usize) -> Option<Vec<atoll_ir_core::Bytes>> {
    let word =
        |index: usize| Some(u32::from_le_bytes(*buffer.get(4 * index..)?.first_chunk()?) as usize);
    if count > 0 && word(0)? != count {
        return None;
    }
    (1..=count).map(|index| Some(buffer.get(word(index)?..word(index + 1)?)?.into())).collect()
}

/// The buffer for `dense`, in a tensor that stores elements of type `stored`.
pub(super) fn write(dense: &Dense, stored: Type) -> Outcome<Blob> {
    let Some(bytes) = dense.shared_bytes() else {
        if types::is_string(stored) {
            return write_strings(dense);
        }
        return Err(format!("holds strings, but returns `{stored}`"));
    };
    if Dense::element_width(dense.ty().element()) != Dense::element_width(stored) {
        return Err(format!("holds `{}`, which cannot be stored as `{stored}`", dense.ty()));
    }
    let per_byte = per_byte(stored);
    let repeats = if dense.is_splat() { dense.len().div_ceil(per_byte) } else { 1 };
    if per_byte == 1 {
        return Ok(Blob { bytes: bytes.clone(), repeats });
    }
    let bits = 8 / per_byte;
    let pack = |group: &[u8]| {
        group.iter().rev().fold(0, |byte, &element| byte << bits | element & ((1 << bits) - 1))
    };
    if dense.is_splat() {
        return Ok(Blob { bytes: vec![pack(&bytes.repeat(per_byte))].into(), repeats });
    }
    Ok(Blob::of(Vec::from_iter(bytes.chunks(per_byte).map(pack))))
}

fn write_strings(dense: &Dense) -> Outcome<Blob> {
    let too_large = || "has more strings than a buffer can hold".to_owned();
    if dense.is_splat() && dense.len() > MAX_STRINGS {
        return Err(too_large());
    }
    let strings = (0..dense.len()).map(|index| dense.element_bytes(index));
    let mut words = vec![dense.len(), 4 * (dense.len() + 2)];
    for string in strings.clone() {
        words.push(words[words.len() - 1] + string.len());
    }
    let mut buffer = Vec::new();
    for word in words {
        buffer.extend(i32::try_from(word).map_err(|_| too_large())?.to_le_bytes());
    }
    buffer.extend(strings.flatten());
    Ok(Blob::of(buffer))
}

/// `buffer` as TensorFlow spells a tensor that it does not look into.
pub(super) fn read_opaque(ty: Type, buffer: &Bytes) -> Outcome<Attr> {
    let dtype = types::to_data_type(types::drop_subtypes(ty.element())).unwrap_or_default();
    let tensor = TensorProto {
        dtype: dtype.into(),
        tensor_shape: TensorShapeProto::new(ty.shape()).into(),
        tensor_content: buffer.clone(),
        ..TensorProto::default()
    };
    let text = tensor.to_compact_text().map_err(|error| error.to_string())?;
    let digits = const_hex::encode_upper([OPAQUE_PREFIX, text.as_bytes()].concat());
    Ok(Attr::opaque(format!("#tf_type<tensor_proto : \"0x{digits}\">"), Some(ty)))
}

/// The buffer in the `text` of what [`read_opaque`] makes.
pub(super) fn write_opaque(text: &str) -> Option<Blob> {
    let text = const_hex::decode(text.split('"').nth(1).filter(|it| it.starts_with("0x"))?).ok()?;
    let content = TensorProto::parse(text.strip_prefix(OPAQUE_PREFIX)?).ok()?.tensor_content;
    (!content.is_empty()).then(|| Blob::of(content))
}
