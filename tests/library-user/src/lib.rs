//! An op and a whole dialect of the user's own, and a function to put ops in.

pub mod kit;

use atoll_ir_core::ops::func::Return;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{Count, Dialect, Effects, Hooks, Registry, op, parse_module};

pub static DIALECT: Dialect = Dialect::new("mine", &[Twice::DEF]);

op! {
    /// Doubles a tensor.
    pub struct Twice = "mine.twice";
}

impl Twice {
    pub fn build(b: &mut Builder<'_>, input: Value) -> Value {
        let ty = b.ty(input);
        b.value(Self::DEF, &[input], ty, dict! {})
    }
}

impl Hooks for Twice {
    const OPERANDS: Count = Count::exactly(1);
    const RESULTS: Count = Count::exactly(1);
    const EFFECTS: Effects = Effects::None;

    fn verify(self, ir: &Body) -> Result {
        ir.expect_types(self, "result", ir.results(self), &ir.operand_types(self), "its operand")
    }
}

/// A module whose `@main` returns what `fill` makes of its argument. It is verified, printed and
/// read back.
pub fn module_of(
    registry: Registry,
    fill: impl FnOnce(&mut Builder<'_>, Value) -> Value,
) -> Result<Module> {
    let (registry, ty) = (registry.with(&[&DIALECT]), Type::tensor(&[2], Type::F32));
    let mut ir = Body::function("main", &[ty], &[ty], Loc::Unknown);
    let (entry, x) = (ir.body(ir.root()), ir.func_args()[0]);
    let mut b = ir.at_end(entry);
    let y = fill(&mut b, x);
    Return::build(&mut b, &[y]);
    let mut module = Module::new(&registry, Loc::Unknown);
    module.add(ir);
    module.verify()?;
    parse_module(module.to_string().as_bytes(), "built.mlir", &registry)
}
