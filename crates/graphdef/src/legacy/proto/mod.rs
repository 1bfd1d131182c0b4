//! TensorFlow's messages as plain data that borrows from the file. Each keeps the fields that it
//! does not know, and writes them back.

mod function;
mod meta;
mod node;

pub(crate) use function::{ArgDef, Function, OpDef};
pub(crate) use meta::{MetaGraph, SavedModel, SignatureDef, TensorInfo};
pub(crate) use node::{Attrs, Node, split_port};

use crate::legacy::wire::{Field, Malformed, Writer, fields};
use std::borrow::Cow;

pub(crate) type Text<'a> = Cow<'a, str>;
pub(crate) type Decoded<T = ()> = Result<T, Malformed>;

/// A `GraphDef` with its `FunctionDefLibrary`.
#[derive(Clone, Default)]
pub(crate) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Each function that has a gradient, and the function that computes it.
    pub gradients: Vec<(Text<'a>, Text<'a>)>,
    pub versions: Versions,
    pub library_rest: Vec<Field<'a>>,
    pub rest: Vec<Field<'a>>,
}

#[derive(Clone, Default)]
pub(crate) struct Versions {
    pub producer: i32,
    pub min_consumer: i32,
    pub bad_consumers: Vec<i32>,
}

impl<'a> Graph<'a> {
    pub fn decode(bytes: &'a [u8]) -> Decoded<Self> {
        let mut graph = Graph::default();
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => graph.nodes.push(Node::decode(field.bytes()?)?),
                2 => graph.decode_library(field.bytes()?)?,
                4 => graph.versions.decode(field.bytes()?)?,
                _ => graph.rest.push(field),
            }
        }
        Ok(graph)
    }

    fn decode_library(&mut self, bytes: &'a [u8]) -> Decoded {
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => self.functions.push(Function::decode(field.bytes()?)?),
                2 => self.gradients.push(text_pair(field)?),
                _ => self.library_rest.push(field),
            }
        }
        Ok(())
    }

    pub fn encode(&self, w: &mut Writer) {
        self.nodes.iter().for_each(|node| w.message(1, |w| node.encode(w)));
        w.message(2, |w| {
            self.functions.iter().for_each(|function| w.message(1, |w| function.encode(w)));
            write_text_pairs(w, 2, &self.gradients);
            write_all(w, &self.library_rest);
        });
        w.message(4, |w| {
            w.nonzero(1, self.versions.producer.into());
            w.nonzero(2, self.versions.min_consumer.into());
            w.packed_ints(3, self.versions.bad_consumers.iter().map(|&version| version.into()));
        });
        write_all(w, &self.rest);
    }
}

impl Versions {
    fn decode(&mut self, bytes: &[u8]) -> Decoded {
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => self.producer = field.int()? as i32,
                2 => self.min_consumer = field.int()? as i32,
                3 => field
                    .ints()
                    .try_for_each(|bad| bad.map(|bad| self.bad_consumers.push(bad as i32)))?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// The value of a string field.
pub(crate) fn text(field: Field<'_>) -> Decoded<Text<'_>> {
    utf8(field.bytes()?)
}

fn utf8(bytes: &[u8]) -> Decoded<Text<'_>> {
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| Malformed)
}

/// The first and the second field of a message, such as an entry of a map.
fn pair(entry: Field<'_>) -> Decoded<[Option<Field<'_>>; 2]> {
    let mut pair = [None; 2];
    for field in fields(entry.bytes()?) {
        if let field @ Field { number: 1 | 2, .. } = field? {
            pair[field.number as usize - 1] = Some(field);
        }
    }
    Ok(pair)
}

/// An entry of a map from strings to strings or messages.
pub(crate) fn entry(field: Field<'_>) -> Decoded<(Text<'_>, &[u8])> {
    let [key, value] = pair(field)?.map(|part| part.map_or(Ok(&[][..]), Field::bytes));
    Ok((utf8(key?)?, value?))
}

fn text_pair(field: Field<'_>) -> Decoded<(Text<'_>, Text<'_>)> {
    let (key, value) = entry(field)?;
    Ok((key, utf8(value)?))
}

pub(crate) fn write_entry(w: &mut Writer, number: u32, key: &str, value: &[u8]) {
    w.message(number, |w| {
        w.bytes(1, key);
        w.bytes(2, value);
    });
}

fn write_text_pairs(w: &mut Writer, number: u32, pairs: &[(Text<'_>, Text<'_>)]) {
    pairs.iter().for_each(|(key, value)| write_entry(w, number, key, value.as_bytes()));
}

fn write_all(w: &mut Writer, fields: &[Field<'_>]) {
    fields.iter().for_each(|&field| w.field(field));
}

/// The bytes of the message whose fields `fill` writes.
pub(crate) fn encoded(fill: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut w = Writer::new();
    fill(&mut w);
    w.finish()
}
