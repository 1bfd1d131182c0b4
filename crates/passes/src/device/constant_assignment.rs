//! Gives each device its own copy of the constants that it uses.
//!
//! ```text
//! %c = "tf.Const"()                    %c0 = "tf.Const"() {device = "cpu"}
//! "tf.A"(%c) {device = "gpu"}     =>   %c1 = "tf.Const"() {device = "gpu"}
//! "tf.B"(%c) {device = "cpu"}          "tf.A"(%c1) {device = "gpu"}
//!                                      "tf.B"(%c0) {device = "cpu"}
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::Const;

/// `--constant-op-device-assignment`.
pub static CONSTANT_ASSIGNMENT: Pass = Pass::per_body(
    "constant-op-device-assignment",
    "Copies each constant that has no device to the devices of its users.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let mut copies = HashMap::new();
    for constant in ir.snapshot::<Const>() {
        if ir.has_attr(constant, keys::DEVICE) {
            continue;
        }
        copies.clear();
        for at in ir.uses(ir.result(constant, 0)).collect::<Vec<_>>() {
            let Some(device) = ir.bytes_attr(at.op, keys::DEVICE).cloned() else { continue };
            let copy = *copies.entry(device).or_insert_with_key(|device| {
                let copy = ir.before(constant).copy(constant, &mut ValueMap::new());
                ir.set_attr(copy, keys::DEVICE, device);
                ir.result(copy, 0)
            });
            ir.set_operand(at.op, at.index, copy);
        }
        if ir.is_unused(constant) {
            ir.erase(constant);
        }
    }
    Ok(())
}
