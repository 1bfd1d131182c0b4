//! A small dialect that uses every way of extending the IR. Nothing in Atoll knows of it.

use atoll_ir_core::ops::func::{CALLEE, expect_function};
use atoll_ir_core::ops::{SYM_NAME, VALUE, tensor};
use atoll_ir_core::prelude::*;
use atoll_ir_core::{
    Access, AlwaysInline, AttrDef, CallSite, Constants, Count, Dialect, Effect, Effects, Flow,
    Fold, Hooks, NewOp, OperandTypes, Parser, Printer, RegionBranch, TypeDef, Types, op,
};

pub static DIALECT: Dialect = Dialect::new(
    "kit",
    &[
        Constant::DEF,
        Scale::DEF,
        Zeros::DEF,
        Exact::DEF,
        Call::DEF,
        Choose::DEF,
        Yield::DEF,
        Tick::DEF,
        Read::DEF,
        Hook::DEF,
    ],
)
.with_types(&TYPES)
.with_attrs(&[&FACTOR])
.with_constants(|b, value, ty| Some(b.value(Constant::DEF, &[], ty, dict! { VALUE => value })))
.with_inlining(&AlwaysInline)
.with_caster(tensor::Cast::CASTER)
.with_operand_types(|ir, op| {
    if ir.isa::<Exact>(op) { OperandTypes::Exact } else { OperandTypes::Refinable }
});

/// `!kit.counter<"name">`.
static TYPES: [TypeDef; 1] = [TypeDef::custom(
    "kit.counter",
    |p| {
        p.expect("<")?;
        let name = p.string()?;
        p.expect(">")?;
        Ok(vec![name.into()])
    },
    |params, w| {
        w.text("<");
        w.attr(&params[0]);
        w.text(">");
    },
)];

/// `#kit.factor<3>`.
static FACTOR: AttrDef = AttrDef::new(
    "kit.factor",
    |p| {
        p.expect("<")?;
        let factor = p.integer()?;
        p.expect(">")?;
        Ok(vec![factor.into()])
    },
    |params, w| {
        w.text("<");
        w.int(params[0].as_int().unwrap_or(0));
        w.text(">");
    },
);

const ONE: Count = Count::exactly(1);

op! {
    /// A constant tensor.
    pub struct Constant = "kit.constant";
}

impl Hooks for Constant {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = ONE;
    const TRAITS: Traits = Traits::CONSTANT;
    const EFFECTS: Effects = Effects::None;
}

op! {
    /// Multiplies a tensor of integers: `kit.scale %x by #kit.factor<3> : from to result`.
    pub struct Scale = "kit.scale";
}

impl Scale {
    fn factor(self, ir: &Body) -> Option<i64> {
        ir.attr(self, "by")?.as_dialect(&FACTOR)?[0].as_int()
    }
}

impl Hooks for Scale {
    const OPERANDS: Count = ONE;
    const RESULTS: Count = ONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const EFFECTS: Effects = Effects::None;

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, "by", "a `#kit.factor`", |_| self.factor(ir)).map(drop)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let input = p.operand()?;
        p.expect_keyword("by")?;
        op.attrs = dict! { "by" => p.attr()? };
        let ty = p.colon_type()?;
        op.operands.push(p.resolve(input, ty)?);
        p.expect_keyword("to")?;
        op.results.push(p.ty()?);
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.value(ir.operand(self, 0));
        p.text(" by ");
        p.attrs().attr(ir.attr(self, "by").unwrap_or(&Attr::Unit));
        p.colon_type(ir.ty(ir.operand(self, 0)));
        p.text(" to ");
        p.value_types(ir.results(self));
    }

    fn infer_types(self, ir: &Body, _: &Constants) -> Option<Types> {
        Some(ir.operand_types(self))
    }

    fn evaluate(self, ir: &Body, known: &Constants) -> Fold {
        let (input, factor) = (ir.operand(self, 0), self.factor(ir).unwrap_or(0));
        if let Some(tensor) = known.get(ir, input).and_then(Attr::as_dense)
            && let Some(elements) = tensor.to_ints()
        {
            let scaled = elements.into_iter().map(|element| element.wrapping_mul(factor));
            return Fold::attr(Dense::from_ints(tensor.ty(), scaled));
        }
        let does_nothing = factor == 1 && ir.ty(input) == ir.ty(ir.result(self, 0));
        if does_nothing { Fold::value(input) } else { Fold::No }
    }

    /// Two scalings in a row are one.
    fn canonicalize(self, ir: &mut Body) -> bool {
        let Some(earlier) = ir.defined_by::<Scale>(ir.operand(self, 0)) else { return false };
        let (Some(first), Some(second)) = (earlier.factor(ir), self.factor(ir)) else {
            return false;
        };
        ir.set_operand(self, 0, ir.operand(earlier, 0));
        ir.set_attr(self, "by", Attr::dialect(&FACTOR, [first.wrapping_mul(second).into()]));
        true
    }
}

op! {
    /// A tensor of zeros, whose shape its operand holds.
    pub struct Zeros = "kit.zeros";
}

impl Hooks for Zeros {
    const OPERANDS: Count = ONE;
    const RESULTS: Count = ONE;
    const EFFECTS: Effects = Effects::None;

    fn infer_types(self, ir: &Body, known: &Constants) -> Option<Types> {
        let shape = known.get(ir, ir.operand(self, 0))?.to_ints()?;
        Some(Types::from_elem(ir.ty(ir.result(self, 0)).with_shape(&shape), 1))
    }
}

op! {
    /// Returns its operand, and insists on the type.
    pub struct Exact = "kit.exact";
}

impl Hooks for Exact {
    const OPERANDS: Count = ONE;
    const RESULTS: Count = ONE;

    fn verify(self, ir: &Body) -> Result {
        ir.expect_types(self, "result", ir.results(self), &ir.operand_types(self), "its operand")
    }
}

op! {
    /// Runs a function.
    pub struct Call = "kit.call";
}

impl Hooks for Call {
    fn verify_symbols(self, ir: &Body, module: &Module) -> Result {
        expect_function(ir, self.op(), CALLEE, module).map(drop)
    }

    fn call_site(self, ir: &Body) -> Option<CallSite<'_>> {
        CallSite::once(ir.attr(self, CALLEE)?, ir.operands(self))
    }
}

op! {
    /// Runs the region that its first operand numbers, on its other operands.
    pub struct Choose = "kit.choose";
}

impl Hooks for Choose {
    const OPERANDS: Count = Count::at_least(1);
    const REGIONS: Count = Count::at_least(1);
    const TRAITS: Traits = Traits::SINGLE_BLOCK;
    const EFFECTS: Effects = Effects::OfBody;

    fn region_branch(self, ir: &Body) -> Option<RegionBranch<'_>> {
        Some(RegionBranch::new(Flow::OneOf, &ir.operands(self)[1..]))
    }
}

op! {
    /// Ends a region of `kit.choose`.
    pub struct Yield = "kit.yield";
}

impl Hooks for Yield {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::TERMINATOR;
    const EFFECTS: Effects = Effects::None;
}

op! {
    /// Adds one to a counter.
    pub struct Tick = "kit.tick";
}

impl Hooks for Tick {
    const OPERANDS: Count = ONE;
    const EFFECTS: Effects =
        Effects::Computed(|ir, op| Some([on_counter(ir, op, Access::Write)].into_iter().collect()));
}

op! {
    /// The state of a counter.
    pub struct Read = "kit.read";
}

impl Hooks for Read {
    const OPERANDS: Count = ONE;
    const RESULTS: Count = ONE;
    const EFFECTS: Effects =
        Effects::Computed(|ir, op| Some([on_counter(ir, op, Access::Read)].into_iter().collect()));
}

fn on_counter(ir: &Body, op: Op, access: Access) -> Effect {
    Effect { access, resource: "Counter", on: Some(ir.operand(op, 0)) }
}

op! {
    /// A symbol at the top of a module, which keeps the function that it names.
    pub struct Hook = "kit.hook";
}

impl Hooks for Hook {
    const TRAITS: Traits = Traits::SYMBOL;

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, SYM_NAME, "a string", Attr::as_bytes).map(drop)
    }
}
