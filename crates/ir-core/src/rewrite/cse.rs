//! Common subexpression elimination.

use crate::collections::HashMap;
use crate::{Access, Block, Body, Dominance, Effect, Effects, Handle, Op, Region, Traits, Value};
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hash, Hasher};

/// Replaces each op that repeats an earlier one, and erases the ops that are dead when it meets
/// them. An op that only reads repeats one of the same block if nothing between may write.
/// Says whether anything changed.
pub fn eliminate_common_subexpressions(ir: &mut Body) -> bool {
    let mut cse = Cse { first: Vec::with_capacity(ir.value_count()), ..Cse::default() };
    cse.regions(ir, ir.root());
    ir.erase_all(&cse.dead);
    !cse.dead.is_empty()
}

#[derive(Default)]
struct Cse {
    /// By the slot of a value, the first op whose newest operand it is. Most values have no second
    /// such op, so most ops are never hashed.
    first: Vec<Option<Known>>,
    /// The other ops in scope, by hash.
    known: HashMap<u64, SmallVec<[Known; 1]>>,
    /// The innermost op around the current one that keeps ops from outside from being reused.
    barrier: Option<Op>,
    /// The hashes added, in order, so that a region can forget its own.
    added: Vec<u64>,
    writes: u64,
    dead: Vec<Op>,
    dominance: Dominance,
    dict_hashes: HashMap<usize, u64>,
}

/// An op that a later one may repeat.
#[derive(Clone, Copy)]
struct Known {
    op: Op,
    barrier: Option<Op>,
    /// The number of writes seen before it.
    writes: u64,
}

impl Cse {
    fn regions(&mut self, ir: &mut Body, op: Op) {
        let is_isolated = ir.def(op).traits().intersects(Traits::ISOLATED | Traits::UNREGISTERED);
        let outer =
            is_isolated.then(|| (std::mem::take(&mut self.known), self.barrier.replace(op)));
        for index in 0..ir.regions(op).len() {
            self.region(ir, ir.regions(op)[index]);
        }
        if let Some(outer) = outer {
            (self.known, self.barrier) = outer;
        }
    }

    fn region(&mut self, ir: &mut Body, region: Region) {
        let mark = self.added.len();
        match *ir.blocks(region) {
            [block] => self.block(ir, block),
            _ => {
                for block in ir.blocks_in_post_order(region).into_iter().rev() {
                    self.block(ir, block);
                }
            }
        }
        for hash in self.added.drain(mark..) {
            self.known.get_mut(&hash).and_then(SmallVec::pop);
        }
    }

    fn block(&mut self, ir: &mut Body, block: Block) {
        let mut next = ir.first_op(block);
        while let Some(op) = next {
            next = ir.next_op(op);
            if !ir.regions(op).is_empty() {
                self.regions(ir, op);
            }
            self.visit(ir, op);
        }
    }

    fn visit(&mut self, ir: &mut Body, op: Op) {
        if ir.has_trait(op, Traits::TERMINATOR) {
            return;
        }
        if ir.is_dead(op) {
            return self.dead.push(op);
        }
        let is_pure = ir.is_effect_free(op);
        if !is_pure {
            let all = |test: fn(Access) -> bool| {
                ir.all_effects(op, &|_, list: &[Effect]| list.iter().all(|e| test(e.access)))
            };
            if !all(|access| access == Access::Read)
                || matches!(ir.def(op).effects(), Effects::OfBody)
            {
                self.writes += u64::from(!all(|access| access != Access::Write));
                return;
            }
        }
        let this = Known { op, barrier: self.barrier, writes: self.writes };
        let mut first = None;
        if let Some(slot) = ir.operands(op).iter().map(|value| value.slot()).max() {
            if self.first.len() <= slot {
                self.first.resize(slot + 1, None);
            }
            first = self.first[slot];
            if first.is_none() {
                return self.first[slot] = Some(this);
            }
        }
        let hash = self.hash(ir, op);
        let candidates = self.known.entry(hash).or_default();
        let first =
            first.filter(|first| first.barrier == this.barrier && ir.is(first.op, ir.def(op)));
        let earlier = candidates.iter().rev().chain(&first).find(|earlier| {
            let is_same_block = || ir.parent_block(earlier.op) == ir.parent_block(op);
            (is_pure || (earlier.writes == self.writes && is_same_block()))
                && self.dominance.op_dominates(ir, earlier.op, op)
                && same_op(ir, earlier.op, op, &mut HashMap::new())
        });
        if let Some(&Known { op: earlier, .. }) = earlier {
            let values: SmallVec<[Value; 2]> = ir.results(earlier).into();
            ir.replace_results(op, &values);
            if *ir.loc(earlier) == crate::Loc::Unknown {
                ir.set_loc(earlier, ir.loc(op).clone());
            }
            return self.dead.push(op);
        }
        // An older read of the same thing can never be reused again.
        if !is_pure {
            candidates.retain(|earlier| earlier.writes == self.writes);
        }
        candidates.push(this);
        self.added.push(hash);
    }

    fn hash(&mut self, ir: &Body, op: Op) -> u64 {
        let state = foldhash::fast::FixedState::default();
        let attrs = *self
            .dict_hashes
            .entry(ir.attrs(op).identity())
            .or_insert_with(|| state.hash_one(ir.attrs(op)));
        let mut hasher = state.build_hasher();
        (ir.def(op), attrs).hash(&mut hasher);
        for &result in ir.results(op) {
            ir.ty(result).hash(&mut hasher);
        }
        if ir.has_trait(op, Traits::COMMUTATIVE) {
            hasher.write_u64(
                ir.operands(op)
                    .iter()
                    .fold(0, |sum, value| state.hash_one(value).wrapping_add(sum)),
            );
        } else {
            ir.operands(op).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Whether `a` and `b` compute the same. `pairs` maps the values inside `a` to those inside `b`.
fn same_op(ir: &Body, a: Op, b: Op, pairs: &mut HashMap<Value, Value>) -> bool {
    let mut left: SmallVec<[Value; 4]> =
        ir.operands(a).iter().map(|value| *pairs.get(value).unwrap_or(value)).collect();
    let mut right: SmallVec<[Value; 4]> = ir.operands(b).into();
    if ir.has_trait(a, Traits::COMMUTATIVE) {
        left.sort_unstable_by_key(|value| value.slot());
        right.sort_unstable_by_key(|value| value.slot());
    }
    ir.def(a) == ir.def(b)
        && left == right
        && ir.attrs(a) == ir.attrs(b)
        && ir.result_types(a) == ir.result_types(b)
        && ir.regions(a).len() == ir.regions(b).len()
        && ir.regions(a).iter().zip(ir.regions(b)).all(|(&a, &b)| {
            match (ir.blocks(a), ir.blocks(b)) {
                (&[a], &[b]) => same_block(ir, a, b, pairs),
                (a, b) => a.is_empty() && b.is_empty(),
            }
        })
}

fn same_block(ir: &Body, a: Block, b: Block, pairs: &mut HashMap<Value, Value>) -> bool {
    pairs.extend(ir.args(a).iter().copied().zip(ir.args(b).iter().copied()));
    ir.types(ir.args(a)) == ir.types(ir.args(b))
        && ir.ops(a).count() == ir.ops(b).count()
        && ir.ops(a).zip(ir.ops(b)).all(|(a, b)| {
            pairs.extend(ir.results(a).iter().copied().zip(ir.results(b).iter().copied()));
            same_op(ir, a, b, pairs)
        })
}
