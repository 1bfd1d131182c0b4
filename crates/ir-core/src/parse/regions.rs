//! Reads regions and blocks.

use super::Parser;
use super::names::RegionArg;
use super::table::{Definition, Mark};
use crate::limits::MAX_OPS;
use crate::{Block, Diagnostic, Dict, Loc, OpDef, Region, Result, Traits};

/// The number of ops or values at which a body is taken to be the one that holds most of the module.
const LARGE_BODY: usize = 400;
const BYTES_PER_OP: usize = 56;
const MAX_ROOM: usize = 1 << 22;

impl Parser<'_> {
    /// Reads `{ ... }`, whose entry block has `args` if the op's syntax has named them already.
    pub fn region(&mut self, args: &[RegionArg]) -> Result<Region> {
        let (mark, mut entry) = (self.mark(), None);
        for arg in args {
            self.entry_arg(&mut entry, arg.clone())?;
        }
        self.region_from(mark, entry)
    }

    /// Adds `arg` to the entry block of a region that is yet to be read, and makes that if need be.
    #[inline]
    pub(crate) fn entry_arg(&mut self, entry: &mut Option<Block>, arg: RegionArg) -> Result {
        let block = *entry.get_or_insert_with(|| self.ir.new_block());
        self.define_arg(block, arg)
    }

    /// A region with no blocks, where the arguments of `entry` were named in vain.
    pub(crate) fn empty_region(&mut self, mark: Mark, entry: Option<Block>) -> Result<Region> {
        // An earlier op may have taken one of the names for a value that comes later.
        if let Some(entry) = entry.filter(|&entry| self.has_early_use(entry)) {
            let loc = self.ir.value_loc(self.ir.args(entry)[0]).clone();
            return Err(Diagnostic::error(loc, "an argument here is used outside its function"));
        }
        self.in_region_scope(mark, |_| Ok(()))?;
        if let Some(entry) = entry {
            self.ir.free_block(entry);
        }
        Ok(self.ir.new_region())
    }

    /// Reads `{ ... }`, whose scope began at `mark`, with the arguments of `entry`.
    pub(crate) fn region_from(&mut self, mark: Mark, entry: Option<Block>) -> Result<Region> {
        let is_module = std::mem::take(&mut self.opens_module);
        let region = self.ir.new_region();
        self.expect("{")?;
        self.in_region_scope(mark, |p| {
            if entry.is_some() && p.peek() == Some(b'^') {
                return Err(p.error(
                    "this entry block cannot have a label, as its arguments are already named",
                ));
            }
            if entry.is_some() || !matches!(p.peek(), Some(b'^' | b'}')) {
                let entry = entry.unwrap_or_else(|| p.ir.new_block());
                p.ir.attach_block(region, entry);
                p.block_ops(entry, is_module)?;
            }
            while !p.eat("}") {
                let block = p.block_header(region)?;
                p.block_ops(block, is_module)?;
            }
            Ok(())
        })?;
        Ok(region)
    }

    fn block_header(&mut self, region: Region) -> Result<Block> {
        let block = self.block_label()?;
        self.ir.attach_block(region, block);
        if self.peek() == Some(b'(') {
            self.list("(", ")", |p| {
                let mut arg = p.region_arg()?;
                arg.loc = p.optional_loc()?.unwrap_or(arg.loc);
                p.define_arg(block, arg)
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    #[inline]
    fn define_arg(&mut self, block: Block, arg: RegionArg) -> Result {
        self.make_room(1)?;
        let value = self.ir.add_arg(block, arg.ty, arg.loc);
        self.define(arg.name, Definition { first: value, count: 1 })
    }

    /// Checks that the body may have `more` values. One that is turning out large is sized for the
    /// rest of the text, so that it need not grow by copying.
    #[inline]
    pub(super) fn make_room(&mut self, more: usize) -> Result {
        let size = self.ir.op_count().max(self.ir.value_count() + more);
        if size > MAX_OPS {
            return Err(self.too_large());
        }
        if size >= LARGE_BODY && !self.has_made_room {
            self.reserve_for_rest(more);
        }
        Ok(())
    }

    /// Sizes the body for `more` values and the rest of the text, unless some body has been.
    #[cold]
    fn reserve_for_rest(&mut self, more: usize) {
        if !std::mem::replace(&mut self.has_made_room, true) {
            let values = (self.rest().len() / BYTES_PER_OP).min(MAX_ROOM);
            // A line holds at most an island, the op that it wraps, and its yield.
            self.ir.reserve(values.min(3 * estimate_lines(self.rest())), values + more);
        }
    }

    #[cold]
    fn too_large(&self) -> Diagnostic {
        self.error(format!("this function has more ops or values than the limit of {MAX_OPS}"))
    }

    fn block_ops(&mut self, block: Block, is_module: bool) -> Result {
        loop {
            match self.peek() {
                Some(b'^' | b'}') => return Ok(()),
                Some(b'%') if !is_module => self.op_with_results(block)?,
                Some(_) => self.op(block, is_module)?,
                None => return Err(self.expected("`}`")),
            }
        }
    }

    /// Ends `region` with an empty op of kind `def`, unless it ends in a terminator already.
    pub fn ensure_terminator(&mut self, region: Region, def: &'static OpDef, loc: &Loc) {
        let ir = &mut self.ir;
        let block = ir.blocks(region).last().copied().unwrap_or_else(|| ir.add_block(region));
        if !ir.last_op(block).is_some_and(|last| ir.has_trait(last, Traits::TERMINATOR)) {
            ir.at_end(block).located(loc.clone()).op(def, &[], &[], Dict::EMPTY);
        }
    }
}

/// Somewhat more than the number of lines in `text`, judging by a sample of it.
fn estimate_lines(text: &[u8]) -> usize {
    const PIECE: usize = 4096;
    let stride = (text.len() / PIECE / 64).clamp(1, 32);
    let pieces = text.chunks(PIECE).step_by(stride);
    let sampled: usize = pieces.map(|piece| memchr::memchr_iter(b'\n', piece).count()).sum();
    (sampled + sampled / 4 + 1) * stride
}
