//! Packs a body's ops together again. After most ops have gone, those that are left lie far apart,
//! and every later walk would fetch mostly dead memory.

use super::store::{Args, OpData, Parts, ValueData};
use super::uses::{Link, NO_USE};
use super::{Block, Body, Op, Value};
use crate::collections::HashMap;
use std::mem::take;

impl Body {
    /// Erases `op`, which holds about `ops_inside` ops. If those are most of the body, the rest is
    /// laid out afresh, which is faster too. So after this call **no earlier handle may be used**.
    pub fn erase_and_compact(&mut self, op: impl Into<Op>, ops_inside: usize) {
        let op = op.into();
        if 2 * ops_inside < self.op_count() || self.journal.is_some() {
            return self.erase(op);
        }
        self.detach(op);
        let mut new = Body::rootless();
        let ops = self.op_count().saturating_sub(ops_inside);
        let values = self.value_count().saturating_sub(ops_inside);
        new.ops.reserve(ops + ops / 4);
        new.values.reserve(values + values / 4);
        new.operands.reserve(self.operands.links.len());
        let slots = vec![NO_USE; self.operands.links.len()];
        let (uses, blocks) = (Vec::with_capacity(values), HashMap::new());
        let mut mover = Mover { old: self, new, slots, uses, blocks };
        let root = mover.op(mover.old.root());
        mover.link_uses();
        mover.link_successors();
        let mut new = mover.new;
        (new.root, new.warnings, new.listener) =
            (Some(root), take(&mut self.warnings), self.listener.take());
        *self = new;
    }
}

struct Mover<'a> {
    old: &'a mut Body,
    new: Body,
    /// For each slot of the old operand pool, the new one, unless its op is dropped.
    slots: Vec<u32>,
    /// Each new value that may have uses, and the newest of those in the old pool.
    uses: Vec<(Value, u32)>,
    /// The new block for each old one that a branch may name.
    blocks: HashMap<Block, Block>,
}

impl Mover<'_> {
    fn op(&mut self, old: Op) -> Op {
        let Mover { old: from, new: to, slots, uses, .. } = self;
        let data = &mut from.ops[old];
        let (def, marks, span) = (data.def, data.attrs.marks(), data.operands);
        let op = to.ops.insert_with(|op| OpData {
            operands: to.operands.unlinked(op, span.len),
            parts: Parts::with_results(data.parts.results(), |index, result| {
                let ValueData { ty, first_use, .. } = from.values[result];
                let value = to.values.insert(ValueData::result(ty, op, def, index));
                uses.push((value, first_use));
                value
            }),
            attrs: take(&mut data.attrs),
            loc: take(&mut data.loc),
            def,
            parent: None,
            prev: None,
            next: None,
            order: 0,
        });
        to.inventory.add(op, def, marks, &to.ops);
        let first = to.operands.links.len() as u32 - span.len;
        for index in 0..span.len {
            slots[(span.start + index) as usize] = first + index;
        }
        if !from.successors(old).is_empty() {
            to.successors.insert(op, from.successors(old).to_vec());
        }
        for index in 0..self.old.regions(old).len() {
            let (source, region) = (self.old.regions(old)[index], self.new.add_region(op));
            for index in 0..self.old.blocks(source).len() {
                let block = self.new.add_block(region);
                self.block(self.old.blocks(source)[index], block);
            }
        }
        op
    }

    fn block(&mut self, old: Block, block: Block) {
        if !self.old.successors.is_empty() {
            self.blocks.insert(old, block);
        }
        if let Some(mut args) = self.old.blocks[old].args.take() {
            let Args { values, .. } = &mut *args;
            for (index, arg) in values.iter_mut().enumerate() {
                let ValueData { ty, first_use, .. } = self.old.values[*arg];
                *arg = self.new.values.insert(ValueData::arg(ty, block, index));
                self.uses.push((*arg, first_use));
            }
            self.new.blocks[block].args = Some(args);
        }
        let mut next = self.old.first_op(old);
        while let Some(op) = next {
            next = self.old.next_op(op);
            let op = self.op(op);
            self.new.append(block, op);
        }
    }

    /// Gives each value its uses in their old order, which reaches the output of passes.
    fn link_uses(&mut self) {
        let mut linked = 0;
        for &(value, mut old) in &self.uses {
            let mut prev = NO_USE;
            while let Some(&Link { next, .. }) = self.old.operands.links.get(old as usize) {
                let slot = self.slots[std::mem::replace(&mut old, next) as usize];
                if slot != NO_USE {
                    self.new.operands.link_after(prev, slot, value, &mut self.new.values);
                    (prev, linked) = (slot, linked + 1);
                }
            }
        }
        assert!(linked == self.new.operands.links.len(), "erased a value that is still in use");
    }

    fn link_successors(&mut self) {
        for block in self.new.successors.values_mut().flatten() {
            *block = self.blocks[block];
        }
    }
}
