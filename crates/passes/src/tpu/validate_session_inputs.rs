//! Warns of what graphs from TensorFlow 1 sessions may hold and the bridge does not support.
//!
//! ```text
//! %a, %b, %done = tf_executor.Switch %x, %p   =>   warning
//! ```

use crate::prelude::*;
use atoll_dialect_executor::{Fetch, Graph, Island};
use atoll_dialect_tpu::ops::InfeedDequeueTuple;

/// `--tf-tpu-validate-session-inputs`.
pub static VALIDATE_SESSION_INPUTS: Pass = Pass::per_function(
    "tf-tpu-validate-session-inputs",
    "Warns of TensorFlow 1 control flow and of infeed on a replicated core.",
    |ir, _| {
        warn_of_unsupported(ir);
        Ok(())
    },
);

pub(super) fn warn_of_unsupported(ir: &mut Body) {
    let is_v1_node = |ir: &Body, op: Op| {
        ir.parent_op(op).is_some_and(|parent| ir.isa::<Graph>(parent))
            && !ir.isa::<Island>(op)
            && !ir.isa::<Fetch>(op)
    };
    let usual = [Graph::DEF, Island::DEF, Fetch::DEF, atoll_dialect_executor::Yield::DEF];
    if ir.kinds().any(|kind| kind.dialect() == Graph::DEF.dialect() && !usual.contains(&kind)) {
        let first = ir.all_ops().find(|&op| is_v1_node(ir, op));
        if let Some(op) = first {
            let warning =
                ir.error(op, "is TensorFlow 1 control flow, which the bridge does not support");
            ir.warn(warning.help("trace the model with `tf.compat.v1.enable_control_flow_v2()`"));
        }
    }
    for op in ir.snapshot::<InfeedDequeueTuple>() {
        if ir
            .str_attr(op, keys::DEVICE)
            .is_some_and(|device| device.contains("TPU_REPLICATED_CORE:0"))
        {
            ir.warn(ir.error(
                op,
                "is placed on `TPU_REPLICATED_CORE:0`, which the bridge does not support",
            ));
        }
    }
}
