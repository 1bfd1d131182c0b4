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
use super::handles::redirect;
use super::needs::Needs;
use super::starts::{Awaited, Starts, break_cycles};
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Graph, Node, NodeId, Output};
use crate::to_cpu::builder::{Builder, assign, identity, no_op, read};
use crate::to_cpu::frames::Frames;
use crate::to_cpu::report::CpuReport;
use crate::to_cpu::variables::{Usage, Variables};
use atoll_dialect_tf::types;
use atoll_ir_core::prelude::*;

/// A variable that several replicas of one cluster use, and that the cluster writes.
#[derive(Clone)]
struct Shared {
    variable: Output,
    usage: Usage,
    /// The inputs, by node and slot, through which it enters the cluster.
    entries: Vec<(NodeId, usize)>,
    /// The inputs of the outside-compiled nodes that use it, if one of them writes it.
    host_uses: Vec<(NodeId, usize)>,
    /// The writes from outside the cluster that its copies wait for, or nodes that follow those.
    awaited: Awaited,
}

/// For each cluster of a function, its shared variables, and what all their copies wait for.
type Plan = Vec<(Vec<Shared>, Awaited)>;

struct Planner<'a> {
    program: &'a Program,
    variables: &'a Variables,
    aliases: &'a Aliases<'a>,
    function: FunctionId,
    graph: &'a Graph,
    clusters: &'a Clusters,
    /// Whether a loop runs the function.
    is_in_loop: bool,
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
    let loops = program.nodes().filter(|(_, _, node)| node.is_while());
    let in_loops = program.reachable(loops.flat_map(|(_, _, node)| program.callees(node)));
    for (&function, clusters) in clustered.iter() {
        let (graph, is_in_loop) = (&program[function].body, in_loops.contains(&function));
        let plan = Planner { program, variables, aliases, function, graph, clusters, is_in_loop }
            .plan()?;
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
        let frames = Frames::of(graph)?;
        for (cluster, (all, awaited)) in plan.into_iter().enumerate() {
            let Some(first) = all.first() else { continue };
            let owner = clusters.all[cluster].metadata.unwrap_or(first.entries[0].0);
            let awaited = clusters.all[cluster].metadata.into_iter().chain(awaited);
            let start = Builder::new(graph, owner).add_as("start", no_op(awaited)).node;
            for shared in all {
                let mut start = start;
                if !shared.awaited.is_empty() {
                    let awaited = no_op(shared.awaited.iter().copied()).after([start]);
                    start = Builder::new(graph, start).add_as("written", awaited).node;
                }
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
            self.add_host_uses(cluster, &mut all);
            by_cluster.push(all.into_values().collect());
        }
        self.add_starts(by_cluster)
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
            let new = Shared {
                variable,
                usage,
                entries: Vec::new(),
                host_uses: Vec::new(),
                awaited: Awaited::new(),
            };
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

    /// Notes what the copies wait for. Uses that follow different writes get copies of their own.
    fn add_starts(&self, by_cluster: Vec<Vec<Shared>>) -> Result<Plan> {
        if by_cluster.iter().all(Vec::is_empty) {
            return Ok(Plan::new());
        }
        let (graph, clusters) = (self.graph, self.clusters);
        let (users, frames, mut plan) = (&graph.users(), &Frames::of(graph)?, Plan::new());
        let accesses = self.accesses();
        for (cluster, all) in by_cluster.into_iter().enumerate() {
            let mut starts = Starts { graph, users, frames, clusters, cluster, is_repeated: false };
            starts.is_repeated = self.is_in_loop || starts.frame().is_some();
            let is_own = |id: &NodeId| clusters.of(*id) == Some(cluster);
            let (mut parts, mut all_uses) = (Vec::new(), Vec::new());
            for shared in all {
                let accesses = accesses.get(&shared.variable).cloned().unwrap_or_default();
                let uses = Vec::from_iter(accesses.keys().copied().filter(is_own));
                let writes = Vec::from_iter(accesses.keys().copied().filter(|id| accesses[id]));
                // In a loop, the cluster's own writes come before those of its next trip.
                let earlier = writes.iter().filter(|id| starts.frame().is_some() || !is_own(id));
                let inputs = starts.inputs_after(earlier.copied());
                let entered = Vec::from_iter(shared.entries.iter().map(|&(user, _)| user));
                let is_direct = entered.iter().all(|user| accesses.contains_key(user))
                    && entered.len() == uses.len();
                if is_direct && !inputs.is_empty() && !shared.usage.host_writes {
                    for (awaited, mut positions) in starts.partition(&entered, &writes, &inputs) {
                        positions.sort_unstable();
                        let entries = positions.iter().map(|&at| shared.entries[at]).collect();
                        parts.push(Shared { entries, awaited, ..shared.clone() });
                    }
                } else {
                    parts.push(Shared { awaited: starts.awaited(&uses, &inputs), ..shared });
                }
                all_uses.extend(uses);
            }
            // TensorFlow inlines functions and overlaps trips, so any argument may follow a write.
            let arguments = self.program[self.function].arguments.iter().copied();
            plan.push((parts, starts.awaited(&all_uses, &starts.inputs_after(arguments))));
        }

        let mut waits = Vec::new();
        let entered = |shared: &Shared| Vec::from_iter(shared.entries.iter().map(|&(id, _)| id));
        for (all, awaited) in &mut plan {
            waits.push((all.iter().flat_map(entered).collect(), awaited));
            waits.extend(all.iter_mut().map(|shared| (entered(shared), &mut shared.awaited)));
        }
        break_cycles(graph, &mut waits);
        Ok(plan)
    }

    /// For each variable, the nodes that use it, and whether they write it.
    fn accesses(&self) -> HashMap<Output, IndexMap<NodeId, bool>> {
        let mut accesses: HashMap<_, IndexMap<_, bool>> = HashMap::new();
        for (id, node) in self.graph.iter() {
            for (slot, usage) in self.variables.accesses(self.program, node) {
                let variable = self.variable(node.inputs[slot]);
                let source = &self.graph[variable.node];
                let bundled = if source.op == INPUT { &source.inputs[..] } else { &[] };
                for variable in bundled.iter().map(|&input| self.variable(input)).chain([variable])
                {
                    *accesses.entry(variable).or_default().entry(id).or_default() |=
                        usage.device_writes || usage.host_writes;
                }
            }
        }
        accesses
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
    own
}
