//! Tells which message a file holds, from its content.

use crate::generated::schema;
use crate::schema::{Kind, MessageDef};
use crate::{text, wire};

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
    /// One function, without those that it calls.
    Function,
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

/// Of formats that fit equally well, the first is chosen.
const FORMATS: [Format; 4] =
    [Format::GraphDef, Format::MetaGraph, Format::SavedModel, Format::Function];

/// How much of a binary file is compared with each format: the levels, and the fields at each.
const SAMPLED_DEPTH: usize = 5;
const SAMPLED_FIELDS: usize = 8;
/// What a field that cannot be right counts for, against 1 for each that is.
const MISFIT: i32 = -3;

/// The first bytes of a file in the Riegeli format, in which chunks are kept.
const RIEGELI_SIGNATURE: &[u8] = b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f";

/// What `bytes` holds, if it starts like one of TensorFlow's files. The rest may still be damaged.
pub fn detect(bytes: &[u8]) -> Option<(Format, Encoding)> {
    if is_chunked(bytes) {
        return Some((Format::SavedModel, Encoding::Binary));
    }
    if let Some(name) = text::first_field_name(bytes)
        && let Some(format) = FORMATS.into_iter().find(|it| it.schema().position(name).is_some())
    {
        return Some((format, Encoding::Text));
    }
    if Encoding::of(bytes) == Encoding::Text {
        return None;
    }
    let scores = FORMATS.map(|format| (format, fit(bytes, format.schema(), 0, true)));
    let (format, score) = scores.into_iter().rev().max_by_key(|&(_, score)| score)?;
    (score > 0).then_some((format, Encoding::Binary))
}

/// Whether `bytes` is a `saved_model.cpb`: a model of more than 2 GiB, cut into chunks.
pub fn is_chunked(bytes: &[u8]) -> bool {
    bytes.starts_with(RIEGELI_SIGNATURE)
}

impl Format {
    /// The name of the message.
    pub fn name(self) -> &'static str {
        self.schema().name()
    }

    fn schema(self) -> &'static MessageDef {
        match self {
            Format::GraphDef => &schema::GRAPH_DEF,
            Format::MetaGraph => &schema::META_GRAPH_DEF,
            Format::SavedModel => &schema::SAVED_MODEL,
            Format::Function => &schema::FUNCTION_DEF,
        }
    }
}

impl Encoding {
    /// Whether `bytes` looks like text. The tags and lengths of a binary message are mostly control
    /// characters.
    pub fn of(bytes: &[u8]) -> Encoding {
        const ESCAPE: u8 = 0x1B;
        let is_control = |byte: u8| byte < b' ' && !matches!(byte, b'\t'..=b'\r' | ESCAPE);
        // With no early exit, this compares a vector of bytes at a time.
        let has_control = |piece: &[u8]| piece.iter().fold(false, |any, &it| any | is_control(it));
        if bytes[..bytes.len().min(1 << 16)].chunks(256).any(has_control) {
            Encoding::Binary
        } else {
            Encoding::Text
        }
    }
}

/// How well the first fields of `rest` fit `message`. Fields may come in any order, and unknown
/// ones say nothing. If `is_at_end`, the file ends with `rest`, and may have been cut short.
fn fit(mut rest: &[u8], message: &MessageDef, depth: usize, is_at_end: bool) -> i32 {
    let (mut score, mut sampled) = (0, 0);
    while !rest.is_empty() && sampled < SAMPLED_FIELDS {
        let start = rest;
        let (field, is_cut) = match wire::take_field(&mut rest) {
            Ok(field) => (field, false),
            Err(_) => match wire::cut_field(start) {
                Some(field) if is_at_end => (field, true),
                _ => return score + MISFIT,
            },
        };
        if let Some(def) = message.field(field.number) {
            sampled += 1;
            score += match def.kind {
                _ if !def.takes(field.wire_type) => MISFIT,
                Kind::Str if !is_name(field.payload) => MISFIT,
                Kind::Message(inner) if depth < SAMPLED_DEPTH => {
                    i32::from(!is_cut) + fit(field.payload, inner, depth + 1, is_cut)
                }
                _ => i32::from(!is_cut),
            };
        }
        if is_cut {
            break;
        }
    }
    score
}

/// Whether a string is likelier to be text than a message of its own.
fn is_name(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(2)];
    !matches!(start, [b'\n' | 0x08 | 0x12, ..])
}
