//! Lets each replica write its own copy of a variable that they share, as it does on a TPU.
//!
//! There each replica starts from the variable's value, and what one of them makes of it is stored.
//! Here the first replica has the variable itself, and the others have temporary copies:
//!
//! ```text
//! AssignAdd(v, x)   =>   value = Read(v)   Assign(copy, value)
//!                        AssignAdd(TPUReplicatedInput(v, copy), x)
//! ```

use super::aliases::Aliases;
use super::clusters::{Clusters, INPUT};
use super::divergence::Divergence;
use super::gates::Starts;
use super::handles::redirect;
use super::needs::Needs;
use crate::graph::builder::{Builder, assign, identity, no_op, read};
use crate::graph::frames::Frames;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Graph, Node, NodeId, Output};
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
    starts: &Starts,
    report: &mut CpuReport,
) -> Result {
    let aliases = &Aliases::of(program, &variables.origins)?;
    let (mut plans, mut shared) = (Vec::new(), Vec::new());
    for (&function, clusters) in clustered.iter() {
        let graph = &program[function].body;
        let plan = Planner { program, variables, aliases, function, graph, clusters }.plan()?;
        shared.extend(plan.iter().flatten().map(|one| (function, one.variable)));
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
        let frames = Frames::of(graph)?;
        for (cluster, all) in plan.into_iter().enumerate() {
            let Some(first) = all.first() else { continue };
            let owner = clusters.all[cluster].metadata.unwrap_or(first.entries[0].0);
            let metadata = clusters.all[cluster].metadata;
            let inputs = metadata.and_then(|id| starts.get(&(function, id)).copied());
            let start = no_op(metadata.into_iter().chain(inputs));
            let start = Builder::new(graph, owner).add_as("copies", start).node;
            for shared in all {
                let own = give_copies(graph, function, clusters, cluster, &shared, start);
                for &input in &shared.host_uses {
                    for (id, like) in redirect(graph, &frames, input, own, frames.innermost(owner))
                    {
                        if let Some(cluster) = clusters.of(like) {
                            clusters.add(cluster, id);
                        }
                    }
                }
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
    /// The shared variables of each cluster.
    fn plan(&self) -> Result<Vec<Vec<Shared>>> {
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
            self.add_host_uses(cluster, &mut all);
            by_cluster.push(all.into_values().collect());
        }
        Ok(by_cluster)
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
    fn add_host_uses(&self, cluster: usize, all: &mut IndexMap<Output, Shared>) {
        if !all.values().any(|shared| shared.usage.host_writes) {
            return;
        }
        for &id in &self.clusters.all[cluster].nodes {
            let node = &self.graph[id];
            for (slot, usage) in self.variables.accesses(self.program, node) {
                if let Some(shared) = all.get_mut(&self.first_replicas_variable(node.inputs[slot]))
                    && shared.usage.host_writes
                    && (usage.host_writes || node.is_outside_compiled())
                    && shared.host_uses.last() != Some(&(id, slot))
                {
                    shared.host_uses.push((id, slot));
                }
            }
        }
    }
}

/// The one replica that gets the input at `slot` of `user`, unless all do.
fn replica_of(user: &Node, slot: usize) -> Option<usize> {
    if user.op == INPUT && user.inputs.len() > 1 { Some(slot) } else { None }
}

/// Returns the handle of the variable itself, which comes once the copies have its value.
fn give_copies(
    graph: &mut Graph,
    function: FunctionId,
    clusters: &mut Clusters,
    cluster: usize,
    shared: &Shared,
    start: NodeId,
) -> Output {
    let (count, resource) = (clusters.all[cluster].replicas, types::resource(&[]));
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
    own
}
