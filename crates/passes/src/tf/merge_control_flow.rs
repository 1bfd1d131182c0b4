//! Merges the `IfRegion` ops of a cluster that test the same value in the same block.
//!
//! ```text
//! %a = "tf.IfRegion"(%p) ({ A }, { B })          %a, %c = "tf.IfRegion"(%p) ({ A C }, { B D })
//! %b = "tf.Abs"(%a)                        =>    %b = "tf.Abs"(%a)
//! %c = "tf.IfRegion"(%p) ({ C }, { D })
//! ```
//!
//! The merged op takes the place of the last, and whatever must follow an earlier one moves after
//! it. A run of ops ends where the next one needs such a follower to run first.

use super::control_flow_to_regions::BRANCH_NAMES;
use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops::{IfRegion, Yield};
use std::collections::BTreeMap;

/// `--tf-merge-control-flow`.
pub static MERGE_CONTROL_FLOW: Pass = Pass::per_module(
    "tf-merge-control-flow",
    "Merges the `IfRegion` ops in a cluster that have the same condition.",
    run,
);

fn run(module: &mut Module, context: &Context<'_>) -> Result {
    let mut work: Vec<_> = module.bodies().map(|(func, ir)| (func, candidates(ir))).collect();
    work.retain(|(_, groups)| !groups.is_empty());
    if work.is_empty() {
        return Ok(());
    }
    let effects = SideEffects::of(module, context);
    for (func, groups) in work {
        let mut order = Order::new(&effects[func]);
        groups.into_iter().for_each(|group| merge_group(&mut module[func], &mut order, group));
    }
    Ok(())
}

/// The groups of ops that share a block and a condition, those of inner blocks first.
fn candidates(ir: &Body) -> Vec<Vec<Op>> {
    if ir.count(Tf::IfRegion) < 2 {
        return Vec::new();
    }
    let mut groups = Vec::new();
    let clusters = ir.snapshot::<Cluster>().into_iter();
    let outermost = clusters.filter(|&cluster| ir.enclosing::<Cluster>(cluster).is_none());
    let regions = outermost.flat_map(|cluster| ir.walk_post(cluster)).flat_map(|op| ir.regions(op));
    for &block in regions.flat_map(|&region| ir.blocks(region)) {
        let mut by_condition: IndexMap<Value, Vec<Op>> = IndexMap::default();
        for op in ir.ops(block).filter_map(|op| ir.cast::<IfRegion>(op)) {
            by_condition.entry(op.condition(ir)).or_default().push(op.into());
        }
        groups.extend(by_condition.into_values().filter(|group| group.len() > 1));
    }
    groups
}

fn merge_group(ir: &mut Body, order: &mut Order<'_>, mut group: Vec<Op>) {
    group.sort_by_key(|&op| ir.order_key(op));
    let mut rest = group.as_slice();
    while rest.len() > 1 {
        let (length, followers) = longest_run(ir, order, rest);
        let (run, later) = rest.split_at(length);
        if length > 1 {
            let merged = merge(ir, run);
            followers.into_iter().rev().for_each(|op| ir.move_after(op, merged));
            order.record(merged, run);
        }
        rest = later;
    }
}

/// How many leading ops of `group` can merge, and the ops between them that must follow one.
fn longest_run(ir: &Body, order: &Order<'_>, group: &[Op]) -> (usize, Vec<Op>) {
    // The ops ahead that depend on the run, each with whether that keeps it from joining.
    let mut ahead: BTreeMap<u64, (Op, bool)> = BTreeMap::new();
    let mut followers = Vec::new();
    let note = |ahead: &mut BTreeMap<u64, (Op, bool)>, op: Op, is_member: bool| {
        order.for_each_dependent(ir, op, |dependent, is_deep| {
            let entry = ahead.entry(ir.order_key(dependent)).or_insert((dependent, false));
            entry.1 |= is_deep || !is_member;
        });
    };
    for (length, &next) in group.iter().enumerate() {
        let (key, settled) = (ir.order_key(next), followers.len());
        while let Some(entry) = ahead.first_entry().filter(|entry| *entry.key() < key) {
            let (follower, _) = entry.remove();
            followers.push(follower);
            note(&mut ahead, follower, false);
        }
        if ahead.remove(&key).is_some_and(|(_, is_barred)| is_barred) {
            followers.truncate(settled);
            return (length, followers);
        }
        note(&mut ahead, next, true);
    }
    (group.len(), followers)
}

/// Replaces `run` with one op, which keeps only the results that something outside it uses.
fn merge(ir: &mut Body, run: &[Op]) -> Op {
    let is_stateless = run.iter().all(|&op| ir.bool_attr(op, keys::IS_STATELESS) == Some(true));
    let condition = ir.operand(run[0], 0);
    let mut b = ir.before(run[run.len() - 1]).located_as(run[0]);
    let merged = IfRegion::build(&mut b, condition, &[], is_stateless);
    let names = ir.attrs(run[0]).filtered(|key, _| BRANCH_NAMES.contains(&key));
    ir.set_attrs(merged, ir.attrs(merged).merged(&names));
    let blocks = [merged.then_block(ir), merged.else_block(ir)];
    let ends = blocks.map(|block| Op::from(Yield::build(&mut ir.at_end(block), &[])));
    let old_ends = |ir: &Body, op| [0, 1].map(|i| ir.block_terminator(ir.region_block(op, i)));
    // The old terminators come along, so that their uses count as inside the merged op.
    let mut moved_ends = Vec::with_capacity(run.len());
    for &op in run {
        let old = old_ends(ir, op);
        for (index, end) in ends.into_iter().enumerate() {
            ir.move_ops(ir.region_block(op, index), Position::Before(end));
            ir.move_before(old[index], end);
        }
        moved_ends.push(old);
    }
    for (&op, old) in run.iter().zip(moved_ends) {
        for index in 0..ir.results(op).len() {
            let (result, yielded) = (ir.result(op, index), old.map(|end| ir.operand(end, index)));
            for (block, value) in blocks.into_iter().zip(yielded) {
                ir.replace_uses_if(result, value, |ir, at| ir.parent_block(at.op) == Some(block));
            }
            if ir.has_uses(result) {
                let new = ir.push_result(merged, ir.ty(result));
                ir.replace_uses(result, new);
                ends.into_iter().zip(yielded).for_each(|(end, value)| ir.push_operand(end, value));
            }
        }
        ir.erase_all(&[old[0], old[1], op]);
    }
    merged.into()
}

/// The order of side effects, kept right while ops merge.
struct Order<'a> {
    effects: &'a FunctionEffects,
    merged_into: HashMap<Op, Op>,
    parts: HashMap<Op, Vec<Op>>,
}

impl<'a> Order<'a> {
    fn new(effects: &'a FunctionEffects) -> Self {
        Order { effects, merged_into: HashMap::new(), parts: HashMap::new() }
    }

    fn record(&mut self, merged: Op, run: &[Op]) {
        self.merged_into.extend(run.iter().map(|&op| (op, merged)));
        self.parts.insert(merged, run.to_vec());
    }

    /// Visits the later ops of the same block that must follow `op`. The flag tells that one uses
    /// a result of `op` more than one region down.
    fn for_each_dependent(&self, ir: &Body, op: Op, mut visit: impl FnMut(Op, bool)) {
        let Some(block) = ir.parent_block(op) else { return };
        for user in ir.result_users(op) {
            if let Some(outer) = ir.ancestor_in(block, user).filter(|&it| ir.is_before(op, it)) {
                visit(outer, outer != user && ir.parent_op(user) != Some(outer));
            }
        }
        let parts = self.parts.get(&op).map_or(std::slice::from_ref(&op), Vec::as_slice);
        for next in parts.iter().flat_map(|&part| self.effects.successors(part)) {
            let next = *self.merged_into.get(next).unwrap_or(next);
            if next != op {
                visit(next, false);
            }
        }
    }
}
