//! What is known of each kind of node: its inputs, outputs and defaults, and the op it becomes.

use crate::legacy::proto::{ArgDef, OpDef};
use crate::legacy::value::{self, Converted, Problem, element_type};
use atoll_dialect_tf::signature::{Arg, Signature};
use atoll_dialect_tf::{Tf, types};
use atoll_ir_core::{Attr, Dict, Key, Type, intern};
use smallvec::SmallVec;

/// The most tensors that one node may take or give.
pub(crate) const MAX_TENSORS: usize = 1 << 20;

pub(crate) type Types = SmallVec<[Type; 4]>;

pub(crate) struct OpType<'a> {
    pub inputs: Vec<ArgDef<'a>>,
    pub outputs: Vec<ArgDef<'a>>,
    pub defaults: Vec<(Key, Attr)>,
    pub is_stateful: bool,
    /// The attributes that its op does not store, as its types say the same.
    pub derived: Vec<Key>,
}

impl<'a> OpType<'a> {
    /// The kind called `name` in TensorFlow's registry.
    pub fn registered(name: &str) -> Option<OpType<'static>> {
        let signature = Signature::find(name)?;
        let args = || signature.inputs().chain(signature.outputs());
        let mut derived = Vec::new();
        if let Some(kind) = Tf::from_name(&format!("tf.{name}")) {
            if !matches!(kind, Tf::XlaSparseGradientsStack | Tf::XlaSparseActivationsUnstack) {
                derived.extend(
                    args()
                        .flat_map(|arg| [arg.type_attr(), arg.number_attr(), arg.type_list_attr()])
                        .flatten(),
                );
            }
            derived.extend(said_by_results(kind));
            derived.retain(|key| !kind.def().properties().contains(key));
        }
        Some(OpType {
            inputs: signature.inputs().map(arg_def).collect(),
            outputs: signature.outputs().map(arg_def).collect(),
            defaults: signature
                .attrs()
                .filter_map(|attr| Some((attr.name(), attr.default()?)))
                .collect(),
            is_stateful: signature.is_stateful(),
            derived,
        })
    }

    /// A kind that the file defines: a function or a custom op.
    pub fn defined(def: &OpDef<'a>) -> OpType<'a> {
        let default = |(name, value): (crate::legacy::proto::Text<'_>, _)| {
            (!name.is_empty()).then_some((intern(&name), value::read(value).ok()?))
        };
        OpType {
            inputs: def.inputs.clone(),
            outputs: def.outputs.clone(),
            defaults: def.defaults().filter_map(default).collect(),
            is_stateful: def.is_stateful,
            derived: Vec::new(),
        }
    }
}

fn arg_def(arg: Arg) -> ArgDef<'static> {
    ArgDef {
        name: arg.name().into(),
        data_type: arg.data_type().unwrap_or(0),
        type_attr: arg.type_attr().unwrap_or("").into(),
        number_attr: arg.number_attr().unwrap_or("").into(),
        type_list_attr: arg.type_list_attr().unwrap_or("").into(),
        is_ref: arg.is_ref(),
        rest: Vec::new(),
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

impl ArgDef<'_> {
    /// How many tensors this stands for on a node with `attrs`, if they say.
    pub fn count(&self, attrs: &Dict) -> Option<usize> {
        if !self.number_attr.is_empty() {
            attrs.get(&self.number_attr)?.as_int()?.try_into().ok()
        } else if !self.type_list_attr.is_empty() {
            Some(attrs.get(&self.type_list_attr)?.as_array()?.len())
        } else {
            Some(1)
        }
    }

    /// Adds the element type of each tensor that this stands for on a node with `attrs`.
    pub fn add_types(&self, attrs: &Dict, out: &mut Types) -> Converted {
        let lacks =
            |name: &str, kind: &str| Problem(format!("needs the attribute `{name}`, {kind}"));
        let start = out.len();
        if !self.type_list_attr.is_empty() {
            let listed = attrs.get(&self.type_list_attr).and_then(Attr::as_array);
            let types =
                listed.and_then(|items| items.iter().map(Attr::as_type).collect::<Option<Types>>());
            out.extend(types.ok_or_else(|| lacks(&self.type_list_attr, "a list of types"))?);
        } else {
            let count = self.count(attrs).filter(|&count| count <= MAX_TENSORS);
            let count = count.ok_or_else(|| {
                lacks(&self.number_attr, &format!("a count from 0 to {MAX_TENSORS}"))
            })?;
            for _ in 0..count {
                out.push(match &*self.type_attr {
                    "" => element_type(self.data_type.into())?,
                    name => attrs
                        .get(name)
                        .and_then(Attr::as_type)
                        .ok_or_else(|| lacks(name, "a type"))?,
                });
            }
        }
        if self.is_ref {
            out[start..].iter_mut().for_each(|ty| *ty = types::to_ref(*ty).unwrap_or(*ty));
        }
        Ok(())
    }
}

/// The element types of the tensors of all `args`.
pub(crate) fn types_of(args: &[ArgDef<'_>], attrs: &Dict) -> Converted<Types> {
    let mut all = Types::new();
    args.iter().try_for_each(|arg| arg.add_types(attrs, &mut all)).map(|()| all)
}
