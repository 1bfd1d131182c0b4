//! Puts every op that has no device on one default device:
//! `"tf.A"()` and `"tf.A"() {device = ""}` become `"tf.A"() {device = "cpu"}`.

use crate::prelude::*;
use atoll_dialect_tf::ops::is_tf_op;

const DEFAULT_DEVICE: PassOption =
    PassOption::text("default-device", "cpu", "The device for ops that have none.");

/// `--tf-simple-device-assignment`.
pub static SIMPLE_ASSIGNMENT: Pass = Pass::per_function(
    "tf-simple-device-assignment",
    "Puts each op that has no device on a default device.",
    run,
)
.with_options(&[DEFAULT_DEVICE]);

fn run(ir: &mut Body, cx: &Context<'_>) -> Result {
    assign_default(ir, &Attr::string(cx.text(&DEFAULT_DEVICE)));
    Ok(())
}

/// Gives `device` to each op whose own is empty, and to each `tf` op that has none.
pub(super) fn assign_default(ir: &mut Body, device: &Attr) {
    let is_open = |&op: &Op| {
        ir.bytes_attr(op, keys::DEVICE).map_or_else(|| is_tf_op(ir, op), |own| own.is_empty())
    };
    for op in ir.nested(ir.root()).filter(is_open).collect::<Vec<_>>() {
        ir.set_attr(op, keys::DEVICE, device.clone());
    }
}
