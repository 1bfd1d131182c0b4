//! `TensorProto`, in each of its encodings.

use super::{Converted, Problem, data_type, element_type, read_shape, write_shape};
use crate::text::{self, Layout};
use atoll_dialect_tf::types;
use atoll_dialect_tf::wire::{Field, Malformed, Payload, Writer, fields};
use atoll_ir_core::{Attr, Bytes, Dense, Type};
use std::fmt::Write;

const CONTENT: u32 = 4;
const STRINGS: u32 = 8;
const FLOAT8: u32 = 18;

/// What stands before the text of a tensor that MLIR has no elements for.
pub(super) const PREFIX: &[u8] = b"tftensor$";

/// The most bytes that a tensor may grow to by repeating its last value.
const MAX_PADDED: usize = 1 << 30;

pub(super) fn read(tensor: &[u8]) -> Converted<Attr> {
    let (mut number, mut shape, mut content) = (0, Some(Default::default()), &[][..]);
    for field in fields(tensor) {
        match field? {
            field @ Field { number: 1, .. } => number = field.int()?,
            field @ Field { number: 2, .. } => shape = read_shape(field.bytes()?)?,
            field @ Field { number: CONTENT, .. } => content = field.bytes()?,
            _ => {}
        }
    }
    let ty = Type::shaped(shape.as_deref(), element_type(number)?);
    let len = ty.element_count().ok_or_else(|| {
        Problem(format!("a constant cannot be a `{ty}`, whose size is unknown or too large"))
    })?;
    let values = |number| fields(tensor).flatten().filter(move |field| field.number == number);
    if types::is_string(ty) {
        let strings = match content {
            [] => values(STRINGS)
                .map(|field| field.bytes().map(Bytes::from))
                .collect::<Result<_, _>>()?,
            _ => packed_strings(content, len as usize)?,
        };
        return Ok(Dense::from_strings(ty, padded(strings, 1, len as usize)?).into());
    }
    let Some(width) = Dense::element_width(ty.element()) else { return to_opaque(tensor, ty) };
    let mut bytes = content.to_vec();
    if content.is_empty() {
        let list = List::of(ty.element());
        values(list.number).try_for_each(|field| list.read(field, width, &mut bytes))?;
        bytes = padded(bytes, width, len as usize)?;
    } else if Some(content.len()) != (len as usize).checked_mul(width) {
        return Err(Problem(format!("{} bytes are not the content of a `{ty}`", content.len())));
    }
    if let Some(bits @ 1..8) = ty.element().bit_width() {
        bytes.iter_mut().for_each(|byte| {
            *byte = if bits == 1 { (*byte != 0).into() } else { *byte & ((1 << bits) - 1) }
        });
    }
    Ok(Dense::from_bytes(ty, bytes).into())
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
    if items.is_empty() || items[width..] == items[..items.len() - width] {
        items.resize(width, T::default());
        return Ok(items);
    }
    let wanted = len.saturating_mul(width);
    if wanted > items.len() && wanted > MAX_PADDED / size_of::<T>() {
        return Err(Problem(format!(
            "a constant of {len} elements would be padded past the limit of {MAX_PADDED} bytes"
        )));
    }
    items.reserve_exact(wanted.saturating_sub(items.len()));
    while items.len() < wanted {
        items.extend_from_within(items.len() - width..);
    }
    items.truncate(wanted.max(width));
    Ok(items)
}

/// Strings in `tensor_content`: each length as a varint, and then all the bytes.
fn packed_strings(content: &[u8], len: usize) -> Result<Vec<Bytes>, Malformed> {
    let lengths = Field { number: CONTENT, value: Payload::Bytes(content) }.ints().take(len);
    let lengths = lengths.collect::<Result<Vec<_>, _>>()?;
    let total =
        lengths.iter().try_fold(0usize, |total, &length| total.checked_add(length as usize));
    let mut rest =
        &content[total.and_then(|total| content.len().checked_sub(total)).ok_or(Malformed)?..];
    lengths
        .iter()
        .map(|&length| rest.split_off(..length as usize).map(Bytes::from).ok_or(Malformed))
        .collect()
}

/// The repeated field that lists the values of an element type.
struct List {
    number: u32,
    /// The bytes of each number in the field, or 0 for a varint.
    fixed: usize,
}

impl List {
    fn of(element: Type) -> List {
        let by_type = [
            (Type::F32, 5, 4),
            (Type::F64, 6, 8),
            (Type::COMPLEX64, 9, 4),
            (Type::I64, 10, 0),
            (Type::I1, 11, 0),
            (Type::COMPLEX128, 12, 8),
            (Type::F16, 13, 0),
            (Type::BF16, 13, 0),
            (Type::U32, 16, 0),
            (Type::U64, 17, 0),
        ];
        match by_type.iter().find(|(ty, ..)| *ty == element) {
            Some(&(_, number, fixed)) => List { number, fixed },
            None if element.is_float() => List { number: FLOAT8, fixed: 1 },
            None => List { number: 7, fixed: 0 },
        }
    }

    fn read(&self, field: Field<'_>, width: usize, out: &mut Vec<u8>) -> Result<(), Malformed> {
        match self.fixed {
            0 => field
                .ints()
                .try_for_each(|value| value.map(|value| out.extend(&value.to_le_bytes()[..width]))),
            fixed => field.extend_fixed(fixed, out),
        }
    }
}

/// Writes the fields of a `TensorProto`. A splat takes one value, or none if that is zero.
pub(super) fn write(w: &mut Writer, dense: &Dense) -> Converted {
    let element = dense.ty().element();
    w.int(1, data_type(element)?.into());
    w.message(2, |w| write_shape(w, Some(dense.shape())));
    let Some(bytes) = dense.bytes() else {
        dense
            .filler()
            .unwrap_or(dense)
            .strings()
            .unwrap_or_default()
            .iter()
            .for_each(|string| w.bytes(STRINGS, string));
        return Ok(());
    };
    let list = List::of(element);
    let is_always_listed =
        element == Type::I1 || element.is_complex() || matches!(list.number, 13 | FLOAT8);
    if !dense.is_splat() && !is_always_listed && element.bit_width() >= Some(8) {
        w.nonempty(CONTENT, bytes);
    } else if element.is_complex() {
        w.nonempty(
            list.number,
            bytes.repeat(if dense.is_splat() && dense.len() <= MAX_SPELLED_OUT {
                dense.len()
            } else {
                1
            }),
        );
    } else if dense.is_splat() && bytes.iter().all(|&byte| byte == 0) {
        // Zero is what a tensor with no values holds.
    } else if list.fixed > 0 {
        w.nonempty(list.number, bytes);
    } else if element.is_float() {
        w.packed_ints(
            list.number,
            bytes.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half).into()),
        );
    } else {
        w.packed_ints(
            list.number,
            (0..if dense.is_splat() { 1 } else { dense.len() })
                .filter_map(|index| dense.int(index)),
        );
    }
    Ok(())
}

/// TensorFlow writes every element of a splat of complex numbers. Past this many, one
/// value says the same.
const MAX_SPELLED_OUT: usize = 1 << 16;

/// Quantized, variant and resource tensors travel as the hex digits of their text.
fn to_opaque(tensor: &[u8], ty: Type) -> Converted<Attr> {
    let mut attr = String::from("#tf_type<tensor_proto : \"0x");
    for byte in PREFIX.iter().chain(&text::print(tensor, "TensorProto", Layout::Compact)?) {
        write!(attr, "{byte:02X}").expect("a string takes any write");
    }
    Ok(Attr::opaque(attr + "\">", Some(ty)))
}

/// The `TensorProto` in what [`to_opaque`] makes.
pub(super) fn from_opaque(attr: &str) -> Option<Vec<u8>> {
    let digits = attr.split_once("\"0x")?.1.split_once('"')?.0.as_bytes().chunks(2);
    let text: Vec<u8> = digits
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
        .collect::<Option<_>>()?;
    text::parse(text.strip_prefix(PREFIX)?, "TensorProto", "").ok()
}
