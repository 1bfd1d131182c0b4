//! The store of one function's IR: what ops and values are, and how they are made and erased.
//!
//! The submodules add where ops are (`layout`), who uses what (`uses`), attributes, walks,
//! copying, larger edits, the function's signature, and a self-check.

mod attrs;
mod check;
mod copy;
mod edit;
mod function;
mod handles;
mod inventory;
mod layout;
mod uses;
mod walk;

pub use copy::ValueMap;
pub use function::Visibility;
pub use handles::{Block, Handle, HandleMap, Op, Region, Value};
pub use layout::{Ops, Position};
pub use uses::{Use, Uses};
pub use walk::{Walk, WalkPost};

use crate::collections::HashMap;
use crate::{Attr, Diagnostic, Dict, Kind, Loc, OpDef, Traits, Type, View};
use handles::{Arena, Tag};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU64, Ordering};

/// Owns the ops, values, blocks and regions under one root op, which is usually a function.
///
/// Handles mean something only in the body that made them, and in its clones. Using an erased
/// handle panics.
#[derive(Clone)]
pub struct Body {
    ops: Arena<Op, OpData>,
    values: Arena<Value, ValueData>,
    blocks: Arena<Block, BlockData>,
    regions: Arena<Region, RegionData>,
    operands: uses::OperandPool,
    /// Only branches have successors, so these are kept aside.
    successors: HashMap<Op, Vec<Block>>,
    /// `None` only while the root is being parsed.
    root: Option<Op>,
    inventory: inventory::Inventory,
    attr_edits: attrs::EditMemo,
    revision: Revision,
    /// The revision at which canonicalization last had nothing more to do.
    pub(crate) canonical_at: Option<u64>,
    /// While a rewriter runs, the ops that an edit may have made simpler.
    pub(crate) journal: Option<Vec<Op>>,
    warnings: Vec<Diagnostic>,
    pub(crate) listener: Option<crate::Remarks>,
}

#[derive(Clone)]
struct OpData {
    def: &'static OpDef,
    parent: Option<Block>,
    prev: Option<Op>,
    next: Option<Op>,
    /// Increases along the block.
    order: u64,
    operands: uses::Span,
    results: SmallVec<[Value; 2]>,
    regions: SmallVec<[Region; 1]>,
    attrs: Dict,
    loc: Loc,
}

#[derive(Clone)]
struct ValueData {
    ty: Type,
    owner: Owner,
    /// Its place among the owner's results or arguments.
    index: u32,
    /// The newest use, as a slot of the operand pool.
    first_use: u32,
}

#[derive(Clone)]
struct BlockData {
    parent: Option<Region>,
    /// The op that holds `parent`.
    owner: Option<Op>,
    /// Its place in the parent.
    index: u32,
    first: Option<Op>,
    last: Option<Op>,
    args: Vec<Value>,
    arg_locs: Vec<Loc>,
}

#[derive(Clone)]
struct RegionData {
    parent: Option<Op>,
    /// Its place in the parent.
    index: u32,
    blocks: SmallVec<[Block; 1]>,
}

/// A counter in a range of its own, so that no two states of any two bodies share a number.
struct Revision(u64);

impl Revision {
    fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Revision(NEXT.fetch_add(1 << 34, Ordering::Relaxed))
    }
}

impl Clone for Revision {
    fn clone(&self) -> Self {
        Revision::fresh()
    }
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// It is a result of this op.
    Op(Op),
    /// It is an argument of this block.
    Block(Block),
}

/// The parts of an op that is about to be made. A [`Builder`](crate::Builder) is usually handier.
#[non_exhaustive]
pub struct NewOp {
    /// Its kind.
    pub def: &'static OpDef,
    /// Where it comes from.
    pub loc: Loc,
    /// The values it uses.
    pub operands: SmallVec<[Value; 4]>,
    /// The types of its results.
    pub results: SmallVec<[Type; 4]>,
    /// Its attributes, properties included.
    pub attrs: Dict,
    /// Regions that have no parent yet.
    pub regions: SmallVec<[Region; 2]>,
    /// The blocks it may branch to.
    pub successors: Vec<Block>,
}

impl NewOp {
    /// An op with nothing in it.
    pub fn new(kind: impl Kind, loc: Loc) -> Self {
        let (operands, results, regions, successors) = Default::default();
        NewOp { def: kind.def(), loc, operands, results, attrs: Dict::EMPTY, regions, successors }
    }
}

impl Body {
    /// A body whose root is an op of `kind` with one empty region. For a function, see
    /// [`Body::function`].
    pub fn new(kind: impl Kind, attrs: Dict, loc: Loc) -> Body {
        let mut ir = Body::rootless();
        let root = ir.create_op(kind.def(), &[], &[], attrs, loc);
        ir.add_region(root);
        ir.root = Some(root);
        ir
    }

    pub(crate) fn rootless() -> Body {
        let tag = Tag::fresh();
        Body {
            ops: Arena::new(tag),
            values: Arena::new(tag),
            blocks: Arena::new(tag),
            regions: Arena::new(tag),
            operands: Default::default(),
            successors: HashMap::new(),
            root: None,
            inventory: Default::default(),
            attr_edits: Default::default(),
            revision: Revision::fresh(),
            canonical_at: None,
            journal: None,
            warnings: Vec::new(),
            listener: None,
        }
    }

    pub(crate) fn set_root(&mut self, root: Op) {
        self.root = Some(root);
    }

    /// The op that holds all the others.
    #[inline]
    pub fn root(&self) -> Op {
        self.root.expect("a parsed body has a root")
    }

    /// A number that changes with every edit, and that no other body has. A key for caches.
    pub fn revision(&self) -> u64 {
        self.revision.0
    }

    /// Makes room for this many more ops and values.
    pub fn reserve(&mut self, ops: usize, values: usize) {
        self.ops.reserve(ops);
        self.values.reserve(values);
        // In a graph, an island with its block holds each op that counts.
        self.blocks.reserve(ops / 3);
        self.regions.reserve(ops / 3);
        self.operands.reserve(values);
    }

    /// Makes an op that is in no block yet.
    pub fn create(&mut self, new: NewOp) -> Op {
        let op = self.create_op(new.def, &new.operands, &new.results, new.attrs, new.loc);
        for region in new.regions {
            self.attach_region(op, region);
        }
        if !new.successors.is_empty() {
            self.successors.insert(op, new.successors);
        }
        op
    }

    pub(crate) fn create_op(
        &mut self,
        def: &'static OpDef,
        operands: &[Value],
        types: &[Type],
        attrs: Dict,
        loc: Loc,
    ) -> Op {
        let op = self.ops.insert(OpData {
            def,
            parent: None,
            prev: None,
            next: None,
            order: 0,
            operands: uses::Span::default(),
            results: SmallVec::new(),
            regions: SmallVec::new(),
            attrs,
            loc,
        });
        let operands = self.allocate_operands(op, operands);
        let data = &mut self.ops[op];
        data.operands = operands;
        if types.len() > data.results.inline_size() {
            data.results.reserve_exact(types.len());
        }
        for (index, &ty) in (0..).zip(types) {
            let value = ValueData { ty, owner: Owner::Op(op), index, first_use: uses::NO_USE };
            data.results.push(self.values.insert(value));
        }
        self.add_to_stock(op);
        self.touch(op);
        op
    }

    #[inline]
    fn new_value(&mut self, ty: Type, owner: Owner, index: usize) -> Value {
        self.values.insert(ValueData { ty, owner, index: index as u32, first_use: uses::NO_USE })
    }

    /// Erases `op` and everything inside it. Nothing outside may still use their results.
    pub fn erase(&mut self, op: impl Into<Op>) {
        self.erase_op(op.into());
    }

    fn erase_op(&mut self, op: Op) {
        self.detach(op);
        self.release_operands(op);
        if !self.ops[op].regions.is_empty() {
            let mut inside = SmallVec::<[Op; 8]>::new();
            self.nested(op).for_each(|op| inside.push(op));
            inside.iter().for_each(|&op| self.release_operands(op));
            inside.iter().rev().for_each(|&op| self.free_op(op));
        }
        self.free_op(op);
    }

    /// Erases `ops`, which may use each other's results in any order, and may be nested.
    pub fn erase_all(&mut self, ops: &[Op]) {
        let all: Vec<Op> = ops.iter().flat_map(|&op| self.walk(op)).collect();
        all.iter().for_each(|&op| self.release_operands(op));
        for &op in ops {
            if self.is_live(op) {
                self.erase_op(op);
            }
        }
    }

    fn free_op(&mut self, op: Op) {
        let data = self.ops.remove(op);
        for &result in &data.results {
            self.free_value(result, data.def.name());
        }
        for &region in &data.regions {
            for block in self.regions.remove(region).blocks {
                for arg in self.blocks.remove(block).args {
                    self.free_value(arg, data.def.name());
                }
            }
        }
        if !self.successors.is_empty() {
            self.successors.remove(&op);
        }
        self.take_from_stock(data.def);
        self.revision.0 += 1;
    }

    fn free_value(&mut self, value: Value, owner: &str) {
        let is_unused = self.values.remove(value).first_use == uses::NO_USE;
        assert!(is_unused, "erased a value of {owner} that is still in use");
    }

    /// Records an edit that concerns `op`.
    #[inline]
    fn touch(&mut self, op: Op) {
        self.revision.0 += 1;
        if let Some(journal) = &mut self.journal {
            journal.push(op);
        }
    }

    /// Whether `op` has not been erased.
    #[inline]
    pub fn is_live(&self, op: impl Into<Op>) -> bool {
        self.ops.contains(op.into())
    }

    /// Whether `value` has not been erased.
    pub fn is_live_value(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// The kind of `op`.
    #[inline]
    pub fn def(&self, op: impl Into<Op>) -> &'static OpDef {
        self.ops[op.into()].def
    }

    /// The full name of `op`'s kind.
    #[inline]
    pub fn name(&self, op: impl Into<Op>) -> &'static str {
        self.def(op).name()
    }

    /// Whether `op` is of `kind`.
    #[inline]
    pub fn is(&self, op: impl Into<Op>, kind: impl Kind) -> bool {
        self.def(op) == kind.def()
    }

    /// Whether `op` is a `T`.
    #[inline]
    pub fn isa<T: View>(&self, op: impl Into<Op>) -> bool {
        self.def(op) == T::DEF
    }

    /// `op` as a `T`, if it is one.
    #[inline]
    pub fn cast<T: View>(&self, op: impl Into<Op>) -> Option<T> {
        let op = op.into();
        self.isa::<T>(op).then(|| T::assume(op))
    }

    /// Whether `op`'s kind has all of `traits`.
    #[inline]
    pub fn has_trait(&self, op: impl Into<Op>, traits: Traits) -> bool {
        self.def(op).traits().contains(traits)
    }

    /// Changes the kind of `op`, and nothing else about it.
    pub fn set_kind(&mut self, op: impl Into<Op>, kind: impl Kind) {
        let op = op.into();
        let old = std::mem::replace(&mut self.ops[op].def, kind.def());
        self.take_from_stock(old);
        self.add_to_stock(op);
        self.touch(op);
    }

    /// The number of ops, the root included.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// Where `op` comes from.
    #[inline]
    pub fn loc(&self, op: impl Into<Op>) -> &Loc {
        &self.ops[op.into()].loc
    }

    /// Sets where `op` comes from.
    pub fn set_loc(&mut self, op: impl Into<Op>, loc: Loc) {
        self.ops[op.into()].loc = loc;
        self.revision.0 += 1;
    }

    /// The results of `op`.
    #[inline]
    pub fn results(&self, op: impl Into<Op>) -> &[Value] {
        &self.ops[op.into()].results
    }

    /// The result of `op` at `index`.
    #[inline]
    pub fn result(&self, op: impl Into<Op>, index: usize) -> Value {
        self.results(op)[index]
    }

    /// The types of the results of `op`.
    pub fn result_types(&self, op: impl Into<Op>) -> SmallVec<[Type; 4]> {
        self.types(self.results(op))
    }

    /// Gives `op` one more result, at `index`.
    pub fn insert_result(&mut self, op: impl Into<Op>, index: usize, ty: Type) -> Value {
        let op = op.into();
        let value = self.new_value(ty, Owner::Op(op), index);
        self.ops[op].results.insert(index, value);
        for (i, &result) in self.ops[op].results.iter().enumerate().skip(index) {
            self.values[result].index = i as u32;
        }
        self.touch(op);
        value
    }

    /// Gives `op` one more result, at the end.
    pub fn push_result(&mut self, op: impl Into<Op>, ty: Type) -> Value {
        let op = op.into();
        self.insert_result(op, self.results(op).len(), ty)
    }

    /// Erases the results whose index `keep` refuses. They must be unused.
    pub fn retain_results(&mut self, op: impl Into<Op>, mut keep: impl FnMut(usize) -> bool) {
        let op = op.into();
        for (index, result) in std::mem::take(&mut self.ops[op].results).into_iter().enumerate() {
            if keep(index) {
                self.values[result].index = self.ops[op].results.len() as u32;
                self.ops[op].results.push(result);
            } else {
                self.free_value(result, self.name(op));
            }
        }
        self.touch(op);
    }

    /// The blocks that `op` may branch to.
    pub fn successors(&self, op: impl Into<Op>) -> &[Block] {
        if self.successors.is_empty() {
            return &[];
        }
        self.successors.get(&op.into()).map_or(&[], Vec::as_slice)
    }

    /// Sets the blocks that `op` may branch to.
    pub fn set_successors(&mut self, op: impl Into<Op>, blocks: Vec<Block>) {
        let op = op.into();
        self.successors.insert(op, blocks);
        self.touch(op);
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The types of `values`.
    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Changes the type of `value`. For a function's argument, see [`Body::sync_func_type`].
    pub fn set_type(&mut self, value: Value, ty: Type) {
        if std::mem::replace(&mut self.values[value].ty, ty) != ty {
            self.revision.0 += 1;
            self.touch_definition(value);
        }
    }

    /// The op or block that defines `value`.
    #[inline]
    pub fn owner(&self, value: Value) -> Owner {
        self.values[value].owner
    }

    /// The place of `value` among its owner's results or arguments.
    #[inline]
    pub fn index_of(&self, value: Value) -> usize {
        self.values[value].index as usize
    }

    /// The op whose result `value` is.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let Owner::Op(op) = self.owner(value) { Some(op) } else { None }
    }

    /// The op whose result `value` is, if that is a `T`.
    #[inline]
    pub fn defined_by<T: View>(&self, value: Value) -> Option<T> {
        self.cast(self.defining_op(value)?)
    }

    /// The op whose result `value` is, if that is of `kind`.
    #[inline]
    pub fn defined_by_kind(&self, value: Value, kind: impl Kind) -> Option<Op> {
        self.defining_op(value).filter(|&op| self.is(op, kind))
    }

    /// The constant that `value` is the result of.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<&Attr> {
        let op = self.defining_op(value).filter(|&op| self.has_trait(op, Traits::CONSTANT))?;
        self.attr(op, crate::ops::VALUE)
    }

    /// Where `value` comes from.
    pub fn value_loc(&self, value: Value) -> &Loc {
        match self.owner(value) {
            Owner::Op(op) => self.loc(op),
            Owner::Block(block) => &self.blocks[block].arg_locs[self.index_of(value)],
        }
    }

    /// An error at `op`. The message follows the op's name: "`func.call` has no callee".
    #[cold]
    pub fn error(&self, op: impl Into<Op>, message: impl std::fmt::Display) -> Diagnostic {
        let op = op.into();
        Diagnostic::error(self.loc(op).clone(), format!("`{}` {message}", self.name(op)))
    }

    /// Keeps `diagnostic` as a warning, for whoever runs the pass to collect.
    pub fn warn(&mut self, diagnostic: Diagnostic) {
        self.warnings.push(diagnostic.into_warning());
    }

    /// Takes the warnings kept so far.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }
}
