//! Finds the ops that XLA has no kernel for, or none for their types.

use super::kernels::Kernel;
use super::problem::{Problem, Severity};
use super::target::Target;
use crate::text::short_element;
use atoll_dialect_tf::signature::Signature;
use atoll_dialect_tf::{Tf, types};
use atoll_ir_core::prelude::*;

/// `op` runs no other ops, and has `kernel` if there is one for its kind.
pub(super) fn check(ir: &Body, op: Op, kernel: Option<Kernel>, target: Target) -> Option<Problem> {
    let kind = Tf::of(ir, op);
    let Some(kernel) = kernel else { return missing(ir, op, target) };
    // XLA drops assertions. A string that is only handed on is a problem where it is made or used.
    let is_plumbing = matches!(kind, Some(Tf::Const | Tf::Assert | Tf::Identity | Tf::IdentityN))
        || (kind == Some(Tf::Cast) && ir.ty(ir.operand(op, 0)).element().as_dialect().is_some());
    if !is_plumbing && let Some((ty, allowed)) = kernel.unfit_type(ir, op) {
        let numbers = allowed.elements().filter(|ty| ty.as_dialect().is_none()).map(short_element);
        let reason = format!("has no XLA kernel for {}", short_element(ty));
        let remedy = if types::is_string(ty) {
            "turn the strings into numbers before they reach the compiled function".into()
        } else {
            format!("cast to a type that it takes: {}", Vec::from_iter(numbers).join(", "))
        };
        return Some(Problem::refusal("element-type", ir, op, reason, remedy));
    }
    let computes =
        || !ir.results(op).is_empty() && !ir.operand_types(op).into_iter().any(types::is_resource);
    if target == Target::AsTpu && !kind.is_some_and(Tf::is_compiled_by_xla) && computes() {
        let reason = "has an XLA kernel, but the TPU bridge does not count it among them";
        let remedy = "with soft placement it runs on the host; trace it under a TPUStrategy to see";
        return Some(Problem::refusal("no-kernel", ir, op, reason, remedy).only(Severity::Unknown));
    }
    None
}

fn missing(ir: &Body, op: Op, target: Target) -> Option<Problem> {
    let problem = |reason, remedy| Problem::refusal("no-kernel", ir, op, reason, remedy);
    if target == Target::Tpu || (target == Target::AsTpu && is_fine_on_tpu(ir, op)) {
        return None;
    }
    if Signature::of(ir, op).is_none() {
        let reason =
            "is no op of TensorFlow's own, so Atoll cannot tell whether XLA has a kernel for it";
        let remedy = "see whether its library registers one";
        return Tf::of(ir, op).is_none().then(|| problem(reason, remedy).only(Severity::Unknown));
    }
    let remedy = match (ir.name(op), target) {
        (name, _) if name.contains("PyFunc") => {
            "write it with TensorFlow's ops, or run it in the input pipeline"
        }
        (_, Target::Jit) => "move it out of the compiled function, or use an op that XLA supports",
        _ => {
            "run it on the host with `tf.tpu.outside_compilation` or soft placement, or use an op that XLA supports"
        }
    };
    Some(problem("has no XLA kernel", remedy))
}

/// Whether a program that was traced for a TPU would have `op` outside its cluster, or not at all, or
/// only TPUs have a kernel for it.
fn is_fine_on_tpu(ir: &Body, op: Op) -> bool {
    use Tf::*;
    match Tf::of(ir, op) {
        Some(VarHandleOp | IteratorV2 | IteratorGetNext | IteratorGetNextSync) => true,
        Some(OptionalFromValue | OptionalGetValue | OptionalHasValue | OptionalNone) => true,
        kind => {
            kind.is_some_and(Tf::is_compiled_by_xla)
                && !ir.operand_types(op).into_iter().any(types::is_string)
        }
    }
}

/// A problem with what `call` passes to `callee` or gets from it.
pub(super) fn check_boundary(
    ir: &Body,
    call: Op,
    callee: &Body,
    target: Target,
) -> Option<Problem> {
    let all = || callee.func_inputs().iter().chain(callee.func_results()).copied();
    let problem = |reason, remedy| Problem::refusal("boundary", ir, call, reason, remedy);
    if all().any(types::is_variant) {
        return Some(problem(
            "passes a tensor list or another variant into or out of what XLA compiles",
            "stack the list first; if it belongs to the gradient of a loop, take the gradient inside the compiled function",
        ));
    }
    (target != Target::Tpu && all().any(types::is_string)).then(|| {
        problem(
            "passes strings into or out of what XLA compiles",
            "turn the strings into numbers outside the compiled function",
        )
    })
}

/// The table of kernels is that of a CPU, so it says nothing of doubles on a TPU.
pub(super) fn check_doubles(ir: &Body, op: Op) -> Option<Problem> {
    let is_double =
        |&value: &Value| [Type::F64, Type::COMPLEX128].contains(&ir.ty(value).element());
    (!ir.is(op, Tf::Const) && ir.results(op).iter().any(is_double)).then(|| {
        let reason = "computes in 64-bit floats, and Atoll cannot tell which such ops a TPU takes";
        Problem::refusal("element-type", ir, op, reason, "use 32-bit floats")
            .only(Severity::Unknown)
    })
}
