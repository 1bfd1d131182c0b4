//! `.tflite` files, in and out.
//!
//! A file is verified and decoded into a tree of [`record::Record`]s, whose vectors are slices of
//! it. `import` makes a module of that tree, and `export` the other way.

mod decode;
mod elements;
mod encode;
mod export;
mod flex;
mod hlo;
mod import;
mod metadata;
mod options;
mod record;
mod version;

pub use decode::is_tflite;
pub use encode::LiteFile;
pub use export::export;
pub use flex::to_flexbuffer;
pub use import::{Reading, import};
