//! Writes a function of the library.

use super::entry::{self, argument_attrs};
use super::names::{self, Names};
use super::nodes::{Exporter, graph_of};
use crate::value::{Problem, data_type};
use atoll_dialect_executor::{control_inputs, data_inputs};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;
use atoll_proto::function_def::ArgAttrs;
use atoll_proto::op_def::ArgDef;
use atoll_proto::{FunctionDef, OpDef};

pub(super) fn export(ir: &Body, exporter: &mut Exporter<'_>) -> Result<FunctionDef> {
    let fail =
        |problem: Problem| ir.error(ir.root(), format_args!("cannot be exported: {problem}"));
    let graph = graph_of(ir)?;
    let (mut signature, mut names) = signature(ir)?;
    let args = Vec::from_iter(signature.input_arg.iter().map(|arg| arg.name.to_string()));
    let nodes = exporter.nodes(ir, graph, &args, &mut names, true)?;
    let mut function = FunctionDef::default();

    let fetch = graph.fetch(ir);
    for (output, &value) in signature.output_arg.iter().zip(data_inputs(ir, fetch)) {
        function.ret.insert(output.name.clone(), nodes.tensor(value).to_owned());
    }
    for &control in control_inputs(ir, fetch) {
        let name = nodes.tensor(control).trim_start_matches('^');
        function.control_ret.insert(name.to_owned(), name.to_owned());
    }
    signature.control_output = function.control_ret.keys().cloned().collect();
    function.signature = signature.into();
    function.node_def = nodes.nodes;

    let own = [keys::IS_STATEFUL, keys::ENTRY_FUNCTION, crate::GRADIENT];
    let attrs = ir.attrs(ir.root()).iter().filter(|(key, _)| !own.contains(key));
    let attrs = attrs.filter_map(|(key, value)| Some((key.strip_prefix("tf.")?, value)));
    function.attr = exporter.encode_attrs(attrs).map_err(fail)?;
    for (index, (&ty, attrs)) in (0..).zip(ir.func_inputs().iter().zip(ir.all_arg_attrs())) {
        if let Some(id) = attrs.get(keys::RESOURCE_ARG_UNIQUE_ID).and_then(Attr::as_int) {
            function.resource_arg_unique_id.insert(index, id as u32);
        }
        let attrs = argument_attrs(ty, &attrs);
        let optional = attrs.iter().filter(|(key, _)| key.starts_with('_'));
        let attr = exporter.encode_attrs(optional).map_err(fail)?;
        function.arg_attr.insert(index, ArgAttrs { attr, ..ArgAttrs::default() });
    }
    Ok(function)
}

/// The inputs and outputs of a function, and the names that they take.
pub(super) fn signature(ir: &Body) -> Result<(OpDef, Names)> {
    let (mut taken, mut plain) = (Names::default(), Names::default());
    let [inputs, outputs] = entry::end_names(ir, &mut taken)?;
    let mut args = |ends: Vec<String>, types: &[Type]| {
        let arg = |(name, &ty): (&String, _)| {
            let data_type = data_type(ty).map_err(|problem| {
                ir.error(ir.root(), format_args!("cannot be exported: {problem}"))
            })?;
            let name = plain.unique(&names::for_signature(name), "_");
            if !taken.contains(&name) {
                taken.unique(&name, "");
            }
            Ok(ArgDef { name, r#type: data_type.into(), ..ArgDef::default() })
        };
        ends.iter().zip(types).map(arg).collect::<Result<Vec<_>>>()
    };
    let (input_arg, output_arg) =
        (args(inputs, ir.func_inputs())?, args(outputs, ir.func_results())?);
    let (name, is_stateful) =
        (ir.func_name().to_string(), ir.has_attr(ir.root(), keys::IS_STATEFUL));
    Ok((OpDef { name, input_arg, output_arg, is_stateful, ..OpDef::default() }, taken))
}
