//! What the passes of the bridge for TensorFlow 1 sessions share.

use crate::prelude::*;
use atoll_ir_core::Key;

/// The nested module that holds the TPU computations while the rest of the bridge runs.
pub(super) const NESTED_MODULE: &str = "_tpu_v1_compat_outlined";

/// On a function, that it is compiled on its own later, and its islands must stay where they are.
pub(super) const SKIP_OUTLINING: Key = "_skip_island_outlining";

/// Whether `op` is marked to be compiled for a TPU.
pub(super) fn is_for_tpu(ir: &Body, op: Op) -> bool {
    ir.str_attr(op, keys::COMPILE_DEVICE_TYPE) == Some("TPU")
}
