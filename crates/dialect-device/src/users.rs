//! Which ops can take a value of another type in place of their operand.

use crate::{ParallelExecute, Replicate, Return};
use atoll_dialect_tf::ops::is_tf_op;
use atoll_ir_core::Traits;
use atoll_ir_core::prelude::*;

/// Whether the users of `old` stay valid with `new`, whose type is compatible, in its place.
pub fn can_take(ir: &Body, old: Value, new: Value) -> bool {
    ir.ty(old) == ir.ty(new) || ir.users(old).all(|user| is_lenient(ir, user))
}

/// Whether `user` takes any compatible type for its operands.
pub fn is_lenient(ir: &Body, user: Op) -> bool {
    let is_exact = |parent: Op| ir.isa::<ParallelExecute>(parent) || ir.isa::<Replicate>(parent);
    if ir.isa::<Return>(user) {
        !ir.parent_op(user).is_some_and(is_exact)
    } else {
        is_tf_op(ir, user) || ir.has_trait(user, Traits::UNREGISTERED)
    }
}
