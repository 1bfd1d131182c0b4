//! `FunctionDef` and `OpDef`.

use super::{Attrs, Decoded, Node, Text, pair, text, text_pair, write_all, write_text_pairs};
use crate::legacy::wire::{Field, Writer, fields};

#[derive(Clone, Default)]
pub(crate) struct Function<'a> {
    pub signature: OpDef<'a>,
    pub nodes: Vec<Node<'a>>,
    /// Each output, and the tensor that it returns.
    pub returns: Vec<(Text<'a>, Text<'a>)>,
    /// Each control output, and the node that it waits for.
    pub control_returns: Vec<(Text<'a>, Text<'a>)>,
    pub attrs: Attrs<'a>,
    /// By the index of the argument.
    pub arg_attrs: Vec<(usize, Attrs<'a>)>,
    /// By the index of the argument, a number that those share which are one resource.
    pub resource_ids: Vec<(usize, i64)>,
    pub rest: Vec<Field<'a>>,
}

#[derive(Clone, Default)]
pub(crate) struct OpDef<'a> {
    pub name: Text<'a>,
    pub inputs: Vec<ArgDef<'a>>,
    pub outputs: Vec<ArgDef<'a>>,
    pub is_stateful: bool,
    pub control_outputs: Vec<Text<'a>>,
    pub rest: Vec<Field<'a>>,
}

/// An input or an output, which may stand for any number of tensors. What is absent is empty or 0.
#[derive(Clone, Default)]
pub(crate) struct ArgDef<'a> {
    pub name: Text<'a>,
    pub data_type: i32,
    pub type_attr: Text<'a>,
    pub number_attr: Text<'a>,
    pub type_list_attr: Text<'a>,
    pub is_ref: bool,
    pub rest: Vec<Field<'a>>,
}

impl<'a> Function<'a> {
    pub fn name(&self) -> &str {
        &self.signature.name
    }

    pub fn without_nodes(&self) -> Self {
        Function {
            signature: self.signature.clone(),
            nodes: Vec::new(),
            returns: self.returns.clone(),
            control_returns: self.control_returns.clone(),
            attrs: self.attrs.clone(),
            arg_attrs: self.arg_attrs.clone(),
            resource_ids: self.resource_ids.clone(),
            rest: self.rest.clone(),
        }
    }

    pub fn decode(bytes: &'a [u8]) -> Decoded<Self> {
        let mut function = Function::default();
        let int = |field: Option<Field<'_>>| field.map_or(Ok(0), Field::int);
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => function.signature = OpDef::decode(field.bytes()?)?,
                3 => function.nodes.push(Node::decode(field.bytes()?)?),
                4 => function.returns.push(text_pair(field)?),
                5 => function.attrs.decode_entry(field)?,
                6 => function.control_returns.push(text_pair(field)?),
                7 => {
                    let ([index, value], mut attrs) = (pair(field)?, Attrs::default());
                    fields(value.map_or(Ok(&[][..]), Field::bytes)?)
                        .try_for_each(|entry| attrs.decode_entry(entry?))?;
                    function.arg_attrs.push((int(index)? as usize, attrs));
                }
                8 => {
                    let [index, id] = pair(field)?.map(int);
                    function.resource_ids.push((index? as usize, id?));
                }
                _ => function.rest.push(field),
            }
        }
        Ok(function)
    }

    pub fn encode(&self, w: &mut Writer) {
        w.message(1, |w| self.signature.encode(w));
        self.nodes.iter().for_each(|node| w.message(3, |w| node.encode(w)));
        write_text_pairs(w, 4, &self.returns);
        self.attrs.encode(w, 5);
        write_text_pairs(w, 6, &self.control_returns);
        for (index, attrs) in &self.arg_attrs {
            w.message(7, |w| {
                w.int(1, *index as i64);
                w.message(2, |w| attrs.encode(w, 1));
            });
        }
        for &(index, id) in &self.resource_ids {
            w.message(8, |w| {
                w.int(1, index as i64);
                w.int(2, id);
            });
        }
        write_all(w, &self.rest);
    }
}

impl<'a> OpDef<'a> {
    pub fn decode(bytes: &'a [u8]) -> Decoded<Self> {
        let mut op = OpDef::default();
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => op.name = text(field)?,
                2 => op.inputs.push(ArgDef::decode(field.bytes()?)?),
                3 => op.outputs.push(ArgDef::decode(field.bytes()?)?),
                17 => op.is_stateful = field.int()? != 0,
                20 => op.control_outputs.push(text(field)?),
                _ => op.rest.push(field),
            }
        }
        Ok(op)
    }

    /// The name and the encoded default of each attribute that has one.
    pub fn defaults(&self) -> impl Iterator<Item = (Text<'a>, &'a [u8])> {
        self.rest.iter().filter(|field| field.number == 4).filter_map(|attr| {
            let part =
                |number| fields(attr.bytes().ok()?).flatten().find(|field| field.number == number);
            Some((text(part(1)?).ok()?, part(3)?.bytes().ok()?))
        })
    }

    fn encode(&self, w: &mut Writer) {
        w.nonempty(1, &*self.name);
        self.inputs.iter().for_each(|arg| w.message(2, |w| arg.encode(w)));
        self.outputs.iter().for_each(|arg| w.message(3, |w| arg.encode(w)));
        w.nonzero(17, self.is_stateful.into());
        self.control_outputs.iter().for_each(|name| w.bytes(20, &**name));
        write_all(w, &self.rest);
    }
}

impl<'a> ArgDef<'a> {
    fn decode(bytes: &'a [u8]) -> Decoded<Self> {
        let mut arg = ArgDef::default();
        for field in fields(bytes) {
            let field = field?;
            match field.number {
                1 => arg.name = text(field)?,
                3 => arg.data_type = field.int()? as i32,
                4 => arg.type_attr = text(field)?,
                5 => arg.number_attr = text(field)?,
                6 => arg.type_list_attr = text(field)?,
                16 => arg.is_ref = field.int()? != 0,
                _ => arg.rest.push(field),
            }
        }
        Ok(arg)
    }

    fn encode(&self, w: &mut Writer) {
        w.nonempty(1, &*self.name);
        w.nonzero(3, self.data_type.into());
        w.nonempty(4, &*self.type_attr);
        w.nonempty(5, &*self.number_attr);
        w.nonempty(6, &*self.type_list_attr);
        w.nonzero(16, self.is_ref.into());
        write_all(w, &self.rest);
    }
}
