//! Tells what a file holds from its content.

use crate::text::{self, Layout};
use atoll_dialect_tf::wire::{Field, Malformed, Payload, fields};
use atoll_ir_core::{Diagnostic, Loc, Result};
use std::borrow::Cow;

/// The message that a file holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Nodes and a library of functions.
    #[default]
    GraphDef,
    /// A GraphDef with its signatures, collections and saver, as in a `.meta` file.
    MetaGraph,
    /// Any number of MetaGraphs, as in `saved_model.pb`.
    SavedModel,
}

/// How a message is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// The wire format, as in `.pb`.
    #[default]
    Binary,
    /// The text format, as in `.pbtxt`.
    Text,
}

/// What `bytes` holds, if it starts like one of TensorFlow's files. The rest may still be damaged.
pub fn detect(bytes: &[u8]) -> Option<(Format, Encoding)> {
    let binary = detect_binary(bytes).map(|format| (format, Encoding::Binary));
    binary.or_else(|| Some((detect_text(bytes)?, Encoding::Text)))
}

impl Format {
    /// The name of the message.
    pub fn name(self) -> &'static str {
        match self {
            Format::GraphDef => "GraphDef",
            Format::MetaGraph => "MetaGraphDef",
            Format::SavedModel => "SavedModel",
        }
    }

    /// The wire format of `bytes`, the content of `file`.
    pub(crate) fn to_binary<'a>(
        self,
        bytes: &'a [u8],
        encoding: Encoding,
        file: &str,
    ) -> Result<Cow<'a, [u8]>> {
        Ok(match encoding {
            Encoding::Binary => bytes.into(),
            Encoding::Text => text::parse(bytes, self.name(), file)?.into(),
        })
    }

    /// The content of a file that holds `message`.
    pub(crate) fn encode(self, message: Vec<u8>, encoding: Encoding) -> Result<Vec<u8>> {
        match encoding {
            Encoding::Binary => Ok(message),
            Encoding::Text => text::print(&message, self.name(), Layout::Lines)
                .map_err(|error| self.damaged(error)),
        }
    }

    pub(crate) fn damaged(self, _: Malformed) -> Diagnostic {
        Diagnostic::error(Loc::Unknown, format!("this {} is damaged or cut short", self.name()))
            .help("copy or export it again, as binary data with no conversion of line ends")
    }
}

fn detect_binary(bytes: &[u8]) -> Option<Format> {
    if bytes.starts_with(&[0x08, 1, 0x12]) {
        return Some(Format::SavedModel);
    }
    let Field { number, value: Payload::Bytes(first) } = fields(bytes).next()?.ok()? else {
        return None;
    };
    let starts_with_node = |graph| child(graph, 1).is_some_and(is_node);
    let is_whole =
        || fields(bytes).all(|field| field.is_ok()) && bytes.iter().any(|&byte| byte < b'\t');
    match number {
        1 if is_node(first) => Some(Format::GraphDef),
        // The first field of a MetaGraph lists its ops or gives TensorFlow's version.
        1 if child(first, 2).is_some_and(|ops| child(ops, 1).is_some()) && is_message(first) => {
            Some(Format::MetaGraph)
        }
        1 if is_message(first) && child(bytes, 2).is_some() && is_whole() => {
            Some(Format::MetaGraph)
        }
        2 if starts_with_node(first) => Some(Format::MetaGraph),
        2 if child(first, 2).is_some_and(starts_with_node) => Some(Format::SavedModel),
        2 | 4 if is_message(first) && is_whole() => Some(Format::GraphDef),
        _ => None,
    }
}

fn is_message(bytes: &[u8]) -> bool {
    fields(bytes).all(|field| field.is_ok())
}

fn is_node(bytes: &[u8]) -> bool {
    let is_op_name = |op: &[u8]| !op.is_empty() && !op.iter().any(u8::is_ascii_control);
    is_message(bytes) && child(bytes, 1).is_some() && child(bytes, 2).is_some_and(is_op_name)
}

fn child(message: &[u8], number: u32) -> Option<&[u8]> {
    fields(message).flatten().find(|field| field.number == number)?.bytes().ok()
}

fn detect_text(bytes: &[u8]) -> Option<Format> {
    let mut rest = bytes.trim_ascii_start();
    while rest.first() == Some(&b'#') {
        rest = rest[memchr::memchr(b'\n', rest)?..].trim_ascii_start();
    }
    let (word, rest) =
        rest.split_at(rest.iter().position(|&byte| !byte.is_ascii_lowercase() && byte != b'_')?);
    let format = match word {
        b"node" | b"library" | b"versions" | b"version" | b"debug_info" => Format::GraphDef,
        b"meta_info_def" | b"graph_def" | b"saver_def" | b"collection_def" | b"signature_def" => {
            Format::MetaGraph
        }
        b"saved_model_schema_version" | b"meta_graphs" => Format::SavedModel,
        _ => return None,
    };
    matches!(rest.trim_ascii_start().first(), Some(b'{' | b':' | b'<')).then_some(format)
}
