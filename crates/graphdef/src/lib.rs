//! Reads and writes TensorFlow's own files: GraphDef, MetaGraphDef and SavedModel, binary or text.
//!
//! A [`GraphFile`] is such a file, decoded. [`import`] makes a module of `tf_executor` graphs from
//! it, in which each node's name is its location, and [`export`] makes a file of such a module.
//! [`GraphFile::to_cpu`] rewrites a model for TPUs so that it runs on a CPU.
//!
//! ```
//! use atoll_graphdef::{Encoding, ExportOptions, GraphFile, ImportOptions, export, import};
//!
//! let text = r#"
//!   node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
//!   node { name: "size" op: "Abs" input: "x" attr { key: "T" value { type: DT_FLOAT } } }"#;
//! let file = GraphFile::read(text.into(), "abs.pbtxt")?;
//! let registry = atoll_dialect_executor::registry();
//! let module = import(&file, &ImportOptions::default(), &registry)?.module;
//! assert!(module.to_string().contains(r#"tf_executor.island wraps "tf.Abs""#));
//!
//! let written = export(&module, &ExportOptions::default())?.to_bytes(Encoding::Text)?;
//! assert!(String::from_utf8_lossy(&written).contains(r#"name: "size""#));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

pub mod checkpoint;
mod colocation;
mod export;
mod file;
mod freeze;
pub mod graph;
mod import;
mod keys;
mod library;
mod meta;
mod op_type;
mod saved_model;
mod session;
mod to_cpu;
mod value;
mod versions;

pub use atoll_proto::{Bytes, Encoding, Format, detect};
pub use export::{ExportOptions, export};
pub use file::{CHUNKED, GraphFile};
pub use freeze::{Frozen, Stored, Variables};
pub use import::{
    Boundary, Feed, ImportOptions, Imported, import, import_meta_graph, import_object_graph,
    import_signatures,
};
pub use saved_model::{Loading, Methods};
pub use session::Session;
pub use to_cpu::{CpuOptions, CpuReport, Transfer};
