//! The store of one function's IR: what ops and values are, and how they are made and erased.
//!
//! The submodules add how they are stored, where ops are (`layout`), who uses what (`uses`), attributes, walks,
//! copying, larger edits, the function's signature, and a self-check.

mod attrs;
mod check;
mod compact;
mod computed;
mod copy;
mod edit;
mod function;
mod handles;
mod inventory;
mod layout;
mod regions;
mod store;
mod uses;
mod values;
mod walk;

pub use copy::ValueMap;
pub use function::Visibility;
pub use handles::{Block, Handle, HandleMap, Op, Region, Value};
pub use layout::{Ops, Position};
pub use uses::{Use, Uses};
pub use walk::{Walk, WalkPost};

use crate::collections::HashMap;
use crate::{Diagnostic, Dict, Kind, Loc, OpDef, Traits, Type, View};
use handles::{Arena, Tag};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU64, Ordering};
pub(crate) use store::OpData;
use store::{BlockData, Parts, RegionData, ValueData};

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
    computed: computed::Computed,
    revision: Revision,
    /// The revision at which canonicalization last had nothing more to do.
    pub(crate) canonical_at: Option<u64>,
    /// While a rewriter runs, the ops that an edit may have made simpler.
    pub(crate) journal: Option<Vec<Op>>,
    warnings: Vec<Diagnostic>,
    pub(crate) listener: Option<crate::Remarks>,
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
    #[inline]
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
            inventory: inventory::Inventory::new(),
            attr_edits: Default::default(),
            computed: Default::default(),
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

    #[inline(always)]
    pub(crate) fn data(&self, op: Op) -> &OpData {
        &self.ops[op]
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
    pub fn create(&mut self, mut new: NewOp) -> Op {
        self.create_from(&mut new)
    }

    /// [`Body::create`] without moving the parts, which are large.
    #[inline]
    pub(crate) fn create_from(&mut self, new: &mut NewOp) -> Op {
        let (attrs, loc) = (std::mem::take(&mut new.attrs), std::mem::take(&mut new.loc));
        let op = self.create_op(new.def, &new.operands, &new.results, attrs, loc);
        for &region in &new.regions {
            self.attach_region(op, region);
        }
        if !new.successors.is_empty() {
            self.successors.insert(op, std::mem::take(&mut new.successors));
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
        let (values, pool, marks) = (&mut self.values, &mut self.operands, attrs.marks());
        let op = self.ops.insert_with(|op| OpData {
            def,
            parent: None,
            prev: None,
            next: None,
            order: 0,
            operands: pool.allocate(op, operands, values),
            parts: Parts::with_results(types, |index, ty| {
                values.insert(ValueData::result(ty, op, def, index))
            }),
            attrs,
            loc,
        });
        self.inventory.add(op, def, marks, &self.ops);
        self.touch(op);
        op
    }

    /// Erases `op` and everything inside it. Nothing outside may still use their results.
    pub fn erase(&mut self, op: impl Into<Op>) {
        self.erase_op(op.into());
    }

    fn erase_op(&mut self, op: Op) {
        self.detach(op);
        self.release_operands(op);
        if !self.regions(op).is_empty() {
            let mut inside = SmallVec::<[Op; 8]>::new();
            for op in self.nested(op) {
                inside.push(op);
            }
            for &op in &inside {
                self.release_operands(op);
            }
            for &op in inside.iter().rev() {
                self.free_op(op);
            }
        }
        self.free_op(op);
    }

    /// Erases `ops`, which may use each other's results in any order, and may be nested.
    pub fn erase_all(&mut self, ops: &[Op]) {
        let all: Vec<Op> = ops.iter().flat_map(|&op| self.walk(op)).collect();
        for &op in &all {
            self.release_operands(op);
        }
        for &op in ops {
            if self.is_live(op) {
                self.erase_op(op);
            }
        }
    }

    fn free_op(&mut self, op: Op) {
        let data = self.ops.remove(op);
        for &result in data.parts.results() {
            self.free_value(result, data.def.name());
        }
        for &region in data.parts.regions() {
            for &block in &self.regions.remove(region).blocks {
                self.free_block(block);
            }
        }
        if !self.successors.is_empty() {
            self.successors.remove(&op);
        }
        self.inventory.remove(data.def);
        self.revision.0 += 1;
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
        for (index, &result) in self.ops[op].parts.results().iter().enumerate() {
            let ValueData { ty, first_use, .. } = self.values[result];
            self.values[result] = ValueData::result(ty, op, kind.def(), index);
            self.values[result].first_use = first_use;
        }
        self.inventory.remove(old);
        self.inventory.add(op, kind.def(), self.ops[op].attrs.marks(), &self.ops);
        self.touch(op);
    }

    /// The number of ops, the root included.
    #[inline]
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

    /// The blocks that `op` may branch to.
    #[inline]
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
