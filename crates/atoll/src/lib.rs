//! TensorFlow's TPU bridge as a library. Open a [`Model`], do one job, and save the result.
//!
//! ```
//! use atoll::{CompileOptions, Model};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (path, out) = (folder.path().join("abs.pbtxt"), folder.path().join("abs.mlir"));
//! # std::fs::write(&path, r#"
//! #   node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
//! #   node { name: "y" op: "Abs" input: "x" attr { key: "T" value { type: DT_FLOAT } } }"#)?;
//! Model::open(&path)?.compile(&CompileOptions::default())?.save(&out)?;
//! # assert!(std::fs::read_to_string(out)?.contains("tf.Abs"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Job | Call | Result |
//! | --- | --- | --- |
//! | Run the bridge | [`Model::compile`] | A model |
//! | Run chosen passes | [`Model::transform`] | A model |
//! | Make a TPU model run on a CPU | [`Model::to_cpu`] | A model |
//! | Make one graph of a model and its weights | [`Model::freeze`] | A model |
//! | Split a TFLite model across devices | [`Model::partition`] | A [`Partition`] |
//! | Convert to another format | [`Model::save`] | A file or a folder |
//! | Run it without a TPU | [`Model::run`] | [`Results`] |
//! | Show that compiling changes nothing | [`Model::check`], [`Model::check_against`] | A [`Comparison`] |
//! | Say what the bridge does, and whether XLA will take it | [`Model::explain`], [`Model::explain_with`] | An [`Explanation`] |
//! | Draw it | [`Model::view`] | A [`View`] |
//! | Shrink a failing input | [`Model::reduce`] | A file |
//!
//! A file's format is told from its content when it is read, and from its name when it is written.
//! It appears whole or not at all. Notes and warnings go to a [`Listener`].

mod batch;
mod bridge;
mod checkpoint_summary;
mod compile;
mod convert;
mod error;
mod explain;
mod freeze;
mod input;
mod interrupt;
mod kernel_functions;
mod lite;
mod message;
mod model;
mod open;
mod options;
mod origin;
mod output;
mod partition;
mod parts;
mod program;
mod reduce;
mod render;
mod run;
mod save;
mod saved_model;
mod session;
mod stacks;
mod threads;
mod transform;
mod view;
mod warnings;
mod weights;

pub use batch::{Batch, BatchOptions};
pub use bridge::CompileOptions;
pub use error::{Error, ErrorKind, Result};
pub use explain::{Explanation, ReportStyle};
pub use freeze::FreezeOptions;
pub use interrupt::interrupt;
pub use message::{Level, Listener, Message};
pub use model::Model;
pub use options::OpenOptions;
pub use output::write_text;
pub use partition::{Partition, PartitionOptions};
pub use reduce::{Goal, Reduction};
pub use run::{Comparison, Results, decode_array, encode_array, read_arrays};
pub use save::{Form, SaveOptions};
pub use threads::start_threads;
pub use transform::PassOptions;
pub use view::{View, ViewFormat, ViewOptions};

pub use atoll_graphdef::{CpuOptions, Feed, checkpoint};
pub use atoll_inspect::explain::{Options as ExplainOptions, Tpu};
pub use atoll_inspect::reduce::Size;
pub use atoll_inspect::verdict::{Problem, Severity};
pub use atoll_interpreter::{
    Arrays, DType, Options as RunOptions, Report as CheckReport, Tensor, Verdict,
};
pub use atoll_ir_core::PrintOptions;
pub use atoll_passes::pipelines::Stage;
pub use atoll_passes::{Catalog, Observer, Pipeline};
pub use {atoll_ir_core as ir, atoll_passes as passes};
