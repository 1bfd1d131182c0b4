//! The op under verification, and the tests that many rules share.

use crate::ops::constant_tensor;
use crate::{Tf, types};
use atoll_ir_core::{Attr, Body, DYNAMIC, Dense, Diagnostic, Op, Result, Type, Value};
use std::fmt::{Arguments, Display, Formatter};
use std::ops::{Bound, RangeBounds};

/// Refuses the op, with a message that continues its name, unless the condition holds.
macro_rules! ensure {
    ($c:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($c.error(format_args!($($message)+)));
        }
    };
}
pub(super) use ensure;

/// An op whose numbers of operands, results and regions are right.
#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub ir: &'a Body,
    pub op: Op,
    pub kind: Tf,
    pub inputs: &'a [Value],
    pub outputs: &'a [Value],
}

impl<'a> Check<'a> {
    #[inline]
    pub(super) fn new(ir: &'a Body, op: Op) -> Option<Self> {
        let kind = Tf::of(ir, op)?;
        Some(Check { ir, op, kind, inputs: ir.operands(op), outputs: ir.results(op) })
    }

    #[cold]
    pub(super) fn error(self, message: Arguments<'_>) -> Diagnostic {
        self.ir.error(self.op, message)
    }

    #[inline]
    pub(super) fn operand(self, index: usize) -> Operand<'a> {
        let value = self.inputs[index];
        Operand { ir: self.ir, op: self.op, index, value, ty: self.ir.ty(value) }
    }

    /// The first `N` operands, for a rule to give them their names.
    #[inline]
    pub(super) fn operands<const N: usize>(self) -> [Operand<'a>; N] {
        std::array::from_fn(|index| self.operand(index))
    }

    #[inline]
    pub(super) fn output(self, index: usize) -> Type {
        self.ir.ty(self.outputs[index])
    }

    pub(super) fn types(self, values: &'a [Value]) -> impl ExactSizeIterator<Item = Type> + Clone {
        values.iter().map(move |&value| self.ir.ty(value))
    }

    /// The types of the operands, and then of the results.
    pub(super) fn all_types(self) -> impl Iterator<Item = Type> + Clone {
        self.types(self.inputs).chain(self.types(self.outputs))
    }

    pub(super) fn attr(self, key: &str) -> Option<&'a Attr> {
        self.ir.attr(self.op, key)
    }

    pub(super) fn int_attr(self, key: &str, default: i64) -> i64 {
        self.ir.int_attr(self.op, key).unwrap_or(default)
    }

    pub(super) fn is_set(self, key: &str) -> bool {
        self.ir.bool_attr(self.op, key) == Some(true)
    }

    /// The items of an array attribute; none if it is absent.
    pub(super) fn list(self, key: &str) -> &'a [Attr] {
        self.ir.array_attr(self.op, key).unwrap_or_default()
    }

    /// [`Check::list`] for integers.
    pub(super) fn int_list(self, key: &str) -> impl Iterator<Item = i64> + Clone + use<'a> {
        self.list(key).iter().filter_map(Attr::as_int)
    }

    pub(super) fn output_rank(self, index: usize, ranks: impl RangeBounds<usize>) -> Result {
        expect_rank(self.ir, self.op, ("result", index), self.output(index), ranks)
    }

    /// Checks an axis of a tensor of rank `rank`, and counts it from the front.
    pub(super) fn axis(self, axis: i64, rank: usize) -> Result<usize> {
        let rank = rank as i64;
        ensure!(self, (-rank..rank).contains(&axis), "has axis {axis}, which rank {rank} lacks");
        Ok(axis.rem_euclid(rank) as usize)
    }

    /// Checks that a result could have the shape `dims`.
    pub(super) fn output_shape(self, index: usize, dims: &[i64]) -> Result {
        let ty = self.output(index);
        let fits = ty.shape().is_none_or(|shape| dims_agree(shape, dims));
        ensure!(
            self,
            fits,
            "has result {index} of type `{ty}`, but computes `{}`",
            ty.with_shape(dims)
        );
        Ok(())
    }

    /// Checks that two lists are as long as each other, and that each value could pass from its
    /// place in one to the same place in the other.
    pub(super) fn flows(
        self,
        (from, sources): (impl Display, impl ExactSizeIterator<Item = Type>),
        (to, targets): (impl Display, impl ExactSizeIterator<Item = Type>),
    ) -> Result {
        let (have, want) = (sources.len(), targets.len());
        ensure!(self, have == want, "has {have} value(s) in {from}, but {want} in {to}");
        for (i, (a, b)) in sources.zip(targets).enumerate() {
            ensure!(self, compatible(a, b), "has `{a}` at index {i} of {from}, but `{b}` in {to}");
        }
        Ok(())
    }
}

/// An operand of the op under verification. It is displayed as its type.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    ir: &'a Body,
    op: Op,
    value: Value,
    pub index: usize,
    pub ty: Type,
}

impl<'a> Operand<'a> {
    pub(super) fn rank(self) -> Option<usize> {
        self.ty.rank()
    }

    pub(super) fn shape(self) -> Option<&'static [i64]> {
        self.ty.shape()
    }

    pub(super) fn dim(self, axis: usize) -> i64 {
        dim(self.ty, axis)
    }

    /// Its elements, if it is a constant.
    pub(super) fn constant(self) -> Option<&'a Dense> {
        constant_tensor(self.ir, self.value)
    }

    /// Its elements, if it is a constant of integers.
    pub(super) fn ints(self) -> Option<Vec<i64>> {
        self.constant()?.to_ints()
    }

    /// The first of [`Operand::ints`].
    pub(super) fn first_int(self) -> Option<i64> {
        self.constant()?.int(0)
    }

    pub(super) fn expect_rank(self, rank: usize) -> Result {
        self.expect_rank_in(rank..=rank)
    }

    pub(super) fn expect_rank_in(self, ranks: impl RangeBounds<usize>) -> Result {
        expect_rank(self.ir, self.op, ("operand", self.index), self.ty, ranks)
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> std::fmt::Result {
        self.ty.fmt(f)
    }
}

fn expect_rank(
    ir: &Body,
    op: Op,
    (what, index): (&str, usize),
    ty: Type,
    ranks: impl RangeBounds<usize>,
) -> Result {
    if ty.rank().is_none_or(|rank| ranks.contains(&rank)) {
        return Ok(());
    }
    let wanted = match (ranks.start_bound(), ranks.end_bound()) {
        (Bound::Included(low), Bound::Included(high)) if low == high => low.to_string(),
        (Bound::Included(low), Bound::Included(high)) => format!("{low} to {high}"),
        (Bound::Included(low), _) => format!("{low} or more"),
        _ => "in range".to_owned(),
    };
    Err(ir.error(op, format_args!("needs {what} {index} to have rank {wanted}, but it is `{ty}`")))
}

/// Whether one value could have both types.
#[inline]
pub(super) fn compatible(a: Type, b: Type) -> bool {
    a == b || types::cast_compatible(&[a, b])
}

/// Whether two sizes could be the same.
#[inline]
pub(super) fn agree(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// Whether two shapes could be the same.
pub(super) fn dims_agree(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| agree(a, b))
}

/// The size of one dimension, which is unknown if `ty` has no such dimension.
pub(super) fn dim(ty: Type, index: usize) -> i64 {
    ty.shape().and_then(|shape| shape.get(index).copied()).unwrap_or(DYNAMIC)
}
