//! Imports a function of the library.

use super::body::{self, Interface};
use super::ends;
use super::error::error_at;
use super::library::Library;
use super::wiring::Wiring;
use crate::keys::{CONTROL_OUTPUTS, GRADIENT, INPUT_SHAPES, INPUTS, OUTPUT_SHAPES, OUTPUTS};
use crate::value::{self, Converted};
use atoll_dialect_tf::{attrs, keys, shape, types};
use atoll_ir_core::intern;
use atoll_ir_core::prelude::*;
use atoll_proto::op_def::ArgDef;
use atoll_proto::{EncodedAttr, FunctionDef, NodeDef};

/// Imports `function` as the private function `symbol`.
pub(super) fn import_function(
    symbol: Bytes,
    function: &FunctionDef,
    library: &mut Library<'_>,
) -> Result<Body> {
    build(symbol, function, &[], library).map_err(|error| {
        error.note(&Loc::Unknown, format!("in the function `{}`", function.name()))
    })
}

/// Imports `function` as the public function `symbol`. `bound` has what is known of the types of its
/// last arguments.
pub(super) fn import_as_entry(
    symbol: &str,
    function: &FunctionDef,
    bound: &[Option<Type>],
    library: &mut Library<'_>,
) -> Result<Body> {
    let mut ir = build(symbol.into(), function, bound, library)?;
    let names = |args: &[ArgDef]| Vec::from_iter(args.iter().map(|arg| &*arg.name)).join(",");
    let controls = Vec::from_iter(function.control_ret.values().map(String::as_str));
    let names = dict! {
        CONTROL_OUTPUTS => controls.join(","),
        INPUTS => names(&function.signature.input_arg),
        OUTPUTS => names(&function.signature.output_arg),
    };
    ir.set_attr(ir.root(), keys::ENTRY_FUNCTION, names);
    ir.set_visibility(Visibility::Public);
    Ok(ir)
}

fn build(
    symbol: Bytes,
    function: &FunctionDef,
    bound: &[Option<Type>],
    library: &mut Library<'_>,
) -> Result<Body> {
    let attrs = function_attrs(function, library)
        .map_err(|problem| Diagnostic::error(Loc::Unknown, problem.0))?;
    let mut end_nodes = argument_nodes(function)?;
    if library.has_stale_shapes {
        for node in &mut end_nodes {
            node.attr.remove(OUTPUT_SHAPES);
        }
    }
    end_nodes.extend(result_nodes(function)?);

    let mut wiring = Wiring::new(function.node_def.iter().chain(&end_nodes))?;
    let mut interface = Interface::default();
    ends::take(&mut wiring, library, &mut interface)?;
    apply_input_shapes(&attrs, &mut interface.args);
    for ((ty, _), known) in interface.args.iter_mut().rev().zip(bound.iter().rev()) {
        *ty = known.map_or(*ty, |known| shape::refine(*ty, known));
    }
    for output in &function.signature.control_output {
        let target = function.control_ret.get(output).and_then(|node| wiring.find(node));
        interface.controls.push(target.ok_or_else(|| nothing_gives("control output", output))?);
    }
    interface.controls.sort_unstable();

    let mut ir = body::build(symbol, Some(function.name()), &wiring, interface, library)?;
    ir.set_attrs(ir.root(), attrs.merged(ir.attrs(ir.root())));
    ir.set_visibility(Visibility::Private);
    Ok(ir)
}

fn function_attrs(function: &FunctionDef, library: &mut Library<'_>) -> Converted<Dict> {
    let mut entries = Vec::new();
    for (name, value) in &function.attr {
        let key = intern(&format!("tf.{name}"));
        if key != INPUT_SHAPES || !library.has_stale_shapes {
            entries.push((key, library.value(value)?));
        }
    }
    if function.signature.is_stateful {
        entries.push((keys::IS_STATEFUL, Attr::Unit));
    }
    if let Some(gradient) = library.gradient(function) {
        entries.push((GRADIENT, Attr::symbol(library.symbol(gradient)?)));
    }
    Ok(Dict::from_entries(entries))
}

/// The shapes that a function was traced with replace all that its arguments say of themselves.
fn apply_input_shapes(attrs: &Dict, args: &mut [(Type, Dict)]) {
    let shapes = attrs.get(INPUT_SHAPES).and_then(Attr::as_array).unwrap_or_default();
    if shapes.len() != args.len() {
        return;
    }
    for ((ty, _), shape) in args.iter_mut().zip(shapes) {
        if let Some(sizes) = attrs::as_shape(shape) {
            *ty = Type::shaped(sizes.as_deref(), types::drop_subtypes(ty.element()));
        }
    }
}

/// An `_Arg` node for each argument of `function`.
fn argument_nodes(function: &FunctionDef) -> Result<Vec<NodeDef>> {
    let mut nodes = Vec::new();
    for (index, arg) in (0..).zip(&function.signature.input_arg) {
        let mut node = end_node(arg, index, arg.name.clone(), "_Arg")?;
        if let Some(given) = function.arg_attr.get(&index) {
            node.attr.extend(given.attr.clone());
        }
        if let Some(&id) = function.resource_arg_unique_id.get(&index) {
            node.attr.insert("_resource_arg_unique_id".into(), encode(i64::from(id)));
        }
        nodes.push(node);
    }
    Ok(nodes)
}

/// A `_Retval` node for each result of `function`.
fn result_nodes(function: &FunctionDef) -> Result<Vec<NodeDef>> {
    let mut nodes = Vec::new();
    for (index, output) in (0..).zip(&function.signature.output_arg) {
        let tensor =
            function.ret.get(&output.name).ok_or_else(|| nothing_gives("output", &output.name))?;
        // No name in a file has a space, and it leaves the order of names as it would be without.
        let mut node = end_node(output, index, format!("{}_RetVal ", output.name), "_Retval")?;
        node.input.push(tensor.clone());
        nodes.push(node);
    }
    Ok(nodes)
}

fn end_node(arg: &ArgDef, index: u32, name: String, op: &str) -> Result<NodeDef> {
    let Ok(element) = value::element_type(arg.r#type.to_i32()) else {
        let error = error_at(&arg.name, "has no fixed type, as its function is a template");
        return Err(error.help("instantiate the function before saving the graph"));
    };
    let mut node = NodeDef::new(name, op);
    node.attr.insert("T".into(), encode(element));
    node.attr.insert("index".into(), encode(i64::from(index)));
    Ok(node)
}

fn encode(attr: impl Into<Attr>) -> EncodedAttr {
    value::write(&attr.into()).expect("a GraphDef has a form for types and numbers")
}

fn nothing_gives(what: &str, name: &str) -> Diagnostic {
    Diagnostic::error(Loc::Unknown, format!("no node gives the {what} `{name}`"))
}
