//! `tensor.cast` and `tensor.extract`. Other ops of the dialect are carried through in generic form.

use super::prelude::*;
use crate::{Caster, DYNAMIC};

pub(super) static DIALECT: Dialect = Dialect::new("tensor", &[Cast::DEF, Extract::DEF])
    .with_unknown_ops()
    .with_inlining(&AlwaysInline)
    .with_operand_types(|_, _| OperandTypes::Unchecked);

op! {
    /// The same tensor, with more or less of its shape known.
    pub struct Cast = "tensor.cast";
}

impl Cast {
    /// Casts with this op, for a dialect that has none of its own.
    pub const CASTER: Caster = Caster { accepts: Cast::accepts, build: Cast::build };

    fn accepts(from: Type, to: Type) -> bool {
        let sizes_agree = |(a, b): (&i64, &i64)| a == b || *a == DYNAMIC || *b == DYNAMIC;
        let shapes_agree = from
            .shape()
            .zip(to.shape())
            .is_none_or(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(sizes_agree));
        from.is_tensor() && to.is_tensor() && from.element() == to.element() && shapes_agree
    }

    /// Adds a cast of `value` to `ty`, and returns its result.
    pub fn build(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
        b.value(Self::DEF, &[value], ty, Dict::EMPTY)
    }
}

impl Hooks for Cast {
    const OPERANDS: Count = Count::exactly(1);
    const RESULTS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::CAST);
    const EFFECTS: Effects = Effects::None;

    fn verify(self, ir: &Body) -> Result {
        let (from, to) = (ir.ty(ir.operand(self, 0)), ir.ty(ir.result(self, 0)));
        if Cast::accepts(from, to) {
            return Ok(());
        }
        Err(ir.error(self, format_args!("cannot turn `{from}` into `{to}`")))
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let operand = p.operand()?;
        op.attrs = p.optional_dict()?;
        let from = p.colon_type()?;
        op.operands.push(p.resolve(operand, from)?);
        p.expect_keyword("to")?;
        p.ty().map(|to| op.results.push(to))
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.value(ir.operand(self, 0));
        p.attr_dict(self, &[]);
        p.colon_type(ir.ty(ir.operand(self, 0)));
        p.text(" to ");
        p.value_types(ir.results(self));
    }

    fn result_name(self, _: &Body, _: usize) -> Option<Cow<'static, str>> {
        Some("cast".into())
    }

    fn fold(self, ir: &mut Body) -> Fold {
        let input = ir.operand(self, 0);
        if ir.ty(input) == ir.ty(ir.result(self, 0)) { Fold::value(input) } else { Fold::No }
    }
}

op! {
    /// One element of a tensor, at an index for each dimension.
    pub struct Extract = "tensor.extract";
}

impl Extract {
    /// Adds the op, and returns the element.
    pub fn build(b: &mut Builder<'_>, tensor: Value, indices: &[Value]) -> Value {
        let element = b.ty(tensor).element();
        b.value(Self::DEF, &[&[tensor], indices].concat(), element, Dict::EMPTY)
    }
}

impl Hooks for Extract {
    const OPERANDS: Count = Count::at_least(1);
    const RESULTS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const EFFECTS: Effects = Effects::None;

    fn verify(self, ir: &Body) -> Result {
        let ty = ir.ty(ir.operand(self, 0));
        let Some(rank) = ty.rank() else {
            return Err(ir.error(self, format_args!("takes a tensor with a rank, not `{ty}`")));
        };
        let (indices, wanted) = (&ir.operands(self)[1..], vec![Type::INDEX; rank]);
        ir.expect_types(self, "index operand", indices, &wanted, "its tensor")?;
        ir.expect_types(self, "result", ir.results(self), &[ty.element()], "its tensor")
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let tensor = p.operand()?;
        p.expect("[")?;
        let indices = p.operand_list()?;
        p.expect("]")?;
        op.attrs = p.optional_dict()?;
        let ty = p.colon_type()?;
        op.operands.push(p.resolve(tensor, ty)?);
        op.results.push(ty.element());
        p.resolve_all(&indices, &vec![Type::INDEX; indices.len()], op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.value(ir.operand(self, 0));
        p.text("[");
        p.values(&ir.operands(self)[1..]);
        p.text("]");
        p.attr_dict(self, &[]);
        p.colon_type(ir.ty(ir.operand(self, 0)));
    }

    fn result_name(self, _: &Body, _: usize) -> Option<Cow<'static, str>> {
        Some("extracted".into())
    }
}
