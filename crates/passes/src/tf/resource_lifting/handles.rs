//! What every part of the pass asks about variables and their users.

use crate::prelude::*;
use atoll_dialect_device::users::is_lenient;
use atoll_ir_core::ops::func::Return;

pub(super) fn is_handle(ir: &Body, value: Value) -> bool {
    types::is_resource(ir.ty(value))
}

/// Whether the users of `value` can take it with another type. A function takes on what it returns.
pub(super) fn adapts_to_types(ir: &Body, value: Value) -> bool {
    ir.users(value).all(|user| is_lenient(ir, user) || ir.isa::<Return>(user))
}

pub(super) fn condition_writes(ir: &Body, op: Op) -> Diagnostic {
    ir.error(op, "writes a variable in its condition, which a cluster cannot do")
        .help("move the write into the body of the loop")
}

pub(super) fn passes_variables(ir: &Body, op: Op) -> bool {
    matches!(
        Tf::of(ir, op),
        Some(Tf::If | Tf::Case | Tf::While | Tf::PartitionedCall | Tf::StatefulPartitionedCall)
    )
}
