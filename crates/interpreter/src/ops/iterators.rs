//! Datasets and iterators. No dataset is computed: its elements are given, or made up.

use crate::call::{Builtin, Call, one};
use crate::key::Key;
use crate::stand_in;
use crate::state::Content;
use crate::value::Value;
use atoll_dialect_tf::attrs;
use atoll_ir_core::{Attr, Type};
use atoll_kernels::Result;

/// How many elements are made up for an op that reads until there are no more.
const MADE_UP_LENGTH: usize = 3;

pub(super) fn find(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "Iterator"
        | "IteratorV2"
        | "OneShotIterator"
        | "AnonymousIterator"
        | "AnonymousIteratorV2"
        | "AnonymousIteratorV3" => {
            |call| Ok(vec![Value::Handle(call.named_resource(None)), Value::Opaque(Key::default())])
        }
        "MakeIterator" => |call| {
            let (dataset, id) = (call.state.contents(&call.inputs[..1]), call.touch(1, true)?);
            call.state.resources[id.0].content = Content::Iterator(0, Some(dataset.structure));
            Ok(Vec::new())
        },
        "DeleteIterator" => |_| Ok(Vec::new()),
        "IteratorGetNext" | "IteratorGetNextSync" => |call| {
            let types = call.ir.result_types(call.op);
            Ok(next(call, &types, usize::MAX)?.unwrap_or_default())
        },
        "IteratorGetNextAsOptional" => |call| {
            let element = next(call, &declared_types(call), MADE_UP_LENGTH)?;
            one(Value::Optional(element.map(Into::into)))
        },
        _ if is_dataset(kind) => |call| {
            let (label, operands) = (stand_in::label(call), call.state.contents(&call.inputs));
            one(Value::Opaque(call.state.world.ask(label, operands)?))
        },
        _ => return None,
    })
}

/// Whether ops of this kind make a dataset, and nothing else.
fn is_dataset(kind: &str) -> bool {
    let stem = kind.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('V');
    stem.ends_with("Dataset")
        && !["Reduce", "Save", "Register"].iter().any(|verb| kind.starts_with(verb))
}

/// The types of an element, as the attributes `output_types` and `output_shapes` give them.
fn declared_types(call: &Call<'_>) -> Vec<Type> {
    let list = |key| call.ir.array_attr(call.op, key).unwrap_or_default();
    let ty = |(element, shape): (&Attr, &Attr)| {
        Some(Type::shaped(attrs::as_shape(shape)?.as_deref(), element.as_type()?))
    };
    list("output_types").iter().zip(list("output_shapes")).filter_map(ty).collect()
}

/// The next element of the first operand, of which there are `length` unless they are given.
fn next(call: &mut Call<'_>, types: &[Type], length: usize) -> Result<Option<Vec<Value>>> {
    let id = call.touch(0, true)?;
    let resource = &mut call.state.resources[id.0];
    let (index, dataset) = match resource.content {
        Content::Iterator(index, dataset) => (index, dataset),
        _ => (0, None),
    };
    resource.content = Content::Iterator(index + 1, dataset);
    let (name, world) = (resource.name.to_string(), &mut call.state.world);
    let source = match (world.given_elements(&name), dataset) {
        (Some(given), _) if length < usize::MAX && index >= given => return Ok(None),
        (Some(_), _) => name,
        (None, _) if index >= length => return Ok(None),
        (None, dataset) => {
            call.state.trace.drawn_sources.insert(name.clone());
            dataset.map_or(name, |dataset| format!("dataset {:x}", dataset.0))
        }
    };
    Ok(Some(world.element(&source, index, types)?.into_iter().map(Value::Array).collect()))
}
