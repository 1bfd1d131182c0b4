//! Walks over nested ops. They do not recurse, and allocate only for unusually deep nesting.

use super::{Block, Body, Op, OpData, Region, Value};
use crate::collections::IndexSet;
use smallvec::SmallVec;

/// A walk that gives each op before the ops inside it.
#[derive(Clone)]
pub struct Walk<'a> {
    ir: &'a Body,
    root: Op,
    /// The regions of the op that was given last, which come before `next`.
    regions: &'a [Region],
    next: Option<Op>,
    /// Where to go on when a block ends, last first.
    later: SmallVec<[Op; 4]>,
}

impl Walk<'_> {
    /// Leaves out the ops inside the one that was given last.
    #[inline]
    pub fn skip_regions(&mut self) {
        self.regions = &[];
    }

    #[inline]
    fn enter_regions(&mut self) {
        match std::mem::take(&mut self.regions) {
            &[region] if let &[block] = self.ir.blocks(region) => self.enter(block),
            regions => self.enter_all(regions),
        }
    }

    #[inline(never)]
    fn enter_all(&mut self, regions: &[Region]) {
        for &region in regions.iter().rev() {
            for &block in self.ir.blocks(region).iter().rev() {
                self.enter(block);
            }
        }
    }

    #[inline]
    fn enter(&mut self, block: Block) {
        if let Some(first) = self.ir.first_op(block)
            && let Some(next) = self.next.replace(first)
        {
            self.later.push(next);
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Op;

    #[inline]
    fn next(&mut self) -> Option<Op> {
        if !self.regions.is_empty() {
            self.enter_regions();
        }
        let op = self.next.or_else(|| self.later.pop())?;
        let data = &self.ir.ops[op];
        self.next = if op == self.root { None } else { data.next };
        self.regions = data.parts.regions();
        Some(op)
    }
}

/// A walk that gives each op after the ops inside it.
#[derive(Clone)]
pub struct WalkPost<'a> {
    ir: &'a Body,
    root: Op,
    next: Option<(Op, &'a OpData)>,
}

impl<'a> WalkPost<'a> {
    /// What follows the last op of `block`.
    #[inline(never)]
    fn leave(&self, block: Block) -> Option<(Op, &'a OpData)> {
        let owner = self.ir.blocks[block].owner?;
        Some(match self.ir.first_after_block(block, owner) {
            Some(next) => self.ir.innermost_first(next),
            None => (owner, self.ir.data(owner)),
        })
    }
}

impl Iterator for WalkPost<'_> {
    type Item = Op;

    #[inline(always)]
    fn next(&mut self) -> Option<Op> {
        let (op, data) = self.next?;
        self.next = match data.next {
            _ if op == self.root => None,
            Some(next) => Some(self.ir.innermost_first(next)),
            None => data.parent.and_then(|block| self.leave(block)),
        };
        Some(op)
    }
}

impl Body {
    /// `op`, then the ops inside it, in the order of the text.
    #[inline]
    pub fn walk(&self, op: impl Into<Op>) -> Walk<'_> {
        let root = op.into();
        Walk { ir: self, root, regions: &[], next: Some(root), later: SmallVec::new() }
    }

    /// The ops inside `op`, in the order of the text.
    #[inline]
    pub fn nested(&self, op: impl Into<Op>) -> Walk<'_> {
        let root = op.into();
        Walk { ir: self, root, regions: self.regions(root), next: None, later: SmallVec::new() }
    }

    /// Every op but the root, in the order of the text.
    pub fn all_ops(&self) -> Walk<'_> {
        self.nested(self.root())
    }

    /// The ops inside `op`, inner ones first, and then `op`.
    pub fn walk_post(&self, op: impl Into<Op>) -> WalkPost<'_> {
        let root = op.into();
        WalkPost { ir: self, root, next: Some(self.innermost_first(root)) }
    }

    /// The ops inside `op`, inner ones first.
    pub fn nested_post(&self, op: impl Into<Op>) -> impl Iterator<Item = Op> {
        let root = op.into();
        self.walk_post(root).take_while(move |&op| op != root)
    }

    /// The ops in `region` at any depth, in the order of the text.
    pub fn walk_region(&self, region: Region) -> impl Iterator<Item = Op> {
        self.blocks(region).iter().flat_map(|&block| self.ops(block)).flat_map(|op| self.walk(op))
    }

    /// The values that are used inside `regions` but defined outside, in order of first use by a
    /// walk that takes inner ops first.
    pub fn captured_values(&self, regions: &[Region]) -> IndexSet<Value> {
        let mut captured = IndexSet::default();
        for &region in regions {
            for &block in self.blocks(region) {
                let is_inside = |home: Block| home == block || self.region_contains(region, home);
                let mut note = |op: Op| {
                    for &value in self.operands(op) {
                        if !self.value_block(value).is_some_and(is_inside) {
                            captured.insert(value);
                        }
                    }
                };
                for op in self.ops(block) {
                    if !self.regions(op).is_empty() {
                        for inner in self.nested_post(op) {
                            note(inner);
                        }
                    }
                    note(op);
                }
            }
        }
        captured
    }

    #[inline]
    fn first_in_op(&self, regions: &[Region]) -> Option<Op> {
        match regions {
            &[region] if let &[block] = self.blocks(region) => self.first_op(block),
            regions => self.first_in_regions(regions),
        }
    }

    fn first_in_regions(&self, regions: &[Region]) -> Option<Op> {
        regions.iter().find_map(|&region| self.first_in_blocks(self.blocks(region)))
    }

    fn first_in_blocks(&self, blocks: &[Block]) -> Option<Op> {
        blocks.iter().find_map(|&block| self.first_op(block))
    }

    #[inline(always)]
    fn innermost_first(&self, op: Op) -> (Op, &OpData) {
        let data = self.data(op);
        if data.parts.regions().is_empty() { (op, data) } else { self.descend(op) }
    }

    #[inline(never)]
    fn descend(&self, mut op: Op) -> (Op, &OpData) {
        while let Some(inner) = self.first_in_op(self.regions(op)) {
            op = inner;
        }
        (op, self.data(op))
    }

    /// Every op that is in a block, in no fixed order. This is several times as fast as a walk.
    #[inline]
    pub fn unordered_ops(&self) -> impl Iterator<Item = Op> + Clone {
        self.ops.iter().filter(|(_, data)| data.parent.is_some()).map(|(op, _)| op)
    }

    /// The first op of `owner` in a block that comes after `block`.
    #[inline]
    fn first_after_block(&self, block: Block, owner: Op) -> Option<Op> {
        match self.regions(owner) {
            &[region] if self.blocks(region).len() == 1 => None,
            regions => self.first_in_later_blocks(block, regions),
        }
    }

    fn first_in_later_blocks(&self, block: Block, regions: &[Region]) -> Option<Op> {
        let region = self.block_region(block)?;
        self.first_in_blocks(&self.blocks(region)[self.block_index(block) + 1..])
            .or_else(|| self.first_in_regions(&regions[self.region_index(region) + 1..]))
    }
}
