//! The regions of ops, the blocks of regions, and the arguments of blocks.

use super::store::{Args, BlockData, RegionData, ValueData};
use super::{Block, Body, Op, Region, Value};
use crate::{Dict, Kind, Loc, Type};
use smallvec::SmallVec;

impl Body {
    /// The regions of `op`.
    #[inline]
    pub fn regions(&self, op: impl Into<Op>) -> &[Region] {
        self.ops[op.into()].parts.regions()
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
        self.blocks[block].args.as_ref().map_or(&[], |args| &args.values)
    }

    pub(super) fn arg_loc(&self, block: Block, index: usize) -> &Loc {
        &self.blocks[block].args.as_ref().expect("the block has arguments").locs[index]
    }

    /// A region with no blocks and no parent, for a [`NewOp`](super::NewOp).
    pub fn new_region(&mut self) -> Region {
        self.regions.insert(RegionData::default())
    }

    /// A region with no parent, whose one block holds `op` and then a `terminator` that takes the
    /// op's results and has its location. The op must be in no block.
    pub fn wrap_in_region(&mut self, op: Op, terminator: impl Kind) -> Region {
        let data = &self.ops[op];
        let (results, loc) =
            (SmallVec::<[Value; 4]>::from_slice(data.parts.results()), data.loc.clone());
        let end = self.create_op(terminator.def(), &results, &[], Dict::EMPTY, loc);
        let block = self.blocks.insert(BlockData::default());
        let blocks = SmallVec::from_buf([block]);
        let region = self.regions.insert(RegionData { blocks, ..RegionData::default() });
        self.blocks[block].parent = Some(region);
        self.append(block, op);
        self.append(block, end);
        region
    }

    /// Gives `op` one more region, with no blocks.
    pub fn add_region(&mut self, op: impl Into<Op>) -> Region {
        let region = self.new_region();
        self.attach_region(op.into(), region);
        region
    }

    /// Gives `op` one more region, which has no parent yet.
    #[inline]
    pub fn attach_region(&mut self, op: Op, region: Region) {
        let parts = &mut self.ops[op].parts;
        let data = &mut self.regions[region];
        (data.parent, data.index) = (Some(op), parts.regions().len() as u32);
        parts.push_region(region);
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
        self.blocks.insert(BlockData::default())
    }

    pub(crate) fn attach_block(&mut self, region: Region, block: Block) {
        let RegionData { blocks, parent: owner, .. } = &mut self.regions[region];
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
        for &block in blocks {
            self.attach_block(region, block);
        }
        let dropped: Vec<Block> =
            old.into_iter().filter(|&b| self.block_region(b).is_none()).collect();
        let ops: Vec<Op> = dropped.iter().flat_map(|&block| self.ops(block)).collect();
        self.erase_all(&ops);
        for block in dropped {
            self.free_block(block);
        }
    }

    /// Frees an empty block that is in no region.
    #[inline]
    pub(crate) fn free_block(&mut self, block: Block) {
        if let Some(args) = self.blocks.remove(block).args {
            for arg in args.values {
                self.free_value(arg, "a block");
            }
        }
        self.revision.0 += 1;
    }

    /// Gives `block` one more argument, at the end. For a function, see [`Body::add_func_arg`].
    #[inline]
    pub fn add_arg(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        let args = self.blocks[block].args.get_or_insert_default();
        let value = self.values.insert(ValueData::arg(ty, block, args.values.len()));
        args.values.push(value);
        args.locs.push(loc);
        self.revision.0 += 1;
        value
    }

    /// Gives `block` one more argument, at `index`.
    pub fn insert_arg(&mut self, block: Block, index: usize, ty: Type, loc: Loc) -> Value {
        let value = self.values.insert(ValueData::arg(ty, block, index));
        let args = self.blocks[block].args.get_or_insert_default();
        args.values.insert(index, value);
        args.locs.insert(index, loc);
        for (i, &arg) in args.values.iter().enumerate().skip(index) {
            self.values[arg].set_index(i);
        }
        self.revision.0 += 1;
        value
    }

    /// Sets where each argument of `block` comes from.
    pub fn set_arg_locs(&mut self, block: Block, loc: &Loc) {
        if let Some(args) = &mut self.blocks[block].args {
            args.locs.fill(loc.clone());
            self.revision.0 += 1;
        }
    }

    /// Erases the arguments whose index `keep` refuses. They must be unused.
    pub fn retain_args(&mut self, block: Block, mut keep: impl FnMut(usize) -> bool) {
        let Args { values, locs } = *self.blocks[block].args.take().unwrap_or_default();
        for (index, (arg, loc)) in values.into_iter().zip(locs).enumerate() {
            if keep(index) {
                let kept = self.blocks[block].args.get_or_insert_default();
                self.values[arg].set_index(kept.values.len());
                kept.values.push(arg);
                kept.locs.push(loc);
            } else {
                self.free_value(arg, "a block");
            }
        }
        self.revision.0 += 1;
    }
}
