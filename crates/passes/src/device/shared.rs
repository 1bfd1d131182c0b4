//! Small helpers of several passes of this family.

use crate::prelude::*;
use atoll_ir_core::Key;

/// Sets the attribute `key` of the function's arguments at the given indices, all in one edit.
pub(super) fn set_arg_attrs(
    ir: &mut Body,
    key: Key,
    values: impl IntoIterator<Item = (usize, Attr)>,
) {
    let mut all = None;
    for (index, value) in values {
        if let Some(attrs) = all.get_or_insert_with(|| ir.all_arg_attrs()).get_mut(index) {
            *attrs = attrs.with(key, value);
        }
    }
    if let Some(all) = all {
        ir.set_all_arg_attrs(all);
    }
}

/// The attributes that follow a computation into its new op: its device, and the internal ones.
pub(super) fn placement_attrs(ir: &Body, op: Op) -> Dict {
    ir.attrs(op).filtered(|key, _| key == keys::DEVICE || key.starts_with('_'))
}

/// Checks that a launch or a cluster can be dissolved, which its verifier does not.
pub(super) fn expect_results_returned(ir: &Body, op: Op) -> Result {
    let (results, returned) = (ir.results(op).len(), ir.operands(ir.terminator(op)).len());
    if results > returned {
        return Err(ir.error(op, format_args!("has {results} result(s), but returns {returned}")));
    }
    for (&result, &value) in ir.results(op).iter().zip(ir.operands(ir.terminator(op))) {
        if !atoll_dialect_device::users::can_take(ir, result, value) {
            let (want, got) = (ir.ty(result), ir.ty(value));
            return Err(
                ir.error(op, format!("returns a `{got}` for a result that must be `{want}`"))
            );
        }
    }
    if !ir.args(ir.body(op)).is_empty() {
        return Err(ir.error(op, "cannot have block arguments"));
    }
    Ok(())
}
