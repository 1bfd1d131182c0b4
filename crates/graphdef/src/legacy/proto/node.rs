//! `NodeDef`.

use super::{Decoded, Text, entry, text, write_all, write_entry};
use crate::legacy::wire::{Field, Writer, fields};
use std::borrow::Cow;

#[derive(Clone, Default)]
pub(crate) struct Node<'a> {
    pub name: Text<'a>,
    pub op: Text<'a>,
    /// `node` or `node:1` in a graph, `node:output:1` in a function, and `^node` for control edges.
    pub inputs: Vec<Text<'a>>,
    pub device: Text<'a>,
    pub attrs: Attrs<'a>,
    /// An encoded `ExperimentalDebugInfo`.
    pub debug_info: Option<Cow<'a, [u8]>>,
    pub rest: Vec<Field<'a>>,
}

/// Names with encoded `AttrValue`s. Of several with one name, the last counts.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Attrs<'a>(pub Vec<(Text<'a>, Cow<'a, [u8]>)>);

impl<'a> Node<'a> {
    pub fn new(name: impl Into<Text<'a>>, op: impl Into<Text<'a>>) -> Self {
        Node { name: name.into(), op: op.into(), ..Node::default() }
    }

    pub fn decode(bytes: &'a [u8]) -> Decoded<Self> {
        let mut node = Node::default();
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => node.name = text(field)?,
                2 => node.op = text(field)?,
                3 => node.inputs.push(text(field)?),
                4 => node.device = text(field)?,
                5 => node.attrs.decode_entry(field)?,
                6 => node.debug_info = Some(field.bytes()?.into()),
                _ => node.rest.push(field),
            }
        }
        Ok(node)
    }

    pub fn encode(&self, w: &mut Writer) {
        w.nonempty(1, &*self.name);
        w.nonempty(2, &*self.op);
        self.inputs.iter().for_each(|input| w.bytes(3, &**input));
        w.nonempty(4, &*self.device);
        self.attrs.encode(w, 5);
        self.debug_info.iter().for_each(|info| w.bytes(6, info));
        write_all(w, &self.rest);
    }
}

impl<'a> Attrs<'a> {
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().rev().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    pub fn set(&mut self, name: impl Into<Text<'a>>, value: impl Into<Cow<'a, [u8]>>) {
        let name = name.into();
        self.remove(&name);
        self.0.push((name, value.into()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(key, _)| key != name);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub fn decode_entry(&mut self, field: Field<'a>) -> Decoded {
        entry(field).map(|(key, value)| self.0.push((key, value.into())))
    }

    /// Writes the map as the field `number`.
    pub fn encode(&self, w: &mut Writer, number: u32) {
        self.iter().for_each(|(key, value)| write_entry(w, number, key, value));
    }
}

/// The node and the output in `node:1`, or in `node`, which means the first.
pub(crate) fn split_port(tensor: &str) -> (&str, usize) {
    let split = tensor.rsplit_once(':').and_then(|(node, port)| Some((node, port.parse().ok()?)));
    split.unwrap_or((tensor, 0))
}
