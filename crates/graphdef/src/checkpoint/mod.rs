//! TensorFlow's checkpoints: an index of named tensors, and one or more files of their data.
//!
//! Opening one reads only its index. A tensor is read, and checked against its checksum, when it
//! is asked for. The format is that of the files which TensorFlow 2.21 writes and accepts.
//!
//! ```
//! use atoll_graphdef::checkpoint::{Checkpoint, CheckpointWriter};
//! use atoll_proto::{Message, TensorProto};
//!
//! # let folder = tempfile::tempdir()?;
//! # let prefix = folder.path().join("model.ckpt");
//! let words = TensorProto::parse(br#"dtype: DT_STRING tensor_shape {} string_val: "hello""#)?;
//! let mut writer = CheckpointWriter::create(&prefix, 1)?;
//! writer.add(0, "greeting", &words)?;
//! writer.finish()?;
//!
//! let checkpoint = Checkpoint::open(&prefix)?;
//! assert_eq!(checkpoint.tensors().next().unwrap().name, "greeting");
//! assert_eq!(checkpoint.read("greeting")?, words);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod elements;
mod files;
mod read;
mod slice;
mod table;
mod write;

pub use read::{Checkpoint, StoredTensor};
pub use slice::Slice;
pub use table::is_index;
pub use write::CheckpointWriter;
