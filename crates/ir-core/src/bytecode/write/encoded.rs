//! The bytes of one attribute or type, and the numbers that all parts of a file are made of.

use crate::bytecode::codes::UNKNOWN_SIZE;
use crate::{DYNAMIC, Dense, Type};
use smallvec::SmallVec;

/// An attribute or a type that is being encoded. Each method adds a part.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Encoded {
    pub(super) head: SmallVec<[u8; 16]>,
    /// The elements of a tensor, which are shared with the module. They come last.
    pub(super) blob: Option<Box<bytes::Bytes>>,
}

impl Encoded {
    /// An entry that starts with `code`, which says what kind it is.
    pub fn new(code: u64) -> Self {
        Encoded::default().varint(code)
    }

    /// A number without a sign, such as the index of another entry.
    #[inline]
    pub fn varint(mut self, value: u64) -> Self {
        let (bytes, len) = varint(value);
        self.head.extend_from_slice(&bytes[..len]);
        self
    }

    /// A number whose sign is its lowest bit.
    pub fn signed(self, value: i64) -> Self {
        self.varint((value << 1 ^ value >> 63) as u64)
    }

    /// An `f64`.
    pub fn float(self, value: f64) -> Self {
        self.signed(value.to_bits() as i64)
    }

    /// A count, and that many items.
    pub fn list<T: Copy>(self, items: &[T], add: impl Fn(Self, T) -> Self) -> Self {
        items.iter().copied().fold(self.varint(items.len() as u64), add)
    }

    /// A list of sizes, each of which may be [`DYNAMIC`].
    pub fn shape(self, shape: &[i64]) -> Self {
        self.list(shape, |it, size| it.signed(if size == DYNAMIC { UNKNOWN_SIZE } else { size }))
    }

    /// The `bits` of a number of type `ty`, which has at most 64.
    pub fn number(mut self, bits: u64, ty: Type) -> Self {
        let bits = crate::dense::int_bits(bits as i64, ty);
        if ty.bit_width() > Some(8) {
            return self.signed(bits as i64);
        }
        self.head.push(bits as u8);
        self
    }

    /// The elements of a tensor of numbers. Nothing may follow them.
    pub fn elements(self, dense: &Dense) -> Self {
        let dense = dense.filler().unwrap_or(dense);
        let bytes = dense.shared_bytes().cloned().unwrap_or_default();
        if dense.ty().element().bit_width() != Some(1) {
            return self.blob(bytes);
        }
        let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1);
        self.blob(match bytes[..] {
            [bit] => vec![0xFF * (bit & 1)].into(),
            _ => bytes.chunks(8).map(pack).collect(),
        })
    }

    pub(super) fn blob(self, bytes: bytes::Bytes) -> Self {
        Encoded { head: self.varint(bytes.len() as u64).head, blob: Some(Box::new(bytes)) }
    }

    pub(super) fn tail(&self) -> &[u8] {
        self.blob.as_ref().map_or(&[], |blob| blob)
    }
}

/// Adds numbers to a part of the file.
pub(super) trait Numbers {
    fn varint(&mut self, value: u64);

    #[inline]
    fn count(&mut self, count: usize) {
        self.varint(count as u64);
    }

    /// `value`, with `flag` as a bit below it.
    #[inline]
    fn flagged(&mut self, value: u64, flag: bool) {
        self.varint(value << 1 | u64::from(flag));
    }
}

impl Numbers for Vec<u8> {
    #[inline]
    fn varint(&mut self, value: u64) {
        if value < 0x80 {
            self.push((value << 1 | 1) as u8);
        } else {
            let (bytes, len) = varint(value);
            self.extend_from_slice(&bytes[..len]);
        }
    }
}

/// The first byte has a trailing zero for each further byte.
#[inline]
fn varint(value: u64) -> ([u8; 16], usize) {
    match (value | 1).ilog2() as usize / 7 {
        more @ ..8 => ((u128::from(value << 1 | 1) << more).to_le_bytes(), more + 1),
        _ => ((u128::from(value) << 8).to_le_bytes(), 9),
    }
}
