//! Writes bytecode: the ops first, into memory, which fills the tables; then each section in turn.

mod builtin;
mod encoded;
mod format;
mod ops;
mod sections;
mod tables;

pub use encoded::Encoded;
pub use format::{Downgrade, Format, StoredOp};
pub use tables::Tables;

use crate::{Module, Result};
use std::io;

/// The bytecode of `module`. Only a [`Downgrade`] can make this fail.
pub fn to_bytes(module: &Module, format: &Format<'_>) -> Result<Vec<u8>> {
    let (tables, ops) = ops::encode(module, format)?;
    let mut bytes = Vec::new();
    sections::write(&tables, &ops, format, &mut bytes).expect("a vector takes all bytes");
    Ok(bytes)
}

/// Writes the bytecode of `module` in the default [`Format`]. Weights go to `sink` without a copy.
pub fn write(module: &Module, sink: &mut dyn io::Write) -> io::Result<()> {
    let format = Format::default();
    let (tables, ops) = ops::encode(module, &format).map_err(io::Error::other)?;
    let mut sink = io::BufWriter::with_capacity(1 << 16, sink);
    sections::write(&tables, &ops, &format, &mut sink)?;
    io::Write::flush(&mut sink)
}
