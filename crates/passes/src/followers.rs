//! Finds the ops that lie among a cluster's members and must run after it.
//!
//! The search follows edges out from the members, so it never looks at unrelated ops, and many
//! interleaved clusters cost no more than the same clusters one after another.

use crate::analysis::FunctionEffects;
use crate::prelude::*;
use atoll_ir_core::collections::HandleSet;

/// The ops before `last`, the last of `members`, that wait for any of them, in order.
///
/// An op that the cluster also waits for has no right place. It stays before the cluster, with a
/// warning, unless it needs a value from there.
pub(crate) fn find(
    ir: &mut Body,
    members: &[Op],
    last: Op,
    effects: &FunctionEffects,
) -> Result<Vec<Op>> {
    let graph = Dependents::new(ir, members, last, effects);
    let blocking = graph.blocking();
    let mut is_follower = vec![false; graph.ops.len()];
    let mut cyclic = IndexSet::default();
    let mut pending: Vec<usize> = (0..members.len()).collect();
    while let Some(node) = pending.pop() {
        for edge in graph.edges_from(node).iter().filter(|edge| edge.to >= members.len()) {
            if !blocking[edge.to] {
                if !std::mem::replace(&mut is_follower[edge.to], true) {
                    pending.push(edge.to);
                }
            } else if edge.carries_value {
                return Err(cycle(ir, graph.ops[node], graph.ops[edge.to]));
            } else {
                cyclic.insert(graph.ops[edge.to]);
            }
        }
    }
    for op in cyclic {
        let text = "has side effects between those of one cluster, and will run before them all";
        ir.warn(ir.error(op, text).into_warning());
    }
    let marked = std::iter::zip(graph.ops, is_follower);
    let mut followers: Vec<Op> = marked.filter_map(|(op, is)| is.then_some(op)).collect();
    followers.sort_unstable_by_key(|&op| ir.order_key(op));
    Ok(followers)
}

/// The error for `waiting`, which needs a result of `producer` though the cluster waits for it.
fn cycle(ir: &Body, producer: Op, waiting: Op) -> Diagnostic {
    let user = ir.result_users(producer).filter(|&user| ir.is_inside(user, waiting)).last();
    ir.error(user.unwrap_or(waiting), "needs a value from a cluster that waits for it")
        .note(ir.loc(producer), "the value comes from here")
        .help("mark it as part of the cluster, and as outside compilation if need be")
}

/// The members, then the ops up to the last member that wait for one, and who waits for whom.
struct Dependents {
    ops: HandleSet<Op>,
    members: usize,
    /// Sorted by `from`.
    edges: Vec<Edge>,
}

/// The op at the index `to` waits for the one at `from`.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    carries_value: bool,
}

impl Dependents {
    fn new(ir: &Body, members: &[Op], last: Op, effects: &FunctionEffects) -> Self {
        let block = ir.parent_block(last).expect("a member is in a block");
        let mut ops: HandleSet<Op> = members.iter().copied().collect();
        let mut edges = Vec::new();
        let mut from = 0;
        while let Some(&op) = ops.get_index(from) {
            // The analysis knows a cluster that was just formed only by the ops now inside it.
            let ordered = ir.walk(op).flat_map(|inner| effects.successors(inner));
            let ordered = ordered.filter(|&&later| ir.is_live(later)).map(|&later| (later, false));
            for (later, carries_value) in ir.result_users(op).map(|it| (it, true)).chain(ordered) {
                let Some(later) = ir.ancestor_in(block, later) else { continue };
                if ir.is_before(op, later) && !ir.is_before(last, later) {
                    let to = ops.insert_full(later).0;
                    if from.max(to) >= members.len() {
                        edges.push(Edge { from, to, carries_value });
                    }
                }
            }
            from += 1;
        }
        Dependents { ops, members: members.len(), edges }
    }

    fn edges_from(&self, node: usize) -> &[Edge] {
        let rest = &self.edges[self.edges.partition_point(|edge| edge.from < node)..];
        &rest[..rest.partition_point(|edge| edge.from == node)]
    }

    /// For each op, whether it is a member or a member waits for it.
    fn blocking(&self) -> Vec<bool> {
        let mut edges = self.edges.clone();
        edges.sort_unstable_by_key(|edge| edge.to);
        let mut blocking: Vec<bool> = (0..self.ops.len()).map(|it| it < self.members).collect();
        let mut pending: Vec<usize> = (0..self.members).collect();
        while let Some(node) = pending.pop() {
            let rest = &edges[edges.partition_point(|edge| edge.to < node)..];
            for edge in rest.iter().take_while(|edge| edge.to == node) {
                if !std::mem::replace(&mut blocking[edge.from], true) {
                    pending.push(edge.from);
                }
            }
        }
        blocking
    }
}
