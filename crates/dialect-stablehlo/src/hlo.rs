//! An op of any of the three dialects, with its attributes read alike.

use crate::attrs::{Enum, Record};
use crate::code::{Code, Family};
use atoll_ir_core::{Attr, Block, Body, Dict, Op, Type, Value};
use atoll_kernels::Shape;

/// An op with its [`Code`]. An attribute that it lacks reads as zero, false or empty.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Hlo<'a> {
    /// The body that holds it.
    pub ir: &'a Body,
    /// The op.
    pub op: Op,
    /// Its kind.
    pub code: Code,
}

impl<'a> Hlo<'a> {
    /// `op`, if it has a code.
    pub fn of(ir: &'a Body, op: Op) -> Option<Hlo<'a>> {
        Code::of(ir.def(op)).map(|code| Hlo { ir, op, code })
    }

    /// For the hooks of the table, which see only its ops.
    pub(crate) fn assume(ir: &'a Body, op: Op) -> Hlo<'a> {
        Hlo { ir, op, code: Code::ALL[usize::from(ir.def(op).id())] }
    }

    /// Its dialect.
    pub fn family(self) -> Family {
        Family::of(self.ir.def(self.op)).unwrap_or(Family::StableHlo)
    }

    /// The values that it uses.
    pub fn operands(self) -> &'a [Value] {
        self.ir.operands(self.op)
    }

    /// The values that it makes.
    pub fn results(self) -> &'a [Value] {
        self.ir.results(self.op)
    }

    /// The declared type of a result.
    pub fn result_type(self, index: usize) -> Type {
        self.ir.ty(self.results()[index])
    }

    /// The block of a region.
    pub fn block(self, region: usize) -> Block {
        self.ir.region_block(self.op, region)
    }

    /// What a region returns.
    pub fn returned(self, region: usize) -> &'a [Value] {
        self.ir.last_op(self.block(region)).map_or(&[], |end| self.ir.operands(end))
    }

    /// An attribute.
    pub fn attr(self, key: &str) -> Option<&'a Attr> {
        self.ir.attr(self.op, key)
    }

    /// An integer attribute.
    pub fn int(self, key: &str) -> i64 {
        self.ir.int_attr(self.op, key).unwrap_or(0)
    }

    /// A boolean attribute, or whether a unit attribute is there.
    pub fn flag(self, key: &str) -> bool {
        matches!(self.attr(key), Some(Attr::Bool(true) | Attr::Unit))
    }

    /// A list of integers, or a matrix of them by rows.
    pub fn ints(self, key: &str) -> Vec<i64> {
        self.attr(key).and_then(Attr::to_ints).unwrap_or_default()
    }

    /// A list of dimensions. One that is negative is out of range for any tensor.
    pub fn axes(self, key: &str) -> Shape {
        axes(self.attr(key))
    }

    /// The word of an attribute of the kind `kind`.
    pub fn case(self, key: &str, kind: &'static Enum) -> &'static str {
        self.attr(key).and_then(|attr| kind.case(attr)).unwrap_or_default()
    }

    /// The fields of an attribute of the kind `kind`.
    pub fn fields(self, key: &str, kind: &'static Record) -> &'a Dict {
        static NONE: Dict = Dict::EMPTY;
        self.attr(key).and_then(|attr| kind.fields(attr)).unwrap_or(&NONE)
    }

    /// The op of a region that does nothing but return it of its two arguments, in their order.
    pub fn sole_op(self, region: usize) -> Option<Hlo<'a>> {
        let (ir, block) = (self.ir, self.block(region));
        let first = Hlo::of(ir, ir.first_op(block)?)?;
        let is_sole = ir.next_op(first.op) == ir.last_op(block)
            && first.operands().len() == 2
            && first.operands() == ir.args(block)
            && first.results().len() == 1
            && first.results() == self.returned(region);
        is_sole.then_some(first)
    }
}

/// The dimensions in a list of integers, or in a single one.
pub(crate) fn axes(attr: Option<&Attr>) -> Shape {
    let ints = attr.and_then(|attr| attr.to_ints().or_else(|| Some(vec![attr.as_int()?])));
    ints.unwrap_or_default().into_iter().map(|axis| axis as usize).collect()
}
