//! Passes handles from a cluster into the functions that it runs, so that the cluster can choose
//! between a variable and a replica's copy of it.

use super::aliases::{VariableName, variable_name};
use super::clusters::Clusters;
use crate::graph::builder::{Builder, identity};
use crate::graph::frames::Frames;
use crate::graph::program::{Function, FunctionId, Program};
use crate::graph::{Graph, Node, NodeId, Output, Role};
use crate::keys::OUTPUT_SHAPES;
use crate::to_cpu::variables::Variables;
use crate::value;
use atoll_dialect_tf::{attrs, keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{DataType, op_def::ArgDef};
use std::hash::Hash;

/// Opens before each cluster the variables that it, or a function that it runs, opens by name.
/// Returns the functions that others were made from, or `None` if nothing changed.
pub(super) fn open_outside(
    program: &mut Program,
    clustered: &IndexMap<FunctionId, Clusters>,
) -> Result<Option<HashSet<FunctionId>>> {
    let mut templates = HashMap::new();
    let mut opened: HashMap<FunctionId, IndexSet<VariableName>> = HashMap::new();
    for function in program.callees_first() {
        let mut names = IndexSet::default();
        for (_, node) in program[function].body.iter() {
            names.extend(opened_by(program, &opened, node));
            if let Some(name) = variable_name(node) {
                templates.entry(name).or_insert_with(|| node.without_edges());
            }
        }
        opened.insert(function, names);
    }

    let (mut extended, mut is_changed) = (Extended::new(), false);
    for (&function, clusters) in clustered {
        let nodes = Vec::from_iter(clusters.all.iter().flat_map(|one| one.nodes.iter().copied()));
        let mut handles = HashMap::new();
        for &id in &nodes {
            for name in opened_by(program, &opened, &program[function].body[id]) {
                handles.entry(name).or_insert_with_key(|name| {
                    let mut handle = templates[name].clone();
                    handle.attr.retain(|key, _| !key.starts_with('_'));
                    Builder::new(&mut program[function].body, id)
                        .add_in_no_frame("opened_outside", handle)
                });
            }
        }
        if !handles.is_empty() {
            is_changed = true;
            pass_named(program, function, &nodes, &handles, &opened, &mut extended)?;
        }
    }
    while let Some((_, function, arguments)) = extended.next_to_connect(program) {
        let nodes = program[function].body.ids();
        pass_named(program, function, &nodes, &arguments, &opened, &mut extended)?;
    }
    Ok(is_changed.then(|| extended.originals()))
}

fn opened_by(
    program: &Program,
    opened: &HashMap<FunctionId, IndexSet<VariableName>>,
    node: &Node,
) -> IndexSet<VariableName> {
    let mut names = IndexSet::from_iter(variable_name(node));
    if program.is_plain_control_flow(node) {
        let callees = program.callees(node);
        names.extend(callees.iter().filter_map(|callee| opened.get(callee)).flatten().cloned());
    }
    names
}

fn pass_named(
    program: &mut Program,
    function: FunctionId,
    nodes: &[NodeId],
    handles: &HashMap<VariableName, Output>,
    opened: &HashMap<FunctionId, IndexSet<VariableName>>,
    extended: &mut Extended<VariableName>,
) -> Result {
    let frames = Frames::of(&program[function].body)?;
    for &id in nodes {
        let names = opened_by(program, opened, &program[function].body[id]);
        let (graph, mut passed) = (&mut program[function].body, Vec::new());
        for name in names {
            let Some(&handle) = handles.get(&name) else {
                return Err(
                    graph[id].error("runs a function that opens a variable and calls itself")
                );
            };
            passed.push((name, frames.bring_handle(graph, handle, None, id, &mut Vec::new())));
        }
        match (&*graph[id].op, &passed[..]) {
            (_, []) => {}
            ("VarHandleOp", &[(_, handle)]) => {
                Builder::in_cluster(graph, id).replace(id, identity(handle, types::resource(&[])));
            }
            _ => extended.pass(program, function, id, passed),
        }
    }
    Ok(())
}

/// Where a function writes a variable on the host, gives the host an argument of its own for it.
/// Returns the functions that others were made from.
pub(super) fn split_for_host(
    program: &mut Program,
    clustered: &IndexMap<FunctionId, Clusters>,
    variables: &Variables,
) -> Result<HashSet<FunctionId>> {
    let mut extended = Extended::new();
    for (&function, clusters) in clustered {
        for cluster in &clusters.all {
            let usages = variables.usages(program, function, &cluster.nodes);
            if !usages.values().any(|usage| usage.host_writes && usage.device_writes) {
                continue;
            }
            for &id in &cluster.nodes {
                let node = &program[function].body[id];
                let written = written_on_host(program, variables, node).into_iter();
                let passed = Vec::from_iter(written.map(|(at, slot)| (at, node.inputs[slot])));
                extended.pass(program, function, id, passed);
            }
        }
    }
    while let Some((original, function, arguments)) = extended.next_to_connect(program) {
        let frames = Frames::of(&program[function].body)?;
        let of_host = |(&index, &new): (&usize, &Output)| {
            Some((Output::from(*program[original].arguments.get(index)?), new))
        };
        let of_host: HashMap<Output, Output> = arguments.iter().filter_map(of_host).collect();
        for id in program[original].body.ids() {
            let node = &program[original].body[id];
            let handle = |slot: usize| {
                of_host.get(&variables.origins.get(original, node.inputs[slot])).copied()
            };
            if node.is_outside_compiled() {
                let slots = variables.accesses(program, node).into_iter().map(|(slot, _)| slot);
                let uses = slots.filter_map(|slot| Some((slot, handle(slot)?)));
                for (slot, handle) in IndexMap::from_iter(uses) {
                    redirect(&mut program[function].body, &frames, (id, slot), handle, None);
                }
                continue;
            }
            let written = written_on_host(program, variables, node).into_iter();
            let mut passed =
                Vec::from_iter(written.filter_map(|(at, slot)| Some((at, handle(slot)?))));
            for (_, handle) in &mut passed {
                let graph = &mut program[function].body;
                *handle = frames.bring_handle(graph, *handle, None, id, &mut Vec::new());
            }
            extended.pass(program, function, id, passed);
        }
    }
    Ok(extended.originals())
}

/// The arguments that a call, branch or loop on the TPU writes on the host, each with its slot.
fn written_on_host(
    program: &Program,
    variables: &Variables,
    node: &Node,
) -> IndexSet<(usize, usize)> {
    if node.is_outside_compiled() || !program.is_plain_control_flow(node) {
        return IndexSet::default();
    }
    let first = program.first_argument(node).unwrap_or(0);
    let accesses = variables.accesses(program, node).into_iter();
    accesses.filter(|(_, usage)| usage.host_writes).map(|(slot, _)| (slot - first, slot)).collect()
}

/// Gives an input another `handle`, which is in the frame `from`. Its node still runs just when the
/// old one comes. Returns the new nodes, each with one whose cluster it belongs in.
pub(super) fn redirect(
    graph: &mut Graph,
    frames: &Frames,
    (user, slot): (NodeId, usize),
    handle: Output,
    from: Option<NodeId>,
) -> Vec<(NodeId, NodeId)> {
    let mut added = Vec::new();
    let handle = frames.bring_handle(graph, handle, from, user, &mut added);
    let mut old = std::mem::replace(&mut graph[user].inputs[slot], handle);
    // A control edge from a `Switch` does not say which way it went.
    if graph[old.node].is_switch() {
        old = Builder::in_cluster(graph, user)
            .add_as("switched_handle", identity(old, types::resource(&[])));
        added.push((old.node, user));
    }
    graph[user].controls.push(old.node);
    added
}

/// Copies of functions that take more handles. A `K` says what one of these is for.
struct Extended<K> {
    /// By the original, the handles, and whether it returns them, as the body of a loop does.
    functions: IndexMap<(FunctionId, Vec<K>, bool), FunctionId>,
    connected: usize,
}

impl<K: Clone + Eq + Hash> Extended<K> {
    fn new() -> Self {
        Extended { functions: IndexMap::default(), connected: 0 }
    }

    /// Makes the call, branch or loop `id` pass `handles` after its other arguments.
    fn pass(
        &mut self,
        program: &mut Program,
        caller: FunctionId,
        id: NodeId,
        handles: Vec<(K, Output)>,
    ) {
        if handles.is_empty() {
            return;
        }
        let (purposes, handles): (Vec<K>, Vec<Output>) = handles.into_iter().unzip();
        let mut node = program[caller].body[id].clone();
        let mut rename = |name: &str, is_body: bool| {
            let (original, count) = (program.find(name)?, handles.len());
            let entry = self.functions.entry((original, purposes.clone(), is_body));
            let function = *entry.or_insert_with(|| extend(program, original, count, is_body));
            Some(program[function].def.name().to_owned())
        };
        for key in Vec::from_iter(node.function_keys().into_iter().map(str::to_owned)) {
            let is_body = node.is_while() && key != keys::COND;
            let renamed =
                value::rename_functions(&node.attr[&key], &mut |name| rename(name, is_body));
            node.attr.extend(renamed.map(|value| (key, value)));
        }
        if let Some(name) = rename(&node.op, false) {
            node.op = name;
        }
        let resource = Attr::from(types::resource(&[]));
        if node.is_while() {
            append(&mut node, "T", &resource, handles.len());
            if node.attr("output_shapes").is_some_and(|all| all.as_array() != Some(&[])) {
                append(&mut node, "output_shapes", &attrs::shape(None), handles.len());
            }
            node.attr.remove(OUTPUT_SHAPES);
            node.experimental_type.take();
        } else {
            append(&mut node, "Tin", &resource, handles.len());
        }
        node.inputs.extend(handles);
        program[caller].body[id] = node;
    }

    /// A function whose new arguments nothing uses yet, after its original and before those.
    fn next_to_connect(
        &mut self,
        program: &Program,
    ) -> Option<(FunctionId, FunctionId, HashMap<K, Output>)> {
        let ((original, purposes, _), &function) = self.functions.get_index(self.connected)?;
        self.connected += 1;
        let arguments = program[function].arguments.iter().rev().map(|&id| Output::from(id));
        Some((*original, function, purposes.iter().rev().cloned().zip(arguments).collect()))
    }

    fn originals(&self) -> HashSet<FunctionId> {
        self.functions.keys().map(|&(original, ..)| original).collect()
    }
}

fn append(node: &mut Node, key: &str, item: &Attr, count: usize) {
    if let Some(Attr::Array(items)) = node.attr(key) {
        node.set(key, Attr::array(items.iter().chain(std::iter::repeat_n(item, count)).cloned()));
    }
}

/// Adds a copy of a function with `count` more handles as arguments.
fn extend(program: &mut Program, original: FunctionId, count: usize, is_body: bool) -> FunctionId {
    let mut function = program[original].clone();
    (function.is_entry_point, function.bound_inputs) = (false, Vec::new());
    let Function { def, body, arguments, results, .. } = &mut function;
    def.attr.remove("_input_shapes");
    def.resource_arg_unique_id.clear();
    let signature = def.signature.get_or_insert_default();
    signature.name = format!("{}_with_handles_{}", signature.name, program.ids().count());
    while program.find(&signature.name).is_some() {
        signature.name.push('_');
    }
    let declare = |node: &Node| ArgDef {
        name: node.name.clone(),
        r#type: DataType::DT_RESOURCE.into(),
        ..ArgDef::default()
    };
    for _ in 0..count {
        let argument = body.add(Node::in_role(Role::Argument).named("handle"));
        arguments.push(argument);
        signature.input_arg.push(declare(&body[argument]));
        if is_body {
            let result = body.add(Node::in_role(Role::Return).named("same_handle"));
            body[result].inputs.push(argument.into());
            results.push(result);
            signature.output_arg.push(declare(&body[result]));
        }
    }
    program.add(function)
}
