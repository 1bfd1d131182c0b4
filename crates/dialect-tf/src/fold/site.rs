//! An op to fold, with what is known of its operands.

use crate::Tf;
use atoll_ir_core::{Attr, Body, Constants, Dense, Folded, Op, Type, Value};
use atoll_kernels::shape::{self, MAX_RANK};

#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) ir: &'a Body,
    pub(super) op: Op,
    pub(super) kind: Tf,
    pub(super) operands: &'a [Value],
    pub(super) results: &'a [Value],
    /// `None` if only the results of constant ops are known.
    pub(super) known: Option<&'a Constants>,
}

impl<'a> Site<'a> {
    #[inline(always)]
    pub(super) fn of(ir: &'a Body, op: Op, known: Option<&'a Constants>) -> Option<Self> {
        let kind = Tf::of(ir, op)?;
        Some(Site { ir, op, kind, operands: ir.operands(op), results: ir.results(op), known })
    }

    #[inline]
    pub(super) fn operand(self, index: usize) -> Option<Value> {
        self.operands.get(index).copied()
    }

    pub(super) fn operand_type(self, index: usize) -> Option<Type> {
        Some(self.ir.ty(self.operand(index)?))
    }

    /// The type of the first result.
    #[inline]
    pub(super) fn ty(self) -> Option<Type> {
        Some(self.ir.ty(*self.results.first()?))
    }

    pub(super) fn constant(self, index: usize) -> Option<&'a Dense> {
        self.contents(self.operand(index)?)?.as_dense()
    }

    #[inline]
    pub(super) fn contents(self, value: Value) -> Option<&'a Attr> {
        match self.known {
            Some(known) => known.get(self.ir, value),
            None => self.ir.constant(value),
        }
    }

    /// The op that defines an operand, if it is of this kind.
    pub(super) fn source(self, index: usize, kind: Tf) -> Option<Site<'a>> {
        Site::of(self.ir, self.ir.defined_by_kind(self.operand(index)?, kind)?, None)
    }

    pub(super) fn attr(self, key: &str) -> Option<Attr> {
        crate::signature::attr_or_default(self.ir, self.op, key)
    }

    pub(super) fn int_attr(self, key: &str) -> Option<i64> {
        self.attr(key)?.as_int()
    }

    pub(super) fn flag(self, key: &str) -> bool {
        self.attr(key).and_then(|attr| attr.as_bool()).unwrap_or(false)
    }
}

pub(super) fn constant(tensor: Dense) -> Folded {
    Folded::Attr(tensor.into())
}

/// The width of the elements of `ty`, if they are integers, booleans or floats.
pub(super) fn bit_width(ty: Type) -> Option<u32> {
    let element = Some(ty.element()).filter(|element| !element.is_complex())?;
    Dense::element_width(element).and(element.bit_width())
}

/// The elements of a tensor that has one or two integers for each dimension of another.
pub(super) fn short_ints(tensor: &Dense) -> Option<Vec<i64>> {
    (tensor.len() <= 2 * MAX_RANK).then(|| tensor.to_ints())?
}

/// The shape of `ty`, if it is static and one that a tensor can have.
pub(super) fn valid_shape(ty: Type) -> Option<&'static [i64]> {
    let sizes = ty.static_shape()?;
    shape::count(&shape::from_ints(sizes).ok()?).is_ok().then_some(sizes)
}
