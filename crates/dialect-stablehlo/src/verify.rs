//! The verifier of every op: its signature, its attributes, and then its shape rule.

use crate::attrs::as_bounds;
use crate::code::Code;
use crate::hlo::Hlo;
use crate::shape::{self, Site};
use crate::signature::{self, Class, Kind};
use crate::types::agree;
use atoll_ir_core::{Body, DYNAMIC, Module, Op, Result, Type, TypeKind, Value};

pub(crate) fn verify(ir: &Body, op: Op) -> Result {
    let hlo = Hlo::assume(ir, op);
    let (operands, results) = signature::signature(hlo.code);
    check_values(hlo, "operand", hlo.operands(), operands)?;
    check_values(hlo, "result", hlo.results(), results)?;
    check_attributes(hlo)?;

    if hlo.code == Code::OptimizationBarrier {
        // Its syntax has one list of types for both.
        ir.expect_types(op, "result", hlo.results(), &ir.operand_types(op), "its operand list")?;
    }

    let known = |index: usize| ir.constant(ir.operand(op, index))?.to_ints();
    let site = Site { op: hlo, operands: &ir.operand_types(op), known: &known };
    let Some(inferred) = shape::infer(site).map_err(|fault| ir.error(op, fault))? else {
        return Ok(());
    };
    if inferred.len() != hlo.results().len() {
        let (found, wanted) = (hlo.results().len(), inferred.len());
        return Err(ir.error(op, format_args!("has {found} result(s), but gives {wanted}")));
    }
    for (index, wanted) in inferred.into_iter().enumerate() {
        let found = hlo.result_type(index);
        if !agree(found, wanted) {
            let message = format!("declares result {index} as `{found}`, but gives `{wanted}`");
            return Err(ir.error(op, message));
        }
    }
    Ok(())
}

fn check_values(op: Hlo<'_>, what: &str, values: &[Value], classes: &[Class]) -> Result {
    let family = op.family();
    for (index, &value) in values.iter().enumerate() {
        let (ty, class) = (op.ir.ty(value), classes[index.min(classes.len() - 1)]);
        if !signature::admits(class, ty, family) {
            let wanted = signature::describe(class);
            let message = format!("has {what} {index} of type `{ty}`, but needs {wanted}");
            return Err(op.ir.error(op.op, message));
        }
        if !has_sound_bounds(ty) {
            let error = op.ir.error(op.op, format_args!("has {what} {index} of type `{ty}`"));
            return Err(
                error.help("a tensor has one bound for each size, and `?` for a known size")
            );
        }
    }
    Ok(())
}

fn has_sound_bounds(ty: Type) -> bool {
    let TypeKind::Tensor { shape: Some(shape), encoding: Some(encoding), .. } = *ty.kind() else {
        return true;
    };
    as_bounds(encoding).is_none_or(|bounds| {
        let mut pairs = shape.iter().zip(&bounds);
        shape.len() == bounds.len()
            && pairs.all(|(&size, &most)| size == DYNAMIC || most == DYNAMIC)
    })
}

fn check_attributes(op: Hlo<'_>) -> Result {
    for &key in op.ir.def(op.op).properties() {
        let is_sound = match op.attr(key) {
            Some(attr) => Kind::of(op.code, key).admits(attr, op.family()),
            None => signature::is_optional(op.code, key),
        };
        if !is_sound {
            let wanted = Kind::of(op.code, key).describe(op.family());
            return Err(op
                .ir
                .error(op.op, format_args!("needs {wanted} as its attribute `{key}`")));
        }
    }
    Ok(())
}

/// Holds a `composite` to the signature of the function that spells it out.
pub(crate) fn verify_symbols(ir: &Body, op: Op, module: &Module) -> Result {
    let hlo = Hlo::assume(ir, op);
    if hlo.code != Code::Composite {
        return Ok(());
    }
    let Some(func) = module.callee(ir, op, "decomposition") else {
        return Err(ir.error(op, "names no function of this module as its `decomposition`"));
    };
    let callee = &module[func];
    ir.expect_types(op, "operand", hlo.operands(), callee.func_inputs(), "its decomposition")?;
    ir.expect_types(op, "result", hlo.results(), callee.func_results(), "its decomposition")
}
