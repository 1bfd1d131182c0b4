//! The loads and stores of globals.

use crate::global::Global;
use atoll_ir_core::ops::SYM_NAME;
use atoll_ir_core::prelude::*;
use atoll_ir_core::{
    Access, Count, Effect, EffectList, Effects, Hooks, Key, NewOp, Parser, Printer, op,
};
use std::borrow::Cow;
use std::fmt::Write;

const GLOBAL: Key = "global";

/// Defines an op that returns the value of a global.
macro_rules! load_op {
    ($(#[$meta:meta])* $view:ident = $name:literal, $effects:expr) => {
        op! {
            $(#[$meta])*
            pub struct $view = $name;
        }

        impl $view {
            /// Adds a load of the global called `name`, whose type is `ty`, and returns its result.
            pub fn build(b: &mut Builder<'_>, name: &Bytes, ty: Type) -> Value {
                b.value(Self::DEF, &[], ty, dict! { GLOBAL => Attr::symbol(name.clone()) })
            }
        }

        impl Hooks for $view {
            const OPERANDS: Count = Count::NONE;
            const RESULTS: Count = Count::exactly(1);
            const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
            const EFFECTS: Effects = $effects;
            const PROPERTIES: &'static [Key] = &[GLOBAL];

            fn verify(self, ir: &Body) -> Result {
                ir.expect_attr(self, GLOBAL, "a symbol", Attr::as_symbol).map(drop)
            }

            fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
                let global = Attr::symbol(p.symbol_name()?);
                op.results.push(p.colon_type()?);
                op.attrs = p.optional_dict()?.with(GLOBAL, global);
                Ok(())
            }

            fn print(self, ir: &Body, p: &mut Printer<'_>) {
                print_global(ir, self.op(), p);
                p.colon_type(ir.ty(ir.result(self, 0)));
                p.attr_dict(self, &[GLOBAL]);
            }

            fn result_name(self, ir: &Body, _: usize) -> Option<Cow<'static, str>> {
                value_name(ir.symbol_attr(self, GLOBAL)?)
            }
        }
    };
}

load_op! {
    /// The value of a global: `%v = ml_program.global_load @v : i32`.
    GlobalLoad = "ml_program.global_load", Effects::Computed(|_, _| effect(Access::Read))
}

load_op! {
    /// The value of a global that is not mutable.
    GlobalLoadConst = "ml_program.global_load_const", Effects::None
}

op! {
    /// Sets a mutable global: `ml_program.global_store @v = %x : i32`.
    pub struct GlobalStore = "ml_program.global_store";
}

impl GlobalStore {
    /// Adds a store of `value` to the global called `name`.
    pub fn build(b: &mut Builder<'_>, name: &Bytes, value: Value) -> Self {
        GlobalStore(b.op(Self::DEF, &[value], &[], dict! { GLOBAL => Attr::symbol(name.clone()) }))
    }
}

impl Hooks for GlobalStore {
    const OPERANDS: Count = Count::exactly(1);
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const EFFECTS: Effects = Effects::Computed(|_, _| effect(Access::Write));
    const PROPERTIES: &'static [Key] = &[GLOBAL];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, GLOBAL, "a symbol", Attr::as_symbol).map(drop)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let global = Attr::symbol(p.symbol_name()?);
        p.expect("=")?;
        let (value, ty) = (p.operand()?, p.colon_type()?);
        op.operands.push(p.resolve(value, ty)?);
        op.attrs = p.optional_dict()?.with(GLOBAL, global);
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_global(ir, self.op(), p);
        p.text(" =");
        p.typed_values(ir.operands(self));
        p.attr_dict(self, &[GLOBAL]);
    }
}

fn effect(access: Access) -> Option<EffectList> {
    Some(EffectList::from_slice(&[Effect { access, resource: "Global", on: None }]))
}

fn print_global(ir: &Body, op: Op, p: &mut Printer<'_>) {
    p.text(" ");
    p.attrs().attr(ir.attr(op, GLOBAL).unwrap_or(&Attr::Unit));
}

/// The name of a global, in the characters that the name of a value may have.
fn value_name(global: &[u8]) -> Option<Cow<'static, str>> {
    let mut name = String::from(if global.first()?.is_ascii_digit() { "_" } else { "" });
    for &byte in global {
        match byte {
            b' ' => name.push('_'),
            _ if byte.is_ascii_alphanumeric() || b"$._-".contains(&byte) => name.push(byte.into()),
            _ => write!(name, "{byte:X}").ok()?,
        }
    }
    Some(name.into())
}

/// Checks each load and store against its global. One table of globals serves them all.
pub(crate) fn verify_module(module: &Module) -> Result {
    let kinds = [GlobalLoad::DEF, GlobalLoadConst::DEF, GlobalStore::DEF];
    let top = module.top();
    let named = |global: Global| Some((top.bytes_attr(global, SYM_NAME)?, global));
    let globals: HashMap<&Bytes, Global> = top.snapshot().into_iter().filter_map(named).collect();
    for ir in module.bodies().map(|(_, ir)| ir).chain([top]) {
        for op in ir.snapshot_of(&kinds) {
            let Some(name) = ir.symbol_attr(op, GLOBAL) else { continue };
            let Some(&global) = globals.get(name) else {
                return Err(ir.error(op, format_args!("names `@{name}`, which is no global")));
            };
            verify_access(ir, op, top, global)
                .map_err(|error| error.note(top.loc(global), "the global is declared here"))?;
        }
    }
    Ok(())
}

fn verify_access(ir: &Body, op: Op, top: &Body, global: Global) -> Result {
    let ty = [global.ty(top)];
    if ir.isa::<GlobalStore>(op) {
        if !global.is_mutable(top) {
            return Err(ir.error(op, "writes a global that is not mutable"));
        }
        return ir.expect_types(op, "operand", ir.operands(op), &ty, "its global");
    }
    if ir.isa::<GlobalLoadConst>(op) && global.is_mutable(top) {
        return Err(ir.error(op, "takes a mutable global for a constant"));
    }
    ir.expect_types(op, "result", ir.results(op), &ty, "its global")
}
