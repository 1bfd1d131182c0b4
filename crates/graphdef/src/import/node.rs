//! Works out the op, the attributes and the location for one node.

use super::error_at;
use super::library::{Library, NodeKind};
use crate::op_type::{Arg, OpType};
use atoll_dialect_device::DeviceName;
use atoll_dialect_executor::{
    ControlTrigger, Enter, Exit, LoopCond, Merge, NextIterationSink, Switch, SwitchN,
};
use atoll_dialect_tf::{Tf, TfTraits, attrs, keys};
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, OpDef, intern};
use atoll_proto::NodeDef;

/// The op that a node of this kind becomes.
pub(super) fn op_for(op: &str) -> &'static OpDef {
    match op {
        "Switch" | "RefSwitch" => Switch::DEF,
        "_SwitchN" => SwitchN::DEF,
        "Merge" | "RefMerge" => Merge::DEF,
        "Enter" | "RefEnter" => Enter::DEF,
        "Exit" | "RefExit" => Exit::DEF,
        "NextIteration" | "RefNextIteration" => NextIterationSink::DEF,
        "LoopCond" => LoopCond::DEF,
        "ControlTrigger" => ControlTrigger::DEF,
        "StatelessIf" => Tf::If.def(),
        "StatelessCase" => Tf::Case.def(),
        "StatelessWhile" => Tf::While.def(),
        _ => {
            let name = format!("tf.{op}");
            atoll_dialect_tf::op_def(&name)
        }
    }
}

/// All the attributes of `node`, with the defaults of those that it leaves out.
pub(super) fn read_attrs(
    node: &NodeDef,
    kind: &NodeKind,
    library: &mut Library<'_>,
) -> Result<Dict> {
    let defaults =
        kind.ty.iter().flat_map(|ty| &ty.defaults).filter(|(key, _)| !node.attr.contains_key(*key));
    let mut entries = Vec::from_iter(defaults.cloned());
    for (name, value) in &node.attr {
        if name.is_empty() {
            return Err(error_at(&node.name, "has an attribute with no name"));
        }
        let attr = library.value(value).map_err(|problem| {
            error_at(&node.name, format_args!("has a bad attribute `{name}`: {problem}"))
        })?;
        match attrs::as_func(&attr) {
            // Ops take a plain symbol, so the attributes for the function stand beside it.
            Some((function, for_it)) => {
                entries.extend(
                    for_it
                        .iter()
                        .map(|(key, value)| (intern(&format!("{name}.{key}")), value.clone())),
                );
                entries.extend(
                    (!function.is_empty()).then(|| (library.key(name), Attr::symbol(function))),
                );
            }
            None => entries.push((library.key(name), attr)),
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
    let is_stored =
        |(key, _): &&(Key, Attr)| *key != crate::OUTPUT_SHAPES && !derived.contains(key);
    let mut entries = Vec::from_iter(all.entries().iter().filter(is_stored).cloned());
    let Some(tf) = Tf::from_def(kind.def) else { return Ok(entries) };
    if kind.is_function {
        const NO_SHAPE_INFERENCE: Key = "_disable_call_shape_inference";
        let callee = library.symbol(&node.op).map_err(|problem| error_at(&node.name, problem))?;
        entries.push((keys::F, Attr::symbol(callee)));
        entries.extend(
            (!all.contains(NO_SHAPE_INFERENCE)).then_some((NO_SHAPE_INFERENCE, false.into())),
        );
    } else if matches!(tf, Tf::If | Tf::Case | Tf::While) {
        entries.push((keys::IS_STATELESS, node.op.starts_with("Stateless").into()));
        let has_shapes = all
            .get("output_shapes")
            .and_then(Attr::as_array)
            .is_some_and(|shapes| !shapes.is_empty());
        entries
            .extend((tf == Tf::While && has_shapes).then_some((keys::SHAPE_INVARIANT, Attr::Unit)));
    } else if tf == Tf::StringFormat {
        // The op has a property that the node lacks.
        let defaults = kind.def.defaults();
        entries.extend(defaults.entries().iter().filter(|(key, _)| !all.contains(key)).cloned());
    } else if let Some(OpType { inputs, outputs, .. }) = &kind.ty {
        let sizes = |args: &[Arg]| {
            Attr::dense_array(
                Type::I32,
                &Vec::from_iter(args.iter().map(|arg| arg.count(all).unwrap_or(0) as i64)),
            )
        };
        entries.extend(
            tf.traits()
                .contains(TfTraits::OPERAND_SEGMENTS)
                .then(|| (OPERAND_SEGMENT_SIZES, sizes(inputs))),
        );
        entries.extend(
            tf.traits()
                .contains(TfTraits::RESULT_SEGMENTS)
                .then(|| (RESULT_SEGMENT_SIZES, sizes(outputs))),
        );
    }
    Ok(entries)
}

/// The usual spelling of the node's device. A task alone means its first CPU.
pub(super) fn device(node: &NodeDef) -> Result<Attr> {
    let Some(mut name) = DeviceName::parse(&node.device) else {
        return Err(error_at(
            &node.name,
            format_args!("is placed on `{}`, which is no device name", node.device),
        )
        .help("a full name looks like /job:worker/replica:0/task:0/device:TPU:0"));
    };
    if !node.device.is_empty() {
        (name.kind, name.index) = (name.kind.or(Some("CPU")), name.index.or(Some(0)));
    }
    Ok(name.to_string().into())
}

/// The kind of the node, the nodes that it was made from, and last its own name. A name in a
/// function ends in `@` and the function's name.
pub(super) fn location(node: &NodeDef, kind: &NodeKind, function: Option<&str>) -> Loc {
    let named = |name: &[u8], function: Option<&[u8]>| match function {
        Some(function) if !function.is_empty() => {
            Loc::named([name, b"@", function].concat(), Loc::Unknown)
        }
        _ => Loc::named(name, Loc::Unknown),
    };
    let info = &node.experimental_debug_info;
    let names =
        if kind.def == NextIterationSink::DEF { &[][..] } else { &info.original_node_names };
    let mut functions = info.original_func_names.iter().map(String::as_bytes);
    let originals = names.iter().map(|name| named(name.as_bytes(), functions.next()));
    Loc::fused(
        [kind.label.clone()]
            .into_iter()
            .chain(originals)
            .chain([named(node.name.as_bytes(), function.map(str::as_bytes))]),
    )
}
