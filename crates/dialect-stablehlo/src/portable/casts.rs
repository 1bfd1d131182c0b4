//! Where VHLO meets other dialects. Those keep the plain types, and a cast stands at each border.

use super::table::{self, OpForm};
use atoll_ir_core::ops::builtin::{ModuleOp, UnrealizedCast};
use atoll_ir_core::{Body, Dict, Module, Op, OpDef, Owner, Value, View};
use std::borrow::Cow;

/// Both directions are written as the one builtin op.
static TO_PLAIN: OpDef = OpDef::new(UnrealizedCast::DEF.name());
static FROM_PLAIN: OpDef = OpDef::new(UnrealizedCast::DEF.name());

/// The forms that VHLO has for a kind of op. There are none if it is written as it is.
pub(super) fn forms_of(def: &OpDef) -> &'static [OpForm] {
    match def.name().split_once('.') {
        Some(("stablehlo" | "func", stem)) => table::forms_of(stem),
        _ => &[],
    }
}

/// Whether `value` is written with its plain type.
pub(super) fn is_plain(ir: &Body, value: Value) -> bool {
    let owner = match ir.owner(value) {
        Owner::Op(op) => op,
        Owner::Block(block) => ir.block_owner(block).unwrap_or(ir.root()),
    };
    !ir.is(owner, &FROM_PLAIN) && forms_of(ir.def(owner)).is_empty()
}

/// `module` with the casts that its artifact needs.
pub(super) fn with_casts(module: &Module) -> Cow<'_, Module> {
    let is_foreign = |def: &OpDef| def != ModuleOp::DEF && forms_of(def).is_empty();
    if !module.bodies().any(|(_, ir)| ir.kinds().any(is_foreign)) {
        return Cow::Borrowed(module);
    }
    let mut module = module.clone();
    for ir in module.bodies_mut() {
        for op in ir.all_ops().collect::<Vec<Op>>() {
            let wants_plain = is_foreign(ir.def(op));
            for index in 0..ir.operands(op).len() {
                let operand = ir.operand(op, index);
                if is_plain(ir, operand) != wants_plain {
                    let (kind, ty) =
                        (if wants_plain { &TO_PLAIN } else { &FROM_PLAIN }, ir.ty(operand));
                    let cast = ir.before(op).value(kind, &[operand], ty, Dict::EMPTY);
                    ir.set_operand(op, index, cast);
                }
            }
        }
    }
    Cow::Owned(module)
}

/// Removes the casts that, once read, go from a type to itself.
pub(super) fn remove(ir: &mut Body) {
    for cast in ir.snapshot::<UnrealizedCast>() {
        if let (&[input], &[output]) = (ir.operands(cast), ir.results(cast))
            && input != output
            && ir.ty(input) == ir.ty(output)
            && ir.regions(cast).is_empty()
        {
            ir.replace_op(cast, &[input]);
        }
    }
}
