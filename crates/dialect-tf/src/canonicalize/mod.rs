//! The canonical forms of `tf` ops.

use atoll_ir_core::{Body, Op};

pub(crate) fn canonicalize(_ir: &mut Body, _op: Op) -> bool {
    false
}
