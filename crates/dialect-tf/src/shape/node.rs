//! One op as a shape function sees it. `None` always means "not known", be it for lack of
//! information or because the op is malformed, so that `?` gives up.

use super::Contents;
use super::dims::{self, MAX_RANK};
use crate::attrs;
use crate::types::{self, Dims};
use atoll_ir_core::{Attr, Body, DYNAMIC, Dense, Op, Type, Value};
use std::cell::RefCell;

pub(super) struct Node<'a> {
    ir: &'a Body,
    op: Op,
    operands: &'a [Value],
    contents: RefCell<&'a mut dyn Contents>,
}

impl<'a> Node<'a> {
    pub(super) fn new(ir: &'a Body, op: Op, contents: &'a mut dyn Contents) -> Self {
        Node { ir, op, operands: ir.operands(op), contents: RefCell::new(contents) }
    }

    pub(super) fn operand_count(&self) -> usize {
        self.operands.len()
    }

    pub(super) fn result_count(&self) -> usize {
        self.ir.results(self.op).len()
    }

    /// The declared type of a result.
    pub(super) fn result(&self, index: usize) -> Option<Type> {
        Some(self.ir.ty(*self.ir.results(self.op).get(index)?))
    }

    pub(super) fn ty(&self, operand: usize) -> Option<Type> {
        Some(self.ir.ty(*self.operands.get(operand)?))
    }

    pub(super) fn shape(&self, operand: usize) -> Option<&'static [i64]> {
        self.ty(operand)?.shape()
    }

    /// [`Node::shape`], to edit.
    pub(super) fn dims(&self, operand: usize) -> Option<Dims> {
        self.shape(operand).map(Dims::from_slice)
    }

    /// The shape of an operand that must have this rank, which is news if it is unranked.
    pub(super) fn ranked(&self, operand: usize, rank: usize) -> Option<Dims> {
        dims::with_rank(self.ty(operand)?.shape(), rank)
    }

    /// [`Node::ranked`], to take apart.
    pub(super) fn sizes<const RANK: usize>(&self, operand: usize) -> Option<[i64; RANK]> {
        self.ranked(operand, RANK)?.as_slice().try_into().ok()
    }

    /// The size of one dimension, counted from the end if `axis` is negative; else [`DYNAMIC`].
    pub(super) fn size(&self, operand: usize, axis: i64) -> i64 {
        let size = |shape: &[i64]| Some(shape[dims::axis(axis, shape.len())?]);
        self.shape(operand).and_then(size).unwrap_or(DYNAMIC)
    }

    /// The shape that all of `operands` share.
    pub(super) fn merged(&self, operands: impl IntoIterator<Item = usize>) -> Option<Dims> {
        let mut shapes = operands.into_iter().filter_map(|operand| self.shape(operand));
        let first = Dims::from_slice(shapes.next()?);
        shapes.try_fold(first, |all, shape| types::merge_dims(&all, shape))
    }

    /// The type of the one tensor that a resource or a variant operand holds.
    pub(super) fn held(&self, operand: usize) -> Option<Type> {
        types::subtypes(self.ty(operand)?).first().copied()
    }

    pub(super) fn tensor(&self, operand: usize) -> Option<Dense> {
        self.contents.borrow_mut().tensor(self.ir, *self.operands.get(operand)?)
    }

    /// The elements of a constant operand.
    pub(super) fn values(&self, operand: usize) -> Option<Vec<i64>> {
        self.tensor(operand)?.to_ints()
    }

    /// The only element of a constant operand.
    pub(super) fn value(&self, operand: usize) -> Option<i64> {
        self.tensor(operand).filter(|tensor| tensor.len() == 1)?.int(0)
    }

    /// The size that a scalar operand holds, or else [`DYNAMIC`].
    pub(super) fn size_in(&self, operand: usize) -> i64 {
        self.value(operand).filter(|&size| size >= 0).unwrap_or(DYNAMIC)
    }

    /// The shape that an operand holds, as far as it is known.
    pub(super) fn shape_in(&self, operand: usize) -> Option<Dims> {
        let sizes = match self.tensor(operand) {
            Some(tensor) if tensor.shape().len() != 1 || tensor.len() > MAX_RANK => return None,
            Some(tensor) => tensor.to_ints()?.into(),
            None => {
                let &[rank] = self.shape(operand)? else { return None };
                let unknown = dims::unknown(rank)?;
                let partial = self.contents.borrow_mut().partial(self.ir, self.operands[operand]);
                partial.unwrap_or(unknown)
            }
        };
        sizes.iter().all(|&size| size >= DYNAMIC).then_some(sizes)
    }

    /// [`Node::shape_in`] for a shape that must have this rank.
    pub(super) fn ranked_shape_in(&self, operand: usize, rank: usize) -> Option<Dims> {
        dims::with_rank(self.shape_in(operand).as_deref(), rank)
    }

    pub(super) fn attr(&self, key: &str) -> Option<&'a Attr> {
        self.ir.attr(self.op, key)
    }

    pub(super) fn int(&self, key: &str) -> Option<i64> {
        self.attr(key)?.as_int()
    }

    pub(super) fn ints(&self, key: &str) -> Option<Vec<i64>> {
        self.attr(key)?.to_ints()
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.attr(key)?.as_bool()
    }

    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.attr(key)?.as_str()
    }

    pub(super) fn shape_attr(&self, key: &str) -> Option<Dims> {
        Some(attrs::as_shape(self.attr(key)?)??.into())
    }

    /// One shape of an attribute that has one for each result.
    pub(super) fn listed_shape(&self, key: &str, result: usize) -> Option<Dims> {
        let shapes = self.attr(key)?.as_array().filter(|all| all.len() == self.result_count())?;
        Some(attrs::as_shape(&shapes[result])??.into())
    }
}
