//! Gathers the ops of a block into runs: ops of one sort that can run together, because nothing
//! outside the run has to come between two of them.

use crate::prelude::*;
use atoll_dialect_lite::ops::state_operands;
use std::hash::Hash;

/// Reorders `block` so that the ops of each run follow each other, and returns the runs: those of
/// one sort in order, and the sorts in order of first appearance. An op of no sort is in no run.
pub(super) fn gather_runs<K: Hash + Eq + Clone>(
    ir: &mut Body,
    block: Block,
    sort_of: impl Fn(&Body, Op) -> Option<K>,
) -> Vec<(K, Vec<Op>)> {
    let ops = Vec::from_iter(ir.ops_without_terminator(block));
    let mut sorts = IndexSet::default();
    let sort = Vec::from_iter(ops.iter().map(|&op| Some(sorts.insert_full(sort_of(ir, op)?).0)));
    if sorts.is_empty() {
        return Vec::new();
    }
    let predecessors = predecessors(ir, &ops);
    let (mut units, mut runs) =
        (Vec::from_iter((0..ops.len()).map(|index| vec![index])), Vec::new());
    for (number, key) in sorts.iter().enumerate() {
        units = merge(units, &predecessors, |index| sort[index] == Some(number));
        let own = units.iter().filter(|unit| sort[unit[0]] == Some(number));
        runs.extend(own.map(|unit| (key.clone(), unit.iter().map(|&index| ops[index]).collect())));
    }
    if !units.iter().flatten().is_sorted() {
        let end = ir.block_terminator(block);
        for &index in units.iter().flatten() {
            ir.move_before(ops[index], end);
        }
    }
    runs
}

/// For each op, those that must come before it: what it uses, and the last with side effects.
fn predecessors(ir: &Body, ops: &[Op]) -> Vec<Vec<usize>> {
    let index: HashMap<Op, usize> = ops.iter().copied().zip(0..).collect();
    let inner = ops.iter().flat_map(|&op| ir.walk(op));
    let states: HashSet<Value> = inner.flat_map(|op| state_operands(ir, op)).collect();
    let (mut all, mut last_effect) = (Vec::new(), None);
    for (own, &op) in ops.iter().enumerate() {
        let used = || ir.walk(op).flat_map(|inner| ir.operands(inner));
        let mut earlier =
            Vec::from_iter(used().filter_map(|&value| index.get(&ir.defining_op(value)?).copied()));
        // What is read from a recurrent op's state depends on whether that op has run.
        if !ir.is_effect_free(op) || used().any(|value| states.contains(value)) {
            earlier.extend(last_effect.replace(own));
        }
        all.push(earlier);
    }
    all
}

/// Ops that stay together, by their indices.
type Unit = Vec<usize>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Free,
    /// In the run with this number.
    Member(usize),
    /// Not in that run, but in need of it.
    Follower(usize),
}

/// Joins the ops that `is_own` takes into as few units as one sweep finds. A run grows until one of
/// its sort needs one of its followers, and stands where its last op stood.
fn merge(
    units: Vec<Unit>,
    predecessors: &[Vec<usize>],
    is_own: impl Fn(usize) -> bool,
) -> Vec<Unit> {
    let mut roles = vec![Role::Free; predecessors.len()];
    // `since` has what came after the run's last op, and `followers` what must move there.
    let (mut merged, mut run, mut followers, mut since) =
        (Vec::new(), Unit::new(), Vec::new(), Vec::<Unit>::new());
    let mut number = 0;
    for unit in units {
        let needs = |role| {
            unit.iter().flat_map(|&index| &predecessors[index]).any(|&index| roles[index] == role)
        };
        let (needs_member, needs_follower) =
            (needs(Role::Member(number)), needs(Role::Follower(number)));
        if !is_own(unit[0]) {
            if needs_member || needs_follower {
                for &index in &unit {
                    roles[index] = Role::Follower(number);
                }
            }
            since.push(unit);
            continue;
        }
        if needs_follower {
            merged.push(std::mem::take(&mut run));
            merged.append(&mut followers);
            number += 1;
        }
        for other in since.drain(..) {
            if roles[other[0]] == Role::Follower(number) {
                followers.push(other)
            } else {
                merged.push(other)
            }
        }
        roles[unit[0]] = Role::Member(number);
        run.extend(unit);
    }
    merged.push(run);
    merged.extend(followers.into_iter().chain(since));
    merged
}
