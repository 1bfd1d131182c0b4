//! Whether a value may be used at a place.

use crate::prelude::*;

/// Whether `value` is defined before `op`, in its block or in one around it.
pub(super) fn is_visible_at(ir: &Body, value: Value, op: Op) -> bool {
    let Some(place) = ir.value_block(value).and_then(|home| ir.ancestor_in(home, op)) else {
        return false;
    };
    ir.defining_op(value).is_none_or(|producer| ir.is_before(producer, place))
}
