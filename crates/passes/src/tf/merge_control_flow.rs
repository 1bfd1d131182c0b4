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

use crate::analysis::{FunctionEffects, SideEffects};
use crate::prelude::*;
use atoll_dialect_device::Cluster;
use atoll_dialect_tf::ops::{IfRegion, WithAttrs, Yield};
use std::collections::BTreeMap;

/// `--tf-merge-control-flow`.
pub static MERGE_CONTROL_FLOW: Pass = Pass::per_module(
    "tf-merge-control-flow",
    "Merges the `IfRegion` ops in a cluster that have the same condition.",
    run,
);

fn run(module: &mut Module, context: &Context<'_>) -> Result {
    let mut work: Vec<_> = module.bodies().map(|(func, ir)| (func, blocks(ir))).collect();
    work.retain(|(_, blocks)| !blocks.is_empty());
    if work.is_empty() {
        return Ok(());
    }
    let effects = SideEffects::of(module, context);
    for (func, blocks) in work {
        let (ir, mut order) = (&mut module[func], Order::new(&effects[func]));
        for block in blocks {
            for group in groups(ir, block) {
                let stretches = group.chunk_by(|&a, &b| ir.parent_block(a) == ir.parent_block(b));
                for stretch in stretches.map(<[Op]>::to_vec).collect::<Vec<_>>() {
                    merge_group(ir, &mut order, stretch);
                }
            }
        }
    }
    Ok(())
}

/// The blocks in clusters, inner ones first; none if no two ops share a condition.
fn blocks(ir: &Body) -> Vec<Block> {
    let mut conditions = HashSet::new();
    if ir.snapshot::<IfRegion>().into_iter().all(|op| conditions.insert(op.condition(ir))) {
        return Vec::new();
    }
    let clusters = ir.snapshot::<Cluster>().into_iter();
    let outermost = clusters.filter(|&cluster| ir.enclosing::<Cluster>(cluster).is_none());
    let regions = outermost.flat_map(|cluster| ir.walk_post(cluster)).flat_map(|op| ir.regions(op));
    regions.flat_map(|&region| ir.blocks(region)).copied().collect()
}

/// The ops at any depth in `block` that share a condition, inner ones first. Only neighbours in
/// such a list merge.
fn groups(ir: &Body, block: Block) -> impl Iterator<Item = Vec<Op>> + use<> {
    let mut by_condition: IndexMap<Value, Vec<Op>> = IndexMap::default();
    let ops = ir.ops(block).flat_map(|op| ir.walk_post(op));
    for op in ops.filter_map(|op| ir.cast::<IfRegion>(op)) {
        by_condition.entry(op.condition(ir)).or_default().push(op.into());
    }
    by_condition.into_values().filter(|group| group.len() > 1)
}

fn merge_group(ir: &mut Body, order: &mut Order<'_>, mut group: Vec<Op>) {
    group.sort_by_key(|&op| ir.order_key(op));
    let mut rest = group.as_slice();
    while rest.len() > 1 {
        let (length, followers) = longest_run(ir, order, rest);
        let (run, later) = rest.split_at(length);
        if length > 1 {
            let merged = merge(ir, run);
            for op in followers.into_iter().rev() {
                ir.move_after(op, merged);
            }
            order.record(ir, merged, run);
        }
        rest = later;
    }
}

/// How a later op depends on a run, from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    /// It, or an op of its own blocks, follows a member.
    Direct,
    /// An op deeper in it uses a member's result. It may join, but what depends on it may not.
    Deep,
    /// It may not join.
    Indirect,
}

/// How many leading ops of `group` can merge, and the ops between them that must follow one.
fn longest_run(ir: &Body, order: &Order<'_>, group: &[Op]) -> (usize, Vec<Op>) {
    let mut ahead: BTreeMap<u64, (Op, Dependence)> = BTreeMap::new();
    let mut followers = Vec::new();
    let note = |ahead: &mut BTreeMap<u64, (Op, Dependence)>, op: Op, least: Dependence| {
        for (dependent, dependence) in order.dependents(ir, op) {
            let entry = ahead.entry(ir.order_key(dependent)).or_insert((dependent, least));
            entry.1 = entry.1.max(dependence).max(least);
        }
    };
    for (length, &next) in group.iter().enumerate() {
        let (key, settled) = (ir.order_key(next), followers.len());
        while let Some(entry) = ahead.first_entry().filter(|entry| *entry.key() < key) {
            let (follower, _) = entry.remove();
            followers.push(follower);
            note(&mut ahead, follower, Dependence::Indirect);
        }
        match ahead.remove(&key) {
            None | Some((_, Dependence::Direct)) => note(&mut ahead, next, Dependence::Direct),
            Some((_, Dependence::Deep)) => note(&mut ahead, next, Dependence::Indirect),
            Some((_, Dependence::Indirect)) => {
                followers.truncate(settled);
                return (length, followers);
            }
        }
    }
    (group.len(), followers)
}

/// Replaces `run` with one op, which keeps only the results that something outside it uses.
fn merge(ir: &mut Body, run: &[Op]) -> Op {
    let is_stateless = run.iter().all(|&op| IfRegion::assume(op).is_stateless(ir));
    let first = IfRegion::assume(run[0]);
    let (condition, names) = (first.condition(ir), first.func_names(ir));
    let b = &mut ir.before(run[run.len() - 1]).located_as(first);
    let merged = IfRegion::build(b, condition, &[], is_stateless).with_attrs(b, &names);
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
            for (index, value) in yielded.into_iter().enumerate() {
                ir.replace_uses_in(ir.regions(merged)[index], result, value);
            }
            if ir.has_uses(result) {
                let new = ir.push_result(merged, ir.ty(result));
                ir.replace_uses(result, new);
                for (end, value) in ends.into_iter().zip(yielded) {
                    ir.push_operand(end, value);
                }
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
    /// In the blocks of merged ops, the next op with side effects.
    chain: HashMap<Op, Op>,
}

impl<'a> Order<'a> {
    fn new(effects: &'a FunctionEffects) -> Self {
        Order { effects, merged_into: HashMap::new(), parts: HashMap::new(), chain: HashMap::new() }
    }

    fn record(&mut self, ir: &Body, merged: Op, run: &[Op]) {
        let parts: Vec<Op> = run.iter().flat_map(|op| self.parts(op)).copied().collect();
        self.merged_into.extend(parts.iter().map(|&op| (op, merged)));
        self.parts.insert(merged, parts);
        // The analysis knows no order between ops that were in different blocks, so keep all of it.
        for block in [0, 1].map(|index| ir.region_block(merged, index)) {
            let with_effects =
                |op| self.parts(&op).iter().copied().find(|&it| self.effects.has_effects(it));
            let ops: Vec<Op> = ir.ops(block).filter_map(with_effects).collect();
            self.chain.extend(ops.windows(2).map(|pair| (pair[0], pair[1])));
        }
    }

    /// The ops that the analysis saw in the place of `op`.
    fn parts<'s>(&'s self, op: &'s Op) -> &'s [Op] {
        self.parts.get(op).map_or(std::slice::from_ref(op), Vec::as_slice)
    }

    /// The later ops of the same block that must follow `op`, with repeats.
    fn dependents(&self, ir: &Body, op: Op) -> Vec<(Op, Dependence)> {
        let by_value = ir.result_users(op).filter_map(|user| {
            let outer = ir.ancestor_in(ir.parent_block(op)?, user)?;
            let holder = ir.ancestors(user).find(|&it| ir.parent_op(it) == Some(outer));
            let dependence = match holder {
                None => Dependence::Direct,
                Some(it) if ir.is_unused(it) && self.successors(&it).next().is_none() => {
                    Dependence::Deep
                }
                Some(_) => Dependence::Indirect,
            };
            ir.is_before(op, outer).then_some((outer, dependence))
        });
        by_value.chain(self.successors(&op).map(|next| (next, Dependence::Direct))).collect()
    }

    fn successors<'s>(&'s self, op: &'s Op) -> impl Iterator<Item = Op> {
        let after = |part: &Op| self.effects.successors(*part).iter().chain(self.chain.get(part));
        let seen = self.parts(op).iter().flat_map(after);
        seen.map(|next| *self.merged_into.get(next).unwrap_or(next)).filter(move |next| next != op)
    }
}
