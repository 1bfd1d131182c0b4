//! Lets one replica at a time update variables on the host.
//!
//! ```text
//! old = Read(v)               lock = MutexLock(mutex)    old = Read(v) after lock
//! w = Assign(v, old + x)  =>  w/update = Assign(v, old + x) after lock
//!                             w = NoOp after ConsumeMutexLock(lock) after w/update
//! ```
//!
//! A lock is free once the nodes that read it have run, so a fetch may leave out any write. Edges
//! between replicas would not allow that, nor reach into branches that each takes by itself.

use super::clusters::Clusters;
use super::follow_up::follow_write;
use crate::graph::builder::{Builder, source};
use crate::graph::frames::Frames;
use crate::graph::program::{FunctionId, Program};
use crate::graph::{Edge, Graph, Node, NodeId, Users, closure};
use crate::to_cpu::variables::{Variables, is_unguarded_write, is_write};
use atoll_dialect_tf::keys;
use atoll_ir_core::prelude::*;

/// What one call of `outside_compilation` does to variables in one frame.
struct Update {
    function: FunctionId,
    /// The writes, and the reads that lead to them.
    accesses: Vec<NodeId>,
    writes: Vec<NodeId>,
    /// What it needs that may itself need the lock. In a loop, all that it needs.
    awaited: IndexSet<NodeId>,
    has_dead_nodes: bool,
}

/// Returns whether anything changed.
pub(super) fn lock(
    program: &mut Program,
    clustered: &IndexMap<FunctionId, Clusters>,
    variables: &Variables,
) -> Result<bool> {
    let mut updates = Vec::new();
    for (function, nodes) in lockable_nodes(program, clustered, variables) {
        updates.extend(find_updates(program, variables, function, &nodes)?);
    }
    if updates.is_empty() {
        return Ok(false);
    }
    let unguarded = program.reaching(is_unguarded_write);
    let may_be_lost = |update: &Update| {
        update.writes.iter().map(|&id| &program[update.function].body[id]).any(|node| {
            is_unguarded_write(node) && (node.op != "AssignVariableOp" || update.accesses.len() > 1)
                || program.callees(node).iter().any(|callee| unguarded.contains(callee))
        })
    };
    if !updates.iter().any(may_be_lost) {
        return Ok(false);
    }
    for update in updates {
        add_lock(program, update)?;
    }
    Ok(true)
}

/// The outside-compiled nodes that each replica runs, but for those in a function that one runs.
/// If the host and the TPU write one variable, the TPU's writes are among them too.
fn lockable_nodes(
    program: &Program,
    clustered: &IndexMap<FunctionId, Clusters>,
    variables: &Variables,
) -> IndexMap<FunctionId, Vec<NodeId>> {
    let mut is_mixed = false;
    let mut nodes = Vec::new();
    for (&function, clusters) in clustered {
        for cluster in &clusters.all {
            nodes.extend(cluster.nodes.iter().map(|&id| (function, id)));
            let usages = variables.usages(program, function, &cluster.nodes);
            is_mixed |= usages.values().any(|usage| usage.host_writes && usage.device_writes);
        }
    }
    let node = |(function, id): (FunctionId, NodeId)| &program[function].body[id];
    let called = program.reachable(nodes.iter().flat_map(|&at| program.callees(node(at))));
    nodes.extend(program.nodes().map(|(f, id, _)| (f, id)).filter(|(f, _)| called.contains(f)));
    nodes.retain(|&at| node(at).is_outside_compiled() || is_mixed && is_write(node(at)));
    let on_host = program.reachable(nodes.iter().flat_map(|&at| program.callees(node(at))));
    let mut by_function: IndexMap<_, Vec<_>> = IndexMap::default();
    for (function, id) in IndexSet::from_iter(nodes) {
        if !on_host.contains(&function) {
            by_function.entry(function).or_default().push(id);
        }
    }
    by_function
}

fn find_updates(
    program: &Program,
    variables: &Variables,
    function: FunctionId,
    nodes: &[NodeId],
) -> Result<Vec<Update>> {
    let graph = &program[function].body;
    let accesses = |id: NodeId| variables.accesses(program, &graph[id]);
    let is_write = |&id: &NodeId| {
        accesses(id).iter().any(|(_, usage)| usage.host_writes || usage.device_writes)
    };
    if !nodes.iter().any(is_write) {
        return Ok(Vec::new());
    }
    let (frames, users) = (Frames::of(graph)?, graph.users());
    let mut sections: IndexMap<_, IndexSet<NodeId>> = IndexMap::default();
    for &id in nodes {
        // A write on the TPU is a section by itself.
        let name = graph[id].text(keys::OUTSIDE_COMPILATION).ok_or(id);
        sections.entry((graph[id].cluster_name(), name)).or_default().insert(id);
    }
    // TensorFlow inlines functions, so an argument may wait for the lock too.
    let lockers =
        graph.iter().filter(|&(id, node)| is_write(&id) || !program.callees(node).is_empty());
    let reads = nodes.iter().copied().filter(|&id| !accesses(id).is_empty());
    let lockers = lockers.map(|(id, _)| id).chain(reads).chain(program[function].arguments.clone());
    let after_lock = closure(lockers, |id| users.of(id).iter().map(|edge| edge.user));

    let has_dead_nodes = graph.iter().any(|(_, node)| node.is_switch());
    let mut updates = Vec::new();
    for section in sections.values() {
        let mut by_frame: IndexMap<_, Vec<_>> = IndexMap::default();
        for id in section.iter().copied().filter(is_write) {
            by_frame.entry(frames.innermost(id)).or_default().push(id);
        }
        // A loop in the middle of an update runs under the lock of that.
        by_frame.sort_by_cached_key(|&frame, _| frames.around(frame).count());
        let mut locked = HashSet::new();
        for (frame, mut writes) in by_frame {
            writes.retain(|id| !locked.contains(id));
            if writes.is_empty() {
                continue;
            }
            let region = Region { graph, users: &users, frames: &frames, section, frame };
            let before = region.before(&writes);
            let is_access =
                |&id: &NodeId| frames.innermost(id) == frame && !accesses(id).is_empty();
            let accesses = Vec::from_iter(before.iter().copied().filter(is_access));
            let mut inside = region.after(&accesses);
            inside.retain(|id| before.contains(id));
            let mut awaited = region.sources_of(&inside);
            awaited.retain(|id| frame.is_some() || after_lock.contains(id));
            locked.extend(inside);
            updates.push(Update { function, accesses, writes, awaited, has_dead_nodes });
        }
    }
    Ok(updates)
}

/// The nodes of a `section` that run in one trip of a `frame`.
struct Region<'a> {
    graph: &'a Graph,
    users: &'a Users,
    frames: &'a Frames,
    section: &'a IndexSet<NodeId>,
    frame: Option<NodeId>,
}

impl Region<'_> {
    fn before(&self, nodes: &[NodeId]) -> IndexSet<NodeId> {
        closure(nodes.iter().copied(), |id| {
            self.graph.edges_into(id).filter(|&edge| self.holds(edge)).map(|edge| edge.source)
        })
    }

    fn after(&self, nodes: &[NodeId]) -> IndexSet<NodeId> {
        closure(nodes.iter().copied(), |id| {
            self.users.of(id).iter().filter(|&&edge| self.holds(edge)).map(|edge| edge.user)
        })
    }

    /// The nearest other nodes in the frame that `nodes` need.
    fn sources_of(&self, nodes: &IndexSet<NodeId>) -> IndexSet<NodeId> {
        let is_outer = |id: &NodeId| {
            !nodes.contains(id) && self.frames.of_outputs(self.graph, *id) == self.frame
        };
        let mut found = closure(nodes.iter().copied(), |id| {
            let count = if is_outer(&id) { 0 } else { usize::MAX };
            self.graph[id].sources().take(count)
        });
        found.retain(is_outer);
        found
    }

    fn holds(&self, edge: Edge) -> bool {
        let is_inside = |id: NodeId| {
            let mut around = self.frames.around(self.frames.innermost(id));
            self.section.contains(&id) && self.frame.is_none_or(|own| around.any(|one| one == own))
        };
        let is_next_trip =
            self.graph.is_back_edge(edge) && self.frames.innermost(edge.user) == self.frame;
        is_inside(edge.source) && is_inside(edge.user) && !is_next_trip
    }
}

fn add_lock(program: &mut Program, update: Update) -> Result {
    let graph = &mut program[update.function].body;
    let b = &mut Builder::in_cluster(graph, update.writes[0]);
    let ready = if update.awaited.is_empty() {
        b.add_in_no_frame("ready", source("NoOp")).node
    } else {
        // A branch that is not taken must not stop the rest of the update.
        b.wait_for("ready", update.awaited, update.has_dead_nodes)[1]
    };
    let mutex = source("MutexV2").with(keys::SHARED_NAME, "outside_compilation");
    let mutex = b.add(mutex.after([ready]));
    let lock = b.add(Node::new("MutexLock", [mutex]));
    for id in update.accesses {
        graph[id].controls.push(lock.node);
    }
    for id in update.writes {
        follow_write(program, update.function, id, |b, write| {
            vec![b.add(Node::new("ConsumeMutexLock", [lock]).after([write])).node]
        })?;
    }
    Ok(())
}
