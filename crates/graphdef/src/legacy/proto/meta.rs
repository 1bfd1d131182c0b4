//! `SavedModel`, `MetaGraphDef` and `SignatureDef`.

use super::{Decoded, Graph, OpDef, Text, entry, text, write_all};
use crate::Format;
use crate::legacy::wire::{Field, Writer, fields};

#[derive(Clone, Default)]
pub(crate) struct SavedModel<'a> {
    pub meta_graphs: Vec<MetaGraph<'a>>,
    pub rest: Vec<Field<'a>>,
}

#[derive(Clone, Default)]
pub(crate) struct MetaGraph<'a> {
    pub graph: Graph<'a>,
    /// The ops whose definitions are not written back.
    pub dropped_ops: Vec<Text<'a>>,
    /// Every other field, as it was read.
    pub rest: Vec<Field<'a>>,
}

pub(crate) struct SignatureDef<'a> {
    pub name: Text<'a>,
    /// In order of key.
    pub inputs: Vec<TensorInfo<'a>>,
    /// In order of key.
    pub outputs: Vec<TensorInfo<'a>>,
}

/// A tensor of a signature. A sparse or composite one counts as its parts.
pub(crate) struct TensorInfo<'a> {
    pub key: Text<'a>,
    /// Such as `node:0`.
    pub name: Text<'a>,
    /// An encoded `TensorShapeProto`.
    pub shape: Option<&'a [u8]>,
}

impl<'a> SavedModel<'a> {
    /// Reads any of the formats as a SavedModel; the smaller ones are its only MetaGraph.
    pub fn decode(bytes: &'a [u8], format: Format) -> Decoded<Self> {
        let mut model = SavedModel::default();
        match format {
            Format::GraphDef => model
                .meta_graphs
                .push(MetaGraph { graph: Graph::decode(bytes)?, ..MetaGraph::default() }),
            Format::MetaGraph => model.meta_graphs.push(MetaGraph::decode(bytes)?),
            _ => {
                for field in fields(bytes) {
                    match field? {
                        field @ Field { number: 2, .. } => {
                            model.meta_graphs.push(MetaGraph::decode(field.bytes()?)?)
                        }
                        field => model.rest.push(field),
                    }
                }
            }
        }
        Ok(model)
    }

    /// Writes what [`SavedModel::decode`] reads.
    pub fn encode(&self, w: &mut Writer, format: Format) {
        write_all(w, &self.rest);
        for meta in &self.meta_graphs {
            match format {
                Format::GraphDef => meta.graph.encode(w),
                Format::MetaGraph => meta.encode(w),
                _ => w.message(2, |w| meta.encode(w)),
            }
        }
    }
}

impl<'a> MetaGraph<'a> {
    fn decode(bytes: &'a [u8]) -> Decoded<Self> {
        let mut meta = MetaGraph::default();
        for field in fields(bytes) {
            match field? {
                field @ Field { number: 2, .. } => meta.graph = Graph::decode(field.bytes()?)?,
                field => meta.rest.push(field),
            }
        }
        Ok(meta)
    }

    fn encode(&self, w: &mut Writer) {
        let (before, after) =
            self.rest.split_at(self.rest.iter().take_while(|field| field.number < 2).count());
        before.iter().for_each(|&field| self.write_other(w, field));
        w.message(2, |w| self.graph.encode(w));
        after.iter().for_each(|&field| self.write_other(w, field));
    }

    fn write_other(&self, w: &mut Writer, field: Field<'a>) {
        // `retain_op_defs` has read all of this, so no field is malformed.
        let parts = |field: Field<'a>| field.bytes().into_iter().flat_map(fields).flatten();
        let is_kept = |op: &Field<'a>| {
            let name = parts(*op).find(|part| part.number == 1).and_then(|name| text(name).ok());
            name.is_none_or(|name| !self.dropped_ops.contains(&name))
        };
        if field.number != 1 || self.dropped_ops.is_empty() {
            return w.field(field);
        }
        w.message(1, |w| {
            for part in parts(field) {
                match part.number {
                    2 => w.message(2, |w| parts(part).filter(is_kept).for_each(|op| w.field(op))),
                    _ => w.field(part),
                }
            }
        });
    }

    /// Keeps the definitions of the ops whose names `keep` accepts.
    pub fn retain_op_defs(&mut self, keep: impl Fn(&str) -> bool) -> Decoded {
        let names = self.op_defs()?.into_iter().map(|op| op.name);
        self.dropped_ops = names.filter(|name| !keep(name)).collect();
        Ok(())
    }

    /// The functions that the saved objects of TensorFlow 2 have as methods.
    pub fn saved_functions(&self) -> Decoded<Vec<Text<'a>>> {
        descend(self.numbered(7), &[2, 1])?.into_iter().map(text).collect()
    }

    pub fn tags(&self) -> Decoded<Vec<Text<'a>>> {
        descend(self.numbered(1), &[4])?.into_iter().map(text).collect()
    }

    /// The definitions of the ops that the graph uses, custom ones included.
    pub fn op_defs(&self) -> Decoded<Vec<OpDef<'a>>> {
        descend(self.numbered(1), &[2, 1])?
            .into_iter()
            .map(|op| OpDef::decode(op.bytes()?))
            .collect()
    }

    /// The nodes in the collection called `name`.
    pub fn collection(&self, name: &str) -> Decoded<Vec<Text<'a>>> {
        for field in self.numbered(4) {
            if entry(field)?.0 == name {
                return descend(vec![field], &[2, 1, 1])?.into_iter().map(text).collect();
            }
        }
        Ok(Vec::new())
    }

    /// In order of name.
    pub fn signatures(&self) -> Decoded<Vec<SignatureDef<'a>>> {
        let decode = |field| {
            let side = |number| tensors(descend(vec![field], &[2, number])?);
            Ok(SignatureDef { name: entry(field)?.0, inputs: side(1)?, outputs: side(2)? })
        };
        let mut all = self.numbered(5).into_iter().map(decode).collect::<Decoded<Vec<_>>>()?;
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    fn numbered(&self, number: u32) -> Vec<Field<'a>> {
        self.rest.iter().copied().filter(|field| field.number == number).collect()
    }
}

/// The tensors in the entries of a map of `TensorInfo`s.
fn tensors(entries: Vec<Field<'_>>) -> Decoded<Vec<TensorInfo<'_>>> {
    let mut all = Vec::new();
    for field in entries {
        let (key, at) = (entry(field)?.0, |path: &[u32]| descend(vec![field], path));
        for name in at(&[2, 1])? {
            let shape = at(&[2, 3])?.pop().map(Field::bytes).transpose()?;
            all.push(TensorInfo { key: key.clone(), name: text(name)?, shape });
        }
        let parts =
            [at(&[2, 4, 2])?, at(&[2, 4, 1])?, at(&[2, 4, 3])?, at(&[2, 5, 2, 1])?].concat();
        for (index, name) in parts.into_iter().enumerate() {
            all.push(TensorInfo {
                key: format!("{key}/{index}").into(),
                name: text(name)?,
                shape: None,
            });
        }
    }
    all.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(all)
}

/// The fields that are reached from the `messages` by the field numbers in `path`.
fn descend<'a>(mut messages: Vec<Field<'a>>, path: &[u32]) -> Decoded<Vec<Field<'a>>> {
    for &number in path {
        for message in std::mem::take(&mut messages) {
            for field in fields(message.bytes()?) {
                messages.extend(Some(field?).filter(|field| field.number == number));
            }
        }
    }
    Ok(messages)
}
