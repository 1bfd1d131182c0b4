//! Turns the ops of one graph into nodes.

use super::attrs;
use super::derived::Tensors;
use super::exporter::{Exporter, cannot_export};
use super::names::{self, Names};
use crate::keys::{OUTPUT_NAMES, OUTPUT_SHAPES};
use crate::op_type::OpType;
use atoll_dialect_executor::{
    Graph, Island, NextIterationSink, NextIterationSource, control_inputs, control_output,
    data_inputs,
};
use atoll_dialect_tf::{Tf, keys, types};
use atoll_ir_core::LocKind;
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;
use atoll_proto::node_def::ExperimentalDebugInfo;
use std::rc::Rc;

/// Where nodes stand, which decides how they name each other's outputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// As `node:1`.
    Graph,
    /// As `node:output:1`.
    Function,
}

/// The nodes of one graph, and how others refer to their outputs.
pub(super) struct Nodes {
    pub nodes: Vec<NodeDef>,
    scope: Scope,
    /// The name of each value in a list of inputs, such as `node:1` or `^node`.
    tensors: HandleMap<Value, String>,
}

/// An op of the graph, as the node that it becomes.
struct NodeOp<'m> {
    /// The op with the attributes: for an island, the one inside.
    op: Op,
    /// The op whose results others read: for a `NextIteration`, its source.
    producer: Op,
    data: &'m [Value],
    controls: &'m [Value],
}

/// The nodes of `graph`, which reads its function's arguments under the names in `args`.
pub(super) fn export(
    ir: &Body,
    graph: Graph,
    scope: Scope,
    args: &[String],
    names: &mut Names,
    exporter: &mut Exporter<'_>,
) -> Result<Nodes> {
    let mut all = Nodes { nodes: Vec::new(), scope, tensors: HandleMap::new() };
    for (&arg, name) in ir.func_args().iter().zip(args) {
        all.tensors.insert(arg, name.clone());
    }
    let mut ops = Vec::new();
    for op in graph.nodes(ir).filter(|&op| !ir.isa::<NextIterationSource>(op)) {
        let node = NodeOp::of(ir, op)?;
        let name = names.unique(&names::wanted(ir, node.op), &exporter.separator);
        all.add(ir, &node, name, exporter)?;
        ops.push(node);
    }
    // Inputs come second, as a loop reads a node that comes after it.
    for (index, node) in ops.iter().enumerate() {
        let inputs = node.data.iter().chain(node.controls);
        let mut inputs = Vec::from_iter(inputs.map(|&input| all.tensor(input).to_owned()));
        inputs[node.data.len()..].sort_unstable();
        all.nodes[index].input = inputs;
    }
    Ok(all)
}

/// The one graph of a function.
pub(super) fn graph_of(ir: &Body) -> Result<Graph> {
    match Graph::of_function(ir) {
        Some(graph) if ir.results(graph) == ir.operands(ir.terminator(ir.root())) => Ok(graph),
        _ => Err(not_ready(
            ir,
            ir.root(),
            "must hold one `tf_executor.graph` and return its results",
        )),
    }
}

impl Nodes {
    pub(super) fn tensor(&self, value: Value) -> &str {
        self.tensors.get(value).map_or("", |name| name)
    }

    /// Adds a node with no inputs yet.
    fn add(
        &mut self,
        ir: &Body,
        node: &NodeOp<'_>,
        name: String,
        exporter: &mut Exporter<'_>,
    ) -> Result {
        let (op, outputs) = (node.op, node.outputs(ir));
        let (input_types, output_types) = (ir.types(node.data), ir.types(outputs));
        let (kind, ty) = kind(ir, op, &output_types, exporter)?;
        let mut entries = Vec::new();
        if let Some(ty) = &ty {
            let own = ir.attrs(op);
            let (Some(taken), Some(given)) = (
                Tensors::new(&input_types, &ty.inputs, ty, own, OPERAND_SEGMENT_SIZES),
                Tensors::new(&output_types, &ty.outputs, ty, own, RESULT_SEGMENT_SIZES),
            ) else {
                let problem = "does not have the operands and results that";
                return Err(ir.error(op, format_args!("{problem} a `{kind}` node takes")));
            };
            attrs::add_declared(ir, op, ty, [&taken, &given], &mut entries);
            let ports = given.ports().map(|(output, index)| format!("{name}:{output}:{index}"));
            self.name_outputs(ir, node, &name, ports)?;
        } else {
            attrs::add_own(ir, op, &mut entries);
            let ports = ir.array_attr(op, OUTPUT_NAMES).unwrap_or_default().iter();
            let ports = ports.map_while(Attr::as_str).map(|port| format!("{name}:{port}"));
            self.name_outputs(ir, node, &name, ports)?;
        }
        if !outputs.is_empty() && !ir.isa::<NextIterationSink>(op) {
            let shapes = output_types.iter().map(|ty| atoll_dialect_tf::attrs::shape(ty.shape()));
            entries.push((OUTPUT_SHAPES, Attr::array(shapes)));
        }
        let attr = exporter.encode_attrs(Dict::from_entries(entries).iter());
        self.nodes.push(NodeDef {
            device: ir.str_attr(op, keys::DEVICE).unwrap_or("").into(),
            attr: attr.map_err(|problem| cannot_export(ir, op, &problem))?,
            experimental_debug_info: debug_info(ir.loc(op)).into(),
            ..NodeDef::new(name, kind)
        });
        Ok(())
    }

    /// Records how others read the node called `name`. In a function, `ports` says it.
    fn name_outputs(
        &mut self,
        ir: &Body,
        node: &NodeOp<'_>,
        name: &str,
        mut ports: impl Iterator<Item = String>,
    ) -> Result {
        for (index, &output) in node.outputs(ir).iter().enumerate() {
            let tensor = match self.scope {
                Scope::Graph if index == 0 => Some(name.to_owned()),
                Scope::Graph => Some(format!("{name}:{index}")),
                Scope::Function => ports.next(),
            };
            if let Some(tensor) = tensor {
                self.tensors.insert(output, tensor);
            } else if ir.has_uses(output) {
                let problem =
                    "is not in TensorFlow's registry, so a function cannot name its results";
                let help =
                    format!("name them in an attribute, as in `{OUTPUT_NAMES} = [\"output:0\"]`");
                return Err(ir.error(node.op, problem).help(help));
            }
        }
        if let Some(control) = control_output(ir, node.producer)
            && ir.has_uses(control)
        {
            self.tensors.insert(control, format!("^{name}"));
        }
        Ok(())
    }
}

impl<'m> NodeOp<'m> {
    fn of(ir: &'m Body, op: Op) -> Result<Self> {
        let (data, controls) = (data_inputs(ir, op), control_inputs(ir, op));
        if let Some(island) = ir.cast::<Island>(op) {
            let inner =
                island.wrapped_op(ir).ok_or_else(|| not_ready(ir, op, "must wrap one op"))?;
            if ir.def(inner).dialect() != "tf" || !ir.regions(inner).is_empty() {
                return Err(not_ready(ir, inner, "must be lowered"));
            }
            return Ok(NodeOp { op: inner, producer: op, data: ir.operands(inner), controls });
        }
        Ok(match ir.cast::<NextIterationSink>(op).and_then(|sink| sink.source(ir)) {
            Some(source) => NodeOp { op, producer: source.into(), data: &data[1..], controls },
            None => NodeOp { op, producer: op, data, controls },
        })
    }

    fn outputs(&self, ir: &'m Body) -> &'m [Value] {
        let results = ir.results(self.producer);
        &results[..results.iter().take_while(|&&result| ir.ty(result).is_tensor()).count()]
    }
}

/// The `op` of the node, and what is declared for it.
fn kind(
    ir: &Body,
    op: Op,
    outputs: &[Type],
    exporter: &mut Exporter<'_>,
) -> Result<(String, Option<Rc<OpType>>)> {
    let (dialect, name) = ir.name(op).split_once('.').unwrap_or_default();
    let name = name.strip_suffix(".Sink").unwrap_or(name);
    let prefix = match Tf::of(ir, op) {
        Some(Tf::LegacyCall) => {
            let callee = ir.symbol_attr(op, keys::F).map(ToString::to_string);
            let callee = callee.ok_or_else(|| ir.error(op, "needs the attribute `f`"))?;
            let ty = exporter.function_type(&callee);
            return Ok((callee, ty));
        }
        Some(Tf::If | Tf::Case | Tf::While)
            if ir.bool_attr(op, keys::IS_STATELESS) == Some(true) =>
        {
            // It has the signature of the op that it shares with the stateful kind.
            return Ok((format!("Stateless{name}"), exporter.op_type(name)));
        }
        _ if dialect != "tf" && outputs.first().is_some_and(|&ty| types::is_ref(ty)) => "Ref",
        _ => "",
    };
    let kind = [prefix, name].concat();
    let ty = exporter.op_type(&kind);
    Ok((kind, ty))
}

fn not_ready(ir: &Body, op: Op, problem: &str) -> Diagnostic {
    ir.error(op, format_args!("{problem} to be written as a GraphDef"))
        .help("run --tf-dialect-to-executor-v2 first, or write MLIR")
}

/// The node that an inlined node was made from, and its function.
fn debug_info(loc: &Loc) -> ExperimentalDebugInfo {
    let mut info = ExperimentalDebugInfo::default();
    if let Some(LocKind::CallSite(callee, _)) = loc.kind()
        && let Some(name) = callee.node_name().and_then(Bytes::as_str)
    {
        let (node, function) = name.split_once('@').unwrap_or((name, ""));
        info.original_node_names.push(node.to_owned());
        if !function.is_empty() {
            info.original_func_names.push(function.to_owned());
        }
    }
    info
}
