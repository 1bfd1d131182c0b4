//! Puts the bodies of plain calls into the graph, which lays open what the restore and init ops do.

use crate::graph::program::{Function, MAIN, Program};
use crate::graph::{Graph, Node, NodeId, Output, Role};
use atoll_dialect_tf::signature::Signature;
use atoll_ir_core::prelude::*;
use std::mem::take;

/// Calls stay calls below this depth, or once the graph has this many nodes.
const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 1 << 20;

/// Returns the nodes that were added or changed. A call stays as a node that passes its results on.
pub(super) fn inline_calls(program: &mut Program) -> Result<HashSet<NodeId>> {
    let mut changed = HashSet::new();
    if !is_plain(&program[MAIN].body) {
        return Ok(changed);
    }
    let inlinable: HashSet<_> = program.ids().filter(|&id| can_inline(&program[id])).collect();
    let mut graph = take(&mut program[MAIN].body);
    let mut worklist = Vec::from_iter(graph.ids().into_iter().rev().map(|id| (id, 0)));
    while let Some((id, depth)) = worklist.pop() {
        let call = &graph[id];
        if matches!(&*call.op, "PartitionedCall" | "StatefulPartitionedCall")
            && let [callee] = program.callees(call)[..]
            && inlinable.contains(&callee)
            && !call.attr.keys().any(|key| pins_call(key) && call.attr(key) != Some(false.into()))
            && depth < MAX_DEPTH
            && graph.id_count() < MAX_NODES
        {
            let added = inline(&mut graph, id, &program[callee])?;
            worklist.extend(added.iter().map(|&id| (id, depth + 1)));
            changed.extend(added);
            changed.insert(id);
        }
    }
    program[MAIN].body = graph;
    Ok(changed)
}

/// Whether every node that is needed runs exactly once, as no frame, dead tensor or replica is there.
pub(super) fn is_plain(graph: &Graph) -> bool {
    graph.iter().all(|(_, node)| {
        !matches!(
            node.op.trim_start_matches("Ref"),
            "Switch" | "_SwitchN" | "Enter" | "TPUReplicateMetadata"
        )
    })
}

fn can_inline(function: &Function) -> bool {
    let def = &function.def;
    let is_set = |value| crate::value::read(value).ok() != Some(false.into());
    def.signature.attr.is_empty()
        && !def.attr.iter().any(|(key, value)| pins_call(key) && is_set(value))
        && is_plain(&function.body)
        && function.body.iter().all(|(_, node)| node.inputs.iter().all(|input| input.is_numbered()))
}

/// Whether the attribute gives a call a meaning as a whole.
fn pins_call(key: &str) -> bool {
    matches!(key, "_XlaMustCompile" | "_noinline" | "_xla_compile_device_type" | "_tpu_replicate")
}

fn inline(graph: &mut Graph, id: NodeId, callee: &Function) -> Result<Vec<NodeId>> {
    let call = graph[id].clone();
    let result_types = call.types("Tout")?;
    if call.inputs.len() != callee.arguments.len() || result_types.len() != callee.results.len() {
        return Err(call.error(format_args!("does not fit the function `{}`", callee.def.name())));
    }
    let arguments: HashMap<NodeId, Output> =
        callee.arguments.iter().copied().zip(call.inputs.iter().copied()).collect();
    let start = Node::new("NoOp", [id; 0]).after(call.controls.iter().copied());
    let start = graph.add_after(id, start.named(format!("{}/start", call.name)));

    let (mut copies, mut last) = (IndexMap::default(), start);
    for (original, node) in callee.body.iter().filter(|(_, node)| node.role() == Role::Op) {
        let mut copy = node.clone().named(format!("{}/{}", call.name, node.name));
        if copy.device.is_empty() {
            copy.device.clone_from(&call.device);
        }
        last = graph.add_after(last, copy);
        copies.insert(original, last);
    }
    let moved = |output: Output| match arguments.get(&output.node) {
        Some(&given) => given,
        None => copies[&output.node].output(output.port),
    };

    let mut effects = vec![start];
    for (original, node) in callee.body.iter() {
        let controls = node.controls.iter().map(|&source| moved(source.into()).node);
        if node.role() == Role::ControlReturn {
            effects.extend(controls);
        } else if let Some(&copy) = copies.get(&original) {
            graph[copy].inputs = node.inputs.iter().map(|&input| moved(input)).collect();
            graph[copy].controls = controls.collect();
            if node.sources().all(|source| arguments.contains_key(&source)) {
                graph[copy].controls.push(start);
            }
            // A function from before there were control results runs all its stateful ops.
            if callee.def.control_ret.is_empty()
                && Signature::find(&node.op).is_none_or(Signature::is_stateful)
            {
                effects.push(copy);
            }
        }
    }
    let results = callee.results.iter().map(|&result| moved(callee.body[result].inputs[0]));
    let end = match &result_types[..] {
        [] => Node::new("NoOp", results),
        _ => Node::new("IdentityN", results).with("T", Attr::array(result_types)),
    };
    graph.replace(id, end.after(effects));
    Ok(copies.into_values().collect())
}
