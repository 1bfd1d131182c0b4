//! Changes `bf16` to `f32` wherever nothing outside the graph depends on it.
//!
//! What does is *pinned*: variables and checkpoints, signatures, saved methods, datasets, and ops
//! that look at bits. A cast is put on each `bf16` edge between a pinned node and a widened one.

use super::operands::operand_types;
use crate::graph::builder::{Builder, cast};
use crate::graph::program::{Function, FunctionId, MAIN, Program};
use crate::graph::{Node, NodeId, Output, Role, closure};
use crate::value;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;
use atoll_proto::{DataType, MetaGraphDef, op_def::ArgDef};

/// What changes in one function.
#[derive(Default)]
struct Plan {
    nodes: Vec<NodeId>,
    /// The `bf16` tensors that become `f32`.
    outputs: HashSet<Output>,
    /// The `bf16` inputs that become `f32`, by node and slot.
    inputs: HashSet<(NodeId, usize)>,
}

pub(in crate::to_cpu) fn widen_everything(program: &mut Program, meta: &MetaGraphDef) {
    let mut exposed = HashSet::new();
    for signature in meta.signature_def.values() {
        for tensor in signature.input_tensors().into_iter().chain(signature.output_tensors()) {
            exposed.extend(program[MAIN].body.find_output(tensor.name).map(|output| output.node));
        }
    }
    let is_pinned = |function: FunctionId, id: NodeId| {
        function == MAIN && exposed.contains(&id)
            || is_pinned_op(program, &program[function].body[id])
    };
    let pinned = pinned_functions(program, is_pinned);
    let plans = Vec::from_iter(program.ids().map(|function| {
        let is_kept = |id| {
            let callees = program.callees(&program[function].body[id]);
            is_pinned(function, id) || callees.iter().any(|callee| pinned.contains(callee))
        };
        plan(program, function, pinned.contains(&function), is_kept)
    }));
    for (function, plan) in program.ids().zip(plans) {
        apply(&mut program[function], &plan, pinned.contains(&function));
    }
}

fn is_pinned_op(program: &Program, node: &Node) -> bool {
    const BY_NAME: [&str; 12] = [
        "Bitcast",
        "Dataset",
        "Decode",
        "Parse",
        "Serialize",
        "Deserialize",
        "Save",
        "Restore",
        "PyFunc",
        "_Arg",
        "_Retval",
        "XlaCallModule",
    ];
    if program.find(&node.op).is_some() {
        return false;
    }
    let Some(signature) = Signature::find(&node.op) else { return true };
    let has_storage = signature.inputs().chain(signature.outputs()).any(|arg| {
        arg.is_ref()
            || arg.data_type().and_then(types::from_data_type).is_some_and(types::is_resource)
    });
    has_storage && !node.op.starts_with("TensorArray") && !node.op.starts_with("Stack")
        || BY_NAME.iter().any(|part| node.op.contains(part))
        || program.first_argument(node).is_none() && !program.callees(node).is_empty()
}

/// The functions whose signatures stay as they are.
fn pinned_functions(
    program: &Program,
    is_pinned: impl Fn(FunctionId, NodeId) -> bool,
) -> IndexSet<FunctionId> {
    let mut seeds =
        Vec::from_iter(program.ids().filter(|&id| id == MAIN || program[id].is_entry_point));
    // The functions of one node have the same types, so they are pinned together.
    let mut siblings: HashMap<FunctionId, Vec<FunctionId>> = HashMap::new();
    for (function, id, node) in program.nodes() {
        let callees = program.callees(node);
        if is_pinned(function, id) {
            seeds.extend(&callees);
        }
        for pair in callees.windows(2) {
            siblings.entry(pair[0]).or_default().push(pair[1]);
            siblings.entry(pair[1]).or_default().push(pair[0]);
        }
    }
    closure(seeds, |id| siblings.get(&id).into_iter().flatten().copied())
}

fn plan(
    program: &Program,
    id: FunctionId,
    is_pinned: bool,
    is_kept: impl Fn(NodeId) -> bool,
) -> Plan {
    let (function, mut plan) = (&program[id], Plan::default());
    for (id, node) in function.body.iter() {
        if node.role() != Role::Op || is_kept(id) {
            continue;
        }
        plan.nodes.push(id);
        let (inputs, outputs) = operand_types(program, node).unwrap_or_default();
        plan.inputs.extend(bf16_positions(&inputs).map(|slot| (id, slot)));
        plan.outputs.extend(bf16_positions(&outputs).map(|port| id.output(port)));
    }
    if !is_pinned {
        let signature = &function.def.signature;
        for (&id, argument) in function.arguments.iter().zip(&signature.input_arg) {
            if is_bf16(argument) {
                plan.outputs.insert(id.into());
            }
        }
        for (&id, result) in function.results.iter().zip(&signature.output_arg) {
            if is_bf16(result) {
                plan.inputs.insert((id, 0));
            }
        }
    }
    plan
}

fn bf16_positions(types: &[Type]) -> impl Iterator<Item = usize> {
    (0..types.len()).filter(|&index| types[index] == Type::BF16)
}

fn is_bf16(argument: &ArgDef) -> bool {
    argument.r#type == DataType::DT_BFLOAT16
}

fn apply(function: &mut Function, plan: &Plan, is_pinned: bool) {
    let graph = &mut function.body;
    let mut casts = HashMap::new();
    for id in graph.ids() {
        for slot in 0..graph[id].inputs.len() {
            let input = graph[id].inputs[slot];
            let (from, to) =
                match (plan.outputs.contains(&input), plan.inputs.contains(&(id, slot))) {
                    (true, false) => (Type::F32, Type::BF16),
                    (false, true) => (Type::BF16, Type::F32),
                    _ => continue,
                };
            let add_cast = || Builder::in_cluster(graph, input.node).add(cast(input, from, to));
            graph[id].inputs[slot] = *casts.entry(input).or_insert_with(add_cast);
        }
    }
    for &id in &plan.nodes {
        widen_node(&mut graph[id]);
    }
    if !is_pinned {
        let signature = function.def.signature.get_or_insert_default();
        for argument in signature.input_arg.iter_mut().chain(&mut signature.output_arg) {
            if is_bf16(argument) {
                argument.r#type = DataType::DT_FLOAT.into();
            } else if argument.r#type == DataType::DT_VARIANT {
                // These say what a tensor list holds, and are only hints.
                argument.handle_data.clear();
                argument.experimental_full_type.take();
            }
        }
    }
}

fn widen_node(node: &mut Node) {
    let is_float = |key| node.ty(key).is_ok_and(|ty| ty == Type::BF16 || ty == Type::F32);
    if node.op == "Cast" && is_float("SrcT") && is_float("DstT") {
        node.attr.retain(|key, _| key.starts_with('_'));
        node.set("T", Type::F32);
        node.op = "Identity".into();
    }
    let holds_bf16 = node.attr("dtype") == Some(Type::BF16.into());
    for (key, value) in &mut node.attr {
        // What a handle holds is noted in attributes that start with `_`, and stays as it is.
        if key.starts_with('_') || key == "value" && !holds_bf16 {
            continue;
        }
        if let Ok(old) = value::read(value)
            && let Some(new) = widen_attr(&old)
            && let Ok(new) = value::write(&new)
        {
            *value = new;
        }
    }
    node.experimental_type.take();
}

fn widen_attr(attr: &Attr) -> Option<Attr> {
    match attr {
        Attr::Type(ty) if *ty == Type::BF16 => Some(Type::F32.into()),
        Attr::Array(items) if items.contains(&Type::BF16.into()) => Some(Attr::array(
            items.iter().map(|item| widen_attr(item).unwrap_or_else(|| item.clone())),
        )),
        // A `bf16` is the upper half of the `f32` with its value.
        Attr::Dense(dense) if dense.ty().element() == Type::BF16 => {
            let bytes =
                dense.bytes()?.as_chunks().0.iter().flat_map(|&[low, high]| [0, 0, low, high]);
            Some(Dense::from_bytes(dense.ty().with_element(Type::F32), bytes.collect()).into())
        }
        _ => None,
    }
}
