//! Lets each replica write its own copy of a variable that they share, as it does on a TPU.
//!
//! There each replica starts from the variable's value, and what one of them makes of it is stored.
//! Here the first replica has the variable itself, and the others have temporary copies:
//!
//! ```text
//! AssignAdd(v, x)   =>   value = Read(v)   Assign(copy, value)
//!                        AssignAdd(TPUReplicatedInput(v, copy), x)
//! ```
//!
//! Nothing is written back, so a fetch runs just the writes that it did before.

use super::aliases::Aliases;
use super::clusters::{Clusters, INPUT};
use super::divergence::Divergence;
use super::needs::Needs;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Edge, Graph, Node, NodeId, Output, closure, strong_components};
use crate::to_cpu::builder::{Builder, assign, identity, no_op, read};
use crate::to_cpu::frames::Frames;
use crate::to_cpu::report::CpuReport;
use crate::to_cpu::variables::{Usage, Variables};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

/// A variable that several replicas of one cluster use, and that the cluster writes.
struct Shared {
    variable: Output,
    usage: Usage,
    /// The inputs, by node and slot, through which it enters the cluster.
    entries: Vec<(NodeId, usize)>,
    /// The inputs of the outside-compiled nodes that use it, if one of them writes it.
    host_uses: Vec<(NodeId, usize)>,
}

/// For each cluster of a function, its shared variables, and what their copies must wait for.
type Plan = Vec<(Vec<Shared>, Vec<NodeId>)>;

struct Planner<'a> {
    program: &'a Program,
    variables: &'a Variables,
    aliases: &'a Aliases<'a>,
    function: FunctionId,
    graph: &'a Graph,
    clusters: &'a Clusters,
}

pub(super) fn separate(
    program: &mut Program,
    clustered: &mut IndexMap<FunctionId, Clusters>,
    variables: &Variables,
    needs: &Needs,
    report: &mut CpuReport,
) -> Result {
    let aliases = &Aliases::of(program, &variables.origins)?;
    let (mut plans, mut shared) = (Vec::new(), Vec::new());
    for (&function, clusters) in clustered.iter() {
        let graph = &program[function].body;
        let plan = Planner { program, variables, aliases, function, graph, clusters }.plan()?;
        shared.extend(plan.iter().flat_map(|(all, _)| all).map(|one| (function, one.variable)));
        plans.push(plan);
    }
    if shared.is_empty() {
        return Ok(());
    }
    let divergent = Divergence::new(program, variables, aliases, needs).variables(clustered);
    shared.retain(|variable| divergent.contains(variable));
    report.warnings.extend(lost_writes(program, aliases, &shared));

    for ((&function, clusters), plan) in clustered.iter_mut().zip(plans) {
        let graph = &mut program[function].body;
        for (cluster, (all, awaited)) in plan.into_iter().enumerate() {
            let Some(first) = all.first() else { continue };
            let owner = clusters.all[cluster].metadata.unwrap_or(first.entries[0].0);
            let awaited = clusters.all[cluster].metadata.into_iter().chain(awaited);
            let start = Builder::new(graph, owner).add_as("start", no_op(awaited)).node;
            for shared in all {
                give_copies(graph, function, clusters, cluster, &shared, start);
            }
        }
    }
    Ok(())
}

fn lost_writes(
    program: &Program,
    aliases: &Aliases<'_>,
    variables: &[(FunctionId, Output)],
) -> Option<Diagnostic> {
    let &(function, first) = variables.first()?;
    let names = variables
        .iter()
        .map(|&(function, variable)| format!("`{}`", aliases.name(function, variable)));
    let names = Vec::from_iter(IndexSet::from_iter(names));
    let message = format!(
        "replicas may write different values to {} that they share, and only the first replica's are kept: {}",
        if names.len() == 1 { "a variable" } else { "variables" },
        names.join(", "),
    );
    let loc = Loc::named(&*program[function].body[first.node].name, Loc::Unknown);
    let advice = "a TPU too keeps one replica's value; to count all, sum the update with `cross_replica_sum`";
    Some(Diagnostic::error(loc, message).help(advice).into_warning())
}

impl Planner<'_> {
    fn plan(&self) -> Result<Plan> {
        let order = self.graph.topological_order()?;
        let ranks: HashMap<NodeId, usize> = order.into_iter().zip(0..).collect();
        let mut by_cluster = Vec::new();
        for cluster in 0..self.clusters.all.len() {
            let mut all = self.shared_in(cluster);
            for shared in all.values_mut() {
                // The variable is read through the first entry, which no other can then lead to.
                shared
                    .entries
                    .sort_by_key(|&(user, slot)| ranks[&self.graph[user].inputs[slot].node]);
            }
            self.add_host_uses(cluster, &mut all)?;
            by_cluster.push(all.into_values().collect());
        }
        let awaited = self.earlier_writes(&by_cluster)?;
        Ok(by_cluster.into_iter().zip(awaited).collect())
    }

    fn variable(&self, handle: Output) -> Output {
        self.aliases.variable(self.function, handle)
    }

    fn first_replicas_variable(&self, handle: Output) -> Output {
        let variable = self.variable(handle);
        match (&*self.graph[variable.node].op, self.graph[variable.node].inputs.first()) {
            (INPUT, Some(&first)) => self.variable(first),
            _ => variable,
        }
    }

    fn shared_in(&self, cluster: usize) -> IndexMap<Output, Shared> {
        let nodes = &self.clusters.all[cluster].nodes;
        let mut all: IndexMap<Output, Shared> = IndexMap::default();
        for (handle, usage) in self.variables.usages(self.program, self.function, nodes) {
            let variable = self.variable(handle);
            let new = Shared { variable, usage, entries: Vec::new(), host_uses: Vec::new() };
            all.entry(variable)
                .and_modify(|known| known.usage = known.usage.join(usage))
                .or_insert(new);
        }
        for &id in nodes {
            for (slot, &input) in self.graph[id].inputs.iter().enumerate() {
                if self.clusters.of(input.node).is_none()
                    && let Some(shared) = all.get_mut(&self.variable(input))
                {
                    shared.entries.push((id, slot));
                }
            }
        }
        all.retain(|_, shared| {
            let mut replicas =
                shared.entries.iter().map(|&(user, slot)| replica_of(&self.graph[user], slot));
            let is_shared = replicas
                .next()
                .is_some_and(|first| first.is_none() || replicas.any(|other| other != first));
            is_shared && shared.usage.device_writes
        });
        all
    }

    /// The host has no copies: each replica's outside-compiled nodes work on the variable itself.
    fn add_host_uses(&self, cluster: usize, all: &mut IndexMap<Output, Shared>) -> Result {
        if !all.values().any(|shared| shared.usage.host_writes) {
            return Ok(());
        }
        let nodes = &self.clusters.all[cluster].nodes;
        for &id in nodes {
            let node = &self.graph[id];
            for (slot, usage) in self.variables.accesses(self.program, node) {
                let variable = self.first_replicas_variable(node.inputs[slot]);
                let Some(shared) = all.get_mut(&variable).filter(|shared| shared.usage.host_writes)
                else {
                    continue;
                };
                let is_switched =
                    matches!(&*self.graph[node.inputs[slot].node].op, "Switch" | "Enter");
                if usage.host_writes && (usage.device_writes || is_switched) {
                    let name = self.aliases.name(self.function, variable);
                    return Err(node
                        .error(format_args!("writes `{name}` on the host, and its cluster also does on the TPU"))
                        .help("update the variable in one place: inside `outside_compilation`, or outside it"));
                }
                if usage.host_writes || node.is_outside_compiled() && !is_switched {
                    shared.host_uses.push((id, slot));
                }
            }
        }
        Ok(())
    }

    /// For each cluster, the nodes outside it that it waits for and that follow a write to a shared
    /// variable. Its other inputs are left out, so that a fetch needs no more feeds than before.
    fn earlier_writes(&self, by_cluster: &[Vec<Shared>]) -> Result<Vec<Vec<NodeId>>> {
        let (graph, mut awaited) = (self.graph, vec![Vec::new(); by_cluster.len()]);
        let shared: HashSet<Output> = by_cluster.iter().flatten().map(|one| one.variable).collect();
        if shared.is_empty() {
            return Ok(awaited);
        }
        let is_shared = |handle| shared.contains(&self.first_replicas_variable(handle));
        let is_writer = |&(_, node): &(NodeId, &Node)| {
            let mut accesses = self.variables.accesses(self.program, node).into_iter();
            accesses.any(|(slot, usage)| {
                (usage.device_writes || usage.host_writes) && is_shared(node.inputs[slot])
            })
        };
        let users = graph.users();
        let writers = graph.iter().filter(is_writer).map(|(id, _)| id);
        // TensorFlow inlines functions and overlaps the trips of a loop, so any argument may follow one.
        let arguments = self.program[self.function].arguments.iter().copied();
        let after_write =
            closure(writers.chain(arguments), |id| users.of(id).iter().map(|edge| edge.user));

        // Each cluster's start is one more vertex. An edge to it must not close a cycle.
        let start = |cluster: usize| graph.id_count() + cluster;
        let forward = graph
            .iter()
            .flat_map(|(id, _)| graph.edges_into(id))
            .filter(|&edge| !graph.is_back_edge(edge));
        let mut edges =
            Vec::from_iter(forward.map(|edge| (edge.source.index(), edge.user.index())));
        let frames = Frames::of(graph)?;
        let mut candidates = IndexSet::default();
        for (cluster, all) in by_cluster.iter().enumerate() {
            let entries = Vec::from_iter(
                all.iter().flat_map(|shared| &shared.entries).map(|&(user, _)| user),
            );
            edges.extend(entries.iter().map(|user| (start(cluster), user.index())));
            let is_own = |id: &NodeId| self.clusters.of(*id) == Some(cluster);
            let dependents =
                closure(entries, |id| users.of(id).iter().map(|edge| edge.user).filter(is_own));
            let frame = self.clusters.all[cluster].metadata.and_then(|id| frames.innermost(id));
            for id in closure(dependents, |id| graph[id].sources().filter(is_own)) {
                for Edge { source, .. } in graph.edges_into(id) {
                    if !is_own(&source)
                        && after_write.contains(&source)
                        && frames.of_outputs(graph, source) == frame
                    {
                        candidates.insert((source, cluster));
                    }
                }
            }
        }
        edges.extend(candidates.iter().map(|&(source, cluster)| (source.index(), start(cluster))));
        let components = strong_components(start(by_cluster.len()), &edges);
        for (source, cluster) in candidates {
            if components[source.index()] != components[start(cluster)] {
                awaited[cluster].push(source);
            }
        }
        Ok(awaited)
    }
}

/// The one replica that gets the input at `slot` of `user`, unless all do.
fn replica_of(user: &Node, slot: usize) -> Option<usize> {
    if user.op == INPUT && user.inputs.len() > 1 { Some(slot) } else { None }
}

fn give_copies(
    graph: &mut Graph,
    function: FunctionId,
    clusters: &mut Clusters,
    cluster: usize,
    shared: &Shared,
    start: NodeId,
) {
    let (count, resource) = (clusters.all[cluster].replicas.len(), types::resource(&[]));
    let replicas = shared.entries.iter().map(|&(user, slot)| replica_of(&graph[user], slot));
    let mut replicas =
        replicas.collect::<Option<Vec<_>>>().unwrap_or_else(|| Vec::from_iter(0..count));
    replicas.sort_unstable();
    replicas.dedup();

    let (user, slot) = shared.entries[0];
    let (original, element) = (graph[user].inputs[slot], shared.usage.element);
    let b = &mut Builder::new(graph, start);
    let value =
        if shared.usage.reads { Some(b.add(read(original, element).after([start]))) } else { None };
    let own = b.add(identity(original, resource).after([value.map_or(start, |value| value.node)]));
    let mut handles = IndexMap::from_iter([(replicas[0], own)]);
    for &replica in &replicas[1..] {
        let mut handle = b.add(b.temporary(function, element).after([start]));
        if let Some(value) = value {
            let filled = b.add(assign(handle, value, element));
            handle = b.add(identity(handle, resource).after([filled.node]));
        }
        handles.insert(replica, handle);
    }

    let mut bundles = HashMap::new();
    for &(user, slot) in &shared.entries {
        let old = b.graph[user].inputs[slot];
        // What the old handle waited for still runs first.
        let awaited = if old != original && b.graph[old.node].sources().next().is_some() {
            Some(old.node)
        } else {
            None
        };
        if let Some(replica) = replica_of(&b.graph[user], slot) {
            b.graph[user].inputs[slot] = handles[&replica];
            b.graph[user].controls.extend(awaited);
        } else if b.graph[user].op == INPUT {
            b.graph[user].inputs = handles.values().copied().collect();
            b.graph[user].controls.extend(awaited);
        } else {
            b.graph[user].inputs[slot] = *bundles.entry(old).or_insert_with(|| {
                let bundle = Node::new(INPUT, handles.values().copied()).with("T", resource);
                let bundle = b.add_as("handle", bundle.after(awaited));
                clusters.add(cluster, bundle.node);
                bundle
            });
        }
    }
    for &(user, slot) in &shared.host_uses {
        let old = std::mem::replace(&mut graph[user].inputs[slot], own);
        graph[user].controls.push(old.node);
    }
}
