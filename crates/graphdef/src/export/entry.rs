//! Writes the entry function as the nodes of the graph, with nodes for its arguments and results.

use super::names::{self, Names};
use super::nodes::{Exporter, Nodes, graph_of};
use crate::{Boundary, value};
use atoll_dialect_executor::{Fetch, control_inputs, data_inputs};
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{NodeDef, split_port};

pub(super) fn export(
    ir: &Body,
    boundary: Boundary,
    exporter: &mut Exporter<'_>,
) -> Result<Vec<NodeDef>> {
    let (graph, mut names) = (graph_of(ir)?, Names::default());
    let [inputs, outputs] = end_names(ir, &mut names)?;
    let mut nodes = Vec::with_capacity(inputs.len() + graph.nodes(ir).count() + outputs.len());
    // The arguments for one variable on each replica differ in little but their number.
    let mut patterns: HashMap<(Type, Dict), NodeDef> = HashMap::default();
    for (index, ((name, &ty), given)) in
        inputs.iter().zip(ir.func_inputs()).zip(ir.all_arg_attrs()).enumerate()
    {
        let key = (ty, given.without(keys::ARG_DEVICE));
        let mut node = match patterns.get(&key) {
            Some(pattern) => pattern.clone(),
            None => {
                let node = argument(ir, name, boundary, ty, &key.1)?;
                patterns.entry(key).or_insert(node).clone()
            }
        };
        (node.name, node.device) = (name.clone(), device(&given));
        if let Some(number) = node.attr.get_mut("index") {
            *number = value::write(&(index as i64).into()).expect("a number has a form");
        }
        nodes.push(node);
    }
    let mut body = exporter.nodes(ir, graph, &inputs, &mut names, false)?;
    nodes.append(&mut body.nodes);
    let fetch = graph.fetch(ir);
    if boundary == Boundary::Placeholders {
        return add_named_outputs(ir, fetch, &outputs, &body, &mut names, &mut nodes)
            .map(|()| nodes);
    }
    for (index, ((name, &value), given)) in
        outputs.iter().zip(data_inputs(ir, fetch)).zip(ir.all_result_attrs()).enumerate()
    {
        let attrs = node_attrs(&given).merged(&numbered(index, ir.ty(value)));
        nodes.push(NodeDef {
            input: vec![body.tensor(value).to_owned()],
            ..end(ir, name, "_Retval", &attrs, &given)?
        });
    }
    Ok(nodes)
}

/// The node for a first argument of type `ty`.
fn argument(ir: &Body, name: &str, boundary: Boundary, ty: Type, given: &Dict) -> Result<NodeDef> {
    let (op, attrs) = match boundary {
        Boundary::Arguments => ("_Arg", argument_attrs(ty, given).merged(&numbered(0, ty))),
        Boundary::Placeholders => {
            ("Placeholder", dict! { "dtype" => ty.element(), "shape" => attrs::shape(ty.shape()) })
        }
    };
    end(ir, name, op, &attrs, given)
}

/// Adds a node under the name of each output and control output, for a session to ask for. Each
/// waits for all the effects of the function, as a call would.
fn add_named_outputs(
    ir: &Body,
    fetch: Fetch,
    outputs: &[String],
    body: &Nodes,
    names: &mut Names,
    nodes: &mut Vec<NodeDef>,
) -> Result {
    let tensor = |&value: &Value| body.tensor(value).to_owned();
    let mut wait = Vec::from_iter(control_inputs(ir, fetch).iter().map(tensor));
    if wait.len() > 1 {
        let name = names.unique("all_effects", "_");
        let input = std::mem::replace(&mut wait, vec![format!("^{name}")]);
        nodes.push(NodeDef { input, ..NodeDef::new(name, "NoOp") });
    }
    // Outputs of one node, such as `call:0` and `call:1`, become those of one node again.
    let (wanted, mut groups) = (names::entry_names(ir, crate::OUTPUTS), IndexMap::default());
    for (index, (name, &value)) in outputs.iter().zip(data_inputs(ir, fetch)).enumerate() {
        let (node, port) = wanted.get(index).map_or((&**name, 0), |tensor| split_port(tensor));
        let (_, ports) = groups.entry(node).or_insert_with(|| (name, Vec::new()));
        ports.resize(ports.len().max(port.min(crate::op_type::MAX_TENSORS) + 1), value);
        ports[port.min(crate::op_type::MAX_TENSORS)] = value;
    }
    for (name, values) in groups.into_values() {
        let element = |&value: &Value| Attr::from(types::drop_ref(ir.ty(value).element()));
        let (op, types) = match &values[..] {
            [only] => ("Identity", element(only)),
            _ => ("IdentityN", Attr::array(values.iter().map(element))),
        };
        let input = values.iter().map(tensor).chain(wait.iter().cloned()).collect();
        nodes.push(NodeDef { input, ..end(ir, name, op, &dict! { "T" => types }, &Dict::EMPTY)? });
    }
    for name in names::entry_names(ir, crate::CONTROL_OUTPUTS) {
        if !names.contains(name) {
            nodes.push(NodeDef {
                input: wait.clone(),
                ..NodeDef::new(names.unique(name, ""), "NoOp")
            });
        }
    }
    Ok(())
}

/// The names of the arguments and of the results: those of `tf.entry_function`, or the function's own.
pub(super) fn end_names(ir: &Body, names: &mut Names) -> Result<[Vec<String>; 2]> {
    let own = names::legal(ir.func_name());
    let mut side = |key, count: usize| match names::entry_names(ir, key) {
        given if given.is_empty() => Ok(Vec::from_iter((0..count).map(|_| names.unique(&own, "")))),
        given if given.len() == count => {
            Ok(Vec::from_iter(given.iter().map(|tensor| names.unique(split_port(tensor).0, ""))))
        }
        given => Err(ir.error(
            ir.root(),
            format_args!(
                "has {count} {key}, but its `{}` names {}",
                keys::ENTRY_FUNCTION,
                given.len()
            ),
        )),
    };
    Ok([
        side(crate::INPUTS, ir.func_inputs().len())?,
        side(crate::OUTPUTS, ir.func_results().len())?,
    ])
}

/// The attributes that describe an argument of type `ty`, with those `given` to it.
pub(super) fn argument_attrs(ty: Type, given: &Dict) -> Dict {
    let shapes = |types: &[Type]| Attr::array(types.iter().map(|ty| attrs::shape(ty.shape())));
    let attrs = node_attrs(given).with(crate::OUTPUT_SHAPES, shapes(&[ty]));
    match types::subtypes(ty) {
        held if held.is_empty() || !types::is_resource(ty) => attrs,
        held => attrs
            .with(crate::HANDLE_TYPES, Attr::array(held.iter().map(|ty| ty.element())))
            .with(crate::HANDLE_SHAPES, shapes(held)),
    }
}

fn node_attrs(given: &Dict) -> Dict {
    let kept =
        given.iter().filter(|(key, _)| ![keys::ARG_DEVICE, "tf.aliasing_output"].contains(key));
    kept.map(|(key, value)| (key.strip_prefix("tf.").unwrap_or(key), value.clone())).collect()
}

fn numbered(index: usize, ty: Type) -> Dict {
    dict! { "T" => types::drop_ref(ty.element()), "index" => index as i64 }
}

fn end(ir: &Body, name: &str, op: &'static str, attrs: &Dict, given: &Dict) -> Result<NodeDef> {
    let mut node = NodeDef { device: device(given), ..NodeDef::new(name, op) };
    for (key, attr) in attrs.iter() {
        let value = value::write(attr).map_err(|problem| {
            ir.error(ir.root(), format_args!("cannot export the `{key}` of `{name}`: {problem}"))
        })?;
        node.attr.insert(key.to_owned(), value);
    }
    Ok(node)
}

fn device(given: &Dict) -> String {
    given.get(keys::ARG_DEVICE).and_then(Attr::as_str).unwrap_or("").to_owned()
}
