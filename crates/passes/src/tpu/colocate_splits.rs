//! Splits a tensor where it is made, so that each core is sent only its own part.
//!
//! ```text
//! %x = island wraps "tf.A"() {_class = ["loc:@a"]}
//! island wraps "tf.Split"(%axis, %x)       =>      "tf.Split"(%axis, %x) {_class = ["loc:@a"]}
//! ```

use crate::prelude::*;
use atoll_dialect_device::assigned_device;
use atoll_dialect_executor::Island;
use atoll_dialect_tf::ops::Split;

/// `--tf-tpu-colocate-splits`.
pub static COLOCATE_SPLITS: Pass = Pass::per_function(
    "tf-tpu-colocate-splits",
    "Colocates each split that has no place of its own with an op that makes one of its operands.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    for split in ir.snapshot::<Split>() {
        if assigned_device(ir, split).is_none()
            && !ir.has_attr(split, keys::CLASS)
            && let Some(class) = class_of_input(ir, split)
        {
            ir.set_attr(split, keys::CLASS, class.clone());
        }
    }
    Ok(())
}

fn class_of_input(ir: &Body, split: Split) -> Option<&Attr> {
    let class = |&operand| ir.attr(ir.defined_by::<Island>(operand)?.only_op(ir)?, keys::CLASS);
    ir.operands(split).iter().find_map(class)
}
