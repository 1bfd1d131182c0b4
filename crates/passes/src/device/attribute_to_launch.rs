//! Puts each `tf` op that has a device into a launch of its own.
//!
//! ```text
//! %y = "tf.Abs"(%x) {device = "/CPU:0"}   =>   %y = launch {device = "/CPU:0"} { "tf.Abs"(%x) }
//! ```

use crate::prelude::*;
use atoll_dialect_device::{Launch, assigned_device};
use atoll_dialect_tf::ops::is_tf_op;

/// `--tf-device-attribute-to-launch`.
pub static ATTRIBUTE_TO_LAUNCH: Pass = Pass::per_function(
    "tf-device-attribute-to-launch",
    "Wraps each op that has a device in a launch on that device.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let placed: Vec<(Op, Bytes)> = ir
        .nested_post(ir.root())
        .filter(|&op| is_tf_op(ir, op) && !ir.has_trait(op, Traits::TERMINATOR))
        .filter_map(|op| Some((op, assigned_device(ir, op)?.clone())))
        .collect();
    for (op, device) in placed {
        ir.remove_attr(op, keys::DEVICE);
        Launch::wrap(ir, device, op);
    }
    Ok(())
}
