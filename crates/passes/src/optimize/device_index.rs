//! Chooses the default branch wherever a program has one implementation for each kind of device.
//!
//! ```text
//! %i = "tf.DeviceIndex"() {device_names = ["CPU", "GPU"]}
//! "tf.Case"(%i)                                             =>   "tf.Case"(dense<2>)
//! ```

use crate::prelude::*;
use atoll_dialect_tf::ops::{Case, DeviceIndex};
use atoll_ir_core::ops::arith::Constant;

/// `--tf-device-index-selector`.
pub static SELECT_DEVICE_INDEX: Pass = Pass::per_function(
    "tf-device-index-selector",
    "Replaces each `DeviceIndex` that only `Case` ops use with the index of the default branch.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for op in ir.snapshot::<DeviceIndex>() {
        if ir.result_users(op).all(|user| ir.isa::<Case>(user)) {
            let names = op.device_names(ir).and_then(Attr::as_array).unwrap_or_default();
            let default = Dense::scalar(Type::I32, names.len() as i64);
            let index = Constant::build(&mut ir.before(op), default.into());
            ir.replace_op(op, &[index]);
        }
    }
    Ok(())
}
