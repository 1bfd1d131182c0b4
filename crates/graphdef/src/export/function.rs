//! Writes a function of the library.

use super::entry::{self, argument_attrs};
use super::names::{self, Names};
use super::nodes::{Exporter, encode_attrs, graph_of};
use crate::proto::{ArgDef, Function, OpDef};
use crate::value::{Problem, data_type};
use atoll_dialect_executor::{control_inputs, data_inputs};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

pub(super) fn export<'m>(ir: &'m Body, exporter: &mut Exporter<'m>) -> Result<Function<'m>> {
    let fail =
        |problem: Problem| ir.error(ir.root(), format_args!("cannot be exported: {problem}"));
    let graph = graph_of(ir)?;
    let (signature, mut names) = signature(ir)?;
    let args = Vec::from_iter(signature.inputs.iter().map(|arg| arg.name.to_string()));
    let nodes = exporter.nodes(ir, graph, &args, &mut names, true)?;
    let mut function = Function { signature, ..Function::default() };

    let fetch = graph.fetch(ir);
    let returns = function.signature.outputs.iter().zip(data_inputs(ir, fetch));
    function.returns = returns
        .map(|(output, &value)| (output.name.clone(), nodes.tensor(value).to_owned().into()))
        .collect();
    let mut controls = Vec::from_iter(
        control_inputs(ir, fetch)
            .iter()
            .map(|&control| nodes.tensor(control).trim_start_matches('^').to_owned()),
    );
    controls.sort_unstable();
    controls.dedup();
    function.control_returns =
        controls.iter().map(|name| (name.clone().into(), name.clone().into())).collect();
    function.signature.control_outputs = controls.into_iter().map(Into::into).collect();
    function.nodes = nodes.nodes;

    let own = [keys::IS_STATEFUL, keys::ENTRY_FUNCTION, crate::GRADIENT];
    let attrs = ir.attrs(ir.root()).iter().filter(|(key, _)| !own.contains(key));
    function.attrs =
        encode_attrs(attrs.filter_map(|(key, value)| Some((key.strip_prefix("tf.")?, value))))
            .map_err(fail)?;
    for (index, (&ty, attrs)) in ir.func_inputs().iter().zip(ir.all_arg_attrs()).enumerate() {
        function.resource_ids.extend(
            attrs.get(keys::RESOURCE_ARG_UNIQUE_ID).and_then(Attr::as_int).map(|id| (index, id)),
        );
        let attrs = argument_attrs(ty, &attrs);
        function.arg_attrs.push((
            index,
            encode_attrs(attrs.iter().filter(|(key, _)| key.starts_with('_'))).map_err(fail)?,
        ));
    }
    Ok(function)
}

/// The inputs and outputs of a function, and the names that they take.
pub(super) fn signature(ir: &Body) -> Result<(OpDef<'static>, Names)> {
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
            Ok(ArgDef { name: name.into(), data_type, ..ArgDef::default() })
        };
        ends.iter().zip(types).map(arg).collect::<Result<Vec<_>>>()
    };
    let (inputs, outputs) = (args(inputs, ir.func_inputs())?, args(outputs, ir.func_results())?);
    let (name, is_stateful) =
        (ir.func_name().to_string().into(), ir.has_attr(ir.root(), keys::IS_STATEFUL));
    Ok((OpDef { name, inputs, outputs, is_stateful, ..OpDef::default() }, taken))
}
