//! Puts the nodes that the bridge made of each part in its place.
//!
//! ```text
//! ^pivot -> [ cluster ] -> output0    =>    ^pivot -> cluster/start -> [ compiled ] -> output0
//!                                                                           '-> cluster/done -^
//! ```

use super::parts::{Part, cluster, is_output_marker, per_replica};
use crate::colocation::Class;
use crate::graph::builder::no_op;
use crate::graph::{Graph, Node, NodeId, Output};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;
use atoll_proto::NodeDef;

/// `compiled` has the nodes of each of `parts`, with an `_Arg` for each input and a `_Retval` for
/// each tensor of each exit, in order. Each part runs after its `checks`.
pub(super) fn splice(
    graph: &mut Graph,
    parts: &[Part],
    compiled: Vec<Vec<NodeDef>>,
    checks: Vec<Vec<NodeId>>,
) -> Result {
    // These have no kernels, and no value that a session could ask for. Their names stay.
    let markers = per_replica(graph, &graph.topological_order()?);
    let has_frames = graph.iter().any(|(_, node)| node.is_switch());
    let mut moved = HashMap::default();
    for ((part, nodes), checks) in parts.iter().zip(compiled).zip(checks) {
        let [start, ready] = add_gates(graph, part, checks, has_frames);
        let (results, done) = add_nodes(graph, part, &Graph::from_nodes(nodes)?, [start, ready]);
        replace_nodes(graph, part, &results, [start, done], &mut moved);
    }
    for id in graph.ids() {
        if markers.contains(&id) {
            graph.replace(id, no_op([]));
        }
        for input in &mut graph[id].inputs {
            *input = moved.get(input).copied().unwrap_or(*input);
        }
    }
    Ok(())
}

/// Adds a node that waits for the control inputs of `part`, and one that waits for its other inputs
/// as well. Where there is nothing to wait for, there is no node.
fn add_gates(
    graph: &mut Graph,
    part: &Part,
    checks: Vec<NodeId>,
    has_frames: bool,
) -> [Option<NodeId>; 2] {
    let mut sources = IndexSet::from_iter(checks);
    for &input in part.inputs.iter().chain(part.aliases.keys()) {
        let source = &graph[input.node];
        if source.is_switch() {
            // A control edge from it would be live in either branch.
            let ty = source.attr("T").and_then(|ty| ty.as_type()).unwrap_or(Type::F32);
            let name = format!("{}/taken", part.name);
            sources.insert(graph.add(identity(&[(input, ty)]).named(name)));
        } else if source.sources().next().is_some()
            || source.is_stateful() && source.op != "VarHandleOp"
        {
            sources.insert(input.node);
        }
    }
    let mut add = |name: &str, controls: Vec<NodeId>| {
        let name = format!("{}/{name}", part.name);
        if controls.is_empty() { None } else { Some(graph.add(no_op(controls).named(name))) }
    };
    let start = add("start", part.controls.iter().copied().collect());
    let ready = if sources.is_empty() {
        start
    } else {
        add("ready", sources.into_iter().chain(start).collect())
    };
    // In a loop or a branch, a node with no inputs would be outside it.
    [if has_frames { start.or(ready) } else { start }, ready]
}

/// Adds the nodes of `compiled`. Returns its results with their types, and a node that waits for all.
fn add_nodes(
    graph: &mut Graph,
    part: &Part,
    compiled: &Graph,
    [start, ready]: [Option<NodeId>; 2],
) -> (Vec<(Output, Type)>, Option<NodeId>) {
    let (mut inputs, mut arguments) = (part.inputs.iter(), HashMap::new());
    let (mut copies, mut returns) = (IndexMap::default(), Vec::new());
    for (id, node) in compiled.iter() {
        match &*node.op {
            "_Arg" => arguments.extend(inputs.next().map(|&input| (id, input))),
            "_Retval" => returns.push(node),
            _ => {
                let copy =
                    Node::from(NodeDef::clone(node)).named(format!("{}/{}", part.name, node.name));
                copies.insert(id, graph.add(copy));
            }
        }
    }
    let tensor = |input: &Output| match copies.get(&input.node) {
        Some(&copy) => NodeId::output(copy, input.port),
        None => arguments[&input.node],
    };
    let mut is_awaited = HashSet::new();
    for (&id, &copy) in &copies {
        let node = &compiled[id];
        let rename = |name: &str| Some(graph[*copies.get(&compiled.find(name)?)?].name.clone());
        if let Some(class) = Class::renamed(node, rename) {
            class.put(&mut graph[copy]);
        }
        graph[copy].inputs = node.inputs.iter().map(tensor).collect();
        graph[copy].controls =
            node.controls.iter().filter_map(|it| copies.get(it).copied()).collect();
        // A variable that was read after an input was there is now read beside it.
        if node.is_stateful() && node.op != "_TPUCompileMlir" {
            graph[copy].controls.extend(ready);
        } else if !node.sources().any(|source| copies.contains_key(&source)) {
            graph[copy].controls.extend(start);
        }
        is_awaited.extend(node.sources());
    }

    let result = |node: &Node| Some((tensor(node.inputs.first()?), node.attr("T")?.as_type()?));
    let results = returns.into_iter().filter_map(result).collect();
    let last = copies.iter().filter(|(id, _)| !is_awaited.contains(*id)).map(|(_, &copy)| copy);
    let done = match Vec::from_iter(last.chain(ready)) {
        last if last.len() <= 1 => last.first().copied(),
        last => Some(graph.add(no_op(last).named(format!("{}/done", part.name)))),
    };
    (results, done)
}

/// Leaves a node in the place of each exit, and removes the others. `moved` gets the tensors that
/// are better read elsewhere.
fn replace_nodes(
    graph: &mut Graph,
    part: &Part,
    mut results: &[(Output, Type)],
    [start, done]: [Option<NodeId>; 2],
    moved: &mut HashMap<Output, Output>,
) {
    let mut is_exit = HashSet::new();
    for &(id, count) in &part.exits {
        let own;
        (own, results) = results.split_at(count.min(results.len()));
        // To ask whether a cluster compiles does not run it.
        let is_early = matches!(&*graph[id].op, "TPUCompilationResult" | "TPUReplicateMetadata");
        let after = if is_early { start } else { done };
        let mut node = identity(own).after(after);
        if is_output_marker(&graph[id]) && count > 1 {
            // One node would bring the results of all replicas to one device.
            for (port, result) in own.iter().enumerate() {
                let mut single = identity(&[*result]).after(after);
                single.device.clone_from(&graph[result.0.node].device);
                let single = graph.add(single.named(format!("{}/{port}", graph[id].name)));
                moved.insert(id.output(port), single.into());
            }
        } else if cluster(&graph[id]).is_none() && !graph[id].device.contains("TPU_REPLICATED") {
            node.device.clone_from(&graph[id].device);
        }
        graph.replace(id, node);
        is_exit.insert(id);
    }
    for &id in part.nodes.iter().filter(|id| !is_exit.contains(*id)) {
        if cluster(&graph[id]).is_some() {
            graph.remove(id);
        } else {
            graph.replace(id, no_op(done));
        }
    }
}

fn identity(values: &[(Output, Type)]) -> Node {
    let inputs = values.iter().map(|&(tensor, _)| tensor);
    let mut elements = values.iter().map(|&(_, ty)| Attr::from(types::drop_ref(ty)));
    match (values.len(), elements.next()) {
        (_, None) => no_op([]),
        (1, Some(only)) => Node::new("Identity", inputs).with("T", only),
        (_, Some(first)) => Node::new("IdentityN", inputs)
            .with("T", Attr::array([first].into_iter().chain(elements))),
    }
}
