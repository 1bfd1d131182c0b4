//! Finds the parts of a graph that need the bridge: each TPU cluster, and each node that runs a
//! function with one or, in a graph with nothing for TPUs, a function that XLA must compile.

use crate::graph::frames::Frames;
use crate::graph::{Graph, Node, NodeId, Output, Users, closure, strong_components};
use crate::library::callees;
use crate::value;
use atoll_dialect_tf::{keys, types};
use atoll_ir_core::prelude::*;
use atoll_proto::{EncodedAttr, FunctionDefLibrary, NodeDef};

pub(super) struct Part {
    /// The name of its cluster, or of its one node.
    pub(super) name: String,
    /// The name of its function, which no other has.
    pub(super) function: String,
    /// The nodes that it replaces.
    pub(super) nodes: Vec<NodeId>,
    /// The nodes that it has a copy of.
    pub(super) copies: Vec<NodeId>,
    /// The tensors that it reads, and those that stand for the same resource as one of them.
    pub(super) inputs: IndexSet<Output>,
    pub(super) aliases: IndexMap<Output, Output>,
    /// The nodes that it waits for.
    pub(super) controls: IndexSet<NodeId>,
    /// The nodes whose names stay, and how many tensors each gives.
    pub(super) exits: Vec<(NodeId, usize)>,
    /// The nodes that must run although no exit needs them.
    pub(super) targets: Vec<NodeId>,
}

/// What becomes of the calls that are best compiled by their kernels: a `TPUPartitionedCall`, and a
/// call for XLA that takes integers. Its kernel shows XLA those that are sizes or axes, which the
/// `XlaLaunch` that the bridge makes would not.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kernels {
    Left,
    Entered,
}

/// The parts of `graph`. A session will ask for the nodes in `named`.
pub(super) fn find(
    graph: &Graph,
    library: &FunctionDefLibrary,
    named: &HashSet<NodeId>,
    kernels: Kernels,
) -> Result<Vec<Part>> {
    let mut groups = groups(graph, library, kernels);
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let order = graph.topological_order()?;
    add_outputs(graph, &order, &mut groups);
    let groups = make_convex(graph, &groups);
    let mut members = IndexMap::<NodeId, Vec<NodeId>>::default();
    for (id, _) in graph.iter() {
        if let Some(&group) = groups.get(&id) {
            members.entry(group).or_default().push(id);
        }
    }
    let finder = Finder {
        graph,
        groups: &groups,
        named,
        users: graph.users(),
        frames: Frames::of(graph)?,
        per_replica: per_replica(graph, &order),
        resources: resources(graph, &order),
        is_traced: graph.iter().any(|(_, node)| is_resource_placeholder(node)),
    };
    let mut taken: HashSet<String> = library.function.iter().map(|it| it.name().into()).collect();
    let mut parts = Vec::new();
    for (group, nodes) in members {
        let mut part = finder.part(group, nodes);
        while !taken.insert(part.function.clone()) {
            part.function += &format!("_{}", parts.len());
        }
        parts.push(part);
    }
    Ok(parts)
}

/// The encoded name of the cluster that `node` is in.
pub(super) fn cluster(node: &NodeDef) -> Option<&EncodedAttr> {
    node.attr.get(keys::TPU_REPLICATE).or_else(|| node.attr.get(keys::REPLICATION_INFO))
}

/// The nodes that stand for a tensor of every replica or core at once, outside any cluster.
pub(super) fn per_replica(graph: &Graph, order: &[NodeId]) -> HashSet<NodeId> {
    let mut all = HashSet::default();
    for &id in order {
        let node = &graph[id];
        let is_per_replica = match &*node.op {
            "TPUReplicatedInput" | "TPUPartitionedInput" | "TPUPartitionedInputV2" => true,
            "Identity" | "ReadVariableOp" => node.inputs.iter().any(|it| all.contains(&it.node)),
            _ => false,
        };
        if is_per_replica && cluster(node).is_none() {
            all.insert(id);
        }
    }
    all
}

/// Whether `node` hands out the results of a cluster, each on another device.
pub(super) fn is_output_marker(node: &Node) -> bool {
    node.op == "TPUReplicatedOutput" || is_partitioned_output(node)
}

fn is_partitioned_output(node: &Node) -> bool {
    matches!(&*node.op, "TPUPartitionedOutput" | "TPUPartitionedOutputV2")
}

/// For each node that is marked or runs a function that is, the first node of its part.
fn groups(
    graph: &Graph,
    library: &FunctionDefLibrary,
    kernels: Kernels,
) -> HashMap<NodeId, NodeId> {
    let (mut groups, mut firsts) = (HashMap::default(), HashMap::new());
    for (id, node) in graph.iter() {
        if let Some(name) = cluster(node) {
            groups.insert(id, *firsts.entry(name).or_insert(id));
        }
    }
    for (id, node) in graph.iter() {
        if let Some(name) = node.attr.get(keys::TPU_COMPILATION_STATUS) {
            groups.extend(firsts.get(name).map(|&first| (id, first)));
        }
    }
    let runners = |is_marked: fn(&NodeDef) -> bool| {
        let functions = functions_with(library, is_marked, kernels);
        let nodes =
            graph.iter().filter(|(_, node)| is_marked(node) || kernels.runs_any(node, &functions));
        HashSet::<NodeId>::from_iter(nodes.map(|(id, _)| id))
    };
    let mut marked = runners(is_for_tpu);
    if marked.is_empty() {
        marked = runners(must_compile);
        if kernels == Kernels::Left && !marked.is_empty() {
            let left = runners(|node| must_compile(node) && takes_integers(node));
            marked.retain(|id| !left.contains(id));
        }
    }
    for id in marked {
        groups.entry(id).or_insert(id);
    }
    groups
}

fn takes_integers(call: &NodeDef) -> bool {
    let types = call.attr.get("Tin").and_then(|types| value::read(types).ok());
    let mut types = types.iter().filter_map(Attr::as_array).flatten().filter_map(Attr::as_type);
    types.any(|ty| [Type::I32, Type::I64].contains(&ty))
}

pub(crate) fn is_for_tpu(node: &NodeDef) -> bool {
    let device_type = || value::read(node.attr.get(keys::COMPILE_DEVICE_TYPE)?).ok();
    cluster(node).is_some()
        || node.op == "TPUReplicateMetadata"
        || device_type().is_some_and(|kind| kind.as_str() == Some("TPU"))
}

pub(crate) fn must_compile(node: &NodeDef) -> bool {
    let is_set = || value::read(node.attr.get(keys::XLA_MUST_COMPILE)?).ok()?.as_bool();
    matches!(&*node.op, "PartitionedCall" | "StatefulPartitionedCall")
        && (is_set() == Some(true) || node.attr.contains_key(keys::COMPILE_DEVICE_TYPE))
}

/// The functions that have a marked node, or run one that has.
pub(crate) fn functions_with(
    library: &FunctionDefLibrary,
    is_marked: fn(&NodeDef) -> bool,
    kernels: Kernels,
) -> HashSet<&str> {
    let marked = library.function.iter().filter(|it| it.node_def.iter().any(is_marked));
    let marked = Vec::from_iter(marked.map(|function| function.name()));
    if marked.is_empty() {
        return HashSet::default();
    }
    let mut callers = HashMap::<String, Vec<&str>>::new();
    for function in &library.function {
        for callee in function.node_def.iter().flat_map(|node| kernels.callees(node)) {
            callers.entry(callee).or_default().push(function.name());
        }
    }
    closure(marked, |name| callers.get(name).into_iter().flatten().copied()).into_iter().collect()
}

impl Kernels {
    fn runs_any(self, node: &NodeDef, functions: &HashSet<&str>) -> bool {
        !functions.is_empty() && self.callees(node).any(|name| functions.contains(&*name))
    }

    pub(crate) fn callees(self, node: &NodeDef) -> impl Iterator<Item = String> {
        let is_entered = self == Kernels::Entered || node.op != "TPUPartitionedCall";
        is_entered.then(|| callees(node)).into_iter().flatten()
    }
}

/// Adds the nodes that hand out a cluster's results, and the identities between two of those.
fn add_outputs(graph: &Graph, order: &[NodeId], groups: &mut HashMap<NodeId, NodeId>) {
    for &id in order {
        if !is_output_marker(&graph[id]) || groups.contains_key(&id) {
            continue;
        }
        let (mut chain, mut source) = (vec![id], graph[id].inputs.first());
        while let Some(&Output { node, .. }) = source
            && graph[node].op == "Identity"
            && !groups.contains_key(&node)
        {
            chain.push(node);
            source = graph[node].inputs.first();
        }
        if let Some(&group) = source.and_then(|source| groups.get(&source.node)) {
            groups.extend(chain.into_iter().map(|id| (id, group)));
        }
    }
}

/// Adds to each group the nodes on the paths that leave it and come back, which may join groups.
fn make_convex(graph: &Graph, groups: &HashMap<NodeId, NodeId>) -> HashMap<NodeId, NodeId> {
    let vertex = |id: NodeId| groups.get(&id).unwrap_or(&id).index();
    let mut edges = Vec::new();
    for edge in graph.iter().flat_map(|(id, _)| graph.edges_into(id)) {
        if vertex(edge.source) != vertex(edge.user) && !graph.is_back_edge(edge) {
            edges.push((vertex(edge.source), vertex(edge.user)));
        }
    }
    let components = strong_components(graph.id_count(), &edges);
    let mut leaders = HashMap::new();
    for (id, _) in graph.iter() {
        if let Some(&group) = groups.get(&id) {
            leaders.entry(components[group.index()]).or_insert(group);
        }
    }
    let leader = |(id, _)| Some((id, *leaders.get(&components[vertex(id)])?));
    graph.iter().filter_map(leader).collect()
}

/// For each node that gives or hands on a resource, the first that gave it.
fn resources(graph: &Graph, order: &[NodeId]) -> HashMap<NodeId, NodeId> {
    let (mut all, mut named) = (HashMap::default(), HashMap::new());
    for &id in order {
        let node = &graph[id];
        let first = match &*node.op {
            "VarHandleOp" => match node.attr(keys::SHARED_NAME).as_ref().and_then(Attr::as_str) {
                None | Some("" | keys::ANONYMOUS) => Some(id),
                Some(name) => {
                    let key = (name.to_owned(), node.attr(keys::CONTAINER), &node.device);
                    Some(*named.entry(key).or_insert(id))
                }
            },
            "Identity" | "Enter" | "Switch" | "_SwitchN" => {
                node.inputs.first().and_then(|input| all.get(&input.node).copied())
            }
            _ if is_resource_placeholder(node) => Some(id),
            _ => None,
        };
        all.extend(first.map(|first| (id, first)));
    }
    all
}

/// Whether `node` is a constant that XLA may need as one, as it does sizes and axes. Other constants
/// stay inputs, which a session can feed.
pub(super) fn is_static_constant(node: &Node) -> bool {
    let is_static = |ty: Type| [Type::I32, Type::I64].contains(&ty) || types::is_string(ty);
    node.op == "Const" && node.ty("dtype").is_ok_and(is_static)
}

fn is_resource_placeholder(node: &Node) -> bool {
    let element = || node.attr("dtype")?.as_type();
    node.op == "Placeholder" && element().is_some_and(types::is_resource)
}

struct Finder<'a> {
    graph: &'a Graph,
    groups: &'a HashMap<NodeId, NodeId>,
    named: &'a HashSet<NodeId>,
    users: Users,
    frames: Frames,
    per_replica: HashSet<NodeId>,
    resources: HashMap<NodeId, NodeId>,
    /// Whether the graph is that of a `tf.function`. It runs all of its stateful nodes, and its file
    /// no longer says so.
    is_traced: bool,
}

impl Finder<'_> {
    fn part(&self, group: NodeId, nodes: Vec<NodeId>) -> Part {
        let graph = self.graph;
        let is_own = |id: NodeId| self.groups.get(&id) == Some(&group);
        let all = closure(nodes.iter().copied(), |id| {
            let sources = graph[id].inputs.iter().map(|input| input.node);
            sources.filter(move |&source| self.is_copied(source, id))
        });
        let cluster = cluster(&graph[group]).and_then(|name| value::read(name).ok());
        let name = cluster.as_ref().and_then(Attr::as_str).unwrap_or(&graph[group].name);
        let mut part = Part {
            name: name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_./".contains(c), "_"),
            function: name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            copies: all.iter().copied().filter(|&id| !is_own(id)).collect(),
            nodes,
            inputs: IndexSet::default(),
            aliases: IndexMap::default(),
            controls: IndexSet::default(),
            exits: Vec::new(),
            targets: Vec::new(),
        };
        // The bridge takes two arguments for two resources, so one resource must be one argument.
        let mut handles = HashMap::new();
        for &id in &all {
            for &input in graph[id].inputs.iter().filter(|input| !all.contains(&input.node)) {
                let resource = self.resources.get(&input.node);
                match resource.map_or(input, |first| *handles.entry(first).or_insert(input)) {
                    first if first == input => drop(part.inputs.insert(input)),
                    first => drop(part.aliases.insert(input, first)),
                }
            }
            part.controls.extend(graph[id].controls.iter().filter(|source| !all.contains(*source)));
        }
        self.add_ends(&mut part, &is_own);
        part
    }

    /// Whether a part gets its own copy of `id` if it has `reader`. What replicas get one each of is
    /// no constant to XLA.
    fn is_copied(&self, id: NodeId, reader: NodeId) -> bool {
        let is_one_of_many =
            self.per_replica.contains(&reader) && self.graph[reader].inputs.len() > 1;
        !self.groups.contains_key(&id)
            && (self.per_replica.contains(&id)
                || is_static_constant(&self.graph[id]) && !is_one_of_many)
    }

    fn add_ends(&self, part: &mut Part, is_own: &dyn Fn(NodeId) -> bool) {
        let graph = self.graph;
        let has_branches = part.nodes.iter().any(|&id| graph[id].is_switch());
        let is_split = |id: NodeId| is_partitioned_output(&graph[id]);
        let before_splits = closure(part.nodes.iter().copied().filter(|&id| is_split(id)), |id| {
            let sources = graph[id].inputs.iter().map(|input| input.node);
            sources.filter(|&source| is_own(source) && cluster(&graph[source]).is_none())
        });
        let mut dead_ends = Vec::new();
        for &id in &part.nodes {
            let (node, users) = (&graph[id], self.users.of(id));
            let outside = Vec::from_iter(users.iter().filter(|edge| !is_own(edge.user)));
            let is_visible = cluster(node).is_none()
                && !self.per_replica.contains(&id)
                && (is_split(id) || !before_splits.contains(&id))
                && (!has_branches || is_output_marker(node) || users.is_empty());
            if is_visible || self.named.contains(&id) || outside.iter().any(|it| it.slot.is_some())
            {
                let read =
                    outside.iter().filter_map(|it| Some(graph[it.user].inputs[it.slot?].port + 1));
                part.exits.push((id, node.output_count().or(read.max()).unwrap_or(0)));
            } else if !outside.is_empty() {
                part.exits.push((id, 0));
            } else if node.op == "TPUReplicateMetadata" {
                part.targets.push(id);
            } else if users.is_empty() {
                dead_ends.push(id);
            }
        }
        let runs = |&(id, _): &(NodeId, usize)| graph[id].op != "TPUCompilationResult";
        if self.is_traced || !part.exits.iter().any(runs) {
            part.targets.extend(dead_ends);
        } else if let Some(&metadata) =
            part.nodes.iter().find(|&&id| graph[id].op == "TPUReplicateMetadata")
        {
            // A session forms its clusters before it prunes, so all the effects of one happen.
            let frame = self.frames.innermost(metadata);
            part.targets.extend(self.frames.effects(graph, &part.nodes, frame));
        }
    }
}
