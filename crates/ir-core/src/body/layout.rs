//! Where ops are: their blocks, their order, and the ops around them.
//!
//! The ops of a block are a linked list with increasing `order` labels, so that asking which of
//! two ops comes first takes constant time.

use super::{Block, Body, Op, Owner, Region, Value};
use crate::{Traits, View};

/// The gap between labels where there is room to choose.
const STRIDE: u64 = 1 << 32;

/// A place for an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before this op.
    Before(Op),
    /// Just after this op.
    After(Op),
    /// First in this block.
    Start(Block),
    /// Last in this block.
    End(Block),
}

/// The ops of a block, in order.
#[derive(Clone)]
pub struct Ops<'a> {
    ir: &'a Body,
    /// The first and the last op not yet given.
    ends: Option<(Op, Op)>,
}

impl Iterator for Ops<'_> {
    type Item = Op;

    #[inline]
    fn next(&mut self) -> Option<Op> {
        let (first, last) = self.ends?;
        self.ends =
            if first == last { None } else { self.ir.next_op(first).map(|next| (next, last)) };
        Some(first)
    }
}

impl DoubleEndedIterator for Ops<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Op> {
        let (first, last) = self.ends?;
        self.ends =
            if first == last { None } else { self.ir.prev_op(last).map(|prev| (first, prev)) };
        Some(last)
    }
}

impl Body {
    /// The ops of `block`, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> Ops<'_> {
        let data = &self.blocks[block];
        Ops { ir: self, ends: data.first.zip(data.last) }
    }

    /// The ops of `block` but for its terminator.
    pub fn ops_without_terminator(&self, block: Block) -> Ops<'_> {
        let mut ops = self.ops(block);
        if self.last_op(block).is_some_and(|last| self.has_trait(last, Traits::TERMINATOR)) {
            ops.next_back();
        }
        ops
    }

    /// The first op of `block`.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    /// The last op of `block`.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    /// The op after `op` in its block.
    #[inline]
    pub fn next_op(&self, op: impl Into<Op>) -> Option<Op> {
        self.ops[op.into()].next
    }

    /// The op before `op` in its block.
    #[inline]
    pub fn prev_op(&self, op: impl Into<Op>) -> Option<Op> {
        self.ops[op.into()].prev
    }

    /// Whether `a` comes before `b`, in constant time. Both must be in one block.
    #[inline]
    pub fn is_before(&self, a: impl Into<Op>, b: impl Into<Op>) -> bool {
        let (a, b) = (&self.ops[a.into()], &self.ops[b.into()]);
        debug_assert!(a.parent == b.parent, "only ops of one block have an order");
        a.order < b.order
    }

    /// A key that sorts the ops of one block into their order, until the block next changes.
    #[inline]
    pub fn order_key(&self, op: impl Into<Op>) -> u64 {
        self.ops[op.into()].order
    }

    /// The block that holds `op`; `None` for the root and for a detached op.
    #[inline]
    pub fn parent_block(&self, op: impl Into<Op>) -> Option<Block> {
        self.ops[op.into()].parent
    }

    /// The region that holds `op`.
    #[inline]
    pub fn parent_region(&self, op: impl Into<Op>) -> Option<Region> {
        self.block_region(self.parent_block(op)?)
    }

    /// The op that holds `op`.
    #[inline]
    pub fn parent_op(&self, op: impl Into<Op>) -> Option<Op> {
        self.block_owner(self.parent_block(op)?)
    }

    /// The region that holds `block`.
    #[inline]
    pub fn block_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].parent
    }

    /// The op that holds `block`.
    #[inline]
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.blocks[block].owner
    }

    /// The place of `block` in its region.
    pub fn block_index(&self, block: Block) -> usize {
        self.blocks[block].index as usize
    }

    /// The op that holds `region`.
    #[inline]
    pub fn region_owner(&self, region: Region) -> Option<Op> {
        self.regions[region].parent
    }

    /// The place of `region` in its op.
    pub fn region_index(&self, region: Region) -> usize {
        self.regions[region].index as usize
    }

    /// The block in which `value` is defined.
    #[inline]
    pub fn value_block(&self, value: Value) -> Option<Block> {
        match self.owner(value) {
            Owner::Op(op) => self.parent_block(op),
            Owner::Block(block) => Some(block),
        }
    }

    /// The ops that enclose `op`, innermost first.
    pub fn ancestors(&self, op: impl Into<Op>) -> impl Iterator<Item = Op> {
        std::iter::successors(self.parent_op(op), |&op| self.parent_op(op))
    }

    /// The innermost `T` that encloses `op`.
    pub fn enclosing<T: View>(&self, op: impl Into<Op>) -> Option<T> {
        self.ancestors(op).find_map(|ancestor| self.cast(ancestor))
    }

    /// Whether `op` is nested in `outer`, at any depth. No op is inside itself.
    pub fn is_inside(&self, op: impl Into<Op>, outer: impl Into<Op>) -> bool {
        let outer = outer.into();
        self.ancestors(op).any(|ancestor| ancestor == outer)
    }

    /// Whether `value` is defined in a region of `outer`, at any depth.
    pub fn is_defined_inside(&self, value: Value, outer: impl Into<Op>) -> bool {
        let outer = outer.into();
        let holder = self.value_block(value).and_then(|block| self.block_owner(block));
        holder.is_some_and(|holder| holder == outer || self.is_inside(holder, outer))
    }

    /// Whether `block` is in `region`, at any depth.
    pub(crate) fn region_contains(&self, region: Region, block: Block) -> bool {
        let outward = |&inner: &Region| self.parent_region(self.region_owner(inner)?);
        std::iter::successors(self.block_region(block), outward).any(|outer| outer == region)
    }

    /// The op of `block` that is `op` or encloses it.
    #[inline]
    pub fn ancestor_in(&self, block: Block, op: impl Into<Op>) -> Option<Op> {
        let mut op = op.into();
        loop {
            let parent = self.parent_block(op)?;
            if parent == block {
                return Some(op);
            }
            op = self.block_owner(parent)?;
        }
    }

    /// Puts `op` at `position`, taking it from wherever it is.
    pub fn move_to(&mut self, op: impl Into<Op>, position: Position) {
        self.place(op.into(), position);
    }

    /// Puts `op` just before `anchor`.
    pub fn move_before(&mut self, op: impl Into<Op>, anchor: impl Into<Op>) {
        self.place(op.into(), Position::Before(anchor.into()));
    }

    /// Puts `op` just after `anchor`.
    pub fn move_after(&mut self, op: impl Into<Op>, anchor: impl Into<Op>) {
        self.place(op.into(), Position::After(anchor.into()));
    }

    /// Moves the ops of `block`, but for its terminator, to `position` in another block.
    pub fn move_ops(&mut self, block: Block, position: Position) {
        let (target, mut prev, next) = self.neighbours(position);
        debug_assert!(target != block, "the ops are in that block already");
        let end = self.last_op(block).filter(|&last| self.has_trait(last, Traits::TERMINATOR));
        let mut moving = self.first_op(block);
        while let Some(op) = moving.filter(|&op| Some(op) != end) {
            moving = self.next_op(op);
            self.link_between(op, target, prev.replace(op), next);
        }
        (self.blocks[block].first, self.blocks[block].last) = (end, end);
        if let Some(end) = end {
            self.ops[end].prev = None;
        }
    }

    fn place(&mut self, op: Op, position: Position) {
        if matches!(position, Position::Before(anchor) | Position::After(anchor) if anchor == op) {
            return;
        }
        self.detach(op);
        let (block, prev, next) = self.neighbours(position);
        self.link_between(op, block, prev, next);
    }

    /// Puts `op`, which is in no block, last in `block`.
    pub(crate) fn append(&mut self, block: Block, op: Op) {
        self.link_between(op, block, self.last_op(block), None);
    }

    #[inline(always)]
    fn link_between(&mut self, op: Op, block: Block, prev: Option<Op>, next: Option<Op>) {
        let low = prev.map(|prev| {
            let data = &mut self.ops[prev];
            data.next = Some(op);
            data.order
        });
        let high = next.map(|next| {
            let data = &mut self.ops[next];
            data.prev = Some(op);
            data.order
        });
        if prev.is_none() {
            self.blocks[block].first = Some(op);
        }
        if next.is_none() {
            self.blocks[block].last = Some(op);
        }
        let order = label_between(low, high);
        let data = &mut self.ops[op];
        (data.parent, data.prev, data.next, data.order) = (Some(block), prev, next, order);
        if Some(order) == low || Some(order) == high {
            self.relabel_from(op, low.unwrap_or(0));
        }
        self.touch(op);
    }

    /// The block of `position`, and the ops on either side of it.
    #[inline(always)]
    pub(crate) fn neighbours(&self, position: Position) -> (Block, Option<Op>, Option<Op>) {
        let block_of = |op| self.parent_block(op).expect("the anchor is in a block");
        match position {
            Position::Before(next) => (block_of(next), self.prev_op(next), Some(next)),
            Position::After(prev) => (block_of(prev), Some(prev), self.next_op(prev)),
            Position::Start(block) => (block, None, self.first_op(block)),
            Position::End(block) => (block, self.last_op(block), None),
        }
    }

    /// Spreads out the labels from `first` on, over the shortest run that is sparse enough.
    /// Asking for a span that is quadratic in the run's length makes insertion amortised
    /// logarithmic (Dietz and Sleator's list labelling).
    #[cold]
    fn relabel_from(&mut self, first: Op, low: u64) {
        let (mut count, mut end) = (1u64, self.next_op(first));
        let step = loop {
            let Some(op) = end else { break STRIDE.min((u64::MAX - low) / (count + 1)) };
            let span = self.ops[op].order - low;
            if span / (count + 1) > (count + 1) << 10 {
                break span / (count + 1);
            }
            (count, end) = (count + 1, self.next_op(op));
        };
        let mut next = Some(first);
        for i in 1..=count {
            let data = &mut self.ops[next.expect("the run was just counted")];
            (data.order, next) = (low + i * step, data.next);
        }
    }

    /// Takes `op` out of its block without erasing it. It must be put back or erased.
    #[inline]
    pub fn detach(&mut self, op: impl Into<Op>) {
        let data = &mut self.ops[op.into()];
        let Some(block) = data.parent.take() else { return };
        let (prev, next) = (data.prev.take(), data.next.take());
        match prev {
            Some(prev) => self.ops[prev].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].prev = prev,
            None => self.blocks[block].last = prev,
        }
        self.revision.0 += 1;
    }
}

/// A label between two others, or equal to one of them if there is no room.
#[inline]
fn label_between(low: Option<u64>, high: Option<u64>) -> u64 {
    match (low, high) {
        (None, None) => 1 << 62,
        (Some(low), None) => low.saturating_add(STRIDE),
        (None, Some(high)) => high - STRIDE.min(high / 2),
        // Builders insert in order, so leave most of the gap for the ops that follow.
        (Some(low), Some(high)) => low + ((high - low) / 2).min(1 << 12),
    }
}
