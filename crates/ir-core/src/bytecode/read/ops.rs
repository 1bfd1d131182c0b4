//! Reads ops, regions and blocks straight into bodies.
//!
//! A value is named by a number. Each region states how many values it defines, and takes the next
//! numbers after those of the regions around it. An isolated op starts again from 0.

use super::cursor::Cursor;
use super::entries::{Decoders, Entries};
use super::file::File;
use super::kinds::{Kinds, Record, Upgrade};
use super::use_order::UseOrders;
use super::{attrs, quant, types};
use crate::bytecode::codes::{has, section, since};
use crate::limits::{MAX_NESTING, MAX_OPS, MAX_RESULTS};
use crate::module::STUB;
use crate::ops::builtin::ModuleOp;
use crate::ops::func::Function;
use crate::{
    Block, Body, Dict, Item, Loc, Module, Op, OpDef, Region, Registry, Result, Type, Value, View,
};

/// Defines a value that is used before its own definition has been read.
static PLACEHOLDER: OpDef = OpDef::new("builtin.placeholder");

/// Few ops take less of a file, so a body of this size does not grow by copying.
const BYTES_PER_OP: usize = 9;

pub(super) fn read<'a>(
    file: &'a File<'a>,
    registry: &'a Registry,
    upgrade: Option<&'a dyn Upgrade>,
) -> Result<Module> {
    let decoders = |dialect: &str| -> Option<Decoders> {
        match (dialect, upgrade) {
            ("builtin", _) => Some((attrs::builtin, types::builtin)),
            ("quant", _) => Some((quant::attr, quant::ty)),
            (_, Some(upgrade)) if upgrade.dialect() == dialect => Some(upgrade.decoders()),
            _ => registry.dialect(dialect)?.decoders,
        }
    };
    let entries = Entries::new(file, registry, decoders);
    let kinds = Kinds::new(&entries, upgrade);
    let top = Body::new(ModuleOp::DEF, Dict::EMPTY, file.whole.loc());
    let mut reader = Reader {
        entries,
        kinds,
        cursor: file.ops,
        unit: Unit::new(top),
        values: Vec::new(),
        scope: Scope::default(),
        depth: 0,
        has_made_room: false,
        operands: Vec::new(),
        results: Vec::new(),
    };
    let block = reader.unit.ir.add_block(reader.unit.ir.func_region());
    reader.block(block, ModuleOp::DEF, &[block], true)?;
    reader.cursor.expect_end("the last op")?;
    let mut module = reader.unit.into_module(registry, &reader.cursor)?;

    // Ops outside any module are put in one, as in text.
    let only = match module.items().next() {
        Some(Item::Module(stub, _)) if module.items().nth(1).is_none() => Some(stub),
        _ => None,
    };
    Ok(only.and_then(|stub| module.remove_module(stub)).unwrap_or(module))
}

struct Reader<'a> {
    entries: Entries<'a>,
    kinds: Kinds<'a>,
    cursor: Cursor<'a>,
    unit: Unit,
    /// The values of all open regions, by number. An undefined one may have a placeholder.
    values: Vec<Option<Value>>,
    scope: Scope,
    depth: usize,
    has_made_room: bool,
    operands: Vec<Value>,
    results: Vec<Type>,
}

/// Places in [`Reader::values`].
#[derive(Clone, Copy, Default)]
struct Scope {
    /// That of the value with the number 0.
    base: usize,
    /// That of the next value to be defined.
    next: usize,
}

/// The function or the module that is being read.
struct Unit {
    ir: Body,
    orders: UseOrders,
    funcs: Vec<(Op, Body)>,
    modules: Vec<(Op, Module)>,
}

impl Unit {
    fn new(ir: Body) -> Self {
        Unit { ir, orders: UseOrders::default(), funcs: Vec::new(), modules: Vec::new() }
    }

    fn into_body(mut self, at: &Cursor<'_>) -> Result<Body> {
        self.orders.apply(&mut self.ir, at)?;
        Ok(self.ir)
    }

    fn into_module(mut self, registry: &Registry, at: &Cursor<'_>) -> Result<Module> {
        if self.ir.blocks(self.ir.func_region()).len() != 1 {
            return Err(self.ir.error(self.ir.root(), "must have one block"));
        }
        self.orders.apply(&mut self.ir, at)?;
        let mut module = Module::with_top(self.ir, registry);
        for (stub, function) in self.funcs {
            module.adopt_func(stub, function);
        }
        for (stub, nested) in self.modules {
            module.adopt_module(stub, nested);
        }
        Ok(module)
    }
}

impl Reader<'_> {
    /// Reads `block`, one of the `blocks` of a region of a `parent`.
    fn block(
        &mut self,
        block: Block,
        parent: &'static OpDef,
        blocks: &[Block],
        is_module: bool,
    ) -> Result {
        let (ops, has_args) = self.cursor.flagged()?;
        if has_args {
            self.args(block)?;
        }
        for _ in 0..ops {
            let (name, parts) = (self.cursor.varint()?, self.cursor.byte()?);
            let loc = self.entries.loc(self.cursor.varint()?, &self.cursor)?;
            let attrs = self.index_if(parts & has::ATTRS)?;
            let record =
                Record { name, attrs, properties: self.index_if(parts & has::PROPERTIES)? };
            let (def, attrs) =
                self.kinds.resolve(record, parent, &mut self.entries, &self.cursor)?;
            if is_module && (def == Function::DEF || def == ModuleOp::DEF) {
                self.child(block, Body::new(def, attrs, loc), parts)?;
                continue;
            }
            let op = self.op(def, attrs, loc, parts, blocks)?;
            self.unit.ir.append(block, op);
            if parts & has::REGIONS != 0 {
                let (count, is_isolated) = self.cursor.flagged()?;
                self.regions(op, count, is_isolated)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn index_if(&mut self, bit: u8) -> Result<Option<u64>> {
        if bit == 0 { Ok(None) } else { self.cursor.varint().map(Some) }
    }

    #[inline(never)]
    fn args(&mut self, block: Block) -> Result {
        let version = self.entries.file.version;
        for _ in 0..self.cursor.count()? {
            let (ty, has_loc) = if version >= since::OPTIONAL_ARG_LOCS {
                self.cursor.flagged()?
            } else {
                (self.cursor.varint()?, true)
            };
            let ty = self.entries.ty(ty, &self.cursor)?;
            let loc = match self.index_if(has_loc.into())? {
                Some(index) => self.entries.loc(index, &self.cursor)?,
                None => Loc::Unknown,
            };
            self.check_size(1)?;
            let arg = self.unit.ir.add_arg(block, ty, loc);
            self.define(arg)?;
        }
        if version >= since::USE_ORDERS && self.cursor.byte()? != 0 {
            self.unit.orders.read(self.unit.ir.args(block), &mut self.cursor)?;
        }
        Ok(())
    }

    /// Reads what lies between an op's attributes and its regions.
    #[inline(always)]
    fn op(
        &mut self,
        def: &'static OpDef,
        attrs: Dict,
        loc: Loc,
        parts: u8,
        blocks: &[Block],
    ) -> Result<Op> {
        self.results.clear();
        if parts & has::RESULTS != 0 {
            for _ in 0..self.cursor.count()? {
                self.results.push(self.entries.ty(self.cursor.varint()?, &self.cursor)?);
            }
        }
        self.operands.clear();
        if parts & has::OPERANDS != 0 {
            for _ in 0..self.cursor.count()? {
                let operand = self.operand()?;
                self.operands.push(operand);
            }
        }
        self.check_size(self.results.len())?;
        let op = self.unit.ir.create_op(def, &self.operands, &self.results, attrs, loc);
        for index in 0..self.results.len() {
            self.define(self.unit.ir.result(op, index))?;
        }
        if parts & has::SUCCESSORS != 0 {
            let targets =
                (0..self.cursor.count()?).map(|_| self.cursor.one_of(blocks, "block").copied());
            self.unit.ir.set_successors(op, targets.collect::<Result<_>>()?);
        }
        if parts & has::USE_ORDERS != 0 {
            self.unit.orders.read(self.unit.ir.results(op), &mut self.cursor)?;
        }
        Ok(op)
    }

    #[inline(always)]
    fn check_size(&self, more: usize) -> Result {
        let ir = &self.unit.ir;
        if more > MAX_RESULTS || ir.op_count().max(ir.value_count() + more) > MAX_OPS {
            return Err(self.cursor.error("a function has more ops or values than the limit"));
        }
        Ok(())
    }

    #[inline(always)]
    fn operand(&mut self) -> Result<Value> {
        let number = self.cursor.varint()?;
        match *self.cursor.item(&self.values[self.scope.base..], number, "value")? {
            Some(value) => Ok(value),
            None => Ok(self.placeholder(self.scope.base + number as usize)),
        }
    }

    #[cold]
    fn placeholder(&mut self, place: usize) -> Value {
        let op =
            self.unit.ir.create_op(&PLACEHOLDER, &[], &[Type::NONE], Dict::EMPTY, Loc::Unknown);
        *self.values[place].insert(self.unit.ir.result(op, 0))
    }

    #[inline(always)]
    fn define(&mut self, value: Value) -> Result {
        let Some(slot) = self.values.get_mut(self.scope.next) else {
            return Err(self.cursor.error("a region defines more values than it states"));
        };
        self.scope.next += 1;
        if let Some(placeholder) = slot.replace(value) {
            self.mend_early_uses(placeholder, value);
        }
        Ok(())
    }

    #[cold]
    fn mend_early_uses(&mut self, placeholder: Value, value: Value) {
        let ir = &mut self.unit.ir;
        ir.replace_uses(placeholder, value);
        if let Some(op) = ir.defining_op(placeholder) {
            ir.erase(op);
        }
        self.unit.orders.note_early_use(value);
    }

    /// Reads a function or a nested module into `ir`, and leaves its stub in `block`.
    #[inline(never)]
    fn child(&mut self, block: Block, ir: Body, parts: u8) -> Result {
        let root = ir.root();
        let has_only_regions = parts & !(has::ATTRS | has::PROPERTIES) == has::REGIONS;
        let (count, is_isolated) =
            if has_only_regions { self.cursor.flagged()? } else { (0, false) };
        if count != 1 {
            return Err(ir.error(root, "must have one region, and no operands or results"));
        }
        // Early versions of StableHLO did not mark their functions. They had no values around them.
        if !is_isolated && self.values.len() > self.scope.base {
            return Err(ir.error(root, "must be isolated from the values around it"));
        }
        self.check_size(0)?;
        let stub = self.unit.ir.create_op(&STUB, &[], &[], Dict::EMPTY, ir.loc(root).clone());
        self.unit.ir.append(block, stub);
        let (def, region) = (ir.def(root), ir.func_region());
        let outer = Box::new(std::mem::replace(&mut self.unit, Unit::new(ir)));
        let read = |reader: &mut Self| reader.region(region, def, def == ModuleOp::DEF);
        if is_isolated { self.isolated(read) } else { read(self) }?;
        self.adopt(stub, outer)
    }

    /// Goes back to `outer`, and gives it the unit that has been read.
    /// The box keeps the recursive caller's frame small.
    #[inline(never)]
    fn adopt(&mut self, stub: Op, outer: Box<Unit>) -> Result {
        let inner = std::mem::replace(&mut self.unit, *outer);
        if inner.ir.isa::<ModuleOp>(inner.ir.root()) {
            self.unit.modules.push((stub, inner.into_module(self.entries.registry, &self.cursor)?));
        } else {
            self.unit.funcs.push((stub, inner.into_body(&self.cursor)?));
        }
        Ok(())
    }

    #[inline]
    fn regions(&mut self, op: Op, count: u64, is_isolated: bool) -> Result {
        let read_all = |reader: &mut Self| {
            for _ in 0..count {
                let region = reader.unit.ir.add_region(op);
                reader.region(region, reader.unit.ir.def(op), false)?;
            }
            Ok(())
        };
        if is_isolated { self.isolated(read_all) } else { read_all(self) }
    }

    /// Runs `read` with no values in sight, on the section that an isolated op's regions have.
    fn isolated(&mut self, read: impl FnOnce(&mut Self) -> Result) -> Result {
        let base = std::mem::replace(&mut self.scope.base, self.values.len());
        if self.entries.file.version >= since::ISOLATED_SECTIONS {
            let (section::OPS, inside) = self.cursor.section()? else {
                return Err(self.cursor.error("expected a section of ops"));
            };
            let after = std::mem::replace(&mut self.cursor, inside);
            read(self)?;
            std::mem::replace(&mut self.cursor, after).expect_end("the last op of a region")?;
        } else {
            read(self)?;
        }
        self.scope.base = base;
        Ok(())
    }

    /// All recursion goes through here, which bounds the stack.
    fn region(&mut self, region: Region, parent: &'static OpDef, is_module: bool) -> Result {
        let block_count = self.cursor.count()?;
        if block_count == 0 {
            return Ok(());
        }
        if self.depth > MAX_NESTING {
            return Err(self
                .cursor
                .error(format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        let (start, value_count) = (self.values.len(), self.cursor.count()?);
        self.make_room(block_count, value_count)?;
        let outer_next = std::mem::replace(&mut self.scope.next, start);
        self.values.resize(start + value_count, None);
        self.depth += 1;
        if block_count == 1 {
            let block = self.unit.ir.add_block(region);
            self.block(block, parent, &[block], is_module)?;
        } else {
            let blocks: Vec<Block> =
                (0..block_count).map(|_| self.unit.ir.add_block(region)).collect();
            for &block in &blocks {
                self.block(block, parent, &blocks, is_module)?;
            }
        }
        self.depth -= 1;
        if self.scope.next != self.values.len() {
            return Err(self.cursor.error("a region defines fewer values than it states"));
        }
        self.values.truncate(start);
        self.scope.next = outer_next;
        Ok(())
    }

    /// The first large region is taken to hold most of the module.
    #[inline]
    fn make_room(&mut self, blocks: usize, values: usize) -> Result {
        // Regions inside one another could each claim all the bytes that are left.
        let claimed = self.values.len() + values + (blocks - 1) * (self.depth + 1);
        if claimed > self.entries.file.bytes.len() * 4 || blocks > MAX_OPS {
            return Err(self
                .cursor
                .error("a region states more blocks or values than the file can hold"));
        }
        if values >= 400 && !std::mem::replace(&mut self.has_made_room, true) {
            let ops = (self.cursor.rest().len() / BYTES_PER_OP).min(3 * values).min(1 << 22);
            self.unit.ir.reserve(ops, ops);
        }
        Ok(())
    }
}
