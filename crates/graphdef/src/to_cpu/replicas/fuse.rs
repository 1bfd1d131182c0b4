//! Runs the replicas that exchange data as one call, branch or loop, of one function.

use super::copies::Copies;
use super::variants::{Pace, Variant};
use crate::graph::program::{Function, Program};
use crate::graph::{Graph, Node, NodeId, Output};
use crate::to_cpu::builder::{Builder, identities, identity, no_op, string_constant};
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{OpDef, op_def::ArgDef};
use std::mem::take;

/// Adds a node that takes the arguments of the whole `group` of copies, and returns it. The copies
/// then hand on its results.
pub(super) fn nodes(program: &Program, graph: &mut Graph, group: &[NodeId]) -> Result<NodeId> {
    let first = group[0];
    let Some(first_argument) = program.first_argument(&graph[first]) else {
        return Err(graph[first]
            .error("runs a function that exchanges data between replicas, which has no CPU form")
            .help("exchange data only in plain calls, branches and loops"));
    };
    if group.len() == 1 {
        return Ok(first);
    }
    let mut fused = match program.find(&graph[first].op) {
        Some(callee) => explicit_call(&graph[first], &program[callee].def.signature)?,
        None => graph[first].without_edges(),
    };
    let results = fused.types(if fused.is_while() { "T" } else { "Tout" })?;
    fused.attr.retain(|key, _| !key.starts_with('_'));
    for key in ["T", "Tin", "Tout", "output_shapes"] {
        if let Some(Attr::Array(items)) = fused.attr(key) {
            fused.set(
                key,
                Attr::array(items.iter().cycle().take(items.len() * group.len()).cloned()),
            );
        }
    }
    fused.experimental_type.take();
    if fused.is_branch() {
        let choices: Vec<_> =
            group.iter().map(|&copy| graph[copy].first_input()).collect::<Result<_>>()?;
        fused.inputs.push(agreed(graph, first, &choices, fused.ty("Tcond").unwrap_or(Type::I32)));
    }
    fused.inputs.extend(group.iter().flat_map(|&copy| &graph[copy].inputs[first_argument..]));
    let controls = group.iter().flat_map(|&copy| graph[copy].controls.iter().copied());
    fused.controls.extend(IndexSet::from_iter(controls));
    let fused = Builder::new(graph, first).add_as("fused", fused).node;

    for (position, &copy) in group.iter().enumerate() {
        let outputs =
            (0..results.len()).map(|index| fused.output(position * results.len() + index));
        let node = if results.is_empty() { no_op([fused]) } else { identities(outputs, &results) };
        Builder::new(graph, copy).replace(copy, node);
    }
    Ok(fused)
}

/// The first of `choices`, after a check that all are equal. Replicas that wait for each other's
/// data but take different paths would hang a TPU.
pub(super) fn agreed(graph: &mut Graph, owner: NodeId, choices: &[Output], ty: Type) -> Output {
    let first = choices[0];
    if choices.iter().all(|&choice| choice == first) {
        return first;
    }
    let b = &mut Builder::new(graph, owner);
    let (is_agreed, all) = compare(b, choices, ty);
    let check = expect_agreement(b, is_agreed, all, ty);
    b.add_as("agreed", identity(first, ty).after([check]))
}

/// Whether the `choices` are equal, and all of them in one tensor.
pub(super) fn compare(b: &mut Builder<'_>, choices: &[Output], ty: Type) -> (Output, Output) {
    let all = b.stack(choices, ty, 0);
    let is_same = b.add(Node::new("Equal", [all, choices[0]]).with("T", ty));
    (all_true(b, is_same), all)
}

fn all_true(b: &mut Builder<'_>, flags: Output) -> Output {
    let flat = b.constant(Dense::vector(Type::I32, &[-1]));
    let (flags, axis) = (b.reshape(flags, Type::I1, flat), b.int(0));
    b.add(Node::new("All", [flags, axis]).with("Tidx", Type::I32))
}

pub(super) fn expect_agreement(
    b: &mut Builder<'_>,
    is_agreed: Output,
    choices: Output,
    ty: Type,
) -> NodeId {
    let message = b.add(string_constant("replicas that may exchange data take different paths:"));
    let check = Node::new("Assert", [is_agreed, message, choices]);
    b.add(check.with("T", Attr::array([types::string(), ty]))).node
}

/// A call op for `node`, whose op is a function.
pub(super) fn explicit_call(node: &Node, signature: &OpDef) -> Result<Node> {
    let types = |arguments: &[ArgDef]| {
        let plain = |arg: &ArgDef| {
            if arg.number_attr.is_empty() {
                types::from_data_type(arg.r#type.to_i32())
            } else {
                None
            }
        };
        let types = arguments.iter().map(plain).collect::<Option<Vec<_>>>();
        types
            .map(Attr::array)
            .ok_or_else(|| node.error("exchanges data in a function of no fixed type"))
    };
    let call = Node::new("StatefulPartitionedCall", Vec::<Output>::new());
    let call = call.with(keys::F, Attr::symbol(&*signature.name));
    Ok(call.with("Tin", types(&signature.input_arg)?).with("Tout", types(&signature.output_arg)?))
}

/// Gives a `function` whose nodes have been copied its `name`, and the signature of its `variant`.
pub(super) fn finish_function(
    mut function: Function,
    name: String,
    variant: &Variant,
    copies: &Copies,
) -> Result<Function> {
    let count = variant.replicas.len();
    function.def.signature.get_or_insert_default().name = name;
    function.def.attr.remove(keys::XLA_MUST_COMPILE);
    function.is_entry_point = false;
    if count > 1 {
        repeat_signature(&mut function, count, variant.is_condition, copies);
    }
    if let (true, &[result]) = (variant.is_condition, &function.results[..]) {
        let declared = function.def.signature.output_arg.first();
        let ty =
            declared.and_then(|arg| types::from_data_type(arg.r#type.to_i32())).unwrap_or(Type::I1);
        let body = &mut function.body;
        let condition = body[result].first_input()?;
        let conditions =
            Vec::from_iter((0..count).map(|position| copies.output(condition, position)));
        body[result].inputs[0] = if variant.pace == Pace::UntilOneStops {
            let b = &mut Builder::new(body, result);
            let all = b.stack(&conditions, ty, 0);
            all_true(b, all)
        } else {
            agreed(body, result, &conditions, ty)
        };
    }
    remove_unused_constants(&mut function.body);
    Ok(function)
}

/// Lists the arguments of each replica after those of the one before, and likewise the results.
fn repeat_signature(function: &mut Function, count: usize, is_condition: bool, copies: &Copies) {
    let Function { def, body, arguments, results, .. } = function;
    let width = arguments.len();
    let repeat = |ids: &mut Vec<NodeId>, declared: &mut Vec<ArgDef>| {
        let once = Vec::from_iter(take(ids).into_iter().zip(take(declared)));
        for position in 0..count {
            for (id, argument) in &once {
                let copy = copies.of(*id)[position];
                ids.push(copy);
                declared.push(ArgDef { name: body[copy].name.clone(), ..argument.clone() });
            }
        }
    };
    let signature = def.signature.get_or_insert_default();
    repeat(arguments, &mut signature.input_arg);
    if !is_condition {
        repeat(results, &mut signature.output_arg);
    }
    for (index, attrs) in take(&mut def.arg_attr) {
        if (index as usize) < width {
            let indices = (0..count).map(|position| (position * width) as u32 + index);
            def.arg_attr.extend(indices.map(|index| (index, attrs.clone())));
        }
    }
    def.attr.clear();
    def.resource_arg_unique_id.clear();
}

/// Among these are the tables of replicas, each as long as there are groups to copy it for.
fn remove_unused_constants(body: &mut Graph) {
    let users = body.users();
    for id in body.ids() {
        if body[id].op == "Const" && users.of(id).is_empty() {
            body.remove(id);
        }
    }
}
