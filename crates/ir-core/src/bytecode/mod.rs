//! MLIR bytecode, read and written.
//!
//! A file is a list of sections: strings, the names of dialects and ops, a table of attributes and
//! one of types, and the ops, which refer to all those by index. An entry of the two tables is either
//! text or bytes that its dialect defines. Weights that are read stay slices of the file.
//!
//! ```
//! use atoll_ir_core::{Registry, bytecode, parse_module};
//!
//! let registry = Registry::new();
//! let module = parse_module(b"func.func private @f(i32)", "f.mlir", &registry)?;
//! let bytes = bytecode::to_bytes(&module, &bytecode::Format::default())?;
//! assert!(bytecode::is_bytecode(&bytes));
//! let again = bytecode::read(&bytes.into(), "f.mlirbc", &registry)?;
//! assert_eq!(again.to_string(), module.to_string());
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod codes;
mod layout;
mod quantized;
mod read;
mod write;

pub use layout::Property;
pub use quantized::Quantized;
pub use read::{Decoders, Entry, Upgrade, is_bytecode, producer, read, read_versioned};
pub use write::{Downgrade, Encoded, Format, StoredOp, Tables, to_bytes, write};
