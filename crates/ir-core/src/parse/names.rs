//! The names of values and blocks: their scopes, and uses that come before definitions.

use super::Parser;
use super::table::{Definition, Mark, NameTable, Place};
use crate::collections::{HashMap, hash_map::Entry};
use crate::{Block, Diagnostic, Dict, Loc, NewOp, OpDef, Result, Type, Value};
use smallvec::SmallVec;

/// Its one result stands in for a value until that is defined.
static PLACEHOLDER: OpDef = OpDef::new("builtin.placeholder");

/// A use of a value as written, before its type is known. See [`Parser::resolve`].
#[derive(Clone, Copy)]
pub struct Operand {
    /// Where its `%` is.
    pub(super) start: usize,
    pub(super) len: u32,
    /// The number after `#`.
    pub(super) index: u32,
    pub(super) place: Place,
}

/// An argument of a region's entry block that is named before the region.
#[derive(Clone)]
pub struct RegionArg {
    pub(super) name: Operand,
    /// Its type.
    pub ty: Type,
    /// Where it comes from.
    pub loc: Loc,
}

/// The names of one function.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub values: NameTable<'a>,
    forward: HashMap<(&'a [u8], u32), (Value, Operand)>,
    /// Placeholders whose values are now known. An op that is still being read may yet use one.
    resolved: Vec<(Value, Value)>,
    /// The blocks of the innermost region, and where each undefined one was first named.
    blocks: HashMap<&'a [u8], (Block, Option<usize>)>,
}

impl<'a> Parser<'a> {
    /// Reads `%name` or `%name#1`.
    pub fn operand(&mut self) -> Result<Operand> {
        self.operand_in_line()
    }

    #[inline(always)]
    fn operand_in_line(&mut self) -> Result<Operand> {
        let mut operand = self.value_name()?;
        if self.peek() == Some(b'#') && self.rest().get(1).is_some_and(u8::is_ascii_digit) {
            self.cursor.pos += 1;
            operand.index = self.decimal()?.try_into().unwrap_or(u32::MAX);
        }
        Ok(operand)
    }

    #[inline(always)]
    pub(super) fn value_name(&mut self) -> Result<Operand> {
        let start = self.cursor.pos;
        if let [b'%', text @ ..] = self.rest()
            && let Some((len, place)) = self.stems.read_whole(text)
        {
            self.advance(1 + len);
            return Ok(Operand { start, len: len as u32, index: 0, place });
        }
        self.unusual_value_name()
    }

    #[inline(never)]
    fn unusual_value_name(&mut self) -> Result<Operand> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'%', "a value such as `%0`")?;
        Ok(Operand { start, len: name.len() as u32, index: 0, place: self.stems.place(name) })
    }

    /// Reads any number of operands with commas between, and gives each to `take`.
    #[inline(always)]
    pub(super) fn each_operand(
        &mut self,
        mut take: impl FnMut(&mut Self, Operand) -> Result,
    ) -> Result {
        let mut has_more = self.peek() == Some(b'%');
        while has_more {
            let operand = self.operand_in_line()?;
            take(self, operand)?;
            has_more = self.eat(",");
        }
        Ok(())
    }

    /// Reads any number of operands that all have the type `ty`, and adds them to `op`.
    pub fn operands_of_type(&mut self, ty: Type, op: &mut NewOp) -> Result {
        self.each_operand(|p, operand| p.resolve(operand, ty).map(|value| op.operands.push(value)))
    }

    /// Reads any number of operands with commas between.
    pub fn operand_list(&mut self) -> Result<SmallVec<[Operand; 8]>> {
        let mut operands = SmallVec::new();
        self.each_operand(|_, operand| {
            operands.push(operand);
            Ok(())
        })?;
        Ok(operands)
    }

    /// Reads `(operands)`.
    pub fn enclosed_operands(&mut self) -> Result<SmallVec<[Operand; 8]>> {
        self.expect("(")?;
        let operands = self.operand_list()?;
        self.expect(")")?;
        Ok(operands)
    }

    /// Reads `%a, %b : t, u` into the operands of `op`, or nothing if no value is next.
    pub fn typed_operands(&mut self, op: &mut NewOp) -> Result {
        let operands = self.operand_list()?;
        if operands.is_empty() {
            return Ok(());
        }
        self.expect(":")?;
        let types = self.type_list()?;
        self.resolve_all(&operands, &types, op)
    }

    /// Reads `%name: type`. The caller reads any attributes and location after it.
    #[inline]
    pub fn region_arg(&mut self) -> Result<RegionArg> {
        let loc = self.here();
        Ok(RegionArg { name: self.value_name()?, ty: self.colon_type()?, loc })
    }

    /// Reads `%name`, for an argument whose type comes later. The caller sets that.
    pub fn untyped_region_arg(&mut self) -> Result<RegionArg> {
        let loc = self.here();
        Ok(RegionArg { name: self.value_name()?, ty: Type::NONE, loc })
    }

    #[inline]
    fn name_of(&self, operand: Operand) -> &'a [u8] {
        &self.src[operand.start + 1..][..operand.len as usize]
    }

    #[inline(always)]
    pub(super) fn definition(&self, operand: Operand) -> Option<Definition> {
        self.scope.values.get(self.name_of(operand), operand.place)
    }

    /// The value that `operand` names, if that has been defined.
    #[inline(always)]
    pub(super) fn known_value(&self, operand: Operand) -> Option<Value> {
        self.value_of(self.definition(operand)?, operand.index)
    }

    /// The value that `operand` names, which must have the type `ty`.
    #[inline(always)]
    pub fn resolve(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        match self.scope.values.at(operand.place) {
            Some(Definition { first, .. }) if operand.index == 0 && self.ir.ty(first) == ty => {
                Ok(first)
            }
            _ => self.resolve_unusual(operand, ty),
        }
    }

    #[inline(never)]
    fn resolve_unusual(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        let name = self.name_of(operand);
        let value = match self.definition(operand) {
            Some(definition) => self.value_of(definition, operand.index).ok_or_else(|| {
                self.value_error(operand, &format!("has no result #{}", operand.index))
            })?,
            None => {
                let placeholder = || {
                    let op = self.ir.create_op(&PLACEHOLDER, &[], &[ty], Dict::EMPTY, Loc::Unknown);
                    (self.ir.result(op, 0), operand)
                };
                self.scope.forward.entry((name, operand.index)).or_insert_with(placeholder).0
            }
        };
        self.expect_type(operand, value, ty)?;
        Ok(value)
    }

    /// Resolves `operands` with `types`, one each, and adds them to `op`.
    pub fn resolve_all(&mut self, operands: &[Operand], types: &[Type], op: &mut NewOp) -> Result {
        if operands.len() != types.len() {
            let (name, operands, types) = (op.def.name(), operands.len(), types.len());
            let message = format!("`{name}` has {operands} operands, but types for {types}");
            return Err(Diagnostic::error(op.loc.clone(), message));
        }
        for (&operand, &ty) in operands.iter().zip(types) {
            op.operands.push(self.resolve(operand, ty)?);
        }
        Ok(())
    }

    #[inline]
    fn value_of(&self, definition: Definition, index: u32) -> Option<Value> {
        let Definition { first, count } = definition;
        if index == 0 {
            return Some(first);
        }
        if index >= count {
            return None;
        }
        let op = self.ir.defining_op(first)?;
        Some(self.ir.result(op, self.ir.index_of(first) + index as usize))
    }

    #[inline]
    fn expect_type(&self, operand: Operand, value: Value, used_as: Type) -> Result {
        let ty = self.ir.ty(value);
        if ty == used_as {
            return Ok(());
        }
        Err(self.value_error(operand, &format!("is used as `{used_as}`, but has the type `{ty}`")))
    }

    #[cold]
    fn value_error(&self, operand: Operand, fault: &str) -> Diagnostic {
        self.error_at(
            operand.start,
            format!("`%{}` {fault}", String::from_utf8_lossy(self.name_of(operand))),
        )
    }

    #[inline(always)]
    pub(super) fn define(&mut self, operand: Operand, definition: Definition) -> Result {
        let name = self.name_of(operand);
        if !self.scope.values.insert(name, operand.place, definition) {
            return Err(self.value_error(operand, "is already defined"));
        }
        if self.scope.forward.is_empty() { Ok(()) } else { self.mend_early_uses(name, definition) }
    }

    #[inline(never)]
    fn mend_early_uses(&mut self, name: &'a [u8], definition: Definition) -> Result {
        let mut index = 0;
        while !self.scope.forward.is_empty()
            && let Some(value) = self.value_of(definition, index)
        {
            if let Some((placeholder, early_use)) = self.scope.forward.remove(&(name, index)) {
                self.expect_type(early_use, value, self.ir.ty(placeholder))?;
                self.ir.replace_uses(placeholder, value);
                self.scope.resolved.push((placeholder, value));
            }
            index += 1;
        }
        Ok(())
    }

    /// Runs `read` with no block names, and forgets the value names defined since `mark`.
    pub(super) fn in_region_scope(
        &mut self,
        mark: Mark,
        read: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let outer_blocks = std::mem::take(&mut self.scope.blocks);
        self.nested(read)?;
        self.expect_blocks_defined()?;
        self.scope.blocks = outer_blocks;
        self.scope.values.forget_since(mark);
        Ok(())
    }

    /// Whether an argument of `block` was used before it was defined.
    pub(super) fn has_early_use(&self, block: Block) -> bool {
        let newest = self.scope.resolved.last();
        newest.is_some_and(|&(_, value)| self.ir.value_block(value) == Some(block))
    }

    /// The names defined so far.
    pub(crate) fn mark(&self) -> Mark {
        self.scope.values.mark()
    }

    fn expect_blocks_defined(&self) -> Result {
        match self.scope.blocks.values().filter_map(|(_, first_use)| *first_use).min() {
            Some(start) => Err(self.error_at(start, "this block is never defined")),
            None => Ok(()),
        }
    }

    /// Ends a function or a module, in which every name used must have been defined.
    pub(super) fn close_scope(&mut self) -> Result {
        for (placeholder, value) in self.scope.resolved.drain(..) {
            let holder = self.ir.defining_op(placeholder).expect("a placeholder is a result");
            self.ir.replace_op(holder, &[value]);
        }
        self.expect_blocks_defined()?;
        match self
            .scope
            .forward
            .values()
            .map(|(_, operand)| *operand)
            .min_by_key(|operand| operand.start)
        {
            Some(operand) => Err(self.value_error(operand, "is never defined")),
            None => Ok(()),
        }
    }

    /// Reads `^name`, as the target of a branch.
    pub fn successor(&mut self) -> Result<Block> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'^', "a block such as `^bb1`")?;
        Ok(self.scope.blocks.entry(name).or_insert_with(|| (self.ir.new_block(), Some(start))).0)
    }

    /// Reads `^name`, as the start of a block.
    pub(super) fn block_label(&mut self) -> Result<Block> {
        let start = self.cursor.pos;
        let name = self.sigil_name(b'^', "a block such as `^bb1`")?;
        match self.scope.blocks.entry(name) {
            Entry::Vacant(entry) => Ok(entry.insert((self.ir.new_block(), None)).0),
            Entry::Occupied(mut entry) => match entry.get_mut().1.take() {
                Some(_) => Ok(entry.get().0),
                None => Err(self.error_at(start, "this block is already defined")),
            },
        }
    }
}
