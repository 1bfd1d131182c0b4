//! Writes a function of the library.

use super::exporter::{Exporter, cannot_export};
use super::nodes::{self, Scope, graph_of};
use super::signature::{argument_attrs, signature};
use crate::colocation;
use crate::keys::{GRADIENT, INPUT_SHAPES};
use crate::value::Converted;
use atoll_dialect_executor::{control_inputs, data_inputs};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_proto::FunctionDef;
use atoll_proto::function_def::ArgAttrs;

pub(super) fn export(ir: &Body, exporter: &mut Exporter<'_>) -> Result<FunctionDef> {
    let graph = graph_of(ir)?;
    let (mut signature, mut names) = signature(ir)?;
    let args = Vec::from_iter(signature.input_arg.iter().map(|arg| arg.name.clone()));
    let body = nodes::export(ir, graph, Scope::Function, &args, &mut names, exporter)?;

    let (mut function, fetch) = (FunctionDef::default(), graph.fetch(ir));
    for (output, &value) in signature.output_arg.iter().zip(data_inputs(ir, fetch)) {
        function.ret.insert(output.name.clone(), body.tensor(value).to_owned());
    }
    for &control in control_inputs(ir, fetch) {
        let name = body.tensor(control).trim_start_matches('^');
        function.control_ret.insert(name.to_owned(), name.to_owned());
    }
    signature.control_output = function.control_ret.keys().cloned().collect();
    function.signature = signature.into();
    function.node_def = body.nodes;
    colocation::repair(&mut function.node_def, &args);
    add_attrs(&mut function, ir, exporter).map_err(|it| cannot_export(ir, ir.root(), &it))?;
    Ok(function)
}

/// Adds the attributes of the function and of its arguments.
fn add_attrs(function: &mut FunctionDef, ir: &Body, exporter: &mut Exporter<'_>) -> Converted {
    let mut left_out = vec![keys::IS_STATEFUL, keys::ENTRY_FUNCTION, GRADIENT];
    // A pass may have added or removed arguments, and TensorFlow refuses a list of another length.
    if ir.array_attr(ir.root(), INPUT_SHAPES).is_some_and(|it| it.len() != ir.func_inputs().len()) {
        left_out.push(INPUT_SHAPES);
    }
    let attrs = ir.attrs(ir.root()).iter().filter(|(key, _)| !left_out.contains(key));
    let attrs = attrs.filter_map(|(key, value)| Some((key.strip_prefix("tf.")?, value)));
    function.attr = exporter.encode_attrs(attrs)?;
    for (index, (&ty, attrs)) in (0..).zip(ir.func_inputs().iter().zip(ir.all_arg_attrs())) {
        if let Some(id) = attrs.get(keys::RESOURCE_ARG_UNIQUE_ID).and_then(Attr::as_int) {
            function.resource_arg_unique_id.insert(index, id as u32);
        }
        let attrs = argument_attrs(ty, &attrs);
        let attr = exporter.encode_attrs(attrs.iter().filter(|(key, _)| key.starts_with('_')))?;
        function.arg_attr.insert(index, ArgAttrs { attr, ..ArgAttrs::default() });
    }
    Ok(())
}
