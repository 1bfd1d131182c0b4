//! `TensorProto`, in each of its encodings.

use super::opaque;
use super::problem::{Converted, Problem, data_type, element_type};
use super::shape::{read_shape, write_shape};
use atoll_dialect_tf::types;
use atoll_ir_core::{Attr, Bytes, Dense, Type};
use atoll_proto::{DataType, Error, TensorProto};

/// The most bytes that the tensors of one file may grow by, by repeating their last values.
pub(super) const MAX_PADDING: usize = 1 << 30;

/// TensorFlow spells out a splat of complex or quantized numbers, and lists the values of some
/// types. Past this many elements, a shorter form that it also reads is used.
const MAX_SPELLED_OUT: usize = 1 << 12;

pub(super) fn read(tensor: &TensorProto) -> Converted<Attr> {
    let (ty, len) = type_and_len(tensor)?;
    if types::is_string(ty) {
        return read_strings(tensor, ty, len);
    }
    if let Some(width) = quantized_width(tensor) {
        return read_quantized(tensor, ty, width, len);
    }
    let Some(width) = Dense::element_width(ty.element()) else { return opaque::read(tensor, ty) };
    let mut bytes = content(tensor, ty, width, len)?;
    if let Some(bits @ 1..8) = ty.element().bit_width() {
        let narrow = |&byte: &u8| if bits == 1 { (byte != 0).into() } else { byte % (1 << bits) };
        if bytes.iter().any(|byte| narrow(byte) != *byte) {
            bytes = bytes.iter().map(narrow).collect();
        }
    }
    Ok(Dense::from_shared(ty, bytes).into())
}

fn read_strings(tensor: &TensorProto, ty: Type, len: usize) -> Converted<Attr> {
    let strings = if tensor.tensor_content.is_empty() {
        tensor.string_val.iter().map(|string| Bytes::from(&string[..])).collect()
    } else {
        packed_strings(&tensor.tensor_content, len).ok_or(Error::Damaged)?
    };
    Ok(Dense::from_strings(ty, padded(strings, 1, len)?).into())
}

/// Gives the values as content, as TensorFlow does, so that equal tensors make equal attributes.
fn read_quantized(tensor: &TensorProto, ty: Type, width: usize, len: usize) -> Converted<Attr> {
    if tensor.tensor_content.is_empty() && len > tensor.int_val.len() + MAX_SPELLED_OUT {
        return opaque::read(tensor, ty);
    }
    let mut bytes = content(tensor, ty, width, len)?;
    if bytes.len() == width {
        bytes = bytes.repeat(len).into();
    }
    let tensor_shape = write_shape(ty.shape()).into();
    let plain = TensorProto {
        dtype: tensor.dtype,
        tensor_shape,
        tensor_content: bytes,
        ..Default::default()
    };
    opaque::read(&plain, ty)
}

/// The bytes in each element of a quantized tensor.
fn quantized_width(tensor: &TensorProto) -> Option<usize> {
    match tensor.dtype.as_known()? {
        DataType::DT_QINT8 | DataType::DT_QUINT8 => Some(1),
        DataType::DT_QINT16 | DataType::DT_QUINT16 => Some(2),
        DataType::DT_QINT32 => Some(4),
        _ => None,
    }
}

/// The bytes of one element or of all `len`, each of `width`. Content is shared, not copied.
fn content(
    tensor: &TensorProto,
    ty: Type,
    width: usize,
    len: usize,
) -> Converted<atoll_proto::Bytes> {
    match tensor.tensor_content.len() {
        0 => Ok(padded(listed_bytes(tensor, ty.element(), width), width, len)?.into()),
        size if Some(size) == len.checked_mul(width) => Ok(tensor.tensor_content.clone()),
        size => Err(Problem(format!("{size} bytes are not the content of a `{ty}`"))),
    }
}

/// The bytes that [`read`] adds to `tensor` by repeating its last value.
pub(super) fn padding(tensor: &TensorProto) -> usize {
    match type_and_len(tensor) {
        _ if !tensor.tensor_content.is_empty() => 0,
        Ok((ty, len)) if types::is_string(ty) => {
            missing(&tensor.string_val, 1, len).saturating_mul(size_of::<Bytes>())
        }
        Ok((ty, len)) if let Some(width) = Dense::element_width(ty.element()) => {
            missing(&listed_bytes(tensor, ty.element(), width), width, len)
        }
        _ => 0,
    }
}

fn type_and_len(tensor: &TensorProto) -> Converted<(Type, usize)> {
    let element = element_type(tensor.dtype.to_i32())?;
    let ty = Type::shaped(read_shape(&tensor.tensor_shape).as_deref(), element);
    let len = ty.element_count().ok_or_else(|| {
        Problem(format!("a constant cannot be a `{ty}`, whose size is unknown or too large"))
    })?;
    Ok((ty, len as usize))
}

/// The little-endian bytes, `width` for each, of the values in the list for `element`s.
fn listed_bytes(tensor: &TensorProto, element: Type, width: usize) -> Vec<u8> {
    fn join<T: Copy, const N: usize>(values: &[T], width: usize, to: fn(T) -> [u8; N]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(values.len() * width.min(N));
        for &value in values {
            bytes.extend_from_slice(&to(value)[..width.min(N)]);
        }
        bytes
    }
    match List::of(element) {
        List::Float => join(&tensor.float_val, width, f32::to_le_bytes),
        List::Double => join(&tensor.double_val, width, f64::to_le_bytes),
        List::Complex64 => join(&tensor.scomplex_val, width, f32::to_le_bytes),
        List::Complex128 => join(&tensor.dcomplex_val, width, f64::to_le_bytes),
        List::Half => join(&tensor.half_val, width, i32::to_le_bytes),
        List::Float8 => tensor.float8_val.to_vec(),
        List::Bool => tensor.bool_val.iter().map(|&value| value.into()).collect(),
        List::Int => join(&tensor.int_val, width, i32::to_le_bytes),
        List::Int64 => join(&tensor.int64_val, width, i64::to_le_bytes),
        List::Uint32 => join(&tensor.uint32_val, width, u32::to_le_bytes),
        List::Uint64 => join(&tensor.uint64_val, width, u64::to_le_bytes),
    }
}

/// Whether the elements, each of `width` items, are all the same.
fn is_splat<T: PartialEq>(items: &[T], width: usize) -> bool {
    items.len() <= width || items[width..] == items[..items.len() - width]
}

/// How many items [`padded`] adds.
fn missing<T: PartialEq>(items: &[T], width: usize, len: usize) -> usize {
    if is_splat(items, width) { 0 } else { len.saturating_mul(width).saturating_sub(items.len()) }
}

/// One element or all `len` of them, each of `width` items: the last one given stands for the rest.
fn padded<T: Clone + Default + PartialEq>(
    mut items: Vec<T>,
    width: usize,
    len: usize,
) -> Converted<Vec<T>> {
    if !items.len().is_multiple_of(width) {
        return Err(Problem("a complex number lacks its imaginary part".into()));
    }
    if is_splat(&items, width) {
        items.resize(width, T::default());
        return Ok(items);
    }
    let missing = missing(&items, width, len);
    if missing > MAX_PADDING / size_of::<T>() {
        return Err(Problem(format!(
            "a constant of {len} elements would be padded past the limit of {MAX_PADDING} bytes"
        )));
    }
    let (last, wanted) = (items.len() - width, len.max(1) * width);
    items.reserve_exact(missing);
    while items.len() < wanted {
        let more = (items.len() - last).min(wanted - items.len());
        items.extend_from_within(last..last + more);
    }
    items.truncate(wanted);
    Ok(items)
}

/// Strings in `tensor_content`: each length as a varint, and then all the bytes.
fn packed_strings(mut content: &[u8], len: usize) -> Option<Vec<Bytes>> {
    let lengths = (0..len).map(|_| atoll_proto::take_varint(&mut content));
    let lengths = lengths.collect::<Option<Vec<_>>>()?;
    let take = |length: u64| content.split_off(..usize::try_from(length).ok()?).map(Bytes::from);
    lengths.into_iter().map(take).collect()
}

/// The repeated field that lists the values of an element type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Float,
    Double,
    Complex64,
    Complex128,
    Half,
    Float8,
    Bool,
    Int,
    Int64,
    Uint32,
    Uint64,
}

impl List {
    fn of(element: Type) -> List {
        let by_type = [
            (Type::F32, List::Float),
            (Type::F64, List::Double),
            (Type::COMPLEX64, List::Complex64),
            (Type::COMPLEX128, List::Complex128),
            (Type::F16, List::Half),
            (Type::BF16, List::Half),
            (Type::I1, List::Bool),
            (Type::I64, List::Int64),
            (Type::U32, List::Uint32),
            (Type::U64, List::Uint64),
        ];
        match by_type.into_iter().find(|&(ty, _)| ty == element) {
            Some((_, list)) => list,
            None if element.is_float() => List::Float8,
            None => List::Int,
        }
    }
}

/// A splat takes one value, or none if that is zero. Other content is shared, not copied.
pub(super) fn write(dense: &Dense) -> Converted<TensorProto> {
    let element = dense.ty().element();
    let mut tensor = TensorProto {
        dtype: data_type(element)?.into(),
        tensor_shape: write_shape(Some(dense.shape())).into(),
        ..TensorProto::default()
    };
    let Some(bytes) = dense.shared_bytes() else {
        let strings = dense.filler().unwrap_or(dense).strings().unwrap_or_default();
        tensor.string_val = strings.iter().cloned().map(atoll_proto::Bytes::from_owner).collect();
        return Ok(tensor);
    };
    let is_large = dense.len() > MAX_SPELLED_OUT;
    if !dense.is_splat() {
        if is_listed(element, is_large) {
            write_list(&mut tensor, dense, bytes);
        } else {
            tensor.tensor_content = bytes.clone();
        }
    } else if element.is_complex() && !is_large {
        write_list(&mut tensor, dense, &bytes.repeat(dense.len()));
    } else if bytes.iter().any(|&byte| byte != 0) {
        write_list(&mut tensor, dense, bytes);
    }
    Ok(tensor)
}

/// Whether different values of `element` are written as a list, as TensorFlow writes some types.
/// That takes up to five times the room, so large weights are written as content where they can be.
fn is_listed(element: Type, is_large: bool) -> bool {
    let is_narrow_float = matches!(List::of(element), List::Half | List::Float8);
    match element.bit_width() {
        Some(2..8) => true,
        _ => !is_large && (element.is_complex() || element == Type::I1 || is_narrow_float),
    }
}

/// Lists the values in `bytes`, which are elements of `dense`.
fn write_list(tensor: &mut TensorProto, dense: &Dense, bytes: &[u8]) {
    fn split<T, const N: usize>(bytes: &[u8], from: fn([u8; N]) -> T) -> Vec<T> {
        bytes.as_chunks().0.iter().map(|&chunk| from(chunk)).collect()
    }
    match List::of(dense.ty().element()) {
        List::Float => tensor.float_val = split(bytes, f32::from_le_bytes),
        List::Double => tensor.double_val = split(bytes, f64::from_le_bytes),
        List::Complex64 => tensor.scomplex_val = split(bytes, f32::from_le_bytes),
        List::Complex128 => tensor.dcomplex_val = split(bytes, f64::from_le_bytes),
        List::Half => tensor.half_val = split(bytes, |half| u16::from_le_bytes(half).into()),
        List::Float8 => tensor.float8_val = bytes.to_vec().into(),
        List::Bool => tensor.bool_val = split(bytes, |[byte]| byte != 0),
        List::Int64 => tensor.int64_val = split(bytes, i64::from_le_bytes),
        List::Uint32 => tensor.uint32_val = split(bytes, u32::from_le_bytes),
        List::Uint64 => tensor.uint64_val = split(bytes, u64::from_le_bytes),
        List::Int => {
            let count = if dense.is_splat() { 1 } else { dense.len() };
            tensor.int_val = (0..count).filter_map(|at| Some(dense.int(at)? as i32)).collect();
        }
    }
}
