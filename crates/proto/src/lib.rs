//! TensorFlow's protocol buffer messages, in the binary and the text format.
//!
//! Each message is a plain struct with TensorFlow's field names. It keeps the fields that it does
//! not know, writes its maps in order of key, and shares its tensors with the [`Bytes`] that it was
//! decoded from.
//!
//! ```
//! use atoll_proto::{GraphDef, Message, NodeDef};
//!
//! let mut graph = GraphDef::parse(br#"node { name: "x" op: "Placeholder" }"#)?;
//! graph.node.push(NodeDef { input: vec!["x".into()], ..NodeDef::new("y", "Abs") });
//! let again = GraphDef::decode(graph.encode().into())?;
//! assert_eq!(again.node[1].to_text()?, "name: \"y\"\nop: \"Abs\"\ninput: \"x\"\n");
//! # Ok::<(), atoll_proto::Error>(())
//! ```
//!
//! [`buffa`] generates the types and their binary format. The text format is written here, because
//! a file must be read and refused as TensorFlow does it: with surrogate pairs, with bytes that are
//! not UTF-8, and without a misspelt field or a second member of a `oneof`.

mod detect;
mod encoded;
mod error;
mod generated;
mod graph;
mod message;
mod schema;
mod text;
mod wire;

pub use buffa::{EnumValue, Enumeration, MessageField};
pub use bytes::Bytes;

pub use detect::{Encoding, Format, detect, is_chunked};
pub use encoded::{Attrs, EncodedAttr, Opaque};
pub use error::Error;
pub use generated::tensorflow::*;
pub use generated::xla;
pub use graph::{SignatureTensor, split_port};
pub use message::Message;
pub use wire::{put_varint, take_varint};

/// How deep messages may nest, in either format.
pub const MAX_DEPTH: usize = buffa::RECURSION_LIMIT as usize;
