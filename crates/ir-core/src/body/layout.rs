//! Where things are: ops in blocks, blocks in regions, regions in ops.
//!
//! The ops of a block are a linked list with increasing `order` labels, so that asking which of
//! two ops comes first takes constant time.

use super::{Block, BlockData, Body, Op, Owner, Region, RegionData, Value};
use crate::{Loc, Traits, Type, View};
use smallvec::SmallVec;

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
        self.ends = self.ir.next_op(first).filter(|_| first != last).map(|next| (next, last));
        Some(first)
    }
}

impl DoubleEndedIterator for Ops<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Op> {
        let (first, last) = self.ends?;
        self.ends = self.ir.prev_op(last).filter(|_| first != last).map(|prev| (first, prev));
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
    pub fn region_contains(&self, region: Region, block: Block) -> bool {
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

    /// The regions of `op`.
    #[inline]
    pub fn regions(&self, op: impl Into<Op>) -> &[Region] {
        &self.ops[op.into()].regions
    }

    /// The blocks of `region`, the entry first.
    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region].blocks
    }

    /// The entry block of the region of `op` at `index`, which must exist.
    #[inline]
    pub fn region_block(&self, op: impl Into<Op>, index: usize) -> Block {
        self.blocks(self.regions(op)[index])[0]
    }

    /// The entry block of the first region of `op`, which must exist.
    #[inline]
    pub fn body(&self, op: impl Into<Op>) -> Block {
        self.region_block(op, 0)
    }

    /// The last op in the body of `op`, which must exist.
    #[inline]
    pub fn terminator(&self, op: impl Into<Op>) -> Op {
        self.block_terminator(self.body(op))
    }

    /// The last op of `block`, which must exist.
    #[inline]
    pub fn block_terminator(&self, block: Block) -> Op {
        self.last_op(block).expect("the block has a terminator")
    }

    /// The arguments of `block`.
    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        &self.blocks[block].args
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

    fn place(&mut self, op: Op, position: Position) {
        if matches!(position, Position::Before(anchor) | Position::After(anchor) if anchor == op) {
            return;
        }
        self.detach(op);
        let (block, prev, next) = self.neighbours(position);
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
    #[inline]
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

    /// A region with no blocks and no parent, for a [`NewOp`](super::NewOp).
    pub fn new_region(&mut self) -> Region {
        self.regions.insert(RegionData { parent: None, index: 0, blocks: SmallVec::new() })
    }

    /// Gives `op` one more region, with no blocks.
    pub fn add_region(&mut self, op: impl Into<Op>) -> Region {
        let region = self.new_region();
        self.attach_region(op.into(), region);
        region
    }

    pub(super) fn attach_region(&mut self, op: Op, region: Region) {
        let regions = &mut self.ops[op].regions;
        let data = &mut self.regions[region];
        (data.parent, data.index) = (Some(op), regions.len() as u32);
        regions.push(region);
        for &block in &data.blocks {
            self.blocks[block].owner = Some(op);
        }
        self.revision.0 += 1;
    }

    /// Gives `op` one more region with one empty block, which it returns.
    pub fn add_body(&mut self, op: impl Into<Op>, arg_types: &[Type]) -> Block {
        let op = op.into();
        let region = self.add_region(op);
        let block = self.add_block(region);
        for &ty in arg_types {
            self.add_arg(block, ty, self.loc(op).clone());
        }
        block
    }

    /// Adds an empty block at the end of `region`.
    pub fn add_block(&mut self, region: Region) -> Block {
        let block = self.new_block();
        self.attach_block(region, block);
        block
    }

    pub(crate) fn new_block(&mut self) -> Block {
        let (args, arg_locs) = Default::default();
        self.blocks.insert(BlockData {
            parent: None,
            owner: None,
            index: 0,
            first: None,
            last: None,
            args,
            arg_locs,
        })
    }

    pub(crate) fn attach_block(&mut self, region: Region, block: Block) {
        let super::RegionData { blocks, parent: owner, .. } = &mut self.regions[region];
        let data = &mut self.blocks[block];
        (data.parent, data.owner, data.index) = (Some(region), *owner, blocks.len() as u32);
        blocks.push(block);
        self.revision.0 += 1;
    }

    /// Moves all the blocks of `from` to the end of `to`.
    pub fn move_blocks(&mut self, from: Region, to: Region) {
        for block in std::mem::take(&mut self.regions[from].blocks) {
            self.attach_block(to, block);
        }
    }

    /// Puts the blocks of `region` in the order of `blocks`, and erases those that it leaves out.
    pub fn set_blocks(&mut self, region: Region, blocks: &[Block]) {
        let old = std::mem::take(&mut self.regions[region].blocks);
        for &block in &old {
            (self.blocks[block].parent, self.blocks[block].owner) = (None, None);
        }
        blocks.iter().for_each(|&block| self.attach_block(region, block));
        let dropped: Vec<Block> =
            old.into_iter().filter(|&b| self.block_region(b).is_none()).collect();
        let ops: Vec<Op> = dropped.iter().flat_map(|&block| self.ops(block)).collect();
        self.erase_all(&ops);
        dropped.into_iter().for_each(|block| self.free_block(block));
    }

    /// Frees an empty block that is in no region.
    pub(crate) fn free_block(&mut self, block: Block) {
        for arg in self.blocks.remove(block).args {
            self.free_value(arg, "a block");
        }
        self.revision.0 += 1;
    }

    /// Gives `block` one more argument, at the end. For a function, see [`Body::add_func_arg`].
    pub fn add_arg(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        let value = self.new_value(ty, Owner::Block(block), self.args(block).len());
        let data = &mut self.blocks[block];
        data.args.push(value);
        data.arg_locs.push(loc);
        self.revision.0 += 1;
        value
    }

    /// Gives `block` one more argument, at `index`.
    pub fn insert_arg(&mut self, block: Block, index: usize, ty: Type, loc: Loc) -> Value {
        let value = self.new_value(ty, Owner::Block(block), index);
        let data = &mut self.blocks[block];
        data.args.insert(index, value);
        data.arg_locs.insert(index, loc);
        for (i, &arg) in data.args.iter().enumerate().skip(index) {
            self.values[arg].index = i as u32;
        }
        self.revision.0 += 1;
        value
    }

    /// Sets where the argument of `block` at `index` comes from.
    pub fn set_arg_loc(&mut self, block: Block, index: usize, loc: Loc) {
        self.blocks[block].arg_locs[index] = loc;
        self.revision.0 += 1;
    }

    /// Erases the arguments whose index `keep` refuses. They must be unused.
    pub fn retain_args(&mut self, block: Block, mut keep: impl FnMut(usize) -> bool) {
        let data = &mut self.blocks[block];
        let (args, locs) = (std::mem::take(&mut data.args), std::mem::take(&mut data.arg_locs));
        for (index, (arg, loc)) in args.into_iter().zip(locs).enumerate() {
            if keep(index) {
                let data = &mut self.blocks[block];
                self.values[arg].index = data.args.len() as u32;
                data.args.push(arg);
                data.arg_locs.push(loc);
            } else {
                self.free_value(arg, "a block");
            }
        }
        self.revision.0 += 1;
    }
}

/// A label between two others, or equal to one of them if there is no room.
fn label_between(low: Option<u64>, high: Option<u64>) -> u64 {
    match (low, high) {
        (None, None) => 1 << 62,
        (Some(low), None) => low.saturating_add(STRIDE),
        (None, Some(high)) => high - STRIDE.min(high / 2),
        // Builders insert in order, so leave most of the gap for the ops that follow.
        (Some(low), Some(high)) => low + ((high - low) / 2).min(1 << 12),
    }
}
