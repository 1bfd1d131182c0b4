//! What is known about each collection of a function.

use crate::prelude::*;

/// A value that goes with a buffer, and a name that tells it from the others.
pub(super) type Companion = (Bytes, Value);

/// What is known about a buffer, or about the variable that holds one.
#[derive(Clone, Default)]
pub(super) struct Collection {
    pub companions: Vec<Companion>,
    pub mode: Mode,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    #[default]
    Plain,
    /// A list whose length is that of its buffer.
    FixedLength,
    /// An array of gradients, where a write adds to what is there.
    Accumulating,
}

/// The collections of one function.
pub(super) type Known = HashMap<Value, Collection>;

impl Collection {
    /// A collection whose only companion is its length.
    pub(super) fn with_length(length: Value, mode: Mode) -> Self {
        Collection { companions: vec![("length".into(), length)], mode }
    }

    pub(super) fn length(&self) -> Value {
        self.companions[0].1
    }
}
