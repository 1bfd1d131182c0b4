//! Arithmetic on arrays with operators, so that a formula reads as it does on paper.

use crate::array::Array;
use atoll_kernels::{Binary, Comparison, DType, Result, Tensor, Unary, elementwise};
use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Holds the value of each [`Term`]. An error spreads to the terms that are made of it.
pub(crate) struct Formula {
    dtype: DType,
    values: RefCell<Vec<Result<Array>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Term<'f> {
    formula: &'f Formula,
    index: usize,
}

impl Formula {
    /// A formula on elements of the type `dtype`.
    pub(crate) fn new(dtype: DType) -> Formula {
        Formula { dtype, values: RefCell::default() }
    }

    pub(crate) fn term(&self, value: Result<Array>) -> Term<'_> {
        let mut values = self.values.borrow_mut();
        values.push(value);
        Term { formula: self, index: values.len() - 1 }
    }
}

impl<'f> Term<'f> {
    pub(crate) fn value(self) -> Result<Array> {
        self.formula.values.borrow()[self.index].clone()
    }

    /// A constant in the same formula.
    pub(crate) fn number(self, value: f64) -> Term<'f> {
        self.formula.term(Tensor::full(self.formula.dtype, &[], value).map(Array::Exact))
    }

    pub(crate) fn map(self, op: Unary) -> Term<'f> {
        Term::apply([self], |x| x[0].unary(op))
    }

    pub(crate) fn with(self, op: Binary, other: Term<'f>) -> Term<'f> {
        Term::apply([self, other], |x| x[0].binary(op, &x[1]))
    }

    pub(crate) fn sqrt(self) -> Term<'f> {
        self.map(Unary::Sqrt)
    }

    pub(crate) fn max(self, other: Term<'f>) -> Term<'f> {
        self.with(Binary::Maximum, other)
    }

    /// `then` where this is above zero, and elsewhere `otherwise`.
    pub(crate) fn if_positive(self, then: Term<'f>, otherwise: Term<'f>) -> Term<'f> {
        Term::apply([self, self.number(0.0), then, otherwise], |x| {
            elementwise::select(&x[0].compare(Comparison::Greater, &x[1])?, &x[2], &x[3])
        })
    }

    fn apply<const N: usize>(
        terms: [Term<'f>; N],
        compute: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    ) -> Term<'f> {
        let arrays: Result<Vec<Array>> = terms.iter().map(|term| term.value()).collect();
        let value = arrays.and_then(|arrays| Array::elementwise(&Vec::from_iter(&arrays), compute));
        terms[0].formula.term(value)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident)*) => {$(
        impl<'f> $name for Term<'f> {
            type Output = Term<'f>;

            fn $method(self, other: Term<'f>) -> Term<'f> {
                self.with(Binary::$name, other)
            }
        }
    )*};
}

operators!(Add add Sub sub Mul mul Div div);

impl<'f> Neg for Term<'f> {
    type Output = Term<'f>;

    fn neg(self) -> Term<'f> {
        self.map(Unary::Neg)
    }
}
