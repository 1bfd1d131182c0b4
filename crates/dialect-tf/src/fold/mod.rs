//! Folding of `tf` ops.

use atoll_ir_core::{Body, Fold, Op};

pub(crate) fn fold(_ir: &mut Body, _op: Op) -> Fold {
    Fold::No
}
