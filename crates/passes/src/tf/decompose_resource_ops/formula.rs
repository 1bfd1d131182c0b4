//! Arithmetic on tensors, written with Rust's operators. Ops appear in the order of evaluation.

use crate::prelude::*;
use crate::tf::numbers;
use atoll_dialect_tf::ops::{AssignVariable, Cast, Const};
use smallvec::SmallVec;
use std::cell::RefCell;

/// Builds the ops that replace one op.
pub(super) struct Formula<'a> {
    builder: RefCell<Builder<'a>>,
    /// The element type of numbers, and of variables whose own type does not tell it.
    element: Type,
}

/// A value of a formula.
#[derive(Clone, Copy)]
pub(super) struct Term<'f, 'a> {
    formula: &'f Formula<'a>,
    pub value: Value,
}

/// The type of what a variable holds.
pub(super) fn stored_type(handle: Type, element: Type) -> Type {
    types::subtypes(handle).first().copied().unwrap_or_else(|| Type::unranked(element))
}

impl<'a> Formula<'a> {
    /// Starts a formula just before `op`.
    pub fn before(ir: &'a mut Body, op: Op, element: Type) -> Self {
        Formula { builder: RefCell::new(ir.before(op)), element }
    }

    /// Replaces an op that has `N` operands and no result with what `write` makes of them. The last
    /// operand gives the element type.
    pub fn replace<const N: usize>(
        ir: &mut Body,
        op: Op,
        write: impl for<'f, 'b> FnOnce(&'f Formula<'b>, [Term<'f, 'b>; N]),
    ) -> Option<()> {
        let operands: [Value; N] = ir.operands(op).try_into().ok()?;
        ir.results(op).is_empty().then_some(())?;
        let element = ir.ty(*operands.last()?).element();
        let formula = Formula::before(ir, op, element);
        write(&formula, operands.map(|value| formula.term(value)));
        ir.erase(op);
        Some(())
    }

    pub fn term(&self, value: Value) -> Term<'_, 'a> {
        Term { formula: self, value }
    }

    pub fn op(&self, kind: Tf, operands: &[Term<'_, 'a>], ty: Type, attrs: Dict) -> Term<'_, 'a> {
        let operands: SmallVec<[Value; 3]> = operands.iter().map(|term| term.value).collect();
        self.term(self.builder.borrow_mut().value(kind, &operands, ty, attrs))
    }

    pub fn constant(&self, value: Dense) -> Term<'_, 'a> {
        self.term(Const::build(&mut self.builder.borrow_mut(), value))
    }

    /// A scalar of the formula's element type.
    pub fn number(&self, value: i64) -> Term<'_, 'a> {
        self.constant(numbers::scalar(self.element, value))
    }
}

impl<'f, 'a> Term<'f, 'a> {
    pub fn ty(self) -> Type {
        self.formula.builder.borrow().ty(self.value)
    }

    /// The value of this variable now.
    pub fn read(self) -> Self {
        let ty = stored_type(self.ty(), self.formula.element);
        self.formula.op(Tf::ReadVariableOp, &[self], ty, Dict::EMPTY)
    }

    /// Sets this variable.
    pub fn write(self, new: Self) {
        AssignVariable::build(&mut self.formula.builder.borrow_mut(), self.value, new.value);
    }

    /// An op of one operand that keeps its type.
    pub fn map(self, kind: Tf) -> Self {
        self.formula.op(kind, &[self], self.ty(), Dict::EMPTY)
    }

    /// An op of two operands that broadcasts them.
    pub fn with(self, kind: Tf, other: Self) -> Self {
        self.formula.op(kind, &[self, other], self.broadcast(other), Dict::EMPTY)
    }

    pub fn compare(self, kind: Tf, other: Self) -> Self {
        let ty = self.broadcast(other).with_element(Type::I1);
        self.formula.op(kind, &[self, other], ty, Dict::EMPTY)
    }

    /// `yes` where this scalar condition holds, and otherwise `no`.
    pub fn select(self, yes: Self, no: Self) -> Self {
        self.formula.op(Tf::SelectV2, &[self, yes, no], yes.broadcast(no), Dict::EMPTY)
    }

    pub fn clip(self, low: Self, high: Self) -> Self {
        self.formula.op(Tf::ClipByValue, &[self, low, high], self.ty(), Dict::EMPTY)
    }

    pub fn cast(self, element: Type) -> Self {
        let ty = self.ty().with_element(element);
        self.formula.term(Cast::build(&mut self.formula.builder.borrow_mut(), self.value, ty))
    }

    /// The `count` elements of this vector.
    pub fn unpack(self, count: usize) -> Vec<Self> {
        let results = vec![Type::scalar(self.ty().element()); count];
        let mut b = self.formula.builder.borrow_mut();
        let attrs = dict! { "axis" => Attr::int(0, Type::I64) };
        let op = b.op(Tf::Unpack, &[self.value], &results, attrs);
        b.results(op).iter().map(|&value| self.formula.term(value)).collect()
    }

    pub fn sqrt(self) -> Self {
        self.map(Tf::Sqrt)
    }

    pub fn square(self) -> Self {
        self.map(Tf::Square)
    }

    pub fn pow(self, exponent: Self) -> Self {
        self.with(Tf::Pow, exponent)
    }

    fn broadcast(self, other: Self) -> Type {
        let (a, b) = (self.ty(), other.ty());
        types::broadcast(a, b).unwrap_or_else(|| Type::unranked(a.element()))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $kind:ident;)*) => {$(
        impl std::ops::$name for Term<'_, '_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.with(Tf::$kind, other)
            }
        }
    )*};
}

operators! {
    Add add AddV2;
    Sub sub Sub;
    Mul mul Mul;
    Div div Div;
}

impl std::ops::Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Tf::Neg)
    }
}
