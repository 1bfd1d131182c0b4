//! Encodes the ops of a module. `read/ops.rs` says how values are numbered.

use super::encoded::Numbers;
use super::format::{Downgrade, Format, StoredOp};
use super::tables::Tables;
use crate::bytecode::codes::{has, section, since};
use crate::bytecode::layout::{Property, in_stored_order};
use crate::collections::HashMap;
use crate::ops::UNKNOWN_PROPERTIES;
use crate::{
    Attr, Block, Body, HandleMap, Item, Loc, Module, Op, OpDef, Region, Registry, Result, Value,
};
use std::cmp::Reverse;

/// The tables of the file, and its section of ops.
pub(super) fn encode(module: &Module, format: &Format<'_>) -> Result<(Tables, Vec<u8>)> {
    let mut writer = Writer {
        format,
        registry: module.registry(),
        tables: Tables::default(),
        out: Vec::new(),
        heads: HashMap::new(),
    };
    writer.tables.dialect("builtin");
    writer.out.flagged(1, false);
    writer.unit(module.top(), Some(module))?;
    Ok((writer.tables, writer.out))
}

struct Writer<'a> {
    format: &'a Format<'a>,
    registry: &'a Registry,
    tables: Tables,
    out: Vec<u8>,
    /// By the kind of an op and the identity of its dictionary, which the module keeps alive.
    heads: HashMap<(&'static OpDef, usize), Head>,
}

/// The indices of an op's name, dictionary and properties.
#[derive(Clone, Copy)]
struct Head {
    name: u64,
    attrs: Option<u64>,
    properties: Option<u64>,
}

/// The function or the module that is being written.
struct Unit<'m> {
    ir: &'m Body,
    module: Option<&'m Module>,
    numbers: HandleMap<Value, u32>,
    /// The place of each op in the text.
    places: HandleMap<Op, u32>,
}

impl Writer<'_> {
    fn unit(&mut self, ir: &Body, module: Option<&Module>) -> Result {
        let mut places = HandleMap::with_capacity(ir.op_count());
        for (place, op) in (0..).zip(ir.walk(ir.root())) {
            places.insert(op, place);
        }
        let numbers = HandleMap::with_capacity(ir.value_count());
        self.op(&mut Unit { ir, module, numbers, places }, ir.root(), 0)
    }

    /// Writes `op`, whose regions number their values from `first`.
    fn op(&mut self, unit: &mut Unit<'_>, op: Op, first: u32) -> Result {
        self.record(unit, op)?;
        let regions = unit.ir.regions(op);
        if regions.is_empty() {
            return Ok(());
        }
        let is_isolated = op == unit.ir.root();
        self.out.flagged(regions.len() as u64, is_isolated);
        let has_section = is_isolated && self.format.version >= since::ISOLATED_SECTIONS;
        let outer = has_section.then(|| std::mem::take(&mut self.out));
        for &region in regions {
            self.region(unit, region, first)?;
        }
        if let Some(outer) = outer {
            let inside = std::mem::replace(&mut self.out, outer);
            self.out.push(section::OPS);
            self.out.count(inside.len());
            self.out.extend_from_slice(&inside);
        }
        Ok(())
    }

    /// Writes all of `op` but its regions.
    #[inline(never)]
    fn record(&mut self, unit: &Unit<'_>, op: Op) -> Result {
        let ir = unit.ir;
        let Head { name, attrs, properties } = self.head(ir, op)?;
        let (results, operands, successors) = (ir.results(op), ir.operands(op), ir.successors(op));
        let orders = self.use_orders(unit, results);
        let parts = [
            (has::ATTRS, attrs.is_some()),
            (has::PROPERTIES, properties.is_some()),
            (has::RESULTS, !results.is_empty()),
            (has::OPERANDS, !operands.is_empty()),
            (has::SUCCESSORS, !successors.is_empty()),
            (has::USE_ORDERS, !orders.is_empty()),
            (has::REGIONS, !ir.regions(op).is_empty()),
        ];
        self.out.varint(name);
        self.out.push(parts.iter().map(|&(bit, is_there)| bit * u8::from(is_there)).sum());
        self.out.varint(self.tables.loc(ir.loc(op)));
        for index in [attrs, properties].into_iter().flatten() {
            self.out.varint(index);
        }
        if !results.is_empty() {
            self.out.count(results.len());
            for &result in results {
                let ty = self.type_of(ir, result, op)?;
                self.out.varint(ty);
            }
        }
        if !operands.is_empty() {
            self.out.count(operands.len());
            for &operand in operands {
                let number = unit.numbers.get(operand);
                let number =
                    number.ok_or_else(|| ir.error(op, "uses a value that is out of its sight"))?;
                self.out.varint((*number).into());
            }
        }
        if !successors.is_empty() {
            self.out.count(successors.len());
            for &block in successors {
                self.out.count(ir.block_index(block));
            }
        }
        self.out.extend_from_slice(&orders);
        Ok(())
    }

    fn region(&mut self, unit: &mut Unit<'_>, region: Region, first: u32) -> Result {
        let (ir, mut next) = (unit.ir, first);
        let blocks = ir.blocks(region);
        self.out.count(blocks.len());
        if blocks.is_empty() {
            return Ok(());
        }
        for &block in blocks {
            for &value in ir.args(block).iter().chain(ir.ops(block).flat_map(|op| ir.results(op))) {
                unit.numbers.insert(value, next);
                next += 1;
            }
        }
        self.out.varint((next - first).into());
        for &block in blocks {
            self.block_header(unit, block)?;
            for op in ir.ops(block) {
                match unit.module.map(|module| (module, module.item(op))) {
                    Some((module, Item::Func(func))) => self.unit(&module[func], None)?,
                    Some((_, Item::Module(_, inner))) => self.unit(inner.top(), Some(inner))?,
                    _ => self.op(unit, op, next)?,
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn block_header(&mut self, unit: &Unit<'_>, block: Block) -> Result {
        let (ir, args) = (unit.ir, unit.ir.args(block));
        self.out.flagged(ir.ops(block).count() as u64, !args.is_empty());
        if args.is_empty() {
            return Ok(());
        }
        self.out.count(args.len());
        for &arg in args {
            let ty = self.type_of(ir, arg, ir.block_owner(block).unwrap_or(ir.root()))?;
            let (loc, may_omit) =
                (ir.value_loc(arg), self.format.version >= since::OPTIONAL_ARG_LOCS);
            let has_loc = !may_omit || *loc != Loc::Unknown;
            if may_omit {
                self.out.flagged(ty, has_loc)
            } else {
                self.out.varint(ty)
            }
            if has_loc {
                self.out.varint(self.tables.loc(loc));
            }
        }
        if self.format.version >= since::USE_ORDERS {
            let orders = self.use_orders(unit, args);
            self.out.push(if orders.is_empty() { 0 } else { has::USE_ORDERS });
            self.out.extend_from_slice(&orders);
        }
        Ok(())
    }

    #[inline]
    fn type_of(&mut self, ir: &Body, value: Value, owner: Op) -> Result<u64> {
        match self.format.downgrade {
            Some(downgrade) => downgrade
                .type_of(ir, value, &mut self.tables)
                .map_err(|problem| ir.error(owner, problem)),
            None => Ok(self.tables.ty(ir.ty(value))),
        }
    }

    /// The record of those of `values` whose uses do not run from the last op to the first.
    fn use_orders(&self, unit: &Unit<'_>, values: &[Value]) -> Vec<u8> {
        let (mut orders, mut count) = (Vec::new(), 0);
        if self.format.version < since::USE_ORDERS {
            return orders;
        }
        for (index, &value) in values.iter().enumerate() {
            let keys = unit.ir.uses(value).map(|it| Reverse((unit.places.get(it.op), it.index)));
            if keys.clone().is_sorted() {
                continue;
            }
            let mut plain: Vec<_> = keys.zip(0..).collect();
            plain.sort_unstable();
            if values.len() > 1 {
                orders.count(index);
            }
            orders.flagged(plain.len() as u64, false);
            for (_, place) in plain {
                orders.varint(place);
            }
            count += 1;
        }
        if count == 0 || values.len() == 1 {
            return orders;
        }
        let mut counted = Vec::new();
        counted.count(count);
        [counted, orders].concat()
    }

    fn head(&mut self, ir: &Body, op: Op) -> Result<Head> {
        if let Some(downgrade) = self.format.downgrade
            && let Some(stored) = downgrade.op(ir, op)?
        {
            return self
                .versioned_head(&stored, downgrade)
                .map_err(|problem| ir.error(op, problem));
        }
        let key = (ir.def(op), ir.attrs(op).identity());
        if let Some(&head) = self.heads.get(&key) {
            return Ok(head);
        }
        let head = self.plain_head(ir, op)?;
        self.heads.insert(key, head);
        Ok(head)
    }

    fn plain_head(&mut self, ir: &Body, op: Op) -> Result<Head> {
        let (def, mut attrs) = (ir.def(op), ir.attrs(op).clone());
        let mut stored = Vec::new();
        if let Some(unknown) = attrs.get(UNKNOWN_PROPERTIES) {
            if self.format.version < since::PROPERTIES {
                return Err(
                    ir.error(op, "has properties, which this version of bytecode cannot hold")
                );
            }
            stored.varint(self.tables.attr(unknown));
            attrs = attrs.without(UNKNOWN_PROPERTIES);
        } else if self.format.nameless_properties
            && self.format.version >= since::PROPERTIES
            && let Some(layout) =
                self.registry.dialect(def.dialect()).and_then(|it| it.property_layout)
        {
            let packs_sizes = self.format.version >= since::PACKED_SIZES;
            for (key, how) in in_stored_order(def.properties(), packs_sizes, |key| layout(def, key))
            {
                match (how, attrs.get(key)) {
                    (Property::Optional, None) => stored.flagged(0, false),
                    (Property::Optional, Some(attr)) => {
                        stored.flagged(self.tables.attr(attr), true)
                    }
                    (Property::Sizes(_), Some(attr)) if packs_sizes => {
                        pack_sizes(attr, &mut stored)
                    }
                    (_, Some(attr)) => stored.varint(self.tables.attr(attr)),
                    (_, None) => return Err(ir.error(op, format_args!("lacks `{key}`"))),
                }
            }
            attrs = attrs.filtered(|key, _| !def.properties().contains(&key));
        }
        Ok(Head {
            name: self.tables.op_name(def.name(), def.is_registered()),
            attrs: (!attrs.is_empty()).then(|| self.tables.attr(&attrs.into())),
            properties: self.add_properties(stored),
        })
    }

    fn versioned_head(
        &mut self,
        op: &StoredOp,
        downgrade: &dyn Downgrade,
    ) -> std::result::Result<Head, String> {
        let (mut named, mut stored) = (Vec::new(), Vec::new());
        for (key, attr) in op.attrs.iter() {
            let index = downgrade.attr(attr, &mut self.tables)?;
            if self.format.version >= since::PROPERTIES && op.properties.contains(&key) {
                stored.varint(index);
            } else {
                named.push((key, index));
            }
        }
        Ok(Head {
            name: self.tables.op_name(op.name, true),
            attrs: (!named.is_empty()).then(|| self.tables.dict_of(&named)),
            properties: self.add_properties(stored),
        })
    }

    fn add_properties(&mut self, stored: Vec<u8>) -> Option<u64> {
        (!stored.is_empty()).then(|| self.tables.properties.insert_full(stored).0 as u64)
    }
}

fn pack_sizes(sizes: &Attr, out: &mut Vec<u8>) {
    let sizes = sizes.to_ints().unwrap_or_default();
    out.flagged(sizes.len() as u64, false);
    for size in sizes {
        out.varint(size as u64);
    }
}
