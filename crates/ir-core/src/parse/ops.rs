//! Reads ops.

use super::locs::without_loc;
use super::names::Operand;
use super::older::MODULE_TERMINATOR;
use super::table::Definition;
use super::{Child, Parser, assemble};
use crate::collections::HashMap;
use crate::limits::MAX_RESULTS;
use crate::module::STUB;
use crate::ops::builtin::ModuleOp;
use crate::ops::{UNKNOWN_PROPERTIES, func::Function};
use crate::{Block, Body, Diagnostic, Dict, NewOp, Op, OpDef, Result, Type, View};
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

/// The longest tail worth remembering, in bytes, and what each operand adds to that.
pub(super) const MAX_TAIL: usize = 4096;
const TAIL_PER_OPERAND: usize = 128;

/// The names before an op, each with the number of results that it stands for.
type ResultNames = SmallVec<[(Operand, u32); 2]>;

impl<'a> Parser<'a> {
    /// Reads one op with the names of its results, and adds it to `block`.
    pub(super) fn op(&mut self, block: Block, is_in_module: bool) -> Result {
        let start = self.cursor.pos;
        let mut names = ResultNames::new();
        self.result_names(&mut names)?;
        let (loc, is_generic) = (self.here(), self.peek() == Some(b'"'));
        let def = if is_generic { self.quoted_op_name()? } else { self.bare_op_name()? };
        let new = &mut NewOp::new(def, loc);
        let op = if is_in_module && (def == Function::DEF || def == ModuleOp::DEF) {
            self.child(new, is_generic)?
        } else {
            self.op_after_name(new, is_generic)?
        };
        self.ir.append(block, op);
        if names.is_empty() {
            if def == &MODULE_TERMINATOR && self.ir.results(op).is_empty() {
                self.ir.erase(op);
            }
            return Ok(());
        }

        let named: usize = names.iter().map(|&(_, count)| count as usize).sum();
        let count = self.ir.results(op).len();
        if named != count {
            let message = format!("`{}` has {count} results, but names for {named}", def.name());
            return Err(self.error_at(start, message));
        }
        let mut first = 0;
        for &(name, count) in &names {
            self.define(name, Definition { first: self.ir.result(op, first), count })?;
            first += count as usize;
        }
        Ok(())
    }

    /// Whether the names of the next op's results come next, and not operands.
    pub fn is_at_result_names(&mut self) -> bool {
        let start = self.cursor;
        let mut names = ResultNames::new();
        let found =
            self.is_on_new_line() && self.result_names(&mut names).is_ok() && !names.is_empty();
        self.cursor = start;
        found
    }

    #[inline(always)]
    fn result_names(&mut self, names: &mut ResultNames) -> Result {
        if self.peek() != Some(b'%') {
            return Ok(());
        }
        loop {
            let name = self.value_name()?;
            let count = if self.eat(":") { self.decimal()? } else { 1 };
            if !(1..=MAX_RESULTS as u64).contains(&count) {
                return Err(
                    self.error(format!("a name stands for between 1 and {MAX_RESULTS} results"))
                );
            }
            names.push((name, count as u32));
            if !self.eat(",") {
                return self.expect("=");
            }
        }
    }

    #[inline(always)]
    fn quoted_op_name(&mut self) -> Result<&'static OpDef> {
        if self.peek() == Some(b'"')
            && let Some((len, def)) = self.op_names.predict(self.rest())
        {
            self.advance(len);
            return Ok(def);
        }
        self.find_quoted_op()
    }

    #[inline(never)]
    fn find_quoted_op(&mut self) -> Result<&'static OpDef> {
        let (start, text) = (self.cursor.pos, self.rest());
        let name = self.string_bytes()?;
        let spelling = &self.src[start..self.cursor.token_end];
        if let Some(def) = self.op_names.get(text, spelling.len()) {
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
        self.op_names.insert(spelling, def);
        Ok(def)
    }

    #[inline(always)]
    fn bare_op_name(&mut self) -> Result<&'static OpDef> {
        let known = self.op_names.predict(self.rest()).filter(|&(len, _)| self.ends_word(len));
        let Some((len, def)) = known else { return self.find_bare_op() };
        self.advance(len);
        Ok(def)
    }

    #[inline(never)]
    fn find_bare_op(&mut self) -> Result<&'static OpDef> {
        let word = self.peek_word();
        let def = match self.op_names.get(self.rest(), word.len()) {
            Some(def) => def,
            None if word.is_empty() => return Err(self.expected("an op")),
            None => {
                let name = String::from_utf8_lossy(word);
                let find = |prefix: &str| self.registry.op(&format!("{prefix}{name}"));
                let today = match word {
                    b"func" | b"constant" => None,
                    _ => ["", "func.", "builtin."].into_iter().find_map(find),
                };
                let def = today
                    .or_else(|| self.older_op(&name))
                    .ok_or_else(|| self.unknown_bare_op(&name))?;
                self.op_names.insert(word, def);
                def
            }
        };
        self.advance(word.len());
        Ok(def)
    }

    #[cold]
    fn unknown_bare_op(&self, name: &str) -> Diagnostic {
        if let Some((dialect, _)) = name.split_once('.')
            && self.registry.dialect(dialect).is_none()
        {
            let message =
                format!("`{name}` is in the custom syntax of the unknown dialect `{dialect}`");
            return self.error(message).help(
                "print the file in generic form (`--mlir-print-op-generic`) with the tool that \
                 wrote it, and read that with `--allow-unregistered-dialect`",
            );
        }
        let error = self.error(format!("no known op is written as `{name}`"));
        error.help("any op can be written in generic form: `\"name\"(operands) : (types) -> types`")
    }

    /// Reads a function or a nested module into a body of its own, and returns its stub.
    #[inline(never)]
    fn child(&mut self, new: &mut NewOp, is_generic: bool) -> Result<Op> {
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
        let child = if is_module {
            Child::Module(Box::new(assemble(ir, children, self.registry)))
        } else {
            Child::Func(Box::new(ir))
        };
        self.children.push((stub, child));
        Ok(stub)
    }

    /// Reads an op in generic form that has no result names before it. It is in no block yet.
    pub fn generic_op(&mut self) -> Result<Op> {
        let loc = self.here();
        let def = self.quoted_op_name()?;
        self.op_after_name(&mut NewOp::new(def, loc), true)
    }

    fn op_after_name(&mut self, op: &mut NewOp, is_generic: bool) -> Result<Op> {
        if is_generic {
            self.generic_form(op)?
        } else {
            (op.def.parse)(self, op)?
        }
        if self.is_older {
            self.modernize(op);
        }
        if let Some(loc) = self.optional_loc()? {
            op.loc = loc;
        }
        self.make_room(op.results.len())?;
        Ok(self.ir.create_from(op))
    }

    pub(crate) fn refuse_custom_syntax(&self, op: &NewOp) -> Result {
        let name = op.def.name();
        let error = Diagnostic::error(op.loc.clone(), format!("`{name}` has no syntax of its own"));
        Err(error.help(format!("write it as `\"{name}\"(operands) : (types) -> types`")))
    }

    fn generic_form(&mut self, op: &mut NewOp) -> Result {
        let first = self.operands.len();
        self.expect("(")?;
        self.each_operand(|p, operand| {
            p.operands.push(operand);
            Ok(())
        })?;
        self.expect(")")?;
        let longest = MAX_TAIL + TAIL_PER_OPERAND * (self.operands.len() - first);
        let (start, text) = (self.cursor.pos, self.tail_text(longest));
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
        op.results = match tail.results[..] {
            [only] => SmallVec::from_buf_and_len([only; 4], 1),
            _ => SmallVec::from_slice(&tail.results),
        };
        let operands = std::mem::take(&mut self.operands);
        let resolved = self.resolve_all(&operands[first..], &tail.operands, op);
        self.operands = operands;
        self.operands.truncate(first);
        resolved
    }

    /// The rest of the line, without any location alias at its end; nothing if that is too long.
    fn tail_text(&self, longest: usize) -> &'a [u8] {
        let rest = self.rest();
        let line = &rest[..memchr::memchr(b'\n', &rest[..rest.len().min(longest)]).unwrap_or(0)];
        without_loc(line.trim_ascii_end())
    }

    #[inline(never)]
    fn tail(&mut self, op: &mut NewOp) -> Result<Tail> {
        if self.peek() == Some(b'[') {
            self.list("[", "]", |p| p.successor().map(|block| op.successors.push(block)))?;
        }
        let mut properties = Dict::EMPTY;
        if self.eat("<") {
            properties = if op.def.is_registered() {
                self.dict()?.filtered(|key, _| op.def.properties().contains(&key))
            } else {
                Dict::EMPTY.with(UNKNOWN_PROPERTIES, self.attr()?)
            };
            self.expect(">")?;
        }
        if self.peek() == Some(b'(') {
            self.list("(", ")", |p| p.region(&[]).map(|region| op.regions.push(region)))?;
        }
        let attrs = op.def.defaults().merged(&self.optional_dict()?).merged(&properties);
        let attrs = (op.def.modernize)(op.def, attrs);
        self.expect(":")?;
        let (operands, results) = self.signature()?;
        Ok(Tail { attrs, operands, results })
    }
}
