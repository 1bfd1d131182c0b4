//! Puts every op that has no device on its function's: in `func @f() attributes {tf.device = "gpu"}`,
//! `"tf.A"()` becomes `"tf.A"() {device = "gpu"}`.

use super::simple_assignment::assign_default;
use crate::prelude::*;

/// `--tf-device-assignment-by-func-attr`.
pub static ASSIGNMENT_BY_FUNC_ATTR: Pass = Pass::per_function(
    "tf-device-assignment-by-func-attr",
    "Puts each op that has no device on the one in its function's `tf.device`.",
    run,
);

fn run(ir: &mut Body, _: &Context<'_>) -> Result {
    let device = ir.bytes_attr(ir.root(), keys::ARG_DEVICE).filter(|device| !device.is_empty());
    if let Some(device) = device.cloned() {
        assign_default(ir, &Attr::string(device));
    }
    Ok(())
}
