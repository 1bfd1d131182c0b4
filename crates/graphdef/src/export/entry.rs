//! Writes the entry function as the nodes of the graph, with nodes for its arguments and results.

use super::exporter::{Exporter, cannot_export};
use super::names::{self, Names};
use super::nodes::{self, Nodes, Scope, graph_of};
use super::signature::{argument_attrs, end_attrs, end_names};
use crate::colocation;
use crate::import::Boundary;
use crate::keys::{CONTROL_OUTPUTS, OUTPUTS};
use crate::op_type::MAX_TENSORS;
use atoll_dialect_executor::{Fetch, control_inputs, data_inputs};
use atoll_dialect_tf::saved_model::BOUND_INPUT;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{NodeDef, split_port};

pub(super) fn export(
    ir: &Body,
    boundary: Boundary,
    exporter: &mut Exporter<'_>,
) -> Result<Vec<NodeDef>> {
    expect_no_lifted_variables(ir)?;
    let (graph, mut names) = (graph_of(ir)?, Names::default());
    let [inputs, outputs] = end_names(ir, &mut names)?;
    let mut body = nodes::export(ir, graph, Scope::Graph, &inputs, &mut names, exporter)?;

    let nodes = Vec::with_capacity(inputs.len() + body.nodes.len() + outputs.len());
    let mut entry = Entry { ir, exporter, names, nodes };
    entry.add_arguments(inputs, boundary)?;
    entry.nodes.append(&mut body.nodes);
    match boundary {
        Boundary::Arguments => entry.add_results(graph.fetch(ir), outputs, &body)?,
        Boundary::Placeholders | Boundary::Session => {
            let fetch = graph.fetch(ir);
            let effects =
                if boundary == Boundary::Session { &[] } else { control_inputs(ir, fetch) };
            entry.add_named_outputs(fetch, effects, &outputs, &body)?;
        }
    }
    colocation::repair(&mut entry.nodes, &[]);
    Ok(entry.nodes)
}

fn expect_no_lifted_variables(ir: &Body) -> Result {
    for (arg, bound) in ir.func_args_with(BOUND_INPUT) {
        if let Some(global) = bound.and_then(Attr::as_symbol)
            && types::is_resource(ir.ty(arg))
        {
            let problem = format!("takes the global tensor `{global}`, which no GraphDef can hold");
            return Err(ir
                .error(ir.root(), problem)
                .help("write MLIR, or give the SavedModel to `atoll freeze`"));
        }
    }
    Ok(())
}

struct Entry<'a, 'm> {
    ir: &'a Body,
    exporter: &'a mut Exporter<'m>,
    names: Names,
    nodes: Vec<NodeDef>,
}

impl Entry<'_, '_> {
    fn add_arguments(&mut self, names: Vec<String>, boundary: Boundary) -> Result {
        let args = self.ir.func_inputs().iter().zip(self.ir.all_arg_attrs());
        for (index, (name, (&ty, given))) in names.into_iter().zip(args).enumerate() {
            let (op, attrs) = match boundary {
                Boundary::Arguments => {
                    ("_Arg", argument_attrs(ty, &given).merged(&numbered(index, ty)))
                }
                Boundary::Placeholders | Boundary::Session => {
                    let shape = attrs::shape(ty.shape());
                    ("Placeholder", dict! { "dtype" => ty.element(), "shape" => shape })
                }
            };
            self.add(NodeDef { device: device(&given), ..NodeDef::new(name, op) }, &attrs)?;
        }
        Ok(())
    }

    fn add_results(&mut self, fetch: Fetch, names: Vec<String>, body: &Nodes) -> Result {
        let results = data_inputs(self.ir, fetch).iter().zip(self.ir.all_result_attrs());
        for (index, (name, (&value, given))) in names.into_iter().zip(results).enumerate() {
            let (input, device) = (vec![body.tensor(value).to_owned()], device(&given));
            let attrs = end_attrs(&given).merged(&numbered(index, self.ir.ty(value)));
            self.add(NodeDef { input, device, ..NodeDef::new(name, "_Retval") }, &attrs)?;
        }
        Ok(())
    }

    /// Adds a node under the name of each output and control output, for a session to ask for. Each
    /// waits for `effects`.
    fn add_named_outputs(
        &mut self,
        fetch: Fetch,
        effects: &[Value],
        names: &[String],
        body: &Nodes,
    ) -> Result {
        let ir = self.ir;
        let tensor = |&value: &Value| body.tensor(value).to_owned();
        let mut effects = Vec::from_iter(effects.iter().map(tensor));
        if effects.len() > 1 {
            let name = self.names.unique("all_effects", "_");
            let input = std::mem::replace(&mut effects, vec![format!("^{name}")]);
            self.nodes.push(NodeDef { input, ..NodeDef::new(name, "NoOp") });
        }
        for (name, values) in outputs_by_node(ir, names, data_inputs(ir, fetch)) {
            let element = |&value: &Value| Attr::from(types::drop_ref(ir.ty(value).element()));
            let (op, types) = match &values[..] {
                [only] => ("Identity", element(only)),
                _ => ("IdentityN", Attr::array(values.iter().map(element))),
            };
            let input = values.iter().map(tensor).chain(effects.iter().cloned()).collect();
            self.add(NodeDef { input, ..NodeDef::new(name, op) }, &dict! { "T" => types })?;
        }
        for name in names::entry_names(ir, CONTROL_OUTPUTS) {
            if self.names.reserve(name) {
                self.nodes.push(NodeDef { input: effects.clone(), ..NodeDef::new(name, "NoOp") });
            }
        }
        Ok(())
    }

    fn add(&mut self, node: NodeDef, attrs: &Dict) -> Result {
        let attr = self.exporter.encode_attrs(attrs.iter());
        let attr = attr.map_err(|problem| cannot_export(self.ir, self.ir.root(), &problem))?;
        self.nodes.push(NodeDef { attr, ..node });
        Ok(())
    }
}

/// Outputs of one node, such as `call:0` and `call:1`, become those of one node again. One that
/// nothing fetches is given the value of another, so that the others keep their numbers.
fn outputs_by_node<'a>(
    ir: &'a Body,
    names: &'a [String],
    values: &[Value],
) -> impl Iterator<Item = (&'a str, Vec<Value>)> {
    let (wanted, mut nodes) = (names::entry_names(ir, OUTPUTS), IndexMap::default());
    for (index, (name, &value)) in names.iter().zip(values).enumerate() {
        let (node, port) = wanted.get(index).map_or((&**name, 0), |tensor| split_port(tensor));
        let port = port.min(MAX_TENSORS);
        let (_, ports) = nodes.entry(node).or_insert_with(|| (name.as_str(), Vec::new()));
        ports.resize(ports.len().max(port + 1), value);
        ports[port] = value;
    }
    nodes.into_values()
}

fn numbered(index: usize, ty: Type) -> Dict {
    dict! { "T" => types::drop_ref(ty.element()), "index" => index as i64 }
}

fn device(given: &Dict) -> String {
    given.get(keys::ARG_DEVICE).and_then(Attr::as_str).unwrap_or("").to_owned()
}
