//! A JAX program runs only on the platforms that it was exported for.

use super::problem::Problem;
use super::target::Target;
use atoll_dialect_tf::call_module::runs_on;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::prelude::*;

pub(super) fn check(ir: &Body, op: Op, target: Target) -> Option<Problem> {
    let call = ir.cast::<XlaCallModule>(op)?;
    let [platforms, disabled] =
        [XlaCallModule::PLATFORMS, XlaCallModule::DISABLED_CHECKS].map(|key| ir.attr(call, key));
    if target == Target::Jit || runs_on("TPU", platforms, disabled) {
        return None;
    }
    let names = Vec::from_iter(platforms?.as_array()?.iter().filter_map(Attr::as_str));
    let reason = format!("holds a module for {}, and not for a TPU", names.join(" and "));
    let remedy = "add \"tpu\" to `native_serialization_platforms` in `jax2tf.convert`";
    Some(Problem::refusal("no-kernel", ir, op, reason, remedy))
}
