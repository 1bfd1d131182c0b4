//! Copying ops, within a body or from another. Cloning, inlining and outlining all come here.

use super::{Block, Body, Op, Region, Value};
use crate::collections::HashMap;
use crate::nearby;
use smallvec::SmallVec;

/// Says which new value stands for each old one. Copying reads it and adds to it.
#[derive(Clone, Default)]
pub struct ValueMap {
    values: hashbrown::HashMap<Value, Value, nearby::State>,
    blocks: HashMap<Block, Block>,
}

impl ValueMap {
    /// An empty map.
    pub fn new() -> Self {
        ValueMap::default()
    }

    /// An empty map with room for this many values.
    pub fn with_capacity(values: usize) -> Self {
        let mut map = ValueMap::new();
        map.values.reserve(values);
        map
    }

    /// Makes `new` stand for `old`.
    #[inline]
    pub fn insert(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Makes each of `new` stand for the value at the same place in `old`.
    pub fn insert_all(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.insert(old, new);
        }
    }

    /// What stands for `old`.
    #[inline]
    pub fn get(&self, old: Value) -> Option<Value> {
        self.values.get(&old).copied()
    }

    /// What stands for `old`, or else `old` itself.
    pub fn get_or_same(&self, old: Value) -> Value {
        self.get(old).unwrap_or(old)
    }

    /// Forgets everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
    }
}

impl Body {
    /// Copies `op` with all that is inside it; the copy is in no block yet. Operands that `map`
    /// does not know stay as they are.
    pub fn clone_op(&mut self, op: impl Into<Op>, map: &mut ValueMap) -> Op {
        Copier { to: self, from: None, map }.op(op.into())
    }

    /// Copies `op` from another body. `map` must know every value from outside the op.
    pub fn import_op(&mut self, from: &Body, op: impl Into<Op>, map: &mut ValueMap) -> Op {
        Copier { to: self, from: Some(from), map }.op(op.into())
    }

    /// Adds copies of the blocks of `source` to `target`. Block arguments that `map` already
    /// knows are not copied.
    pub fn clone_region(&mut self, source: Region, target: Region, map: &mut ValueMap) {
        Copier { to: self, from: None, map }.region(source, target, true);
    }

    /// [`Body::clone_region`] from another body. `map` must know every value from outside.
    pub fn import_region(
        &mut self,
        from: &Body,
        source: Region,
        target: Region,
        map: &mut ValueMap,
    ) {
        Copier { to: self, from: Some(from), map }.region(source, target, true);
    }
}

struct Copier<'a> {
    to: &'a mut Body,
    /// `None` when the source is `to` itself.
    from: Option<&'a Body>,
    map: &'a mut ValueMap,
}

impl Copier<'_> {
    #[inline]
    fn source(&self) -> &Body {
        self.from.unwrap_or(self.to)
    }

    fn op(&mut self, op: Op) -> Op {
        let copy = self.shell(op);
        self.fill(op, copy);
        copy
    }

    /// Copies `op` without its operands and regions.
    fn shell(&mut self, op: Op) -> Op {
        let source = self.source();
        let data = &source.ops[op];
        let (def, attrs, loc) = (data.def, data.attrs.clone(), data.loc.clone());
        let types = source.types(data.parts.results());
        let copy = self.to.create_op(def, &[], &types, attrs, loc);
        self.map.insert_all(self.from.unwrap_or(self.to).results(op), self.to.results(copy));
        copy
    }

    fn fill(&mut self, op: Op, copy: Op) {
        let source = self.source();
        let lookup = |&value: &Value| match self.map.get(value) {
            Some(new) => new,
            None if self.from.is_none() => value,
            None => panic!("nothing stands for an operand of {}", source.name(op)),
        };
        let mut operands = SmallVec::<[Value; 8]>::from_slice(source.operands(op));
        for operand in &mut operands {
            *operand = lookup(operand);
        }
        let successors = source.successors(op).iter();
        let successors: Vec<Block> =
            successors.map(|b| *self.map.blocks.get(b).unwrap_or(b)).collect();
        self.to.ops[copy].operands =
            self.to.operands.allocate(copy, &operands, &mut self.to.values);
        if !successors.is_empty() {
            self.to.set_successors(copy, successors);
        }
        for index in 0..self.source().regions(op).len() {
            let target = self.to.add_region(copy);
            self.region(self.source().regions(op)[index], target, false);
        }
    }

    fn region(&mut self, source: Region, target: Region, skip_known_args: bool) {
        let blocks: SmallVec<[Block; 1]> = self.source().blocks(source).into();
        // All definitions come first, since a block may use a value from a later one.
        let mut shells: SmallVec<[(Op, Op); 8]> = SmallVec::new();
        for &block in &blocks {
            let copy = self.to.add_block(target);
            if blocks.len() > 1 {
                self.map.blocks.insert(block, copy);
            }
            for index in 0..self.source().args(block).len() {
                let arg = self.source().args(block)[index];
                if !skip_known_args || self.map.get(arg).is_none() {
                    let (ty, loc) = (self.source().ty(arg), self.source().value_loc(arg).clone());
                    self.map.insert(arg, self.to.add_arg(copy, ty, loc));
                }
            }
            let mut next = self.source().first_op(block);
            while let Some(op) = next {
                let shell = self.shell(op);
                self.to.append(copy, shell);
                shells.push((op, shell));
                next = self.source().next_op(op);
            }
        }
        for (op, shell) in shells {
            self.fill(op, shell);
        }
    }
}
