//! What is known of each kind of node: its inputs, outputs and defaults, and the op it becomes.

use crate::value::{self, Converted, Problem, element_type};
use atoll_dialect_tf::signature::{self, Signature};
use atoll_dialect_tf::{Tf, types};
use atoll_ir_core::{Attr, Dict, Key, Type, intern};
use atoll_proto::{OpDef, op_def};
use smallvec::SmallVec;
use std::ops::Range;

/// The most tensors that one node may take or give.
pub(crate) const MAX_TENSORS: usize = 1 << 20;

pub(crate) type Types = SmallVec<[Type; 4]>;

pub(crate) struct OpType {
    pub inputs: Vec<Arg>,
    pub outputs: Vec<Arg>,
    pub defaults: Vec<(Key, Attr)>,
    pub is_stateful: bool,
    /// The attributes that its op does not store, as its types say the same.
    pub derived: Vec<Key>,
}

/// An input or an output, which may stand for any number of tensors. What is absent is empty or 0.
#[derive(Clone)]
pub(crate) struct Arg {
    pub name: String,
    pub data_type: i32,
    pub type_attr: String,
    pub number_attr: String,
    pub type_list_attr: String,
    pub is_ref: bool,
}

impl OpType {
    /// The kind called `name` in TensorFlow's registry.
    pub(crate) fn registered(name: &str) -> Option<OpType> {
        let signature = Signature::find(name)?;
        let mut derived = Vec::new();
        if let Some(kind) = Tf::from_name(&format!("tf.{name}")) {
            if !matches!(kind, Tf::XlaSparseGradientsStack | Tf::XlaSparseActivationsUnstack) {
                for arg in signature.inputs().chain(signature.outputs()) {
                    let keys = [arg.type_attr(), arg.number_attr(), arg.type_list_attr()];
                    derived.extend(keys.into_iter().flatten());
                }
            }
            derived.extend(said_by_results(kind));
            derived.retain(|key| !kind.def().properties().contains(key));
        }
        Some(OpType {
            inputs: signature.inputs().map(Arg::registered).collect(),
            outputs: signature.outputs().map(Arg::registered).collect(),
            defaults: signature
                .attrs()
                .filter_map(|attr| Some((attr.name(), attr.default()?)))
                .collect(),
            is_stateful: signature.is_stateful(),
            derived,
        })
    }

    /// A kind that the file defines: a function or a custom op.
    pub(crate) fn defined(def: &OpDef) -> OpType {
        let default = |attr: &op_def::AttrDef| {
            let value = value::read(attr.default_value.as_option()?).ok()?;
            if attr.name.is_empty() { None } else { Some((intern(&attr.name), value)) }
        };
        OpType {
            inputs: def.input_arg.iter().map(Arg::defined).collect(),
            outputs: def.output_arg.iter().map(Arg::defined).collect(),
            defaults: def.attr.iter().filter_map(default).collect(),
            is_stateful: def.is_stateful,
            derived: Vec::new(),
        }
    }

    /// Which tensors of a node with `attrs` the output called `name` stands for.
    pub(crate) fn output_range(&self, name: &str, attrs: &Dict) -> Option<Range<usize>> {
        let mut start = 0_usize;
        for output in &self.outputs {
            let end = start.checked_add(output.count(attrs)?)?;
            if output.name == name {
                return Some(start..end);
            }
            start = end;
        }
        None
    }
}

/// The attributes of `kind` that repeat the shapes of its results, or what those hold.
pub(crate) fn said_by_results(kind: Tf) -> &'static [Key] {
    use Tf::*;
    match kind {
        If
        | Case
        | While
        | IteratorGetNext
        | IteratorGetNextSync
        | MultiDeviceIteratorGetNextFromShard
        | OptionalGetValue
        | UncompressElement => &["output_shapes"],
        InfeedDequeueTuple => &["shapes"],
        PlaceholderWithDefault => &["shape"],
        VarHandleOp => &["dtype", "shape"],
        TensorListReserve | EmptyTensorList => &["element_dtype"],
        _ => &[],
    }
}

impl Arg {
    fn registered(arg: signature::Arg) -> Arg {
        Arg {
            name: arg.name().into(),
            data_type: arg.data_type().unwrap_or(0),
            type_attr: arg.type_attr().unwrap_or("").into(),
            number_attr: arg.number_attr().unwrap_or("").into(),
            type_list_attr: arg.type_list_attr().unwrap_or("").into(),
            is_ref: arg.is_ref(),
        }
    }

    fn defined(arg: &op_def::ArgDef) -> Arg {
        Arg {
            name: arg.name.clone(),
            data_type: arg.r#type.to_i32(),
            type_attr: arg.type_attr.clone(),
            number_attr: arg.number_attr.clone(),
            type_list_attr: arg.type_list_attr.clone(),
            is_ref: arg.is_ref,
        }
    }

    /// How many tensors this stands for on a node with `attrs`, if they say.
    pub(crate) fn count(&self, attrs: &Dict) -> Option<usize> {
        if !self.number_attr.is_empty() {
            attrs.get(&self.number_attr)?.as_int()?.try_into().ok()
        } else if !self.type_list_attr.is_empty() {
            Some(attrs.get(&self.type_list_attr)?.as_array()?.len())
        } else {
            Some(1)
        }
    }

    /// Adds the element type of each tensor that this stands for on a node with `attrs`.
    fn add_types(&self, attrs: &Dict, out: &mut Types) -> Converted {
        let lacks =
            |name: &str, kind: &str| Problem(format!("needs the attribute `{name}`, {kind}"));
        let given = |ty: Type| if self.is_ref { types::to_ref(ty).unwrap_or(ty) } else { ty };
        if !self.type_list_attr.is_empty() {
            let lacks = || lacks(&self.type_list_attr, "a list of types");
            for item in
                attrs.get(&self.type_list_attr).and_then(Attr::as_array).ok_or_else(lacks)?
            {
                out.push(given(item.as_type().ok_or_else(lacks)?));
            }
            return Ok(());
        }
        let Some(count @ ..=MAX_TENSORS) = self.count(attrs) else {
            return Err(lacks(&self.number_attr, &format!("a count from 0 to {MAX_TENSORS}")));
        };
        if count > 0 {
            let ty = match &*self.type_attr {
                "" => element_type(self.data_type)?,
                key => {
                    attrs.get(key).and_then(Attr::as_type).ok_or_else(|| lacks(key, "a type"))?
                }
            };
            out.extend(std::iter::repeat_n(given(ty), count));
        }
        Ok(())
    }
}

/// The element types of the tensors of all `args`.
pub(crate) fn types_of(args: &[Arg], attrs: &Dict) -> Converted<Types> {
    let mut all = Types::new();
    for arg in args {
        arg.add_types(attrs, &mut all)?;
    }
    Ok(all)
}
