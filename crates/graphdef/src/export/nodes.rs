//! Turns the ops of one graph into nodes.

use super::derived::{self, Counts};
use super::function;
use super::names::{self, Names};
use crate::op_type::OpType;
use crate::value::{self, Converted};
use atoll_dialect_executor::{
    Graph, Island, NextIterationSink, NextIterationSource, control_inputs, data_inputs, is_control,
};
use atoll_dialect_tf::{Tf, attrs, keys, types};
use atoll_ir_core::ops::{OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Key, LocKind};
use atoll_proto::node_def::ExperimentalDebugInfo;
use atoll_proto::{Attrs, EncodedAttr, GraphDef, Message, NodeDef, OpDef};
use std::borrow::Cow;
use std::rc::Rc;

/// What the graphs of one module share.
pub(super) struct Exporter<'m> {
    module: &'m Module,
    /// What stands between a repeated name and its number.
    separator: String,
    op_types: HashMap<String, Option<Rc<OpType>>>,
    custom_ops: HashMap<&'m str, &'m OpDef>,
    /// The same few values recur on thousands of nodes.
    values: HashMap<Attr, EncodedAttr>,
}

/// The nodes of one graph, and how others refer to their outputs.
pub(super) struct Nodes {
    pub nodes: Vec<NodeDef>,
    /// The name of each value in a list of inputs, such as `node:1` or `^node`.
    tensors: HandleMap<Value, String>,
}

impl Nodes {
    pub fn tensor(&self, value: Value) -> &str {
        self.tensors.get(value).map_or("", |name| name)
    }
}

/// An op of the graph, as the node that it becomes.
struct Source<'m> {
    /// The op with the attributes: for an island, the one inside.
    op: Op,
    /// The op whose results others read: for a `NextIteration`, its source.
    giver: Op,
    data: &'m [Value],
    controls: &'m [Value],
}

impl<'m> Exporter<'m> {
    pub fn new(module: &'m Module, empty: &GraphDef, custom_ops: &'m [OpDef]) -> Self {
        let hash = farmhash::fingerprint64(&empty.encode()) as i32;
        Exporter {
            module,
            separator: format!("_{hash}_"),
            op_types: HashMap::default(),
            custom_ops: custom_ops.iter().map(|op| (&*op.name, op)).collect(),
            values: HashMap::default(),
        }
    }

    pub fn encode_attrs<'a>(
        &mut self,
        attrs: impl Iterator<Item = (Key, &'a Attr)>,
    ) -> Converted<Attrs> {
        let mut encoded = Attrs::new();
        for (key, attr) in attrs {
            let value = self.value(attr).map_err(|problem| {
                value::Problem(format!("in the attribute `{key}`, {problem}"))
            })?;
            encoded.insert(key.to_owned(), value);
        }
        Ok(encoded)
    }

    fn value(&mut self, attr: &Attr) -> Converted<EncodedAttr> {
        // These are shared with the file, and to hash them would cost more than it saves.
        let is_large = match attr {
            Attr::Dense(dense) => dense.len() > 64,
            Attr::Str(string) => string.len() > 4096,
            _ => false,
        };
        if is_large {
            return value::write(attr);
        }
        if let Some(known) = self.values.get(attr) {
            return Ok(known.clone());
        }
        let value = value::write(attr)?;
        self.values.insert(attr.clone(), value.clone());
        Ok(value)
    }

    /// The nodes of `graph`, which reads its function's arguments under the names in `args`.
    pub fn nodes(
        &mut self,
        ir: &Body,
        graph: Graph,
        args: &[String],
        names: &mut Names,
        is_function: bool,
    ) -> Result<Nodes> {
        let mut all = Nodes { nodes: Vec::new(), tensors: HandleMap::new() };
        for (&arg, name) in ir.func_args().iter().zip(args) {
            all.tensors.insert(arg, name.clone());
        }
        let sources = graph
            .nodes(ir)
            .filter_map(|op| source(ir, op).transpose())
            .collect::<Result<Vec<_>>>()?;
        for source in &sources {
            let name = names.unique(&names::wanted(ir, source.op), &self.separator);
            let node = self.node(ir, source, name, is_function, &mut all)?;
            all.nodes.push(node);
        }
        // Inputs come second, as a loop reads a node that comes after it.
        for (index, source) in sources.iter().enumerate() {
            let inputs = source
                .data
                .iter()
                .chain(source.controls)
                .map(|&input| all.tensor(input).to_owned());
            let mut inputs: Vec<String> = inputs.collect();
            inputs[source.data.len()..].sort_unstable();
            all.nodes[index].input = inputs;
        }
        Ok(all)
    }

    /// The node for `source`, with no inputs yet.
    fn node(
        &mut self,
        ir: &Body,
        source: &Source<'_>,
        name: String,
        is_function: bool,
        all: &mut Nodes,
    ) -> Result<NodeDef> {
        let op = source.op;
        let results = ir.results(source.giver);
        let outputs =
            &results[..results.iter().take_while(|&&result| ir.ty(result).is_tensor()).count()];
        let (input_types, output_types) = (ir.types(source.data), ir.types(outputs));
        let kind = op_name(ir, op, &output_types)?;
        let ty = self.op_type(&kind, ir.is(op, Tf::LegacyCall));

        let (mut entries, mut output_counts) = (Vec::new(), Counts::new());
        if let Some(ty) = &ty {
            let mut side = |args, types: &[Type], segments| {
                let counts = derived::counts(args, types.len(), ty, ir.attrs(op), segments);
                let counts = counts.ok_or_else(|| {
                    ir.error(
                        op,
                        format_args!(
                            "does not have the operands and results that a `{kind}` node takes"
                        ),
                    )
                })?;
                derived::add_arg_attrs(args, &counts, types, &mut entries);
                Ok(counts)
            };
            output_counts = side(&ty.outputs, &output_types, RESULT_SEGMENT_SIZES)?;
            side(&ty.inputs, &input_types, OPERAND_SEGMENT_SIZES)?;
            if let Some(kind) = Tf::of(ir, op) {
                derived::add_result_attrs(kind, &output_types, &mut entries);
            }
            entries.retain(|(key, _)| ty.derived.contains(key) || !ir.has_attr(op, key));
            entries.splice(..0, ty.defaults.iter().cloned().chain(own_attrs(ir, op)));
        } else {
            entries.extend(own_attrs(ir, op));
        }
        if !outputs.is_empty() && !ir.isa::<NextIterationSink>(op) {
            entries.push((
                crate::OUTPUT_SHAPES,
                Attr::array(output_types.iter().map(|ty| attrs::shape(ty.shape()))),
            ));
        }
        let attr = self
            .encode_attrs(Dict::from_entries(entries).iter())
            .map_err(|problem| ir.error(op, format_args!("cannot be exported: {problem}")))?;

        let mut ports = ty
            .iter()
            .flat_map(|ty| ty.outputs.iter().zip(&output_counts))
            .flat_map(|(arg, &count)| (0..count).map(move |index| (arg, index)));
        for (index, &output) in outputs.iter().enumerate() {
            let tensor = match ports.next() {
                _ if !is_function && index == 0 => name.clone(),
                _ if !is_function => format!("{name}:{index}"),
                Some((arg, index)) => format!("{name}:{}:{index}", arg.name),
                None => match ir.array_attr(op, crate::OUTPUT_NAMES).and_then(|names| names.get(index)?.as_str()) {
                    Some(port) => format!("{name}:{port}"),
                    None if !ir.has_uses(output) => continue,
                    None => return Err(ir.error(op, "is not in TensorFlow's registry, so a function cannot name its results").help(format!("name them in an attribute, as in `{} = [\"output:0\"]`", crate::OUTPUT_NAMES))),
                },
            };
            all.tensors.insert(output, tensor);
        }
        if let Some(&control) =
            results.last().filter(|&&control| ir.has_uses(control) && is_control(ir, control))
        {
            all.tensors.insert(control, format!("^{name}"));
        }
        let device = ir.str_attr(op, keys::DEVICE).unwrap_or("").into();
        Ok(NodeDef {
            device,
            attr,
            experimental_debug_info: debug_info(ir.loc(op)).into(),
            ..NodeDef::new(name, kind)
        })
    }

    fn op_type(&mut self, kind: &str, is_call: bool) -> Option<Rc<OpType>> {
        let known = self.op_types.entry_ref(kind).or_insert_with(|| {
            match self.module.lookup(kind).filter(|_| is_call) {
                Some(callee) => function::signature(&self.module[callee])
                    .ok()
                    .map(|(signature, _)| Rc::new(OpType::defined(&signature))),
                None => OpType::registered(kind)
                    .or_else(|| Some(OpType::defined(self.custom_ops.get(kind)?)))
                    .map(Rc::new),
            }
        });
        known.clone()
    }
}

/// The one graph of a function.
pub(super) fn graph_of(ir: &Body) -> Result<Graph> {
    let graph = Graph::of_function(ir)
        .filter(|&graph| ir.results(graph) == ir.operands(ir.terminator(ir.root())));
    graph.ok_or_else(|| {
        not_ready(ir, ir.root(), "must hold one `tf_executor.graph` and return its results")
    })
}

fn not_ready(ir: &Body, op: Op, problem: &str) -> Diagnostic {
    ir.error(op, format_args!("{problem} to be written as a GraphDef"))
        .help("run --tf-dialect-to-executor-v2 first, or write MLIR")
}

fn source(ir: &Body, op: Op) -> Result<Option<Source<'_>>> {
    let (data, controls) = (data_inputs(ir, op), control_inputs(ir, op));
    Ok(Some(if let Some(island) = ir.cast::<Island>(op) {
        let inner = island.wrapped_op(ir).ok_or_else(|| not_ready(ir, op, "must wrap one op"))?;
        if ir.def(inner).dialect() != "tf" || !ir.regions(inner).is_empty() {
            return Err(not_ready(ir, inner, "must be lowered"));
        }
        Source { op: inner, giver: op, data: ir.operands(inner), controls }
    } else if let Some(giver) = ir.cast::<NextIterationSink>(op).and_then(|sink| sink.source(ir)) {
        Source { op, giver: giver.into(), data: &data[1..], controls }
    } else if ir.isa::<NextIterationSource>(op) {
        return Ok(None);
    } else {
        Source { op, giver: op, data, controls }
    }))
}

fn op_name<'m>(ir: &'m Body, op: Op, outputs: &[Type]) -> Result<Cow<'m, str>> {
    let name = ir.name(op).split_once('.').map_or("", |(_, name)| name);
    let name = name.strip_suffix(".Sink").unwrap_or(name);
    Ok(match Tf::of(ir, op) {
        Some(Tf::LegacyCall) => ir
            .symbol_attr(op, keys::F)
            .ok_or_else(|| ir.error(op, "needs the attribute `f`"))?
            .to_str_lossy(),
        Some(Tf::If | Tf::Case | Tf::While)
            if ir.bool_attr(op, keys::IS_STATELESS) == Some(true) =>
        {
            format!("Stateless{name}").into()
        }
        _ if ir.def(op).dialect() != "tf"
            && outputs.first().is_some_and(|&ty| types::is_ref(ty)) =>
        {
            format!("Ref{name}").into()
        }
        _ => name.into(),
    })
}

/// The attributes of `op` that its node has too. Those named `f.key` go into the function `f`.
fn own_attrs(ir: &Body, op: Op) -> impl Iterator<Item = (Key, Attr)> {
    let all = ir.attrs(op);
    let only_in_mlir: &[Key] = match Tf::of(ir, op) {
        Some(Tf::LegacyCall) => &[keys::F],
        Some(Tf::StringFormat) if all.contains("template") => &[crate::STR_TEMPLATE],
        Some(Tf::If | Tf::Case | Tf::While) => &[keys::IS_STATELESS, keys::SHAPE_INVARIANT],
        _ => &[],
    };
    let common =
        [keys::DEVICE, "name", OPERAND_SEGMENT_SIZES, RESULT_SEGMENT_SIZES, crate::OUTPUT_NAMES];
    let is_for_function = |key: Key| {
        key.split_once('.').is_some_and(|(function, _)| {
            all.get(function).is_some_and(|attr| attr.as_symbol().is_some())
        })
    };
    let kept = all.iter().filter(move |(key, _)| {
        !common.contains(key) && !only_in_mlir.contains(key) && !is_for_function(key)
    });
    kept.map(|(key, value)| {
        let for_it = || {
            all.iter()
                .filter_map(|(other, value)| {
                    Some((other.strip_prefix(key)?.strip_prefix('.')?, value.clone()))
                })
                .collect()
        };
        (
            key,
            value
                .as_symbol()
                .map_or_else(|| value.clone(), |function| attrs::func(function, for_it())),
        )
    })
}

/// The nodes that an inlined node was made from, and their functions.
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
