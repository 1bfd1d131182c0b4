//! Follows `_parallel_execution_ids` from op to op, forking and joining a [`History`].
//!
//! `"r0:2,p1:0"` puts an op in branch 2 of the group `r0`, and in branch 0 of `p1`. The ops of one
//! branch are adjacent.

use super::history::History;
use crate::prelude::*;
use atoll_dialect_executor::Island;

/// The ids of the previous op.
#[derive(Default)]
pub(super) struct Branches<'a>(&'a str);

impl<'a> Branches<'a> {
    /// Moves on to the branches of `op`.
    pub(super) fn step(&mut self, ir: &'a Body, op: Op, history: &mut History) {
        let inner = ir.cast::<Island>(op).and_then(|island| ir.first_op(ir.body(island)));
        let ids = inner.and_then(|op| ir.str_attr(op, keys::PARALLEL_EXECUTION_IDS));
        let (old, new) = (self.0, ids.unwrap_or_default());
        // Comparing empty texts, whose pointers dangle, is very slow on processors with masked loads.
        if (old.is_empty() && new.is_empty()) || old == new {
            return;
        }
        self.0 = new;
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

fn groups(ids: &str) -> HashMap<&str, &str> {
    ids.split(',').filter_map(|id| id.split_once(':')).collect()
}
