//! Follows `_parallel_execution_ids` from op to op, forking and joining a [`History`].
//!
//! `"r0:2,p1:0"` puts an op in branch 2 of the group `r0`, and in branch 0 of `p1`. The ops of one
//! branch are adjacent.

use super::history::History;
use crate::prelude::*;
use atoll_dialect_executor::Island;

#[derive(Default)]
pub(super) struct Branches<'a> {
    /// The ids of the previous op.
    ids: &'a str,
    /// How many of the next ops stand for empty branches.
    empty: usize,
}

impl<'a> Branches<'a> {
    /// Moves on to the branches of `op`.
    pub(super) fn step(&mut self, ir: &'a Body, op: Op, history: &mut History) {
        let (old, new) = (self.ids, ids(ir, op));
        // Comparing empty texts, whose pointers dangle, is very slow on processors with masked loads.
        if (old.is_empty() && new.is_empty()) || old == new {
            return;
        }
        if self.empty == 0 {
            self.empty = empty_branches(ir, op, old);
        }
        if self.empty > 0 {
            self.empty -= 1;
            return;
        }
        self.ids = new;
        let (old, new) = (groups(old), groups(new));
        let left = old.keys().filter(|group| !new.contains_key(*group)).count();
        let entered = new.keys().filter(|group| !old.contains_key(*group)).count();
        let is_switched =
            |(group, branch): &(&&str, &&str)| new.get(*group).is_some_and(|new| new != *branch);
        let switched = old.iter().filter(is_switched).count();
        // Of the groups whose branch changes, all but the outermost end and start again.
        let restarted = switched.saturating_sub(1);
        for _ in 0..left + restarted {
            history.join();
        }
        if switched > 0 {
            history.next_branch();
        }
        for _ in 0..entered + restarted {
            history.fork();
        }
    }
}

fn wrapped(ir: &Body, op: Op) -> Option<Op> {
    ir.first_op(ir.body(ir.cast::<Island>(op)?))
}

fn ids(ir: &Body, op: Op) -> &str {
    wrapped(ir, op).and_then(|op| ir.str_attr(op, keys::PARALLEL_EXECUTION_IDS)).unwrap_or_default()
}

/// How many ops from `op` on are all that is left of the branches after the one in `old`. An empty
/// branch has no op to bear its id, and becomes a `NoOp`. If that ended its group, a TPU would wait
/// for the host that waits for it.
fn empty_branches(ir: &Body, op: Op, old: &str) -> usize {
    let is_no_op = |op| wrapped(ir, op).is_some_and(|op| ir.is(op, Tf::NoOp));
    let is_empty = |&other: &Op| is_no_op(other) && ids(ir, other) == ids(ir, op);
    let rest = || std::iter::successors(Some(op), |&op| ir.next_op(op));
    let count = rest().take_while(is_empty).count();
    let (1.., Some(next)) = (count, rest().nth(count)) else { return 0 };
    let (own, later) = (groups(ids(ir, op)), groups(ids(ir, next)));
    let skips_as_many = |(group, branch): (&str, &str)| {
        let after = branch.parse::<usize>().ok().and_then(|branch| branch.checked_add(count + 1));
        let resumes = after.is_some() && later.get(group).and_then(|it| it.parse().ok()) == after;
        resumes && !own.contains_key(group)
    };
    if groups(old).into_iter().any(skips_as_many) { count } else { 0 }
}

fn groups(ids: &str) -> HashMap<&str, &str> {
    ids.split(',').filter_map(|id| id.split_once(':')).collect()
}
