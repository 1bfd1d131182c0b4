//! Arithmetic on tensors, written with Rust's operators. Ops appear in the order of evaluation.

use crate::prelude::*;
use crate::tf::numbers;
use atoll_dialect_tf::ops::{
    self, AssignVariable, Cast, ClipByValue, Const, ReadVariable, SelectV2, Unpack, infer,
};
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
    pub(super) fn before(ir: &'a mut Body, op: Op, element: Type) -> Self {
        Formula { builder: RefCell::new(ir.before(op)), element }
    }

    /// Replaces an op that has no result with what `write` makes of it. Its last operand gives the
    /// element type.
    pub(super) fn replace<T: View>(
        ir: &mut Body,
        op: Op,
        write: impl FnOnce(&Formula<'_>, T),
    ) -> Option<()> {
        let (view, element) = (ir.cast(op)?, ir.ty(*ir.operands(op).last()?).element());
        write(&Formula::before(ir, op, element), view);
        ir.erase(op);
        Some(())
    }

    /// Reads something from the IR, such as an attribute of the op.
    pub(super) fn get<T>(&self, read: impl FnOnce(&Body) -> T) -> T {
        read(&self.builder.borrow())
    }

    pub(super) fn term(&self, value: Value) -> Term<'_, 'a> {
        Term { formula: self, value }
    }

    /// Adds ops, of which `build` returns a result.
    pub(super) fn build(&self, build: impl FnOnce(&mut Builder<'a>) -> Value) -> Term<'_, 'a> {
        self.term(build(&mut self.builder.borrow_mut()))
    }

    pub(super) fn constant(&self, value: Dense) -> Term<'_, 'a> {
        self.build(|b| Const::build(b, value))
    }

    /// A scalar of the formula's element type.
    pub(super) fn number(&self, value: i64) -> Term<'_, 'a> {
        self.constant(numbers::scalar(self.element, value))
    }
}

/// Binds a term to each named operand of an op.
macro_rules! operands {
    ($formula:ident, $op:ident: $($name:ident),+) => {
        $(let $name = $formula.term($formula.get(|ir| $op.$name(ir)));)+
    };
}
pub(super) use operands;

/// Defines a method of [`Term`] that applies an elementwise op to it.
macro_rules! unary {
    ($vis:vis $method:ident = $view:ident) => {
        $vis fn $method(self) -> Self {
            self.formula.build(|b| ops::$view::build(b, self.value).y(b))
        }
    };
}

/// The same for an op of two operands, which broadcasts them.
macro_rules! binary {
    ($vis:vis $method:ident = $view:ident) => {
        $vis fn $method(self, other: Self) -> Self {
            self.formula.build(|b| ops::$view::build(b, self.value, other.value).z(b))
        }
    };
}

impl Term<'_, '_> {
    pub(super) fn ty(self) -> Type {
        self.formula.builder.borrow().ty(self.value)
    }

    /// The value of this variable now.
    pub(super) fn read(self) -> Self {
        let ty = stored_type(self.ty(), self.formula.element);
        self.formula.build(|b| ReadVariable::build(b, self.value, ty).value(b))
    }

    /// Sets this variable.
    pub(super) fn write(self, new: Self) {
        AssignVariable::build(&mut self.formula.builder.borrow_mut(), self.value, new.value);
    }

    /// `yes` where this scalar condition holds, and otherwise `no`.
    pub(super) fn select(self, yes: Self, no: Self) -> Self {
        let ty = infer::broadcast(yes.ty(), no.ty());
        self.formula.build(|b| SelectV2::build(b, self.value, yes.value, no.value, ty).output(b))
    }

    pub(super) fn clip(self, low: Self, high: Self) -> Self {
        let ty = self.ty();
        self.formula
            .build(|b| ClipByValue::build(b, self.value, low.value, high.value, ty).output(b))
    }

    pub(super) fn cast(self, element: Type) -> Self {
        let ty = self.ty().with_element(element);
        self.formula.build(|b| Cast::build(b, self.value, ty))
    }

    /// The `count` elements of this vector.
    pub(super) fn unpack(self, count: usize) -> Vec<Self> {
        let results = vec![Type::scalar(self.ty().element()); count];
        let b = &mut self.formula.builder.borrow_mut();
        let unpack = Unpack::build(b, self.value, &results).set_axis(b, 0);
        unpack.output(b).iter().map(|&value| self.formula.term(value)).collect()
    }

    unary!(pub(super) abs = Abs);
    unary!(pub(super) rsqrt = Rsqrt);
    unary!(pub(super) sign = Sign);
    unary!(pub(super) sqrt = Sqrt);
    unary!(pub(super) square = Square);
    binary!(pub(super) add_v1 = Add);
    binary!(pub(super) greater = Greater);
    binary!(pub(super) less = Less);
    binary!(pub(super) max = Maximum);
    binary!(pub(super) pow = Pow);
}

impl std::ops::Add for Term<'_, '_> {
    type Output = Self;
    binary!(add = AddV2);
}

impl std::ops::Sub for Term<'_, '_> {
    type Output = Self;
    binary!(sub = Sub);
}

impl std::ops::Mul for Term<'_, '_> {
    type Output = Self;
    binary!(mul = Mul);
}

impl std::ops::Div for Term<'_, '_> {
    type Output = Self;
    binary!(div = Div);
}

impl std::ops::Neg for Term<'_, '_> {
    type Output = Self;
    unary!(neg = Neg);
}
