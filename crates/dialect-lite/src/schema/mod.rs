//! The layout of a `.tflite` file, as data.

use {Kind::*, Scalar::*};

/// A kind of table in the flatbuffer.
pub(crate) struct Table {
    pub(crate) name: &'static str,
    pub(crate) fields: &'static [Field],
}

pub(crate) struct Field {
    pub(crate) slot: u16,
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    /// What a number is where the file leaves it out.
    pub(crate) default: i64,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Number(Scalar),
    Vector(Scalar),
    Text,
    One(&'static Table),
    Many(&'static Table),
    /// One of these tables. The slot before holds its place in the list, counted from 1.
    Union(&'static [&'static Table]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalar {
    Bool,
    I8,
    U8,
    U16,
    I32,
    U32,
    I64,
    U64,
    /// Held as its bits.
    F32,
}

impl Table {
    pub(crate) fn is(&self, other: &Table) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Scalar {
    pub(crate) fn width(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            U16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 => 8,
        }
    }

    /// The number in `bytes`, which are [`Scalar::width`] many.
    pub(crate) fn read(self, bytes: &[u8]) -> i64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        match self {
            I8 => i64::from(bits as i8),
            I32 => i64::from(bits as i32),
            _ => bits,
        }
    }
}

/// The number of the builtin op that the format calls `name`.
pub(crate) fn builtin_code(name: &str) -> Option<usize> {
    BUILTIN_OPERATOR.iter().position(|&builtin| builtin == name)
}

const fn field(slot: u16, name: &'static str, kind: Kind, default: i64) -> Field {
    Field { slot, name, kind, default }
}

include!("generated.rs");
