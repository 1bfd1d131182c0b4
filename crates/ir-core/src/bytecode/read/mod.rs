//! Reads bytecode. No count in the file is trusted beyond the bytes that are left, and nesting has
//! the limits of text.

mod attrs;
mod cursor;
mod entries;
mod file;
mod kinds;
mod locs;
mod ops;
mod quant;
mod types;
mod use_order;

pub use entries::{Decoders, Entry};
pub use kinds::Upgrade;

use super::codes::MAGIC;
use crate::{Module, Registry, Result};

/// Whether `bytes` start as bytecode does.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// What the file says wrote it, such as `StableHLO_v1.0.0`.
pub fn producer(bytes: &[u8]) -> Option<&str> {
    let (_, producer) = file::header(&mut cursor::Cursor::new(bytes, "")).ok()?;
    str::from_utf8(producer).ok()
}

/// Reads a module from the file called `name`. The result is not verified.
pub fn read(bytes: &bytes::Bytes, name: &str, registry: &Registry) -> Result<Module> {
    ops::read(&file::File::read(bytes, name)?, registry, None)
}

/// [`read`] for a file in a versioned dialect, whose ops become today's as they are read.
pub fn read_versioned(
    bytes: &bytes::Bytes,
    name: &str,
    registry: &Registry,
    upgrade: &dyn Upgrade,
) -> Result<Module> {
    ops::read(&file::File::read(bytes, name)?, registry, Some(upgrade))
}
