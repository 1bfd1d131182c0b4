//! The names, types and attributes of a function's arguments and results.

use super::names::{self, Names};
use crate::keys::{HANDLE_SHAPES, HANDLE_TYPES, INPUTS, OUTPUT_SHAPES, OUTPUTS};
use crate::value::data_type;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::Key;
use atoll_ir_core::prelude::*;
use atoll_proto::op_def::ArgDef;
use atoll_proto::{OpDef, split_port};

/// The inputs and outputs of a function of the library, and the names that they take.
pub(super) fn signature(ir: &Body) -> Result<(OpDef, Names)> {
    let (mut taken, mut plain) = (Names::default(), Names::default());
    let [inputs, outputs] = end_names(ir, &mut taken)?;
    let mut args = |ends: Vec<String>, types: &[Type]| -> Result<Vec<ArgDef>> {
        let mut args = Vec::with_capacity(ends.len());
        for (name, &ty) in ends.iter().zip(types) {
            let data_type = data_type(ty).map_err(|problem| {
                ir.error(ir.root(), format_args!("cannot be exported: {problem}"))
            })?;
            let name = plain.unique(&names::for_signature(name), "_");
            taken.reserve(&name);
            args.push(ArgDef { name, r#type: data_type.into(), ..ArgDef::default() });
        }
        Ok(args)
    };
    let signature = OpDef {
        name: ir.func_name().to_string(),
        input_arg: args(inputs, ir.func_inputs())?,
        output_arg: args(outputs, ir.func_results())?,
        is_stateful: ir.has_attr(ir.root(), keys::IS_STATEFUL),
        ..OpDef::default()
    };
    Ok((signature, taken))
}

/// The names of the arguments and of the results: those of `tf.entry_function`, or the function's own.
pub(super) fn end_names(ir: &Body, names: &mut Names) -> Result<[Vec<String>; 2]> {
    let inputs = names_under(ir, INPUTS, ir.func_inputs().len(), names)?;
    Ok([inputs, names_under(ir, OUTPUTS, ir.func_results().len(), names)?])
}

fn names_under(ir: &Body, key: Key, count: usize, names: &mut Names) -> Result<Vec<String>> {
    let given = names::entry_names(ir, key);
    if given.is_empty() {
        let own = names::legal(ir.func_name());
        return Ok((0..count).map(|_| names.unique(&own, "")).collect());
    }
    if given.len() != count {
        let (list, named) = (keys::ENTRY_FUNCTION, given.len());
        let problem = format!("has {count} {key}, but its `{list}` names {named}");
        return Err(ir.error(ir.root(), problem));
    }
    Ok(given.iter().map(|tensor| names.unique(split_port(tensor).0, "")).collect())
}

/// The attributes that describe an argument of type `ty`, with those `given` to it.
pub(super) fn argument_attrs(ty: Type, given: &Dict) -> Dict {
    let shapes = |types: &[Type]| Attr::array(types.iter().map(|ty| attrs::shape(ty.shape())));
    let attrs = end_attrs(given).with(OUTPUT_SHAPES, shapes(&[ty]));
    let held = types::subtypes(ty);
    if held.is_empty() || !types::is_resource(ty) {
        return attrs;
    }
    let elements = Attr::array(held.iter().map(|ty| ty.element()));
    attrs.with(HANDLE_TYPES, elements).with(HANDLE_SHAPES, shapes(held))
}

/// The attributes of the node for an argument or a result that has those `given`.
pub(super) fn end_attrs(given: &Dict) -> Dict {
    let kept =
        given.iter().filter(|(key, _)| ![keys::ARG_DEVICE, "tf.aliasing_output"].contains(key));
    kept.map(|(key, value)| (key.strip_prefix("tf.").unwrap_or(key), value.clone())).collect()
}
