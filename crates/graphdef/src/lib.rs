//! Reads and writes TensorFlow's own files: GraphDef, MetaGraphDef and SavedModel, binary or text.
//!
//! [`import`] makes a module of `tf_executor` graphs, in which each node's name is its location.
//! [`export`] writes such a module as a GraphDef. [`to_cpu`] rewrites a model for TPUs so
//! that it runs on a CPU.
//!
//! ```
//! use atoll_graphdef::{Encoding, ExportOptions, ImportOptions, export, import};
//!
//! let text = r#"
//!   node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
//!   node { name: "size" op: "Abs" input: "x" attr { key: "T" value { type: DT_FLOAT } } }"#;
//! let registry = atoll_dialect_executor::registry();
//! let module = import(text.as_bytes(), "abs.pbtxt", &ImportOptions::default(), &registry)?.module;
//! assert!(module.to_string().contains(r#"tf_executor.island wraps "tf.Abs""#));
//!
//! let mut options = ExportOptions::default();
//! options.encoding = Encoding::Text;
//! assert!(String::from_utf8_lossy(&export(&module, &options)?).contains(r#"name: "size""#));
//! # Ok::<(), atoll_ir_core::Diagnostic>(())
//! ```

mod export;
mod format;
mod import;
mod keys;
mod op_type;
mod proto;
mod text;
mod to_cpu;
mod value;

use keys::*;

pub use export::{ExportOptions, export};
pub use format::{Encoding, Format, detect};
pub use import::{Boundary, Feed, ImportOptions, Imported, import};
pub use to_cpu::{CpuModel, CpuOptions, Transfer, to_cpu};
