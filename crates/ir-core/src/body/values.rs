//! Values: the results of ops, their types, and what defines them.

use super::store::ValueData;
use super::uses::NO_USE;
use super::{Body, Op, Owner, Value};
use crate::{Attr, Kind, Loc, Type, View};
use smallvec::SmallVec;

impl Body {
    /// The results of `op`.
    #[inline]
    pub fn results(&self, op: impl Into<Op>) -> &[Value] {
        self.ops[op.into()].parts.results()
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
        let value = self.values.insert(ValueData::result(ty, op, self.def(op), index));
        self.ops[op].parts.insert_result(index, value);
        for (i, &result) in self.ops[op].parts.results().iter().enumerate().skip(index) {
            self.values[result].set_index(i);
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
        let results = std::mem::take(&mut self.ops[op].parts.spill().results);
        for (index, result) in results.into_iter().enumerate() {
            if keep(index) {
                let kept = &mut self.ops[op].parts.spill().results;
                self.values[result].set_index(kept.len());
                kept.push(result);
            } else {
                self.free_value(result, self.name(op));
            }
        }
        self.touch(op);
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The types of `values`.
    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        let mut types = [Type::NONE; 4];
        if values.len() > types.len() {
            return SmallVec::from_vec(values.iter().map(|&value| self.ty(value)).collect());
        }
        for (ty, &value) in types.iter_mut().zip(values) {
            *ty = self.ty(value);
        }
        SmallVec::from_buf_and_len(types, values.len())
    }

    /// Changes the type of `value`. For a function's argument, see [`Body::sync_func_type`].
    pub fn set_type(&mut self, value: Value, ty: Type) {
        if self.ty(value) != ty {
            self.values[value].ty = ty;
            self.revision.0 += 1;
            self.touch_definition(value);
        }
    }

    /// The op or block that defines `value`.
    #[inline]
    pub fn owner(&self, value: Value) -> Owner {
        self.values[value].owner()
    }

    /// The place of `value` among its owner's results or arguments.
    #[inline]
    pub fn index_of(&self, value: Value) -> usize {
        self.values[value].index()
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
    #[inline(always)]
    pub fn constant(&self, value: Value) -> Option<&Attr> {
        if self.is_constant(value) { self.value_attr(value) } else { None }
    }

    #[inline(never)]
    fn value_attr(&self, value: Value) -> Option<&Attr> {
        self.attr(self.defining_op(value)?, crate::ops::VALUE)
    }

    /// Whether `value` is the result of a constant op.
    #[inline(always)]
    pub fn is_constant(&self, value: Value) -> bool {
        self.values[value].is_constant()
    }

    /// Where `value` comes from.
    pub fn value_loc(&self, value: Value) -> &Loc {
        match self.owner(value) {
            Owner::Op(op) => self.loc(op),
            Owner::Block(block) => self.arg_loc(block, self.index_of(value)),
        }
    }

    /// Whether `value` has not been erased.
    pub(crate) fn is_live_value(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// The number of results and block arguments.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub(super) fn free_value(&mut self, value: Value, owner: &str) {
        let is_unused = self.values.remove(value).first_use == NO_USE;
        assert!(is_unused, "erased a value of {owner} that is still in use");
    }
}
