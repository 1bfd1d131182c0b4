//! Turns the handles of variables into their values, in the graph and in the functions that get them.

use crate::graph::origins::Origins;
use crate::graph::program::{Function, FunctionId, MAIN, Program};
use crate::graph::{Graph, Node, NodeId, Output, Role};
use crate::value;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use std::mem::take;

/// The graph's variables and its tables that can change.
#[derive(Default)]
pub(super) struct Resources {
    /// The nodes that gave one. A variable's now gives its value.
    pub handles: HashMap<NodeId, Handle>,
    /// The nodes that fill a table when the model is loaded.
    pub fillers: HashSet<NodeId>,
}

/// A variable or a table that a tensor stands for.
#[derive(Clone)]
pub(super) struct Handle {
    /// For errors.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A resource variable with elements of this type.
    Resource(Type),
    /// A variable of TensorFlow 1, which any op may read as a tensor.
    Reference(Type),
    /// A table stays what it is, and must only not be changed.
    Table,
}

/// The attributes that describe a handle, and would be wrong of a value.
const ABOUT_HANDLES: [&str; 5] = [
    "_output_shapes",
    "_input_shapes",
    "_read_only_resource_inputs",
    "_handle_dtypes",
    "_handle_shapes",
];

struct Freezer<'a> {
    program: &'a mut Program,
    origins: &'a Origins,
    fillers: &'a HashSet<NodeId>,
    /// The name of the copy of a function that takes these handles.
    copies: HashMap<(FunctionId, Vec<Option<Kind>>), String>,
    /// The copies to convert, each with its original and the handles among its arguments.
    worklist: Vec<(FunctionId, FunctionId, HashMap<Output, Handle>)>,
}

/// Returns the graph's reads, which now pass a value on.
pub(super) fn replace_handles(
    program: &mut Program,
    origins: &Origins,
    resources: &Resources,
) -> Result<Vec<NodeId>> {
    let handles =
        resources.handles.iter().map(|(&id, handle)| (id.into(), handle.clone())).collect();
    let mut freezer = Freezer {
        program,
        origins,
        fillers: &resources.fillers,
        copies: HashMap::new(),
        worklist: Vec::new(),
    };
    let reads = freezer.convert(MAIN, MAIN, handles)?;
    while let Some((copy, original, handles)) = freezer.worklist.pop() {
        freezer.convert(copy, original, handles)?;
    }
    for function in program.reachable([MAIN]).into_iter().skip(1) {
        let mut nodes = program[function].body.iter();
        if let Some((_, node)) =
            nodes.find(|(_, node)| node.op == "VarHandleOp" && !node.is_anonymous())
        {
            return Err(node
                .error("finds a variable by its name inside a function, which cannot be frozen"));
        }
    }
    Ok(reads)
}

impl Freezer<'_> {
    fn convert(
        &mut self,
        function: FunctionId,
        original: FunctionId,
        mut handles: HashMap<Output, Handle>,
    ) -> Result<Vec<NodeId>> {
        let mut graph = take(&mut self.program[function].body);
        let mut reads = Vec::new();
        for id in graph.topological_order()? {
            let inputs = graph[id].inputs.iter().map(|input| handles.get(input).cloned());
            let mut given = Vec::from_iter(inputs);
            for (slot, handle) in given.iter_mut().enumerate() {
                if let Some(Handle { kind: Kind::Reference(_), .. }) = handle
                    && !takes_reference(&graph[id], slot)
                {
                    *handle = None;
                }
            }
            let Some(first) = given.iter().flatten().next() else { continue };
            let has_variable = given.iter().flatten().any(|handle| handle.kind != Kind::Table);
            if !has_variable && function == MAIN && self.fillers.contains(&id) {
                continue;
            }

            let node = &mut graph[id];
            let mut passed = Vec::new();
            if node.role() == Role::Return {
                let source = self.origins.get(original, node.inputs[0]).node;
                if graph[source].role() != Role::Argument {
                    return Err(refusal(&graph[id], first));
                }
            } else if passes_on(node) {
                passed = retype(node, &given)?;
            } else if let Some(start) = self.program.first_argument(node) {
                passed = self.convert_call(node, &given, start)?;
            } else if has_variable {
                read(&mut graph, id, &given)?;
                reads.push(id);
            } else if !reads_table(node) {
                return Err(refusal(node, first));
            }
            handles.extend(passed.into_iter().map(|(port, handle)| (id.output(port), handle)));
        }

        let Function { def, results, .. } = &mut self.program[function];
        if function != MAIN {
            let outputs = &mut def.signature.get_or_insert_default().output_arg;
            for (output, &result) in outputs.iter_mut().zip(&*results) {
                retype_argument(output, handles.get(&graph[result].inputs[0]));
            }
        }
        self.program[function].body = graph;
        Ok(reads)
    }

    /// Makes `call` run copies of its functions that take values. Returns the results that are handles.
    fn convert_call(
        &mut self,
        call: &mut Node,
        given: &[Option<Handle>],
        start: usize,
    ) -> Result<Vec<(usize, Handle)>> {
        let arguments = &given[start..];
        let callees = self.program.result_functions(call);
        let mut results = Vec::new();
        for port in 0..callees.first().map_or(0, |&callee| self.program[callee].results.len()) {
            let returned =
                |&callee: &FunctionId| arguments.get(self.origins.returned(callee, port)?)?.clone();
            let mut all = Vec::from_iter(callees.iter().map(returned));
            if call.is_while() {
                all.push(arguments.get(port).cloned().flatten());
            }
            let kind = |handle: &Option<Handle>| handle.as_ref().map(|handle| handle.kind);
            if let Some(handle) = all.iter().flatten().next()
                && all.iter().any(|other| kind(other) != Some(handle.kind))
            {
                return Err(refusal(call, handle));
            }
            results.push(all.swap_remove(0));
        }

        if let Some(callee) = self.program.find(&call.op) {
            call.op = self.copy(callee, arguments);
        }
        let keys = Vec::from_iter(call.function_keys().into_iter().map(str::to_owned));
        for key in keys {
            let mut rename = |name: &str| Some(self.copy(self.program.find(name)?, arguments));
            if let Some(renamed) = value::rename_functions(&call.attr[&key], &mut rename) {
                call.attr.insert(key, renamed);
            }
        }
        let batched = call.types("Tin").map_or(0, |types| types.len()).min(arguments.len());
        for (key, handles) in [
            ("T", arguments),
            ("Tin", arguments),
            ("Tcaptured", &arguments[batched..]),
            ("Tout", &results[..]),
        ] {
            retype_list(call, key, handles);
        }
        if let Some(shapes) = call.attr("output_shapes").as_ref().and_then(Attr::as_array) {
            let shape = |(shape, handle): (&Attr, &Option<Handle>)| match element(handle.as_ref()) {
                Some(_) => attrs::shape(None),
                None => shape.clone(),
            };
            call.set("output_shapes", Attr::array(shapes.iter().zip(&results).map(shape)));
        }
        forget_handles(call);
        Ok(results.into_iter().enumerate().filter_map(|(port, it)| Some((port, it?))).collect())
    }

    /// The name of a copy of `original` for these `arguments`.
    fn copy(&mut self, original: FunctionId, arguments: &[Option<Handle>]) -> String {
        let kinds = arguments.iter().map(|handle| handle.as_ref().map(|handle| handle.kind));
        let key = (original, Vec::from_iter(kinds));
        if let Some(name) = self.copies.get(&key) {
            return name.clone();
        }
        let mut copy = self.program[original].clone();
        let mut name = format!("{}_frozen", copy.def.name());
        while self.program.find(&name).is_some() {
            name = format!("{name}_{}", self.copies.len());
        }
        let mut handles = HashMap::new();
        for (index, (&id, handle)) in copy.arguments.iter().zip(arguments).enumerate() {
            let Some(handle) = handle else { continue };
            handles.insert(id.into(), handle.clone());
            retype_argument(
                &mut copy.def.signature.get_or_insert_default().input_arg[index],
                Some(handle),
            );
            copy.def.arg_attr.remove(&(index as u32));
            copy.def.resource_arg_unique_id.remove(&(index as u32));
        }
        copy.def.attr.retain(|key, _| !ABOUT_HANDLES.contains(&&**key));
        copy.def.signature.get_or_insert_default().name.clone_from(&name);
        self.worklist.push((self.program.add(copy), original, handles));
        self.copies.insert(key, name.clone());
        name
    }
}

/// Whether the node's outputs are its inputs.
pub(super) fn passes_on(node: &Node) -> bool {
    matches!(
        node.op.trim_start_matches("Ref"),
        "Identity"
            | "IdentityN"
            | "Enter"
            | "Exit"
            | "NextIteration"
            | "Switch"
            | "Merge"
            | "TPUReplicatedInput"
            | "TPUPartitionedInput"
            | "TPUPartitionedInputV2"
    )
}

pub(super) fn asks_if_set(node: &Node) -> bool {
    matches!(&*node.op, "VarIsInitializedOp" | "IsVariableInitialized")
}

/// Whether the node only reads the variable that is its input at `slot`.
pub(super) fn reads(node: &Node, slot: usize, is_reference: bool) -> bool {
    if is_reference { !takes_reference(node, slot) } else { on_values(&node.op).is_some() }
}

fn reads_table(node: &Node) -> bool {
    matches!(
        node.op.trim_end_matches("V2"),
        "LookupTableFind" | "LookupTableSize" | "LookupTableExport"
    )
}

fn takes_reference(node: &Node, slot: usize) -> bool {
    let Some(signature) = Signature::find(&node.op) else { return false };
    let mut inputs = signature.inputs();
    inputs.nth(slot.min(inputs.len().saturating_sub(1))).is_some_and(|input| input.is_ref())
}

/// The op that does to a value what `op` does to a variable, and its key for the value's type.
fn on_values(op: &str) -> Option<(&'static str, &'static str)> {
    Some(match op {
        "ReadVariableOp" => ("Identity", "T"),
        "ResourceGather" => ("GatherV2", "Tparams"),
        "ResourceGatherNd" => ("GatherNd", "Tparams"),
        "VariableShape" => ("Shape", "T"),
        "ReadVariableXlaSplitND" => ("XlaSplitND", "T"),
        _ => return None,
    })
}

/// Makes the node at `id` work on the value of the variable that it reads.
fn read(graph: &mut Graph, id: NodeId, given: &[Option<Handle>]) -> Result {
    let node = &mut graph[id];
    let (Some(Some(handle)), Some(element)) = (given.first(), element(given[0].as_ref())) else {
        return given.iter().flatten().next().map_or(Ok(()), |it| Err(refusal(node, it)));
    };
    let variable = node.inputs[0];
    if asks_if_set(node) || node.op == "DisableCopyOnRead" {
        let yes = Node::new("Const", [variable; 0])
            .with("dtype", Type::I1)
            .with("value", Dense::scalar(Type::I1, 1));
        let yes = yes.after(node.sources());
        graph.replace(id, yes);
        return Ok(());
    }
    let (op, key) = on_values(&node.op).ok_or_else(|| refusal(node, handle))?;
    node.op = op.into();
    node.attr
        .retain(|key, _| !matches!(&**key, "dtype" | "validate_indices" | "bad_indices_policy"));
    node.set(key, element);
    if op == "GatherV2" {
        let batch_dims = node.int("batch_dims")?;
        if batch_dims < 0 {
            return Err(node.error("counts `batch_dims` from the end, which cannot be frozen"));
        }
        let mut axis = Node::new("Const", [variable; 0]).named(format!("{}/axis", node.name));
        axis = axis.with("dtype", Type::I32).with("value", Dense::scalar(Type::I32, batch_dims));
        // It must be in the gather's frame and cluster.
        axis.attr.extend(
            node.attr
                .iter()
                .filter(|(key, _)| key.starts_with("_tpu"))
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        let axis = axis.after(node.inputs.get(1).map(|indices| indices.node));
        node.set("Taxis", Type::I32);
        let axis = graph.add_after(id, axis);
        graph[id].inputs.push(axis.into());
    }
    Ok(())
}

/// Makes a node that passes handles on pass values. Returns the outputs that were handles.
fn retype(node: &mut Node, given: &[Option<Handle>]) -> Result<Vec<(usize, Handle)>> {
    forget_handles(node);
    if node.op == "IdentityN" {
        retype_list(node, "T", given);
        return Ok(given
            .iter()
            .enumerate()
            .filter_map(|(port, it)| Some((port, it.clone()?)))
            .collect());
    }
    let Some(handle) = given.iter().flatten().next() else { return Ok(Vec::new()) };
    if let Some(element) = element(Some(handle)) {
        node.op = node.op.trim_start_matches("Ref").to_owned();
        node.set("T", element);
    }
    let ports = if node.op.ends_with("Switch") { 2 } else { 1 };
    Ok((0..ports).map(|port| (port, handle.clone())).collect())
}

fn retype_list(node: &mut Node, key: &str, handles: &[Option<Handle>]) {
    let Ok(mut types) = node.types(key) else { return };
    for (ty, handle) in types.iter_mut().zip(handles) {
        *ty = element(handle.as_ref()).unwrap_or(*ty);
    }
    node.set(key, Attr::array(types));
}

fn retype_argument(argument: &mut atoll_proto::op_def::ArgDef, handle: Option<&Handle>) {
    if let Some(dtype) = element(handle).and_then(|element| value::data_type(element).ok()) {
        let name = take(&mut argument.name);
        *argument =
            atoll_proto::op_def::ArgDef { name, r#type: dtype.into(), ..Default::default() };
    }
}

fn forget_handles(node: &mut Node) {
    node.attr.retain(|key, _| !ABOUT_HANDLES.contains(&&**key));
    node.experimental_type.take();
}

/// The type of the elements, if `handle` is a variable.
fn element(handle: Option<&Handle>) -> Option<Type> {
    match handle?.kind {
        Kind::Resource(element) | Kind::Reference(element) => Some(element),
        Kind::Table => None,
    }
}

fn refusal(node: &Node, handle: &Handle) -> Diagnostic {
    let name = &handle.name;
    let writes = ["Assign", "Apply", "Scatter", "CountUpTo", "Rng", "Stateful", "LookupTable"];
    let what = if handle.kind == Kind::Table { "table" } else { "variable" };
    if writes.iter().any(|word| node.op.contains(word)) && !node.op.ends_with("Call") {
        return node
            .error(format_args!("writes the {what} `{name}`, so that cannot be frozen"))
            .help(
                "freeze a signature that only reads it, such as one traced with `training=False`",
            );
    }
    node.error(format_args!("needs `{name}` as a {what}, so that cannot be frozen"))
}
