//! The side effects of `tf` ops.

use atoll_ir_core::{Body, EffectList, Op};

pub(crate) fn of(_ir: &Body, _op: Op) -> Option<EffectList> {
    None
}
