//! Reads ops, regions and blocks.

use super::names::{Operand, RegionArg};
use super::older::MODULE_TERMINATOR;
use super::table::Definition;
use super::{Child, Parser, assemble};
use crate::collections::HashMap;
use crate::limits::MAX_RESULTS;
use crate::module::STUB;
use crate::ops::builtin::ModuleOp;
use crate::ops::{UNKNOWN_PROPERTIES, func::Function};
use crate::{Attr, Block, Body, Diagnostic, Dict, Loc, NewOp, Op, OpDef, Position, Region, Result};
use crate::{Traits, Type, View};
use smallvec::SmallVec;
use std::rc::Rc;

/// What follows the operands of a generic op, by its kind and its text. Real modules repeat a few
/// hundred of these thousands of times, so this saves most of the reading, and makes the ops share
/// their dictionaries.
pub(super) type TailMemo<'a> = HashMap<(&'static OpDef, &'a [u8]), Rc<Tail>>;

pub(super) struct Tail {
    attrs: Dict,
    operands: SmallVec<[Type; 4]>,
    results: SmallVec<[Type; 4]>,
}

/// The longest tail worth remembering, in bytes.
const MAX_TAIL: usize = 4096;

/// The number of ops at which a body is taken to be the one that holds most of the module.
const LARGE_BODY: usize = 500;
const BYTES_PER_OP: usize = 48;
const MAX_ROOM: usize = 1 << 20;

impl<'a> Parser<'a> {
    /// Reads one op with the names of its results, and adds it to `block`.
    pub(super) fn op(&mut self, block: Block, is_in_module: bool) -> Result {
        let start = self.cursor.pos;
        let names = self.result_names()?;
        let (loc, is_generic) = (self.here(), self.peek() == Some(b'"'));
        let def = if is_generic { self.quoted_op_name()? } else { self.bare_op_name()? };
        let op = if is_in_module && (def == Function::DEF || def == ModuleOp::DEF) {
            self.child(NewOp::new(def, loc), is_generic)?
        } else {
            self.op_after_name(NewOp::new(def, loc), is_generic)?
        };
        self.ir.move_to(op, Position::End(block));
        self.make_room();
        if def == &MODULE_TERMINATOR && self.ir.results(op).is_empty() && names.is_empty() {
            self.ir.erase(op);
            return Ok(());
        }

        let (named, count) =
            (names.iter().map(|(_, count)| count).sum::<usize>(), self.ir.results(op).len());
        if named != count && !names.is_empty() {
            return Err(self.error_at(
                start,
                format!("`{}` has {count} results, but names for {named}", def.name()),
            ));
        }
        let mut first = 0;
        for (name, count) in names {
            let definition = Definition { first: self.ir.result(op, first), count: count as u32 };
            self.define(name, definition)?;
            first += count;
        }
        Ok(())
    }

    /// Sizes a body that is turning out large for the rest of the text, so that it need not grow
    /// by copying. Room that is never used costs no memory, only addresses.
    fn make_room(&mut self) {
        if self.ir.op_count() >= LARGE_BODY && !std::mem::replace(&mut self.has_made_room, true) {
            let ops = (self.rest().len() / BYTES_PER_OP).min(MAX_ROOM);
            self.ir.reserve(ops, ops);
        }
    }

    /// Whether the names of the next op's results come next, and not operands.
    pub fn is_at_result_names(&mut self) -> bool {
        let start = self.cursor;
        let found =
            self.is_on_new_line() && self.result_names().is_ok_and(|names| !names.is_empty());
        self.cursor = start;
        found
    }

    fn result_names(&mut self) -> Result<SmallVec<[(Operand, usize); 3]>> {
        let mut names = SmallVec::new();
        while if names.is_empty() { self.peek() == Some(b'%') } else { self.eat(",") } {
            let name = self.value_name()?;
            let count = if self.eat(":") { self.decimal()? } else { 1 };
            if !(1..=MAX_RESULTS as u64).contains(&count) {
                return Err(
                    self.error(format!("a name stands for between 1 and {MAX_RESULTS} results"))
                );
            }
            names.push((name, count as usize));
        }
        if !names.is_empty() {
            self.expect("=")?;
        }
        Ok(names)
    }

    fn quoted_op_name(&mut self) -> Result<&'static OpDef> {
        let start = self.cursor.pos;
        let name = self.string_bytes()?;
        let spelling = &self.src[start..self.cursor.token_end];
        if let Some(def) = self.defs.get(spelling) {
            return Ok(def);
        }
        let name = str::from_utf8(&name).ok().filter(|name| !name.is_empty());
        let name =
            name.ok_or_else(|| self.error_at(start, "an op's name must be UTF-8, and not empty"))?;
        let def = match (self.registry.op(name), self.dialect_of(name.as_bytes())) {
            (Some(def), _) => def,
            (None, dialect)
                if (matches!(name, "func" | "builtin.func")
                    || name.starts_with("std.")
                    || dialect.is_none() && !self.registry.allows_unregistered())
                    && let Some(def) = self.older_op(name) =>
            {
                def
            }
            (None, Some(dialect)) if dialect.is_open => OpDef::unregistered(name),
            (None, Some(dialect)) => {
                return Err(self.error_at(
                    start,
                    format!("the `{}` dialect has no op `{name}`", dialect.name()),
                ));
            }
            (None, None) if self.registry.allows_unregistered() => OpDef::unregistered(name),
            (None, None) => {
                let error = self.error_at(start, format!("`{name}` belongs to no known dialect"));
                return Err(error.help("`--allow-unregistered-dialect` carries such ops through"));
            }
        };
        self.defs.insert(spelling, def);
        Ok(def)
    }

    fn bare_op_name(&mut self) -> Result<&'static OpDef> {
        let word = self.peek_word();
        let def = match self.defs.get(word) {
            Some(def) => def,
            None if word.is_empty() => return Err(self.expected("an op")),
            None => {
                let name = String::from_utf8_lossy(word);
                let find = |prefix: &str| self.registry.op(&format!("{prefix}{name}"));
                let today = ["", "func.", "builtin."].into_iter().find_map(find);
                let today = today.filter(|_| !matches!(word, b"func" | b"constant"));
                let def = today.or_else(|| self.older_op(&name)).ok_or_else(|| {
                    let error = self.error(format!("no known op is written as `{name}`"));
                    error.help("any op can be written in generic form: `\"name\"(operands) : (types) -> types`")
                })?;
                self.defs.entry(word).or_insert(def)
            }
        };
        let def = *def;
        self.advance(word.len());
        Ok(def)
    }

    /// Reads a function or a nested module into a body of its own, and returns its stub.
    fn child(&mut self, new: NewOp, is_generic: bool) -> Result<Op> {
        let is_module = new.def == ModuleOp::DEF;
        let outer_ir = std::mem::replace(&mut self.ir, Body::rootless());
        let outer = (std::mem::take(&mut self.scope), std::mem::take(&mut self.children));
        self.opens_module = is_module;
        let root = self.op_after_name(new, is_generic)?;
        self.opens_module = false;
        self.close_scope()?;
        let (mut ir, children) =
            (std::mem::replace(&mut self.ir, outer_ir), std::mem::take(&mut self.children));
        (self.scope, self.children) = outer;

        ir.set_root(root);
        let &[region] = ir.regions(root) else {
            return Err(ir.error(root, "must have one region"));
        };
        if is_module && ir.blocks(region).len() != 1 {
            return Err(ir.error(root, "must have one block"));
        }
        let stub = self.ir.create_op(&STUB, &[], &[], Dict::EMPTY, ir.loc(root).clone());
        let child = match is_module {
            true => Child::Module(Box::new(assemble(ir, children, self.registry))),
            false => Child::Func(Box::new(ir)),
        };
        self.children.push((stub, child));
        Ok(stub)
    }

    /// Reads an op in generic form that has no result names before it. It is in no block yet.
    pub fn generic_op(&mut self) -> Result<Op> {
        let loc = self.here();
        let def = self.quoted_op_name()?;
        self.op_after_name(NewOp::new(def, loc), true)
    }

    fn op_after_name(&mut self, mut op: NewOp, is_generic: bool) -> Result<Op> {
        if is_generic {
            self.generic_form(&mut op)?
        } else {
            (op.def.parse)(self, &mut op)?
        }
        if self.is_older {
            self.modernize(&mut op);
        }
        if let Some(loc) = self.optional_loc()? {
            op.loc = loc;
        }
        Ok(self.ir.create(op))
    }

    pub(crate) fn refuse_custom_syntax(&self, op: &NewOp) -> Result {
        let name = op.def.name();
        let error = Diagnostic::error(op.loc.clone(), format!("`{name}` has no syntax of its own"));
        Err(error.help(format!("write it as `\"{name}\"(operands) : (types) -> types`")))
    }

    fn generic_form(&mut self, op: &mut NewOp) -> Result {
        let operands = self.enclosed_operands()?;
        let (start, text) = (self.cursor.pos, self.tail_text());
        let tail = match self.tails.get(&(op.def, text)) {
            Some(tail) => {
                let tail = Rc::clone(tail);
                self.advance(text.len());
                tail
            }
            None => {
                let expanded = self.expanded.others;
                let tail = Rc::new(self.tail(op)?);
                if self.cursor.token_end == start + text.len()
                    && self.expanded.others - expanded <= MAX_TAIL
                    && op.regions.is_empty()
                    && op.successors.is_empty()
                {
                    self.tails.insert((op.def, text), Rc::clone(&tail));
                }
                tail
            }
        };
        op.attrs = tail.attrs.clone();
        op.results.extend_from_slice(&tail.results);
        self.resolve_all(&operands, &tail.operands, op)
    }

    /// The rest of the line, without any location alias at its end; nothing if that is too long.
    fn tail_text(&self) -> &'a [u8] {
        let rest = self.rest();
        let line = &rest[..memchr::memchr(b'\n', &rest[..rest.len().min(MAX_TAIL)]).unwrap_or(0)];
        let line = line.trim_ascii_end();
        match line.last().filter(|&&last| last == b')').and_then(|_| memchr::memrchr(b'(', line)) {
            Some(open) => line[..open].strip_suffix(b" loc").unwrap_or(line),
            None => line,
        }
    }

    fn tail(&mut self, op: &mut NewOp) -> Result<Tail> {
        if self.peek() == Some(b'[') {
            self.list("[", "]", |p| p.successor().map(|block| op.successors.push(block)))?;
        }
        let mut properties = Dict::EMPTY;
        if self.eat("<") {
            let given = self.dict()?;
            self.expect(">")?;
            properties = match !op.def.is_registered() {
                true => Dict::EMPTY.with(UNKNOWN_PROPERTIES, Attr::Dict(given)),
                false => given.filtered(|key, _| op.def.properties().contains(&key)),
            };
        }
        if self.peek() == Some(b'(') {
            self.list("(", ")", |p| p.region(&[]).map(|region| op.regions.push(region)))?;
        }
        let attrs = (op.def.defaults)(op.def).merged(&self.optional_dict()?).merged(&properties);
        self.expect(":")?;
        let (operands, results) = match self.peek() {
            Some(b'!') => {
                let signature =
                    self.ty()?.signature().ok_or_else(|| self.expected("a function type"))?;
                (signature.0.into(), signature.1.into())
            }
            _ => self.signature()?,
        };
        Ok(Tail { attrs, operands, results })
    }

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
                args.iter().try_for_each(|arg| p.define_arg(entry, arg.clone()))?;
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

    fn define_arg(&mut self, block: Block, arg: RegionArg) -> Result {
        let value = self.ir.add_arg(block, arg.ty, arg.loc);
        self.define(arg.name, Definition { first: value, count: 1 })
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
