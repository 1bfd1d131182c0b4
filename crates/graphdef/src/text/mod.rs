//! The text format of protocol buffers. Text is turned into the binary format and back, so the
//! rest of the crate reads and writes that alone.

mod parse;
mod print;
mod schema;

pub(crate) use parse::parse;
pub(crate) use print::{Layout, print};

/// How deep messages may nest, in either format.
pub(crate) const MAX_DEPTH: usize = 100;

/// The number of the value called `name` in an enum such as `DataType`.
pub(crate) fn enum_number(kind: &str, name: &str) -> Option<u32> {
    Some(schema::named(kind).field_named(name.as_bytes())?.number)
}
