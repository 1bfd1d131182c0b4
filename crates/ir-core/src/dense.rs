//! Constant tensors. One whose elements are all equal stores a single element, however large it is.

use crate::attr::wrap;
use crate::{Attr, Bytes, Type, TypeKind};
use std::{fmt, sync::Arc};

/// The elements of a tensor with a static shape, in row-major order.
///
/// Each constructor takes either every element or a single one, which then fills the tensor, and
/// panics on any other count or on a shape that is not static.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Dense(Arc<Data>);

#[derive(PartialEq, Eq, Hash)]
struct Data {
    ty: Type,
    len: usize,
    /// Holds exactly one element if all are equal, so that equal tensors have equal storage.
    storage: Storage,
    filler: Option<Dense>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Storage {
    /// Little-endian numbers of `width` bytes each. A boolean takes a byte.
    Numbers {
        width: usize,
        bytes: bytes::Bytes,
    },
    Strings(Box<[Bytes]>),
}

impl Dense {
    /// The bytes that one element of this type takes, if it is a number of a supported size.
    pub fn element_width(element: Type) -> Option<usize> {
        match *element.kind() {
            TypeKind::Complex(part) if !part.is_complex() => Some(2 * Dense::element_width(part)?),
            _ => element
                .bit_width()
                .filter(|&bits| bits <= 64)
                .map(|b| b.div_ceil(8).max(1) as usize),
        }
    }

    /// A tensor of numbers, from their little-endian bytes. A boolean takes a byte.
    pub fn from_bytes(ty: Type, bytes: Vec<u8>) -> Dense {
        Dense::from_shared(ty, bytes.into_boxed_slice().into())
    }

    /// Like [`Dense::from_bytes`], for bytes that others hold too, such as a slice of a file. They
    /// are not copied, and need no alignment.
    pub fn from_shared(ty: Type, mut bytes: bytes::Bytes) -> Dense {
        let width = Dense::element_width(ty.element()).expect("the elements are numbers");
        let len = static_len(ty);
        assert!(
            bytes.len() == width || Some(bytes.len()) == len.checked_mul(width),
            "size of {ty}"
        );
        if len == 0 {
            bytes = bytes::Bytes::new();
        } else if bytes.len() > width && bytes[width..] == bytes[..bytes.len() - width] {
            // A copy, so that the rest can be freed.
            bytes = bytes::Bytes::copy_from_slice(&bytes[..width]);
        }
        Dense(Arc::new(Data { ty, len, storage: Storage::Numbers { width, bytes }, filler: None }))
    }

    /// A tensor of strings.
    pub fn from_strings(ty: Type, strings: impl IntoIterator<Item = Bytes>) -> Dense {
        let mut strings: Vec<Bytes> = strings.into_iter().collect();
        let len = static_len(ty);
        assert!(strings.len() == 1 || strings.len() == len, "size of {ty}");
        if strings.iter().all(|string| *string == strings[0]) {
            strings.truncate(len.min(1));
        }
        Dense(Arc::new(Data { ty, len, storage: Storage::Strings(strings.into()), filler: None }))
    }

    /// A tensor of numbers of any type, each converted from an integer.
    pub fn from_ints(ty: Type, values: impl IntoIterator<Item = i64>) -> Dense {
        let part = part_type(ty.element());
        Dense::from_real_bits(
            ty,
            values.into_iter().map(|value| match part.kind() {
                TypeKind::Float(kind) => kind.encode(value as f64),
                _ => int_bits(value, part),
            }),
        )
    }

    /// A tensor of numbers of any type, each converted from a float.
    pub fn from_floats(ty: Type, values: impl IntoIterator<Item = f64>) -> Dense {
        let part = part_type(ty.element());
        Dense::from_real_bits(
            ty,
            values.into_iter().map(|value| match part.kind() {
                TypeKind::Float(kind) => kind.encode(value),
                _ => int_bits(value as i64, part),
            }),
        )
    }

    /// A tensor of rank 0 that holds `value` as an `element`.
    pub fn scalar(element: Type, value: i64) -> Dense {
        Dense::from_ints(Type::scalar(element), [value])
    }

    /// A tensor of rank 1 that holds `values` as `element`s.
    pub fn vector(element: Type, values: &[i64]) -> Dense {
        Dense::from_ints(Type::tensor(&[values.len() as i64], element), values.iter().copied())
    }

    /// A tensor of type `ty` that is filled with `scalar`. As in MLIR, one with no elements
    /// remembers that value, prints it, and differs from one that was given none.
    pub fn filled(ty: Type, scalar: &Dense) -> Dense {
        let plain = scalar.reshaped(ty.shape().unwrap_or_default());
        let (len, storage) = (plain.len(), plain.0.storage.clone());
        Dense(Arc::new(Data { ty, len, storage, filler: (len == 0).then(|| scalar.clone()) }))
    }

    /// The value that [`Dense::filled`] was given for a tensor with no elements.
    pub fn filler(&self) -> Option<&Dense> {
        self.0.filler.as_ref()
    }

    /// Packs real parts; any imaginary parts are zero.
    fn from_real_bits(ty: Type, parts: impl Iterator<Item = u64>) -> Dense {
        let width = Dense::element_width(ty.element()).expect("the elements are numbers");
        let mut bytes = Vec::with_capacity(parts.size_hint().0 * width);
        for bits in parts {
            bytes.extend_from_slice(&u128::from(bits).to_le_bytes()[..width]);
        }
        Dense::from_bytes(ty, bytes)
    }

    /// The tensor's type.
    #[inline]
    pub fn ty(&self) -> Type {
        self.0.ty
    }

    /// The tensor's dimensions.
    pub fn shape(&self) -> &'static [i64] {
        self.ty().shape().unwrap_or_default()
    }

    /// The number of elements, which for a splat may be far more than memory holds.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// Whether there is at least one element, and all are equal.
    #[inline]
    pub fn is_splat(&self) -> bool {
        match &self.0.storage {
            Storage::Numbers { width, bytes } => bytes.len() == *width,
            Storage::Strings(strings) => strings.len() == 1,
        }
    }

    /// The stored bytes of a tensor of numbers: those of one element if it is a splat.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.shared_bytes().map(|bytes| &bytes[..])
    }

    /// [`Dense::bytes`], in a form that can be kept without a copy.
    pub fn shared_bytes(&self) -> Option<&bytes::Bytes> {
        if let Storage::Numbers { bytes, .. } = &self.0.storage { Some(bytes) } else { None }
    }

    /// The stored strings of a tensor of strings: one if it is a splat.
    pub fn strings(&self) -> Option<&[Bytes]> {
        if let Storage::Strings(strings) = &self.0.storage { Some(strings) } else { None }
    }

    /// The bytes of the element at `index`, be it a number or a string.
    #[inline]
    pub fn element_bytes(&self, index: usize) -> &[u8] {
        let index = if self.is_splat() { 0 } else { index };
        match &self.0.storage {
            Storage::Numbers { width, bytes } => &bytes[index * width..][..*width],
            Storage::Strings(strings) => &strings[index],
        }
    }

    /// The element at `index`, if there is one and it is an integer or a boolean.
    pub fn int(&self, index: usize) -> Option<i64> {
        let element = self.ty().element();
        let is_int = matches!(element.kind(), TypeKind::Int(..) | TypeKind::Index);
        (is_int && index < self.len() && self.bytes().is_some())
            .then(|| wrap(read_bits(self.element_bytes(index)) as i64, element))
    }

    /// The element at `index`, if there is one and it is a float.
    pub fn float(&self, index: usize) -> Option<f64> {
        let TypeKind::Float(kind) = self.ty().element().kind() else { return None };
        (index < self.len() && self.bytes().is_some())
            .then(|| kind.decode(read_bits(self.element_bytes(index))))
    }

    /// The value of a splat of integers, a scalar included.
    pub fn splat_int(&self) -> Option<i64> {
        if self.is_splat() { self.int(0) } else { None }
    }

    /// The value of a splat of floats, a scalar included.
    pub fn splat_float(&self) -> Option<f64> {
        if self.is_splat() { self.float(0) } else { None }
    }

    /// All the elements, if they are integers or booleans and not a splat too large to spell out.
    pub fn to_ints(&self) -> Option<Vec<i64>> {
        let is_int = matches!(self.ty().element().kind(), TypeKind::Int(..) | TypeKind::Index);
        if !is_int || !self.can_expand() {
            return None;
        }
        (0..self.len()).map(|index| self.int(index)).collect()
    }

    /// All the elements, if they are floats and not a splat too large to spell out.
    pub fn to_floats(&self) -> Option<Vec<f64>> {
        if !self.ty().element().is_float() || !self.can_expand() {
            return None;
        }
        (0..self.len()).map(|index| self.float(index)).collect()
    }

    fn can_expand(&self) -> bool {
        !self.is_splat() || self.len() <= 1 << 24
    }

    /// The same elements in another shape. A splat takes any shape.
    pub fn reshaped(&self, shape: &[i64]) -> Dense {
        let ty = self.ty().with_shape(shape);
        match &self.0.storage {
            _ if ty == self.ty() => self.clone(),
            Storage::Numbers { bytes, .. } => Dense::from_shared(ty, bytes.clone()),
            Storage::Strings(strings) => Dense::from_strings(ty, strings.iter().cloned()),
        }
    }
}

fn static_len(ty: Type) -> usize {
    ty.element_count().expect("a constant tensor has a static shape") as usize
}

/// The type of the parts of a complex number; any other type is its own only part.
pub(crate) fn part_type(element: Type) -> Type {
    if let TypeKind::Complex(part) = element.kind() { *part } else { element }
}

/// `value` cut to the width of `ty`, with zeros above.
pub(crate) fn int_bits(value: i64, ty: Type) -> u64 {
    let width = ty.bit_width().unwrap_or(64);
    if width < 64 { value as u64 & ((1 << width) - 1) } else { value as u64 }
}

/// Reads up to eight little-endian bytes.
#[inline]
pub(crate) fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl fmt::Debug for Dense {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Attr::Dense(self.clone()).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_bytes_are_not_copied() {
        let file = bytes::Bytes::from(Vec::from_iter(0..17));
        let dense = Dense::from_shared(Type::tensor(&[4], Type::I32), file.slice(1..));
        assert_eq!(dense.int(0), Some(0x0403_0201));
        assert_eq!(dense.reshaped(&[2, 2]).bytes().unwrap().as_ptr(), file[1..].as_ptr());
    }
}
