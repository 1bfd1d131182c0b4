//! The choices that a writer has.

use super::tables::Tables;
use crate::bytecode::codes::since;
use crate::{Attr, Body, Dict, Key, Op, Result, Value};

/// How to write. The default is what every reader since MLIR 17 takes.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Format<'a> {
    /// The version of the format, from 0 to 6.
    pub version: u64,
    /// What the file says wrote it.
    pub producer: &'a str,
    /// Stores properties without their names, from version 5 on. That is shorter, but only a
    /// reader with the very same definitions of the ops gets them right. A [`StoredOp`] never
    /// changes, so its properties are always stored so.
    pub nameless_properties: bool,
    /// Writes ops in a versioned dialect.
    pub downgrade: Option<&'a dyn Downgrade>,
}

impl Default for Format<'_> {
    fn default() -> Self {
        let producer = concat!("Atoll ", env!("CARGO_PKG_VERSION"));
        Format { version: since::NEWEST, producer, nameless_properties: false, downgrade: None }
    }
}

/// Gives ops, attributes and types the form that they have in one version of a versioned dialect.
/// A `String` says why there is none.
pub trait Downgrade {
    /// The form of `op`, or `None` if it is written as it is.
    fn op(&self, ir: &Body, op: Op) -> Result<Option<StoredOp>>;

    /// Adds an attribute of a [`StoredOp`] to `tables`, and returns its index.
    fn attr(&self, attr: &Attr, tables: &mut Tables) -> std::result::Result<u64, String>;

    /// Adds the type of `value` to `tables`, and returns its index.
    fn type_of(
        &self,
        ir: &Body,
        value: Value,
        tables: &mut Tables,
    ) -> std::result::Result<u64, String>;
}

/// An op of a versioned dialect.
pub struct StoredOp {
    /// Its full name.
    pub name: &'static str,
    /// Its properties in order of name, all of which are required.
    pub properties: &'static [Key],
    /// Its attributes, properties included.
    pub attrs: Dict,
}
