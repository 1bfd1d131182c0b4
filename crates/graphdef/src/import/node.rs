//! Works out the attributes, the device and the location for one node.

use super::error::error_at;
use super::kind::{NodeKind, Source};
use super::library::Library;
use crate::keys::{NO_SHAPE_INFERENCE, OUTPUT_SHAPES};
use crate::op_type::Arg;
use atoll_dialect_device::DeviceName;
use atoll_dialect_executor::NextIterationSink;
use atoll_dialect_tf::{Tf, TfTraits, attrs, keys};
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, intern};
use atoll_proto::NodeDef;

/// All the attributes of `node`, with the defaults of those that it leaves out.
pub(super) fn read_attrs(node: &NodeDef, library: &mut Library<'_>) -> Result<Dict> {
    let mut entries = Vec::new();
    if let Some(ty) = &library.kind(&node.op).ty {
        entries
            .extend(ty.defaults.iter().filter(|(key, _)| !node.attr.contains_key(*key)).cloned());
    }
    for (name, value) in &node.attr {
        if name.is_empty() {
            return Err(error_at(&node.name, "has an attribute with no name"));
        }
        let attr = library.value(value).map_err(|problem| {
            error_at(&node.name, format_args!("has a bad attribute `{name}`: {problem}"))
        })?;
        let Some((function, function_attrs)) = attrs::as_func(&attr) else {
            entries.push((library.key(name), attr));
            continue;
        };
        // Ops take a plain symbol, so the attributes for the function stand beside it.
        for (key, value) in function_attrs.iter() {
            entries.push((intern(&format!("{name}.{key}")), value.clone()));
        }
        if !function.is_empty() {
            entries.push((library.key(name), Attr::symbol(function)));
        }
    }
    Ok(Dict::from_entries(entries))
}

/// The attributes that the op for `node` stores, out of `all` that the node has.
pub(super) fn stored_attrs(
    node: &NodeDef,
    kind: &NodeKind,
    all: &Dict,
    library: &mut Library<'_>,
) -> Result<Vec<(Key, Attr)>> {
    let derived = kind.ty.as_ref().map_or(&[][..], |ty| &ty.derived);
    let mut entries = all.entries().to_vec();
    entries.retain(|(key, _)| *key != OUTPUT_SHAPES && !derived.contains(key));
    let (Some(tf), Some(ty)) = (Tf::from_def(kind.def), &kind.ty) else { return Ok(entries) };

    if kind.source == Source::Function {
        let callee = library.symbol(&node.op).map_err(|problem| error_at(&node.name, problem))?;
        entries.push((keys::F, Attr::symbol(callee)));
        if !all.contains(NO_SHAPE_INFERENCE) {
            entries.push((NO_SHAPE_INFERENCE, false.into()));
        }
    }
    if matches!(tf, Tf::If | Tf::Case | Tf::While) {
        entries.push((keys::IS_STATELESS, node.op.starts_with("Stateless").into()));
    }
    if tf == Tf::While && all.get("output_shapes").and_then(|all| all.as_array()?.first()).is_some()
    {
        entries.push((keys::SHAPE_INVARIANT, Attr::Unit));
    }
    if tf == Tf::StringFormat {
        // The op has a property that the node lacks.
        let defaults = kind.def.defaults();
        entries.extend(defaults.entries().iter().filter(|(key, _)| !all.contains(key)).cloned());
    }
    if tf.traits().contains(TfTraits::OPERAND_SEGMENTS) {
        entries.push((OPERAND_SEGMENT_SIZES, segment_sizes(&ty.inputs, all)));
    }
    if tf.traits().contains(TfTraits::RESULT_SEGMENTS) {
        entries.push((RESULT_SEGMENT_SIZES, segment_sizes(&ty.outputs, all)));
    }
    Ok(entries)
}

fn segment_sizes(args: &[Arg], attrs: &Dict) -> Attr {
    let sizes = Vec::from_iter(args.iter().map(|arg| arg.count(attrs).unwrap_or(0) as i64));
    Attr::dense_array(Type::I32, &sizes)
}

/// The usual spelling of the node's device. A task alone means its first CPU.
pub(super) fn device(node: &NodeDef) -> Result<Attr> {
    let Some(mut name) = DeviceName::parse(&node.device) else {
        let problem = format!("is placed on `{}`, which is no device name", node.device);
        return Err(error_at(&node.name, problem)
            .help("a full name looks like /job:worker/replica:0/task:0/device:TPU:0"));
    };
    if !node.device.is_empty() {
        name.kind.get_or_insert("CPU");
        name.index.get_or_insert(0);
    }
    Ok(name.to_string().into())
}

/// The kind of the node, the nodes that it was made from, and last its own name. A name in a
/// function ends in `@` and the function's name.
pub(super) fn location(node: &NodeDef, kind: &NodeKind, function: Option<&str>) -> Loc {
    let named = |name: &str, function: Option<&str>| match function {
        None | Some("") => Loc::named(name, Loc::Unknown),
        Some(function) => Loc::named([name, "@", function].concat(), Loc::Unknown),
    };
    let info = &node.experimental_debug_info;
    let names =
        if kind.def == NextIterationSink::DEF { &[][..] } else { &info.original_node_names };
    let mut functions = info.original_func_names.iter().map(String::as_str);
    let originals = names.iter().map(|name| named(name, functions.next()));
    let own = named(&node.name, function);
    Loc::fused([kind.label.clone()].into_iter().chain(originals).chain([own]))
}
