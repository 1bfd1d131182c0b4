//! What keeps XLA from compiling an op.

use crate::prelude::*;
use crate::tpu::host::value_types;
use atoll_dialect_tf::ops::is_tf_op;

#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    NoKernel,
    /// An operand or a result has this type, which holds strings.
    Strings(Type),
}

pub(super) fn obstacle(ir: &Body, op: Op) -> Option<Obstacle> {
    let has_kernel = match Tf::of(ir, op) {
        // The compiler drops assertions, messages and all.
        Some(Tf::Assert) => return None,
        Some(Tf::IfRegion | Tf::CaseRegion | Tf::WhileRegion | Tf::Yield) => true,
        Some(kind) => kind.is_compiled_by_xla(),
        None if is_tf_op(ir, op) => false,
        None => return None,
    };
    let strings = value_types(ir, op).find(|&ty| holds_strings(ty));
    strings.map(Obstacle::Strings).or((!has_kernel).then_some(Obstacle::NoKernel))
}

pub(super) fn holds_strings(ty: Type) -> bool {
    // Plain numbers are by far the most common, and need no look at a name.
    ty.element().as_dialect().is_some()
        && (types::is_string(ty)
            || types::subtypes(ty).iter().any(|&inner| types::is_string(inner)))
}
