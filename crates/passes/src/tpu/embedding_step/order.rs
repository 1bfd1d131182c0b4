//! The order in which each stage takes and gives its values.
//!
//! Any order would be right. TensorFlow's follows the ops outwards from the marked ones.

use super::{Kind, STAGE, Step, packed_variable, taken_values};
use crate::prelude::*;
use atoll_dialect_tpu::ops::{ReplicatedInput, ReplicatedOutput};

struct Order<'a> {
    ir: &'a Body,
    step: &'a Step,
    kinds: &'a HandleMap<Op, Kind>,
}

/// The ops of each stage, in the order that their values have in its signature.
pub(super) fn of(ir: &Body, step: &Step, kinds: &HandleMap<Op, Kind>) -> [IndexSet<Op>; 4] {
    let order = Order { ir, step, kinds };
    let forward = order.forward();
    let core = order.core(&forward);
    let mut stages = [IndexSet::default(), forward, core, order.backward()];
    for op in ir.ops(step.block) {
        if let Some(&kind) = kinds.get(op) {
            stages[kind as usize].insert(op);
        }
    }
    stages
}

impl Order<'_> {
    /// The lookups and what leads to them, the variables that others use too, and the outputs.
    fn forward(&self) -> IndexSet<Op> {
        let ir = self.ir;
        let mut ops = self.select(Kind::Forward, |op| ir.has_attr(op, STAGE)).collect();
        self.grow(&mut ops, Kind::Forward, |op| self.sources(op).collect());
        let is_shared = |&op: &Op| {
            let mut users = packed_variable(ir, op).into_iter().flat_map(|it| ir.users(it));
            users.any(|user| user != op && ir.isa::<ReplicatedInput>(user))
        };
        let (variables, mut ops): (IndexSet<Op>, IndexSet<Op>) =
            ops.into_iter().partition(is_shared);
        ops.extend(variables);
        let outputs: Vec<Op> = ops.iter().flat_map(|&op| self.users(op)).collect();
        ops.extend(outputs.into_iter().filter(|&op| self.is(op, Kind::Forward)));
        ops
    }

    /// What uses the forward stage, the other ops on the TPU, and all that is connected to those.
    fn core(&self, forward: &IndexSet<Op>) -> IndexSet<Op> {
        let ir = self.ir;
        let users = forward.iter().flat_map(|&op| self.users(op));
        let mut ops: IndexSet<Op> = users.filter(|&op| self.is(op, Kind::Core)).collect();
        ops.extend(self.select(Kind::Core, |op| ir.has_attr(op, keys::REPLICATION_INFO)));
        self.grow(&mut ops, Kind::Core, |op| self.sources(op).chain(self.users(op)).collect());
        ops
    }

    /// The updates and what follows from them, and then their inputs: their own, those that they
    /// share, and those from the core stage.
    fn backward(&self) -> IndexSet<Op> {
        let ir = self.ir;
        let mut ops = self.select(Kind::Backward, |op| ir.has_attr(op, STAGE)).collect();
        self.grow(&mut ops, Kind::Backward, |op| self.users(op).collect());
        let is_taken = |op: Op| match self.kinds.get(op) {
            Some(Kind::Forward) => packed_variable(ir, op).is_none(),
            kind => kind != Some(&Kind::Backward),
        };
        let inputs = self.ir.ops(self.step.block).filter(|&op| ir.isa::<ReplicatedInput>(op));
        let shared: HashSet<&[Value]> =
            inputs.filter(|&op| is_taken(op)).map(|op| ir.operands(op)).collect();
        let is_from_core = |op: Op| {
            self.sources(op).any(|it| ir.isa::<ReplicatedOutput>(it) && self.is(it, Kind::Core))
        };
        let sources = ops.iter().flat_map(|&op| self.sources(op));
        let mut inputs: Vec<Op> = sources.filter(|&op| self.is(op, Kind::Backward)).collect();
        inputs.retain(|op| !ops.contains(op));
        inputs.sort_by_cached_key(|&op| (is_from_core(op), shared.contains(ir.operands(op))));
        ops.extend(inputs);
        ops
    }

    /// Adds, breadth first, the ops of the stage that `next` leads to.
    fn grow(&self, ops: &mut IndexSet<Op>, kind: Kind, next: impl Fn(Op) -> Vec<Op>) {
        let mut done = 0;
        while let Some(&op) = ops.get_index(done) {
            ops.extend(next(op).into_iter().filter(|&op| self.is(op, kind)));
            done += 1;
        }
    }

    fn select(&self, kind: Kind, test: impl Fn(Op) -> bool) -> impl Iterator<Item = Op> {
        self.ir.ops(self.step.block).filter(move |&op| self.is(op, kind) && test(op))
    }

    fn is(&self, op: Op, kind: Kind) -> bool {
        self.kinds.get(op) == Some(&kind)
    }

    fn sources(&self, op: Op) -> impl Iterator<Item = Op> {
        taken_values(self.ir, op).filter_map(|value| self.ir.defining_op(value))
    }

    fn users(&self, op: Op) -> impl Iterator<Item = Op> {
        self.ir.result_users(op).filter_map(|user| self.ir.ancestor_in(self.step.block, user))
    }
}
