//! `arith.constant`, and sums, differences and products of floats. Other ops of the dialect are
//! carried through in generic form.

use super::VALUE;
use super::prelude::*;
use crate::Op;
use crate::bytecode::Property;

pub(super) static DIALECT: Dialect =
    Dialect::new("arith", &[Constant::DEF, AddF::DEF, SubF::DEF, MulF::DEF])
        .with_unknown_ops()
        .with_inlining(&AlwaysInline)
        .with_constants(|b, value, ty| (value.ty() == Some(ty)).then(|| Constant::build(b, value)))
        .with_property_layout(|_, key| Property::required_if(key == VALUE));

op! {
    /// A constant number or tensor.
    pub struct Constant = "arith.constant";
}

impl Constant {
    /// Adds a constant, and returns its result. `value` must have a type.
    pub fn build(b: &mut Builder<'_>, value: Attr) -> Value {
        let ty = value.ty().expect("the constant has a type");
        b.value(Self::DEF, &[], ty, dict! { VALUE => value })
    }
}

impl Hooks for Constant {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::CONSTANT);
    const EFFECTS: Effects = Effects::None;
    const PROPERTIES: &'static [Key] = &[VALUE];

    fn verify(self, ir: &Body) -> Result {
        let ty = ir.expect_attr(self, VALUE, "a number or a tensor", Attr::ty)?;
        ir.expect_types(self, "result", ir.results(self), &[ty], "its value")
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let (attrs, value) = (p.optional_dict()?, p.attr()?);
        op.results.push(value.ty().ok_or_else(|| p.expected("a number or a tensor"))?);
        op.attrs = attrs.with(VALUE, value);
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.attr_dict(self, &[VALUE]);
        p.text(" ");
        p.attrs().attr(ir.attr(self, VALUE).unwrap_or(&Attr::Unit));
    }

    fn result_name(self, ir: &Body, _: usize) -> Option<Cow<'static, str>> {
        Some(match ir.attr(self, VALUE)? {
            Attr::Bool(value) => value.to_string().into(),
            Attr::Int(value, ty) if *ty == Type::INDEX => format!("c{value}").into(),
            Attr::Int(value, ty) => format!("c{value}_{ty}").into(),
            _ => "cst".into(),
        })
    }
}

const FASTMATH: Key = "fastmath";

/// Defines an op on two floats, or on two tensors of floats.
macro_rules! float_op {
    ($(#[$meta:meta])* $view:ident = $name:literal, $traits:expr) => {
        op! {
            $(#[$meta])*
            pub struct $view = $name;
        }

        impl Hooks for $view {
            const OPERANDS: Count = Count::exactly(2);
            const RESULTS: Count = Count::exactly(1);
            const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union($traits);
            const EFFECTS: Effects = Effects::None;
            const PROPERTIES: &'static [Key] = &[FASTMATH];

            fn verify(self, ir: &Body) -> Result {
                verify_float_op(ir, self.op())
            }

            fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
                parse_binary(p, op)
            }

            fn print(self, ir: &Body, p: &mut Printer<'_>) {
                print_binary(ir, self.op(), p);
            }
        }
    };
}

float_op! {
    /// The sum of two floats, or of two tensors of floats.
    AddF = "arith.addf", Traits::COMMUTATIVE
}

float_op! {
    /// The difference of two floats, or of two tensors of floats.
    SubF = "arith.subf", Traits::empty()
}

float_op! {
    /// The product of two floats, or of two tensors of floats.
    MulF = "arith.mulf", Traits::COMMUTATIVE
}

fn verify_float_op(ir: &Body, op: Op) -> Result {
    let ty = ir.ty(ir.result(op, 0));
    if !ty.element().is_float() {
        return Err(ir.error(op, format_args!("takes floats, not `{ty}`")));
    }
    ir.expect_types(op, "operand", ir.operands(op), &[ty, ty], "its result")
}

fn parse_binary(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
    let operands = p.operand_list()?;
    op.attrs = p.optional_dict()?;
    let ty = p.colon_type()?;
    op.results.push(ty);
    p.resolve_all(&operands, &[ty, ty], op)
}

fn print_binary(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.text(" ");
    p.values(ir.operands(op));
    // Bytecode and the generic form spell out this default.
    let is_exact =
        ir.attr(op, FASTMATH).is_some_and(|it| it.to_string() == "#arith.fastmath<none>");
    p.attr_dict(op, if is_exact { &[FASTMATH] } else { &[] });
    p.colon_type(ir.ty(ir.result(op, 0)));
}
