//! Reads regions and blocks.

use super::Parser;
use super::names::RegionArg;
use super::table::Definition;
use crate::limits::MAX_OPS;
use crate::{Block, Diagnostic, Dict, Loc, OpDef, Region, Result, Traits};

/// The number of values at which a body is taken to be the one that holds most of the module.
const LARGE_BODY: usize = 400;
const BYTES_PER_OP: usize = 56;
const MAX_ROOM: usize = 1 << 22;

impl Parser<'_> {
    /// Reads `{ ... }`, whose entry block has `args` if the op's syntax has named them already.
    pub fn region(&mut self, args: &[RegionArg]) -> Result<Region> {
        let is_module = std::mem::take(&mut self.opens_module);
        let region = self.ir.new_region();
        self.expect("{")?;
        self.in_region_scope(|p| {
            if !args.is_empty() && p.peek() == Some(b'^') {
                return Err(p.error(
                    "this entry block cannot have a label, as its arguments are already named",
                ));
            }
            if !args.is_empty() || !matches!(p.peek(), Some(b'^' | b'}')) {
                let entry = p.ir.add_block(region);
                if !args.is_empty() {
                    p.make_room(args.len())?;
                    p.ir.reserve_args(entry, args.len());
                }
                args.iter().try_for_each(|arg| p.define_arg(entry, arg))?;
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
                p.make_room(1)?;
                p.define_arg(block, &arg)
            })?;
        }
        self.expect(":")?;
        Ok(block)
    }

    fn define_arg(&mut self, block: Block, arg: &RegionArg) -> Result {
        let value = self.ir.add_arg(block, arg.ty, arg.loc.clone());
        self.define(arg.name, Definition { first: value, count: 1 })
    }

    /// Checks that the body may have `more` values. One that is turning out large is sized for the
    /// rest of the text, so that it need not grow by copying; room that is never used costs only
    /// addresses.
    #[inline]
    pub(super) fn make_room(&mut self, more: usize) -> Result {
        let size = self.ir.op_count().max(self.ir.value_count() + more);
        if size > MAX_OPS {
            return Err(self.too_large());
        }
        if size >= LARGE_BODY && !std::mem::replace(&mut self.has_made_room, true) {
            let ops = (self.rest().len() / BYTES_PER_OP).min(MAX_ROOM);
            self.ir.reserve(ops, ops + more);
        }
        Ok(())
    }

    #[cold]
    fn too_large(&self) -> Diagnostic {
        self.error(format!("this function has more ops or values than the limit of {MAX_OPS}"))
    }

    fn block_ops(&mut self, block: Block, is_module: bool) -> Result {
        loop {
            match self.peek() {
                Some(b'^' | b'}') => return Ok(()),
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
