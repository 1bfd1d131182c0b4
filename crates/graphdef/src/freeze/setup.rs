//! Works out what loading the model leaves in each variable and table.

use super::boundary::Boundary;
use super::values::{self, Handle, Kind, Resources};
use super::weights::{self, Weight};
use crate::graph::origins::Origins;
use crate::graph::program::MAIN;
use crate::graph::{Graph, Node, NodeId, Output, closure};
use crate::meta;
use atoll_dialect_tf::attrs;
use atoll_dialect_tf::signature::{Arg, Signature};
use atoll_ir_core::prelude::*;
use atoll_proto::DataType::DT_RESOURCE;
use atoll_proto::MetaGraphDef;

/// The nodes that a session runs to load the model: first to restore it, then to initialize it.
pub(super) struct Steps([Vec<NodeId>; 2]);

/// What has taken the place of those steps.
pub(super) struct Setup {
    pub resources: Resources,
    pub weights: Vec<Weight>,
    /// Each variable that is given a value, by its shared name, with where that comes from if it is fixed.
    pub values: Vec<(String, Option<Output>)>,
}

/// A variable, by its container and its name. Several nodes may give the same one.
type Variable = (String, String);

#[derive(Default)]
struct History {
    /// The last value that it is given, or the node that makes its value unknown.
    value: Option<std::result::Result<Output, NodeId>>,
    is_read: bool,
}

impl Steps {
    pub(super) fn of(graph: &Graph, meta: &MetaGraphDef) -> Result<Steps> {
        let find = |name: &str| match graph.find_output(name) {
            Some(output) => Ok(output.node),
            None => Err(Diagnostic::error(
                Loc::Unknown,
                format!("the graph lacks `{name}`, which loads the model"),
            )),
        };
        let restore = match meta.saver_def.as_option() {
            Some(saver) => Some(find(&saver.restore_op_name)?),
            // A GraphDef has no saver, and this is what one calls its op by default.
            None => graph.find("save/restore_all"),
        };
        let mut init = meta::init_ops(meta);
        if init.is_empty() {
            init = meta::local_initializers(meta);
        }
        let init = init.iter().map(|name| find(name)).collect::<Result<_>>()?;
        Ok(Steps([Vec::from_iter(restore), init]))
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().flatten().copied()
    }
}

/// Makes each variable's node give the value that `steps` assign to it, and makes each user of a
/// table wait for the nodes that fill it.
pub(super) fn take_over(
    graph: &mut Graph,
    origins: &Origins,
    steps: &Steps,
    boundary: &Boundary,
) -> Result<Setup> {
    let served = closure(boundary.nodes(), |id| graph[id].sources());
    let order = graph.topological_order()?;
    let varying = varying_nodes(graph, &order);
    let mut histories: HashMap<Variable, History> = HashMap::new();
    let mut fillers: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
    // Both steps may run the same assignment.
    let mut assignments = IndexSet::default();
    for roots in &steps.0 {
        let step = closure(roots.iter().copied(), |id| graph[id].sources());
        for &id in order.iter().filter(|&id| step.contains(id) && !served.contains(id)) {
            let node = &graph[id];
            for (slot, &input) in node.inputs.iter().enumerate() {
                let Some(resource) = resource_behind(graph, origins, input) else { continue };
                let Some(variable) = variable_of(&graph[resource]) else {
                    if gives_nothing(node) {
                        fillers.entry(resource).or_default().push(id);
                    }
                    continue;
                };
                let history = histories.entry(variable).or_default();
                match (&*node.op, slot, &node.inputs[..]) {
                    ("AssignVariableOp" | "Assign", 0, &[_, value]) => {
                        let is_known = !varying[value.node.index()] && !history.is_read;
                        history.value = Some(if is_known { Ok(value) } else { Err(id) });
                        assignments.insert(id);
                    }
                    _ if values::passes_on(node) || values::asks_if_set(node) => {}
                    _ if values::reads(node, slot, graph[resource].op != "VarHandleOp") => {
                        // Only the last value is kept, so an earlier one must have no reader.
                        history.is_read = true;
                    }
                    _ => history.value = Some(Err(id)),
                }
            }
        }
    }

    wait_for_fillers(graph, origins, &fillers);
    hide_bucket_shapes(graph, &fillers)?;
    for id in assignments {
        // Others may wait for an assignment, or read the variable through it.
        let (old, variable) = (&graph[id], graph[id].inputs[0]);
        let node = match &*old.op {
            "Assign" => Node::new("Identity", [variable]).with("T", old.ty("T")?),
            _ => Node::new("NoOp", [variable; 0]),
        };
        graph.replace(id, node);
    }

    let mut resources = Resources::default();
    resources.fillers.extend(fillers.into_values().flatten());
    let (mut owners, mut unknown, mut values) = (HashMap::new(), Vec::new(), Vec::new());
    for id in graph.ids() {
        let (node, name) = (&graph[id], || graph[id].name.clone());
        if node.op.contains("Mutable") && node.op.contains("HashTable") {
            resources.handles.insert(id, Handle { name: name(), kind: Kind::Table });
        }
        let Some(variable) = variable_of(node) else { continue };
        let element = node.ty("dtype")?;
        let kind = if node.op == "VarHandleOp" { Kind::Resource } else { Kind::Reference };
        resources.handles.insert(id, Handle { name: variable.1.clone(), kind: kind(element) });
        let last = histories.get(&variable).and_then(|history| history.value);
        values.extend(last.map(|last| (variable.1, last.ok().map(|it| origins.get(MAIN, it)))));
        match last {
            Some(Ok(value)) => {
                let old = graph.replace(id, Node::new("Identity", [value]).with("T", element));
                owners.insert(origins.get(MAIN, value), old);
            }
            Some(Err(writer)) => unknown.push((id, Some(writer))),
            None => unknown.push((id, None)),
        }
    }
    let weights = weights::split_restores(graph, owners)?;
    expect_unneeded(graph, boundary, &unknown)?;
    Ok(Setup { resources, weights, values })
}

fn wait_for_fillers(graph: &mut Graph, origins: &Origins, fillers: &HashMap<NodeId, Vec<NodeId>>) {
    // What a filler itself needs cannot wait for it.
    let early = closure(fillers.values().flatten().copied(), |id| graph[id].sources());
    for id in graph.ids() {
        let mut waits: Vec<NodeId> = Vec::new();
        for &input in &graph[id].inputs {
            let resource = resource_behind(graph, origins, input);
            let Some(fillers) = resource.and_then(|resource| fillers.get(&resource)) else {
                continue;
            };
            match fillers.iter().position(|&filler| filler == id) {
                Some(position) => waits.extend(&fillers[..position]),
                None if early.contains(&id) && values::passes_on(&graph[id]) => {}
                // Past the first node that takes the handle, the wait is implied.
                None if Some(input.node) == resource || early.contains(&input.node) => {
                    waits.extend(fillers)
                }
                None => {}
            }
        }
        graph[id].controls.extend(waits);
    }
}

/// A dense table is restored from a matrix of keys. TensorFlow refuses the graph if it can tell that they
/// are no vector.
fn hide_bucket_shapes(graph: &mut Graph, fillers: &HashMap<NodeId, Vec<NodeId>>) -> Result {
    for table in graph.ids() {
        if !graph[table].op.contains("DenseHashTable") {
            continue;
        }
        for &id in fillers.get(&table).into_iter().flatten() {
            if let ("LookupTableImportV2", &[_, keys, _]) = (&*graph[id].op, &graph[id].inputs[..])
            {
                let hidden = Node::new("PlaceholderWithDefault", [keys])
                    .with("dtype", graph[id].ty("Tin")?)
                    .with("shape", attrs::shape(None))
                    .named(format!("{}/keys", graph[id].name));
                graph[id].inputs[1] = graph.add(hidden).into();
            }
        }
    }
    Ok(())
}

fn expect_unneeded(
    graph: &Graph,
    boundary: &Boundary,
    unknown: &[(NodeId, Option<NodeId>)],
) -> Result {
    let needed = closure(boundary.nodes(), |id| graph[id].sources());
    let Some(&(id, writer)) = unknown.iter().find(|(id, _)| needed.contains(id)) else {
        return Ok(());
    };
    let name = &graph[id].name;
    let problem = match writer {
        Some(writer) => format!(
            "the variable `{name}` has no fixed value once `{}` has run",
            graph[writer].name
        ),
        None => format!(
            "the variable `{name}` is neither restored nor initialized when the model is loaded"
        ),
    };
    Err(Diagnostic::error(Loc::named(&**name, Loc::Unknown), problem)
        .help("freeze a SavedModel, or a .meta file whose saver holds the variable"))
}

/// For each node, whether it may give something else each time, as a random initializer does.
fn varying_nodes(graph: &Graph, order: &[NodeId]) -> Vec<bool> {
    let mut varying = vec![false; graph.id_count()];
    for &id in order {
        let node = &graph[id];
        let is_stateful = Signature::find(&node.op).is_none_or(Signature::is_stateful);
        let is_settled = variable_of(node).is_some()
            || values::reads(node, 0, false)
            || values::asks_if_set(node);
        varying[id.index()] = node.op != "RestoreV2"
            && (is_stateful && !is_settled
                || node.inputs.iter().any(|input| varying[input.node.index()]));
    }
    varying
}

/// The node that makes the variable, table or other resource that `tensor` is.
fn resource_behind(graph: &Graph, origins: &Origins, tensor: Output) -> Option<NodeId> {
    let mut origin = origins.get(MAIN, tensor).node;
    // A reference is one only as long as no op has read it.
    if graph[origin].op.starts_with("Variable") && origin != tensor.node {
        origin = tensor.node;
    }
    let node = &graph[origin];
    let is_resource = |arg: Arg| arg.is_ref() || arg.data_type() == Some(DT_RESOURCE as i32);
    let makes_resource = match Signature::find(&node.op) {
        // A dense table takes its special keys.
        Some(op) if !node.inputs.is_empty() => {
            op.outputs().any(is_resource) && !op.inputs().any(is_resource)
        }
        op => node.inputs.is_empty() && op.is_none_or(Signature::is_stateful),
    };
    makes_resource.then_some(origin)
}

fn variable_of(node: &Node) -> Option<Variable> {
    if !matches!(&*node.op, "VarHandleOp" | "VariableV2" | "Variable") {
        return None;
    }
    Some((node.text("container").unwrap_or_default(), weights::shared_name(node)))
}

/// Whether the node is there for its effect alone. An unknown op may be.
fn gives_nothing(node: &Node) -> bool {
    Signature::find(&node.op).is_none_or(|op| op.outputs().len() == 0)
        || node.op == "StatefulPartitionedCall"
}
